// The pieces of one line of Markdown: markers, fences and code spans.

package main

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
)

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
	rest, hasBox := cutOpening(item, "[ ]", "[x]")
	if !hasBox || rest != "" && !isBlank(rest[0]) {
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

func isBacktick(c byte) bool { return c == '`' }

// cutCodeSpan reads the code span that text opens with. Its length is 0 if there is none.
func cutCodeSpan(text string) (code string, length int) {
	const longest = 4096 // so that a text of unmatched backticks is not searched again and again
	ticks := leadingRun(text, isBacktick)
	if ticks == "" {
		return "", 0
	}
	code, _, isClosed := strings.Cut(text[len(ticks):min(len(text), len(ticks)+longest)], ticks)
	if !isClosed {
		return "", 0
	}
	return strings.TrimSpace(code), len(code) + 2*len(ticks)
}

// withoutStruckText removes comments and struck-through words. A text that opens with the latter is struck whole.
func withoutStruckText(text string) string {
	for _, marks := range [][2]string{{"<!--", "-->"}, {"~~", "~~"}} {
		var kept strings.Builder
		for {
			before, rest, _ := strings.Cut(text, marks[0])
			_, after, closed := strings.Cut(rest, marks[1])
			if !closed || strings.Count(before, "`")%2 == 1 {
				break
			}
			kept.WriteString(before)
			text = strings.TrimLeft(after, ", ")
			if marks[0] == "~~" && kept.Len() == 0 && !strings.HasPrefix(text, "`") {
				return ""
			}
		}
		text = strings.TrimSpace(kept.String() + text)
	}
	return text
}

var htmlOrImage = sync.OnceValue(func() *regexp.Regexp {
	const tags = "details|summary|div|p|img|a|b|i|em|strong|span|sub|sup|hr|ul|ol|li|table|tr|td|th|picture|source"
	return regexp.MustCompile("`[^`]*`|!\\[[^]]*]\\([^)]*\\)|(?i:</?(?:" + tags + ")(?:\\s[^<>]*)?/?>)")
})

// withoutHTML removes images and the usual tags, outside code. A blank such as <name> in a path stays.
func withoutHTML(text string) string {
	if !strings.Contains(text, "<") && !strings.Contains(text, "![") {
		return text
	}
	return strings.TrimSpace(htmlOrImage().ReplaceAllStringFunc(text, func(match string) string {
		if match[0] == '`' {
			return match
		}
		return ""
	}))
}

// inCode writes text as a code span that nothing in it can close.
func inCode(text string) string {
	ticks := strings.Repeat("`", longestRun(text, isBacktick)+1)
	if len(ticks) > 1 {
		text = " " + text + " "
	}
	return ticks + text + ticks
}

// itemOpening returns a list item's marker, with an empty box if it has one.
func itemOpening(line string) string {
	marker, item := cutListMarker(strings.TrimSpace(line))
	if box, _ := cutCheckbox(item); box != "" {
		return marker + " [ ] "
	}
	return marker + " "
}

// nextItem raises the number of an item in a numbered list.
func nextItem(line string) string {
	digits := leadingDigits(line)
	number, err := strconv.Atoi(digits)
	if err != nil {
		return line
	}
	return strconv.Itoa(number+1) + line[len(digits):]
}

// fenced encloses text in a fence that nothing in it can close.
func fenced(language, text string) string {
	fence := strings.Repeat("`", max(4, longestRun(text, isBacktick)+1))
	return fence + language + "\n" + strings.TrimRight(text, "\n") + "\n" + fence
}
