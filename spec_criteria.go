// A spec's criteria, and the marks that end one and say what proves it: (test: `A`), (existing test: `B`) and (manual).

package main

import (
	"slices"
	"strings"
)

type testMarks struct {
	tests    []namedTest
	isManual bool
	unread   string // what looks like a mark, and is none
}

type namedTest struct {
	name       string
	isExisting bool // it is not meant to be new
}

func (m testMarks) isMarked() bool { return m.isManual || len(m.tests) > 0 }

func (m testMarks) plus(more testMarks) testMarks {
	m.tests, m.isManual = append(m.tests, more.tests...), m.isManual || more.isManual
	if m.unread == "" {
		m.unread = more.unread
	}
	return m
}

// cutTestMarks returns a block's text without the marks that end it. In a row, they may end any cell.
func cutTestMarks(text string, kind blockKind) (string, testMarks) {
	if !strings.ContainsAny(text, "(（") || withoutStruckText(text) == "" {
		return text, testMarks{}
	}
	if kind != rowBlock {
		return cutClosingMarks(text)
	}
	var marks testMarks
	cells := tableCells(text)
	for i, cell := range cells {
		bare, found := cutClosingMarks(cell)
		cells[i], marks = bare, marks.plus(found)
	}
	return "| " + strings.Join(cells, " | ") + " |", marks
}

func cutClosingMarks(text string) (bare string, marks testMarks) {
	start, unread := -1, "" // of the run of marks that is being read
	lastCommentEnd := strings.LastIndex(text, "-->")
	for i := 0; i < len(text); {
		found, length := readTestMark(text[i:])
		switch {
		case length > 0 && found.unread == "":
			if start < 0 {
				start = i
			}
			marks, i = marks.plus(found), i+length
			continue
		case length > 0:
			unread = found.unread
		case strings.HasPrefix(text[i:], "<!--") && i < lastCommentEnd:
			i += strings.Index(text[i:], "-->") + len("-->")
			continue
		case strings.IndexByte(" .,;*_", text[i]) >= 0:
			i++
			continue
		case strings.HasPrefix(text[i:], "。"):
			i += len("。")
			continue
		}
		if len(marks.tests) > 0 { // other words follow them
			unread = strings.TrimSpace(text[start:i])
		}
		_, span := cutCodeSpan(text[i:])
		start, marks, i = -1, testMarks{}, i+max(length, span, len(leadingRun(text[i:], isBacktick)), 1)
	}
	marks.unread = unread
	if start < 0 {
		return text, marks
	}
	bare = strings.TrimRight(text[:start], " ")
	if opening := strings.TrimRight(bare, "*_"); opening == "" || strings.HasSuffix(opening, " ") { // an emphasized mark
		bare = strings.TrimSpace(opening)
	}
	return bare, marks
}

// readTestMark returns a length of 0 unless text opens with a mark, or with a failed attempt at one.
func readTestMark(text string) (marks testMarks, length int) {
	if text[0] != '(' && text[0] != "（"[0] {
		return marks, 0
	}
	inner, isOpened := cutOpening(text, "(", "（")
	if rest, isManual := cutOpening(inner, "manual)", "manual）"); isOpened && isManual {
		return testMarks{isManual: true}, len(text) - len(rest)
	}
	inner, isExisting := cutOpening(inner, "existing ")
	rest, isTest := cutOpening(inner, "test:", "tests:", "test：", "test :", "tests :", "test\u00a0:")
	if !isOpened || !isTest {
		return marks, 0
	}
	for {
		rest = strings.TrimLeft(rest, " ")
		name, length := cutCodeSpan(rest)
		if length == 0 {
			name = leadingRun(rest, isKeyByte)
			length = len(name)
		}
		if name == "" {
			break
		}
		marks.tests = append(marks.tests, namedTest{name: name, isExisting: isExisting})
		rest = strings.TrimLeft(rest[length:], " ")
		if after, isClosed := cutOpening(rest, ")", "）"); isClosed {
			marks.tests = slices.Compact(marks.tests)
			return marks, len(text) - len(after)
		}
		var isJoined bool
		rest, isJoined = cutOpening(rest, ", and ", ",", "，", "、", "and ")
		if !isJoined {
			break
		}
	}
	const shown = 60
	return testMarks{unread: shortened(text, shown)}, len(text) - len(rest)
}

// criteriaIn takes whatever has a mark. Under a heading for criteria it also takes each outermost item that has no
// mark within it. Paragraphs and code count there only in a section that has no list.
func criteriaIn(items []specItem) (criteria []criterion) {
	hasList := map[string]bool{}
	for _, item := range items {
		if item.role == roleCriteria && (item.kind == itemBlock || item.kind == rowBlock) {
			hasList[item.section] = true
		}
	}
	for i := 0; i < len(items); i++ {
		item := items[i]
		isListed := item.kind == itemBlock || item.kind == rowBlock || !hasList[item.section]
		isPlain := item.role == roleCriteria && isListed && item.kind != headingBlock && !item.isLabel
		if item.role == roleAmendments || !item.isMarked() && (!isPlain || withoutStruckText(item.text) == "") {
			continue
		}
		nested := nestedIn(items[i:])
		hasMarkWithin := slices.ContainsFunc(nested, specItem.isMarked)
		if hasMarkWithin && !item.isMarked() {
			continue
		}
		c := criterion{testMarks: item.testMarks, text: item.text, line: item.line}
		if !hasMarkWithin {
			c.text, i = joinedText(c.text, nested), i+len(nested)
		}
		c.text = strings.Join(strings.Fields(c.text), " ")
		criteria = append(criteria, c)
	}
	return criteria
}
