// What a change takes away from a spec's text. All of the text is compared, so no language is understood.

package main

import (
	"path"
	"slices"
	"strings"
	"unicode"
)

type textComparison struct {
	lost      []passage       // of the base; each has its old line, or the last that the spec has now
	corrected map[string]bool // the listed paths of the base that the change has put right
}

// passage is a block of a spec, as it is compared.
type passage struct {
	passagePlace
	testMarks
	wording string   // without what a formatter may change
	lines   []string // the same, a line each
	text    string
	section string
	line    int
}

// passagePlace must stay the same, since an item under another heading or item may ask for less.
type passagePlace struct {
	chapter, parent string // the outermost heading, and the nearest heading or item, as plainWording gives them
	role            sectionRole
	isCode          bool
}

func (p passage) place() string {
	if p.section == "" {
		return ""
	}
	return " under " + quoted(p.section)
}

// plainWording drops white space, and outside code also emphasis and escapes.
func plainWording(text string) string {
	var plain strings.Builder
	isCode := false
	for _, r := range text {
		isCode = isCode != (r == '`')
		if !unicode.IsSpace(r) && (isCode || !strings.ContainsRune(`*_\`, r)) {
			plain.WriteRune(r)
		}
	}
	return plain.String()
}

func passagesOf(s *spec) (passages []passage) {
	for _, entry := range s.fileList().entries {
		if entry.line < s.bodyLine() {
			passages = append(passages, passage{wording: plainWording(entry.text), text: entry.text, line: entry.line})
		}
	}
	var parents []specItem
	for _, item := range s.content().items {
		p := passage{testMarks: item.testMarks, text: item.text, section: item.section, line: item.line}
		p.role, p.chapter, p.isCode = item.role, plainWording(item.chapter), item.kind == codeBlock
		for len(parents) > 0 && !item.isInside(parents[len(parents)-1]) {
			parents = parents[:len(parents)-1]
		}
		if len(parents) > 0 {
			p.parent = plainWording(parents[len(parents)-1].text)
		}
		if item.kind == itemBlock || item.kind == headingBlock {
			parents = append(parents, item)
		}
		switch item.kind {
		case codeBlock:
			p.lines = codeLines(item.text)
			p.wording, p.text = strings.Join(p.lines, "\n"), strings.Join(p.lines, " ")
		case rowBlock:
			p.wording = plainWording(strings.Join(tableCells(item.text), "|"))
		case headingBlock:
			p.wording, p.section = plainWording(item.text), ""
		default:
			p.wording, p.lines = plainWording(item.text), proseLines(s.at(item.span))
		}
		passages = append(passages, p)
	}
	if strings.Contains(s.body, "<!--") {
		for line := range s.lines() {
			if line.hidden && len(alphanumericRuns(line.content)) > 0 {
				passages = append(passages, passage{wording: plainWording(line.content), text: line.content, line: line.number})
			}
		}
	}
	return slices.DeleteFunc(passages, func(p passage) bool { return p.wording == "" })
}

// codeLines leaves out the fences, blank lines, and the indent that the block has as a whole.
func codeLines(code string) (lines []string) {
	indent := leadingRun(code, isBlank)
	for line := range strings.Lines(code) {
		if fence, _ := cutFence(strings.TrimSpace(line)); fence == "" && strings.TrimSpace(line) != "" {
			lines = append(lines, strings.TrimRightFunc(strings.TrimPrefix(line, indent), unicode.IsSpace))
		}
	}
	return lines
}

func proseLines(text string) (lines []string) {
	for line := range strings.Lines(text) {
		_, line = cutListMarker(strings.TrimSpace(line))
		_, line = cutCheckbox(line)
		line, _ = cutTestMarks(line, paragraphBlock)
		if line != "" {
			lines = append(lines, plainWording(line))
		}
	}
	return lines
}

// keeps reports whether marks are those of old, though some may have been added or renamed.
func (m testMarks) keeps(old testMarks) bool {
	count := func(marks testMarks, isExisting bool) (n int) {
		for _, test := range marks.tests {
			if test.isExisting == isExisting {
				n++
			}
		}
		return n
	}
	return (m.isManual || !old.isManual) && count(m, true) >= count(old, true) && count(m, false) >= count(old, false)
}

// onlyAddsTo reports whether a passage has each line of old, in order.
func (p passage) onlyAddsTo(old passage) bool {
	rest := old.lines
	for _, line := range p.lines {
		if len(rest) > 0 && rest[0] == line {
			rest = rest[1:]
		}
	}
	return len(old.lines) > 0 && len(rest) == 0
}

func (g *gateRun) compareTexts(pair *specPair) *textComparison {
	if pair.comparison != nil {
		return pair.comparison
	}
	pair.comparison = &textComparison{corrected: map[string]bool{}}
	if pair.hasSameText() {
		return pair.comparison
	}
	lost, added := unmatched(passagesOf(pair.old), passagesOf(pair.now))
	changed, arrived := byWording(lost), byWording(added)
	// Of a heading or an item that is reworded, what stands unchanged below it is not reported too.
	lost = slices.DeleteFunc(lost, func(old passage) bool {
		isReworded := func(wording string) bool { return changed[wording] != nil && arrived[wording] == nil }
		now := arrived[old.wording]
		return (isReworded(old.parent) || isReworded(old.chapter)) && now != nil && now.keeps(old.testMarks)
	})
	fixer := newPathFixer(g, pair)
	tries, lastLine := 0, len(splitLines(pair.now.text))
	for _, old := range lost {
		const mostTries = 1 << 20 // a spec that is written anew has departed, whatever else is found
		i := slices.IndexFunc(added[:min(len(added), max(mostTries-tries, 0))], func(now passage) bool {
			tries++
			isInPlace := now.passagePlace == old.passagePlace || changed[old.parent] != nil && now.chapter == old.chapter
			return isInPlace && now.keeps(old.testMarks) &&
				(now.onlyAddsTo(old) || fixer.onlyCorrects(old, now))
		})
		switch {
		case i >= 0:
			added = slices.Delete(added, i, i+1)
		case !fixer.listsOnlyWhatIsGone(old):
			old.line = min(old.line, lastLine)
			pair.comparison.lost = append(pair.comparison.lost, old)
		}
	}
	pair.comparison.corrected = fixer.corrected
	return pair.comparison
}

// unmatched returns the passages that only one side has. Each stands for one of the other side at most.
func unmatched(olds, nows []passage) (lost, added []passage) {
	type key struct {
		passagePlace
		wording string
	}
	places, isUsed := map[key][]int{}, make([]bool, len(nows))
	for i, now := range nows {
		each := key{passagePlace: now.passagePlace, wording: now.wording}
		places[each] = append(places[each], i)
	}
	for _, old := range olds {
		each := key{passagePlace: old.passagePlace, wording: old.wording}
		i := slices.IndexFunc(places[each], func(place int) bool { return nows[place].keeps(old.testMarks) })
		if i < 0 {
			lost = append(lost, old)
			continue
		}
		isUsed[places[each][i]] = true
		places[each][i] = places[each][0]
		places[each] = places[each][1:]
	}
	for i, now := range nows {
		if !isUsed[i] {
			added = append(added, now)
		}
	}
	return lost, added
}

func byWording(passages []passage) map[string]*passage {
	all := map[string]*passage{}
	for _, p := range passages {
		all[p.wording] = &p
	}
	return all
}

// pathFixer tells a corrected path from a reworded one.
type pathFixer struct {
	change    *change
	lists     *pathChecker
	isPending bool
	listed    map[int][]namedPath // of the base, by line
	isListed  map[string]bool
	corrected map[string]bool
}

func newPathFixer(g *gateRun, pair *specPair) *pathFixer {
	f := &pathFixer{change: g.change, lists: g.lists, listed: map[int][]namedPath{}, isListed: map[string]bool{},
		corrected: map[string]bool{}}
	f.isPending = pair.now.progress == statePending && (g.byPair[pair] == nil || !g.byPair[pair].isVerified)
	for _, named := range g.lists.settle(pair.old).paths {
		f.listed[named.line] = append(f.listed[named.line], named)
		f.isListed[named.name()] = true
	}
	return f
}

func (f *pathFixer) isGone(name string) bool {
	return f.isPending && f.change.has(name, deleted) && !f.change.project.exists(name)
}

func (f *pathFixer) listsOnlyWhatIsGone(old passage) bool {
	isThere := func(named namedPath) bool { return !f.isGone(named.name()) }
	return f.listed[old.line] != nil && !slices.ContainsFunc(f.listed[old.line], isThere)
}

// onlyCorrects reports whether two passages differ in nothing but paths that had to change. It notes those.
func (f *pathFixer) onlyCorrects(old, now passage) bool {
	isBetweenWords := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("`,;()[]\"", r) }
	olds, nows := strings.FieldsFunc(old.text, isBetweenWords), strings.FieldsFunc(now.text, isBetweenWords)
	if len(olds) != len(nows) {
		return false
	}
	var names []string
	for i := range olds {
		if plainWording(olds[i]) == plainWording(nows[i]) {
			continue
		}
		was := f.pathAt(old, olds[i])
		if !f.mayBecome(was, cleanName(pathInWord(nows[i]))) {
			return false
		}
		names = append(names, was.name())
	}
	for _, name := range names {
		f.corrected[name] = true
	}
	return names != nil
}

// pathAt reads a word as a path. In the base's list, it is the path that was read there, with its folder and mark.
func (f *pathFixer) pathAt(p passage, word string) namedPath {
	word = pathInWord(word)
	for _, named := range f.listed[p.line] {
		if named.written == word || strings.HasSuffix(named.written, "/"+word) {
			return named
		}
	}
	return namedPath{written: word, isDoubtful: !strings.Contains(word, "/") && !hasExtension(word)}
}

func pathInWord(word string) string {
	return withoutPlace(strings.Trim(strings.TrimRight(word, ".:"), "*"))
}

func (f *pathFixer) mayBecome(was namedPath, name string) bool {
	switch {
	case was.isDoubtful && was.line == 0, name == ".":
		return false
	case was.mark == newMark: // it is missing by nature, so only its folder may be added
		return strings.HasSuffix(name, "/"+was.name())
	}
	isReal := f.lists.exists(name) || f.lists.exists(path.Join(was.folder, name))
	if f.isGone(was.name()) {
		return isReal
	}
	// A path in a sentence may be one that the work is to make, and an entry must not vanish into another.
	isCorrection := f.isListed[was.name()] && (was.line == 0 || !f.isListed[name]) || path.Base(name) == path.Base(was.name())
	return isReal && isCorrection && !f.change.existedAtBase(was.name())
}
