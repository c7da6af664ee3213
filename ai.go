// The conversation with the embedded model: the loop that reads the user's messages, and the
// context budget. decree ai and decree plan both run through them.

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sort"
	"strings"
)

type aiOptions struct {
	model     modelOptions
	prompt    string
	hasPrompt bool
	resume    resumeOption
	raw       bool
}

func runAI(c *console, o aiOptions) error {
	oneShot := o.hasPrompt || !c.interactive()
	if o.raw && (o.resume.wanted || !oneShot) {
		return usageErrorf("--raw holds no conversation; give it one prompt, with -p or on stdin, and no --resume")
	}
	p, err := openProject(c.warn)
	if err != nil {
		return err
	}
	s := newSession(p)
	if o.resume.wanted {
		if s, err = loadSession(p, o.resume.id, false); err != nil {
			return err
		}
	}
	if !o.hasPrompt && oneShot {
		if o.prompt, err = await(c.ctx, func() (string, error) { return readTextStream(c.stdin, "stdin") }); err != nil {
			return err
		}
	}
	if oneShot && (o.prompt == "" || !o.raw && strings.TrimSpace(o.prompt) == "") {
		return usageErrorf("the prompt is empty; give one with -p or on stdin, or run decree ai in a terminal")
	}
	model, err := loadModel(c, p, o.model)
	if err != nil {
		return err
	}
	defer model.close()
	talk := &chat{localModel: model, session: s}
	switch {
	case o.raw:
		return model.completeRaw(o.prompt)
	case oneShot:
		return talk.send(c.ctx, strings.TrimRight(o.prompt, "\n"))
	}
	return talk.converse()
}

// chat is a session as the embedded model sees it: through a window.
type chat struct {
	*localModel
	session *session
	dropped int // messages after the system prompt that have left the window

	record func(messages []llmMessage, lead string) // is told each prompt, if set
}

func (t *chat) converse() error {
	c := t.console
	t.session.recall(c)
	c.notify("Talking to %s. /help lists the commands; Ctrl-D leaves.", t.name)
	defer func() {
		if t.session.isSaved() {
			c.notify("To go on: %s", t.options.resumeCommand("ai", t.session.id))
		}
	}()
	err := chatLoop(c, t.session, t.usagePrompt, nil, func(message string) (bool, error) {
		ctx, release := c.interruptible()
		defer release()
		return false, t.send(ctx, message)
	})
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// send takes one turn. A message that gets no reply at all is taken back.
func (t *chat) send(ctx context.Context, message string) error {
	s, before := t.session, len(t.session.history)
	s.add("user", message)
	err := t.reply(ctx)
	if len(s.history) == before+1 {
		s.history = s.history[:before]
	}
	return err
}

// reply streams the answer to the last message. It keeps even a reply that was stopped part way.
func (t *chat) reply(ctx context.Context) error {
	prompt, err := t.truncateHistory(nil, "")
	if err != nil {
		return err
	}
	out := t.console.stream(t.console.stdout)
	reply, err := t.generate(ctx, prompt, generation{show: out, limit: cmp.Or(t.options.maxTokens, t.reserve())})
	out.flush()
	t.console.endLine()
	if err == nil || len(reply.tokens) > 0 {
		t.session.history = append(t.session.history, llmMessage{"assistant", reply.text, reply.tokens})
		t.session.saveOrWarn()
	}
	if err == nil && reply.cut {
		t.console.notify("~ reply stopped at %d tokens (see --max-tokens)", len(reply.tokens))
	}
	t.reportStats()
	return err
}

// reserve is the part of the window that is kept free for the reply.
func (m *localModel) reserve() int { return min(cmp.Or(m.options.maxTokens, m.window), m.window/4) }

// pinned counts the messages that are never dropped: the planning prompt, if there is one.
func (t *chat) pinned() int {
	if history := t.session.history; len(history) > 0 && history[0].role == "system" {
		return 1
	}
	return 0
}

// calculateContextUsage returns the real tokens of the whole templated conversation, less
// its first dropped messages, with any extra messages and the start of the reply.
func (t *chat) calculateContextUsage(dropped int, extra []llmMessage, lead string) ([]int32, error) {
	history, pinned := t.session.history, t.pinned()
	return t.model.chatPrompt(slices.Concat(history[:pinned], history[pinned+dropped:], extra), lead)
}

func (t *chat) usagePrompt() string {
	tokens, _ := t.calculateContextUsage(t.dropped, nil, "") // an unknown chat format is reported by the first reply
	return fmt.Sprintf("[%d%%] > ", min(100*len(tokens)/t.window, 100))
}

// tooLongError is a message that cannot fit, whatever is dropped. The conversation can go on without it.
type tooLongError struct{ tokens, room, window int }

func (e tooLongError) Error() string {
	return fmt.Sprintf("the message needs %d tokens, and the window of %d has room for %d; shorten it or raise --ctx", e.tokens, e.window, e.room)
}

// truncateHistory drops the oldest pairs until the reply has its reserve, and returns the prompt.
// The session keeps every message.
func (t *chat) truncateHistory(extra []llmMessage, lead string) ([]int32, error) {
	if t.record != nil {
		t.record(slices.Concat(t.session.history, extra), lead)
	}
	room := t.window - t.reserve()
	prompt, err := t.calculateContextUsage(t.dropped, extra, lead)
	if err != nil || len(prompt) <= room {
		return prompt, err
	}
	cuts := []int{t.dropped} // each leaves a user's message first
	messages := slices.Concat(t.session.history[t.pinned():], extra)
	for i := t.dropped + 1; i < len(messages) && i <= len(messages)-len(extra); i++ {
		if messages[i].role == "user" {
			cuts = append(cuts, i)
		}
	}
	size := func(cut int) int {
		tokens, _ := t.calculateContextUsage(cuts[cut], extra, lead)
		return len(tokens)
	}
	last := len(cuts) - 1
	least := size(last)
	if least > room {
		return nil, tooLongError{least, room, t.window}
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
	return t.calculateContextUsage(t.dropped, extra, lead)
}

// chatCommand is a slash command. Like a message, it reports whether the conversation is over.
type chatCommand struct {
	name, help string
	run        func() (done bool, err error)
}

// chatLoop reads messages until one ends the conversation. Leaving by Ctrl-D or /exit is io.EOF.
func chatLoop(c *console, s *session, prompt func() string, commands []chatCommand, send func(string) (bool, error)) error {
	commands = append(commands,
		chatCommand{"/help", "list these commands", func() (bool, error) {
			for _, command := range commands {
				c.notify("  %-7s %s", command.name, command.help)
			}
			c.notify("  Ctrl-C stops a reply. Alt-Enter starts a new line. Up recalls a message.")
			return false, nil
		}},
		chatCommand{"/exit", "leave, as Ctrl-D does; the conversation is saved", func() (bool, error) { return true, io.EOF }})
	editor := lineEditor{history: s.userMessages()}
	for warned := false; ; {
		message, err := editor.read(c, prompt())
		if errors.Is(err, context.Canceled) && c.ctx.Err() == nil && !warned {
			c.notify("Press Ctrl-D, or Ctrl-C again, to leave.")
			warned = true
			continue
		} else if err != nil {
			return err
		}
		warned = false
		done, err := dispatchMessage(c, message, commands, send)
		if _, tooLong := errors.AsType[tooLongError](err); tooLong && c.interactive() {
			c.notify("decree: %v", err)
		} else if errors.Is(err, context.Canceled) && c.ctx.Err() == nil && !done {
			c.notify("~ stopped")
		} else if done || err != nil {
			return err
		}
	}
}

func dispatchMessage(c *console, message string, commands []chatCommand, send func(string) (bool, error)) (bool, error) {
	word := strings.TrimSpace(message)
	if word == "" {
		return false, nil
	}
	if word[0] != '/' || !isYAMLWord(word[1:]) { // a path or a sentence
		return send(message)
	}
	var names []string
	for _, command := range commands {
		if names = append(names, command.name); strings.EqualFold(word, command.name) {
			return command.run()
		}
	}
	c.notify("decree: unknown command %q%s; the commands are: %s", word, didYouMean(word, names), strings.Join(names, ", "))
	return false, nil
}
