package main

import (
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func TestCommandSplitting(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a backslash escapes nothing on Windows")
	}
	t.Setenv("HOME", "/h")
	for line, want := range map[string][]string{
		`a  'b c' "d \" \x" e\ f '' # g`: {"a", "b c", `d " \x`, "e f", ""},
		"a \\\n  --p={prompt} {session}": {"a", "--p=P {session}", "S"},
		`~/bin/a '$x|' "Plan: {prompt}"`: {"/h/bin/a", "$x|", "Plan: P {session}"},
	} {
		wantEqual(t, mustParseCommand(line).arguments("P {session}", "S"), want)
	}
	for _, line := range []string{"a | b", "a $X", `a "$(b)"`, "X=1 a", "a >f", "a; b", "a *.md"} {
		wantEqual(t, mustParseCommand(line).arguments("P", "S")[1:3], []string{"-c", line})
	}
	for _, line := range []string{`a "b`, "# nothing", `sh -c 'a {prompt}' b`, `cmd /c a {prompt}`, `fish -c "a {prompt}"`} {
		if _, err := parseCommand(line); err == nil {
			t.Errorf("%s was accepted", line)
		}
	}
	word, _, _ := scanWord(`C:\tools\$a.cmd -p`, true)
	wantEqual(t, []any{word.text, word.shell}, []any{`C:\tools\$a.cmd`, false})
}

func TestPinning(t *testing.T) {
	for commands, want := range map[string]string{
		"claude -p {prompt} / claude -c --model x":                 "claude -p {prompt} --session-id {session} / claude --model x --resume {session}",
		"/opt/claude -p -- {prompt} / claude --resume":             "/opt/claude -p --session-id {session} -- {prompt} / claude --resume {session}",
		"env A=1 copilot -p {prompt} / copilot --continue":         "env A=1 copilot -p {prompt} --session-id {session} / copilot --resume={session}",
		"claude -p {prompt} 2> log / cd . && claude -c":            "claude -p {prompt} --session-id {session} 2> log / cd . & & claude --resume {session}",
		"timeout 9 npx @anthropic-ai/claude-code@2 -p / claude -c": "timeout 9 npx @anthropic-ai/claude-code@2 -p --session-id {session} / claude --resume {session}",
		"claude -p {prompt} / wrap {session}":                      "claude -p {prompt} --session-id {session} / wrap {session}",
		"claude -p --session-id {session} / claude --continue":     "claude -p --session-id {session} / claude --resume {session}",
		"codex exec --json {prompt} / codex resume --last":         "codex exec {prompt} --json / codex resume {session} -s workspace-write",
		"codex exec / codex resume --last -s read-only":            "codex exec --json / codex -s read-only resume {session}",
		"gemini -p {prompt} / gemini -r latest":                    "gemini -p {prompt} --session-id {session} / gemini --resume {session}",
		"opencode run {prompt} / opencode -c":                      "opencode run {prompt} --format json / opencode -s {session}",

		"claude -p {prompt} / claude --resume mine":   "",
		"claude -p -c {prompt} / claude --continue":   "",
		"claude -p {prompt} / copilot --continue":     "",
		"mine -p {prompt} claude / claude --continue": "",
	} {
		first, second, _ := strings.Cut(commands, " / ")
		seed, resume := newHandoff(nil, agentCommands{planning: mustParseCommand(first), resume: mustParseCommand(second)}, "").pinned()
		var got []string
		for _, word := range slices.Concat(seed, command{{text: "/"}}, resume) {
			got = append(got, word.text)
		}
		if want == "" {
			want = commands
		}
		wantEqual(t, strings.Join(got, " "), want)
	}
}

func TestDirectLaunch(t *testing.T) {
	for planning, want := range map[string]string{
		"claude --print --max-turns 3 --model x {prompt}": "claude --model x -- P",
		`claude -p "Be brief. {prompt}" | tee log`:        "claude -- Be brief. P",
		"copilot -s --prompt={prompt} --allow-all-tools":  "copilot --allow-all-tools --interactive=P",
		"codex exec --skip-git-repo-check -m x {prompt}":  "codex -m x -- P",
		"env -u A claude -p {prompt}":                     "env -u A claude -- P",
		"gemini -p {prompt}":                              "gemini --prompt-interactive=P",
		"opencode run":                                    "opencode --prompt=P",
	} {
		launch, _ := newHandoff(nil, agentCommands{planning: mustParseCommand(planning)}, "P").directLaunch()
		wantEqual(t, strings.Join(launch.arguments("P", ""), " "), want)
	}
}

func TestHostingKeepsSetUpAndDropsPermissions(t *testing.T) {
	hosted := newHostedAgent(mustParseCommand(". ./env && claude --add-dir a b --allowedTools Edit -p {prompt} | tee log")).command("")[2]
	wantEqual(t, hosted, ". ./env && claude "+agentNamed("claude").hosted+" --tools Read,Glob,Grep,AskUserQuestion --add-dir a b")
}

func TestHostingKeepsRestrictionsAndNamesTheRest(t *testing.T) {
	for planning, want := range map[string]struct{ added, dropped string }{
		"claude -p {prompt} --verbose --disallowedTools A B --setting-sources '' --mcp-config=secret --permission-mode acceptEdits": {
			added: "--tools Read,Glob,Grep,AskUserQuestion --disallowedTools A B --setting-sources ", dropped: "--mcp-config --permission-mode"},
		"claude --print --tools Bash,Read {prompt}":                       {added: "--tools Read,AskUserQuestion"},
		"copilot -p {prompt} --available-tools=bash --yolo --deny-tool x": {added: "--available-tools=none --deny-tool x", dropped: "--yolo"},
		"copilot -p {prompt} --excluded-tools view rg":                    {added: "--available-tools=grep,glob"},
		"codex exec --skip-git-repo-check -mo3 -c model_provider=x -cweb_search=disabled --config=sandbox_mode=y -s workspace-write {prompt}": {
			added: "-mo3 -c model_provider=x -cweb_search=disabled", dropped: "-c sandbox_mode -s"},
		"gemini -s -y -p {prompt}":          {added: "-s", dropped: "-y"},
		"opencode run --agent build -m a/b": {added: "-m a/b", dropped: "--agent"},
	} {
		a := newHostedAgent(mustParseCommand(planning))
		wantEqual(t, strings.Join(a.call.command().arguments("", ""), " "), a.name+" "+a.call.hosted+" "+want.added)
		wantEqual(t, []any{strings.Join(a.dropped, " "), a.hasTools()}, []any{want.dropped, true})
	}
	for _, planning := range []string{"opencode2 run", "npx @opencode/cli@2 run"} {
		wantEqual(t, newHostedAgent(mustParseCommand(planning)).name, "opencode")
	}
	other := newHostedAgent(mustParseCommand("ollama run x --yolo"))
	wantEqual(t, []any{len(other.dropped), other.hasTools()}, []any{0, false})
}

func TestOpencodeKeepsTheUsersLimitsOnReading(t *testing.T) {
	t.Setenv(opencodeConfig, `{"model":"m","agent":{"mine":{}}}`)
	for _, config := range []string{
		"[wrapper] ready\n" + `{"permission":{"bash":"allow","grep":"ask","read":{"z/*":"deny","z/a":"allow"}}}`,
		`[{"info":{"permissions":[{"action":"shell","resource":"*","effect":"allow"},{"action":"grep","resource":"*","effect":"ask"},` +
			`{"action":"read","resource":"z/*","effect":"deny"},{"action":"read","resource":"z/a","effect":"allow"}]}}]`,
	} {
		environment, err := opencodeEnvironment("a", opencodeRules([]byte(config)))
		must(t, err)
		wantContains(t, environment, `"model":"m"`, `"mine":{}`, `"grep":{"*":"allow","*":"deny"}`,
			`{"*":"deny","read":{"*":"allow","z/*":"deny","z/a":"allow","*.env":"deny",`)
	}
}

// checkCommand holds for any line: no prompt reaches a script, and quoting any text gives it back.
func checkCommandText(t *testing.T, line string) {
	const prompt = "\x01PROMPT\x01"
	if words, err := parseCommand(line); err == nil && !strings.Contains(line, "\x01") {
		h := newHandoff(nil, agentCommands{planning: words, resume: words}, prompt)
		seed, _ := h.pinned()
		launch, _ := h.directLaunch()
		for _, c := range []command{seed, launch, newHostedAgent(words).call.command()} {
			if arguments := c.arguments(prompt, "S"); len(arguments) == 0 || c.needsShell() && strings.Contains(arguments[2], prompt) {
				t.Fatalf("%q became %q", line, arguments)
			}
		}
	}
	if runtime.GOOS != "windows" {
		if words, err := parseCommand("tool " + shellQuote(line)); err != nil || words[1].text != line || words.needsShell() {
			t.Fatalf("%q did not survive quoting: %v", line, err)
		}
	}
}

func TestCommandProperties(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 3))
	for range 20000 {
		checkCommandText(t, randomText(random, promptMark, " -p ", "claude ", "sh -c ", "|", "2>", "--", "~/", "env ", "A="))
	}
}

func FuzzCommand(f *testing.F) {
	f.Add(`A=1 claude -p "x {prompt}" 2>&1 | sh -c 'a \'"{prompt}" # c`)
	f.Fuzz(checkCommandText)
}

func TestGeminiIsNotHostedWhereItIgnoresThePolicy(t *testing.T) {
	policies := t.TempDir()
	confined, err := confineGemini(policies)
	must(t, err)
	must(t, os.RemoveAll(confined.folder))
	must(t, os.WriteFile(policies+"/company.toml", nil, 0o600))
	if _, err := confineGemini(policies); err == nil {
		t.Error("gemini would be hosted with no limits")
	}
}
