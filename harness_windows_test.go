package main

import "os/exec"

func leaveTerminal(*exec.Cmd) {}
