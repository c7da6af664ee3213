// Handing off: seed the agent with the prompt, then become it.

package main

import (
	"errors"
	"fmt"
)

// handedOver is how a program ended after it had the terminal. It has spoken for itself.
type handedOver struct{ error }

func (e handedOver) Unwrap() error { return e.error }

// launcher carries out a hand-off, and tells the user how it goes.
type launcher struct {
	console     *console
	handoff     *handoff
	name        string
	stdinUnread bool // decree has not read stdin
	plans       bool // the program is to write plan files
}

// newLauncher asks before the project's own commands and settings may run, and goes to its root.
func newLauncher(c *console, p *project, ai chosenAI, prompt string, dryRun bool) (launcher, error) {
	h := newHandoff(p, ai.commands, prompt)
	h.dryRun = dryRun
	if !dryRun {
		if err := askTrust(c, p, ai.commands, ai.commands); err != nil {
			return launcher{}, err
		}
	}
	return launcher{console: c, handoff: h, name: ai.name}, enterRoot(p)
}

func handOff(c *console, j job, ai chosenAI, o planOptions, stdinUnread bool) error {
	l, err := newLauncher(c, j.project, ai, newBrief(j, writingAgent).String(), o.dryRun)
	if err != nil {
		return err
	}
	l.stdinUnread, l.plans = stdinUnread, true
	if o.direct || ai.commands.resume == nil {
		return l.openDirectly()
	}
	return l.seedThenResume()
}

func (l launcher) seedThenResume() error {
	c, h := l.console, l.handoff
	seed, resume := h.pinned()
	missing := seed.checkProgram()
	if missing != nil && !h.dryRun {
		return missing
	}
	if err := resume.checkProgram(); err != nil && missing == nil {
		return l.fallBack(err)
	}
	run, err := h.seedRun(seed)
	if err != nil {
		return err
	}
	if h.dryRun {
		c.print("%s", h.describe(run.arguments, run.input))
		return l.open(resume, "")
	}

	known, name := seed.call().agent, l.name
	stdout, stderr := c.stream(c.stdout), c.stream(c.stderr)
	stop := c.working("seeding " + name + " with the planning prompt; Ctrl-C cancels")
	printed, err := run.run(c.ctx, stdout, stderr)
	stop()
	stdout.flush()
	stderr.flush()
	c.endLine()
	if exit, ok := errors.AsType[agentExit](err); ok && known != nil && exit.status == known.untrusted {
		return l.fallBack(errors.New(name + " must be open to ask whether you trust this folder"))
	} else if ok {
		return fmt.Errorf("%w while being seeded; fix what it reports, or skip seeding with --direct", err)
	} else if err != nil {
		return err
	}
	if run.readEvent != nil {
		h.session = printed
		if printed == "" {
			return l.fallBack(errors.New(name + " printed no session id to resume"))
		}
	}

	if resume.call().agent == nil || !resume.holds(sessionMark) {
		c.notify("decree: starting %s; if it fails or has lost the conversation, run again with --direct; if it "+
			"only prints text, with --adaptive", programName(resume[0].text))
	}
	err = l.open(resume, "")
	if _, ok := errors.AsType[notStarted](err); ok {
		return l.fallBack(err)
	}
	return err
}

func (l launcher) fallBack(reason error) error {
	if missing, ok := errors.AsType[missingProgram](reason); ok {
		reason = errors.New(missing.problem())
	}
	l.console.notify("decree: %v; opening %s directly instead", reason, l.name)
	return l.openDirectly()
}

func (l launcher) openDirectly() error {
	launch, piped := l.handoff.directLaunch()
	return l.open(launch, piped)
}

func (l launcher) open(launch command, piped string) error {
	c, h := l.console, l.handoff
	missing := launch.checkProgram()
	if h.dryRun {
		arguments, err := h.arguments(launch)
		c.print("%s", h.describe(arguments, piped))
		if missing != nil {
			c.warn(missing)
		}
		return err
	}
	if err := errors.Join(missing, c.ctx.Err()); err != nil {
		return err
	}
	if l.stdinUnread && piped == "" {
		warnOfUnreadStdin(c)
	}
	if l.plans && piped != "" {
		c.notify("decree: if %s only prints text, add --adaptive, and decree writes the files", l.name)
	}
	_, release := c.interruptible() // where decree must wait for the program, Ctrl-C is the program's alone
	defer release()
	err := h.open(c.ctx, launch, piped, c.stdin)
	if _, exited := errors.AsType[agentExit](err); exited {
		return handedOver{error: err}
	}
	return err
}
