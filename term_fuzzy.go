// Fuzzy matching: the letters of the query, in order, anywhere in a name, in any case.

package main

import (
	"slices"
	"strings"
)

// The name's first letter and a run of letters score most, then letters that start words, then scattered ones.
const (
	fuzzyRunBonus      = 48
	fuzzyWordBonus     = fuzzyRunBonus * 3 / 4
	fuzzyGapPenalty    = 2 // for each letter skipped inside the match
	fuzzyLengthPenalty = 1 // for each letter of the name, so that the shorter of two equals wins
)

// fuzzyMatch returns the score of the best match, and which letters of the name are in it; nil for no match.
func fuzzyMatch(query, name string) (best int, matched []bool) {
	wanted, letters := []rune(strings.ToLower(query)), []rune(strings.ToLower(name))
	if query == "" {
		return 0, make([]bool, len(letters))
	}
	for start := range letters {
		if score, found := fuzzyMatchAt(wanted, letters, start); found != nil && (matched == nil || score > best) {
			best, matched = score, found
		}
	}
	return best, matched
}

// fuzzyMatchAt puts the query's first letter at start, and each of the others at its next occurrence.
func fuzzyMatchAt(query, name []rune, start int) (score int, matched []bool) {
	if name[start] != query[0] {
		return 0, nil
	}
	score, matched = -fuzzyLengthPenalty*len(name), make([]bool, len(name))
	for _, letter := range query {
		gap := slices.Index(name[start:], letter)
		at := start + gap
		switch {
		case gap < 0:
			return 0, nil
		case at == 0 || matched[at-1]:
			score += fuzzyRunBonus
		case strings.ContainsRune(" -_./", name[at-1]):
			score += fuzzyWordBonus
		}
		score -= fuzzyGapPenalty * gap
		matched[at], start = true, at+1
	}
	return score, matched
}

// fuzzyFilter returns the indices of the names that match, best first and otherwise in order.
func fuzzyFilter(query string, names []string) (order []int) {
	scores := make([]int, len(names))
	for i, name := range names {
		if score, matched := fuzzyMatch(query, name); matched != nil {
			order, scores[i] = append(order, i), score
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return scores[b] - scores[a] })
	return order
}
