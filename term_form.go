// A round of questions: answered with arrow keys and reviewed, or one plain line each.

package main

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

type formQuestion struct {
	header, text string
	options      []choice
	multiple     bool
	ticked       []bool // of a list to tick, as it starts; nil for a question

	// later, if set, gives more options for a list to tick. It may be slow, and is called when the list is reached.
	later func() []choice
}

func (q *formQuestion) addLaterOptions() {
	if q.later != nil {
		more := q.later()
		q.options, q.ticked, q.later = append(q.options, more...), append(q.ticked, make([]bool, len(more))...), nil
	}
}

// askByNumber is the form in plain lines.
func askByNumber(c *console, questions []formQuestion) ([]string, error) {
	var answers []string
	for i, q := range questions {
		c.notify("\nQuestion %d of %d%s: %s", i+1, len(questions), enclosed(" (", q.header, ")"), oneLine(q.text))
		for j, option := range q.options {
			c.notify("  %d) %s%s", j+1, oneLine(option.label), enclosed(" - ", option.description, ""))
		}
		prompt := "Your answer: "
		if len(q.options) > 0 && q.multiple {
			prompt = "Numbers with commas, or your own words: "
		} else if len(q.options) > 0 {
			prompt = "A number, or your own words: "
		}
		for len(answers) == i {
			line, err := c.readLine(prompt)
			if err != nil {
				return answers, err
			}
			// A pipe cannot correct itself, and its next line belongs to the next question.
			if answer, doubt := q.readAnswer(line); doubt == "" || !c.interactive() {
				answers = append(answers, answer)
			} else {
				c.notify("%s", doubt)
			}
		}
	}
	return answers, nil
}

// readAnswer turns option numbers into labels. Any other line is free text.
func (q formQuestion) readAnswer(line string) (answer, doubt string) {
	line = strings.TrimSpace(line)
	var labels []string
	for field := range strings.FieldsFuncSeq(line, func(r rune) bool { return r == ',' || r == ' ' || r == '，' }) {
		number, err := strconv.Atoi(field)
		if err != nil || number < 1 || number > len(q.options) {
			return line, ""
		}
		if label := q.options[number-1].label; !slices.Contains(labels, label) {
			labels = append(labels, label)
		}
	}
	if len(labels) > 1 && !q.multiple {
		doubt = "This question takes one choice."
	}
	return strings.Join(labels, ", "), doubt
}

// formPage is a question being answered. The row after its options is the free text.
type formPage struct {
	formQuestion
	cursor listCursor
	picked []bool
	free   textField
}

func (p *formPage) onFreeText() bool { return p.cursor.at == len(p.options) }

func (p *formPage) answer() string {
	var parts []string
	for i, option := range p.options {
		if p.picked[i] {
			parts = append(parts, option.label)
		}
	}
	if free := strings.TrimSpace(p.free.String()); free != "" && (p.multiple || parts == nil) {
		parts = append(parts, free)
	}
	if p.ticked != nil { // these may be whole sentences
		return strings.Join(parts, " | ")
	}
	return strings.Join(parts, ", ")
}

func (p *formPage) summary() string {
	if answer := oneLine(p.answer()); answer != "" {
		return answer
	}
	if p.ticked != nil {
		return "(none)"
	}
	return "(left to the AI)"
}

// handle reports whether the key settles the answer.
func (p *formPage) handle(k key) bool {
	switch {
	case k.code == keyEnter:
		if !p.multiple {
			clear(p.picked)
		}
		if !p.onFreeText() && p.ticked == nil && (!p.multiple || p.answer() == "") {
			p.picked[p.cursor.at] = true
		}
		return true
	case p.cursor.move(k, len(p.options)+1):
	case k.text == " " && !p.onFreeText():
		p.picked[p.cursor.at] = p.multiple && !p.picked[p.cursor.at]
	case k.code == keyText || p.onFreeText():
		p.cursor.at = len(p.options)
		p.free.edit(k)
	}
	return false
}

type form struct {
	pages    []*formPage
	at       int // the page shown; past the last is the review
	furthest int // pages answered so far
	review   listCursor
}

func newForm(questions []formQuestion) *form {
	f := &form{}
	for _, q := range questions {
		f.pages = append(f.pages, &formPage{formQuestion: q, picked: make([]bool, len(q.options))})
		copy(f.pages[len(f.pages)-1].picked, q.ticked)
	}
	return f
}

func (f *form) handle(k key) (bool, error) {
	reviewing := f.at == len(f.pages)
	editing := !reviewing && f.pages[f.at].onFreeText() && f.pages[f.at].free.cursor > 0
	switch {
	case k.code == keyEscape || k.code == keyInterrupt:
		return true, context.Canceled
	case k.code == keyBackTab || k.code == keyLeft && !editing:
		f.at = max(f.at-1, 0)
	case reviewing && k.code == keyEnter:
		f.at = f.review.at
		return f.at == len(f.pages), nil
	case reviewing:
		f.review.move(k, len(f.pages)+1)
	case k.code == keyTab || f.pages[f.at].handle(k):
		f.at++
		f.furthest, f.review.at = max(f.furthest, f.at), len(f.pages)
	}
	return f.awaitsOptions(), nil
}

func (f *form) awaitsOptions() bool { return f.at < len(f.pages) && f.pages[f.at].later != nil }

// formRows collects a list whose entries take several rows, and where the highlighted one lies.
type formRows struct {
	frame
	first, last int
}

// add appends an entry: a label under its marks, then a dim detail. Together they fit height.
func (r *formRows) add(cursor *listCursor, index int, box, label, detail string, width, height int) {
	mark, style := cursor.pointer(index)
	margin, start := strings.Repeat(" ", 2+len(box)), len(r.lines)
	lead := mark + box
	if index != cursor.at {
		height = min(height, 3)
	}
	for _, line := range wrap(oneLine(label), width-len(margin), max(height-1, 1)) {
		r.lines, lead = append(r.lines, lead+styled(style, line)), margin
	}
	for _, line := range wrap(oneLine(detail), width-len(margin)-2, start+height-len(r.lines)) {
		r.lines = append(r.lines, margin+"  "+styled(styleDim, line))
	}
	if index == cursor.at {
		r.first, r.last, r.row = start, len(r.lines)-1, start
	}
}

func (f *form) view(width, height int) frame {
	height = max(height-1, 3)
	title, hint, cursor := "Review your answers", "Pick Done, or an answer to change; Esc quits", &f.review
	if f.at < len(f.pages) {
		page := f.pages[f.at]
		title = fmt.Sprintf("%d/%d %s%s", f.at+1, len(f.pages), enclosed("[", page.header, "] "), oneLine(page.text))
		hint, cursor = "Enter picks, ← back, Tab skips, Esc quits", &page.cursor
		if len(page.options) == 0 {
			hint = "Type your answer, Enter goes on, ← back, Esc quits"
		} else if page.multiple {
			hint = "Space ticks, typing adds your own, Enter goes on, ← back, Esc quits"
		}
	}
	var view frame
	for _, line := range wrap(title, width, height/2) {
		view.lines = append(view.lines, styled(styleBold, line))
	}
	room := height - len(view.lines) - 1
	rows := f.rows(width, room)
	from, to := cursor.scroll(rows.first, rows.last, len(rows.lines), room)
	view.row, view.column = len(view.lines)+rows.row-from, rows.column
	if to < len(rows.lines) {
		hint = "↓ more. " + hint
	} else if from > 0 {
		hint = "↑ more. " + hint
	}
	view.lines = append(append(view.lines, rows.lines[from:to]...), styled(styleDim, truncate(hint, width)))
	return view
}

func (f *form) rows(width, height int) formRows {
	var rows formRows
	if f.at == len(f.pages) {
		for i, page := range f.pages {
			rows.add(&f.review, i, "", page.text, page.summary(), width, height)
		}
		rows.add(&f.review, len(f.pages), "", "Done", "", width, height)
		return rows
	}
	page := f.pages[f.at]
	box := func(marked bool) string {
		switch {
		case !page.multiple || len(page.options) == 0:
			return ""
		case marked:
			return "[x] "
		}
		return "[ ] "
	}
	for i, option := range page.options {
		rows.add(&page.cursor, i, box(page.picked[i]), option.label, option.description, width, height)
	}
	mark, style := page.cursor.pointer(len(page.options))
	label := "Other: "
	if len(page.options) == 0 {
		label = ""
	}
	lead := mark + styled(style, truncate(box(len(page.free.text) > 0)+label, width-4))
	free := page.free.layout(lead, width, height)
	if page.onFreeText() {
		rows.first, rows.last = len(rows.lines), len(rows.lines)+len(free.lines)-1
		rows.row, rows.column = rows.first+free.row, free.column
	}
	rows.lines = append(rows.lines, free.lines...)
	return rows
}
