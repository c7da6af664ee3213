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

// revised carries out a request as --yes does, with a model that replies with edits.
func revised(t *testing.T, spec, request, edits string) string {
	g := &guidedPlanner{console: quietConsole(t), yes: true, job: job{goal: &revision{text: spec}}}
	g.adviser = &adviser{chat: &chat{model: &recordingModel{answer: func(int) string { return edits }}}}
	result, err := g.revise(t.Context(), &conversation{session: &session{}}, request)
	must(t, err)
	return result.drafts[0].text
}

const amendments = "lost.\n\n## Amendments\n\nThese were asked for later. Where they differ from the text above, they override it.\n\n- "

// wantRevision has the model reply with edits. It takes the changes as pairs of old and new text.
func wantRevision(t *testing.T, edits, request string, changes ...string) {
	t.Helper()
	got := revised(t, cacheSpec, request, edits)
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
		wantRevision(t, "Remove: A miss is logged as a notice.", request, changes...)
	}
}

func TestWhatNoEditPlacesIsAddedAsItWasSaid(t *testing.T) {
	for _, request := range []string{
		"Cache any status from 200 to 299", "Drop the page when it is lost", `The log shows "notice" and "miss"`,
		"Replace stale pages with fresh ones", "Rename --ttl to --age if it is short", "Remove the last page",
		"Title it Pages. Then wait", "Remove the twice section", "Используйте SQLite",
	} {
		wantRevision(t, "", request, "lost.\n", amendments+strings.Replace(request, ". ", ".\n- ", 1)+"\n")
	}
}

// The bad edits are of the kinds that a real model made.
func TestAModelsEditsComeTickedOnlyInTheUsersWords(t *testing.T) {
	const (
		age     = "Old: The age defaults to 60 seconds, and --ttl sets it.\nNew: "
		guests  = "Old: Only a 200 is cached, and only for guests.\nNew: "
		notice  = "Old: A miss is logged as a notice.\nNew: "
		removal = "Remove: A miss is logged as a notice.\n"
	)
	for _, c := range []struct {
		request, edits string
		changes        []string
	}{{
		request: "Make the default 90",
		edits:   age + "The age defaults to 90 seconds, and --ttl sets it.\n" + guests + "Only a 90 is cached.",
		changes: []string{"60 seconds", "90 seconds"},
	}, {
		request: "The age flag should be --max-age",
		edits:   age + "The age defaults to 60 seconds, and --max-age sets it.\nAdd to Requirements: --max-age exists.",
		changes: []string{"--ttl", "--max-age"},
	}, {
		request: "A 301 should be cached too. Keep it for 7 days.",
		edits:   "Sure!\n" + guests + "Only a 200 or a 301 is cached, and only for guests.",
		changes: []string{"a 200", "a 200 or a 301", "lost.\n", amendments + "Keep it for 7 days.\n"},
	}, {
		request: "No logging, please",
		edits:   removal + "Remove: Only a 200 is cached, and only for guests.",
		changes: []string{"3. A miss is logged as a notice.\n", ""},
	}, {
		request: "Log a miss as a warning, not a notice",
		edits:   removal + notice + "A miss is logged as a warning.",
		changes: []string{"notice", "warning"},
	}, {
		request: "Purge the log at noon",
		edits:   notice + "Purge the log at noon.",
		changes: []string{"lost.\n", amendments + "Purge the log at noon\n"},
	}, {
		request: "The owner is infra, and its name is Page store",
		edits:   "Set owner: infra\nTitle: Page store\nSet routine: infra",
		changes: []string{"owner: web", "owner: infra", "Cache pages", "Page store"},
	}, {
		request: "We will not do purging",
		edits:   "Title: Purging cache\nAdd to Out of Scope: Purging.",
		changes: []string{"## Files", "## Out of Scope\n\n- Purging.\n\n## Files"},
	}, {
		request: "Purge as well",
		edits:   "Add to Out of Scope: Purge.",
		changes: []string{"lost.\n", amendments + "Purge as well\n"},
	}, {
		request: "Test an empty body",
		edits:   "Add to Acceptance Criteria: An empty body gives a 204 within the hour.",
		changes: []string{"lost.\n", amendments + "Test an empty body\n"},
	}} {
		wantRevision(t, c.edits, c.request, c.changes...)
	}
}

func TestAModelCanNameOnlyTheLinesOnOffer(t *testing.T) {
	d := readDocument(cacheSpec)
	offer := offerFor(d, linesNear(d, "No logging"), nil)
	for text, want := range map[string]bool{
		"Old: A mi": true, "Old: Only": false, "Sure": false, "": true, "Add to Risks: ": false,
		"Remove: A miss is logged as a notice.\nAdd to Script: x": true, "Add to twice": false,
	} {
		if _, got := offer.read(text); got != want {
			t.Errorf("%q: got %v", text, got)
		}
	}
}

// checkRevised holds whatever is asked and answered: the frontmatter stays readable, and a model's edit
// takes no line out of a code block.
func checkRevised(t *testing.T, spec, request, edits string) {
	got := revised(t, spec, request, edits)
	before, after := readDocument(spec), readDocument(got)
	if broken := after.fault; broken != nil && before.fault == nil && before.head() != "" {
		t.Fatalf("%v in:\n%s", broken, got)
	}
	if _, isExact := exactlyEdited(before, request); spec == cacheSpec && !isExact && !strings.Contains(got, "~~~sh\n# ") {
		t.Fatalf("%q and %q gave:\n%s", request, edits, got)
	}
}

func TestAnyReplyLeavesASoundSpec(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 11))
	for range 1000 {
		checkRevised(t, cacheSpec,
			randomText(random, "Title it ", "Remove the ", "miss ", "owner ", "field", "60 ", ": ", "[", "~~~", "\n"),
			randomText(random, "Old: A miss is logged as a notice.\nNew: ", "Set owner: ", "Title: ", "Add to Script: ",
				"miss ", "60 ", "[", "~~~", "\n"))
	}
}

func FuzzRevised(f *testing.F) {
	f.Add(cacheSpec, "The owner is a: b", "Set owner: a: b\nAdd to Requirements: 90\n")
	f.Add("- a\n  b\nText\n===\n", "Title it a", "Remove: a b\n")
	f.Add("---\nowner:\n  - a\nb: |\n  c\n---\n", "Remove the owner field", "")
	f.Add("---\nwords\n---\n", "Add b: d to the frontmatter", "")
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
