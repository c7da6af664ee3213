// Running a widget on the terminal: bytes in, decoded as keys, and frames out, drawn below the
// shell's prompt. It relies on cursor up, down and right, erase below, and bracketed paste.

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"
)

// A widget takes keys and yields frames, and never sees the terminal.
type widget interface {
	handle(key) (done bool, err error)
	view(width, height int) frame
}

// frame is what a widget shows. No line is wider than the width it was given.
type frame struct {
	lines       []string
	row, column int // of the cursor
}

const narrowestFrame = 12

// errCannotDraw tells a caller to ask in plain lines.
var errCannotDraw = errors.New("no terminal to draw on")

type screen struct {
	in, out *os.File
	shown   frame
	typed   []byte // read but not yet handled; kept for the next widget
}

func terminalSize(f *os.File) (width, height int) {
	width, height, err := term.GetSize(int(f.Fd()))
	if err != nil || width < 1 || height < 1 {
		return 80, 24 // a serial line reports no size
	}
	return width, height
}

func (s *screen) run(ctx context.Context, w widget) (suspended bool, err error) {
	keyboard, err := openKeyboard(ctx, s.in)
	if err != nil {
		return false, errCannotDraw
	}
	defer keyboard.close()
	saved, err := term.MakeRaw(int(s.in.Fd()))
	if err != nil {
		return false, errCannotDraw
	}
	s.send("\x1b[?2004h")
	defer func() {
		s.draw(frame{})
		s.send("\x1b[?2004l")
		_ = term.Restore(int(s.in.Fd()), saved) // fails only when the terminal is gone
	}()
	// A Ctrl-D that was typed ahead, before raw mode, is delivered as NUL.
	if ahead, err := keyboard.read(time.Nanosecond); err == nil {
		s.typed = append(s.typed, bytes.ReplaceAll(ahead, []byte{0}, []byte{'D' - '@'})...)
	}
	if _, isForm := w.(*form); isForm {
		s.typed = nil // keys pressed while the AI worked must not answer questions unseen
	}
	for {
		if ctx.Err() != nil {
			return false, ctx.Err()
		}
		k, size := decodeKey(s.typed)
		if size == 0 {
			width, height := terminalSize(s.out)
			s.draw(w.view(max(width-1, narrowestFrame), max(height, 3))) // the last column would wrap
			k, err = s.awaitInput(ctx, keyboard)
			if err != nil {
				return false, err
			}
		}
		s.typed = s.typed[size:]
		if k.code == keySuspend {
			return true, nil
		}
		if done, err := w.handle(k); done || err != nil {
			return false, err
		}
	}
}

// awaitInput waits for a resize or new bytes. It returns the Esc key if an ESC byte
// is followed by nothing, and otherwise no key.
func (s *screen) awaitInput(ctx context.Context, keyboard *keyboard) (key, error) {
	const sequenceDelay, pasteDelay = 50 * time.Millisecond, 2 * time.Second
	for {
		pasting, timeout := bytes.HasPrefix(s.typed, []byte(pasteStart)), time.Duration(0)
		if pasting {
			timeout = pasteDelay
		} else if len(s.typed) > 0 {
			timeout = sequenceDelay
		}
		data, err := keyboard.read(timeout)
		switch {
		case ctx.Err() != nil:
			return key{}, ctx.Err()
		case errors.Is(err, os.ErrDeadlineExceeded) && pasting:
			data = []byte(pasteEnd)
		case errors.Is(err, os.ErrDeadlineExceeded):
			alone := string(s.typed) == "\x1b"
			s.typed = nil
			if alone {
				return key{code: keyEscape}, nil
			}
		case err != nil:
			return key{}, fmt.Errorf("the terminal is gone: %w", err)
		case len(s.typed) > maxLineSize:
			return key{}, fmt.Errorf("the paste is larger than the limit of %d MiB; shorten it", maxLineSize>>20)
		}
		fresh := max(0, len(s.typed)-len(pasteEnd))
		s.typed = append(s.typed, data...)
		if !pasting || bytes.Contains(s.typed[fresh:], []byte(pasteEnd)) {
			return key{}, nil
		}
	}
}

func (s *screen) send(text string) { _, _ = s.out.WriteString(text) } // a lost terminal shows up in the next read

// draw replaces the last frame in one write.
func (s *screen) draw(next frame) {
	// A terminal that has narrowed has wrapped the old lines, and there are more rows to climb.
	width, _ := terminalSize(s.out)
	climb := s.shown.column / width
	for _, line := range s.shown.lines[:s.shown.row] {
		climb += 1 + max(textWidth(line)-1, 0)/width
	}
	move := func(count int, direction byte) string {
		if count <= 0 {
			return ""
		}
		return fmt.Sprintf("\x1b[%d%c", count, direction)
	}
	// Erase from the second column: tmux copies the screen to its history when it is erased from the top left.
	s.send("\r" + move(climb, 'A') + " \x1b[J\r" + strings.Join(next.lines, "\r\n") +
		"\r" + move(len(next.lines)-1-next.row, 'A') + move(next.column, 'C'))
	s.shown = next
}

type keyCode int

const (
	keyNone keyCode = iota
	keyText         // a typed character, a whole paste, or the newline of Alt-Enter
	keyEnter
	keyEscape
	keyTab
	keyBackTab
	keyBackspace
	keyDelete
	keyUp
	keyDown
	keyLeft
	keyRight
	keyWordLeft
	keyWordRight
	keyHome
	keyEnd
	keyPageUp
	keyPageDown
	keyEraseToStart
	keyEraseToEnd
	keyEraseWord
	keyInterrupt
	keyEndOfInput
	keySuspend
)

type key struct {
	code keyCode
	text string
}

const pasteStart, pasteEnd = "\x1b[200~", "\x1b[201~"

var controlKeys = [...]keyCode{
	'A' - '@': keyHome, 'B' - '@': keyLeft, 'C' - '@': keyInterrupt, 'D' - '@': keyEndOfInput,
	'E' - '@': keyEnd, 'F' - '@': keyRight, 'H' - '@': keyBackspace, 'K' - '@': keyEraseToEnd,
	'N' - '@': keyDown, 'P' - '@': keyUp, 'U' - '@': keyEraseToStart, 'W' - '@': keyEraseWord,
	'Z' - '@': keySuspend, '\t': keyTab, '\n': keyEnter, '\r': keyEnter, 0x7f: keyBackspace,
}

// escapeKey names what follows ESC [ or ESC O.
func escapeKey(sequence string) keyCode {
	switch sequence {
	case "A":
		return keyUp
	case "B":
		return keyDown
	case "C":
		return keyRight
	case "D":
		return keyLeft
	case "1;5C", "1;3C":
		return keyWordRight
	case "1;5D", "1;3D":
		return keyWordLeft
	case "H", "1~", "7~":
		return keyHome
	case "F", "4~", "8~":
		return keyEnd
	case "3~":
		return keyDelete
	case "5~":
		return keyPageUp
	case "6~":
		return keyPageDown
	case "Z":
		return keyBackTab
	}
	return keyNone
}

// decodeKey returns the first key in input and its length, which is 0 while it is incomplete.
func decodeKey(input []byte) (key, int) {
	switch {
	case !utf8.FullRune(input):
		return key{}, 0
	case input[0] == '\x1b':
		return decodeEscape(input)
	case bytes.HasPrefix(input, []byte("\r\n")):
		return key{code: keyEnter}, 2
	}
	r, size := utf8.DecodeRune(input)
	switch {
	case !unicode.IsControl(r):
		return key{code: keyText, text: string(r)}, size
	case int(r) < len(controlKeys):
		return key{code: controlKeys[r]}, size
	}
	return key{}, size
}

func decodeEscape(input []byte) (key, int) {
	if pasted, ok := bytes.CutPrefix(input, []byte(pasteStart)); ok {
		pasted, _, ok = bytes.Cut(pasted, []byte(pasteEnd))
		if !ok {
			return key{}, 0
		}
		text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(pasted))
		return key{code: keyText, text: printable(text)}, len(pasteStart) + len(pasted) + len(pasteEnd)
	}
	if len(input) == 1 {
		return key{}, 0
	}
	switch input[1] {
	case '[', 'O':
		for end := 2; end < len(input); end++ {
			if input[end] < ' ' || input[end] >= '@' {
				return key{code: escapeKey(string(input[2 : end+1]))}, end + 1
			}
		}
		return key{}, 0
	case '\x1b':
		return key{code: keyEscape}, 1
	case '\r':
		return key{code: keyText, text: "\n"}, 2
	case 'b':
		return key{code: keyWordLeft}, 2
	case 'f':
		return key{code: keyWordRight}, 2
	case 0x7f:
		return key{code: keyEraseWord}, 2
	}
	_, size := utf8.DecodeRune(input[1:])
	return key{}, 1 + size
}
