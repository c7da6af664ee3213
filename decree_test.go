// End-to-end tests of planning and the hand-off. They run the real binary; see decree_harness_test.go.

package main

import (
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// hostileText would run, split or turn into a flag if anything took it for more than text.
const hostileText = "- it's \"quoted\" `touch pwned` $(touch pwned); {prompt} {session} \\n %PATH% * 界"

func withTwoPlans(t *testing.T) *sandbox {
	s := newSandbox(t)
	s.write(".decree/plans/alpha.md", "---\ndescription: The first one\n---\nALPHA TEMPLATE\n")
	s.write(".decree/plans/beta.md", "BETA TEMPLATE\n")
	return s
}

func TestPromptIsTheContractsText(t *testing.T) {
	s := newSandbox(t)
	s.write(".decree/plans/spec.md", "---\nroutine: x\n---\nThe template.\n\n")
	s.write(".decree/plans/other.md", "Not chosen.")
	s.write(".decree/routines/develop.sh", "")
	s.write(".decree/routines/analyse.ipynb", "")
	s.write("go.mod", "")
	s.write("specs/10-ten.spec.md", "---\n# not: a title\n---\n```\n# nor this\n```\nTen\n===\n")
	s.write("specs/9-nine.spec.md", "text\n## Nine ##\n")
	s.write("specs/processed-spec.md", "9-nine.spec.md\n12-gone.spec.md\n")
	s.write("specs/README.md", "# No spec\n")
	want := `You are a planning assistant for a software project.

## Plan Template
---
routine: x
---
The template.

## Existing Specs
- 9-nine.spec.md: Nine (processed)
- 10-ten.spec.md: Ten

## User Request
Add login

## Instructions
1. Analyse the request and existing project state.
2. Present a numbered plan summary with proposed spec files.
3. WAIT for the user to approve or request changes -- do NOT generate
   spec files until explicitly told to proceed.
4. When approved, generate each spec file using the template format:
   - Filename: NN-descriptive-name.spec.md
   - Include YAML frontmatter with ` + "`routine:`" + ` field
   - Write each file to the specs/ directory

## Project Notes
- The next free spec number is 13.
- Where a spec needs others built first, list their file names in its frontmatter: ` + "`depends_on: [NN-name.spec.md]`" + `. If you reply with several files, put each one's name on the line before it.
- Routines in .decree/routines/: analyse, develop. Use develop unless another fits better.
- Stack: Go (go.mod).
- This is planning only: change no code and no existing spec.
- Finish by running ` + "`decree check`" + `, and fix what it reports in the files you wrote.
`
	s.write("request.md", "Add login\n")
	for _, r := range []outcome{
		s.run("", "plan", "spec", "--print-prompt", "-m", "Add login\n"),
		s.run("", "plan", "--print-prompt", "--message=wrong", "-mAdd login", "--", "spec"),
		s.run("", "plan", "request.md", "--print-prompt"),
		s.run("", "plan", "--mode=SPEC", "request.md", "--print-prompt"),
		s.run("Add login", "plan", "--print-prompt", "spec", "-"),
	} {
		r.want(0)
		if r.stdout != want || r.stderr != "" {
			t.Errorf("%v printed:\n%s\n%s", r.arguments, r.stdout, r.stderr)
		}
	}
}

func TestPrintPromptNeedsNothingAndWritesNothing(t *testing.T) {
	s := newSandbox(t)
	must(t, os.Remove(s.path(".git")))
	s.environment = []string{"PATH="}
	command := s.command("plan", "--print-prompt")
	silent, err := command.StdinPipe() // open, and never written
	must(t, err)
	defer silent.Close()
	s.finish(command).want(0, "None yet", "The user will describe their goals interactively.", "## Acceptance Criteria", "number is 01")
	if files := s.glob("*"); files != nil {
		t.Errorf("it wrote %v", files)
	}
}

func TestChoosingAPlanWithNoTerminal(t *testing.T) {
	s := newSandbox(t)
	if r := s.run("", "plan", "--list"); r.stdout != "basic\ngsd\nsow\nspec\ntask\n" {
		t.Errorf("built-in plans: %q", r.stdout)
	}
	s.write(".decree/plans/only.md", "ONLY TEMPLATE")
	s.run("", "plan", "--print-prompt").want(0, "ONLY TEMPLATE")
	s = withTwoPlans(t)
	s.run("", "plan", "--list").want(0, "alpha\nbeta\n").lacks("spec")
	s.run("", "plan", "alpha", "--print-prompt").want(0, "## Plan Template\nALPHA TEMPLATE\n").lacks("BETA", "description")
	s.run("", "plan", "gsd", "--print-prompt").want(0, "verify:", "progress.md").lacks("ALPHA")
	s.run("", "plan", "task", "--print-prompt").want(0, ".decree/inbox/")
	s.run("", "plan").want(2, "alpha, beta")
	s.run("", "plan", "alpah").want(1, `unknown plan "alpah" (did you mean "alpha"?)`, "alpha, beta")
	s.run("", "plan", "../../x").want(1, "unknown plan")
	s.write(".decree/config.yml", "default_plan: beta")
	s.run("", "plan", "--print-prompt").want(0, "BETA TEMPLATE")
}

func TestUsage(t *testing.T) {
	s := newSandbox(t)
	for line, want := range map[string]string{
		"":                               "name a command",
		"plna":                           `did you mean "plan"`,
		"process":                        "github.com/jtmckay/decree 0.1",
		"daemon":                         "does not execute",
		"plan --print-promt":             `did you mean "--print-prompt"`,
		"plan -mode gsd":                 `did you mean "--mode"`,
		"plan -m":                        "needs a value",
		"plan --yes=no":                  "takes no value",
		"plan --agent cluade":            `did you mean "claude"`,
		"plan a b c":                     "too many arguments",
		"plan --one-shot":                "add --print-prompt",
		"plan --one-shot --print-prompt": "needs a request",
		"plan spec file -m x":            "two requests",
		"plan --direct --adaptive":       "choose one",
		"ai --ctx 0":                     "whole number",
		"ai --temp NaN":                  "0 or more",
		"ai hello":                       "unexpected argument",
		"ai":                             "prompt is empty",
		"completion csh":                 "bash, zsh or fish",
		"help nothing":                   "unknown command",
		"plan spec - --agent claude":     "no terminal",
	} {
		if r := s.run("", strings.Fields(line)...).want(2, want); r.stdout != "" || strings.Count(r.stderr, "\n") != 1 {
			t.Errorf("%q should print one line on stderr: %q, %q", line, r.stdout, r.stderr)
		}
	}
	s.run("", "--help").want(0, "plan", "check", "130 cancelled")
	s.run("", "plan", "spec", "-h").want(0, "--print-prompt", "-m, --message TEXT")
	s.run("", "--version").want(0, "decree ")
}

func TestBadProjectFiles(t *testing.T) {
	for name, c := range map[string]struct {
		file, text string
		status     int
		want       string
	}{
		"config":         {".decree/config.yml", "commands:\n  planning: \"x\n", 1, ".decree/config.yml:2: this \" is never closed"},
		"wrong type":     {".decree/config.yml", "ai:\n\n  context_size: big\n", 1, "config.yml:3: ai.context_size"},
		"near miss":      {".decree/config.yml", "commands:\n  planing: x\n", 0, "config.yml:2: unknown key \"commands.planing\" is ignored; did you mean commands.planning?"},
		"too large":      {".decree/config.yml", strings.Repeat("#\n", maxConfigSize), 1, "limit of 1 MiB"},
		"frontmatter":    {".decree/plans/spec.md", "---\noutput: specs\ndescription: [a\n---\n", 1, "plans/spec.md:3: "},
		"example":        {".decree/plans/spec.md", "---\nroutine: {{routine}}\n---\n", 0, "routine: {{routine}}"},
		"dated note":     {"specs/2025-01-15-notes.md", "# Notes", 0, "number is 01"},
		"dated meeting":  {"specs/20260314-091500-meeting.md", "# Notes", 0, "number is 01"},
		"long title":     {"specs/01-a.spec.md", "# " + strings.Repeat("x", 10<<20), 0, ": " + strings.Repeat("x", 300) + "…\n"},
		"no-break space": {"specs/01-a.spec.md", "#\u00a0Title", 0, "01-a.spec.md: Title"},
		"output":         {".decree/plans/spec.md", "---\noutput: spec\n---\n", 1, "spec.md:2: unknown output"},
		"Latin-1":        {".decree/plans/spec.md", "ok\ncaf\xe9\n", 1, "spec.md:2: byte 0xE9 is not UTF-8"},
		"binary spec":    {"specs/01-a.spec.md", "\x00\x00\x00", 0, "warning: specs/01-a.spec.md:1: holds a NUL"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSandbox(t)
			s.write(c.file, c.text)
			s.run("", "plan", "spec", "--print-prompt").want(c.status, c.want)
		})
	}
}

func TestInitReplacesNothing(t *testing.T) {
	s := newSandbox(t)
	before := s.run("", "plan", "sow", "--print-prompt").stdout
	s.write(".decree/plans/spec.MD", "mine")
	s.run("", "init", "--agent", "copilot").want(0, "created .decree/config.yml", "kept    .decree/plans/spec.MD", "created specs/")
	if r := s.run("", "plan", "sow", "--print-prompt"); r.stdout != before || r.stderr != "" {
		t.Errorf("init changed the prompt: %s%s", r.stdout, r.stderr)
	}
	s.run("", "init").want(0).lacks("created")
	s.run("", "plan", "spec", "--dry-run").want(0, "copilot -p {prompt} --session-id {session}\ncopilot --resume={session}\n")
	s.run("", "check").want(0, "nothing to check")
}

func TestSelectorFiltersAndRestoresTheTerminal(t *testing.T) {
	for keys, want := range map[string]string{
		"\r": "ALPHA", "\x1b[B\r": "BETA", "\x0e\x0e\x10\r": "BETA", "BT\r": "BETA", "zz\r\x7f\x7fbe\r": "BETA", "be\x15\r": "ALPHA",
	} {
		terminal := withTwoPlans(t).terminal("plan", "--print-prompt")
		terminal.expect("The first one")
		terminal.send(keys)
		terminal.expect(want + " TEMPLATE")
		terminal.wait(0)
	}
}

func TestSelectorCancels(t *testing.T) {
	for _, key := range []string{"\x1b", "\x03"} {
		terminal := withTwoPlans(t).terminal("plan")
		terminal.expect("beta")
		terminal.send(key)
		terminal.wait(130)
	}
	for _, sent := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT} {
		if signal.Ignored(sent) { // under nohup, decree inherits that and rightly goes on
			continue
		}
		terminal := withTwoPlans(t).terminal("plan")
		terminal.expect("beta")
		must(t, terminal.process.Process.Signal(sent))
		terminal.wait(128 + int(sent))
	}
}

func TestSelectorFollowsAResize(t *testing.T) {
	terminal := withTwoPlans(t).terminal("plan")
	terminal.expect("The first one")
	terminal.resize(18, 24)
	terminal.expect("The fir…")
	terminal.send("\x03")
	terminal.wait(130)
}

func TestNumberedList(t *testing.T) {
	s := withTwoPlans(t)
	flagged := s.terminal("plan", "--print-prompt", "--no-tui")
	s.environment = append(s.environment, "TERM=dumb")
	for _, terminal := range []*terminalRun{flagged, s.terminal("plan", "--print-prompt")} {
		terminal.expect("2) beta")
		terminal.send("7\n2\n")
		terminal.expect("from 1 to 2", "BETA TEMPLATE")
		terminal.wait(0)
		if strings.Contains(terminal.seen(), "\x1b") {
			t.Errorf("plain mode wrote an escape: %q", terminal.seen())
		}
	}
}

func TestSeedThenExec(t *testing.T) {
	s := withTwoPlans(t)
	s.write(".decree/config.yml", "commands:\n  planning: claude -p --model opus {prompt}\n  planning_continue: claude --continue --model opus\n")
	s.agent("claude", agentStep{Stdout: "Here is\x1b]0;x\a the plan.\n"}, agentStep{Stdout: "ready\n", ReadLines: 1, Status: 7})
	s.write("deep/er/file", "")
	s.dir = s.path("deep/er")
	terminal := s.terminal("plan", "-m", hostileText)
	terminal.expect("beta")
	terminal.send("b\r")
	terminal.expect("Here is the plan.", "ready")
	terminal.send("hello\n")
	terminal.wait(7)

	calls := s.calls(2)
	seed, resumed := calls[0], calls[1]
	id := seed.Arguments[len(seed.Arguments)-1]
	wantContains(t, seed.Arguments[3], "BETA TEMPLATE", "\n"+hostileText+"\n")
	wantEqual(t, slices.Delete(seed.Arguments, 3, 4), []string{"-p", "--model", "opus", "--session-id", id})
	wantEqual(t, resumed.Arguments, []string{"--model", "opus", "--resume", id})
	wantEqual(t, []any{resumed.PID, resumed.Dir, seed.Dir, resumed.Stdin}, []any{terminal.process.Process.Pid, s.root, s.root, "hello\n"})
}

func TestPromptStaysText(t *testing.T) {
	for _, planning := range []string{
		`tool {prompt}`, `tool "{prompt}"`, `tool '{prompt}'`, `X=$HOME tool {prompt}`, `tool "{prompt}" 2>&1`, `true && tool '{prompt}' # it's fine`,
		`sh -c "tool '{prompt}'"`, `true | sh -c 'tool {prompt}'`, `sh -c 'tool "$1"' - {prompt}`,
	} {
		s := newSandbox(t)
		s.link("/bin/sh")
		s.write(".decree/config.yml", "commands:\n  planning_continue: tool {session}\n  planning: "+yamlQuote(planning))
		s.agent("tool", agentStep{}, agentStep{})
		s.run("", "plan", "spec", "-m", hostileText).want(0, "--direct")
		wantEqual(t, s.calls(2)[0].Arguments, []string{s.run("", "plan", "spec", "-m", hostileText, "--print-prompt").stdout})
		if s.glob("pwned") != nil {
			t.Errorf("%s ran the request", planning)
		}
	}
}

func TestHugePrompt(t *testing.T) {
	s := newSandbox(t)
	s.write("request", strings.Repeat(hostileText+"\n", 1<<20/len(hostileText)))
	prompt := s.run("", "plan", "spec", "request", "--print-prompt").stdout
	s.agent("copilot", agentStep{ReadLines: -1}, agentStep{}, agentStep{})
	s.run("", "plan", "spec", "request").want(0, "using copilot")
	s.run("", "plan", "spec", "request", "--direct").want(0)
	calls := s.calls(3)
	if calls[0].Stdin != prompt || calls[0].Arguments[0] != "--session-id" {
		t.Errorf("the seed got %d bytes on stdin, and %.60q", len(calls[0].Stdin), calls[0].Arguments)
	}
	file := s.glob(".decree/sessions/prompt-*.md")[0]
	wantContains(t, calls[2].Arguments[0], "--interactive=Read", file)
	if s.read(file) != prompt {
		t.Error("the prompt file differs from the prompt")
	}
}

func TestSessionIDFromTheSeedsOutput(t *testing.T) {
	s := newSandbox(t)
	s.agent("codex", agentStep{Stdout: `{"type":"thread.started","thread_id":"T-1"}` + "\n" +
		`{"type":"item.completed","item":{"type":"agent_message","text":"The plan."}}` + "\n"}, agentStep{})
	s.run("", "plan", "spec").want(0, "The plan.\n").lacks("thread")
	wantEqual(t, s.calls(2)[1].Arguments, []string{"resume", "T-1", "-s", "workspace-write"})
}

func TestFallback(t *testing.T) {
	for resume, seeds := range map[string]int{"": 0, "missing --continue": 0, "./broken": 1} {
		s := newSandbox(t)
		s.write(".decree/config.yml", "commands:\n  planning: claude -p {prompt} --output-format text\n  planning_continue: "+resume)
		s.write("broken", "#!/no/such/interpreter\n")
		must(t, os.Chmod(s.path("broken"), 0o755))
		s.agent("claude", append(make([]agentStep, seeds), agentStep{Stdout: "ready\n", ReadLines: 1})...)
		terminal := s.terminal("plan", "spec")
		terminal.expect("ready")
		terminal.send("typed\n")
		terminal.wait(0)
		opened := s.calls(seeds + 1)[seeds]
		wantEqual(t, []any{len(opened.Arguments), opened.Arguments[0], opened.PID, opened.Stdin}, []any{2, "--", terminal.process.Process.Pid, "typed\n"})
		wantContains(t, opened.Arguments[1], "You are a planning assistant")
	}
}

func TestFallbackPipesToAnUnknownProgram(t *testing.T) {
	s := newSandbox(t)
	s.write(".decree/config.yml", "commands:\n  planning: tool --fast -p {prompt}")
	s.agent("tool", agentStep{ReadLines: -1, Status: 3}, agentStep{})
	s.run("typed\n", "plan", "spec").want(3)
	s.write(".decree/config.yml", "commands:\n  planning: tool -p {prompt}\n  planning_interactive: tool -i {prompt}")
	s.run("", "plan", "spec").want(0)
	prompt, calls := s.run("", "plan", "spec", "--print-prompt").stdout, s.calls(2)
	wantEqual(t, []any{calls[0].Arguments, calls[0].Stdin, calls[1].Arguments}, []any{[]string{"--fast"}, prompt + "typed\n", []string{"-i", prompt}})
}

func TestRequestOnStdinLeavesTheAgentTheTerminal(t *testing.T) {
	s := newSandbox(t)
	s.agent("claude", agentStep{}, agentStep{Stdout: "ready\n", ReadLines: 1})
	command := s.command("plan", "spec", "-")
	command.Stdin = strings.NewReader("from the pipe")
	terminal := s.startOnTerminal(command)
	terminal.expect("ready")
	terminal.send("typed\n")
	terminal.wait(0)
	wantContains(t, s.calls(2)[0].Arguments[1], "from the pipe")
	wantEqual(t, s.calls(2)[1].Stdin, "typed\n")
}

func TestMissingAgentAndFailedSeed(t *testing.T) {
	s := newSandbox(t)
	s.run("", "plan", "spec", "--agent", "claude").want(1, `"claude"`, "npm install -g @anthropic-ai/claude-code")
	s.agent("claude", agentStep{Stdout: "Not logged in · Please run /login\n", Status: 1})
	s.run("", "plan", "spec").want(1, "Not logged in", "claude failed with status 1")
	s.calls(1)
}

func TestUntrustedFolderOpensTheAgentToAsk(t *testing.T) {
	s := newSandbox(t)
	s.agent("gemini", agentStep{Status: 55}, agentStep{})
	s.run("", "plan", "spec").want(0, "trust this folder")
	wantContains(t, s.calls(2)[1].Arguments[0], "--prompt-interactive=You are")
}

func TestInterruptEndsTheSeedAndItsChild(t *testing.T) {
	s := newSandbox(t)
	s.agent("claude", agentStep{Spawn: true, Hang: true}, agentStep{Stdout: "grandchild\n", Hang: true})
	terminal := s.terminal("plan", "spec")
	terminal.expect("seeding claude", "grandchild")
	terminal.send("\x03")
	terminal.wait(130)
	for _, call := range s.calls(2) {
		waitUntilGone(t, call.PID)
	}
}

func closedPipe(t *testing.T) *os.File {
	reader, writer, err := os.Pipe()
	must(t, err)
	reader.Close()
	t.Cleanup(func() { writer.Close() })
	return writer
}

func TestClosedPipeEndsQuietly(t *testing.T) {
	s := newSandbox(t)
	command := s.command("plan", "--print-prompt")
	command.Stdout = closedPipe(t)
	wantEqual(t, s.finish(command).want(0).stderr, "")

	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	if err != nil {
		t.Skip(err)
	}
	defer full.Close()
	command = s.command("plan", "--print-prompt")
	command.Stdout = full
	s.finish(command).want(1, "stdout: no space left")
}

func TestClosedPipeEndsTheSeed(t *testing.T) {
	s := newSandbox(t)
	s.agent("claude", agentStep{Stdout: "unread\n", Hang: true})
	command := s.command("plan", "spec", "--agent=claude")
	command.Stdout = closedPipe(t)
	s.finish(command).want(128 + int(syscall.SIGPIPE))
	waitUntilGone(t, s.calls(1)[0].PID)
}

func TestModelStoreIsNoProject(t *testing.T) {
	s := newSandbox(t)
	s.dir = filepath.Join(s.home, "code")
	must(t, os.MkdirAll(filepath.Join(s.home, ".decree", "models"), 0o777))
	must(t, os.MkdirAll(s.dir, 0o777))
	s.run("", "check").want(0, fmt.Sprintf("in %s\n", s.dir))
}
