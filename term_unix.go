//go:build unix

// The terminal on Unix: finding it, waiting for keys, and Ctrl-Z.

package main

import (
	"errors"
	"io"
	"os"
	"os/signal"
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

// openTerminalInput finds the terminal when stdin is not it.
func openTerminalInput(stderr *os.File) (*os.File, bool) {
	// macOS cannot poll /dev/tty, which agents would do, and a bare chroot lacks it.
	if runtime.GOOS != "darwin" || !isTerminal(stderr) {
		if tty, err := os.OpenFile("/dev/tty", os.O_RDWR, 0); err == nil {
			return tty, isTerminal(tty)
		}
	}
	return stderr, isTerminal(stderr)
}

// openTerminalOutput finds the terminal when only stdin is it.
func openTerminalOutput(stdin *os.File) *os.File {
	if tty, err := os.OpenFile("/dev/tty", os.O_WRONLY, 0); err == nil {
		return tty
	}
	return stdin
}

func enableEscapes(*os.File) bool { return true }

// suspendProcess is Ctrl-Z: it returns once the shell has continued the job.
func suspendProcess() {
	continued := make(chan os.Signal, 1)
	signal.Notify(continued, unix.SIGCONT)
	defer signal.Stop(continued)
	_ = unix.Kill(0, unix.SIGTSTP)
	select {
	case <-continued:
	case <-time.After(time.Second): // with no job control, nothing stops
	}
}

// keyboard waits for keys without leaving a read pending, which would take keys meant for the next program.
type keyboard struct{ terminal *os.File }

// read returns os.ErrDeadlineExceeded if nothing is typed in time. It may also return early, with no bytes.
func (k *keyboard) read(timeout time.Duration) ([]byte, error) {
	var ready unix.FdSet
	fd := int(k.terminal.Fd())
	ready.Set(fd)
	count, err := unix.Select(fd+1, &ready, nil, nil, new(unix.NsecToTimeval(int64(timeout))))
	switch {
	case errors.Is(err, unix.EINTR):
		return nil, nil
	case err != nil:
		return nil, err
	case count == 0:
		return nil, os.ErrDeadlineExceeded
	}
	buffer := make([]byte, 4096)
	count, err = k.terminal.Read(buffer)
	if errors.Is(err, io.EOF) { // a caller would take io.EOF for Ctrl-D
		err = io.ErrUnexpectedEOF
	}
	return buffer[:count], err
}

func isClosedPipe(err error) bool { return errors.Is(err, unix.EPIPE) }
