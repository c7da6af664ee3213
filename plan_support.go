// Whether the user's words support a line that a small model wrote. Asked itself, the model says yes to most of
// what it invents. An invention needs words that the request lacks, so decree counts those.

package main

import (
	"errors"
	"slices"
	"strings"
)

// testWords may stand in a criterion for any request, since they demand nothing.
const testWords = "given run use used set call invoke execute provide pass enable option flag command user system " +
	"message value name operation exist existing new attempt occur encounter present contain include specify show " +
	"display print return"

// modelLines has the model write its part of a section, and returns what is supported of that.
func (d *drafter) modelLines(section formSection) (lines []string, err error) {
	const mostCriteria = 4
	patterns, role := section.lines, section.role()
	switch {
	case role == roleCriteria && patterns != nil && !d.subject.isLong(): // from a bug report, it would demand the bug
		patterns = slices.Repeat(patterns[:1], min(mostCriteria, d.subject.demands()))
	case role != roleOwn:
		return nil, nil
	}
	d.add(section.heading)
	for _, pattern := range patterns {
		line, _, err := d.fillLine(pattern, 0)
		if errors.Is(err, errNoWords) || err == nil && saysAgain(d.text, line) {
			continue
		} else if err != nil {
			return nil, err
		}
		d.add(line)
		if kept := d.supportedPart(line, pattern); kept != "" {
			lines = append(lines, kept)
		}
	}
	if lines == nil && role == roleOwn && patterns != nil {
		lines = []string{"The request does not settle this."}
	}
	return lines, nil
}

// supportedPart judges each clause of "Given, when, then" alone. A starting state that is all the model's own can go.
func (d *drafter) supportedPart(line, pattern string) string {
	known := d.wanted + "\n" + withoutBlanks(pattern)
	given, rest, hasAction := strings.Cut(line, ", when ")
	action, result, hasResult := strings.Cut(rest, ", then ")
	switch {
	case !hasAction || !hasResult:
		if isSupported(line, known, 1) {
			return line
		}
		return ""
	// A denial that loses its condition, or gains one, says the opposite of the request.
	case !isSupported(action, known, 1) || !isSupported(result, known, 0) || isDenial(result):
		return ""
	case isSupported(given, known, 0):
		return line
	case isListLine(line) && sharedWords(d.wanted, without(contentWords(given), contentWords(rest))) == 0:
		return itemOpening(line) + "When " + rest
	}
	return ""
}

func withoutBlanks(pattern string) string {
	before, blank, rest := cutPlaceholder(pattern)
	if blank == "" {
		return pattern
	}
	return before + " " + withoutBlanks(rest)
}

// isSupported reports whether text has no name or number that known lacks, and at most spare other words.
func isSupported(text, known string, spare int) bool {
	const shortestStart = 3 // "env" stands for "environment"
	_, text = cutListMarker(text)
	knownWords := contentWords(known + " " + testWords)
	unknown := slices.DeleteFunc(contentWords(text), func(word string) bool {
		return slices.ContainsFunc(knownWords, func(k string) bool {
			return k == word || len(k) >= shortestStart && strings.HasPrefix(word, k)
		})
	})
	return len(unknown) <= spare && !inventsName(known, text) && !isLooping(text)
}

func isDenial(text string) bool {
	denials := strings.Fields("not no never t cannot without fail fails")
	return slices.ContainsFunc(alphanumericRuns(strings.ToLower(text)), func(word string) bool { return slices.Contains(denials, word) })
}

// inventsName reports whether a line has a name or a number that known lacks.
func inventsName(known, line string) bool {
	_, line = cutListMarker(line)
	return lacksAny(known, namesAndValues(line))
}

func lacksAny(known string, names []string) bool {
	known = strings.ToLower(known)
	for _, name := range names {
		// A name such as a.b(c) need not be there in one piece.
		parts := strings.FieldsFunc(strings.ToLower(name),
			func(r rune) bool { return r < 0x80 && !isWordByte(byte(r)) })
		isUnknown := func(part string) bool { return !containsWord(known, part) }
		if isUnknown(strings.ToLower(name)) && slices.ContainsFunc(parts, isUnknown) {
			return true
		}
	}
	return false
}
