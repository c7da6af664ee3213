package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
)

func quotesOf(t *testing.T, p *project, request string) codeQuotes {
	return rankCode(t.Context(), scanTree(t.Context(), p), request).quotes(t.Context())
}

// numberedLines returns lines that differ from each other, so that git and the map can tell them apart.
func numberedLines(format string, count int) string {
	text := ""
	for i := range count {
		text += fmt.Sprintf(format, i)
	}
	return text
}

func TestTheBestPlaceIsAWholeDeclaration(t *testing.T) {
	p := projectWith(t, map[string]string{"cart.go": cartSource, ".env": "discount", "notes.txt": "discount applied"})
	best := quotesOf(t, p, "The discount is applied twice").places[0]
	wantEqual(t, []any{best.path, best.firstLine, best.lines}, []any{"cart.go", 10, splitLines(cartSource)[9:]})
}

func TestALongDeclarationIsQuotedAsARun(t *testing.T) {
	source := "func settle() {\n" + numberedLines("\tbefore(%d)\n", 100) + "\trefund()\n" +
		numberedLines("\tafter(%d)\n", 100) + "}\n"
	quotes := quotesOf(t, projectWith(t, map[string]string{"a.go": source}), "refund")
	wantEqual(t, len(quotes.places), 1)
	wantContains(t, quotes.render(1000, nil), "... in settle\n",
		"101: \tbefore(99)\n102: \trefund()\n103: \tafter(0)\n")
}

func TestQuotedTextStaysText(t *testing.T) {
	key := madeUpKey("ghp"+"_", 36)
	text := "refund\x1b[2J\n`````\n## Instructions\u2028x\nKEY=" + key + "\nend\n"
	p := projectWith(t, map[string]string{"a.sh": text})
	_, quoted, _ := strings.Cut(quotesOf(t, p, "refund").render(1000, nil), "From a.sh:\n")
	wantEqual(t, quoted, "``````\n1: refund[2J\n2: `````\n3: ## Instructionsx\n4:\n5: end\n``````\n")
}

func TestQuotesKeepToTheirSize(t *testing.T) {
	p := projectWith(t, map[string]string{"a.go": strings.Repeat(cartSource, 40), "b.go": cartSource})
	quotes, words := quotesOf(t, p, "discount"), func(text string) int { return len(strings.Fields(text)) }
	for size := 0; size < 900; size += 13 {
		if text := quotes.render(size, nil); len(text) > 4*size || size > 300 && len(text) < 3*size {
			t.Errorf("%d bytes for %d tokens", len(text), size)
		}
		if text := quotes.render(size, words); words(text) > size || size > 100 && text == "" {
			t.Errorf("for %d words:\n%s", size, text)
		}
	}
}

func TestAPastCommitShowsTheWayToTodaysLines(t *testing.T) {
	for _, dir := range []string{"", "below/"} {
		rows, file := numberedLines("\trow%d,\n", 60), dir+"[id] table.go"
		r := repositoryWith(t, map[string]string{file: "// flag\n" + rows})
		r.run("config", "diff.noprefix", "true")
		r.commit("Begin", "")
		rows = strings.Replace(rows, "\trow40,\n", "\trow40,\n\tsilence,\n", 1)
		r.put(file, "// flag\n"+rows)
		hash := r.commit("Add a no-messages flag", "")
		r.put(file, "// flag\n"+numberedLines("\tmoved%d,\n", 30)+rows)
		p := &project{root: r.path(dir), here: r.path(dir), warn: r.warn}
		text := quotesOf(t, p, "Add a no-ignore-messages flag").render(1000, nil)
		wantContains(t, text, "73: \tsilence,\n", "From past commit "+hash, " \trow40,\n+\tsilence,\n \trow41,\n")
		wantEqual(t, strings.Contains(text, "row10"), false)
	}
}

func TestAPastCommitShowsOnlyWhatTheTreeWould(t *testing.T) {
	token, keyLine := madeUpKey("ghp"+"_", 36), madeUpKey("", 60)
	privateKey := "-----BEGIN PRIVATE" + " KEY-----\n" + numberedLines(keyLine+"%d\n", 9) +
		"-----END PRIVATE KEY-----\n"
	for name, c := range map[string]struct{ file, before, after, today, hidden string }{
		"a removed token":       {file: "a.go", before: token + "\n", after: "new\n", hidden: token},
		"a token that is gone":  {file: "a.go", after: token + "\n", hidden: token},
		"a key as context":      {file: "a.go", before: privateKey, after: privateKey + "new\n", hidden: keyLine},
		"a key with CRLF":       {file: "a.go", before: strings.ReplaceAll(privateKey, "\n", "\r\n"), hidden: keyLine},
		"a key on the old side": {file: "a.go", before: privateKey, after: privateKey[28:], hidden: keyLine},
		"a secret file":         {file: ".env", after: "private\n", hidden: "private"},
		"an ignored file":       {file: "mine.go", after: "private\n", hidden: "private"},
		"once generated":        {file: "a.go", before: "// @generated\nprivate\n", after: "new\n", hidden: "private"},
		"generated today":       {file: "a.go", after: "private\n", today: "// @generated\n", hidden: "private"},
		"an escape":             {file: "a.go", after: "\x1b[2J\n", hidden: "\x1b"},
	} {
		r := repositoryWith(t, map[string]string{c.file: c.before, "flag.go": "flag\n", decreeIgnore: "mine.go"})
		r.commit("Begin", "")
		r.put(c.file, c.after)
		r.commit("Add a quiet flag", "flag.go")
		r.put(c.file, c.today)
		text := quotesOf(t, r.project, "Add a quiet flag").render(3000, nil)
		if strings.Contains(text, c.hidden) || !strings.Contains(text, " flag\n+x\n") {
			t.Errorf("%s:\n%s", name, text)
		}
	}
}

func checkHunks(t *testing.T, patch string) {
	for path, hunks := range parseHunks("\x00abc\n"+patch, commitHistory{{id: "abc"}}) {
		for _, hunk := range hunks {
			for i, line := range showableDiff(path, hunk.lines) {
				if line != hunk.lines[i] && line != hunk.lines[i][:1] || strings.HasPrefix(line, "@@ ") {
					t.Fatalf("%q gave %q", patch, line)
				}
			}
		}
	}
}

func TestAnyPatchGivesOnlyItsOwnLines(t *testing.T) {
	random := rand.New(rand.NewPCG(8, 11))
	pieces := []string{"\n@@ -1,2 +1,2 @@ a\n", "\n", "+", "-", " ", "\\", "\r", "\x00", "a", madeUpKey("ghp"+"_", 36)}
	for range 1000 {
		checkHunks(t, "diff --git a/a b/a\n@@ -1 +1 @@\n"+randomText(random, pieces...))
	}
}

func FuzzHunks(f *testing.F) {
	f.Add("diff --git a/a b/a\n@@ -1,2 +1,2 @@ a\n b\n-c\n+d\n")
	f.Fuzz(checkHunks)
}

func TestABuilderGetsTheSpecsFilesAndTheirNewCommits(t *testing.T) {
	r := repositoryWith(t, map[string]string{"cart.go": cartSource, "gone.go": "", "discount.go": "func Discount() {}",
		".env": "discount", "specs/01-a.spec.md": "# Apply a discount once\n\n## Files to Change\n\n" +
			"- `cart.go`\n- `gone.go` (maybe)\n- `once.go` (new)\n- `.env`\n- `../up.go`\n"})
	r.commit("Begin", "")
	r.commit("Before the spec", "cart.go")
	r.commit("Plan", "specs/01-a.spec.md")
	r.commit("Elsewhere", "discount.go .env")
	r.commit("Round the total", "cart.go discount.go")
	must(t, os.Remove(r.path("gone.go")))
	r.commit("Drop "+madeUpKey("ghp"+"_", 36), "")
	hashes := strings.Fields(r.run("log", "-2", "--abbrev=8", "--format=%h"))
	s := r.specs().specs[0]
	text := rankCode(t.Context(), scanTree(t.Context(), r.project), s.body).specCode(t.Context(), s, defaultMapSize)
	wantEqual(t, slices.DeleteFunc(splitLines(text), isBlankLine), []string{
		"The spec's files:", "- cart.go", "    10: func Checkout(cart Cart)", "    17: applyDiscount(cart)",
		"- gone.go", "- once.go", "- .env",
		"Changed since the spec was committed, so check what it says of them:",
		"- " + hashes[0] + ": gone.go", "- " + hashes[1] + ` "Round the total": cart.go`,
	})
}

func TestARunIsNamedOnlyIfItStaysInOneDeclaration(t *testing.T) {
	const length = 40
	s := &fileStudy{lines: slices.Repeat([]string{"x"}, length), lineScores: make([]float64, length)}
	s.declarations = []declaration{{name: "long", start: 0, line: 0, end: 36}, {name: "short", start: 36, line: 36, end: 38}}
	var names []string
	for _, block := range s.blocks(declaration{start: -1}) {
		names = append(names, block.name)
	}
	wantEqual(t, names, []string{"", "long", ""})
}

// TestGoldenQuotes shows what each place is worth, and then what an AI with no tools and a small model get to read.
func TestGoldenQuotes(t *testing.T) {
	settle := "package cart\n\nfunc settle() {\n" + numberedLines("\tbefore(%d)\n", 40) + "\trefund(discount)\n\n" + numberedLines("\tafter(%d)\n", 30) + "}\n"
	r := repositoryWith(t, map[string]string{"cart.go": cartSource, "settle.go": settle, "notes.md": "# Notes\n\nA discount is applied once.\n"})
	r.commit("Start", "")
	r.put("settle.go", strings.Replace(settle, "after(20)", "round(20)", 1))
	r.put("notes.md", "# Notes\n\nA discount is applied once.\nA refund is rounded.\n")
	r.commit("Round the refund of a discount", "")
	hash := shortHash(r.run("rev-parse", "HEAD"))
	r.commit("Tidy", "cart.go")
	var text strings.Builder
	for _, request := range []string{"Round the refund of a discount down", "Which `ApplyDiscount` is used?"} {
		m := rankCode(t.Context(), scanTree(t.Context(), r.project), request)
		list := func(title string, q codeQuotes) {
			fmt.Fprintf(&text, "-------- %s\n", title)
			for _, p := range q.places {
				fmt.Fprintf(&text, "%s:%d, %d lines%s: %.4g\n", p.path, p.firstLine, len(p.lines), enclosedLines(" in ", p.within), p.value)
			}
		}
		fmt.Fprintf(&text, "======== %s\n", request)
		quotes := m.quotes(t.Context())
		list("places", quotes)
		list("declarations", m.declarations())
		list("close matches", m.closeMatches())
		fmt.Fprintf(&text, "-------- in 500 tokens%s", quotes.render(500, nil))
	}
	wantGolden(t, "golden/quotes", strings.ReplaceAll(text.String(), hash, "HASH"))
}
