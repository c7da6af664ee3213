// decree done and drop.

package main

import "slices"

func doneCommand() subcommand {
	return subcommand{
		name: "done", arguments: "SPEC...", maxArguments: -1, summary: "mark specs as built",
		details: "SPEC is a number or a path. This sets status: done in its frontmatter and changes no other byte, " +
			"so it can go into the commit that builds the spec. To undo it, delete the line.",
		run: inProject(marker{state: stateDone}.run),
	}
}

func dropCommand() subcommand {
	return subcommand{
		name: "drop", arguments: "SPEC...", maxArguments: -1, summary: "mark specs as not to be built",
		details: "SPEC is a number or a path. This sets status: dropped in its frontmatter, and keeps the file. " +
			"To undo it, delete the line.",
		run: inProject(marker{state: stateDropped}.run),
	}
}

func findSpecs(p *project, given []string) ([]*spec, error) {
	var specs []*spec
	for _, name := range given {
		s, err := findSpec(p, name)
		if file := p.findFile(name); isOtherPlan(file) {
			return nil, errorAt(file, 0, "is no spec, so it has no status; when its work is done, delete the file")
		}
		if err != nil {
			return nil, err
		}
		specs = append(specs, s)
	}
	return specs, nil
}

type marker struct{ state specState }

func (m marker) run(c *console, p *project, given []string) error {
	if len(given) == 0 {
		return usageErrorf("name a spec by its number or path; decree status lists them")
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
	if err := markSpecs(p, specs, m.state); err != nil {
		return err
	}
	set := p.specs()
	for _, s := range specs {
		c.print("%s %s", m.state, withoutControls(p.fromHere(s.name)))
		if unbuilt, _ := set.waitsFor(s); unbuilt != nil && m.state == stateDone {
			c.warn(errorAt(s.name, 0, "is done, though it depends on %s, which is not", unbuilt[0]))
		}
	}
	if m.state == stateDone {
		c.notify("Next: once decree verify passes, commit the spec with the change and open a pull request.")
	}
	for _, s := range set.pending() {
		for _, other := range set.dependencies(s) {
			if m.state == stateDropped && slices.ContainsFunc(specs, other.isSameFile) {
				c.warn(errorAt(s.name, 0, "waits for the dropped %s; take that out of its %s", other.base, dependsKey))
			}
		}
	}
	return nil
}
