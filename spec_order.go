// The order of specs: what can be started, and where names mislead the executor.

package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// compareOrder goes by number, unless an executor is in use: that sorts names by their bytes.
func (set *specSet) compareOrder(a, b *spec) int {
	if set.list != "" {
		return strings.Compare(a.base, b.base)
	}
	return cmp.Or(a.number.compare(b.number), strings.Compare(a.base, b.base))
}

// waitsFor returns the paths of a pending spec's unbuilt dependencies, and what it says that cannot be followed.
func (set *specSet) waitsFor(s *spec) (specs, unknown []string) {
	if !s.isPending() {
		return nil, nil
	}
	if _, problem := s.unreadableDependencies(); problem != "" {
		return nil, []string{"(unreadable " + dependsKey + ")"}
	}
	for _, r := range s.references() {
		switch found := set.meant(s, r.written); {
		case len(found) != 1:
			unknown = append(unknown, r.written)
		case !found[0].isBuilt() && !slices.Contains(specs, found[0].name):
			specs = append(specs, found[0].name)
		}
	}
	return specs, unknown
}

// next returns the first spec that can be started, or nil.
func (set *specSet) next() *spec {
	for _, s := range set.queue() {
		if specs, unknown := set.waitsFor(s); specs == nil && unknown == nil {
			return s
		}
	}
	return nil
}

// sortByDependencies walks the pending specs once, in their order, with dependencies moved ahead.
func (set *specSet) sortByDependencies() {
	if set.cycles != nil {
		return
	}
	set.cycles = map[*spec]string{}
	const finished = -1
	var trail []*spec
	places := map[*spec]int{} // in the trail
	var visit func(s *spec)
	visit = func(s *spec) {
		place, seen := places[s]
		if seen && place != finished && set.cycles[s] == "" {
			names := shortened(namesOf(trail[place:]), 400)
			for _, member := range trail[place:] {
				set.cycles[member] = names
			}
		}
		if seen || !s.isPending() {
			return
		}
		places[s], trail = len(trail), append(trail, s)
		for _, other := range set.dependencies(s) {
			visit(other)
		}
		places[s], trail, set.order = finished, trail[:len(trail)-1], append(set.order, s)
	}
	for _, s := range set.pending() {
		visit(s)
	}
}

// buildOrder returns the pending specs. Each of more takes the place of the spec with its name, or else comes last.
func (set *specSet) buildOrder(more ...*spec) []*spec {
	set.sortByDependencies()
	order := slices.Clone(set.order)
	for _, s := range more {
		if place := slices.IndexFunc(order, s.isSameFile); place >= 0 {
			order[place] = s
		} else {
			order = append(order, s)
		}
	}
	return order
}

func (set *specSet) checkDependencies(r *report, s *spec) {
	if !s.isPending() || s.fault != nil { // the rules of form report that
		return
	}
	s.checkLostDependencies(r)
	if line, problem := s.unreadableDependencies(); problem != "" {
		r.fail(line, "%s", problem)
		return
	}
	for _, ref := range s.references() {
		switch found := set.meant(s, ref.written); {
		case len(found) != 1:
			r.fail(ref.line, "%s", set.whyUnresolved(s, ref.written))
		case found[0].progress == stateDropped:
			r.warn(ref.line, "depends on %s, which is dropped, so it waits for ever; take that out, or drop this too",
				found[0].base)
		case found[0].isPending() && set.compareOrder(found[0], s) > 0:
			r.warn(ref.line, "depends on %s, which would run later; put them in order with decree renumber",
				found[0].base)
		}
	}
	set.sortByDependencies()
	if cycle := set.cycles[s]; cycle != "" {
		r.fail(s.value(dependsKey).line, "depends on itself, through %s; take one of those dependencies out", cycle)
	}
}

// warnOfDependencies is for the commands that act on a spec, and do not check it.
func (s *spec) warnOfDependencies(warn func(error)) {
	r := &report{file: s.name}
	if s.fault != nil && s.isPending() {
		r.failWith(s.fault)
	}
	if s.isPending() {
		s.checkLostDependencies(r)
	}
	for _, f := range r.findings {
		warn(errorAt(f.File, f.Line, "%s", f.Message))
	}
}

// orderWarnings says, by path, where the executor will not do what the names suggest.
func (set *specSet) orderWarnings() map[string][]string {
	warnings := map[string][]string{}
	warn := func(s *spec, format string, args ...any) {
		warnings[s.name] = append(warnings[s.name], fmt.Sprintf(format, args...))
	}
	for i, s := range set.specs {
		if before := set.specs[max(i-1, 0)]; i > 0 && s.number.exists() && s.number.compare(before.number) == 0 {
			warn(s, "duplicate number: %s has it too, so their order is an accident; renumber one", before.base)
		}
		if set.list != "" && !s.isPending() && !set.isListed(s.base) {
			warn(s, "is %s, but the executor would run it; add its name to %s", s.state, set.list)
		}
	}
	gone := map[string]string{} // by number and by words
	for _, s := range set.gone() {
		number, words := nameParts(s.base)
		gone[number], gone[words] = s.base, s.base
	}
	delete(gone, "")
	queue := set.queue()
	for i, s := range queue {
		after := queue[min(i+1, len(queue)-1)]
		if after.number.exists() && s.number.value > after.number.value {
			warn(s, "the executor sorts names as text, so it runs this before %s; "+
				"give the pending specs numbers of one width", after.base)
		}
		number, words := nameParts(s.base)
		if old := cmp.Or(gone[words], gone[number]); old != "" {
			warn(s, "this looks like the processed %s renamed, so the executor would run it again; "+
				"rename it back, or add it to the processed list", old)
		}
	}
	return warnings
}
