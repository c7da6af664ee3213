//go:build linux

// End-to-end tests of how hosted agents are started, suspended and held to reading.

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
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

func waitUntilStopped(t *testing.T, pid int, want bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(2 * time.Millisecond) {
		// A thread that is starting a child waits for that, and is not shown as stopped, so any thread will do.
		threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/stat", pid))
		isStopped := slices.ContainsFunc(threads, func(file string) bool {
			stat, _ := os.ReadFile(file)
			return strings.Contains(string(stat), ") T ")
		})
		if threads != nil && isStopped == want {
			return
		}
	}
	t.Fatalf("process %d never had stopped=%t", pid, want)
}

func TestCtrlZStopsTheAgentToo(t *testing.T) {
	s := newSandbox(t)
	s.agent("copilot", agentStep{ReadFirst: -1, Stdout: "Let me think about it.\n", Hang: true})
	terminal := s.underShell(adaptive("spec")...)
	terminal.expect("Let me think")
	agent := s.calls(1)[0].PID
	terminal.send("\x1a")
	terminal.expect("SUSPENDED")
	waitUntilStopped(t, agent, true)
	terminal.send("\n")
	waitUntilStopped(t, agent, false)
	terminal.send("\x03")
	terminal.wait(130)
}

func TestFgRedrawsALinePrompt(t *testing.T) {
	s := newSandbox(t)
	s.agent("claude", claudeSays(sampleSpec))
	terminal := s.underShell(adaptive("spec", "--no-tui")...)
	terminal.expect("Write ")
	terminal.send("\x1a")
	terminal.expect("SUSPENDED")
	terminal.send("\n")
	terminal.expect("Write ")
	terminal.send("y\n")
	terminal.wait(0)
}
