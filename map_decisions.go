// Which earlier specs bear on a request. They are ranked as files are, by the request's rare words, and then by the
// files that they share with the map and by how recent they are.

package main

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"sync"
)

// The weights were chosen on real plans that cite earlier ones; docs/map.md has the data.
const (
	mostDecisions = 3
	sharedFiles   = 3 // the best of the map; the rest have little chance
	studiedSpecs  = 8 // read item by item

	specTitleWeight  = 0.3  // of a term in a spec's title, where any number of them in its text count up to 1
	sharedFileWeight = 0.3  // of the map's files, where the best match by words counts 1
	leastFileChance  = 0.15 // a file with less would hardly change a score, and is not worth a search
	newestSpecBonus  = 2    // the latest spec's score is trebled
	newestSpecLead   = 0.3  // and it gets this on top, if it matches at all
	halfBonusAge     = 5    // a spec with this many after it gets half of each
	unseenSpecs      = 20   // counted as if they lacked every term, since a few specs cannot show what is rare
)

// A spec's closeness decides whether it is shown at all. Its text counts 1.
const (
	closeTitleWeight = 0.6 // on top of specTitleWeight
	closePairWeight  = 0.7 // two words in a row are seldom chance
	closeItemWeight  = 0.65
	closeRecentBonus = 0.5 // a request often goes on from the latest work
	mostWordsSure    = 12  // a longer request is no surer a match

	// One spec must be close for any to be shown. The more text there is, the closer some of it comes by chance.
	leastCloseness  = 1.35
	smallSpecsSize  = 64 << 10
	closenessByText = 0.2 // for each time that all the specs together are e times as large as that
	laterCloseness  = 0.4 // enough for the specs beside that one
)

// specSearch holds what a request's terms are worth among the specs.
type specSearch struct {
	tree        *codeTree
	query       *mapQuery
	worth       []float64 // of each term
	averageSize float64
	candidates  []*specCandidate // the oldest first, until they are ranked
}

type specCandidate struct {
	spec      *spec
	counts    []termCount
	recency   float64 // 1 for the latest spec
	wordScore float64
	fileScore float64 // from 0 to 1
	score     float64
	files     []string // those of the request that it names
}

// decisionsFor returns the specs that bear on the request of a map, best first. It leaves out the one at the path own.
func (m codeMap) decisionsFor(ctx context.Context, own string) decisions {
	if m.query == nil || len(m.query.terms) == 0 {
		return nil
	}
	search := newSpecSearch(ctx, m.tree, m.query, func(s *spec) bool { return s.name != own })
	var sure []string
	for _, file := range m.files[:min(len(m.files), sharedFiles)] {
		isSure := m.isSurelyAbout(file)
		if isSure {
			sure = append(sure, file.Path)
		}
		if isSure || file.chance >= leastFileChance {
			search.creditFile(file.Path, file.chance, func(s *spec) bool { return lastMention(s.body, file.Path) >= 0 })
		}
	}
	var found decisions
	isRelated, bar := false, search.closenessBar()
	for _, c := range search.best(studiedSpecs) {
		d := search.study(c)
		closeness := search.closeness(c, d)
		if slices.ContainsFunc(c.files, func(file string) bool { return slices.Contains(sure, file) }) {
			closeness = max(closeness, bar)
		}
		// The last place is kept for a spec that is close enough by itself, until there is one.
		isLast := len(found) == mostDecisions-1
		isClose, isNear := closeness >= bar, closeness >= laterCloseness
		if isClose || isNear && (isRelated || !isLast) {
			found, isRelated = append(found, d), isRelated || isClose
		}
		if len(found) == mostDecisions {
			break
		}
	}
	if !isRelated {
		return nil
	}
	return found
}

// isSurelyAbout reports whether the request names a file or one of its declarations, or says mostly what its best lines
// say. The map has a best file for any request, and that alone must not bring in a spec.
func (m codeMap) isSurelyAbout(file mapFile) bool {
	const leastChance, leastShare = 0.3, 0.7
	if m.isAskedFor(treeFile{path: file.Path}) || lastMention(m.query.text, file.Path) >= 0 {
		return true
	}
	text := file.Path
	for _, line := range file.Lines {
		text += "\n" + line.Text
	}
	has, shared, total := m.query.termsIn(text), 0.0, 0.0
	for i, term := range m.query.terms {
		if term.stem == "" || !term.inTitle {
			continue
		}
		total += m.worth[i]
		if slices.Contains(has, i) {
			shared += m.worth[i]
		}
	}
	return file.chance >= leastChance && (file.declaresName || shared > leastShare*total)
}

// decisionsForBuilding returns the built specs that name the files of a spec, best first. The map is that spec's.
func (m codeMap) decisionsForBuilding(ctx context.Context, own *spec) (found decisions) {
	files := listedFiles(m.tree.project, own)
	if files == nil {
		return m.decisionsFor(ctx, own.name)
	}
	search := newSpecSearch(ctx, m.tree, m.query, (*spec).isBuilt)
	naming := specsNaming(m.tree.project, files)
	for i, file := range files {
		search.creditFile(file, 1/float64(len(files)), func(s *spec) bool { return naming[i][s] })
	}
	search.candidates = slices.DeleteFunc(search.candidates, func(c *specCandidate) bool { return c.files == nil })
	for _, c := range search.best(mostDecisions) {
		found = append(found, search.study(c).withEveryRequirement())
	}
	return found
}

// newSpecSearch counts the terms in each spec that is wanted and not dropped.
func newSpecSearch(ctx context.Context, t *codeTree, query *mapQuery, isWanted func(*spec) bool) *specSearch {
	set, search := t.project.specs(), &specSearch{tree: t, query: query}
	numbered := slices.Concat(set.archived(), set.specs)
	slices.SortStableFunc(numbered, func(a, b *spec) int { return a.number.compare(b.number) })
	size := 0
	for i, s := range slices.Concat(set.others[set.nested:], numbered) {
		if s.progress == stateDropped || s.problem != nil || !isWanted(s) {
			continue
		}
		age := len(set.specs) + len(set.others) - 1 - i
		if i < len(set.others)-set.nested { // another planner's work is in no order
			age = max(len(numbered), halfBonusAge)
		}
		c := &specCandidate{spec: s, recency: halfBonusAge / float64(halfBonusAge+age)}
		search.candidates, size = append(search.candidates, c), size+len(s.body)
	}
	search.averageSize = float64(size+1) / float64(max(len(search.candidates), 1))
	search.scoreWords(ctx)
	return search
}

func (search *specSearch) scoreWords(ctx context.Context) {
	query, all := search.query, search.candidates
	skimmers := sync.Pool{New: func() any { return &fileSkimmer{counts: make([]int, len(query.terms))} }}
	inParallel(ctx, len(all), func(i int) {
		skimmer := skimmers.Get().(*fileSkimmer)
		defer skimmers.Put(skimmer)
		skimmer.buffer = append(skimmer.buffer[:0], all[i].spec.body...)
		all[i].counts = skimmer.count(query, skimmer.buffer)
	})
	specsWith := make([]int, len(query.terms))
	for _, c := range all {
		for _, found := range c.counts {
			specsWith[found.term]++
		}
	}
	search.worth = query.worthAmong(len(all)+unseenSpecs, specsWith)
	inParallel(ctx, len(all), func(i int) {
		c := all[i]
		for _, found := range c.counts {
			c.wordScore += search.worth[found.term] * saturated(float64(found.count), len(c.spec.body), search.averageSize)
		}
		if c.counts != nil {
			c.wordScore += specTitleWeight * search.worthOf(query.termsIn(c.spec.listedTitle()))
		}
	})
}

func (search *specSearch) worthOf(terms []int) (worth float64) {
	for _, term := range terms {
		worth += search.worth[term]
	}
	return worth
}

// creditFile shares a file's weight among the specs that name it, so one that all of them name says little.
func (search *specSearch) creditFile(file string, weight float64, isNamedIn func(*spec) bool) {
	var naming []*specCandidate
	for _, c := range search.candidates {
		if isNamedIn(c.spec) {
			naming = append(naming, c)
		}
	}
	for _, c := range naming {
		c.files = append(c.files, file)
		c.fileScore += weight / math.Sqrt(float64(len(naming)))
	}
}

// best returns the first few candidates that the map may read. Of two with one score, the later comes first.
func (search *specSearch) best(most int) (best []*specCandidate) {
	bestWords := math.SmallestNonzeroFloat64
	for _, c := range search.candidates {
		bestWords = max(bestWords, c.wordScore)
	}
	for _, c := range search.candidates {
		if match := c.wordScore/bestWords + sharedFileWeight*c.fileScore; match > 0 {
			c.score = match*(1+newestSpecBonus*c.recency) + newestSpecLead*c.recency
		}
	}
	slices.SortFunc(search.candidates, func(a, b *specCandidate) int {
		return cmp.Or(cmp.Compare(b.score, a.score), strings.Compare(b.spec.name, a.spec.name))
	})
	// However old it is, the best match by words is among those shown.
	place := slices.IndexFunc(search.candidates, func(c *specCandidate) bool { return c.wordScore == bestWords })
	if place >= mostDecisions {
		closest := search.candidates[place]
		search.candidates = slices.Insert(slices.Delete(search.candidates, place, place+1), mostDecisions-1, closest)
	}
	for _, c := range search.candidates {
		if len(best) == most || c.score == 0 {
			break
		}
		if !search.tree.hidesSpec(c.spec.name) {
			best = append(best, c)
		}
	}
	return best
}

// closeness says how much of the request a spec and its best item say, whatever the other specs do.
// The same share of more words is less likely to be chance.
func (search *specSearch) closeness(c *specCandidate, d decision) float64 {
	words, total := 0.0, math.SmallestNonzeroFloat64
	for i, term := range search.query.terms {
		if term.stem != "" {
			words, total = words+term.weight()/titleWeight, total+search.worth[i]
		}
	}
	shared := c.wordScore + closeItemWeight*d.bestWorth + closeTitleWeight*search.worthOf(search.query.termsIn(d.title))
	for _, found := range c.counts {
		if search.query.terms[found.term].stem == "" {
			shared += closePairWeight * search.worth[found.term]
		}
	}
	return shared / total * math.Sqrt(min(words, mostWordsSure)) * (1 + closeRecentBonus*c.recency)
}

func (search *specSearch) closenessBar() float64 {
	size := search.averageSize * float64(len(search.candidates))
	return leastCloseness + closenessByText*math.Log(max(1, size/smallSpecsSize))
}
