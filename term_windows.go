// The console on Windows: finding it, and waiting for keys.

package main

import (
	"cmp"
	"errors"
	"os"
	"time"
	"unicode/utf16"
	"unsafe"

	"golang.org/x/sys/windows"
)

// openTerminalInput finds the console when stdin is not it.
func openTerminalInput(*os.File) (*os.File, bool) {
	in, err := os.OpenFile("CONIN$", os.O_RDWR, 0)
	return in, err == nil
}

// openTerminalOutput finds the console when only stdin is it.
func openTerminalOutput(stdin *os.File) *os.File {
	if out, err := os.OpenFile("CONOUT$", os.O_RDWR, 0); err == nil {
		return out
	}
	return stdin
}

// enableEscapes reports false on consoles older than Windows 10, which get plain lines.
func enableEscapes(out *os.File) bool {
	var mode uint32
	handle := windows.Handle(out.Fd())
	return windows.GetConsoleMode(handle, &mode) == nil &&
		windows.SetConsoleMode(handle, mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) == nil
}

// suspendProcess does nothing, since Windows has no job control.
func suspendProcess() {}

var readConsoleInput = windows.NewLazySystemDLL("kernel32.dll").NewProc("ReadConsoleInputW")

// consoleEvent is an INPUT_RECORD, laid out as a key event.
type consoleEvent struct {
	kind, _           uint16
	down              int32
	_, key, _, letter uint16 // the others are the repeat count and the scan code
	_                 uint32 // modifiers
}

// keyboard reads console events, since a plain read would block on those that are not keys.
// In raw mode the console spells special keys as escape sequences.
type keyboard struct {
	terminal *os.File
	units    []uint16 // the first half of a surrogate pair waits here
}

// read returns os.ErrDeadlineExceeded if nothing is typed in time. It may also return early, with no bytes.
func (k *keyboard) read(timeout time.Duration) ([]byte, error) {
	console := k.terminal.Fd()
	state, err := windows.WaitForSingleObject(windows.Handle(console), uint32(timeout.Milliseconds()))
	if err != nil || state != windows.WAIT_OBJECT_0 {
		return nil, cmp.Or(err, os.ErrDeadlineExceeded)
	}
	var events [256]consoleEvent
	var count uint32
	ok, _, err := readConsoleInput.Call(console, uintptr(unsafe.Pointer(&events)), uintptr(len(events)),
		uintptr(unsafe.Pointer(&count)))
	if ok == 0 {
		return nil, err
	}
	for _, event := range events[:count] {
		switch {
		case event.kind != windows.KEY_EVENT || event.down == 0:
		case event.letter != 0:
			k.units = append(k.units, event.letter)
		case event.key >= windows.VK_LEFT && event.key <= windows.VK_DOWN: // a console that does not spell arrows
			k.units = append(k.units, '\x1b', '[', uint16("DACB"[event.key-windows.VK_LEFT]))
		}
	}
	whole := len(k.units)
	if whole > 0 && k.units[whole-1]&0xFC00 == 0xD800 {
		whole--
	}
	text := string(utf16.Decode(k.units[:whole]))
	k.units = k.units[whole:]
	return []byte(text), nil
}

func isClosedPipe(err error) bool {
	return errors.Is(err, windows.ERROR_BROKEN_PIPE) || errors.Is(err, windows.ERROR_NO_DATA)
}
