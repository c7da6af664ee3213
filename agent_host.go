// Agents as the AI of a conversation that decree hosts. They can read the project and not
// change it, and every message reaches them on stdin, since answers may hold secrets.

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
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
	return decodeLoosely(data, (*fields)(q), &q.Question)
}

func (o *agentOption) UnmarshalJSON(data []byte) error {
	type fields agentOption
	return decodeLoosely(data, (*fields)(o), &o.Label)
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
	name    string
	call    agentCall
	session string   // "" until the agent has one; an unknown program never does
	dropped []string // the names of the user's flags that hosting leaves out
	claude  claudeStream
}

func newHostedAgent(planning command) *hostedAgent {
	call, _ := planning.call().withoutPrompt()
	if call.agent == nil {
		return &hostedAgent{name: programName(planning[0].text), call: call}
	}
	// Only flags known to be harmless carry over: the user's others may grant writing.
	rest, kept, _ := call.take(call.hostedKeep)
	call.flags = nil
	call = call.alone().with(call.hosted)
	call.flags = slices.Concat(call.flags, kept)
	return &hostedAgent{name: call.name, call: call, dropped: droppedFlags(rest)}
}

// droppedFlags names the flags of a call that its hosted form lacks. Their values may be secret, and are left out.
func droppedFlags(call agentCall) (names []string) {
	for i, word := range call.flags {
		if !strings.HasPrefix(word.text, "-") || word.text == "--" || word.text == "-" {
			continue
		}
		name, _, _ := strings.Cut(word.text, "=")
		setting := strings.Replace(word.text, "=", " ", 1)
		if i+1 < len(call.flags) && !strings.HasPrefix(call.flags[i+1].text, "-") {
			setting += " " + call.flags[i+1].text
		}
		if !strings.Contains(" "+call.hosted+" ", " "+setting+" ") && name != "--print" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// hasTools reports whether the agent is known to read files by itself.
func (a *hostedAgent) hasTools() bool { return a.call.agent != nil }

func (a *hostedAgent) speaksStreamJSON() bool { return a.call.agent == agentNamed("claude") }

// command starts the conversation as id, or resumes it.
func (a *hostedAgent) command(id string) []string {
	call := a.call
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
func (a *hostedAgent) send(ctx context.Context, message string, answers map[string]string, display agentDisplay) (agentReply, error) {
	if strings.HasPrefix(strings.TrimSpace(message), "/") { // the agent would run it as a command of its own
		message = "The user says:\n" + message
	}
	if a.speaksStreamJSON() {
		return a.sendToClaude(ctx, message, answers, display)
	}
	id := newSessionID()
	run := oneShot{arguments: a.command(id), input: message}
	if a.call.agent != nil {
		run.environment, run.readEvent = a.call.hostedEnv, a.call.readEvent
	}
	reply := &boundedText{}
	printed, err := run.run(ctx, io.MultiWriter(reply, display.text), display.stderr)
	if exit, ok := errors.AsType[agentExit](err); ok && !exit.killed && a.session != "" && reply.Len() == 0 {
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

func (a *hostedAgent) sendToClaude(ctx context.Context, message string, answers map[string]string, display agentDisplay) (agentReply, error) {
	s := &a.claude
	if request := s.request; request != nil && answers != nil {
		input := map[string]any{}
		_ = decodeLoosely(request.Request.Input, &input, nil)
		input["answers"], s.request = answers, nil
		s.answered = append(s.answered, request.Request.ID)
		s.respond(request, map[string]any{"behavior": "allow", "updatedInput": input})
		turn := claudeTurn{agent: a, display: display}
		reply, err := turn.read(ctx)
		accepted := !turn.refused && (turn.spoke || turn.ended && err == nil)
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
	turn := claudeTurn{agent: a, display: display}
	reply, err := turn.read(ctx)
	if err != nil && ctx.Err() == nil && resuming && !turn.began {
		err = notResumed{error: err}
	}
	return reply, err
}

func (a *hostedAgent) close() { a.claude.stop() }

// boundedText keeps a runaway agent from filling memory.
type boundedText struct{ strings.Builder }

var errLongReply = fmt.Errorf("the agent's reply is longer than the limit of %d MiB", maxTextSize>>20)

func (t *boundedText) Write(data []byte) (int, error) {
	if t.Len()+len(data) > maxTextSize {
		return 0, errLongReply
	}
	return t.Builder.Write(data)
}
