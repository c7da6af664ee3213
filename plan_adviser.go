// The small model of the guided planner. It talks about the code and proposes lines, in plain chat messages.
// A nil adviser stands for no model.

package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// What the model is asked. Left to itself, it lists steps and tests, and invents names for them.
const (
	askForAnswer       = "Answer this question about the code as it is today, in one or two sentences:"
	askForRequirements = "List 2 requirements: first how the program must behave after this change, then what " +
		"related behavior of today must stay the same. One short sentence each. Name no file, test or document."
	askForCriteria = "List 2 acceptance criteria: one for the new behavior, and one for a case that must work as it " +
		"does today. Write each as one short sentence: \"Given ..., when ..., then ...\". Say what a user of " +
		"the program sees, in the words of the change. Name no function."
	askForTasks   = "List 4 small tasks that build this change, in order. Each is one sentence, and names its file."
	askForSection = "List 2 lines for the section %q of its spec. Each is one sentence."
)

func guidedInstructions(job) string {
	return "Reply to a request with only a numbered plan of 2 to 4 steps, one short sentence each. Name the " +
		"functions to change, from the code below. Write no spec and no code."
}

type adviser struct {
	console   *console
	job       job
	open      func() (model, error) // called when the model is first needed
	maxTokens int
	chat      *chat
}

func (a *adviser) close() {
	if a != nil && a.chat != nil {
		a.chat.model.close()
	}
}

func (a *adviser) inputPrompt(c *conversation) string {
	switch {
	case a == nil:
		return "> "
	case a.chat == nil:
		return usagePrompt(roughTokens(transcript(talkOf(c))), defaultWindow)
	}
	return a.chat.usagePrompt(talkOf(c))
}

func talkOf(c *conversation) []llmMessage {
	return c.turns(kindWrite, kindRepair, kindFiles, kindEdited)
}

func (a *adviser) load() error {
	if a.chat != nil {
		return nil
	}
	m, err := a.open()
	if err == nil {
		a.chat = &chat{model: m, console: a.console, maxTokens: a.maxTokens}
	}
	return err
}

// complete continues the conversation, or else answers more after the planning prompt alone.
func (a *adviser) complete(ctx context.Context, c *conversation, request completion, more string) (modelReply, error) {
	if err := a.load(); err != nil {
		return modelReply{}, err
	}
	if c.history[0].role != "system" {
		j := a.job
		j.request, j.mapSize = c.request, min(j.mapSize, a.chat.model.window()/12)
		if err := pinPrompt(a.chat, newBrief(j, guidedReader), c); err != nil {
			return modelReply{}, err
		}
	}
	if c.Phase == phaseMessage && more == "" {
		a.quoteCode(c)
	}
	talk := a.chat
	request.messages = talkOf(c)
	if more != "" { // without the model's own plan, whose guesses it would repeat
		talk = &chat{model: talk.model, console: a.console, maxTokens: a.maxTokens}
		request.messages = []llmMessage{request.messages[0], {role: "user", content: more}}
	}
	ctx, release := stoppable(ctx, a.console)
	defer release()
	reply, err := talk.complete(ctx, request)
	a.console.endLine()
	talk.model.reportStats()
	return reply, err
}

// quoteCode puts the best code for the user's last message ahead of it. A small model attends to what it read last,
// so for a question the very best place is repeated.
func (a *adviser) quoteCode(c *conversation) {
	const mostPlaces = 3
	said, last := transcript(talkOf(c)), c.last().content
	places := a.job.codeFor(last).declarations().places
	var quotes codeQuotes
	for i, place := range places[:min(len(places), mostPlaces)] {
		isNew := !strings.Contains(said, fmt.Sprintf("%d: %s", place.firstLine, place.lines[0]))
		if isNew || i == 0 && isQuestion(last) {
			quotes.places = append(quotes.places, place)
		}
	}
	note := quotes.render(min(a.job.mapSize*2/3, a.chat.model.window()/8), tokensByBytes)
	if isQuestion(last) {
		note += "\n" + askForAnswer
	}
	if note != "" {
		c.add("user", kindNote, strings.TrimSpace(note))
		end := len(c.history)
		c.history[end-2], c.history[end-1] = c.history[end-1], c.history[end-2]
	}
}

// reply streams the answer to the user's last message. One that is stopped part way is kept.
func (a *adviser) reply(ctx context.Context, c *conversation) (string, error) {
	const mostTokens = 300
	out := a.console.stream(a.console.stdout)
	reply, err := a.complete(ctx, c, completion{show: out, limit: mostTokens}, "")
	out.flush()
	if errors.Is(err, context.Canceled) && a.console.ctx.Err() == nil {
		a.console.notify("~ stopped")
		err = nil
	}
	if err != nil { // the host would ask for the rest of a reply that broke off, and nothing depends on this one
		return "", err
	}
	return reply.text, nil
}

// propose returns the items of a list that the model is asked for. The conversation does not keep it.
func (a *adviser) propose(ctx context.Context, c *conversation, part planPart, ask string) ([]string, error) {
	const mostTokens, mostItems, longestRepeat = 240, 5, 1000
	stop := a.console.working("the model is thinking of proposals; Ctrl-C goes on without them")
	defer stop()
	more := "The change is: " + shortened(part.text(), longestRepeat) + "\n\n" + ask
	reply, err := a.complete(ctx, c, completion{limit: mostTokens}, more)
	text, _, _ := skipThought(strings.TrimSpace(asShown(reply.text)))
	var items []string
	for _, b := range bodyOnly(text).blocks() {
		item := oneLine(withoutStruckText(strings.ReplaceAll(b.content, "**", "")))
		isCut := reply.cut && b.end >= len(strings.TrimSpace(text))
		if b.kind == itemBlock && hasWord(item) && !strings.HasSuffix(item, ":") && !isCut && len(items) < mostItems {
			items = append(items, without([]string{item}, items)...)
		}
	}
	return items, err
}
