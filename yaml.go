// The YAML subset that config, frontmatter and saved conversations use: one
// document of block and flow collections. Anchors, tags and complex keys are
// refused by name, so a file is read as its author meant or not at all.

package main

import (
	"fmt"
	"strings"
)

const maxYAMLDepth = 100

type yamlKind int

const (
	yamlScalar yamlKind = iota
	yamlSequence
	yamlMapping
)

type yamlNode struct {
	kind  yamlKind
	line  int
	text  string      // a scalar's value
	plain bool        // the scalar was unquoted, so it may spell null
	keys  []*yamlNode // a mapping's keys, parallel to items
	items []*yamlNode
}

// isNull also holds for a nil node, which stands for an absent key.
func (n *yamlNode) isNull() bool {
	return n == nil || n.plain && (n.text == "" || n.text == "~" || n.text == "null" || n.text == "Null" || n.text == "NULL")
}

// get returns a mapping's value for a key in any letter case, or nil.
func (n *yamlNode) get(key string) *yamlNode {
	if n == nil {
		return nil
	}
	for i, k := range n.keys {
		if strings.EqualFold(k.text, key) {
			return n.items[i]
		}
	}
	return nil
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

// yamlParser reports a fault by panicking with a *fileError, which parseYAML recovers.
type yamlParser struct {
	name, src            string
	pos, line, lineStart int
	depth                int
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
	return p.document(), nil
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

func isBlank(c byte) bool { return c == ' ' || c == '\t' || c == '\n' }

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
		p.pos += len(p.restOfLine())
	}
}

func (p *yamlParser) skipToContent() {
	for p.skipSpacesAndComment(); p.at(0) == '\n' && !p.eof(); p.skipSpacesAndComment() {
		p.nextLine()
	}
}

func (p *yamlParser) expectLineEnd() {
	if p.skipSpacesAndComment(); p.at(0) != '\n' {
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
	if p.depth++; p.depth > maxYAMLDepth {
		p.fail("nested more than %d levels deep; flatten it", maxYAMLDepth)
	}
	return &yamlNode{kind: kind, line: p.line}
}

func (p *yamlParser) close() { p.depth-- }

func (p *yamlParser) null() *yamlNode { return &yamlNode{line: p.line, plain: true} }

func (p *yamlParser) document() *yamlNode {
	if p.skipToContent(); p.at(0) == '%' {
		p.fail("directives (%%) are not supported; remove the line")
	}
	if p.atMarker("---") {
		p.pos += 3
	}
	root := p.blockValue(-1, 0)
	if p.skipToContent(); !p.atDocumentEnd() {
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
	if p.skipToContent(); p.atDocumentEnd() {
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
	if p.skipSpaces(); !p.atIndicator(':') {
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
	if p.skipToContent(); p.atDocumentEnd() {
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
		node.items = append(node.items, p.blockValue(indent, '-'))
	}
	return node
}

func (p *yamlParser) blockMapping(indent int, key *yamlNode) *yamlNode {
	node, seen := p.open(yamlMapping), map[string]int{}
	defer p.close()
	for {
		p.addKey(node, key, seen)
		p.pos++
		node.items = append(node.items, p.blockValue(indent, ':'))
		if !p.nextEntry(indent) {
			return node
		}
		key = p.flowValue(indent, false)
		if p.skipSpaces(); !p.atIndicator(':') || key.line != p.line {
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

func isFlowIndicator(c byte) bool { return c == ',' || c == '[' || c == ']' || c == '{' || c == '}' }

// flowEntries calls entry for each item between the bracket under the cursor and closer.
// It passes the function that skips the space between tokens.
func (p *yamlParser) flowEntries(parent int, closer byte, entry func(skip func())) {
	opener, opened := p.at(0), p.line
	skip := func() {
		line := p.line
		// A closing bracket under its key is outside the standard, but common and unambiguous.
		if p.skipToContent(); p.atDocumentEnd() || p.line > line && p.indent() <= parent && p.at(0) != closer {
			p.failAt(opened, "this %c is never closed; add %c and indent the lines between", opener, closer)
		}
	}
	p.pos++
	for skip(); p.at(0) != closer; skip() {
		entry(skip)
		if skip(); p.at(0) == ',' {
			p.pos++
		} else if p.at(0) != closer {
			p.fail("expected a comma or %c for the %c on line %d", closer, opener, opened)
		}
	}
	p.pos++
}

// flowPairValue reads what follows a key in a flow collection: nothing, a colon, or a colon and a value.
func (p *yamlParser) flowPairValue(parent int, skip func()) *yamlNode {
	if skip(); p.at(0) != ':' {
		return p.null()
	}
	p.pos++
	if skip(); p.at(0) == ',' || p.at(0) == ']' || p.at(0) == '}' {
		return p.null()
	}
	return p.flowValue(parent, true)
}

func (p *yamlParser) flowSequence(parent int) *yamlNode {
	node := p.open(yamlSequence)
	defer p.close()
	p.flowEntries(parent, ']', func(skip func()) {
		item := p.flowValue(parent, true)
		if p.skipSpaces(); p.at(0) == ':' && item.line == p.line {
			pair := &yamlNode{kind: yamlMapping, line: item.line}
			p.addKey(pair, item, map[string]int{})
			pair.items = append(pair.items, p.flowPairValue(parent, skip))
			item = pair
		}
		node.items = append(node.items, item)
	})
	return node
}

func (p *yamlParser) flowMapping(parent int) *yamlNode {
	node, seen := p.open(yamlMapping), map[string]int{}
	defer p.close()
	p.flowEntries(parent, '}', func(skip func()) {
		p.addKey(node, p.flowValue(parent, true), seen)
		node.items = append(node.items, p.flowPairValue(parent, skip))
	})
	return node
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
