// What the guided planner knows: the user's messages as they were typed, and what the user has ticked.

package main

import (
	"fmt"
	"slices"
	"strings"
)

// guidedPlan is saved with the conversation. Only the guided planner reads it.
type guidedPlan struct {
	Parts    []planPart `json:",omitempty"`
	Heard    int        `json:",omitempty"` // how many of the user's messages have been dealt with
	Composed bool       `json:",omitempty"` // the drafts were made from Parts
}

// planPart is one spec, task or phase, as far as the user has settled it.
type planPart struct {
	Title    string              `json:",omitempty"` // "" takes it from the first message
	Messages []string            `json:",omitempty"`
	Criteria []string            `json:",omitempty"`
	Files    []partFile          `json:",omitempty"` // those that the user has ticked or typed
	Tasks    []string            `json:",omitempty"` // of a phase
	Sections map[string][]string `json:",omitempty"` // the lines under the template's own headings

	// Format 4 has these in place of Messages and Files.
	Sentences []string `json:",omitempty"`
	Required  []string `json:",omitempty"`
}

func (p planPart) text() string { return strings.Join(p.Messages, "\n\n") }

func (p planPart) title() string {
	if p.Title != "" || p.Messages == nil {
		return p.Title
	}
	return titleOf(p.Messages[0])
}

// excerpt stands for a message in a list.
func excerpt(message string) string {
	const longest = 200
	return truncate(oneLine(shortened(message, 8*longest)), longest)
}

func (p *guidedPlan) outline() string {
	var lines []string
	for i, part := range p.Parts {
		title := part.title()
		lines = append(lines, fmt.Sprintf("%d. %s", i+1, title))
		for _, message := range part.Messages {
			if strings.TrimSuffix(message, ".") != title {
				lines = append(lines, "   - "+excerpt(message))
			}
		}
	}
	return strings.Join(lines, "\n")
}

// addMessage gives a message to the part that shares most words with it, and returns that part's place.
func (p *guidedPlan) addMessage(message string) int {
	if p.Parts == nil {
		p.Parts = []planPart{{}}
	}
	textOf := func(i int) string { return p.Parts[i].Title + "\n" + p.Parts[i].text() }
	place := closestText(len(p.Parts), textOf, message)
	part := &p.Parts[place]
	if title := wantedTitle(message); title != "" && part.Messages != nil {
		part.Title = title
		return place
	}
	message = asTyped(message)
	if message != "" {
		part.Messages = append(part.Messages, message)
	}
	if part.Tasks != nil {
		part.Tasks = append(part.Tasks, tasksIn(message)...)
	}
	return place
}

// dropEmptyParts hands the criteria of a part that has lost all its messages to the last one.
func (p *guidedPlan) dropEmptyParts() {
	var kept []planPart
	var orphans []string
	for _, part := range p.Parts {
		if len(part.Messages) == 0 {
			orphans = append(orphans, part.Criteria...)
		} else {
			kept = append(kept, part)
		}
	}
	if last := len(kept) - 1; last >= 0 {
		kept[last].Criteria = append(kept[last].Criteria, orphans...)
	}
	p.Parts = kept
}

// said returns the request, and what the user has typed at the prompt since.
func (c *conversation) said() []string {
	messages := c.userMessages()
	return append([]string{c.request}, messages[slices.Index(messages, c.request)+1:]...)
}

// adopt adds to the plan what the user has said to another AI or release. It leaves a message that waits for an answer.
func (c *conversation) adopt() {
	said := c.said()
	if c.Phase == phaseMessage || c.Phase == phaseRequest {
		said = said[:len(said)-1]
	}
	unheard := slices.Clone(said[min(c.Heard, len(said)):])
	switch {
	case c.Heard > 0 || len(said) == 0 && c.Parts == nil:
	case c.Parts != nil:
		c.upgradeParts(len(said))
		return
	default:
		for _, item := range c.items {
			title, _, _ := strings.Cut(item, "\n")
			c.Parts = append(c.Parts, planPart{Title: title})
		}
		for _, a := range c.answers {
			question, _, _ := strings.Cut(a.question, optionsMark)
			unheard = append(unheard, enclosed(strings.TrimRight(question, "?？")+": ", a.answer, ""))
		}
		c.items = nil
	}
	for _, message := range unheard {
		isPastedRequest := message == c.request && !isOneLine(message)
		if message != "" && (!isQuestion(message) || isPastedRequest) {
			c.addMessage(message)
		}
	}
	c.Heard = max(c.Heard, len(said))
}

// upgradeParts reads format 4, which may have been saved before or after it took in a message that waits.
func (c *conversation) upgradeParts(answered int) {
	c.Heard = answered
	waiting := oneLine(strings.Join(c.said()[answered:], ""))
	for i := range c.Parts {
		part := &c.Parts[i]
		if last := len(part.Sentences) - 1; last >= 0 && strings.HasSuffix(waiting, oneLine(part.Sentences[last])) {
			c.Heard = answered + 1
		}
		part.Messages, part.Sentences = part.Sentences, nil
		for _, name := range part.Required {
			if !strings.Contains(part.text(), name) { // one in a sentence was required with no tick
				part.Files = append(part.Files, partFile{Path: name})
			}
		}
		part.Required = nil
	}
}
