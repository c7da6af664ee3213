// The two promises to users, held against the released program itself, built from git.

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const formatOneCommit = "7d5ee3c"

// buildRelease skips the test in a copy with no history.
func buildRelease(t *testing.T) string {
	dir := t.TempDir()
	archive := filepath.Join(dir, "source.tar")
	if output, err := exec.Command("git", "archive", "-o", archive, formatOneCommit).CombinedOutput(); err != nil {
		t.Skipf("git does not have %s: %v %s", formatOneCommit, err, output)
	}
	// Unoptimised, it builds in a fraction of the time.
	for _, step := range [][]string{{"tar", "xf", archive}, {"go", "build", "-buildvcs=false", "-gcflags=-N -l", "-o", "decree", "."}} {
		command := exec.Command(step[0], step[1:]...)
		command.Dir, command.Env = dir, append(os.Environ(), "CGO_ENABLED=0")
		if output, err := command.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", step, err, output)
		}
	}
	return filepath.Join(dir, "decree")
}

func TestPromisesToUsersOfTheRelease(t *testing.T) {
	newSandbox(t) // skips where the end-to-end tests do
	release, model := buildRelease(t), writeScriptedModel(t, " Which words")
	runRelease := func(s *sandbox, stdin string, arguments ...string) outcome {
		command := s.command(arguments...)
		command.Path, command.Stdin = release, strings.NewReader(stdin)
		return s.finish(command)
	}

	t.Run("the same commands print the same", func(t *testing.T) {
		project := func() *sandbox {
			s := withModel(t, model)
			s.write("main.go", "package main\n\nfunc login() {}\n")
			s.write(loginSpec, specNaming("`missing.go`: a path, which check alone does not judge"))
			s.write("specs/1-clash.spec.md", "---\nroutine: none\n---\n## Empty\n")
			s.write("specs/processed-spec.md", "07-gone.spec.md\n")
			s.write(routinesDir+"/develop.sh", "")
			s.agent("claude", claudeSays(sampleSpec))
			return s
		}
		old, now := project(), project()
		// The two additions that a prompt has had.
		added := regexp.MustCompile(`(?s)\n## Relevant Code\n.*|(- )?Put \(new\) after[^\n]*\n`)
		lines := []string{
			"plan --list", "check", "check --json", "plan nothing", "plan", "ai -p hi", "plan spec --dry-run", "plan spec --dry-run --agent=codex",
			"plan --print-prompt --adaptive", "plan spec --adaptive --yes -m login", "init --agent=claude", "plan spec --dry-run",
		}
		for _, plan := range builtinPlans {
			lines = append([]string{"plan --print-prompt -m login " + plan}, lines...)
		}
		for _, line := range lines {
			was, is := runRelease(old, "", strings.Fields(line)...), now.run("", strings.Fields(line)...)
			if is.status != was.status || added.ReplaceAllString(is.stdout, "") != was.stdout {
				t.Errorf("%s gave %d:\n%s\nand now gives %d:\n%s", line, was.status, was.stdout, is.status, is.stdout)
			}
		}
	})

	t.Run("a chat resumes", func(t *testing.T) {
		s := withModel(t, model)
		runRelease(s, "", "ai", "-p", "first").want(0)
		s.run("", "ai", "--resume", "-p", "second").want(0)
		wantEqual(t, s.session().userMessages(), []string{"first", "second"})
	})

	t.Run("a round of questions, then a draft that waits", func(t *testing.T) {
		s := newSandbox(t)
		s.agent("claude", claudeAsksAndExits(twoQuestions), claudeSays(sampleSpec))
		runRelease(s, "2\n", adaptive("spec")...).want(1, "question open")
		s.run("1\n", "plan", "--resume", "--yes").want(0, "Which platforms?", "wrote "+loginSpec).lacks("Which database?")
		wantContains(t, s.calls(2)[1].Stdin, "A: Postgres", "A: Linux")

		s = newSandbox(t)
		s.agent("claude", claudeSays("Here:\n```markdown\n# One\nNo section.\n```\n```markdown\n"+sampleSpec+"```\n"))
		runRelease(s, "", adaptive("spec")...).want(1, "before the files were approved")
		s.run("y\n", "plan", "--resume").want(0, "wrote specs/01-one.spec.md")
		wantEqual(t, s.read("specs/02-add-login.spec.md"), sampleSpec)
		s.calls(1)
	})

	t.Run("the embedded model's questions, plan and draft", func(t *testing.T) {
		for typed, c := range map[string]struct{ flag, then string }{
			"":         {flag: "--adaptive", then: "Port 80\ny\n"},
			"More\n":   {flag: "--no-tui", then: "/write\ny\n"},
			"/write\n": {flag: "--no-tui", then: "y\n"},
		} {
			s := withModel(t, model)
			shown := runRelease(s, typed, "plan", "spec", "-m", "Add login", c.flag).stdout
			s.run(c.then, "plan", "--resume").want(0, "wrote specs/01-")
			if typed == "/write\n" {
				wantContains(t, shown, s.read(s.glob("specs/*")[0]))
			}
		}
	})
}
