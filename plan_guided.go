// The guided planner. The user's text and what decree knows make the files, so it needs no model.
// A model adds talk and proposals, and none of its lines reaches a file unless the user ticks it.

package main

import (
	"context"
	"errors"
	"slices"
	"strings"
)

// guide is what the guided planner has, whether it makes new files or revises one.
type guide struct {
	console *console
	job     job
	adviser *adviser // nil with no model
	yes     bool
}

// allowance is none, since the adviser brings its own code.
func (g *guide) allowance() int { return 0 }

func (g *guide) catchUp(*conversation)              {}
func (g *guide) inputPrompt(c *conversation) string { return g.adviser.inputPrompt(c) }
func (g *guide) close()                             { g.adviser.close() }

// message returns the one that waits for an answer, if the phase has one.
func (g *guide) message(c *conversation) (text string, waits bool) {
	if c.Phase != phaseRequest {
		return c.last().content, c.Phase == phaseMessage
	}
	if len(c.history) == 0 {
		c.add("user", "", c.request)
	}
	return c.request, true
}

func (g *guide) answer(ctx context.Context, c *conversation, question string) (t turn, err error) {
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
	g.console.notify("That message ends in a question mark, so it is no part of the plan.")
	return t, err
}

// draftedTurn hands on drafts that decree or the user has shaped.
func draftedTurn(drafts []draft) turn {
	for i := range drafts {
		drafts[i].final = true
	}
	return turn{text: "The files are drafted.", drafts: drafts}
}

// guidedPlanner makes new files.
type guidedPlanner struct{ guide }

func (g *guidedPlanner) next(ctx context.Context, c *conversation) (turn, error) {
	c.adopt()
	message, waits := g.message(c)
	switch {
	case c.Phase == phaseSplit:
		return g.split(c)
	case !waits && c.drafts != nil: // after a question, they still stand
		return draftedTurn(c.waitingDrafts()), nil
	case !waits:
		return g.draft(ctx, c)
	}
	// A request that is a text of its own, or that nobody can follow up, is the plan even if it asks.
	isUnattended := g.yes || c.adaptive
	mayAsk := c.Phase == phaseMessage || !isUnattended && isOneLine(message)
	isNew := c.Heard < len(c.said()) // it is not, where a model failed to answer it
	c.Heard = len(c.said())
	if isNew {
		g.nameRelatedSpecs(message)
	}
	switch {
	case mayAsk && isQuestion(message):
		return g.answer(ctx, c, message)
	case c.drafts != nil:
		return draftedTurn(g.changeDrafts(c, message)), nil
	case isNew:
		c.addMessage(message)
	}
	if isUnattended {
		return g.draft(ctx, c)
	}
	return g.respond(ctx, c, message)
}

func (g *guidedPlanner) respond(ctx context.Context, c *conversation, message string) (t turn, err error) {
	if g.adviser != nil && wantedTitle(message) == "" {
		t.text, err = g.adviser.reply(ctx, c)
	} else {
		t.text = c.outline()
		g.console.print("Your plan so far:\n%s", t.text)
	}
	if _, tooLong := errors.AsType[tooLongError](err); tooLong { // it stays in the plan, which needs no model
		err = failedReply{error: errors.New(err.Error())}
	}
	if err == nil {
		g.console.notify("Say more, or ask about the code. Type /write when you are ready, or /help for more.")
	}
	return t, err
}

// changeDrafts makes the drafts again with one more message. Drafts that have been edited, or that another AI wrote,
// are the only home of their text, so those get it as an edit.
func (g *guidedPlanner) changeDrafts(c *conversation, message string) []draft {
	drafts, isComposed := c.waitingDrafts(), c.Composed && !c.Edited
	target := &drafts[closestText(len(drafts), func(i int) string { return drafts[i].text }, message)]
	edited, isExact := exactlyEdited(target.document, message)
	if isExact && (!isComposed || wantedTitle(message) == "") {
		target.document, c.Edited = edited, true
		return drafts
	}
	place := c.addMessage(message)
	if isComposed {
		return g.compose(c)
	}
	if len(drafts) == len(c.Parts) {
		target = &drafts[place]
	}
	target.document = withMessage(target.document, g.job.template.output, message)
	return drafts
}

func (g *guidedPlanner) drop(c *conversation, kind *output, number int) (drafts []draft, err error) {
	c.adopt()
	if c.drafts != nil && (!c.Composed || c.Edited) {
		count := countParts(c.waitingDrafts(), kind)
		drafts, err = dropFromDrafts(c, kind, number)
		if err == nil && count == len(c.Parts) {
			c.Parts = slices.Delete(c.Parts, number-1, number)
		}
		return drafts, err
	}
	if err := checkPartNumber(number, len(c.Parts)); err != nil {
		return nil, err
	}
	c.Parts = slices.Delete(c.Parts, number-1, number)
	if c.drafts != nil {
		return g.compose(c), nil
	}
	g.console.print("%s", c.outline())
	return nil, nil
}

// split moves the sentences that the user picks to a part of their own.
func (g *guidedPlanner) split(c *conversation) (turn, error) {
	var messages []cutMessage
	question := formQuestion{text: "Which sentences go into a new " + g.job.template.output.unit + "?"}
	for _, part := range c.Parts {
		for _, message := range part.Messages {
			messages = append(messages, cutUp(message))
			for _, piece := range messages[len(messages)-1].pieces {
				question.options = append(question.options,
					choice{label: excerpt(piece.text), description: piece.heading()})
			}
		}
	}
	question.ticked = make([]bool, len(question.options))
	if c.Edited || len(question.options) < 2 {
		g.console.notify("/split needs two sentences or more, and drafts that you have not edited.")
		return turn{text: c.outline()}, nil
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
	for i, part := range c.Parts {
		c.Parts[i].Messages, c.Parts[i].Tasks = nil, nil
		for _, message := range messages[:len(part.Messages)] {
			stays, goes := message.divide(picked)
			c.Parts[i].Messages = appendText(c.Parts[i].Messages, stays)
			moved.Messages = appendText(moved.Messages, goes)
			picked = picked[len(message.pieces):]
		}
		messages = messages[len(part.Messages):]
	}
	c.Parts, c.drafts = append(c.Parts, moved), nil
	c.dropEmptyParts()
	g.console.print("%s", c.outline())
	return turn{text: c.outline()}, nil
}

func appendText(texts []string, text string) []string {
	if text == "" {
		return texts
	}
	return append(texts, text)
}

// draft has the user tick what goes into each part, unless nobody is there, and makes the files.
func (g *guidedPlanner) draft(ctx context.Context, c *conversation) (turn, error) {
	settle := g.settleSpec
	if g.job.template.output.single {
		settle = g.settlePhase
	}
	g.expectProposals(c)
	for i := range c.Parts {
		if err := settle(ctx, c, &c.Parts[i]); err != nil {
			return turn{}, err
		}
	}
	c.dropEmptyParts()
	drafts := g.compose(c)
	if drafts == nil {
		g.console.notify("The plan has nothing in it yet. Say what you want to change.")
		return turn{}, nil
	}
	return draftedTurn(drafts), nil
}

func (g *guidedPlanner) compose(c *conversation) (drafts []draft) {
	c.Composed = true
	if !g.job.template.output.single {
		for i, part := range c.Parts {
			spec := withOwnFields(g.job, readDocument(composeSpec(g.job, part)))
			drafts = append(drafts, draft{document: spec, label: siblingLabel(i)})
		}
	} else if slices.ContainsFunc(c.Parts, func(part planPart) bool { return part.Tasks != nil }) {
		drafts = []draft{newDraft("", composeProgress(g.job, c.Parts))}
	}
	return drafts
}

// nameRelatedSpecs leaves it to the user to see a contradiction, which no small model can be trusted to do.
func (g *guidedPlanner) nameRelatedSpecs(message string) {
	if related := g.job.decisionsFor(message); related != nil {
		g.console.notify("Earlier specs that may bear on this:\n%s", related.summary())
	}
}
