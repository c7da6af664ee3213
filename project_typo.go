// Guessing what a mistyped key, flag, command or name was meant to be.

package main

import (
	"fmt"
	"slices"
	"strings"
)

// nearestName returns the known name within a typo or two of word, or "".
func nearestName(word string, known []string) string {
	typed := []rune(strings.ToLower(word))
	best, limit := "", 1
	if len(typed) > 5 {
		limit = 2
	}
	for _, name := range known {
		candidate := []rune(strings.ToLower(name))
		if max(len(candidate)-len(typed), len(typed)-len(candidate)) > limit {
			continue
		}
		if distance := editDistance(typed, candidate, limit); distance <= limit {
			best, limit = name, distance-1
		}
	}
	return best
}

// didYouMean returns a remark to put after an unknown word, or "".
func didYouMean(word string, known []string) string {
	if name := nearestName(word, known); name != "" {
		return fmt.Sprintf(" (did you mean %q?)", name)
	}
	return ""
}

// editDistance counts insertions, deletions, changes and swaps of neighbours. It stops once they are over limit.
func editDistance(a, b []rune, limit int) int {
	older, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		older, previous, row = previous, row, older
		row[0] = i + 1
		for j := range b {
			change := previous[j]
			if a[i] != b[j] {
				change++
			}
			row[j+1] = min(change, previous[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
		if slices.Min(row) > limit {
			return limit + 1
		}
	}
	return row[len(b)]
}
