// The agents that decree knows, one row each, and how to find one in a command and edit its flags.
// Everything in the rows was observed by running the agent.

package main

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os/exec"
	"slices"
	"strings"
)

// agent is a row of the table. In a list of flags, "=" marks one that takes a value, "?" one that may, and
// "+" one that takes several.
type agent struct {
	name, npmPackage string
	otherNames       string // other names of its program or package
	seed, resume     string // the defaults for commands.planning and commands.planning_continue

	modelFlags string // choose the model
	synonyms   string // other spellings of the flags in seed and resume
	settings   string // where a project can tell it to run programs; see settingsItem for a last "/"

	promptFlags string // flags whose value is the prompt
	oneShot     string // flags and subcommands that are removed to open it interactively
	direct      string // opens it with the prompt as the first message
	stdinOnly   bool   // it alters a prompt that comes as an argument
	addFolder   string // lets it read outside the project; set where it refuses files that git ignores
	untrusted   int    // the status of a one-shot in a folder that the user has yet to trust

	latest     string // ways to ask for the latest conversation, which may be the wrong one
	newSession string // makes a one-shot take {session} as its id, or print events that give one
	readEvent  func(line []byte) agentEvent
	bySession  string // resumes the conversation {session}
	writable   string // lets the resumed agent write specs
	sandbox    string // flags with which the user chooses that; writable is then left out

	hosted           string // a one-shot that can read the project and not change it; see also confine
	toolsFlag, tools string // limit it to the tools that read
	hostedKeep       string // the user's flags that carry over to it
	settingFlags     string // take key=value, and carry over for some keys
}

var agents = []*agent{
	{
		name: "claude", npmPackage: "@anthropic-ai/claude-code",
		seed: "claude -p {prompt}", resume: "claude --continue", direct: "-- {prompt}",
		modelFlags: "--model=", synonyms: "--print -c",
		settings: ".claude/settings.json .claude/settings.local.json .mcp.json .claude/",
		oneShot: "-p --print --output-format= --input-format= --max-turns= --max-budget-usd= --json-schema= " +
			"--include-partial-messages --no-session-persistence",
		latest: "--continue -c --resume? -r?", newSession: "--session-id {session}", bySession: "--resume {session}",
		hosted: "-p --output-format stream-json --verbose --input-format stream-json --include-partial-messages " +
			"--permission-prompt-tool stdio --permission-mode default --strict-mcp-config",
		toolsFlag: "--tools ", tools: "Read,Glob,Grep,AskUserQuestion",
		hostedKeep: "--model= --fallback-model= --effort= --settings= --add-dir+ --append-system-prompt= " +
			"--max-budget-usd= --max-turns= --betas+ --disallowedTools+ --disallowed-tools+ --setting-sources= " +
			"--bare --restricted --safe-mode --disable-slash-commands --no-chrome",
	},
	{
		name: "copilot", npmPackage: "@github/copilot",
		seed: "copilot -p {prompt}", resume: "copilot --continue", direct: "--interactive={prompt}",
		modelFlags: "--model=",
		settings: ".github/hooks .github/extensions .github/copilot .github/mcp.json .github/lsp.json .mcp.json " +
			".claude/settings.json .claude/settings.local.json .github/agents/ .github/skills/ .claude/ .agents/",
		promptFlags: "-p --prompt -i --interactive",
		oneShot:     "-s --silent --output-format= --share? --share-gist --attachment= --trust-folder",
		latest:      "--continue --resume? -r?", newSession: "--session-id {session}", bySession: "--resume={session}",
		hosted: "--silent", toolsFlag: "--available-tools=", tools: "view,grep,rg,glob",
		hostedKeep: "--model= --reasoning-effort= --context= --auto-tier= --add-dir= --max-ai-credits= --deny-tool+ " +
			"--deny-url+ --secret-env-vars+ --disallow-temp-dir --disable-mcp-server= --disable-builtin-mcps " +
			"--disable-client-telemetry --no-custom-instructions --no-auto-update --no-remote --no-remote-export",
	},
	{
		name: "codex", npmPackage: "@openai/codex",
		seed: "codex exec --skip-git-repo-check {prompt}", resume: "codex resume --last", direct: "-- {prompt}",
		modelFlags: "-m= --model=", synonyms: "--include-non-interactive",
		settings: ".codex/config.toml .codex/hooks.json .codex/ .agents/",
		oneShot: "exec e --skip-git-repo-check --json --color= --ephemeral --trust -o= --output-last-message= " +
			"--output-schema=",
		latest: "resume? --last --all --include-non-interactive", newSession: "--json", readEvent: readCodexEvent,
		bySession: "resume {session}",
		writable:  "-s workspace-write",
		sandbox:   "-s= --sandbox= --full-auto --yolo --dangerously-bypass-approvals-and-sandbox",
		// Codex reads files only through its shell, so it keeps that, inside the read-only sandbox.
		hosted: "exec --skip-git-repo-check -s read-only --ignore-rules -c approval_policy=never -c " +
			"features.apps=false -c features.plugins=false",
		hostedKeep: "-m= --model= -p= --profile= --oss --local-provider= --disable= --ignore-user-config " +
			"--strict-config",
		settingFlags: "-c= --config=",
	},
	{
		name: "gemini", npmPackage: "@google/gemini-cli",
		seed: "gemini -p {prompt}", resume: "gemini --resume latest", direct: "--prompt-interactive={prompt}",
		modelFlags: "-m= --model=", synonyms: "-r", settings: ".gemini/settings.json .gemini/",
		promptFlags: "-p --prompt -i --prompt-interactive", oneShot: "-o= --output-format=", untrusted: 55,
		addFolder: "--include-directories=",
		latest:    "--resume? -r?", newSession: "--session-id {session}", bySession: "--resume {session}",
		hosted: "--approval-mode default --allowed-mcp-server-names=decree-allows-none",
		hostedKeep: "-m= --model= --skip-trust --include-directories+ -s? --sandbox? --policy+ --admin-policy+ -e+ " +
			"--extensions+",
	},
	{
		name: "opencode", npmPackage: "opencode-ai", otherNames: "opencode2 @opencode/cli",
		seed: "opencode run", resume: "opencode --continue", direct: "--prompt={prompt}",
		modelFlags: "-m= --model=", synonyms: "-c",
		settings: "opencode.json opencode.jsonc .opencode/opencode.json .opencode/opencode.jsonc .opencode/plugin " +
			".opencode/plugins .opencode/tool .opencode/tools .opencode/",
		promptFlags: "--prompt", oneShot: "run --format= --title= --thinking --variant=", stdinOnly: true,
		latest: "--continue -c", newSession: "--format json", readEvent: readOpencodeEvent, bySession: "-s {session}",
		hosted: "run", hostedKeep: "-m= --model= --variant= --pure",
	},
}

func (a *agent) defaultCommands() agentCommands {
	return agentCommands{planning: mustParseCommand(a.seed), resume: mustParseCommand(a.resume)}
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
	_ = json.Unmarshal(line, &event) // an event of another shape is ignored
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
		Error           struct {
			Message string
			Data    struct{ Message string }
		}
	}
	_ = json.Unmarshal(line, &event) // an event of another shape is ignored
	if event.Type != "text" {
		event.Part.Text = ""
	}
	return agentEvent{session: event.SessionID, text: event.Part.Text,
		problem: cmp.Or(event.Error.Data.Message, event.Error.Message)}
}

// newSessionID returns a random UUID, the only kind of id that agents accept.
func newSessionID() string {
	var b [16]byte
	_, _ = rand.Read(b[:]) // never fails
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

// isSessionID reports whether an id from an agent or a file is safe to pass as an argument.
func isSessionID(id string) bool { return isYAMLWord(id) && id[0] != '-' && len(id) <= 200 }

// programName is a program without its folder and, as on Windows, its extension.
func programName(program string) string {
	name := strings.ToLower(program[strings.LastIndexAny(program, `/\`)+1:])
	for _, extension := range []string{".exe", ".cmd", ".bat"} {
		name = strings.TrimSuffix(name, extension)
	}
	return name
}

// agentCall is a command, split into the part that runs a known agent and the parts around it.
type agentCall struct {
	*agent
	before  command // earlier commands of a pipeline or list
	program command // the program, after any variables that are set for it
	flags   command
	after   command // from the next operator on
}

// agentRunBy finds an agent by the name of its program, or of its package as given to npx.
func agentRunBy(program string) *agent {
	for _, a := range agents {
		for name := range strings.FieldsSeq(a.name + " " + a.npmPackage + " " + a.otherNames) {
			if name == programName(program) || strings.HasPrefix(program+"@", name+"@") {
				return a
			}
		}
	}
	return nil
}

// alone drops the pipes and redirections around the agent. It keeps earlier commands, as in "cd x && claude".
func (a agentCall) alone() agentCall {
	a.after = nil
	if len(a.before) > 0 && (a.before[len(a.before)-1].text == "|" || a.before.holds(promptMark)) {
		a.before = nil
	}
	return a
}

func (a agentCall) command() command { return slices.Concat(a.before, a.program, a.flags, a.after) }

// with adds words from the table of agents after the flags, and ahead of any "--".
func (a agentCall) with(words string) agentCall {
	end := slices.IndexFunc(a.flags, func(w commandWord) bool { return w.text == "--" })
	if end < 0 {
		end = len(a.flags)
	}
	a.flags = slices.Concat(a.flags[:end], mustParseCommand(" "+words), a.flags[end:])
	return a
}

// takenFlag is a flag as the user wrote it, and its first value.
type takenFlag struct {
	words command
	value string
}

// takeEach removes the flags in a list from the table of agents.
func (a agentCall) takeEach(list string) (rest agentCall, taken []takenFlag) {
	known := func(spelling string) bool { return slices.Contains(strings.Fields(list), spelling) }
	words := a.flags
	a.flags = nil
	for len(words) > 0 {
		text := words[0].text
		name, value, attached := strings.Cut(text, "=")
		if len(name) > 2 && name[0] == '-' && known(name[:2]+"=") { // as in -mNAME
			name, value, attached = name[:2], text[2:], true
		}
		several := known(name + "+")
		required, optional := several || known(name+"="), known(name+"?")
		if !required && !optional && !known(text) {
			a.flags, words = append(a.flags, words[0]), words[1:]
			continue
		}
		isValue := func(i int) bool { return i < len(words) && !strings.HasPrefix(words[i].text, "-") }
		end := 1
		takesNext := required && len(words) > 1
		if optional || several {
			takesNext = isValue(1) || takesNext && !several
		}
		if !attached && takesNext {
			value, end = words[1].text, 2
		}
		for several && isValue(end) {
			end++
		}
		taken, words = append(taken, takenFlag{words: words[:end], value: value}), words[end:]
	}
	return a, taken
}

// take is takeEach with all the words in one list, and all the values in another.
func (a agentCall) take(list string) (rest agentCall, words command, values []string) {
	rest, taken := a.takeEach(list)
	for _, flag := range taken {
		words = append(words, flag.words...)
		if flag.value != "" {
			values = append(values, flag.value)
		}
	}
	return rest, words, values
}

// withoutPrompt removes the {prompt} argument and the flag that introduces it: for an unknown
// program, any flag before it. It returns that argument's text, such as "Be brief. {prompt}".
func (a agentCall) withoutPrompt() (rest agentCall, text string) {
	i := slices.IndexFunc(a.flags, commandWord.holdsPrompt)
	if i < 0 || i == 0 && a.agent == nil { // the first word is the program
		return a, promptMark
	}
	introduces := func(flag string) bool {
		if a.agent == nil {
			return strings.HasPrefix(flag, "-")
		}
		return flag == "--" || slices.Contains(strings.Fields(a.promptFlags), flag)
	}
	first, text := i, a.flags[i].text
	if flag, value, attached := strings.Cut(text, "="); attached && introduces(flag) {
		text = value
	} else if i > 0 && introduces(a.flags[i-1].text) && (i > 1 || a.agent != nil) {
		first--
	}
	a.flags = slices.Concat(a.flags[:first], a.flags[i+1:])
	return a, text
}
