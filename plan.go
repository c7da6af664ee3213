// decree plan: choose the plan, the request and the AI, then print, hand off or host.

package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
)

const embeddedAgent = "embedded"

type planOptions struct {
	arguments                       []string
	mode, agent, message            string
	hasMessage                      bool
	printPrompt, list, dryRun       bool
	direct, adaptive, noTUI, forced bool
	resume                          resumeOption
	model                           modelOptions

	// underFlags reads the flags of a configured "decree ai ...", and lets this run's own override them.
	underFlags func(flags []string) (modelOptions, error)
}

// planner is one run of decree plan.
type planner struct {
	console  *console
	project  *project
	options  planOptions
	template planTemplate
	request  string
}

func runPlan(c *console, o planOptions) error {
	if err := o.validate(); err != nil {
		return err
	}
	c.plain = c.plain || o.noTUI
	p, err := openProject(c.warn)
	if err != nil {
		return err
	}
	if o.list {
		for _, name := range planNames(p.plans()) {
			c.print("%s", oneLine(name))
		}
		return nil
	}
	pl := &planner{console: c, project: p, options: o}
	name, source, err := pl.readArguments()
	if err != nil {
		return err
	}
	if o.resume.wanted {
		return pl.resume(name, source)
	}
	if err := pl.chooseTemplate(name); err != nil {
		return err
	}
	if err := pl.readRequest(source); err != nil {
		return err
	}
	if o.printPrompt {
		instructions := agentInstructions
		if o.adaptive {
			instructions = hostedInstructions
		}
		c.printExact(pl.prompt(instructions(pl.template.output), !o.adaptive).String())
		return nil
	}
	commands, err := pl.chooseAgent(o.agent)
	if err != nil {
		return err
	}
	_, embedded := commands.embeddedFlags()
	hasTerminal := source != "-" || o.dryRun || c.useTerminalForInput()
	switch {
	case embedded && o.direct:
		return usageErrorf("--direct opens an agent, and the AI here is the embedded model; drop it, or name one with --agent")
	case !hasTerminal && (!embedded && !o.adaptive || !o.model.yes):
		return usageErrorf("the request took stdin, and there is no terminal to go on with; use --print-prompt, or give the request with -m or a file")
	case embedded || o.adaptive:
		return pl.host(commands, newSession(p))
	}
	return pl.handOff(commands)
}

func (o planOptions) validate() error {
	switch {
	case o.direct && (o.adaptive || o.resume.wanted):
		return usageErrorf("--direct hands over to the agent, while --adaptive and --resume keep decree as the host; choose one")
	case o.resume.wanted && o.printPrompt:
		return usageErrorf("--resume goes on with a conversation, so there is no prompt to print; choose one")
	case len(o.arguments) > 2 || len(o.arguments) > 1 && o.mode != "":
		return usageErrorf("too many arguments; give a plan and a request file, or put the request in quotes after -m")
	}
	return nil
}

// readArguments tells the plan's name from the source of the request: a file, or "-".
func (pl *planner) readArguments() (name, source string, err error) {
	o := pl.options
	switch name = o.mode; {
	case len(o.arguments) == 2:
		name, source = o.arguments[0], o.arguments[1]
	case len(o.arguments) == 1 && name == "" && o.arguments[0] != "-":
		name = o.arguments[0]
		if _, unknown := pl.project.findPlan(name); unknown != nil {
			if info, err := os.Stat(name); err == nil && !info.IsDir() {
				name, source = "", name
			} else if strings.Contains(name, " ") {
				return "", "", fmt.Errorf("%w (to give a request as text, use -m)", unknown)
			} else if strings.ContainsAny(name, `./\`) {
				return "", "", fmt.Errorf("%w (and there is no such file to read a request from)", unknown)
			}
		}
	case len(o.arguments) == 1:
		source = o.arguments[0]
	}
	if source != "" && o.hasMessage {
		return "", "", usageErrorf("there are two requests, -m and %q; give one", source)
	}
	return name, source, nil
}

func (pl *planner) chooseTemplate(name string) error {
	p := pl.project
	plans, preferred := p.plans(), p.config.defaultPlan
	var plan planFile
	var err error
	switch {
	case name != "":
		plan, err = p.findPlan(name)
	case pl.console.interactive():
		plan, err = pl.selectPlan(plans)
	case !pl.options.printPrompt:
		err = usageErrorf("name a plan, since there is no terminal to pick one in; the plans are: %s", strings.Join(planNames(plans), ", "))
	case preferred.text != "":
		if plan, err = p.findPlan(preferred.text); err != nil {
			err = &fileError{p.config.file, preferred.line, err}
		}
	case len(plans) == 1:
		plan = plans[0]
	default:
		plan, err = p.findPlan("spec")
	}
	if err == nil {
		pl.template, err = p.loadPlan(plan)
	}
	return err
}

func (pl *planner) selectPlan(plans []planFile) (planFile, error) {
	choices := make([]choice, len(plans))
	inParallel(len(plans), func(i int) {
		template, err := pl.project.loadPlan(plans[i])
		if err != nil {
			template.description = err.Error()
		} else if template.description == "" {
			template.description = splitFrontmatter(template.text).title()
		}
		choices[i] = choice{plans[i].name, template.description}
	})
	start := indexFold(planNames(plans), cmp.Or(pl.project.config.defaultPlan.text, "spec"))
	chosen, err := pl.console.choose("Plan", choices, max(start, 0))
	return plans[chosen], err
}

// readRequest also takes a FIFO, which is how a shell passes <(command).
func (pl *planner) readRequest(source string) (err error) {
	if pl.request = pl.options.message; source == "" {
		return nil
	}
	pl.request, err = await(pl.console.ctx, func() (string, error) {
		if source == "-" {
			return readTextStream(pl.console.stdin, "stdin")
		}
		file, err := os.Open(source)
		if err != nil {
			return "", fmt.Errorf("%w; name a file that holds the request, or give it as text with -m", inFile(source, err))
		}
		defer file.Close()
		return readTextStream(file, source)
	})
	return err
}

func commandsFor(name string) agentCommands {
	if known := agentNamed(name); known != nil {
		return known.defaultCommands()
	}
	return agentCommands{planning: mustParseCommand("decree ai")}
}

// chooseAgent takes the named agent, else the config's, else the first that is installed.
func (pl *planner) chooseAgent(name string) (agentCommands, error) {
	if name != "" {
		return commandsFor(name), nil
	}
	configured, err := configuredCommands(pl.project.config)
	if err != nil || configured.planning != nil {
		return configured, err
	}
	found := installedAgent()
	if found == nil {
		pl.console.notify("decree: using the embedded model, since none of %s is on PATH", strings.Join(agentNames(), ", "))
		return commandsFor(embeddedAgent), nil
	}
	pl.console.notify("decree: using %s, found on PATH (--agent chooses another)", found.name)
	commands := found.defaultCommands()
	if configured.resume.call().agent == found {
		commands.resume = configured.resume
	}
	commands.interactive = configured.interactive
	return commands, nil
}

// resume goes on with the plan and the AI that a conversation began with.
func (pl *planner) resume(name, source string) error {
	if source != "" || pl.options.hasMessage {
		return usageErrorf("--resume takes no new request; resume, then say what to change")
	}
	p := pl.project
	s, err := loadSession(p, pl.options.resume.id, true)
	if err != nil {
		return err
	}
	if name != "" && s.plan != "" && !strings.EqualFold(name, s.plan) {
		return usageErrorf("conversation %s uses the plan %q, not %q; leave the name out", s.id, s.plan, name)
	}
	plan, err := p.findPlan(cmp.Or(s.plan, name, p.config.defaultPlan.text, "spec"))
	if err != nil && slices.Contains(outputs, s.output) { // the template is gone, but the prompt that held it is saved
		plan, err = planFile{name: builtinFor(s.output)}, nil
	}
	if err == nil {
		pl.template, err = p.loadPlan(plan)
	}
	if err != nil {
		return err
	}
	if slices.Contains(outputs, s.output) {
		pl.template.output = s.output
	}
	configured, err := configuredCommands(p.config)
	agent, saved := pl.options.agent, cmp.Or(s.agent, embeddedAgent)
	switch {
	case agent != "":
	case err != nil:
		return err
	case configured.planning != nil && configured.name() == saved:
		return pl.host(configured, s)
	case saved != embeddedAgent && agentNamed(saved) == nil:
		return errors.New("this conversation was held with " + saved + ", which commands.planning no longer runs; choose an AI with --agent")
	}
	return pl.host(commandsFor(cmp.Or(agent, saved)), s)
}

// name is what a saved conversation calls the AI.
func (c agentCommands) name() string {
	if _, embedded := c.embeddedFlags(); embedded {
		return embeddedAgent
	}
	return newHostedAgent(c.planning).name
}

// enterRoot moves to where agents start. Some of them trust $PWD over the real folder.
func (pl *planner) enterRoot() error {
	return cmp.Or(os.Chdir(pl.project.root), os.Setenv("PWD", pl.project.root))
}
