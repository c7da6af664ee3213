// The outline that opens a map: the folders that hold the most code, and a few files by name.

package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// outlineEntries lists the folders, which end in "/", and the files that an outline may name.
// The most telling come first, and none before the folder at the top of its path.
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
			entry.count(file)
			parent = entry
		}
	}
	// Of src/main/java/com/shop, only the last says anything: the others hold almost no source besides it.
	for _, entry := range entries {
		parent := entry.parent
		if parent != nil && parent.parent != nil && entry.isFolder() && 10*entry.sources >= 9*parent.sources {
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
	path                  string
	parent                *outlineEntry
	files, sources, tests int
	onlyLeadsOn           bool
}

func (e *outlineEntry) isFolder() bool { return strings.HasSuffix(e.path, "/") }

func (e *outlineEntry) count(file treeFile) {
	e.files++
	switch file.kind {
	case kindSource:
		e.sources++
	case kindTest:
		e.tests++
	}
}

// interest orders the outline: the top folders, then those with the most source. At 0 an entry is left out.
func (e *outlineEntry) interest() float64 {
	const topFolder = maxTreeEntries
	switch {
	case e.parent == nil && e.isFolder():
		return topFolder + float64(e.sources)
	case e.path[0] == '.':
		return 0
	case e.parent == nil:
		return 1 + float64(e.sources)
	case e.isFolder():
		return float64(e.sources)
	}
	return float64(2*e.sources+e.tests) / 4
}

// label names the entry within its top folder.
func (e *outlineEntry) label(top string) string {
	name := cmp.Or(e.path[len(top):], top)
	if e.isFolder() {
		return fmt.Sprintf("%s (%d)", name, e.files)
	}
	return name
}
