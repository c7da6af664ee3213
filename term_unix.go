//go:build unix

// The terminal on Unix: finding it, waiting for keys, and Ctrl-Z.

package main

import (
	"context"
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

// onContinue calls redraw each time the shell continues the job, until stop is called.
func onContinue(redraw func()) (stop func()) {
	continued, done := make(chan os.Signal, 1), make(chan struct{})
	signal.Notify(continued, unix.SIGCONT)
	go func() {
		defer close(done)
		for range continued {
			redraw()
		}
	}()
	return func() {
		signal.Stop(continued)
		close(continued)
		<-done
	}
}

// keyboard waits for the terminal without leaving a read pending, which
// would take keys meant for the next program, and without polling.
type keyboard struct {
	fd          int
	wake, waker *os.File // a resize or the end of the context writes to this pipe
	closed      chan struct{}
	buffer      [4096]byte
}

func openKeyboard(ctx context.Context, terminal *os.File) (*keyboard, error) {
	wake, waker, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	k := &keyboard{fd: int(terminal.Fd()), wake: wake, waker: waker, closed: make(chan struct{})}
	resized := make(chan os.Signal, 1)
	signal.Notify(resized, unix.SIGWINCH)
	go func() {
		defer signal.Stop(resized)
		for stopping := ctx.Done(); ; {
			select {
			case <-k.closed:
				return
			case <-stopping:
				stopping = nil
			case <-resized:
			}
			_, _ = waker.Write([]byte{0})
		}
	}()
	return k, nil
}

func (k *keyboard) close() {
	close(k.closed)
	k.wake.Close()
	k.waker.Close()
}

// read returns typed bytes, or none when woken. A timeout of 0 is no timeout.
func (k *keyboard) read(timeout time.Duration) ([]byte, error) {
	var ready unix.FdSet
	wake := int(k.wake.Fd())
	ready.Set(k.fd)
	ready.Set(wake)
	var limit *unix.Timeval
	if timeout > 0 {
		limit = new(unix.NsecToTimeval(int64(timeout)))
	}
	count, err := unix.Select(max(k.fd, wake)+1, &ready, nil, nil, limit)
	switch {
	case errors.Is(err, unix.EINTR):
		return nil, nil
	case err != nil:
		return nil, err
	case count == 0:
		return nil, os.ErrDeadlineExceeded
	case ready.IsSet(wake):
		_, err = k.wake.Read(k.buffer[:])
		return nil, err
	}
	count, err = unix.Read(k.fd, k.buffer[:])
	if count == 0 {
		err = io.ErrUnexpectedEOF
	}
	return k.buffer[:max(count, 0)], err
}

func isClosedPipe(err error) bool { return errors.Is(err, unix.EPIPE) }
