// Ranking files for a request, with no index. A quick pass counts the request's terms in every file,
// and a careful pass reads the best of them line by line.

package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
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
	signalPart                      // the path has the name that it gives to a command or module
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
	signalPart:     2.5,
	signalCode:     2,
	signalPassage:  2,
	signalDeclares: 4, // rare, and seldom wrong
	signalPhrases:  2,
}

const (
	sureDeclaration = 0.5 // the signal of a file that alone declares a name of the request's first line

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
}

type termCount struct{ term, count int }

// rankCode finds the files that a request is about. An empty request gives only the outline.
func rankCode(ctx context.Context, t *codeTree, request string) codeMap {
	const filesWithHistory = 3 // a commit to follow must have changed one of these
	m := codeMap{tree: t, query: newMapQuery(request, t.projectName())}
	if len(m.query.terms) == 0 {
		return m
	}
	go t.history() // git works while the files are read
	candidates := m.candidates(ctx)
	if len(candidates) == 0 {
		return m
	}
	m.history = slices.Clone(t.history())
	m.history.likenTo(m.query)
	m.sibling = m.history.findSibling(m.query.title)
	for _, age := range m.sibling.commits {
		m.history[age].likeness, m.history[age].overlap = 1, 1
	}
	if len(m.history) > 0 {
		candidates = m.rerank(candidates)
	} else {
		estimateChances(candidates)
	}
	m.files = make([]mapFile, len(candidates))
	inParallel(ctx, len(candidates), func(i int) {
		c := candidates[i]
		file := mapFile{Path: c.path, Score: math.Round(100*c.score) / 100, Lines: []mapLine{},
			kind: c.kind, chance: c.chance, declaresName: c.signals[signalDeclares] >= sureDeclaration}
		if c.study != nil {
			file.tests = t.testsNamedAfter(c.treeFile)
			file.Lines, file.place = c.study.bestLines(m.query), c.study.bestPassage().declaration
		}
		m.files[i] = file
	})
	m.companions = m.history.companionsOf(m.files[0].Path)
	m.precedents = m.history.precedentsFor(m.files[:min(len(m.files), filesWithHistory)])
	return m
}

// estimateChances shares a chance of 1 among the first few candidates, and returns them.
func estimateChances(candidates []*mapCandidate) []*mapCandidate {
	const most = 8
	likely, total := candidates[:min(len(candidates), most)], 0.0
	for _, c := range likely {
		c.chance = math.Exp(c.score - likely[0].score)
		total += c.chance
	}
	for _, c := range likely {
		c.chance /= total
	}
	return likely
}

// candidates makes both passes, and returns the files best first.
func (m *codeMap) candidates(ctx context.Context) []*mapCandidate {
	all := m.skim(ctx)
	inParallel(ctx, len(all), func(i int) { m.judgeQuickly(all[i]) })
	relateToBest(all, signalTitle, signalText, signalPath, signalNamed, signalPart)
	scoreByWords(all)

	best := all[:min(len(all), studiedFiles)]
	names, phrases := make([][]string, len(best)), make([][]uint64, len(best))
	inParallel(ctx, len(best), func(i int) { names[i], phrases[i] = m.judgeClosely(best[i]) })
	relateToBest(best, signalCode, signalPassage)
	shareCredit(best, signalDeclares, names, m.query.names)
	shareCredit(best, signalPhrases, phrases, m.query.phrases)
	scoreByWords(best)
	return all
}

// skim counts the terms in every file, and learns from that what each is worth.
func (m *codeMap) skim(ctx context.Context) []*mapCandidate {
	const batchSize = 1024 // the limit is checked between batches, so that it falls at the same file in every run
	skimmers := sync.Pool{New: func() any { return &fileSkimmer{counts: make([]int, len(m.query.terms))} }}
	var candidates []*mapCandidate
	filesWith := make([]int, len(m.query.terms))
	files, size := 0, 0
	for batch := range slices.Chunk(m.tree.files, batchSize) {
		if size > maxSkimmedBytes {
			m.tree.warnOfLimit(fmt.Sprint(maxSkimmedBytes>>30, " GiB of text"))
			break
		}
		skimmed := make([]*mapCandidate, len(batch))
		inParallel(ctx, len(batch), func(i int) {
			skimmer := skimmers.Get().(*fileSkimmer)
			defer skimmers.Put(skimmer)
			skimmed[i] = skimmer.skim(m.tree.project, batch[i], m.query)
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
	m.averageSize = float64(size+1) / float64(files+1)
	m.worth = m.query.worthAmong(files, filesWith)
	return candidates
}

// worthAmong gives each term's weight in the request times its rarity, from the number of texts that have it.
func (q *mapQuery) worthAmong(texts int, textsWith []int) (worth []float64) {
	for i, term := range q.terms {
		rarity := math.Log(1 + (float64(texts-textsWith[i])+0.5)/(float64(textsWith[i])+0.5))
		worth = append(worth, term.weight()*rarity)
	}
	return worth
}

// saturated is BM25's measure of a count: repeats add less and less, and less in a long text.
func saturated(count float64, size int, averageSize float64) float64 {
	const halfCount, halfCountOfSize = 0.8, 1.2 // together, the count that gives a half in an average text
	return count / (count + halfCount + halfCountOfSize*float64(size)/averageSize)
}

func (m *codeMap) judgeQuickly(c *mapCandidate) {
	for _, found := range c.counts {
		worth, count := m.worth[found.term], float64(found.count)
		c.signals[signalText] += worth * saturated(count, c.size, m.averageSize)
		if m.query.terms[found.term].inTitle {
			c.signals[signalTitle] += worth * math.Log1p(count)
		}
	}
	// Length counts against a file only a little here, since large files do get most of the changes.
	c.signals[signalTitle] /= math.Sqrt(math.Sqrt(1 + float64(c.size)/m.averageSize))

	for _, term := range m.query.termsIn(trimExtension(c.path)) {
		c.signals[signalPath] += m.worth[term]
		if m.query.terms[term].isPart {
			c.signals[signalPart]++
		}
	}
	if c.signals[signalPath] > 0 {
		name := trimExtension(path.Base(c.path))
		said := slices.DeleteFunc(m.query.termsIn(name), func(term int) bool { return m.query.terms[term].stem == "" })
		c.signals[signalFileName] = float64(len(said)) / float64(max(1, len(wordsIn([]byte(name)))))
		c.signals[signalNamed] = m.namedStrength(c.treeFile)
	}
	c.scale = m.packageScale(c.path)
	if c.kind != kindSource && !m.isAskedFor(c.treeFile) {
		c.scale *= asideScale
	}
}

func (m *codeMap) packageScale(file string) float64 {
	if strings.HasPrefix(file, m.tree.packageDir) {
		return 1
	}
	return outsideScale
}

// isAskedFor reports whether the request's first line has a file's name: go.mod, cart_test.go, or README.
func (m *codeMap) isAskedFor(file treeFile) bool {
	name := path.Base(file.path)
	stem := strings.ToLower(trimExtension(name))
	if !strings.Contains(file.path, "/") && (stem == "readme" || stem == "changelog") {
		return lastMention(strings.ToLower(m.query.title), stem) >= 0
	}
	return strings.Contains(name, ".") && lastMention(m.query.title, name) >= 0
}

// namedStrength is above 0 where the request gives a file's path. In a stack trace, the last path counts most.
func (m *codeMap) namedStrength(file treeFile) float64 {
	if m.isAskedFor(file) {
		return 1
	}
	// One folder tells most files apart, and the rest of a path may be that of another machine.
	dir, name := path.Split(file.path)
	place := lastMention(m.query.text, path.Join(path.Base(dir), name))
	return math.Pow(float64(place+1)/float64(len(m.query.text)), 4)
}

// lastMention returns the last offset where text has name, and not as part of a longer one, or -1.
func lastMention(text, name string) int {
	if name == "" || !strings.Contains(text, name) { // a search from the start is many times quicker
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

// judgeClosely studies a file, and returns the names that it declares and the phrases of its matching lines.
func (m *codeMap) judgeClosely(c *mapCandidate) (names []string, phrases []uint64) {
	s, counts := m.study(c.path), make([]float64, len(m.worth))
	for i, terms := range s.terms {
		for _, term := range terms {
			if s.roles[i] == lineCode {
				counts[term]++
			}
		}
		// An example in a docstring is like the example in a report, wherever the fault is.
		if len(terms) >= 2 && s.roles[i] != lineImport && !strings.Contains(s.lines[i], ">>> ") {
			phrases = append(phrases, phrasesIn([]byte(s.lines[i]))...)
		}
	}
	for term, count := range counts {
		c.signals[signalCode] += m.worth[term] * saturated(count, c.size, m.averageSize)
	}
	for _, d := range s.declarations {
		names = append(names, d.name)
	}
	c.study, c.signals[signalPassage] = s, s.bestScore
	return names, phrases
}

// shareCredit divides the weight of each find among the candidates that have it, so a common one is worth little.
func shareCredit[K cmp.Ordered](candidates []*mapCandidate, signal mapSignal, finds [][]K, weights map[K]float64) {
	const halfSure = 3 // the credit at which the signal is a half
	holders := map[K]float64{}
	for i, found := range finds {
		found = slices.DeleteFunc(found, func(key K) bool { return weights[key] == 0 })
		finds[i] = slices.Compact(slices.Sorted(slices.Values(found)))
		for _, key := range finds[i] {
			holders[key]++
		}
	}
	for i, found := range finds {
		credit := 0.0
		for _, key := range found {
			credit += weights[key] / holders[key]
		}
		candidates[i].signals[signal] = credit / (credit + halfSure)
	}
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
		return cmp.Or(cmp.Compare(b.score, a.score), strings.Compare(a.path, b.path))
	})
}

// fileSkimmer holds the scratch space for counting terms, which serves one file after another.
type fileSkimmer struct {
	buffer []byte
	counts []int // by term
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
	return &mapCandidate{treeFile: file, size: len(data), counts: s.count(query, data, []byte(file.path))}
}

// count returns the terms that the texts have.
func (s *fileSkimmer) count(query *mapQuery, texts ...[]byte) (counts []termCount) {
	clear(s.counts)
	for _, text := range texts {
		query.find(text, func(term, _ int) { s.counts[term]++ })
	}
	for term, count := range s.counts {
		if count > 0 {
			counts = append(counts, termCount{term: term, count: count})
		}
	}
	return counts
}
