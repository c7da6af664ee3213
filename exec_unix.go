//go:build unix

// Starting and ending other programs on Unix.

package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// fitsInArguments leaves room under Linux's 128 KiB for one argument.
func fitsInArguments(arguments []string) bool {
	for _, argument := range arguments {
		if len(argument) > 120_000 {
			return false
		}
	}
	return true
}

// becomeProgram replaces decree with the program: same process id, same terminal.
// It returns only if that fails.
func becomeProgram(_ context.Context, arguments []string, stdin *os.File) error {
	path, err := findProgram(arguments[0])
	if err != nil {
		return err
	}
	if fd := int(stdin.Fd()); fd != 0 {
		if err := unix.Dup2(fd, 0); err != nil {
			return fmt.Errorf("cannot give the terminal to %s: %w", arguments[0], err)
		}
	}
	return notStarted{error: fmt.Errorf("cannot run %w", inFile(path, syscall.Exec(path, arguments, os.Environ())))}
}

func prepareProcess(process *exec.Cmd) error {
	process.Cancel = func() error { return process.Process.Signal(syscall.SIGTERM) }
	return nil
}

// startDetached gives the process a session of its own, so that it can be ended together with all it
// starts, and cannot take keys from the terminal. Call finish after it has ended; kill ends what it left running.
func startDetached(process *exec.Cmd) (finish func(kill bool), err error) {
	process.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	process.Cancel = func() error { return syscall.Kill(-process.Process.Pid, syscall.SIGTERM) }
	if err := startProcess(process); err != nil {
		return nil, err
	}
	return func(kill bool) {
		if kill {
			_ = syscall.Kill(-process.Process.Pid, syscall.SIGKILL)
		}
	}, nil
}
