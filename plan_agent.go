// An agent as the AI of a hosted conversation.

package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
)

type agentPlanner struct {
	*planner
	session *session
	agent   *hostedAgent
	resumed bool // the agent's session dates from an earlier run, and may be gone
}

func newAgentPlanner(pl *planner, commands agentCommands, s *session) (hostedAI, error) {
	a := &agentPlanner{planner: pl, session: s, agent: newHostedAgent(commands.planning), resumed: s.agentSession != ""}
	a.agent.session = s.agentSession
	if err := pl.enterRoot(); err != nil {
		return nil, err
	}
	return a, a.agent.call.command().checkProgram()
}

func (a *agentPlanner) begin() error {
	a.session.setPrompt(a.prompt(hostedInstructions(a.template.output), false).String())
	return nil
}

func (a *agentPlanner) inputPrompt() string { return "> " }
func (a *agentPlanner) close()              { a.agent.close() }

func (a *agentPlanner) draft() (string, error) {
	result, _ := parseQuestions(a.session.last().content, false)
	return result, nil
}

func (a *agentPlanner) reply(answers map[string]string) ([]agentQuestion, error) {
	s := a.session
	s.saveOrWarn()
	reply, err := a.send(answers)
	if _, lost := errors.AsType[notResumed](err); lost && a.resumed {
		a.console.notify("decree: %s cannot resume its session, so it is told the conversation again", a.agent.name)
		a.agent.session = ""
		reply, err = a.send(nil)
	}
	a.resumed, s.agentSession = false, a.agent.session
	if err == nil || strings.TrimSpace(reply.text) != "" {
		s.add("assistant", reply.text+formatQuestions(reply.questions))
	}
	if err != nil && s.last().role == "assistant" { // kept, but a reply that was cut must not pass for a result
		s.add("user", "Your last reply was cut off. Send it again in full.")
	}
	s.saveOrWarn()
	if _, failed := errors.AsType[agentExit](err); failed {
		err = errors.New(err.Error()) // the agent never had the terminal, so its status is not passed on
	}
	return reply.questions, err
}

func (a *agentPlanner) send(answers map[string]string) (agentReply, error) {
	c := a.console
	message := a.session.last().content
	if a.agent.session == "" {
		message = transcript(a.session.history)
	}
	text, stderr := c.stream(c.stderr), c.stream(c.stderr)
	remarks := &remarkFilter{output: a.session.output, show: text.emit, hide: func(lines int) { c.setStatus(fmt.Sprintf("%s is writing: %d lines", a.agent.name, lines)) }}
	text.emit = remarks.add
	stop := c.working(a.agent.name + " is working; Ctrl-C cancels")
	reply, err := a.agent.send(c.ctx, message, answers, agentDisplay{text: text, stderr: stderr, activity: func(activity string) {
		remarks.reset()
		c.notify("~ %.200s", oneLine(strings.ReplaceAll(activity, a.project.root+string(filepath.Separator), "")))
	}})
	stop()
	text.flush()
	remarks.reset()
	stderr.flush()
	c.endLine()
	return reply, err
}

// transcript tells a conversation to an AI that has no memory of it.
func transcript(history []llmMessage) string {
	var text strings.Builder
	for i, message := range history {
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

// remarkFilter shows an AI's remarks as they stream, and stops where a file or a
// question starts, since the user is about to see those in their checked form.
type remarkFilter struct {
	output      string
	show        func(string)
	hide        func(lines int)
	held        strings.Builder // the start of a line, until it shows what the line is; or all that is hidden
	midLine     bool
	hiddenLines int
}

func (f *remarkFilter) add(text string) {
	for piece := range strings.Lines(text) {
		f.held.WriteString(piece)
		switch start, ended := f.held.String(), strings.HasSuffix(piece, "\n"); {
		case f.hiddenLines > 0:
			if ended {
				f.hiddenLines++
				f.hide(f.hiddenLines)
			}
		case !f.midLine && (opensDocument(start) && (ended || start[0] == '#') || strings.HasPrefix(start, "```") || strings.HasPrefix(start, "QUESTION")):
			f.hiddenLines = 1
		case f.midLine || ended || len(start) >= len("QUESTION") || strings.IndexByte("#-`Q", start[0]) < 0:
			f.show(start)
			f.held.Reset()
			f.midLine = !ended
		}
	}
}

// reset ends a passage. What was hidden and turned out to be no file is shown after all.
func (f *remarkFilter) reset() {
	if remarks, _ := parseQuestions(f.held.String(), false); len(parseDrafts(f.output, remarks)) == 0 {
		f.show(remarks)
	}
	f.held.Reset()
	f.midLine, f.hiddenLines = false, 0
}
