// decree drop.

package main

import "slices"

func dropCommand(o *markOptions) subcommand {
	return subcommand{
		name: "drop", arguments: "SPEC...", maxArguments: -1, summary: "mark specs as not to be built",
		details: "SPEC is a number or a path. This sets status: dropped in its frontmatter, and keeps the file. " +
			"To undo it, delete the line.",
		flags: []commandFlag{messageFlag("message", "REASON", &o.reason, "write an amendment that gives this reason")},
		run:   inProject(o.drop),
	}
}

func (o *markOptions) drop(c *console, p *project, given []string) error {
	return o.mark(c, p, given, stateDropped, func(specs []*spec) error {
		set := p.specs()
		for _, s := range set.pending() {
			for _, other := range set.dependencies(s) {
				if slices.ContainsFunc(specs, other.isSameFile) {
					c.warn(errorAt(s.name, 0, "waits for the dropped %s; take that out of its %s", other.base, dependsKey))
				}
			}
		}
		return o.keepReason(c, p, specs)
	})
}
