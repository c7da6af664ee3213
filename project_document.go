// A Markdown file as a value: its fields, title, sections and blocks, each with its span of bytes.
// An edit replaces one span, so every other byte stays.

package main

import (
	"iter"
	"strings"
)

// span is a range of a text's bytes.
type span struct{ start, end int }

type document struct {
	text   string
	body   string     // the part of text that follows the frontmatter
	fields *yamlNode  // the frontmatter's keys; nil where there are none, or they cannot be read
	fault  *fileError // why they cannot be read; it names no file
}

func readDocument(text string) document {
	d := bodyOnly(text)
	first, rest, _ := strings.Cut(text, "\n")
	if strings.TrimRight(first, " \t") != "---" {
		return d
	}
	offset := len(first) + 1
	for line := range strings.Lines(rest) {
		if marker := strings.TrimRight(line, " \t\n"); marker == "---" || marker == "..." {
			fields, fault := parseFrontmatter(text[:offset])
			if fault != nil && !opensWithKey(rest) && strings.Contains(text[:offset], "\n\n## ") {
				return d // sections between two rules
			}
			return document{text: text, body: text[offset+len(line):], fields: fields, fault: fault}
		}
		offset += len(line)
	}
	if opensWithKey(rest) { // otherwise the dashes are a rule
		d.fault = errorAt("", 1, "the frontmatter is never closed; end it with a --- line")
	}
	return d
}

// bodyOnly reads text that has no frontmatter, even if it starts with dashes.
func bodyOnly(text string) document { return document{text: text, body: text} }

// head is the frontmatter with both its lines of dashes, or "".
func (d document) head() string { return d.text[:len(d.text)-len(d.body)] }

func (d document) bodyLine() int { return 1 + strings.Count(d.head(), "\n") }

func (d document) at(s span) string { return d.text[s.start:s.end] }

func (d document) replace(s span, text string) document {
	return readDocument(d.text[:s.start] + text + d.text[s.end:])
}

// titleLine is the first heading that has text. With none, its level is 0.
func (d document) titleLine() markdownLine {
	for line := range d.lines() {
		if line.heading != "" {
			return line
		}
	}
	return markdownLine{}
}

// title is at a length that suits a list.
func (d document) title() string {
	const longest = 300
	return shortened(d.titleLine().heading, longest)
}

// section is a heading and all that follows it, up to the next heading of its level or above.
type section struct {
	span
	heading markdownLine
}

func (d document) sections() []section {
	var sections []section
	var open []int // those that no heading has ended yet
	for line := range d.lines() {
		if line.level == 0 {
			continue
		}
		for len(open) > 0 && sections[open[len(open)-1]].heading.level >= line.level {
			sections[open[len(open)-1]].end = line.start
			open = open[:len(open)-1]
		}
		open = append(open, len(sections))
		sections = append(sections, section{span: span{start: line.start, end: len(d.text)}, heading: line})
	}
	return sections
}

// sectionNames returns the text of the level-2 headings.
func (d document) sectionNames() []string {
	var names []string
	for _, s := range d.sections() {
		if s.heading.level == 2 {
			names = append(names, s.heading.heading)
		}
	}
	return names
}

// block is a run of whole lines. Blank lines, rules and comments belong to none.
type block struct {
	span
	kind    blockKind
	first   markdownLine
	content string // on one line, without a heading's or an item's marker; "" for code
	section string // the nearest heading above it
}

func (b *block) wraps() bool { return b.kind == paragraphBlock || b.kind == itemBlock }

func (d document) blocks() []block { return joinLines(d.lines()) }

func joinLines(lines iter.Seq[markdownLine]) []block {
	var blocks []block
	var words []string // of the last block, a line each
	finish := func() {
		if len(blocks) > 0 {
			blocks[len(blocks)-1].content = strings.TrimSpace(strings.Join(words, " "))
		}
		words = words[:0]
	}
	heading := ""
	for line := range lines {
		switch {
		case line.continues:
			blocks[len(blocks)-1].end = line.end
		case line.blank():
			continue
		default:
			finish()
			blocks = append(blocks, block{span: line.span, kind: line.kind, first: line, section: heading})
		}
		if line.level > 0 {
			heading = line.heading
		}
		if !line.code && !line.hidden {
			words = append(words, line.content)
		}
	}
	finish()
	return blocks
}
