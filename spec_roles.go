// What the sections of a spec or a template are for. A heading has a role by its whole name, and never by a word in
// it. docs/formats.md lists the names.

package main

import (
	"slices"
	"strings"
)

type sectionRole int

const (
	roleOwn sectionRole = iota // particular to the user's template
	roleOverview
	roleCurrent
	roleRequirements
	roleAssumptions
	roleExclusions
	roleFiles // isFilesHeading knows these
	roleVerification
	roleCriteria
	roleAmendments
)

var roleNames = [...][]string{
	roleOverview: {"overview", "summary", "description"},
	roleCurrent:  {"current behavior", "current behaviour", "current state", "today"},
	roleRequirements: {
		"requirements", "requirement", "functional requirements", "non functional requirements",
		"technical requirements",
	},
	roleAssumptions: {"assumptions", "questions", "open questions", "assumptions and open questions"},
	roleExclusions:  {"out of scope", "not in scope", "non goals", "non goal", "explicitly out of scope"},
	roleVerification: {
		"verification", "verify", "how to verify", "verification steps", "verification plan", "validation commands",
	},
	roleCriteria: {
		"acceptance criteria", "acceptance criterion", "acceptance", "acceptance tests", "acceptance scenarios",
		"criteria", "criterion", "success criteria", "done when", "definition of done",
	},
	roleAmendments: {"amendments", "amendment"},
}

// asideNames are the headings with no role under which paths are background, and no list of files to change.
var asideNames = []string{
	"context", "background", "notes", "references", "additional context", "technical context", "additional notes",
	"implementation notes", "technical notes", "design notes", "final summary",
}

// headingName is a heading in lower case, without its numbers, its brackets, or what follows a colon, dash or slash.
func headingName(heading string) string {
	const longest = 200
	heading = strings.TrimLeft(heading[:min(len(heading), longest)], "0123456789.):- *_")
	for _, pair := range [][2]string{{"(", ")"}, {"[", "]"}, {"（", "）"}} {
		before, rest, _ := strings.Cut(heading, pair[0])
		_, after, _ := strings.Cut(rest, pair[1])
		heading = before + after
	}
	heading, _, _ = strings.Cut(heading, " - ")
	return strings.Join(lowerWords(heading[:strings.IndexAny(heading+":", ":：/&,—–")]), " ")
}

func roleOf(heading string) sectionRole {
	name := headingName(heading)
	isIn := func(names []string) bool { return slices.Contains(names, name) }
	return sectionRole(max(slices.IndexFunc(roleNames[:], isIn), 0))
}

// isAsideHeading reports whether a list of paths under a heading is about something other than the change.
func isAsideHeading(heading string) bool {
	return roleOf(heading) != roleOwn || slices.Contains(asideNames, headingName(heading))
}
