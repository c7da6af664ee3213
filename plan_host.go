// Hosting: send, show the reply, put its questions to the user, send the answers, until
// there is a result; then check it, show it, and write it on approval. Each step is decided
// from the saved session alone, so a resumed conversation goes on where it stopped.

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
)

const maxRounds, maxRepairs = 10, 2

const finishNow = "There is no time for more questions. Decide what is left yourself, state your assumptions, and give the result now."

// hostedAI is the embedded model or an agent.
type hostedAI interface {
	// begin puts the planning prompt at the head of the session.
	begin() error
	// reply adds the AI's next message, and returns any questions that it asked through a tool.
	// If the last message answers questions, answers holds them by question.
	reply(answers map[string]string) ([]agentQuestion, error)
	// draft returns the text of the files, as far as the AI gives one.
	draft() (string, error)
	inputPrompt() string
	close()
}

type host struct {
	*planner
	session  *session
	ai       hostedAI
	embedded bool
	asked    []agentQuestion // through a tool, in the last reply
	answers  map[string]string
	repairs  int // faults sent back since the user last spoke
}

func (pl *planner) host(commands agentCommands, s *session) error {
	c, o := pl.console, pl.options
	h := &host{planner: pl, session: s, embedded: commands.name() == embeddedAgent}
	if s.agent != commands.name() || !isSessionID(s.agentSession) {
		s.agentSession = ""
	}
	if s.plan == "" {
		s.plan = pl.template.name
	}
	s.output, s.agent = pl.template.output, commands.name()
	s.adaptive = s.adaptive || o.adaptive || !h.embedded
	if o.dryRun {
		c.print("%s", pl.describeHosting(commands, s))
		return nil
	}
	if name, exists := pl.project.progressPath(); s.output == outputProgress && exists && !o.forced && !c.interactive() && s.draft == "" {
		return errorAt(name, 0, "exists, and there is no terminal to ask in; move it, or replace it with --force")
	}
	hasRequest := strings.TrimSpace(pl.request) != ""
	if !hasRequest && !s.isSaved() && o.model.yes && !c.interactive() {
		return usageErrorf("--yes with no terminal needs a request; give one with -m or a file")
	}
	var err error
	if h.embedded {
		h.ai, err = newEmbeddedPlanner(pl, commands, s)
	} else {
		h.ai, err = newAgentPlanner(pl, commands, s)
	}
	if err != nil {
		return err
	}
	defer h.ai.close()
	if err = h.converse(hasRequest); errors.Is(err, io.EOF) && (c.interactive() || !s.adaptive || s.written != "") {
		err = nil
	} else if errors.Is(err, io.EOF) {
		err = errors.New("stdin ended before anything was written")
	}
	return h.withResumeHint(err)
}

func (pl *planner) describeHosting(commands agentCommands, s *session) string {
	if commands.name() == embeddedAgent {
		return "# no command: the embedded model runs inside decree"
	}
	agent := newHostedAgent(commands.planning)
	agent.session = s.agentSession
	h := newHandoff(pl.project, commands, promptMark)
	return h.describe(agent.command(h.session), promptMark)
}

// hintedError carries a line to print after the error, or alone after a cancellation.
type hintedError struct {
	error
	hint string
}

func (e hintedError) Unwrap() error { return e.error }

func (h *host) withResumeHint(err error) error {
	s := h.session
	if !s.isSaved() || s.written != "" && err == nil {
		return err
	}
	hint := "The conversation is saved. To go on: decree plan --resume " + s.id
	if err != nil {
		return hintedError{err, hint}
	}
	h.console.notify("Nothing was written. %s", hint)
	return nil
}

func (h *host) converse(hasRequest bool) error {
	c, s := h.console, h.session
	s.recall(c)
	if hasRequest || len(s.history) > 0 {
		if len(s.history) == 0 || s.history[0].role != "system" {
			if err := h.ai.begin(); err != nil {
				return err
			}
			s.saveOrWarn()
		}
		done, err := h.advance()
		if errors.Is(err, context.Canceled) && c.ctx.Err() == nil && !done {
			c.notify("~ stopped")
		} else if done || err != nil {
			return err
		}
	} else {
		c.notify("What do you want to plan? (/help lists the commands)")
	}
	write := chatCommand{"/write", "draft the files, show them, and write them on a yes", h.write}
	return chatLoop(c, s, h.ai.inputPrompt, []chatCommand{write}, h.hear)
}

// hear takes a message from the user: the request, an approval, or a revision.
func (h *host) hear(message string) (bool, error) {
	s, before := h.session, len(h.session.history)
	if before > 0 && isApproval(message) {
		return h.write()
	}
	if h.request = message; before > 0 {
		s.add("user", message)
	} else if err := h.ai.begin(); err != nil {
		return false, err
	}
	h.repairs, s.draft, s.written = 0, "", ""
	done, err := h.advance()
	if _, tooLong := errors.AsType[tooLongError](err); tooLong && len(s.history) == before+1 {
		s.history = s.history[:before]
	}
	return done, err
}

// advance goes on until the files are written or it is the user's turn to speak.
// Any error but a stopped reply or a message too long also ends the conversation.
func (h *host) advance() (done bool, err error) {
	s := h.session
	for err == nil {
		questions := h.openQuestions()
		switch {
		case s.written != "":
			h.console.notify("This conversation wrote %s. Say what else to plan.", s.written)
			return false, nil
		case s.draft != "":
			return h.approve()
		case s.last().role != "assistant":
			h.asked, err = h.ai.reply(h.answers)
			h.answers = nil
		case questions != nil:
			if err := h.answer(questions); err != nil {
				return true, err
			}
		case !s.adaptive && !h.options.model.yes:
			h.console.notify("Say what to change, or /write to draft the files.")
			return false, nil
		default:
			err = h.prepareDraft()
		}
	}
	return false, err
}

// openQuestions returns what the last reply asks. Without --adaptive, the user answers at the prompt.
func (h *host) openQuestions() []agentQuestion {
	s := h.session
	if !s.adaptive || s.last().role != "assistant" {
		return nil
	}
	before, questions := parseQuestions(s.last().content, false)
	hasResult := len(parseDrafts(s.output, before)) > 0 || h.embedded && planItems(before) != nil
	switch {
	case h.asked != nil:
		questions = h.asked
	case questions == nil && !hasResult:
		_, questions = parseQuestions(s.last().content, true)
	}
	if hasResult && len(h.unanswered(questions)) == 0 {
		return nil
	}
	return questions
}

func (h *host) findAnswer(q agentQuestion) int {
	return slices.IndexFunc(h.session.answers, func(a answered) bool { return a.question == q.identity() })
}

func (h *host) unanswered(questions []agentQuestion) []agentQuestion {
	var open []agentQuestion
	seen := map[string]bool{}
	for _, q := range questions {
		if !seen[q.identity()] && h.findAnswer(q) < 0 {
			open, seen[q.identity()] = append(open, q), true
		}
	}
	return open
}

// answer puts the new questions to the user. One that was asked before gets its earlier answer.
func (h *host) answer(questions []agentQuestion) error {
	s := h.session
	if s.rounds >= maxRounds {
		if h.repairs++; h.repairs > maxRepairs {
			return fmt.Errorf("%s keeps asking after %d rounds, though it was told to finish", s.agent, maxRounds)
		}
		_, h.answers = formatAnswers(questions, func(agentQuestion) string { return finishNow })
		s.add("user", finishNow)
		return nil
	}
	if open := h.unanswered(questions); open != nil {
		var forms []formQuestion
		for _, q := range open {
			forms = append(forms, q.form())
		}
		answers, err := h.console.ask(forms)
		for i, answer := range answers {
			s.answers = append(s.answers, answered{open[i].identity(), answer})
		}
		if err != nil {
			s.saveOrWarn()
		}
		if errors.Is(err, io.EOF) {
			return fmt.Errorf("stdin ended with a question open: %s", oneLine(open[len(answers)].Question))
		} else if err != nil {
			return err
		}
	}
	var message string
	message, h.answers = formatAnswers(questions, func(q agentQuestion) string { return s.answers[h.findAnswer(q)].answer })
	s.rounds++
	s.add("user", message)
	return nil
}

// prepareDraft keeps a draft that passes the check. A faulty one goes back to an agent;
// the embedded model, which could not mend it, drafts afresh.
func (h *host) prepareDraft() error {
	s := h.session
	text, err := h.ai.draft()
	if err != nil {
		return err
	}
	clean := withoutSecrets(text, s.answers)
	var faults []string
	if drafts := parseDrafts(s.output, clean); len(drafts) == 0 {
		faults = append(faults, `the reply holds no question and no file in the template's format, with a "# " title`)
	} else {
		for _, f := range h.project.checkFiles(s.output, h.project.nameFiles(s.output, drafts)) {
			if f.isError() {
				faults = append(faults, f.String())
			}
		}
	}
	if faults == nil {
		if clean != text {
			h.console.notify("decree: a secret from your answers was in the result, and is now REDACTED")
		}
		s.draft = clean
		s.saveOrWarn()
		return nil
	}
	if h.repairs++; h.repairs > maxRepairs {
		return fmt.Errorf("the result is still invalid after %d more tries: %s", maxRepairs, strings.Join(faults[:min(len(faults), 3)], "; "))
	}
	h.console.notify("decree: asking again, since the result is invalid: %s", faults[0])
	if !h.embedded {
		s.add("user", "decree cannot use that result:\n- "+strings.Join(faults[:min(len(faults), 20)], "\n- ")+"\nReply with the whole result, corrected, and nothing else.")
	}
	return nil
}

// write is /write.
func (h *host) write() (bool, error) {
	s := h.session
	if len(s.history) == 0 {
		h.console.notify("There is no plan yet. Say what you want to plan.")
		return false, nil
	}
	h.repairs, s.written = 0, ""
	for s.draft == "" && s.last().role == "assistant" {
		if err := h.prepareDraft(); err != nil {
			return false, err
		}
	}
	return h.advance()
}

// approve shows the draft, and writes it on a yes.
func (h *host) approve() (done bool, err error) {
	c, s, p := h.console, h.session, h.project
	drafts := parseDrafts(s.output, s.draft)
	if len(drafts) == 0 {
		return true, errorAt(sessionsDir+"/"+s.file, 0, "its draft holds no file; remove the draft key")
	}
	files := p.nameFiles(s.output, drafts)
	for _, file := range files {
		c.print("\n==> %s <==\n%s", file.name, file.text)
	}
	for _, f := range p.checkFiles(s.output, files) {
		c.notify("%s", f)
	}
	question, agreed, replace := "Write "+files[0].name+"?", h.options.model.yes, h.options.forced
	if len(files) > 1 {
		question = fmt.Sprintf("Write these %d files?", len(files))
	}
	if _, exists := p.progressPath(); s.output == outputProgress && exists && !files[0].exists && !replace {
		if !c.interactive() {
			return true, errorAt(files[0].name, 0, "exists, and there is no terminal to ask in; move it, or replace it with --force")
		}
		question, agreed, replace = "Replace the existing "+files[0].name+"?", false, true
	}
	if !agreed {
		if agreed, err = c.confirm(question); errors.Is(err, io.EOF) && !c.interactive() {
			return true, errors.New("stdin ended before the files were approved; answer y, or use --yes")
		} else if err != nil {
			return true, err
		}
	}
	if !agreed {
		s.draft = ""
		c.notify("Nothing was written. Say what to change, or /exit.")
		return false, nil
	}
	names, err := p.writeDrafts(s.output, drafts, replace)
	for _, name := range names {
		c.print("wrote %s", name)
	}
	if err == nil {
		s.draft, s.written = "", strings.Join(names, ", ")
		s.saveOrWarn()
		c.notify("%s", nextStep(s.output, names))
	}
	return true, err
}

// isApproval holds for a message that says yes and nothing more. "Yes, but..." is a revision.
func isApproval(message string) bool {
	const assent = "y yes yep yeah ok okay sure good great fine perfect lgtm approve approved proceed go write ja oui sí si sim да 好 好的 可以 はい"
	const filler = "looks sounds that it is s this the plan all ahead please thanks them files to me for i"
	approves := false
	for word := range strings.FieldsFuncSeq(strings.ToLower(message), func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N) && r != '?' }) {
		if slices.Contains(strings.Fields(assent), word) {
			approves = true
		} else if !slices.Contains(strings.Fields(filler), word) {
			return false
		}
	}
	return approves
}
