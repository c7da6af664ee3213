// .decree/config.yml. An executor shares the file, so unknown keys are fine
// unless they look like a slip for one of ours.

package main

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// setting remembers its line, so that a fault found later can point to it.
type setting struct {
	text string
	line int
}

type config struct {
	file                                            string // "" when there is none
	planning, planningContinue, planningInteractive setting
	modelPath, contextSize                          setting
	defaultRoutine, defaultPlan                     setting
	mapSize                                         setting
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
		"map_size":                      &c.mapSize,
	}
}

// window is ai.context_size, or 0 when it is not set.
func (c *config) window() int {
	tokens, _ := strconv.Atoi(c.contextSize.text)
	return tokens
}

func (p *project) loadConfig() error {
	names := p.list(decreeDir)
	for _, candidate := range []string{"config.yml", "config.yaml"} {
		i := indexFold(names, candidate)
		if i >= 0 && p.config.file == "" {
			p.config.file = decreeDir + "/" + names[i]
		} else if i >= 0 {
			p.warn(errorAt(decreeDir+"/"+names[i], 0, "is ignored, since there is a %s; merge the two", p.config.file))
		}
	}
	if p.config.file == "" {
		return nil
	}
	text, err := p.read(p.config.file, maxConfigSize)
	if err != nil {
		return err
	}
	p.config, err = parseConfig(p.config.file, text, p.warn)
	return err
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
		return c, errorAt(file, size.line, "ai.context_size is %.40q; give a whole number of tokens, such as 8192", size.text)
	}
	if tokens, err := strconv.Atoi(c.mapSize.text); c.mapSize.text != "" && (err != nil || tokens < 0) {
		return c, errorAt(file, c.mapSize.line, "map_size is %.40q; give a whole number of tokens, such as 1500, or 0 for no map", c.mapSize.text)
	}
	// In double quotes, the \t and \n of C:\tools\new turn into control characters.
	program, _, _ := strings.Cut(c.planning.text, " ")
	if !strings.Contains(program, ":") {
		program = "" // a newline after a plain name is a command of several lines
	}
	for _, path := range []setting{c.modelPath, {program, c.planning.line}} {
		if strings.ContainsFunc(path.text, unicode.IsControl) {
			return c, errorAt(file, path.line, "the path %.60q holds a control character; for a Windows path, use single quotes or forward slashes", path.text)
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
	settings := c.settings()
	for i, key := range section.keys {
		name, value := prefix+strings.ToLower(key.text), section.items[i]
		target, known := settings[name]
		switch {
		case name == "commands" || name == "ai":
			if err := c.readSection(value, name+".", warn); err != nil {
				return err
			}
		case known && value.kind != yamlScalar:
			return errorAt(c.file, value.line, "%s must be text, not a list or map; put it in quotes", name)
		case known:
			*target = setting{strings.TrimSpace(value.scalar()), key.line}
		default:
			if meant := nearestSetting(key.text, slices.Sorted(maps.Keys(settings))); meant != "" {
				warn(errorAt(c.file, key.line, "unknown key %q is ignored; did you mean %s?", prefix+key.text, meant))
			}
		}
	}
	return nil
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
