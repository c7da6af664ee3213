// End-to-end tests of --adaptive, against recorded streams and scripted stand-ins.
// .ci/agents runs the same flows against the real agents.

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
)

const (
	sampleSpec     = "---\nroutine: develop\n---\n# Add login\n\n## Overview\n\nUsers sign in.\n"
	sampleProgress = "# Progress: Login\n\n## Status\n\nIn Progress\n\n## Tasks\n\n### Phase 1: Base\n\n- [ ] Add `login.go`\n"
	claudeInit     = `{"type":"system","subtype":"init","session_id":"S-1"}` + "\n"
	twoQuestions   = `{"questions":[{"question":"Which database?","header":"DB","options":[{"label":"SQLite","description":"One file"},{"label":"Postgres"}]},` +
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

func TestAdaptiveAnswersLive(t *testing.T) {
	s := newSandbox(t)
	s.write(".decree/config.yml", "commands:\n  planning: claude -p {prompt} --model opus --dangerously-skip-permissions")
	s.agent("claude", claudeAsksLive(twoQuestions, "Here it is:\n\n```markdown\n"+sampleProgress+"```\nGood luck!"))
	s.run("2\n1, 3\ny\n", adaptive("gsd")...).want(0, "1) SQLite - One file", "wrote progress.md", "rslph build progress.md")
	wantEqual(t, s.read("progress.md"), sampleProgress)
	call := s.calls(1)[0]
	wantContains(t, call.Stdin, "Add login", `"request_id":"R"`, `"answers":{"Which database?":"Postgres","Which platforms?":"Linux, Windows"}`)
	wantContains(t, strings.Join(call.Arguments, " ")+"$", "--tools Read,Glob,Grep,AskUserQuestion --model opus$")
	s.run("", "check").want(0).lacks(":")
}

func TestAdaptiveWithArrowKeys(t *testing.T) {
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

func TestAdaptiveResumesAStandInForThreeRounds(t *testing.T) {
	s := newSandbox(t)
	s.agent("claude", claudeAsksAndExits(twoQuestions), claudeAsksAndExits(`{"questions":["Which port?","Which database?"]}`),
		claudeAsksAndExits(`{"question":"Which API key?"}`), claudeSays(sampleProgress+"- [ ] Use the key hunter2hunter2\n"))
	r := s.run("1\n\n8080\nAPI_KEY=hunter2hunter2\n", adaptive("basic", "--yes")...).want(0, "REDACTED")
	wantEqual(t, strings.Count(r.stderr, "Which database?"), 1)
	for i, want := range []string{`Q: Which database?\nA: SQLite\n\nQ: Which platforms?\nA: No preference`, `A: 8080\n\nQ: Which database?\nA: SQLite`, "A: API_KEY=hunter2hunter2"} {
		call := s.calls(4)[i+1]
		wantContains(t, call.Stdin, want)
		wantEqual(t, call.Arguments[len(call.Arguments)-2:], []string{"--resume", "S-1"})
	}
	wantEqual(t, s.read("progress.md"), sampleProgress+"- [ ] Use the key REDACTED\n")
	info, err := os.Stat(s.path(s.glob(sessionsDir + "/*.yml")[0]))
	must(t, err)
	wantEqual(t, []any{info.Mode().Perm(), s.read(sessionsDir + "/.gitignore")}, []any{os.FileMode(0o600), "*\n"})
}

func TestAdaptiveResumesWhenTheProcessDiesWhileAsking(t *testing.T) {
	s := newSandbox(t)
	s.agent("claude", agentStep{Stdout: claudeInit + controlRequest(askTool, twoQuestions), Crash: true}, claudeSays(sampleSpec))
	s.run("1\n2\n", adaptive("spec", "--yes")...).want(0)
	wantContains(t, s.calls(2)[1].Stdin, "A: SQLite", "A: macOS")
}

func TestRecordedTranscripts(t *testing.T) {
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

func TestAdaptiveToleratesOddStreamsAndDeniesOtherTools(t *testing.T) {
	s := newSandbox(t)
	s.agent("claude", agentStep{ReadFirst: 1, Live: true, Stdout: `{"type":"system","subtype":"hook_started","session_id":"wrong"}` + "\nnot JSON\n[1]\n" +
		`{"type":"new","message":"` + strings.Repeat("x", 5<<20) + `"}` + "\n" + claudeInit +
		`{"type":"assistant","message":{"content":[{"type":"tool_use","name":"Read","input":{"file_path":"` + s.root + `/go.mod"}}]}}` + "\n" +
		controlRequest("Bash", `{"command":"ls"}`) + claudeResult("Red\x1b[31m\x1b[2J\n"+sampleSpec)})
	s.run("", adaptive("spec", "--yes")...).want(0, "~ Read go.mod").lacks("\x1b")
	wantContains(t, s.calls(1)[0].Stdin, `"behavior":"deny"`)
	wantEqual(t, s.session().agentSession, "S-1")
}

func TestPlainTextQuestions(t *testing.T) {
	s := newSandbox(t)
	s.agent("copilot", agentStep{ReadFirst: -1, Stdout: "## Before I plan\n\n1. **Which database?**\n   - SQLite: one file\n   - Postgres\n2. Any deadline?\n"},
		agentStep{ReadFirst: -1, Stdout: "---\ntype: task\nid: forged\n---\nRename the flag.\n\n# Second\nAnd this.\n\n# Third\n## Done When\nAnd that.\n"})
	s.run("2\nFriday\n", adaptive("task", "--yes")...).want(0)
	calls := s.calls(2)
	wantContains(t, calls[1].Stdin, "A: Postgres", "Q: Any deadline?\nA: Friday")
	wantEqual(t, calls[1].Arguments[2], "--resume="+calls[0].Arguments[3])
	messages := s.glob(inboxDir + "/" + strings.Repeat("[0-9]", 16) + "-0.md")
	wantEqual(t, len(messages), 2)
	if !t.Failed() {
		wantContains(t, s.read(messages[0]), "---\ntype: task\nroutine: develop\n---\nRename the flag.")
	}
}

func TestAnUnknownProgramIsToldTheWholeConversation(t *testing.T) {
	s := newSandbox(t)
	s.write(".decree/config.yml", "commands:\n  planning: tool -p {prompt}")
	s.agent("tool", agentStep{ReadFirst: -1, Stdout: "QUESTION: Which port\n"}, agentStep{ReadFirst: -1, Stdout: sampleSpec})
	s.run("80\n", adaptive("sow", "--yes")...).want(0)
	wantContains(t, s.calls(2)[1].Stdin, "planning assistant", "QUESTION: Which port", "A: 80")
}

func TestTenRoundsThenFinish(t *testing.T) {
	var steps []agentStep
	for round := range 11 {
		steps = append(steps, claudeSays(fmt.Sprintf("What about %d?", round)))
	}
	s := newSandbox(t)
	s.agent("claude", append(steps, claudeSays(sampleSpec))...)
	s.run(strings.Repeat("a\n", 20), adaptive("spec", "--yes")...).want(0, ": What about 9?").lacks(": What about 10?")
	wantContains(t, s.calls(12)[11].Stdin, "state your assumptions")

	s = newSandbox(t)
	s.agent("claude", claudeSays("Again?"))
	s.run("a\n", adaptive("spec", "--yes")...).want(1, "keeps asking", "--resume")
}

func TestFaultsGoBackTwiceAtMost(t *testing.T) {
	nested := sampleProgress + "  - [ ] A child\n"
	s := newSandbox(t)
	s.agent("claude", claudeSays(nested), claudeSays(nested), claudeSays(nested), claudeSays(sampleProgress))
	s.run("", adaptive("gsd", "--yes")...).want(1, "still invalid", "nested checkbox", "decree plan --resume "+s.session().id)
	wantContains(t, s.calls(3)[2].Stdin, "progress.md:12: a nested checkbox")
	wantContains(t, transcript(s.session().turns()), "A child")
	wantEqual(t, s.glob("progress.md"), []string(nil))
	s.run("", "plan", "--resume", "--yes").want(0, "wrote progress.md")
}

func TestAgentFaultsKeepTheAnswers(t *testing.T) {
	partial := `{"type":"assistant","message":{"content":[{"type":"text","text":"# Half a spec\nwith text"}]}}` + "\n"
	for want, step := range map[string]agentStep{
		"claude crashed (killed)":        {Stdout: claudeInit + partial, Crash: true},
		"claude failed with status 3":    {Stderr: "oops\n", Status: 3},
		"stream was cut off":             {Stdout: claudeInit + partial + `{"type":"resu`},
		"claude: Not logged in":          {Stdout: claudeInit + `{"type":"result","subtype":"success","is_error":true,"result":"Not logged in"}` + "\n", Status: 1},
		"claude: error_max_turns":        {Stdout: claudeInit + `{"type":"result","subtype":"error_max_turns"}` + "\n"},
		"status 1: unknown option --foo": {Stdout: "unknown option --foo\n", Status: 1},
	} {
		s := newSandbox(t)
		s.agent("claude", claudeAsksAndExits(twoQuestions), step, claudeSays(sampleSpec))
		s.run("1\n2\n", adaptive("spec", "--yes")...).want(1, want, "decree plan --resume 2")
		wantContains(t, s.read(s.glob(sessionsDir + "/*.yml")[0]), "A: macOS")
		s.run("", "plan", "--resume", s.session().id, "--yes").want(0).lacks("Question")
		wantEqual(t, s.glob("specs/*"), []string{"specs/01-add-login.spec.md"})
	}
}

func TestStdinEndsWithAQuestionOpen(t *testing.T) {
	s := newSandbox(t)
	lost := agentStep{Stdout: `{"type":"result","subtype":"error_during_execution","errors":["No conversation found"]}` + "\n", Status: 1}
	s.agent("claude", claudeAsksLive(twoQuestions, ""), lost, claudeSays(sampleSpec))
	s.run("2\n", adaptive("spec")...).want(1, "stdin ended with a question open: Which platforms?", "--resume")
	s.run("3\n", "plan", "--resume").want(1, "told the conversation again", "before the files were approved").lacks("Which database?")
	wantContains(t, s.calls(3)[2].Stdin, "planning assistant", "A: Postgres", "A: Windows")
	s.run("yes\n", "plan", "--resume").want(0, "wrote specs/01-add-login.spec.md")
}

func TestInterruptEndsTheHostedAgent(t *testing.T) {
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

func TestDecreeChoosesNamesAndRoutines(t *testing.T) {
	s := newSandbox(t)
	s.write("specs/99-old.spec.md", sampleSpec)
	s.write(".decree/routines/build.sh", "")
	s.write(".decree/routines/docs.sh", "")
	reply := "---\nroutine: docs\n---\n# ../../x\nText.\n\n---\nroutine: nothing\n---\n# /etc/passwd\nText.\n"
	for _, title := range []string{"CON", "添加登录", "Добавить вход", "???"} {
		reply += "# " + title + "\n## Overview\nText.\n"
	}
	s.agent("claude", claudeSays(reply))
	s.run("", adaptive("spec", "--yes")...).want(0)
	wantEqual(t, s.glob("specs/1*"), strings.Fields("specs/100-x.spec.md specs/101-etc-passwd.spec.md specs/102-con.spec.md "+
		"specs/103-添加登录.spec.md specs/104-добавить-вход.spec.md specs/105-untitled.spec.md"))
	wantContains(t, s.read("specs/100-x.spec.md")+s.read("specs/101-etc-passwd.spec.md"), "routine: docs\n---\n# ../", "routine: build\n---\n# /etc")
}

func TestTwoDecreesNeverShareANumber(t *testing.T) {
	const decrees = 6
	shared := newSandbox(t)
	var running sync.WaitGroup
	for i := range decrees {
		s := newSandbox(t)
		s.dir = shared.root
		s.agent("claude", claudeSays(fmt.Sprintf("%sWriter %d.\n", sampleSpec, i)))
		command := s.command(adaptive("spec", "--yes")...)
		running.Go(func() { wantEqual(t, s.finish(command).status, 0) })
	}
	running.Wait()
	var texts []string
	for i := range decrees {
		texts = append(texts, shared.read(fmt.Sprintf("specs/%02d-add-login.spec.md", i+1)))
	}
	slices.Sort(texts)
	wantEqual(t, []int{len(slices.Compact(texts)), len(shared.glob(sessionsDir + "/*.yml"))}, []int{decrees, decrees})
}
