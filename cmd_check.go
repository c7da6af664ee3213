// decree check: the form of the plans, and with --base the gate on a whole pull request.

package main

import (
	"cmp"
	"fmt"
	"slices"
)

type checkOptions struct {
	gateInputs
	findingOptions
	paths bool
}

func checkCommand(o *checkOptions) subcommand {
	return subcommand{
		name: "check", arguments: "[FILE...]", maxArguments: -1,
		summary: "check the plans, and with --base a whole pull request",
		details: "With no FILE it checks every spec, and any other plan that decree wrote. Findings go to stdout as " +
			"file:line: problem. An error gives status 1. In CI, run decree check --base origin/main --strict.",
		flags: slices.Concat([]commandFlag{
			nameFlag("base", "REV", &o.base, "for a pull request into REV: verify the specs that it marks as done, "+
				"and report only the problems that it brings. This turns on --paths too"),
			switchFlag("paths", &o.paths, "also check that the files in pending specs exist, or are marked (new)"),
			switchFlag("strict", &o.strict, "fail on a warning too, and warn of a spec with no acceptance criteria"),
		}, o.reportFlags(), o.flags()),
		run: inProject(o.run),
	}
}

func (o *checkOptions) run(c *console, p *project, arguments []string) error {
	request, err := o.request(c, nil)
	if err := cmp.Or(err, o.checkForm(false)); err != nil {
		return err
	}
	if o.base == "" && (o.markdown || o.reports != nil || o.earlierRuns != nil) {
		return usageErrorf("--markdown, --tests and --tests-before are about a change; add --base with your main branch")
	}
	targets := namedTargets(p, arguments)
	if len(arguments) == 0 {
		targets = allTargets(p)
	}
	if o.base == "" {
		if len(targets) == 0 && !o.json {
			c.notify("decree: nothing to check: no specs, inbox messages or %s in %s", progressFile, p.root)
		}
		return o.printFindings(c, p, newPlanCheck(c.ctx, &change{project: p}, o.strict, o.paths).run(targets))
	}
	ch, err := changeSince(c.ctx, p, o.base)
	if err != nil {
		return err
	}
	warnOfFirstParent(c, p, o.base)
	request.plans, request.strict = targets, o.strict
	v, err := judge(ch, request)
	if err != nil {
		return err
	}
	return o.printVerdict(c, v)
}

// warnOfFirstParent is for workflows that take HEAD^ for the base, which it is only where HEAD is a merge.
func warnOfFirstParent(c *console, p *project, base string) {
	if base != "HEAD^" && base != "HEAD^1" {
		return
	}
	if _, err := p.git(c.ctx, maxConfigSize, "rev-parse", "--quiet", "--verify", "HEAD^2"); err != nil {
		c.warn(fmt.Errorf("HEAD is no merge, so --base %s compares only its last commit; for a whole pull request, "+
			"give the branch that it goes into", base))
	}
}
