package main

import (
	"context"
	"fmt"
	"strings"
	"testing"
)

// draftIn returns the spec that is drafted in a project of those files, and the prompts that the model got.
func draftIn(t *testing.T, files map[string]string, request string) (spec, prompts string) {
	t.Helper()
	s, console, recorder := newSandbox(t), typedConsole(t, ""), &recordingModel{}
	for name, text := range files {
		s.write(name, text)
	}
	j := newJob(console, &project{root: s.root, here: s.root, warn: func(err error) { t.Error(err) }}, nil)
	template, err := templateFor(j.project, "spec", nil)
	must(t, err)
	j.template = template
	spec, err = newDrafter(t.Context(), &chat{model: recorder, console: console}, j, subject{title: titleOf(request), request: request}).spec()
	must(t, err)
	return spec, recorder.log.String()
}

func TestADraftSeesCodeOnlyWhereTheMapIsSure(t *testing.T) {
	const retries = "package p\n\nfunc %s() {\n\tretry(timeout)\n\tbody()\n}\n"
	files := map[string]string{
		"README": "# Ship\n\nShip sends parcels abroad. It is fast.\n",
		"a.go":   fmt.Sprintf(retries, "Send"),
		"b.go":   fmt.Sprintf(retries, "Fetch"),
	}
	for i := range 20 {
		files[fmt.Sprintf("other/%d.go", i)] = "package other\n"
	}
	spec, prompts := draftIn(t, files, "Retry after a timeout")
	wantContains(t, spec, "- Retry after a timeout.\n", "probably in one of these", "- `a.go`: `Send` (line 3)", "- `b.go`: `Fetch` (line 3)")
	wantContains(t, prompts, "The project: Ship sends parcels abroad.\n")
	wantEqual(t, strings.Contains(prompts, "body()"), false)

	spec, prompts = draftIn(t, files, "Retry after a timeout in b.go")
	wantContains(t, spec, "- `b.go`: answer")
	wantContains(t, prompts, "func Fetch() {")
	wantEqual(t, strings.Contains(prompts, "func Send"), false)
}

func TestNoFileIsNamedWhileTheLanguageIsOpen(t *testing.T) {
	for request, want := range map[string]bool{"Add a shop": true, "Add a shop in Rust": false, "Add shop.py": false} {
		spec, _ := draftIn(t, nil, request)
		if got := strings.Contains(spec, "None yet"); got != want {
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
		" `tparm_s`, improving the speed":      "`tiparm_s`",
	} {
		f := filler{
			ctx: t.Context(), chat: &chat{model: &blankModel{answers: []string{answer, " it runs", " it ends"}}},
			names: []string{"tiparm_s"}, isKnown: func(name string) bool { return name == "tiparm_s" },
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

func TestALineIsDraftedAgainForAnInventedName(t *testing.T) {
	f := filler{text: "- `parse_args` reads the flag.\n", isKnown: func(name string) bool { return isKnownName("def parse_args(self): --verbose", name) }}
	f.values = "at most 30"
	for line, want := range map[string]int{
		"2. It waits 30 seconds.": 0, "- It waits 10 seconds.": 1,
		"- `self.parse_args()` takes --verbose, e.g. twice.": 0, "- parseFlags sets `log_level`.": 2, "- It reads the flags.": 1, "- `a/new_one.go` (new): it": 0,
	} {
		if got := f.faults(line); got != want {
			t.Errorf("%q has %d faults, not %d", line, got, want)
		}
	}
}
