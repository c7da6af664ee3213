// Ranking files for a request, with no index. A quick pass counts the request's terms in every file,
// and a careful pass reads the best of them line by line.

package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"path"
	"slices"
	"strings"
	"sync"
)

const (
	maxSkimmedBytes = 1 << 30 // bounds the wait in a tree of data
	studiedFiles    = 40      // read in the careful pass; the file that is wanted is seldom further down
)

// A file's score is a weighted sum of signals, each from 0 to 1.
type mapSignal int

const (
	// The quick pass gives these.
	signalTitle    mapSignal = iota // the terms of the request's first line, in the text
	signalText                      // all its terms, in the text
	signalPath                      // its terms, in the path
	signalFileName                  // how much of the file's name it says
	signalNamed                     // it gives the file's path
	// The careful pass adds these.
	signalCode     // its terms, outside comments and imports
	signalPassage  // its terms, together in one declaration
	signalDeclares // the file declares what it writes as code
	signalPhrases  // the file has three of its words in a row
	signalCount
)

var signalWeights = [signalCount]float64{
	signalTitle:    3, // the best single guide, and all there is of a short request
	signalText:     1, // the careful pass measures the same thing better
	signalPath:     1,
	signalFileName: 1,
	signalNamed:    1.5, // no more, since a stack trace names files that are innocent
	signalCode:     2,
	signalPassage:  2,
	signalDeclares: 4, // rare, and seldom wrong
	signalPhrases:  2,
}

const (
	asideScale   = 1.0 / 3 // tests, docs and data repeat a request's words, but a change is seldom theirs alone
	outsideScale = 1.0 / 5 // outside the package that decree was started in
)

// mapCandidate is a file in which something of the request was found.
type mapCandidate struct {
	treeFile
	size      int
	counts    []termCount
	signals   [signalCount]float64
	scale     float64
	wordScore float64 // from the signals alone
	score     float64
	chance    float64    // that it is the main file of the change
	study     *fileStudy // nil until the careful pass
	tests     []string
}

type termCount struct{ term, count uint16 }

// mapRanking is the work of one request.
type mapRanking struct {
	tree        *codeTree
	query       *mapQuery
	worth       []float64 // of each term: its weight in the request, times its rarity in the project
	averageSize float64
	studied     []*mapCandidate // best first, by words
}

// rankCode finds the files that a request is about. An empty request gives only the outline.
func rankCode(ctx context.Context, t *codeTree, request string) codeMap {
	const filesWithHistory = 3
	r := &mapRanking{tree: t, query: newMapQuery(request)}
	m := codeMap{tree: t, query: r.query}
	if len(r.query.terms) == 0 {
		return m
	}
	go t.history() // git works while the files are read
	candidates := r.candidates(ctx)
	history := slices.Clone(t.history())
	if len(candidates) > 0 && len(history) > 0 {
		history.likenTo(r.query)
		candidates = r.rerank(candidates, history)
	} else {
		r.estimateChances(candidates)
	}
	m.files, m.worth = make([]mapFile, len(candidates)), r.worth
	for i, c := range candidates {
		m.files[i] = mapFile{
			Path: c.path, Score: math.Round(100*c.score) / 100, Lines: []mapLine{},
			kind: c.kind, chance: c.chance, tests: c.tests,
		}
	}
	inParallel(ctx, min(len(candidates), studiedFiles), func(i int) {
		if c := candidates[i]; c.study != nil {
			if c.chance == 0 { // the likely files have theirs
				m.files[i].tests = t.testsOf(c, r.studied)
			}
			m.files[i].Lines = c.study.bestLines()
			m.files[i].place, m.files[i].nextPlace = c.study.bestDeclarations()
			if i < leadingFiles {
				m.files[i].uses = usesOf(c, r.studied, kindSource)
			}
		}
	})
	best := m.files[:min(len(m.files), filesWithHistory)]
	m.companions, m.precedents = history.companionsOf(best), history.precedentsFor(best)
	m.newFileFolder = t.folderAddedTo(m.precedents)
	return m
}

// estimateChances shares a chance of 1 among the first few candidates, finds their tests, and returns them.
func (r *mapRanking) estimateChances(candidates []*mapCandidate) []*mapCandidate {
	const most, steepness = 8, 0.82
	likely, total := candidates[:min(len(candidates), most)], 0.0
	for _, c := range likely {
		c.chance = math.Exp(steepness * (c.score - likely[0].score))
		total += c.chance
	}
	for _, c := range likely {
		c.chance /= total
		if c.study != nil {
			c.tests = r.tree.testsOf(c, r.studied)
		}
	}
	return likely
}

// candidates makes both passes, and returns the files best first.
func (r *mapRanking) candidates(ctx context.Context) []*mapCandidate {
	all := r.skim(ctx)
	inParallel(ctx, len(all), func(i int) { r.judgeQuickly(all[i]) })
	relateToBest(all, signalTitle, signalText, signalPath)
	r.markNamed(all)
	scoreByWords(all)

	best := all[:min(len(all), studiedFiles)]
	names, phrases := make([]map[string]float64, len(best)), make([]map[uint64]float64, len(best))
	inParallel(ctx, len(best), func(i int) {
		c := best[i]
		text, err := r.tree.read(c.path)
		if err == nil {
			c.study = studyFile(c.path, text, r.query, r.worth)
			r.judgeClosely(c)
			names[i], phrases[i] = r.namesDeclared(c.study), r.phrasesFound(c.study)
		}
	})
	relateToBest(best, signalCode, signalPassage)
	shareCredit(best, signalDeclares, names)
	shareCredit(best, signalPhrases, phrases)
	scoreByWords(best)
	r.studied = slices.Clone(best)
	return all
}

// skim counts the terms in every file, and learns from that what each is worth.
func (r *mapRanking) skim(ctx context.Context) []*mapCandidate {
	const batchSize = 1024 // the limit is checked between batches, so that it falls at the same file in every run
	skimmers := sync.Pool{New: func() any { return &fileSkimmer{counts: make([]uint16, len(r.query.terms))} }}
	var candidates []*mapCandidate
	filesWith := make([]int, len(r.query.terms))
	files, size := 0, 0
	for batch := range slices.Chunk(r.tree.files, batchSize) {
		if size > maxSkimmedBytes {
			r.tree.warnOfLimit(fmt.Sprint(maxSkimmedBytes>>30, " GiB of text"))
			break
		}
		skimmed := make([]*mapCandidate, len(batch))
		inParallel(ctx, len(batch), func(i int) {
			skimmer := skimmers.Get().(*fileSkimmer)
			defer skimmers.Put(skimmer)
			skimmed[i] = skimmer.skim(r.tree.project, batch[i], r.query)
		})
		for _, c := range skimmed {
			if c == nil {
				continue
			}
			files, size = files+1, size+c.size
			for _, found := range c.counts {
				filesWith[found.term]++
			}
			if len(c.counts) > 0 {
				candidates = append(candidates, c)
			}
		}
	}
	r.averageSize = float64(size+1) / float64(files+1)
	for i, term := range r.query.terms {
		rarity := math.Log(1 + (float64(files-filesWith[i])+0.5)/(float64(filesWith[i])+0.5))
		r.worth = append(r.worth, term.weight()*rarity)
	}
	return candidates
}

// saturated is BM25's measure of a count: repeats add less and less, and less in a long file.
func (r *mapRanking) saturated(count float64, size int) float64 {
	return count / (count + 0.8 + 1.2*float64(size)/r.averageSize)
}

func (r *mapRanking) judgeQuickly(c *mapCandidate) {
	for _, found := range c.counts {
		worth, count := r.worth[found.term], float64(found.count)
		c.signals[signalText] += worth * r.saturated(count, c.size)
		if r.query.terms[found.term].inTitle {
			c.signals[signalTitle] += worth * math.Log1p(count)
		}
	}
	// Length counts against a file only a little here, since large files do get most of the changes.
	c.signals[signalTitle] /= math.Sqrt(math.Sqrt(1 + float64(c.size)/r.averageSize))

	stem := trimExtension(c.path)
	for _, term := range r.query.termsIn(stem) {
		c.signals[signalPath] += r.worth[term]
	}
	name := []byte(path.Base(stem))
	said, words := 0.0, 0.0
	r.query.find(name, func(term, _ int) {
		if r.query.terms[term].stem != "" {
			said++
		}
	})
	for range wordsIn(name) {
		words++
	}
	c.signals[signalFileName] = said / max(words, 1)

	c.scale = r.packageScale(c.path)
	if c.kind != kindSource && !r.isAskedFor(c.treeFile) {
		c.scale *= asideScale
	}
}

func (r *mapRanking) packageScale(file string) float64 {
	if strings.HasPrefix(file, r.tree.packageDir) {
		return 1
	}
	return outsideScale
}

// isAskedFor reports whether the request's first line has a file's name: go.mod, cart_test.go, or README.
func (r *mapRanking) isAskedFor(file treeFile) bool {
	name := path.Base(file.path)
	stem := strings.ToLower(trimExtension(name))
	if !strings.Contains(file.path, "/") && (stem == "readme" || stem == "changelog") {
		return lastMention(strings.ToLower(r.query.title), stem) >= 0
	}
	return strings.Contains(name, ".") && lastMention(r.query.title, name) >= 0
}

// markNamed finds the files whose paths the request gives. Of several, as in a stack trace, the last counts most.
func (r *mapRanking) markNamed(candidates []*mapCandidate) {
	request := strings.ReplaceAll(r.query.text, `\`, "/")
	var last []*mapCandidate
	lastPlace := 0
	for _, c := range candidates {
		if c.signals[signalFileName] == 0 {
			continue
		}
		// One folder tells most files apart, and the rest of a path may be that of another machine.
		dir, name := path.Split(c.path)
		place := lastMention(request, path.Join(path.Base(dir), name))
		if place < 0 && !r.isAskedFor(c.treeFile) {
			continue
		}
		c.signals[signalNamed] = 0.3
		if r.isAskedFor(c.treeFile) {
			c.signals[signalNamed] = 1
		}
		if place > lastPlace {
			last, lastPlace = nil, place
		}
		if place == lastPlace {
			last = append(last, c)
		}
	}
	for _, c := range last {
		c.signals[signalNamed] = 1
	}
}

// lastMention returns the last offset where text has name, and not as part of a longer one, or -1.
func lastMention(text, name string) int {
	if name == "" {
		return -1
	}
	for end := len(text); ; {
		i := strings.LastIndex(text[:end], name)
		if i < 0 || (i == 0 || !isKeyByte(text[i-1])) && leadingRun(text[i+len(name):], isKeyByte) == "" {
			return i
		}
		end = i
	}
}

func (r *mapRanking) judgeClosely(c *mapCandidate) {
	counts := make([]float64, len(r.worth))
	for i, terms := range c.study.terms {
		for _, term := range terms {
			if c.study.roles[i] == lineCode {
				counts[term]++
			}
		}
	}
	for term, count := range counts {
		c.signals[signalCode] += r.worth[term] * r.saturated(count, c.size)
	}
	c.signals[signalPassage] = c.study.bestScore
}

func (r *mapRanking) namesDeclared(s *fileStudy) map[string]float64 {
	names := map[string]float64{}
	for _, d := range s.declarations {
		if weight := r.query.names[d.name]; weight > 0 {
			names[d.name] = weight
		}
	}
	return names
}

func (r *mapRanking) phrasesFound(s *fileStudy) map[uint64]float64 {
	phrases := map[uint64]float64{}
	for i, line := range s.lines {
		// An example in a docstring is like the example in a report, wherever the fault is.
		if len(s.terms[i]) < 2 || s.roles[i] == lineImport || strings.Contains(line, ">>> ") {
			continue
		}
		for phrase := range phrasesIn([]byte(line)) {
			if r.query.phrases[phrase] {
				phrases[phrase] = 1
			}
		}
	}
	return phrases
}

// relateToBest makes signals a share of the largest that any candidate has.
func relateToBest(candidates []*mapCandidate, signals ...mapSignal) {
	for _, signal := range signals {
		best := math.SmallestNonzeroFloat64
		for _, c := range candidates {
			best = max(best, c.signals[signal])
		}
		for _, c := range candidates {
			c.signals[signal] /= best
		}
	}
}

// shareCredit divides the weight of each find among the candidates that have it, so a common one is worth little.
func shareCredit[K cmp.Ordered](candidates []*mapCandidate, signal mapSignal, finds []map[K]float64) {
	const halfSure = 3 // the credit at which the signal is a half
	holders := map[K]float64{}
	for _, found := range finds {
		for key := range found {
			holders[key]++
		}
	}
	for i, found := range finds {
		credit := 0.0
		for _, key := range slices.Sorted(maps.Keys(found)) { // a sum in another order could differ in its last bit
			credit += found[key] / holders[key]
		}
		candidates[i].signals[signal] = credit / (credit + halfSure)
	}
}

// scoreByWords adds up the signals, and sorts by the sum.
func scoreByWords(candidates []*mapCandidate) {
	for _, c := range candidates {
		c.wordScore = 0
		for signal, strength := range c.signals {
			c.wordScore += c.scale * signalWeights[signal] * strength
		}
		c.score = c.wordScore
	}
	sortByScore(candidates)
}

func sortByScore(candidates []*mapCandidate) {
	slices.SortFunc(candidates, func(a, b *mapCandidate) int {
		if a.score != b.score {
			return cmp.Compare(b.score, a.score)
		}
		return strings.Compare(a.path, b.path)
	})
}

// fileSkimmer holds the scratch space for counting terms, which serves one file after another.
type fileSkimmer struct {
	buffer []byte
	counts []uint16 // by term; all 0 between files
	found  []termCount
}

// skim returns nil for a file that cannot be read.
func (s *fileSkimmer) skim(p *project, file treeFile, query *mapQuery) *mapCandidate {
	data, err := readCode(p.path(file.path), &s.buffer)
	if err != nil {
		return nil
	}
	// Most files need no decoding, which would copy them. The rest must rank as they would if saved plainly.
	if utf16Order(data) != nil || bytes.HasPrefix(data, []byte("\uFEFF")) ||
		bytes.Contains(data[:min(len(data), codeHeadSize)], []byte("\r")) {
		text, _ := decodeText(file.path, data)
		data = []byte(text)
	}
	s.found = s.found[:0]
	count := func(term, _ int) {
		if s.counts[term] == 0 {
			s.found = append(s.found, termCount{term: uint16(term)})
		}
		s.counts[term] = min(s.counts[term], math.MaxUint16-1) + 1
	}
	query.find(data, count)
	query.find([]byte(file.path), count)
	for i, found := range s.found {
		s.found[i].count, s.counts[found.term] = s.counts[found.term], 0
	}
	return &mapCandidate{treeFile: file, size: len(data), counts: slices.Clone(s.found)}
}
