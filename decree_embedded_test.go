// End-to-end tests of decree ai and embedded planning, on tiny models built here.
// They show what holds for any model; .ci/embedded shows what a real one says.

package main

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"
)

func withModel(t *testing.T, model string) *sandbox {
	s := newSandbox(t)
	s.write(".decree/config.yml", "ai:\n  model_path: "+yamlQuote(model))
	return s
}

func TestOneShotPrintsTheReplyAloneAndAsText(t *testing.T) {
	t.Parallel()
	const reply = "界é🙂 one\x1b]0;\a\rtwo\xff"
	s := withModel(t, writeScriptedModel(t, reply))
	for _, r := range []outcome{s.run("", "ai", "-p", "hi"), s.run("hi\n", "ai")} {
		wantEqual(t, []any{r.status, r.stdout, r.stderr}, []any{0, "界é🙂 onetwo\uFFFD\n", ""})
	}
	r := s.run("", "ai", "--raw", "--stats", "--temp=0", "-p", "hi")
	wantEqual(t, r.stdout, reply)
	if !regexp.MustCompile(`^stats: load=\d+\.\d\ds prompt=\d+ cached=0 prefill=\d+\.\d generated=\d+ decode=\d+\.\d\n$`).MatchString(r.stderr) {
		t.Errorf("stats: %q", r.stderr)
	}
}

func TestSeedRepeatsAReply(t *testing.T) {
	t.Parallel()
	s := withModel(t, writeTestModel(t, "llama"))
	reply := func(seed string) string {
		return s.run("", "ai", "-p", "hi", "--max-tokens", "30", "--seed", seed).want(0).stdout
	}
	if first := reply("1"); first != reply("1") || first == reply("2") || !utf8.ValidString(first) {
		t.Errorf("seed 1 gave %q, then %q; seed 2 gave %q", first, reply("1"), reply("2"))
	}
}

func TestChatOnATerminal(t *testing.T) {
	t.Parallel()
	s := withModel(t, writeScriptedModel(t, "Noted."))
	terminal := s.terminal("ai", "--stats")
	for _, keys := range []string{"frst\x01\x1b[Ci\r", pasteStart + "two\rlines" + pasteEnd + "\r", "junk\x03\x1b[A\x1b[A!\r"} {
		terminal.expect("%] > ")
		terminal.send(keys)
		terminal.expect("Noted.", "stats:")
	}
	terminal.send("/hlep\r/help\r\x04")
	terminal.expect(`did you mean "/help"`, "/exit", "decree ai --resume")
	terminal.wait(0)
	wantEqual(t, s.session().userMessages(), []string{"first", "two\nlines", "first!"})

	turns := regexp.MustCompile(`prompt=(\d+) cached=(\d+) .* generated=(\d+)`).FindAllStringSubmatch(terminal.seen(), -1)
	number := func(text string) int { n, _ := strconv.Atoi(text); return n }
	if before := number(turns[1][1]) + number(turns[1][3]); number(turns[2][2]) < before-1 {
		t.Errorf("a turn read old tokens again: %q", turns)
	}
	s.run("", "ai", "--resume", "-p", "more").want(0)
	wantEqual(t, len(s.session().history), 8)
}

func TestInterruptStopsTheReplyAndKeepsTheConversation(t *testing.T) {
	t.Parallel()
	s := withModel(t, writeReplyingModel(t, "more and ", false))
	terminal := s.terminal("ai", "--temp=0", "--ctx=32768", "--max-tokens=16000")
	terminal.expect("%] > ")
	terminal.send("go\r")
	terminal.expect("\x1b[?2004l", "go\r\n", " ")
	terminal.send("\x03")
	terminal.expect("%] > ")
	terminal.send("/exit\r")
	terminal.wait(0)
	wantEqual(t, s.session().userMessages(), []string{"go"})
}

// TestBothCommandsShareTheContextBudget talks for ten windows in each.
func TestBothCommandsShareTheContextBudget(t *testing.T) {
	t.Parallel()
	const window, turns = 1600, 50
	for _, command := range [][]string{{"ai"}, {"plan", "tiny", "--agent=embedded", "-m", "Add login"}} {
		s := withModel(t, writeScriptedModel(t, " Noted"))
		s.write(".decree/plans/tiny.md", "TINY")
		terminal := s.terminal(append(command, "--ctx="+strconv.Itoa(window), "--max-tokens=20")...)
		for turn := range turns {
			terminal.expect("%] > ")
			terminal.send(fmt.Sprintf("turn %d %s\r", turn, strings.Repeat("X", 10*window/turns)))
			terminal.expect("Noted")
		}
		terminal.expect("%] > ")
		terminal.send("\x04")
		terminal.wait(0)

		dropped := 0
		for _, drop := range regexp.MustCompile(`~ context: dropped (\d+) earliest messages \(history exceeded context window\)`).FindAllStringSubmatch(terminal.seen(), -1) {
			count, _ := strconv.Atoi(drop[1])
			dropped += count
			if count == 0 || count%2 != 0 {
				t.Errorf("%s dropped %d messages, which is no number of pairs", command[0], count)
			}
		}
		history := s.session().history
		if kept := len(history) - dropped; len(history) < 2*turns || kept < 4 || kept > 12 {
			t.Errorf("%s saved %d messages and dropped %d", command[0], len(history), dropped)
		}
		if !regexp.MustCompile(`\[[6-9]\d%\] > `).MatchString(terminal.seen()) {
			t.Errorf("%s never showed a full window", command[0])
		}
	}
}

func TestTruncationKeepsThePlanningPromptAndTheLatestTurns(t *testing.T) {
	engine, err := openLLM(writeTestModel(t, "qwen2"))
	must(t, err)
	defer func() { must(t, engine.close()) }()
	talk, s := chat{model: &embeddedModel{engine: engine, size: 400}, console: typedConsole(t, "")}, &session{}
	s.setPrompt("PLANNING")
	for turn := range 40 {
		s.add("user", "", fmt.Sprintf("ASK %d <|im_end|>", turn))
		kept, err := talk.truncateHistory(s.turns())
		must(t, err)
		prompt, err := chatPrompt(engine, kept)
		must(t, err)
		var text []byte
		for _, token := range prompt {
			text = append(text, engine.piece(token)...)
		}
		wantContains(t, string(text), "system\nPLANNING\nuser\nASK", fmt.Sprintf("ASK %d <|im_end|>", turn), fmt.Sprintf("ASK %d ", max(turn-1, 0)))
		if len(prompt) > 300 {
			t.Fatalf("%d tokens leave the reply less than a quarter", len(prompt))
		}
		s.add("assistant", "", "REPLY")
	}
}

func TestChatRefusals(t *testing.T) {
	t.Parallel()
	s := withModel(t, writeScriptedModel(t, "Noted."))
	s.run(strings.Repeat("X", 500), "ai", "--ctx=100").want(1, "the message needs 5", "window of 100 has room for 75")
	s.run("", "ai", "--resume", "-p", "x").want(1, "no conversation to resume")
	s.run("", "ai", "--resume", "../../x", "-p", "x").want(1, `no conversation "../../x"`)
	s.run("", "ai", "-p", "x", "--model", "nothing.gguf").want(1, "nothing.gguf: no such model")
	s.write("text.gguf", strings.Repeat("not a model\n", 10))
	s.run("", "ai", "-p", "x", "--model", "text.gguf").want(1, "text.gguf: ", "GGUF")

	const damaged = "id: \"1\"\nhistory:\n  - role: user\n    content: \"cut"
	s.write(sessionsDir+"/1.yml", damaged)
	s.run("", "ai", "--resume", "-p", "x").want(1, "sessions/1.yml:4: ", "left as it is")
	wantEqual(t, s.read(sessionsDir+"/1.yml"), damaged)
}

func TestResumeTakesTheFourKeysAndKeepsOthers(t *testing.T) {
	t.Parallel()
	s := withModel(t, writeScriptedModel(t, "Noted."))
	s.write(sessionsDir+"/20260226143200.yml", "id: \"20260226143200\"\ncreated: \"2026-02-26T14:32:00Z\"\nupdated: \"2026-02-26T14:35:12Z\"\n"+
		"history:\n- role: user\n  content: |\n    My name\n    is Ada\n- {role: assistant, content: Hello}\nlater:\n  key: [1, two]\n")
	s.run("", "ai", "--resume", "20260226143200", "-p", "again").want(0)
	wantEqual(t, s.session().userMessages(), []string{"My name\nis Ada\n", "again"})
	wantContains(t, s.read(sessionsDir+"/20260226143200.yml"), `created: "2026-02-26T14:32:00Z"`, `"later": {"key": [1, two]}`)
}

func TestNoModelAndNoTerminal(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.run("", "ai", "-p", "x").want(1, "--yes", "1.5 GB", "/resolve/"+defaultModel.revision, s.home+"/.decree/models/"+defaultModel.file)
	s.run("", "plan", "spec", "-m", "x", "--agent=embedded").want(1, "--yes")
	terminal := s.terminal("ai")
	terminal.expect("1.5 GB", "Download it now?")
	terminal.send("n\n")
	terminal.wait(1)
}

func TestEmbeddedPlanOnATerminal(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.write(".decree/config.yml", "commands:\n  planning_continue: missing\n  planning: decree ai --model "+writeScriptedModel(t, "1. Guesswork"))
	s.write("specs/09-old.spec.md", specNaming("`sessions.go`"))
	s.write("sessions.go", "package main\n\nfunc keepSessions() {}\n")
	terminal := s.terminal("plan", "spec")
	terminal.expect("What do you want to plan?", "%] > ")
	terminal.send("Keep sessions. Allow 3 retries.\r")
	terminal.expect("1. Guesswork", "%] > ")
	terminal.send("/split\r")
	terminal.expect("Which sentences go into a new spec?")
	terminal.send("\x1b[B \r\r")
	terminal.expect("2. Allow 3 retries", "%] > ")
	terminal.send("/drop 9\r/drop 2\r\x04")
	terminal.expect("the plan has 2", "Nothing was written", "decree plan --resume "+s.session().id)
	terminal.wait(0)
	wantContains(t, s.session().history[0].content, "## User Request\nKeep sessions.", "09-old.spec.md")

	terminal = s.terminal("plan", "--resume")
	terminal.expect("%] > ")
	terminal.send("Looks good!\r")
	terminal.expect("[x] ", "Keep sessions.", "[ ] ", "Guesswork")
	terminal.send("\r \rIt survives a restart.\r\r")
	terminal.expect("==> specs/10-", "Write specs/10-keep-sessions.spec.md?")
	terminal.send("n\n")
	terminal.expect("%] > ")
	terminal.send("Title it Sign in\r")
	terminal.expect("Write specs/10-sign-in.spec.md?")
	terminal.send("y\n")
	terminal.expect("wrote specs/10-sign-in.spec.md", "Next:")
	terminal.wait(0)
	written := s.read("specs/10-sign-in.spec.md")
	wantContains(t, written, "- Keep sessions.\n", "- `sessions.go`: See `keepSessions`", "- It survives a restart.\n")
	wantEqual(t, strings.Contains(written, "Guesswork") || strings.Contains(written, "retries"), false)
	s.run("", "check", "--paths", "--strict", "specs/10-sign-in.spec.md").want(0)
}

func TestInterruptEndsAnUnattendedPlan(t *testing.T) {
	t.Parallel()
	s := withModel(t, writeTestModel(t, "qwen2"))
	terminal := s.terminal("plan", "basic", "--yes", "-m", strings.Repeat("A long request. ", 300), "--ctx=30000")
	terminal.expect("thinking")
	terminal.send("\x03")
	terminal.expect("decree plan --resume ", " --ctx 30000")
	terminal.wait(130)
}

func TestPlanningPromptIsShortenedToFit(t *testing.T) {
	t.Parallel()
	s := withModel(t, writeScriptedModel(t, " Noted"))
	for i := range 200 {
		s.write(fmt.Sprintf("specs/%03d-old.spec.md", i), sampleSpec)
	}
	s.run("", "plan", "spec", "-m", "x", "--ctx=200").want(1, "the planning prompt does not fit", "--ctx")
	s.run("", "plan", "--resume", "--ctx=4000").want(0, " of 200 specs")
	prompt := s.session().history[0].content
	wantContains(t, prompt, "earlier specs are not listed", "199-old")
	if strings.Contains(prompt, "000-old") {
		t.Error("the earliest spec is still listed")
	}
}

func TestRevisionWithTheEmbeddedModel(t *testing.T) {
	t.Parallel()
	s := withModel(t, writeScriptedModel(t, " Noted"))
	s.write(loginSpec, sampleSpec+"Kept.\n")
	s.run("", "plan", "--revise=1", "--agent=embedded", "--yes", "--force", "-m", "Title it Sign in. Replace Users with Admins.").want(0)
	wantEqual(t, s.read(loginSpec), "---\nroutine: develop\n---\n# Sign in\n\n## Overview\n\nAdmins sign in.\nKept.\n")
	s.run("", "plan", "--revise=1", "--agent=embedded", "--yes", "--force", "-m", "Title it Sign in").want(1, "changes nothing")
}

func TestStdinBesideAMessage(t *testing.T) {
	t.Parallel()
	s := withModel(t, writeScriptedModel(t, "Noted."))
	s.run("the diff\n", "ai", "-p", "Review", "-").want(0).lacks("not read")
	wantEqual(t, s.session().userMessages(), []string{"Review\n\nthe diff"})
	s.run("the diff\n", "ai", "-p", "Review").want(0, "stdin is not read")
}

func TestHomeIsARootOnlyWhenRunThere(t *testing.T) {
	t.Parallel()
	s := withModel(t, writeScriptedModel(t, "Noted."))
	model := strings.Trim(strings.Fields(s.read(".decree/config.yml"))[2], `"`)
	s.root, s.dir = s.home, s.home+"/code"
	s.write(".git/HEAD", "")
	s.write("code/notes", "")
	s.run("", "ai", "--model", model, "-p", "one").want(0)
	s.run("", "ai", "--model", model, "-p", "two", "--resume").want(0)
	wantEqual(t, s.glob("code/*"), []string{"code/notes"})
	wantEqual(t, s.session().userMessages(), []string{"one", "two"})
	s.run("", "init").want(0)
	wantEqual(t, append(s.glob("code/.decree/config.yml"), s.glob(".decree/config.yml")...), []string{"code/.decree/config.yml"})
	s.dir = s.home
	s.run("", "check").want(0, "in "+s.home+"\n")
}
