// The small model of the guided planner. It talks about the code and proposes lines, in plain chat messages.
// A nil adviser stands for no model.

package main

import (
	"context"
	"errors"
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

	mayLoadAhead bool     // the model is on disk, and a person is there
	expected     []string // what it will be asked for proposals, unless the plan changes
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

func hasPrompt(c *conversation) bool { return len(c.history) > 0 && c.history[0].role == "system" }

// prepare loads the model and gives the conversation its planning prompt, unless that is done.
func (a *adviser) prepare(c *conversation) error {
	const windowPerMap = 16 // the code may take twice the map's size
	if err := a.load(); err != nil || hasPrompt(c) {
		return err
	}
	j := a.job
	j.request, j.mapSize = c.request, min(j.mapSize, a.chat.model.window()/windowPerMap)
	return pinPrompt(a.chat, newBrief(j, guidedReader), c)
}

func (a *adviser) complete(ctx context.Context, request completion) (modelReply, error) {
	talk := a.chat
	if request.isAside { // nothing has left its window
		talk = &chat{model: talk.model, console: a.console, maxTokens: a.maxTokens}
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
	said, last := transcript(talkOf(c)), c.last().content
	quotes := a.job.codeFor(withoutWordsForCode(last)).closeMatches()
	best := quotes.places
	quotes.places = nil
	for i, place := range best {
		isNew := !strings.Contains(said, strings.Join(place.lines, "\n"))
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
	if err := a.prepare(c); err != nil {
		return "", err
	}
	if c.Phase == phaseMessage {
		a.quoteCode(c)
	}
	out := a.console.stream(a.console.stdout)
	reply, err := a.complete(ctx, completion{messages: talkOf(c), show: out, limit: mostTokens})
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

func askingAbout(part planPart, ask string) string {
	const longestRepeat = 1000
	return "The change is: " + shortened(part.text(), longestRepeat) + "\n\n" + ask
}

// proposalRequest follows the planning prompt alone: the model would repeat the guesses of its own plan.
func proposalRequest(c *conversation, question string) completion {
	const mostTokens = 240
	messages := []llmMessage{c.history[0].llmMessage, {role: "user", content: question}}
	return completion{messages: messages, limit: mostTokens, isAside: true}
}

// propose returns the items of a list that the model is asked for. The conversation does not keep it.
func (a *adviser) propose(ctx context.Context, c *conversation, part planPart, ask string) ([]string, error) {
	const mostItems = 5
	if err := a.prepare(c); err != nil {
		return nil, err
	}
	stop := a.console.working("the model is thinking of proposals; Ctrl-C goes on without them")
	defer stop()
	question := askingAbout(part, ask)
	reply, err := a.complete(ctx, proposalRequest(c, question))
	if err == nil {
		a.expected = without(a.expected, []string{question})
		a.workAhead(c, nil)
	}
	text, _, _ := skipThought(strings.TrimSpace(asShown(reply.text)))
	var items []string
	for _, b := range bodyOnly(text).blocks() {
		item := oneLine(withoutStruckText(strings.ReplaceAll(b.content, "**", "")))
		isCut := reply.cut && b.end >= len(strings.TrimSpace(text))
		isWhole := hasWord(item) && !strings.HasSuffix(item, ":") && !isCut
		if b.kind == itemBlock && isWhole && len(items) < mostItems {
			items = append(items, without([]string{item}, items)...)
		}
	}
	return items, err
}
