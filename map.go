// The map of a project for one request, and its plain form: an outline of the folders, then the best files.

package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Sizes are in tokens.
const (
	defaultMapSize = 1500
	maxMapSize     = 1 << 20
)

// farBehind is how many times its score a file would need to match the best, where it is no longer shown.
const farBehind = 4

type codeMap struct {
	files         []mapFile // best first
	companions    []companion
	precedents    []pastCommit // the closest first
	newFileFolder string       // where each of the precedents added a file, or ""
	tree          *codeTree
	query         *mapQuery
	worth         []float64 // of each of its terms
}

type mapFile struct {
	Path      string    `json:"path"`
	Score     float64   `json:"score"`
	Lines     []mapLine `json:"lines"` // best first
	kind      fileKind
	chance    float64 // that it is the main file of the change
	tests     []string
	uses      []codeUse   // of its place, by other source files
	twins     []string    // files that the plain form folds into this one, since their place has the same name
	place     declaration // the one of several lines that matches best, if any
	nextPlace declaration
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
	if count == nil {
		count = tokensByBytes
	}
	files := m.filesWorthShowing()
	outlineSize := size
	if len(files) > 0 {
		outlineSize = size / 5
	}
	entries := outlineEntries(m.tree)
	outline := longestWithin(outlineSize, count, len(entries),
		func(n int) string { return renderOutline(m.tree, entries[:n]) })
	var commands []string
	for _, command := range m.tree.commands() {
		commands = append(commands, command.purpose+" with `"+command.text+"`")
	}
	guide, past := listLine("Commands", commands), m.historyLines()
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
		text += "\n" + renderMapFiles(files, detail)
		text += enclosedLines("\n", strings.Join(past[:min(len(past), detail*detail/4)], ""))
		return strings.TrimPrefix(text, "\n")
	})
}

// filesWorthShowing leaves out those far behind the best, and those that are named beside another.
func (m codeMap) filesWorthShowing() []mapFile {
	var files []mapFile
	var tests []string
	for _, file := range m.files[:min(len(m.files), studiedFiles)] {
		twin := slices.IndexFunc(files, func(shown mapFile) bool { return shown.place.name == file.place.name })
		switch {
		case file.Score < m.files[0].Score/farBehind || slices.Contains(tests, file.Path):
		case twin >= 0 && len(m.query.termsIn(file.place.name)) > 0:
			files[twin].twins = append(files[twin].twins, file.Path)
		default:
			files = append(files, file)
			tests = append(tests, file.tests...)
		}
	}
	return files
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

// renderMapFiles gives more lines to the files that come first, and only the names of the last.
func renderMapFiles(files []mapFile, detail int) string {
	const filesWithUses = 3
	var text strings.Builder
	text.WriteString("Files that match the request, best first:\n")
	for i, file := range files[:min(len(files), max(detail, 3*detail-6))] {
		text.WriteString("- " + file.Path + inBrackets("tests: ", strings.Join(file.tests, ", ")) + "\n")
		lines := slices.Clone(file.Lines[:min(len(file.Lines), max(0, 3*detail/(i+1)-2))])
		slices.SortFunc(lines, func(a, b mapLine) int { return a.Line - b.Line })
		for _, line := range lines {
			fmt.Fprintf(&text, "    %d: %s\n", line.Line, line.Text)
		}
		twins := file.twins[:min(len(file.twins), detail)]
		text.WriteString(listLine("    also declared, as "+file.place.name+", in", twins))
		if i < min(filesWithUses, detail/3) {
			var uses []string
			for _, use := range file.uses {
				uses = append(uses, fmt.Sprintf("%s:%d%s", use.path, use.line, inBrackets("", use.within)))
			}
			text.WriteString(listLine("    uses of "+file.place.name, uses))
		}
	}
	return text.String()
}

func inBrackets(label, text string) string {
	if text == "" {
		return ""
	}
	return " (" + label + text + ")"
}

// historyLines says what the project's commits show: the best file's companions first, and those of the others last.
func (m codeMap) historyLines() []string {
	var past, lines []string
	for _, commit := range m.precedents {
		past = append(past, listLine(fmt.Sprintf("Past commit %s %q", commit.hash, commit.subject), commit.files))
	}
	if m.newFileFolder != "" {
		past = append(past, "Such commits also add a file to "+m.newFileFolder+"\n")
	}
	for _, file := range m.files[:min(len(m.files), leadingFiles)] {
		var named []string
		for _, c := range m.companions {
			if c.of == file.Path {
				named = append(named, fmt.Sprintf("%s (%d of %d commits)", c.path, c.together, c.outOf))
			}
		}
		if named != nil {
			lines = append(lines, listLine("Often changed with "+file.Path, named))
		}
	}
	return slices.Insert(lines, min(len(lines), 1), past...)
}

// excerpt returns at most maxLines of a file, where it matches the request best, or "" if the map may not read it.
// A line of "..." stands for code that is left out.
func (m codeMap) excerpt(path string, maxLines int) string {
	const widestLine = 160
	if m.tree == nil || maxLines <= 0 {
		return ""
	}
	text, err := m.tree.read(path)
	if err != nil {
		return ""
	}
	var excerpt strings.Builder
	for _, line := range studyFile(path, text, m.query, m.worth).excerpt(maxLines) {
		excerpt.WriteString(plainCodeLine(line, widestLine) + "\n")
	}
	return excerpt.String()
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
