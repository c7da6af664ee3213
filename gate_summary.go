// The verdict as a page of Markdown for the reviewer. A spec's text stays text here: no HTML, link or mention.

package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

const (
	maxSummarySize = 900 << 10 // GitHub shows no summary of more than 1 MiB
	mostRows       = 200
)

type summary struct {
	*verdict
	text strings.Builder
}

func (v *verdict) summary(strict bool) string {
	s := &summary{verdict: v}
	findings := v.findings()
	s.writeOutcome(findings, strict)
	for _, each := range v.specs {
		if each.isVerified {
			s.writeSpec(each)
		}
	}
	s.writeOtherSpecs()
	s.writeOtherFiles()
	text := s.text.String()
	if len(text) > maxSummarySize {
		text = closedMarkdown(text[:strings.LastIndexByte(text[:maxSummarySize], '\n')]) +
			"\n\n**The summary is cut here.** For the rest, run decree verify on each spec.\n"
	}
	return text
}

var markdownEscapes = strings.NewReplacer("<", "&lt;", ">", "&gt;", "&", "&amp;", "@", "@\u200b", `\`, `\\`, "`", "\\`",
	"[", `\[`, "]", `\]`, "|", `\|`, "#", `\#`, "~", `\~`, "$", `\$`)

var emphasisEscapes = strings.NewReplacer("*", `\*`, "_", `\_`)

// asText keeps code spans and emphasis, which can do no harm.
func asText(text string) string { return escapeOutsideCode(text, markdownEscapes.Replace) }

// asMessage is for decree's own messages, in which a star or an underscore is part of a path.
func asMessage(text string) string {
	return escapeOutsideCode(text, func(part string) string { return emphasisEscapes.Replace(markdownEscapes.Replace(part)) })
}

func escapeOutsideCode(text string, escape func(string) string) string {
	const longest = 2000
	text = shortened(withoutControls(text), longest)
	var safe strings.Builder
	for text != "" {
		before, _, _ := strings.Cut(text, "`")
		end := len(before)
		code, length := cutCodeSpan(text[end:])
		if code == "" {
			end, length = end+len(leadingRun(text[end:], isBacktick)), 0
		}
		safe.WriteString(escape(text[:end]))
		if code != "" {
			safe.WriteString(asCode(code))
		}
		text = text[end+length:]
	}
	return safe.String()
}

// asCode replaces a bar, which would end a table's cell even inside code.
func asCode(text string) string { return inCode(strings.ReplaceAll(withoutControls(text), "|", "¦")) }

func counted(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}

func (s *summary) paragraph(format string, args ...any) { fmt.Fprintf(&s.text, format+"\n\n", args...) }

// list writes nothing, not even its title, where there is no item.
func (s *summary) list(title string, items []string) {
	if len(items) > mostRows {
		items = append(items[:mostRows:mostRows], fmt.Sprintf("- and %d more", len(items)-mostRows))
	}
	if len(items) > 0 {
		s.paragraph("%s%s", enclosedParagraph(title), strings.Join(items, "\n"))
	}
}

func enclosedParagraph(text string) string {
	if text == "" {
		return ""
	}
	return text + "\n\n"
}

func (s *summary) table(title string, heads []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	if len(rows) > mostRows {
		rows = append(rows[:mostRows:mostRows], []string{fmt.Sprintf("and %d more", len(rows)-mostRows)})
	}
	lines := []string{"| " + strings.Join(heads, " | ") + " |", strings.Repeat("|---", len(heads)) + "|"}
	for _, row := range rows {
		lines = append(lines, "| "+strings.Join(row, " | ")+" |")
	}
	s.paragraph("%s\n\n%s", title, strings.Join(lines, "\n"))
}

func (s *summary) writeOutcome(findings []finding, strict bool) {
	var errors, warnings []string
	for _, f := range findings {
		item := fmt.Sprintf("%s: %s", asCode(fmt.Sprintf("%s:%d", f.File, f.Line)), asMessage(f.Message))
		if f.isError() {
			errors = append(errors, "- **Error** at "+item)
		} else {
			warnings = append(warnings, "- **Warning** at "+item)
		}
	}
	settled := len(slices.DeleteFunc(s.allDepartures(), (*departure).isOpen))
	outcome := "passes"
	if errors != nil || strict && warnings != nil {
		outcome = "fails"
	}
	var counts []string
	add := func(count int, noun string) {
		if count > 0 {
			counts = append(counts, counted(count, noun))
		}
	}
	add(len(errors), "error")
	add(len(warnings), "warning")
	add(settled, "explained departure")
	s.paragraph("## This change %s the gate%s", outcome, enclosedLines(": ", strings.Join(counts, ", ")))
	s.paragraph("%s", asMessage(s.scope()))
	s.list("", append(errors, warnings...))
	if s.editsConfig {
		s.paragraph("**This change edits `.decree/config.yml`.** It was judged by the config of the base.")
	}
	if trouble := s.otherTrouble(); trouble != "" {
		s.paragraph("**%s**", asMessage(trouble))
	}
}

// otherTrouble is what the reports say that is no finding, or "". The runner's own status judges it.
func (v *verdict) otherTrouble() string {
	if v.otherFailures == 0 && v.unbuilt == nil {
		return ""
	}
	return fmt.Sprintf("The reports have %s that no criterion names%s.", counted(v.otherFailures, "failed test"),
		v.unbuilt.explanation())
}

// scope says what was compared with what.
func (v *verdict) scope() string {
	change := "the diff on stdin"
	switch c := v.change; {
	case c.isDiff:
	case c.base == "":
		change = "every file, since there is no commit yet"
	default:
		change = fmt.Sprintf("the work since %s (%s)", c.baseName, shortHash(c.base))
	}
	var names []string
	for _, s := range v.verified {
		names = append(names, v.change.project.fromHere(s.name()))
	}
	if names == nil {
		return "No spec is finished by " + change + "."
	}
	return withoutControls(fmt.Sprintf("Compared %s with %s.", strings.Join(names, ", "), change))
}

// standing says what the change does to a spec.
func (s *specVerdict) standing() string {
	var facts []string
	add := func(holds bool, fact string) {
		if holds {
			facts = append(facts, fact)
		}
	}
	add(s.now == nil, "**deleted**")
	add(s.old == nil, "**new** in this change")
	add(s.isFinished(), "finished")
	add(s.isVerified && s.latest().progress == statePending, "still pending")
	add(s.isDropped(), "**dropped**")
	add(s.isReopened(), "**pending again**")
	add(s.isPartlyBuilt, "**partly built**, going by the files that it lists")
	add(s.wasFinished() && !s.isReopened(), "finished earlier")
	if s.old != nil && s.now != nil {
		add(s.old.name != s.now.name, "moved from "+asCode(s.old.name))
		add(!s.isVerified && s.old.body != s.now.body, "**edited**")
	}
	add(facts == nil, "pending")
	return strings.Join(facts, ", ")
}

func (s *summary) writeTitle(level string, each *specVerdict) {
	s.paragraph("%s %s", level, asText(cmp.Or(each.latest().title(), each.latest().base)))
	s.paragraph("%s: %s", asCode(each.name()), each.standing())
}

func (s *summary) writeSpec(each *specVerdict) {
	s.writeTitle("###", each)
	s.writeAmendments(each)
	wasRequired := map[string]bool{}
	for _, item := range cmp.Or(each.old, each.now).content().withRole(roleRequirements) {
		wasRequired[plainWording(item.text)] = true
	}
	var requirements []string
	depth := 0
	for _, item := range each.now.content().withRole(roleRequirements) {
		depth = min(max(item.depth-1, 0), depth+1, len(requirements))
		line := strings.Repeat("  ", depth) + "- " + asText(item.text)
		if !wasRequired[plainWording(item.text)] {
			line += " **(added or reworded by this change)**"
		}
		requirements = append(requirements, line)
	}
	s.list("**Requirements**", requirements)
	var criteria [][]string
	for _, c := range each.criteria {
		criteria = append(criteria, []string{asText(c.text), s.evidenceOf(c)})
	}
	s.table("**Criteria**", []string{"Criterion", "Evidence"}, criteria)
	if criteria == nil {
		s.paragraph("**Criteria:** none was found.")
	}
	s.writeFiles(each)
	s.writeEdits(each)
}

// evidenceOf claims no more than was seen.
func (v *verdict) evidenceOf(c criterionOutcome) string {
	var parts []string
	for _, e := range c.evidence {
		parts = append(parts, asCode(e.name)+": "+v.wordsFor(e))
	}
	if c.isManual {
		parts = append(parts, "manual")
	}
	return cmp.Or(strings.Join(parts, "; "), "none")
}

func (v *verdict) wordsFor(e *testEvidence) string {
	after, _ := e.after.status()
	words := [...]string{testAbsent: "found but not run", testPassed: "passed", testSkipped: "SKIPPED",
		testFailed: "FAILED"}[after]
	if e.file == "" {
		return "NOT FOUND"
	}
	if after == testAbsent && !mayHoldTests(e.file) {
		words += ", in no test file"
	}
	if e.isExisting {
		return words + ", an existing test"
	}
	if before, _ := e.before.status(); v.hasEarlierRun {
		words += [...]string{testAbsent: ", did not run before", testPassed: ", and PASSED BEFORE",
			testSkipped: ", did not run before", testFailed: ", failed before"}[before]
	}
	if e.isOldName {
		words += ", and its name is not new"
	}
	return words
}

func (s *summary) writeAmendments(each *specVerdict) {
	var items []string
	for _, held := range each.amendments.all {
		if !held.isAdded && held.settled == nil && !each.isVerified {
			continue
		}
		note := ""
		switch {
		case held.reason == "":
			note = " *(settles nothing: it gives no reason)*"
		case held.hasPattern:
			note = " *(settles nothing: it has a pattern)*"
		case !held.isAdded:
			note = " *(from an earlier change)*"
		}
		items = append(items, "- "+asText(held.text)+note)
		for _, d := range held.settled {
			items = append(items, "  - Settles: "+asMessage(d.problem()))
		}
	}
	s.list("**Amendments**", items)
}

var markLabels = map[pathMark]string{newMark: "new", deleteMark: "delete", maybeMark: "maybe", excludedMark: "excluded"}

func (b boundPath) label() string { return cmp.Or(markLabels[b.mark], "required") }

// noted makes a result stand out while its departure is open.
func noted(result string, d *departure) string {
	switch {
	case d == nil:
		return result
	case d.isOpen():
		return "**" + result + "**"
	}
	return result + ", amended"
}

func (s *summary) writeFiles(each *specVerdict) {
	const mostOfAFolder = 20
	var rows [][]string
	for _, o := range each.paths {
		planned := o.label()
		if o.isAdded && each.old != nil {
			planned += ", **listed only by this change**"
		}
		rows = append(rows, []string{asCode(o.written), planned, noted(o.result(), o.departure)})
		if len(o.files) == 1 && o.files[0].name == o.name {
			continue
		}
		for _, f := range o.files[:min(len(o.files), mostOfAFolder)] {
			rows = append(rows, []string{"↳ " + asCode(f.name), "", string(f.kind)})
		}
	}
	s.table("**Files**", []string{"Path", "Planned", "In this change"}, rows)
}

// writeEdits shows every line that the change adds to a spec or removes from it.
func (s *summary) writeEdits(each *specVerdict) {
	const mostLines = 1000
	if each.hasSameText() || each.old == nil && !each.isVerified {
		return
	}
	var old, now []string
	if each.old != nil {
		old = splitLines(each.old.text)
	}
	if each.now != nil {
		now = splitLines(each.now.text)
	}
	var lines []string
	for _, line := range diffLines(old, now) {
		switch line.mark {
		case '-':
			lines = append(lines, "-"+withoutControls(old[line.old]))
		case '+':
			lines = append(lines, "+"+withoutControls(now[line.new]))
		}
	}
	if len(lines) > mostLines {
		lines = append(lines[:mostLines], fmt.Sprintf("  and %d more lines", len(lines)-mostLines))
	}
	if lines != nil {
		s.paragraph("**Lines of the spec that this change adds or removes**\n\n%s", fenced("diff", strings.Join(lines, "\n")))
	}
}

func (s *summary) writeOtherSpecs() {
	isSettling := func(held *heldAmendment) bool { return held.settled != nil }
	others := slices.DeleteFunc(slices.Clone(s.specs), func(each *specVerdict) bool {
		isConcerned := each.isPartlyBuilt || each.departures != nil || slices.ContainsFunc(each.amendments.all, isSettling)
		return each.isVerified || each.isOnlyMoved() && !isConcerned
	})
	if len(others) > 0 {
		s.paragraph("### Other specs")
	}
	for _, each := range others {
		s.writeTitle("####", each)
		s.writeAmendments(each)
		s.writeFiles(each)
		s.writeEdits(each)
	}
}

// writeOtherFiles lists the files that no spec lists, those that need an explanation first.
func (s *summary) writeOtherFiles() {
	var departing, exempt [][]string
	hasSpec := len(s.verified) > 0
	for i, outcome := range s.files {
		f := s.change.files[i]
		switch {
		case outcome.listedBy != nil || !outcome.exemption.isCode():
		case outcome.departure != nil && outcome.departure.kind.isOnItsFile:
			departing = append(departing, []string{asCode(f.name), string(f.kind), noted("in no list", outcome.departure)})
		case outcome.exemption != notExempt && hasSpec:
			exempt = append(exempt, []string{asCode(f.name), string(f.kind), "exempt: " + string(outcome.exemption)})
		}
	}
	s.table("### Changed files that no spec lists", []string{"Path", "In this change", "Standing"},
		append(departing, exempt...))
}
