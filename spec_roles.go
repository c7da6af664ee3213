// What the sections of a spec or a template are for, as their headings say.

package main

import (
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
	roleRequirements: {"requirement", "amendment"},
	roleExclusions:   {"out of scope", "not in scope", "non-goal"},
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

// isExclusionHeading reports whether a heading or a label opens the list of what a spec leaves alone.
func isExclusionHeading(heading string) bool {
	name := heading[:strings.IndexAny(heading+"(", "(/&,:—–")] // as in "Out of Scope / Future Work"
	names := []string{"out of scope", "not in scope", "non goals", "non goal", "explicitly out of scope"}
	return len(name) < 100 && slices.Contains(names, strings.Join(lowerWords(name), " "))
}

// isAsideHeading reports whether a list of paths under a heading is about something other than the change.
func isAsideHeading(heading string) bool {
	return roleOf(heading) != roleOwn || slices.ContainsFunc(lowerWords(heading), func(word string) bool {
		return word == "context" || word == "background" || word == "notes" || word == "references"
	})
}

// blocksOf returns the paragraphs, items and rows under each heading that names a role. A label that names it counts
// too, with the items after it.
func (r sectionRole) blocksOf(file document) []block {
	level, isLabelled := 0, false
	return slices.DeleteFunc(file.blocks(), func(b block) bool {
		if b.kind == headingBlock && (level == 0 || b.first.level <= level) {
			level = 0
			if b.first.level > 1 && r.isNamedIn(b.content) {
				level = b.first.level
			}
		}
		label, _ := cutLabel(b.content)
		isLabelled = r.isNamedIn(label) && b.kind != headingBlock || isLabelled && b.first.depth > 0
		return level == 0 && !isLabelled || b.kind == headingBlock || b.content == ""
	})
}

// hasCriteria reports whether a spec says when it is done: under such a heading or label, or in tasks to tick.
func hasCriteria(file document) bool {
	isTask := func(b block) bool { return b.first.box != "" }
	return len(roleCriteria.blocksOf(file)) > 0 || slices.ContainsFunc(file.blocks(), isTask)
}
