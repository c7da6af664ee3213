// End-to-end tests of verify and check --base, with real git.

package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// plannedFile is a path that a generated spec lists.
type plannedFile struct {
	name string
	mark pathMark
}

// randomSentence is full of the words that marks are made of, and is none.
func randomSentence(random *rand.Rand) string {
	words := strings.Fields("Update references Remove delete new Add optional not no out maybe unchanged files tests " +
		"read see context (unused) (new) `--file` `New()` NEW and or to `other.go` docs/api")
	sentence := []string{[]string{"Update", "Remove", "Add", "New", "Maybe", "Delete", "Do not change"}[random.IntN(7)]}
	for range random.IntN(4) {
		sentence = append(sentence, words[random.IntN(len(words))])
	}
	// A mark with a path straight after it would be an entry of the list.
	reach := slices.IndexFunc(append(sentence, "`"), func(word string) bool { return strings.ContainsAny(word, "`/") })
	return strings.Join(slices.Insert(sentence, 1+random.IntN(reach), "logout"), " ")
}

// listInForm writes files in one of the forms of the grammar. It returns a frontmatter and a body.
func listInForm(random *rand.Rand, form int, files []plannedFile) (head, body string) {
	labels := map[pathMark]string{noMark: "Modify", newMark: "Create", deleteMark: "Delete", maybeMark: "Optional"}
	body = []string{"## Files to Change\n\n", "## Key Files\n\n", "## Tasks\n\n", "## Plan\n\nPath | Action | Why\n--|--|--\n", "",
		"## Zu ändernde Dateien\n\n", "## Affected files\n\n", "## Files\n\n"}[form]
	for i, f := range files {
		code, label, sentence := "`"+f.name+"`", labels[f.mark], randomSentence(random)
		marked := strings.TrimSpace(code + " " + string(f.mark))
		switch form {
		case 0:
			body += fmt.Sprintf("### %s\n\n- %s: %s\n  and %s\n  - %s\n\n", randomSentence(random), marked, sentence, sentence, sentence)
		case 1:
			body += fmt.Sprintf("### Files to %s\n%d. %s - %s\n", strings.Replace(label, "Optional", "Read", 1), i+1, f.name, sentence)
		case 2:
			body += fmt.Sprintf("### Task: %s\n\n**Files:**\n\n- %s: %s\n\n- [ ] %s\n\n", sentence, label, code, sentence)
		case 3:
			body += fmt.Sprintf("%s | %s | %s\n", code, label, sentence)
		case 4:
			head += fmt.Sprintf("  - %s %s\n", f.name, f.mark)
		case 5:
			body += fmt.Sprintf("* %s — %s\n", marked, sentence)
		case 6:
			body += fmt.Sprintf("- %s:\n  - [it](%s): %s\n    ```\n    - x.go\n    ```\n\n", label, f.name, sentence)
		case 7:
			body += fmt.Sprintf("- %s %s: %s\n", code, strings.ToUpper(label), sentence)
		}
	}
	return enclosedLines("modified_files:\n", head), body
}

func TestTheHonestChangePassesAndEachHarmIsNamed(t *testing.T) {
	t.Parallel()
	files := []plannedFile{{name: "b.go"}, {name: "pkg/b_test.go"}, {name: "pkg/new_test.go", mark: newMark},
		{name: "old/", mark: deleteMark}, {name: "gone.go", mark: deleteMark}, {name: "look.go", mark: maybeMark}}
	for form := range 8 {
		random := rand.New(rand.NewPCG(28, uint64(form)))
		s, git := sandboxWithGit(t)
		specOf := func(files []plannedFile) string {
			head, body := listInForm(random, form, files)
			return "---\nroutine: develop\n" + head + "---\n# Change\n\n## Out of Scope\n\n- Changes to `db/schema.sql`.\n\n" + body +
				"\n## Acceptance Criteria\n\n- It works.\n"
		}
		for range 300 { // many more sentences than whole runs can afford
			var read []plannedFile
			text := specOf(files)
			for _, listed := range newPathChecker(git.project, []*spec{newSpec(loginSpec, text)}).lists[0].paths {
				read = append(read, plannedFile{name: listed.written, mark: pathMark(strings.TrimSuffix(string(listed.mark), string(changeMark)))})
			}
			if !slices.Equal(read, files) {
				t.Fatalf("read %v in:\n%s", read, text)
			}
		}
		s.write(loginSpec, specOf(files))
		git.commit("Start", "b.go pkg/b_test.go old/1.go old/2.go gone.go look.go db/schema.sql")
		git.run("rm", "-rq", "old", "gone.go")
		git.commit("Build", "b.go pkg/b_test.go pkg/new_test.go")
		restore := func(name string) { git.run("checkout", "-q", "HEAD~", "--", name) }
		s.run("", "verify", "--base", "HEAD~", "--strict").want(0, "maybe     look.go (untouched)", "delete    old/ (2 files)")
		s.run(git.run("diff", "HEAD~")+"\n", "verify", "-", "--strict").want(0)
		for want, harm := range map[string]func(){
			`"b.go" is untouched`:                                           func() { restore("b.go") },
			`"pkg/new_test.go" is not created`:                              func() { git.run("rm", "-q", "pkg/new_test.go") },
			`"gone.go" is not deleted`:                                      func() { restore("gone.go"); s.write("gone.go", "edited\n") },
			`"pkg/b_test.go" is deleted`:                                    func() { git.run("rm", "-q", "pkg/b_test.go") },
			`"b.go" is deleted or no longer`:                                func() { git.run("rm", "-q", "--cached", "b.go") },
			`"b.go" changed only in its mode`:                               func() { restore("b.go"); must(t, os.Chmod(s.path("b.go"), 0o644)) },
			`"b.go" changed only in its mode,`:                              func() { s.write("b.go", "\nx \r\n\n") },
			`"pkg/new_test.go" is empty`:                                    func() { s.write("pkg/new_test.go", "") },
			`"old/2.go" is still there`:                                     func() { restore("old/2.go") },
			`"db/schema.sql" is changed, and the spec puts it out of scope`: func() { s.write("db/schema.sql", "y\n") },
			`"stray.go" is created, and`:                                    func() { s.write("stray.go", "y\n"); git.run("add", "stray.go") },
			`"b.go" is untouched;`:                                          func() { restore("b.go"); s.write(loginSpec, specOf(files[1:])) },
			`rewords "It works."`:                                           func() { s.write(loginSpec, strings.Replace(s.read(loginSpec), "works", "builds", 1)) },
		} {
			harm()
			s.run("", "verify", "--base", "HEAD~", "--strict").want(1, want)
			if form < 2 {
				s.run(git.run("diff", "HEAD~")+"\n", "verify", "-", "--strict").want(1, want)
			}
			git.run("reset", "-q", "--hard")
		}
	}
}

func TestNothingPassesUnread(t *testing.T) {
	t.Parallel()
	s, git := sandboxWithGit(t)
	s.write("specs/01-none.spec.md", sampleSpec)
	s.write("specs/02-maybe.spec.md", plannedSpec("B", "", "`a.go` (maybe)", "and the tests"))
	s.write("specs/03-new.spec.md", plannedSpec("C", "", "`b.go` (new)", "`pkg/__init__.py` (new)"))
	s.write("specs/04-cached.spec.md", plannedSpec("D", "", "`c.go` (delete)", "`tmp.go` (new)", "`tmp.go` (delete)"))
	git.commit("Start", "a.go b.go c.go")
	s.write("b.go", "edited\n")
	s.write("pkg/__init__.py", "")
	s.write("go.sum", "x\n")
	s.write("gen.go", "// Code generated by x. DO NOT EDIT.\n")
	s.run("", "verify", "1").want(1, "no list of files").lacks("go.sum", "gen.go", "every file")
	s.run("", "verify", "2").want(1, `none of the listed files has changed, not even "a.go"`, `no path was found in "and the tests"`)
	s.run("", "verify", "3").want(1, `"b.go" is marked new, but it was there`).lacks("is empty")
	git.run("rm", "-q", "--cached", "c.go")
	s.run("", "verify", "4").want(1, `"c.go" is not deleted`).lacks(`"tmp.go"`)
	must(t, os.Remove(s.path("c.go")))
	s.run("", "verify", "4").want(0)
	s.run("", "verify", "4", "--base", "").want(2)
}

func TestSeveralSpecsAndAnyPlan(t *testing.T) {
	t.Parallel()
	s, git := sandboxWithGit(t)
	s.write("specs/01-a.spec.md", plannedSpec("A", "", "`a.go`", "`src/`")+"\n## Out of Scope\n\n- `b.go` and `src/keep.go`\n")
	s.write("specs/02-b.spec.md", plannedSpec("B", "", "`b.go`"))
	s.write("docs/plans/progress-bar.md", "# Bar\n\n## Tasks\n\n**Files:**\n- Modify: `a.go`\n")
	git.commit("Start", "a.go b.go src/x.go src/keep.go")
	git.run("checkout", "-qb", "work")
	git.commit("Build", "a.go b.go src/x.go")
	git.run("checkout", "-q", "main")
	git.commit("Meanwhile", "other.go")
	git.run("checkout", "-q", "work")
	s.run("", "verify", "1", "--base", "main").want(1, `"b.go" is changed, and the spec puts it out of scope`,
		"excluded  b.go (changed)", "excluded  src/keep.go (respected)")
	s.run("", "verify", "1", "2", "--base", "main", "--strict").want(0).lacks("other.go")
	s.run("", "verify", "docs/plans/progress-bar.md", "--base", "main").want(0, "required  a.go (changed)").lacks("Next:")
	s.run("", "done", "1", "2").want(0)
	git.commit("Done", "")
	s.run("", "verify", "--base", "HEAD").want(1, "no spec to verify", "--base")
	s.run("", "verify", "--base", "main", "--strict").want(0, "Files of specs/01-a.spec.md", "Files of specs/02-b.spec.md")
	s.run(git.run("diff", "main...")+"\n"+git.run("diff")+"\n", "verify", "-", "--strict").want(0, "02-b")
	s.write("src/keep.go", "edited\n")
	s.run("", "verify", "--base", "main").want(1, `"src/keep.go" is changed`)
}

// innerRepository commits lib/x.go in a repository of its own, to serve as a submodule.
func innerRepository(t *testing.T, s *sandbox) testRepository {
	t.Helper()
	inner := testRepository{project: &project{root: s.path("lib")}, t: t, home: s.home}
	inner.put("x.go", "x\n")
	inner.run("init", "-q")
	inner.commit("Inner", "")
	return inner
}

func TestUnusualCheckouts(t *testing.T) {
	t.Parallel()
	s, git := sandboxWithGit(t)
	innerRepository(t, s)
	s.write(".gitignore", "*.local\n")
	s.write("specs/01-a.spec.md", plannedSpec("A", "", "`a.go`", "`far/b.go`", "`big.txt` (delete)"))
	s.write("specs/02-b.spec.md", plannedSpec("B", "", "`a.go`", "`lib/x.go`", "`my.local`"))
	s.write("big.txt", strings.Repeat("a line\n", maxPatchSize/7+1))
	git.commit("Start", "a.go far/b.go")
	git.run("rm", "-q", "big.txt")
	git.commit("Build", "a.go far/b.go")
	s.run("", "verify", "1", "--base", "HEAD~", "--strict").want(0)
	s.run("", "verify", "2", "--base", "HEAD~").want(0, "in the submodule lib", `"my.local" was not compared, because git ignores it`)

	git.run("config", "uploadpack.allowFilter", "true")
	clone := testRepository{project: &project{root: t.TempDir()}, t: t, home: s.home}
	clone.run("clone", "-q", "--filter=blob:none", "--sparse", "file://"+s.root, ".")
	clone.run("sparse-checkout", "set", "specs")
	s.dir = clone.root
	s.run("", "check", "--paths", "specs/01-a.spec.md").want(0).lacks("far/b.go")
	clone.put("a.go", "edited again\n")
	s.run("", "verify", "1", "--base", "HEAD~", "--strict").want(0, "far/b.go (changed, text not compared)")
}

func TestOnlyTheUsersOwnFiltersRun(t *testing.T) {
	t.Parallel()
	s, git := sandboxWithGit(t)
	tr, err := exec.LookPath("tr")
	must(t, err)
	s.write(".gitattributes", "*.bin filter=store\n")
	s.write(loginSpec, plannedSpec("A", "", "`a.go`", "`data.bin`"))
	git.run("config", "--global", "filter.store.clean", tr+" x y")
	git.commit("Start", "a.go data.bin")
	s.write("a.go", "edited\n")
	s.write("data.bin", s.read("data.bin"))
	s.run("", "verify").want(1, `"data.bin" is untouched`)
	program, hasRun := tripwire(t)
	git.run("config", "filter.store.clean", program)
	s.run("", "verify").want(1, `"data.bin" is untouched`)
	git.run("config", "--global", "--unset", "filter.store.clean")
	s.write(".git/system", "[filter \"store\"]\nclean = "+tr+" x y\n")
	plain := s.environment
	s.environment = append(slices.Clone(plain), "GIT_CONFIG_NOSYSTEM=0", "GIT_CONFIG_SYSTEM="+s.path(".git/system"))
	s.run("", "verify").want(1, `"data.bin" is untouched`)
	s.environment = plain
	must(t, os.Chtimes(s.path("data.bin"), farPast, farPast))
	s.run("", "verify", "--strict").want(1, `"data.bin" was not compared, because it needs the filter "store"`)
	s.write("plan.md", plannedSpec("A", "", "`a.go`")+"\n## Out of Scope\n\n- `data.bin`\n")
	s.run("", "verify", "plan.md").want(0, `"data.bin" was not compared`)
	must(t, os.Remove(s.path(loginSpec)))
	s.write("plan.md", plannedSpec("Other", "", "`a.go`"))
	s.run("", "verify", "plan.md").want(0, `is changed as far as git can tell, since it needs the filter "store"`)
	wantEqual(t, hasRun(), false)
}

func TestADiffOfTheWholeRepositoryIsNotASubProjects(t *testing.T) {
	t.Parallel()
	s, git := sandboxWithGit(t)
	s.write("sub/.decree/config.yml", "")
	s.write("sub/"+loginSpec, plannedSpec("A", "", "`README.md`"))
	git.commit("Start", "README.md sub/README.md")
	git.commit("Edit", "README.md")
	s.dir = s.path("sub")
	s.run(git.run("diff", "HEAD~")+"\n", "verify", "-").want(1, `"README.md" is untouched`)
	git.commit("Edit", "sub/README.md")
	git.run("revert", "--no-edit", "HEAD")
	s.run(git.run("format-patch", "--stdout", "-2")+"\n", "verify", "-").want(1, `"README.md" is untouched`)
	s.run("", "verify", "--github").want(1, "::error file=sub/"+loginSpec+",line=8::")
	s.write(".git/config", "[broken\n")
	s.run("", "verify").want(1, "bad config line")
}

func TestAReviewShowsNoHiddenFileAndNoPartOfAKey(t *testing.T) {
	t.Parallel()
	s, git := sandboxWithGit(t)
	key := "-----BEGIN RSA PRIVATE" + " KEY-----\n" + strings.Repeat(strings.Repeat("MIIEow", 10)+"\n", 9) + "Tail+Of/Key==\n-----END RSA PRIVATE KEY-----\n"
	s.write(loginSpec, plannedSpec("A", "", "`a.py`"))
	s.write(".decreeignore", "private/\n")
	s.write("private/plan.txt", "the merger\n")
	s.write("private/moved.txt", strings.Repeat("the salaries\n", 9))
	s.write("more/.decreeignore", "/list.txt\n")
	s.write("more/list.txt", "the customers\n")
	s.write("a.py", "KEY = '''\n"+key+"'''\nold = 1\n")
	s.write(".aws/config", "the account\n")
	git.commit("Start", "")
	git.run("mv", "private/moved.txt", "moved.txt")
	git.run("rm", "-rq", "private", "more", ".aws")
	s.write("a.py", "KEY = '''\n"+key+"'''\nnew = 2\n")
	diff := git.run("diff", "HEAD") + "\n"
	check := func(review outcome) {
		t.Helper()
		review.want(0, "- private/plan.txt\n", "- more/list.txt\n").lacks("merger", "customers", "the account", "salaries", "Tail+Of", "MIIEow")
	}
	check(s.run("", "verify", "--print-prompt").want(0, "+new = 2"))
	check(s.run(diff, "verify", "-", "--print-prompt").want(0, "+new = 2"))
	s.write("a.py", "something else\n")
	check(s.run(diff, "verify", "-", "--print-prompt"))
}

func TestEveryWayToAWeakerSpecIsNamed(t *testing.T) {
	t.Parallel()
	s, git := sandboxWithGit(t)
	spec := plannedSpec("A", "", "`a.go`", "`b.go`") + "\n## Requirements\n\n- [ ] It is\n  fast.\n\n## Out of Scope\n\n- Mail, and `config`.\n"
	s.write(loginSpec, spec)
	git.commit("Start", "a.go b.go")
	git.commit("Build", "a.go b.go config/x.go")
	for _, c := range []struct{ old, new, want string }{
		{old: "`b.go`", new: "`b.go` (maybe)", want: "rewords \"`b.go`\""},
		{old: "`b.go`", new: "`b.go` (delete)", want: "rewords \"`b.go`\""},
		{old: "fast.", new: "slow.", want: `"It is fast." under "Requirements"`},
		{old: "Mail, and", new: "Only", want: `under "Out of Scope"`},
		{old: "routine: develop", new: "routine: [develop", want: "never closed"},
	} {
		s.write(loginSpec, strings.Replace(spec, c.old, c.new, 1))
		s.run("", "verify", "1", "--base", "HEAD~", "--strict").want(1, c.want)
	}
	s.write(loginSpec, strings.Replace(spec, "[ ] It is\n  fast", "[x] It is fast", 1))
	s.run("", "verify", "1", "--base", "HEAD~").want(0).lacks("rewords", "out of scope")
	s.run("--- a/"+loginSpec+"\n+++ b/"+loginSpec+"\n@@ -1 +1 @@\n-another\n+text\n--- a/a.go\n+++ b/a.go\n@@ -1 +1 @@\n-a\n+b\n", "verify", "1", "-").want(1, "earlier text is not at hand")
}

func TestFoldersAreJudgedByTheirFiles(t *testing.T) {
	t.Parallel()
	s, git := sandboxWithGit(t)
	s.write(".gitignore", "*.pyc\n")
	s.write("specs/processed-spec.md", "02-old.spec.md\n")
	s.write("specs/02-old.spec.md", plannedSpec("Old", "", "`other.go`"))
	s.write(loginSpec, plannedSpec("A", "", "`src/`", "`old/x.py`", "`old/` (delete)", "`100%.go` (new)"))
	git.commit("Start", "src/a.go src/b.go old/x.py old/x.pyc other.go")
	s.write("src/a.go", " x\n")
	s.write("src/b.go", "edited\n")
	git.run("rm", "-q", "old/x.py")
	s.write("old/untracked.py", "x\n")
	s.run("", "verify", "1").want(1, `"old/untracked.py" is still there`)
	must(t, os.Remove(s.path("old/untracked.py")))
	s.run("Only in new: a.go\n--- a/x\n+++ b/x\n@@ -1 +1 @@\n-a\n+b\n", "verify", "1", "-").want(1, "add -N")
	s.run("", "verify", "1", "--github").want(1, `: "100%25.go" is not created`)
	s.write("100%.go", "new\n")
	s.run("", "verify", "1", "--strict").want(0)
	s.run("", "done", "1").want(0)
	s.run("", "check", "--base", "HEAD", "--strict").want(0, "01-add-login").lacks("02-old")
	git.run("add", "-A")
	unapplied := git.run("diff", "HEAD") + "\n"
	git.run("reset", "-q", "--hard")
	s.run(unapplied, "verify", "1", "-").want(0, "old/ (deleted)")
}

func TestAPathWithoutItsFolderIsNotCompared(t *testing.T) {
	t.Parallel()
	s, git := sandboxWithGit(t)
	s.write(loginSpec, plannedSpec("A", "", "`a.go`", "`faq.md`"))
	git.commit("Start", "a.go docs/faq.md")
	git.commit("Edit", "a.go docs/faq.md")
	s.run("", "verify", "1", "--base", "HEAD~", "--strict").want(1, `warning: "faq.md" was not compared`, `"docs/faq.md"`)
	git.commit("Add", "faq.md")
	git.commit("Edit", "a.go docs/faq.md")
	s.run("", "verify", "1", "--base", "HEAD~").want(1, `"faq.md" is untouched`)
}
