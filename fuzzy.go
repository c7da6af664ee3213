// Fuzzy matching: the letters of the query, in order, anywhere in a name, in any case.

package main

import (
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A run of letters beats letters that start words, which beat scattered ones.
const (
	fuzzyRunBonus       = 48
	fuzzyWordBonus      = fuzzyRunBonus * 3 / 4
	fuzzyNameStartBonus = fuzzyRunBonus
	fuzzyGapPenalty     = 2 // for each byte skipped inside the match
	fuzzyLengthPenalty  = 1 // for each byte of the name, so that the shorter of two equals wins
)

// fuzzyFold lowers each character to one character, so positions in the result are those of the original.
func fuzzyFold(text string) string { return strings.Map(unicode.ToLower, text) }

// fuzzyMatch scores a folded query against a folded name. It fills positions,
// which is as long as the query, with the byte offsets of the best match it finds.
func fuzzyMatch(query []rune, name string, positions []int) (score int, ok bool) {
	const maxStarts = 4 // more tries than this rarely change the order
	bestStart := 0
	for try, start := 0, 0; try < maxStarts && len(query) > 0 && placeLetters(query, name, start, positions); try++ {
		if candidate := scoreLetters(query, name, positions); !ok || candidate > score {
			score, bestStart, ok = candidate, start, true
		}
		start = positions[0] + utf8.RuneLen(query[0])
	}
	if ok {
		placeLetters(query, name, bestStart, positions)
	}
	return score, ok || len(query) == 0
}

func placeLetters(query []rune, name string, from int, positions []int) bool {
	for i, letter := range query {
		offset := strings.IndexRune(name[from:], letter)
		if offset < 0 {
			return false
		}
		positions[i] = from + offset
		from += offset + utf8.RuneLen(letter)
	}
	return true
}

func scoreLetters(query []rune, name string, positions []int) int {
	score, previousEnd := -fuzzyLengthPenalty*len(name), positions[0]
	for i, at := range positions {
		switch {
		case at == 0:
			score += fuzzyNameStartBonus
		case i > 0 && at == previousEnd:
			score += fuzzyRunBonus
		case strings.IndexByte(" -_./", name[at-1]) >= 0:
			score += fuzzyWordBonus
		}
		score -= fuzzyGapPenalty * (at - previousEnd)
		previousEnd = at + utf8.RuneLen(query[i])
	}
	return score
}

// fuzzyFilter returns the indices of the names that match, best first and otherwise in order.
func fuzzyFilter(query string, names []string) []int {
	letters := []rune(fuzzyFold(query))
	positions, scores := make([]int, len(letters)), make([]int, len(names))
	var order []int
	for i, name := range names {
		if score, ok := fuzzyMatch(letters, fuzzyFold(name), positions); ok {
			order, scores[i] = append(order, i), score
		}
	}
	sort.SliceStable(order, func(a, b int) bool { return scores[order[a]] > scores[order[b]] })
	return order
}
