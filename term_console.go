// The process's streams and signals. Results go to stdout; prompts, progress and notices
// go to stderr. Text that came from a file or an AI goes through printable.

package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/term"
)

// usageError is a mistake in how decree was called, rather than a failure.
type usageError struct{ error }

func usageErrorf(format string, args ...any) error {
	return usageError{error: fmt.Errorf(format, args...)}
}

type console struct {
	ctx                   context.Context // ends when a signal asks decree to stop
	cancel                context.CancelCauseFunc
	stdin, stdout, stderr *os.File
	plain                 bool // numbered lists and plain lines in place of drawing

	lines       *bufio.Reader // of stdin
	screen      *screen       // opened on first use
	plainReader *plainReader  // opened on first use
	onInterrupt atomic.Pointer[context.CancelFunc]

	mu         sync.Mutex // guards what follows, and orders all writes
	midLine    *os.File   // the stream whose last line is unfinished
	status     string
	statusSeen bool
	writeErr   error // the first failed write to stdout
}

func newConsole(stdin, stdout, stderr *os.File) *console {
	ctx, cancel := context.WithCancelCause(context.Background())
	return &console{ctx: ctx, cancel: cancel, stdin: stdin, stdout: stdout, stderr: stderr,
		plain: os.Getenv("TERM") == "dumb"}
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
		c.writeErr = err
		if isClosedPipe(err) {
			c.cancel(signalError{signal: syscall.SIGPIPE})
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

// notify writes a line to stderr, for anything that is not a result.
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

// stream returns a writer for text that arrives in pieces. Flush it at the end of the text.
func (c *console) stream(f *os.File) *printableStream {
	return &printableStream{emit: func(text string) { c.write(f, text) }}
}

// setStatus shows a temporary line on a terminal, until the next write or the next status.
func (c *console) setStatus(text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.status = text
	c.drawStatus(text)
}

func (c *console) canDraw() bool { return !c.plain && isTerminal(c.stderr) && enableEscapes(c.stderr) }

func (c *console) drawStatus(text string) {
	if text == "" {
		c.eraseStatus()
	} else if c.canDraw() && (c.midLine == nil || !isTerminal(c.midLine)) {
		width, _ := terminalSize(c.stderr)
		_, _ = c.stderr.WriteString("\r" + styled(styleDim, truncate(oneLine(text), width-1)) + "\x1b[K")
		c.statusSeen = true
	}
}

func (c *console) eraseStatus() {
	if c.statusSeen {
		_, _ = c.stderr.WriteString("\r\x1b[K")
		c.statusSeen = false
	}
}

// working shows a spinner and the time so far, until stop is called.
func (c *console) working(text string) (stop func()) {
	if !c.canDraw() {
		c.notify("decree: %s", text)
		return func() {}
	}
	c.setStatus(text)
	start, done := time.Now(), make(chan struct{})
	var spinner sync.WaitGroup
	spinner.Go(func() {
		for frame := 0; ; frame++ {
			select {
			case <-done:
				return
			case <-time.After(150 * time.Millisecond):
				c.mu.Lock()
				c.drawStatus(fmt.Sprintf("%c %ds %s", `|/-\`[frame%4], time.Since(start)/time.Second, c.status))
				c.mu.Unlock()
			}
		}
	})
	return func() {
		close(done)
		spinner.Wait()
		c.setStatus("")
	}
}

// useTerminalForInput replaces a stdin that has been read to its end.
func (c *console) useTerminalForInput() bool {
	if c.interactive() {
		return true
	}
	terminal, ok := openTerminalInput(c.stderr)
	if ok {
		c.stdin, c.lines = terminal, nil
	}
	return ok
}

const maxLineSize = 16 << 20

// readLine prompts and reads one line of stdin. At the end of stdin it returns io.EOF.
func (c *console) readLine(prompt string) (string, error) {
	c.endLine()
	if c.plain && c.interactive() {
		if line, err := c.readPlainLine(printable(prompt)); !errors.Is(err, errCannotDraw) {
			return line, err
		}
	}
	if c.lines == nil {
		c.lines = bufio.NewReader(c.stdin)
	}
	c.write(c.stderr, printable(prompt))
	line, err := await(c.ctx, func() (string, error) {
		var line []byte
		for {
			part, err := c.lines.ReadSlice('\n')
			line = append(line, part...)
			if len(line) > maxLineSize {
				return "", fmt.Errorf("a line of stdin is longer than the limit of %d MiB; shorten it", maxLineSize>>20)
			}
			if !errors.Is(err, bufio.ErrBufferFull) {
				return string(line), err
			}
		}
	})
	if err == nil && c.interactive() && isTerminal(c.stderr) {
		c.mu.Lock()
		c.midLine = nil // the terminal echoed the newline
		c.mu.Unlock()
	}
	c.endLine()
	if errors.Is(err, io.EOF) && line != "" {
		err = nil
	}
	return strings.ToValidUTF8(strings.TrimPrefix(strings.TrimRight(line, "\r\n"), "\uFEFF"), "\uFFFD"), err
}

func (c *console) readPlainLine(prompt string) (string, error) {
	if c.plainReader == nil {
		c.plainReader = &plainReader{keyboard: keyboard{terminal: c.stdin}, echo: c.terminalOutput()}
	}
	defer c.endLine()
	if !isTerminal(c.stderr) {
		defer c.write(c.plainReader.echo, "\n")
	}
	return c.plainReader.readLine(c, prompt)
}

func (c *console) terminalOutput() *os.File {
	if isTerminal(c.stderr) {
		return c.stderr
	}
	return openTerminalOutput(c.stdin)
}

// confirm asks a question whose default answer is no.
func (c *console) confirm(question string) (bool, error) {
	for {
		line, err := c.readLine(question + " [y/N] ")
		switch answer := strings.ToLower(strings.TrimSpace(line)); {
		case err != nil:
			return false, err
		case answer == "y" || answer == "yes":
			return true, nil
		case answer == "n" || answer == "no" || answer == "":
			return false, nil
		}
		c.notify("Please answer y or n.")
	}
}

// signalError is the cause of a context that a signal ended.
type signalError struct{ signal syscall.Signal }

func (e signalError) Error() string { return e.signal.String() }
func (e signalError) Unwrap() error { return context.Canceled }

// catchSignals turns signals into the end of c.ctx, so that the terminal is restored and
// children are stopped on the ordinary way out. If that takes too long, abort is called.
func (c *console) catchSignals(abort func(signalError)) {
	const grace = 5 * time.Second
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // the write then fails, and ends c.ctx
	signals := make(chan os.Signal, 1)
	for _, s := range []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT} {
		if !signal.Ignored(s) { // as under nohup
			signal.Notify(signals, s)
		}
	}
	go func() {
		for s := range signals {
			if handler := c.onInterrupt.Load(); handler != nil && s == os.Interrupt {
				(*handler)()
				continue
			}
			cause := signalError{signal: s.(syscall.Signal)}
			c.cancel(cause)
			time.Sleep(grace)
			abort(cause)
		}
	}()
}

// interruptible returns a context that Ctrl-C ends, in place of c.ctx, until release is called.
func (c *console) interruptible() (ctx context.Context, release func()) {
	ctx, cancel := context.WithCancel(c.ctx)
	c.onInterrupt.Store(&cancel)
	return ctx, func() {
		c.onInterrupt.Store(nil)
		cancel()
	}
}

// await gives up on a blocking read when ctx ends.
func await(ctx context.Context, read func() (string, error)) (string, error) {
	var text string
	done := make(chan error, 1)
	go func() {
		var err error
		text, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return text, err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// interact runs w until it is done, then erases it.
func (c *console) interact(w widget) error {
	if c.plain || !c.interactive() {
		return errCannotDraw
	}
	if c.screen == nil {
		out := c.terminalOutput()
		if !enableEscapes(out) {
			return errCannotDraw
		}
		c.screen = &screen{keyboard: keyboard{terminal: c.stdin}, out: out}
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

// choose returns the index of the user's choice. The cursor begins at start.
func (c *console) choose(prompt string, choices []choice, start int) (int, error) {
	s := newSelector(prompt, choices, start)
	err := c.interact(s)
	if errors.Is(err, errCannotDraw) {
		return s.askByNumber(c)
	} else if err != nil {
		return 0, err
	}
	chosen := s.matches[s.cursor.at]
	c.screen.send(styled(styleBold, prompt+": ") + s.choices[chosen].label + "\n")
	return chosen, nil
}

// ask returns an answer for each question: labels joined by commas, free text, or ""
// to leave the choice open. With an error, it returns the answers given until then.
func (c *console) ask(questions []formQuestion) ([]string, error) {
	f := newForm(questions)
	err := c.interact(f)
	if errors.Is(err, errCannotDraw) {
		return askByNumber(c, questions)
	}
	var answers []string
	for _, page := range f.pages[:f.furthest] {
		answers = append(answers, page.answer())
		c.screen.send(styled(styleBold, "? "+oneLine(page.text)) + "\n  " + page.summary() + "\n")
	}
	return answers, err
}
