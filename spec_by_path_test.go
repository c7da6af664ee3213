package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestTheFinishingCommitIsTheLatestToMarkASpec(t *testing.T) {
	t.Parallel()
	s, git := sandboxWithGit(t)
	s.write(loginSpec, plannedSpec("Login", "", "`a.go`"))
	git.commit("Start", "a.go")
	s.run("", "done", "1").want(0)
	git.commit("Too early", "")
	s.write(loginSpec, plannedSpec("Login", "", "`a.go`"))
	git.commit("Undo", "")
	s.run("", "done", "1").want(0)
	built := git.commit("Build", "")
	git.commit("Edit", "a.go "+loginSpec)
	s.run("", "status", "a.go").want(0, "commit "+built)
}

// The quick test in specsNaming must never lose a spec that the close reading would find.
func TestMayNameLosesNoSpec(t *testing.T) {
	t.Parallel()
	random, p := rand.New(rand.NewPCG(3, 9)), &project{root: t.TempDir()}
	someOf := func(parts ...string) string {
		var steps []string
		for range 1 + random.IntN(3) {
			steps = append(steps, parts[random.IntN(len(parts))])
		}
		return strings.Join(steps, "/")
	}
	named := 0
	for range 3000 {
		form := []string{"`%s`", "%s: more", "`%s/` (new)", "**%s**", "`./%s`"}[random.IntN(5)]
		item := fmt.Sprintf(form, someOf("src", "lib", "a.go", "*", "**", "*.go", "a*", "?.go", "..."))
		s, wanted := newSpec(loginSpec, "## Files to Change\n\n- "+item+"\n"), someOf("src", "lib", "a.go")
		overlaps := func(n namedPath) bool {
			want := covers(n.name(), wanted) || isWithin(wanted, n.name())
			wantEqual(t, []any{item, wanted, len(newWantedPaths([]string{wanted}).overlapping(n.name())) > 0}, []any{item, wanted, want})
			return want
		}
		if slices.ContainsFunc(newPathChecker(p, []*spec{s}).pathsOf(s), overlaps) {
			named++
			if !s.mayName(wanted) {
				t.Fatalf("%s names %s, and was passed over", item, wanted)
			}
		}
	}
	wantEqual(t, named > 100, true)
}

// BenchmarkDecisions has 1,000 specs, each finished by a commit of its own.
func BenchmarkDecisions(b *testing.B) {
	s, git := sandboxWithGit(b)
	body := "\n## Requirements\n\n" + strings.Repeat("- The `login` command must refuse a wrong password.\n", 32)
	var stream strings.Builder
	for i := range 1000 {
		code, name := fmt.Sprintf("src/part%d.go", i%200), fmt.Sprintf("specs/%04d-a-change.spec.md", i+1)
		text := plannedSpec("A change", "", "`"+code+"`") + body
		stream.WriteString(commitOn("main", inlineFile(name, text)))
		done := readDocument(text).withField("status", "done").text
		stream.WriteString(commitOn("main", inlineFile(name, done)+inlineFile(code, fmt.Sprintln("package login //", i))))
	}
	git.fastImport(stream.String())
	git.run("reset", "-q", "--hard")
	b.Run("prompt", func(b *testing.B) {
		const request = "Let the login command in part7.go accept a wrong password once"
		s.run("", "plan", "--print-prompt", "-m", request).want(0, decisionsHeading)
		prompt, codeMap := s.runner("plan", "--print-prompt"), s.runner("map", "-m", request)
		reportRatio(b, "x-parts", s.runner("plan", "--print-prompt", "-m", request), func() { prompt(); codeMap() })
	})
	b.Run("status", func(b *testing.B) {
		status := s.runner("status")
		reportRatio(b, "x-parts", s.runner("status", "src/part7.go"), func() { status(); git.run("log", "--", "src/part7.go") })
	})
}
