// Saved conversations: .decree/sessions/ID.yml, rewritten whole after every turn.

package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
)

const timestampID = "20060102150405"

// resumeOption is --resume. With no id it means the latest.
type resumeOption struct {
	wanted bool
	id     string
}

type answered struct{ question, answer string }

type session struct {
	id, created string
	history     []llmMessage

	// These are set only in a planning conversation.
	plan, output        string
	agent, agentSession string
	adaptive            bool
	rounds              int // of questions
	answers             []answered
	draft               string // files that wait for approval
	written             string // the files that were written, until the conversation goes on

	project *project
	file    string   // in the sessions folder; "" until the first save
	onDisk  string   // the text last read or written
	unknown []string // keys of other tools or later releases, as YAML lines
	failing bool
}

func newSession(p *project) *session {
	return &session{project: p, created: time.Now().UTC().Format(time.RFC3339)}
}

func (s *session) isSaved() bool { return s.file != "" }

func (s *session) add(role, content string) {
	s.history = append(s.history, llmMessage{role: role, content: strings.ToValidUTF8(content, "\uFFFD")})
}

// setPrompt puts a system prompt ahead of whatever has been said.
func (s *session) setPrompt(prompt string) {
	s.history = slices.Insert(s.history, 0, llmMessage{role: "system", content: strings.ToValidUTF8(prompt, "\uFFFD")})
}

// last returns the latest message, or an empty one.
func (s *session) last() llmMessage {
	if len(s.history) == 0 {
		return llmMessage{}
	}
	return s.history[len(s.history)-1]
}

func (s *session) userMessages() []string {
	var messages []string
	for _, message := range s.history {
		if message.role == "user" {
			messages = append(messages, message.content)
		}
	}
	return messages
}

// recall reminds the user where a resumed conversation stood.
func (s *session) recall(c *console) {
	if s.isSaved() {
		c.notify("Resuming %s (%d messages).", s.id, len(s.history))
	}
	if last := s.last(); last.role == "assistant" && !s.adaptive {
		c.notify("%s", strings.TrimSpace(last.content))
	}
}

// textFields lists the keys that hold text, in the order they are written.
func (s *session) textFields() ([]string, []*string) {
	return []string{"plan", "output", "agent", "agent_session", "draft", "written"},
		[]*string{&s.plan, &s.output, &s.agent, &s.agentSession, &s.draft, &s.written}
}

func (s *session) encode(updated time.Time) string {
	var text strings.Builder
	fmt.Fprintf(&text, "id: %s\ncreated: %s\nupdated: %q\n", yamlQuote(s.id), yamlQuote(s.created), updated.UTC().Format(time.RFC3339))
	text.WriteString("history:\n")
	for _, message := range s.history {
		fmt.Fprintf(&text, "  - role: %s\n    content: %s\n", message.role, yamlQuote(message.content))
	}
	keys, values := s.textFields()
	for i, key := range keys {
		if *values[i] != "" {
			fmt.Fprintf(&text, "%s: %s\n", key, yamlQuote(*values[i]))
		}
	}
	if s.adaptive {
		fmt.Fprintf(&text, "adaptive: true\nrounds: %d\nanswers:\n", s.rounds)
		for _, a := range s.answers {
			fmt.Fprintf(&text, "  - question: %s\n    answer: %s\n", yamlQuote(a.question), yamlQuote(a.answer))
		}
	}
	return text.String() + strings.Join(s.unknown, "")
}

func parseSession(file, text string) (*session, error) {
	root, err := parseYAML(file, text)
	if err != nil {
		return nil, err
	}
	if history := root.get("history"); history == nil || history.kind != yamlSequence && !history.isNull() {
		return nil, errorAt(file, root.line, "there is no list of messages under \"history\"")
	}
	s := &session{onDisk: text}
	keys, values := s.textFields()
	for i, key := range root.keys {
		switch name, value := strings.ToLower(key.text), root.items[i]; name {
		case "id", "updated", "history":
		case "created":
			s.created = value.scalar()
		case "adaptive":
			s.adaptive = value.scalar() == "true"
		case "rounds":
			s.rounds, _ = strconv.Atoi(value.scalar())
		case "answers":
			for _, item := range value.list() {
				s.answers = append(s.answers, answered{item.get("question").scalar(), item.get("answer").scalar()})
			}
		default:
			if field := slices.Index(keys, name); field >= 0 {
				*values[field] = value.scalar()
			} else {
				s.unknown = append(s.unknown, yamlQuote(key.text)+": "+value.flowText()+"\n")
			}
		}
	}
	for _, item := range root.get("history").list() {
		role, content := strings.ToLower(item.get("role").scalar()), item.get("content")
		if !slices.Contains([]string{"system", "user", "assistant"}, role) || content == nil || content.kind != yamlScalar {
			return nil, errorAt(file, item.line, "a message needs a role (system, user or assistant) and content")
		}
		s.add(role, content.text)
	}
	return s, nil
}

// loadSession opens a conversation by id or, with none, the latest planning or plain one.
func loadSession(p *project, id string, planning bool) (*session, error) {
	files := p.listByExtension(sessionsDir, ".yml", ".yaml")
	i := slices.IndexFunc(files, func(file string) bool { return trimExtension(file) == id || file == id })
	if id == "" {
		i = latestSession(p, files, planning)
	}
	switch {
	case i < 0 && id == "":
		return nil, fmt.Errorf("there is no conversation to resume in %s; start one without --resume", p.path(sessionsDir))
	case i < 0:
		return nil, fmt.Errorf("there is no conversation %.60q in %s; --resume alone takes the latest", id, p.path(sessionsDir))
	}
	name := sessionsDir + "/" + files[i]
	text, err := p.read(name, maxSessionSize)
	var s *session
	if err == nil {
		s, err = parseSession(name, text)
	}
	if err != nil {
		return nil, fmt.Errorf("%w (the saved conversation is left as it is: mend it, or resume another by its id)", err)
	}
	s.project, s.file, s.id = p, files[i], trimExtension(files[i])
	return s, nil
}

// latestSession goes by the text alone, so that a damaged file is chosen and reported, not passed over.
func latestSession(p *project, files []string, planning bool) int {
	best, bestRank := -1, ""
	for i, file := range files {
		text, _ := p.read(sessionsDir+"/"+file, maxSessionSize)
		info, err := os.Stat(p.path(sessionsDir + "/" + file))
		if err != nil {
			continue
		}
		modified := info.ModTime().UTC().Format("2006-01-02T15:04:05.000000000")
		_, updated, _ := strings.Cut(text, "\nupdated: ")
		// One of the other kind is taken only when there is none of this kind.
		sameKind := text == "" || strings.Contains(text, "\nplan: ") == planning
		if rank := fmt.Sprintf("%t %.19s %s", sameKind, cmp.Or(strings.TrimLeft(updated, `"'`), modified), modified); rank >= bestRank {
			best, bestRank = i, rank
		}
	}
	return best
}

func (s *session) save() error {
	now := time.Now()
	write := func(file string, replace bool) error {
		text := s.encode(now)
		if len(text) > maxSessionSize {
			return tooLarge("the conversation", maxSessionSize)
		}
		err := s.project.writePrivate(file, text, replace)
		if err == nil {
			s.file, s.onDisk = file, text
		}
		return err
	}
	if s.isSaved() {
		current, err := s.project.read(sessionsDir+"/"+s.file, maxSessionSize)
		if current == s.onDisk || errors.Is(err, fs.ErrNotExist) {
			return write(s.file, true)
		}
		s.project.warn(errorAt(sessionsDir+"/"+s.file, 0, "was changed from elsewhere, so this conversation goes on under a new id"))
		s.file = ""
	}
	s.project.removeLeftovers()
	for stamp := now.UTC(); ; stamp = stamp.Add(time.Second) {
		s.id = stamp.Format(timestampID)
		if _, err := os.Lstat(s.project.path(sessionsDir + "/" + s.id + ".yml")); err == nil {
			continue
		}
		if err := write(s.id+".yml", false); !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
}

// saveOrWarn lets a conversation go on in a folder that cannot be written.
func (s *session) saveOrWarn() {
	err := s.save()
	if err != nil && !s.failing {
		s.project.warn(fmt.Errorf("the conversation is not being saved: %w", err))
	}
	s.failing = err != nil
}
