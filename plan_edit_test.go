package main

import (
	"strings"
	"testing"
)

func TestEditsThatNeedNoModel(t *testing.T) {
	const spec = "---\nlimit: 5\n---\n# Lock\n\n## Requirements\n\n1. Lock after 5 tries, with `--lock`.\n2. Wait 50 seconds,\n   then mail the owner.\n\n" +
		"## Files to Change\n\n- `README.md`: text\n\n## Acceptance Criteria\n\n- Given 5 tries, then it locks.\n- Given a lock, then it ends.\n"
	for request, changes := range map[string][]string{
		"Use 3 instead of 5":                                   {"after 5", "after 3", "Given 5", "Given 3"},
		"Raise the wait from 50 to 90 seconds":                 {"50", "90"},
		"Please rename `--lock` to `--lockout`.":               {"--lock", "--lockout"},
		"Title it Lock accounts and drop the second criterion": {"# Lock", "# Lock accounts", "- Given a lock, then it ends.\n", ""},
		"Remove the requirement about mail":                    {"2. Wait 50 seconds,\n   then mail the owner.\n", ""},
		"We don't need to touch the README":                    {"- `README.md`: text\n", ""},
		"Delete the acceptance criteria section":               {spec[strings.Index(spec, "\n## Acceptance"):], ""},
		"Add a requirement that admins are exempt":             {"owner.\n", "owner.\n3. Admins are exempt.\n"},
	} {
		j := job{project: &project{root: t.TempDir()}, template: planTemplate{output: specsOutput}}
		e := newEditor(t.Context(), &chat{}, j, spec)
		must(t, e.apply(request))
		if want := strings.NewReplacer(changes...).Replace(spec); e.text() != want {
			t.Errorf("%q gave:\n%s", request, e.text())
		}
	}
}

func TestOnlyChangesThatBearOnTheRequestCount(t *testing.T) {
	old := splitLines("## Requirements\n\n- Wait 5 seconds.\n- Log each try.\n- Mail the owner.\n\n## Notes\n\nKeep this.\n")
	new := splitLines("Sure!\n## Requirements\n- Wait 9 seconds.\n- Log each single try.\n- Use jitter.\n- Be robust.\n\nI hope it helps.")
	wantEqual(t, acceptedChanges(old, new, "It should be 9, with jitter."),
		splitLines("## Requirements\n\n- Wait 9 seconds.\n- Log each try.\n- Mail the owner.\n- Use jitter.\n\n## Notes\n\nKeep this.\n"))
}

func TestAChangeThatTheModelIgnoresIsAddedAsItWasSaid(t *testing.T) {
	const spec = "# A\n\n## Requirements\n\n- One.\n\n## Files\n\n- `a.go`\n"
	for request, changes := range map[string][]string{
		"Используйте SQLite":         {"One.\n", "One.\n- Используйте SQLite.\n"},
		"Tests go in lock/a_test.go": {"`a.go`\n", "`a.go`\n- `lock/a_test.go` (new)\n"},
	} {
		e := newEditor(t.Context(), &chat{model: &recordingModel{}}, job{project: &project{root: t.TempDir()}}, spec)
		must(t, e.apply(request))
		wantEqual(t, e.text(), strings.NewReplacer(changes...).Replace(spec))
	}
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
	for line, want := range map[string]int{
		"- `self.parse_args()` takes --verbose, e.g. twice.": 0, "- parseFlags sets `log_level`.": 2, "- It reads the flags.": 1, "- `a/new_one.go` (new): it": 0,
	} {
		if got := f.faults(line); got != want {
			t.Errorf("%q has %d faults, not %d", line, got, want)
		}
	}
}
