// What a spec says, read once: its items with their roles, its criteria with their tests, and its amendments.

package main

import (
	"slices"
	"strings"
)

type specContent struct {
	items      []specItem // every block of the body, in order
	criteria   []criterion
	amendments []amendment
}

// specItem is a heading, a paragraph, an item of a list, a row of a table, or code.
type specItem struct {
	span
	testMarks
	kind    blockKind
	text    string      // on one line, without its marker and its marks; code is as it stands
	role    sectionRole // of the nearest heading or label above it that has one
	chapter string      // the outermost heading above it, the title aside
	section string      // the nearest heading above it
	line    int
	level   int // of a heading
	depth   int // how many list items it is in, counting itself
	isTask  bool
	isLabel bool // it only introduces what follows, as the head of a table does
}

type criterion struct {
	testMarks
	text string
	line int
}

// amendment is an item that says why the work departs from the spec.
type amendment struct {
	paths        []namedPath
	text, reason string
	line         int
}

// content is not safe for two goroutines on one spec.
func (s *spec) content() *specContent {
	if s.parsed == nil {
		s.parsed = readContent(s.document)
	}
	return s.parsed
}

func (s *spec) fileList() fileList {
	if s.files == nil {
		s.files = new(readFileList(s.document))
	}
	return *s.files
}

func readContent(file document) *specContent {
	items := readItems(file)
	return &specContent{items: items, criteria: criteriaIn(items), amendments: amendmentsIn(items)}
}

// withRole returns the paragraphs, items and rows that have a role.
func (c *specContent) withRole(role sectionRole) (items []specItem) {
	for _, item := range c.items {
		if item.role == role && item.isProse() {
			items = append(items, item)
		}
	}
	return items
}

// headingOf returns the first heading that has a role, or "".
func (c *specContent) headingOf(role sectionRole) string {
	for _, item := range c.items {
		if item.kind == headingBlock && item.role == role {
			return item.text
		}
	}
	return ""
}

func (c *specContent) namesTest(name string) bool {
	return slices.ContainsFunc(c.criteria, func(each criterion) bool {
		return slices.ContainsFunc(each.tests, func(test namedTest) bool { return test.name == name })
	})
}

// saysWhenDone reports whether there are criteria, or tasks to tick.
func (c *specContent) saysWhenDone() bool {
	return len(c.criteria) > 0 || slices.ContainsFunc(c.items, func(item specItem) bool { return item.isTask })
}

func (item specItem) isProse() bool {
	return item.kind != headingBlock && item.kind != codeBlock && !item.isLabel && item.text != ""
}

// isInside reports whether an item is nested in an earlier one, given that all between them are.
func (item specItem) isInside(outer specItem) bool {
	switch {
	case outer.kind == headingBlock:
		return item.kind != headingBlock || item.level > outer.level
	case outer.kind != itemBlock:
		return false
	case item.kind == itemBlock:
		return item.depth > outer.depth
	}
	return item.depth >= outer.depth
}

// nestedIn returns what stands inside the first of the items.
func nestedIn(items []specItem) []specItem {
	end := 1
	for end < len(items) && items[end].isInside(items[0]) {
		end++
	}
	return items[1:end]
}

func readItems(file document) []specItem {
	blocks := file.blocks()
	items := make([]specItem, 0, len(blocks))
	headings := []specItem{{}}
	var label specItem // the last one that gave a role
	for i, b := range blocks {
		item := specItem{
			span: b.span, kind: b.kind, section: b.section, line: b.first.number, level: b.first.level,
			depth: b.first.depth, isTask: b.first.box != "",
		}
		item.text, item.testMarks = cutTestMarks(b.content, b.kind)
		for item.level > 0 && headings[len(headings)-1].level >= item.level {
			headings = headings[:len(headings)-1]
		}
		outer := headings[len(headings)-1]
		item.role, item.chapter = outer.role, outer.chapter
		name, rest := cutLabel(item.text)
		isBelowLabel := item.depth > label.depth || label.kind == paragraphBlock && item.kind > itemBlock
		if !isBelowLabel {
			label = specItem{}
		}
		switch isTitle := item.level == 1 && b.section == ""; {
		case isTitle:
		case item.kind == headingBlock:
			item.role = firstRole(roleOf(item.text), outer.role)
			if item.chapter == "" {
				item.chapter = item.text
			}
			headings = append(headings, item)
		case item.kind == codeBlock:
			item.text, item.role = file.at(b.span), firstRole(label.role, outer.role)
		case name != "" && outer.role != roleAmendments && roleOf(name) != roleOwn && roleOf(name) != roleAmendments:
			item.role = roleOf(name)
			label = item
		default:
			item.role = firstRole(label.role, outer.role)
		}
		isTableHead := item.kind == rowBlock && (i == 0 || blocks[i-1].kind != rowBlock || blocks[i-1].end < b.start)
		isOnlyName := name != "" && rest == ""
		item.isLabel = isTableHead || isOnlyName && (item.kind == paragraphBlock || label.line == item.line)
		if item.text == "" && item.isMarked() && i > 0 && !items[len(items)-1].isMarked() { // a mark on a line of its own
			items[len(items)-1].testMarks = item.testMarks
			continue
		}
		items = append(items, item)
	}
	return items
}

func firstRole(inner, outer sectionRole) sectionRole {
	if inner != roleOwn {
		return inner
	}
	return outer
}

func joinedText(first string, rest []specItem) string {
	texts := []string{first}
	for _, item := range rest {
		texts = append(texts, item.text)
	}
	return strings.TrimSpace(strings.Join(texts, " "))
}

func amendmentsIn(items []specItem) (amendments []amendment) {
	for i, item := range items {
		if item.role == roleAmendments && item.kind == itemBlock && item.depth == 1 {
			amendments = append(amendments, readAmendment(joinedText(item.text, nestedIn(items[i:])), item.line))
		}
	}
	return amendments
}

// reasonBlank stands for the reason in the line that a finding offers.
const reasonBlank = "<reason>"

func readAmendment(text string, line int) amendment {
	a := amendment{text: text, line: line}
	a.paths, a.reason = readPaths(withoutStruckText(text))
	if _, note, hasNote := strings.Cut(text, "` ("); hasNote && a.reason == "" && markOf(note) == noMark {
		a.reason = strings.TrimSuffix(note, ")")
	}
	a.reason = withoutBlank(strings.TrimLeft(a.reason, ":：—–-.,;* "))
	return a
}

// withoutBlank returns "" for a reason that has no word.
func withoutBlank(reason string) string {
	if len(alphanumericRuns(strings.ReplaceAll(withoutStruckText(reason), reasonBlank, ""))) == 0 {
		return ""
	}
	return reason
}

// mayHaveAmendments and mayNameTests save reading the many specs that have neither.
func (s *spec) mayHaveAmendments() bool {
	return strings.Contains(strings.ToLower(s.body), "amendment")
}

func (s *spec) mayNameTests() bool {
	lower := strings.ToLower(s.body)
	return strings.Contains(lower, "(test") || strings.Contains(lower, "（test") || strings.Contains(lower, "existing test")
}

// withAmendments adds items to the end of that section, which it starts if there is none.
func (d document) withAmendments(items []string) document {
	list := "- " + strings.Join(items, "\n- ") + "\n"
	for _, s := range d.sections() {
		if s.heading.level > 1 && roleOf(s.heading.heading) == roleAmendments {
			before := d.text[:s.start] + closedMarkdown(strings.TrimRight(d.at(s.span), " \t\n"))
			blocks := bodyOnly(before[s.start:]).blocks()
			if blocks[len(blocks)-1].kind != itemBlock {
				list = "\n" + list
			}
			return readDocument(before + "\n" + list + enclosedLines("\n", d.text[s.end:]))
		}
	}
	return readDocument(d.withAmendmentsHeading().text + "\n" + list)
}

const amendmentsHeading = "Amendments"

// withAmendmentsHeading starts that section at the end.
func (d document) withAmendmentsHeading() document {
	return readDocument(d.head() + closedMarkdown(strings.TrimRight(d.body, "\n")) + "\n\n## " + amendmentsHeading + "\n")
}
