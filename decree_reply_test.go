// End-to-end tests of what becomes of a reply: hosted, and through decree write.

package main

import (
	"os"
	"strings"
	"testing"
)

const loginSpec = "specs/01-add-login.spec.md"

// withTool has a program that decree does not know give these replies.
func withTool(t *testing.T, replies ...string) *sandbox {
	s := newSandbox(t)
	s.write(".decree/config.yml", "commands:\n  planning: tool\n")
	var steps []agentStep
	for _, reply := range replies {
		steps = append(steps, agentStep{ReadFirst: -1, Stdout: reply})
	}
	s.agent("tool", steps...)
	return s
}

func specNaming(items ...string) string {
	return sampleSpec + "\n## Files to Change\n\n- " + strings.Join(items, "\n- ") + "\n"
}

func TestRepliesThatAreEasyToMisread(t *testing.T) {
	const inner = sampleSpec + "The output is\n```\nok\n```\n\n## Requirements\n\n- One.\n"
	const lastParagraph = sampleSpec + "\nFile names stay until `version 3`\n"
	for name, c := range map[string]struct{ reply, want, shown string }{
		"unclosed fence":   {reply: "```markdown\n" + sampleSpec, shown: "cut off"},
		"unclosed thought": {reply: "<think>\n" + sampleSpec, shown: "cut off"},
		"error":            {reply: "# Error\n\nRate limit reached.\n", shown: "no file in the template's format"},
		"inner fence":      {reply: "```markdown\n" + inner + "```\n", want: inner},
		"thoughts":         {reply: "<think>\nQUESTION: Why?\n# Draft\n## Overview\nNo.\n</think>\n" + sampleSpec, want: sampleSpec},
		"terminal codes":   {reply: sampleSpec + "A tab\x1b[3D\x1b[Ktable.\n", want: sampleSpec + "A table.\n"},
		"last paragraph":   {reply: lastParagraph, want: lastParagraph},
		"closing remark":   {reply: sampleSpec + "\nI have kept it short.\n", want: sampleSpec, shown: "~ the reply also had this text, which goes into no file:\n  I have kept it short."},
	} {
		t.Run(name, func(t *testing.T) {
			hosted, piped := withTool(t, c.reply), newSandbox(t)
			for s, r := range map[*sandbox]outcome{hosted: hosted.run("", adaptive("spec", "--yes")...), piped: piped.run(c.reply, "write", "--yes")} {
				if c.want == "" {
					r.want(1, c.shown)
					wantEqual(t, s.glob("specs/*"), []string(nil))
					continue
				}
				r.want(0, c.shown)
				wantEqual(t, s.glob("specs/*"), []string{loginSpec})
				wantEqual(t, s.read(loginSpec), c.want)
			}
		})
	}
}

func TestACutReplyIsAskedForAgain(t *testing.T) {
	s := newSandbox(t)
	half := strings.Replace(claudeResult(sampleSpec+"And th"), `"message":{`, `"message":{"stop_reason":"max_tokens",`, 1)
	s.agent("claude", agentStep{ReadFirst: 1, Stdout: claudeInit + half}, claudeSays(sampleSpec))
	s.run("", adaptive("spec", "--yes")...).want(0, "cut off")
	wantEqual(t, s.read(loginSpec), sampleSpec)
	wantEqual(t, s.session().userMessages(), []string(nil)) // the repair is not the user's
}

func TestASlashWordReachesTheModel(t *testing.T) {
	s := newSandbox(t)
	s.agent("claude", claudeSays(sampleSpec))
	s.run("n\n/login must be the route\nn\n/status\ny\n", adaptive("spec")...).want(0)
	for i, word := range []string{"/login must", "/status"} {
		sent := s.calls(3)[i+1].Stdin
		wantContains(t, sent, word)
		if strings.Contains(sent, `"content":"/`) {
			t.Errorf("Claude would take %q for a command", sent)
		}
	}
}

func TestSplitAndDropWithAnAgent(t *testing.T) {
	second := strings.Replace(sampleSpec, "login", "logout", 1)
	s := withTool(t, sampleSpec, sampleSpec+second)
	s.run("n\n/split by screen\n/drop 1\ny\n", adaptive("spec")...).want(0, "Write these 2 files?")
	wantContains(t, s.calls(2)[1].Stdin, "Split the plan into more specs", "by screen")
	wantEqual(t, s.glob("specs/*"), []string{"specs/01-add-logout.spec.md"})

	s = withTool(t, sampleProgress+"\n### Phase 2: More\n\n- [ ] Later\n")
	s.run("n\n/drop 2\ny\n", adaptive("basic")...).want(0)
	wantEqual(t, s.read("progress.md"), sampleProgress+"\n")
}

func TestAnInventedPathGoesBackOnce(t *testing.T) {
	invented, mended := specNaming("`src/login.go`: check it"), specNaming("`auth/login.go`: check it", "`auth/lock.go` (new): lock it")
	s := withTool(t, invented, mended)
	s.write("auth/login.go", "package auth\n")
	s.run("", adaptive("spec", "--yes")...).want(0)
	wantContains(t, s.calls(2)[1].Stdin, `"src/login.go" does not exist (did you mean auth/login.go?)`)
	wantEqual(t, s.read(loginSpec), mended)

	s = withTool(t, invented)
	s.write("auth/login.go", "package auth\n")
	s.run("", adaptive("spec", "--yes")...).want(0, `warning: "src/login.go" does not exist`, "wrote "+loginSpec)
	s.calls(2)

	s = withTool(t, invented) // no code yet
	s.run("", adaptive("spec", "--yes")...).want(0).lacks("does not exist")
	s.run("", "check", "--paths").want(0)
}

func TestAnAIWithNoToolsReadsThroughDecree(t *testing.T) {
	s := withTool(t, "READ: main.go:2-3\nREAD: .env\nREAD: ../home/x\nREAD: hidden.go\nREAD: out.go\n", sampleSpec)
	s.write("main.go", "package main\n// two\n// three\n// four\n")
	s.write(".gitignore", "hidden.go\n")
	for _, name := range []string{".env", "hidden.go", "../home/x"} {
		s.write(name, "PRIVATE\n")
	}
	must(t, os.Symlink(s.home+"/x", s.path("out.go")))
	s.run("", adaptive("spec", "--yes")...).want(0, "~ read main.go:2-3 (of 4 lines)", "~ not read: .env")
	sent := s.calls(2)[1].Stdin
	wantContains(t, sent, "// two\n// three\n````")
	wantEqual(t, []int{strings.Count(sent, "PRIVATE"), strings.Count(sent, "Not read")}, []int{0, 4})

	s = withTool(t, "READ: main.go\n")
	s.write("main.go", strings.Repeat("// a line of a long file\n", 10_000))
	s.run("", adaptive("spec", "--yes")...).want(1, "keeps asking to read")
	if sent := s.calls(maxReadRounds + maxRepairs + 1)[1].Stdin; len(sent) > 25_000 {
		t.Errorf("one round sent %d bytes", len(sent))
	}
}

func TestAChangeOfSubjectIsMapped(t *testing.T) {
	s := withTool(t, sampleSpec)
	s.write("auth/login.go", "package auth\n\nfunc Login() {}\n")
	s.write("billing/invoice.go", "package billing\n\nfunc SendInvoice() {}\n")
	s.run("n\nThe login is slow\nn\nSend an invoice too\ny\n", adaptive("spec")...).want(0)
	calls := s.calls(3)
	wantEqual(t, []int{strings.Count(calls[1].Stdin, codeHeading), strings.Count(calls[2].Stdin, codeHeading)}, []int{1, 2})
	wantContains(t, calls[2].Stdin, "func SendInvoice")
}

func TestOnlyCertainCredentialsAreRedacted(t *testing.T) {
	const harmless = "argon2id HMAC-SHA256 golang.org/x/oauth2 ChaCha20Poly1305 S3StorageServiceImpl.java sk-learn 请使用Python3开发后端 http://localhost:4873/@acme/ui"
	token := "ghp_" + strings.Repeat("aB3", 12)
	s := withTool(t, "QUESTION: How should the password be hashed?\nQUESTION: Which database?\nQUESTION: What is the password?\n", sampleSpec,
		sampleSpec+harmless+"\n"+token+" q1w2e3r4t5 z9x8c7v6b5 m0n9b8v7 Sw0rdf1sh postgres tr0ub4dor&3\n")
	typed := harmless + "\npostgres://app:Sw0rdf1sh@db or postgres://postgres:postgres@db\ntr0ub4dor&3\nn\n" +
		`Use https://x.example/?api_key=q1w2e3r4t5 and {"api_key":"z9x8c7v6b5"} and DB_PASSWORD=m0n9b8v7` + "\ny\n"
	s.run(typed, "plan", "spec", "--adaptive", "-m", "Push with "+token).want(0, "is now REDACTED")
	wantEqual(t, s.read(loginSpec), sampleSpec+harmless+"\nREDACTED REDACTED REDACTED REDACTED REDACTED postgres tr0ub4dor&3\n")
}

// withEditor has $EDITOR run a line of shell on each file, as "$file".
func (s *sandbox) withEditor(line string) {
	must(s.t, os.WriteFile(s.scripts+"/my editor", []byte("#!/bin/sh\nshift\nfor file; do "+line+"; done\n"), 0o755))
	s.environment = append(s.environment, "EDITOR='my editor' --wait")
}

func TestAnEditIsCheckedAndNeverLost(t *testing.T) {
	s := withTool(t, sampleSpec)
	s.withEditor(`echo "My line." >>"$file"; exit 1`)
	s.run("e\n", adaptive("spec")...).want(1, "my editor failed", "before the files were approved")
	s.run("n\nShorter\n", "plan", "--resume").want(1, "My line.")
	wantContains(t, s.calls(2)[1].Stdin, "I have edited the result", "My line.", "Shorter")

	s = withTool(t, sampleProgress)
	s.withEditor(`if [ -e "$file.seen" ]; then printf '%s' "$GOOD" >"$file"; else : >"$file.seen"; echo "  - [ ] nested" >>"$file"; fi`)
	s.environment = append(s.environment, "GOOD="+sampleProgress+"- [ ] Mine\r\n")
	s.run("e\ny\ne\ny\n", adaptive("basic")...).want(0, "a nested checkbox", "must be fixed first")
	wantEqual(t, s.read("progress.md"), sampleProgress+"- [ ] Mine\n")
	wantEqual(t, s.glob(sessionsDir+"/edit-*.md"), []string(nil))

	s = newSandbox(t)
	s.write("reply.md", sampleSpec)
	s.withEditor(`echo "My line." >>"$file"`)
	s.run("e\nn\n", "write", "reply.md").want(1, "Your edit is kept in .decree/sessions/edit-")
	wantEqual(t, s.read(s.glob(sessionsDir + "/edit-*")[0]), sampleSpec+"My line.\n")
}

func TestWriteEveryKindOfOutput(t *testing.T) {
	s := newSandbox(t)
	const task = "---\ntype: task\nroutine: develop\n---\nRename the flag.\n"
	s.run(sampleSpec, "write").want(2, "no terminal", "--yes")
	wantEqual(t, s.run(sampleSpec, "write", "--dry-run").want(0, "# Add login").stdout, loginSpec+"\n")
	wantEqual(t, s.glob("*"), []string{".git"})
	for range 2 { // the second time, the file is there already
		wantEqual(t, s.run("Sure!\r\n\r\n````markdown\r\n"+strings.ReplaceAll(sampleSpec, "\n", "\r\n")+"````", "write", "--yes").want(0).stdout, loginSpec+"\n")
	}
	wantEqual(t, s.read(loginSpec), sampleSpec)
	wantEqual(t, s.read(strings.TrimSpace(s.run(task, "write", "--yes").want(0).stdout)), task)
	s.run(sampleProgress, "write", "gsd", "--yes").want(0, "rslph build")
	s.run(sampleProgress+"- [ ] More\n", "write", "--yes").want(1, "progress.md: exists", "--force")
	s.run(sampleProgress+"  - [ ] Nested\n", "write", "--yes", "--force").want(1, "nested checkbox", "nothing was written")
	wantEqual(t, s.read("progress.md"), sampleProgress)
	s.run(sampleProgress+"- [ ] More\n", "write", "-", "--yes", "--force").want(0)
	s.run(strings.Replace(sampleSpec, "Add login", "Progress bar", 1)+"## Tasks\n```\ntype: task\n```\n", "write", "--yes").want(0, "specs/02-progress-bar")
	s.run(sampleSpec+"Again.\n", "write", "--yes").want(0, "the same title as the pending 01-add-login")
	s.run("", "write", "--yes").want(1, "stdin: the reply is empty")
	s.run("Which database?", "write", "--yes").want(1, "asks a question")
}

func TestWriteAsksOnTheTerminalWhenTheReplyIsPiped(t *testing.T) {
	s := newSandbox(t)
	command := s.command("write")
	command.Stdin = strings.NewReader(sampleSpec)
	terminal := s.startOnTerminal(command)
	terminal.expect("Write " + loginSpec + "?")
	terminal.send("y\n")
	terminal.wait(0)
	wantEqual(t, s.read(loginSpec), sampleSpec)
}

func TestStdinBesideAMessage(t *testing.T) {
	s := withModel(t, writeScriptedModel(t, "Noted."))
	s.run("the diff\n", "plan", "--print-prompt", "-m", "Review", "-").want(0, "## User Request\nReview\n\nthe diff\n").lacks("not read")
	s.run("the diff\n", "plan", "--print-prompt", "-m", "Review").want(0, "stdin is not read").lacks("the diff")
	s.run("the diff\n", "ai", "-p", "Review", "-").want(0).lacks("not read")
	wantEqual(t, s.session().userMessages(), []string{"Review\n\nthe diff"})
	s.run("the diff\n", "ai", "-p", "Review").want(0, "stdin is not read")
}

func TestAProgramThatOnlyPrintsGetsAHint(t *testing.T) {
	withTool(t, sampleSpec).run("", "plan", "spec", "-m", "x").want(0, "if tool only prints text", "--adaptive")
}
