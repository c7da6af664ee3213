// decree plan: choose the plan, the request and the AI, then print, hand off or host.

package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
)

type planOptions struct {
	message                            *string
	mode, agent, revise                string
	printPrompt, oneShot, list, dryRun bool
	direct, adaptive, forced, noTUI    bool
	mapSize                            int
	resume                             resumeOption
	model                              modelOptions
}

func (o planOptions) validate(arguments []string) error {
	switch {
	case o.direct && (o.adaptive || o.resume.wanted):
		return usageErrorf("--direct hands over to the agent, while --adaptive and --resume keep decree as the " +
			"host; choose one")
	case o.resume.wanted && o.printPrompt:
		return usageErrorf("--resume goes on with a conversation, so there is no prompt to print; choose one")
	case o.resume.wanted && o.revise != "":
		return usageErrorf("--resume goes on with a conversation, which knows what it revises; choose one")
	case o.oneShot && (!o.printPrompt || o.adaptive):
		return usageErrorf("--one-shot changes the printed prompt; add --print-prompt, and leave out --adaptive")
	case len(arguments) > 2 || len(arguments) > 1 && o.mode != "":
		return usageErrorf("too many arguments; give a plan and a request file, or put the request in quotes after -m")
	}
	return nil
}

// job is what is being planned. Every way of planning starts from it.
type job struct {
	ctx        context.Context
	project    *project
	template   planTemplate
	request    string
	goal       goal
	tree       func() *codeTree
	mapSize    int
	first      int64              // the number that the prompt gave as the next free one
	isReplayed bool               // this run has not seen the prompt, so first may be too high
	ranked     map[string]codeMap // by request
}

func newJob(c *console, p *project, mapSize int) job {
	return job{ctx: c.ctx, project: p, goal: newFiles{}, tree: lazyTree(c.ctx, p),
		mapSize: chooseMapSize(mapSize, p.config), ranked: map[string]codeMap{}}
}

// codeFor is empty where the map is turned off.
func (j job) codeFor(request string) codeMap {
	if _, isKnown := j.ranked[request]; !isKnown && j.mapSize > 0 {
		j.ranked[request] = rankCode(j.ctx, j.tree(), request)
	}
	return j.ranked[request]
}

// decisionsFor leaves out a spec under revision.
func (j job) decisionsFor(request string) decisions {
	return j.codeFor(request).decisionsFor(j.ctx, j.goal.wording(j).revised)
}

func (j job) firstNumber() int64 { return j.project.specs().nextNumber().value }

// runPlan takes the parser of model flags, for those of a configured "decree ai ...".
func runPlan(c *console, p *project, o planOptions, arguments []string,
	parseModelFlags func([]string) (modelOptions, error)) error {
	if err := o.validate(arguments); err != nil {
		return err
	}
	c.plain = c.plain || o.noTUI
	if o.list {
		for _, name := range planNames(listPlans(p)) {
			c.print("%s", oneLine(name))
		}
		return nil
	}
	if o.mode == "" && len(arguments) == 1 && isRequestText(p, arguments[0]) {
		if o.message != nil {
			return usageErrorf("there are two requests, -m and %.60q; give one", arguments[0])
		}
		o.message, arguments = &arguments[0], nil
	}
	name, source, err := splitArguments(p, o.mode, arguments, "request")
	if err != nil {
		return err
	}
	j := newJob(c, p, o.mapSize)
	var s *session
	if o.resume.wanted {
		if source != "" || o.message != nil {
			return usageErrorf("--resume takes no new request; resume, then say what to change")
		}
		j, s, err = resumeJob(j, o.resume.id, name)
	} else {
		j, err = startJob(c, j, o, name, source)
	}
	if err != nil {
		return err
	}
	if o.printPrompt {
		if source != "-" {
			warnOfUnreadStdin(c)
		}
		c.printExact(newBrief(j, printedFor(o)).String())
		return nil
	}
	ai, err := chooseAI(p, o.agent, s, o.model)
	if err != nil {
		return err
	}
	c.write(c.stderr, ai.notice)
	o.model, err = ai.withConfiguredFlags(p, o.model, parseModelFlags)
	if err != nil {
		return err
	}
	hosted := !ai.isProgram() || o.adaptive || s != nil
	hasTerminal := source != "-" || o.dryRun || c.useTerminalForInput()
	unattended := hosted && o.model.yes
	switch {
	case !ai.isProgram() && o.direct:
		return usageErrorf("--direct opens an agent, and the AI here is %s; drop it, or name one "+
			"with --agent", ai.name)
	case ai.name != apiAgent && o.model.url != "":
		return usageErrorf("--url names a server, and the AI here is %s; add --agent api", ai.name)
	case !hasTerminal && !unattended:
		return usageErrorf("the request took stdin, and there is no terminal to go on with; use --print-prompt, or " +
			"give the request with -m or a file")
	case !hosted:
		return handOff(c, j, ai, o, source != "-")
	case source != "-" && s == nil && o.model.yes && !o.adaptive:
		warnOfUnreadStdin(c)
	}
	return hostPlan(c, j, ai, cmp.Or(s, newSession(p)), o)
}

func printedFor(o planOptions) audience {
	switch {
	case o.oneShot:
		return oneShotReader
	case o.adaptive:
		return hostedAgentReader
	}
	return writingAgent
}

// isRequestText reports whether a lone argument has a space, and names neither a plan nor a file.
func isRequestText(p *project, argument string) bool {
	_, unknown := findPlan(p, argument)
	_, noFile := os.Stat(argument)
	return strings.ContainsAny(argument, " \n") && unknown != nil && noFile != nil
}

// splitArguments tells the plan's name from the source of a text: a file, or "-". what names that text in errors.
func splitArguments(p *project, mode string, arguments []string, what string) (name, source string, err error) {
	switch {
	case len(arguments) == 0:
		return mode, "", nil
	case len(arguments) == 2:
		return arguments[0], arguments[1], nil
	case mode != "" || arguments[0] == "-":
		return mode, arguments[0], nil
	}
	name = arguments[0]
	_, unknown := findPlan(p, name)
	info, err := os.Stat(name)
	switch {
	case unknown == nil:
	case err == nil && !info.IsDir():
		return "", name, nil
	case strings.ContainsAny(name, `./\`):
		return "", "", fmt.Errorf("%w (and there is no such file to read a %s from)", unknown, what)
	}
	return name, "", nil
}

// readRequest joins the text of -m and that of a file or stdin.
func readRequest(c *console, message *string, source string) (string, error) {
	text := *cmp.Or(message, new(""))
	switch {
	case source == "":
		return text, nil
	case source == "-":
		return withStdin(c, text)
	case message != nil:
		return "", usageErrorf("there are two requests, -m and %q; give one", source)
	}
	return readNamedFile(c, source, "name a file that holds the request, or give it as text with -m")
}

// readNamedFile also takes a FIFO, which is how a shell passes <(command).
func readNamedFile(c *console, name, remedy string) (string, error) {
	return await(c.ctx, func() (string, error) {
		file, err := os.Open(name)
		if err != nil {
			return "", fmt.Errorf("%w; %s", inFile(name, err), remedy)
		}
		defer file.Close()
		return readTextStream(file, name)
	})
}

func startJob(c *console, j job, o planOptions, name, source string) (_ job, err error) {
	var revised *revision
	if o.revise != "" {
		revised, j.template, err = openRevision(j.project, o.revise, name)
		j.goal = revised
	} else {
		j.template, err = chooseTemplate(c, j.project, name, o)
	}
	if err != nil {
		return j, err
	}
	j.request, err = readRequest(c, o.message, source)
	if o.revise != "" && strings.TrimSpace(j.request) == "" {
		revised.findMoved(j)
		j.request = revised.driftRequest()
	}
	if err == nil && o.oneShot && strings.TrimSpace(j.request) == "" {
		err = usageErrorf("--one-shot leaves no room to ask, so it needs a request; give one with -m or a file")
	}
	return j, err
}

func chooseTemplate(c *console, p *project, name string, o planOptions) (planTemplate, error) {
	var plan planFile
	var err error
	switch {
	case name != "":
		plan, err = findPlan(p, name)
	case c.interactive():
		plan, err = selectPlan(c, p)
	case o.printPrompt:
		plan, err = defaultPlan(p)
	default:
		err = usageErrorf("name a plan, since there is no terminal to pick one in; the plans are: %s",
			strings.Join(planNames(listPlans(p)), ", "))
	}
	if err != nil {
		return planTemplate{}, err
	}
	return loadPlan(p, plan)
}

func defaultPlan(p *project) (planFile, error) {
	preferred := p.config.defaultPlan
	if plans := listPlans(p); preferred.text == "" && len(plans) == 1 {
		return plans[0], nil
	}
	plan, err := findPlan(p, cmp.Or(preferred.text, "spec"))
	if err != nil {
		return plan, &fileError{file: p.config.file, line: preferred.line, problem: err}
	}
	return plan, nil
}

// templateFor loads the named plan. With no name, it takes the default one if that ends in kind, else the plainest that
// does.
func templateFor(p *project, name string, kind *output) (planTemplate, error) {
	plan, err := defaultPlan(p)
	if name != "" {
		plan, err = findPlan(p, name)
	}
	if err != nil {
		return planTemplate{}, err
	}
	template, err := loadPlan(p, plan)
	if err != nil || name != "" || template.output == kind {
		return template, err
	}
	return templateFor(p, kind.builtin, kind)
}

func selectPlan(c *console, p *project) (planFile, error) {
	plans := listPlans(p)
	choices := make([]choice, len(plans))
	for i, plan := range plans {
		template, err := loadPlan(p, plan)
		choices[i] = choice{label: plan.name,
			description: cmp.Or(template.description, readDocument(template.text).title())}
		if err != nil {
			choices[i].description = err.Error()
		}
	}
	start := indexFold(planNames(plans), cmp.Or(p.config.defaultPlan.text, "spec"))
	chosen, err := c.choose("Plan", choices, max(start, 0))
	return plans[chosen], err
}

// resumeJob goes on with the plan that a conversation began with.
func resumeJob(j job, id, name string) (job, *session, error) {
	p := j.project
	s, err := loadSession(p, id, true)
	if err != nil {
		return j, nil, err
	}
	if name != "" && s.plan != "" && !strings.EqualFold(name, s.plan) {
		return j, nil, usageErrorf("conversation %s uses the plan %q, not %q; leave the name out", s.id, s.plan, name)
	}
	kind := outputNamed(s.output)
	plan, err := findPlan(p, cmp.Or(s.plan, name, p.config.defaultPlan.text, "spec"))
	if err != nil && kind != nil { // the template is gone, but the prompt that held it is saved
		plan, err = planFile{name: kind.builtin}, nil
	}
	if err != nil {
		return j, nil, err
	}
	j.template, err = loadPlan(p, plan)
	if err != nil {
		return j, nil, err
	}
	j.template.output, j.request = cmp.Or(kind, j.template.output), s.request
	if s.revises == "" {
		return j, s, nil
	}
	j.goal, err = resumeRevision(p, s)
	return j, s, err
}
