// Patterns of paths, as gitignore(5) gives them.

package main

import (
	"path"
	"strings"
	"sync"
)

// matchGlobPath matches a path part by part. A "**" stands for any number of folders.
func matchGlobPath(parts []string, path string) bool {
	var afterStar []string
	var starPath string
	for path != "" {
		name, rest, _ := strings.Cut(path, "/")
		switch {
		case len(parts) > 1 && parts[0] == "**":
			parts = parts[1:]
			afterStar, starPath = parts, path
		case len(parts) > 0 && matchGlob(parts[0], name):
			parts, path = parts[1:], rest
		case afterStar == nil:
			return false
		default:
			_, starPath, _ = strings.Cut(starPath, "/")
			parts, path = afterStar, starPath
		}
	}
	return len(parts) == 0
}

// matchGlob matches one name. A pattern that is malformed matches nothing.
func matchGlob(glob, name string) bool {
	if strings.Contains(glob, "[") {
		glob = goClasses().Replace(glob)
	}
	if strings.ContainsAny(glob, "?[") { // git counts bytes, and path.Match characters
		glob, name = byteByByte(glob), byteByByte(name)
	}
	matches, _ := path.Match(glob, name)
	return matches
}

func byteByByte(text string) string {
	runes := make([]rune, len(text))
	for i := range runes {
		runes[i] = rune(text[i])
	}
	return string(runes)
}

// goClasses spells git's classes of characters as path.Match takes them.
var goClasses = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer(`\[`, `\[`, "[!", "[^", "[]", `[\]`, "[-", `[\-`, `\-]`, `\-]`, "-]", `\-]`,
		"[:alnum:]", "0-9A-Za-z", "[:alpha:]", "A-Za-z", "[:digit:]", "0-9", "[:lower:]", "a-z", "[:upper:]", "A-Z",
		"[:xdigit:]", "0-9A-Fa-f", "[:blank:]", " \t", "[:space:]", " \t-\r", "[:cntrl:]", "\x01-\x1f\x7f",
		"[:graph:]", "!-~", "[:print:]", " -~", "[:punct:]", "!-/:-@[-`{-~")
})
