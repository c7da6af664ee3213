// One file read closely: which of its declarations a request matches, and which lines show that.

package main

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"
)

type fileStudy struct {
	lines        []string
	roles        []lineRole
	declarations []declaration
	terms        [][]int       // in each line, each once
	lineScores   []float64     // the worth of those terms
	passages     []codePassage // those that match, best first
	bestScore    float64       // of any passage
}

// codePassage is a declaration without those inside it, or a few lines that are in none.
type codePassage struct {
	declaration // has no name for lines outside any declaration
	score       float64
	named       float64 // the worth of the terms in its name, less for those that are all over the file
	bestLine    int
}

// study finds nothing in a file that the map may not read.
func (m *codeMap) study(path string) *fileStudy {
	text, _ := m.tree.read(path)
	return studyFile(path, text, m.query, m.worth)
}

func studyFile(path, text string, query *mapQuery, worth []float64) *fileStudy {
	s := &fileStudy{lines: strings.Split(strings.TrimSuffix(text, "\n"), "\n")}
	s.roles = make([]lineRole, len(s.lines))
	if l := languageOf(path); l != nil {
		s.roles = l.lineRoles(s.lines)
		s.declarations = l.declarations(s.lines, s.roles)
	}
	s.terms, s.lineScores = make([][]int, len(s.lines)), make([]float64, len(s.lines))
	var all []int // one allocation for the terms of all lines
	line, lineEnd := 0, len(s.lines[0])
	query.find([]byte(text), func(term, offset int) {
		for offset > lineEnd {
			line++
			lineEnd += 1 + len(s.lines[line])
		}
		if !slices.Contains(s.terms[line], term) {
			all = append(all, term)
			s.terms[line] = all[len(all)-len(s.terms[line])-1:]
			s.lineScores[line] += worth[term]
		}
	})
	s.scorePassages(query, worth)
	return s
}

// divide cuts the file into passages, and says which one owns each line.
func (s *fileStudy) divide() (parts []declaration, owners []int) {
	const looseLines = 20
	for start := 0; start < len(s.lines); start += looseLines {
		parts = append(parts, declaration{line: start, start: start, end: min(start+looseLines, len(s.lines))})
	}
	parts, owners = append(parts, s.declarations...), make([]int, len(s.lines))
	for index, part := range parts {
		for i := part.start; i < part.end; i++ {
			owners[i] = index
		}
	}
	return parts, owners
}

// scorePassages is BM25 with a passage for a document, and more for a term in its name.
func (s *fileStudy) scorePassages(query *mapQuery, worth []float64) {
	const usualLines, fewLines, nameWeight = 60, 20, 0.5
	parts, owners := s.divide()
	counts, linesWith := make([]float64, len(worth)), make([]float64, len(worth))
	for _, terms := range s.terms {
		for _, term := range terms {
			linesWith[term]++
		}
	}
	var terms []int
	for index, part := range parts {
		p, length := codePassage{declaration: part, bestLine: -1}, 0.0
		terms = terms[:0]
		for i := p.start; i < p.end; i++ {
			if owners[i] != index {
				continue
			}
			length++
			if p.bestLine < 0 || s.scoreAlone(i) > s.scoreAlone(p.bestLine) {
				p.bestLine = i
			}
			for _, term := range s.terms[i] {
				if counts[term] == 0 {
					terms = append(terms, term)
				}
				counts[term]++
			}
		}
		if len(terms) == 0 {
			continue
		}
		for _, term := range terms {
			p.score += worth[term] * counts[term] / (counts[term] + 0.5 + length/usualLines)
			counts[term] = 0
		}
		for _, term := range query.termsIn(p.name) {
			p.score += nameWeight * worth[term]
			p.named += 2 * worth[term] * fewLines / (fewLines + linesWith[term])
		}
		s.bestScore = max(s.bestScore, p.score)
		s.passages = append(s.passages, p)
	}
	// Within a file, a name tells more than it does between files.
	slices.SortStableFunc(s.passages, func(a, b codePassage) int {
		return cmp.Compare(b.score+b.named, a.score+a.named)
	})
}

// isInTests reports whether a line is among the tests that Rust keeps in a module of the source file.
func (s *fileStudy) isInTests(line int) bool {
	return slices.ContainsFunc(s.declarations,
		func(d declaration) bool { return d.name == "tests" && d.line <= line && line < d.end })
}

// scoreAlone scores a line for being shown alone. A comment counts half, since its line is seldom a whole sentence.
func (s *fileStudy) scoreAlone(line int) float64 {
	if s.roles[line] != lineCode {
		return s.lineScores[line] / 2
	}
	return s.lineScores[line]
}

// passagesWorthShowing returns the best few. Imports, opening comments and tests match much and show little,
// so they stand in only where nothing else matches.
func (s *fileStudy) passagesWorthShowing() []codePassage {
	const most = 5
	var shown []codePassage
	for _, p := range s.passages {
		if len(shown) == most || len(shown) > 0 && p.score < shown[0].score/2 {
			break
		}
		if (p.name != "" || s.roles[p.bestLine] == lineCode) && !s.isInTests(p.line) {
			shown = append(shown, p)
		}
	}
	if len(shown) == 0 {
		return s.passages[:min(len(s.passages), 1)]
	}
	return shown
}

// bestPassage prefers a declaration of more than a line or two, since a change seldom lies in a constant.
func (s *fileStudy) bestPassage() codePassage {
	passages := append(s.passagesWorthShowing(), codePassage{}) // the last stands in where nothing matches
	long := slices.IndexFunc(passages, func(p codePassage) bool { return p.name != "" && p.end-p.line > 2 })
	return passages[max(0, long)]
}

// bestLines returns the lines that show why a file was chosen, best first. A common word alone shows nothing.
func (s *fileStudy) bestLines(query *mapQuery) []mapLine {
	const most, widest = 8, 120
	var chosen []int
	for i, p := range s.passagesWorthShowing() {
		switch {
		case !slices.ContainsFunc(s.terms[p.bestLine], query.isSpecific):
		case p.name == "":
			chosen = append(chosen, p.bestLine)
		case i < 2 && s.scoreAlone(p.bestLine) > s.scoreAlone(p.line):
			chosen = append(chosen, p.line, p.bestLine)
		default:
			chosen = append(chosen, p.line)
		}
	}
	lines := []mapLine{}
	for i, line := range chosen {
		if len(lines) < most && !slices.Contains(chosen[:i], line) {
			text := strings.TrimSuffix(strings.Join(strings.Fields(s.lines[line]), " "), " {")
			lines = append(lines, mapLine{Line: line + 1, Text: plainCodeLine(text, widest)})
		}
	}
	return lines
}

func isBlankLine(line string) bool { return strings.TrimSpace(line) == "" }

// plainCodeLine drops control characters other than tab, and cuts a line at about width bytes.
func plainCodeLine(line string, width int) string {
	if len(line) > width {
		for width > 0 && !utf8.RuneStart(line[width]) {
			width--
		}
		line = line[:width] + "..."
	}
	return strings.Map(func(r rune) rune {
		if r != '\t' && isUnprintable(r) {
			return -1
		}
		return r
	}, line)
}
