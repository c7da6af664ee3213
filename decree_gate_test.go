// End-to-end tests of the gate: one pull request a row, each made from the same main branch.

package main

import (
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
	git.commit("Start", "a.go b.go old.go src/c.go src/d.go src/xe.go")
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
	withoutB := replacing(gatedSpec, "- `b.go`\n", "")
	for _, pr := range []pullRequest{
		{name: "an old spec's TBD is not its fault", edit: "a.go b.go", want: []string{verifiedMessage}},
		{name: "but it is once it edits that spec", edit: "a.go b.go " + oldSpec, status: 1, want: []string{"TBD"}, lacks: "old.go"},
		{name: "archived beside an old spec of the same words", edit: "a.go", status: 1, want: untouched, lacks: "old.go",
			work: inTurn(moving(gatedSpec, "specs/done/05-update.spec.md"), moving(oldSpec, "specs/done/01-update.spec.md"))},
		{name: "an old spec under a new name", edit: "a.go b.go", status: 1, want: []string{"TBD"}, lacks: "old.go",
			work: moving(oldSpec, "specs/done/2026-01-02-other.spec.md")},
		{name: "an old spec moved out", edit: "a.go b.go", lacks: "old.go", work: moving(oldSpec, "specs/a/b/c/d/e/01-update.spec.md")},
		{name: "another spec in an old one's place", edit: "a.go b.go", status: 1, want: []string{`"src/c.go" is untouched`},
			work: inTurn(replacing(oldSpec, "old.go", "src/c.go"), moving(oldSpec, "specs/01-other.spec.md"))},
		{name: "weakened, with its words", edit: "a.go", status: 1, want: []string{`"b.go" was required`},
			work: inTurn(withoutB, replacing(gatedSpec, "# Update", "# Other"), moving(gatedSpec, "specs/06-update.spec.md"))},
		{name: "weakened, with its title", edit: "a.go", status: 1, want: []string{`"b.go" was required`},
			work: inTurn(withoutB, moving(gatedSpec, "specs/06-other.spec.md"))},
		{name: "weakened, with its number", edit: "a.go", status: 1, want: []string{`"b.go" was required`},
			work: inTurn(withoutB, replacing(gatedSpec, "# Update", "# Other"), moving(gatedSpec, "specs/05-other.spec.md"))},
		{name: "a new spec that has nothing of a deleted one", edit: "a.go", lacks: "was required",
			work: inTurn(withoutB, replacing(gatedSpec, "# Update", "# Other"), moving(gatedSpec, "specs/06-other.spec.md"))},
		{name: "moved out of the folder", edit: "a.go", status: 1, want: unverified, work: moving(gatedSpec, "docs/05-update.spec.md")},
		{name: "given a name that is no spec's", edit: "a.go", status: 1, want: unverified, work: moving(gatedSpec, "specs/update.md")},
		{name: "left behind by the config", edit: "a.go", status: 1, want: unverified, lacks: "01-update",
			work: func(s *sandbox, _ testRepository) { s.write(".decree/config.yml", "specs_dir: plans\n") }},
		{name: "in a project of its own", edit: "svc/.decree/.gitignore", want: []string{"belongs to another project"},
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
		{name: "the end of another name", files: folder, more: "\n## Out of Scope\n\n- `e.go`\n", edit: "src/xe.go", want: []string{"e.go: respected"}},
		{name: "a pattern", files: folder, more: "\n## Out of Scope\n\n- `**/d.go`\n", edit: "src/d.go", status: 1, want: []string{`"src/d.go" is changed`}},
		{name: "a narrower folder is listed", files: []string{"`src/n/` (new)"}, more: "\n## Out of Scope\n\n- `src/`\n", edit: "src/n/a.go"},
		{name: "not to change", files: folder, more: "\n## Files Not to Change\n\n- `src/c.go`\n", edit: "src/c.go", status: 1, want: []string{"out of scope"}},
		{name: "listed in the branch", more: excludesC, edit: "a.go b.go src/c.go", status: 1, want: []string{"was out of scope at the base"},
			work: replacing(gatedSpec, "- `a.go`\n", "- `a.go`\n- `src/c.go` (maybe)\n")},
		{name: "another file listed in the branch", more: excludesC, edit: "a.go b.go src/d.go",
			work: replacing(gatedSpec, "- `a.go`\n", "- `a.go`\n- `src/d.go`\n")},
		{name: "an item under a label is removed", files: folder, more: labelled, edit: "src/c.go", status: 1, want: []string{"rewords \"`src/c.go`\""},
			work: replacing(gatedSpec, "- `src/c.go`\n", "")},
		{name: "what follows the label's list is edited", files: folder, more: labelled, edit: "src/d.go", work: replacing(gatedSpec, "Another", "More")},
	} {
		t.Run(pr.name, pr.run)
	}
}

func TestTheGateOnWhatCountsAsWork(t *testing.T) {
	t.Parallel()
	python := []string{"`a.py`"}
	for _, pr := range []pullRequest{
		{name: "an indent in Python", files: python, work: replacing("a.py", "    b()", "b()")},
		{name: "other space in Python", files: python, status: 1, want: []string{"white space"}, work: replacing("a.py", "a()\n", "a( ) \n\n")},
		{name: "only the spec itself", files: []string{"`a.go` (maybe)", "`specs/` (maybe)"}, status: 1, want: []string{"none of the listed files"}},
		{name: "a routine", edit: "a.go b.go .decree/routines/develop.sh", status: 1, want: []string{`develop.sh" is created`}},
		{name: "lock files and config", edit: "a.go b.go Cargo.lock .decree/plans/x.md progress.md", status: 1, lacks: "does not name"},
		{name: "created by an earlier pull request", files: []string{"`a.go`", "`b.go` (new)"}, edit: "a.go", status: 1, want: []string{`"b.go" is untouched`}},
		{name: "a file that is not read", files: []string{"`a.go` and its test `b.go`"}, edit: "a.go", status: 1, want: []string{`"b.go" is not read`}},
	} {
		t.Run(pr.name, pr.run)
	}
}
