// As much Markdown as plan files need: frontmatter, headings, fences and list items.

package main

import (
	"iter"
	"strings"
)

// markdown is a file split at the end of its frontmatter.
type markdown struct {
	frontmatter string // with its opening --- line, so that YAML's line numbers are the file's
	unclosed    bool   // the frontmatter has no end, and is left in the body
	body        string
	bodyLine    int
}

func splitFrontmatter(text string) markdown {
	whole := markdown{body: text, bodyLine: 1}
	first, rest, _ := strings.Cut(text, "\n")
	if strings.TrimRight(first, " \t") != "---" {
		return whole
	}
	offset, number := len(first)+1, 2
	for line := range strings.Lines(rest) {
		if marker := strings.TrimRight(line, " \t\n"); marker == "---" || marker == "..." {
			return markdown{frontmatter: text[:offset], body: text[offset+len(line):], bodyLine: number + 1}
		}
		offset, number = offset+len(line), number+1
	}
	whole.unclosed = isKeyLine(rest) // otherwise the dashes are a rule
	return whole
}

// isKeyLine reports whether text opens with "key:".
func isKeyLine(text string) bool {
	key, _, found := strings.Cut(text, ":")
	return found && isYAMLWord(key)
}

// fields parses the frontmatter. With none, the node is nil.
func (m markdown) fields(file string) (*yamlNode, error) {
	if m.unclosed {
		return nil, errorAt(file, 1, "the frontmatter is never closed; end it with a --- line")
	}
	if m.frontmatter == "" {
		return nil, nil
	}
	return parseYAML(file, m.frontmatter)
}

// lines walks the body. A copy of it in each of its many callers would swell the binary.
//
//go:noinline
func (m markdown) lines() iter.Seq[markdownLine] {
	return func(yield func(markdownLine) bool) {
		openFence, inComment, underline := "", false, false
		for number, rest := m.bodyLine, m.body; rest != ""; number++ {
			line := markdownLine{number: number}
			line.text, rest, _ = strings.Cut(rest, "\n")
			if openFence == "" {
				line.text, line.noBreak = withPlainMarker(line.text)
			}
			trimmed := strings.TrimSpace(line.text)
			fence, info := cutFence(trimmed)
			switch {
			case openFence != "":
				line.code = true
				line.fence = strings.HasPrefix(fence, openFence) && info == ""
				if line.fence {
					openFence = ""
				}
			case underline:
				line.hidden, underline = true, false
			case inComment || strings.HasPrefix(trimmed, "<!--"):
				line.hidden, inComment = true, !strings.Contains(trimmed, "-->")
			case fence != "":
				line.code, line.fence, openFence = true, true, fence
			case trimmed == "" || strings.HasPrefix(line.text, "    ") || line.text[0] == '\t':
			default:
				line.level, line.heading = cutHeading(trimmed)
				if level := underlineLevel(trimmed, rest); line.level == 0 && level > 0 {
					line.level, line.heading, underline = level, trimmed, true
				}
			}
			if !yield(line) {
				return
			}
		}
	}
}

// title is the first heading that has text, at a length that suits a list.
func (m markdown) title() string {
	const longest = 300
	for line := range m.lines() {
		if line.heading != "" {
			return strings.Clone(shortened(line.heading, longest))
		}
	}
	return ""
}

// sections returns the text of the level-2 headings.
func (m markdown) sections() []string {
	var headings []string
	for line := range m.lines() {
		if line.level == 2 {
			headings = append(headings, line.heading)
		}
	}
	return headings
}

type markdownLine struct {
	number  int
	text    string
	code    bool // inside a fenced block, or one of its fences
	fence   bool
	hidden  bool // an HTML comment, or the underline of a heading
	noBreak bool // a no-break space stood in its marker, and is a plain one in text
	level   int  // of a heading; 0 for other lines
	heading string
}

func (l markdownLine) blank() bool { return l.hidden || strings.TrimSpace(l.text) == "" }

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
	if marker, _ := cutListMarker(line); marker != "" || strings.Trim(line, "-") == "" || strings.TrimRight(next, next[:1]+" \t") != "" {
		return 0
	}
	return 1 + strings.IndexByte("=-", next[0])
}

func leadingDigits(s string) string {
	n := 0
	for n < len(s) && s[n] >= '0' && s[n] <= '9' {
		n++
	}
	return s[:n]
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
