// Reading the command line: flags before or after arguments, the last of a repeated flag winning.

package main

import (
	"slices"
	"strings"
)

func findSubcommand(name string) (subcommand, error) {
	var names []string
	for _, command := range subcommands() {
		names = append(names, command.name)
		if command.name == name {
			return command, nil
		}
	}
	if name == "process" || name == "daemon" {
		return subcommand{}, usageErrorf("this decree plans and does not execute, so it has no %s command; %s "+
			"0.1 runs specs", name, executor)
	}
	return subcommand{}, usageErrorf("unknown command %.60q%s; see decree help", name, didYouMean(name, names))
}

func run(c *console, words []string) error {
	if len(words) == 0 {
		return usageErrorf("name a command, such as decree plan; decree help lists them")
	}
	name := words[0]
	switch {
	case name == "-h" || name == "--help":
		name = "help"
	case name == "--version":
		name = "version"
	case strings.HasPrefix(name, "-"):
		return usageErrorf("%.60q comes before any command%s; see decree help", name,
			didYouMean(name, []string{"--help", "--version"}))
	}
	command, err := findSubcommand(name)
	if err != nil {
		return err
	}
	arguments, wantsHelp, err := command.parse(words[1:])
	switch {
	case err != nil:
		return err
	case wantsHelp:
		return printHelp(c, command.name)
	}
	return command.run(c, arguments)
}

type subcommand struct {
	name, arguments, summary, details string
	maxArguments                      int // -1 where the command judges them itself
	flags                             []commandFlag
	run                               func(c *console, arguments []string) error
}

// parse sets the flags, and returns the other words.
func (c subcommand) parse(words []string) (arguments []string, wantsHelp bool, err error) {
	for len(words) > 0 && err == nil {
		word := words[0]
		words = words[1:]
		switch {
		case word == "--":
			arguments, words = append(arguments, words...), nil
		case word == "-h" || word == "--help":
			return nil, true, nil
		case word == "-" || !strings.HasPrefix(word, "-"):
			arguments = append(arguments, word)
		default:
			words, err = c.parseFlag(word, words)
		}
	}
	if err == nil && c.maxArguments >= 0 && len(arguments) > c.maxArguments {
		err = usageErrorf("unexpected argument %.60q; see decree help %s", arguments[c.maxArguments], c.name)
	}
	return arguments, false, err
}

// parseFlag returns the words that it has not used.
func (c subcommand) parseFlag(word string, rest []string) ([]string, error) {
	name, value, attached := strings.Cut(word, "=")
	names := []string{"--help"}
	for _, f := range c.flags {
		names = append(names, "--"+f.name)
	}
	i := slices.Index(names[1:], name)
	if i < 0 && !slices.Contains(names, "-"+name) { // -mode is a slip for --mode, and not -m with a value
		i = slices.IndexFunc(c.flags, func(f commandFlag) bool { return f.short == word[1:2] })
		if i >= 0 {
			name, value, attached = word[:2], strings.TrimPrefix(word[2:], "="), len(word) > 2
		}
	}
	if i < 0 {
		return nil, usageErrorf("unknown flag %.60q%s; see decree help %s", name, didYouMean(name, names), c.name)
	}
	f := c.flags[i]
	switch optional := strings.HasPrefix(f.value, "["); {
	case f.value == "" && attached:
		return nil, usageErrorf("%s takes no value", name)
	case f.value == "" || attached:
	case len(rest) == 0 && !optional:
		return nil, usageErrorf("%s needs a value: %s %s", name, name, f.value)
	case !optional || len(rest) > 0 && c.mayBeID(rest[0]):
		value, rest = rest[0], rest[1:]
	}
	if err := f.set(value); err != nil {
		return nil, usageErrorf("%s %.60q: %v", name, value, err)
	}
	return rest, nil
}

// mayBeID tells a conversation's id, which starts with a digit, from an argument of the command's.
func (c subcommand) mayBeID(word string) bool {
	return leadingDigits(word) != "" || c.name == "ai" && !strings.HasPrefix(word, "-")
}

func (c subcommand) usage() string {
	usage := "decree " + c.name
	if c.flags != nil {
		usage += " [FLAGS]"
	}
	return strings.TrimSpace(usage + " " + c.arguments)
}

func (c subcommand) description() string {
	return strings.TrimSpace(strings.ToUpper(c.summary[:1]) + c.summary[1:] + ". " + c.details)
}

type commandFlag struct {
	name, short string
	value       string // what help calls it; in brackets if it is optional
	help        string
	set         func(value string) error
}

func (f commandFlag) usage() string {
	return strings.TrimSpace(enclosed("-", f.short, ", ") + "--" + f.name + " " + f.value)
}
