package main

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// TestTheCommandsOfTheReadme runs them in order, through a shell. .ci/vendoring runs "go install", and .ci/agents and
// .ci/servers run the pipes with the real programs.
func TestTheCommandsOfTheReadme(t *testing.T) {
	t.Parallel()
	s, git := sandboxWithGit(t)
	binary, err := decreeBinary()
	must(t, err)
	s.link(binary)
	git.put("src/flask/cli.py", "def run_command(reloader):\n    pass\n")
	git.commit("Start", "CHANGES.rst")
	server := s.withServer([]string{"large"}, sampleSpec)
	model := "DECREE_MODEL=" + writeScriptedModel(t, "1. A step")
	const withAgent, withNone, withTicks = "DECREE_AGENT=claude", "DECREE_AGENT=", "/write\n\n1\nIt works.\ny\n"
	s.agent("llm", agentStep{ReadFirst: -1, Stdout: sampleSpec})
	steps := []struct {
		command, setting, stdin, want string
		status                        int
		before                        func()
	}{
		{command: "decree plan spec -m \"Add an", stdin: "/write\n\nsrc/flask/cli.py CHANGES.rst\nIt works.\ny\n", want: "wrote specs/01-"},
		{command: "decree build 1", setting: withAgent, before: func() {
			git.run("update-ref", "refs/remotes/origin/main", git.commit("Plan", ""))
			s.agent("claude", agentStep{ReadFirst: -1, Stdout: sampleSpec})
		}, want: "# Add login"},
		{command: "decree verify", before: func() { git.put("src/flask/cli.py", "new\n") }, status: 1, want: `"CHANGES.rst" is untouched`},
		{command: "decree verify", before: func() { git.put("CHANGES.rst", "new\n") }, want: "follows its spec"},
		{command: "decree done 1", want: "done specs/01-"},
		{command: "decree check --base", before: func() { git.commit("Build", "") }, want: "CHANGES.rst (changed)"},
		{command: "decree plan spec --agent none", stdin: "Store reloader notes.\n" + withTicks, want: "wrote specs/02-"},
		{command: "decree plan spec --agent embedded", setting: model, stdin: "Name the reloader.\n" + withTicks, want: "1. A step"},
		{command: "decree plan spec --agent api", stdin: "Add login\ny\n", want: "wrote specs/04-add-login"},
		{command: "decree plan spec --adaptive", stdin: "Add login\ny\n", want: "specs/04-add-login", before: func() {
			s.write(".decree/config.yml", "commands:\n  planning: llm\n")
		}},
		{command: "| llm |", want: "specs/04-add-login"},
		{command: "| claude -p |", want: "specs/04-add-login"},
		{command: "decree status", want: "01  done"},
		{command: "decree plan --revise 2", setting: "DECREE_AGENT=none", status: 1, want: "there is no terminal to ask in"},
		{command: "decree init --skill", want: "SKILL.md"},
		{command: "decree help plan", want: "--print-prompt"},
		{command: "decree plan spec --no-tui", setting: model, stdin: "Which one?\n" + withTicks, want: "proposed by the model", before: func() {
			must(t, os.Remove(s.path(".decree/config.yml")))
			must(t, os.Remove(s.scripts+"/claude"))
		}},
		{command: "decree map", want: "Folders, with their numbers of files"},
	}
	readme, err := os.ReadFile("README.md")
	must(t, err)
	var lines []string
	for _, b := range regexp.MustCompile("(?s)```(sh)?\n.*?```").FindAllString(strings.ReplaceAll(string(readme), "```markdown", "```"), -1) {
		for _, line := range splitLines(b) {
			if typed, isTyped := strings.CutPrefix(line, "$ "); isTyped || strings.HasPrefix(b, "```sh") && strings.HasPrefix(line, "decree") {
				lines = append(lines, strings.Replace(typed, "http://localhost:11434/v1", server.url, 1))
			}
		}
	}
	wantEqual(t, len(lines), len(steps))
	for i, step := range steps {
		wantContains(t, lines[i], step.command)
		if step.before != nil {
			step.before()
		}
		command := exec.CommandContext(t.Context(), "/bin/sh", "-c", lines[i])
		command.Dir, command.Env, command.Stdin = s.dir, append(s.command().Env, withNone, step.setting), strings.NewReader(step.stdin)
		leaveTerminal(command)
		s.finish(command).want(step.status, step.want)
	}
}
