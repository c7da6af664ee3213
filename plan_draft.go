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
		d := drafter{ctx: ctx, chat: e.chat, preface: e.wishes() + "Now write the progress file for your plan, part by part."}
		return d.fillForm(form, items)
	}
	var files strings.Builder
	for i, item := range items {
		e.console.notify("Drafting %s %d of %d: %s", unit, i+1, len(items), itemTitle(item))
		d := drafter{ctx: ctx, chat: e.chat, preface: e.wishes() + "Now write the " + unit + " for that, part by part."}
		if len(items) > 1 {
			d.preface = e.wishes() + fmt.Sprintf("Now write only %s %d of your plan, part by part: %s", unit, i+1, item)
		}
		form[0] = []string{"# " + itemTitle(item)}
		text, err := d.fillForm(form, nil)
		if err != nil {
			return "", err
		}
		files.WriteString(text)
	}
	return files.String(), nil
}

// wishes repeats what the user has said, latest last, since a plan's line leaves out details.
func (e *embeddedPlanner) wishes() string {
	text := ""
	for _, message := range slices.Backward(e.chat.session.userMessages()) {
		if len(text)+len(message) <= min(longestRepeat, e.chat.window/8) {
			text = message + "\n" + text
		}
	}
	if text == "" {
		return ""
	}
	return "I asked for this, and every detail counts:\n" + text + "\n"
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

// drafter writes one file. Each section is a turn of its own, since a small model
// follows the instruction that it read last far better than one at the top.
type drafter struct {
	ctx     context.Context
	chat    *chat
	preface string
	turns   []llmMessage // after the session's history, and not saved
	text    string       // of the section in hand
}

func (d *drafter) fillForm(form [][]string, phases []string) (string, error) {
	var file strings.Builder
	for _, section := range form {
		parts := [][]string{section}
		if section[0] == "## "+tasksSection && phases != nil {
			parts = [][]string{section[:1]}
			for i, phase := range phases {
				parts = append(parts, []string{fmt.Sprintf("### Phase %d: %s", i+1, strings.ReplaceAll(itemTitle(phase), "`", "")), section[1]})
			}
		}
		for _, part := range parts {
			if err := d.fillSection(part); err != nil {
				return "", err
			}
			file.WriteString(d.text + "\n")
		}
	}
	return file.String(), nil
}

func (d *drafter) fillSection(lines []string) error {
	if d.text = ""; !slices.ContainsFunc(lines, hasBlank) {
		d.text = strings.Join(lines, "\n\n") + "\n"
		return nil
	}
	instruction := "Write the next part. Replace each blank with specific details, and do not repeat yourself.\n\n" + strings.Join(lines, "\n")
	if len(d.turns) == 0 {
		instruction = d.preface + "\n" + instruction
	}
	d.turns = append(d.turns, llmMessage{role: "user", content: instruction})
	for i, line := range lines {
		most := 1
		if isListLine(line) && (i+1 == len(lines) || !isListLine(lines[i+1])) && (i == 0 || !isListLine(lines[i-1])) {
			most = maxListLines // a list of one item stands for any number
		}
		if err := d.fillLines(line, most); err != nil {
			return err
		}
	}
	d.turns = append(d.turns, llmMessage{role: "assistant", content: strings.TrimSpace(d.text)})
	return nil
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
		if d.add(line); !more && count > 0 { // a small model would stop at one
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
		var text string
		if text, more, err = d.fillBlank(gap+line, after, limit); err != nil {
			return "", false, err
		}
		line, pattern = line+text, after
	}
}

// fillBlank has the model continue a line, up to its end or to any text in the rest of the form's line.
func (d *drafter) fillBlank(line, rest string, limit int) (text string, more bool, err error) {
	// Models join a space to the word after it, so the space is left for them to write.
	lead := d.text + strings.TrimRight(line, " ")
	prompt, err := d.prompt(lead)
	if err != nil {
		return "", false, err
	}
	following, _, _ := cutPlaceholder(rest)
	closers, isLast := blankClosers(rest), !hasBlank(rest)
	var said string
	_, err = d.chat.generate(d.ctx, prompt, generation{
		limit: min(limit, d.chat.reserve()),
		allow: func(text, piece string, stop bool) bool {
			opensMarkup := strings.ContainsAny(piece, "<{#[|") || strings.Contains(text+piece, "``")
			opensList := strings.TrimSpace(line) == "" && strings.ContainsAny(piece, "-*0123456789")
			return hasWord(text) || !stop && !opensMarkup && !opensList && !strings.Contains(piece, "\n")
		},
		ends: func(text, piece string) bool {
			said = text + piece
			first, next, ended := strings.Cut(said, "\n")
			d.chat.console.setStatus(lastColumns(oneLine(line+first), 70))
			if ended && isLast { // what comes next shows whether the list goes on
				return strings.TrimSpace(next) != "" || len(next) > 1
			}
			return ended || isLooping(said) || closerIndex(said, closers) >= 0
		},
	})
	text, next, ended := strings.Cut(said, "\n")
	if i := closerIndex(text, closers); i >= 0 {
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

// prompt gives up the earlier sections, then the earlier lines of this one, to fit a small window.
func (d *drafter) prompt(lead string) ([]int32, error) {
	for {
		prompt, err := d.chat.truncateHistory(d.turns, lead)
		if _, tooLong := errors.AsType[tooLongError](err); !tooLong {
			return prompt, err
		} else if len(d.turns) > 2 {
			d.turns = d.turns[2:]
			d.turns[0].content = d.preface + "\n" + d.turns[0].content
		} else if _, lead, tooLong = strings.Cut(lead, "\n"); !tooLong {
			return nil, err
		}
	}
}

// blankClosers are how a model starts each text that a form has between its blanks:
// with its first word or, if it has none, its first mark.
func blankClosers(form string) []string {
	var closers []string
	for text, blank, rest := cutPlaceholder(form); blank != ""; text, blank, rest = cutPlaceholder(rest) {
		words := strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) })
		if marks := strings.TrimSpace(text); len(words) > 0 {
			start := strings.Index(text, words[0])
			closers = append(closers, text[max(start-1, 0):min(start+len(words[0])+1, len(text))])
		} else if marks != "" {
			closers = append(closers, marks[:1])
		}
	}
	return closers
}

func closerIndex(text string, closers []string) int {
	for i := range text {
		for _, closer := range closers {
			if len(text)-i >= len(closer) && strings.EqualFold(text[i:i+len(closer)], closer) && hasWord(text[:i]) {
				return i
			}
		}
	}
	return -1
}

// cleanBlank leaves text that cannot change the structure around it, nor double the form's punctuation.
func cleanBlank(text, following string) string {
	if text = oneLine(text); strings.Count(text, "`")%2 == 1 || strings.HasPrefix(following, "`") || strings.Contains(text, "``") {
		text = strings.ReplaceAll(text, "`", "")
	}
	text = strings.TrimLeft(strings.ReplaceAll(text, "<!--", ""), "#*+>=~_:[]| ")
	for strings.HasPrefix(text, "- ") || strings.HasPrefix(text, "---") { // but "--verbose" is a word
		text = strings.TrimLeft(text, "-#*+>=~_:[]| ")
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
