// The lines of a document, each placed in its block as CommonMark does, with GFM's tables. Of HTML, only comments
// are known. A heading in a quotation is somebody else's, so it counts as text.

package main

import (
	"iter"
	"slices"
	"strings"
)

type blockKind int

const (
	paragraphBlock blockKind = iota
	headingBlock
	itemBlock // a list item's first paragraph; what is nested in it makes blocks of its own
	rowBlock  // of a table
	codeBlock // with its fences
)

type markdownLine struct {
	span      // with its newline
	number    int
	kind      blockKind
	text      string // without its newline or colour codes
	content   string // the text without its indent, a heading's marks, or an item's marker and box
	indent    int    // in columns
	depth     int    // how many list items it is in, counting one that it opens
	marker    string // of the list item that it opens: "-", "1." and so on
	box       string // "[ ]" or "[x]", after a marker
	continues bool   // it belongs to the block of the line above
	quoted    bool
	code      bool // in a code block, or one of its fences
	fence     bool
	hidden    bool // a comment, a rule, or the line under a heading or a table's head
	noBreak   bool // a no-break space stood in its marker, and is a plain one in text
	level     int  // of a heading; 0 for other lines
	heading   string
}

func (l *markdownLine) blank() bool {
	return l.hidden || l.content == "" && l.marker == "" && l.level == 0
}

// leavesFenceOpen reports whether the next line is inside a fenced block, given that this one was or was not.
func (l *markdownLine) leavesFenceOpen(wasOpen bool) bool {
	if l.fence {
		return !l.continues
	}
	return wasOpen && l.continues
}

// lines walks the body.
func (d document) lines() iter.Seq[markdownLine] {
	return func(yield func(markdownLine) bool) {
		var r lineReader
		for number, rest := d.bodyLine(), d.body; rest != ""; number++ {
			line := markdownLine{number: number}
			line.start = len(d.text) - len(rest)
			line.text, rest, _ = strings.Cut(rest, "\n")
			line.end = len(d.text) - len(rest)
			r.read(&line)
			r.held = append(r.held, line)
			ready := len(r.held)
			if rest != "" {
				ready -= r.paragraph
			}
			for _, line := range r.held[:ready] {
				if !yield(line) {
					return
				}
			}
			r.held = slices.Delete(r.held, 0, ready)
		}
	}
}

const (
	quoteContainer = 0
	codeIndent     = 4
)

type lineReader struct {
	containers []int          // those that are open: quoteContainer, or the columns that a list item indents by
	held       []markdownLine // not handed on yet, since the next line can make a heading or a table of a paragraph
	paragraph  int            // how many lines the open paragraph has
	fence      string         // that opened the code which is being read
	inComment  bool
	inTable    bool
}

func (r *lineReader) read(line *markdownLine) {
	if r.fence == "" {
		line.text, line.noBreak = withPlainMarker(withoutColour(line.text))
	}
	cursor := lineCursor{text: line.text}
	cursor.skipSpaces()
	line.indent = cursor.spaces
	matched := 0
	for matched < len(r.containers) && cursor.enters(r.containers[matched]) {
		matched++
	}
	isInside := matched == len(r.containers)
	if !isInside {
		r.fence, r.inComment, r.inTable = "", false, false
	}
	var opened []int
	if r.fence == "" && !r.inComment {
		opened = cursor.openContainers(line, isInside && r.paragraph > 0)
	}
	if opened != nil {
		r.paragraph, r.inTable = 0, false
	}
	line.content = strings.TrimSpace(cursor.text)
	line.quoted = slices.Contains(r.containers[:matched], quoteContainer) || slices.Contains(opened, quoteContainer)
	if r.readLeaf(line, cursor.spaces, isInside) {
		r.paragraph, r.containers = 0, append(r.containers[:matched], opened...)
	} else {
		r.readText(line, matched, opened)
	}
	for _, container := range r.containers {
		line.depth += min(container, 1)
	}
}

// readLeaf reads all but the text of paragraphs, and reports whether the line was such.
func (r *lineReader) readLeaf(line *markdownLine, indent int, isInside bool) bool {
	text, wasInTable := line.content, r.inTable
	fence, info := cutFence(text)
	level, heading := cutHeading(text)
	canUnderline := r.paragraph > 0 && isInside && indent < codeIndent
	r.inTable = false
	switch {
	case r.fence != "":
		line.kind, line.code, line.continues = codeBlock, true, true
		line.fence = strings.HasPrefix(fence, r.fence) && info == "" && indent < codeIndent
		if line.fence {
			r.fence = ""
		}
	case r.inComment, indent < codeIndent && opensComment(text):
		line.hidden, r.inComment = true, !strings.Contains(text, "-->")
	case text == "":
		if line.marker != "" {
			line.kind = itemBlock
		}
	case indent >= codeIndent && r.paragraph > 0:
		return false
	case indent >= codeIndent:
		line.kind, line.code = codeBlock, true
	case fence != "":
		line.kind, line.code, line.fence, r.fence = codeBlock, true, true, fence
	case level > 0 && (line.quoted || line.marker != ""):
	case level > 0:
		line.kind, line.level, line.heading, line.content = headingBlock, level, heading, heading
	case canUnderline && (strings.Trim(text, "=") == "" || strings.Trim(text, "-") == ""):
		line.hidden, line.continues = true, true
		r.underline(1 + strings.IndexByte("=-", text[0]))
	case isRule(text):
		line.hidden = true
	case canUnderline && isTableRule(text, r.held[len(r.held)-1].content):
		head := &r.held[len(r.held)-1]
		head.kind, head.continues, line.hidden, line.continues, r.inTable = rowBlock, false, true, true, true
	case wasInTable:
		line.kind, r.inTable = rowBlock, true
	default:
		return false
	}
	return true
}

// readText goes on with the open paragraph, even where the line lacks its indent, or else starts one.
func (r *lineReader) readText(line *markdownLine, matched int, opened []int) {
	line.continues = r.paragraph > 0
	r.paragraph++
	if !line.continues {
		r.containers = append(r.containers[:matched], opened...)
	}
	if line.marker != "" {
		line.kind = itemBlock
		line.box, line.content = cutCheckbox(line.content)
	}
}

// underline makes a heading of the open paragraph.
func (r *lineReader) underline(level int) {
	lines := r.held[len(r.held)-r.paragraph:]
	if first := &lines[0]; !first.quoted && first.marker == "" {
		first.kind, first.level, first.heading = headingBlock, level, joinLines(slices.Values(lines))[0].content
	}
}

// opensComment is false where text follows the comment on its line, so that the text is still read.
func opensComment(text string) bool {
	return strings.HasPrefix(text, "<!--") && (strings.HasSuffix(text, "-->") || !strings.Contains(text, "-->"))
}

func isRule(text string) bool {
	return text != "" && strings.Contains("-*_", text[:1]) && strings.Trim(text, text[:1]+" \t") == "" &&
		strings.Count(text, text[:1]) >= 3
}

func isTableRule(text, head string) bool {
	return strings.Trim(text, "|:- \t") == "" && strings.Contains(text, "-") && strings.Contains(head, "|") &&
		len(tableCells(text)) == len(tableCells(head))
}

func tableCells(row string) []string {
	row = strings.ReplaceAll(row, `\|`, "¦")
	cells := strings.Split(strings.TrimSuffix(strings.TrimPrefix(row, "|"), "|"), "|")
	for i, cell := range cells {
		cells[i] = strings.TrimSpace(cell)
	}
	return cells
}

// lineCursor moves along the markers that open a line.
type lineCursor struct {
	text   string // from the next character that is no space
	column int    // of that character
	spaces int    // the columns ahead of it that no container has claimed
}

func (c *lineCursor) skipSpaces() {
	for ; c.text != "" && isBlank(c.text[0]); c.text = c.text[1:] {
		width := 1
		if c.text[0] == '\t' {
			width = codeIndent - c.column%codeIndent
		}
		c.column, c.spaces = c.column+width, c.spaces+width
	}
}

func (c *lineCursor) skipMarker(length int) {
	c.text, c.column, c.spaces = c.text[length:], c.column+length, 0
	c.skipSpaces()
}

// enters steps into a container, and reports whether the line is in it.
func (c *lineCursor) enters(container int) bool {
	switch {
	case container != quoteContainer && (c.spaces >= container || c.text == ""):
		c.spaces = max(c.spaces-container, 0)
	case container == quoteContainer && c.spaces < codeIndent && strings.HasPrefix(c.text, ">"):
		c.skipMarker(1)
		c.spaces = max(c.spaces-1, 0)
	default:
		return false
	}
	return true
}

// openContainers steps over the quotations and list items that start on this line.
func (c *lineCursor) openContainers(line *markdownLine, inParagraph bool) (opened []int) {
	const deepest = 100
	for c.spaces < codeIndent && len(opened) < deepest && !isRule(c.text) {
		if c.enters(quoteContainer) {
			opened, inParagraph = append(opened, quoteContainer), false
			continue
		}
		marker, item := cutListMarker(c.text)
		if len(c.text) == 1 {
			marker, _ = cutListMarker(c.text + " ")
		}
		isNumberInText := len(marker) > 1 && marker[:len(marker)-1] != "1"
		isEmpty := item == "" || len(c.text) == 1
		if marker == "" || inParagraph && (isNumberInText || isEmpty) {
			break
		}
		width := c.spaces + len(marker)
		c.skipMarker(len(marker))
		gap := c.spaces
		if gap > codeIndent || c.text == "" {
			gap = 1
		}
		c.spaces -= gap
		opened, inParagraph, line.marker = append(opened, width+gap), false, marker
	}
	return opened
}
