// The process's streams. Results go to stdout; prompts, progress and
// notices go to stderr. Text that came from a file or an AI goes through printable.

package main

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"golang.org/x/term"
)

// usageError is a mistake in how decree was called, rather than a failure.
type usageError struct{ error }

func usageErrorf(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

type console struct {
	ctx                   context.Context // ends when a signal asks decree to stop
	cancel                context.CancelCauseFunc
	stdin, stdout, stderr *os.File
	plain                 bool // numbered lists and plain lines in place of drawing

	lines       *bufio.Reader // of stdin
	screen      *screen       // opened on first use
	onInterrupt atomic.Pointer[context.CancelFunc]

	mu         sync.Mutex // guards what follows, and orders all writes
	midLine    *os.File   // the stream whose last line is unfinished
	status     string
	statusSeen bool
	writeErr   error // the first failed write to stdout
}

func newConsole(stdin, stdout, stderr *os.File) *console {
	ctx, cancel := context.WithCancelCause(context.Background())
	return &console{ctx: ctx, cancel: cancel, stdin: stdin, stdout: stdout, stderr: stderr, plain: os.Getenv("TERM") == "dumb"}
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// interactive reports whether a person is there to type.
func (c *console) interactive() bool { return isTerminal(c.stdin) }

func (c *console) write(f *os.File, text string) {
	if text == "" {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.eraseStatus()
	if c.midLine != nil && c.midLine != f && isTerminal(f) && isTerminal(c.midLine) {
		_, _ = c.stderr.WriteString("\n")
		c.midLine = nil
	}
	if _, err := f.WriteString(text); err != nil && f == c.stdout && c.writeErr == nil {
		if c.writeErr = err; isClosedPipe(err) {
			c.cancel(signalError{syscall.SIGPIPE})
		}
	}
	if !strings.HasSuffix(text, "\n") {
		c.midLine = f
	} else if c.midLine == f {
		c.midLine = nil
	}
}

// endLine finishes a line that streamed text left open.
func (c *console) endLine() {
	c.mu.Lock()
	open := c.midLine
	c.mu.Unlock()
	if open != nil {
		c.write(open, "\n")
	}
}

// printExact writes bytes to stdout as they are.
func (c *console) printExact(text string) { c.write(c.stdout, text) }

// print writes a line of results.
func (c *console) print(format string, args ...any) {
	c.write(c.stdout, printable(fmt.Sprintf(format, args...))+"\n")
}

// notify writes a line for the user that is no result.
func (c *console) notify(format string, args ...any) {
	c.mu.Lock()
	unfinished := c.midLine == c.stderr
	c.mu.Unlock()
	if unfinished {
		format = "\n" + format
	}
	c.write(c.stderr, printable(fmt.Sprintf(format, args...))+"\n")
}

func (c *console) warn(problem error) { c.notify("decree: warning: %v", problem) }

// stream returns a writer for text that arrives in pieces. Close it at the end of the text.
func (c *console) stream(f *os.File) *printableStream {
	return &printableStream{emit: func(text string) { c.write(f, text) }}
}
