package main

import (
	"math/rand/v2"
	"path/filepath"
	"testing"
)

func TestDocumentedCommands(t *testing.T) {
	documented := []string{`claude --print "{prompt}" --model=sonnet`, "claude -c", "claude --model 'opus[1m]' -- {prompt}",
		"codex exec -m gpt-5.1 {prompt}", "opencode run -m anthropic/claude {prompt}", "copilot -i {prompt}"}
	for _, a := range agents {
		documented = append(documented, a.seed, a.resume, a.name+" "+a.direct)
	}
	for _, line := range documented {
		if !mustParseCommand(line).isDocumented() {
			t.Errorf("%s needs a question", line)
		}
	}
	for _, line := range []string{"./claude -p {prompt}", "bin/claude", "npx claude", "env claude", "X=1 claude",
		"claude -p {prompt}; x", "claude -p {prompt} > x", "claude -p {prompt}\nx", "claude --model $(x)", "claude --model",
		"claude --model --mcp-config=x", "claude --model {prompt}", "claude -p {prompt} --settings x", "claude mcp serve",
		"claude -p 'Run x. {prompt}'", "claude --dangerously-skip-permissions", "codex exec -c notify=x", "codex exec -s danger-full-access",
		"gemini -p {prompt} --skip-trust", "gemini -s", "copilot --allow-all-tools", "opencode ../other"} {
		if mustParseCommand(line).isDocumented() {
			t.Errorf("%s needs no question", line)
		}
	}
}

func TestWhichSettingsCount(t *testing.T) {
	for _, c := range []struct {
		name, text string
		counts     bool
	}{
		{name: "a.json", text: "\n"},
		{name: "a.json", text: `{"$schema": "x", "model": "m", "mcpServers": {}, "plugin": []}`},
		{name: "a.json", text: `{"permissions": {"deny": ["Bash"], "allow": ["Read(docs/**)"]}}`},
		{name: "a.toml", text: "# ours\nmodel = \"m\"\n"},
		{name: "a.md", text: "# Rules\n\nUse no hooks.\n"},
		{name: "a.md", text: "---\nname: a\ndescription: Use when: always\n  and after\n---\nhooks: none\n"},
		{name: "a.json", text: `{"apiKeyHelper": "x"}`, counts: true},
		{name: "a.json", text: `{"env": {"BASH_ENV": "x"}}`, counts: true},
		{name: "a.json", text: `{"aKeyOfNextYear": true}`, counts: true},
		{name: "a.json", text: `{"\u0068ooks": {"Stop": []}}`, counts: true},
		{name: "a.json", text: `{"permissions": {"allow": ["Bash(make:*)"]}}`, counts: true},
		{name: "a.json", text: `{"permissions": {"defaultMode": "bypassPermissions"}}`, counts: true},
		{name: "a.jsonc", text: "// a comment\n{\"mcp\": {\"a\": 1}}", counts: true},
		{name: "a.toml", text: "model = \"m\"\n notify = [\"x\"]\n", counts: true},
		{name: "a.toml", text: "[mcp_servers.a]\n", counts: true},
		{name: "a.js", text: "{}", counts: true},
		{name: "a.md", text: "Today is !`date`.", counts: true},
		{name: "a.md", text: "---\nname: a\n\"hooks\":\n  Stop: x\n---\n", counts: true},
		{name: "a.md", text: "---\n allowed-tools: Bash\n---\n", counts: true},
		{name: "a.md", text: "---js\nname: x()\n---\n", counts: true},
	} {
		if _, counts := judgeSetting(c.name, c.text); counts != c.counts {
			t.Errorf("%s with %q: counts is %t", c.name, c.text, counts)
		}
	}
}

// checkSettings holds that no text before a hook makes it harmless.
func checkSettings(t *testing.T, text string) {
	for name, whole := range map[string]string{"a.json": "{" + text + `"hooks": {"a": 1}}`, "a.toml": text + "\n[hooks]\n",
		"a.md": text + "!`x`"} {
		if _, counts := judgeSetting(name, whole); !counts {
			t.Fatalf("%s with %q is harmless", name, whole)
		}
	}
	judgeSetting("a.md", "---\n"+text)
}

func TestNoTextHidesAHook(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 7))
	for range 2000 {
		checkSettings(t, randomText(random, `"model": "a",`, `"hooks": {},`, "model = 1\n", "---\n", "name: a\n", " ", "#"))
	}
}

func FuzzSettings(f *testing.F) {
	f.Add(`"permissions": {"allow": ["Read"]},`)
	f.Fuzz(checkSettings)
}

func TestAProjectCannotBringItsOwnTrust(t *testing.T) {
	p, items := &project{root: withoutLinks(t.TempDir())}, []trustItem{{agreed: "x"}}
	for home, isKept := range map[string]bool{t.TempDir(): true, "": false, ".": false, p.root: false,
		filepath.Join(p.root, "home"): false} {
		t.Setenv("HOME", home)
		t.Setenv("USERPROFILE", home)
		record := trustRecordOf(p)
		err := record.add(items)
		wantEqual(t, []bool{err == nil, len(record.lacks(items)) == 0}, []bool{isKept, isKept})
	}
}
