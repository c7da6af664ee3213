// The two promises to users, held against the released program itself, built from git.

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
)

// releases has a commit for each version of the stored formats.
var releases = []string{"7d5ee3c", "d41a5b6", "bd9c8c4", "cc1f085"}

// startRelease begins to build a release. The function that it returns waits for the program,
// or skips the test in a copy with no history.
func startRelease(t *testing.T, commit string) func(*testing.T) string {
	dir := t.TempDir()
	archive := filepath.Join(dir, "source.tar")
	if output, err := exec.Command("git", "archive", "-o", archive, commit).CombinedOutput(); err != nil {
		return func(t *testing.T) string {
			t.Skipf("git does not have %s: %v %s", commit, err, output)
			return ""
		}
	}
	must(t, exec.Command("tar", "xf", archive, "-C", dir).Run())
	// Unoptimised, without debug data and with less garbage collection, it builds in a fraction of the time.
	build := exec.Command("go", "build", "-buildvcs=false", "-gcflags=-N -l -dwarf=false", "-ldflags=-s -w", "-o", "decree", ".")
	build.Dir, build.Env, build.Stderr = dir, append(os.Environ(), "CGO_ENABLED=0", "GOGC=400"), os.Stderr
	must(t, build.Start())
	wait := sync.OnceValue(build.Wait)
	t.Cleanup(func() { _ = wait() })
	return func(t *testing.T) string {
		must(t, wait())
		return filepath.Join(dir, "decree")
	}
}

func TestPromisesToUsersOfTheRelease(t *testing.T) {
	newSandbox(t) // skips where the end-to-end tests do
	// The builds start first, to use the cores that are idle until the parallel tests begin.
	built := map[string]func(*testing.T) string{}
	for _, commit := range releases {
		built[commit] = startRelease(t, commit)
	}
	t.Parallel()
	for _, commit := range releases {
		t.Run(commit, func(t *testing.T) {
			t.Parallel()
			holdPromises(t, commit, built[commit](t))
		})
	}
}

func holdPromises(t *testing.T, commit, release string) {
	model := writeScriptedModel(t, " Which words")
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
		// The built-in templates, earlier decisions, the map and the note on dependencies are advice to an AI, and may improve.
		advice := regexp.MustCompile(`(?s)\n## (Earlier Decisions|Relevant Code)\n.*|## Plan Template\n.*## Existing Specs|- Where a spec needs[^\n]*\n`)
		lines := []string{
			"plan --list", "check", "check --json", "plan nothing", "plan", "ai -p hi", "plan spec --dry-run", "plan spec --dry-run --agent=codex",
			"plan --print-prompt --adaptive", "plan spec --adaptive --yes -m login", "init --agent=claude", "plan spec --dry-run",
		}
		if commit != releases[0] {
			lines = append(lines, "status", "status --json", "status --next", "check --paths --json "+loginSpec, "map -m login --files 3")
		}
		for _, plan := range builtinPlans {
			lines = append([]string{"plan --print-prompt -m login " + plan}, lines...)
		}
		for _, line := range lines {
			was, is := runRelease(old, "", strings.Fields(line)...), now.run("", strings.Fields(line)...)
			if is.status != was.status || advice.ReplaceAllString(is.stdout, "") != advice.ReplaceAllString(was.stdout, "") {
				t.Errorf("%s gave %d:\n%s\nand now gives %d:\n%s", line, was.status, was.stdout, is.status, is.stdout)
			}
		}
	})

	t.Run("a stored config and templates are used as they are", func(t *testing.T) {
		s := newSandbox(t)
		runRelease(s, "", "init", "--agent=codex").want(0)
		_, stored, _ := strings.Cut(s.read(plansDir+"/spec.md"), "\n---\n")
		s.run("", "plan", "spec", "--print-prompt").want(0, strings.TrimSpace(stored))
		s.run("", "plan", "spec", "--dry-run").want(0, "codex exec").lacks("unknown key")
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
		first := "# One\n## Overview\nText"
		if commit == releases[0] {
			first = "# One\nNo section." // which only that release took for a file
		}
		s.agent("claude", claudeSays("Here:\n```markdown\n"+first+"\n```\n```markdown\n"+sampleSpec+"```\n"))
		runRelease(s, "", adaptive("spec")...).want(1, "before the files were approved")
		s.run("y\n", "plan", "--resume").want(0, "wrote specs/01-one.spec.md")
		wantEqual(t, s.read("specs/02-add-login.spec.md"), sampleSpec)
		s.calls(1)
	})

	t.Run("a conversation with an empty reply resumes", func(t *testing.T) {
		if commit != releases[1] && commit != releases[2] {
			t.Skip("it has no --agent api, or saves no empty reply")
		}
		s := newSandbox(t)
		server := s.withServer([]string{"large"}, "", "FAIL", fenced("markdown", sampleSpec))
		runRelease(s, "", "plan", "spec", "--yes", "-m", "Add login").want(1)
		wantContains(t, server.bodies[1], `"content":""`)
		s.run("", "plan", "--resume", "--yes").want(0, "wrote "+loginSpec)
		wantEqual(t, strings.Contains(server.bodies[2], `"content":""`), false)
	})

	t.Run("drafts that wait keep their dependencies", func(t *testing.T) {
		if slices.Index(releases, commit) < 2 {
			t.Skip("it has no depends_on")
		}
		s := newSandbox(t)
		s.agent("claude", claudeSays(fenced("markdown", sampleSpec)+"\n"+fenced("markdown", plannedSpec("Next", "[1]", "`a.go` (new)"))))
		runRelease(s, "", adaptive("spec")...).want(1, "before the files were approved")
		s.run("y\n", "plan", "--resume").want(0, "wrote specs/02-next.spec.md")
		s.run("", "status").want(0, "waits for: 01")
	})

	t.Run("the guided planner's sentences, parts and drafts", func(t *testing.T) {
		if slices.Index(releases, commit) < 3 {
			t.Skip("it has no guided planner")
		}
		const talk = "Add login. Leave main.go alone.\nWhere is it?\nAdd logout.\n/split 3\n"
		for typed, then := range map[string]string{
			talk:                           "Log each logout.\n/write\n\n\n\n\n\n\ny\n",
			talk + "/write\n":              "\n\n\n\n\n\nn\nLog each logout.\ny\n",
			talk + "/write\n\n0\n\n\n\n\n": "n\nLog each logout.\ny\n",
		} {
			s := newSandbox(t)
			s.write("main.go", "package main\n")
			runRelease(s, typed, "plan", "spec")
			s.run(then, "plan", "--resume").want(0, "wrote specs/02-add-logout.spec.md")
			wantContains(t, s.read(loginSpec), "\n\n- Add login.\n- Leave main.go alone.\n\n", "`main.go` (maybe)")
			wantContains(t, s.read("specs/02-add-logout.spec.md"), "\n\n- Add logout.\n- Log each logout.\n")
		}
	})

	t.Run("the embedded model's questions, plan and draft", func(t *testing.T) {
		if slices.Index(releases, commit) >= 3 {
			t.Skip("its embedded model is guided")
		}
		for typed, c := range map[string]struct{ flag, then string }{
			"":         {flag: "--adaptive", then: "/write\n\n\nPort 80\ny\n"},
			"More\n":   {flag: "--no-tui", then: "/write\n\n\n\ny\n"},
			"/write\n": {flag: "--no-tui", then: "y\n"},
		} {
			s := withModel(t, model)
			shown := runRelease(s, typed, "plan", "spec", "-m", "Add login", c.flag).stdout
			s.run(c.then, "plan", "--resume").want(0, "wrote specs/01-")
			if typed == "/write\n" {
				wantContains(t, shown, s.read(s.glob("specs/*")[0]))
			} else {
				wantContains(t, s.read(s.glob("specs/*")[0]), "- Add login\n", strings.TrimSpace(typed))
			}
		}
	})
}
