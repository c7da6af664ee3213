// Choosing the AI, and setting it up to be hosted.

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
	name     string        // as a saved conversation calls it
	commands agentCommands // of an agent
	notice   string        // a line that says why decree chose it, where the user did not
}

// noAgent is the guided planner with no model.
const noAgent = "none"

func aiNames() []string { return append(agentNames(), embeddedAgent, apiAgent, noAgent) }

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
	if !namedAI(name).isProgram() { // a program that only has the name
		name = "./" + name
	}
	return chosenAI{name: name, commands: commands}
}

func (a chosenAI) isProgram() bool {
	return a.name != embeddedAgent && a.name != apiAgent && a.name != noAgent
}

// withConfiguredFlags puts the run's model flags over those of a configured "decree ai ...".
func (a chosenAI) withConfiguredFlags(p *project, o modelOptions,
	parse func([]string) (modelOptions, error)) (modelOptions, error) {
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

// chooseAI takes the named AI, else that of a resumed conversation, DECREE_AGENT or the config, else the first that is
// installed.
func chooseAI(p *project, name string, resumed *session, o modelOptions) (chosenAI, error) {
	if name != "" {
		return namedAI(name), nil
	}
	saved := ""
	if resumed != nil {
		saved = cmp.Or(resumed.agent, embeddedAgent)
	}
	if preferred := strings.ToLower(os.Getenv("DECREE_AGENT")); preferred != "" {
		if !slices.Contains(aiNames(), preferred) {
			return chosenAI{}, usageErrorf("DECREE_AGENT is %.40q%s; the agents are: %s", preferred,
				didYouMean(preferred, aiNames()), strings.Join(aiNames(), ", "))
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
		return chosenAI{}, errors.New("this conversation was held with " + saved +
			", which commands.planning no longer runs; choose an AI with --agent")
	}
	return usualAI(p, commands, o), nil
}

// usualAI is the agent that the executor's config names, else the first on PATH, else the embedded model if
// it is on disk or has been named, else none.
func usualAI(p *project, commands agentCommands, o modelOptions) chosenAI {
	executors, _ := parseCommand(p.config.aiInteractive) // only the agent's name is taken, and none of the command
	found, reason := executors.call().agent, "named by commands.ai_interactive"
	if found == nil {
		found, reason = installedAgent(), "found on PATH"
	}
	if found == nil && (o.path != "" || modelIsOnDisk(p, o)) {
		return chosenAI{name: embeddedAgent, notice: "decree: using the embedded model, since none of " +
			strings.Join(agentNames(), ", ") + " is on PATH\n"}
	}
	if found == nil {
		return chosenAI{name: noAgent, notice: "decree: using no AI, since no agent is on PATH; " +
			"--agent embedded downloads a local model (1.5 GB)\n"}
	}
	ai := namedAI(found.name)
	ai.notice = fmt.Sprintf("decree: using %s, %s (--agent chooses another)\n", found.name, reason)
	if commands.resume.call().agent == found {
		ai.commands.resume = commands.resume
	}
	if commands.interactive != nil {
		ai.commands.interactive = commands.interactive
	}
	return ai
}

// enterRoot moves to where agents start. Some of them trust $PWD over the real folder.
func enterRoot(p *project) error { return cmp.Or(os.Chdir(p.root), os.Setenv("PWD", p.root)) }

// hostPlan sets up the planner, which is all that depends on the kind of AI.
func hostPlan(c *console, j job, ai chosenAI, s *session, o planOptions) error {
	if s.agent != ai.name || !isSessionID(s.agentSession) {
		s.agentSession = ""
	}
	if s.plan == "" {
		s.plan = j.template.name
	}
	s.output, s.agent, s.adaptive = j.template.output.name, ai.name, s.adaptive || o.adaptive || ai.isProgram()
	j.goal.remember(j, s)
	if o.dryRun {
		c.print("%s", describeHosting(j.project, ai, s))
		return nil
	}
	st := &stage{console: c, job: j, yes: o.model.yes, force: o.forced, preview: c.stdout}
	if _, err := st.inTheWay(); err != nil && s.drafts == nil && s.oldDraft == "" && s.written == "" {
		return err // found out now, it costs no call to the AI
	}
	if strings.TrimSpace(j.request) == "" && !s.isSaved() && o.model.yes && !c.interactive() {
		return usageErrorf("--yes with no terminal needs a request; give one with -m or a file")
	}
	p, err := newPlanner(c, j, ai, s, o.model)
	if err != nil {
		return err
	}
	defer p.close()
	_, makesParts := p.(*guidedPlanner)
	_, amends := p.(*guidedReviser)
	talk, err := openConversation(s, st, makesParts || amends)
	if err != nil {
		return err
	}
	h := &host{console: c, job: j, talk: talk, planner: p, stage: st}
	return h.withResumeHint(h.converse(), o.model.resumeCommand)
}

func newPlanner(c *console, j job, ai chosenAI, s *session, o modelOptions) (planner, error) {
	g := guide{console: c, job: j, yes: o.yes}
	open := func() (model, error) { return openModel(c, j.project, o, false) }
	switch ai.name {
	case noAgent:
		return j.goal.guided(g), nil
	case embeddedAgent:
	case apiAgent:
		m, err := openAPIModel(c, o)
		if err != nil {
			return nil, err
		}
		if !isSmallModel(m.name()) {
			talk := &chat{model: m, console: c, maxTokens: o.maxTokens}
			free := &apiPlanner{chat: talk, job: j, reader: toollessReader}
			if o.yes && !s.adaptive {
				free.reader = unattendedReader
			}
			return free, nil
		}
		open = func() (model, error) { return m, nil }
	default:
		return newAgentPlanner(c, j, ai, s)
	}
	g.adviser = &adviser{console: c, job: j, open: open, maxTokens: o.maxTokens}
	g.adviser.mayLoadAhead = ai.name == embeddedAgent && c.interactive() && modelIsOnDisk(j.project, o)
	return j.goal.guided(g), nil
}

func describeHosting(p *project, ai chosenAI, s *session) string {
	switch ai.name {
	case embeddedAgent:
		return "# no command: the embedded model runs inside decree"
	case noAgent:
		return "# no command: decree plans with no AI"
	case apiAgent:
		return "# no command: decree talks to the server itself"
	}
	agent := newHostedAgent(ai.commands.planning)
	agent.session = s.agentSession
	h := newHandoff(p, ai.commands, promptMark)
	return h.describe(agent.command(h.session), promptMark)
}
