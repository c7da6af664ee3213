//go:build unix

// Starting, stopping and suspending other programs on Unix.

package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"sync"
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
	detached.watch.Do(watchSuspension)
	detached.mu.Lock()
	defer detached.mu.Unlock()
	if err := startProcess(process); err != nil {
		return nil, err
	}
	group := process.Process.Pid
	detached.groups[group] = true
	return func(kill bool) {
		detached.mu.Lock()
		defer detached.mu.Unlock()
		delete(detached.groups, group)
		if kill {
			_ = syscall.Kill(-group, syscall.SIGKILL)
		}
	}, nil
}

// detached holds the process groups that are running, which the terminal's Ctrl-Z does not reach.
var detached = struct {
	watch  sync.Once
	mu     sync.Mutex
	groups map[int]bool
}{groups: map[int]bool{}}

// watchSuspension makes Ctrl-Z stop the detached groups with decree, and fg continue them.
func watchSuspension() {
	// With no shell above decree, nothing could continue it, and the system ignores Ctrl-Z.
	session, _ := unix.Getsid(0)
	if group, _ := unix.Getpgid(0); group == session {
		return
	}
	suspended := make(chan os.Signal, 1)
	signal.Notify(suspended, syscall.SIGTSTP)
	go func() {
		for range suspended {
			suspendWithDetached()
		}
	}()
}

// suspendWithDetached uses SIGSTOP, since Go cannot give a caught SIGTSTP its usual effect back.
func suspendWithDetached() {
	detached.mu.Lock()
	defer detached.mu.Unlock()
	continued := make(chan os.Signal, 1)
	signal.Notify(continued, syscall.SIGCONT)
	defer signal.Stop(continued)
	for group := range detached.groups {
		_ = syscall.Kill(-group, syscall.SIGSTOP)
	}
	_ = syscall.Kill(os.Getpid(), syscall.SIGSTOP)
	<-continued
	for group := range detached.groups {
		_ = syscall.Kill(-group, syscall.SIGCONT)
	}
}
