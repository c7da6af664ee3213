// Running a widget on the terminal: raw mode in, frames out, drawn below the shell's
// prompt. It relies on cursor up, down and right, erase below, and bracketed paste.

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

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
	typed   []byte // read but not yet handled; it waits for the next widget
}

func terminalSize(f *os.File) (width, height int) {
	width, height, err := term.GetSize(int(f.Fd()))
	if err != nil || width < 1 || height < 1 {
		return 80, 24 // a serial line reports no size
	}
	return width, height
}

// interact runs w until it is done, then erases it.
func (c *console) interact(w widget) error {
	if c.plain || !c.interactive() {
		return errCannotDraw
	}
	if c.screen == nil {
		out := c.stderr
		if !isTerminal(out) {
			out = openTerminalOutput(c.stdin)
		}
		if !enableEscapes(out) {
			return errCannotDraw
		}
		c.screen = &screen{in: c.stdin, out: out}
	}
	c.endLine()
	for {
		suspended, err := c.screen.run(c.ctx, w)
		if !suspended {
			return err
		}
		suspendProcess()
	}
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
			if k, err = s.awaitInput(ctx, keyboard); err != nil {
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

// awaitInput returns after a resize or new bytes. Its key is Esc when the rest of a sequence never came.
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
			if s.typed = nil; alone {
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
	// Erasing from the second column keeps tmux from filing a frame at the top of the screen into its history.
	s.send("\r" + move(climb, 'A') + " \x1b[J\r" + strings.Join(next.lines, "\r\n") +
		"\r" + move(len(next.lines)-1-next.row, 'A') + move(next.column, 'C'))
	s.shown = next
}
