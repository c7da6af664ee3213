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

func studyFile(path, text string, query *mapQuery, worth []float64) *fileStudy {
	s := &fileStudy{lines: strings.Split(strings.TrimSuffix(text, "\n"), "\n")}
	s.roles = make([]lineRole, len(s.lines))
	if l := cmp.Or(languageOf(path), languageOfScript(s.lines[0])); l != nil {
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
func (s *fileStudy) divide() (passages []codePassage, owners []int) {
	const looseLines = 20
	for start := 0; start < len(s.lines); start += looseLines {
		loose := declaration{line: start, start: start, end: min(start+looseLines, len(s.lines))}
		passages = append(passages, codePassage{declaration: loose})
	}
	for _, d := range s.declarations {
		passages = append(passages, codePassage{declaration: d})
	}
	owners = make([]int, len(s.lines))
	for index, p := range passages {
		for i := p.start; i < p.end; i++ {
			owners[i] = index
		}
	}
	return passages, owners
}

// scorePassages is BM25 with a passage for a document, and more for a term in its name.
func (s *fileStudy) scorePassages(query *mapQuery, worth []float64) {
	const usualLines, fewLines, nameWeight = 60, 20, 0.5
	passages, owners := s.divide()
	counts, linesWith := make([]float64, len(worth)), make([]float64, len(worth))
	for _, terms := range s.terms {
		for _, term := range terms {
			linesWith[term]++
		}
	}
	var terms []int
	for index, p := range passages {
		length := 0.0
		terms, p.bestLine = terms[:0], -1
		for i := p.start; i < p.end; i++ {
			if owners[i] != index {
				continue
			}
			length++
			if p.bestLine < 0 || s.telling(i) > s.telling(p.bestLine) {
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

// telling scores a line for being shown alone. A line of a comment counts half, since it is seldom a whole sentence.
func (s *fileStudy) telling(line int) float64 {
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

// bestDeclarations passes over those of a line or two, such as constants, where a change seldom lies.
func (s *fileStudy) bestDeclarations() (best, next declaration) {
	for _, p := range s.passagesWorthShowing() {
		switch {
		case p.name == "" || p.name == best.name || p.end-p.line <= 2:
		case best.name == "":
			best = p.declaration
		default:
			return best, p.declaration
		}
	}
	return best, declaration{}
}

// around returns the first lines of the declarations that a line is in, the outermost first.
func (s *fileStudy) around(line int) []int {
	var lines []int
	for _, d := range s.declarations {
		if d.line < line && line < d.end {
			lines = append(lines, d.line)
		}
	}
	return lines
}

// bestLines returns the lines that show why a file was chosen, best first.
func (s *fileStudy) bestLines() []mapLine {
	const most, widest = 8, 120
	var chosen []int
	for i, p := range s.passagesWorthShowing() {
		if p.name == "" {
			chosen = append(chosen, p.bestLine)
			continue
		}
		chosen = append(chosen, p.line)
		if i < 2 && s.telling(p.bestLine) > s.telling(p.line) {
			chosen = append(chosen, p.bestLine)
		}
		chosen = append(chosen, s.around(p.line)...)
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

// excerpt returns up to maxLines of the best passage, in the file's order. With no match, it has none.
func (s *fileStudy) excerpt(maxLines int) []string {
	passages := s.passagesWorthShowing()
	if len(passages) == 0 {
		return nil
	}
	return s.withGaps(s.fitting(s.linesByInterest(passages[0]), maxLines))
}

// linesByInterest orders a passage's lines: its first, then the best matches and those near them.
// Each comes after the declarations that it is in.
func (s *fileStudy) linesByInterest(p codePassage) []int {
	const fading = 0.7 // with each line from a match
	interest := slices.Clone(s.lineScores[p.line:p.end])
	if p.name != "" {
		interest[0] = slices.Max(interest) + 1e-9
	}
	for i := 1; i < len(interest); i++ {
		interest[i] = max(interest[i], fading*interest[i-1])
	}
	for i := len(interest) - 1; i > 0; i-- {
		interest[i-1] = max(interest[i-1], fading*interest[i])
	}
	var lines []int
	for i := p.line; i < p.end; i++ {
		// The start of a loose passage may lie in the declaration before it.
		if !isBlankLine(s.lines[i]) && (p.name != "" || len(s.around(i)) == 0) {
			lines = append(lines, i)
		}
	}
	slices.SortStableFunc(lines, func(a, b int) int { return cmp.Compare(interest[b-p.line], interest[a-p.line]) })
	var ordered []int
	listed := map[int]bool{}
	for _, line := range lines {
		for _, i := range append(s.around(line), line) {
			if !listed[i] && i >= p.line {
				ordered, listed[i] = append(ordered, i), true
			}
		}
	}
	return ordered
}

// fitting returns as many of the first lines as fit in room, with their gaps.
func (s *fileStudy) fitting(lines []int, room int) []int {
	lines = lines[:min(len(lines), room)]
	for len(s.withGaps(lines)) > room {
		lines = lines[:len(lines)-1]
	}
	return lines
}

// withGaps returns the text of some lines in the file's order, with "..." where code is left out between them.
func (s *fileStudy) withGaps(lines []int) []string {
	var text []string
	lines = slices.Sorted(slices.Values(lines))
	for n, i := range lines {
		if n > 0 && slices.ContainsFunc(s.lines[lines[n-1]+1:i], func(line string) bool { return !isBlankLine(line) }) {
			text = append(text, "...")
		}
		text = append(text, s.lines[i])
	}
	return text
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
