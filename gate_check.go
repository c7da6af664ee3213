// Checking the plans themselves: choosing the files, and applying the rules for each kind.

package main

import (
	"cmp"
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

type checkTarget struct {
	report         // its file is as the user knows it
	name   string  // from the root; "" for a file outside the project
	kind   *output // nil until the file's text has been seen
	plan   *spec   // nil until the file has been read
	runs   bool    // it is still to be built

	skipsForm bool
}

// planCheck is the project, on one side of a change, as the rules for plans see it.
type planCheck struct {
	project *project
	set     *specSet
	rules   *checker
	strict  bool
	paths   func(plans []*spec) *pathChecker // nil to leave the paths out
}

func newPlanCheck(ctx context.Context, c *change, strict, withPaths bool) planCheck {
	check := planCheck{project: c.project, set: c.project.specs(), rules: newChecker(c.project), strict: strict}
	if withPaths {
		tree := lazyTree(ctx, c.project)
		check.paths = func(plans []*spec) *pathChecker {
			return withGuesses(ctx, c.pathChecker(afterChange, plans), tree)
		}
	}
	return check
}

// run leaves the findings in the targets, and returns them all.
func (check planCheck) run(targets []checkTarget) (findings []finding) {
	known := map[string]*spec{}
	for _, s := range check.set.all() {
		known[s.name] = s
	}
	warnings := check.set.orderWarnings()
	inParallel(context.Background(), len(targets), func(i int) {
		t := &targets[i]
		for _, warning := range warnings[t.name] {
			t.warn(1, "%s", warning)
		}
		t.plan = cmp.Or(t.plan, known[t.name])
		if !t.skipsForm {
			t.checkForm(check.project, check.set, check.rules)
		}
	})
	var paths *pathChecker
	if check.paths != nil {
		var more []*spec
		for _, t := range targets {
			if t.runs && known[t.name] == nil {
				more = append(more, t.plan)
			}
		}
		paths = check.paths(check.set.buildOrder(more...))
	}
	for i := range targets {
		if targets[i].runs {
			targets[i].checkContent(check.set, paths, check.strict)
		}
		findings = append(findings, targets[i].findings...)
	}
	return findings
}

func (t *checkTarget) checkForm(p *project, set *specSet, rules *checker) {
	switch {
	case t.name != "" && t.name == set.list:
		checkConflicts(&t.report, bodyOnly(set.listText))
		return
	case t.name == "":
		text, err := readText(t.file, t.file, maxTextSize)
		t.plan = newSpec(t.file, text)
		t.plan.problem = err
	case t.plan == nil:
		t.plan = readSpec(p, t.name)
	}
	if t.plan.state == stateOther && t.plan.progress == statePending {
		t.warn(1, "an executor passes over a sub-folder; move the spec to %s/ if it should run", set.dir)
	}
	t.kind = t.kindOf(set)
	if t.plan.problem != nil {
		t.failWith(t.plan.problem)
	} else {
		rules.check(&t.report, t.kind, t.plan.document)
	}
	if _, isStray := slices.BinarySearch(set.strays, t.name); isStray || !t.plan.isPending() {
		t.soften() // no executor will read it
		return
	}
	t.runs = t.plan.problem == nil && !t.kind.single
	if path.Dir(t.name) != migrationsDir {
		return
	}
	if t.plan.isRecast {
		t.fail(1, "the executor cannot see frontmatter after a BOM or with CRLF line ends; save this as UTF-8 with LF")
	}
	if path.Ext(t.name) != ".md" {
		t.warn(1, "the executor passes over a name that does not end in .md, in lower case; rename it")
	}
}

// checkContent takes a nil checker to leave the paths out.
func (t *checkTarget) checkContent(set *specSet, paths *pathChecker, strict bool) {
	isSpec := t.kind == specsOutput
	if isSpec {
		set.checkDependencies(&t.report, t.plan)
	}
	if isSpec && strict && !t.plan.content().saysWhenDone() {
		t.warn(1, "no acceptance criteria, so nobody can tell when it is done; add "+
			"them under \"## Acceptance Criteria\"")
	}
	if paths != nil {
		paths.check(&t.report, t.plan)
	}
	if isSpec && paths != nil {
		paths.checkList(&t.report, t.plan)
	}
	t.sort()
}

// kindOf tells a named file's rules from its name, its folder or its text.
func (t *checkTarget) kindOf(set *specSet) *output {
	name := path.Base(t.file)
	switch {
	case t.kind != nil:
		return t.kind
	case hasSpecSuffix(name) || strings.HasPrefix(t.name, set.dir+"/") && isSpecName(name):
		return specsOutput
	case strings.EqualFold(path.Base(path.Dir(t.file)), "inbox") || strings.HasPrefix(t.name, inboxDir+"/"):
		return inboxOutput
	case strings.EqualFold(name, progressFile):
		return progressOutput
	}
	return outputOfFile(t.plan.document)
}

func allTargets(p *project) []checkTarget {
	var targets []checkTarget
	add := func(name string, kind *output) {
		targets = append(targets, checkTarget{report: report{file: p.fromHere(name)}, name: name, kind: kind})
	}
	set := p.specs()
	for _, s := range set.specs {
		add(s.name, specsOutput)
	}
	for _, name := range set.strays {
		add(name, specsOutput)
	}
	for _, s := range set.others {
		if foreignPlanner(p, s.name) == "" {
			add(s.name, specsOutput)
		}
	}
	if set.listText != "" {
		add(set.list, nil)
	}
	for _, name := range p.listByExtension(inboxDir, ".md") {
		add(inboxDir+"/"+name, inboxOutput)
	}
	if name, exists := p.progressPath(); exists {
		add(name, progressOutput)
	}
	return targets
}

// namedTargets takes a folder to mean the Markdown in it, and passes over other planners' files.
func namedTargets(p *project, files []string) []checkTarget {
	var targets []checkTarget
	for _, file := range files {
		dir, names := filepath.Dir(file), []string{filepath.Base(file)}
		if info, err := os.Stat(file); err == nil && info.IsDir() {
			dir, names = file, (&project{root: file, warn: p.warn}).listByExtension(".", ".md")
		}
		absolute, _ := filepath.Abs(dir) // the current folder has been found already
		resolved := withoutLinks(absolute)
		for _, base := range names {
			target := checkTarget{report: report{file: filepath.ToSlash(filepath.Join(dir, base))}}
			if name, inside := p.nameOf(filepath.Join(resolved, base)); inside {
				target.name = name
			}
			switch planner := foreignPlanner(p, target.name); {
			case planner != "":
				p.warn(errorAt(target.file, 0, "belongs to %s, so it is not held to decree's forms", planner))
			case strings.EqualFold(base, processedList) && target.name != p.specs().list:
			case dir != file || !strings.EqualFold(base, "README.md"):
				targets = append(targets, target)
			}
		}
	}
	return targets
}
