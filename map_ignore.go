// Ignore files, as gitignore(5) gives them.

package main

import (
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
