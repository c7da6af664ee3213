// The guided planner. The user's sentences and what decree knows make the files, so it needs no model.
// A model adds talk and proposals, and none of its lines reaches a file unless the user ticks it.

package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// planPart is one spec, task or phase, as far as the user has settled it.
type planPart struct {
	Title     string              `json:",omitempty"` // "" takes it from the first sentence
	Sentences []string            // word for word
	Criteria  []string            `json:",omitempty"`
	Required  []string            `json:",omitempty"` // the files that must change
	Sections  map[string][]string `json:",omitempty"` // the lines under the template's own headings
}

func (p planPart) text() string { return strings.Join(p.Sentences, "\n") }

func (p planPart) title() string {
	if p.Title != "" {
		return p.Title
	}
	return titleOf(p.text())
}

func outline(parts []planPart) string {
	var lines []string
	for i, part := range parts {
		lines = append(lines, fmt.Sprintf("%d. %s", i+1, part.title()))
		for _, sentence := range part.Sentences {
			if strings.TrimSuffix(sentence, ".") != part.title() {
				lines = append(lines, "   - "+truncate(oneLine(sentence), 200))
			}
		}
	}
	return strings.Join(lines, "\n")
}

// addSentences gives the new sentences of a message to the part that shares most words with it.
func (c *conversation) addSentences(message string) (part int, added []string) {
	texts := make([]string, len(c.Parts))
	known := map[string]bool{}
	for i, part := range c.Parts {
		texts[i] = part.title() + "\n" + part.text()
		for _, sentence := range part.Sentences {
			known[sentence] = true
		}
	}
	part = closestText(texts, message)
	for _, sentence := range sentencesOf(message) {
		if !known[sentence] {
			added, known[sentence] = append(added, sentence), true
		}
	}
	if added != nil && c.Parts == nil {
		c.Parts = []planPart{{}}
	}
	if added != nil {
		c.Parts[part].Sentences = append(c.Parts[part].Sentences, added...)
	}
	return part, added
}

type guidedPlanner struct {
	console *console
	job     job
	adviser *adviser // nil with no model
	yes     bool
}

// allowance is none, since the adviser brings its own code.
func (g *guidedPlanner) allowance() int { return 0 }

func (g *guidedPlanner) inputPrompt(c *conversation) string { return g.adviser.inputPrompt(c) }
func (g *guidedPlanner) close()                             { g.adviser.close() }

func (g *guidedPlanner) next(ctx context.Context, c *conversation) (t turn, err error) {
	message := c.last().content
	if c.Phase == phaseRequest {
		message = c.request
		if len(c.history) == 0 {
			c.add("user", "", message)
		}
	}
	isUnattended := g.yes || c.adaptive
	switch {
	case c.Phase == phaseSplit:
		t, err = g.split(c)
	case c.Phase != phaseMessage && c.Phase != phaseRequest:
		t, err = g.draft(ctx, c)
	// A request that is a text of its own, or that nobody can follow up, is the plan even if it asks.
	case isQuestion(message) && (c.Phase == phaseMessage || !isUnattended && c.revises == "" && isOneLine(message)):
		t, err = g.answer(ctx, c, message)
	case c.revises != "":
		t, err = g.revise(ctx, c, message)
	case c.drafts != nil:
		t = g.addToDrafts(c, message)
	case isUnattended:
		c.addSentences(message)
		t, err = g.draft(ctx, c)
	default:
		t, err = g.hear(ctx, c, message)
	}
	t.isTalk = true
	if t.drafts != nil {
		t.text = "The files are drafted."
	}
	if err != nil {
		t.text = ""
	}
	return t, err
}

func (g *guidedPlanner) hear(ctx context.Context, c *conversation, message string) (t turn, err error) {
	if title := wantedTitle(message); title != "" && c.Parts != nil {
		c.Parts[0].Title = title
	} else {
		c.addSentences(message)
	}
	t.text = outline(c.Parts)
	if g.adviser != nil && wantedTitle(message) == "" {
		t.text, err = g.adviser.reply(ctx, c)
	} else {
		g.console.print("Your plan so far:\n%s", t.text)
	}
	if err == nil {
		g.console.notify("Say more, or ask about the code. Type /write when you are ready, or /help for more.")
	}
	return t, err
}

func (g *guidedPlanner) answer(ctx context.Context, c *conversation, question string) (t turn, err error) {
	const files, detail = 4, 4
	if g.adviser != nil {
		t.text, err = g.adviser.reply(ctx, c)
	} else {
		t.text = "No file matches that."
		if found := g.job.codeFor(question).files; len(found) > 0 {
			t.text = renderMapFiles(found[:min(len(found), files)], detail)
		}
		g.console.print("%s", strings.TrimSpace(t.text))
	}
	if len(sentencesOf(question)) > 1 || c.Parts == nil {
		g.console.notify("That message ends in a question mark, so none of it is part of the plan.")
	}
	return t, err
}

// addToDrafts keeps what the user has ticked and edited. It carries out an exact form, or adds the sentences.
func (g *guidedPlanner) addToDrafts(c *conversation, message string) turn {
	drafts := c.waitingDrafts()
	target := closestText(c.drafts, message)
	for i := range drafts {
		drafts[i].final = true
	}
	if edited, isExact := exactlyEdited(drafts[target].document, message); isExact {
		drafts[target].document, c.Edited = edited, true
		return turn{drafts: drafts}
	}
	part, added := c.addSentences(message)
	if len(drafts) == len(c.Parts) {
		target = part
	}
	for _, sentence := range added {
		d := drafts[target].document
		if g.job.template.output.single {
			phases := phasesOf(d.text)
			last := "Tasks"
			if phases != nil {
				last = readDocument(phases[min(part, len(phases)-1)]).title()
			}
			drafts[target].document = withItem(d, last, asOneLine(sentence))
		} else {
			drafts[target].document = withItem(d, mainHeading(d), asItemText(sentence))
		}
	}
	return turn{drafts: drafts}
}

// split moves the sentences that the user picks to a part of their own.
func (g *guidedPlanner) split(c *conversation) (turn, error) {
	question := formQuestion{text: "Which sentences go into a new " + g.job.template.output.unit + "?"}
	for _, part := range c.Parts {
		question.options = append(question.options, choicesOf(part.Sentences)...)
	}
	question.ticked = make([]bool, len(question.options))
	if c.Edited || len(question.options) < 2 {
		g.console.notify("/split needs two sentences or more, and drafts that you have not edited.")
		return turn{text: outline(c.Parts)}, nil
	}
	picked, isGiven := question.readTicks(c.splitHow)
	if !isGiven || c.splitHow == "" {
		answers, err := g.console.tick([]formQuestion{question})
		if err != nil {
			return turn{}, err
		}
		picked = answers[0].ticked
	}
	var moved planPart
	for i := range c.Parts {
		part, count := &c.Parts[i], len(c.Parts[i].Sentences)
		moved.Sentences = append(moved.Sentences, chosen(part.Sentences, picked, true)...)
		part.Sentences, picked = chosen(part.Sentences, picked, false), picked[count:]
	}
	c.Parts, c.drafts = withoutEmptyParts(append(c.Parts, moved)), nil
	g.console.print("%s", outline(c.Parts))
	return turn{text: outline(c.Parts)}, nil
}

// withoutEmptyParts hands the criteria of a part that has lost all its sentences to the last one.
func withoutEmptyParts(parts []planPart) []planPart {
	var orphans []string
	parts = slices.DeleteFunc(parts, func(p planPart) bool {
		if len(p.Sentences) == 0 {
			orphans = append(orphans, p.Criteria...)
		}
		return len(p.Sentences) == 0
	})
	if len(parts) == 0 {
		return nil
	}
	parts[len(parts)-1].Criteria = append(parts[len(parts)-1].Criteria, orphans...)
	return parts
}

func choicesOf(lines []string) (choices []choice) {
	for _, line := range lines {
		choices = append(choices, choice{label: line})
	}
	return choices
}

// chosen returns the lines whose tick is as wanted.
func chosen(lines []string, ticks []bool, wanted bool) (kept []string) {
	for i, line := range lines {
		if ticks[i] == wanted {
			kept = append(kept, line)
		}
	}
	return kept
}

// draft has the user tick what goes into each part, unless nobody is there, and makes the files.
func (g *guidedPlanner) draft(ctx context.Context, c *conversation) (t turn, err error) {
	switch {
	case c.drafts != nil: // after a question, they still stand
		t.drafts = c.waitingDrafts()
		for i := range t.drafts {
			t.drafts[i].final = true
		}
		return t, nil
	case c.revises != "":
		return g.revise(ctx, c, c.request)
	case g.job.template.output.single:
		return g.draftProgress(ctx, c)
	}
	form := templateForm(g.job.template)
	for i := range c.Parts {
		if err := g.settle(ctx, c, &c.Parts[i], form); err != nil {
			return turn{}, err
		}
	}
	c.Parts = withoutEmptyParts(c.Parts)
	for _, part := range c.Parts {
		t.drafts = append(t.drafts, newDraft("", composeSpec(g.job, part, form)))
	}
	if t.drafts == nil {
		g.console.notify("The plan has no sentence yet. Say what you want to change.")
	}
	return t, nil
}

// tickList is a question, and where the ticked lines and the user's own go.
type tickList struct {
	formQuestion
	lines []string
	keep  func(lines []string)
}

// newTickList offers the user's lines ticked, and a model's proposals not ticked.
func newTickList(question string, own, proposals []string, keep func([]string)) tickList {
	l := tickList{formQuestion: formQuestion{text: question, ticked: []bool{}}, keep: keep}
	l.lines = slices.Concat(own, without(proposals, own))
	l.options = choicesOf(l.lines)
	for i := range l.options {
		l.ticked = append(l.ticked, i < len(own))
		if i >= len(own) {
			l.options[i].description = "proposed by the model"
		}
	}
	return l
}

func (g *guidedPlanner) askToTick(lists ...tickList) error {
	var questions []formQuestion
	for _, l := range lists {
		questions = append(questions, l.formQuestion)
	}
	answers, err := g.console.tick(questions)
	for i, answer := range answers {
		lines := chosen(lists[i].lines, answer.ticked, true)
		if answer.own != "" {
			lines = append(lines, answer.own)
		}
		lists[i].keep(lines)
	}
	return err
}

func (g *guidedPlanner) settle(ctx context.Context, c *conversation, part *planPart, form []formSection) error {
	likely := likelyFiles(g.job, *part)
	part.Required = slices.Concat(part.Required, without(filesNamedIn(g.job, part.text()), part.Required))
	if g.yes && !c.adaptive {
		return nil
	}
	var failure error
	propose := func(ask string) (lines []string) {
		if g.adviser != nil && !g.yes && failure == nil {
			lines, failure = g.adviser.propose(ctx, c, *part, ask)
		}
		return lines
	}
	files := newTickList("Which files must change? Unticked files are listed as optional. Type other paths "+
		"with commas between them.", part.Required,
		pathsOf(likely), func(lines []string) { part.Required = typedPaths(g.job.project, lines) })
	for i := range files.options {
		files.options[i].description = reasonFor(likely, files.lines[i])
	}
	lists := []tickList{
		newTickList("Which lines are requirements of the spec \""+part.title()+"\"?", part.Sentences,
			propose(askForRequirements), func(lines []string) { part.Sentences = lines }),
		files,
		newTickList("How will you know that it is done?", part.Criteria, propose(askForCriteria),
			func(lines []string) { part.Criteria = lines }),
	}
	if part.Sections == nil {
		part.Sections = map[string][]string{}
	}
	for _, section := range form {
		if heading := section.heading; section.role == roleOwn && !section.hasParts {
			lists = append(lists, newTickList("What goes under \""+heading+"\"?", part.Sections[heading],
				propose(fmt.Sprintf(askForSection, heading)), func(lines []string) { part.Sections[heading] = lines }))
		}
	}
	if err := g.withoutProposals(failure); err != nil {
		return err
	}
	return g.askToTick(lists...)
}

// withoutProposals goes on after a model has failed or been stopped, since the planner does not need it.
func (g *guidedPlanner) withoutProposals(failure error) error {
	if failure != nil && g.console.ctx.Err() == nil {
		g.console.notify("decree: going on without the model's proposals: %v", failure)
		return nil
	}
	return failure
}

// draftProgress makes a phase of each part. Its tasks are the model's, or else the user's sentences.
func (g *guidedPlanner) draftProgress(ctx context.Context, c *conversation) (turn, error) {
	tasks := make([][]string, len(c.Parts))
	for i, part := range c.Parts {
		var err error
		if g.adviser != nil {
			tasks[i], err = g.adviser.propose(ctx, c, part, askForTasks)
		}
		if err != nil {
			return turn{}, err
		}
		if tasks[i] == nil {
			tasks[i] = part.Sentences
		}
		if g.yes && !c.adaptive {
			continue
		}
		err = g.askToTick(
			newTickList("Which tasks does \""+part.title()+"\" have?", tasks[i], nil,
				func(lines []string) { tasks[i] = lines }),
			newTickList("How will you know that it is done?", part.Criteria, nil,
				func(lines []string) { c.Parts[i].Criteria = lines }))
		if err != nil {
			return turn{}, err
		}
	}
	if slices.Concat(tasks...) == nil {
		g.console.notify("The plan has no task yet. Say what you want to change.")
		return turn{}, nil
	}
	return turn{drafts: []draft{newDraft("", composeProgress(g.job, c.Parts, tasks))}}, nil
}
