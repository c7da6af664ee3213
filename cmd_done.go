// decree done, and the marking and amending that it shares with drop.

package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

type markOptions struct {
	gateInputs
	reason *string
}

func doneCommand(o *markOptions) subcommand {
	return subcommand{
		name: "done", arguments: "SPEC...", maxArguments: -1, summary: "mark specs as built",
		details: "SPEC is a number or a path. This sets status: done in its frontmatter, and lists what the gate would " +
			"still object to. Without -m it changes no other byte. To undo it, delete the line.",
		flags: append([]commandFlag{
			messageFlag("message", "REASON", &o.reason, "write amendments that give this reason for every departure "+
				"that is still open"),
			nameFlag("base", "REV", &o.base, baseHelp),
		}, o.reportFlags()...),
		run: inProject(o.done),
	}
}

func findSpecs(p *project, given []string) ([]*spec, error) {
	if len(given) == 0 {
		return nil, usageErrorf("name a spec by its number or path; decree status lists them")
	}
	var specs []*spec
	for _, name := range given {
		s, err := findSpec(p, name)
		if file := p.findFile(name); isOtherPlan(file) {
			return nil, errorAt(file, 0, "is no spec, so it has no status; when its work is done, delete the file")
		}
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(specs, s.isSameFile) {
			specs = append(specs, s)
		}
	}
	return specs, nil
}

// mark calls then with the specs as they are once marked. It holds the lock until that returns.
func (o *markOptions) mark(c *console, p *project, given []string, state specState, then func([]*spec) error) error {
	if o.reason != nil {
		*o.reason = oneLine(*o.reason)
		if withoutBlank(*o.reason) == "" {
			return usageErrorf(`-m needs a reason in words, as in -m "The size is not configurable after all."`)
		}
	}
	if _, err := findSpecs(p, given); err != nil { // the lock would leave a folder behind
		return err
	}
	lock, err := p.lock()
	if err != nil {
		return err
	}
	defer lock.Close()
	specs, err := findSpecs(p, given)
	if err != nil {
		return err
	}
	if err := markSpecs(p, specs, state); err != nil {
		return err
	}
	for i, s := range specs {
		c.print("%s %s", state, withoutControls(p.fromHere(s.name)))
		specs[i] = readSpec(p, s.name)
	}
	return then(specs)
}

// keepReason writes the reason, if there is one, as an amendment about each spec itself.
func (o *markOptions) keepReason(c *console, p *project, specs []*spec) error {
	if o.reason == nil {
		return nil
	}
	var amended []amendedSpec
	for _, s := range specs {
		amended = append(amended, amendedSpec{spec: s, items: []string{reasonAfter(&change{project: p}, "", *o.reason)}})
	}
	return writeAmendments(c, p, amended)
}

func writeAmendments(c *console, p *project, amended []amendedSpec) error {
	var files []projectFile
	for _, each := range amended {
		file, err := rewritten(p, each.spec.name, each.spec.withAmendments(each.items).text)
		if err != nil {
			return err
		}
		files = append(files, file)
	}
	if err := p.write(files...); err != nil {
		return err
	}
	for _, each := range amended {
		c.notify("Added under Amendments in %s:\n  - %s", withoutControls(p.fromHere(each.spec.name)),
			strings.Join(each.items, "\n  - "))
	}
	return nil
}

func (o *markOptions) done(c *console, p *project, given []string) error {
	if o.base != "" { // a mistyped base is found before anything is written
		if _, err := mergeBase(c.ctx, p, o.base); err != nil {
			return err
		}
	}
	if slices.Contains(slices.Concat(o.reports, o.earlierRuns), "-") {
		return usageErrorf("decree done reads a report twice, so it cannot take one from stdin; give a file")
	}
	return o.mark(c, p, given, stateDone, func(specs []*spec) error {
		v, err := o.judge(c, p)
		if errors.Is(err, errNoGit) || errors.Is(err, errNoRepository) {
			c.notify("Next: once decree verify passes, commit the spec with the change and open a pull request.")
			return o.keepReason(c, p, specs)
		}
		if err != nil {
			c.warn(fmt.Errorf("the change was not compared with the spec: %w", err))
			return o.keepReason(c, p, specs)
		}
		c.notify("%s", v.scope())
		if o.reason != nil {
			v, err = o.amend(c, v, specs)
		}
		if err == nil {
			o.listObjections(c, v, specs[0])
		}
		return err
	})
}

// judge runs the gate as CI will.
func (o *markOptions) judge(c *console, p *project) (*verdict, error) {
	ch, err := changeSince(c.ctx, p, o.base)
	if err != nil {
		return nil, err
	}
	return judge(ch, gateRequest{plans: allTargets(p), strict: true, judgesAll: o.reason != nil, reports: o.reports,
		earlierRuns: o.earlierRuns})
}

// amend returns the verdict as it is afterwards.
func (o *markOptions) amend(c *console, v *verdict, specs []*spec) (*verdict, error) {
	amended := v.amendmentsFor(*o.reason, specs)
	if amended == nil {
		c.notify("No amendment was written, since nothing that one could settle is open.")
		return v, nil
	}
	if err := writeAmendments(c, v.change.project, amended); err != nil {
		return nil, err
	}
	return o.judge(c, v.change.project)
}

func (o *markOptions) listObjections(c *console, v *verdict, first *spec) {
	findings := v.findings()
	if len(findings) == 0 {
		c.notify("Next: commit the spec with the change, and open a pull request.")
		return
	}
	c.notify("The gate would still object:")
	for _, f := range findings {
		c.notify("%s", withoutControls(f.String()))
	}
	if v.amendmentsFor("", nil) != nil {
		c.notify("Next: finish the work, or say why it differs with: decree done %s -m REASON%s",
			specArgument(v.change.project, first.name), enclosedLines(" --base ", quotedIfGiven(o.base)))
	}
}

func quotedIfGiven(word string) string {
	if word == "" {
		return ""
	}
	return shellQuote(word)
}
