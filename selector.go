// Choosing one item from a list: by arrows and fuzzy filtering, or by number on a plain terminal.

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

// choice is one thing to pick.
type choice struct{ label, description string }

// listCursor is the highlighted row of a list that scrolls.
type listCursor struct{ at, top int }

// move applies a key to a list of count rows, and reports whether it was a moving key.
func (l *listCursor) move(k key, count int) bool {
	count = max(count, 1)
	switch k.code {
	case keyUp:
		l.at = (l.at + count - 1) % count
	case keyDown:
		l.at = (l.at + 1) % count
	default:
		return false
	}
	return true
}

// scroll moves the window of height rows as little as it takes to show rows first to last.
func (l *listCursor) scroll(first, last, count, height int) (from, to int) {
	l.top = max(0, min(max(l.top, last-height+1), first, count-height))
	return l.top, min(l.top+height, count)
}

// pointer returns the mark and style of a row. The mark shows the cursor where there is no colour.
func (l *listCursor) pointer(row int) (mark, style string) {
	if row == l.at {
		return styled(styleAccent, "> "), styleAccent
	}
	return "  ", ""
}

type selector struct {
	prompt     string
	choices    []choice
	labels     []string
	labelWidth int
	query      textField
	matches    []int // indices of choices, best first
	cursor     listCursor
}

func newSelector(prompt string, choices []choice, start int) *selector {
	s := &selector{prompt: prompt, cursor: listCursor{at: start}}
	for _, c := range choices {
		label := oneLine(c.label)
		s.choices = append(s.choices, choice{label: label, description: oneLine(c.description)})
		s.labels = append(s.labels, label)
		s.labelWidth = max(s.labelWidth, textWidth(label))
	}
	s.matches = fuzzyFilter("", s.labels)
	return s
}

func (s *selector) handle(k key) (bool, error) {
	before := s.query.String()
	moved := s.cursor.move(k, len(s.matches))
	switch {
	case k.code == keyEscape, k.code == keyInterrupt, k.code == keyEndOfInput && before == "":
		return true, context.Canceled
	case k.code == keyEnter:
		return len(s.matches) > 0, nil
	case !moved:
		k.text = strings.ReplaceAll(k.text, "\n", "")
		s.query.edit(k)
		if s.query.String() != before {
			s.matches, s.cursor = fuzzyFilter(s.query.String(), s.labels), listCursor{}
		}
	}
	return false, nil
}

func (s *selector) view(width, height int) frame {
	const maxRows = 10
	view := s.query.layout(styled(styleBold, truncate(s.prompt+": ", width/2)), width, 1)
	from, to := s.cursor.scroll(s.cursor.at, s.cursor.at, len(s.matches), min(maxRows, height-2))
	for row := from; row < to; row++ {
		view.lines = append(view.lines, s.viewRow(row, width-2))
	}
	footer := fmt.Sprintf("  %d/%d  type to filter, Enter picks, Esc cancels", len(s.matches), len(s.choices))
	view.lines = append(view.lines, styled(styleDim, truncate(footer, width)))
	return view
}

func (s *selector) viewRow(row, width int) string {
	item := s.choices[s.matches[row]]
	_, matched := fuzzyMatch(s.query.String(), item.label)
	line, style := s.cursor.pointer(row)
	label := []rune(truncate(item.label, width))
	for start, end := 0, 0; start < len(label); start = end {
		for end < len(label) && matched[end] == matched[start] {
			end++
		}
		if matched[start] {
			line += styled(styleMatch, string(label[start:end]))
		} else {
			line += styled(style, string(label[start:end]))
		}
	}
	used := textWidth(string(label))
	column := max(used, min(s.labelWidth, width/2)) + 2
	if description := truncate(item.description, width-column); description != "" {
		line += strings.Repeat(" ", column-used) + styled(styleDim, description)
	}
	return line
}

func (s *selector) askByNumber(c *console) (int, error) {
	digits := len(strconv.Itoa(len(s.choices)))
	for i, item := range s.choices {
		padding := strings.Repeat(" ", s.labelWidth-textWidth(item.label))
		c.notify("%s", strings.TrimRight(fmt.Sprintf("%*d) %s%s  %s", digits, i+1, item.label, padding,
			item.description), " "))
	}
	for {
		line, err := c.readLine(fmt.Sprintf("%s [%d]: ", s.prompt, s.cursor.at+1))
		line = strings.TrimSpace(line)
		number, _ := strconv.Atoi(line)
		named := slices.IndexFunc(s.labels, func(label string) bool { return strings.EqualFold(label, line) })
		switch {
		case errors.Is(err, io.EOF):
			return 0, context.Canceled
		case err != nil:
			return 0, err
		case line == "":
			return s.cursor.at, nil
		case number >= 1 && number <= len(s.choices):
			return number - 1, nil
		case named >= 0:
			return named, nil
		}
		c.notify("Type a number from 1 to %d, or a name.", len(s.choices))
	}
}
