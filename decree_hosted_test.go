// End-to-end tests of a conversation that decree hosts, on a terminal and against Claude's recorded streams.
// .ci/agents runs the same flows against the real agents.

package main

import (
	"encoding/binary"
	"encoding/json"
	"strings"
	"testing"
)

const (
	claudeInit   = `{"type":"system","subtype":"init","session_id":"S-1"}` + "\n"
	twoQuestions = `{"questions":[{"question":"Which database?","header":"DB","options":[{"label":"SQLite","description":"One file"},{"label":"Postgres"}]},` +
		`{"question":"Which platforms?","multiSelect":true,"options":[{"label":"Linux"},{"label":"macOS"},{"label":"Windows"}]}]}`
)

func jsonString(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

func claudeResult(text string) string {
	return `{"type":"assistant","message":{"content":[{"type":"text","text":` + jsonString(text) + `}]}}` + "\n" +
		`{"type":"result","subtype":"success","is_error":false,"result":` + jsonString(text) + "}\n"
}

func claudeSays(text string) agentStep {
	return agentStep{ReadFirst: 1, Stdout: claudeInit + claudeResult(text)}
}

// claudeAsksAndExits knows no control protocol.
func claudeAsksAndExits(input string) agentStep {
	return agentStep{ReadFirst: 1, Stdout: claudeInit + `{"type":"assistant","content":[{"type":"tool_use","name":"AskUserQuestion","input":` + input + "}]}\n"}
}

func controlRequest(tool, input string) string {
	return `{"type":"control_request","request_id":"R","request":{"subtype":"can_use_tool","tool_name":"` + tool + `","tool_use_id":"U","input":` + input + "}}\n"
}

func claudeAsksLive(input, then string) agentStep {
	return agentStep{ReadFirst: 1, Live: true, Stdout: claudeInit + controlRequest(askTool, input) + claudeResult(then)}
}

func adaptive(plan string, more ...string) []string {
	return append([]string{"plan", "--mode=" + plan, "--adaptive", "-m", "Add login"}, more...)
}

// withTool has a program that decree does not know give these replies.
func withTool(t *testing.T, replies ...string) *sandbox {
	s := newSandbox(t)
	s.write(".decree/config.yml", "commands:\n  planning: tool\n")
	var steps []agentStep
	for _, reply := range replies {
		steps = append(steps, agentStep{ReadFirst: -1, Stdout: reply})
	}
	s.agent("tool", steps...)
	return s
}

func TestAdaptiveWithArrowKeys(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.agent("claude", claudeAsksLive(twoQuestions, sampleSpec))
	command := s.command("plan", "spec", "-", "--adaptive")
	command.Stdin = strings.NewReader("from the pipe")
	terminal := s.startOnTerminal(command)
	terminal.expect("Which database?", "One file")
	terminal.send("\r")
	terminal.expect("Which platforms?")
	terminal.send("\x1b[D" + pasteStart + "DuckDB\rin memory" + pasteEnd + "\r" + " \x1b[B\x1b[B \r")
	terminal.expect("Review your answers")
	terminal.send("\r")
	terminal.expect("Write specs/01-add-login.spec.md?")
	wantEqual(t, s.glob("specs/*"), []string(nil))
	terminal.send("y\n")
	terminal.wait(0)
	wantContains(t, s.calls(1)[0].Stdin, "from the pipe", `{"Which database?":"DuckDB\nin memory","Which platforms?":"Linux, Windows"}`)
	wantEqual(t, s.read("specs/01-add-login.spec.md"), sampleSpec)
}

func TestARemarkGivesTheUserTheTurnAndTypeAheadAnswersNothing(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.agent("claude", claudeSays("This needs the spec plan."), claudeAsksLive(`{"questions":["Which port?"]}`, sampleSpec))
	terminal := s.terminal(adaptive("task")...)
	terminal.expect("This needs the spec plan.", "/write", "> ")
	terminal.send("a task will do\r\r\r")
	terminal.expect("Which port?")
	terminal.send("80\r\r")
	terminal.expect("[y/N]")
	terminal.send("y\n")
	terminal.wait(0)
	wantContains(t, s.calls(2)[1].Stdin, "a task will do", `"Which port?":"80"`)
}

func TestInterruptEndsTheHostedAgent(t *testing.T) {
	t.Parallel()
	for shown, stream := range map[string]string{"claude is working": claudeInit, "Which database?": claudeInit + controlRequest(askTool, twoQuestions)} {
		s := newSandbox(t)
		s.agent("claude", agentStep{Stdout: stream, Stderr: "started\n", Hang: true})
		terminal := s.terminal(adaptive("spec")...)
		terminal.expect("started")
		terminal.matched = 0
		terminal.expect(shown)
		terminal.send("\x03")
		terminal.expect("decree plan --resume")
		terminal.wait(130)
		waitUntilGone(t, s.calls(1)[0].PID)
	}
}

func TestReplacingProgress(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.write("progress.md", "old")
	s.agent("claude", claudeSays(sampleProgress))
	s.run("y\n", adaptive("gsd", "--yes")...).want(1, "--force")
	s.calls(0)

	terminal := s.terminal(adaptive("gsd", "--yes")...)
	terminal.expect("Replace the existing progress.md?")
	terminal.send("\n")
	terminal.expect("> ")
	wantEqual(t, s.read("progress.md"), "old")
	terminal.send("shorter, please\r")
	terminal.expect("Replace the existing progress.md?")
	terminal.send("yes\n")
	terminal.wait(0)
	wantContains(t, s.calls(2)[1].Stdin, "shorter, please")
	wantEqual(t, s.read("progress.md"), sampleProgress)

	s.write("progress.md", "old")
	s.run("", adaptive("gsd", "--yes", "--force")...).want(0)
	wantEqual(t, s.read("progress.md"), sampleProgress)
}

func TestWriteAsksOnTheTerminalWhenTheReplyIsPiped(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	command := s.command("write")
	command.Stdin = strings.NewReader(sampleSpec)
	terminal := s.startOnTerminal(command)
	terminal.expect("Write " + loginSpec + "?")
	terminal.send("y\n")
	terminal.wait(0)
	wantEqual(t, s.read(loginSpec), sampleSpec)
}

func TestRevisionShowsADiffAndKeepsTheRest(t *testing.T) {
	t.Parallel()
	saved := func(text string) string {
		return asUTF16(binary.LittleEndian, "\uFEFF"+strings.ReplaceAll(text, "\n", "\r\n"))
	}
	const old = "---\nowner: ada # lead\nroutine: build\n---\n\n# Add login\n\n## Overview\n\nTwo spaces  \nUsers sign in."
	s := withTool(t, "````markdown\n---\nroutine: develop\n---\n# Add login\n\n## Overview\n\nTwo spaces\nAdmins sign in.\n````\n")
	s.write(loginSpec, saved(old))
	s.run("y\n", "plan", "--revise", "1", "--adaptive", "--yes", "-m", "Admins").want(1, "--force")
	s.environment = append(s.environment, "NO_COLOR=")
	terminal := s.terminal("plan", "--revise", "1", "--adaptive", "--yes")
	terminal.expect("What should change in " + loginSpec)
	terminal.send("Admins\r")
	terminal.expect("\x1b[31m-Users sign in.", "\x1b[32m+Admins sign in.", "Replace the existing "+loginSpec)
	wantEqual(t, s.read(loginSpec), saved(old))
	terminal.send("y\n")
	terminal.wait(0)
	wantContains(t, s.calls(1)[0].Stdin, "## Spec to Revise\n"+loginSpec, "owner: ada")
	wantEqual(t, s.glob("specs/*"), []string{loginSpec})
	wantEqual(t, s.read(loginSpec), saved(strings.Replace(old, "Users", "Admins", 1)))
}

func TestASpecEditedMeanwhileIsNotReplaced(t *testing.T) {
	t.Parallel()
	s := withTool(t, sampleSpec+"More.\n")
	s.write(loginSpec, sampleSpec)
	terminal := s.terminal("plan", "--revise", loginSpec, "--adaptive", "-m", "More")
	terminal.expect("Replace the existing")
	s.write(loginSpec, sampleSpec+"Mine.\n")
	terminal.send("y\n")
	terminal.expect("has changed since the revision began")
	terminal.wait(1)
	s.run("", "plan", "--resume", "--yes", "--force").want(1, "has changed since the revision began")
	wantEqual(t, s.read(loginSpec), sampleSpec+"Mine.\n")
}

func TestRecordedTranscripts(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		answers          string
		status, asked    int
		shown, live, got string // on the screen; sent to the running process; sent to the next
	}{
		"01-plain":                        {shown: "Here is the plan.", got: "cannot use that result"},
		"02-question-answered":            {answers: "1\n", asked: 1, shown: "I need one decision.", live: "stdin/02-question-answered"},
		"03-multi-select":                 {answers: "DuckDB, embedded\n1,2\n", asked: 2, shown: "Numbers with commas", live: "stdin/03-multi-select"},
		"04-question-denied":              {answers: "2\n", asked: 1, got: "A: Postgres"},
		"05-resume-after-04":              {got: "cannot use that result"},
		"06-api-error-401":                {status: 1, shown: "retry 1 of 1\ndecree: claude: Failed to authenticate. API Error: 401"},
		"07-write-denied":                 {shown: "~ Write ", got: "cannot use that result"},
		"08-v2.1.29-question-auto-denied": {answers: "1\n", asked: 1, got: "A: SQLite"},
	} {
		t.Run(name, func(t *testing.T) {
			s, transcript := newSandbox(t), readShared(t, "agents/transcripts/"+name+".jsonl")
			s.agent("claude", agentStep{ReadFirst: 1, Live: true, Stdout: transcript}, claudeSays(sampleSpec))
			r := s.run(c.answers, adaptive("spec", "--yes")...).want(c.status, c.shown)
			wantEqual(t, strings.Count(r.stderr, "\nQuestion "), c.asked)
			if c.status != 0 {
				return
			}
			calls := s.calls(2)
			wantContains(t, calls[1].Stdin, c.got)
			wantContains(t, transcript, `"session_id":"`+calls[1].Arguments[len(calls[1].Arguments)-1]+`"`)
			if c.live != "" {
				var sent, recorded any
				must(t, json.Unmarshal([]byte(strings.Split(calls[0].Stdin, "\n")[1]), &sent))
				must(t, json.Unmarshal([]byte(strings.Split(readShared(t, "agents/transcripts/"+c.live+".jsonl"), "\n")[1]), &recorded))
				wantEqual(t, sent, recorded)
			}
		})
	}
}
