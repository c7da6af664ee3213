// End-to-end tests on inputs that are generated: random histories and specs, every encoding, and a large project.

package main

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf16"
)

// wantMeanings holds that each spec, known by its title, depends on what it was written to, or gets an error.
func wantMeanings(t *testing.T, s *sandbox, meant map[string][]string, story []string) {
	t.Helper()
	var findings []finding
	must(t, json.Unmarshal([]byte(s.run("", "check", "--json").stdout), &findings))
	set, titles := (&project{root: s.root, here: s.root, warn: func(error) {}}).specs(), map[string]bool{}
	for _, own := range set.specs {
		var got []string
		isResolved := true
		for _, r := range own.references() {
			found := set.meant(own, r.written)
			isResolved = isResolved && len(found) == 1
			if len(found) == 1 {
				got = append(got, found[0].title())
			}
		}
		isReported := slices.ContainsFunc(findings, func(f finding) bool { return f.File == own.name && f.isError() })
		isRewired := len(without(got, meant[own.title()])) > 0 || isResolved && len(got) != len(meant[own.title()])
		if titles[own.title()] || isRewired || !isResolved && own.isPending() && !isReported {
			t.Fatalf("%s means %q, not %q, after:\n%s", own.name, got, meant[own.title()], strings.Join(story, "\n"))
		}
		titles[own.title()] = true
	}
}

func TestDependenciesKeepTheirMeaning(t *testing.T) {
	t.Parallel()
	for seed := range uint64(4) {
		random := rand.New(rand.NewPCG(29, seed))
		s, git := sandboxWithGit(t)
		// Without git, decree sees no other branch, as in two people's clones. So numbers collide.
		if seed%2 == 0 {
			must(t, os.Remove(s.scripts+"/git"))
		}
		git.commit("Start", "a.go")
		git.run("branch", "one")
		git.run("branch", "two")
		meant, branches := map[string][]string{}, []string{"main", "one", "two"}
		var story []string
		for step := range 50 {
			specs := s.glob("specs/*.spec.md")
			some := func() string { return specs[random.IntN(len(specs))] }
			action := random.IntN(10)
			story = append(story, fmt.Sprint(action, specs))
			switch {
			case action < 3 || len(specs) < 2:
				title, on := fmt.Sprint("Step ", step), ""
				if specs != nil {
					other := newSpec(some(), "")
					meant[title], on = []string{readDocument(s.read(other.name)).title()}, other.base
					if len(s.glob("specs/"+other.number.String()+"-*")) == 1 && random.IntN(2) == 0 {
						on = fmt.Sprint(other.number.value)
					}
				}
				s.run(plannedSpec(title, on, "`a.go`"), "write", "--yes").want(0)
			case action == 3:
				git.run("checkout", "-q", branches[random.IntN(3)])
			case action == 4:
				git.run("checkout", "-q", branches[random.IntN(3)])
				merge := exec.Command("git", "-c", "user.name=a", "-c", "user.email=a@example.com", "merge", "-m", "Merge", branches[random.IntN(3)])
				merge.Dir, merge.Env = s.root, []string{"HOME=" + s.home}
				if merge.Run() != nil {
					git.run("merge", "--abort")
				}
			case action == 5:
				s.run("", []string{"done", "drop"}[random.IntN(2)], some()).want(0)
			case action < 8:
				s.run("", "renumber", some(), fmt.Sprint(1+random.IntN(len(specs)+1)))
			default:
				arguments := []string{"renumber", some(), fmt.Sprint(1 + random.IntN(len(specs)))}
				command := s.command(arguments...)
				must(t, command.Start())
				time.Sleep(time.Duration(random.IntN(12_000)) * time.Microsecond)
				_ = command.Process.Kill()
				_ = command.Wait()
				wantMeanings(t, s, meant, story)
				wantEqual(t, len(s.glob("specs/*.spec.md")), len(specs))
				s.run("", arguments...)
			}
			wantMeanings(t, s, meant, story)
			git.run("add", "-A")
			git.run("commit", "-q", "--allow-empty", "-m", "Step")
		}
	}
}

// plannedFile is a path that a generated spec lists.
type plannedFile struct {
	name string
	mark pathMark
}

// randomSentence is full of the words that marks are made of, and is none.
func randomSentence(random *rand.Rand) string {
	words := strings.Fields("Update references Remove delete new Add optional not no out maybe unchanged files tests " +
		"read see context (unused) (new) `--file` `New()` NEW and or to `other.go` docs/api")
	sentence := []string{[]string{"Update", "Remove", "Add", "New", "Maybe", "Delete", "Do not change"}[random.IntN(7)]}
	for range random.IntN(4) {
		sentence = append(sentence, words[random.IntN(len(words))])
	}
	// A mark with a path straight after it would be an entry of the list.
	reach := slices.IndexFunc(append(sentence, "`"), func(word string) bool { return strings.ContainsAny(word, "`/") })
	return strings.Join(slices.Insert(sentence, 1+random.IntN(reach), "logout"), " ")
}

// listInForm writes files in one of the forms of the grammar. It returns a frontmatter and a body.
func listInForm(random *rand.Rand, form int, files []plannedFile) (head, body string) {
	labels := map[pathMark]string{noMark: "Modify", newMark: "Create", deleteMark: "Delete", maybeMark: "Optional"}
	body = []string{"## Files to Change\n\n", "## Key Files\n\n", "## Tasks\n\n", "## Plan\n\nPath | Action | Why\n--|--|--\n", "",
		"## Zu ändernde Dateien\n\n", "## Affected files\n\n", "## Files\n\n"}[form]
	for i, f := range files {
		code, label, sentence := "`"+f.name+"`", labels[f.mark], randomSentence(random)
		marked := strings.TrimSpace(code + " " + string(f.mark))
		switch form {
		case 0:
			body += fmt.Sprintf("### %s\n\n- %s: %s\n  and %s\n  - %s\n\n", randomSentence(random), marked, sentence, sentence, sentence)
		case 1:
			body += fmt.Sprintf("### Files to %s\n%d. %s - %s\n", strings.Replace(label, "Optional", "Read", 1), i+1, f.name, sentence)
		case 2:
			body += fmt.Sprintf("### Task: %s\n\n**Files:**\n\n- %s: %s\n\n- [ ] %s\n\n", sentence, label, code, sentence)
		case 3:
			body += fmt.Sprintf("%s | %s | %s\n", code, label, sentence)
		case 4:
			head += fmt.Sprintf("  - %s %s\n", f.name, f.mark)
		case 5:
			body += fmt.Sprintf("* %s — %s\n", marked, sentence)
		case 6:
			body += fmt.Sprintf("- %s:\n  - [it](%s): %s\n    ```\n    - x.go\n    ```\n\n", label, f.name, sentence)
		case 7:
			body += fmt.Sprintf("- %s %s: %s\n", code, strings.ToUpper(label), sentence)
		}
	}
	return enclosedLines("modified_files:\n", head), body
}

func TestTheHonestChangePassesAndEachHarmIsNamed(t *testing.T) {
	t.Parallel()
	files := []plannedFile{{name: "b.go"}, {name: "pkg/b_test.go"}, {name: "pkg/new_test.go", mark: newMark},
		{name: "old/", mark: deleteMark}, {name: "gone.go", mark: deleteMark}, {name: "look.go", mark: maybeMark}}
	for form := range 8 {
		random := rand.New(rand.NewPCG(28, uint64(form)))
		s, git := sandboxWithGit(t)
		specOf := func(files []plannedFile) string {
			head, body := listInForm(random, form, files)
			return "---\nroutine: develop\n" + head + "---\n# Change\n\n## Out of Scope\n\n- Changes to `db/schema.sql`.\n\n" + body +
				"\n## Acceptance Criteria\n\n- It works.\n"
		}
		for range 300 { // many more sentences than whole runs can afford
			var read []plannedFile
			text := specOf(files)
			for _, listed := range newPathChecker(git.project, []*spec{newSpec(loginSpec, text)}).lists[0].paths {
				read = append(read, plannedFile{name: listed.written, mark: pathMark(strings.TrimSuffix(string(listed.mark), string(changeMark)))})
			}
			if !slices.Equal(read, files) {
				t.Fatalf("read %v in:\n%s", read, text)
			}
		}
		s.write(loginSpec, specOf(files))
		git.commit("Start", "b.go pkg/b_test.go old/1.go old/2.go gone.go look.go db/schema.sql")
		git.run("rm", "-rq", "old", "gone.go")
		git.commit("Build", "b.go pkg/b_test.go pkg/new_test.go")
		restore := func(name string) { git.run("checkout", "-q", "HEAD~", "--", name) }
		s.run("", "verify", "--base", "HEAD~", "--strict").want(0, "maybe     look.go (untouched)", "delete    old/ (2 files)")
		s.run(git.run("diff", "HEAD~")+"\n", "verify", "-", "--strict").want(0)
		for want, harm := range map[string]func(){
			`"b.go" is untouched`:                                           func() { restore("b.go") },
			`"pkg/new_test.go" is not created`:                              func() { git.run("rm", "-q", "pkg/new_test.go") },
			`"gone.go" is not deleted`:                                      func() { restore("gone.go"); s.write("gone.go", "edited\n") },
			`"pkg/b_test.go" is deleted`:                                    func() { git.run("rm", "-q", "pkg/b_test.go") },
			`"b.go" is deleted or no longer`:                                func() { git.run("rm", "-q", "--cached", "b.go") },
			`"b.go" changed only in its mode`:                               func() { restore("b.go"); must(t, os.Chmod(s.path("b.go"), 0o644)) },
			`"b.go" changed only in its mode,`:                              func() { s.write("b.go", "\nx \r\n\n") },
			`"pkg/new_test.go" is empty`:                                    func() { s.write("pkg/new_test.go", "") },
			`"old/2.go" is still there`:                                     func() { restore("old/2.go") },
			`"db/schema.sql" is changed, and the spec puts it out of scope`: func() { s.write("db/schema.sql", "y\n") },
			`"stray.go" is created, and`:                                    func() { s.write("stray.go", "y\n"); git.run("add", "stray.go") },
			`"b.go" is untouched;`:                                          func() { restore("b.go"); s.write(loginSpec, specOf(files[1:])) },
			`rewords "It works."`:                                           func() { s.write(loginSpec, strings.Replace(s.read(loginSpec), "works", "builds", 1)) },
		} {
			harm()
			s.run("", "verify", "--base", "HEAD~", "--strict").want(1, want)
			if form < 2 {
				s.run(git.run("diff", "HEAD~")+"\n", "verify", "-", "--strict").want(1, want)
			}
			git.run("reset", "-q", "--hard")
		}
	}
}

func asUTF16(order binary.AppendByteOrder, text string) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	t.Parallel()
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

func TestADiffAsPowerShellSavesIt(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.write(loginSpec, plannedSpec("A", "", "`a.go` (new)"))
	s.write("a.go", "x\n")
	s.run(asUTF16(binary.LittleEndian, "\uFEFF--- /dev/null\n+++ b/a.go\n@@ -0,0 +1 @@\n+x\n"), "verify", "-").want(0, "a.go (created)")
}

func TestALargeProjectsPromptStaysWithin20kB(t *testing.T) {
	t.Parallel()
	s := withShop(t)
	s.write("AGENTS.md", strings.Repeat("Keep it short.\n", 1000))
	for i := range 50 {
		s.write(fmt.Sprintf("part%d/cart.go", i), strings.Repeat(cartSource, 20))
	}
	prompt := s.run("", "plan", "spec", "-m", "discount", "--print-prompt", "--one-shot").want(0, "\teight()").stdout
	if len(prompt) > 20_000 || len(prompt) < 18_000 {
		t.Errorf("the prompt has %d bytes", len(prompt))
	}
}

func TestTheSkillNamesOnlyCommandsThatExist(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.run("", "init", "--skill").want(0)
	skill := readDocument(s.read(skillFiles[0]))
	wantEqual(t, skill.value("name").scalar(), "decree")
	for _, quoted := range strings.Split(skill.body, "`decree ")[1:] {
		s.run("", "help", alphanumericRuns(quoted)[0]).want(0)
	}
}
