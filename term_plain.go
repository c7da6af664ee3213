// Plain lines on a terminal, with no escape sequence. The terminal's own line editing would cut a paste at 4,096 bytes.

package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"time"

	"golang.org/x/term"
)

type plainReader struct {
	keyboard keyboard
	echo     *os.File
	typed    []byte // read but not yet handled; kept for the next line
}

// readLine returns errCannotDraw if the terminal has no raw mode.
func (r *plainReader) readLine(c *console, prompt string) (string, error) {
	var field textField
	for {
		last, err := r.edit(c, &field, prompt)
		switch {
		case err != nil:
			return "", err
		case last == keySuspend:
			suspendProcess()
			continue
		case last == keyInterrupt:
			c.cancel(signalError{signal: syscall.SIGINT})
			return "", c.ctx.Err()
		case last == keyEndOfInput:
			return "", io.EOF
		}
		return field.String(), nil
	}
}

// edit takes keys up to one that ends the line or needs the terminal back, and returns that key.
func (r *plainReader) edit(c *console, field *textField, prompt string) (last keyCode, err error) {
	const idleDelay, pasteGap = 200 * time.Millisecond, 30 * time.Millisecond
	fd := int(r.keyboard.terminal.Fd())
	saved, err := term.MakeRaw(fd)
	if err != nil {
		return keyNone, errCannotDraw
	}
	var shown strings.Builder
	show := func() {
		_, _ = r.echo.WriteString(shown.String()) // a lost terminal shows up in the next read
		shown.Reset()
	}
	defer func() {
		show()
		_ = term.Restore(fd, saved) // fails only when the terminal is gone
	}()
	c.write(c.stderr, prompt)
	shown.WriteString(field.String())
	for c.ctx.Err() == nil {
		k, size := decodeKey(r.typed)
		if size > 0 && r.typed[0] == 0 { // a Ctrl-D that was typed ahead, before raw mode
			k.code = keyEndOfInput
		}
		r.typed = r.typed[size:]
		switch {
		case size == 0:
			show()
			err = r.fill(idleDelay)
			if errors.Is(err, os.ErrDeadlineExceeded) {
				r.typed, err = nil, nil // the rest of a sequence is not coming
			}
		case k.code == keyEnter: // the rest of a paste is read now, while the terminal cuts nothing
			for err == nil {
				err = r.fill(pasteGap)
			}
			if len(r.typed) <= maxLineSize {
				return keyEnter, nil
			}
		case k.code == keySuspend, k.code == keyInterrupt, k.code == keyEndOfInput && len(field.text) == 0:
			return k.code, nil
		default:
			shown.WriteString(editAtEnd(field, k))
		}
		if len(r.typed)+len(field.text) > maxLineSize {
			err = errLongPaste
		}
		if err != nil {
			return keyNone, err
		}
	}
	return keyNone, c.ctx.Err()
}

var errLongPaste = fmt.Errorf("the paste is larger than the limit of %d MiB; shorten it", maxLineSize>>20)

func (r *plainReader) fill(timeout time.Duration) error {
	if len(r.typed) > maxLineSize {
		return errLongPaste
	}
	data, err := r.keyboard.read(timeout)
	r.typed = append(r.typed, data...)
	if err != nil {
		return fmt.Errorf("the terminal is gone: %w", err)
	}
	return nil
}

// editAtEnd takes the keys that a terminal's own editing has, and returns what shows the change.
func editAtEnd(field *textField, k key) (echo string) {
	switch k.code {
	case keyTab:
		field.edit(key{code: keyText, text: "\t"})
		return " " // as wide as it is erased
	case keyText:
		field.edit(k)
		return strings.ReplaceAll(k.text, "\n", "\r\n")
	case keyBackspace, keyEraseWord, keyEraseToStart:
		before := field.String()
		field.edit(k)
		return strings.Repeat("\b \b", textWidth(before[len(field.String()):]))
	}
	return ""
}
