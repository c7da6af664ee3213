package main

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestParseDrafts(t *testing.T) {
	const head, two = "---\nroutine: 'a'\n---\n", "# Two\nText\n"
	const one = "# One\n\n## A\n\n```sh\n# comment\nls\n```\n\n## B\n\n```\nbare\n```\n"
	fields := []string{"routine: 'a'"}
	both, headed := []draft{{nil, one}, {nil, two}}, []draft{{fields, one}, {fields, two}}
	for reply, want := range map[string][]draft{
		"Sure:\n\n" + one + "\n---\n\n" + two: both,
		"```markdown\n" + one + "```\nAnd:\n```md\n" + two + "```\nThen run:\n```\ndecree check\n```":                                     both,
		"```\n" + one + "```\n\nSecond:\n\n```\n" + two + "```\n":                                                                         both,
		"````markdown title=\"a\"\n<!-- 01-a.spec.md -->\n" + one + "````\n```markdown\n" + two:                                           both,
		"# Plan\n\nI propose two.\n\n" + head + one + "\n**specs/02-two.spec.md**\n\n" + head + two + "\nLet me know. Should I split it?": headed,
		"# Plan\n\n---\n\n## Spec 1\n```markdown\n" + head + one + "```\n## Spec 2\n```markdown\n" + head + two + "```":                   headed,
		one + "```markdown\n# Example\n```\n":                                                                                             {{nil, one + "```markdown\n# Example\n```\n"}},
		"Here is the plan.":                                                                                                               nil,
		"# Login plan\n\nI read it.\n\nWhich database?\n- SQLite: a file\n- Postgres: a server\n":                                         {},
		"# Statement of Work: Login\n## Goals\nSign in.\n## Scope\nA form.\n":                                                             {},
	} {
		wantEqual(t, parseDrafts(outputSpecs, reply), want)
	}
	for _, preamble := range []string{"Done.\n\n---\n\n", "## Assumptions\n\n- SQLite\n\n", "I assumed SQLite.\n---\n", "# Plan\nIt follows.\n"} {
		wantEqual(t, parseDrafts(outputProgress, preamble+sampleProgress+"\n---\nLet me know what to change."), []draft{{nil, sampleProgress}})
	}
}

func TestFrontmatterKeepsOnlyWhatTheTemplateShows(t *testing.T) {
	d := draft{fields: []string{"routine: x", "id: forged", "branch: 'a: b'", "other: c", "branch: again"}}
	wantEqual(t, (&project{root: t.TempDir()}).frontmatterFor(planTemplate{text: "---\nid: <id>\nbranch: <name>\n"}, d), "routine: develop\nbranch: \"a: b\"\n")
}

func TestParseQuestions(t *testing.T) {
	want := []agentQuestion{
		{Question: "Which database?", Options: []agentOption{{"SQLite", "one file"}, {"Postgres", ""}}},
		{Question: "Which platforms", MultiSelect: true},
	}
	before, got := parseQuestions("Is this right? Well.\n**QUESTION 1:** Which database?\n\na) SQLite: one file\nb) Postgres\nQUESTION (several): Which platforms\nThanks.\n- no option", false)
	wantEqual(t, []any{before, got}, []any{"Is this right? Well.\n", want})
	_, got = parseQuestions(formatQuestions(want), false)
	wantEqual(t, got, want)
	_, got = parseQuestions("See /a?b=c and `x ? y`.\n```\nwhy?\n```\n- 用哪个数据库？", true)
	wantEqual(t, got, []agentQuestion{{Question: "用哪个数据库？"}})
	_, got = parseQuestions("1. Add a\n   migration?\n   - Yes\n2. Platforms - name the targets.\n\nPlease tell me the deadline.", true)
	wantEqual(t, got, []agentQuestion{{Question: "Add a migration?", Options: []agentOption{{"Yes", ""}}}, {Question: "Platforms - name the targets."}, {Question: "Please tell me the deadline."}})
	_, got = parseQuestions("# Spec\n## Open\nQUESTION: for the builder\n## Next\n", false)
	wantEqual(t, got, []agentQuestion(nil))

	other := agentQuestion{Question: want[0].Question, Options: []agentOption{{"Redis", ""}}}
	wantEqual(t, []bool{isSameQuestion(want[0].identity(), "which database?"), isSameQuestion(want[0].identity(), other.identity())}, []bool{true, false})
}

func TestSecretsAreKeptOutOfResults(t *testing.T) {
	for a, want := range map[answered]string{
		{"which database?", "PostgreSQL16, on x86_64-unknown-linux-gnu"}: "PostgreSQL16, on x86_64-unknown-linux-gnu",
		{"which database?", "postgres://app:pw@db/app"}:                  "postgres://REDACTED@db/app",
		{"anything else?", "use sk-test-abcdef."}:                        "use REDACTED.",
		{"anything else?", "TOKEN=x1b2c3d4e5f6a7b8c9"}:                   "TOKEN=REDACTED",
		{"where is the api key?", "in S3_API_KEY"}:                       "in S3_API_KEY",
		{"which key? [options: ed25519sk | rsa]", "Ed25519sk"}:           "Ed25519sk",
		{"which keyboard shortcut?", "Ctrl+Shift+F5"}:                    "Ctrl+Shift+F5",
		{"how is the token stored?", "AES-256-GCM"}:                      "AES-256-GCM",
		{"from where?", "83dc2a76edfc83dc2a76edfc"}:                      "83dc2a76edfc83dc2a76edfc",
		{"what is the password?", "tr0ub4dor&3"}:                         "REDACTED",
	} {
		wantEqual(t, withoutSecrets(a.answer, []answered{a}), want)
	}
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

func TestPlanItemsAndTitles(t *testing.T) {
	var titles []string
	for _, item := range planItems("1. Title: Add v1.2 login: a form\n2.**Spec 2: Logout** - ends it\n3. Why?\n- aside\n4. 添加搜索：按名称\n5. 添加搜索：按名称") {
		titles = append(titles, itemTitle(item))
	}
	wantEqual(t, titles, []string{"Add v1.2 login", "Logout", "添加搜索"})
}

func TestDroppingAnItem(t *testing.T) {
	for change, want := range map[string]string{
		"drop 1": "1. Send the report by email: b", "Please remove the email one.": "1. Export the report: a",
		"remove the report": "", "remove the email header": "", "drop 3": "", "keep 1": "",
	} {
		wantEqual(t, withoutItem([]string{"Export the report: a", "Send the report by email: b"}, change), want)
	}
}

func TestOnlyAskingLengthensAPlan(t *testing.T) {
	wantEqual(t, []bool{asksForMore("Split it in 2"), asksForMore("Also add logout"), asksForMore("Use SQLite")}, []bool{true, true, false})
}

func TestLooping(t *testing.T) {
	wantEqual(t, []bool{isLooping("Start " + strings.Repeat("again and ", 4)), isLooping(strings.Repeat("=", 20)), isLooping(sampleSpec)}, []bool{true, false, false})
}

func TestRemarksAreShownUntilAFileStarts(t *testing.T) {
	for reply, want := range map[string]string{
		"Quite so.\n- a\n## b\n" + sampleSpec:                     "Quite so.\n- a\n## b\n",
		"It fails:\n```\nx\n```\nTwo routes.\nQUESTION: Which?\n": "It fails:\n```\nx\n```\nTwo routes.\n",
	} {
		var shown strings.Builder
		filter := remarkFilter{output: outputSpecs, show: func(text string) { shown.WriteString(text) }, hide: func(int) {}}
		for _, letter := range reply {
			filter.add(string(letter))
		}
		filter.reset()
		wantEqual(t, shown.String(), want)
	}
}

// checkReply holds for any text, as a reply and as a template.
func checkReply(t *testing.T, text string) {
	for _, output := range outputs {
		for _, d := range parseDrafts(output, text) {
			if d.body != printable(d.body) || !strings.HasSuffix(d.body, "\n") {
				t.Fatalf("%q gave the draft %q", text, d.body)
			}
		}
		if form := templateForm(planTemplate{output: output, text: text}); len(form) < 2 || !strings.HasPrefix(form[0][0], "# ") {
			t.Fatalf("%q gave the form %q", text, form)
		}
	}
	if before, _ := parseQuestions(text, true); !strings.HasPrefix(text, before) {
		t.Fatalf("%q does not start with %q", text, before)
	}
	for _, item := range planItems(text) {
		if title := itemTitle(item); title == "" || strings.Contains(title, "\n") {
			t.Fatalf("%q has the title %q", item, title)
		}
	}
	if blank := cleanBlank(text, ""); strings.Contains(blank, "\n") || strings.HasPrefix(blank, "#") || strings.HasPrefix(blank, "```") {
		t.Fatalf("%q fills a blank as %q", text, blank)
	}
	closerIndex(text, blankClosers(text))
	withoutSecrets(text, []answered{{"key", text}})
}

func TestReplyProperties(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 5))
	for range 5000 {
		checkReply(t, randomText(random, markdownPieces...))
	}
}

func FuzzReply(f *testing.F) {
	f.Add("Sure:\n```markdown\n" + sampleSpec + "- <a b>, when {c}\n```\nQUESTION: Why?\n- a: b\n1. Title: x")
	f.Add(sampleProgress)
	f.Fuzz(checkReply)
}
