// The one question before a program that the project names may run.

package main

import (
	"errors"
	"fmt"
	"io"
	"os"
)

const trustVariable = "DECREE_TRUST"

// askTrust returns nil if the commands in use may run. A question is about all of them, so that one answer serves
// every way of planning and building.
func askTrust(c *console, p *project, all, inUse agentCommands) error {
	record := trustRecordOf(p)
	needed := record.lacks(trustItems(p, inUse))
	if len(needed) == 0 {
		return nil
	}
	if os.Getenv(trustVariable) == "1" {
		for _, item := range needed {
			c.notify("decree: running %s", item.shown)
		}
		return nil
	}
	items := record.lacks(trustItems(p, all))
	question := "decree: " + visible(p.root) + " has commands or settings that can run programs as you:"
	for _, item := range items {
		question += "\n  " + item.shown
	}
	c.notify("%s", question)
	if !c.interactive() {
		return usageErrorf("there is no terminal to ask in; if you trust this project, set %s=1, or run this once "+
			"in a terminal", trustVariable)
	}
	agreed, err := c.confirm("Do you trust this project?")
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if !agreed {
		return errors.New("nothing was run; --print-prompt, and planning with --agent none, start no program")
	}
	if err := record.add(items); err != nil {
		c.warn(fmt.Errorf("your answer is not kept, so decree will ask again: %w", err))
	}
	return nil
}
