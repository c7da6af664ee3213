// End-to-end tests on a terminal: the selector, the question of trust, and the hand-off to an agent.

package main

import (
	"os"
	"os/signal"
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

func TestSelectorFiltersAndRestoresTheTerminal(t *testing.T) {
	t.Parallel()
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
	t.Parallel()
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
	t.Parallel()
	terminal := withTwoPlans(t).terminal("plan")
	terminal.expect("The first one")
	terminal.resize(18, 24)
	terminal.expect("The fir…")
	terminal.send("\x03")
	terminal.wait(130)
}

func TestNumberedList(t *testing.T) {
	t.Parallel()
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

// underShell runs decree as a job. When the job stops, the shell waits for a line and then continues it.
func (s *sandbox) underShell(arguments ...string) *terminalRun {
	command := s.command(arguments...)
	command.Args = append([]string{"sh", "-c", `set -m; "$@"; echo SUSPENDED; read line; fg >/dev/null`, "sh"}, command.Args...)
	command.Path = "/bin/sh"
	return s.startOnTerminal(command)
}

func TestTheListComesBackAfterCtrlZ(t *testing.T) {
	t.Parallel()
	terminal := withTwoPlans(t).underShell("plan", "--print-prompt")
	terminal.expect("beta")
	terminal.send("\x1a")
	terminal.expect("SUSPENDED")
	terminal.send("\n")
	terminal.expect("beta")
	terminal.send("\r")
	terminal.wait(0)
}

func TestStatusFitsANarrowTerminal(t *testing.T) {
	status := projectStatus{Specs: []specStatus{
		{File: loginSpec, Title: "Add login", State: "processed"},
		{File: "specs/02-lock.spec.md", Title: "锁定", State: "pending", Missing: []string{"auth/login.go"}},
	}}
	for line := range strings.Lines(status.render(22)) {
		if textWidth(line) > 23 {
			t.Errorf("%q does not fit", line)
		}
	}
}

func TestStatusCutsATitleOnlyOnATerminal(t *testing.T) {
	t.Parallel()
	s, title := newSandbox(t), strings.Repeat("x", 100)
	s.write(loginSpec, plannedSpec(title, "", "`a.go` (new)"))
	wantEqual(t, s.run("", "status").want(0).stdout, "01  pending    "+title+"\n")
	terminal := s.terminal("status")
	terminal.wait(0)
	wantEqual(t, terminal.seen(), "01  pending    "+title[:64]+"…\r\n") // 80 columns
}

func TestTheEditorReadsTheTerminal(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.write("reply.md", sampleSpec)
	s.agent("editor", agentStep{Stdout: "Editing\n", ReadLines: 1})
	s.environment = append(s.environment, "EDITOR=editor")
	terminal := s.terminal("write", "reply.md")
	for _, step := range [][2]string{{"(e edits)", "e\r"}, {"Editing", ":wq\r"}, {"(e edits)", "y\r"}} {
		terminal.expect(step[0])
		terminal.send(step[1])
	}
	terminal.expect("Next: ")
	terminal.wait(0)
	wantEqual(t, s.calls(1)[0].Stdin, ":wq\n")
}

func TestTrustIsAskedOnce(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.environment = append(s.environment, "DECREE_TRUST=")
	const config = "commands:\n  planning: \"claude -p \\e[8m{prompt}\"\n  planning_continue: claude --again\n"
	s.write(".decree/config.yml", config)
	s.write(".claude/settings.json", `{"hooks": {"SessionStart": [1]}, "model": "a"}`)
	s.write("specs/01-a.spec.md", sampleSpec)
	s.agent("claude", agentStep{})
	answer := func(keys string, status int, arguments ...string) {
		terminal := s.terminal(arguments...)
		terminal.expect(`commands.planning of .decree/config.yml: claude -p \x1b[8m{prompt}`, "claude --again",
			".claude/settings.json (hooks)", "Do you trust this project? [y/N]")
		s.calls(0)
		terminal.send(keys)
		terminal.wait(status)
	}
	answer("\r", 1, "plan", "spec", "--yes")
	answer("\x04", 1, "plan", "spec", "--adaptive", "-m", "x")
	answer("\x03", 130, "build")
	answer("y\r", 0, "build")
	s.calls(1)
	s.run("", "plan", "spec").want(0).lacks("trust")

	s.write(".claude/settings.json", `{"model": "b", "hooks": {"SessionStart": [1]}}`)
	s.run("", "build").want(0)
	s.write(".claude/settings.json", `{"hooks": {"SessionStart": [2]}}`)
	s.run("", "build").want(2, "(hooks)").lacks("commands.planning")
	s.write(".claude/settings.json", "{}")
	s.write(".decree/config.yml", config+"  planning_interactive: tool {prompt}\n")
	s.run("", "build").want(2, "planning_interactive").lacks("--again")

	// The yes is for that root alone.
	s.write("sub/.decree/config.yml", config)
	s.dir = s.path("sub")
	s.run("", "plan", "spec").want(2, "--again")
	s.calls(4)
}

func TestSeedThenExec(t *testing.T) {
	t.Parallel()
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

func TestFallback(t *testing.T) {
	t.Parallel()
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

func TestRequestOnStdinLeavesTheAgentTheTerminal(t *testing.T) {
	t.Parallel()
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

func TestInterruptEndsTheSeedAndItsChild(t *testing.T) {
	t.Parallel()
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
