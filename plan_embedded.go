// The embedded model as the AI of a hosted conversation. It is small and drifts from formats,
// so each reply is started for it and its sampling is held to a numbered list.

package main

import (
	"fmt"
	"slices"
	"sort"
	"strconv"
	"strings"
	"unicode"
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

// begin pins the planning prompt, with as many of the latest specs as leave room to talk.
func (e *embeddedPlanner) begin() error {
	t, s := e.chat, e.chat.session
	prompt := e.prompt(embeddedInstructions(s.output), false)
	// The other notes are about what decree does for the model.
	prompt.notes = slices.DeleteFunc(prompt.notes, func(note string) bool { return !strings.HasPrefix(note, "- Stack") })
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

func (e *embeddedPlanner) reply(map[string]string) ([]agentQuestion, error) {
	const maxQuestions, maxProposed, maxRevised = 3, 4, 9
	t, s := e.chat, e.chat.session
	first := len(s.history) <= 2
	list := listShape{lineStart: func(line int) string { return strconv.Itoa(line+1) + "." }, maxLines: maxRevised}
	if first || s.adaptive && len(s.history) <= 4 {
		list.maxLines = maxProposed
	}
	if first && s.adaptive {
		list = listShape{lineStart: func(int) string { return questionMark }, maxLines: maxQuestions}
	}
	ctx, release := e.console.interruptible()
	defer release()
	return nil, t.reply(ctx, generation{lead: list.lineStart(0), cache: first, allow: list.allow, ends: list.ends})
}

// listShape holds a reply to lines that each start as lineStart says.
// Its hooks see the text after the first line's start.
type listShape struct {
	lineStart func(line int) string
	maxLines  int
}

func (l listShape) lines(text string) []string {
	return strings.FieldsFunc(l.lineStart(0)+text, func(r rune) bool { return r == '\n' })
}

// allow keeps a line from ending before it has a word.
func (l listShape) allow(text, piece string, stop bool) bool {
	if !stop && !strings.Contains(piece, "\n") || strings.HasSuffix(text, "\n") {
		return true
	}
	lines := l.lines(text)
	return hasWord(strings.TrimPrefix(lines[len(lines)-1], l.lineStart(len(lines)-1)))
}

// ends stops the reply where it leaves the list, loops, or runs on.
func (l listShape) ends(text, piece string) bool {
	const longestLine = 400
	lines := l.lines(text + piece)
	last, start := lines[len(lines)-1], l.lineStart(len(lines)-1)
	inList := strings.HasPrefix(last, start) || strings.HasPrefix(start, last)
	return !inList || len(lines) > l.maxLines || len(last) > longestLine || isLooping(text) || strings.HasSuffix(text+piece, "\n\n\n")
}

func hasWord(text string) bool {
	letters := 0
	for _, r := range text {
		if unicode.IsLetter(r) {
			letters++
		}
	}
	return letters >= 2
}

// isLooping reports whether text ends in one stretch said over and over.
func isLooping(text string) bool {
	const shortest, longestPeriod = 32, 200
	for period := 1; period <= longestPeriod; period++ {
		span := max(3*period, shortest)
		if span <= len(text) && text[len(text)-span:len(text)-period] == text[len(text)-span+period:] {
			return true
		}
	}
	return false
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
