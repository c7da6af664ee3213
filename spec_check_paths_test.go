package main

import (
	"fmt"
	"strings"
	"testing"
)

func TestPathsOfSpecsInARow(t *testing.T) {
	p := projectToList(t)
	for _, c := range []struct{ first, second, third, want string }{
		{first: "`src/a.go` (delete)", second: "`src/a.go`", want: "error: is deleted by 01"},
		{first: "`src/a.go` (delete)", second: "`src/a.go` (new)", third: "`src/a.go`"},
		{first: "`n.go`", second: "`n.go` (new)", want: "error: does not exist until 02"},
		{first: "`n.go` (new)", second: "`n.go` (new)", want: "warning: 01-a.spec.md creates it too"},
		{first: "`n/` (new)", second: "`n/` (new)"},
		{first: "Test: `n_test.go`", second: "`n_test.go`"},
		{first: "`src/` (new)"},
		{first: "Test: `src/a.go`", second: "`src/a.go` (new)", want: "warning: but it exists"},
		{first: "`src/a.go` (delete)", second: "Test: `src/a.go`", want: "error: is deleted by 01"},
		{first: "`**/b.go`"},
		{first: "`none.go` (maybe)", want: "warning: does not exist"},
		{first: "`none.go` (delete)", want: "warning: does not exist"},
		{first: "`~/a.go`", want: "error: is outside"},
		{first: "`C:/a.go` (new)", want: "error: is outside"},
		{first: "`src/**/b.go`", second: "`*/sub/*.go`", third: "`app/*`"},
		{first: "`src/*.rs`", want: "error: does not exist"},
		{first: "`*/b.go`", want: "error: does not exist"},
	} {
		var plans []*spec
		for i, item := range without([]string{c.first, c.second, c.third}, []string{""}) {
			plans = append(plans, newSpec(fmt.Sprintf("specs/0%d-a.spec.md", i+1), plannedSpec("A", "", item)))
		}
		checker, r := newPathChecker(p, plans), &report{}
		checker.hasCode, checker.likeliest = func() bool { return true }, func(namedPath) []string { return nil }
		for _, plan := range plans {
			checker.check(r, plan)
		}
		severity, words, isFault := strings.Cut(c.want, ": ")
		if isFault != (len(r.findings) == 1) || len(r.findings) > 1 ||
			isFault && (r.findings[0].Severity != severity || !strings.Contains(r.findings[0].Message, words)) {
			t.Errorf("%+v gave %v", c, r.findings)
		}
	}
}

func TestOnlyARequiredPathIsMissing(t *testing.T) {
	plan := newSpec(loginSpec, plannedSpec("A", "", "`a.go` (maybe)", "`b.go` (delete)", "`c.go`", "`../d.go`", "`.git/e`"))
	checker := newPathChecker(projectToList(t), []*spec{plan})
	checker.hasCode = func() bool { return true }
	missing := checker.missing(plan)
	wantEqual(t, []any{len(missing), missing[0].written}, []any{1, "c.go"})
}

func TestWhatCountsAsCriteria(t *testing.T) {
	for text, want := range map[string]bool{
		"## Acceptance Criteria\n- It works.": true, "## Steps\n- [ ] It works.": true, "**Done when:** it works.": true,
		"## Acceptance Criteria\n### Later\n## Notes\nText": false, "# Acceptance tests\nText": false, "## Notes\n- Text": false,
	} {
		wantEqual(t, []any{text, readContent(readDocument(text + "\n")).saysWhenDone()}, []any{text, want})
	}
}
