// Patterns of paths, as gitignore(5) gives them and as a spec's list of files has them.

package main

import (
	"cmp"
	"io/fs"
	"os"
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

// covers reports whether name is the file that a spec names, is in that folder, or matches that pattern.
func covers(pattern, name string) bool {
	if fixedPart(pattern) == pattern {
		return isWithin(pattern, name)
	}
	parts := strings.Split(withStars(pattern), "/")
	return matchGlobPath(parts, name) || matchGlobPath(append(parts, "**", "*"), name)
}

func isWithin(folder, name string) bool {
	rest, isBelow := strings.CutPrefix(name, folder)
	return isBelow && (rest == "" || rest[0] == '/')
}

// fixedPart is a path as it is, or the folder that a pattern starts in.
func fixedPart(pattern string) string {
	pattern = strings.ReplaceAll(pattern, "/.../", "/**/")
	wildcard := strings.IndexAny(pattern, "*?")
	if wildcard < 0 {
		return pattern
	}
	return pattern[:max(strings.LastIndexByte(pattern[:wildcard], '/'), 0)]
}

// withStars also takes "..." for any folders. Square brackets are letters, as in the folders of web routes.
func withStars(pattern string) string {
	return strings.ReplaceAll(strings.ReplaceAll(pattern, "/.../", "/**/"), "[", `\[`)
}

// filesWithin returns up to most of the files on disk that a path or a pattern covers.
func (p *project) filesWithin(pattern string, most int) (found []string) {
	start, deepest := fixedPart(pattern), strings.Count(pattern, "/")
	// An unreadable folder holds no match.
	_ = fs.WalkDir(os.DirFS(p.root), cmp.Or(start, "."), func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case len(found) == most:
			return fs.SkipAll
		case !entry.IsDir() && covers(pattern, name):
			found = append(found, name)
		case !entry.IsDir() || name == "." || covers(pattern, name):
		case entry.Name() == ".git", strings.Count(name, "/") >= deepest && !strings.Contains(withStars(pattern), "**"):
			return fs.SkipDir
		}
		return nil
	})
	return found
}
