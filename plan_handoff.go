// Handing off: seed the agent with the prompt, then become it.

package main

import (
	"errors"
	"fmt"
)

// handedOver is how a program ended after it had the terminal. It has spoken for itself.
type handedOver struct{ error }

func (e handedOver) Unwrap() error { return e.error }

func (pl *planner) handOff(commands agentCommands) error {
	c := pl.console
	h := newHandoff(pl.project, commands, pl.prompt(agentInstructions(pl.template.output), true).String())
	h.dryRun = pl.options.dryRun
	if err := pl.enterRoot(); err != nil {
		return err
	}
	if pl.options.direct || commands.resume == nil {
		return pl.openDirectly(h)
	}
	seed, resume := h.pinned()
	missing := seed.checkProgram()
	if missing != nil && !h.dryRun {
		return missing
	}
	if err := resume.checkProgram(); err != nil && missing == nil {
		return pl.fallBack(h, err)
	}
	run, err := h.seedRun(seed)
	if err != nil {
		return err
	}
	if h.dryRun {
		c.print("%s", h.describe(run.arguments, run.input))
		return pl.open(h, resume, "")
	}

	known, name := seed.call().agent, commands.name()
	stdout, stderr := c.stream(c.stdout), c.stream(c.stderr)
	stop := c.working("seeding " + name + " with the planning prompt; Ctrl-C cancels")
	printed, err := run.run(c.ctx, stdout, stderr)
	stop()
	stdout.flush()
	stderr.flush()
	c.endLine()
	if exit, ok := errors.AsType[agentExit](err); ok && known != nil && exit.status == known.untrusted {
		return pl.fallBack(h, errors.New(name+" must be open to ask whether you trust this folder"))
	} else if ok {
		return fmt.Errorf("%w while being seeded; fix what it reports, or skip seeding with --direct", err)
	} else if err != nil {
		return err
	}
	if run.readEvent != nil {
		if h.session = printed; printed == "" {
			return pl.fallBack(h, errors.New(name+" printed no session id to resume"))
		}
	}

	if resume.call().agent == nil || !resume.holds(sessionMark) {
		c.notify("decree: starting %s; if it fails or has lost the conversation, run again with --direct", programName(resume[0].text))
	}
	err = pl.open(h, resume, "")
	if _, ok := errors.AsType[notStarted](err); ok {
		return pl.fallBack(h, err)
	}
	return err
}

func (pl *planner) fallBack(h *handoff, reason error) error {
	if missing, ok := errors.AsType[missingProgram](reason); ok {
		reason = errors.New(missing.problem())
	}
	pl.console.notify("decree: %v; opening %s directly instead", reason, h.name())
	return pl.openDirectly(h)
}

func (pl *planner) openDirectly(h *handoff) error {
	launch, piped := h.directLaunch()
	return pl.open(h, launch, piped)
}

func (pl *planner) open(h *handoff, launch command, piped string) error {
	c := pl.console
	missing := launch.checkProgram()
	if h.dryRun {
		arguments, err := h.arguments(launch)
		if c.print("%s", h.describe(arguments, piped)); missing != nil {
			c.warn(missing)
		}
		return err
	}
	if err := errors.Join(missing, c.ctx.Err()); err != nil {
		return err
	}
	_, release := c.interruptible() // where decree must wait for the program, Ctrl-C is the program's alone
	defer release()
	err := h.open(c.ctx, launch, piped, c.stdin)
	if _, exited := errors.AsType[agentExit](err); exited {
		return handedOver{err}
	}
	return err
}
