// Keeping a hosted agent read-only: which of the user's flags it keeps, and what
// overrides a user's config that allows writing. .ci/agents tries each case on the real CLI.

package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// hostedCall keeps only the flags known to restrict the agent or to choose its model,
// since any other may allow writing. It also returns the names of those that it drops.
func hostedCall(call agentCall) (hosted agentCall, dropped []string) {
	rest, kept, _ := call.take(call.hostedKeep)
	rest, settings := rest.takeEach(call.settingFlags)
	for _, setting := range settings {
		key, _, _ := strings.Cut(setting.value, "=")
		if isHarmlessCodexSetting(setting.value) {
			kept = append(kept, setting.words...)
		} else {
			dropped = append(dropped, "-c "+key)
		}
	}
	call.flags = nil
	hosted = call.alone().with(call.hosted)
	if call.toolsFlag != "" {
		var tools string
		rest, tools = narrowTools(rest)
		hosted = hosted.with(call.toolsFlag + tools)
	}
	hosted.flags = slices.Concat(hosted.flags, kept)
	return hosted, append(dropped, droppedFlags(rest)...)
}

// isHarmlessCodexSetting is true of a key=value that chooses a model or provider, or turns something off.
func isHarmlessCodexSetting(setting string) bool {
	key, value, _ := strings.Cut(setting, "=")
	for _, prefix := range strings.Fields("model oss_provider openai_base_url chatgpt_base_url service_tier " +
		"forced_login_method shell_environment_policy") {
		if strings.HasPrefix(key, prefix) {
			return true
		}
	}
	value = strings.Trim(value, `"' `)
	return value == "false" || value == "disabled"
}

// narrowTools returns the agent's reading tools, less those that the user's own list lacks.
func narrowTools(call agentCall) (rest agentCall, tools string) {
	listed := func(words command) (names []string) {
		for _, word := range words {
			names = append(names, strings.FieldsFunc(word.text,
				func(r rune) bool { return strings.ContainsRune("=, ", r) })...)
		}
		return names
	}
	rest, allowing, _ := call.take(strings.TrimRight(call.toolsFlag, " =") + "+")
	rest, excluding, _ := rest.take("--excluded-tools+") // Copilot ignores it beside a list of tools
	allowed, excluded := listed(allowing), listed(excluding)
	limited := allowed != nil && !slices.Contains(allowed, "default")
	names := slices.DeleteFunc(strings.Split(call.tools, ","), func(name string) bool {
		return name != askTool && (limited && !slices.Contains(allowed, name) || slices.Contains(excluded, name))
	})
	return rest, cmp.Or(strings.Join(names, ","), "none") // an empty list would mean every tool
}

// droppedFlags names the flags of a call that its hosted form lacks. Their values may be secret, and are left out.
func droppedFlags(call agentCall) (names []string) {
	for i, word := range call.flags {
		if !strings.HasPrefix(word.text, "-") || word.text == "--" || word.text == "-" {
			continue
		}
		name, _, _ := strings.Cut(word.text, "=")
		setting := strings.Replace(word.text, "=", " ", 1)
		if i+1 < len(call.flags) && !strings.HasPrefix(call.flags[i+1].text, "-") {
			setting += " " + call.flags[i+1].text
		}
		// Hosting passes some flags anyway, by these names or by others.
		passed := " " + call.hosted + " " + call.newSession + " --print -p "
		if !strings.Contains(passed, " "+setting+" ") && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// confinement is what a hosted agent needs beyond the flags in its row.
type confinement struct {
	flags       []string
	environment string // NAME=value
	folder      string // temporary; remove it when the conversation ends
}

func confine(ctx context.Context, call agentCall, stderr io.Writer) (*confinement, error) {
	switch call.name {
	case "codex":
		return confineCodex(ctx, call, stderr)
	case "gemini":
		return confineGemini(geminiSystemPolicies())
	case "opencode":
		return confineOpencode(ctx, call)
	}
	return &confinement{}, nil
}

// askAgent runs one of the agent's commands that needs no model, and returns its output.
func askAgent(ctx context.Context, call agentCall, flags command, words, environment string) ([]byte, error) {
	call.flags = flags
	stdout, stderr := newAgentOutput(), newAgentOutput()
	query := oneShot{arguments: call.with(words).command().arguments("", ""), environment: environment}
	if _, err := query.run(ctx, stdout, stderr); err != nil {
		lines := strings.Split(strings.TrimSpace(stderr.String()), "\n")
		return nil, fmt.Errorf("%w, while running `%s %s` to make it read-only: %.300s", err, call.name, words,
			strings.TrimSpace(lines[len(lines)-1]))
	}
	return []byte(stdout.String()), nil
}

// decodeAnswer reads the JSON in a command's output, past any lines that a wrapper printed first.
func decodeAnswer(output []byte, value any) bool {
	for len(output) > 0 {
		if bytes.IndexAny(output, "[{") == 0 && json.NewDecoder(bytes.NewReader(output)).Decode(value) == nil {
			return true
		}
		_, output, _ = bytes.Cut(output, []byte("\n"))
	}
	return false
}

// confineCodex turns off the user's MCP servers, which run outside the sandbox. Codex does that only by name.
func confineCodex(ctx context.Context, call agentCall, stderr io.Writer) (*confinement, error) {
	_, config, _ := call.take("-c= --config= -p= --profile=")
	output, err := askAgent(ctx, call, config, "mcp list --json", "")
	if err != nil {
		return nil, err
	}
	var servers []struct {
		Name      string
		Transport struct{ Type string }
	}
	listed := decodeAnswer(output, &servers)
	if !listed {
		_, _ = io.WriteString(stderr,
			"decree: warning: codex did not list its MCP servers, so they stay turned on\n")
	}
	var entries []string
	for _, server := range servers {
		name := "'" + server.Name + "'" // a Windows batch file cannot be given double quotes
		if strings.Contains(server.Name, "'") {
			name = strconv.Quote(server.Name)
		}
		// An entry must be whole, in case the run does not load the file that defines the server.
		transport := "url='http://off.invalid'"
		if server.Transport.Type == "stdio" {
			transport = "command='off'"
		}
		entries = append(entries, name+"={enabled=false,"+transport+"}")
	}
	if entries == nil {
		return &confinement{}, nil
	}
	return &confinement{flags: []string{"-c", "mcp_servers={" + strings.Join(entries, ",") + "}"}}, nil
}

// geminiPolicy outranks the user's settings. It only denies, so that the user's limits on reading still hold.
const geminiPolicy = `[[rule]]
toolName = ["run_shell_command", "write_file", "replace", "save_memory", "web_fetch", "activate_skill",
  "invoke_agent", "enter_plan_mode", "exit_plan_mode", "discovered_tool_*"]
decision = "deny"
priority = 999

[[rule]]
toolName = "*"
mcpName = "*"
decision = "deny"
priority = 999
`

func geminiSystemPolicies() string {
	switch runtime.GOOS {
	case "darwin":
		return "/Library/Application Support/GeminiCli/policies"
	case "windows":
		return `C:\ProgramData\gemini-cli\policies`
	}
	return "/etc/gemini-cli/policies"
}

// confineGemini refuses a machine with policies of its own, where Gemini ignores --admin-policy.
func confineGemini(systemPolicies string) (*confinement, error) {
	entries, _ := os.ReadDir(systemPolicies) // most machines have no such folder
	if slices.ContainsFunc(entries, func(e os.DirEntry) bool { return strings.HasSuffix(e.Name(), ".toml") }) {
		return nil, errors.New("cannot make gemini read-only, since the policies in " + systemPolicies +
			" replace decree's; plan without --adaptive, or with another --agent")
	}
	folder, path, err := writeTemporary("policy.toml", geminiPolicy)
	if err != nil {
		return nil, fmt.Errorf("cannot write the policy that makes gemini read-only: %w", err)
	}
	return &confinement{flags: []string{"--admin-policy=" + path}, folder: folder}, nil
}

const opencodeConfig = "OPENCODE_CONFIG_CONTENT"

// confineOpencode defines an opencode agent that denies every tool but those that read.
func confineOpencode(ctx context.Context, call agentCall) (*confinement, error) {
	version, err := askAgent(ctx, call, nil, "--version", "")
	if err != nil {
		return nil, err
	}
	// Version 2 would use a background service that never sees our environment. Version 1 refuses this flag.
	standalone := " --standalone"
	if bytes.Contains(append([]byte("\n"), version...), []byte("\n1.")) {
		standalone = ""
	}
	name := "decree-" + newSessionID()[:8] // no config can add to an agent whose name it cannot know
	environment, err := opencodeEnvironment(name, nil)
	if err != nil {
		return nil, err
	}
	config, err := askAgent(ctx, call, nil, "debug config"+standalone, environment)
	if err != nil {
		return nil, err
	}
	if !bytes.Contains(config, []byte(name)) { // opencode would fall back to an agent that can write
		return nil, errors.New("cannot make opencode read-only, since it does not get decree's " + opencodeConfig +
			"; do not set or clear that in commands.planning")
	}
	environment, err = opencodeEnvironment(name, opencodeRules(config))
	return &confinement{flags: strings.Fields("--agent " + name + standalone), environment: environment}, err
}

// opencodeRule is one permission. Of those that match a call, the last wins.
type opencodeRule struct{ Action, Resource, Effect string }

var opencodeReaders = []string{"read", "grep", "glob", "list"}

// opencodeRules finds the user's permissions in the output of `opencode debug config`.
func opencodeRules(config []byte) (rules []opencodeRule) {
	var documents []struct {
		Info struct{ Permissions []opencodeRule }
	}
	var merged struct{ Permission map[string]json.RawMessage }
	isVersion1 := decodeAnswer(config, &merged)
	if !isVersion1 {
		decodeAnswer(config, &documents)
	}
	for _, document := range documents {
		rules = append(rules, document.Info.Permissions...)
	}
	for _, tool := range opencodeReaders {
		// The value is an effect, or an object of patterns and effects whose order matters.
		var words []string
		decoder := json.NewDecoder(bytes.NewReader(merged.Permission[tool]))
		for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
			if word, ok := token.(string); ok {
				words = append(words, word)
			}
		}
		if len(words)%2 == 1 {
			words = slices.Insert(words, 0, "*")
		}
		for pair := range slices.Chunk(words, 2) {
			rules = append(rules, opencodeRule{Action: tool, Resource: pair[0], Effect: pair[1]})
		}
	}
	return rules
}

// opencodeEnvironment adds the agent to any config that the environment already holds.
// The agent's rules replace the user's and opencode's own, so those on reading are repeated in it.
func opencodeEnvironment(name string, rules []opencodeRule) (string, error) {
	rules = append(slices.Clone(rules),
		opencodeRule{Action: "read", Resource: "*.env", Effect: "deny"},
		opencodeRule{Action: "read", Resource: "*.env.*", Effect: "deny"},
		opencodeRule{Action: "read", Resource: "*.env.example", Effect: "allow"})
	permission := `"*":"deny"`
	for _, tool := range opencodeReaders {
		patterns := `"*":"allow"`
		for _, rule := range rules {
			if rule.Action == tool {
				pattern, _ := json.Marshal(rule.Resource)
				effect := "deny" // nobody is there to ask
				if rule.Effect == "allow" {
					effect = "allow"
				}
				patterns += fmt.Sprintf(`,%s:%q`, pattern, effect)
			}
		}
		permission += fmt.Sprintf(`,%q:{%s}`, tool, patterns)
	}
	var config, defined map[string]json.RawMessage
	err := json.Unmarshal([]byte(cmp.Or(os.Getenv(opencodeConfig), "{}")), &config)
	if err != nil || config == nil {
		return "", errors.New("decree must add to " + opencodeConfig +
			"; make it a plain JSON object, with no comments")
	}
	if err := json.Unmarshal(config["agent"], &defined); err != nil || defined == nil {
		defined = map[string]json.RawMessage{}
	}
	defined[name] = json.RawMessage(`{"mode":"primary","permission":{` + permission + `}}`)
	config["agent"], _ = json.Marshal(defined) // every part is valid JSON
	content, err := json.Marshal(config)
	return opencodeConfig + "=" + string(content), err
}
