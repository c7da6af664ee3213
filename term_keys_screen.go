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
	keyboard keyboard
	out      *os.File
	shown    frame
	typed    []byte // read but not yet handled; kept for the next widget
}

func terminalSize(f *os.File) (width, height int) {
	width, height, err := term.GetSize(int(f.Fd()))
	if err != nil || width < 1 || height < 1 {
		return 80, 24 // a serial line reports no size
	}
	return width, height
}

func (s *screen) run(ctx context.Context, w widget) (suspended bool, err error) {
	fd := int(s.keyboard.terminal.Fd())
	saved, err := term.MakeRaw(fd)
	if err != nil {
		return false, errCannotDraw
	}
	s.send("\x1b[?2004h")
	defer func() {
		s.draw(frame{})
		s.send("\x1b[?2004l")
		_ = term.Restore(fd, saved) // fails only when the terminal is gone
	}()
	// A Ctrl-D that was typed ahead, before raw mode, is delivered as NUL.
	if ahead, err := s.keyboard.read(0); err == nil {
		s.typed = append(s.typed, bytes.ReplaceAll(ahead, []byte{0}, []byte{'D' - '@'})...)
	}
	if f, isForm := w.(*form); isForm && f.furthest == 0 {
		s.typed = nil // keys pressed while the AI worked must not answer questions unseen
	}
	for ctx.Err() == nil {
		k, size := decodeKey(s.typed)
		if size == 0 {
			width, height := terminalSize(s.out)
			s.draw(w.view(max(width-1, narrowestFrame), max(height, 3))) // the last column would wrap
			k, err = s.awaitInput(ctx, width, height)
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
	return false, ctx.Err()
}

// awaitInput waits for new bytes, for the terminal to leave this size, or for ctx to end.
// It returns the Esc key if an ESC byte is followed by nothing, and otherwise no key.
func (s *screen) awaitInput(ctx context.Context, width, height int) (key, error) {
	const idleDelay, sequenceDelay, pasteDelay = 200 * time.Millisecond, 50 * time.Millisecond, 2 * time.Second
	pasting, timeout := bytes.HasPrefix(s.typed, []byte(pasteStart)), idleDelay
	if pasting {
		timeout = pasteDelay
	} else if len(s.typed) > 0 {
		timeout = sequenceDelay
	}
	for ctx.Err() == nil {
		data, err := s.keyboard.read(timeout)
		silent := errors.Is(err, os.ErrDeadlineExceeded)
		switch {
		case silent && pasting:
			data = []byte(pasteEnd)
		case silent && string(s.typed) == "\x1b":
			s.typed = nil
			return key{code: keyEscape}, nil
		case silent:
			s.typed = nil // the rest of a sequence is not coming
			if newWidth, newHeight := terminalSize(s.out); newWidth == width && newHeight == height {
				timeout = idleDelay
				continue
			}
		case err != nil:
			return key{}, fmt.Errorf("the terminal is gone: %w", err)
		case len(s.typed) > maxLineSize:
			return key{}, errLongPaste
		}
		fresh := max(0, len(s.typed)-len(pasteEnd))
		s.typed = append(s.typed, data...)
		if !pasting || bytes.Contains(s.typed[fresh:], []byte(pasteEnd)) {
			break
		}
	}
	return key{}, nil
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

// escapeKeys names what follows ESC. A terminal may send O in place of the [.
var escapeKeys = map[string]keyCode{
	"[A": keyUp, "[B": keyDown, "[C": keyRight, "[D": keyLeft,
	"[1;5C": keyWordRight, "[1;3C": keyWordRight, "f": keyWordRight,
	"[1;5D": keyWordLeft, "[1;3D": keyWordLeft, "b": keyWordLeft,
	"[H": keyHome, "[1~": keyHome, "[7~": keyHome,
	"[F": keyEnd, "[4~": keyEnd, "[8~": keyEnd,
	"[3~": keyDelete, "[Z": keyBackTab, "\x7f": keyEraseWord,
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
				return key{code: escapeKeys["["+string(input[2:end+1])]}, end + 1
			}
		}
		return key{}, 0
	case '\x1b':
		return key{code: keyEscape}, 1
	case '\r':
		return key{code: keyText, text: "\n"}, 2
	}
	r, size := utf8.DecodeRune(input[1:])
	return key{code: escapeKeys[string(r)]}, 1 + size
}
