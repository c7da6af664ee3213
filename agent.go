// The agents that decree knows, one row each. Everything here was observed by running them.

package main

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
)

// In a list of flags, "=" marks one that takes a value, "?" one that may, and "+" one that takes several.
type agent struct {
	name, npmPackage string
	seed, resume     string // the commands used when the config has none

	promptFlags string // flags whose value is the prompt
	oneShot     string // flags and subcommands that an interactive launch must lose
	direct      string // opens it with the prompt as the first message
	stdinOnly   bool   // it alters a prompt that comes as an argument
	addFolder   string // lets it read outside the project; set where it refuses files that git ignores
	untrusted   int    // the status of a one-shot in a folder that the user has yet to trust

	latest     string // ways to ask for the latest conversation, which may be the wrong one
	newSession string // makes a one-shot take {session} as its id, or print events that give one
	readEvent  func(line []byte) agentEvent
	bySession  string // resumes the conversation {session}
	writable   string // lets the resumed agent write specs, unless one of sandbox is given
	sandbox    string

	hosted     string // a one-shot that can read the project and not change it
	hostedEnv  string
	hostedKeep string // the user's flags that carry over to it
}

var agents = []*agent{
	{
		name: "claude", npmPackage: "@anthropic-ai/claude-code",
		seed: "claude -p {prompt}", resume: "claude --continue", direct: "-- {prompt}",
		oneShot: "-p --print --output-format= --input-format= --max-turns= --max-budget-usd= --json-schema= " +
			"--include-partial-messages --no-session-persistence",
		latest: "--continue -c --resume? -r?", newSession: "--session-id {session}", bySession: "--resume {session}",
		hosted: "-p --output-format stream-json --verbose --input-format stream-json --include-partial-messages " +
			"--permission-prompt-tool stdio --permission-mode default --strict-mcp-config --tools Read,Glob,Grep,AskUserQuestion",
		hostedKeep: "--model= --fallback-model= --effort= --settings= --add-dir+ --append-system-prompt= --max-budget-usd=",
	},
	{
		name: "copilot", npmPackage: "@github/copilot",
		seed: "copilot -p {prompt}", resume: "copilot --continue", direct: "--interactive={prompt}",
		promptFlags: "-p --prompt -i --interactive", oneShot: "-s --silent --output-format= --share? --share-gist --attachment= --trust-folder",
		latest: "--continue --resume? -r?", newSession: "--session-id {session}", bySession: "--resume={session}",
		hosted: "--silent --available-tools=view,grep,rg,glob", hostedKeep: "--model= --reasoning-effort= --context= --add-dir=",
	},
	{
		name: "codex", npmPackage: "@openai/codex",
		seed: "codex exec --skip-git-repo-check {prompt}", resume: "codex resume --last", direct: "-- {prompt}",
		oneShot: "exec e --skip-git-repo-check --json --color= --ephemeral --trust -o= --output-last-message= --output-schema=",
		latest:  "resume? --last --all --include-non-interactive", newSession: "--json", readEvent: readCodexEvent, bySession: "resume {session}",
		writable: "-s workspace-write", sandbox: "-s= --sandbox= --full-auto --yolo --dangerously-bypass-approvals-and-sandbox",
		// Codex reads files only through its shell, so it keeps that, inside the read-only sandbox.
		hosted:     "exec --skip-git-repo-check -s read-only -c approval_policy=never",
		hostedKeep: "-m= --model= -p= --profile= --oss --local-provider=",
	},
	{
		name: "gemini", npmPackage: "@google/gemini-cli",
		seed: "gemini -p {prompt}", resume: "gemini --resume latest", direct: "--prompt-interactive={prompt}",
		promptFlags: "-p --prompt -i --prompt-interactive", oneShot: "-o= --output-format=", untrusted: 55, addFolder: "--include-directories=",
		latest: "--resume? -r?", newSession: "--session-id {session}", bySession: "--resume {session}",
		hosted: "--approval-mode default", hostedKeep: "-m= --model= --skip-trust --include-directories=",
	},
	{
		name: "opencode", npmPackage: "opencode-ai",
		seed: "opencode run", resume: "opencode --continue", direct: "--prompt={prompt}",
		promptFlags: "--prompt", oneShot: "run --format= --title= --thinking --variant=", stdinOnly: true,
		latest: "--continue -c", newSession: "--format json", readEvent: readOpencodeEvent, bySession: "-s {session}",
		hosted: "run", hostedKeep: "-m= --model= --variant=",
		hostedEnv: `OPENCODE_PERMISSION={"*":"deny","read":"allow","grep":"allow","glob":"allow","list":"allow"}`,
	},
}

func agentNamed(name string) *agent {
	for _, a := range agents {
		if a.name == name {
			return a
		}
	}
	return nil
}

func agentNames() []string {
	var names []string
	for _, a := range agents {
		names = append(names, a.name)
	}
	return names
}

// installedAgent returns the first agent on PATH, or nil.
func installedAgent() *agent {
	for _, a := range agents {
		if _, err := exec.LookPath(a.name); err == nil {
			return a
		}
	}
	return nil
}

// agentEvent is what one line of a one-shot's JSON output says.
type agentEvent struct{ session, text, problem string }

func readCodexEvent(line []byte) agentEvent {
	var event struct {
		Type, Message string
		Thread        string `json:"thread_id"`
		Item          struct{ Type, Text string }
	}
	_ = json.Unmarshal(line, &event) // an event of another shape says nothing
	switch {
	case event.Type == "item.completed" && event.Item.Type == "agent_message":
		return agentEvent{text: event.Item.Text}
	case event.Type == "error":
		return agentEvent{problem: event.Message}
	}
	return agentEvent{session: event.Thread}
}

func readOpencodeEvent(line []byte) agentEvent {
	var event struct {
		Type, SessionID string
		Part            struct{ Text string }
		Error           struct{ Data struct{ Message string } }
	}
	_ = json.Unmarshal(line, &event) // an event of another shape says nothing
	if event.Type != "text" {
		event.Part.Text = ""
	}
	return agentEvent{event.SessionID, event.Part.Text, event.Error.Data.Message}
}

// newSessionID returns a random UUID, the only kind of id that agents accept.
func newSessionID() string {
	var b [16]byte
	_, _ = rand.Read(b[:]) // never fails
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

// isSessionID guards ids that come from an agent or a file, since they go back out as arguments.
func isSessionID(id string) bool { return isYAMLWord(id) && id[0] != '-' && len(id) <= 200 }

// programName is a program without its folder and, as on Windows, its extension.
func programName(program string) string {
	name := strings.ToLower(program[strings.LastIndexAny(program, `/\`)+1:])
	for _, extension := range []string{".exe", ".cmd", ".bat"} {
		name = strings.TrimSuffix(name, extension)
	}
	return name
}
