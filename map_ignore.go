// Ignore files, as gitignore(5) gives them, and the settings of git that bear on them.

package main

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// ignoreRules are the patterns of one file. The zero chain, nil, ignores nothing.
type ignoreRules struct {
	outer    *ignoreRules // the rules that these override
	folder   string       // where the patterns start: "" or a path that ends in "/"
	patterns []ignorePattern
}

type ignorePattern struct {
	parts       []string // between slashes
	anchored    bool     // matches the whole path, where others match a name at any depth
	negated     bool
	foldersOnly bool
}

// with returns the rules for a folder whose ignore file has this text.
func (r *ignoreRules) with(folder, text string) *ignoreRules {
	inner := &ignoreRules{outer: r, folder: folder}
	for line := range strings.SplitSeq(text, "\n") {
		if line == "" || line[0] == '#' {
			continue
		}
		var pattern ignorePattern
		line, pattern.negated = strings.CutPrefix(trimIgnoreSpaces(line), "!")
		line, pattern.foldersOnly = strings.CutSuffix(line, "/")
		pattern.anchored = strings.Contains(line, "/")
		pattern.parts = splitIgnorePattern(strings.TrimPrefix(line, "/"))
		inner.patterns = append(inner.patterns, pattern)
	}
	return inner
}

// trimIgnoreSpaces drops the spaces that end a line, but for one that a backslash protects.
func trimIgnoreSpaces(line string) string {
	trimmed := strings.TrimRight(line, " ")
	backslashes := len(trimmed) - len(strings.TrimRight(trimmed, `\`))
	return line[:min(len(line), len(trimmed)+backslashes%2)]
}

// splitIgnorePattern cuts at each slash. A part of nothing but stars becomes "**".
func splitIgnorePattern(pattern string) []string {
	parts := strings.Split(pattern, "/")
	for i, part := range parts {
		if len(part) > 2 && strings.Trim(part, "*") == "" {
			parts[i] = "**"
		}
	}
	// A last "**" means everything inside a folder, and not the folder itself.
	if parts[len(parts)-1] == "**" {
		parts = append(parts, "*")
	}
	return parts
}

// ignores judges one path. The caller has already found that the folders above it are not ignored.
func (r *ignoreRules) ignores(path string, isFolder bool) bool {
	name := path[strings.LastIndexByte(path, '/')+1:]
	for ; r != nil; r = r.outer {
		for _, pattern := range slices.Backward(r.patterns) {
			switch {
			case pattern.foldersOnly && !isFolder:
			case pattern.anchored && matchGlobPath(pattern.parts, path[len(r.folder):]),
				!pattern.anchored && matchGlob(pattern.parts[0], name):
				return !pattern.negated
			}
		}
	}
	return false
}

// gitIgnoreSettings returns core.excludesFile and core.ignoreCase, or what git takes when they are not set.
// Without git it is not known which includes count, so it returns every excludes file that the configs name.
func gitIgnoreSettings(ctx context.Context, p *project, top string) (excludes []string, foldCase bool) {
	repository := &project{root: top}
	userFolder := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), "~/.config"), "git")
	settings := strings.Split(askGit(ctx, p, "config", "--list", "-z"), "\x00")
	hasGit := len(settings) > 1
	if !hasGit {
		for _, file := range []string{"/etc/gitconfig", filepath.Join(userFolder, "config"),
			cmp.Or(os.Getenv("GIT_CONFIG_GLOBAL"), "~/.gitconfig"), filepath.Join(gitFolder(top), "config")} {
			settings = appendGitConfig(settings, repository.resolvePath(file))
		}
	}
	excludes, foldCase = []string{repository.resolvePath(userFolder + "/ignore")}, repository.exists(".GIT")
	for _, setting := range settings {
		switch key, value, _ := strings.Cut(setting, "\n"); key {
		case "core.excludesfile":
			excludes = append(excludes, repository.resolvePath(value))
		case "core.ignorecase":
			foldCase = !slices.Contains([]string{"false", "no", "off", "0"}, strings.ToLower(value))
		}
	}
	if hasGit {
		excludes = excludes[len(excludes)-1:]
	}
	return excludes, foldCase
}

// appendGitConfig adds the settings of a file and of those that it includes, which may include each other.
func appendGitConfig(settings []string, file string) []string {
	text, _ := readText(file, file, maxConfigSize) // a missing file sets nothing
	for _, setting := range parseGitConfig(text) {
		key, value, _ := strings.Cut(setting, "\n")
		isNew := !slices.Contains(settings, setting)
		settings = append(settings, setting)
		if isNew && strings.HasPrefix(key, "include") && strings.HasSuffix(key, ".path") {
			settings = appendGitConfig(settings, (&project{root: filepath.Dir(file)}).resolvePath(value))
		}
	}
	return settings
}

// parseGitConfig returns each setting as "section.key\nvalue", as git config --list -z prints it.
func parseGitConfig(text string) []string {
	var settings []string
	section := ""
	for line := range strings.Lines(strings.ReplaceAll(text, "\\\n", "")) {
		line = strings.TrimSpace(line)
		if header, rest, found := strings.Cut(line, "]"); found && line[0] == '[' {
			name, subsection, _ := strings.Cut(header[1:], " ")
			section = strings.ToLower(name) + enclosedLines(".", gitConfigValue(subsection))
			line = strings.TrimSpace(rest)
		}
		if key := leadingRun(line, isKeyByte); key != "" {
			value := strings.TrimPrefix(strings.TrimSpace(line[len(key):]), "=")
			settings = append(settings, section+"."+strings.ToLower(key)+"\n"+gitConfigValue(value))
		}
	}
	return settings
}

// gitConfigValue drops the quotes, the backslashes that protect a character, and a comment.
func gitConfigValue(text string) string {
	var value []byte
	inQuotes := false
	for i := 0; i < len(text) && (inQuotes || text[i] != '#' && text[i] != ';'); i++ {
		if text[i] == '"' {
			inQuotes = !inQuotes
			continue
		}
		if text[i] == '\\' && i+1 < len(text) {
			i++
		}
		value = append(value, text[i])
	}
	return strings.TrimSpace(string(value))
}
