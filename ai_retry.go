// Trying a request again. The API client and the hub's client share this.

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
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

// wait returns the wait that the server asks for, or else the usual one. It is never shorter than what was asked.
func (e temporaryError) wait(usual time.Duration) time.Duration {
	if wait, isGiven := readWait(e.header.Get("Retry-After-Ms"), time.Millisecond); isGiven {
		return wait
	}
	after := e.header.Get("Retry-After")
	if wait, isGiven := readWait(after, time.Second); isGiven {
		return wait
	}
	if date, err := http.ParseTime(after); err == nil {
		return max(time.Until(date)+time.Second, 0).Truncate(time.Second)
	}
	_, reset, _ := strings.Cut(e.header.Get("RateLimit"), ";r=0;t=") // the hub sends "resolvers";r=0;t=55
	if seconds, err := strconv.ParseUint(reset, 10, 32); err == nil {
		return time.Duration(seconds+1) * time.Second
	}
	// Gemini sends "retryDelay": "7.5s", and OpenAI says "try again in 1m2.5s".
	inBody := regexp.MustCompile(`(?i)(?:retryDelay[\\": ]+|try again in )((?:[\d.]+(?:ms|h|m|s))+)`)
	if match := inBody.FindStringSubmatch(e.body); match != nil {
		if wait, err := time.ParseDuration(match[1]); err == nil && wait > 0 && wait < absurdWait {
			return (wait - 1).Truncate(time.Second) + time.Second
		}
	}
	return usual
}

const absurdWait = 365 * 24 * time.Hour

// readWait reads a number of units, which may have a fraction, and rounds it up to a millisecond.
func readWait(text string, unit time.Duration) (wait time.Duration, isGiven bool) {
	count, err := strconv.ParseFloat(text, 64)
	if err != nil || count < 0 || math.IsNaN(count) {
		return 0, false
	}
	wait = time.Duration(min(count*float64(unit), float64(absurdWait)))
	return (wait + time.Millisecond - 1).Truncate(time.Millisecond), true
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

// isBusy reports whether an answer says that the same request may succeed later. The header is OpenAI's and Azure's.
func isBusy(status int, header http.Header) bool {
	if verdict, err := strconv.ParseBool(header.Get("X-Should-Retry")); err == nil {
		return verdict
	}
	return status == http.StatusTooManyRequests || status == http.StatusRequestTimeout ||
		status >= 500 && status != http.StatusNotImplemented
}

// streamReset is the reset of an HTTP/2 stream. net/http hides its own type, but fills in one with these fields.
type streamReset struct {
	StreamID, Code uint32
	Cause          error
}

func (streamReset) Error() string { return "the stream was reset" }

// isDroppedConnection reports whether a server took the request and then gave no answer.
func isDroppedConnection(err error) bool {
	if err == nil {
		return false
	}
	network, isNetwork := errors.AsType[*net.OpError](err)
	isBroken := isNetwork && (network.Op == "read" || network.Op == "write")
	isClosed := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
	_, isReset := errors.AsType[streamReset](err)
	isShutDown := strings.Contains(err.Error(), "server sent GOAWAY") // net/http offers no type for this one
	return isBroken || isClosed || isReset || isShutDown
}
