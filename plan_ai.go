// Choosing the AI, and saying which of its commands come from the project.

package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
)

// chosenAI is the AI that a run plans with.
type chosenAI struct {
	name       string        // as a saved conversation calls it
	commands   agentCommands // of an agent
	configured bool          // some of the commands are the project's own
}

func aiNames() []string { return append(agentNames(), embeddedAgent, apiAgent) }

func namedAI(name string) chosenAI {
	if known := agentNamed(name); known != nil {
		return chosenAI{name: name, commands: known.defaultCommands()}
	}
	return chosenAI{name: name}
}

func configuredAI(commands agentCommands) chosenAI {
	if _, embedded := commands.embeddedFlags(); embedded {
		return chosenAI{name: embeddedAgent, commands: commands}
	}
	name := newHostedAgent(commands.planning).name
	if name == embeddedAgent || name == apiAgent { // a program that only has the name
		name = "./" + name
	}
	return chosenAI{name: name, commands: commands, configured: true}
}

func (a chosenAI) isModel() bool { return a.name == embeddedAgent || a.name == apiAgent }

// withConfiguredFlags puts the run's model flags over those of a configured "decree ai ...".
func (a chosenAI) withConfiguredFlags(p *project, o modelOptions, parse func([]string) (modelOptions, error)) (modelOptions, error) {
	flags, _ := a.commands.embeddedFlags()
	configured, err := parse(flags)
	if err != nil {
		return o, errorAt(p.config.file, p.config.planning.line, "%v", err)
	}
	if configured.path != "" && !isHubName(configured.path) {
		configured.path = p.resolvePath(configured.path)
	}
	if os.Getenv("DECREE_MODEL") != "" {
		configured.path = ""
	}
	return o.over(configured), nil
}

// announce says, before they run, which commands come from the project.
func (a chosenAI) announce(c *console, p *project, hosted bool) {
	if !a.configured {
		return
	}
	lines := describeCommands(p.config)
	if hosted {
		lines = describeCommands(config{file: p.config.file, planning: p.config.planning})
	}
	for _, line := range lines {
		c.notify("decree: running %s", line)
	}
}

// describeCommands has a line for each command that a config can have decree run.
func describeCommands(c config) []string {
	commands, _ := configuredCommands(c)
	if _, embedded := commands.embeddedFlags(); embedded {
		return nil
	}
	var lines []string
	for i, command := range []setting{c.planning, c.planningContinue, c.planningInteractive} {
		key := []string{"planning", "planning_continue", "planning_interactive"}[i]
		if command.text != "" {
			visible := strings.Trim(fmt.Sprintf("%q", command.text), `"`) // no character of it can hide another
			lines = append(lines, fmt.Sprintf("commands.%s of %s: %s", key, c.file, strings.ReplaceAll(visible, `\"`, `"`)))
		}
	}
	return lines
}

// chooseAI takes the named AI, else that of a resumed conversation, DECREE_AGENT or the config, else the first that is installed.
func chooseAI(c *console, p *project, name string, resumed *session) (chosenAI, error) {
	if name != "" {
		return namedAI(name), nil
	}
	saved := ""
	if resumed != nil {
		saved = cmp.Or(resumed.agent, embeddedAgent)
	}
	if preferred := strings.ToLower(os.Getenv("DECREE_AGENT")); preferred != "" {
		if !slices.Contains(aiNames(), preferred) {
			return chosenAI{}, usageErrorf("DECREE_AGENT is %.40q%s; the agents are: %s", preferred, didYouMean(preferred, aiNames()), strings.Join(aiNames(), ", "))
		}
		if slices.Contains(aiNames(), saved) {
			preferred = saved
		}
		return namedAI(preferred), nil
	}
	commands, err := configuredCommands(p.config)
	switch {
	case err != nil:
		return chosenAI{}, err
	case commands.planning != nil && (saved == "" || configuredAI(commands).name == saved):
		return configuredAI(commands), nil
	case slices.Contains(aiNames(), saved):
		return namedAI(saved), nil
	case saved != "":
		return chosenAI{}, errors.New("this conversation was held with " + saved + ", which commands.planning no longer runs; choose an AI with --agent")
	}
	return usualAI(c, p.config, commands), nil
}

// usualAI is the agent that the executor's config names, else the first on PATH, else the embedded model.
func usualAI(c *console, settings config, commands agentCommands) chosenAI {
	executors, _ := parseCommand(settings.aiInteractive) // only the agent's name is taken, and none of the command
	found, reason := executors.call().agent, "named by commands.ai_interactive"
	if found == nil {
		found, reason = installedAgent(), "found on PATH"
	}
	if found == nil {
		c.notify("decree: using the embedded model, since none of %s is on PATH", strings.Join(agentNames(), ", "))
		return namedAI(embeddedAgent)
	}
	c.notify("decree: using %s, %s (--agent chooses another)", found.name, reason)
	ai := namedAI(found.name)
	if commands.resume.call().agent == found {
		ai.commands.resume, ai.configured = commands.resume, true
	}
	if commands.interactive != nil {
		ai.commands.interactive, ai.configured = commands.interactive, true
	}
	return ai
}

// enterRoot moves to where agents start. Some of them trust $PWD over the real folder.
func enterRoot(p *project) error { return cmp.Or(os.Chdir(p.root), os.Setenv("PWD", p.root)) }
