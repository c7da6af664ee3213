// Reading the user's words with no model: their sentences, a title, and which words two texts share.

package main

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// titleOf takes a title from the first sentence that says something.
func titleOf(request string) string {
	const longest = 80
	all := append(slices.DeleteFunc(sentencesOfLines(request), func(s string) bool { return !hasWord(s) }), "")
	title := strings.NewReplacer("{", "", "}", "", "**", "").Replace(strings.TrimLeft(all[0], "#>` "))
	// A commit's or an issue's label is no part of a title.
	label, rest, _ := strings.Cut(title, ": ")
	label, _, _ = strings.Cut(strings.ToLower(label), "(")
	if slices.Contains(strings.Fields("fix feat feature bug chore refactor perf title task todo"), label) {
		title = cmp.Or(rest, title)
	}
	title, _ = cutOpening(title, "please ", "can you ", "could you ", "i want to ", "i'd like to ", "we need to ")
	for _, joint := range []string{"; ", ": ", " - ", " (", ", ", " so that ", " because ", " which ", " that "} {
		if i := strings.Index(title, joint); len(title) > longest && i >= longest/4 {
			title = title[:i]
		}
	}
	title = append(wrap(title, 100, 2), "")[0]
	return cmp.Or(capitalized(strings.Trim(title, " .:?#。")), "Untitled")
}

// sentencesOf returns each sentence of a message word for word. A block of code counts as one.
func sentencesOf(message string) (all []string) {
	if isOneLine(message) {
		return sentences(oneLine(message))
	}
	d := bodyOnly(printable(message))
	for _, b := range d.blocks() {
		if code := strings.TrimRight(d.at(b.span), "\n"); b.kind == codeBlock {
			all = append(all, strings.TrimLeft(code, " \t"))
		} else {
			all = append(all, sentences(b.content)...)
		}
	}
	return all
}

// sentencesOfLines also ends a sentence at the end of a line.
func sentencesOfLines(text string) (all []string) {
	for line := range strings.Lines(text) {
		all = append(all, sentences(oneLine(line))...)
	}
	return all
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

// sentences splits a line after each full stop that is outside code and is no abbreviation.
func sentences(line string) []string {
	var all []string
	start, inCode := 0, false
	for i, r := range line {
		end := i + utf8.RuneLen(r)
		inCode = inCode != (r == '`')
		isStop := strings.ContainsRune("。！？", r) ||
			strings.ContainsRune(".!?", r) && strings.HasPrefix(line[end:], " ")
		if inCode || !isStop {
			continue
		}
		word := line[strings.LastIndexByte(line[:i], ' ')+1 : i]
		isShortened := indexFold([]string{"e.g", "i.e", "vs", "etc"}, strings.TrimLeft(word, "(")) >= 0
		if !isShortened && hasWord(line[start:i]) {
			all, start = append(all, strings.TrimSpace(line[start:end])), end
		}
	}
	if rest := strings.TrimSpace(line[start:]); rest != "" {
		all = append(all, rest)
	}
	return all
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
func closestText(texts []string, message string) (best int) {
	words := contentWords(message)
	for i, text := range texts {
		if i > 0 && sharedWords(text, words) > sharedWords(texts[best], words) {
			best = i
		}
	}
	return best
}

func without(words, others []string) []string {
	return slices.DeleteFunc(slices.Clone(words), func(word string) bool { return slices.Contains(others, word) })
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
