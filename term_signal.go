// Signals, as the end of a context.

package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// signalError is the cause of a context that a signal ended.
type signalError struct{ signal syscall.Signal }

func (e signalError) Error() string { return e.signal.String() }
func (e signalError) Unwrap() error { return context.Canceled }

// catchSignals turns signals into the end of c.ctx, so that the terminal is restored and
// children are stopped on the ordinary way out. If that way is blocked, abort is called.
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
			cause := signalError{s.(syscall.Signal)}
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
