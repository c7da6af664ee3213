package main

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

type pseudoTerminal struct {
	master, slave *os.File
	opened        unix.Termios
}

func openPseudoTerminal(t testing.TB) *pseudoTerminal {
	master, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		t.Skipf("no pseudo-terminals: %v", err)
	}
	t.Cleanup(func() { master.Close() })
	must(t, unix.IoctlSetPointerInt(int(master.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetUint32(int(master.Fd()), unix.TIOCGPTN)
	must(t, err)
	slave, err := os.OpenFile(fmt.Sprintf("/dev/pts/%d", number), os.O_RDWR|unix.O_NOCTTY, 0)
	must(t, err)
	p := &pseudoTerminal{master: master, slave: slave}
	p.opened = p.modes(t)
	return p
}

func (p *pseudoTerminal) modes(t testing.TB) unix.Termios {
	modes, err := unix.IoctlGetTermios(int(p.master.Fd()), unix.TCGETS)
	must(t, err)
	return *modes
}

func (p *pseudoTerminal) isAsOpened(t testing.TB) bool { return p.modes(t) == p.opened }

func (p *pseudoTerminal) resize(t testing.TB, width, height int) {
	must(t, unix.IoctlSetWinsize(int(p.master.Fd()), unix.TIOCSWINSZ, &unix.Winsize{Col: uint16(width), Row: uint16(height)}))
}

func (p *pseudoTerminal) start(t testing.TB, command *exec.Cmd) {
	command.Stdout, command.Stderr = p.slave, p.slave
	if command.Stdin == nil {
		command.Stdin = p.slave
	}
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true, Ctty: 2}
	must(t, command.Start())
	p.slave.Close()
}

// waitUntilGone counts a zombie as gone: in a container, nothing may be there to reap it.
func waitUntilGone(t testing.TB, pid int) {
	t.Helper()
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid)); err != nil || strings.Contains(string(stat), ") Z ") {
			return
		}
	}
	t.Errorf("process %d is still running", pid)
}
