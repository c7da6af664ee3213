// Saved conversations: .decree/sessions/ID.yml, rewritten whole after every turn.

package main

import (
	"errors"
	"fmt"
	"hash/maphash"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"time"
)

// messageKind says what a message is, where it is not plain talk.
type messageKind string

const (
	kindAnswers messageKind = "answers" // the user's, paired with the questions
	kindNote    messageKind = "note"    // decree tells the AI something, such as the code that it asked for
	kindRepair  messageKind = "repair"  // decree sends a result back
	kindWrite   messageKind = "write"   // decree asks for the files
	kindSplit   messageKind = "split"   // decree asks for a longer plan

	// Formats 2 and 3 have these too.
	kindFiles  messageKind = "files"  // the AI gave the session's drafts
	kindEdited messageKind = "edited" // it did, and the user has changed them since
)

type message struct {
	llmMessage
	kind messageKind
}

type answered struct{ question, answer string }

type session struct {
	id, created string
	history     []message
	agent       string // the AI's name

	// These are set only in a planning conversation.
	plan, output, request string
	revises, revisesHash  string // the spec under revision, and its SHA-256 when the conversation began
	agentSession          string
	adaptive              bool
	rounds                int // of questions
	answers               []answered
	state                 string   // where the planning stands, as JSON
	items                 []string // in formats 2 and 3, the lines of the numbered plan
	drafts                []string // the text of each file that waits for approval
	oldDraft              string   // in format 1, the reply that holds those files
	written               string   // the files that were written, until the conversation goes on

	project *project
	file    string   // in the sessions folder; "" until the first save
	onDisk  uint64   // the hash of what was last read or written
	unknown []string // keys of other tools or later releases, as YAML lines
	failing bool     // the last save failed
}

var sessionSeed = maphash.MakeSeed()

func newSession(p *project) *session {
	return &session{project: p, created: time.Now().UTC().Format(time.RFC3339)}
}

func (s *session) isSaved() bool { return s.file != "" }

func (s *session) add(role string, kind messageKind, content string) {
	said := llmMessage{role: role, content: strings.ToValidUTF8(content, "\uFFFD")}
	s.history = append(s.history, message{llmMessage: said, kind: kind})
}

// setPrompt puts a system prompt ahead of whatever has been said.
func (s *session) setPrompt(prompt string) {
	system := llmMessage{role: "system", content: strings.ToValidUTF8(prompt, "\uFFFD")}
	s.history = slices.Insert(s.history, 0, message{llmMessage: system})
}

// last returns the latest message, or an empty one.
func (s *session) last() message {
	if len(s.history) == 0 {
		return message{}
	}
	return s.history[len(s.history)-1]
}

// userMessages returns what the user typed at the prompt.
func (s *session) userMessages() []string {
	var messages []string
	for _, m := range s.history {
		if m.role == "user" && m.kind == "" {
			messages = append(messages, m.content)
		}
	}
	return messages
}

// turns returns the history without the kinds left out, and with each side's messages in a row made one.
func (s *session) turns(leftOut ...messageKind) []llmMessage {
	var turns []llmMessage
	for _, m := range s.history {
		last := len(turns) - 1
		if m.role == "assistant" && strings.TrimSpace(m.content) == "" { // some servers refuse an empty message
			m.llmMessage = llmMessage{role: m.role, content: "(no reply)"}
		}
		switch {
		case slices.Contains(leftOut, m.kind):
		case last >= 0 && turns[last].role == m.role:
			turns[last] = llmMessage{role: m.role,
				content: strings.TrimRight(turns[last].content, "\n") + "\n\n" + m.content}
		default:
			turns = append(turns, m.llmMessage)
		}
	}
	return turns
}

// recall reminds the user where a resumed conversation stood.
func (s *session) recall(c *console, withLastReply bool) {
	if s.isSaved() {
		c.notify("Resuming %s (%d messages).", s.id, len(s.history))
	}
	if last := s.last(); last.role == "assistant" && withLastReply {
		c.notify("%s", strings.TrimSpace(last.content))
	}
}

type sessionField struct {
	key   string
	value *string
}

// textFields lists the keys that hold text, in the order they are written.
func (s *session) textFields() []sessionField {
	return []sessionField{
		{key: "plan", value: &s.plan},
		{key: "output", value: &s.output},
		{key: "request", value: &s.request},
		{key: "revises", value: &s.revises},
		{key: "revises_sha256", value: &s.revisesHash},
		{key: "agent", value: &s.agent},
		{key: "agent_session", value: &s.agentSession},
		{key: "draft", value: &s.oldDraft},
		{key: "state", value: &s.state},
		{key: "written", value: &s.written},
	}
}

func (s *session) encode(updated time.Time) string {
	var text strings.Builder
	line := func(start, value string) { text.WriteString(start + yamlQuote(value) + "\n") }
	list := func(key string, values []string) {
		if len(values) > 0 {
			text.WriteString(key + ":\n")
		}
		for _, value := range values {
			line("  - ", value)
		}
	}
	line("id: ", s.id)
	line("created: ", s.created)
	line("updated: ", updated.UTC().Format(time.RFC3339))
	text.WriteString("history:\n")
	for _, m := range s.history {
		line("  - role: "+m.role+"\n    content: ", m.content)
		if m.kind != "" {
			line("    kind: ", string(m.kind))
		}
	}
	for _, field := range s.textFields() {
		if *field.value != "" {
			line(field.key+": ", *field.value)
		}
	}
	list("items", s.items)
	list("drafts", s.drafts)
	if s.adaptive || s.rounds > 0 || s.answers != nil {
		fmt.Fprintf(&text, "adaptive: %t\nrounds: %d\nanswers:\n", s.adaptive, s.rounds)
	}
	for _, a := range s.answers {
		line("  - question: ", a.question)
		line("    answer: ", a.answer)
	}
	text.WriteString(strings.Join(s.unknown, ""))
	return text.String()
}

func (s *session) save() error {
	if s.isSaved() {
		current, err := s.project.readBytes(sessionsDir+"/"+s.file, maxSessionSize)
		if maphash.Bytes(sessionSeed, current) == s.onDisk || errors.Is(err, fs.ErrNotExist) {
			return s.saveAs(s.file, true)
		}
		s.project.warn(errorAt(sessionsDir+"/"+s.file, 0,
			"was changed from elsewhere, so this conversation goes on under a new id"))
		s.file = ""
	}
	s.project.removeLeftovers()
	for stamp := time.Now().UTC(); ; stamp = stamp.Add(time.Second) {
		s.id = stamp.Format(timestampID)
		if s.project.exists(sessionsDir + "/" + s.id + ".yml") {
			continue
		}
		if err := s.saveAs(s.id+".yml", false); !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
}

func (s *session) saveAs(file string, replace bool) error {
	text := s.encode(time.Now())
	if len(text) > maxSessionSize {
		return tooLarge("the conversation", maxSessionSize)
	}
	err := s.project.writePrivate(file, text, replace)
	if err == nil {
		s.file, s.onDisk = file, maphash.String(sessionSeed, text)
	}
	return err
}

// saveOrWarn lets a conversation go on in a folder that cannot be written.
func (s *session) saveOrWarn() {
	err := s.save()
	if err != nil && !s.failing {
		s.project.warn(fmt.Errorf("the conversation is not being saved: %w", err))
	}
	s.failing = err != nil
}

func parseSession(file, text string) (*session, error) {
	root, err := parseYAML(file, text)
	if err != nil {
		return nil, err
	}
	if history := root.get("history"); history == nil || history.kind != yamlSequence && !history.isNull() {
		return nil, errorAt(file, root.line, "there is no list of messages under \"history\"")
	}
	s := &session{}
	fields := s.textFields()
	for i, key := range root.keys {
		name, value := strings.ToLower(key.text), root.items[i]
		field := slices.IndexFunc(fields, func(f sessionField) bool { return f.key == name })
		switch {
		case field >= 0:
			*fields[field].value = value.scalar()
		case name == "id" || name == "updated" || name == "history":
		case name == "created":
			s.created = value.scalar()
		case name == "adaptive":
			s.adaptive = value.scalar() == "true"
		case name == "rounds":
			s.rounds, _ = strconv.Atoi(value.scalar())
		case name == "items":
			s.items = scalars(value)
		case name == "drafts":
			s.drafts = scalars(value)
		case name == "answers":
			for _, item := range value.list() {
				s.answers = append(s.answers,
					answered{question: item.get("question").scalar(), answer: item.get("answer").scalar()})
			}
		default:
			s.unknown = append(s.unknown, yamlQuote(key.text)+": "+value.flowText()+"\n")
		}
	}
	for _, item := range root.get("history").list() {
		role, content := strings.ToLower(item.get("role").scalar()), item.get("content")
		if !slices.Contains([]string{"system", "user", "assistant"}, role) || content == nil ||
			content.kind != yamlScalar {
			return nil, errorAt(file, item.line, "a message needs a role (system, user or assistant) and content")
		}
		s.add(role, messageKind(item.get("kind").scalar()), content.text)
	}
	return s, nil
}

func scalars(list *yamlNode) []string {
	var texts []string
	for _, item := range list.list() {
		texts = append(texts, item.scalar())
	}
	return texts
}

func readSession(p *project, file string) (*session, error) {
	name := sessionsDir + "/" + file
	data, err := p.readBytes(name, maxSessionSize)
	if err != nil {
		return nil, err
	}
	hash := maphash.Bytes(sessionSeed, data)
	text, err := decodeText(name, data)
	if err != nil {
		return nil, err
	}
	s, err := parseSession(name, text)
	if err != nil {
		return nil, err
	}
	s.project, s.file, s.id, s.onDisk = p, file, trimExtension(file), hash
	return s, nil
}
