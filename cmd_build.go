// decree build.

package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

type buildOptions struct {
	agent               string
	printPrompt, dryRun bool
	mapSize             int
}

func buildCommand(o *buildOptions) subcommand {
	return subcommand{
		name: "build", arguments: "[SPEC]", maxArguments: 1, summary: "open your agent on a spec, to build it",
		details: "SPEC is a number, or the path of a spec, an inbox message or a progress.md. With none, decree " +
			"takes the next spec. The agent gets the spec and its code, and keeps its own permissions.",
		flags: []commandFlag{
			agentFlag(&o.agent, "the agent to use", agentNames()),
			switchFlag("print-prompt", &o.printPrompt, "write the prompt to stdout and stop"),
			switchFlag("dry-run", &o.dryRun, "print the command that would run, and stop"),
			mapSizeFlag(&o.mapSize),
		},
		run: inProject(o.run),
	}
}

// specOrNext takes at most one name.
func specOrNext(p *project, given []string) (*spec, error) {
	if len(given) > 0 && isOtherPlan(p.findFile(given[0])) {
		s := readSpec(p, p.findFile(given[0]))
		return s, s.problem
	}
	if len(given) > 0 {
		return findSpec(p, given[0])
	}
	s := p.specs().next()
	if s == nil {
		return nil, errors.New("no spec is ready to build; name one, or see decree status")
	}
	return s, s.problem
}

func (o *buildOptions) run(c *console, p *project, arguments []string) error {
	s, err := specOrNext(p, arguments)
	if err != nil {
		return err
	}
	if !s.isPending() {
		return errorAt(s.name, 0, "is %s, and only a pending spec is built; decree status lists those", s.state)
	}
	r := &report{file: s.name}
	s.warnOfDependencies(c.warn)
	p.specs().checkDependencies(r, s)
	if i := slices.IndexFunc(r.findings, finding.isError); i >= 0 {
		return errors.New(r.findings[i].String())
	}
	if specs, unknown := p.specs().waitsFor(s); specs != nil || unknown != nil {
		return errorAt(s.name, 0, "waits for %s; finish that first with decree done, or take it out of %s",
			strings.Join(append(specs, unknown...), ", "), dependsKey)
	}
	prompt := buildPrompt(c.ctx, p, s) + builderMap(newJob(c, p, o.mapSize), s)
	if o.printPrompt {
		c.printExact(prompt)
		return nil
	}
	ai, err := chooseAI(p, o.agent, nil, modelOptions{})
	if err != nil {
		return err
	}
	if !ai.isProgram() {
		return fmt.Errorf("building needs an agent that can edit files; name one with --agent, make the change "+
			"yourself, or give the text of decree build %s --print-prompt to any AI tool", specArgument(p, s.name))
	}
	c.write(c.stderr, ai.notice)
	l, err := newLauncher(c, p, ai, prompt, o.dryRun)
	if err != nil {
		return err
	}
	return l.openDirectly()
}

// builderMap is the decisions that bear on a spec's files, and their code.
func builderMap(j job, s *spec) string {
	if j.mapSize == 0 {
		return ""
	}
	code := j.codeFor(s.title() + "\n" + s.body)
	return code.decisionsForBuilding(j.ctx, s).render(buildingAdvice, j.mapSize/2, nil) +
		enclosedLines("\n"+codeHeading, code.specCode(j.ctx, s, j.mapSize))
}
