// Drafting with the embedded model. decree writes a template's form itself and has the
// model fill in one blank at a time, so a file is well formed whatever the model says.

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// The most that a model may write: lines in a list, and tokens in a blank.
const maxListLines, maxItemTokens, maxProseTokens = 5, 72, 160

func (e *embeddedPlanner) draft() (string, error) {
	s := e.chat.session
	var items []string
	for _, message := range slices.Backward(s.history) {
		if message.role == "assistant" && items == nil {
			items = planItems(message.content)
		}
	}
	if items == nil {
		items = []string{"the change that the user asked for"}
	}
	ctx, release := e.console.interruptible()
	defer release()
	defer e.chat.reportStats()
	form, unit := templateForm(e.template), unitOf(s.output)
	if s.output == outputProgress {
		e.console.notify("Drafting %s", progressFile)
		return e.fillForm(ctx, form, items, "Write the progress file for this plan now, in the template's form.")
	}
	var files strings.Builder
	for i, item := range items {
		e.console.notify("Drafting %s %d of %d: %s", unit, i+1, len(items), itemTitle(item))
		form[0] = "# " + itemTitle(item)
		text, err := e.fillForm(ctx, form, nil, fmt.Sprintf(
			"Write %s %d now, in the template's form. Be specific, and follow all that I asked for.\n%d. %s", unit, i+1, i+1, item))
		if err != nil {
			return "", err
		}
		files.WriteString(text + "\n")
	}
	return files.String(), nil
}

// itemTitle is the part of a plan's line before its description.
func itemTitle(item string) string {
	const longest = 80
	for {
		label, rest, found := strings.Cut(item, ":")
		if !found || !hasWord(rest) || indexFold([]string{"", "title", "spec", "task", "phase", "step"}, strings.TrimRight(label, " 0123456789")) < 0 {
			break
		}
		item = rest
	}
	for _, separator := range []string{": ", "：", " - ", ". ", "。"} {
		if title, _, _ := strings.Cut(item, separator); hasWord(title) {
			item = title
		}
	}
	lines := wrap(strings.Trim(strings.Map(withoutBrackets, item), ` .:"#`), longest, 2)
	return cmp.Or(append(lines, "")[0], "Untitled")
}

func withoutBrackets(r rune) rune {
	if strings.ContainsRune("<>{}", r) {
		return -1
	}
	return r
}

// drafter writes one file.
type drafter struct {
	ctx         context.Context
	chat        *chat
	instruction []llmMessage
	text        string
}

func (e *embeddedPlanner) fillForm(ctx context.Context, form, phases []string, instruction string) (string, error) {
	d := &drafter{ctx: ctx, chat: e.chat, instruction: []llmMessage{{role: "user", content: instruction}}}
	for i := 0; i < len(form); i++ {
		var err error
		if form[i] == phaseLine && phases != nil {
			i++
			for number, phase := range phases {
				d.add(fmt.Sprintf("### Phase %d: %s", number+1, strings.ReplaceAll(itemTitle(phase), "`", "")))
				if err == nil {
					err = d.fillLines(form[i], maxListLines)
				}
			}
		} else if isListLine(form[i]) && (i+1 == len(form) || !isListLine(form[i+1])) {
			err = d.fillLines(form[i], maxListLines) // the last item of a list stands for any number
		} else {
			err = d.fillLines(form[i], 1)
		}
		if err != nil {
			return "", err
		}
	}
	return d.text, nil
}

func isListLine(line string) bool {
	marker, _ := cutListMarker(strings.TrimSpace(line))
	return marker != ""
}

// gapBefore is the blank line that goes everywhere but between the items of a list.
func (d *drafter) gapBefore(line string) string {
	previous := d.text[strings.LastIndexByte(strings.TrimSuffix(d.text, "\n"), '\n')+1:]
	if d.text == "" || isListLine(previous) && isListLine(line) {
		return ""
	}
	return "\n"
}

func (d *drafter) add(line string) { d.text += d.gapBefore(line) + line + "\n" }

// fillLines writes a form's line, and again for as long as the model has another and a new one.
func (d *drafter) fillLines(pattern string, most int) error {
	for count := 0; count < most; count++ {
		line, more, err := d.fillLine(pattern)
		if err != nil || count > 0 && strings.Contains(strings.ToLower(d.text), strings.ToLower(line)) {
			return err
		}
		if d.add(line); !more {
			break
		}
		if marker, item := cutListMarker(pattern); leadingDigits(marker) != "" {
			pattern = incrementNumber(leadingDigits(marker)) + ". " + item
		}
	}
	return nil
}

// fillLine also reports whether the model went on to start another item.
func (d *drafter) fillLine(pattern string) (line string, more bool, err error) {
	limit := maxProseTokens
	if isListLine(pattern) || pattern[0] == '#' {
		limit = maxItemTokens
	}
	gap := d.gapBefore(pattern)
	for {
		before, placeholder, after := cutPlaceholder(pattern)
		if line += before; placeholder == "" {
			return line, more, nil
		}
		following, _, _ := cutPlaceholder(after)
		var text string
		if text, more, err = d.fillBlank(gap+line, following, !hasBlank(after), limit); err != nil {
			return "", false, err
		}
		line, pattern = line+text, after
	}
}

// fillBlank has the model continue a line, up to its end or to the form's following text.
func (d *drafter) fillBlank(line, following string, isLast bool, limit int) (text string, more bool, err error) {
	// Models join a space to the word after it, so the space is left for them to write.
	lead := d.text + strings.TrimRight(line, " ")
	prompt, err := d.chat.truncateHistory(d.instruction, lead)
	if _, tooLong := errors.AsType[tooLongError](err); tooLong { // a small window holds only the section in hand
		prompt, err = d.chat.truncateHistory(d.instruction, lead[max(strings.LastIndex(lead, "\n#"), 0):])
	}
	if err != nil {
		return "", false, err
	}
	closer := ""
	if !isLast {
		closer = blankCloser(following)
	}
	var said string
	_, err = d.chat.generate(d.ctx, prompt, generation{
		limit: min(limit, d.chat.reserve()),
		allow: func(text, piece string, stop bool) bool {
			opensMarkup := strings.ContainsAny(piece, "<{#[|") || strings.Contains(text+piece, "``")
			return hasWord(text) || !stop && !opensMarkup && !strings.Contains(piece, "\n")
		},
		ends: func(text, piece string) bool {
			said = text + piece
			first, next, ended := strings.Cut(said, "\n")
			d.chat.console.setStatus(lastColumns(oneLine(line+first), 70))
			if ended && isLast { // what comes next shows whether the list goes on
				return strings.TrimSpace(next) != "" || len(next) > 1
			}
			return ended || isLooping(said) || closerIndex(said, closer) >= 0
		},
	})
	text, next, ended := strings.Cut(said, "\n")
	if i := closerIndex(text, closer); i >= 0 {
		text = text[:i]
	} else if i := strings.LastIndex(text, ". "); !ended && i > 0 {
		text = text[:i+1] // it was cut off in a sentence
	}
	if text = cleanBlank(text, following); err == nil && !hasWord(text) {
		err = fmt.Errorf("the model wrote no words for the draft's line %q", strings.TrimSpace(line)+" ...")
	}
	next = strings.TrimSpace(next)
	return text, next != "" && (next[0] == '-' || next == "*" || leadingDigits(next) != ""), err
}

// blankCloser is how a model starts the form's following text: its first word, or else its first mark.
func blankCloser(following string) string {
	words := strings.FieldsFunc(strings.ToLower(following), func(r rune) bool { return !unicode.IsLetter(r) })
	if len(words) == 0 {
		return strings.TrimSpace(following + "\n")[:min(1, len(strings.TrimSpace(following)))]
	}
	start := strings.Index(strings.ToLower(following), words[0])
	return strings.ToLower(following)[max(start-1, 0):min(start+len(words[0])+1, len(following))]
}

func closerIndex(text, closer string) int {
	if closer == "" {
		return -1
	}
	for i := range text {
		if len(text)-i >= len(closer) && strings.EqualFold(text[i:i+len(closer)], closer) && hasWord(text[:i]) {
			return i
		}
	}
	return -1
}

// cleanBlank leaves text that cannot change the structure around it, nor double the form's punctuation.
func cleanBlank(text, following string) string {
	text = strings.TrimLeft(oneLine(text), "#*-+>=~_:[]| ")
	if strings.Count(text, "`")%2 == 1 || strings.HasPrefix(following, "`") || strings.Contains(text, "```") {
		text = strings.ReplaceAll(text, "`", "")
	}
	if following != "" {
		text = strings.TrimRight(text, " .,;:")
	}
	if strings.HasPrefix(following, ")") && strings.Count(text, ")") > strings.Count(text, "(") {
		text = strings.TrimSuffix(text, ")")
	}
	return text
}

// lastColumns is the end of a line that is growing.
func lastColumns(line string, count int) string {
	runes := []rune(line)
	return string(runes[max(0, len(runes)-count):])
}
