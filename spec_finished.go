// Which specs a change finishes, and what each was before it.

package main

import (
	"path"
	"slices"
	"strings"
)

// specAtBase returns a plan as it was before the change, under its name of then, or nil if it is new.
func (c *change) specAtBase(plan *spec) (old *spec, isKnown bool) {
	f := c.file(plan.name)
	if f == nil {
		return plan, true
	}
	if f.kind == created {
		f = c.movedFrom(plan)
	}
	if f == nil {
		return nil, true
	}
	v := c.versionsOf([]*changedFile{f})[0]
	if c.isDiff && f.name != plan.name && f.isOpaque { // a rename, whose hunks are under the new name
		v = c.file(plan.name).versionsAround(plan.text)
	}
	text, _ := decodeText(f.name, []byte(v.before)) // what can be read of it is compared
	return newSpec(f.name, text), v.isKnown
}

// movedFrom finds the deleted file that a new spec was before it was moved or renumbered: one with its name, else
// the words of its name, else its title, else its number.
func (c *change) movedFrom(plan *spec) (found *changedFile) {
	number, words := nameParts(plan.base)
	best := 0
	for i, f := range c.files {
		if f.kind != deleted || !strings.EqualFold(path.Ext(f.name), ".md") {
			continue
		}
		base, likeness := path.Base(f.name), 0
		switch oldNumber, oldWords := nameParts(base); {
		case base == plan.base, c.isDiff && f.patch == c.file(plan.name).patch: // a rename is one part of a diff
			return &c.files[i]
		case oldWords == words:
			likeness = 3
		case isSpecName(base) && readDocument(c.textBefore(&f)).title() == plan.title():
			likeness = 2
		case oldNumber == number && number != "" && path.Dir(f.name) == path.Dir(plan.name):
			likeness = 1
		}
		if likeness > best {
			found, best = &c.files[i], likeness
		}
	}
	return found
}

// finishedSpecs returns the specs that are built now, and were not before the change.
func (c *change) finishedSpecs() ([]*spec, error) {
	set := c.project.specs()
	wasListed := set.listed
	if f := c.file(set.list); f != nil {
		wasListed = set.namesListedIn(c.textBefore(f))
	}
	var finished []*spec
	for _, s := range slices.Concat(set.specs, set.archived(), set.gone()) {
		f := c.file(s.name)
		if f != nil && f.kind == deleted { // it has been run, and removed
			s = newSpec(s.name, c.textBefore(f))
			s.progress = stateProcessed
		}
		if f != nil && s.problem != nil {
			return nil, s.problem
		}
		if s.text != "" && c.finishes(s, wasListed) {
			finished = append(finished, s)
		}
	}
	return finished, nil
}

// finishes takes a spec for an old one under a new name only if its text is the same.
func (c *change) finishes(s *spec, wasListed map[string]string) bool {
	if !s.isBuilt() {
		return false
	}
	old, _ := c.specAtBase(s)
	if old == nil || old.name != s.name && old.body != s.body {
		return true
	}
	return newSpec(old.name, old.text).state != stateDone && wasListed[c.project.specs().listKey(old.base)] == ""
}

// finishedElsewhere returns the files that the change marks as done, and that are not among the project's specs.
func (c *change) finishedElsewhere() (names []string) {
	set := c.project.specs()
	for _, f := range c.files {
		mayBeSpec := hasSpecSuffix(f.name) && set.named(f.name) == nil || slices.Contains(set.strays, f.name)
		if mayBeSpec && c.finishes(readSpec(c.project, f.name), nil) {
			names = append(names, f.name)
		}
	}
	return names
}
