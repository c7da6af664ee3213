// Every prompt as a golden file, so that no change to what an AI is told goes unread.
// After a change, run go test -run Golden -update, and read the diff.

package main

import (
	"fmt"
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

// promptLog shows of each prompt only the lines from where it parts from the one before.
type promptLog struct {
	text     strings.Builder
	previous string
}

func (l *promptLog) add(messages []llmMessage, lead string) {
	prompt := ""
	for _, message := range messages {
		prompt += "[" + message.role + "]\n" + message.content + "\n"
	}
	prompt += "[assistant]\n" + lead + "▮\n"
	same := 0
	for same < len(prompt)-1 && same < len(l.previous) && prompt[same] == l.previous[same] {
		same++
	}
	same = strings.LastIndexByte(prompt[:same], '\n') + 1
	fmt.Fprintf(&l.text, "======== after %d lines as before\n%s", strings.Count(prompt[:same], "\n"), prompt[same:])
	l.previous = prompt
}

func TestGoldenEmbeddedPrompts(t *testing.T) {
	model := writeScriptedModel(t, " Some words")
	for name, c := range map[string]struct {
		plan, typed string
		adaptive    bool
	}{
		"spec":     {plan: "spec", typed: "For an hour\n/write\nn\n"},
		"task":     {plan: "task", typed: "/write\nn\n"},
		"gsd":      {plan: "gsd", typed: "/write\nn\n"},
		"adaptive": {plan: "task", typed: "For an hour\nn\n", adaptive: true},
	} {
		s := goldenProject(t)
		s.write(".git/typed", c.typed)
		stdin, err := os.Open(s.path(".git/typed"))
		must(t, err)
		quiet, err := os.Create(s.path(".git/output"))
		must(t, err)
		p := &project{root: s.root, here: s.root, warn: func(err error) { t.Error(err) }}
		pl := &planner{console: newConsole(stdin, quiet, quiet), project: p, request: goldenRequest}
		pl.options.underFlags = func([]string) (modelOptions, error) { return modelOptions{path: model}, nil }
		must(t, pl.chooseTemplate(c.plan))
		h := &host{planner: pl, session: newSession(p), embedded: true}
		h.session.output, h.session.adaptive = pl.template.output, c.adaptive
		h.ai, err = newEmbeddedPlanner(pl, commandsFor(embeddedAgent), h.session)
		must(t, err)
		var log promptLog
		h.ai.(*embeddedPlanner).chat.record = log.add
		_ = h.converse(true)
		h.ai.close()
		wantGolden(t, "embedded-"+name, log.text.String())
	}
}
