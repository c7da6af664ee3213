// The small model of the guided planner. It talks about the code and proposes lines, in plain chat messages.
// A nil adviser stands for no model.

package main

import (
	"context"
	"errors"
	"slices"
	"strings"
)

// What the model is asked for after the user's sentences. Each asks for a list.
const (
	askForRequirements = "List 3 requirements for this change. Each is one sentence that says what must be true " +
		"afterwards. Use the names in the code above."
	askForCriteria = "List 3 acceptance criteria for this change. Each is one sentence that a test can check: " +
		"\"Given ..., when ..., then ...\"."
	askForTasks   = "List 4 small tasks that build this change, in order. Each is one sentence, and names its file."
	askForSection = "List 2 lines for the section %q of its spec. Each is one sentence."
)

func guidedInstructions(job) string {
	return "Answer a request with a short numbered plan of 3 to 5 steps, one sentence each, that names the files and " +
		"functions to change. Answer a question in one to three sentences, from the code below. Write no code."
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

// complete continues the conversation, and more after it.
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
		a.quoteNewCode(c)
	}
	asked := *c.session
	asked.history = slices.Clone(c.history)
	if more != "" {
		asked.add("user", "", more)
	}
	ctx, release := stoppable(ctx, a.console)
	defer release()
	defer a.chat.model.reportStats()
	request.messages, request.cached = talkOf(&conversation{session: &asked}), 1
	return a.chat.complete(ctx, request)
}

// quoteNewCode puts ahead of the user's last message the best places for it that the model has not been shown.
func (a *adviser) quoteNewCode(c *conversation) {
	const mostPlaces = 6
	said, code := transcript(talkOf(c)), a.job.codeFor(c.last().content)
	if len(code.files) == 0 {
		return
	}
	places := code.quotes(a.job.ctx).places
	places = slices.DeleteFunc(places[:min(len(places), mostPlaces)], func(place codePlace) bool {
		return strings.Contains(said, strings.Join(place.lines, "\n"))
	})
	size := min(a.job.mapSize/2, a.chat.model.window()/12)
	if quoted := (codeQuotes{places: places}).render(size, tokensByBytes); quoted != "" {
		note := message{llmMessage: llmMessage{role: "user", content: strings.TrimSpace(quoted)}, kind: kindNote}
		c.history = slices.Insert(c.history, len(c.history)-1, note)
	}
}

// reply streams the answer to the user's last message. One that is stopped part way is kept.
func (a *adviser) reply(ctx context.Context, c *conversation) (string, error) {
	const mostTokens = 300
	out := a.console.stream(a.console.stdout)
	reply, err := a.complete(ctx, c, completion{show: out, limit: mostTokens}, "")
	out.flush()
	a.console.endLine()
	if errors.Is(err, context.Canceled) && a.console.ctx.Err() == nil {
		a.console.notify("~ stopped")
		err = nil
	}
	return reply.text, err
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
