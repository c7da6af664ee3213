// Git's settings for what is ignored. Where git is missing, its config files are read here instead.

package main

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// gitIgnoreSettings returns core.excludesFile and core.ignoreCase, or what git takes when they are not set.
func gitIgnoreSettings(ctx context.Context, p *project, top string) (excludes string, foldCase bool) {
	repository := &project{root: top}
	userFolder := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), "~/.config"), "git")
	settings := strings.Split(askGit(ctx, p, "config", "--list", "-z"), "\x00")
	if len(settings) == 1 {
		files := []string{filepath.Join(userFolder, "config"), "~/.gitconfig"}
		if global := os.Getenv("GIT_CONFIG_GLOBAL"); global != "" {
			files = []string{global}
		}
		if os.Getenv("GIT_CONFIG_NOSYSTEM") == "" {
			files = slices.Insert(files, 0, cmp.Or(os.Getenv("GIT_CONFIG_SYSTEM"), "/etc/gitconfig"))
		}
		settings = readGitConfigs(repository, append(files, filepath.Join(gitFolder(top), "config")))
	}
	excludes, foldCase = filepath.Join(userFolder, "ignore"), repository.exists(".GIT")
	for _, setting := range settings {
		switch key, value, _ := strings.Cut(setting, "\n"); key {
		case "core.excludesfile":
			excludes = value
		case "core.ignorecase":
			foldCase = !slices.Contains([]string{"false", "no", "off", "0"}, strings.ToLower(value))
		}
	}
	return repository.resolvePath(excludes), foldCase
}

// readGitConfigs returns the settings of the files in order, with those of an included file in its place.
func readGitConfigs(repository *project, files []string) []string {
	const mostFiles = 32 // files can include each other
	var settings []string
	var read func(file string)
	opened := 0
	read = func(file string) {
		opened++
		text, _ := readText(file, file, maxConfigSize) // a missing file sets nothing
		folder := &project{root: filepath.Dir(file)}
		for _, setting := range parseGitConfig(text) {
			settings = append(settings, setting)
			key, value, _ := strings.Cut(setting, "\n")
			if opened < mostFiles && isGitInclude(key, folder, gitFolder(repository.root)) {
				read(folder.resolvePath(value))
			}
		}
	}
	for _, file := range files {
		read(repository.resolvePath(file))
	}
	return settings
}

// isGitInclude reports whether a key includes a file. Of git's conditions, it knows only gitdir.
func isGitInclude(key string, configFolder *project, gitDir string) bool {
	condition, isPath := strings.CutSuffix(key, ".path")
	pattern, isGitDir := cutOpening(condition, "includeif.gitdir:", "includeif.gitdir/i:")
	if !isPath || !isGitDir {
		return key == "include.path"
	}
	if strings.HasSuffix(pattern, "/") {
		pattern += "**"
	}
	if _, isRooted := cutOpening(pattern, "~/", "./"); isRooted {
		pattern = filepath.ToSlash(configFolder.resolvePath(pattern))
	}
	parts := splitIgnorePattern("**/" + strings.ToLower(strings.TrimPrefix(pattern, "/")))
	return matchGlobPath(parts, strings.ToLower(filepath.ToSlash(gitDir)))
}

// parseGitConfig returns each setting as "section.key\nvalue", as git config --list -z prints it.
func parseGitConfig(text string) []string {
	var settings []string
	section := ""
	for line := range strings.Lines(strings.ReplaceAll(text, "\\\n", "")) {
		line = strings.TrimSpace(line)
		if header, rest, found := strings.Cut(line, "]"); found && line[0] == '[' {
			name, subsection, _ := strings.Cut(header[1:], " ")
			section, line = strings.ToLower(name)+enclosed(".", gitConfigValue(subsection), ""), strings.TrimSpace(rest)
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
		switch {
		case text[i] == '"':
			inQuotes = !inQuotes
		case text[i] == '\\' && i+1 < len(text):
			i++
			value = append(value, text[i])
		default:
			value = append(value, text[i])
		}
	}
	return strings.TrimSpace(string(value))
}
