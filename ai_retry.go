// Trying a request again. The API client and the hub's client share this.

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// temporaryError is a failure that another try may get past. The server's answer may say how long to wait.
type temporaryError struct {
	error
	header http.Header
	body   string
}

// wait returns the wait that the server asks for, rounded up to a second, or else the usual one.
func (e temporaryError) wait(usual time.Duration) time.Duration {
	after := e.header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(after, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if date, err := http.ParseTime(after); err == nil {
		return max(time.Until(date).Round(time.Second), 0)
	}
	_, reset, _ := strings.Cut(e.header.Get("RateLimit"), ";r=0;t=") // the hub sends "resolvers";r=0;t=55
	if seconds, err := strconv.ParseUint(reset, 10, 32); err == nil {
		return time.Duration(seconds+1) * time.Second
	}
	// Gemini sends "retryDelay": "7.5s", and OpenAI says "try again in 1m2.5s".
	inBody := regexp.MustCompile(`(?i)(?:retryDelay[\\": ]+|try again in )((?:[\d.]+(?:ms|h|m|s))+)`)
	if match := inBody.FindStringSubmatch(e.body); match != nil {
		if wait, err := time.ParseDuration(match[1]); err == nil && wait > 0 && wait < 365*24*time.Hour {
			return (wait - 1).Truncate(time.Second) + time.Second
		}
	}
	return usual
}

type retrier struct {
	tries       int
	longestWait time.Duration // a longer one is reported, and not waited for
	notify      func(format string, args ...any)
	sleep       func(context.Context, time.Duration) error
}

// retry calls try for as long as it returns a temporaryError. The wait starts at a second, and doubles.
func (r *retrier) retry(ctx context.Context, try func() error) error {
	for tried := 1; ; tried++ {
		err := try()
		if err != nil && ctx.Err() != nil {
			return context.Cause(ctx)
		}
		failure, temporary := errors.AsType[temporaryError](err)
		if !temporary || tried == r.tries {
			return err
		}
		wait := failure.wait(time.Second << (tried - 1))
		if wait > r.longestWait {
			return fmt.Errorf("%w; try again in %v", err, wait)
		}
		r.notify("decree: %v; try %d of %d in %v", err, tried+1, r.tries, wait)
		if err := r.sleep(ctx, wait); err != nil {
			return err
		}
	}
}

func sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(duration):
	}
	return ctx.Err()
}

// isBusy reports whether a status says that the same request may succeed later.
func isBusy(status int) bool {
	return status == http.StatusTooManyRequests || status == http.StatusRequestTimeout ||
		status >= 500 && status != http.StatusNotImplemented
}

// isDroppedConnection reports whether a server took the connection and closed it with no answer.
func isDroppedConnection(err error) bool {
	network, ok := errors.AsType[*net.OpError](err)
	return ok && (network.Op == "read" || network.Op == "write") || errors.Is(err, io.EOF) ||
		errors.Is(err, io.ErrUnexpectedEOF)
}
