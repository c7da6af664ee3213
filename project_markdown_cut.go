// Cutting a person's Markdown into sections, blocks and sentences. Every piece keeps its bytes.

package main

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// withoutBlankEnds keeps the indent of the first line, and the spaces that end the last.
func withoutBlankEnds(text string) string {
	start, end := len(text)-len(strings.TrimLeft(text, " \t\n")), len(strings.TrimRight(text, " \t\n"))
	if end == 0 {
		return ""
	}
	rest, _, _ := strings.Cut(text[end:], "\n")
	return text[strings.LastIndexByte(text[:start], '\n')+1 : end+len(rest)]
}

// closedMarkdown ends a fence or a comment that text leaves open, which would swallow all that follows it.
func closedMarkdown(text string) string {
	var last markdownLine
	fence := ""
	for last = range bodyOnly(text + "\n\n# heading").lines() {
		if last.fence && !last.continues {
			fence, _ = cutFence(last.content)
		}
	}
	switch {
	case last.code:
		return text + "\n" + fence
	case last.hidden:
		return text + "\n-->"
	}
	return text
}

// messageText is a message in Markdown, with its frontmatter and its title set apart.
type messageText struct{ head, title, body string }

// readMessage takes as the title a first-level heading that opens the text, or else the only one, if it stands
// between blank lines. One with a role, such as "# Summary", is a section.
func readMessage(message string) messageText {
	d := readDocument(message + "\n")
	text := messageText{head: d.head(), body: closedMarkdown(withoutBlankEnds(d.body))}
	if d.fields == nil {
		text = readLaterMessage(message)
	}
	blocks := bodyOnly(text.body).blocks()
	isOther := func(b block) bool { return b.first.level != 1 || b.first.depth > 0 }
	titles := slices.DeleteFunc(slices.Clone(blocks), isOther)
	if len(titles) == 0 || titles[0].content == "" || roleOf(titles[0].content) != roleOwn {
		return text
	}
	before, after := text.body[:titles[0].start], text.body[titles[0].end:]
	standsAlone := len(titles) == 1 && strings.HasSuffix(before, "\n\n") && strings.HasPrefix(after, "\n")
	if titles[0].start == blocks[0].start || standsAlone {
		text.title = withoutBlankEnds(text.body[titles[0].start:titles[0].end])
		text.body = withoutBlankEnds(before + after)
	}
	return text
}

// readLaterMessage keeps the title in the body, and the frontmatter too, as code.
func readLaterMessage(message string) messageText {
	d := readDocument(message + "\n")
	if d.fields == nil {
		return messageText{body: closedMarkdown(message)}
	}
	return messageText{body: closedMarkdown(withoutBlankEnds(fenced("yaml", d.head()) + "\n" + d.body))}
}

type textSection struct {
	name  string
	level int
	text  string // with its heading
	body  string
}

// cutAtHeadings returns what stands ahead of the first heading, and each section that is in no other.
func cutAtHeadings(text string) (lead string, sections []textSection) {
	var headings []block
	for _, b := range bodyOnly(text).blocks() {
		isOuter := headings == nil || b.first.level <= headings[len(headings)-1].first.level
		if b.kind == headingBlock && b.first.depth == 0 && isOuter {
			headings = append(headings, b)
		}
	}
	end := len(text)
	for _, b := range slices.Backward(headings) {
		sections = append(sections, textSection{name: b.content, level: b.first.level,
			text: withoutBlankEnds(text[b.start:end]), body: withoutBlankEnds(text[b.end:end])})
		end = b.start
	}
	slices.Reverse(sections)
	return withoutBlankEnds(text[:end]), sections
}

// textPiece is a sentence of a paragraph, or a block with all that is nested in it.
type textPiece struct {
	text   string
	gap    string     // the white space after it
	start  int        // of its block in the message
	level  int        // of a heading
	name   string     // of a heading
	parent *textPiece // the heading that it stands under
}

// heading is that of the piece's section, or "".
func (p *textPiece) heading() string {
	if p.parent == nil {
		return ""
	}
	return p.parent.name
}

// cutMessage is a message in pieces.
type cutMessage struct {
	whole   string
	opening string       // the frontmatter and the title
	pieces  []*textPiece // all but the headings
	all     []*textPiece
}

func cutUp(message string) cutMessage {
	text := readMessage(message)
	m := cutMessage{whole: message, opening: text.head + text.title}
	var parent *textPiece
	for _, b := range outerBlocks(text.body) {
		whole := text.body[b.start:b.end]
		parts := []string{whole}
		if b.kind == paragraphBlock {
			parts = cutSentences(whole)
		}
		for b.first.level > 0 && parent != nil && parent.level >= b.first.level {
			parent = parent.parent
		}
		for _, part := range parts {
			piece := &textPiece{text: withoutBlankEnds(part), start: b.start, level: b.first.level, parent: parent}
			if len(parts) > 1 {
				piece.text = strings.TrimRight(piece.text, " ")
			}
			piece.gap, m.all = part[len(piece.text):], append(m.all, piece)
			if piece.level > 0 {
				piece.name, parent = b.first.heading, piece
			} else {
				m.pieces = append(m.pieces, piece)
			}
		}
	}
	return m
}

// outerBlocks cuts a text ahead of each heading, item, fence and paragraph that is in no other block. What is indented
// stays with the block above it. Only plain prose is a paragraphBlock here.
func outerBlocks(text string) (blocks []block) {
	var above markdownLine // the last line that has text
	for line := range bodyOnly(text).lines() {
		last := len(blocks) - 1
		if strings.TrimSpace(line.text) == "" && last >= 0 {
			blocks[last].end = line.end
			continue
		}
		opensItem := line.marker != "" && !line.quoted
		isApart := above.end < line.start || opensItem || line.fence || above.fence
		isHeading := line.level > 0 && line.depth == 0
		isOutermost := line.indent == 0 && !line.hidden && isApart
		isByHeading := isHeading || last >= 0 && blocks[last].kind == headingBlock
		if last < 0 || !line.continues && (isByHeading || isOutermost) {
			blocks, last = append(blocks, block{span: line.span, kind: line.kind, first: line}), last+1
		}
		if blocks[last].kind == paragraphBlock && (line.kind != paragraphBlock || line.quoted || line.hidden) {
			blocks[last].kind = codeBlock
		}
		blocks[last].end, above = line.end, line
	}
	return blocks
}

// divide returns the message without the picked pieces, and those pieces. Each side gets the headings that it needs.
func (m cutMessage) divide(picked []bool) (stays, goes string) {
	picked = picked[:len(m.pieces)]
	switch {
	case !slices.Contains(picked, true):
		return m.whole, ""
	case !slices.Contains(picked, false):
		return "", m.whole
	}
	staying, going := map[*textPiece]bool{}, map[*textPiece]bool{}
	for i, piece := range m.pieces {
		for ; piece != nil; piece = piece.parent {
			going[piece], staying[piece] = going[piece] || picked[i], staying[piece] || !picked[i]
		}
	}
	for _, piece := range m.all {
		for isEmptySection := !going[piece] && !staying[piece]; isEmptySection && piece != nil; piece = piece.parent {
			staying[piece] = true
		}
	}
	return strings.TrimPrefix(m.opening+"\n\n", "\n\n") + m.join(staying), m.join(going)
}

func (m cutMessage) join(wanted map[*textPiece]bool) string {
	var text strings.Builder
	var last *textPiece
	for i, piece := range m.all {
		switch {
		case !wanted[piece]:
			continue
		case last == nil:
		case last == m.all[i-1] || last.start == piece.start:
			text.WriteString(last.gap)
		default:
			text.WriteString("\n\n")
		}
		text.WriteString(piece.text)
		last = piece
	}
	return text.String()
}

// cutSentences cuts after each full stop that is outside code and ends no abbreviation. The white space after a
// sentence stays with it.
func cutSentences(text string) (all []string) {
	start, wordStart, letters, inCode := 0, 0, 0, false
	for i, r := range text {
		end := i + utf8.RuneLen(r)
		switch {
		case r == '`':
			inCode = !inCode
		case unicode.IsLetter(r):
			letters++
		case r == ' ' || r == '\n' || r == '(':
			wordStart = end
		case inCode || letters < 2 || !strings.ContainsRune("。！？.!?", r):
		case r < utf8.RuneSelf && strings.IndexAny(text[end:min(end+1, len(text))], " \n") != 0:
		case indexFold([]string{"e.g", "i.e", "vs", "etc"}, text[wordStart:i]) < 0:
			end = len(text) - len(strings.TrimLeft(text[end:], " \t\n"))
			all, start, letters = append(all, text[start:end]), end, 0
		}
	}
	if start < len(text) {
		all = append(all, text[start:])
	}
	return all
}

// sentencesOfLines also ends a sentence at the end of a line, and removes the space around each.
func sentencesOfLines(text string) (all []string) {
	for line := range strings.Lines(text) {
		for _, sentence := range cutSentences(strings.TrimSpace(line)) {
			all = append(all, strings.TrimSpace(sentence))
		}
	}
	return all
}

func hasWord(text string) bool {
	letters := 0
	return strings.ContainsFunc(text, func(r rune) bool {
		if unicode.IsLetter(r) {
			letters++
		}
		return letters >= 2
	})
}
