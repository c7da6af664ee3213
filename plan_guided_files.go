// The files of a guided plan: those that decree offers, and those that the user types or lists.

package main

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"
)

type partFile struct {
	Path string
	Mark pathMark `json:",omitempty"`
	Note string   `json:",omitempty"` // why decree offers it, or what the user says of it

	isNamed bool // in a sentence of the user's
}

func (f partFile) item() string {
	return "`" + f.Path + "`" + enclosed(" ", string(f.Mark), "") + enclosed(": ", f.Note, "")
}

func partFileOf(named namedPath) partFile {
	file := partFile{Path: named.name()}
	if named.mark == newMark || named.mark == deleteMark || named.mark == maybeMark {
		file.Mark = named.mark
	}
	if strings.HasSuffix(named.written, "/") {
		file.Path += "/"
	}
	return file
}

func pathsOf(files []partFile) (paths []string) {
	for _, file := range files {
		paths = append(paths, file.Path)
	}
	return paths
}

// filesOfText returns what the user's own text lists and excludes, as the gate reads it beside another list.
func filesOfText(j job, part planPart) planFiles {
	const other = "another-list/file.txt"
	text := layOutOwnText(j.template, part.Messages).String()
	files := filesOfDraft(j.project, text+"\n## Files to Change\n\n- `"+other+"`\n")
	files.paths = slices.DeleteFunc(files.paths, func(named namedPath) bool { return named.written == other })
	return files
}

// unnamedList returns a list that the gate knows only by its paths, such as one in another language. That
// counts only where a spec has no other list, so its files are repeated in decree's.
func unnamedList(j job, part planPart) (files []partFile) {
	if len(filesOfText(j, part).paths) > 0 {
		return nil
	}
	for _, named := range filesOfDraft(j.project, layOutOwnText(j.template, part.Messages).String()).paths {
		files = append(files, partFileOf(named))
	}
	return files
}

func filesOfDraft(p *project, text string) planFiles {
	plan := newSpec("draft"+specSuffix, text)
	return newPathChecker(p, []*spec{plan}).filesOf(plan)
}

// offeredFiles returns the files that the user's sentences name, then the map's, less those that are settled already.
func offeredFiles(j job, part planPart, own planFiles) (files []partFile) {
	const mostNamed = 30 // more is a pasted log
	likely, isSettled := likelyFiles(j, part), func(name string) bool {
		holdsIt := func(named namedPath) bool { return covers(named.name(), name) }
		return slices.ContainsFunc(own.paths, holdsIt) || slices.ContainsFunc(own.excluded, holdsIt) ||
			slices.Contains(pathsOf(part.Files), name) || slices.Contains(pathsOf(files), name)
	}
	isListed := map[string]bool{}
	for _, named := range slices.Concat(own.paths, own.excluded) {
		isListed[named.name()] = true
	}
	for _, name := range j.project.filesNamedIn(part.text()) {
		if len(files) < mostNamed && !isListed[name] && !isSettled(name) {
			files = append(files, partFile{Path: name, Note: "The request names it.", isNamed: true})
		}
	}
	for _, file := range likely {
		if !isSettled(file.Path) {
			files = append(files, file)
		}
	}
	return files
}

// likelyFiles returns the map's best files, each with its tests, and then what usually changes with the first.
func likelyFiles(j job, part planPart) (files []partFile) {
	const most, leastChance = 8, 0.05
	code := j.codeFor(part.text())
	add := func(name, reason string) {
		if len(files) < most && !slices.Contains(pathsOf(files), name) {
			files = append(files, partFile{Path: name, Note: reason})
		}
	}
	if code.sibling.folder != "" {
		add(code.sibling.folder, "The latest of its kind were added here.")
	}
	for _, name := range code.sibling.alsoChanged {
		add(name, "It changed when those were added.")
	}
	for i, file := range code.files[:min(len(code.files), leadingFiles)] {
		if i > 0 && file.chance < leastChance {
			continue
		}
		add(file.Path, enclosed("See `", file.place.name, fmt.Sprintf("` (line %d).", file.place.line+1)))
		if len(file.tests) > 0 && (i == 0 || file.chance >= 4*leastChance) {
			add(file.tests[0], "It tests `"+path.Base(file.Path)+"`.")
		}
	}
	for _, c := range code.companions {
		if 3*c.together >= c.outOf {
			add(c.path, fmt.Sprintf("It changed in %d of the last %d commits to `%s`.", c.together, c.outOf,
				path.Base(code.files[0].Path)))
		}
	}
	return files
}

// readTypedFiles reads paths as a list of files has them. Spaces may divide them too.
func readTypedFiles(p *project, typed string) (files []partFile) {
	for line := range strings.Lines(typed) {
		_, rest := cutListMarker(strings.TrimSpace(line))
		for {
			line, _ = cutOpening(strings.TrimLeft(rest, ",;，、 "), "and ")
			if !strings.ContainsFunc(line, unicode.IsLetter) {
				break
			}
			var paths []namedPath
			paths, rest = readItem(line)
			whole, _, _ := strings.Cut(line, ",")
			word, _, _ := strings.Cut(whole, " ")
			switch {
			case p.exists(cleanName(whole)):
				paths, rest = []namedPath{{written: whole}}, line[len(whole):]
			case paths == nil || len(rest) >= len(line) || line[0] != '`' && strings.Contains(paths[0].written, " "):
				paths, rest = []namedPath{{written: word}}, line[max(len(word), 1):]
			}
			for _, named := range paths {
				files = append(files, partFileOf(named))
			}
			if note, isNote := cutOpening(strings.TrimSpace(rest), ":", "：", "—", "- "); isNote {
				files[len(files)-1].Note = strings.TrimSpace(note)
				break
			}
		}
	}
	return slices.DeleteFunc(files, func(file partFile) bool { return len(alphanumericRuns(file.Path)) == 0 })
}
