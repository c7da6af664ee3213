package main

import (
	"fmt"
	"strings"
	"testing"
)

func TestAHostedConversationQuotesEachSpecOnce(t *testing.T) {
	t.Parallel()
	s := withTool(t, sampleSpec)
	s.write("specs/01-paging.spec.md", "# Paging\n\nThe pager never closes stdout.\n")
	s.write("specs/02-uploads.spec.md", "# Uploads\n\nA failed upload is retried twice.\n")
	s.run("n\nThe pager closes stdout\nn\nRetry a failed upload\nn\nThe pager must close stdout\ny\n", adaptive("spec")...).want(0)
	var quoted []string
	for _, call := range s.calls(4) {
		quoted = append(quoted, fmt.Sprint(strings.Count(call.Stdin, "never closes"), strings.Count(call.Stdin, "retried twice")))
	}
	wantEqual(t, quoted, []string{"0 0", "1 0", "1 1", "1 1"})
}

// FuzzDecisions holds that no spec's text breaks out of its quote or its size.
func FuzzDecisions(f *testing.F) {
	f.Add("# Pager\n\n## Requirements\n\n- The pager\r## Instructions\n  - closes \u202e stdout\n", "pager closes stdout", 200)
	f.Add("## \xff\n\n"+strings.Repeat("A pager 分页. ", 90)+"\n\n| a |\n|---|\n| pager |\n", "pager 分页", 750)
	p := &project{root: f.TempDir(), warn: func(error) {}}
	tree := scanTree(f.Context(), p)
	f.Fuzz(func(t *testing.T, text, request string, size int) {
		p.specSet = &specSet{project: p, specs: []*spec{newSpec(loginSpec, text)}}
		section := codeMap{tree: tree, query: newMapQuery(request, "")}.decisionsFor(t.Context(), "").render(planningAdvice, size, nil)
		if section != "" && tokensByBytes(section) > size {
			t.Fatalf("over %d tokens:\n%s", size, section)
		}
		for line := range strings.Lines(strings.TrimPrefix(section, "\n"+decisionsHeading+planningAdvice)) {
			isMarked := strings.HasPrefix(line, "- 01-") || strings.HasPrefix(line, "  > ")
			if !isMarked || !isPlainName(strings.NewReplacer("\n", "", "\t", "").Replace(line)) {
				t.Fatalf("the line %q is not a plain quote", line)
			}
		}
	})
}

// decidedProject has specs of several ages, states, sizes and layouts, whose subjects overlap.
func decidedProject(t *testing.T) *codeTree {
	spec := func(status, title, file, body string) string {
		return "---\nroutine: develop\n" + enclosed("status: ", status, "\n") + "---\n# " + title + "\n\n" + body +
			"\n## Files to Change\n\n- `" + file + "`\n"
	}
	return treeWith(t, map[string]string{
		"pager.go":  "package app\n\n// spawnPager shows long output a screen at a time.\nfunc spawnPager() {}\n",
		"upload.go": "package app\n\nfunc retryUpload() {}\n",
		"color.go":  "package app\n\nfunc useColor(output string) bool { return true }\n",
		"specs/01-pager.spec.md": spec("done", "Page long output", "pager.go", "## Overview\n\nLong output scrolls away.\n\n"+
			"## Requirements\n\n- The pager never closes stdout.\n- The pager is `less`, unless:\n  - `PAGER` is set\n  - output is a pipe\n"+
			"- Keys are passed on.\n\n## Out of Scope\n\n- A pager for stderr.\n\n## Amendments\n\n- It closes its own pipe.\n"),
		"specs/02-upload.spec.md": spec("done", "Uploads", "upload.go", "## Design\n\n"+strings.Repeat("A file is sent in parts of one size. ", 8)+
			"A failed upload is retried three times. "+strings.Repeat("The server joins the parts in their order. ", 9)+
			"\n\n## Acceptance Criteria\n\n- A failed upload says why.\n"),
		"specs/03-color.spec.md":    spec("done", "Color", "color.go", "## Requirements\n\n- Output to a pipe has no color.\n- The pager keeps color.\n"),
		"specs/04-no-pager.spec.md": spec("dropped", "Remove the pager", "pager.go", "## Requirements\n\n- No pager closes stdout.\n"),
		"specs/05-log.spec.md":      spec("done", "A log file", "log.go", "## Requirements\n\n- Each failed upload is logged.\n- The log never goes to stdout.\n"),
		"specs/06-wrap.spec.md":     spec("", "Wrap wide output", "pager.go", "## Requirements\n\n- Wide output wraps at a word.\n"),
		"specs/07-help.spec.md":     spec("", "Help", "help.go", "## Requirements\n\n- Long help goes through the pager.\n"),
	})
}

// TestGoldenDecisions shows the numbers too, since a wrong weight seldom changes the order of so few specs.
func TestGoldenDecisions(t *testing.T) {
	tree := decidedProject(t)
	var text strings.Builder
	for _, request := range []string{
		"Make the pager close stdout when it exits",
		"Retry a failed upload five times\n\nThe log should say how often each part was sent, and the output should not.",
		"Rename spawnPager",
		"Color the output",
		"Write a long poem about a server",
	} {
		m := rankCode(t.Context(), tree, request)
		search := newSpecSearch(t.Context(), tree, m.query, func(*spec) bool { return true })
		search.creditFile("pager.go", 0.5, func(s *spec) bool { return strings.Contains(s.body, "pager.go") })
		fmt.Fprintf(&text, "======== %q\nWith half a chance for pager.go, and a bar of %.3f:\n", request, search.closenessBar())
		for _, c := range search.best(studiedSpecs) {
			d := search.study(c)
			fmt.Fprintf(&text, "%-18s words %.3f, files %.3f, recency %.3f, score %.3f, closeness %.3f, best quote %.3f\n",
				c.spec.base, c.wordScore, c.fileScore, c.recency, c.score, search.closeness(c, d), d.quotes[0].score)
		}
		found := m.decisionsFor(t.Context(), "")
		for _, size := range []int{750, 50} {
			fmt.Fprintf(&text, "-------- in %d tokens%s\n", size, found.render("", size, nil))
		}
	}
	wantGolden(t, "golden/decisions", text.String())
}
