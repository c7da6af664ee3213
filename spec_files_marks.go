// The words of a file list's grammar: marks, and the names of lists. docs/formats.md states them all.
// Words count only where they fill their place, so no sentence is ever taken for a mark.

package main

import (
	"slices"
	"strings"
	"unicode"
)

// pathMark is what a spec means to do with a path. Those that decree writes are spelt as it writes them.
type pathMark string

const (
	noMark     pathMark = ""
	changeMark pathMark = "change"
	eitherMark pathMark = "create or change"
	newMark    pathMark = "(new)"
	deleteMark pathMark = "(delete)"
	maybeMark  pathMark = "(maybe)"

	excludedMark pathMark = "out of scope"
)

func (m pathMark) asksForWork() bool { return m == changeMark || m == newMark || m == deleteMark }

func markOfPhrase(phrase string) pathMark {
	switch phrase {
	case "modify", "modified", "change", "changed", "update", "updated", "edit", "edited":
		return changeMark
	case "test", "tests":
		return eitherMark
	case "new", "create", "created", "add", "added", "create new":
		return newMark
	case "delete", "deleted", "remove", "removed":
		return deleteMark
	case "maybe", "optional", "if needed", "unchanged", "untouched", "reference", "references", "read only",
		"reference only", "no change", "no changes", "verify":
		return maybeMark
	}
	if rest, isDenied := strings.CutPrefix(strings.TrimPrefix(phrase, "do "), "not "); isDenied {
		if markOfPhrase(rest) == changeMark || rest == "touch" {
			return excludedMark
		}
	}
	return noMark
}

func lowerWords(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) })
}

func isFilesWord(word string) bool { return word == "file" || word == "files" }

// markOf returns noMark unless text is nothing but a mark: "new", "Files to Delete", or "Create or Modify".
func markOf(text string) pathMark {
	const longest = 60
	if text == "" || len(text) > longest || strings.ContainsAny(text, "`0123456789") {
		return noMark
	}
	words := lowerWords(strings.ReplaceAll(strings.ReplaceAll(text, "/", " or "), "&", " or "))
	namesFiles := slices.ContainsFunc(words, isFilesWord)
	words = slices.DeleteFunc(words, func(word string) bool {
		return isFilesWord(word) || word == "to" || word == "be" || word == "for"
	})
	phrase := strings.ReplaceAll(strings.Join(words, " "), " and ", " or ")
	if namesFiles && (phrase == "related" || phrase == "read") {
		return maybeMark
	}
	mark := noMark
	for choice := range strings.SplitSeq(phrase, " or ") {
		switch found := markOfPhrase(choice); {
		case found == noMark:
			return noMark
		case mark == noMark || mark == found:
			mark = found
		default: // of two marks, neither excuses the file
			mark = eitherMark
		}
	}
	return mark
}

// listWords may stand beside "files" and marks in the name of a list.
var listWords = strings.Fields("affected impacted touched key main critical relevant expected likely source code " +
	"map list structure changes summary of the to be that will and or")

// isFilesHeading reports whether a heading or a label is the name of a file list, such as "Key Files".
func isFilesHeading(heading string) bool {
	const longest = 60
	name, _, _ := strings.Cut(heading, "(")
	if len(name) > longest {
		return false
	}
	words := lowerWords(name)
	isOther := func(word string) bool {
		return !isFilesWord(word) && !slices.Contains(listWords, word) && markOfPhrase(word) == noMark
	}
	if !slices.ContainsFunc(words, isFilesWord) {
		return slices.Equal(words, []string{"affected", "code"})
	}
	return markOf(name) != noMark || !slices.ContainsFunc(words, isOther)
}

// cutLabel splits "**Files:** rest" or "Create: rest". A line with no label gives "".
func cutLabel(text string) (label, rest string) {
	const longest = 60
	label, rest, found := strings.Cut(strings.Replace(text, "：", ":", 1), ":")
	if bold, isBold := strings.CutPrefix(text, "**"); isBold && (!found || strings.Contains(label, "** ")) {
		label, rest, found = strings.Cut(bold, "**")
	}
	if !found || len(label) > longest || strings.ContainsAny(label, "`.[") || strings.IndexAny(rest, `/\`) == 0 {
		return "", text
	}
	return strings.Trim(label, "*_ "), strings.TrimLeft(rest, "*_: ")
}
