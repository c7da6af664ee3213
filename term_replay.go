// What a terminal would show of a program's output.

package main

import (
	"strconv"
	"strings"
)

func replayLine(line string) string {
	var cells []rune
	column := 0
	put := func(text string) {
		for _, r := range printable(text) {
			if column == len(cells) {
				cells = append(cells, ' ')
			}
			cells[column] = r
			column++
		}
	}
	for line != "" {
		next := 0
		for next < len(line) && line[next] != '\r' && line[next] != '\b' && !strings.HasPrefix(line[next:], "\x1b[") {
			next++
		}
		if next == len(line) {
			put(line)
			break
		}
		put(line[:next])
		command, count := line[next], 0
		line = line[next+1:]
		if command == '\x1b' {
			rest := strings.TrimLeft(line[1:], "0123456789;?")
			count, _ = strconv.Atoi(line[1 : len(line)-len(strings.TrimLeft(line[1:], "0123456789"))])
			if rest == "" {
				break
			}
			command, line = rest[0], rest[1:]
		}
		switch steps := max(count, 1); {
		case command == '\r':
			column = 0
		case command == '\b' || command == 'D':
			column = max(column-steps, 0)
		case command == 'C':
			column = min(column+min(steps, len(cells)), len(cells))
		case command == 'G':
			column = min(steps-1, len(cells))
		case command == 'K' && count == 0:
			cells = cells[:column]
		case command == 'K' && count == 2:
			cells, column = cells[:0], 0
		}
	}
	return string(cells)
}
