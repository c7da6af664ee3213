package main

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestPartsOfADocument(t *testing.T) {
	d := readDocument("---\n# why\ntags:\n- a\n\n- b\n\n\"Owner\": x # me\n---\nTitle\n===\n\n## \x1b[1mOne\x1b[0m\n" +
		"- [x] an item\n  that wraps\n  - nested\n\n```sh\n# no heading\n\n- no item\n```\n### Sub\n| a | b |\n-|-\n## Two\nText\n")
	var fields, sections, blocks []string
	for _, key := range d.keys() {
		fields = append(fields, d.at(key.span), d.at(d.value(key.text).span))
	}
	for _, s := range d.sections()[2:] {
		sections = append(sections, d.at(s.span))
	}
	for _, b := range d.blocks() {
		blocks = append(blocks, b.section+"/"+"PHIRC"[b.kind:b.kind+1]+":"+b.content)
	}
	wantEqual(t, fields, []string{"tags", "- a\n\n- b", "\"Owner\"", "x"})
	wantEqual(t, []any{d.title(), d.sectionNames(), d.value("owner").scalar()}, []any{"Title", []string{"One", "Two"}, "x"})
	wantEqual(t, sections, []string{"### Sub\n| a | b |\n-|-\n", "## Two\nText\n"})
	wantEqual(t, blocks, []string{
		"/H:Title", "Title/H:One", "One/I:an item that wraps", "One/I:nested", "One/C:", "One/H:Sub", "Sub/R:| a | b |",
		"Sub/H:Two", "Two/P:Text",
	})
}

func TestSettingAField(t *testing.T) {
	for text, want := range map[string]string{
		"# T\n":                                 "---\nstatus: done\n---\n# T\n",
		"---\n\n# A rule\n":                     "---\nstatus: done\n---\n---\n\n# A rule\n",
		"---\n---\n":                            "---\nstatus: done\n---\n",
		"---\na: 1\n...":                        "---\na: 1\nstatus: done\n...",
		"---\nStatus: 'a # b'  # c\nz:\n---\n":  "---\nStatus: done  # c\nz:\n---\n",
		"---\nstatus:\n  - a\n# c\n---\n":       "---\nstatus: done\n# c\n---\n",
		"---\n  a: 1\n---\n":                    "---\n  a: 1\n  status: done\n---\n",
		"---\n{a: 1, b} # c\n---\n":             "---\n{a: 1, b, status: done} # c\n---\n",
		"---\nstatus: # why\n  open # c\n---\n": "---\nstatus: # why\n  done # c\n---\n",
		"---\na: [1\n---\n":                     "---\na: [1\n---\n",
		"---\na: |\n  status: x\n---\n":         "---\na: |\n  status: x\nstatus: done\n---\n",
	} {
		wantEqual(t, readDocument(text).withField("status", "done").text, want)
	}
}

// checkDocument holds that the parts of any text print back to the byte, and that an edit of one leaves the rest alone.
func checkDocument(t *testing.T, text string) {
	d := readDocument(text)
	printed, inCode := d.head(), map[int]bool{}
	for line := range d.lines() {
		if line.start != len(printed) || line.code && line.level > 0 {
			t.Fatalf("%q has the line %+v", text, line)
		}
		printed += d.at(line.span)
		inCode[line.start] = line.code
	}
	if printed != text {
		t.Fatalf("%q prints as %q", text, printed)
	}
	blocks, end := d.blocks(), len(d.head())
	for _, b := range blocks {
		if b.start < end || b.end <= b.start || inCode[b.start] != (b.kind == codeBlock) {
			t.Fatalf("%q has the block %+v", text, b)
		}
		end = b.end
	}
	texts := func(d document) (texts []string) {
		for _, b := range d.blocks() {
			texts = append(texts, d.at(b.span))
		}
		return texts
	}
	for i, b := range blocks[:min(len(blocks), 50)] {
		if strings.HasPrefix(d.at(b.span), "- item\n") && b.kind == itemBlock && b.end == b.first.end && d.fault == nil {
			want := slices.Replace(texts(d), i, i+1, "- NEW\n")
			wantEqual(t, texts(d.replace(b.span, "- NEW\n")), want)
		}
	}
	if d.fault != nil {
		return
	}
	edited := d.withField("zz", "1")
	if d.value("zz") == nil && d.head() != "" && len(d.keys()) > 0 && edited.withoutField("zz").text != text {
		t.Fatalf("%q does not come back from %q", text, edited.text)
	}
	if edited.body != d.body || edited.value("zz").scalar() != "1" {
		t.Fatalf("%q became %q", text, edited.text)
	}
}

func TestDocumentProperties(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 20))
	pieces := append([]string{"\n- item\n", "\n| a |", "\n~~~\n", "zz: [a]\n", "\x1b[1m", "\n\n"}, markdownPieces...)
	for i := range 10000 {
		checkDocument(t, strings.Repeat("---\n", i%2)+randomText(random, pieces...))
	}
}

func FuzzDocument(f *testing.F) {
	f.Add(sampleSpec + "- a\n  b\n```\n# c\n```\n| d |\n")
	f.Fuzz(checkDocument)
}

func TestALoneBacktickHidesNoText(t *testing.T) {
	wantEqual(t, withoutCodeSpans("a `b` c ` d"), "a \u00b7 c ` d")
}

// blockOutline has a letter for each block's kind, after one dot for each list item that it is in.
func blockOutline(text string) string {
	var outline []string
	for _, b := range bodyOnly(text).blocks() {
		outline = append(outline, strings.Repeat(".", b.first.depth)+"PHIRC"[b.kind:b.kind+1]+b.content)
	}
	return strings.Join(outline, " ")
}

func TestBlocksAreCommonMarks(t *testing.T) {
	for text, want := range map[string]string{
		"- ```\n  - a\n  ```\n- b":       ".C .Ib",
		"- a\n  ```\n- b":                ".Ia .C .Ib",
		"```\n    ```\n- a\n```\n- b":    "C .Ib",
		"````\n```\n- a\n```\n````\n- b": "C .Ib",
		"~~~\n```\n- a\n~~~\n- b":        "C .Ib",
		"- a\n  b\n---\n- c":             ".Ia b .Ic",
		"a\n    ---\nb":                  "Pa --- b", "- a\n===": ".Ia ===", "> a\n> ---": "Pa", "- a\n  ---": ".Ia", "> a\n> # b": "Pa P# b", "- # a": ".P# a",
		"```\n``` x\n- a\n```\n- b": "C .Ib", "    <!--\n- a": "C .Ia", "a\n\n--\n\n+++\n\nb": "Pa P-- P+++ Pb", "a | b\n| |": "Pa | b | |",
		"a | b\n-x | -": "Pa | b -x | -", "a\n|-|": "Pa |-|", "    > - a": "C", "-\n  a": ".I .Pa", "a\n*\nb": "Pa * b", "a\n1. \nb": "Pa 1. b",
		"-      a\n  b": ".C .Pb", "-   \n  a": ".I .Pa",
		"> a\n    > b": "Pa > b", "- a\n > b": ".Ia Pb", "a | b\n: | :": "Pa | b : | :", "a\n    ===": "Pa ===",
		"a\nb\n---":                           "Ha b",
		"- a\nlazy\n\n  more\n\n    - b\nc":   ".Ia lazy .Pmore ..Ib c",
		"a\n2. b\n1. c":                       "Pa 2. b .Ic",
		"    - a\n\n- b\n\n      - c":         "C .Ib .C",
		"-\ta\n\t- b\n* * *\n- - c":           ".Ia ..Ib ..Ic",
		"> # a\n> - b\n\n# c":                 "P# a .Ib Hc",
		"x\na | b\n:-|-\nc | d\n\ne | f":      "Px Ra | b Rc | d Pe | f",
		"| a | b |\n|---|\n":                  "P| a | b | |---|",
		"<!--\n- a\n\n-->\n- b\n- <!-- c -->": ".Ib",
	} {
		if got := blockOutline(text); got != want {
			t.Errorf("%q is %q, not %q", text, got, want)
		}
	}
}

// randomFrontmatter has the keys k0 to k3 in every form that the parser takes, and numbered comments.
func randomFrontmatter(random *rand.Rand) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	var entries []string
	isFlow := random.IntN(3) == 0
	for i := range 1 + random.IntN(4) {
		key := pick("k%d", "'k%d'", `"K%d"`, "k%d ")
		value := pick(": x", ":", ": 'a # b'", `: "a"`, ": [1, 2]", ": [1, #C\n  2]", ": {a: b}", ": two\n  lines", ": #C\n  #C\n  x",
			": \"two\n  lines\"", ": ~", ": []")
		if !isFlow && random.IntN(3) == 0 {
			value = pick(":\n- a #C\n#C\n- b", ":\n  - a\n  -", ":\n  a: b #C\n  c:", ": | #C\n  a\n\n  b\n", ": >-\n  a\n", ": |+\n  a\n\n", ": |\n")
		} else if isFlow && random.IntN(8) == 0 {
			value = ""
		}
		entries = append(entries, fmt.Sprintf(key, i)+value)
	}
	text := ""
	for _, entry := range entries {
		switch {
		case isFlow:
			text += entry + pick(" , ", " ,\n ", " #C\n , ")
		case strings.HasSuffix(entry, "\n"):
			text += entry
		default:
			text += entry + pick("\n", " #C\n", "\n\n#C\n")
		}
	}
	if isFlow {
		text = "{" + text + pick("}\n", "z: 1} #C\n")
	}
	indent := pick("", "", "  ")
	text = indent + strings.ReplaceAll(strings.TrimSuffix(pick("", "#C\n")+text, "\n"), "\n", "\n"+indent) + "\n"
	for i := 0; strings.Contains(text, "#C"); i++ {
		text = strings.Replace(text, "#C", fmt.Sprintf("# note %d.", i), 1)
	}
	return "---\n" + text + "---\n# Title\n"
}

func TestSettingAKeyChangesOneValueAndKeepsEveryComment(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 29))
	values := func(d document) map[string]string {
		if d.fault != nil {
			t.Fatalf("%v in:\n%s", d.fault, d.text)
		}
		all := map[string]string{}
		for _, key := range d.keys() {
			all[strings.ToLower(key.text)] = d.value(key.text).flowText()
		}
		return all
	}
	for range 20000 {
		d, key := readDocument(randomFrontmatter(random)), fmt.Sprint("k", random.IntN(5))
		want, edited := values(d), d.withField(key, "done")
		want[key] = "done"
		if !maps.Equal(values(edited), want) || edited.body != d.body || len(edited.fields.comments) < len(d.fields.comments) {
			t.Fatalf("setting %s in\n%s\ngave\n%s", key, d.text, edited.text)
		}
		for i := range strings.Count(d.text, "# note") {
			wantContains(t, edited.text, fmt.Sprintf("# note %d.", i))
		}
		delete(want, key)
		if removed := d.withoutField(key); !maps.Equal(values(removed), want) && !strings.Contains(d.text, "|+") {
			t.Fatalf("removing %s from\n%s\ngave\n%s", key, d.text, removed.text)
		}
	}
}
