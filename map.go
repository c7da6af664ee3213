// The map of a project for one request, and its plain form: an outline of the folders, then the best files.

package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"sort"
	"strconv"
	"strings"
)

// Sizes are in tokens.
const (
	defaultMapSize = 1500
	maxMapSize     = 1 << 20
)

const filesWithLines = 10 // in the plain form; the rest share a line

type codeMap struct {
	files       []mapFile // best first
	companions  []companion
	precedents  []pastCommit // the closest first
	sibling     newSibling
	tree        *codeTree
	query       *mapQuery
	worth       []float64     // of each term: its weight in the request, times its rarity in the project
	averageSize float64       // of a file
	history     commitHistory // with each commit's likeness to the request
}

type mapFile struct {
	Path         string    `json:"path"`
	Score        float64   `json:"score"`
	Lines        []mapLine `json:"lines"` // best first
	kind         fileKind
	chance       float64 // that it is the main file of the change
	declaresName bool    // one that the request writes as code
	tests        []string
	place        declaration // the one of several lines that matches best, if any
}

func mapPaths(files []mapFile) (paths []string) {
	for _, file := range files {
		paths = append(paths, file.Path)
	}
	return paths
}

type mapLine struct {
	Line int    `json:"line"`
	Text string `json:"text"`
}

// tokensByBytes is the measure of --map-size where no model counts: four bytes to a token.
func tokensByBytes(text string) int { return (len(text) + 3) / 4 }

// render returns the plain form within size tokens. A nil count is tokensByBytes.
// Each line starts with words or marks of decree's own, so that no file can pass for a part of the prompt.
func (m codeMap) render(size int, count func(string) int) string {
	if size <= 0 || m.tree == nil || !m.tree.hasCode() {
		return ""
	}
	files := m.filesWorthShowing()
	outlineSize := size
	if len(files) > 0 {
		outlineSize = size / 5
	}
	entries := outlineEntries(m.tree)
	outline := longestWithin(outlineSize, count, len(entries),
		func(n int) string { return renderOutline(m.tree, entries[:n]) })
	guide, past := m.tree.commandsLine(), m.historyLines()
	return longestWithin(size, count, studiedFiles, func(detail int) string {
		switch {
		case detail == 0:
			return outline
		case len(files) == 0:
			return outline + guide
		}
		// A small map has the best files, and then their companions, before the rest.
		text := outline
		if detail > 2 {
			text += guide
		}
		text += "\n" + m.sibling.String() + renderMapFiles(files, detail)
		text += enclosedLines("\n", strings.Join(past[:min(len(past), detail*detail/4)], ""))
		return strings.TrimPrefix(text, "\n")
	})
}

// filesWorthShowing leaves out those far behind the best, and the tests that are named beside another.
func (m codeMap) filesWorthShowing() []mapFile {
	const farBehind = 5 // times its score would not match the best
	var files []mapFile
	for _, file := range m.files[:min(len(m.files), studiedFiles)] {
		isNamed := slices.ContainsFunc(files[:min(len(files), filesWithLines)],
			func(shown mapFile) bool { return slices.Contains(shown.tests, file.Path) })
		if farBehind*file.Score >= m.files[0].Score && !isNamed {
			files = append(files, file)
		}
	}
	return files
}

// longestWithin returns text(n) for the largest n up to most that fits in size, or "" if none does.
func longestWithin(size int, count func(string) int, most int, text func(n int) string) string {
	if count == nil {
		count = tokensByBytes
	}
	tooMany := sort.Search(most+1, func(n int) bool { return count(text(n)) > size })
	if tooMany == 0 {
		return ""
	}
	return text(tooMany - 1)
}

// renderMapFiles gives more lines to the files that come first, and folds the names of the last into one line.
func renderMapFiles(files []mapFile, detail int) string {
	text := "Files that match the request, best first:\n"
	shown := min(len(files), detail, filesWithLines)
	for i, file := range files[:shown] {
		text += file.listItem(max(0, 3*detail/(i+1)-2))
	}
	if rest := mapPaths(files[shown:min(len(files), max(shown, 5*detail-10))]); rest != nil {
		text += "Less likely: " + strings.Join(rest, ", ") + "\n"
	}
	return text
}

// listItem names the file and its tests, and gives its best lines in the file's order.
func (f mapFile) listItem(mostLines int) string {
	text := "- " + f.Path
	if len(f.tests) > 0 {
		text += " (tests: " + strings.Join(f.tests, ", ") + ")"
	}
	lines := slices.Clone(f.Lines[:min(len(f.Lines), mostLines)])
	slices.SortFunc(lines, func(a, b mapLine) int { return a.Line - b.Line })
	for _, line := range lines {
		text += fmt.Sprintf("\n    %d: %s", line.Line, line.Text)
	}
	return text + "\n"
}

// historyLines says what the project's commits show: the best file's companions, then the commits to follow.
func (m codeMap) historyLines() []string {
	var named []string
	for _, c := range m.companions {
		named = append(named, fmt.Sprintf("%s (%d of %d commits)", c.path, c.together, c.outOf))
	}
	var lines []string
	if named != nil {
		lines = append(lines, listLine("Often changed with "+m.files[0].Path, named))
	}
	for _, commit := range m.precedents {
		lines = append(lines, listLine("Past commit "+commit.title(), commit.files))
	}
	return lines
}

// listedFiles returns the paths in a spec's list that are inside the project.
func listedFiles(p *project, s *spec) (names []string) {
	for _, named := range newPathChecker(p, []*spec{s}).pathsOf(s) {
		name := named.name()
		if filepath.IsLocal(name) && isPlainName(name) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// specCode is the map for a spec's builder, within size tokens: the files that it lists, and what has changed in them.
func (m codeMap) specCode(ctx context.Context, s *spec, size int) string {
	const mostDetail = 20
	t := m.tree
	var files []mapFile
	for _, name := range listedFiles(t.project, s) {
		files = append(files, mapFile{Path: name, Lines: m.study(name).bestLines(m.query)})
	}
	if files == nil {
		return m.render(size, nil)
	}
	commits := t.commitsSince(ctx, s.name, mapPaths(files))
	return longestWithin(size, nil, mostDetail, func(detail int) string {
		text := listLine("Instructions for working here", t.instructions) + t.commandsLine() + "\nThe spec's files:\n"
		for _, file := range files[:min(len(files), 5*detail)] {
			text += file.listItem(detail / 2)
		}
		since := ""
		for _, commit := range commits[:min(len(commits), detail)] {
			since += listLine("- "+commit.title(), commit.files)
		}
		return text + enclosedLines("\nChanged since the spec was committed, so check what it says of them:\n", since)
	})
}

// chooseMapSize takes the flag's size, else the config's, else the default.
func chooseMapSize(flag int, c config) int {
	if flag >= 0 {
		return flag
	}
	if size, err := strconv.Atoi(c.mapSize.text); err == nil {
		return size
	}
	return defaultMapSize
}

// outlineEntries lists the folders, which end in "/", and the files that an outline may name.
// The most useful come first, and none before the folder at the top of its path.
func outlineEntries(t *codeTree) []outlineEntry {
	const mostEntries, smallProject, mostRootFiles = 80, 40, 12
	byPath := map[string]*outlineEntry{}
	var entries []*outlineEntry
	for _, file := range t.files {
		var parent *outlineEntry
		for end := range len(file.path) {
			isNamedFile := end == len(file.path)-1 && (parent == nil || len(t.files) <= smallProject)
			if file.path[end] != '/' && !isNamedFile {
				continue
			}
			entry := byPath[file.path[:end+1]]
			if entry == nil {
				entry = &outlineEntry{path: file.path[:end+1], parent: parent}
				byPath[entry.path], entries = entry, append(entries, entry)
			}
			entry.files++
			entry.byKind[file.kind]++
			parent = entry
		}
	}
	// Of src/main/java/com/shop, only the last says anything: the others hold almost no source besides it.
	for _, entry := range entries {
		parent := entry.parent
		if parent != nil && parent.parent != nil && entry.isFolder() && entry.sources() >= 0.9*parent.sources() {
			parent.onlyLeadsOn = true
		}
	}
	slices.SortStableFunc(entries, func(a, b *outlineEntry) int { return cmp.Compare(b.interest(), a.interest()) })
	var chosen []outlineEntry
	rootFiles := 0
	for _, entry := range entries {
		if !entry.isFolder() && entry.parent == nil {
			rootFiles++
			if rootFiles > mostRootFiles && len(t.files) > smallProject {
				continue
			}
		}
		if !entry.onlyLeadsOn && entry.interest() > 0 && len(chosen) < mostEntries {
			chosen = append(chosen, *entry)
		}
	}
	return chosen
}

// renderOutline writes a line for each top folder, with the entries inside it.
func renderOutline(t *codeTree, entries []outlineEntry) string {
	var text strings.Builder
	if t.packageDir != "" {
		fmt.Fprintf(&text, "Current package: %s, %s\n", t.packageDir, strings.Join(t.packageStack, ", "))
	}
	groups, atRoot := map[string][]string{}, 0
	for _, entry := range slices.SortedFunc(slices.Values(entries),
		func(a, b outlineEntry) int { return strings.Compare(a.path, b.path) }) {
		top := entry.path[:strings.IndexByte(entry.path, '/')+1]
		groups[top] = append(groups[top], entry.label(top))
	}
	for _, file := range t.files {
		if !strings.Contains(file.path, "/") {
			atRoot++
		}
	}
	if named := groups[""]; len(named) > 0 {
		if len(named) < atRoot {
			named = append(named, "...")
		}
		groups[""] = append([]string{fmt.Sprintf("./ (%d)", atRoot)}, named...)
	}
	if len(groups) > 0 {
		text.WriteString("Folders, with their numbers of files:\n")
	}
	var bare []string // these share a line
	for _, top := range slices.Sorted(maps.Keys(groups)) {
		label, inside := groups[top][0], groups[top][1:]
		if len(inside) == 0 {
			bare = append(bare, label)
		} else {
			fmt.Fprintf(&text, "- %s: %s\n", label, strings.Join(inside, ", "))
		}
	}
	if len(bare) > 0 {
		fmt.Fprintf(&text, "- %s\n", strings.Join(bare, ", "))
	}
	text.WriteString(listLine("Other repositories, not read", t.submodules))
	text.WriteString(listLine("Instructions for working here", t.instructions))
	return text.String()
}

// listLine names the first few items after a label. With none, there is no line.
func listLine(label string, items []string) string {
	const most = 8
	if len(items) == 0 {
		return ""
	}
	return label + ": " + strings.Join(items[:min(len(items), most)], ", ") + "\n"
}

// outlineEntry is a folder or a file, with counts of the files at any depth in it.
type outlineEntry struct {
	path        string
	parent      *outlineEntry
	files       int
	byKind      [kindOther + 1]int
	onlyLeadsOn bool
}

func (e *outlineEntry) isFolder() bool { return strings.HasSuffix(e.path, "/") }

func (e *outlineEntry) sources() float64 { return float64(e.byKind[kindSource]) }

// interest orders the outline: the top folders, then those with the most source. At 0 an entry is left out.
func (e *outlineEntry) interest() float64 {
	const topFolder = maxTreeEntries
	switch {
	case e.parent == nil && e.isFolder():
		return topFolder + e.sources()
	case e.path[0] == '.':
		return 0
	case e.parent == nil:
		return 1 + e.sources()
	case e.isFolder():
		return e.sources()
	}
	return e.sources()/2 + float64(e.byKind[kindTest])/4
}

// label names the entry within its top folder.
func (e *outlineEntry) label(top string) string {
	name := cmp.Or(e.path[len(top):], top)
	if e.isFolder() {
		return fmt.Sprintf("%s (%d)", name, e.files)
	}
	return name
}
