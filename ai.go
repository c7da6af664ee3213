// decree ai, and what it shares with decree plan: the loop that reads the user's messages, and the context budget.

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sort"
	"strings"
)

type aiOptions struct {
	model  modelOptions
	agent  string
	prompt *string
	resume resumeOption
	raw    bool
}

func (o *aiOptions) run(c *console, p *project, arguments []string) error {
	if len(arguments) > 0 && arguments[0] != "-" {
		return usageErrorf("unexpected argument %.60q; give a prompt with -p", arguments[0])
	}
	oneShot, prompt := o.prompt != nil || len(arguments) > 0 || !c.interactive(), ""
	if o.raw && (o.resume.wanted || !oneShot) {
		return usageErrorf("--raw holds no conversation; give it one prompt, with -p or on stdin, and no --resume")
	}
	s, err := openChat(p, o.resume)
	if err != nil {
		return err
	}
	useAPI := cmp.Or(o.agent, s.agent, strings.ToLower(os.Getenv("DECREE_AGENT"))) == apiAgent
	if o.raw && useAPI {
		return usageErrorf("--raw needs the embedded model; add --agent embedded")
	}
	if oneShot {
		prompt, err = o.readPrompt(c, len(arguments) > 0)
		if err != nil {
			return err
		}
	}
	if o.raw {
		return completeRaw(c, p, o.model, prompt)
	}
	m, err := openModel(c, p, o.model, useAPI)
	if err != nil {
		return err
	}
	defer m.close()
	s.agent = embeddedAgent
	if useAPI {
		s.agent = apiAgent
	}
	talk := &chat{model: m, console: c, maxTokens: o.model.maxTokens}
	if oneShot {
		return talk.send(c.ctx, s, strings.TrimRight(prompt, "\n"))
	}
	s.recall(c, true)
	c.notify("Talking to %s. /help lists the commands; Ctrl-D leaves.", m.name())
	err = talk.converse(s)
	if s.isSaved() {
		c.notify("To go on: %s", o.model.resumeCommand("ai", s.id))
	}
	return err
}

// openChat keeps a chat outside any project in the user's own folder, so that it leaves no .decree behind.
func openChat(p *project, resume resumeOption) (*session, error) {
	home := homeProject(p.warn)
	if !p.marked && home != nil {
		p = home
	}
	if !resume.wanted {
		return newSession(p), nil
	}
	s, err := loadSession(p, resume.id, false)
	if _, missing := errors.AsType[noSession](err); missing && home != nil && resume.id != "" {
		if own, err := loadSession(home, resume.id, false); err == nil {
			return own, nil
		}
	}
	return s, err
}

func (o *aiOptions) readPrompt(c *console, addStdin bool) (prompt string, err error) {
	prompt = *cmp.Or(o.prompt, new(""))
	if o.prompt != nil && !addStdin {
		warnOfUnreadStdin(c)
	} else {
		prompt, err = withStdin(c, prompt)
	}
	if err == nil && (prompt == "" || !o.raw && strings.TrimSpace(prompt) == "") {
		err = usageErrorf("the prompt is empty; give one with -p or on stdin, or run decree ai in a terminal")
	}
	return prompt, err
}

// withStdin returns text, then all of stdin.
func withStdin(c *console, text string) (string, error) {
	piped, err := await(c.ctx, func() (string, error) { return readTextStream(c.stdin, "stdin") })
	if text == "" || piped == "" {
		return text + piped, err
	}
	return strings.TrimRight(text, "\n") + "\n\n" + piped, err
}

func warnOfUnreadStdin(c *console) {
	if holdsInput(c.stdin) {
		c.notify("decree: stdin is not read; to add it to the text, give - as an argument")
	}
}

// chat is a conversation as a model sees it: through a window.
type chat struct {
	model     model
	console   *console
	maxTokens int // of a reply; 0 if the user has set none
	dropped   int // messages after the system prompt that have left the window
}

func (t *chat) converse(s *session) error {
	prompt := func() string {
		t.anticipate(forecast{opening: awaitingUser(s.turns())})
		return t.usagePrompt(s.turns())
	}
	err := chatLoop(t.console, s, prompt, []chatCommand{exitCommand}, func(message string) (bool, error) {
		ctx, release := t.console.interruptible()
		defer release()
		return false, t.send(ctx, s, message)
	})
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// send streams the answer to a message. It keeps even a reply that was stopped part way, but takes back a message that
// got none.
func (t *chat) send(ctx context.Context, s *session, text string) error {
	c := t.console
	s.add("user", "", text)
	out := c.stream(c.stdout)
	reply, err := t.complete(ctx, completion{messages: s.turns(), show: out})
	out.flush()
	c.endLine()
	if err == nil && strings.TrimSpace(reply.text) == "" {
		err = errEmptyReply
	}
	if err != nil && strings.TrimSpace(reply.text) == "" {
		s.history = s.history[:len(s.history)-1]
		return err
	}
	s.history = append(s.history,
		message{llmMessage: llmMessage{role: "assistant", content: reply.text, tokens: reply.tokens}})
	s.saveOrWarn()
	if err == nil && reply.cut {
		why := cmp.Or(enclosed("the server's reason: ", reply.reason, ""), "see --max-tokens")
		c.notify("~ reply stopped at %d tokens (%s)", reply.count, why)
	}
	t.model.reportStats()
	return err
}

// complete has the model continue as much of the conversation as fits.
func (t *chat) complete(ctx context.Context, request completion) (modelReply, error) {
	messages, err := t.truncateHistory(request.messages)
	if err != nil {
		return modelReply{}, err
	}
	request.messages, request.limit = messages, min(request.limit, t.reserve())
	reply, err := t.model.complete(ctx, request)
	if err != nil {
		err = failedReply{error: err}
	}
	return reply, err
}

// failedReply is a fault of one reply. The conversation can go on after it.
type failedReply struct{ error }

var errEmptyReply = failedReply{error: errors.New("the model's reply was empty; try again, or raise --max-tokens")}

func (e failedReply) Unwrap() error { return e.error }

// reserve is the part of the window that is kept free for the reply.
func (t *chat) reserve() int { return min(cmp.Or(t.maxTokens, t.model.window()), t.model.window()/4) }

// room is what the reserve leaves for the prompt.
func (t *chat) room() int { return t.model.window() - t.reserve() }

// pinnedCount counts the messages that are never dropped: the planning prompt, if there is one.
func pinnedCount(messages []llmMessage) int {
	if len(messages) > 0 && messages[0].role == "system" {
		return 1
	}
	return 0
}

func withoutFirst(dropped int, messages []llmMessage) []llmMessage {
	pinned := pinnedCount(messages)
	return slices.Concat(messages[:pinned], messages[min(pinned+dropped, len(messages)):])
}

// calculateContextUsage counts the tokens of the whole templated conversation, less its
// first dropped messages.
func (t *chat) calculateContextUsage(messages []llmMessage, dropped int) int {
	return t.model.count(withoutFirst(dropped, messages))
}

func (t *chat) usagePrompt(messages []llmMessage) string {
	return usagePrompt(t.calculateContextUsage(messages, t.dropped), t.model.window())
}

func usagePrompt(tokens, window int) string {
	return fmt.Sprintf("[%d%%] > ", min(100*tokens/window, 100))
}

// truncateHistory drops the oldest pairs until the reply has its reserve. The session keeps every message.
func (t *chat) truncateHistory(messages []llmMessage) ([]llmMessage, error) {
	room := t.room()
	if t.calculateContextUsage(messages, t.dropped) <= room {
		return withoutFirst(t.dropped, messages), nil
	}
	cuts := []int{t.dropped} // each leaves a user's message first
	for i, m := range messages[pinnedCount(messages):] {
		if i > t.dropped && m.role == "user" {
			cuts = append(cuts, i)
		}
	}
	size := func(cut int) int { return t.calculateContextUsage(messages, cuts[cut]) }
	last := len(cuts) - 1
	least := size(last)
	if least > room {
		return nil, tooLongError{tokens: least, room: room, window: t.model.window()}
	}
	// After a drop the model must read all that remains again, so free a quarter of the room
	// and let several turns pass before the next. The latest pair stays if it fits at all.
	target := room - (room-least)/4
	cut := sort.Search(last, func(cut int) bool { return size(cut) <= target })
	if cut == last && size(last-1) <= room {
		cut--
	}
	t.console.notify("~ context: dropped %d earliest messages (history exceeded context window)", cuts[cut]-t.dropped)
	t.dropped = cuts[cut]
	return withoutFirst(t.dropped, messages), nil
}

// tooLongError is a message that cannot fit, whatever is dropped. The conversation can go on without it.
type tooLongError struct{ tokens, room, window int }

func (e tooLongError) Error() string {
	return fmt.Sprintf("the message needs %d tokens, and the window of %d has room for %d; shorten it or raise --ctx",
		e.tokens, e.window, e.room)
}

// chatCommand is a slash command. Like a message, it reports whether the conversation is over.
type chatCommand struct {
	name, argument, help string
	run                  func(argument string) (done bool, err error)
}

var exitCommand = chatCommand{
	name: "/exit", help: "leave, as Ctrl-D does; the conversation is saved",
	run: func(string) (bool, error) { return true, io.EOF },
}

// chatLoop reads messages until one ends the conversation. Leaving by Ctrl-D or /exit is io.EOF.
func chatLoop(c *console, s *session, prompt func() string, commands []chatCommand,
	send func(string) (bool, error)) error {
	help := func(string) (bool, error) {
		for _, command := range commands {
			c.notify("  %-12s %s", command.name+" "+command.argument, command.help)
		}
		c.notify("  Ctrl-C stops a reply. Alt-Enter starts a new line. Up recalls a message.")
		return false, nil
	}
	commands = append(commands, chatCommand{name: "/help", help: "list these commands", run: help})
	editor := lineEditor{history: s.userMessages()}
	for warned := false; ; {
		message, err := editor.read(c, prompt())
		if wasStopped(c, err) && !warned {
			c.notify("Press Ctrl-D, or Ctrl-C again, to leave.")
			warned = true
			continue
		}
		if err != nil {
			return err
		}
		warned = false
		done, err := dispatchMessage(c, message, commands, send)
		if done || err != nil && !goesOnAfter(c, err) {
			return err
		}
	}
}

// goesOnAfter tells the user of an error that ends only one step, and reports whether it was such.
func goesOnAfter(c *console, err error) bool {
	_, tooLong := errors.AsType[tooLongError](err)
	_, failed := errors.AsType[failedReply](err)
	switch {
	case wasStopped(c, err):
		c.notify("~ stopped")
	case (tooLong || failed) && c.interactive() && c.ctx.Err() == nil:
		c.notify("decree: %v", err)
	default:
		return false
	}
	return true
}

// wasStopped reports whether Ctrl-C ended one step, and not decree.
func wasStopped(c *console, err error) bool {
	return errors.Is(err, context.Canceled) && c.ctx.Err() == nil
}

// dispatchMessage sends on all that is no command, such as a path. It holds back only a slip for one.
func dispatchMessage(c *console, message string, commands []chatCommand, send func(string) (bool, error)) (bool,
	error) {
	word, argument, _ := strings.Cut(strings.TrimSpace(message), " ")
	if word == "" {
		return false, nil
	}
	var names []string
	for _, command := range commands {
		names = append(names, command.name)
		if strings.EqualFold(word, command.name) && (argument == "" || command.argument != "") {
			return command.run(strings.TrimSpace(argument))
		}
	}
	guess := didYouMean(word, names)
	if word[0] != '/' || argument != "" || guess == "" {
		return send(message)
	}
	c.notify("decree: unknown command %q%s; the commands are: %s", word, guess, strings.Join(names, ", "))
	return false, nil
}
