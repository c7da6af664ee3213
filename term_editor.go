// The line editor, and the text field that it shares with the selector and the question form.

package main

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"unicode"
)

// textField is text with a cursor. It may hold several lines.
type textField struct {
	text   []rune
	cursor int
}

func (f *textField) String() string { return string(f.text) }

func (f *textField) set(text string) {
	f.text = []rune(text)
	f.cursor = len(f.text)
}

func (f *textField) edit(k key) {
	erase := func(from, to int) { f.text, f.cursor = slices.Delete(f.text, from, to), from }
	switch k.code {
	case keyText:
		typed := []rune(k.text)
		f.text, f.cursor = slices.Insert(f.text, f.cursor, typed...), f.cursor+len(typed)
	case keyLeft:
		f.cursor = f.seek(-1, f.startsCharacter)
	case keyRight:
		f.cursor = f.seek(+1, f.startsCharacter)
	case keyWordLeft:
		f.cursor = f.seek(-1, f.startsWord)
	case keyWordRight:
		f.cursor = f.seek(+1, f.endsWord)
	case keyHome:
		f.cursor = 0
	case keyEnd:
		f.cursor = len(f.text)
	case keyBackspace:
		erase(f.seek(-1, f.startsCharacter), f.cursor)
	case keyDelete, keyEndOfInput:
		erase(f.cursor, f.seek(+1, f.startsCharacter))
	case keyEraseWord:
		erase(f.seek(-1, f.startsWord), f.cursor)
	case keyEraseToStart:
		erase(0, f.cursor)
	case keyEraseToEnd:
		erase(f.cursor, len(f.text))
	}
}

// seek steps away from the cursor, until it reaches a place that isStop accepts or an end of the text.
func (f *textField) seek(step int, isStop func(at int) bool) int {
	at := f.cursor + step
	for at > 0 && at < len(f.text) && !isStop(at) {
		at += step
	}
	return min(max(at, 0), len(f.text))
}

func (f *textField) isSpace(at int) bool    { return unicode.IsSpace(f.text[at]) }
func (f *textField) startsWord(at int) bool { return f.isSpace(at-1) && !f.isSpace(at) }
func (f *textField) endsWord(at int) bool   { return !f.isSpace(at-1) && f.isSpace(at) }

// startsCharacter is false at a combining mark, which belongs to the character before it.
func (f *textField) startsCharacter(at int) bool { return runeWidth(f.text[at]) > 0 }

// layout wraps the text after a prompt, and keeps at most height rows around the cursor.
func (f *textField) layout(prompt string, width, height int) frame {
	margin := min(textWidth(prompt), width/2)
	var view frame
	row, column := []rune(prompt), textWidth(prompt)
	breakRow := func() {
		view.lines = append(view.lines, string(row))
		row, column = []rune(strings.Repeat(" ", margin)), margin
	}
	for i, r := range f.text {
		if r == '\t' {
			r = ' '
		}
		if r != '\n' && column+runeWidth(r) > width {
			breakRow()
		}
		if i == f.cursor {
			view.row, view.column = len(view.lines), column
		}
		if r == '\n' {
			breakRow()
		} else {
			row, column = append(row, r), column+runeWidth(r)
		}
	}
	if f.cursor == len(f.text) {
		view.row, view.column = len(view.lines), column
	}
	breakRow()
	top := max(0, view.row-height+1)
	view.lines, view.row = view.lines[top:min(top+height, len(view.lines))], view.row-top
	return view
}

// lineEditor reads messages, and recalls earlier ones with Up and Down.
type lineEditor struct {
	history []string
	prompt  string
	field   textField
	recall  int    // the place in history; its length means the line being typed
	draft   string // that line, while history is shown
}

// read returns io.EOF for Ctrl-D, and context.Canceled for Ctrl-C on an empty line.
func (e *lineEditor) read(c *console, prompt string) (string, error) {
	*e = lineEditor{history: e.history, prompt: prompt, recall: len(e.history)}
	err := c.interact(e)
	if errors.Is(err, errCannotDraw) {
		return c.readLine(prompt)
	} else if err != nil {
		return "", err
	}
	text := e.field.String()
	c.screen.send(styled(styleBold, prompt) + text + "\n")
	if strings.TrimSpace(text) != "" && (len(e.history) == 0 || e.history[len(e.history)-1] != text) {
		e.history = append(e.history, text)
	}
	return text, nil
}

func (e *lineEditor) handle(k key) (bool, error) {
	empty := len(e.field.text) == 0
	switch {
	case k.code == keyEnter:
		return true, nil
	case k.code == keyEndOfInput && empty:
		return true, io.EOF
	case k.code == keyInterrupt && empty:
		return true, context.Canceled
	case k.code == keyInterrupt:
		e.field.set("")
	case k.code == keyUp && e.recall > 0:
		if e.recall == len(e.history) {
			e.draft = e.field.String()
		}
		e.recall--
		e.field.set(printable(e.history[e.recall]))
	case k.code == keyDown && e.recall < len(e.history):
		e.recall++
		if e.recall == len(e.history) {
			e.field.set(e.draft)
		} else {
			e.field.set(printable(e.history[e.recall]))
		}
	default:
		e.field.edit(k)
	}
	return false, nil
}

func (e *lineEditor) view(width, height int) frame {
	return e.field.layout(styled(styleBold, e.prompt), width, height-1)
}
