// The planners that reply in free text: an agent, and a model behind an API.

package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
)

// resendAll keeps an AI from answering a change with only the part that changed.
const resendAll = "\n\n(If you reply with a result, give every file in full, the unchanged ones too.)"

// asSent returns the conversation as an AI that writes freely is told it.
func asSent(c *conversation) []llmMessage {
	turns := c.turns()
	if c.Phase == phaseMessage {
		turns[len(turns)-1].content += resendAll
	}
	return turns
}

// freeWriter is what the planners of this file share. Their drafts are all that they have of a plan.
type freeWriter struct{}

func (freeWriter) catchUp(c *conversation) {
	if c.Edited {
		note := "I have edited the result. Go on from this, and keep my changes:\n"
		for _, text := range c.drafts {
			note += "\n" + fenced("markdown", text) + "\n"
		}
		c.add("user", kindNote, note)
	}
	c.Edited, c.Composed = false, false
}

func (freeWriter) drop(c *conversation, kind *output, number int) ([]draft, error) {
	return dropFromDrafts(c, kind, number)
}

type agentPlanner struct {
	freeWriter
	console *console
	job     job
	agent   *hostedAgent
	resumed bool // the agent's session dates from an earlier run, and may be gone
}

func newAgentPlanner(c *console, j job, ai chosenAI, s *session) (planner, error) {
	p := j.project
	a := &agentPlanner{console: c, job: j, agent: newHostedAgent(ai.commands.planning), resumed: s.agentSession != ""}
	a.agent.session = s.agentSession
	if err := askTrust(c, p, ai.commands, agentCommands{planning: ai.commands.planning}); err != nil {
		return nil, err
	}
	if a.agent.dropped != nil {
		c.notify("decree: hosted, %s runs without these flags of commands.planning: %s", ai.name,
			strings.Join(a.agent.dropped, " "))
	}
	if err := enterRoot(p); err != nil {
		return nil, err
	}
	return a, a.agent.call.command().checkProgram()
}

// allowance is modest, since the window of a program that decree does not know may be small.
func (a *agentPlanner) allowance() int                   { return 4000 }
func (a *agentPlanner) inputPrompt(*conversation) string { return "> " }
func (a *agentPlanner) close()                           { a.agent.close() }

func (a *agentPlanner) next(ctx context.Context, s *conversation) (turn, error) {
	if pinnedCount(s.turns()) == 0 {
		reader := toollessReader
		if a.agent.hasTools() {
			reader = hostedAgentReader
		}
		a.job.request = s.request
		s.setPrompt(newBrief(a.job, reader).String())
	}
	t, err := a.send(ctx, asSent(s), s.answersTo)
	if _, lost := errors.AsType[notResumed](err); lost && a.resumed {
		a.console.notify("decree: %s cannot resume its session, so it is told the conversation again", a.agent.name)
		a.agent.session = ""
		t, err = a.send(ctx, asSent(s), nil)
	}
	a.resumed, s.agentSession = false, a.agent.session
	if _, failed := errors.AsType[agentExit](err); failed {
		err = errors.New(err.Error()) // the agent never had the terminal, so its status is not passed on
	}
	return t, err
}

func (a *agentPlanner) send(ctx context.Context, turns []llmMessage, answers map[string]string) (turn, error) {
	c := a.console
	message := turns[len(turns)-1].content
	if a.agent.session == "" {
		message = transcript(turns)
	}
	view, stderr := newReplyView(c, a.agent.name), c.stream(c.stderr)
	reply, err := a.agent.send(ctx, message, answers,
		agentDisplay{text: view.stream, stderr: stderr, activity: func(activity string) {
			view.restart()
			activity = strings.ReplaceAll(activity, a.job.project.root+string(filepath.Separator), "")
			c.notify("~ %.200s", oneLine(activity))
		}})
	stderr.flush()
	t := a.job.goal.shape(a.job).parse(reply.text)
	view.finish(t.remarks)
	t.cut = t.cut || reply.cut
	if reply.questions != nil {
		t.text, t.questions, t.cut = reply.text+formatQuestions(reply.questions), reply.questions, false
	}
	return t, err
}

// transcript tells a conversation to an AI that has no memory of it.
func transcript(turns []llmMessage) string {
	var text strings.Builder
	for i, message := range turns {
		switch {
		case i == 0:
		case message.role == "assistant":
			text.WriteString("\n## Your Earlier Reply\n")
		default:
			text.WriteString("\n## The User's Reply\n")
		}
		text.WriteString(strings.TrimRight(message.content, "\n") + "\n")
	}
	return text.String()
}

// planTheRequest is the first message to a model, whose prompt is a system message.
const planTheRequest = "Plan the User Request above."

// pinPrompt pins the planning prompt, with as much code and as many of the latest specs as leave room to talk.
func pinPrompt(t *chat, b brief, s *conversation) error {
	size := func(prompt string) int {
		return t.model.count([]llmMessage{{role: "system", content: prompt}, {role: "user", content: planTheRequest}})
	}
	empty := size("")
	b.count = func(text string) int { return size(text) - empty }
	b = b.shortened(func(prompt string) bool { return size(prompt) <= t.room()-t.model.window()/4 })
	prompt := b.String()
	if tokens := size(prompt); tokens > t.room() {
		return fmt.Errorf("the planning prompt does not fit: %w",
			tooLongError{tokens: tokens, room: t.room(), window: t.model.window()})
	}
	if b.omitted > 0 {
		t.console.notify("~ context: listing the last %d of %d specs, so that the planning prompt fits the window",
			len(b.specs)-b.omitted, len(b.specs))
	}
	if len(s.history) == 0 {
		s.add("user", kindNote, planTheRequest)
	}
	s.setPrompt(prompt)
	return nil
}

// apiPlanner lets a model write freely.
type apiPlanner struct {
	freeWriter
	chat   *chat
	job    job
	reader audience
}

func (a *apiPlanner) allowance() int                     { return min(a.chat.model.window()/4, 12_000) }
func (a *apiPlanner) inputPrompt(s *conversation) string { return a.chat.usagePrompt(s.turns()) }
func (a *apiPlanner) close()                             { a.chat.model.close() }

func (a *apiPlanner) next(ctx context.Context, s *conversation) (turn, error) {
	if pinnedCount(s.turns()) == 0 {
		j := a.job
		j.request, j.mapSize = s.request, min(j.mapSize, a.allowance())
		if err := pinPrompt(a.chat, newBrief(j, a.reader), s); err != nil {
			return turn{}, err
		}
	}
	ctx, release := stoppable(ctx, a.chat.console)
	defer release()
	defer a.chat.model.reportStats()
	view := newReplyView(a.chat.console, a.chat.model.name())
	reply, err := a.chat.complete(ctx, completion{messages: asSent(s), show: view.stream})
	t := a.job.goal.shape(a.job).parse(reply.text)
	view.finish(t.remarks)
	t.cut = t.cut || reply.cut
	return t, err
}

// stoppable has Ctrl-C stop only the model, where the user is there to go on with the conversation.
func stoppable(ctx context.Context, c *console) (_ context.Context, release func()) {
	if !c.interactive() {
		return ctx, func() {}
	}
	return c.interruptible()
}
