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

// Each command has options of its own, and its flags point into them.

func switchFlag(name string, field *bool, help string) commandFlag {
	return commandFlag{name: name, help: help, set: func(string) error {
		*field = true
		return nil
	}}
}

func textFlag(name, value string, field *string, help string) commandFlag {
	return commandFlag{name: name, value: value, help: help, set: func(text string) error {
		*field = text
		return nil
	}}
}

// nameFlag refuses an empty value, so that an unset variable does not switch off what the flag asks for.
func nameFlag(name, value string, field *string, help string) commandFlag {
	return commandFlag{name: name, value: value, help: help, set: func(text string) error {
		*field = text
		if text == "" || text[0] == '-' {
			return errors.New("give a " + value + "; a value cannot be empty, or start with a dash")
		}
		return nil
	}}
}

// filesFlag may be repeated.
func filesFlag(name string, field *[]string, help string) commandFlag {
	return commandFlag{name: name, value: "FILE", help: help, set: func(file string) error {
		*field = append(*field, file)
		if file == "" || strings.HasPrefix(file, "--") {
			return errors.New("give a file, a folder, or - for stdin")
		}
		return nil
	}}
}

func countFlag(name string, field *int, least, most int, help string) commandFlag {
	return commandFlag{name: name, value: "N", help: help, set: func(value string) (err error) {
		*field, err = strconv.Atoi(value)
		if err != nil || *field < least || *field > most {
			return fmt.Errorf("give a whole number from %d to %d", least, most)
		}
		return nil
	}}
}

// messageFlag leaves its field nil when it is not given.
func messageFlag(name, value string, field **string, help string) commandFlag {
	return commandFlag{name: name, short: name[:1], value: value, help: help, set: func(text string) error {
		*field = &text
		return nil
	}}
}

func agentFlag(field *string, help string, names []string) commandFlag {
	list := strings.Join(names, ", ")
	return commandFlag{name: "agent", value: "NAME", help: help + ": " + list, set: func(name string) error {
		*field = strings.ToLower(name)
		if !slices.Contains(names, *field) {
			return fmt.Errorf("no such agent%s; the agents are: %s", didYouMean(name, names), list)
		}
		return nil
	}}
}

func resumeFlag(field *resumeOption) commandFlag {
	const help = "go on with a saved conversation (default the latest)"
	return commandFlag{name: "resume", value: "[ID]", help: help, set: func(id string) error {
		*field = resumeOption{wanted: true, id: id}
		return nil
	}}
}

// mapSizeFlag leaves its field negative when it is not given, since 0 has a meaning.
func mapSizeFlag(field *int) commandFlag {
	*field = -1
	return countFlag("map-size", field, 0, maxMapSize,
		fmt.Sprintf("the size of the map of the code, in tokens (default %d); 0 for none", defaultMapSize))
}

const forceHelp = "allow replacing progress.md, or the spec being revised"

func modelFlags(o *modelOptions) []commandFlag {
	const mostTokens, mostThreads = 1 << 24, 1024
	setTemperature := func(value string) error {
		temperature, err := strconv.ParseFloat(value, 32)
		if err != nil || math.IsNaN(temperature) || temperature < 0 || math.IsInf(temperature, 0) {
			return errors.New("give a number of 0 or more, such as 0.7")
		}
		o.temperature = new(float32(temperature))
		return nil
	}
	setSeed := func(value string) error {
		seed, err := strconv.ParseUint(value, 10, 64)
		if err != nil {
			return errors.New("give a whole number of 0 or more")
		}
		o.seed = &seed
		return nil
	}
	return []commandFlag{
		textFlag("url", "URL", &o.url,
			"with --agent api, the server (default $OPENAI_BASE_URL); its key is $OPENAI_API_KEY"),
		textFlag("model", "FILE", &o.path, "the model: a GGUF file, a hub name such as hf:OWNER/REPO:Q4_K_M, or its "+
			"name on the server (default $DECREE_MODEL)"),
		countFlag("ctx", &o.window, smallestWindow, mostTokens,
			"the model's context, in tokens (default 8192, or the server's)"),
		countFlag("max-tokens", &o.maxTokens, 1, mostTokens, "the longest reply (default a quarter of the context)"),
		{name: "temp", value: "X", help: "the model's temperature; 0 is never random", set: setTemperature},
		{name: "seed", value: "N", help: "the model's random seed, to repeat a run", set: setSeed},
		countFlag("threads", &o.threads, 1, mostThreads, "the model's threads (default the CPUs that decree may use)"),
		switchFlag("stats", &o.stats, "end each reply with token counts and speeds"),
		switchFlag("yes", &o.yes, "write new files and download the model without asking"),
	}
}

// parseModelFlags reads the flags of a configured "decree ai ...".
func parseModelFlags(flags []string) (modelOptions, error) {
	var o aiOptions
	_, _, err := aiCommand(&o).parse(flags)
	if err == nil && (o.model.url != "" || o.agent == apiAgent) {
		err = errors.New("a project's config cannot choose a server; use --agent api and --url, or DECREE_AGENT and " +
			"OPENAI_BASE_URL")
	}
	return o.model, err
}

func planCommand(o *planOptions) subcommand {
	return subcommand{
		name: "plan", arguments: "[PLAN] [REQUEST]", maxArguments: -1,
		summary: "turn a request into a spec, with your agent, a model or no AI",
		details: "PLAN is the kind of plan; spec is the usual one, and with none you pick from a list. Give the " +
			"request with -m, as a file, or as - for stdin. decree sends your agent the planning prompt, then hands " +
			"it the terminal. With no agent, decree asks you a few questions and writes the spec itself.",
		flags: append([]commandFlag{
			messageFlag("message", "TEXT", &o.message, "the request as text"),
			textFlag("mode", "PLAN", &o.mode, "the kind of plan, as a flag in place of the first argument"),
			nameFlag("revise", "SPEC", &o.revise, "change a pending spec, named by its number or path"),
			switchFlag("print-prompt", &o.printPrompt, "write the prompt to stdout and stop"),
			switchFlag("one-shot", &o.oneShot, "with --print-prompt: ask for the files at once, for decree write"),
			switchFlag("list", &o.list, "print the plans' names, one a line"),
			switchFlag("dry-run", &o.dryRun, "print the commands that would run, and stop"),
			agentFlag(&o.agent, "the AI to use", aiNames()),
			switchFlag("direct", &o.direct, "open the agent at once, with the prompt as its first message"),
			switchFlag("adaptive", &o.adaptive, "stay in decree: the AI asks, you answer, decree writes the files"),
			switchFlag("no-tui", &o.noTUI, "numbered prompts and plain lines in place of arrow keys"),
			switchFlag("force", &o.forced, forceHelp),
			resumeFlag(&o.resume),
			mapSizeFlag(&o.mapSize),
		}, modelFlags(&o.model)...),
		run: inProject(func(c *console, p *project, arguments []string) error {
			return runPlan(c, p, *o, arguments, parseModelFlags)
		}),
	}
}

func aiCommand(o *aiOptions) subcommand {
	return subcommand{
		name: "ai", arguments: "[-]", maxArguments: 1, summary: "chat with the local model, or with one behind an API",
		details: "In a terminal this is a conversation. With -p or piped stdin it answers once, with only the reply " +
			"on stdout; - adds stdin to -p. The default model, 1.5 GB, is downloaded on first use, after asking.",
		flags: append([]commandFlag{
			messageFlag("prompt", "PROMPT", &o.prompt, "answer this and stop"),
			resumeFlag(&o.resume),
			switchFlag("raw", &o.raw, "continue the prompt with no chat template, and print the bytes generated"),
			agentFlag(&o.agent, "the kind of model", []string{embeddedAgent, apiAgent}),
		}, modelFlags(&o.model)...),
		run: inProject(o.run),
	}
}

// inProject gives a command the project around the current folder.
func inProject(run func(*console, *project, []string) error) func(*console, []string) error {
	return func(c *console, arguments []string) error {
		p, err := openProject(c.warn)
		if err != nil {
			return err
		}
		return run(c, p, arguments)
	}
}

func subcommands() []subcommand {
	return []subcommand{
		planCommand(&planOptions{}),
		writeCommand(&writeOptions{}),
		statusCommand(&statusOptions{}),
		checkCommand(&checkOptions{}),
		buildCommand(&buildOptions{}),
		verifyCommand(&verifyOptions{}),
		doneCommand(&markOptions{}),
		dropCommand(&markOptions{}),
		renumberCommand(),
		mapCommand(&mapOptions{}),
		aiCommand(&aiOptions{}),
		initCommand(&initOptions{}),
		{
			name: "completion", arguments: "bash|zsh|fish", maxArguments: 1,
			summary: "print a shell's completion script",
			details: `In bash or zsh, add eval "$(decree completion SHELL)" to the shell's rc file; ` +
				`in fish, decree completion fish | source.`,
			run: func(c *console, arguments []string) error { return printCompletion(c, strings.Join(arguments, "")) },
		},
		{
			name: "help", arguments: "[COMMAND]", maxArguments: 1, summary: "describe decree or one command",
			run: func(c *console, arguments []string) error { return printHelp(c, strings.Join(arguments, "")) },
		},
		{
			name: "version", summary: "print the version",
			run: func(c *console, _ []string) error {
				c.print("decree %s", version())
				return nil
			},
		},
	}
}
