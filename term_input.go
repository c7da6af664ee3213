// Plain lines from stdin, which may be a pipe.

package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"
)

// useTerminalForInput replaces a stdin that has been read to its end.
func (c *console) useTerminalForInput() bool {
	if c.interactive() {
		return true
	}
	terminal, ok := openTerminalInput(c.stderr)
	if ok {
		c.stdin, c.lines = terminal, nil
	}
	return ok
}

const maxLineSize = 16 << 20

// readLine prompts and reads one line of stdin with no editing. Its end is io.EOF.
func (c *console) readLine(prompt string) (string, error) {
	if c.lines == nil {
		c.lines = bufio.NewReader(c.stdin)
	}
	c.endLine()
	c.write(c.stderr, printable(prompt))
	line, err := await(c.ctx, func() (string, error) {
		var line []byte
		for {
			part, err := c.lines.ReadSlice('\n')
			if line = append(line, part...); len(line) > maxLineSize {
				return "", fmt.Errorf("a line of stdin is longer than the limit of %d MiB; shorten it", maxLineSize>>20)
			} else if !errors.Is(err, bufio.ErrBufferFull) {
				return string(line), err
			}
		}
	})
	if err == nil && c.interactive() && isTerminal(c.stderr) {
		c.mu.Lock()
		c.midLine = nil // the terminal echoed the newline
		c.mu.Unlock()
	}
	c.endLine()
	if errors.Is(err, io.EOF) && line != "" {
		err = nil
	}
	return strings.ToValidUTF8(strings.TrimPrefix(strings.TrimRight(line, "\r\n"), "\uFEFF"), "\uFFFD"), err
}

// confirm asks a question whose default answer is no.
func (c *console) confirm(question string) (bool, error) {
	for {
		line, err := c.readLine(question + " [y/N] ")
		switch answer := strings.ToLower(strings.TrimSpace(line)); {
		case err != nil:
			return false, err
		case answer == "y" || answer == "yes":
			return true, nil
		case answer == "n" || answer == "no" || answer == "":
			return false, nil
		}
		c.notify("Please answer y or n.")
	}
}
