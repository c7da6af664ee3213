// Only the change at fault fails. A problem in a plan is the change's own, or harm that it does to a plan which it
// leaves alone, or was there at the base.

package main

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

func (g *gateRun) judgePlans() {
	if g.plans == nil {
		return
	}
	check := newPlanCheck(g.change.ctx, g.change, g.strict, true)
	targets := slices.Clone(g.plans)
	for i, t := range targets {
		// A change does not answer for the form of a finished spec that it leaves alone, or only moves.
		if s := g.base.current[t.name]; s != nil && s.progress != statePending {
			targets[i].skipsForm = g.base.pairOf(s).hasSameText()
		}
	}
	check.run(targets)
	targets = slices.DeleteFunc(targets, func(t checkTarget) bool { return t.findings == nil })
	pairs := make([]*specPair, len(targets))
	for i, t := range targets {
		plan := t.plan
		if plan == nil { // the executor's list
			plan = newSpec(t.name, check.set.listText)
		}
		pairs[i] = g.base.pairOf(plan)
	}
	for i, old := range g.checkAtBase(check, targets, pairs) {
		g.assignFaults(pairs[i], targets[i].findings, old.findings)
	}
	g.findSpecsOutOfSight()
}

// checkAtBase checks the plans that have findings once more, as the project was.
func (g *gateRun) checkAtBase(check planCheck, targets []checkTarget, pairs []*specPair) []checkTarget {
	if len(targets) == 0 {
		return nil
	}
	olds := make([]checkTarget, len(targets))
	for i, t := range targets {
		olds[i].skipsForm = t.skipsForm || pairs[i].old == nil
		if old := pairs[i].old; old != nil {
			olds[i].name, olds[i].file, olds[i].kind, olds[i].plan = old.name, old.name, t.kind, old
		}
	}
	rules := *check.rules
	rules.routines = slices.DeleteFunc(slices.Clone(rules.routines), func(file string) bool {
		return g.change.has(routinesDir+"/"+file, created)
	})
	for _, f := range slices.DeleteFunc(g.change.within(routinesDir), func(f *changedFile) bool { return !isDeleted(f) }) {
		rules.routines = append(rules.routines, path.Base(f.name))
	}
	check.set, check.rules = g.base.specsAtBase(), &rules
	check.paths = func(plans []*spec) *pathChecker {
		paths := g.change.pathChecker(beforeChange, plans)
		paths.hasCode, paths.likeliest = func() bool { return true }, func(namedPath) []string { return nil }
		return paths
	}
	check.run(olds)
	return olds
}

// problemKey leaves out the advice after a message's semicolon, which may list what the project has today.
func problemKey(f finding) string {
	problem, _, _ := strings.Cut(f.Message, "; ")
	return cmp.Or(f.path, problem)
}

func (g *gateRun) assignFaults(pair *specPair, findings, atBase []finding) {
	counts := map[string]int{}
	for _, f := range atBase {
		counts[problemKey(f)]++
	}
	wasListed := map[string]bool{}
	if pair.old != nil {
		for _, named := range g.lists.settle(pair.old).paths {
			wasListed[named.name()] = true
		}
	}
	isLeftAlone := pair.old != nil && withoutGateLines(pair.old) == withoutGateLines(pair.now)
	for _, f := range findings {
		counts[problemKey(f)]--
		switch {
		case slices.Contains(g.problems, f):
		case f.isFirm && !isLeftAlone:
			g.problems = append(g.problems, f)
		case counts[problemKey(f)] >= 0:
			g.inherited = append(g.inherited, f)
		case isLeftAlone && !pair.isReopened() || wasListed[f.path]:
			g.concerning(pair).depart(departure{kind: harmedPlan, path: f.path, line: f.Line, detail: f.Message})
		default:
			g.problems = append(g.problems, f)
		}
	}
}

// withoutGateLines is a spec's text without its state and its amendments.
func withoutGateLines(s *spec) string {
	d := s.withoutField("status")
	for _, section := range slices.Backward(d.sections()) {
		if section.heading.level == 2 && roleOf(section.heading.heading) == roleAmendments {
			d = d.replace(section.span, "")
		}
	}
	return contentOf(strings.TrimPrefix(d.text, "---\n---\n"))
}

// findSpecsOutOfSight warns of a file that the change marks as done, and that is not among the project's specs.
func (g *gateRun) findSpecsOutOfSight() {
	p := g.project
	for _, f := range g.change.files {
		_, isStray := slices.BinarySearch(p.specs().strays, f.name)
		if f.kind == deleted || g.otherPlans[f.name] || !isStray && !hasSpecSuffix(f.name) {
			continue
		}
		if !g.base.pairOf(readSpec(p, f.name)).isFinished() {
			continue
		}
		r := report{file: p.fromHere(f.name)}
		if p.isInOtherProject(f.name) {
			g.elsewhere = append(g.elsewhere, r.file)
			continue
		}
		r.warn(1, "is marked as done, and was not verified, since it is no spec of %s/; move it there as NN-name%s, "+
			"or commit a .decree/config.yml in its own project and run this command there", p.specs().dir, specSuffix)
		g.problems = append(g.problems, r.findings...)
	}
}
