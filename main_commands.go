// The commands and their flags. Parsing, help, completion and the man page all read this table.

package main

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// options holds what any command's flags can set.
type options struct {
	planOptions
	prompt    string
	hasPrompt bool
	raw, json bool
	help      bool
	mapSize   *int // nil unless --map-size is given
	mapFiles  int
}

type subcommand struct {
	name, arguments, summary, details string
	maxArguments                      int // -1 where the command judges them itself
	flags                             []commandFlag
	run                               func(*console, *options) error
}

type commandFlag struct {
	name, short string
	value       string // what help calls it; in brackets if it is optional
	help        string
	set         func(o *options, value string) error
}

func switchFlag(name, help string, field func(*options) *bool) commandFlag {
	return commandFlag{name: name, help: help, set: func(o *options, _ string) error { *field(o) = true; return nil }}
}

func countFlag(name, help string, least, most int, field func(*options) *int) commandFlag {
	return commandFlag{name: name, value: "N", help: help, set: func(o *options, value string) error {
		count, err := strconv.Atoi(value)
		if *field(o) = count; err != nil || count < least || count > most {
			return fmt.Errorf("give a whole number from %d to %d", least, most)
		}
		return nil
	}}
}

func aiNames() []string { return append(agentNames(), embeddedAgent) }

func agentFlag(help string) commandFlag {
	return commandFlag{"agent", "", "NAME", help + ": " + strings.Join(aiNames(), ", "), func(o *options, name string) error {
		if o.agent = strings.ToLower(name); !slices.Contains(aiNames(), o.agent) {
			return fmt.Errorf("no such agent%s; the agents are: %s", didYouMean(name, aiNames()), strings.Join(aiNames(), ", "))
		}
		return nil
	}}
}

func resumeFlag(help string) commandFlag {
	return commandFlag{"resume", "", "[ID]", help, func(o *options, id string) error { o.resume = resumeOption{true, id}; return nil }}
}

func modelFlags() []commandFlag {
	const mostTokens, mostThreads = 1 << 24, 1024
	return []commandFlag{
		{"model", "", "FILE", "the embedded model, a GGUF file", func(o *options, path string) error { o.model.path = path; return nil }},
		countFlag("ctx", "its window, in tokens (default 8192)", smallestWindow, mostTokens, func(o *options) *int { return &o.model.window }),
		countFlag("max-tokens", "its longest reply (default a quarter of the window)", 1, mostTokens, func(o *options) *int { return &o.model.maxTokens }),
		{"temp", "", "X", "its temperature; 0 is greedy", func(o *options, value string) error {
			temperature, err := strconv.ParseFloat(value, 32)
			if o.model.temperature = new(float32(temperature)); err != nil || !(temperature >= 0) || math.IsInf(temperature, 0) {
				return errors.New("give a number of 0 or more, such as 0.7")
			}
			return nil
		}},
		{"seed", "", "N", "its random seed, to repeat a run", func(o *options, value string) error {
			seed, err := strconv.ParseUint(value, 10, 64)
			if o.model.seed = &seed; err != nil {
				return errors.New("give a whole number of 0 or more")
			}
			return nil
		}},
		countFlag("threads", "its threads (default the CPUs that decree may use)", 1, mostThreads, func(o *options) *int { return &o.model.threads }),
		switchFlag("stats", "end each of its replies with token counts and speeds", func(o *options) *bool { return &o.model.stats }),
		switchFlag("yes", "agree to new files and the model's download; never to a replacement", func(o *options) *bool { return &o.model.yes }),
	}
}

func planCommand() subcommand {
	return subcommand{
		name: "plan", arguments: "[PLAN] [REQUEST]", maxArguments: -1,
		summary: "plan with an AI that knows the project",
		details: "PLAN names a template; with none, pick one from a list. REQUEST is a file, or - for stdin. " +
			"decree seeds your agent with the planning prompt and then becomes it. With no agent, it runs the embedded model.",
		flags: append([]commandFlag{
			{"message", "m", "TEXT", "the request as text", func(o *options, text string) error { o.message, o.hasMessage = text, true; return nil }},
			{"mode", "", "PLAN", "another way to name the plan; the one argument is then REQUEST", func(o *options, name string) error { o.mode = name; return nil }},
			switchFlag("print-prompt", "write the prompt to stdout and stop", func(o *options) *bool { return &o.printPrompt }),
			switchFlag("list", "print the plans' names, one a line", func(o *options) *bool { return &o.list }),
			switchFlag("dry-run", "print the commands that would run, and stop", func(o *options) *bool { return &o.dryRun }),
			agentFlag("the AI, in place of the config's"),
			switchFlag("direct", "skip seeding: open the agent with the prompt as its first message", func(o *options) *bool { return &o.direct }),
			switchFlag("adaptive", "decree hosts: the AI asks, you answer, decree writes the files", func(o *options) *bool { return &o.adaptive }),
			switchFlag("no-tui", "numbered prompts and plain lines in place of arrow keys", func(o *options) *bool { return &o.noTUI }),
			switchFlag("force", "allow replacing progress.md", func(o *options) *bool { return &o.forced }),
			resumeFlag("go on with a hosted conversation (default the latest)"),
		}, modelFlags()...),
		run: func(c *console, o *options) error { return runPlan(c, o.planOptions) },
	}
}

func aiCommand() subcommand {
	return subcommand{
		name: "ai", summary: "talk to the embedded model",
		details: "In a terminal this is a conversation. With -p or piped stdin it answers once, with only the reply on stdout. " +
			"The default model, 1.3 GB, is downloaded on first use, after asking.",
		flags: append([]commandFlag{
			{"prompt", "p", "PROMPT", "answer this and stop", func(o *options, text string) error { o.prompt, o.hasPrompt = text, true; return nil }},
			resumeFlag("go on with a saved conversation (default the latest)"),
			switchFlag("raw", "continue the prompt with no chat template, and print the bytes generated", func(o *options) *bool { return &o.raw }),
		}, modelFlags()...),
		run: func(c *console, o *options) error {
			return runAI(c, aiOptions{o.model, o.prompt, o.hasPrompt, o.resume, o.raw})
		},
	}
}

func subcommands() []subcommand {
	return []subcommand{
		planCommand(),
		aiCommand(),
		mapCommand(),
		{
			name: "check", arguments: "[FILE...]", maxArguments: -1, summary: "check specs, inbox messages and progress.md, with no AI",
			details: "With no FILE it reads specs/, the inbox and progress.md. Findings go to stdout as file:line: problem. " +
				"An error, which an executor would fail on or misread, gives status 1; warnings give 0.",
			flags: []commandFlag{switchFlag("json", "print the findings as a JSON array", func(o *options) *bool { return &o.json })},
			run:   func(c *console, o *options) error { return runCheck(c, o.arguments, o.json) },
		},
		{
			name: "init", summary: "write a config and the built-in plans, for editing",
			details: "Nothing needs this. It writes .decree/config.yml, .decree/.gitignore, .decree/plans/ and specs/, and replaces nothing.",
			flags:   []commandFlag{agentFlag("the AI to name in the config")},
			run:     func(c *console, o *options) error { return runInit(c, o.agent) },
		},
		{
			name: "completion", arguments: "bash|zsh|fish", maxArguments: 1, summary: "print a shell's completion script",
			details: `In bash or zsh, add eval "$(decree completion SHELL)" to the shell's rc file; in fish, decree completion fish | source.`,
			run:     func(c *console, o *options) error { return printCompletion(c, strings.Join(o.arguments, "")) },
		},
		{
			name: "help", arguments: "[COMMAND]", maxArguments: 1, summary: "describe decree or one command",
			run: func(c *console, o *options) error { return printHelp(c, strings.Join(o.arguments, "")) },
		},
		{
			name: "version", summary: "print the version",
			run: func(c *console, _ *options) error { c.print("decree %s", version()); return nil },
		},
	}
}
