// YAML's plain, quoted and block scalars.

package main

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// yamlQuote relies on every escape of Go's being one of YAML's too.
func yamlQuote(text string) string { return strconv.Quote(strings.ToValidUTF8(text, "\uFFFD")) }

// isYAMLWord reports whether text can be written without quotes anywhere.
func isYAMLWord(text string) bool {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
	return strings.ContainsAny(text, letters) && strings.Trim(text, letters+"+-.") == ""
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
	return c == '\n' || c == '#' && p.pos > 0 && p.blankAt(-1) || inFlow && isFlowIndicator(c) ||
		c == ':' && (p.blankAt(1) || inFlow && isFlowIndicator(p.at(1)))
}

func (p *yamlParser) plainScalar(parent int, inFlow bool) *yamlNode {
	node := p.null()
	var text strings.Builder
	for {
		start := p.pos
		for !p.endsPlainScalar(inFlow) {
			p.pos++
		}
		text.WriteString(strings.TrimRight(p.src[start:p.pos], " \t"))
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
	node, quote := &yamlNode{line: p.line}, p.at(0)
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
			node.text = text.String()
			return node
		case c == '\\' && quote == '"' && p.at(1) == '\n':
			p.pos++
			text.WriteString(strings.TrimPrefix(nextLine(), " "))
		case c == '\\' && quote == '"':
			text.WriteRune(p.escape())
		case isBlank(c):
			start := p.pos
			if p.skipSpaces(); p.at(0) == '\n' {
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
	p.fail("unknown escape %.2s in double quotes; for a Windows path, use single quotes or forward slashes", p.restOfLine())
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
	node := &yamlNode{line: p.line}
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
			if indent = spaces; widestBlank > indent {
				p.fail("a blank line above is indented more than this text; remove its spaces")
			}
		}
		if indent < 0 || spaces < indent {
			p.refuseTabsBefore(spaces + 1)
			break
		}
		folds := folded && !isBlank(line[indent])
		if folds && previousFolds {
			if breaks--; breaks == 0 {
				text.WriteByte(' ')
			}
		}
		text.WriteString(strings.Repeat("\n", breaks))
		text.WriteString(line[indent:])
		breaks, previousFolds = 1, folds
		p.pos += len(line)
	}
	if chomping == '+' {
		text.WriteString(strings.Repeat("\n", breaks))
	} else if chomping == 0 && text.Len() > 0 {
		text.WriteByte('\n')
	}
	node.text = text.String()
	return node
}
