// What the sections of a spec or a template are for, as their headings say.

package main

import (
	"iter"
	"slices"
	"strings"
)

// sectionRole says what a section is for. A later role wins in a heading that names two.
type sectionRole int

const (
	roleOwn sectionRole = iota // particular to the user's template
	roleOverview
	roleCurrent
	roleRequirements
	roleAssumptions
	roleExclusions
	roleFiles
	roleVerification
	roleCriteria
)

// roleSigns are the words of a heading that give it a role.
var roleSigns = [...][]string{
	roleOverview:     {"overview", "summary", "description"},
	roleCurrent:      {"current", "today"},
	roleRequirements: {"requirement"},
	roleExclusions:   {"out of scope", "non-goal"},
	roleAssumptions:  {"assum", "question"},
	roleVerification: {"verif", "validation command"},
	roleCriteria:     {"criteri", "acceptance", "done when", "definition of done"},
}

func (r sectionRole) isNamedIn(heading string) bool {
	heading = strings.ToLower(heading)
	return slices.ContainsFunc(roleSigns[r], func(sign string) bool { return strings.Contains(heading, sign) })
}

func roleOf(heading string) sectionRole {
	role := roleCriteria
	for role != roleOwn && !role.isNamedIn(heading) {
		role--
	}
	return role
}

// markLines yields each line of a file, and whether it stands under a heading that names the role.
func (r sectionRole) markLines(file document) iter.Seq2[markdownLine, bool] {
	return func(yield func(markdownLine, bool) bool) {
		level := 0
		for line := range file.lines() {
			opens := line.level > 1 && r.isNamedIn(line.heading)
			switch {
			case opens:
				level = line.level
			case line.level > 0 && line.level <= level:
				level = 0
			}
			if !yield(line, level > 0 && !opens) {
				return
			}
		}
	}
}

// hasCriteria reports whether a spec says when it is done: under such a heading or label, or in tasks to tick.
func hasCriteria(file document) bool {
	for line, isUnder := range roleCriteria.markLines(file) {
		if line.code || line.blank() || line.level > 0 {
			continue
		}
		label, _ := cutLabel(line.content)
		if isUnder || line.box != "" || roleCriteria.isNamedIn(label) {
			return true
		}
	}
	return false
}
