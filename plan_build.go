// The prompt for building a spec.

package main

import (
	"fmt"
	"strings"
)

func specSection(s *spec) string {
	return "\n## Spec\n" + withoutControls(s.name) + "\n\n" + fenced("markdown", s.text) + "\n"
}

func buildPrompt(j job, s *spec) string {
	var text strings.Builder
	text.WriteString("You are building one spec of a software project.\n" + specSection(s))
	built := ""
	for _, other := range j.project.specs().dependencies(s) {
		built += withoutControls("- "+other.name+enclosed(": ", other.title(), "")) + "\n"
	}
	text.WriteString(enclosedLines("\n## Already Built\nThe spec depends on these. Use what they made, and do "+
		"not redo it.\n", built))
	checks := "Run the project's own tests and linters."
	if heading := s.content().headingOf(roleVerification); heading != "" {
		checks = fmt.Sprintf("Check your work as the spec says under %q, and fix what fails.", heading)
	}
	fmt.Fprintf(&text, `
## Instructions
1. Read the files that the spec names. Where it is wrong about the code, or leaves a
   decision open, tell the user before you go on.
2. Make the whole change, and no other. Create a file marked (new), remove one marked
   (delete), and change one marked (maybe) only if you need to.
3. %s
`, checks)
	if isOtherPlan(s.name) {
		text.WriteString("4. If the file has tasks to tick, do them in order, and tick each one that is done.\n")
	} else {
		fmt.Fprintf(&text, `4. Run `+"`decree verify %s`"+`, which checks your change against the spec's files.
   Finish what it reports as missing. Correct the spec's list only where it was wrong, and say so.
5. When that passes and every acceptance criterion holds, run `+"`decree done %[1]s`"+`.
`, shellQuote(withoutControls(s.name)))
	}
	if j.mapSize > 0 {
		code := j.codeFor(s.title() + "\n" + s.body)
		text.WriteString(code.decisionsForBuilding(j.ctx, s).render(buildingAdvice, j.mapSize/2, nil))
		text.WriteString(enclosedLines("\n"+codeHeading, code.specCode(j.ctx, s, j.mapSize)))
	}
	return text.String()
}
