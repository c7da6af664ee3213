// What decree knows of a change with no model: the files, the past commit and the commands. Each line says only
// what was seen in the tree or its history, and a file that is a guess is marked as one.

package main

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
)

type changeFacts struct {
	code     codeMap
	title    string  // the request's first line
	main     mapFile // with no path, if the map is not sure
	isNamed  bool    // the request names the main file; any other is a guess, however good
	newFiles []string
	commands []projectCommand
}

func findFacts(ctx context.Context, j job, request string) changeFacts {
	// At this chance, the best file was part of the real change more than nine times in ten.
	const sureChance = 0.9
	title, _, _ := strings.Cut(request, "\n")
	f := changeFacts{title: title}
	if j.mapSize == 0 {
		return f
	}
	hasCode := j.tree().hasCode()
	f.newFiles, f.commands = newFilesIn(j.project, title, hasCode), j.tree().commands()
	if !hasCode {
		return f
	}
	f.code = rankCode(ctx, j.tree(), request)
	for _, file := range f.code.files[:min(len(f.code.files), leadingFiles)] {
		name := path.Base(file.Path)
		isNamed := strings.Contains(name, ".") && lastMention(title, name) >= 0
		if !f.isNamed && (isNamed || file.chance >= sureChance) {
			f.main, f.isNamed = file, isNamed
		}
	}
	return f
}

// newFilesIn returns the paths of a request's first line that are not there yet, and could be.
func newFilesIn(p *project, title string, hasCode bool) []string {
	var names []string
	for _, word := range identifiersIn(title) {
		name, _ := cutPath("`" + word + "`")
		hasFolder := strings.Contains(name, "/") && p.isFolder(path.Dir(name))
		isPlaced := hasFolder || !hasCode && name == strings.ToLower(name)
		isCode := languageOf(name) != nil || path.Ext(name) == ".md"
		if isCode && isPlaced && fs.ValidPath(name) && !isInsideGit(name) && !p.exists(name) {
			names = append(names, name)
		}
	}
	return names
}

func (f changeFacts) isSure() bool { return f.main.Path != "" }

// excerpt quotes the main file where it matches the request best, in at most that many lines.
func (f changeFacts) excerpt(lines int) string {
	places := f.code.quotes(context.Background()).places
	places = slices.DeleteFunc(places, func(p codePlace) bool { return p.path != f.main.Path })
	if len(places) == 0 {
		return ""
	}
	code := dedented(strings.Join(places[0].lines[:min(lines, len(places[0].lines))], "\n"))
	return "From `" + f.main.Path + "`, as it is today:\n\n" + fenced("", code)
}

// doubt is what a builder must know of a list of guesses.
func (f changeFacts) doubt() string {
	if f.isNamed || len(f.code.files) == 0 {
		return ""
	}
	return "- The files come from a search of the project, the likeliest first. Take the mark off each that " +
		"you confirm."
}

// likelyFiles returns the main file, or else the few that may be it.
func (f changeFacts) likelyFiles() []mapFile {
	const leastChance = 0.05
	var files []mapFile
	if f.isSure() {
		files = append(files, f.main)
	}
	for i, file := range f.code.files[:min(len(f.code.files), leadingFiles)] {
		if file.Path != f.main.Path && (i == 0 || file.chance >= leastChance) {
			files = append(files, file)
		}
	}
	return files
}

// fileItems lists the whole likely change, each file with the reason that it is there.
func (f changeFacts) fileItems() []string {
	const most, reach, followers, fairChance = 8, 10, 2, 0.4
	var items, listed []string
	list := func(file string, mark pathMark, reason string) {
		if len(items) < most && !slices.Contains(listed, file) {
			items = append(items, "- `"+file+"`"+enclosed(" ", string(mark), "")+enclosed(": ", reason, "."))
			listed = append(listed, file)
		}
	}
	if f.isNamed {
		list(f.main.Path, "", enclosed("Start at ", placeIn(f.main), ""))
	}
	for _, file := range f.newFiles {
		list(file, newMark, "")
	}
	likely := f.likelyFiles()
	for _, file := range likely {
		list(file.Path, maybeMark, enclosed("See ", placeIn(file), ""))
	}
	// What changes with a weak guess is a weaker one still.
	isFair := f.isSure() || len(likely) > 0 && likely[0].chance >= fairChance
	for i, file := range likely {
		if len(file.tests) > 0 && (i == 0 || file.chance >= fairChance/2) {
			list(file.tests[0], maybeMark, "Has tests of `"+path.Base(file.Path)+"`")
		}
	}
	if f.code.sibling.folder != "" {
		list(f.code.sibling.folder, maybeMark, "Similar commits added a file here")
	}
	for _, c := range f.code.companions {
		if isFair && 3*c.together >= c.outOf {
			list(c.path, maybeMark, fmt.Sprintf("Changed in %d of the last %d commits to `%s`",
				c.together, c.outOf, path.Base(f.code.files[0].Path)))
		}
	}
	precedent, _ := f.precedent()
	for i, file := range f.code.files[:min(len(f.code.files), reach)] {
		// With history, the tests and docs that follow the leading files are those that it expects to change too.
		isExpected := i >= leadingFiles && i < leadingFiles+followers && file.kind != kindSource &&
			f.code.precedents != nil
		if slices.Contains(precedent.files, file.Path) {
			list(file.Path, maybeMark, "Changed in "+precedent.hash)
		} else if isExpected && isFair {
			list(file.Path, maybeMark, enclosed("See ", placeIn(file), ""))
		}
	}
	if items == nil {
		return []string{"None is known yet."}
	}
	return items
}

// placeIn names the passages of a file that match best, or is "" if none does.
func placeIn(file mapFile) string {
	var places []string
	for _, d := range []declaration{file.place} {
		if d.name != "" {
			places = append(places, fmt.Sprintf("`%s` (line %d)", d.name, d.line+1))
		}
	}
	if places == nil && len(file.Lines) > 0 {
		return fmt.Sprintf("line %d", file.Lines[0].Line)
	}
	return strings.Join(places, " or ")
}

// whereabouts says where the code is, for a form that has no list of files.
func (f changeFacts) whereabouts() string {
	var paths []string
	for _, file := range f.likelyFiles() {
		paths = append(paths, file.Path)
	}
	if f.isNamed {
		return "The code is in `" + f.main.Path + "`" + enclosed(", at ", placeIn(f.main), "") + "."
	}
	return enclosed("The code is likeliest to be in `", strings.Join(paths, "` or `"), "`.")
}

// precedent finds a past commit whose subject has half of the request's telling words.
func (f changeFacts) precedent() (pastCommit, bool) {
	words := slices.DeleteFunc(contentWords(f.title), func(word string) bool { return slices.Contains(fillerStems, word) })
	for _, commit := range f.code.precedents {
		if shared := sharedWords(commit.subject, words); shared >= 2 && 2*shared >= len(words) {
			return commit, true
		}
	}
	return pastCommit{}, false
}

func (f changeFacts) precedentLine() string {
	commit, found := f.precedent()
	if !found {
		return ""
	}
	return fmt.Sprintf("The closest past commit is `%s`, “%s”.", commit.hash, commit.subject)
}

func (f changeFacts) commandItems() []string {
	var items []string
	for _, command := range f.commands {
		items = append(items, "- `"+command.text+"`")
	}
	return items
}

// dedented removes blank lines and the indent that the rest share, which cost tokens and say nothing.
func dedented(code string) string {
	lines := slices.DeleteFunc(splitLines(code), isBlankLine)
	if len(lines) == 0 {
		return ""
	}
	indent := lines[0][:len(lines[0])-len(strings.TrimLeft(lines[0], " \t"))]
	for i, line := range lines {
		lines[i] = strings.TrimPrefix(line, indent)
	}
	return strings.Join(lines, "\n") + "\n"
}
