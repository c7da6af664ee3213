// Paths in running text: which files a text names, and where git says that one has moved.

package main

import (
	"context"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

func isPathLetter(r rune) bool {
	return r < utf8.RuneSelf && (isAlphanumeric(byte(r)) || strings.ContainsRune(`_-./\+@`, r))
}

// filesNamedIn returns the files of the project whose paths a text has: as code, as a word, or among the letters of
// a script with no spaces.
func (p *project) filesNamedIn(text string) (names []string) {
	const longest = 300
	tried, isTop := map[string]bool{}, map[string]bool{}
	for _, name := range p.list(".") {
		isTop[name] = true
	}
	try := func(word string) {
		name := cleanName(strings.TrimRight(word, ".!?"))
		top, _, _ := strings.Cut(name, "/")
		if len(name) > longest || !isTop[top] && !strings.HasPrefix(top, ".") || tried[name] {
			return
		}
		tried[name] = true
		if !isOutsideRoot(name) && !isInsideGit(name) && p.exists(name) && !p.isFolder(name) {
			names = append(names, name)
		}
	}
	endsWord := func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune(",;:\"'<>*|，。、；：（）「」“”", r)
	}
	for part := range strings.SplitSeq(text, "`") {
		try(part)
		for word := range strings.FieldsFuncSeq(part, endsWord) {
			try(strings.Trim(strings.TrimRight(word, ".!?"), "()[]"))
			for run := range strings.FieldsFuncSeq(word, func(r rune) bool { return !isPathLetter(r) }) {
				try(run)
			}
		}
	}
	return names
}

// replacePath replaces a path wherever it is not part of a longer one.
func replacePath(text, old, new string) string {
	parts := strings.Split(text, old)
	var out strings.Builder
	for i, part := range parts[:len(parts)-1] {
		before, _ := utf8.DecodeLastRuneInString(strings.TrimSuffix(part, "./"))
		after, _ := utf8.DecodeRuneInString(strings.TrimPrefix(parts[i+1], "."))
		if isPathLetter(before) || isPathLetter(after) {
			out.WriteString(part + old)
		} else {
			out.WriteString(part + new)
		}
	}
	return out.String() + parts[len(parts)-1]
}

// renameFinder follows the renames that git sees, in commits and in the index.
type renameFinder struct {
	ctx     context.Context
	project *project
	renames map[string]map[string]string // by commit, or "" for those since HEAD; then by the old path
}

// currentName returns the path that a missing file has now, or "".
func (f *renameFinder) currentName(name string) string {
	var passed []string
	for name != "" && !f.project.exists(name) {
		if slices.Contains(passed, name) {
			return ""
		}
		passed = append(passed, name)
		if staged := f.renamesIn("")[name]; staged != "" {
			name = staged
			continue
		}
		// Where git fails, no rename is known.
		commit, _ := f.project.git(f.ctx, maxConfigSize, "log", "-1", "--format=%H", "--no-renames", "--diff-filter=D",
			"--", ":(literal)"+name)
		name = f.renamesIn(strings.TrimSpace(commit))[name]
	}
	return name
}

func (f *renameFinder) renamesIn(commit string) map[string]string {
	if f.renames[commit] != nil {
		return f.renames[commit]
	}
	revisions := []string{"HEAD"}
	if commit != "" {
		revisions = []string{commit + "^", commit}
	}
	options := []string{"-M", "--diff-filter=R", "--name-status", "-z", "--relative"}
	arguments := slices.Concat(options, revisions, []string{"--"})
	listing, _ := f.project.git(f.ctx, maxPatchSize, "diff", arguments...)
	f.renames[commit] = map[string]string{}
	for fields := nulFields(listing); len(fields) > 2; fields = fields[3:] {
		f.renames[commit][fields[1]] = fields[2]
	}
	return f.renames[commit]
}
