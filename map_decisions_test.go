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
