// End-to-end tests of a spec's way from written to merged, with real git.

package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path"
	"regexp"
	"strings"
	"testing"
	"time"
)

// sandboxWithGit returns a way to run git in it, too.
func sandboxWithGit(t testing.TB) (*sandbox, testRepository) {
	s := newSandbox(t)
	program, err := exec.LookPath("git")
	if err != nil {
		t.Skip("this needs git")
	}
	s.link(program)
	git := testRepository{project: &project{root: s.root}, t: t, home: s.home}
	git.run("init", "-q", "-b", "main")
	return s, git
}

func plannedSpec(title, dependsOn string, files ...string) string {
	return "---\nroutine: develop\n" + enclosed("depends_on: ", dependsOn, "\n") + "---\n# " + title +
		"\n\n## Files to Change\n\n- " + strings.Join(files, "\n- ") + "\n\n## Acceptance Criteria\n\n- It works.\n"
}

func TestAWeekOfWork(t *testing.T) {
	s, git := sandboxWithGit(t)
	git.commit("Start", "main.go old.go README.md")
	s.run(fenced("markdown", plannedSpec("Store", "", "`store.go` (new)"))+"\n"+
		fenced("markdown", plannedSpec("Flags", "", "`main.go`"))+"\n"+
		fenced("markdown", plannedSpec("Login", "[1, 2]", "`login.go` (new)", "`store.go`", "`old.go` (delete)", "`README.md` (maybe)")),
		"write", "--yes").want(0, "decree build 1").lacks("executor", "warning")
	git.commit("Plan", "")
	s.run("", "status").want(0, "03  pending    Login  waits for: 01, 02\n")
	s.run("", "build", "3").want(1, "waits for specs/01-store.spec.md, specs/02-flags.spec.md")

	for i, branch := range []struct{ name, file, planned string }{
		{name: "one", file: "store.go", planned: plannedSpec("Logout", "3", "`login.go`")},
		{name: "two", file: "main.go", planned: plannedSpec("Audit", "", "`audit.go` (new)")},
	} {
		number := fmt.Sprint(i + 1)
		git.run("checkout", "-q", "-b", branch.name, "main")
		git.commit("Build", branch.file)
		s.run("", "verify", number).want(0, "since main")
		s.run("", "verify", number, "--base", "main", "--strict").want(0, "decree done "+number)
		s.run("", "done", number).want(0)
		must(t, os.Rename(s.scripts+"/git", s.scripts+"/hidden")) // as in another clone, which sees no other branch
		s.run(branch.planned, "write", "--yes").want(0, "specs/04-")
		must(t, os.Rename(s.scripts+"/hidden", s.scripts+"/git"))
		git.commit("Finish", "")
	}
	git.run("merge", "-q", "--no-edit", "one")
	s.run("", "check", "--strict", "--paths").want(1, "duplicate number")
	s.run("", "done", "4").want(1, "04-audit.spec.md", "04-logout.spec.md")
	s.run("", "renumber", "specs/04-audit.spec.md", "2").want(1, "keeps its number")
	wantEqual(t, s.run("", "renumber", "specs/04-audit.spec.md", "3").want(0).stdout,
		"specs/04-audit.spec.md -> specs/03-audit.spec.md\nspecs/03-login.spec.md -> specs/04-login.spec.md\n"+
			"specs/04-logout.spec.md -> specs/05-logout.spec.md\n")
	wantEqual(t, s.read("specs/05-logout.spec.md"), plannedSpec("Logout", "04-login.spec.md", "`login.go`"))
	wantEqual(t, s.run("", "check", "--strict", "--paths").want(0).stdout, "")
	s.run("", "drop", "3").want(0)
	git.commit("Renumber", "")
	git.run("checkout", "-q", "-B", "main")

	s.run("", "build", "--print-prompt").want(0, "# Login", "- specs/01-store.spec.md: Store", "decree done specs/04-login")
	s.write("login.go", "package main\n")
	s.write("unrelated.go", "package main\n")
	s.run("", "verify").want(1, `:10: "store.go" is untouched`, `"old.go" is not deleted`, `warning: "unrelated.go"`).
		lacks(`"README`, `"login.go"`)
	s.write("store.go", "package main\n")
	git.run("rm", "-q", "old.go")
	s.run("", "verify", "--strict").want(1, "unrelated.go")
	must(t, os.Remove(s.path("unrelated.go")))
	wantEqual(t, s.run("", "verify", "--strict", "--json").want(0).stdout, "[]\n")
	s.run("", "done", "4").want(0)
	s.run("", "check", "--strict", "--paths").want(0)
	wantEqual(t, s.run("", "status", "--next").want(0).stdout, "specs/05-logout.spec.md\n")
	s.run("", "plan", "--print-prompt").want(0, "Login (done)", "Audit (dropped)")
	s.run("", "plan", "--revise", "4", "--print-prompt").want(1, "history")
	s.run("", "build", "4").want(1, "is done")
}

func TestDoneChangesNoOtherByte(t *testing.T) {
	for before, after := range map[string]string{
		"\uFEFF---\r\nowner: [a,  b]\r\n---\r\n# A": "\uFEFF---\r\nowner: [a,  b]\r\nstatus: done\r\n---\r\n# A",
		"---\nStatus: open # x\nz: 1\n---\n# A\n":   "---\nStatus: done # x\nz: 1\n---\n# A\n",
		"# A\n": "---\nstatus: done\n---\n# A\n",
	} {
		s := newSandbox(t)
		s.write(loginSpec, before)
		s.run("", "done", "1", "2").want(1, `no spec "2"`)
		wantEqual(t, s.read(loginSpec), before)
		s.run("", "done", "1").want(0)
		s.run("", "done", loginSpec).want(0)
		wantEqual(t, []any{s.read(loginSpec), s.glob("specs/*")}, []any{after, []string{loginSpec}})
	}
	s := newSandbox(t)
	s.write(loginSpec, "---\na: [\n---\n# A\n")
	s.run("", "done", "1").want(1, loginSpec+":")
}

func TestAFinishedSpecGoesOnTheExecutorsList(t *testing.T) {
	s := newSandbox(t)
	s.write(migrationsDir+"/01-a.md", sampleSpec)
	s.write(migrationsDir+"/02-b.md", "\uFEFF"+sampleSpec)
	s.write(migrationsDir+"/03-c.md", "---\nstatus: done\n---\n# C\n")
	s.write(migrationsList, "- 02-b.md")
	s.run("", "check").want(1, "02-b.md:1: the executor cannot see frontmatter", "03-c.md:1: warning: is done, but")
	s.run("", "drop", "1", "1").want(0)
	s.run("", "done", "3").want(0)
	wantEqual(t, strings.Fields(s.read(migrationsList)), []string{"-", "02-b.md", "01-a.md", "03-c.md"})
	s.run("", "status").want(0, "01  dropped", "02  pending", "03  done")
}

func TestFaultsOfDependencies(t *testing.T) {
	s := newSandbox(t)
	for name, dependsOn := range map[string]string{
		"01-a": "99", "02-b": "[3]", "03-c": "02-b.spec.md", "04-d": "5", "05-e": "", "05-f": "", "06-g": "[7, 9]", "08-i": "{a: 1}",
	} {
		s.write("specs/"+name+specSuffix, plannedSpec(name, dependsOn, "none"))
	}
	s.write("specs/07-h.spec.md", "---\nroutine: a\nstatus: dropped\ndepends_on: 99\n---\n# H\n<<<<<<< HEAD\n=======\n>>>>>>> b\n")
	s.write("specs/processed-spec.md", "<<<<<<< HEAD\n09-gone.spec.md\n")
	s.run("", "check").want(1, `01-a.spec.md:3: depends on "99", which is no spec`, "02-b.spec.md:3: depends on itself",
		"02-b.spec.md:3: warning: depends on 03-c.spec.md, which would run later", `04-d.spec.md:3: depends on "5", which may be`,
		"06-g.spec.md:3: warning: depends on 07-h.spec.md, which is dropped", "08-i.spec.md:3: depends_on must hold",
		"07-h.spec.md:7: a merge conflict", "processed-spec.md:1: a merge conflict").lacks(`"9"`, "07-h.spec.md:4", "07-h.spec.md:9")
	s.run("", "status", "--next").want(0, "05-e")
	s.run("", "status", "--json").want(0, "\"waits_for\": [\n        \"specs/07-h.spec.md\"\n      ]")
}

func TestStrictAsksForCriteria(t *testing.T) {
	s := newSandbox(t)
	s.write(loginSpec, sampleSpec+"```\n<<<<<<< an example\n```\n")
	s.run("", "check").want(0).lacks(":")
	s.run("", "check", "--strict").want(1, "warning: no acceptance criteria")
}

func TestSpecsOfOneReplyKeepTheirDependencies(t *testing.T) {
	for _, c := range []struct{ firstLabel, secondLabel, written, want string }{
		{written: "[4, 3]", want: "[04-store.spec.md, 03-other.spec.md]"},
		{firstLabel: "**specs/03-store.spec.md**", secondLabel: "04-login.spec.md:", written: "[3]", want: "[04-store.spec.md]"},
		{written: "1", want: "04-store.spec.md"},
		{written: "[01-store.spec.md]", want: "[04-store.spec.md]"},
	} {
		s := newSandbox(t)
		s.write("specs/03-other.spec.md", sampleSpec)
		s.run(c.firstLabel+"\n"+fenced("markdown", plannedSpec("Store", "", "none"))+"\n"+
			c.secondLabel+"\n"+fenced("markdown", plannedSpec("Login", c.written, "none")), "write", "--yes").want(0)
		wantEqual(t, s.read("specs/05-login.spec.md"), plannedSpec("Login", c.want, "none"))
	}
}

func TestSpecsThatCollide(t *testing.T) {
	s := newSandbox(t)
	for _, name := range []string{"src/a.go", "src/old.go", "docs/User Guide.md", "app/[id]/page.tsx"} {
		s.write(name, "x\n")
	}
	s.write("specs/01-a.spec.md", specNaming("`src/late.go`", "`src/old.go` (delete)", "`src/new.go` (new)", "`src/gone.go` (maybe)"))
	s.write("specs/02-b.spec.md", specNaming("`src/late.go` (new)", "`src/old.go`", "`src/new.go` (new)", "`src/**/*.rs`",
		"`src/{a,b}.go`", "/src/a.go", "docs/User Guide.md: text", "`app/[id]/*.tsx`", "`src/**/*.go`"))
	got := s.run("", "check", "--paths").want(1, `"src/late.go" does not exist until 02-b`, `warning: "src/gone.go" does not exist`,
		`"src/old.go" is deleted by 01-a`, `warning: "src/new.go" is marked new, but 01-a`, `"src/**/*.rs" does not`, `"src/b.go" does not`)
	wantEqual(t, strings.Count(got.stdout, "\n"), 6)
	s.write("specs/01-a.spec.md", strings.Replace(specNaming("`src/late.go`"), "\n", "\ndepends_on: 2\n", 1))
	s.run("", "check", "--paths", "specs/01-a.spec.md").want(0)
}

func TestARevisionLosesNothing(t *testing.T) {
	s, whole := newSandbox(t), plannedSpec("Login", "", "`a.go`")
	s.write(loginSpec, whole)
	revise := func(reply string) outcome { return s.run(reply, "write", "--revise", "1", "--yes", "--force") }
	revise(whole[:strings.Index(whole, "## Acc")]).want(1, "Acceptance Criteria", "cut off")
	revise(whole[:len(whole)-4]).want(1, "cut off")
	wantEqual(t, s.read(loginSpec), whole)

	prompt := s.run("", "plan", "--revise", "1", "-m", "x", "--print-prompt", "--one-shot").want(0, stampMark).stdout
	reply := prompt[strings.Index(prompt, stampMark):][:len(stampMark)+12] + "\n" + fenced("markdown", whole+"- More.\n")
	s.write(loginSpec, whole+"- Mine.\n")
	revise(reply).want(1, "has changed since")
	s.write(loginSpec, whole)
	revise(reply).want(0).lacks(stampMark)
	wantEqual(t, s.read(loginSpec), whole+"- More.\n")
}

// TestKillsLoseNoSpec kills each command at a moment within the time that it usually takes.
func TestKillsLoseNoSpec(t *testing.T) {
	const specs, kills = 6, 200
	s, random := newSandbox(t), rand.New(rand.NewPCG(1, 2))
	state := func() (all string) {
		for _, name := range s.glob("specs/*.md") {
			all += path.Base(name) + "\n" + s.read(name)
		}
		return all
	}
	for _, arguments := range [][]string{{"renumber", "6", "1"}, {"done", "1", "2", "3"}} {
		reset := func() {
			must(t, os.RemoveAll(s.path("specs")))
			s.write("specs/processed-spec.md", "")
			for n := 1; n <= specs; n++ {
				s.write(fmt.Sprintf("specs/0%d-%c.spec.md", n, 'a'+n), plannedSpec(fmt.Sprint("Part ", n), fmt.Sprint(n%specs+1), "none"))
			}
		}
		reset()
		s.run("", "version")
		began := time.Now()
		s.run("", arguments...).want(0)
		usual, want := time.Since(began), state()
		for range kills / 2 {
			reset()
			command := s.command(arguments...)
			must(t, command.Start())
			time.Sleep(time.Duration(random.Int64N(int64(usual))))
			_, _ = command.Process.Kill(), command.Wait()
			for n := 1; n <= specs; n++ {
				wantEqual(t, strings.Count(state(), fmt.Sprint("# Part ", n)), 1)
			}
			if state() != want || s.glob(sessionsDir+"/"+renumberingFile) != nil {
				s.run("", arguments...).want(0)
			}
			wantEqual(t, state(), want)
		}
	}
}

func TestVerifyWithADiff(t *testing.T) {
	s, git := sandboxWithGit(t)
	s.write("sub/.decree/config.yml", "")
	s.write("sub/moved.go", strings.Repeat("a line\n", 20))
	s.write("sub/specs/01-a.spec.md", specNaming("`moved.go` → `to/ü b.go`", "`image.png` (new)", "`gone.txt` (delete)", "`*.c`, `install`"))
	git.commit("Start", "outside.go sub/gone.txt sub/a.c sub/install")
	s.write("sub/to/ü b.go", s.read("sub/moved.go"))
	s.write("sub/image.png", "\x00\x01")
	s.write("sub/a.c", "-- a/x\r\n++ b/caf\xe9\r\npassword = \"hunter2-Zx81-qq\"\r\n")
	s.write("sub/.env", "TOKEN=abc\n")
	git.run("rm", "-q", "sub/moved.go", "sub/gone.txt")
	git.commit("Build", "outside.go sub/install")
	s.dir = s.path("sub")
	const only = "specs/01-a.spec.md:15: warning: \".env\" is created"
	check := func(got outcome) {
		t.Helper()
		wantEqual(t, strings.Count(got.want(0, only).stdout, "\n"), 1)
	}
	check(s.run("", "verify", "--base", "HEAD~"))
	for _, option := range []string{"--no-renames", "--binary", "--color", "--no-prefix", "--relative=sub"} {
		diff := git.run("diff", option, "HEAD~") + "\n"
		check(s.run(diff, "verify", "-"))
		check(s.run(strings.ReplaceAll(diff, "\n", "\r\n"), "verify", "-", "1"))
	}
	s.run("", "verify", "--base", "HEAD~", "--print-prompt").want(0, "+-- a/x", "- .env\n", "acceptance criterion").lacks("hunter2", "TOKEN=")
	s.run("", "verify", "--base", "none").want(1, "none", "that you will merge into")
	s.run("text\n", "verify", "-").want(1, "no unified diff")
	must(t, os.Remove(s.scripts+"/git"))
	s.run("", "verify").want(1, "git is not on PATH", "decree verify SPEC -")
}

func TestBuildHandsOverOnce(t *testing.T) {
	s := newSandbox(t)
	s.write(loginSpec, sampleSpec+"\n## Verification\n\n- `make test`: passes\n- Do not run `make deploy` here\n```sh\n$ make lint\n```\n## Notes\n`not this`\n")
	s.run("", "build").want(1, "needs an agent", "--print-prompt")
	s.agent("claude", agentStep{Status: 7})
	s.run("", "build", "--dry-run").want(0, "claude -- ")
	s.run("", "build").want(7)
	prompt := s.run("", "build", "1", "--print-prompt").want(0).stdout
	wantEqual(t, s.calls(1)[0].Arguments, []string{"--", prompt})
	_, instructions, _ := strings.Cut(prompt, "\n## Instructions\n")
	wantContains(t, instructions, `as the spec says under "Verification"`, "`decree verify "+loginSpec)
	wantEqual(t, strings.Contains(instructions, "make "), false)
}

func TestInitWritesASkill(t *testing.T) {
	s := newSandbox(t)
	s.run("", "init").want(0, "Next: decree plan").lacks("SKILL")
	must(t, os.Symlink("../elsewhere", s.path(".claude")))
	s.run("", "init", "--skill").want(1, ".claude is a link to ../elsewhere, which does not exist")
	must(t, os.Remove(s.path(".claude")))
	must(t, os.RemoveAll(s.path(".agents")))
	s.write(skillFiles[1], "mine")
	s.run("", "init", "--skill").want(0, "created "+skillFiles[0], "kept    "+skillFiles[1])
	skill := readDocument(s.read(skillFiles[0]))
	wantEqual(t, []any{skill.value("name").scalar(), s.read(skillFiles[1])}, []any{"decree", "mine"})
	for _, quoted := range strings.Split(skill.body, "`decree ")[1:] {
		s.run("", "help", alphanumericRuns(quoted)[0]).want(0)
	}
}

func TestARevisionIsBlamedOnlyForItsOwnErrors(t *testing.T) {
	s := newSandbox(t)
	s.write(".decree/routines/develop.sh", "")
	old := strings.Replace(sampleSpec, "develop", "gone", 1)
	s.write(loginSpec, old)
	revise := []string{"write", "--revise=1", "--yes", "--force"}
	s.run(strings.Replace(old, "gone", "other", 1), revise...).want(1, `"other"`)
	s.run(old+"More.\n", revise...).want(0, `warning: unknown routine "gone"`)
}

func TestEveryPlanHasANextStepThatWorks(t *testing.T) {
	for _, plan := range builtinPlans {
		s := newSandbox(t)
		printed := s.run("", "plan", plan, "--yes", "-m", "Add login").want(0).stderr
		next := regexp.MustCompile(`Next: .*decree build (\S+)`).FindStringSubmatch(printed)[1]
		built := s.run("", "build", next, "--print-prompt").want(0, "- Add login")
		if isDigits(next) {
			s.run("", "done", next).want(0, "commit the spec with the change")
		} else {
			built.lacks("decree done")
			s.run("", "done", next).want(1, "delete the file")
		}
	}
}
