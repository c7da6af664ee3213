// The embedded model as the AI of a hosted conversation. It is small and drifts from formats,
// so its replies, like its files, are forms whose blanks it fills.

package main

import (
	"context"
	"fmt"
	"slices"
	"sort"
	"strconv"
	"strings"
)

// longestRepeat bounds, in bytes, the words of the user's that are said to the model a second time.
const longestRepeat = 1000

type embeddedPlanner struct {
	*planner
	chat *chat
}

func newEmbeddedPlanner(pl *planner, commands agentCommands, s *session) (hostedAI, error) {
	flags, _ := commands.embeddedFlags()
	options, err := pl.options.underFlags(flags)
	if err != nil {
		return nil, errorAt(pl.project.config.file, pl.project.config.planning.line, "%v", err)
	}
	if pl.options.model.path == "" && options.path != "" {
		options.path = pl.project.resolvePath(options.path)
	}
	model, err := loadModel(pl.console, pl.project, options)
	if err != nil {
		return nil, err
	}
	// A plan must repeat the request's names exactly, and need not surprise.
	if model.sampling.repeatPenalty = 1; options.temperature == nil {
		model.sampling.temperature = 0.3
	}
	return &embeddedPlanner{pl, &chat{localModel: model, session: s}}, nil
}

func (e *embeddedPlanner) inputPrompt() string { return e.chat.usagePrompt() }
func (e *embeddedPlanner) close()              { e.chat.close() }

// stoppable has Ctrl-C stop only the model, where the user is there to go on with the conversation.
func (e *embeddedPlanner) stoppable() (ctx context.Context, release func()) {
	if !e.console.interactive() || e.options.model.yes {
		return e.console.ctx, func() {}
	}
	return e.console.interruptible()
}

// begin pins the planning prompt, with as many of the latest specs as leave room to talk.
func (e *embeddedPlanner) begin() error {
	t, s := e.chat, e.chat.session
	prompt := e.prompt(embeddedInstructions(s.output), false)
	prompt.notes = nil // numbers and routines are decree's business here
	if stack := e.project.stack(); stack != nil {
		prompt.notes = []string{"- The project is already set up, and is written in " + strings.Join(stack, " and ") + "."}
	}
	// A small model attends to what it read last, so the request is said again as the first message.
	opening := llmMessage{role: "user", content: strings.TrimSpace(e.request)}
	if len(opening.content) > longestRepeat || opening.content == "" {
		opening.content = "Plan the User Request above."
	}
	var failure error
	size := func(omitted int) int {
		prompt.omitted = omitted
		tokens, err := t.model.chatPrompt([]llmMessage{{role: "system", content: prompt.String()}, opening}, "")
		failure = err
		return len(tokens)
	}
	room := t.window - t.reserve()
	if least := size(len(prompt.specs)); failure != nil {
		return failure
	} else if least > room {
		return fmt.Errorf("the planning prompt does not fit: %w", tooLongError{least, room, t.window})
	}
	omitted := sort.Search(len(prompt.specs), func(omitted int) bool { return size(omitted) <= room-t.window/4 })
	if prompt.omitted = omitted; omitted > 0 {
		e.console.notify("~ context: listing the last %d of %d specs, so that the planning prompt fits the window", len(prompt.specs)-omitted, len(prompt.specs))
	}
	if len(s.history) == 0 {
		s.add(opening.role, opening.content)
	}
	s.setPrompt(prompt.String())
	return nil
}

// reply is a numbered plan or, to open an adaptive conversation, numbered questions.
func (e *embeddedPlanner) reply(map[string]string) ([]agentQuestion, error) {
	const maxQuestions, maxProposed, maxRevised = 3, 4, 9
	c, s := e.console, e.chat.session
	ctx, release := e.stoppable()
	defer release()
	defer e.chat.reportStats()
	first := len(s.history) <= 2
	d := drafter{ctx: ctx, chat: e.chat, cache: first, show: func(line string) { c.print("%s", line) }}
	plans, change := e.plans(), s.last().content
	if len(plans) > 0 {
		if shorter := withoutItem(plans[len(plans)-1], change); shorter != "" {
			d.show(shorter)
			s.add("assistant", shorter)
			s.saveOrWarn()
			return nil, nil
		}
	}
	// The bold type draws a short title from the model.
	opening, line, least, most := "Here is the whole plan again, with that change:", "1. **<title>**: This change <what it does>.", 1, maxRevised
	switch {
	case first && s.adaptive:
		opening, line, most, d.show = "Before I plan this, I have some questions for you:", "1. <a question>?", maxQuestions, nil
	case len(plans) > 0:
		if !asksForMore(change) { // or it would make a file of each remark
			most = len(plans[len(plans)-1])
		}
	case s.output == outputProgress:
		opening, least, most = "I would add this to the existing project in these phases:", 2, maxProposed
	case strings.Contains(strings.TrimSpace(e.request), "\n"): // a request of several lines may hold several features
		opening, most = "Here is the plan, with one "+unitOf(s.output)+" for each feature that you asked for:", maxProposed
	default: // left to itself, a small model makes a file of each step; the user can ask for a split
		opening, most = "One "+unitOf(s.output)+" covers all that you asked for:", 1
	}
	d.text = opening + "\n"
	if err := d.fillLines(line, least, most); err != nil {
		return nil, err
	}
	// A small model often copies its last plan. Each draft is told the change anyway, so the plan says so.
	if len(plans) > 0 && slices.Equal(planItems(d.text), plans[len(plans)-1]) {
		line := "   With this change: " + truncate(oneLine(change), longestRepeat/4)
		d.text += line
		d.show(line)
	}
	s.add("assistant", strings.TrimSpace(d.text))
	s.saveOrWarn()
	return nil, nil
}

// plans returns the items of each plan so far.
func (e *embeddedPlanner) plans() [][]string {
	var plans [][]string
	for _, message := range e.chat.session.history {
		if items := planItems(message.content); message.role == "assistant" && items != nil {
			plans = append(plans, items)
		}
	}
	return plans
}

// asksForMore reports whether a change may lengthen the plan.
func asksForMore(change string) bool {
	const words = "split separate separately another also add more second third two three four 2 3 4 5 spec specs task tasks phase phases"
	return slices.ContainsFunc(alphanumericRuns(strings.ToLower(change)), func(word string) bool { return slices.Contains(strings.Fields(words), word) })
}

// withoutItem carries out "drop 2" or "remove the email", which a small model will not.
// It returns the new plan, or "" unless the change names exactly one of several items.
func withoutItem(items []string, change string) string {
	words := slices.DeleteFunc(alphanumericRuns(strings.ToLower(change)), func(word string) bool {
		return slices.Contains(strings.Fields("please the one number item spec task phase step"), word)
	})
	if len(words) < 2 || !slices.Contains(strings.Fields("drop remove delete skip"), words[0]) {
		return ""
	}
	var kept []string
	for i, item := range items {
		names := append(alphanumericRuns(strings.ToLower(itemTitle(item))), strconv.Itoa(i+1))
		if slices.ContainsFunc(words[1:], func(word string) bool { return !slices.Contains(names, word) }) {
			kept = append(kept, fmt.Sprintf("%d. %s", len(kept)+1, item))
		}
	}
	if len(kept) != len(items)-1 {
		return ""
	}
	return strings.Join(kept, "\n")
}

// planItems returns the lines of a numbered plan, each once. A list of questions is no plan.
func planItems(reply string) []string {
	var items []string
	for line := range strings.Lines(reply) {
		marker, item := cutListMarker(oneLine(strings.Replace(line, ".", ". ", 1)))
		if item = strings.ReplaceAll(item, "**", ""); leadingDigits(marker) != "" && hasWord(item) && !strings.HasSuffix(item, "?") && indexFold(items, item) < 0 {
			items = append(items, item)
		}
	}
	return items
}
