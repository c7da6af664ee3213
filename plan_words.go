// Reading the user's words with no model: a title, sentences, and the names and values that a spec must keep.

package main

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// titleOf takes a title from a request's first line that says something.
func titleOf(request string) string {
	const longest = 80
	title := ""
	for line := range readDocument(request).lines() {
		_, text := undecorated(oneLine(line.text))
		if line.code || !hasWord(text) {
			continue
		}
		title = cmp.Or(title, text)
		if len(strings.Fields(text)) >= 3 || line.level == 1 || len(text) > 12 && line.level == 0 {
			title = text
			break
		}
	}
	// A commit's or an issue's label is no part of a title.
	if label, rest, found := strings.Cut(title, ": "); found && !strings.Contains(label, " ") && hasWord(rest) {
		labels := strings.Fields("fix feat feature bug chore refactor perf title enh request task todo")
		kind, _, _ := strings.Cut(strings.ToLower(label), "(")
		if slices.Contains(labels, kind) {
			title = rest
		}
	}
	for _, opening := range []string{"please ", "can you ", "could you ", "i want to ", "i'd like to ",
		"i would like to ", "we need to ", "let's "} {
		if hasPrefixFold(title, opening) {
			title = title[len(opening):]
		}
	}
	title = append(sentences(title), "")[0]
	for _, joint := range []string{"; ", ": ", " - ", " (", ", ", " so that ", " because ", " which ", " when ",
		" that ", " and ", " by ", " instead ", " for ", " with "} {
		if i := strings.Index(title, joint); len(title) > longest && i >= longest/4 && !isOpen(title[:i]) {
			title = title[:i]
		}
	}
	title = append(wrap(strings.Map(withoutBraces, title), 100, 2), "")[0]
	return cmp.Or(capitalized(strings.Trim(title, " .:?#。")), "Untitled")
}

// essence leaves out of a long request its comments and the tails of its code blocks, so that what is expected comes
// within reach.
func essence(request string) string {
	const mostCodeLines = 12
	var text strings.Builder
	codeLines := 0
	for line := range bodyOnly(request).lines() {
		codeLines++
		if !line.code || line.fence {
			codeLines = 0
		}
		if !line.blank() && codeLines <= mostCodeLines {
			text.WriteString(line.text + "\n")
		}
	}
	return strings.TrimSpace(text.String())
}

func withoutBraces(r rune) rune {
	if r == '{' || r == '}' {
		return -1
	}
	return r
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

func asSentence(text string) string {
	text = capitalized(strings.TrimRight(oneLine(text), ",;: "))
	if last, _ := utf8.DecodeLastRuneInString(text); strings.ContainsRune(".!?。！？", last) {
		return text
	}
	return text + "."
}

// sentences splits a line after each full stop that is outside code and is no abbreviation.
func sentences(line string) []string {
	var all []string
	start, inCode := 0, false
	for i, r := range line {
		end := i + utf8.RuneLen(r)
		inCode = inCode != (r == '`')
		if inCode || !strings.ContainsRune(".!?。！？", r) || r < utf8.RuneSelf && !strings.HasPrefix(line[end:], " ") {
			continue
		}
		word := line[strings.LastIndexByte(line[:i], ' ')+1 : i]
		if !slices.Contains([]string{"e.g", "i.e", "vs", "etc"}, strings.ToLower(strings.TrimLeft(word, "("))) && hasWord(line[start:i]) {
			all, start = append(all, strings.TrimSpace(line[start:end])), end
		}
	}
	if rest := strings.TrimSpace(line[start:]); rest != "" {
		all = append(all, rest)
	}
	return all
}

// sentencesOfLines also ends a sentence at the end of a line.
func sentencesOfLines(text string) []string {
	var all []string
	for line := range strings.Lines(text) {
		all = append(all, sentences(oneLine(line))...)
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

// bareWord removes the punctuation of the sentence from around a word.
func bareWord(word string) string {
	word = strings.TrimRight(strings.TrimLeft(word, "`\"'“‘([{*"), "`\"'”’()]}*.,;:!?")
	return strings.TrimSuffix(strings.TrimSuffix(word, "'s"), "`")
}

// isIdentifier reports whether a word is written as code is: snake_case, camelCase, a flag, a path or a call.
func isIdentifier(word string) bool {
	bare := bareWord(word)
	if len(bare) < 3 || !hasWord(bare) || bare == "e.g" || bare == "i.e" {
		return false
	}
	if strings.HasPrefix(word, "`") || strings.HasPrefix(bare, "--") || strings.Contains(word, "()") ||
		strings.ContainsAny(bare, "_.") || strings.Contains(bare, "::") {
		return true
	}
	for i := 1; i < len(bare); i++ {
		if unicode.IsLower(rune(bare[i-1])) && bare[i] >= 'A' && bare[i] <= 'Z' && bare[i-1] < utf8.RuneSelf {
			return true
		}
	}
	return false
}

func identifiersIn(text string) []string {
	var names []string
	for word := range strings.FieldsSeq(text) {
		if isIdentifier(word) && !slices.Contains(names, bareWord(word)) {
			names = append(names, bareWord(word))
		}
	}
	return names
}

// namesAndValues returns the words of a text that cannot be put another way.
func namesAndValues(text string) []string {
	var names []string
	for i, word := range strings.Fields(text) {
		bare := bareWord(word)
		isProper := i > 0 && len(bare) > 1 && bare != strings.ToLower(bare)
		isFlag := len(bare) == 2 && bare[0] == '-'
		if bare != "" && (isIdentifier(word) || isProper || isFlag || strings.ContainsAny(bare, "0123456789/") ||
			strings.ContainsAny(word[:1], `"'`)) {
			names = append(names, bare)
		}
	}
	return names
}

func keepsNames(text, source string) bool {
	text = strings.ToLower(text)
	return !slices.ContainsFunc(namesAndValues(source),
		func(name string) bool { return !containsWord(text, strings.ToLower(name)) })
}

// contentWords returns the stems of the words that carry a text's meaning, each once.
func contentWords(text string) []string {
	var stems []string
	for _, word := range alphanumericRuns(strings.ToLower(text)) {
		if stem := word[:stemLength([]byte(word))]; !slices.Contains(stopWords, word) && !slices.Contains(stems, stem) {
			stems = append(stems, stem)
		}
	}
	return stems
}

// sharedWords counts the words of wanted that text has.
func sharedWords(text string, wanted []string) int { return overlap(contentWords(text), wanted) }

func without(words, others []string) []string {
	return slices.DeleteFunc(slices.Clone(words), func(word string) bool { return slices.Contains(others, word) })
}

func among(words, others []string) []string { return without(words, without(words, others)) }

func overlap(words, others []string) int { return len(words) - len(without(words, others)) }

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
