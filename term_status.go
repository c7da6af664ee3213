// The status line: progress that shows on a terminal and leaves no trace.

package main

import (
	"fmt"
	"sync"
	"time"
)

// setStatus shows a passing line on a terminal, until the next write or the next status.
func (c *console) setStatus(text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.status = text
	c.drawStatus(text)
}

func (c *console) canDraw() bool { return !c.plain && isTerminal(c.stderr) && enableEscapes(c.stderr) }

func (c *console) drawStatus(text string) {
	if text == "" {
		c.eraseStatus()
	} else if c.canDraw() && (c.midLine == nil || !isTerminal(c.midLine)) {
		width, _ := terminalSize(c.stderr)
		_, _ = c.stderr.WriteString("\r" + styled(styleDim, truncate(oneLine(text), width-1)) + "\x1b[K")
		c.statusSeen = true
	}
}

func (c *console) eraseStatus() {
	if c.statusSeen {
		_, _ = c.stderr.WriteString("\r\x1b[K")
		c.statusSeen = false
	}
}

// working shows a spinner and the time so far, until stop is called.
func (c *console) working(text string) (stop func()) {
	if !c.canDraw() {
		c.notify("decree: %s", text)
		return func() {}
	}
	c.setStatus(text)
	start, done := time.Now(), make(chan struct{})
	var spinner sync.WaitGroup
	spinner.Go(func() {
		for frame := 0; ; frame++ {
			select {
			case <-done:
				return
			case <-time.After(150 * time.Millisecond):
				c.mu.Lock()
				c.drawStatus(fmt.Sprintf("%c %ds %s", `|/-\`[frame%4], time.Since(start)/time.Second, c.status))
				c.mu.Unlock()
			}
		}
	})
	return func() {
		close(done)
		spinner.Wait()
		c.setStatus("")
	}
}
