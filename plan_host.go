// Hosting: send, show the reply, put its questions to the user, send the answers, until
// there is a result; then check it, show it, and write it on approval. Each step is decided
// from the saved session alone, so a resumed conversation goes on where it stopped.

package main

import (
	"context"
	"errors"
	"io"
	"strings"
)

const maxRounds, maxRepairs = 10, 2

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
	if s.draft == "" && s.written == "" { // found out now, it costs no call to the AI
		if _, err := h.mustAskToReplace(); err != nil {
			return err
		}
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
	hint := "The conversation is saved. To go on: " + h.options.model.resumeCommand("plan", s.id)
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
		if !h.embedded {
			message += "\n\n(If you reply with a result, give every file in full, the unchanged ones too.)"
		}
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
		case !h.embedded && h.console.interactive() && !h.options.model.yes && len(parseDrafts(s.output, s.last().content)) == 0:
			h.console.notify("Reply, or type /write to ask for the files.")
			return false, nil
		default:
			err = h.prepareDraft()
		}
	}
	return false, err
}
