// What a terminal would show of a program's output.

package main

import (
	"regexp"
	"slices"
	"strconv"
	"sync"
)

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
