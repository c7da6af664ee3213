package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// TestEachSentenceEndsInOneFile takes every step in a run of its own, so each also resumes.
func TestEachSentenceEndsInOneFile(t *testing.T) {
	t.Parallel()
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(31, seed))
		p := projectWith(t, map[string]string{"cart.go": "package shop\n\nfunc addToCart() {}\n"})
		var m model
		if seed%2 == 0 {
			m = &recordingModel{answer: guesses}
		}
		step := func(typed string) []planPart {
			h := guidedHost(t, p.root, "spec", typed, m)
			_ = h.converse() // stdin ends
			return h.talk.Parts
		}
		var wanted, unwanted []string
		forget := func(sentences ...string) {
			wanted, unwanted = without(wanted, sentences), append(unwanted, sentences...)
		}
		count := 0
		say := func() string {
			count++
			wanted = append(wanted, fmt.Sprintf("The cart %s no%dx.", []string{"holds", "drops `a.b`", "SHOWS"}[random.IntN(3)], count))
			return wanted[len(wanted)-1]
		}
		parts := step(say() + " " + say() + "\n")
		for range 8 {
			switch n := 1 + random.IntN(len(parts)); random.IntN(4) {
			case 0:
				parts = step(say() + "\n")
			case 1:
				unwanted = append(unwanted, "Where is the cart")
				parts = step("Where is the cart?\n")
			case 2:
				if len(wanted) > 1 {
					parts = step(fmt.Sprintf("/split\n%d,%d\n", 1+random.IntN(len(wanted)), 1+random.IntN(len(wanted))))
				}
			case 3:
				if len(parts) > 1 {
					forget(parts[n-1].Sentences...)
				}
				parts = step(fmt.Sprintf("/drop %d\n", n))
			}
		}
		ticks := ""
		for _, part := range parts {
			if len(part.Sentences) > 1 && random.IntN(2) == 0 {
				ticks += "1"
				forget(part.Sentences[1:]...)
			}
			ticks += "\n1\nIt works.\n"
		}
		step("/write\n" + ticks + "n\n")
		step("n\n" + say() + "\n")
		step("y\n")
		var files []string
		for _, s := range p.specs().specs {
			files = append(files, s.text)
		}
		all := strings.Join(files, "")
		for _, sentence := range wanted {
			if strings.Count(all, "- "+sentence+"\n") != 1 {
				t.Fatalf("seed %d: %q is not once in:\n%s", seed, sentence, all)
			}
		}
		for _, text := range append(unwanted, "Guess") {
			if strings.Contains(all, strings.TrimSuffix(text, ".")) {
				t.Fatalf("seed %d: %q is in:\n%s", seed, text, all)
			}
		}
	}
}

func TestEveryPlanWorksWithNoModel(t *testing.T) {
	s := newSandbox(t)
	s.write(".decree/plans/own.md", "Like this.\n\n## Why\nA paragraph.\n\n## Design\n### Data\nThe tables.\n\n## Acceptance\n- [ ] {a check}\n")
	s.write("go.mod", "module shop\n")
	s.write("login.go", "package main\n\nfunc login() {}\n")
	const request = "# Add login\n\nIt goes in login.go. See this:\n\n```go\n## no heading\n\nlogin()\n```\n"
	for _, plan := range append(slices.Clone(builtinPlans), "own") {
		s.run(request, "plan", plan, "-", "--yes", "--force").want(0, "using no AI", "--agent embedded", "Next: ")
	}
	wantEqual(t, s.run("", "check", "--paths").want(0).stdout, "")
	wantContains(t, s.read(loginSpec), "- It goes in login.go.\n", "\n  ## no heading\n", "- `login.go`", "- `go test ./...`\n")
	wantContains(t, s.read("progress.md"), "- [ ] It goes in login.go. (verify: ")

	s.run("Where is the login?\nLog each login\n/write\n\n1\nA line is logged.\nAudits.\n\ny\n", "plan", "own").want(0, "3: func login()")
	wantContains(t, s.read(s.glob("specs/*log-each*")[0]), "## Why\n\n- Audits.\n\n## Design\n\n### Data\n", "## Acceptance\n\n- [ ] A line is logged.\n")
	s.run("", "plan", "--revise=1", "--yes", "--force", "--agent=embedded", "-m", "Title it B").want(0, "+# B")
	s.run("", "plan", "--revise=1", "--yes", "--force", "-m", "Use tokens").want(0, `go under "## Amendments"`, "+- Use tokens")
	s.run("", "plan", "spec", "--yes", "--agent=embedded", "-m", "Can you add logout?").want(0, "-add-logout.spec.md")
}

func TestTitlesComeFromTheRequest(t *testing.T) {
	for request, want := range map[string]string{
		"fix(api): retry on 503. Then log it": "Retry on 503", "Please add `--json`": "Add `--json`", "\n# Add login\nText": "Add login", "?": "Untitled",
	} {
		wantEqual(t, titleOf(request), want)
	}
}

// checkSentences holds that no letter or digit of a message is lost, outside its comments and the markers of lists.
func checkSentences(t *testing.T, message string) {
	letters := func(text string) string { return strings.Join(lowerWords(printable(text)), "") }
	if !strings.Contains(message, "<!--") && !strings.Contains(message, "[x]") && !strings.Contains(message, "[X]") {
		wantEqual(t, letters(strings.Join(sentencesOf(message), " ")), letters(message))
	}
}

func TestNoWordOfAMessageIsLost(t *testing.T) {
	random := rand.New(rand.NewPCG(31, 1))
	for range 5000 {
		checkSentences(t, randomText(random, ". ", "\n```\n", "\n- ", "\n> ", "\n---\n", "e.g. ", "。", "\n    "))
	}
}

func FuzzSentences(f *testing.F) {
	f.Add("One. Two\n\n```\ncode\n```\n- three")
	f.Fuzz(checkSentences)
}
