package main

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
)

var (
	specShape     = replyShape{sections: templateSections(planTemplate{text: builtinText("spec")})}
	progressShape = replyShape{progress: true, single: true}
)

func TestFilesInAReply(t *testing.T) {
	const head, two = "---\nroutine: 'a'\n---\n", "# Two\n## Overview\nText\n"
	const one = "# One\n\n## Overview\n\n```sh\n# comment\nls\n```\n\n## B\n\n```\nbare\n```\n"
	both, headed := []draft{newDraft("", one), newDraft("", two)}, []draft{newDraft(head, one), newDraft(head, two)}
	for reply, want := range map[string][]draft{
		"Sure:\n\n" + one + "\n---\n\n" + two: both,
		"```markdown\n" + one + "```\nAnd:\n```md\n" + two + "```\nThen run:\n```\ndecree check\n```":                                     both,
		"```\n" + one + "```\n\nSecond:\n\n```\n" + two + "```\n":                                                                         both,
		"````markdown title=\"a\"\n<!-- 01-a.spec.md -->\n" + one + "````\n```markdown\n" + two + "```":                                   both,
		"markdown\nCopy code\n" + one + "\nmarkdown\nCopy code\n" + two:                                                                   both,
		"# Plan\n\nI propose two.\n\n" + head + one + "\n**specs/02-two.spec.md**\n\n" + head + two + "\nLet me know. Should I split it?": headed,
		"# Plan\n\n---\n\n## Spec 1\n```markdown\n" + head + one + "```\n## Spec 2\n```markdown\n" + head + two + "```":                   headed,
		one + "```markdown\n# Example\n```\n":                                                                                             {newDraft("", one+"```markdown\n# Example\n```\n")},
		"1. The spec:\n   ```markdown\n   # Two\n   ## Overview\n   Text\n   ```\n":                                                       {newDraft("", two)},
		"#\u00a0Two\r\n##\u00a0Overview\r\nText\r\n":                                                                                      {newDraft("", two)},
		"Should I?\n# Draft\n## Overview\nNo\n</think>\n" + two:                                                                           {newDraft("", two)},
		"Thinking...\n```\n# Draft\n## Overview\nNo\n...done thinking.\n\n" + two:                                                         {newDraft("", two)},
		two + "Strip `<think>` and:\n```\n<think>\n```\n":                                                                                 {newDraft("", two+"Strip `<think>` and:\n```\n<think>\n```\n")},
		"````\n" + head + two + "\n# Notes\n\n---\nNote: a\n---\n## Overview\nMore\n````":                                                 {newDraft(head, two+"\n# Notes\n\n---\nNote: a\n---\n## Overview\nMore\n")},
		"```\n" + two + "# Notes\nMore\n```":                                                                                              {newDraft("", two+"# Notes\nMore\n")},
		"# Plan\n## Overview\nTwo specs.\n```yaml\n" + head + one + "```\n\n```\nspecs/02-two.spec.md\n" + head + two + "```":             headed,
		"```\n" + two + "```\nThen run\n```\ndecree check\n```":                                                                           {newDraft("", two)},
		"```\n" + two + "```\n\nok\n```\n## More\nText\n```":                                                                              {newDraft("", two+"```\n\nok\n```\n## More\nText\n")},
		two + "Wrong\n\nHere is the corrected version:\n\n" + two + "\nHope this helps!":                                                  {newDraft("", two)},
		two + "```\na\n</think>\n```\n":                                                                                                   {newDraft("", two+"```\na\n</think>\n```\n")},
		builtinText("spec"):                                                                                                               nil,
		head + two + "\n```markdown\n" + head + two + "```\n":                                                                             {newDraft(head, two)},
		"Here is the plan.": nil,
		"# Login plan\n\nI read it.\n\nWhich database?\n- SQLite: a file\n- Postgres: a server\n": nil,
		"# Statement of Work: Login\n## Overview\nSign in.\n## Scope\nA form.\n":                  nil,
	} {
		if got := specShape.parse(reply).drafts; !reflect.DeepEqual(documentsOf(got), documentsOf(want)) {
			t.Errorf("%q\ngave %#v\nwant %#v", reply, got, want)
		}
	}
	for _, preamble := range []string{"Done.\n\n---\n\n", "## Assumptions\n\n- SQLite\n\n", "I assumed SQLite.\n---\n", "# Plan\nIt follows.\n"} {
		wantEqual(t, documentsOf(progressShape.parse(preamble+sampleProgress+"\n---\nLet me know what to change.").drafts), []document{bodyOnly(sampleProgress)})
	}
}

func TestRevisedSpecsInAReply(t *testing.T) {
	const head, body = "---\n# a comment\nowner: 'a'\ntags:\n  - a\nroutine: build\n---\n", "<!-- SPDX -->\n> Draft\n\n# One\n\n## Notes\n\nText\n\nI have timed it.\n"
	r := &revision{text: head + body, file: readDocument(head + body)}
	shape := replyShape{single: true, original: r.text, sections: r.file.sectionNames()}
	changed := strings.Replace(body, "Text", "New", 1)
	for reply, want := range map[string]string{
		head + changed:                       head + changed,
		"````\n" + head + changed + "````\n": head + changed,
		changed + "\nLet me know.":           head + changed,
		"````\n" + changed + "````\n````\n# Other\n## Notes\nOther\n````": head + changed,
		"---\nowner: a\nroutine: develop\n---\n" + body:                   head + body,
		"---\nowner: b\ntags: [a, b]\nroutine: docs\n---\n" + body:        "---\n# a comment\nowner: b\ntags: [a, b]\nroutine: docs\n---\n" + body,
		"# One\n\n## Notes\n\nNew\n\n... (rest unchanged)\n":              "",
		"# Error\n\nRate limit reached.":                                  "",
	} {
		got := ""
		for _, d := range shape.parse(reply).drafts {
			got += r.mergeFrontmatter(quietJob, d, nil).head() + r.mergeBody(d)
		}
		wantEqual(t, got, want)
	}
	wantEqual(t, r.mergeFrontmatter(quietJob, newDraft("---\nroutine: build\n---\n", ""), r.partsNamedIn("Remove the owner field")).head(), strings.Replace(head, "owner: 'a'\n", "", 1))
}

// randomSpec has the things that a wrapper can be confused with: bare and named fences, rules, and lines like labels.
func randomSpec(random *rand.Rand, number int) string {
	blocks := []string{
		"Users sign in.", "- One point.\n- Another, is it?", "Run this:\n```\nmake test\n```", "The output is\n```\nok\n\n# done\n```",
		"```sh\n# a comment\nls\n```", "~~~\nx = 1\n~~~", "For example\n```go\nf()\n```\nand no more.", "File names stay until `version 3`",
		"### Details\n\n| a | b |\n|---|---|", "界 é 🙂", "Above.\n\n---\n\nBelow.", "Keep `specs/01-a.spec.md`", "```markdown\n# An example\n```",
	}
	text := fmt.Sprintf("# Spec %d\n", number)
	for _, section := range specShape.sections[:1+random.IntN(4)] {
		text += "\n## " + section + "\n\nFirst.\n"
		for range random.IntN(3) {
			text += "\n" + blocks[random.IntN(len(blocks))] + "\n"
		}
	}
	return text
}

func TestWrappedSpecsComeBackWholeOrNotAtAll(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 10))
	pick := func(texts ...string) string { return texts[random.IntN(len(texts))] }
	for range 600 {
		fence, head := pick("", "```", "````", "~~~"), pick("", "---\nroutine: develop\n---\n")
		reply := pick("", "Here is the plan.\n\n", "<think>\n# No\n## Overview\nOr?\n```\n</think>\nSure:\n")
		var specs []string
		for i := range 1 + random.IntN(3) {
			specs = append(specs, randomSpec(random, i))
			reply += pick("", "\n", "\nThe next one:\n\n", fmt.Sprintf("\n**specs/0%d-a.spec.md**\n", i))
			if fence == "" {
				reply += "\n" + head + specs[i]
			} else {
				reply += fence + pick("", "markdown") + "\n" + head + specs[i] + fence + "\n"
			}
		}
		reply += pick("", "\nLet me know what to change.\n")
		var got []string
		for _, d := range specShape.parse(reply).drafts {
			got = append(got, d.body)
		}
		if strings.Join(got, "\x00") != strings.Join(specs, "\x00") {
			t.Fatalf("%s\ngave %q", reply, got)
		}
		for end := 0; fence != "" && end < len(reply); {
			end += strings.IndexByte(reply[end:], '\n') + 1
			// Cut right after a bare fence like its wrapper, a reply is byte for byte a whole one with a shorter spec.
			looksWhole := strings.HasSuffix(reply[:end], "\n"+fence+"\n") && len(fence) == 3
			for i, d := range specShape.parse(reply[:end]).drafts {
				if d.body != specs[i] && !looksWhole {
					t.Fatalf("%s\ngave the part %q", reply[:end], d.body)
				}
			}
		}
	}
}

func TestWhatATerminalWouldShow(t *testing.T) {
	for text, want := range map[string]string{
		"a tab\x1b[3D\x1b[Ktable": "a table", "10%\r100%": "100%", "ab\bc": "ac", "\x1b[?25l\x1b[1;31mred\x1b[m": "red",
		"⠋ \x1b[2K\x1b[1Gtext": "text", "abc\x1b[9D\x1b[Cx": "axc", "end\x1b[": "end",
	} {
		wantEqual(t, asShown(text), want+"\n")
	}
}

func TestRequestsForCode(t *testing.T) {
	wantEqual(t, specShape.parse("I must look. Is that fine?\nREAD: a/b.go\n- `READ: c d.go:10-20`\n**READ:** `e.go`:7\n").reads,
		[]codeRequest{{path: "a/b.go"}, {path: "c d.go", from: 10, to: 20}, {path: "e.go", from: 7}})
	wantEqual(t, specShape.parse(sampleSpec+"READ: a.go\n").reads, []codeRequest(nil))
}

func TestFrontmatterIsKeptAsWritten(t *testing.T) {
	const own = "# why\ntags: [1, 2]\nlabels:\n  - a\n\n  - b\nowner: 'a: b'\n"
	j := job{project: &project{root: t.TempDir()}, template: planTemplate{output: specsOutput}}
	finished := func(fields string) string {
		return withOwnFields(j, specShape.parse("---\n" + fields + "---\n# T\n## Overview\nText\n").drafts[0].document).head()
	}
	wantEqual(t, finished("routine: x # mine\n"+own), "---\nroutine: develop # mine\n"+own+"---\n")
	wantEqual(t, finished(own), "---\n"+own+"routine: develop\n---\n")
	j.template.output = inboxOutput
	wantEqual(t, finished("id: forged\ntarget: a\n"), "---\ntarget: a\ntype: task\nroutine: develop\n---\n")
}

var quietJob = job{project: &project{warn: func(error) {}}}

func TestAKeyGoesOnlyWhenAskedFor(t *testing.T) {
	r := &revision{file: readDocument("---\nstatus: open\n---\n")}
	for said, want := range map[string]bool{
		"remove the status field": true, "Add a test. Remove the `status` field.": true, "Do not remove the status field.": false,
		"remove the status": false, "remove the status code check": false, "Remove the status field of the reply": false,
	} {
		wantEqual(t, []any{said, r.partsNamedIn(said) != nil}, []any{said, want})
	}
}

func TestParseQuestions(t *testing.T) {
	want := []agentQuestion{
		{Question: "Which database?", Options: []agentOption{{Label: "SQLite", Description: "one file"}, {Label: "Postgres"}}},
		{Question: "Which platforms", MultiSelect: true},
	}
	before, got := parseQuestions("Is this right? Well.\n**QUESTION 1:** Which database?\n\na) SQLite: one file\nb) Postgres\nQUESTION (several): Which platforms\nThanks.\n- no option", false)
	wantEqual(t, []any{before, got}, []any{"Is this right? Well.\n", want})
	_, got = parseQuestions(formatQuestions(want), false)
	wantEqual(t, got, want)
	_, got = parseQuestions("See /a?b=c and `x ? y`.\n```\nwhy?\n```\n- 用哪个数据库？", true)
	wantEqual(t, got, []agentQuestion{{Question: "用哪个数据库？"}})
	_, got = parseQuestions("1. Add a\n   migration?\n   - Yes\n2. Platforms - name the targets.\n\nThanks.", true)
	wantEqual(t, got, []agentQuestion{
		{Question: "Add a migration?", Options: []agentOption{{Label: "Yes"}}}, {Question: "Platforms - name the targets."},
	})
	_, got = parseQuestions("# Spec\n## Open\nQUESTION: for the builder\n## Next\n", false)
	wantEqual(t, got, []agentQuestion(nil))

	asked := questionIdentity(want[0])
	other := questionIdentity(agentQuestion{Question: want[0].Question, Options: []agentOption{{Label: "Redis"}}})
	wantEqual(t, []bool{isSameQuestion(asked, "which database?"), isSameQuestion(asked, other)}, []bool{true, false})
}

func TestApproval(t *testing.T) {
	for message, want := range map[string]bool{
		"y": true, "Looks good to me!": true, "OK, go ahead": true, "да": true, "好的。": true,
		"yes but use SQLite": false, "ok?": false, "not good": false, "it is": false, "write tests": false,
	} {
		if isApproval(message) != want {
			t.Errorf("isApproval(%q) is not %t", message, want)
		}
	}
}

func TestRemarksAreShownButNoFileQuestionOrThought(t *testing.T) {
	for reply, want := range map[string]string{
		"Quite so.\n- a\n## b\n" + sampleSpec:                     "Quite so.\n- a\n## b\n",
		"It fails:\n```\nx\n```\nTwo routes.\nQUESTION: Which?\n": "It fails:\n```\nx\n```\nTwo routes.\n",
		"<think>\nHm.\n</think>\nHere.\n" + sampleSpec:            "Here.\n",
	} {
		c := typedConsole(t, "")
		view := newReplyView(c, "it")
		for _, letter := range reply {
			view.add(string(letter))
		}
		view.finish(specShape.parse(reply).remarks)
		shown, err := readText(c.stderr.Name(), "output", maxTextSize)
		must(t, err)
		wantEqual(t, shown, "decree: it is working; Ctrl-C cancels\n"+want)
	}
}

// checkReply holds for any text: as a reply, as a template, and as the user's words.
func checkReply(t *testing.T, text string) {
	for _, shape := range []replyShape{specShape, progressShape, {}} {
		for _, d := range shape.parse(text).drafts {
			if d.body != printable(d.body) || !strings.HasSuffix(d.body, "\n") {
				t.Fatalf("%q gave the draft %q", text, d.body)
			}
		}
	}
	if spec := layOut(planTemplate{text: text}, planPart{Messages: []string{"Say so."}}).String(); !strings.Contains(spec, " Say so.\n") {
		t.Fatalf("%q gave the spec %q", text, spec)
	}
	if before, _ := parseQuestions(text, true); !strings.HasPrefix(text, before) {
		t.Fatalf("%q does not start with %q", text, before)
	}
	if title := titleOf(text); title == "" || strings.Contains(title, "\n") {
		t.Fatalf("%q has the title %q", text, title)
	}
	redacted(text, findCredentials(text))
}

func TestReplyProperties(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 5))
	for range 3000 {
		checkReply(t, randomText(random, append(markdownPieces, "<think>", "</think>\n", "\x1b[3D", "\nREAD: ", "\n## Overview\n")...))
	}
}

func FuzzReply(f *testing.F) {
	f.Add("Sure:\n```markdown\n" + sampleSpec + "- <a b>, when {c}\n```\nQUESTION: Why?\n- a: b\n1. Title: x")
	f.Add("<think>a</think>\nREAD: a:1-2\nb\x1b[2D\x1b[K\n" + sampleProgress)
	f.Fuzz(checkReply)
}

// documentsOf leaves out how each draft stood in its reply.
func documentsOf(drafts []draft) (documents []document) {
	for _, d := range drafts {
		documents = append(documents, d.document)
	}
	return documents
}
