// The lines of a document: as much Markdown as plan files need.

package main

import (
	"iter"
	"strings"
)

// lines walks the body.
func (d document) lines() iter.Seq[markdownLine] {
	return func(yield func(markdownLine) bool) {
		openFence, inComment, underlined := "", false, false
		for number, rest := d.bodyLine(), d.body; rest != ""; number++ {
			line := markdownLine{number: number}
			line.start = len(d.text) - len(rest)
			line.text, rest, _ = strings.Cut(rest, "\n")
			line.end = len(d.text) - len(rest)
			if openFence == "" {
				line.text, line.noBreak = withPlainMarker(withoutColour(line.text))
			}
			trimmed := strings.TrimSpace(line.text)
			line.readItem(trimmed)
			fence, info := cutFence(trimmed)
			switch {
			case openFence != "":
				line.code = true
				line.fence = strings.HasPrefix(fence, openFence) && info == ""
				if line.fence {
					openFence = ""
				}
			case underlined:
				line.hidden, line.underline, underlined = true, true, false
			case inComment || strings.HasPrefix(trimmed, "<!--"):
				line.hidden, inComment = true, !strings.Contains(trimmed, "-->")
			case fence != "":
				line.code, line.fence, openFence = true, true, fence
			case trimmed != "" && line.indent < 4:
				underlined = line.readHeading(trimmed, rest)
			}
			if !yield(line) {
				return
			}
		}
	}
}

type markdownLine struct {
	span      // with its newline
	number    int
	text      string // without its newline or colour codes
	content   string // the text without its indent, a heading's marks, or an item's marker and box
	indent    int    // in columns
	marker    string // of a list item, in code too: "-", "1." and so on
	box       string // "[ ]" or "[x]", after a marker
	code      bool   // inside a fenced block, or one of its fences
	fence     bool
	hidden    bool // an HTML comment, or an underline
	underline bool // the === or --- that makes the line above a heading
	noBreak   bool // a no-break space stood in its marker, and is a plain one in text
	level     int  // of a heading; 0 for other lines
	heading   string
}

func (l *markdownLine) readItem(trimmed string) {
	for i := 0; i < len(l.text) && isBlank(l.text[i]); i++ {
		l.indent++
		if l.text[i] == '\t' {
			l.indent += 3
		}
	}
	l.marker, l.content = cutListMarker(trimmed)
	if l.marker != "" {
		l.box, l.content = cutCheckbox(l.content)
	}
}

// readHeading reports whether the text below opens with this line's underline.
func (l *markdownLine) readHeading(trimmed, below string) (underlined bool) {
	l.level, l.heading = cutHeading(trimmed)
	if l.level > 0 {
		l.content = l.heading
		return false
	}
	l.level = underlineLevel(trimmed, below)
	if l.level > 0 {
		l.heading = trimmed
	}
	return l.level > 0
}

func (l *markdownLine) kind() blockKind {
	switch {
	case l.code:
		return codeBlock
	case l.level > 0:
		return headingBlock
	case l.marker != "":
		return itemBlock
	case strings.HasPrefix(l.content, "|"):
		return rowBlock
	}
	return paragraphBlock
}

// cells splits a table's row.
func (l *markdownLine) cells() []string {
	cells := strings.Split(strings.Trim(l.content, "|"), "|")
	for i, cell := range cells {
		cells[i] = strings.TrimSpace(cell)
	}
	return cells
}

func (l *markdownLine) blank() bool {
	return l.hidden || l.content == "" && l.marker == "" && l.level == 0
}

// withoutColour removes the codes that text saved from a terminal has.
func withoutColour(line string) string {
	if strings.IndexByte(line, '\x1b') < 0 {
		return line
	}
	parts := strings.Split(line, "\x1b[")
	for i, part := range parts[1:] {
		parts[i+1] = strings.TrimPrefix(strings.TrimLeft(part, "0123456789;:"), "m")
	}
	return strings.Join(parts, "")
}

// withPlainMarker mends a heading's or an item's marker that has no-break spaces, as pasted from a web page.
func withPlainMarker(line string) (plain string, mended bool) {
	const noBreak = "\u00a0"
	if !strings.Contains(line, noBreak) {
		return line, false
	}
	rest := strings.TrimLeft(line, "#-*+.)0123456789[]xX \t"+noBreak)
	marker := line[:len(line)-len(rest)]
	plain = strings.ReplaceAll(marker, noBreak, " ") + rest
	level, _ := cutHeading(strings.TrimSpace(plain))
	bullet, _ := cutListMarker(strings.TrimSpace(plain))
	if plain == line || level == 0 && bullet == "" {
		return line, false
	}
	return plain, true
}

// cutFence splits a fence line into its backticks or tildes and its info string.
func cutFence(line string) (fence, info string) {
	if !strings.HasPrefix(line, "```") && !strings.HasPrefix(line, "~~~") {
		return "", ""
	}
	info = strings.TrimLeft(line, line[:1])
	if line[0] == '`' && strings.Contains(info, "`") {
		return "", ""
	}
	return line[:len(line)-len(info)], strings.TrimSpace(info)
}

func cutHeading(line string) (level int, heading string) {
	if line == "" || line[0] != '#' {
		return 0, ""
	}
	heading = strings.TrimLeft(line, "#")
	level = len(line) - len(heading)
	if level > 6 || heading != "" && !isBlank(heading[0]) {
		return 0, ""
	}
	if open := strings.TrimRight(heading, "#"); open != "" && isBlank(open[len(open)-1]) {
		heading = open
	}
	return level, strings.TrimSpace(heading)
}

// underlineLevel is 1 or 2 when rest opens with the === or --- that makes line a heading.
func underlineLevel(line, rest string) int {
	if !strings.HasPrefix(rest, "==") && !strings.HasPrefix(rest, "--") {
		return 0
	}
	next, _, _ := strings.Cut(rest, "\n")
	if marker, _ := cutListMarker(line); marker != "" || strings.Trim(line, "-") == "" ||
		strings.TrimRight(next, next[:1]+" \t") != "" {
		return 0
	}
	return 1 + strings.IndexByte("=-", next[0])
}

// cutListMarker splits an unindented line into "-", "*", "+", "1." or "1)" and the item.
// Any other line comes back whole, with no marker.
func cutListMarker(line string) (marker, item string) {
	digits, ends := len(leadingDigits(line)), "-*+"
	if digits > 0 {
		ends = ".)"
	}
	if len(line) < digits+2 || strings.IndexByte(ends, line[digits]) < 0 || !isBlank(line[digits+1]) {
		return "", line
	}
	return line[:digits+1], strings.TrimSpace(line[digits+1:])
}

// cutCheckbox splits a list item into "[ ]" or "[x]" and its text.
func cutCheckbox(item string) (box, text string) {
	if len(item) < 3 || item[:3] != "[ ]" && !strings.EqualFold(item[:3], "[x]") || len(item) > 3 && !isBlank(item[3]) {
		return "", item
	}
	return item[:3], strings.TrimSpace(item[3:])
}

// withoutCodeSpans returns a line's text outside backticks.
func withoutCodeSpans(line string) string {
	if !strings.Contains(line, "`") {
		return line
	}
	var outside strings.Builder
	for {
		before, rest, opened := strings.Cut(line, "`")
		_, after, closed := strings.Cut(strings.TrimLeft(rest, "`"), "`")
		if !opened || !closed {
			return outside.String() + line
		}
		outside.WriteString(before + "\u00b7") // a dot keeps the place, so the line does not look empty
		line = strings.TrimLeft(after, "`")
	}
}
