package main

import (
	"context"
	"fmt"
	"strings"
	"testing"
)

// draftIn returns the spec that is drafted in a project, where the model gives those answers in turn.
func draftIn(t *testing.T, p *project, request string, answers ...string) string {
	t.Helper()
	console := typedConsole(t, "")
	j := newJob(console, p, nil)
	template, err := templateFor(p, "spec", nil)
	must(t, err)
	j.template = template
	talk := &chat{model: &blankModel{answers: answers}, console: console}
	spec, err := newDrafter(t.Context(), talk, j, subject{title: titleOf(request), request: request}).spec()
	must(t, err)
	return spec
}

func TestAFileIsRequiredOnlyWhereTheMapIsSure(t *testing.T) {
	const retries = "package p\n\nfunc %s() {\n\tretry(timeout)\n\tbody()\n}\n"
	p := projectWith(t, map[string]string{
		"go.mod": "", "a.go": fmt.Sprintf(retries, "Send"), "b.go": fmt.Sprintf(retries, "Fetch"), "b_test.go": "",
	})
	spec := draftIn(t, p, "Retry after a timeout", ".")
	wantContains(t, spec, "- `a.go` (maybe): See `Send` (line 3).\n", "- `b.go` (maybe): See `Fetch`", "each that you confirm")
	wantEqual(t, readDocument(spec).sectionNames(), []string{"Assumptions", "Files to Change", "Verification"})

	spec = draftIn(t, p, "Retry after a timeout in b.go. Wait 5 seconds first.", ".")
	wantContains(t, spec, "- `b.go`: Start at `Fetch` (line 3).\n", "- `b_test.go` (maybe)", "func Fetch() {\n",
		"## Requirements\n\n- Wait 5 seconds first.\n\n")
}

func TestADraftHasTheCompanionsAndThePrecedent(t *testing.T) {
	r, precedent := shopWithHistory(t, "")
	wantContains(t, draftIn(t, r.project, "Add a quiet colour width flag", "."), precedent, "“Add a width flag”",
		"- `manual.txt` (maybe): Changed in 3 of the last 4 commits to `options.go`.")
}

func TestOnlyASupportedCriterionIsKept(t *testing.T) {
	const request = "Skip a source path that cannot be read"
	for want, answers := range map[string][]string{
		"- Given a source path, when it cannot be read, then it is skipped.\n": {
			" a source path", " it cannot be read", " it is skipped"},
		"- When a path is read, then it is skipped.\n": {" a text editor", " a path is read", " it is skipped"},
		"Open question":       {" a path", " it is read", " it is skipped for 30 minutes"},
		"which result shows":  {" a path", " a path is read", " the command exits loudly"},
		"# " + request + "\n": {" a path", " `skip_path` is called", " it is skipped"},
	} {
		spec := draftIn(t, projectWith(t, nil), request, answers...)
		wantContains(t, spec, want)
		wantEqual(t, strings.Contains(spec, "Acceptance"), strings.HasPrefix(want, "- "))
	}
	for _, request := range []string{"Cache the page", "The page is not cached\nIt never is."} {
		spec := draftIn(t, projectWith(t, nil), request, " a page", " it is used", " it is not cached")
		wantEqual(t, strings.Contains(spec, "Acceptance"), false)
	}
}

func TestANewFileIsListedOnlyIfTheRequestNamesIt(t *testing.T) {
	for request, want := range map[string]bool{
		"Add a shop in Node.js": false, "Add shop.py": true, "Add ../shop.py": false, "Use log/slog": false,
	} {
		if spec := draftIn(t, projectWith(t, nil), request, "."); strings.Contains(spec, "(new)") != want {
			t.Errorf("%q gave:\n%s", request, spec)
		}
	}
}

// blankModel gives its answers in turn.
type blankModel struct {
	recordingModel
	answers []string
}

func (m *blankModel) complete(context.Context, completion) (modelReply, error) {
	m.calls++
	return modelReply{text: m.answers[(m.calls-1)%len(m.answers)] + "\n"}, nil
}

func TestABlankEndsWhereItsPartOfTheSentenceDoes(t *testing.T) {
	for answer, want := range map[string]string{
		" a new, empty file, when it is read":  "a new, empty file",
		` the text "Hi, when is it?" then all`: `the text "Hi, when is it?"`,
		" a user, that user should be hidden":  "a user",
		" a user, nothing is shown.":           "a user",
		" `tparm`, improving the speed":        "`tparm`",
	} {
		f := filler{
			ctx: t.Context(), chat: &chat{model: &blankModel{answers: []string{answer, " it runs", " it ends"}}},
		}
		line, _, err := f.bestLine("- Given <a state>, when <an action>, then <a result>.", true)
		must(t, err)
		wantEqual(t, line, "- Given "+want+", when it runs, then it ends.")
	}
}

func TestALongReportKeepsWhatIsExpected(t *testing.T) {
	trace := strings.Repeat("at f\n", 12)
	wantEqual(t, essence("Crash\n<!-- Fill this in -->\n\n```\n"+trace+trace+"```\nExpected: none\n"), "Crash\n```\n"+trace+"```\nExpected: none")
}

func TestTitlesComeFromTheRequest(t *testing.T) {
	for request, want := range map[string]string{
		"fix(parser): handle e.g. tabs. They crash it.":                                           "Handle e.g. tabs",
		"Please add `--json` to status":                                                           "Add `--json` to status",
		"## FEATURE:\n\nA billing service for teams\n":                                            "A billing service for teams",
		"requests.get sends a length\nHi,\nit does.":                                              "requests.get sends a length",
		"添加搜索。按名称":                                                                                "添加搜索",
		"Add a deleted_at column to the users table and hide soft-deleted users from all queries": "Add a deleted_at column to the users table",
		"?": "Untitled",
	} {
		wantEqual(t, titleOf(request), want)
	}
}

func TestALineWithAnInventedNameIsUnsound(t *testing.T) {
	f := filler{text: "- `parse_args` reads the flag.\n", known: "def parse_args(self): --verbose at most 30"}
	for line, want := range map[string]bool{
		"2. It waits for the CLI.": true, "- It reads the flags.": false,
		"- `self.parse_args()` takes --verbose, e.g. twice.": true, "- It sets `args_parse`.": false,
	} {
		if f.isSound(line) != want {
			t.Errorf("%q is not judged %v", line, want)
		}
	}
}

func TestNoSentenceOrConditionOfTheUsersIsLost(t *testing.T) {
	const request = "Log errors. In debug mode, do not log errors."
	spec := draftIn(t, projectWith(t, nil), request, " debug mode on a server", " an error occurs", " it is logged")
	wantContains(t, spec, "## Requirements\n\n- In debug mode, do not log errors.\n")
	wantEqual(t, strings.Contains(spec, "Acceptance"), false)
}
