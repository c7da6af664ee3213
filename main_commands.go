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

// options holds what the flags of any command can set. Each command hands on only its own.
type options struct {
	arguments                          []string
	mode, agent, message, revise, base string
	hasMessage, help, skill, raw       bool
	printPrompt, oneShot, list, dryRun bool
	direct, adaptive, noTUI, forced    bool
	json, github, paths, strict, next  bool
	mapFiles                           int
	mapSize                            *int // nil unless --map-size is given
	resume                             resumeOption
	model                              modelOptions
}

func switchFlag(name, help string, field func(*options) *bool) commandFlag {
	return commandFlag{name: name, help: help, set: func(o *options, _ string) error {
		*field(o) = true
		return nil
	}}
}

func textFlag(name, value, help string, field func(*options) *string) commandFlag {
	return commandFlag{name: name, value: value, help: help, set: func(o *options, text string) error {
		*field(o) = text
		return nil
	}}
}

func countFlag(name, help string, least, most int, field func(*options) *int) commandFlag {
	return commandFlag{name: name, value: "N", help: help, set: func(o *options, value string) error {
		count, err := strconv.Atoi(value)
		if err != nil || count < least || count > most {
			return fmt.Errorf("give a whole number from %d to %d", least, most)
		}
		*field(o) = count
		return nil
	}}
}

func messageFlag(name, value, help string) commandFlag {
	return commandFlag{name: name, short: name[:1], value: value, help: help, set: func(o *options, text string) error {
		o.message, o.hasMessage = text, true
		return nil
	}}
}

func agentFlag(help string, names []string) commandFlag {
	return commandFlag{name: "agent", value: "NAME", help: help + ": " + strings.Join(names, ", "),
		set: func(o *options, name string) error {
			o.agent = strings.ToLower(name)
			if !slices.Contains(names, o.agent) {
				return fmt.Errorf("no such agent%s; the agents are: %s", didYouMean(name, names),
					strings.Join(names, ", "))
			}
			return nil
		}}
}

func resumeFlag(help string) commandFlag {
	return commandFlag{name: "resume", value: "[ID]", help: help, set: func(o *options, id string) error {
		o.resume = resumeOption{wanted: true, id: id}
		return nil
	}}
}

func reviseFlag(help string) commandFlag {
	return commandFlag{name: "revise", value: "SPEC", help: help, set: func(o *options, spec string) error {
		o.revise = spec
		if spec == "" { // as from "$(decree status --next)" with nothing pending
			return errors.New("name a spec by its number or path")
		}
		return nil
	}}
}

func jsonFlag(help string) commandFlag {
	return switchFlag("json", help, func(o *options) *bool { return &o.json })
}

func githubFlag() commandFlag {
	return switchFlag("github", "print the findings as GitHub Actions annotations",
		func(o *options) *bool { return &o.github })
}

func baseFlag(help string) commandFlag {
	return commandFlag{name: "base", value: "REV", help: help, set: func(o *options, base string) error {
		o.base = base
		if base == "" || base[0] == '-' { // an unset variable must not switch the gate off
			return errors.New("give a branch or a commit")
		}
		return nil
	}}
}

func strictFlag(help string) commandFlag {
	return switchFlag("strict", help, func(o *options) *bool { return &o.strict })
}

func printPromptFlag(help string) commandFlag {
	return switchFlag("print-prompt", help, func(o *options) *bool { return &o.printPrompt })
}

func dryRunFlag(help string) commandFlag {
	return switchFlag("dry-run", help, func(o *options) *bool { return &o.dryRun })
}

func forceFlag() commandFlag {
	return switchFlag("force", "allow replacing progress.md, or the spec being revised",
		func(o *options) *bool { return &o.forced })
}

func setTemperature(o *options, value string) error {
	temperature, err := strconv.ParseFloat(value, 32)
	if err != nil || math.IsNaN(temperature) || temperature < 0 || math.IsInf(temperature, 0) {
		return errors.New("give a number of 0 or more, such as 0.7")
	}
	o.model.temperature = new(float32(temperature))
	return nil
}

func setSeed(o *options, value string) error {
	seed, err := strconv.ParseUint(value, 10, 64)
	if err != nil {
		return errors.New("give a whole number of 0 or more")
	}
	o.model.seed = &seed
	return nil
}

func modelFlags() []commandFlag {
	const mostTokens, mostThreads = 1 << 24, 1024
	return []commandFlag{
		textFlag("url", "URL", "with --agent api, the server (default $OPENAI_BASE_URL); its key is $OPENAI_API_KEY",
			func(o *options) *string { return &o.model.url }),
		textFlag("model", "FILE", "the model: a GGUF file, a hub name such as hf:OWNER/REPO:Q4_K_M, or its name on "+
			"the server (default $DECREE_MODEL)", func(o *options) *string { return &o.model.path }),
		countFlag("ctx", "the model's context, in tokens (default 8192, or the server's)", smallestWindow, mostTokens,
			func(o *options) *int { return &o.model.window }),
		countFlag("max-tokens", "the longest reply (default a quarter of the context)", 1, mostTokens,
			func(o *options) *int { return &o.model.maxTokens }),
		{name: "temp", value: "X", help: "the model's temperature; 0 is never random", set: setTemperature},
		{name: "seed", value: "N", help: "the model's random seed, to repeat a run", set: setSeed},
		countFlag("threads", "the model's threads (default the CPUs that decree may use)", 1, mostThreads,
			func(o *options) *int { return &o.model.threads }),
		switchFlag("stats", "end each reply with token counts and speeds",
			func(o *options) *bool { return &o.model.stats }),
		switchFlag("yes", "write new files and download the model without asking",
			func(o *options) *bool { return &o.model.yes }),
	}
}

// parseModelFlags reads the flags of a configured "decree ai ...".
func parseModelFlags(flags []string) (modelOptions, error) {
	o := &options{}
	err := aiCommand().parse(o, flags)
	if err == nil && (o.model.url != "" || o.agent == apiAgent) {
		err = errors.New("a project's config cannot choose a server; use --agent api and --url, or DECREE_AGENT and " +
			"OPENAI_BASE_URL")
	}
	return o.model, err
}

func planCommand() subcommand {
	return subcommand{
		name: "plan", arguments: "[PLAN] [REQUEST]", maxArguments: -1,
		summary: "turn a request into a spec, with your agent, a model or no AI",
		details: "PLAN is the kind of plan; spec is the usual one, and with none you pick from a list. Give the " +
			"request with -m, as a file, or as - for stdin. decree sends your agent the planning prompt, then hands " +
			"it the terminal. With no agent, decree asks you a few questions and writes the spec itself.",
		flags: append([]commandFlag{
			messageFlag("message", "TEXT", "the request as text"),
			textFlag("mode", "PLAN", "another way to name the plan; the one argument is then REQUEST",
				func(o *options) *string { return &o.mode }),
			reviseFlag("change a pending spec, named by its number or path"),
			printPromptFlag("write the prompt to stdout and stop"),
			switchFlag("one-shot", "with --print-prompt: have the AI reply with the files, for decree write",
				func(o *options) *bool { return &o.oneShot }),
			switchFlag("list", "print the plans' names, one a line", func(o *options) *bool { return &o.list }),
			dryRunFlag("print the commands that would run, and stop"),
			agentFlag("the AI to use", aiNames()),
			switchFlag("direct", "open the agent at once, with the prompt as its first message",
				func(o *options) *bool { return &o.direct }),
			switchFlag("adaptive", "stay in decree: the AI asks, you answer, decree writes the files",
				func(o *options) *bool { return &o.adaptive }),
			switchFlag("no-tui", "numbered prompts and plain lines in place of arrow keys",
				func(o *options) *bool { return &o.noTUI }),
			forceFlag(),
			resumeFlag("go on with a saved conversation (default the latest)"),
			mapSizeFlag(),
		}, modelFlags()...),
		run: func(c *console, o *options) error {
			c.plain = c.plain || o.noTUI
			return runPlan(c, planOptions{
				arguments: o.arguments, mode: o.mode, agent: o.agent, message: o.message, hasMessage: o.hasMessage,
				revise: o.revise, printPrompt: o.printPrompt, oneShot: o.oneShot, list: o.list, dryRun: o.dryRun,
				direct: o.direct, adaptive: o.adaptive, forced: o.forced, mapSize: o.mapSize, resume: o.resume,
				model: o.model,
			}, parseModelFlags)
		},
	}
}

func aiCommand() subcommand {
	return subcommand{
		name: "ai", arguments: "[-]", maxArguments: 1, summary: "chat with the local model, or with one behind an API",
		details: "In a terminal this is a conversation. With -p or piped stdin it answers once, with only the reply " +
			"on stdout; - adds stdin to -p. " +
			"The default model, 1.5 GB, is downloaded on first use, after asking.",
		flags: append([]commandFlag{
			messageFlag("prompt", "PROMPT", "answer this and stop"),
			resumeFlag("go on with a saved conversation (default the latest)"),
			switchFlag("raw", "continue the prompt with no chat template, and print the bytes generated",
				func(o *options) *bool { return &o.raw }),
			agentFlag("the kind of model", []string{embeddedAgent, apiAgent}),
		}, modelFlags()...),
		run: func(c *console, o *options) error {
			if len(o.arguments) > 0 && o.arguments[0] != "-" {
				return usageErrorf("unexpected argument %.60q; give a prompt with -p", o.arguments[0])
			}
			return runAI(c, aiOptions{
				model: o.model, agent: o.agent, prompt: o.message, hasPrompt: o.hasMessage,
				addStdin: len(o.arguments) > 0, resume: o.resume, raw: o.raw,
			})
		},
	}
}

func subcommands() []subcommand {
	return []subcommand{
		planCommand(),
		{
			name: "write", arguments: "[PLAN] [REPLY]", maxArguments: 2, summary: "turn an AI's reply into plan files",
			details: "REPLY is a file; with none, stdin is read. decree checks the files, shows them, asks, and " +
				"prints the paths written. " +
				"For example: decree plan spec -m TEXT --print-prompt --one-shot | llm | decree write --yes",
			flags: []commandFlag{
				reviseFlag("the reply is a new version of this spec"),
				switchFlag("yes", "write new files without asking; replacing one also needs --force",
					func(o *options) *bool { return &o.model.yes }),
				forceFlag(),
				dryRunFlag("show the files and print their paths, but write nothing"),
			},
			run: runWrite,
		},
		statusCommand(),
		checkCommand(),
		buildCommand(),
		verifyCommand(),
		doneCommand(),
		dropCommand(),
		renumberCommand(),
		mapCommand(),
		aiCommand(),
		initCommand(),
		{
			name: "completion", arguments: "bash|zsh|fish", maxArguments: 1,
			summary: "print a shell's completion script",
			details: `In bash or zsh, add eval "$(decree completion SHELL)" to the shell's rc file; ` +
				`in fish, decree completion fish | source.`,
			run: func(c *console, o *options) error { return printCompletion(c, strings.Join(o.arguments, "")) },
		},
		{
			name: "help", arguments: "[COMMAND]", maxArguments: 1, summary: "describe decree or one command",
			run: func(c *console, o *options) error { return printHelp(c, strings.Join(o.arguments, "")) },
		},
		{
			name: "version", summary: "print the version",
			run: func(c *console, _ *options) error {
				c.print("decree %s", version())
				return nil
			},
		},
	}
}
