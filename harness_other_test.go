//go:build !linux

package main

import (
	"os"
	"os/exec"
	"testing"
)

// The tests that need a pseudo-terminal run only on Linux.
type pseudoTerminal struct{ master, slave *os.File }

func openPseudoTerminal(t testing.TB) *pseudoTerminal {
	t.Skip("the harness opens pseudo-terminals only on Linux")
	return nil
}

func (*pseudoTerminal) isAsOpened(testing.TB) bool  { return false }
func (*pseudoTerminal) resize(testing.TB, int, int) {}
func (*pseudoTerminal) start(testing.TB, *exec.Cmd) {}
func waitUntilGone(testing.TB, int)                 {}
