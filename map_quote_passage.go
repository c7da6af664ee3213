// Code for a small model. It reads little, and is misled by scraps, so it gets a few whole declarations.

package main

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// declarations returns the best of the first few source files. One that the request calls by its name comes first.
func (m codeMap) declarations() codeQuotes {
	const mostFiles, mostLines, namedWeight = 4, 50, 3
	q := codeQuotes{isUnnumbered: true}
	files := slices.DeleteFunc(slices.Clone(m.files[:min(len(m.files), 3*mostFiles)]),
		func(f mapFile) bool { return f.kind != kindSource })
	for rank, file := range files[:min(len(files), mostFiles)] {
		s, covered := m.study(file.Path), map[int]bool{}
		for place, p := range s.passages {
			value := 1 / float64((1+rank)*(1+place))
			if m.query.names[p.name] > 0 {
				value += namedWeight / float64(1+rank)
			}
			start := max(p.line, min(p.bestLine-mostLines/2, p.end-mostLines))
			if start < p.line+mostLines/2 {
				start = p.line
			}
			end := min(p.end, start+mostLines)
			isScrap := p.name == "" && s.roles[p.bestLine] != lineCode || s.isInTests(p.line)
			if isScrap || covered[start] || covered[end-1] {
				continue
			}
			for line := start; line < end; line++ {
				covered[line] = true
			}
			q.places = append(q.places, codePlace{path: file.Path, firstLine: start + 1, value: value,
				lines: plainCodeLines(s.lines[start:end])})
			if start > p.line {
				q.places[len(q.places)-1].within = p.name
			}
		}
	}
	slices.SortStableFunc(q.places, func(a, b codePlace) int { return cmp.Compare(b.value, a.value) })
	return q
}

// closeMatches are those of the best declarations that have two words of the query, or one that it writes as code, or
// one in their name or their file's. Any other word among fifty lines is chance, and costs a small model seconds.
func (m codeMap) closeMatches() codeQuotes {
	const mostPlaces = 3
	q := m.declarations()
	if q.places == nil {
		return q
	}
	tellingWords := func(text string) int {
		return len(slices.DeleteFunc(m.query.termsIn(text), func(index int) bool {
			term := m.query.terms[index]
			return term.stem == "" || term.isFiller || term.stem[0] >= utf8.RuneSelf // code seldom has other scripts
		}))
	}
	enough := min(2, tellingWords(m.query.text))
	asCode := slices.Collect(maps.Keys(m.query.names))
	q.places = slices.DeleteFunc(q.places[:min(len(q.places), mostPlaces)], func(p codePlace) bool {
		text := strings.Join(p.lines, "\n")
		hasCode := slices.ContainsFunc(asCode, func(name string) bool { return lastMention(text, name) >= 0 })
		isNamed := tellingWords(path.Base(p.path)+" "+cmp.Or(p.within, p.lines[0])) > 0
		return !hasCode && !isNamed && tellingWords(text) < enough
	})
	return q
}

// withoutWordsForCode drops the words that only say what kind of answer is wanted, as in "Which function prints it?".
func withoutWordsForCode(message string) string {
	return regexp.MustCompile(`(?i)\b(which|what) (function|method|class|type|field|variable|file)\b`).
		ReplaceAllString(message, "")
}
