// End-to-end tests of depends_on through branches, merges and renumbering.

package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

var farPast = time.Date(2001, 1, 1, 0, 0, 0, 0, time.UTC)

// wantMeanings holds that each spec, known by its title, depends on what it was written to, or gets an error.
func wantMeanings(t *testing.T, s *sandbox, meant map[string][]string, story []string) {
	t.Helper()
	var findings []finding
	must(t, json.Unmarshal([]byte(s.run("", "check", "--json").stdout), &findings))
	set, titles := (&project{root: s.root, here: s.root, warn: func(error) {}}).specs(), map[string]bool{}
	for _, own := range set.specs {
		var got []string
		isResolved := true
		for _, r := range own.references() {
			found := set.meant(own, r.written)
			isResolved = isResolved && len(found) == 1
			if len(found) == 1 {
				got = append(got, found[0].title())
			}
		}
		isReported := slices.ContainsFunc(findings, func(f finding) bool { return f.File == own.name && f.isError() })
		isRewired := len(without(got, meant[own.title()])) > 0 || isResolved && len(got) != len(meant[own.title()])
		if titles[own.title()] || isRewired || !isResolved && own.isPending() && !isReported {
			t.Fatalf("%s means %q, not %q, after:\n%s", own.name, got, meant[own.title()], strings.Join(story, "\n"))
		}
		titles[own.title()] = true
	}
}

func TestDependenciesKeepTheirMeaning(t *testing.T) {
	t.Parallel()
	for seed := range uint64(4) {
		random := rand.New(rand.NewPCG(29, seed))
		s, git := sandboxWithGit(t)
		// Without git, decree sees no other branch, as in two people's clones. So numbers collide.
		if seed%2 == 0 {
			must(t, os.Remove(s.scripts+"/git"))
		}
		git.commit("Start", "a.go")
		git.run("branch", "one")
		git.run("branch", "two")
		meant, branches := map[string][]string{}, []string{"main", "one", "two"}
		var story []string
		for step := range 50 {
			specs := s.glob("specs/*.spec.md")
			some := func() string { return specs[random.IntN(len(specs))] }
			action := random.IntN(10)
			story = append(story, fmt.Sprint(action, specs))
			switch {
			case action < 3 || len(specs) < 2:
				title, on := fmt.Sprint("Step ", step), ""
				if specs != nil {
					other := newSpec(some(), "")
					meant[title], on = []string{readDocument(s.read(other.name)).title()}, other.base
					if len(s.glob("specs/"+other.number.String()+"-*")) == 1 && random.IntN(2) == 0 {
						on = fmt.Sprint(other.number.value)
					}
				}
				s.run(plannedSpec(title, on, "`a.go`"), "write", "--yes").want(0)
			case action == 3:
				git.run("checkout", "-q", branches[random.IntN(3)])
			case action == 4:
				git.run("checkout", "-q", branches[random.IntN(3)])
				merge := exec.Command("git", "-c", "user.name=a", "-c", "user.email=a@example.com", "merge", "-m", "Merge", branches[random.IntN(3)])
				merge.Dir, merge.Env = s.root, []string{"HOME=" + s.home}
				if merge.Run() != nil {
					git.run("merge", "--abort")
				}
			case action == 5:
				s.run("", []string{"done", "drop"}[random.IntN(2)], some()).want(0)
			case action < 8:
				s.run("", "renumber", some(), fmt.Sprint(1+random.IntN(len(specs)+1)))
			default:
				arguments := []string{"renumber", some(), fmt.Sprint(1 + random.IntN(len(specs)))}
				command := s.command(arguments...)
				must(t, command.Start())
				time.Sleep(time.Duration(random.IntN(12_000)) * time.Microsecond)
				_ = command.Process.Kill()
				_ = command.Wait()
				wantMeanings(t, s, meant, story)
				wantEqual(t, len(s.glob("specs/*.spec.md")), len(specs))
				s.run("", arguments...)
			}
			wantMeanings(t, s, meant, story)
			git.run("add", "-A")
			git.run("commit", "-q", "--allow-empty", "-m", "Step")
		}
	}
}

func TestRenumberChangesNothingWhereItCannotKnow(t *testing.T) {
	s := newSandbox(t)
	files := map[string]string{
		"specs/04-a.spec.md": plannedSpec("A", "", "`a.go`"), "specs/04-b.spec.md": plannedSpec("B", "", "`a.go`"),
		"specs/05-c.spec.md": "---\ndepends_on: # 4 must land first\n  - 4\n---\n# C\n", "specs/06-d.spec.md": plannedSpec("D", "[9]", "`a.go`"),
	}
	for name, text := range files {
		s.write(name, text)
	}
	s.run("", "renumber", "specs/04-b.spec.md").want(1, "nothing was renumbered", "specs/05-c.spec.md:3: ")
	s.run("", "renumber", "5", "9").want(1, "specs/06-d.spec.md:3: ")
	wantEqual(t, s.glob("specs/*"), slices.Sorted(maps.Keys(files)))
	must(t, os.Remove(s.path("specs/04-b.spec.md")))
	s.run("", "renumber", "4").want(0, "specs/04-a.spec.md -> specs/10-a.spec.md")
	wantEqual(t, s.read("specs/05-c.spec.md"), "---\ndepends_on: # 4 must land first\n  - 10-a.spec.md\n---\n# C\n")
	s.write("specs/2fa-login.spec.md", sampleSpec)
	s.run("", "renumber", "specs/2fa-login.spec.md").want(0, "-> specs/11-2fa-login.spec.md")
}

func TestARenumberingThatWasCutShortRewiresNothing(t *testing.T) {
	s := newSandbox(t)
	s.write("specs/03-a.spec.md", sampleSpec)
	s.write("specs/04-b.spec.md", plannedSpec("B", "02-a.spec.md", "`a.go`"))
	s.run("", "check").want(1, "if it was renumbered, write 03-a.spec.md")
	s.write(sessionsDir+"/"+renumberingFile, `{"Arguments":["2","3"],"Moves":[{"From":"02-a.spec.md","To":"03-a.spec.md"}]}`)
	s.run("", "status").want(0, "waits for: 03")
	s.run("", "renumber", "2", "3").want(0, "finishing")
	wantContains(t, s.read("specs/04-b.spec.md"), "depends_on: 03-a.spec.md\n")
}

func TestAShiftedSpecPassesOverAFinishedNumber(t *testing.T) {
	s := newSandbox(t)
	for _, name := range []string{"01-a", "02-b", "archive/03-c", "09-d"} {
		s.write("specs/"+name+specSuffix, sampleSpec)
	}
	s.run("", "done", "2").want(0)
	s.run("", "renumber", "9", "1").want(0, "01-a.spec.md -> specs/04-a.spec.md")
	s.run("", "renumber", "4", "2").want(1, "keeps its number")
}

func TestNoNumberInUseIsHandedOut(t *testing.T) {
	t.Parallel()
	s, git := sandboxWithGit(t)
	wantNext := func(number string) {
		t.Helper()
		s.run("", "plan", "--print-prompt").want(0, "spec number is "+number+".")
	}
	s.write("specs/old/2025/03-a.spec.md", readDocument(sampleSpec).withField("status", "done").text)
	s.write("specs/01-b.spec.md", plannedSpec("B", "[3]", "`a.go`"))
	wantNext("04")
	s.run("", "status", "--next").want(0, "01-b")
	s.write("specs/02-c.spec.md", plannedSpec("C", "[06-x.spec.md]", "`a.go`"))
	wantNext("07")
	git.commit("Start", "")
	git.run("checkout", "-qb", "other")
	git.commit("Plan", "specs/done/08-d.spec.md")
	git.run("checkout", "-q", "main")
	wantNext("09")
	sibling := testRepository{project: &project{root: t.TempDir()}, t: t}
	git.run("worktree", "add", "-q", "--detach", sibling.root)
	sibling.put("specs/11-e.spec.md", sampleSpec)
	wantNext("12")
	must(t, os.Remove(s.scripts+"/git"))
	wantNext("07")
}

func TestADependencyThatCannotBeReadBlocks(t *testing.T) {
	for line, want := range map[string]string{
		"depends_on: [2": "never closed", "depends_on: [7]": `"7", which is no spec`, "depends_on: {a: 2}": "must hold file names",
		"depends_on:\n  - #2": "must hold file names", "  depends_on: [2]": "waits for", "{depends_on: 2}": "waits for",
	} {
		s := newSandbox(t)
		s.write(loginSpec, "---\n"+line+"\n---\n# A\n")
		s.write("specs/02-b.spec.md", sampleSpec)
		s.run("", "status", "--next").want(0, "02-b")
		s.run("", "build", "1", "--print-prompt").want(1, want)
	}
	for line, want := range map[string]string{"depends-on: [2]": "did you mean depends_on", "dependsOn: 2": "did you mean", "depends_on: #2": "is a comment"} {
		s := newSandbox(t)
		s.write(loginSpec, "---\n"+line+"\n---\n# A\n")
		s.run("", "check").want(0, ":2: warning: ", want)
		s.run("", "build", "--print-prompt").want(0, want)
	}
}

func TestDoneKeepsTheModeAndRefusesAMapping(t *testing.T) {
	s := newSandbox(t)
	s.write(loginSpec, "---\nstatus:\n  owner: me\n---\n# A\n")
	s.run("", "done", "1").want(1, ":3: status holds a list or a map")
	s.write(loginSpec, sampleSpec)
	must(t, os.Chmod(s.path(loginSpec), 0o666))
	s.run("", "done", "1").want(0)
	info, err := os.Stat(s.path(loginSpec))
	must(t, err)
	wantEqual(t, info.Mode().Perm(), os.FileMode(0o666))
}

func TestAReplyMeansItsOwnSiblingAndNoStranger(t *testing.T) {
	store, login := fenced("markdown", plannedSpec("Store", "", "`a.go`"))+"\n", func(on string) string {
		return fenced("markdown", plannedSpec("Login", on, "`a.go`")) + "\n"
	}
	withStranger := func() *sandbox {
		s := newSandbox(t)
		s.write("specs/04-stranger.spec.md", sampleSpec)
		return s
	}
	for _, reply := range []string{
		store + login("[04-store.spec.md]"), "04-keep.spec.md\n" + store + "05-login.spec.md\n" + login("[4]"),
		"04-keep.spec.md\n" + store + "05-login.spec.md\n" + login("[04-keep.spec.md]"),
	} {
		s := withStranger()
		s.run(reply, "write", "--yes").want(0)
		wantContains(t, s.read("specs/06-login.spec.md"), "depends_on: [05-store.spec.md]\n")
	}
	withStranger().run(store+login("[4]"), "write", "--yes").want(1, "may mean 04-stranger.spec.md")

	s := newSandbox(t)
	s.agent("claude", claudeAsksAndExits(twoQuestions), claudeSays(store+login("[1]")))
	s.run("1\n", adaptive("spec")...).want(1, "question open")
	s.write("specs/01-stranger.spec.md", sampleSpec)
	s.run("1\n/drop 1\ny\n", "plan", "--resume").want(0, "depends_on: [02-store.spec.md]")
	wantEqual(t, s.read("specs/02-login.spec.md"), plannedSpec("Login", "", "`a.go`"))
}

func TestAPipedRevisionDoesWhatWasAskedAndLosesNothing(t *testing.T) {
	s := newSandbox(t)
	const old = "---\nroutine: develop\nowner: me\nteam: web\n---\n# A\n\n## Overview\n\nText.\n\n## Risks\n\nSome.\n\n## Notes\n\nMore.\n"
	piped := func(request, reply string) outcome {
		s.write(loginSpec, old)
		prompt := s.run("", "plan", "--revise=1", "--print-prompt", "--one-shot", "-m", request).want(0).stdout
		stamp := regexp.MustCompile(stampMark + ".*\n").FindString(prompt)
		return s.run(stamp+fenced("markdown", reply), "write", "--revise=1", "--yes", "--force")
	}
	noRisks, noKeys := strings.Replace(old, "## Risks\n\nSome.\n\n", "", 1), strings.Replace(old, "owner: me\nteam: web\n", "", 1)
	piped("Add a risk", noRisks).want(1, `lacks the section "Risks"`)
	piped("Add a logout. Do not remove the Risks section.", noRisks).want(1, `lacks the section "Risks"`)
	wantEqual(t, s.read(loginSpec), old)
	piped("Remove the risks section", noRisks).want(0)
	wantEqual(t, s.read(loginSpec), noRisks)
	piped("Remove the owner field", noKeys).want(0, `lacks the key "team"`)
	wantEqual(t, s.read(loginSpec), strings.Replace(old, "owner: me\n", "", 1))
	piped("Nobody owns this", noKeys).want(1, "changes nothing")
}
