//go:build unix

package main

import (
	"os/exec"
	"syscall"
)

// leaveTerminal keeps a command from finding the terminal that the tests were started in.
func leaveTerminal(command *exec.Cmd) { command.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }
