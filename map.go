// The map of a project for one request, and its plain form: an outline of the folders, then the best files.

package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Sizes are in tokens.
const (
	defaultMapSize = 1500
	maxMapSize     = 1 << 20
)

type codeMap struct {
	files   []mapFile // best first
	tree    *codeTree
	ranking *mapRanking // nil with no request
}

type mapFile struct {
	Path  string    `json:"path"`
	Score float64   `json:"score"`
	Lines []mapLine `json:"lines"` // best first
	tests []string  // beside it
}

type mapLine struct {
	Line int    `json:"line"`
	Text string `json:"text"`
}

// render returns the plain form within size tokens. A nil count takes four bytes for a token.
func (m codeMap) render(size int, count func(string) int) string {
	if size <= 0 || m.tree == nil || !m.tree.hasCode() {
		return ""
	}
	if count == nil {
		count = func(text string) int { return (len(text) + 3) / 4 }
	}
	outlineSize := size
	if len(m.files) > 0 {
		outlineSize = size / 4
	}
	folders := m.tree.outlineEntries()
	outline := longestWithin(outlineSize, count, len(folders), func(n int) string { return m.tree.outline(folders[:n]) })
	shown := m.files[:min(len(m.files), 15)]
	return longestWithin(size, count, len(shown), func(n int) string {
		if n == 0 {
			return outline
		}
		return strings.TrimPrefix(outline+"\n"+renderMapFiles(shown[:n]), "\n")
	})
}

// longestWithin returns text(n) for the largest n up to most that fits in size, or "" if none does.
func longestWithin(size int, count func(string) int, most int, text func(n int) string) string {
	best := ""
	for low, high := 0, most; low <= high; {
		middle := (low + high + 1) / 2
		tried := text(middle)
		if count(tried) <= size {
			best, low = tried, middle+1
		} else {
			high = middle - 1
		}
	}
	return best
}

func renderMapFiles(files []mapFile) string {
	var text strings.Builder
	text.WriteString("Files that match the request, best first:\n")
	for _, file := range files {
		text.WriteString("- " + file.Path)
		if len(file.tests) > 0 {
			text.WriteString(" (tests: " + strings.Join(file.tests, ", ") + ")")
		}
		text.WriteString("\n")
		for _, line := range slices.SortedFunc(slices.Values(file.Lines), func(a, b mapLine) int { return a.Line - b.Line }) {
			fmt.Fprintf(&text, "    %d: %s\n", line.Line, line.Text)
		}
	}
	return text.String()
}

// shownLine makes a line of a file short, and safe to print.
func shownLine(line string) string {
	return plainCodeLine(strings.Join(strings.Fields(line), " "), 120)
}

// plainCodeLine drops control characters other than tab, and cuts a line at about width bytes.
func plainCodeLine(line string, width int) string {
	if len(line) > width {
		for width > 0 && !utf8.RuneStart(line[width]) {
			width--
		}
		line = line[:width] + "..."
	}
	return strings.Map(func(r rune) rune {
		if r != '\t' && isUnprintable(r) {
			return -1
		}
		return r
	}, line)
}

// excerpt returns at most maxLines of a file, where it matches the request best, or "" if the map may not read it.
func (m codeMap) excerpt(path string, maxLines int) string {
	if m.tree == nil || maxLines <= 0 {
		return ""
	}
	r := cmp.Or(m.ranking, &mapRanking{tree: m.tree, query: newMapQuery("")})
	study, err := r.study(path)
	if err != nil {
		return ""
	}
	var text strings.Builder
	for _, line := range study.excerpt(maxLines) {
		text.WriteString(plainCodeLine(line, 160) + "\n")
	}
	return text.String()
}

// outlineEntry is a folder with the number of files at any depth in it.
type outlineEntry struct {
	path  string
	files int
}

// outlineEntries lists the folders, the largest first, so that each comes after the one around it.
func (t *codeTree) outlineEntries() []outlineEntry {
	counts := map[string]int{}
	for _, file := range t.files {
		for i, c := range []byte(file.path) {
			if c == '/' {
				counts[file.path[:i+1]]++
			}
		}
	}
	var entries []outlineEntry
	for _, folder := range slices.Sorted(maps.Keys(counts)) {
		entries = append(entries, outlineEntry{path: folder, files: counts[folder]})
	}
	slices.SortStableFunc(entries, func(a, b outlineEntry) int { return b.files - a.files })
	return entries[:min(len(entries), 60)]
}

func (t *codeTree) outline(entries []outlineEntry) string {
	var text strings.Builder
	if t.packageDir != "" {
		fmt.Fprintf(&text, "Current package: %s, %s\n", t.packageDir, strings.Join(t.packageStack, ", "))
	}
	fmt.Fprintf(&text, "The project has %d files.\n", len(t.files))
	for _, entry := range slices.SortedFunc(slices.Values(entries), func(a, b outlineEntry) int { return strings.Compare(a.path, b.path) }) {
		fmt.Fprintf(&text, "- %s (%d)\n", entry.path, entry.files)
	}
	if len(t.instructions) > 0 {
		fmt.Fprintf(&text, "Instructions: %s\n", strings.Join(t.instructions, ", "))
	}
	return text.String()
}

// chooseMapSize takes the flag's size, else the config's, else the default.
func chooseMapSize(flag *int, c config) int {
	if flag != nil {
		return *flag
	}
	if size, err := strconv.Atoi(c.mapSize.text); err == nil {
		return size
	}
	return defaultMapSize
}
