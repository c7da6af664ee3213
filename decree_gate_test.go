// End-to-end tests of the gate: one pull request a row, each made from the same main branch.

package main

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// pullRequest is a branch's work, and what the gate says of it.
type pullRequest struct {
	name   string
	files  []string // the list of spec 5, if it is not just a.go and b.go
	more   string   // the end of spec 5
	edit   string   // the files that the branch edits or creates
	work   func(s *sandbox, git testRepository)
	status int
	want   []string
	lacks  string
}

const gatedSpec, oldSpec = "specs/05-update.spec.md", "specs/01-update.spec.md"

const followsItsSpec = "The change follows its spec."

func moving(from, to string) func(*sandbox, testRepository) {
	return func(s *sandbox, git testRepository) {
		s.write(to, s.read(from))
		git.run("rm", "-qf", from)
	}
}

func replacing(name, old, new string) func(*sandbox, testRepository) {
	return func(s *sandbox, _ testRepository) { s.write(name, strings.Replace(s.read(name), old, new, 1)) }
}

func inTurn(steps ...func(*sandbox, testRepository)) func(*sandbox, testRepository) {
	return func(s *sandbox, git testRepository) {
		for _, step := range steps {
			step(s, git)
		}
	}
}

func (pr pullRequest) run(t *testing.T) {
	t.Parallel()
	s, git := sandboxWithGit(t)
	if pr.files == nil {
		pr.files = []string{"`a.go`", "`b.go`"}
	}
	spec := plannedSpec("Update", "", pr.files...) + pr.more
	s.write(gatedSpec, spec)
	s.write(oldSpec, readDocument(plannedSpec("Old", "", "`old.go`")+"\nTBD\n").withField("status", "done").text)
	s.write("a.py", "if x:\n    a()\n    b()\n")
	s.write("a.yml", "x:\n  a:\n  b:\n")
	s.write("a.yaml", "x:\n  a:\n  b:\n")
	git.commit("Start", "a.go b.go old.go src/c.go src/d.go src/xe.go pkg/__init__.py")
	s.write(gatedSpec, readDocument(spec).withField("status", "done").text)
	if pr.work != nil {
		pr.work(s, git)
	}
	git.commit("Work", pr.edit)
	result := s.run("", "check", "--base", "HEAD~", "--strict").want(pr.status, pr.want...)
	if pr.lacks != "" {
		result.lacks(pr.lacks)
	}
}

func TestAFinishedSpecIsVerifiedWhereverItGoes(t *testing.T) {
	t.Parallel()
	untouched, unverified := []string{`"b.go" is untouched`}, []string{"was not verified"}
	deletes := []string{"deletes the spec"}
	withoutB := replacing(gatedSpec, "- `b.go`\n", "")
	for _, pr := range []pullRequest{
		{name: "an old spec's TBD is not its fault", edit: "a.go b.go", want: []string{followsItsSpec}},
		{name: "nor is it once it edits that spec", edit: "a.go b.go " + oldSpec, want: []string{"had 1 problem before"}, lacks: "old.go"},
		{name: "archived beside an old spec of the same words", edit: "a.go", status: 1, want: untouched, lacks: "old.go",
			work: inTurn(moving(gatedSpec, "specs/done/05-update.spec.md"), moving(oldSpec, "specs/done/01-update.spec.md"))},
		{name: "an old spec under a new name", edit: "a.go b.go", want: []string{followsItsSpec}, lacks: "old.go",
			work: moving(oldSpec, "specs/done/2026-01-02-other.spec.md")},
		{name: "an old spec moved out", edit: "a.go b.go", lacks: "old.go", work: moving(oldSpec, "specs/a/b/c/d/e/01-update.spec.md")},
		{name: "another spec in an old one's place", edit: "a.go b.go", status: 1, want: []string{`"src/c.go" is untouched`},
			work: inTurn(replacing(oldSpec, "old.go", "src/c.go"), moving(oldSpec, "specs/01-other.spec.md"))},
		{name: "weakened, with its words", edit: "a.go", status: 1, want: []string{`"b.go" is untouched`},
			work: inTurn(withoutB, replacing(gatedSpec, "# Update", "# Other"), moving(gatedSpec, "specs/06-update.spec.md"))},
		{name: "weakened, with its title", edit: "a.go", status: 1, want: []string{`"b.go" is untouched`},
			work: inTurn(withoutB, moving(gatedSpec, "specs/06-other.spec.md"))},
		{name: "weakened, with its number", edit: "a.go", status: 1, want: []string{`"b.go" is untouched`},
			work: inTurn(withoutB, replacing(gatedSpec, "# Update", "# Other"), moving(gatedSpec, "specs/05-other.spec.md"))},
		{name: "a new spec that has nothing of a deleted one", edit: "a.go", status: 1, want: deletes, lacks: "is untouched",
			work: inTurn(withoutB, replacing(gatedSpec, "# Update", "# Other"), moving(gatedSpec, "specs/06-other.spec.md"))},
		{name: "a new spec with the number of one that is deleted elsewhere", edit: "a.go", status: 1, want: deletes, lacks: "is untouched",
			work: inTurn(withoutB, replacing(gatedSpec, "# Update", "# Other"), moving(gatedSpec, "specs/done/05-other.spec.md"))},
		{name: "moved out of the folder", edit: "a.go", status: 1, want: untouched, work: moving(gatedSpec, "docs/05-update.spec.md")},
		{name: "given a name that is no spec's", edit: "a.go", status: 1, want: unverified, work: moving(gatedSpec, "specs/update.md")},
		{name: "left behind by the config", edit: "a.go", status: 1, want: untouched, lacks: "01-update",
			work: func(s *sandbox, _ testRepository) { s.write(".decree/config.yml", "specs_dir: plans\n") }},
		{name: "in a project of its own", edit: "svc/.decree/.gitignore", status: 1, want: []string{"belongs to another project", "deletes the spec"},
			work: moving(gatedSpec, "svc/"+gatedSpec)},
	} {
		t.Run(pr.name, pr.run)
	}
}

func TestTheGateOnExclusionsAndLabels(t *testing.T) {
	t.Parallel()
	folder := []string{"`src/`"}
	const excludesC, labelled = "\n## Out of Scope\n\n- `src/c.go`\n", "\n## Notes\n\n**Out of scope:**\n\n- `src/c.go`\n\nA remark.\n\n- Another.\n"
	for _, pr := range []pullRequest{
		{name: "named without its folder", files: folder, more: "\n## Out of Scope\n\n- `c.go`\n", edit: "src/c.go", status: 1, want: []string{`may be the "c.go"`}},
		{name: "the end of another name", files: folder, more: "\n## Out of Scope\n\n- `e.go`\n", edit: "src/xe.go", lacks: "excluded"},
		{name: "a pattern", files: folder, more: "\n## Out of Scope\n\n- `**/d.go`\n", edit: "src/d.go", status: 1, want: []string{`"src/d.go" is changed`}},
		{name: "a narrower folder is listed", files: []string{"`src/n/` (new)"}, more: "\n## Out of Scope\n\n- `src/`\n", edit: "src/n/a.go"},
		{name: "not to change", files: folder, more: "\n## Files Not to Change\n\n- `src/c.go`\n", edit: "src/c.go", status: 1, want: []string{"out of scope"}},
		{name: "listed in the branch", more: excludesC, edit: "a.go b.go src/c.go", status: 1, want: []string{"puts it out of scope"},
			work: replacing(gatedSpec, "- `a.go`\n", "- `a.go`\n- `src/c.go` (maybe)\n")},
		{name: "another file listed in the branch", more: excludesC, edit: "a.go b.go src/d.go",
			work: replacing(gatedSpec, "- `a.go`\n", "- `a.go`\n- `src/d.go`\n")},
		{name: "an item under a label is removed", files: folder, more: labelled, edit: "src/c.go", status: 1, want: []string{"rewords \"`src/c.go`\""},
			work: replacing(gatedSpec, "- `src/c.go`\n", "")},
		{name: "what follows the label's list is edited", files: folder, more: labelled, edit: "src/d.go", status: 1, want: []string{`rewords "Another." under "Notes"`},
			work: replacing(gatedSpec, "Another", "More")},
	} {
		t.Run(pr.name, pr.run)
	}
}

func TestTheGateOnWhatCountsAsWork(t *testing.T) {
	t.Parallel()
	python := []string{"`a.py`"}
	for _, pr := range []pullRequest{
		{name: "an indent in Python", files: python, work: replacing("a.py", "    b()", "b()")},
		{name: "an indent in YAML", files: []string{"`a.yml`"}, work: replacing("a.yml", "  b:", "b:")},
		{name: "an indent in YAML's longer name", files: []string{"`a.yaml`"}, work: replacing("a.yaml", "  b:", "b:")},
		{name: "line ends and blank lines", files: python, status: 1, want: []string{"blank lines"}, work: replacing("a.py", "a()\n", "a() \r\n\n")},
		{name: "only spaces, in a file that may be empty", files: []string{"`a.go`", "`pkg/__init__.py`"}, edit: "a.go", status: 1, want: []string{"blank lines"},
			work: func(s *sandbox, git testRepository) { s.write("pkg/__init__.py", "x \n") }},
		{name: "a folder whose first file only has new spaces", files: []string{"`src/`"}, edit: "src/d.go", work: replacing("src/c.go", "x", "x ")},
		{name: "a file that is emptied", status: 1, edit: "a.go", want: []string{`"b.go" is empty`}, work: replacing("b.go", "x", "")},
		{name: "only the spec itself", files: []string{"`a.go` (maybe)", "`specs/` (maybe)"}, status: 1, want: []string{"none of the listed files"}},
		{name: "a routine", edit: "a.go b.go .decree/routines/develop.sh", status: 1, want: []string{`develop.sh" is created`}},
		{name: "a lock file and a progress file", edit: "a.go b.go Cargo.lock progress.md", status: 1, lacks: "does not name"},
		{name: "created by an earlier pull request", files: []string{"`a.go`", "`b.go` (new)"}, edit: "a.go", status: 1, want: []string{`"b.go" is untouched`}},
		{name: "a file that is not read", files: []string{"`a.go` and its test `b.go`"}, edit: "a.go", status: 1, want: []string{`"b.go" is not read`}},
	} {
		t.Run(pr.name, pr.run)
	}
}

func deleting(names ...string) func(*sandbox, testRepository) {
	return func(_ *sandbox, git testRepository) { git.run(append([]string{"rm", "-rqf"}, names...)...) }
}

func TestTheGateOnFilesThatAreListedTwice(t *testing.T) {
	t.Parallel()
	passing, replaced := []string{"`a.go`", "`tmp.go` (new)", "`tmp.go` (delete)"}, []string{"`src/` (delete)", "`src/n.go` (new)"}
	for _, pr := range []pullRequest{
		{name: "created and deleted", files: passing, edit: "a.go"},
		{name: "created and left", files: passing, edit: "a.go tmp.go", status: 1, want: []string{`"tmp.go" is not deleted`}},
		{name: "deleted and made anew", files: []string{"`b.go` (delete)", "`b.go` (new)"}, edit: "b.go"},
		{name: "to be made anew, and untouched", files: []string{"`a.go`", "`b.go` (delete)", "`b.go` (new)"}, edit: "a.go", status: 1, want: []string{`"b.go" is not deleted`}},
		{name: "a folder is replaced", files: replaced, edit: "src/n.go", work: deleting("src")},
		{name: "a folder is only added to", files: replaced, edit: "src/n.go", status: 1, want: []string{`"src/c.go" is still there`}},
		{name: "a deleted folder that never was", files: []string{"`a.go`", "`gone/` (delete)", "`gone/`", "`n.go` (new)"}, edit: "a.go n.go", status: 1, want: []string{`"gone/" was not compared`}},
		{name: "a folder that is untouched", files: []string{"`a.go`", "`src/` (delete)"}, edit: "a.go", status: 1, want: []string{`"src/" is not deleted`}},
		{name: "edited, then deleted", files: []string{"`b.go`", "`b.go` (delete)"}, work: deleting("b.go")},
		{name: "a new file in a deleted folder that is missing", files: []string{"`src/` (delete)", "`src/n.go` (new)", "`a.go`"}, edit: "a.go", status: 1, want: []string{`"src/" is not deleted`}},
		{name: "a deleted file that never was, in a new folder", files: []string{"`n/` (new)", "`n/x.go` (delete)"}, edit: "n/a.go", status: 1, want: []string{`"n/x.go" was not compared`}},
		{name: "a later deletion of another file", files: []string{"`b.go` (delete)", "`b.go` (new)", "`a.go` (delete)"}, edit: "b.go", work: deleting("a.go")},
		{name: "an optional file is taken off", files: []string{"`a.go`", "`b.go` (maybe)"}, edit: "a.go", status: 1, want: []string{"rewords"},
			work: replacing(gatedSpec, "- `b.go` (maybe)\n", "")},
		{name: "only the first file changes", files: []string{"`a.go`", "`b.go` (maybe)"}, edit: "a.go"},
		{name: "one fault is said once", files: []string{"`a.go`"}, edit: "b.go", status: 1, lacks: "none of the listed"},
	} {
		t.Run(pr.name, pr.run)
	}
}

func TestTheGateOnWhatIsNoStranger(t *testing.T) {
	t.Parallel()
	many := ""
	for i := range 103 {
		many += fmt.Sprintf(" many/%d.go", i)
	}
	for _, pr := range []pullRequest{
		{name: "another planner's work", edit: "a.go b.go openspec/changes/x/proposal.md specs/README.md"},
		{name: "code among the specs", edit: "a.go b.go specs/run.sh", status: 1, want: []string{`"specs/run.sh" is created`}},
		{name: "Markdown elsewhere", edit: "a.go b.go docs/05-update.spec.md"},
		{name: "another file is deleted", edit: "a.go b.go", status: 1, want: []string{`"old.go" is deleted, and`}, work: deleting("old.go")},
		{name: "very many", edit: "a.go b.go" + many, status: 1, want: []string{"up to 3 more changed files"}},
		{name: "plans under Out of Scope", more: "\n## Out of Scope\n\n- `specs/`\n", edit: "a.go b.go"},
		{name: "a word that is a file", more: "\n## Out of Scope\n\n- `Makefile` and `src`\n", edit: "a.go b.go Makefile", status: 1, want: []string{"excluded  Makefile (created)"}},
		{name: "a word and a listed file", more: "\n## Out of Scope\n\n- `src`\n", edit: "a.go b.go src/c.go", work: replacing(gatedSpec, "- `a.go`\n", "- `a.go`\n- `src/c.go`\n")},
		{name: "a namesake that is listed", files: []string{"`src/c.go`"}, more: "\n## Out of Scope\n\n- `c.go`\n", edit: "src/c.go"},
		{name: "a neighbour of a listed file", files: []string{"`src/c.go`"}, more: "\n## Out of Scope\n\n- `src/`\n", edit: "src/c.go src/d.go", status: 1, want: []string{"out of scope"}},
		{name: "a note that says it is done", edit: "a.go b.go", lacks: "not verified",
			work: func(s *sandbox, _ testRepository) { s.write("docs/note.md", "---\nstatus: done\n---\n") }},
		{name: "a done spec that cannot be read", edit: "a.go b.go", status: 1, want: []string{"NUL"}, work: replacing(gatedSpec, "works", "\x00")},
		{name: "a spec that the executor ran and removed", edit: "a.go", status: 1, want: []string{`"b.go" is untouched`},
			work: inTurn(deleting(gatedSpec), func(s *sandbox, _ testRepository) {
				s.write("specs/processed-spec.md", "05-update.spec.md\n03-gone.spec.md\n")
			}), lacks: "03-gone"},
	} {
		t.Run(pr.name, pr.run)
	}
}

func TestWhatVerifySaysBesideItsVerdict(t *testing.T) {
	t.Parallel()
	s, git := sandboxWithGit(t)
	const committed = "Only uncommitted work"
	s.write(loginSpec, plannedSpec("A", "", "`a.go` (new)"))
	s.write("a.go", "x\n")
	s.run("", "verify", "--strict").want(0, followsItsSpec, "decree done 1").lacks(committed) // there is no commit yet
	git.run("add", "-A")
	s.run("", "verify", "--strict").want(0, "a.go (created)")
	diff := git.run("diff", "--cached") + "\n"
	git.commit("Start", "")
	s.run("", "verify").want(1, committed)
	s.run("", "verify", "--base", "HEAD").want(1).lacks(committed)
	s.run("", "verify", "-").want(1, "is untouched").lacks(committed)
	s.run("Some text\n", "verify", "-").want(1, "holds no unified diff")
	s.run("Only in jest: a message\n"+diff, "verify", "-").want(0)
	s.run(savedLike([]byte("\xff\xfe"), diff), "verify", "-").want(0)
	wantEqual(t, s.run(diff, "verify", "-", "--json").want(0).stdout, "[]\n")
	s.run(diff, "verify", "-", "--json").lacks(followsItsSpec)
	s.run(diff+"--- a/b.go\n+++ b/b.go\n@@ -1 +1 @@\n-a\n+b\n", "verify", "-").want(0, "does not name it").lacks(followsItsSpec)
	s.run(diff, "verify").want(1, "stdin is not read")
	s.write("a.patch", diff)
	s.run("", "verify", "a.patch").want(2, "a diff goes on stdin")
	s.run("", "verify", "nothing.md").want(1, "there is no spec")
	for _, flag := range []string{"--json", "--github"} {
		s.run("", "verify", flag, "--print-prompt").want(2)
	}
	must(t, os.WriteFile(s.home+"/plan.md", []byte(plannedSpec("A", "", "`a.go`")), 0o666))
	s.run(diff, "verify", s.home+"/plan.md", "-").want(0, "a.go (created)")
	s.run("", "done", "1").want(0)
	s.run(diff, "verify", "1", "-").want(0).lacks("decree done")

	s.write("plans/b.md", plannedSpec("B", "", "`a.go`"))
	git.commit("Plan", "")
	moving("plans/b.md", "plans/done/b.md")(s, git)
	git.commit("Build", "a.go")
	s.run("", "verify", "plans/done/b.md", "--base", "HEAD~", "--strict").want(0)
	s.run(git.run("diff", "-M", "HEAD~")+"\n", "verify", "plans/done/b.md", "-", "--strict").want(0)
	git.run("update-index", "--assume-unchanged", "a.go")
	s.run("", "verify", "plans/done/b.md").want(1, "assume that it is unchanged")
	must(t, os.RemoveAll(s.path(".git")))
	s.run("", "verify", "1").want(1, "not in a git repository", "diff -ruN")
}

func TestTheGatesLastLine(t *testing.T) {
	t.Parallel()
	s, git := sandboxWithGit(t)
	s.run("", "check", "--json").want(0).lacks("nothing to check")
	s.write(loginSpec, plannedSpec("A", "", "`a.go`"))
	s.write("specs/02-b.spec.md", plannedSpec("B", "", "`b.go`"))
	git.commit("Start", "a.go b.go")
	s.run("", "done", "1").want(0)
	s.run("", "check", "--base", "HEAD").want(1, "is untouched").lacks(followsItsSpec)
	s.write("a.go", "edited\n")
	s.write("c.go", "x\n")
	s.run("", "check", "--base", "HEAD").want(0, "does not name it").lacks(followsItsSpec)
	must(t, os.Remove(s.path("c.go")))
	s.write("specs/02-b.spec.md", plannedSpec("B", "", "`none.go`"))
	s.run("", "check", "--base", "HEAD", "--strict").want(1, "does not exist").lacks(followsItsSpec)

	// A pending spec is told only of the files that it was to create, and of those that are gone.
	s.write("specs/02-b.spec.md", plannedSpec("B", "", "`a.go`", "`n.go`", "`src/`"))
	git.commit("More", "src/1.go src/2.go")
	git.run("rm", "-q", "src/1.go")
	s.write("n.go", "x\n")
	s.run("", "check", "--base", "HEAD").want(0).lacks("moved or deleted")
}

func TestASpecIsFollowedThroughADiff(t *testing.T) {
	t.Parallel()
	s, git := sandboxWithGit(t)
	spec := plannedSpec("A", "", "`a.go`", "`b.go`")
	s.write(loginSpec, spec)
	s.write("old/01-add-login.txt", plannedSpec("A", "", "`c.go`"))
	s.write("notes.md", plannedSpec("A", "", "`c.go`"))
	git.commit("Start", "a.go b.go")
	git.run("rm", "-q", loginSpec, "notes.md", "old/01-add-login.txt")
	s.write("specs/02-other.spec.md", strings.Replace(spec, "- `b.go`\n", "", 1))
	git.commit("Build", "a.go")
	s.run("", "verify", "2", "--base", "HEAD~").want(1, `"b.go" is untouched`).lacks(`"c.go"`)
	s.run(git.run("diff", "--no-renames", "HEAD~")+"\n", "verify", "2", "-").want(1, `"b.go" is untouched`)
	s.run(git.run("diff", "-M", "HEAD~")+"\n", "verify", "2", "-").want(1, `"b.go" is untouched`)
}

func TestTheGateOnASubmoduleAndASparseCheckout(t *testing.T) {
	t.Parallel()
	s, git := sandboxWithGit(t)
	inner := innerRepository(t, s)
	s.write(loginSpec, plannedSpec("A", "", "`lib/x.go`"))
	s.write("specs/02-b.spec.md", plannedSpec("B", "", "`a.go`", "`far/` (delete)"))
	s.write("specs/03-c.spec.md", plannedSpec("C", "", "`lib/none.go`"))
	git.commit("Start", "a.go far/1.go far/2.go")
	inner.commit("More", "x.go")
	git.commit("Build", "")
	s.run("", "verify", "1", "--base", "HEAD~").want(0, "in the submodule lib").lacks("does not name")
	s.run(git.run("diff", "HEAD~")+"\n", "verify", "1", "-").want(0, "in the submodule lib")
	s.run("", "check", "--paths", "specs/03-c.spec.md").want(1, "does not exist")
	must(t, os.RemoveAll(s.path("lib")))
	s.write("specs/03-c.spec.md", plannedSpec("C", "", "`lib/none.go`", "`none.go`"))
	s.run("", "check", "--paths", "specs/03-c.spec.md").want(1, `"none.go" does not exist`).lacks("lib/")

	git.run("rm", "-q", "far/1.go")
	git.run("update-index", "--skip-worktree", "far/2.go")
	must(t, os.RemoveAll(s.path("far")))
	s.write("a.go", "edited\n")
	s.run("", "verify", "2").want(1, `"far/2.go" is still there`)
}

func TestAReviewShowsEachKindOfChangeThatItMay(t *testing.T) {
	t.Parallel()
	s, git := sandboxWithGit(t)
	s.write(loginSpec, plannedSpec("A", "", "`a.go`"))
	for name, text := range map[string]string{".env": "the setting\n", "gone.go": "goneLine\n", "vendor": "a file, not a folder\n", "from.go": "movedLine\n"} {
		s.write(name, text)
	}
	git.commit("Start", "a.go mode.go")
	git.run("rm", "-q", ".env", "gone.go", "vendor")
	git.run("mv", "from.go", "to.go")
	must(t, os.Chmod(s.path("mode.go"), 0o644))
	s.write("gen.go", "// Code generated by x. DO NOT EDIT.\nmadeLine\n")
	s.write("big.txt", strings.Repeat("bigLine\n", maxCodeSize/8+1))
	s.write("new.go", "newLine\n")
	git.commit("Build", "a.go")
	s.run("", "verify", "--base", "HEAD~", "--print-prompt").want(0, "-goneLine", "+newLine", "+movedLine", "-a file, not a folder", "\n- mode.go\n").
		lacks("the setting", "madeLine", "bigLine")
	s.run(git.run("diff", "-M", "HEAD~")+"\n", "verify", "-", "--print-prompt").want(0, "rename to to.go", "+newLine").lacks("the setting")
	unapplied := "--- a/a.go\n+++ b/a.go\n@@ -7 +7 @@\n-old\n+%s\n--- a/../x.go\n+++ b/../x.go\n@@ -1 +1 @@\n-a\n+outsideLine\n"
	s.run(fmt.Sprintf(unapplied, "plainLine"), "verify", "-", "--print-prompt").want(0, "+plainLine").lacks("outsideLine")
	s.run(fmt.Sprintf(unapplied, strings.Repeat("MIIEow", 10)), "verify", "-", "--print-prompt").want(0).lacks("MIIEow")
	s.run(fmt.Sprintf(unapplied, "url = https://me:hunter2pass@db.example"), "verify", "-", "--print-prompt").want(0, "-old").lacks("hunter2pass")
}

func TestAReviewOfADiffHidesWhatComesLater(t *testing.T) {
	t.Parallel()
	s, git := sandboxWithGit(t)
	s.write(loginSpec, plannedSpec("A", "", "`a.go`"))
	s.write(".decreeignore", "private/\n")
	s.write("private/pay.txt", strings.Repeat("the salaries\n", 20))
	git.commit("Start", "a.go")
	git.run("mv", "private/pay.txt", "pay.txt")
	s.write("pay.txt", strings.Repeat("the salaries\n", 20)+"one more\n")
	s.run(git.run("diff", "-M", "HEAD")+"\n", "verify", "-", "--print-prompt").want(0, "- pay.txt\n").lacks("salaries")
	twoHunks := "--- a/a.go\n+++ b/a.go\n@@ -7 +7 @@\n-old\n+new\n@@ -70 +70 @@\n-old\n+" + strings.Repeat("MIIEow", 10) + "\n"
	s.run(twoHunks, "verify", "-", "--print-prompt").want(0, "- a.go\n").lacks("MIIEow")
}

func TestWhatAReportNames(t *testing.T) {
	t.Parallel()
	s, git := sandboxWithGit(t)
	s.write("specs/01-a,b%.spec.md", plannedSpec("A", "", "`a.go`", "`src/b.go`")+"\n## Out of Scope\n\n- The rest of `b.go`\n")
	git.commit("Start", "a.go a.go.bak src/b.go")
	git.run("branch", "-M", "master")
	s.write("a.go.bak", "edited\n")
	s.write("src/b.go", "edited\n")
	s.run("", "verify", "--github").want(1, "file=specs/01-a%2Cb%25.spec.md,", `"a.go" is untouched`, `"a.go.bak" is changed`,
		"b.go (changed, as the list allows)")
	s.run("", "verify", "--base", "main").want(1, "merge into, such as master.")
	git.run("update-ref", "refs/remotes/origin/master", "HEAD")
	s.run("", "check", "--base", "origin/main").want(1, "merge into, such as origin/master.")
}
