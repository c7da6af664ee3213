// help and version.

package main

import (
	"math"
	"runtime/debug"
	"strings"
)

const (
	tagline      = "plan a change as a spec, then check that the change follows it"
	statusesHelp = "Exit status: 0 done, 1 failed, 2 wrong usage, 130 cancelled, else the agent's own."
	helpWidth    = 79
)

func printHelp(c *console, name string) error {
	paragraph := func(text string) {
		if text != "" {
			c.print("\n%s", strings.Join(wrap(text, helpWidth, math.MaxInt), "\n"))
		}
	}
	entry := func(column int, term, text string) {
		for _, line := range wrap(text, helpWidth-column-2, math.MaxInt) {
			c.print("  %-*s%s", column, term, line)
			term = ""
		}
	}
	if name == "" {
		c.print("decree: %s\n\nUsage: decree COMMAND [FLAGS] [ARGUMENTS]\n", tagline)
		for _, command := range subcommands() {
			entry(12, command.name, command.summary)
		}
		paragraph(`Start with: decree plan spec -m "What you want to change"`)
		paragraph(`"decree help COMMAND" lists a command's flags.`)
		paragraph(statusesHelp)
		return nil
	}
	command, err := findSubcommand(name)
	if err != nil {
		return err
	}
	c.print("Usage: %s", command.usage())
	paragraph(command.description())
	if command.flags != nil {
		c.print("")
	}
	for _, f := range command.flags {
		entry(21, f.usage(), f.help)
	}
	return nil
}

// version is the tag or commit that Go recorded in the binary.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
