// .decree/config.yml. An executor shares the file, so unknown keys are fine
// unless they look like a typo of one of ours.

package main

import (
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// setting remembers its line, so that an error found later can point to it.
type setting struct {
	text string
	line int
}

type config struct {
	file                                            string // "" when there is none
	planning, planningContinue, planningInteractive setting
	modelPath, contextSize                          setting
	defaultRoutine, defaultPlan                     setting
	specsDir, mapSize, mapHistory, language         setting
	alwaysAllowed, needsSpec                        []setting // patterns of paths

	// The executor's keys, as far as they bear on planning.
	aiInteractive, routineSource     string
	disabledRoutines, sharedRoutines []string
}

func (c *config) settings() map[string]*setting {
	return map[string]*setting{
		"commands.planning":             &c.planning,
		"commands.planning_continue":    &c.planningContinue,
		"commands.planning_interactive": &c.planningInteractive,
		"ai.model_path":                 &c.modelPath,
		"ai.context_size":               &c.contextSize,
		"default_routine":               &c.defaultRoutine,
		"default_plan":                  &c.defaultPlan,
		"specs_dir":                     &c.specsDir,
		"map_size":                      &c.mapSize,
		"map_history":                   &c.mapHistory,
		"language":                      &c.language,
	}
}

func (c *config) lists() map[string]*[]setting {
	return map[string]*[]setting{"always_allowed": &c.alwaysAllowed, "needs_spec": &c.needsSpec}
}

// window is ai.context_size, or 0 when it is not set.
func (c *config) window() int {
	tokens, _ := strconv.Atoi(c.contextSize.text)
	return tokens
}

// usesHistory reports whether the map may read the project's history.
func (c *config) usesHistory() bool { return !strings.EqualFold(c.mapHistory.text, "false") }

var configNames = []string{"config.yml", "config.yaml"}

// configAmong returns the config's path, given the names in its folder, or "".
func configAmong(names []string, warn func(error)) (file string) {
	for _, candidate := range configNames {
		i := indexFold(names, candidate)
		if i >= 0 && file == "" {
			file = decreeDir + "/" + names[i]
		} else if i >= 0 {
			warn(errorAt(decreeDir+"/"+names[i], 0, "is ignored, since there is a %s; merge the two", file))
		}
	}
	return file
}

func loadConfig(p *project) (config, error) {
	file := configAmong(p.list(decreeDir), p.warn)
	if file == "" {
		return config{}, nil
	}
	text, err := p.read(file, maxConfigSize)
	if err != nil {
		return config{}, err
	}
	return parseConfig(file, text, p.warn)
}

func parseConfig(file, text string, warn func(error)) (config, error) {
	c := config{file: file}
	root, err := parseYAML(file, strings.ReplaceAll(text, "\u00a0", " ")) // as pasted from a web page
	if err != nil {
		return c, err
	}
	if err := c.readSection(root, "", warn); err != nil {
		return c, err
	}
	if size := c.contextSize; size.text != "" && c.window() <= 0 {
		return c, errorAt(file, size.line, "ai.context_size is %.40q; give a whole number of tokens, such as 8192",
			size.text)
	}
	if tokens, err := strconv.Atoi(c.mapSize.text); c.mapSize.text != "" && (err != nil || tokens < 0) {
		return c, errorAt(file, c.mapSize.line,
			"map_size is %.40q; give a whole number of tokens, such as 1500, or 0 for no map", c.mapSize.text)
	}
	if history := c.mapHistory; history.text != "" && indexFold([]string{"true", "false"}, history.text) < 0 {
		return c, errorAt(file, history.line, "map_history is %.40q; give true or false", history.text)
	}
	if dir := &c.specsDir; dir.text != "" {
		dir.text = path.Clean(strings.ReplaceAll(dir.text, `\`, "/"))
		if isOutsideRoot(dir.text) || isInsideGit(dir.text) || dir.text == "." {
			return c, errorAt(file, dir.line,
				"specs_dir is %.60q; name a folder inside the project, such as docs/specs", dir.text)
		}
	}
	c.readExecutorKeys(root)
	// In double quotes, the \t and \n of C:\tools\new turn into control characters.
	program, _, _ := strings.Cut(c.planning.text, " ")
	if !strings.Contains(program, ":") {
		program = "" // a newline after a plain name is a command of several lines
	}
	for _, s := range []setting{c.modelPath, c.specsDir, {text: program, line: c.planning.line}} {
		if strings.ContainsFunc(s.text, unicode.IsControl) {
			return c, errorAt(file, s.line, "the path %.60q holds a control character; for a Windows path, use "+
				"single quotes or forward slashes", s.text)
		}
	}
	return c, nil
}

func (c *config) readSection(section *yamlNode, prefix string, warn func(error)) error {
	if section.isNull() {
		return nil
	}
	if section.kind != yamlMapping {
		return errorAt(c.file, section.line, "expected \"key: value\" lines here, with a space after each colon")
	}
	settings, lists := c.settings(), c.lists()
	for i, key := range section.keys {
		name, value := prefix+strings.ToLower(key.text), section.items[i]
		target, known := settings[name]
		switch {
		case name == "commands" || name == "ai":
			if err := c.readSection(value, name+".", warn); err != nil {
				return err
			}
		case lists[name] != nil:
			if err := c.readPatterns(lists[name], name, value); err != nil {
				return err
			}
		case known && value.kind != yamlScalar:
			return errorAt(c.file, value.line, "%s must be text, not a list or map; put it in quotes", name)
		case known:
			*target = setting{text: strings.TrimSpace(value.scalar()), line: key.line}
		default:
			names := append(slices.Sorted(maps.Keys(settings)), slices.Sorted(maps.Keys(lists))...)
			if meant := nearestSetting(key.text, names); meant != "" {
				warn(errorAt(c.file, key.line, "unknown key %q is ignored; did you mean %s?", prefix+key.text, meant))
			}
		}
	}
	return nil
}

func (c *config) readPatterns(patterns *[]setting, key string, value *yamlNode) error {
	items := value.list()
	if value.kind != yamlSequence && !value.isNull() {
		items = []*yamlNode{value}
	}
	for _, item := range items {
		pattern := cleanName(strings.TrimPrefix(strings.TrimSpace(item.scalar()), "/"))
		if pattern == "." || isOutsideRoot(pattern) || pattern[0] == '!' {
			return errorAt(c.file, item.line, `%s takes paths and patterns inside the project, with no "!", as in `+
				`["src/**"]`, key)
		}
		for _, each := range spelledOut(pattern) {
			*patterns = append(*patterns, setting{text: each, line: item.line})
		}
	}
	return nil
}

// readExecutorKeys reports no errors, since these keys belong to another program.
func (c *config) readExecutorKeys(root *yamlNode) {
	c.aiInteractive = root.get("commands").get("ai_interactive").scalar()
	c.routineSource = root.get("routine_source").scalar()
	_, c.disabledRoutines = listedRoutines(root.get("routines"))
	c.sharedRoutines, _ = listedRoutines(root.get("shared_routines"))
}

func listedRoutines(registry *yamlNode) (enabled, disabled []string) {
	if registry == nil || registry.kind != yamlMapping {
		return nil, nil
	}
	for i, entry := range registry.items {
		if entry.get("enabled").scalar() == "false" || entry.get("deprecated").scalar() == "true" {
			disabled = append(disabled, registry.keys[i].text)
		} else {
			enabled = append(enabled, registry.keys[i].text)
		}
	}
	return enabled, disabled
}

// nearestSetting compares the last part of each name, so it also finds a key in the wrong section.
func nearestSetting(key string, names []string) string {
	names = append(names, "commands")
	leaves := make([]string, len(names))
	for i, name := range names {
		leaves[i] = name[strings.IndexByte(name, '.')+1:]
	}
	if i := slices.Index(leaves, nearestName(key, leaves)); i >= 0 {
		return names[i]
	}
	return ""
}
