// Drafting one file with a small model. It cannot design a change, and a builder would follow what it invents.
// So the user's words and decree's facts make the file, and a line of the model's stays only where they support it.

package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

const excerptLines = 18

const draftingRules = "You write short, exact specs. You use the words of the request, and add nothing to it."

// workedExample is a request, and the part of its spec that the model writes. It has no name from code,
// or the model would make up one for each request.
var workedExample = [2]string{
	"Request: Reject quantities above 99 when adding to the cart. Log a warning for them.",
	"# Spec\n\n## Acceptance Criteria\n\n" +
		"- Given a cart, when a quantity above 99 is added, then it is rejected.\n" +
		"- Given a quantity above 99, when it is rejected, then a warning is logged.",
}

// subject is what one file is about.
type subject struct {
	title, request string
	wishes         []string // what the user added later
	scope          string   // the part of the request that this file covers, if not all
}

// isLong reports whether the request is a text of its own, such as a bug report.
func (s subject) isLong() bool {
	return len(s.request) > longestRepeat/2 || strings.Contains(strings.TrimSpace(s.request), "\n")
}

// statements are the user's own sentences, as far as the title does not say them.
func (s subject) statements() []string {
	var all []string
	if !s.isLong() && s.scope == "" {
		all = sentences(oneLine(s.request))
	}
	// The title is the first sentence, or its start, less a label or a "please".
	if len(all) > 0 && strings.HasSuffix(strings.ToLower(strings.Trim(all[0], " .?。")), strings.ToLower(s.title)) {
		all = all[1:]
	}
	for _, wish := range s.wishes {
		all = append(all, sentences(shortened(oneLine(wish), longestRepeat))...)
	}
	return slices.DeleteFunc(all, func(statement string) bool {
		return s.scope != "" && sharedWords(s.scope, contentWords(statement)) == 0
	})
}

// demands counts the user's sentences.
func (s subject) demands() int {
	if s.scope != "" {
		return 1 + len(s.wishes)
	}
	return max(1, len(sentences(oneLine(s.request)))+len(s.wishes))
}

// quotation gives a long request whole, since its details are what a small model loses.
func (s subject) quotation() []string {
	const longest = 8000
	if !s.isLong() {
		return nil
	}
	var lines []string
	for _, line := range splitLines(printable(shortened(strings.TrimSpace(s.request), longest))) {
		lines = append(lines, strings.TrimRight("> "+line, " \t"))
	}
	return []string{"As requested:", strings.Join(lines, "\n")}
}

// drafter's filler holds only what the model has written, so that it need not read the rest.
type drafter struct {
	filler
	job     job
	subject subject
	facts   changeFacts
	wanted  string // the request as the model is given it
}

func newDrafter(ctx context.Context, t *chat, j job, about subject) *drafter {
	own := *t // the example may leave this file's window without the conversation losing a turn
	own.dropped = 0
	d := &drafter{filler: filler{ctx: ctx, chat: &own, cached: 3}, job: j, subject: about}
	d.wanted = strings.Join(append([]string{shortened(essence(about.request), min(1200, t.room()))},
		about.wishes...), "\n")
	d.wanted += enclosedLines("\n\nCover only this part of it: ", about.scope)
	d.facts = findFacts(ctx, j, strings.TrimSpace(about.scope+"\n"+about.request+"\n"+strings.Join(about.wishes, "\n")))
	return d
}

// ask gives the model the request, and more after it.
func (d *drafter) ask(more string) {
	d.messages = []llmMessage{
		{role: "system", content: draftingRules},
		{role: "user", content: workedExample[0]},
		{role: "assistant", content: workedExample[1]},
		{role: "user", content: "Request: " + d.wanted + enclosedLines("\n\n", more)},
	}
}

// showDrafted prints each line as it is finished, so that the wait is never blank.
func showDrafted(c *console) func(string) {
	return func(line string) {
		if c.canDraw() {
			c.write(c.stderr, styled(styleDim, "  "+printable(line))+"\n")
		}
	}
}

// spec writes a spec or a task. A section with nothing to say is left out.
func (d *drafter) spec() (string, error) {
	form := templateForm(d.job.template)
	own := slices.DeleteFunc(slices.Clone(form), func(s formSection) bool { return s.role() != roleOwn })
	d.ask(enclosedLines("Write these sections too:\n", formText(own)))
	d.add("# Spec")
	bodies := make([][]string, len(form))
	for i, section := range form {
		var err error
		bodies[i], err = d.modelLines(section)
		if err != nil {
			return "", err
		}
	}
	// put adds lines to the first section that has one of the roles, or else ahead of all sections.
	var opening []string
	put := func(lines []string, roles ...sectionRole) {
		lines = slices.DeleteFunc(lines, isBlankLine)
		for _, role := range roles {
			if i := slices.IndexFunc(form, func(s formSection) bool { return s.role() == role }); i >= 0 {
				bodies[i] = append(bodies[i], form[i].withOwnMarkers(lines)...)
				return
			}
		}
		opening = append(opening, lines...)
	}
	var statements []string
	for _, statement := range d.subject.statements() {
		statements = append(statements, "- "+asSentence(statement))
	}
	put(d.subject.quotation(), roleOverview)
	put(statements, roleRequirements, roleOverview)
	if slices.ContainsFunc(form, func(s formSection) bool { return s.role() == roleFiles }) {
		put(d.facts.fileItems(), roleFiles)
		put([]string{d.facts.doubt()}, roleAssumptions, roleOverview)
	} else {
		put([]string{d.facts.whereabouts()}, roleCurrent, roleOverview)
	}
	put([]string{d.facts.excerpt(excerptLines), d.facts.precedentLine()}, roleCurrent, roleOverview)
	criteria := slices.IndexFunc(form, func(s formSection) bool { return s.role() == roleCriteria })
	if criteria >= 0 && bodies[criteria] == nil && !d.subject.isLong() {
		put([]string{"- Open question: which result shows that this is done? Settle that before building."},
			roleAssumptions)
	}
	put(d.facts.commandItems(), roleVerification, roleCriteria)

	file := filler{show: showDrafted(d.chat.console)}
	file.add("# " + d.subject.title)
	file.add(opening...)
	for i, section := range form {
		if section.heading != "" && (len(bodies[i]) > 0 || section.role() == roleOwn) {
			file.add(section.heading)
		}
		file.add(bodies[i]...)
	}
	return file.text, nil
}

// progress writes the progress file, with a phase for each item of the plan.
func (d *drafter) progress(items []string) (string, error) {
	form := templateForm(d.job.template)
	code := firstLinesWithin(d.facts.excerpt(2*excerptLines), min(d.chat.room()/4, d.job.mapSize))
	d.ask(strings.TrimSpace(code + "\n\nWrite the plan in this form:\n" + formText(form)))
	d.known = strings.Join([]string{d.wanted, code, d.facts.whereabouts(), d.job.template.text,
		formatItems(items)}, "\n")
	d.show = showDrafted(d.chat.console)
	d.add("# Progress: " + strings.ReplaceAll(d.subject.title, "`", ""))
	for _, section := range form {
		if section.heading == "" {
			continue // rslph drops text outside a section
		}
		d.add(section.heading)
		var err error
		switch section.heading {
		case "## " + tasksSection:
			for i := 0; i < len(items) && err == nil; i++ {
				title := strings.ReplaceAll(itemTitle(items[i]), "`", "")
				if label, rest, found := strings.Cut(title, ": "); found && hasPrefixFold(label, "phase ") {
					title = rest
				}
				d.add(fmt.Sprintf("### Phase %d: %s", i+1, title))
				_, err = d.fillLines(section.lines[0], 2, 4)
			}
		case "## Analysis":
			for _, statement := range d.subject.statements() {
				d.add("- " + asSentence(statement))
			}
			if where := d.facts.whereabouts(); where != "" {
				d.add("- " + where)
			}
			fallthrough
		default:
			for i := 0; i < len(section.lines) && err == nil; i++ {
				_, err = d.fillLines(section.lines[i], 1, max(1, 4-2*len(section.lines)))
			}
		}
		if err != nil {
			return "", err
		}
	}
	return d.text, nil
}
