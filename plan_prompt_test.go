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
		wantGolden(t, "prompts/printed-"+plan, s.run("", "plan", plan, "--print-prompt", "-m", goldenRequest).want(0).stdout)
		s.agent("copilot", agentStep{ReadFirst: -1, Status: 1})
		s.run("", "plan", plan, "--adaptive", "-m", goldenRequest).want(1)
		wantGolden(t, "prompts/hosted-"+plan, s.calls(1)[0].Stdin)
	}
}

func TestGoldenPromptsForRevisionAndPipes(t *testing.T) {
	s := goldenProject(t)
	wantGolden(t, "prompts/one-shot", s.run("", "plan", "--print-prompt", "--one-shot", "-m", goldenRequest).want(0).stdout)
	wantGolden(t, "prompts/printed-revise", s.run("", "plan", "--print-prompt", "--revise=1", "-m", goldenRequest).want(0).stdout)
	s.write(".decree/config.yml", "commands:\n  planning: tool")
	s.agent("tool", agentStep{ReadFirst: -1, Status: 1})
	s.run("", "plan", "--adaptive", "--revise=1", "--force", "-m", goldenRequest).want(1)
	wantGolden(t, "prompts/toolless-revise", s.calls(1)[0].Stdin)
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

// recordingModel logs of each prompt the lines from where it parts from the one before.
type recordingModel struct {
	answer   func(call int) string
	log      strings.Builder
	previous string
	calls    int
}

func (m *recordingModel) name() string                    { return "recorder" }
func (m *recordingModel) window() int                     { return defaultWindow }
func (m *recordingModel) count(messages []llmMessage) int { return roughTokens(transcript(messages)) }
func (m *recordingModel) reportStats()                    {}
func (m *recordingModel) close()                          {}

func (m *recordingModel) complete(_ context.Context, request completion) (modelReply, error) {
	prompt := ""
	for _, message := range request.messages {
		prompt += "[" + message.role + "]\n" + message.content + "\n"
	}
	same := 0
	for same < len(prompt)-1 && same < len(m.previous) && prompt[same] == m.previous[same] {
		same++
	}
	same = strings.LastIndexByte(prompt[:same], '\n') + 1
	fmt.Fprintf(&m.log, "======== after %d lines as before\n%s", strings.Count(prompt[:same], "\n"), prompt[same:])
	m.previous = prompt
	m.calls++
	return modelReply{text: m.answer(m.calls)}, nil
}

func guesses(call int) string { return fmt.Sprintf("1. Guess %d-a.\n2. Guess %[1]d-b.\n", call) }

// guidedHost goes on with the saved conversation, if there is one. A nil model is --agent none.
func guidedHost(t *testing.T, root, plan, typed string, m model) *host {
	c := typedConsole(t, typed)
	p := &project{root: root, here: root, warn: func(err error) { t.Error(err) }}
	j := newJob(c, p, -1)
	var err error
	j.template, err = templateFor(p, plan, nil)
	must(t, err)
	s, err := loadSession(p, "", true)
	if err != nil {
		s = newSession(p)
	}
	s.plan = plan
	g, st := &guidedPlanner{guide: guide{console: c, job: j}}, &stage{console: c, job: j, preview: c.stdout}
	if m != nil {
		g.adviser = &adviser{console: c, job: j, open: func() (model, error) { return m, nil }}
	}
	talk, err := openConversation(s, st, true)
	must(t, err)
	return &host{console: c, job: j, talk: talk, stage: st, planner: g}
}

func TestGoldenEmbeddedPrompts(t *testing.T) {
	for plan, typed := range map[string]string{
		"spec": "For an hour\nWhich function checks the password?\n/write\n\n\n\nn\n",
		"gsd":  "/write\n\n\nn\n",
	} {
		recorder := &recordingModel{answer: guesses}
		wantEqual(t, guidedHost(t, goldenProject(t).root, plan, goldenRequest+"\n"+typed, recorder).converse(), io.EOF)
		wantGolden(t, "prompts/embedded-"+plan, recorder.log.String())
	}
}
