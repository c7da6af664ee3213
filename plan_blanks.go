// Leading the embedded model. decree writes a form's fixed text itself and has the model fill
// in one blank at a time, so the result is well formed whatever the model says.

package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// The most tokens in a blank.
const maxItemTokens, maxProseTokens = 72, 160

type drafter struct {
	ctx     context.Context
	chat    *chat
	cache   bool         // keep the reading of the next prompt on disk
	show    func(string) // gets each finished line, if set
	preface string       // opens the first of turns
	turns   []llmMessage // after the session's history, and not saved
	text    string       // of the reply in hand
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

// fillLines writes a form's line, and again for as long as the model has another and a new one.
func (d *drafter) fillLines(pattern string, least, most int) error {
	for count := 1; count <= most; count++ {
		line, more, err := d.fillLine(pattern)
		if err != nil || count > 1 && saysAgain(d.text, line) {
			return err
		}
		if d.text += d.gapBefore(line) + line + "\n"; d.show != nil {
			d.show(line)
		}
		if !more && count >= least {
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
		cache: d.cache,
		allow: func(text, piece string, stop bool) bool { return mayFill(line, text, piece, stop) },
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
	d.cache = false
	text, next, ended := strings.Cut(strings.ToValidUTF8(said, ""), "\n")
	if following == "?" || following == "." { // the form asks for one sentence
		closers = append(closers, following+" ")
		text += " "
	}
	if i := closerIndex(text, closers); i >= 0 {
		text = text[:i]
	} else if i := strings.LastIndex(text, ". "); !ended && hasWord(text[:i+1]) {
		text = text[:i+1] // it was cut off in a sentence
	}
	if text = cleanBlank(text, following); err == nil && !hasWord(text) {
		err = fmt.Errorf("the model wrote no words for the draft's line %q", strings.TrimSpace(line)+" ...")
	}
	next = strings.TrimSpace(next)
	marker, _ := cutListMarker(strings.TrimSpace(line) + " x")
	return text, next != "" && marker != "" && (next[0] == marker[0] || leadingDigits(next) != "" && leadingDigits(marker) != ""), err
}

// mayFill holds sampling to words: a blank cannot end before one, open with markup, or echo a <placeholder>.
func mayFill(line, text, piece string, stop bool) bool {
	const longestPunctuation = 6
	switch {
	case strings.Contains(text[max(len(text)-1, 0):]+piece, " <"):
		return false
	case hasWord(text):
		return true
	case strings.HasSuffix(line, "`") && strings.IndexAny(strings.TrimSpace(text+piece), "/~") == 0: // a path outside the project
		return false
	case stop || strings.ContainsAny(piece, "<{#[|*\n") || strings.Contains(text+piece, "``"):
		return false
	case strings.TrimSpace(line) == "" && (strings.Contains(piece, "-") || strings.ContainsFunc(text+piece, unicode.IsNumber)): // prose would become a list
		return false
	}
	return len(text) < longestPunctuation || strings.ContainsFunc(piece, unicode.IsLetter)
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
// with its first word or, if it has none or closes a quotation or emphasis, its first mark.
func blankClosers(form string) []string {
	var closers []string
	for text, blank, rest := cutPlaceholder(form); blank != ""; text, blank, rest = cutPlaceholder(rest) {
		words := strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) })
		if marks := strings.TrimSpace(text); len(words) > 0 && strings.IndexAny(text, "*`\"") != 0 {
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
	if text = strings.TrimRight(text, " :"); following != "" {
		text = strings.TrimRight(text, " .,;:*。")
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

// saysAgain finds a loop of whole lines: one that opens with the same file as an earlier line, or adds no word to one.
func saysAgain(earlier, line string) bool {
	if file, _, found := strings.Cut(line, "`: "); found && strings.Contains(earlier, file+"`: ") {
		return true
	}
	words := func(text string) []string {
		_, text = cutListMarker(text)
		return alphanumericRuns(strings.ToLower(text))
	}
	return slices.ContainsFunc(strings.Split(earlier, "\n"), func(other string) bool {
		said := words(other)
		return !slices.ContainsFunc(words(line), func(word string) bool { return !slices.Contains(said, word) })
	})
}
