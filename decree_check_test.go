// End-to-end tests of decree check, and of files as people save them.

package main

import (
	"encoding/binary"
	"encoding/json"
	"os"
	"strings"
	"testing"
	"unicode/utf16"
)

func TestCheckCommand(t *testing.T) {
	s := newSandbox(t)
	wantEqual(t, s.run("", "check", "--json").want(0).stdout, "[]\n")
	s.write(".decree/routines/develop.sh", "")
	s.write("specs/01-a.spec.md", sampleSpec)
	s.write("specs/1-b.spec.md", sampleSpec)
	s.write("specs/02-done.spec.md", strings.Replace(sampleSpec, "develop", "retired", 1))
	s.write("specs/processed-spec.md", "02-done.spec.md\n")
	s.run("", "check").want(0, "specs/1-b.spec.md:1: warning: duplicate number: 01-a.spec.md", "specs/02-done.spec.md:2: warning: unknown routine")

	s.write(".decree/inbox/2026022614320000-0.md", "---\nroutine: devlop\n---\nDo it.\n")
	s.write("plan.md", sampleProgress+"- lost\n")
	s.dir = s.path("specs")
	s.run("", "check").want(1, "../.decree/inbox/2026022614320000-0.md:2: unknown routine \"devlop\" (did you mean \"develop\"?)")
	s.run("", "check", "01-a.spec.md", "processed-spec.md").want(0).lacks(":")
	s.run("", "check", ".").want(0, "1-b.spec.md:1: warning")
	s.run("", "check", "missing.md").want(1, "missing.md:1: no such file")
	var findings []map[string]any
	must(t, json.Unmarshal([]byte(s.run("", "check", "../plan.md", "--json").want(1).stdout), &findings))
	wantEqual(t, findings, []map[string]any{{"file": "../plan.md", "line": 12.0, "severity": "error", "message": `this is not a task, so it is lost; start it with "- [ ] "`}})
}

func asUTF16(order binary.AppendByteOrder, text string) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	files := map[string]string{
		".decree/config.yml":           "# é\ncommands:\n  planning: \"tool -p {prompt}\"\ndefault_plan: café plan\ndefault_routine: >-\n  build\n",
		".decree/plans/café plan.md":   "---\noutput: specs\n---\nTemplate 界\n🙂\n",
		".decree/plans/other.md":       "Other\n",
		".decree/inbox/task.md":        "---\ntype: chore\n---\nText\n",
		"specs/01-été d'août.spec.md":  "---\nroutine: a\n---\n# Été 界\n\n## Empty\n",
		"specs/02-broken file.spec.md": "---\nroutine: a\nb: [\n---\n# Two\n",
		"specs/processed-spec.md":      "01-été d'août.spec.md\n07-gone.spec.md\n",
		"progress.md":                  sampleProgress + "  wrapped\n",
		"my request.md":                "Line one\nline 界\n",
	}
	same := func(text string) string { return text }
	crlf := func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }
	result := func(rename, resave func(string) string, litter ...string) string {
		s := newSandbox(t)
		for name, text := range files {
			s.write(rename(name), resave(text))
			for _, pattern := range litter {
				slash := strings.LastIndexByte(name, '/') + 1
				s.write(name[:slash]+strings.Replace(pattern, "*", name[slash:], 1), "\x00junk")
			}
		}
		var all strings.Builder
		for _, r := range []outcome{
			s.run("", "plan", "--print-prompt", rename("my request.md")).want(0),
			s.run(resave(files["my request.md"]), "plan", "--print-prompt", "-").want(0),
			s.run("", "plan", "--list").want(0),
			s.run("", "plan", "other", "--dry-run").want(0),
			s.run("", "check").want(1),
		} {
			all.WriteString(strings.ReplaceAll(r.stdout+r.stderr, ".MD", ".md"))
		}
		return all.String()
	}
	clean := result(same, same)
	wantContains(t, clean, "Template 界\n🙂\n", "Été 界 (processed)", "Line one\nline 界\n\n", "number is 08", "routine: build", "café plan\nother\n",
		"spec.md:6: warning: the section", "spec.md:3: this [", "task.md:2: unknown type", "progress.md:12: a wrapped line")
	for form, got := range map[string]string{
		"CRLF":             result(same, crlf),
		"CR":               result(same, func(text string) string { return strings.ReplaceAll(text, "\n", "\r") }),
		"BOM":              result(same, func(text string) string { return "\uFEFF" + text }),
		"PowerShell":       result(same, func(text string) string { return asUTF16(binary.LittleEndian, "\uFEFF"+crlf(text)) }),
		"UTF-16BE":         result(same, func(text string) string { return asUTF16(binary.BigEndian, "\uFEFF"+text) }),
		"UTF-16, no BOM":   result(same, func(text string) string { return asUTF16(binary.LittleEndian, text) }),
		"no final newline": result(same, func(text string) string { return strings.TrimSuffix(text, "\n") }),
		".MD":              result(func(name string) string { return strings.Replace(name, ".md", ".MD", 1) }, same),
		".yaml":            result(func(name string) string { return strings.Replace(name, ".yml", ".yaml", 1) }, same),
		"litter":           result(same, same, "*~", ".*.swp", "#*#", ".#*", "._*", "*.bak", "*.orig", "~$*", ".DS_Store", "Thumbs.db"),
	} {
		if got != clean {
			t.Errorf("with %s:\n%s\nwhen clean:\n%s", form, got, clean)
		}
	}
}

func TestCheckKnowsANamedFileByItsNameAndFolder(t *testing.T) {
	s := newSandbox(t)
	const task = "---\ntype: task\n---\nRename the flag.\n"
	s.write("main.go", "package main\n")
	for name, c := range map[string]struct{ text, want string }{
		"docs/01-a.spec.md": {text: task, want: "no title"}, "specs/02-b.md": {text: task, want: "no title"},
		"mail/inbox/a.md": {want: "the message has no task"}, inboxDir + "/done/a.md": {want: "the message has no task"},
		"docs/Progress.md": {text: "Text\n", want: "no tasks"}, "specs/note.md": {want: "warning: the spec is empty"},
		"specs/processed-spec.md": {text: "<<<<<<< ours\n", want: "merge conflict"}, "docs/README.md": {want: "the spec is empty"},
		"docs/03-c.spec.md": {text: plannedSpec("C", "", "`none.go`"), want: `"none.go" does not exist`},
	} {
		s.write(name, c.text)
		wantContains(t, s.run("", "check", "--paths", name).stdout, c.want)
	}
	s.run("", "check").want(1, "processed-spec.md:1: a merge conflict")
	s.write("docs/04-task.md", task)
	s.run("", "check", "--strict", "docs/04-task.md").want(0)
	must(t, os.WriteFile(s.home+"/01-a.spec.md", nil, 0o666))
	s.run("", "check", s.home+"/01-a.spec.md").want(1, "the spec is empty")
}
