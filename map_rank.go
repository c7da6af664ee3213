// Ranking files for a request, with no index. A quick pass counts the request's terms in every file,
// and a careful pass reads the best of them for their declarations.

package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

const (
	maxRankedBytes = 1 << 30 // read in the quick pass, which bounds the wait in a tree of data
	studiedFiles   = 40      // read in the careful pass
)

// mapCandidate is a file in which something of the request was found.
type mapCandidate struct {
	treeFile
	size         int
	counts       []termCount
	text, inPath float64
	score        float64
	study        *fileStudy
}

type termCount struct{ term, count uint16 }

// mapRanking is the work of one request.
type mapRanking struct {
	tree        *codeTree
	query       *mapQuery
	worth       []float64 // of each term: its weight in the request, times its rarity in the project
	averageSize float64
}

// rank finds the files that a request is about. An empty request gives only the outline.
func (t *codeTree) rank(ctx context.Context, request string) codeMap {
	m := codeMap{tree: t}
	r := &mapRanking{tree: t, query: newMapQuery(request)}
	if len(r.query.terms) == 0 {
		return m
	}
	m.ranking = r
	candidates := r.skim(ctx)
	for _, c := range candidates {
		r.judge(c)
	}
	r.sort(candidates)
	best := candidates[:min(len(candidates), studiedFiles)]
	shareOut(ctx, len(best), func(i int) {
		c := best[i]
		c.study, _ = r.study(c.path)
		if c.study != nil {
			r.judgeClosely(c)
		}
	})
	r.sort(candidates)
	for _, c := range candidates {
		file := mapFile{Path: c.path, Score: math.Round(100*c.score) / 100, Lines: []mapLine{}}
		if c.study != nil {
			file.Lines, file.tests = c.study.bestLines(), t.testsBeside(c.treeFile)
		}
		m.files = append(m.files, file)
	}
	return m
}

// shareOut calls work for each index below count, on all processors. Files differ too much in size for equal shares.
func shareOut(ctx context.Context, count int, work func(i int)) {
	var next atomic.Int64
	var group sync.WaitGroup
	for range min(count, runtime.GOMAXPROCS(0)) {
		group.Go(func() {
			for i := int(next.Add(1)) - 1; i < count && ctx.Err() == nil; i = int(next.Add(1)) - 1 {
				work(i)
			}
		})
	}
	group.Wait()
}

// skim counts the terms in every file, and learns from that what each is worth.
func (r *mapRanking) skim(ctx context.Context) []*mapCandidate {
	const batchSize = 2048 // the limit is checked between batches, so that it falls at the same file in every run
	type scratch struct {
		buffer []byte
		counts []uint16
	}
	pool := sync.Pool{New: func() any { return &scratch{counts: make([]uint16, len(r.query.terms))} }}
	var candidates []*mapCandidate
	filesWith := make([]int, len(r.query.terms))
	files, bytes := 0, 0
	for batch := range slices.Chunk(r.tree.files, batchSize) {
		if bytes > maxRankedBytes {
			r.tree.project.warn(fmt.Errorf("the map stops at %d GiB of text, and goes on with that; list what it can skip in %s", maxRankedBytes>>30, decreeIgnore))
			break
		}
		skimmed := make([]*mapCandidate, len(batch))
		shareOut(ctx, len(batch), func(i int) {
			s := pool.Get().(*scratch)
			defer pool.Put(s)
			skimmed[i] = r.skimFile(batch[i], &s.buffer, s.counts)
		})
		for _, c := range skimmed {
			if c == nil {
				continue
			}
			files, bytes = files+1, bytes+c.size
			for _, found := range c.counts {
				filesWith[found.term]++
			}
			if len(c.counts) > 0 {
				candidates = append(candidates, c)
			}
		}
	}
	r.averageSize = float64(bytes+1) / float64(files+1)
	for i, term := range r.query.terms {
		rarity := math.Log(1 + (float64(files-filesWith[i])+0.5)/(float64(filesWith[i])+0.5))
		r.worth = append(r.worth, term.weight*rarity)
	}
	return candidates
}

// skimFile returns nil for a file that cannot be read. counts is scratch space, all zero before and after.
func (r *mapRanking) skimFile(file treeFile, buffer *[]byte, counts []uint16) *mapCandidate {
	data, err := readCode(r.tree.project.path(file.path), buffer)
	if err != nil {
		return nil
	}
	if utf16Order(data) != nil {
		text, _ := decodeText(file.path, data)
		data = []byte(text)
	}
	c := &mapCandidate{treeFile: file, size: len(data)}
	count := func(term, _ int) {
		if counts[term] == 0 {
			c.counts = append(c.counts, termCount{term: uint16(term)})
		}
		counts[term] = min(counts[term], math.MaxUint16-1) + 1
	}
	r.query.find(data, count)
	r.query.find([]byte(file.path), count)
	for i, found := range c.counts {
		c.counts[i].count, counts[found.term] = counts[found.term], 0
	}
	return c
}

func (r *mapRanking) judge(c *mapCandidate) {
	damping := 1.2 * (0.4 + 0.6*float64(c.size)/r.averageSize)
	for _, found := range c.counts {
		c.text += r.worth[found.term] * float64(found.count) / (float64(found.count) + damping)
	}
	r.query.find([]byte(trimExtension(path.Base(c.path))), func(term, _ int) { c.inPath += r.worth[term] })
	c.score = c.text + 0.3*c.inPath
	if c.kind != kindSource {
		c.score *= 0.4
	}
}

func (r *mapRanking) judgeClosely(c *mapCandidate) {
	if len(c.study.passages) > 0 && c.kind == kindSource {
		c.score += 0.5 * c.study.passages[0].score
	}
}

func (r *mapRanking) sort(candidates []*mapCandidate) {
	slices.SortFunc(candidates, func(a, b *mapCandidate) int {
		return cmp.Or(cmp.Compare(b.score, a.score), strings.Compare(a.path, b.path))
	})
}

// testsBeside finds the tests that are named after a file, the nearest first.
func (t *codeTree) testsBeside(file treeFile) []string {
	stem := trimExtension(path.Base(file.path))
	var tests []string
	for _, test := range t.files {
		if test.kind == kindTest && file.kind == kindSource && testedStem(path.Base(test.path)) == stem {
			tests = append(tests, test.path)
		}
	}
	return tests[:min(len(tests), 2)]
}

// fileStudy is where in one file a request's terms are.
type fileStudy struct {
	lines        []string
	lineScores   []float64
	lineTerms    [][]int
	declarations []declaration
	passages     []codePassage // best first
}

// codePassage is a declaration without those inside it, or a few lines that are in none.
type codePassage struct {
	declaration // with no name if it is none
	score       float64
	bestLine    int
}

func (r *mapRanking) study(file string) (*fileStudy, error) {
	text, err := r.tree.read(file)
	if err != nil {
		return nil, err
	}
	s := &fileStudy{lines: strings.Split(strings.TrimSuffix(text, "\n"), "\n")}
	if l := cmp.Or(languageOf(file), languageOfScript(s.lines[0])); l != nil {
		s.declarations = l.declarations(s.lines)
	}
	s.lineScores, s.lineTerms = make([]float64, len(s.lines)), make([][]int, len(s.lines))
	line, lineEnd := 0, len(s.lines[0])
	r.query.find([]byte(text), func(term, offset int) {
		for offset > lineEnd {
			line++
			lineEnd += 1 + len(s.lines[line])
		}
		if !slices.Contains(s.lineTerms[line], term) {
			s.lineTerms[line] = append(s.lineTerms[line], term)
			s.lineScores[line] += r.worth[term]
		}
	})
	const looseLines = 20
	owners := make([]int, len(s.lines))
	var passages []codePassage
	for start := 0; start < len(s.lines); start += looseLines {
		for i := start; i < min(start+looseLines, len(owners)); i++ {
			owners[i] = len(passages)
		}
		passages = append(passages, codePassage{declaration: declaration{line: start, start: start, end: min(start+looseLines, len(owners))}})
	}
	for _, d := range s.declarations {
		for i := d.start; i < d.end; i++ {
			owners[i] = len(passages)
		}
		passages = append(passages, codePassage{declaration: d})
	}
	counts := make([]int, len(r.worth))
	for index, p := range passages {
		var terms []int
		length := 0
		p.bestLine = -1
		for i := p.start; i < p.end; i++ {
			if owners[i] != index {
				continue
			}
			length++
			if p.bestLine < 0 || s.lineScores[i] > s.lineScores[p.bestLine] {
				p.bestLine = i
			}
			for _, term := range s.lineTerms[i] {
				if counts[term] == 0 {
					terms = append(terms, term)
				}
				counts[term]++
			}
		}
		for _, term := range terms {
			p.score += r.worth[term] * float64(counts[term]) / (float64(counts[term]) + 0.5 + float64(length)/60)
			counts[term] = 0
		}
		r.query.find([]byte(p.name), func(term, _ int) { p.score += 0.5 * r.worth[term] })
		if p.score > 0 {
			s.passages = append(s.passages, p)
		}
	}
	slices.SortStableFunc(s.passages, func(a, b codePassage) int { return cmp.Compare(b.score, a.score) })
	return s, nil
}

// bestLines returns the lines that show why a file was chosen, best first.
func (s *fileStudy) bestLines() []mapLine {
	const mostPassages = 5
	lines := []mapLine{}
	for _, p := range s.passages[:min(len(s.passages), mostPassages)] {
		if p.name != "" {
			lines = append(lines, mapLine{Line: p.line + 1, Text: shownLine(s.lines[p.line])})
		} else {
			lines = append(lines, mapLine{Line: p.bestLine + 1, Text: shownLine(s.lines[p.bestLine])})
		}
	}
	return lines
}

// excerpt returns up to maxLines of the best passage.
func (s *fileStudy) excerpt(maxLines int) []string {
	if len(s.passages) == 0 {
		return s.lines[:min(len(s.lines), maxLines)]
	}
	p := s.passages[0]
	if p.end-p.line <= maxLines || p.bestLine < p.line+maxLines-2 || maxLines < 3 {
		return s.lines[p.line:min(p.end, p.line+maxLines)]
	}
	from := min(p.bestLine-(maxLines-2)/2, p.end-(maxLines-2))
	return append([]string{s.lines[p.line], "..."}, s.lines[from:from+maxLines-2]...)
}
