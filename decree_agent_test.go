//go:build linux

// End-to-end tests of how hosted agents are started, suspended and held to reading.

package main

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestASlashIsNotLeftAtTheStartOfAMessage(t *testing.T) {
	s := newSandbox(t)
	s.agent("claude", claudeSays(sampleSpec))
	s.run("n\n/login needs a page\ny\n", adaptive("spec")...).want(0)
	wantContains(t, s.calls(2)[1].Stdin, `"content":"The user says:\n/login needs a page`)
}

func TestCodexIsHostedWithoutItsMCPServers(t *testing.T) {
	s := newSandbox(t)
	s.agent("codex", agentStep{Stdout: `[{"name":"a.b","transport":{"type":"stdio"}}]`}, agentStep{ReadFirst: -1, Stdout: sampleSpec})
	s.run("", adaptive("spec", "--yes")...).want(0)
	wantContains(t, strings.Join(s.calls(2)[1].Arguments, " "), "--ignore-rules", "-c mcp_servers={'a.b'={enabled=false,")
}

func TestGeminisPolicyIsRemovedAfterwards(t *testing.T) {
	s, temporary := newSandbox(t), t.TempDir()
	s.environment = append(s.environment, "TMPDIR="+temporary)
	s.agent("gemini", agentStep{ReadFirst: -1, Stdout: sampleSpec})
	s.run("", adaptive("spec", "--yes")...).want(0)
	wantContains(t, strings.Join(s.calls(1)[0].Arguments, " "), "--admin-policy="+temporary)
	left, _ := filepath.Glob(temporary + "/*")
	wantEqual(t, left, []string(nil))
}

func TestOpencodeIsNotHostedWithoutItsLimits(t *testing.T) {
	s := newSandbox(t)
	s.agent("opencode", agentStep{Stdout: "opencode v2.2.5\n"}, agentStep{Stdout: "[]\n"})
	s.run("", adaptive("spec", "--yes")...).want(1, "cannot make opencode read-only")
	wantEqual(t, s.calls(2)[1].Arguments, []string{"debug", "config", "--standalone"})
}

// underShell runs decree as a job. When the job stops, the shell waits for a line and then continues it.
func (s *sandbox) underShell(arguments ...string) *terminalRun {
	command := s.command(arguments...)
	command.Args = append([]string{"sh", "-c", `set -m; "$@"; echo SUSPENDED; read line; fg >/dev/null`, "sh"}, command.Args...)
	command.Path = "/bin/sh"
	return s.startOnTerminal(command)
}

func TestTheListComesBackAfterCtrlZ(t *testing.T) {
	terminal := withTwoPlans(t).underShell("plan", "--print-prompt")
	terminal.expect("beta")
	terminal.send("\x1a")
	terminal.expect("SUSPENDED")
	terminal.send("\n")
	terminal.expect("beta")
	terminal.send("\r")
	terminal.wait(0)
}
