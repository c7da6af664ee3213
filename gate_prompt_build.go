// The prompt for building a spec, with how far the work has come.

package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
)

func specSection(s *spec) string {
	return "\n## Spec\n" + withoutControls(s.name) + "\n\n" + fenced("markdown", withoutCredentialLines(s.text)) + "\n"
}

func buildPrompt(ctx context.Context, p *project, s *spec) string {
	var text strings.Builder
	text.WriteString("You are building one spec of a software project.\n" + specSection(s))
	built := ""
	for _, other := range p.specs().dependencies(s) {
		built += withoutControls("- "+other.name+enclosedLines(": ", other.title())) + "\n"
	}
	text.WriteString(enclosedLines("\n## Already Built\nThe spec depends on these. Use what they made, and do "+
		"not redo it.\n", built))
	task, begun := "Make the whole change, and no other.", workSoFar(ctx, p, s)
	if begun != "" {
		task = "Finish the work that is begun, and make no other change."
		text.WriteString("\n## Work So Far\nRead what is there before you add to it. A changed file may still be " +
			"unfinished.\n" + begun)
	}
	checks := "Run the project's own tests and linters."
	if heading := s.content().headingOf(roleVerification); heading != "" {
		checks = fmt.Sprintf("Check your work as the spec says under %q, and fix what fails.", heading)
	}
	steps := planSteps
	if !isOtherPlan(s.name) {
		steps = specSteps
	}
	blanks := strings.NewReplacer("{task}", task, "{checks}", checks, "{spec}", shellQuote(withoutControls(s.name)))
	text.WriteString(blanks.Replace(firstSteps + steps))
	return text.String()
}

const (
	firstSteps = `
## Instructions
1. Read the files that the spec names. Where it is wrong about the code, or leaves a
   decision open, tell the user before you go on.
2. {task} Create a file marked (new), remove one marked
   (delete), and change one marked (maybe) only if you need to. Tests, docs and the
   changelog may change too, though the spec does not list them.
`
	planSteps = `3. {checks}
4. If the file has tasks to tick, do them in order, and tick each one that is done.
`
	specSteps = `3. Write a test for each acceptance criterion, one that fails without your change. Then end
   that criterion in the spec with a mark that names the test as its source does, by the
   function's name or the test's title: (test: ` + "`test_evicts_oldest`" + `). Use (existing test: ` + "`NAME`" + `)
   where behavior must stay as it is and an old test proves that, and (manual) only where no
   test can. Reword nothing in the spec.
4. {checks}
5. Have the tests write a report: JUnit XML (pytest --junitxml=FILE, for one), or the output of
   go test -json or cargo test. Run ` + "`decree verify {spec} --strict --tests FILE`" + `,
   and finish what it reports. Where the work must depart from the spec, leave the spec's text as
   it is, add the item that the finding shows under "## Amendments" with your reason, and tell the user.
6. When that passes, run ` + "`decree done {spec}`" + `. Do not commit the report.
`
)

// workSoFar is "" where the work is not begun, or git cannot tell.
func workSoFar(ctx context.Context, p *project, s *spec) string {
	ch, err := changeSince(ctx, p, "")
	if err != nil || ch.base == "" {
		return ""
	}
	v, err := judge(ch, gateRequest{named: []*spec{s}})
	if err != nil {
		return ""
	}
	var changed, earlier, remaining, tested, untested []string
	for _, o := range v.specs[0].paths {
		name := withoutControls(o.written)
		switch d := o.departure; {
		case o.mark == excludedMark || o.mark == maybeMark && o.files == nil:
		case d == nil:
			changed = append(changed, name)
		case !d.isOpen() || o.mark == newMark && ch.existedAtBase(o.name) && fixedPart(o.written) == o.name:
			earlier = append(earlier, name)
		default:
			remaining = append(remaining, name)
		}
	}
	for _, c := range v.specs[0].criteria {
		line := fmt.Sprintf("  - %s\n", withoutControls(shortened(c.text, 100)))
		isMissing := func(e *testEvidence) bool { return e.file == "" }
		if len(c.evidence) > 0 && !slices.ContainsFunc(c.evidence, isMissing) {
			tested = append(tested, line)
		} else if !c.isManual {
			untested = append(untested, line)
		}
	}
	if changed == nil && earlier == nil {
		return ""
	}
	return withoutCredentialLines(listLine("- Changed already", changed) +
		listLine("- Created earlier, or explained by an amendment", earlier) +
		"- Still to change: " + cmp.Or(strings.Join(remaining, ", "), "no listed file") + "\n" +
		enclosedLines("- Criteria that have their tests:\n", strings.Join(tested, "")) +
		enclosedLines("- Criteria with no test yet:\n", strings.Join(untested, "")))
}
