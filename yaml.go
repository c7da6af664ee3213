// The YAML subset that config, frontmatter and saved conversations use: one
// document of block and flow collections. Anchors, tags and complex keys are
// refused by name, so a file is read as its author meant or not at all.

package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

const maxYAMLDepth = 100

type yamlKind int

const (
	yamlScalar yamlKind = iota
	yamlSequence
	yamlMapping
)

type yamlNode struct {
	span            // in the source; empty, and where it would stand, for a value that is left out
	comments []span // of the whole source; set in the root alone
	kind     yamlKind
	line     int
	text     string      // a scalar's value
	plain    bool        // the scalar was unquoted, so it may spell null
	keys     []*yamlNode // a mapping's keys, parallel to items
	items    []*yamlNode
}

// isNull is also true of a nil node, which stands for an absent key.
func (n *yamlNode) isNull() bool {
	return n == nil || n.plain && slices.Contains([]string{"", "~", "null", "Null", "NULL"}, n.text)
}

// get returns a mapping's value for a key in any letter case, or nil.
func (n *yamlNode) get(key string) *yamlNode {
	if i := n.index(key); i >= 0 {
		return n.items[i]
	}
	return nil
}

// index returns the place of a mapping's key in any letter case, or -1.
func (n *yamlNode) index(key string) int {
	if n == nil {
		return -1
	}
	return slices.IndexFunc(n.keys, func(k *yamlNode) bool { return strings.EqualFold(k.text, key) })
}

// scalar returns a scalar's text, and "" for null or a collection.
func (n *yamlNode) scalar() string {
	if n.isNull() {
		return ""
	}
	return n.text
}

// list returns a sequence's items, and nothing for any other node.
func (n *yamlNode) list() []*yamlNode {
	if n == nil || n.kind != yamlSequence {
		return nil
	}
	return n.items
}

// flowText writes a node on one line, in a form that parseYAML reads back as the same value.
func (n *yamlNode) flowText() string {
	parts := make([]string, len(n.items))
	for i, item := range n.items {
		parts[i] = item.flowText()
		if n.kind == yamlMapping {
			parts[i] = yamlQuote(n.keys[i].text) + ": " + parts[i]
		}
	}
	switch {
	case n.kind == yamlSequence:
		return fmt.Sprintf("[%s]", strings.Join(parts, ", "))
	case n.kind == yamlMapping:
		return fmt.Sprintf("{%s}", strings.Join(parts, ", "))
	case n.isNull():
		return "null"
	case n.plain && isYAMLWord(n.text):
		return n.text
	}
	return yamlQuote(n.text)
}

// sameAs reports whether two nodes hold one value, however each is quoted, spaced or commented.
func (n *yamlNode) sameAs(other *yamlNode) bool {
	return strings.ReplaceAll(n.flowText(), `"`, "") == strings.ReplaceAll(other.flowText(), `"`, "")
}

// yamlQuote writes a double-quoted scalar. Go's quoting serves, since YAML has all of Go's escapes.
func yamlQuote(text string) string { return strconv.Quote(strings.ToValidUTF8(text, "\uFFFD")) }

// yamlScalarText quotes text only where it needs that.
func yamlScalarText(text string) string {
	if isYAMLWord(text) {
		return text
	}
	return yamlQuote(text)
}

// isYAMLWord reports whether text can be written without quotes anywhere.
func isYAMLWord(text string) bool {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
	return strings.ContainsAny(text, letters) && strings.Trim(text, letters+"+-.") == ""
}

// yamlParser reports a fault by panicking with a *fileError, which parseYAML recovers.
type yamlParser struct {
	name, src            string
	pos, line, lineStart int
	depth                int
	comments             []span
}

// parseYAML reads text whose lines end in "\n". An empty document is null.
func parseYAML(name, text string) (root *yamlNode, err error) {
	defer func() {
		switch fault := recover().(type) {
		case nil:
		case *fileError:
			root, err = nil, fault
		default:
			panic(fault)
		}
	}()
	p := &yamlParser{name: name, src: text, line: 1}
	root = p.document()
	root.comments = p.comments
	return root, nil
}

func (p *yamlParser) failAt(line int, format string, args ...any) {
	panic(errorAt(p.name, line, format, args...))
}

func (p *yamlParser) fail(format string, args ...any) { p.failAt(p.line, format, args...) }

// at returns the byte at an offset from the cursor; past the end, a newline.
func (p *yamlParser) at(offset int) byte {
	if p.pos+offset >= len(p.src) {
		return '\n'
	}
	return p.src[p.pos+offset]
}

func (p *yamlParser) eof() bool               { return p.pos >= len(p.src) }
func (p *yamlParser) column() int             { return p.pos - p.lineStart }
func (p *yamlParser) blankAt(offset int) bool { return isBlank(p.at(offset)) }
func (p *yamlParser) atIndicator(c byte) bool { return p.at(0) == c && p.blankAt(1) }
func (p *yamlParser) atDocumentEnd() bool     { return p.eof() || p.atMarker("---") || p.atMarker("...") }

func (p *yamlParser) atMarker(marker string) bool {
	return p.column() == 0 && strings.HasPrefix(p.src[p.pos:], marker) && p.blankAt(3)
}

func (p *yamlParser) restOfLine() string {
	line, _, _ := strings.Cut(p.src[p.pos:], "\n")
	return line
}

// indent counts the spaces that open the current line.
func (p *yamlParser) indent() int {
	line := p.src[p.lineStart:]
	return len(line) - len(strings.TrimLeft(line, " "))
}

// nextLine steps over the newline under the cursor.
func (p *yamlParser) nextLine() {
	if !p.eof() {
		p.pos++
		p.line++
		p.lineStart = p.pos
	}
}

func (p *yamlParser) skipSpaces() {
	for p.at(0) == ' ' || p.at(0) == '\t' {
		p.pos++
	}
}

func (p *yamlParser) skipSpacesAndComment() {
	p.skipSpaces()
	if p.at(0) == '#' && (p.pos == 0 || p.blankAt(-1)) {
		comment := span{start: p.pos, end: p.pos + len(p.restOfLine())}
		p.comments, p.pos = append(p.comments, comment), comment.end
	}
}

func (p *yamlParser) skipToContent() {
	for p.skipSpacesAndComment(); p.at(0) == '\n' && !p.eof(); p.skipSpacesAndComment() {
		p.nextLine()
	}
}

func (p *yamlParser) expectLineEnd() {
	p.skipSpacesAndComment()
	if p.at(0) != '\n' {
		p.fail("unexpected %.20q after a value; put the whole value in quotes", p.restOfLine())
	}
}

func (p *yamlParser) refuseTabsBefore(column int) {
	if strings.Contains(p.src[p.lineStart:p.lineStart+column], "\t") {
		p.fail("a tab is used for indentation; indent with spaces")
	}
}

// open starts a collection; the caller defers close.
func (p *yamlParser) open(kind yamlKind) *yamlNode {
	p.depth++
	if p.depth > maxYAMLDepth {
		p.fail("nested more than %d levels deep; flatten it", maxYAMLDepth)
	}
	return &yamlNode{span: span{start: p.pos}, kind: kind, line: p.line}
}

func (p *yamlParser) close() { p.depth-- }

func (p *yamlParser) null() *yamlNode {
	return &yamlNode{span: span{start: p.pos, end: p.pos}, line: p.line, plain: true}
}

// add appends an item, which a collection with no brackets then ends with.
func (n *yamlNode) add(item *yamlNode) { n.items, n.end = append(n.items, item), item.end }

func (p *yamlParser) document() *yamlNode {
	p.skipToContent()
	if p.at(0) == '%' {
		p.fail("directives (%%) are not supported; remove the line")
	}
	if p.atMarker("---") {
		p.pos += 3
	}
	root := p.blockValue(-1, 0)
	p.skipToContent()
	if !p.atDocumentEnd() {
		p.fail("this line fits nothing above it; check its indentation")
	}
	if p.atMarker("...") {
		p.pos += 3
		p.expectLineEnd()
		p.skipToContent()
	}
	if !p.eof() {
		p.fail("a second document is not supported; remove the --- or ... line")
	}
	return root
}

// blockValue reads the node after an indicator, '-' or ':', of a collection indented by parent.
func (p *yamlParser) blockValue(parent int, indicator byte) *yamlNode {
	absent := p.null()
	p.skipToContent()
	if p.atDocumentEnd() {
		return absent
	}
	column := p.column()
	ownLine := strings.TrimLeft(p.src[p.lineStart:p.pos], " \t") == ""
	listUnderKey := indicator == ':' && column == parent && p.atIndicator('-')
	if ownLine && p.indent() <= parent && !listUnderKey {
		return absent
	}
	mayNest := ownLine || indicator == '-'
	switch {
	case p.at(0) == '|' || p.at(0) == '>':
		return p.blockScalar(parent)
	case p.atIndicator('-') && !mayNest:
		p.fail("a list cannot start here; move it to the next line, or quote the value")
	case p.atIndicator('-'):
		p.refuseTabsBefore(column)
		return p.blockSequence(column)
	}
	node := p.flowValue(parent, false)
	p.skipSpaces()
	if !p.atIndicator(':') {
		p.expectLineEnd()
		return node
	}
	if !mayNest || node.line != p.line {
		p.fail("unexpected \": \" in a value; check the indentation, or put the value in quotes")
	}
	p.refuseTabsBefore(column)
	return p.blockMapping(column, node)
}

// nextEntry moves to the next content and reports whether it lines up with indent.
func (p *yamlParser) nextEntry(indent int) bool {
	p.skipToContent()
	if p.atDocumentEnd() {
		return false
	}
	p.refuseTabsBefore(p.column())
	if p.column() > indent {
		p.fail("this line does not line up with the ones above; check its indentation")
	}
	return p.column() == indent
}

func (p *yamlParser) blockSequence(indent int) *yamlNode {
	node := p.open(yamlSequence)
	defer p.close()
	for more := true; more; more = p.nextEntry(indent) && p.atIndicator('-') {
		p.pos++
		node.add(p.blockValue(indent, '-'))
	}
	return node
}

func (p *yamlParser) blockMapping(indent int, key *yamlNode) *yamlNode {
	node, seen := p.open(yamlMapping), map[string]int{}
	defer p.close()
	node.start = key.start
	for {
		p.addKey(node, key, seen)
		p.pos++
		node.add(p.blockValue(indent, ':'))
		if !p.nextEntry(indent) {
			return node
		}
		key = p.flowValue(indent, false)
		p.skipSpaces()
		if !p.atIndicator(':') || key.line != p.line {
			p.failAt(key.line, "expected \"key: value\", with a space after the colon")
		}
	}
}

func (p *yamlParser) addKey(mapping, key *yamlNode, seen map[string]int) {
	if key.kind != yamlScalar {
		p.failAt(key.line, "complex keys (a list or map as a key) are not supported; put the text in quotes")
	}
	if first, ok := seen[key.text]; ok {
		p.failAt(key.line, "key %.40q is already set on line %d; keep one", key.text, first)
	}
	seen[key.text] = key.line
	mapping.keys = append(mapping.keys, key)
}

// flowValue reads a scalar or bracketed collection, whose later lines are indented past parent.
func (p *yamlParser) flowValue(parent int, inFlow bool) *yamlNode {
	c := p.at(0)
	alone := p.blankAt(1) || inFlow && isFlowIndicator(p.at(1))
	unsupported := ""
	switch {
	case c == '[':
		return p.flowSequence(parent)
	case c == '{':
		return p.flowMapping(parent)
	case c == '"' || c == '\'':
		return p.quotedScalar(parent)
	case c == '&':
		unsupported = "anchors (&)"
	case c == '*':
		unsupported = "aliases (*) of anchors"
	case c == '!':
		unsupported = "tags (!)"
	case c == '?' && alone:
		unsupported = "complex keys (?)"
	case c == ':' && alone:
		unsupported = "empty keys"
	case c == '-' && alone, strings.IndexByte(",]}#|>%@`", c) >= 0:
		p.fail("unexpected %q; check the indentation, or put the value in quotes", string(c))
	default:
		return p.plainScalar(parent, inFlow)
	}
	p.fail("%s are not supported; write the value out, in quotes if it is text", unsupported)
	return nil
}

func isFlowIndicator(c byte) bool { return strings.IndexByte(",[]{}", c) >= 0 }

// flowEntries calls entry for each item between the bracket under the cursor and closer.
// It passes the function that skips the space between tokens.
func (p *yamlParser) flowEntries(parent int, closer byte, entry func(skip func())) {
	opener, opened := p.at(0), p.line
	skip := func() {
		line := p.line
		// A closing bracket under its key is outside the standard, but common and unambiguous.
		p.skipToContent()
		if p.atDocumentEnd() || p.line > line && p.indent() <= parent && p.at(0) != closer {
			p.failAt(opened, "this %c is never closed; add %c and indent the lines between", opener, closer)
		}
	}
	p.pos++
	for skip(); p.at(0) != closer; skip() {
		entry(skip)
		skip()
		if p.at(0) == ',' {
			p.pos++
		} else if p.at(0) != closer {
			p.fail("expected a comma or %c for the %c on line %d", closer, opener, opened)
		}
	}
	p.pos++
}

// flowPairValue reads what follows a key in a flow collection: nothing, a colon, or a colon and a value.
func (p *yamlParser) flowPairValue(parent int, key *yamlNode, skip func()) *yamlNode {
	skip()
	if p.at(0) != ':' {
		return &yamlNode{span: span{start: key.end, end: key.end}, line: key.line, plain: true}
	}
	p.pos++
	absent := p.null()
	skip()
	if p.at(0) == ',' || p.at(0) == ']' || p.at(0) == '}' {
		return absent
	}
	return p.flowValue(parent, true)
}

func (p *yamlParser) flowSequence(parent int) *yamlNode {
	node := p.open(yamlSequence)
	defer p.close()
	p.flowEntries(parent, ']', func(skip func()) {
		item := p.flowValue(parent, true)
		p.skipSpaces()
		if p.at(0) == ':' && item.line == p.line {
			pair := &yamlNode{span: item.span, kind: yamlMapping, line: item.line}
			p.addKey(pair, item, map[string]int{})
			pair.add(p.flowPairValue(parent, item, skip))
			item = pair
		}
		node.add(item)
	})
	node.end = p.pos
	return node
}

func (p *yamlParser) flowMapping(parent int) *yamlNode {
	node, seen := p.open(yamlMapping), map[string]int{}
	defer p.close()
	p.flowEntries(parent, '}', func(skip func()) {
		key := p.flowValue(parent, true)
		p.addKey(node, key, seen)
		node.add(p.flowPairValue(parent, key, skip))
	})
	node.end = p.pos
	return node
}

// foldBreaks skips from a line's end to the next text, and returns what the breaks fold to.
func (p *yamlParser) foldBreaks() string {
	breaks := 0
	for ; p.at(0) == '\n' && !p.eof(); breaks++ {
		p.nextLine()
		p.skipSpaces()
	}
	if breaks <= 1 {
		return " "
	}
	return strings.Repeat("\n", breaks-1)
}

func (p *yamlParser) endsPlainScalar(inFlow bool) bool {
	c := p.at(0)
	switch c {
	case '\n':
		return true
	case '#':
		return p.pos > 0 && p.blankAt(-1)
	case ':':
		return p.blankAt(1) || inFlow && isFlowIndicator(p.at(1))
	}
	return inFlow && isFlowIndicator(c)
}

func (p *yamlParser) plainScalar(parent int, inFlow bool) *yamlNode {
	node := p.null()
	var text strings.Builder
	for {
		start := p.pos
		for !p.endsPlainScalar(inFlow) {
			p.pos++
		}
		words := strings.TrimRight(p.src[start:p.pos], " \t")
		text.WriteString(words)
		node.end = start + len(words)
		if p.at(0) != '\n' {
			break
		}
		lineEnd := *p
		fold := p.foldBreaks()
		if p.atDocumentEnd() || p.indent() <= parent || p.endsPlainScalar(inFlow) {
			*p = lineEnd
			break
		}
		text.WriteString(fold)
	}
	node.text = text.String()
	return node
}

func (p *yamlParser) quotedScalar(parent int) *yamlNode {
	node, quote := &yamlNode{span: span{start: p.pos}, line: p.line}, p.at(0)
	var text strings.Builder
	nextLine := func() string {
		fold := p.foldBreaks()
		if p.atDocumentEnd() || p.indent() <= parent {
			p.failAt(node.line, "this %c is never closed; add the closing quote", quote)
		}
		return fold
	}
	for p.pos++; ; {
		switch c := p.at(0); {
		case c == '\'' && quote == '\'' && p.at(1) == '\'':
			text.WriteByte('\'')
			p.pos += 2
		case c == quote:
			p.pos++
			node.text, node.end = text.String(), p.pos
			return node
		case c == '\\' && quote == '"' && p.at(1) == '\n':
			p.pos++
			text.WriteString(strings.TrimPrefix(nextLine(), " "))
		case c == '\\' && quote == '"':
			text.WriteRune(p.escape())
		case isBlank(c):
			start := p.pos
			p.skipSpaces()
			if p.at(0) == '\n' {
				text.WriteString(nextLine())
			} else {
				text.WriteString(p.src[start:p.pos])
			}
		default:
			text.WriteByte(c)
			p.pos++
		}
	}
}

func (p *yamlParser) escape() rune {
	const names, meanings = "0abt\tnvfre \"/\\N_LP", "\x00\a\b\t\t\n\v\f\r\x1b \"/\\\u0085\u00a0\u2028\u2029"
	name := p.at(1)
	if i := strings.IndexByte(names, name); i >= 0 {
		p.pos += 2
		return []rune(meanings)[i]
	}
	if i := strings.IndexByte("xuU", name); i >= 0 {
		end := p.pos + 2 + 2<<i
		code, err := strconv.ParseUint(p.src[p.pos+2:min(end, len(p.src))], 16, 31)
		if err == nil && end <= len(p.src) && code <= utf8.MaxRune {
			p.pos = end
			// JSON writers spell a character above U+FFFF as a surrogate pair.
			if next := p.src[end:]; utf16.IsSurrogate(rune(code)) && len(next) >= 6 && next[:2] == `\u` {
				low, _ := strconv.ParseUint(next[2:6], 16, 16)
				if pair := utf16.DecodeRune(rune(code), rune(low)); pair != utf8.RuneError {
					p.pos += 6
					return pair
				}
			}
			return rune(code)
		}
	}
	p.fail("unknown escape %.2s in double quotes; for a Windows path, use single quotes or forward slashes",
		p.restOfLine())
	return 0
}

// blockHeader reads "|" or ">" and its indicators. An indent of -1 is left to the first line.
func (p *yamlParser) blockHeader(parent int) (folded bool, chomping byte, indent int) {
	folded, indent = p.at(0) == '>', -1
	for p.pos++; ; p.pos++ {
		switch c := p.at(0); {
		case (c == '+' || c == '-') && chomping == 0:
			chomping = c
		case c >= '1' && c <= '9' && indent < 0:
			indent = max(parent, 0) + int(c-'0')
		default:
			p.expectLineEnd()
			p.nextLine()
			return folded, chomping, indent
		}
	}
}

func (p *yamlParser) blockScalar(parent int) *yamlNode {
	header := len(p.restOfLine()) - len(strings.TrimLeft(p.restOfLine(), "|>+-123456789"))
	node := &yamlNode{span: span{start: p.pos, end: p.pos + header}, line: p.line}
	folded, chomping, indent := p.blockHeader(parent)
	var text strings.Builder
	breaks, widestBlank, previousFolds := 0, 0, false
	for ; !p.atDocumentEnd(); p.nextLine() {
		line, spaces := p.restOfLine(), p.indent()
		if spaces == len(line) && (indent < 0 || spaces <= indent) {
			breaks, widestBlank = breaks+1, max(widestBlank, spaces)
			p.pos += len(line)
			continue
		}
		if indent < 0 && spaces > parent {
			indent = spaces
			if widestBlank > indent {
				p.fail("a blank line above is indented more than this text; remove its spaces")
			}
		}
		if indent < 0 || spaces < indent {
			p.refuseTabsBefore(spaces + 1)
			break
		}
		folds := folded && !isBlank(line[indent])
		if folds && previousFolds {
			breaks--
			if breaks == 0 {
				text.WriteByte(' ')
			}
		}
		text.WriteString(strings.Repeat("\n", breaks))
		text.WriteString(line[indent:])
		breaks, previousFolds = 1, folds
		p.pos += len(line)
		node.end = p.pos
	}
	if chomping == '+' {
		text.WriteString(strings.Repeat("\n", breaks))
	} else if chomping == 0 && text.Len() > 0 {
		text.WriteByte('\n')
	}
	node.text = text.String()
	return node
}
