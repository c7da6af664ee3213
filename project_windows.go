package main

import (
	"errors"
	"os"

	"golang.org/x/sys/windows"
)

// tryLock reports false while another process holds the file. The lock ends when the file
// is closed or the process dies. A file system without locks counts as uncontested.
func tryLock(file *os.File) bool {
	const flags = windows.LOCKFILE_EXCLUSIVE_LOCK | windows.LOCKFILE_FAIL_IMMEDIATELY
	err := windows.LockFileEx(windows.Handle(file.Fd()), flags, 0, 1, 0, new(windows.Overlapped))
	return !errors.Is(err, windows.ERROR_LOCK_VIOLATION)
}

// isDrained reports whether a pipe is known to be empty and closed. Here it never is.
func isDrained(*os.File) bool { return false }
