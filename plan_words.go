// Reading the user's words with no model: a title, an approval, and which words two texts share.

package main

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// titleOf takes a message's first-level heading, or else the first sentence of its prose.
func titleOf(message string) string {
	const longest, reach = 80, 2000
	text := readMessage(message)
	if text.title != "" {
		return bodyOnly(text.title).title()
	}
	title := append(sentencesOfLines(oneLine(shortened(firstProse(text.body), reach))), "")[0]
	title = strings.NewReplacer("{", "", "}", "", "**", "").Replace(strings.TrimLeft(title, "#> "))
	// A commit's or an issue's label is no part of a title.
	label, rest, _ := strings.Cut(title, ": ")
	label, _, _ = strings.Cut(strings.ToLower(label), "(")
	if slices.Contains(strings.Fields("fix feat feature bug chore refactor perf title task todo"), label) {
		title = cmp.Or(rest, title)
	}
	title, _ = cutOpening(title, "please ", "can you ", "could you ", "i want to ", "i'd like to ", "we need to ")
	for _, joint := range []string{"; ", ": ", " - ", " (", ", ", " so that ", " because ", " which ", " that "} {
		if i := strings.Index(title, joint); len(title) > longest && i >= longest/2 {
			title = title[:i]
		}
	}
	title = append(wrap(title, 100, 2), "")[0]
	return cmp.Or(capitalized(strings.Trim(title, " .:?#。")), "Untitled")
}

// firstProse passes over what an issue form puts ahead of it: headings, boxes, labels, versions and pictures.
// With no prose, it returns the first line that has a word.
func firstProse(text string) (first string) {
	const fewestWords, fewestWideLetters = 3, 6
	for _, b := range bodyOnly(text).blocks() {
		line := b.first.content
		if first == "" && hasWord(line) && b.kind != codeBlock {
			first = line
		}
		isLabel := strings.HasPrefix(line, "**") && strings.HasSuffix(strings.TrimRight(line, ":："), "**")
		if isLabel { // its text may follow on the next line
			line = strings.TrimSpace(strings.TrimPrefix(b.content, line))
		}
		words := slices.DeleteFunc(strings.Fields(line), func(word string) bool { return !hasWord(word) })
		wideLetters := textWidth(line) - utf8.RuneCountInString(line)
		isLong := b.start == 0 || len(words) >= fewestWords || wideLetters >= fewestWideLetters
		isParagraph := b.kind == paragraphBlock && !b.first.quoted && strings.IndexAny(line, "<!") != 0
		if isParagraph && isLong && hasWord(line) {
			return line
		}
	}
	return first
}

// asTyped is a message as a file may hold it. It keeps the marks that set the direction of Arabic and Hebrew, which
// cannot hide text as an override can.
func asTyped(message string) string {
	var filter escapeFilter
	return withoutBlankEnds(strings.Map(func(r rune) rune {
		if strings.ContainsRune("\u200e\u200f\u061c", r) {
			return r
		}
		return filter.keep(r)
	}, withUnixLineEnds(message)))
}

func isOneLine(text string) bool { return !strings.Contains(strings.TrimSpace(text), "\n") }

func isQuestion(message string) bool {
	last, _ := utf8.DecodeLastRuneInString(strings.TrimSpace(message))
	return strings.ContainsRune("?？؟", last)
}

// capitalized leaves a first word that is a name as it is.
func capitalized(text string) string {
	first, _, _ := strings.Cut(text, " ")
	if first == "" || strings.ContainsFunc(first, func(r rune) bool { return !unicode.IsLower(r) }) {
		return text
	}
	r, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(r)) + text[size:]
}

// contentWords returns the stems of the words that carry a text's meaning, each once.
func contentWords(text string) []string {
	const longest = 8 << 10 // more is a pasted log
	var stems []string
	for _, word := range without(alphanumericRuns(strings.ToLower(text[:min(len(text), longest)])), stopWords) {
		stems = append(stems, word[:stemLength([]byte(word))])
	}
	slices.Sort(stems)
	return slices.Compact(stems)
}

// sharedWords counts the words of wanted that text has.
func sharedWords(text string, wanted []string) int {
	return len(wanted) - len(without(wanted, contentWords(text)))
}

// closestText returns the place of the text that shares most words with a message. Of equals it is the first.
func closestText(count int, text func(place int) string, message string) (best int) {
	words, most := contentWords(message), -1
	for place := 0; place < count && count > 1; place++ {
		if shared := sharedWords(text(place), words); shared > most {
			best, most = place, shared
		}
	}
	return best
}

// isApproval reports whether a message says yes and nothing more. "Yes, but..." is a change.
func isApproval(message string) bool {
	assent := strings.Fields("y yes yep yeah ok okay sure good great fine perfect lgtm approve approved proceed go " +
		"write ja oui sí si sim да 好 好的 可以 はい")
	filler := strings.Fields("looks sounds that it is s this the plan all ahead please thanks them files to me for " +
		"i")
	approves := false
	for word := range strings.FieldsFuncSeq(strings.ToLower(message),
		func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N) && r != '?' }) {
		if slices.Contains(assent, word) {
			approves = true
		} else if !slices.Contains(filler, word) {
			return false
		}
	}
	return approves
}
