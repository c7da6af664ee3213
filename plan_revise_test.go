package main

import (
	"math/rand/v2"
	"strings"
	"testing"
)

const cacheSpec = `---
owner: web
---
# Cache pages

## Requirements

1. The age defaults to 60 seconds, and --ttl sets it.
2. Only a 200 is cached,
   and only for guests.
3. A miss is logged as a notice.

## Script

~~~sh
# warm up
## twice
~~~

## Files to Change

- web/cache.go: Add --ttl.

## Acceptance Criteria

- [x] Given no flag, when 60 seconds pass, then the page is fetched.
- [x] Given 60 pages, when they are read, then none is lost.
`

func revised(t *testing.T, spec, request string) string {
	g := &guidedReviser{guide: guide{console: quietConsole(t), job: job{project: &project{root: "testdata"}}}, revision: &revision{file: readDocument(spec)}}
	result, err := g.next(t.Context(), &conversation{session: &session{request: request}, progress: progress{Phase: phaseRequest}})
	must(t, err)
	return result.drafts[0].text
}

const amendments = "lost.\n\n## Amendments\n\nThese were asked for later. Where they differ from the text above, they override it.\n\n"

// wantRevision takes the changes as pairs of old and new text.
func wantRevision(t *testing.T, request string, changes ...string) {
	t.Helper()
	got := revised(t, cacheSpec, request)
	if want := strings.NewReplacer(changes...).Replace(cacheSpec); got != want {
		t.Errorf("%q gave:\n%s", request, got)
	}
}

func TestExactFormsNeedNoModel(t *testing.T) {
	const last = "- [x] Given 60 pages, when they are read, then none is lost.\n"
	for request, changes := range map[string][]string{
		`Title it "Keep pages".`:                 {"# Cache pages", "# Keep pages"},
		"Title it Cache pages":                   {},
		"rename `--ttl` to `--age`":              {"--ttl", "--age"},
		"s/notice/debug line/":                   {"notice", "debug line"},
		"Remove the script section":              {"## Script\n\n~~~sh\n# warm up\n## twice\n~~~\n\n", ""},
		"Remove the files to change section":     {"## Files to Change\n\n- web/cache.go: Add --ttl.\n\n", ""},
		"Remove the last acceptance criterion":   {last, ""},
		"Remove requirement 2":                   {"2. Only a 200 is cached,\n   and only for guests.\n", ""},
		"Remove the owner field":                 {"owner: web\n", ""},
		"Set the owner field to [infra":          {"owner: web", `owner: "[infra"`},
		"Add tags: [a, b] to the frontmatter":    {"web\n---", "web\ntags: [a, b]\n---"},
		"Add to acceptance criteria: It is hot.": {last, last + "- [ ] It is hot.\n"},
		"Add to files to change: configure":      {"Add --ttl.\n", "Add --ttl.\n- configure\n"},
		"Add to requirements: `go test ./...`":   {"notice.\n", "notice.\n4. `go test ./...`\n"},
	} {
		wantRevision(t, request, changes...)
	}
}

func TestAnyOtherRequestIsAnAmendment(t *testing.T) {
	for _, request := range []string{
		"Cache any status from 200 to 299", "Drop the page when it is lost", `The log shows "notice" and "miss"`,
		"Replace stale pages with fresh ones", "Rename --ttl to --age if it is short", "Remove the last page",
		"Title it Pages. Then wait", "Remove the twice section", "Используйте SQLite", "Sorry, but no.",
	} {
		wantRevision(t, request, "lost.\n", amendments+"- "+request+"\n")
	}
	const list = "Two things:\n\n- limit = 5\n+ limit = 30"
	wantRevision(t, list, "lost.\n", amendments+list+"\n")
	// As items, these would tell the gate that the file need not change. A heading would end the section.
	for _, request := range []string{"`web/cache.go`: also log a hit", "web/cache.go must log", "Also:\n- prompts: shorter", "## Risks\nNone."} {
		wantRevision(t, request, "lost.\n", amendments+"````markdown\n"+request+"\n````\n")
	}
}

// checkRevised holds whatever is asked: the frontmatter stays readable, and only an exact form changes a line.
func checkRevised(t *testing.T, spec, request string) {
	got := revised(t, spec, request)
	before, after := readDocument(spec), readDocument(got)
	if broken := after.fault; broken != nil && before.fault == nil && before.head() != "" {
		t.Fatalf("%v in:\n%s", broken, got)
	}
	if _, isExact := exactlyEdited(before, request); spec == cacheSpec && !isExact && !strings.HasPrefix(got, spec) {
		t.Fatalf("%q gave:\n%s", request, got)
	}
}

func TestAnyRequestLeavesASoundSpec(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(7, 11))
	for range 1000 {
		checkRevised(t, cacheSpec, randomText(random, "Title it ", "Remove the ", "miss ", "owner ", "field", "60 ", ": ", "[", "~~~", "\n"))
	}
}

func FuzzRevised(f *testing.F) {
	f.Add(cacheSpec, "Set the owner field to a: b")
	f.Add("- a\n  b\nText\n===\n", "Title it a")
	f.Add("---\nowner:\n  - a\nb: |\n  c\n---\n", "Remove the owner field")
	f.Add("---\nwords\n---\n", "Add b: d to the frontmatter")
	f.Fuzz(checkRevised)
}

func TestExactFormsMeanWhatTheUserSaw(t *testing.T) {
	const spec = "---\nowner: web\n---\n# A\n\n## Criteria\n\n### Main\n\n- Same.\n- Has 3 of Python 3.12, a café.\n" +
		"  - Nested.\n\n  ~~~\n  code\n  ~~~\n- Third.\n- Same.\n"
	nested := spec[strings.Index(spec, "- Has"):strings.Index(spec, "- Third")]
	for request, changes := range map[string][]string{
		"Remove criterion 2. Remove criterion 3.": {nested + "- Third.\n", ""},
		"Title it B\nRemove the last criterion":   {"# A", "# B", "Third.\n- Same.\n", "Third.\n"},
		"Replace 3 with 5":                        {"3 of", "5 of"},
		"Set the owner field to team #4":          {"web", `"team #4"`},
		"Title it B. Remove criterion 9":          {},
		"Set the owner field to web":              {},
		"s/caf/bar/":                              {},
		"s/Has/b/c/d/":                            {},
	} {
		got, isExact := exactlyEdited(readDocument(spec), request)
		if !isExact || got.text != strings.NewReplacer(changes...).Replace(spec) {
			t.Errorf("%q gave %v and:\n%s", request, isExact, got.text)
		}
	}
}
