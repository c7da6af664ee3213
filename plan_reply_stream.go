// Showing a reply while it streams.

package main

import (
	"fmt"
	"strings"
)

// replyView shows an AI's remarks as they stream. It stops where a file, a question or a thought
// may start, since the user is about to see those in their checked form.
type replyView struct {
	console *console
	name    string
	stream  *printableStream
	stop    func()

	shown       strings.Builder
	held        string // the start of a line, until it shows what the line is
	midLine     bool
	hiddenLines int
}

func newReplyView(c *console, name string) *replyView {
	v := &replyView{console: c, name: name, stream: c.stream(c.stderr),
		stop: c.working(name + " is working; Ctrl-C cancels")}
	v.stream.emit = v.add
	return v
}

func (v *replyView) add(text string) {
	if v.hiddenLines > 0 {
		v.hiddenLines += strings.Count(text, "\n")
		v.console.setStatus(fmt.Sprintf("%s is writing: %d lines", v.name, v.hiddenLines))
		return
	}
	for piece := range strings.Lines(text) {
		v.held += piece
		undecided := false
		for _, opener := range []string{"# ", "---\n", "```", "~~~", "QUESTION", readMark, "<th", "[THINK]",
			"<|channel>", "Thinking...\n"} {
			if !v.midLine && strings.HasPrefix(v.held, opener) {
				v.hiddenLines = 1
				return
			}
			undecided = undecided || !v.midLine && strings.HasPrefix(opener, v.held)
		}
		if !undecided {
			v.console.write(v.console.stderr, v.held)
			v.shown.WriteString(v.held)
			v.held, v.midLine = "", !strings.HasSuffix(piece, "\n")
		}
	}
}

// restart begins a new passage, as after a tool was used.
func (v *replyView) restart() {
	v.shown.Reset()
	v.held, v.midLine, v.hiddenLines = "", false, 0
}

// finish shows those of the reply's remarks that were held back.
func (v *replyView) finish(remarks string) {
	const longest = 8000
	v.stop()
	v.stream.flush()
	rest, found := strings.CutPrefix(strings.TrimSpace(remarks), strings.TrimSpace(v.shown.String()))
	v.console.endLine()
	if rest := strings.TrimSpace(rest); found && rest != "" && !strings.HasPrefix(rest, readMark) {
		v.console.notify("%s", shortened(rest, longest))
	}
}
