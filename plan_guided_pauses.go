// What the guided planner gives its model to do while the user types, reads or ticks.

package main

import (
	"fmt"
	"strings"
)

// An anticipator is a planner that can use the time in which the user thinks.
type anticipator interface {
	// anticipate is called whenever the user is asked for a message, and returns at once.
	anticipate(c *conversation)
}

func (g *guidedPlanner) anticipate(c *conversation) {
	if g.adviser == nil || g.yes || !g.adviser.loadAhead() || !g.adviser.chat.usesPauses() {
		return
	}
	opening := awaitingUser(talkOf(c))
	if !hasPrompt(c) {
		opening = g.adviser.promptOpening()
	}
	g.expectProposals(c)
	g.adviser.workAhead(c, opening)
}

// expectProposals notes what the model would be asked if the plan were written as it stands.
func (g *guidedPlanner) expectProposals(c *conversation) {
	if g.adviser == nil {
		return
	}
	g.adviser.expected = nil
	if c.drafts != nil { // the lists have been ticked
		return
	}
	for _, part := range c.Parts {
		for _, ask := range g.asksAbout(part) {
			g.adviser.expected = append(g.adviser.expected, askingAbout(part, ask))
		}
	}
}

// asksAbout lists what settleSpec or settlePhase asks the model, in their order.
func (g *guidedPlanner) asksAbout(part planPart) []string {
	if g.job.template.output.single {
		return []string{askForTasks}
	}
	asks := []string{askForRequirements, askForCriteria}
	for _, heading := range layOutOwnText(g.job.template, part.Messages).headingsToFill() {
		asks = append(asks, fmt.Sprintf(askForSection, heading))
	}
	return asks
}

// loadAhead reports whether there is a model to work with. A fault is left to be reported when the model is needed.
func (a *adviser) loadAhead() bool {
	if a.mayLoadAhead && a.load() != nil {
		a.mayLoadAhead = false
	}
	return a.chat != nil
}

// promptOpening is the part of the planning prompt that is the same for every request. How much of a long list of
// specs fits depends on the request, so then it ends ahead of the list.
func (a *adviser) promptOpening() []llmMessage {
	j := a.job
	j.mapSize = 0
	prompt := newBrief(j, guidedReader).String()
	upTo := func(heading string) []llmMessage {
		before, _, _ := strings.Cut(prompt, heading)
		return []llmMessage{{role: "system", content: before + heading}}
	}
	if opening := upTo("\n## User Request\n"); a.chat.model.count(opening) <= a.chat.model.window()/2 {
		return opening
	}
	return upTo("\n## Existing Specs\n")
}

// workAhead has the model read the opening, if there is one, and then make the proposals that are expected.
func (a *adviser) workAhead(c *conversation, opening []llmMessage) {
	f := forecast{opening: opening}
	if hasPrompt(c) {
		for _, question := range a.expected {
			f.asides = append(f.asides, proposalRequest(c, question))
		}
	}
	a.chat.anticipate(f)
}
