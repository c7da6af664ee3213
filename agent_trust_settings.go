// Which of a project's settings for an agent may start a program: hooks, MCP servers, plugins and their like.
// The agents add such settings often, so the lists here are of what is harmless, and all else counts.

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

var (
	// harmlessSettings are the keys of a JSON or TOML file that choose a model, or change only text and looks.
	harmlessSettings = strings.Fields("$schema model small_model model_reasoning_effort effortLevel " +
		"alwaysThinkingEnabled language outputStyle theme attribution includeCoAuthoredBy cleanupPeriodDays " +
		"respectGitignore plansDirectory contextFileName autoupdate")
	// harmlessFrontmatter are the keys of a skill, a command or a sub-agent that grant nothing.
	harmlessFrontmatter = strings.Fields("name description model tools color argument-hint license version author " +
		"metadata compatibility paths globs applyTo when_to_use user-invocable disable-model-invocation")
)

// settingsItems searches the root and the folders above it, as the agents do. What lies in the home folder, or
// above the project's repository, is the user's own.
func settingsItems(p *project, a *agent) (items []trustItem) {
	home, inRepository := homeProject(nil), repositoryAround(p.root) != ""
	for folder, way := p.root, ""; home == nil || !isSameFile(folder, home.root); way += "../" {
		search := settingsSearch{folder: folder, seen: map[string]bool{}}
		for place := range strings.FieldsSeq(a.settings) {
			if found := search.under(strings.TrimSuffix(place, "/")); found != nil {
				items = append(items, settingsItem(a, way, place, found))
			}
		}
		parent := filepath.Dir(folder)
		if parent == folder || inRepository && repositoryAround(parent) == "" {
			break
		}
		folder = parent
	}
	return items
}

// settingsItem covers the text of what was found, unless the place ends in "/". Agents and their hooks keep
// state in such a folder, and the question would come on every run.
func settingsItem(a *agent, way, place string, found []activeSetting) trustItem {
	const mostNamed = 3
	item := trustItem{agreed: way + place}
	var names []string
	for _, setting := range found {
		names = append(names, way+setting.file+enclosedKeys(setting.keys))
		if !strings.HasSuffix(place, "/") {
			item.agreed += fmt.Sprintf("\x00%s\x00%q", setting.file, setting.text)
		}
	}
	if len(names) > mostNamed {
		names = append(names[:mostNamed], "and more")
	}
	item.shown = "settings for " + a.name + ": " + visible(strings.Join(names, ", "))
	return item
}

func enclosedKeys(keys []string) string {
	if keys == nil {
		return ""
	}
	return " (" + shortened(strings.Join(keys, ", "), 200) + ")"
}

// activeSetting is a file that is not known to be harmless.
type activeSetting struct {
	file string
	keys []string // those that count, if it could be read as settings
	text string   // the part of it that counts
}

// settingsSearch reads an agent's places in one folder. It follows links, as the agents do.
type settingsSearch struct {
	folder string
	seen   map[string]bool // so that a file is named once, by the first place that has it
}

func (s settingsSearch) under(name string) (found []activeSetting) {
	const mostFiles = 2000 // also ends a loop of links
	path := filepath.Join(s.folder, name)
	info, err := os.Stat(path)
	isMissing := errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
	if isMissing || s.seen[name] || slices.Contains([]string{".DS_Store", ".gitignore", ".gitkeep"}, filepath.Base(name)) {
		return nil
	}
	s.seen[name] = true
	switch {
	case err != nil || len(s.seen) > mostFiles:
		return []activeSetting{{file: name}}
	case !info.IsDir():
		text, err := readText(path, name, maxConfigSize)
		setting, isActive := judgeSetting(name, text)
		if isActive || err != nil {
			return []activeSetting{setting}
		}
		return nil
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return []activeSetting{{file: name}}
	}
	for _, entry := range entries {
		found = append(found, s.under(name+"/"+entry.Name())...)
		if found != nil && len(s.seen) > mostFiles {
			break
		}
	}
	return found
}

func judgeSetting(name, text string) (setting activeSetting, isActive bool) {
	setting = activeSetting{file: name, text: text}
	switch extension := strings.ToLower(filepath.Ext(name)); {
	case strings.TrimSpace(text) == "":
		return setting, false
	case extension == ".md":
		return setting, !isOnlyProse(text)
	case extension == ".toml":
		return setting, !hasOnlyKeys(text, "=", harmlessSettings)
	}
	var values map[string]any
	if !strings.HasPrefix(filepath.Ext(name), ".json") || json.Unmarshal([]byte(text), &values) != nil {
		return setting, true
	}
	maps.DeleteFunc(values, isHarmlessSetting)
	setting.keys = slices.Sorted(maps.Keys(values))
	if _, isSet := values["permissions"]; isSet {
		values["permissions"] = true // Claude adds a rule each time that the user allows a command
	}
	active, _ := json.Marshal(values) // it was read from JSON
	setting.text = string(active)
	return setting, len(values) > 0
}

func isHarmlessSetting(key string, value any) bool {
	switch value := value.(type) {
	case map[string]any:
		if key == "permissions" {
			return allowsNoProgram(value)
		}
		return len(value) == 0 || slices.Contains(harmlessSettings, key)
	case []any:
		return len(value) == 0
	}
	return value == nil || slices.Contains(harmlessSettings, key)
}

// allowsNoProgram reports whether Claude's permissions only forbid, or allow reading. A rule that allows a command
// lets the project's instructions run it.
func allowsNoProgram(permissions map[string]any) bool {
	allowsMore := func(rule any) bool {
		tool, _, _ := strings.Cut(fmt.Sprint(rule), "(")
		return !slices.Contains([]string{"Read", "Glob", "Grep", "WebSearch"}, tool)
	}
	for key, value := range permissions {
		rules, isList := value.([]any)
		onlyReads := key == "allow" && isList && !slices.ContainsFunc(rules, allowsMore)
		if key != "deny" && key != "ask" && !onlyReads {
			return false
		}
	}
	return true
}

// isOnlyProse is false of Markdown with a command to run, as in !`date`, or with frontmatter that may grant or
// start something.
func isOnlyProse(text string) bool {
	if strings.Contains(text, "!`") || strings.Contains(text, "```!") {
		return false
	}
	rest, hasFrontmatter := strings.CutPrefix(strings.TrimSpace(text), "---")
	if !hasFrontmatter {
		return true
	}
	// The agents forgive frontmatter that is not YAML, so it is judged by its lines.
	frontmatter, _, _ := strings.Cut(rest, "\n---\n")
	return strings.HasPrefix(rest, "\n") && hasOnlyKeys(strings.TrimSuffix(frontmatter, "\n---"), ":", harmlessFrontmatter)
}

// hasOnlyKeys reports whether each line starts with one of the keys and the sign. In YAML, whose sign is ":", an
// indented line belongs to the key above.
func hasOnlyKeys(text, sign string, keys []string) bool {
	isUnderKey := false
	for line := range strings.Lines(text) {
		key, _, _ := strings.Cut(line, sign)
		switch {
		case strings.TrimSpace(line) == "" || line[0] == '#':
		case line[0] == ' ' && isUnderKey:
		case slices.Contains(keys, strings.TrimRight(key, " ")):
			isUnderKey = sign == ":"
		default:
			return false
		}
	}
	return true
}
