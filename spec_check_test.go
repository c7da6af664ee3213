package main

import (
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func findingsFor(output *output, name, text string) []finding {
	rules := newChecker(&project{root: "testdata/none"})
	rules.routines = routineFiles{"develop.sh", "study.ipynb"}
	r := report{file: name}
	rules.check(&r, output, readDocument(text))
	return r.findings
}

// wantFindings compares each finding with the start that is wanted of it.
func wantFindings(t *testing.T, output *output, name, text string, want ...string) {
	t.Helper()
	got := findingsFor(output, name, text)
	matches := len(got) == len(want)
	for i := 0; matches && i < len(got); i++ {
		matches = strings.HasPrefix(got[i].String(), name+":"+want[i])
	}
	if !matches {
		t.Errorf("%q\ngave %q\nwant %q", text, got, want)
	}
}

func TestSpecRules(t *testing.T) {
	const head = "---\nroutine: develop\n---\n"
	for text, want := range map[string][]string{
		sampleSpec: nil,
		"---\nroutine: study.ipynb\nowner: [a, b]\n---\nOwn style\n=====\n\n## A\n### B\n<details>\nUse `Vec<T>`, {id} and <name>.\n\n## C\n```\n# <x y>\n```\n": nil,
		"# No frontmatter\nText\n":                        {"1: warning: no routine"},
		"---\nroutine: [a]\n---\n# T\n":                   {"2: routine must be one name"},
		"---\nroutine: other\n---\n# T\n":                 {`2: unknown routine "other"; .decree/routines has: develop, study`},
		"---\nroutine: develop\n# T\n":                    {"1: the frontmatter is never closed"},
		"---\nroutine:develop\n---\n# T\n":                {"2: the frontmatter must be"},
		"\n" + head + "x\n# T\n":                          {"1: the frontmatter does not start"},
		head:                                              {"1: the spec is empty"},
		head + "# T\n```\n":                               {"5: warning: this code fence"},
		head + "Text\n":                                   {"4: warning: no title"},
		head + "# T\n## A\n<!-- x -->\n## B\nb\n## C\n":   {`5: warning: the section "A"`, `9: warning: the section "C"`},
		head + "# <Title>\n- Given <an action>, x\nTBD\n": {"4: warning: the placeholder", "5: warning: the placeholder", "6: warning: the placeholder"},
		head + "# T\nTBD: decide the format\n- a [NEEDS CLARIFICATION: which?]\nFormat: TODO\nRemove the TODO comment and `TBD`.\n": {
			`5: warning: the placeholder "TBD"`, `6: warning: the placeholder "[NEEDS CLARIFICATION`, `7: warning: the placeholder "TODO"`,
		},
		head + "#\u00a0T\nA\u00a0b\n": {"4: warning: a no-break space"},
	} {
		wantFindings(t, specsOutput, "01-a.spec.md", text, want...)
	}
	wantFindings(t, specsOutput, "100-界.SPEC.MD", sampleSpec)
	wantFindings(t, specsOutput, "login.spec.md", sampleSpec, "1: warning: the name should be")
	wantFindings(t, specsOutput, "01-login.md", sampleSpec, "1: warning: an executor passes over")
}

func TestInboxRules(t *testing.T) {
	wantFindings(t, inboxOutput, "m.md", "Just do it.\n")
	wantFindings(t, inboxOutput, "m.md", "---\ntype: task\nroutine: develop\ntarget: x\n---\nDo it.\n")
	wantFindings(t, inboxOutput, "m.md", "---\ntype: task\n---\n", "1: the message has no task")
}

func TestProgressRules(t *testing.T) {
	for addition, want := range map[string][]string{
		"\n### Two\n* [x] done, with `Vec<T>` and a < b\n\n## Completed This Iteration\n- [x] a\n\n## Iteration Log\n| a |\n|---|\n": nil,
		"  - [ ] child\n":                  {"12: a nested checkbox"},
		"  - note\n":                       {"12: a nested bullet"},
		"and more\n":                       {"12: a wrapped line"},
		"- [\u00a0] a\n":                   {"12: a no-break space"},
		"-\u00a0[ ]\u00a0a\n":              {"12: a no-break space"},
		"- [ ] a\u00a0b\n":                 nil,
		"- plain\n":                        {"12: this is not a task"},
		"- [ ]\n":                          {"12: the task has no text"},
		"```\n- [ ] a\n```\n":              {"13: this task is inside a code fence"},
		"- [ ] Add Vec<T> and [a](b)\n":    {"12: warning: a link's target", `12: warning: "<T>"`},
		"#### Deep\n":                      {"12: warning: a heading below"},
		"\nProse.\n":                       {"13: warning: text under Tasks"},
		"## Must-Haves\n- [ ] a\n":         {"12: warning: rslph drops the section", "13: this task is lost"},
		"## analysis\n":                    {`12: warning: rslph drops the section "analysis"; name it exactly "Analysis"`},
		"## Analysis\nUse `x`.\n### Sub\n": {"13: warning: inline code", "14: warning: a sub-heading"},
		"## Analysis\n| a |\n|---|\n":      {"13: warning: a table"},
		"## Status\nNot RALPH_DONE\n":      {"13: RALPH_DONE in Status"},
		"# Again\n":                        {"12: warning: this heading replaces"},
	} {
		wantFindings(t, progressOutput, "progress.md", sampleProgress+addition, want...)
	}
	wantFindings(t, progressOutput, "p.md", "# P\n## Status\nx\n## Tasks\n- [ ] a\n", `5: with no "### " phase`)
	wantFindings(t, progressOutput, "p.md", "Sure!\n## Tasks\n- [ ] a\n### P\n", "1: warning: text outside", "1: warning: no name", "1: warning: no status", "3: warning: this task joins")
	wantFindings(t, progressOutput, "p.md", "---\na: b\n---\n"+sampleProgress, "1: rslph reads frontmatter")
	wantFindings(t, progressOutput, "p.md", "```\n"+sampleProgress+"```\n", "1: the plan is inside a code fence", "1: no tasks", "1: warning: no name", "1: warning: no status")
}

var markdownPieces = []string{"\n# ", "\n## Tasks\n", "\n### ", "\n- [ ] ", "\n```", "markdown\n", "\n---\n", "routine: x\n", "<", ">", "/", "{{", "}", "<!--", "\n==\n", "?", "\nQUESTION: ", "\n1. ",
	"\n**Files:**", "`a/b.go`", " (", ")", "\n| ", ",", "[", "](", " -> ", "Create: ", "\n<<<<<<< "}

func markdownChecker() func(*testing.T, string) {
	rules := newChecker(&project{root: "testdata/none"})
	return func(t *testing.T, data string) {
		text, _ := decodeText("f", []byte(data))
		for _, output := range outputs {
			r := report{file: "f"}
			rules.check(&r, output, readDocument(text))
			for _, f := range r.findings {
				if f.Line < 1 || f.Line > strings.Count(text, "\n")+2 {
					t.Fatalf("%q has no line for %v", text, f)
				}
			}
		}
		paths, _ := allPaths(readDocument("## Files\n- " + text))
		for _, named := range paths {
			if !isOutsideRoot(named.name()) && !filepath.IsLocal(named.name()) && runtime.GOOS != "windows" {
				t.Fatalf("%q is taken to be inside the project", named.written)
			}
		}
		if name := specName(readDocument(text).title()); name == "" || len(name) > 64 || strings.ContainsAny(name, `/\.: `) {
			t.Fatalf("%q gave the name %q", text, name)
		}
	}
}

func TestFindingsPointIntoTheFile(t *testing.T) {
	t.Parallel()
	random, check := rand.New(rand.NewPCG(1, 2)), markdownChecker()
	for range 10000 {
		check(t, randomText(random, markdownPieces...))
	}
}

func FuzzMarkdown(f *testing.F) {
	f.Add(sampleSpec)
	f.Add(sampleProgress + "  - <b>x</b> `a`\n```\n")
	f.Add("\xff\xfe#\x00 \x00a\x00")
	f.Fuzz(markdownChecker())
}
