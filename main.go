// Decree turns an idea into plan files through a conversation with an AI: the user's own
// agent, which it seeds and then becomes, or a language model that runs inside it.
// Run "decree help" for its commands; docs/code.md maps the source.
package main

import (
	"context"
	"errors"
	"os"
	"syscall"
)

const (
	statusFailed    = 1
	statusUsage     = 2
	statusSignalled = 128 // plus the signal's number
	statusCancelled = statusSignalled + int(syscall.SIGINT)
)

func main() {
	c := newConsole(os.Stdin, os.Stdout, os.Stderr)
	c.catchSignals(func(cause signalError) { os.Exit(statusSignalled + int(cause.signal)) })
	os.Exit(exitStatus(c, run(c, os.Args[1:])))
}

// errReported is a failure that the command has already described.
var errReported = errors.New("reported")

// exitStatus is the one place that prints errors.
func exitStatus(c *console, err error) int {
	if err == nil && c.writeErr != nil && !isClosedPipe(c.writeErr) {
		err = inFile("stdout", c.writeErr)
	}
	if hinted, ok := errors.AsType[hintedError](err); ok {
		defer c.notify("%s", hinted.hint)
	}
	signalled, wasSignalled := errors.AsType[signalError](context.Cause(c.ctx))
	exit, exited := errors.AsType[agentExit](err)
	_, agentSpoke := errors.AsType[handedOver](err)
	switch {
	case err == nil:
		return 0
	case wasSignalled:
		return statusSignalled + int(signalled.signal)
	case errors.Is(err, context.Canceled):
		return statusCancelled
	case agentSpoke:
		return exit.status
	case errors.Is(err, errReported):
		return statusFailed
	}
	c.notify("decree: %v", err)
	if _, ok := errors.AsType[usageError](err); ok {
		return statusUsage
	}
	if exited {
		return exit.status
	}
	return statusFailed
}
