package main

import (
	"errors"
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
	git.put("src/click/types.py", "class UUIDParameterType:\n    pass\n")
	git.commit("Start", "src/click/__init__.py")
	const planned = "specs/01-add-a-bytesize-parameter-type.spec.md"
	report := func(result string) {
		git.put("report.xml", `<testsuite><testcase name="test_byte_size">`+result+"</testcase></testsuite>")
	}
	server := s.withServer([]string{"large"}, sampleSpec)
	model := "DECREE_MODEL=" + writeScriptedModel(t, "1. A step")
	const withAgent, withNone, withTicks = "DECREE_AGENT=claude", "DECREE_AGENT=", "/write\n\n1\nIt works.\ny\n"
	s.agent("llm", agentStep{ReadFirst: -1, Stdout: sampleSpec})
	steps := []struct {
		command, setting, stdin, want string
		status                        int
		before                        func()
	}{
		{command: "decree plan", status: 2, want: "basic, gsd, sow, spec, task"}, // there is no terminal here
		{command: "> prompt.md"},
		{command: "| llm |", want: "specs/01-add-login"},
		{command: "| claude -p |", want: "specs/01-add-login", before: func() { s.agent("claude", agentStep{ReadFirst: -1, Stdout: sampleSpec}) }},
		{command: "decree plan spec -m \"Add a ByteSize", setting: "DECREE_AGENT=none", stdin: withTicks, want: "wrote " + planned, before: func() {
			wantContains(t, s.read("prompt.md"), "Add login")
			must(t, errors.Join(os.Remove(s.path("prompt.md")), os.RemoveAll(s.path("specs"))))
		}},
		{command: "decree build 1", setting: withAgent, before: func() {
			git.run("update-ref", "refs/remotes/origin/main", git.commit("Plan", ""))
		}, want: "# Add login"},
		{command: "decree verify", want: "test_byte_size (found but not run)\nThe change follows its spec.", before: func() {
			git.put("src/click/types.py", "a stub\n")
			git.put("tests/test_types.py", "def test_byte_size(): pass\n")
			git.put(planned, strings.Replace(s.read(planned), "It works.", "It works. (test: `test_byte_size`)", 1))
		}},
		{command: "decree verify --tests", before: func() { report("<failure/>") }, status: 1, want: `the test "test_byte_size" failed; make it pass`},
		{command: "decree done 1", want: `"src/click/__init__.py" is changed, and the spec does not name it;`, before: func() {
			git.put("src/click/__init__.py", "exported\n")
			report("")
		}},
		{command: "decree done 1 -m", want: "  - `src/click/__init__.py`: The type must be exported."},
		{command: "decree check --base", want: "The change passes. Amendments explain 1 departure from its spec."},
		{command: "decree plan spec --agent none", stdin: "Store notes of UUIDParameterType.\n" + withTicks, want: "wrote specs/02-"},
		{command: "decree plan spec --agent embedded", setting: model, stdin: "Name the UUIDParameterType.\n" + withTicks, want: "1. A step"},
		{command: "decree plan spec --agent api", stdin: "Add login\ny\n", want: "wrote specs/04-add-login"},
		{command: "decree plan spec --adaptive", stdin: "Add login\ny\n", want: "specs/04-add-login", setting: "DECREE_TRUST=1", before: func() {
			s.write(".decree/config.yml", "commands:\n  planning: llm\n")
		}},
		{command: "decree plan --revise 2", setting: "DECREE_AGENT=none", status: 1, want: "there is no terminal to ask in"},
		{command: "decree status", want: "01  done"},
		{command: "decree status src", want: "01  done"},
		{command: "decree map", want: "Folders, with their numbers of files"},
		{command: "decree init --skill", want: "SKILL.md"},
		{command: "decree help plan", want: "--print-prompt"},
	}
	readme, err := os.ReadFile("README.md")
	must(t, err)
	var lines []string
	for _, b := range regexp.MustCompile("(?s)```(sh|console)\n.*?```").FindAllString(string(readme), -1) {
		for _, line := range splitLines(b) {
			if typed, isTyped := strings.CutPrefix(line, "$ "); strings.HasPrefix(typed, "decree ") && isTyped != strings.HasPrefix(b, "```sh") {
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
