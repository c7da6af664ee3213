// Making text safe to show, and measuring it in terminal columns.

package main

import (
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// printable drops escape sequences, control characters other than newline and tab, and the
// bidirectional controls, which can reorder what a line shows. It mends invalid UTF-8.
func printable(text string) string {
	var filter escapeFilter
	return strings.Map(filter.keep, text)
}

// escapeFilter is the place within an escape sequence that the text so far has reached.
type escapeFilter int

const (
	outsideEscape escapeFilter = iota
	afterEscape
	inShortEscape // as in ESC ( B
	inCSI         // as in ESC [ 3 D
	inEscapeText  // as in ESC ] 0 ; title BEL
)

// keep is for strings.Map. A newline ends any sequence, so that a broken one hides one line at most.
func (f *escapeFilter) keep(r rune) rune {
	state := *f
	*f = outsideEscape
	switch {
	case r == '\x1b':
		*f = afterEscape
	case state == inEscapeText && r != '\n':
		if r != '\a' && r != '\u009c' {
			*f = inEscapeText
		}
	case r == '\u2028' || r == '\u2029': // some viewers start a new line at these
		return ' '
	case state == outsideEscape || r < ' ' || r > '~':
		isBidi := r > unicode.MaxLatin1 && unicode.Is(unicode.Bidi_Control, r)
		if !unicode.IsControl(r) && !isBidi || r == '\n' || r == '\t' {
			return r
		}
	case state == afterEscape && r == '[', state == inCSI && r < '@':
		*f = inCSI
	case state == afterEscape && strings.ContainsRune("]PX^_", r):
		*f = inEscapeText
	case r < '0':
		*f = inShortEscape
	}
	return -1
}

// oneLine is printable text with each run of white space made one space.
func oneLine(text string) string { return strings.Join(strings.Fields(printable(text)), " ") }

// printableStream is printable for text that arrives in pieces, which may split a character or a sequence.
type printableStream struct {
	emit    func(string)
	mu      sync.Mutex // a running child may write while its stream is flushed
	partial []byte     // the first bytes of a character
	filter  escapeFilter
}

func (s *printableStream) Write(data []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	text := append(s.partial, data...)
	whole := len(text)
	for i := max(0, len(text)-utf8.UTFMax+1); i < len(text); i++ {
		if utf8.RuneStart(text[i]) && !utf8.FullRune(text[i:]) {
			whole = i
			break
		}
	}
	s.emit(strings.Map(s.filter.keep, string(text[:whole])))
	s.partial = append(text[:0], text[whole:]...)
	return len(data), nil
}

func (s *printableStream) flush() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.emit(strings.Map(s.filter.keep, string(s.partial)))
	s.partial, s.filter = s.partial[:0], outsideEscape
}

const (
	styleBold   = "1"
	styleDim    = "2"
	styleAccent = "1;36"
	styleMatch  = "4;33"
)

func styled(style, text string) string {
	if text == "" || style == "" || os.Getenv("NO_COLOR") != "" {
		return text
	}
	return "\x1b[" + style + "m" + text + "\x1b[m"
}

// wideRanges holds the first and last code point of each run that takes two columns:
// East Asian wide and full-width characters, and emoji.
var wideRanges = []rune{
	0x1100, 0x115F, 0x231A, 0x231B, 0x2329, 0x232A, 0x23E9, 0x23EC, 0x23F0, 0x23F0, 0x23F3, 0x23F3,
	0x25FD, 0x25FE, 0x2614, 0x2615, 0x2648, 0x2653, 0x267F, 0x267F, 0x2693, 0x2693, 0x26A1, 0x26A1,
	0x26AA, 0x26AB, 0x26BD, 0x26BE, 0x26C4, 0x26C5, 0x26CE, 0x26CE, 0x26D4, 0x26D4, 0x26EA, 0x26EA,
	0x26F2, 0x26F3, 0x26F5, 0x26F5, 0x26FA, 0x26FA, 0x26FD, 0x26FD, 0x2705, 0x2705, 0x270A, 0x270B,
	0x2728, 0x2728, 0x274C, 0x274C, 0x274E, 0x274E, 0x2753, 0x2755, 0x2757, 0x2757, 0x2795, 0x2797,
	0x27B0, 0x27B0, 0x27BF, 0x27BF, 0x2B1B, 0x2B1C, 0x2B50, 0x2B50, 0x2B55, 0x2B55, 0x2E80, 0x303E,
	0x3041, 0x4DBF, 0x4E00, 0xA4CF, 0xA960, 0xA97F, 0xAC00, 0xD7A3, 0xF900, 0xFAFF, 0xFE10, 0xFE19,
	0xFE30, 0xFE6F, 0xFF01, 0xFF60, 0xFFE0, 0xFFE6, 0x16FE0, 0x1B2FF, 0x1F004, 0x1F004, 0x1F0CF, 0x1F0CF,
	0x1F18E, 0x1F18E, 0x1F191, 0x1F19A, 0x1F200, 0x1F64F, 0x1F680, 0x1F6FF, 0x1F7E0, 0x1F7F0,
	0x1F90C, 0x1F9FF, 0x1FA70, 0x1FAFF, 0x20000, 0x3FFFD,
}

func runeWidth(r rune) int {
	if r < 0x300 {
		return 1
	}
	if unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf) || r >= 0x1160 && r <= 0x11FF {
		return 0
	}
	if i, onEdge := slices.BinarySearch(wideRanges, r); onEdge || i%2 == 1 {
		return 2
	}
	return 1
}

// textWidth counts columns, passing over the sequences that styled adds.
func textWidth(text string) int {
	width, inStyle := 0, false
	for _, r := range text {
		if inStyle || r == '\x1b' {
			inStyle = r != 'm'
		} else {
			width += runeWidth(r)
		}
	}
	return width
}

// cutAtWidth splits unstyled text after the last character that fits.
func cutAtWidth(text string, width int) (head, tail string) {
	for i, r := range text {
		width -= runeWidth(r)
		if width < 0 {
			return text[:i], text[i:]
		}
	}
	return text, ""
}

func truncate(text string, width int) string {
	if _, tail := cutAtWidth(text, width); tail == "" {
		return text
	}
	if width < 1 {
		return ""
	}
	head, _ := cutAtWidth(text, width-1)
	return head + "…"
}

// wrap breaks one line into at most maxLines, at spaces where it can.
func wrap(text string, width, maxLines int) []string {
	var lines []string
	for width = max(width, 2); text != ""; {
		if len(lines) >= maxLines-1 {
			return append(lines, truncate(text, width))
		}
		head, tail := cutAtWidth(text, width)
		if space := strings.LastIndexByte(head, ' '); tail != "" && tail[0] != ' ' && space > len(head)/3 {
			head, tail = text[:space], text[space:]
		}
		lines, text = append(lines, head), strings.TrimLeft(tail, " ")
	}
	return lines
}

// cursorCommand matches what moves the cursor or erases: a return, a backspace, or ESC [ NUMBER LETTER.
var cursorCommand = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\r\x08]|\x1b\[(\d*)[\d;?]*.?`) })

func replayLine(line string) string {
	var cells []rune
	column, done := 0, 0
	put := func(text string) {
		typed := []rune(printable(text))
		cells = slices.Replace(cells, column, min(column+len(typed), len(cells)), typed...)
		column += len(typed)
	}
	for _, match := range cursorCommand().FindAllStringSubmatchIndex(line, -1) {
		put(line[done:match[0]])
		done = match[1]
		count, _ := strconv.Atoi(line[max(match[2], 0):max(match[3], 0)])
		switch command, steps := line[done-1], max(count, 1); {
		case command == '\r':
			column = 0
		case command == '\b' || command == 'D':
			column = max(column-steps, 0)
		case command == 'C':
			column += min(steps, len(cells)-column)
		case command == 'G':
			column = min(steps-1, len(cells))
		case command == 'K' && count == 0:
			cells = cells[:column]
		case command == 'K' && count == 2:
			cells, column = cells[:0], 0
		}
	}
	put(line[done:])
	return string(cells)
}

func enclosed(before, text, after string) string {
	text = oneLine(text)
	if text == "" {
		return ""
	}
	return before + text + after
}
