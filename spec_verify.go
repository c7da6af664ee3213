// The verdict on a change: whether it has the files that its specs list, and no other.

package main

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
)

// verdict has a report for each spec, and says what became of each path that was read.
type verdict struct {
	reports  []report
	outcomes [][]pathOutcome
}

type pathOutcome struct {
	namedPath
	result string
}

type verifier struct {
	change      *change
	plans       []*spec
	paths       *pathChecker
	all         []namedPath // of every plan
	depths      map[*changedFile]changeDepth
	isGenerated func(name string) bool
}

// verifyChange judges the plans together, so a file that one lists is no stranger to another.
func verifyChange(c *change, plans []*spec, isGenerated func(name string) bool) verdict {
	v := &verifier{change: c, plans: plans, paths: c.pathChecker(c.project, plans), isGenerated: isGenerated}
	for _, plan := range plans {
		v.all = append(v.all, v.paths.pathsOf(plan)...)
	}
	v.measureDepths()
	result := verdict{reports: make([]report, len(plans)), outcomes: make([][]pathOutcome, len(plans))}
	listed := map[*changedFile]bool{}
	for i, plan := range plans {
		r := &result.reports[i]
		r.file = c.project.fromHere(plan.name)
		result.outcomes[i] = v.judgePlan(r, plan, listed)
		result.outcomes[i] = append(result.outcomes[i], v.judgeExclusions(r, plan, listed)...)
		v.judgeWeakening(r, plan)
	}
	v.judgeStrangers(&result.reports[0], listed)
	return result
}

// measureDepths reads one changed file of each path, and the rest of a folder only if that one says too little.
func (v *verifier) measureDepths() {
	v.depths = map[*changedFile]changeDepth{}
	for _, onlyFirst := range []bool{true, false} {
		var files []*changedFile
		for _, listed := range v.all {
			found := v.change.within(listed.name())
			if onlyFirst {
				files = append(files, found[:min(len(found), 1)]...)
			} else if len(found) > 1 && !v.isSubstantial(found[0]) {
				files = append(files, found[1:]...)
			}
		}
		files = slices.DeleteFunc(files, func(f *changedFile) bool { return f.kind == deleted })
		for i, depth := range v.change.depthsOf(files) {
			v.depths[files[i]] = depth
		}
	}
}

func (v *verifier) isSubstantial(f *changedFile) bool {
	emptyByConvention := []string{"__init__.py", "__init__.pyi", "py.typed", ".gitkeep", ".keep", ".nojekyll"}
	depth := v.depths[f]
	return depth == inContent || depth == depthUnknown ||
		depth == toNothing && slices.Contains(emptyByConvention, path.Base(f.name))
}

func (v *verifier) isMarked(name string, mark pathMark) bool {
	return slices.ContainsFunc(v.all, func(other namedPath) bool {
		return other.mark == mark && covers(other.name(), name)
	})
}

func (v *verifier) judgePlan(r *report, plan *spec, listed map[*changedFile]bool) (outcomes []pathOutcome) {
	if plan.fault != nil {
		r.failWith(plan.fault)
	}
	v.paths.checkList(r, plan, r.fail)
	seen, hasChanged := map[string]bool{}, false
	for _, each := range v.paths.pathsOf(plan) {
		name := each.name()
		for _, f := range v.change.within(name) {
			listed[f] = true
			hasChanged = hasChanged || f.name != plan.name
		}
		for folder := path.Dir(name); folder != path.Dir(folder); folder = path.Dir(folder) {
			if f := v.change.file(folder); f != nil { // a submodule has moved on
				listed[f], hasChanged = true, true
			}
		}
		if key := string(each.mark) + name; !seen[key] {
			seen[key] = true
			outcomes = append(outcomes, pathOutcome{namedPath: each, result: v.judgePath(r, each)})
		}
	}
	if outcomes != nil && !hasChanged && !slices.ContainsFunc(r.findings, finding.isError) {
		r.fail(outcomes[0].line, "none of the listed files has changed, not even %.200q; make the change, or give "+
			"an earlier --base", outcomes[0].written)
	}
	r.findings = slices.CompactFunc(r.findings, func(a, b finding) bool { return a.Message == b.Message })
	return outcomes
}

// judgePath returns what became of a path.
func (v *verifier) judgePath(r *report, listed namedPath) (result string) {
	name, found := listed.name(), v.change.within(listed.name())
	fail := func(problem string, args ...any) {
		r.fail(listed.line, "%.200q %s", listed.written, fmt.Sprintf(problem, args...))
	}
	result = "untouched"
	if found != nil {
		result = string(found[0].kind)
	}
	if len(found) > 1 {
		result = fmt.Sprint(len(found), " files")
	}
	// One task may create or edit a file that a later one deletes.
	isPassing := v.isMarked(name, newMark) && v.isMarked(name, deleteMark) &&
		(listed.mark != deleteMark || slices.ContainsFunc(v.all, func(other namedPath) bool {
			return other.mark == newMark && other.name() == name
		}))
	isSuperseded := listed.mark != deleteMark && listed.mark != newMark && v.isMarked(name, deleteMark)
	if listed.mark == maybeMark || isSuperseded || isPassing && found == nil && !v.change.project.exists(name) {
		return result
	}
	if reason := v.change.whyNotCompared(name); reason != "" && (listed.mark != deleteMark || v.leftOf(name) == nil) {
		r.warn(listed.line, "%.200q was not compared, because %s", listed.written, reason)
		return "not compared"
	}
	remains := slices.DeleteFunc(slices.Clone(found), func(f *changedFile) bool { return f.kind == deleted })
	switch {
	case listed.mark == deleteMark:
		if left := v.leftOf(name); found != nil && left != nil && left[0] != name {
			fail("is only partly deleted, since %.200q is still there; delete the rest", left[0])
		} else if found == nil || left != nil {
			fail("is not deleted by the change; delete it as the spec asks")
		}
	case found == nil && listed.mark == newMark && !v.change.project.exists(name):
		fail("is not created by the change; create it as the spec asks")
	case found == nil && v.change.endingIn(name) != nil:
		r.warn(listed.line, "%.200q was not compared, because the project has no such path; if it means %.200q, write "+
			"that", listed.written, v.change.endingIn(name)[0].name)
		return "not compared"
	case found == nil:
		fail("is untouched; change it as the spec asks")
	case len(remains) == 0:
		fail("is deleted or no longer tracked, and the spec asks to change it; restore it. A spec lists a file to "+
			"remove as `a` %s, and one to rename as `a` → `b`", deleteMark)
	case listed.mark == newMark && !v.change.has(name, created) && !isPassing:
		fail("is marked new, but it was there before the change; if this work created it, give an earlier --base")
	case slices.ContainsFunc(remains, v.isSubstantial):
		if v.depths[remains[0]] == depthUnknown {
			result += ", text not compared"
		}
	case v.depths[remains[0]] == toNothing:
		r.warn(listed.line, "%.200q is empty; write what the spec asks for", listed.written)
	default:
		r.warn(listed.line, "%.200q changed only in its mode or white space; make the change that the spec asks for",
			listed.written)
	}
	return result
}

// leftOf passes over a file that the plans create anew. Of two marks on one path, the later decides.
func (v *verifier) leftOf(name string) (left []string) {
	isLastDeleted := false
	for _, other := range v.all {
		if other.name() == name && (other.mark == newMark || other.mark == deleteMark) {
			isLastDeleted = other.mark == deleteMark
		}
	}
	for _, file := range v.change.leftOf(name) {
		if file == name && isLastDeleted || !v.isMarked(file, newMark) || v.change.file(file) == nil {
			left = append(left, file)
		}
	}
	return left
}

// judgeExclusions lets the narrower of two paths decide, so a listed folder does not excuse a file that is ruled out.
func (v *verifier) judgeExclusions(r *report, plan *spec, listed map[*changedFile]bool) (outcomes []pathOutcome) {
	const respected = "respected"
	reported := map[*changedFile]bool{}
	for _, excluded := range v.paths.filesOf(plan).excluded {
		name, result := cleanName(strings.TrimPrefix(excluded.written, "/")), respected
		for _, f := range slices.Concat(v.change.within(name), v.change.endingIn(name)) {
			isAllowed := hasPath(v.all, f.name) || slices.ContainsFunc(v.all, func(other namedPath) bool {
				return covers(other.name(), f.name) && covers(name, other.name())
			})
			isWord := excluded.isDoubtful && f.name != name // `config` need not mean the folder
			switch {
			case isWord || v.isPlanFile(f.name):
				continue
			case isAllowed && result == respected:
				result = "changed, as the list allows"
				continue
			case isAllowed || reported[f]:
				continue
			case v.change.whyNotCompared(f.name) != "":
				r.warn(excluded.line, "%.200q was not compared, because %s", f.name, v.change.whyNotCompared(f.name))
			case covers(name, f.name):
				r.fail(excluded.line, "%.200q is changed, and the spec puts it out of scope; undo that", f.name)
			default:
				r.warn(excluded.line, "%.200q is changed, and may be the %.200q that is out of scope; undo that, or "+
					"write the whole path here", f.name, excluded.written)
			}
			listed[f], reported[f], result = true, true, string(f.kind)
		}
		if !excluded.isDoubtful || result != respected {
			outcomes = append(outcomes, pathOutcome{namedPath: excluded, result: result})
		}
	}
	return outcomes
}

const restoreIt = "restore the spec, or change it in a pull request of its own"

// judgeWeakening warns of what a plan asked for at the base, and no longer does.
func (v *verifier) judgeWeakening(r *report, plan *spec) {
	old, isKnown := v.change.specAtBase(plan)
	if !isKnown {
		r.warn(1, "the spec has changed, and its earlier text is not at hand, so a weaker spec would go unnoticed; "+
			"give the whole diff, or use a full clone")
	}
	if old == nil || old.text == plan.text {
		return
	}
	now, seen := v.paths.pathsOf(plan), map[string]bool{}
	before := v.change.pathChecker(v.change.project, []*spec{old}).filesOf(old)
	for _, listed := range now {
		isRuledOut := func(out namedPath) bool { return !out.isDoubtful && covers(out.name(), listed.name()) }
		if slices.ContainsFunc(before.excluded, isRuledOut) && !hasPath(before.paths, listed.name()) {
			r.warn(listed.line, "%.200q was out of scope at the base, and this change lists it; %s", listed.written,
				restoreIt)
		}
	}
	for _, was := range before.paths {
		isKept := slices.ContainsFunc(now, func(listed namedPath) bool {
			return listed.name() == was.name() && listed.mark != maybeMark &&
				(listed.mark == deleteMark) == (was.mark == deleteMark)
		})
		if was.mark != maybeMark && !isKept && !seen[was.name()] {
			r.warn(1, "%.200q was required at the base, and this change takes it off the list or changes its mark; %s",
				was.written, restoreIt)
		}
		seen[was.name()] = true
	}
	for _, role := range []sectionRole{roleRequirements, roleExclusions, roleCriteria} {
		kept := map[string]bool{}
		for _, b := range plan.content().withRole(role) {
			kept[withoutSpace(b.text)] = true
		}
		for _, b := range old.content().withRole(role) {
			if !kept[withoutSpace(b.text)] {
				r.warn(1, "this change removes or rewords %q under %.40q; %s", shortened(b.text, 200), b.section,
					restoreIt)
			}
		}
	}
}

// judgeStrangers warns of the changed files that no plan names.
func (v *verifier) judgeStrangers(r *report, listed map[*changedFile]bool) {
	const most = 100
	line, count := 1, 0
	for _, each := range v.paths.pathsOf(v.plans[0]) {
		line = each.line
	}
	for i := range v.change.files {
		f := &v.change.files[i]
		if listed[f] || count < most && (v.isPlanFile(f.name) || v.isGenerated(f.name)) {
			continue
		}
		count++
		if count <= most {
			r.warn(line, "%.200q is %s, and the spec does not name it; %s", f.name, f.kind,
				cmp.Or(v.change.whyNotCompared(f.name), "add it to the spec's list, or undo its change"))
		}
	}
	if count > most {
		r.warn(line, "up to %d more changed files are not named either", count-most)
	}
}

// isPlanFile also knows a plan by its name alone, since finishing one may move it.
func (v *verifier) isPlanFile(name string) bool {
	return isPlanFile(v.change.project, name) || slices.ContainsFunc(v.plans, func(plan *spec) bool {
		return name == plan.name || path.Base(name) == plan.base && v.change.has(name, deleted)
	})
}

func isPlanFile(p *project, name string) bool {
	isAmongSpecs := strings.EqualFold(path.Ext(name), ".md") && covers(p.specs().dir, name)
	return isAmongSpecs || covers(decreeDir, name) && !covers(routinesDir, name) ||
		strings.EqualFold(name, progressFile) || foreignPlanner(p, name) != ""
}

func hasPath(paths []namedPath, name string) bool {
	return slices.ContainsFunc(paths, func(other namedPath) bool { return other.name() == name })
}
