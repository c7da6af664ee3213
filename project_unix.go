//go:build unix

package main

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// tryLock reports false while another process holds the file. The lock ends when the file
// is closed or the process dies. A file system without locks counts as uncontested.
func tryLock(file *os.File) bool {
	return !errors.Is(unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK)
}

// isDrained reports whether a pipe is empty and closed, without reading from it.
func isDrained(pipe *os.File) bool {
	const moment = 20 // milliseconds, for a writer that is about to close it
	polled := []unix.PollFd{{Fd: int32(pipe.Fd()), Events: unix.POLLIN}}
	_, err := unix.Poll(polled, moment)
	return err == nil && polled[0].Revents == unix.POLLHUP
}
