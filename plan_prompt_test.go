// Every prompt as a golden file, so that no change to what an AI is told goes unread.
// After a change, run go test -run Golden -update, and read the diff.

package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
)

func wantGolden(t *testing.T, name, got string) {
	t.Helper()
	file := "testdata/prompts/" + name + ".txt"
	if *update {
		must(t, os.WriteFile(file, []byte(got), 0o666))
	}
	if want, _ := readText(file, file, maxTextSize); got != want {
		t.Errorf("the prompt differs from %s; run go test -run Golden -update, and read the diff", file)
	}
}

const goldenRequest = "Lock an account after 5 wrong passwords"

func goldenProject(t *testing.T) *sandbox {
	s := newSandbox(t)
	s.write("go.mod", "module example\n")
	s.write("auth/login.go", "package auth\n\n// CheckPassword counts wrong passwords.\nfunc CheckPassword(account, password string) bool {\n\treturn false\n}\n")
	s.write("auth/login_test.go", "package auth\n")
	s.write("main.go", "package main\n\nfunc main() {}\n")
	s.write("specs/01-add-login.spec.md", sampleSpec)
	return s
}

func TestGoldenPrintedAndHostedPrompts(t *testing.T) {
	for _, plan := range builtinPlans {
		s := goldenProject(t)
		wantGolden(t, "printed-"+plan, s.run("", "plan", plan, "--print-prompt", "-m", goldenRequest).want(0).stdout)
		s.agent("copilot", agentStep{ReadFirst: -1, Status: 1})
		s.run("", "plan", plan, "--adaptive", "-m", goldenRequest).want(1)
		wantGolden(t, "hosted-"+plan, s.calls(1)[0].Stdin)
	}
}

func TestGoldenPromptsForRevisionAndPipes(t *testing.T) {
	s := goldenProject(t)
	wantGolden(t, "one-shot", s.run("", "plan", "--print-prompt", "--one-shot", "-m", goldenRequest).want(0).stdout)
	wantGolden(t, "printed-revise", s.run("", "plan", "--print-prompt", "--revise=1", "-m", goldenRequest).want(0).stdout)
	s.write(".decree/config.yml", "commands:\n  planning: tool")
	s.agent("tool", agentStep{ReadFirst: -1, Status: 1})
	s.run("", "plan", "--adaptive", "--revise=1", "--force", "-m", goldenRequest).want(1)
	wantGolden(t, "toolless-revise", s.calls(1)[0].Stdin)
}

// recordingModel fills every blank with new words, and logs of each prompt the lines from where it parts from the one before.
type recordingModel struct {
	log      strings.Builder
	previous string
	calls    int
}

func (m *recordingModel) name() string                   { return "recorder" }
func (m *recordingModel) window() int                    { return defaultWindow }
func (m *recordingModel) count([]llmMessage, string) int { return 0 }
func (m *recordingModel) reportStats()                   {}
func (m *recordingModel) close()                         {}

func (m *recordingModel) complete(_ context.Context, request completion) (modelReply, error) {
	prompt := ""
	for _, message := range request.messages {
		prompt += "[" + message.role + "]\n" + message.content + "\n"
	}
	prompt += "[assistant]\n" + request.lead + "▮\n"
	same := 0
	for same < len(prompt)-1 && same < len(m.previous) && prompt[same] == m.previous[same] {
		same++
	}
	same = strings.LastIndexByte(prompt[:same], '\n') + 1
	fmt.Fprintf(&m.log, "======== after %d lines as before\n%s", strings.Count(prompt[:same], "\n"), prompt[same:])
	m.previous = prompt
	m.calls++
	return modelReply{text: fmt.Sprintf(" answer no%d\n", m.calls)}, nil
}

// typedConsole reads typed, and prints to a file.
func typedConsole(t *testing.T, typed string) *console {
	dir := t.TempDir()
	must(t, os.WriteFile(dir+"/typed", []byte(typed), 0o666))
	stdin, err := os.Open(dir + "/typed")
	must(t, err)
	output, err := os.Create(dir + "/output")
	must(t, err)
	t.Cleanup(func() {
		stdin.Close()
		output.Close()
	})
	return newConsole(stdin, output, output)
}

func TestGoldenEmbeddedPrompts(t *testing.T) {
	for name, c := range map[string]struct {
		plan, typed string
		adaptive    bool
	}{
		"spec":     {plan: "spec", typed: "For an hour\n/write\nn\nAdd a criterion that admins are told. Make the lock last 2 hours\nn\n"},
		"split":    {plan: "task", typed: "/split by layer\n/drop 1\n/write\nn\n"},
		"task":     {plan: "task", typed: "/write\nn\n"},
		"gsd":      {plan: "gsd", typed: "/write\nn\n"},
		"adaptive": {plan: "task", typed: "For an hour\nn\n", adaptive: true},
	} {
		s, console, recorder := goldenProject(t), typedConsole(t, c.typed), &recordingModel{}
		p := &project{root: s.root, here: s.root, warn: func(err error) { t.Error(err) }}
		j := newJob(console, p, nil)
		template, err := templateFor(p, c.plan, nil)
		must(t, err)
		j.template, j.request = template, goldenRequest
		h := &host{
			console: console, job: j, session: newSession(p),
			stage:   &stage{console: console, job: j, preview: console.stdout},
			planner: &formPlanner{chat: &chat{model: recorder, console: console}, job: j},
		}
		h.session.adaptive = c.adaptive
		wantEqual(t, h.converse(), io.EOF)
		wantGolden(t, "embedded-"+name, recorder.log.String())
	}
}
