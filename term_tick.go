// Lists to tick: a form with arrow keys, or one plain line for each list.

package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

type tickAnswer struct {
	ticked []bool
	own    string // a line that the user typed
}

// tick returns an answer for each list. With an error, it returns those that were given until then.
func (c *console) tick(lists []formQuestion) (answers []tickAnswer, err error) {
	for i := range lists {
		lists[i].multiple = true
	}
	f := newForm(lists)
	for isOpen := true; isOpen; isOpen = err == nil && f.awaitsOptions() {
		page := f.pages[f.at]
		page.addLaterOptions()
		page.picked = slices.Clone(page.ticked)
		lists[f.at] = page.formQuestion
		err = c.interact(f)
	}
	if errors.Is(err, errCannotDraw) {
		return c.tickByNumber(lists)
	}
	for _, page := range f.pages[:f.furthest] {
		answers = append(answers, tickAnswer{ticked: page.picked, own: strings.TrimSpace(page.free.String())})
	}
	return answers, err
}

func (c *console) tickByNumber(lists []formQuestion) (answers []tickAnswer, _ error) {
	for _, list := range lists {
		list.addLaterOptions()
		c.notify("\n%s", oneLine(list.text))
		prompt := "Your answer, or Enter for none: "
		for i, option := range list.options {
			box := map[bool]string{true: "[x]", false: "[ ]"}[list.ticked[i]]
			c.notify("  %d) %s %s%s", i+1, box, oneLine(option.label), enclosed(" - ", option.description, ""))
			prompt = "Enter keeps this. Or give the numbers to tick (0 for none), or a line of your own: "
		}
		line, err := c.readLine(prompt)
		if errors.Is(err, io.EOF) {
			err = fmt.Errorf("stdin ended with a question open: %s", oneLine(list.text))
		}
		if err != nil {
			return answers, err
		}
		ticked, isNumbers := list.readTicks(line)
		answers = append(answers, tickAnswer{ticked: ticked})
		if !isNumbers {
			answers[len(answers)-1].own = strings.TrimSpace(printable(line))
		}
	}
	return answers, nil
}

// readTicks ticks exactly the numbers of a line. An empty line, a yes, and any other text leave the ticks as they are.
func (q formQuestion) readTicks(line string) (ticked []bool, isNumbers bool) {
	fields := strings.FieldsFunc(line, func(r rune) bool { return r == ',' || r == ' ' || r == '，' })
	if len(fields) == 0 || strings.EqualFold(line, "y") || strings.EqualFold(line, "yes") {
		return q.ticked, true
	}
	ticked = make([]bool, len(q.options))
	for _, field := range fields {
		number, err := strconv.Atoi(field)
		if err != nil || number < 0 || number > len(ticked) {
			return q.ticked, false
		}
		if number > 0 {
			ticked[number-1] = true
		}
	}
	return ticked, true
}
