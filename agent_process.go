// Starting other programs: in the background with their output read, or on the user's terminal.

package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

const maxStreamLine = 64 << 20

// agentExit is a program's failure. decree exits with the same status.
type agentExit struct {
	program string
	status  int
	killed  bool // by a signal, so that status is 128 plus its number
}

func (e agentExit) Error() string {
	if e.killed {
		return fmt.Sprintf("%s crashed (%v)", e.program, syscall.Signal(e.status-128))
	}
	return fmt.Sprintf("%s failed with status %d", e.program, e.status)
}

// notStarted is the error for a program that never ran. The caller may try another.
type notStarted struct{ error }

func (e notStarted) Unwrap() error { return e.error }

func exitOf(program string, err error) error {
	exit, ok := errors.AsType[*exec.ExitError](err)
	switch {
	case errors.Is(err, exec.ErrWaitDelay): // it succeeded, and left a daemon holding its output
		return nil
	case !ok:
		return err
	}
	if status, ok := exit.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return agentExit{program: programName(program), status: 128 + int(status.Signal()), killed: true}
	}
	return agentExit{program: programName(program), status: exit.ExitCode()}
}

func findShell() string {
	if _, err := exec.LookPath("sh"); err != nil {
		if path, err := exec.LookPath("/bin/sh"); err == nil {
			return path
		}
	}
	return "sh"
}

// missingProgram is a program that cannot be found. Its message says how to get it.
type missingProgram struct{ program, reason string }

func (e missingProgram) problem() string {
	return fmt.Sprintf("cannot run %q: %s", e.program, e.reason)
}

func (e missingProgram) Error() string {
	remedy := "install it"
	if known := agentNamed(programName(e.program)); known != nil {
		remedy += " (npm install -g " + known.npmPackage + ")"
	}
	return e.problem() + "; " + remedy + ", or choose another AI with --agent or commands.planning"
}

func findProgram(program string) (string, error) {
	path, err := exec.LookPath(program)
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return "", notStarted{error: missingProgram{program: program, reason: "it is not on PATH"}}
	case err != nil:
		return "", notStarted{error: missingProgram{program: program,
			reason: errors.Unwrap(inFile(program, errors.Unwrap(err))).Error()}}
	}
	return path, nil
}

func newProcess(ctx context.Context, arguments []string) (*exec.Cmd, error) {
	path, err := findProgram(arguments[0])
	if err != nil {
		return nil, err
	}
	process := exec.CommandContext(ctx, path)
	process.Args, process.WaitDelay = arguments, 2*time.Second
	return process, prepareProcess(process)
}

func startProcess(process *exec.Cmd) error {
	if err := process.Start(); err != nil {
		return notStarted{error: fmt.Errorf("cannot run %w", inFile(process.Path, err))}
	}
	return nil
}

// child is a program running in the background. When its context ends, so do it and its children.
type child struct {
	input  io.WriteCloser
	output *io.PipeReader
	done   chan struct{}
	err    error // set before done is closed
}

func startChild(ctx context.Context, arguments []string, environment string, stderr io.Writer) (*child, error) {
	process, err := newProcess(ctx, arguments)
	if err != nil {
		return nil, err
	}
	if environment != "" {
		process.Env = append(os.Environ(), environment)
	}
	output, outputEnd := io.Pipe()
	process.Stdout, process.Stderr = outputEnd, stderr
	c := &child{output: output, done: make(chan struct{})}
	c.input, err = process.StdinPipe()
	if err != nil {
		return nil, err
	}
	finish, err := startDetached(process)
	if err != nil {
		return nil, err
	}
	go func() {
		defer close(c.done)
		defer outputEnd.Close()
		c.err = exitOf(arguments[0], process.Wait())
		if ctx.Err() != nil {
			c.err = ctx.Err()
		}
		finish(ctx.Err() != nil)
	}()
	return c, nil
}

// wait closes the child's input, discards what it still prints, and returns how it ended.
func (c *child) wait() error {
	c.input.Close()
	_, _ = io.Copy(io.Discard, c.output)
	<-c.done
	return c.err
}

func newLineScanner(r io.Reader) *bufio.Scanner {
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, maxStreamLine)
	return lines
}

var errLongLine = fmt.Errorf("the agent printed a line longer than the limit of %d MiB", maxStreamLine>>20)

// oneShot is a program that takes one message and ends.
type oneShot struct {
	arguments   []string
	input       string
	environment string
	readEvent   func([]byte) agentEvent // nil when its output is plain text
}

// run copies the reply to stdout. It returns the session id, if the output gave one.
func (o oneShot) run(ctx context.Context, stdout, stderr io.Writer) (session string, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	c, err := startChild(ctx, o.arguments, o.environment, stderr)
	if err != nil {
		return "", err
	}
	go func() {
		_, _ = io.WriteString(c.input, o.input) // a program need not read it
		c.input.Close()
	}()
	if o.readEvent == nil {
		_, err = io.Copy(stdout, c.output)
	} else {
		session, err = o.relayEvents(c.output, stdout, stderr)
	}
	if err != nil {
		cancel()
		_ = c.wait()
		return "", err
	}
	return session, c.wait()
}

func (o oneShot) relayEvents(output io.Reader, stdout, stderr io.Writer) (session string, err error) {
	lines := newLineScanner(output)
	for lines.Scan() {
		event := agentEvent{text: lines.Text()}
		if bytes.HasPrefix(lines.Bytes(), []byte("{")) && json.Valid(lines.Bytes()) {
			event = o.readEvent(lines.Bytes())
		}
		if session == "" && isSessionID(event.session) {
			session = event.session
		}
		if event.problem != "" {
			_, _ = io.WriteString(stderr, event.problem+"\n")
		}
		if event.text != "" {
			if _, err := io.WriteString(stdout, strings.TrimRight(event.text, "\n")+"\n"); err != nil {
				return "", err
			}
		}
	}
	if lines.Err() != nil {
		return "", errLongLine
	}
	return session, nil
}

// runAttached runs a program on the user's terminal and waits for it.
// A first message, if there is one, is piped to it ahead of what the user types.
func runAttached(ctx context.Context, arguments []string, stdin *os.File, first string) error {
	process, err := newProcess(ctx, arguments)
	if err != nil {
		return err
	}
	process.Stdout, process.Stderr = os.Stdout, os.Stderr
	var pipe io.WriteCloser
	if first == "" {
		process.Stdin = stdin
	} else {
		pipe, err = process.StdinPipe()
	}
	if err != nil {
		return err
	}
	if err := startProcess(process); err != nil {
		return err
	}
	if pipe != nil {
		go func() {
			_, _ = io.Copy(pipe, io.MultiReader(strings.NewReader(first), stdin)) // ends with the program
			pipe.Close()
		}()
	}
	return exitOf(arguments[0], process.Wait())
}
