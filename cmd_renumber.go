// decree renumber.

package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

func renumberCommand() subcommand {
	return subcommand{
		name: "renumber", arguments: "SPEC [NUMBER]", maxArguments: 2,
		summary: "give a pending spec another number",
		details: "With no NUMBER it gets the next free one. Pending specs in the way move up. Every depends_on " +
			"still means the same spec afterwards. If a run is cut short, run it again.",
		run: inProject(runRenumber),
	}
}

func runRenumber(c *console, p *project, arguments []string) error {
	if len(arguments) == 0 {
		return usageErrorf("name a spec by its number or path; decree status lists them")
	}
	if number := arguments[len(arguments)-1]; len(arguments) == 2 &&
		(!isDigits(number) || numberOf(number).value == 0) {
		return usageErrorf("%.40q is no number for a spec; give a whole number from 1, such as 7", number)
	}
	if _, err := findSpec(p, arguments[0]); err != nil && !p.isFolder(sessionsDir) {
		return err
	}
	lock, err := p.lock()
	if err != nil {
		return err
	}
	defer lock.Close()
	r, err := unfinishedRenumbering(p)
	if err != nil {
		return err
	}
	if r != nil && r.hasMoved(p) {
		return resumeRenumbering(c, p, r, arguments)
	}
	if r != nil {
		if err := forgetRenumbering(p); err != nil {
			return err
		}
	}
	s, err := findSpec(p, arguments[0])
	if err != nil {
		return err
	}
	set := p.specs()
	number := set.nextNumber()
	if len(arguments) == 2 {
		number = numberOf(arguments[1])
		number.width = max(number.width, cmp.Or(s.number.width, set.nextNumber().width))
	}
	r, err = planRenumbering(set, s, number)
	if err != nil {
		return err
	}
	r.Arguments = arguments
	if err := r.begin(p); err != nil {
		return err
	}
	return finishRenumbering(c, p, r)
}

// resumeRenumbering starts no other renumbering, since its arguments were chosen by the old numbers.
func resumeRenumbering(c *console, p *project, r *renumbering, arguments []string) error {
	c.notify("decree: finishing the renumbering that was cut short")
	if err := finishRenumbering(c, p, r); err != nil {
		return err
	}
	if !slices.Equal(r.Arguments, arguments) {
		return fmt.Errorf("that changed the numbers, so %.80q was not renumbered; see decree status, and ask again",
			arguments[0])
	}
	return nil
}

func finishRenumbering(c *console, p *project, r *renumbering) error {
	err := r.finish(p)
	if err != nil && r.hasMoved(p) {
		return fmt.Errorf("%w; put that right, and run this again to finish", err)
	}
	if err != nil {
		return errors.Join(fmt.Errorf("%w; nothing was renumbered", err), forgetRenumbering(p))
	}
	dir := specsDirOf(p)
	shown := func(base string) string { return withoutControls(p.fromHere(dir + "/" + base)) }
	for _, move := range slices.Backward(r.Moves) {
		c.print("%s -> %s", shown(move.From), shown(move.To))
	}
	return nil
}
