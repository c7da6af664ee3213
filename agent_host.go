// Agents as the AI of a conversation that decree hosts. They can read the project and not
// change it, and every message reaches them on stdin, since answers may hold secrets.

package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
)

type agentOption struct{ Label, Description string }

type agentQuestion struct {
	Question, Header string
	Options          []agentOption
	MultiSelect      bool
}

func (q *agentQuestion) UnmarshalJSON(data []byte) error {
	type fields agentQuestion
	return decodeOrText(data, (*fields)(q), &q.Question)
}

func (o *agentOption) UnmarshalJSON(data []byte) error {
	type fields agentOption
	return decodeOrText(data, (*fields)(o), &o.Label)
}

type agentReply struct {
	text      string
	questions []agentQuestion // asked through a tool
	cut       bool            // the model ran into its limit on output
}

// agentDisplay is where an agent's work is shown.
type agentDisplay struct {
	text     io.Writer
	stderr   io.Writer
	activity func(string)
}

// notResumed is a failure before the agent said anything, as when it has lost the session.
type notResumed struct{ error }

type hostedAgent struct {
	name     string
	call     agentCall
	session  string       // "" until the agent has one; an unknown program never does
	dropped  []string     // the names of the user's flags that hosting leaves out
	confined *confinement // set by the first message
	claude   claudeStream
}

func newHostedAgent(planning command) *hostedAgent {
	call, _ := planning.call().withoutPrompt()
	if call.agent == nil {
		return &hostedAgent{name: programName(planning[0].text), call: call}
	}
	call, dropped := hostedCall(call)
	return &hostedAgent{name: call.name, call: call, dropped: dropped}
}

// hasTools reports whether the agent is known to read files by itself.
func (a *hostedAgent) hasTools() bool { return a.call.agent != nil }

func (a *hostedAgent) speaksStreamJSON() bool { return a.call.agent == agentNamed("claude") }

// command starts the conversation as id, or resumes it.
func (a *hostedAgent) command(id string) []string {
	call := a.call
	if a.confined != nil {
		for _, flag := range a.confined.flags {
			call.flags = append(slices.Clip(call.flags), literalWord(flag))
		}
	}
	if call.agent != nil && (call.readEvent != nil || a.session == "" && !a.speaksStreamJSON()) {
		call = call.with(call.newSession)
	}
	if a.session != "" {
		call = call.with(call.bySession)
	}
	return call.command().arguments("", cmp.Or(a.session, id))
}

// send returns when the agent asks or has finished its turn. If the message answers
// questions, answers holds them by question. A reply may come with an error.
func (a *hostedAgent) send(ctx context.Context, message string, answers map[string]string,
	display agentDisplay) (agentReply, error) {
	if strings.HasPrefix(strings.TrimSpace(message), "/") { // the agent would run it as a command of its own
		message = "The user says:\n" + message
	}
	if a.speaksStreamJSON() {
		return a.sendToClaude(ctx, message, answers, display)
	}
	if a.call.agent != nil && a.confined == nil {
		confined, err := confine(ctx, a.call, display.stderr)
		if err != nil {
			return agentReply{}, err
		}
		a.confined = confined
	}
	id := newSessionID()
	run := oneShot{arguments: a.command(id), input: message}
	if a.call.agent != nil {
		run.environment, run.readEvent = a.confined.environment, a.call.readEvent
	}
	reply := newAgentOutput()
	printed, err := run.run(ctx, io.MultiWriter(reply, display.text), display.stderr)
	if exit, ok := errors.AsType[agentExit](err); ok && !exit.killed && a.session != "" && reply.String() == "" {
		err = notResumed{error: err}
	}
	if run.readEvent != nil {
		id = printed
	}
	if err == nil && a.call.agent != nil {
		a.session = cmp.Or(a.session, id)
	}
	return agentReply{text: strings.ReplaceAll(reply.String(), "\r\n", "\n")}, err
}

func (a *hostedAgent) sendToClaude(ctx context.Context, message string, answers map[string]string,
	display agentDisplay) (agentReply, error) {
	s := &a.claude
	if request := s.request; request != nil && answers != nil {
		input := map[string]any{}
		_ = decodeLoosely(request.Request.Input, &input)
		input["answers"], s.request = answers, nil
		s.answered = append(s.answered, request.Request.ID)
		s.respond(request, map[string]any{"behavior": "allow", "updatedInput": input})
		turn := claudeTurn{agent: a, text: newAgentOutput(), display: display}
		reply, err := turn.read(ctx)
		accepted := !turn.refused && (turn.sawAssistant || turn.sawResult && err == nil)
		if accepted || ctx.Err() != nil {
			return reply, err
		}
		// The process had ended or had given up on the question, so the answers go by resuming.
	}
	s.stop()
	resuming := a.session != ""
	if err := s.start(ctx, a.command(""), message, display.stderr); err != nil {
		return agentReply{}, err
	}
	turn := claudeTurn{agent: a, text: newAgentOutput(), display: display}
	reply, err := turn.read(ctx)
	if err != nil && ctx.Err() == nil && resuming && !turn.sawInit {
		err = notResumed{error: err}
	}
	return reply, err
}

func (a *hostedAgent) close() {
	a.claude.stop()
	if a.confined != nil && a.confined.folder != "" {
		os.RemoveAll(a.confined.folder)
	}
	a.confined = nil
}

// newAgentOutput keeps a runaway agent from filling memory.
func newAgentOutput() *cappedText {
	return &cappedText{source: "the agent's reply", limit: maxTextSize}
}
