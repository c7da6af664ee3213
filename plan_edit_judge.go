// Judging a small model's edits by words: which of the request's a line has, gains and loses.
// The thresholds are those that did best on the tuning cases of .ci/evaluate.

package main

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

type editJudge struct {
	editor     *editor
	request    string
	common     []string   // the words of so many lines that they point to none
	about      []string   // the request's other words
	kinds      []string   // of the values that it gives
	sections   []string   // the headings that it names
	candidates []editable // the lines that it is likeliest to be about, best first

	lost       []string // the words that edits have taken out of lines
	settled    []string // the lines that edits have written
	hasChanged bool     // one of the model's edits has changed a line
}

// newEditJudge takes the part of a request that is still open, and the text from before the rest was carried out.
func newEditJudge(e *editor, request, before string) *editJudge {
	const mostCandidates = 4
	j := &editJudge{editor: e, request: request, kinds: kindsOfValue(request), sections: e.sectionsNamedIn(request)}
	parts, linesWith := e.editables(), map[string]int{}
	for _, part := range parts {
		if !strings.Contains(before, e.lines[part.from]) {
			j.settled = append(j.settled, part.text)
		}
		for _, word := range editWords(part.text) {
			linesWith[word]++
			if linesWith[word] == max(len(parts)/5, 3)+1 {
				j.common = append(j.common, word)
			}
		}
	}
	j.about = without(editWords(request), j.common)
	if named := e.itemAtPlaceIn(request); named != nil {
		j.candidates, j.about = named, without(j.about, contentWords(places))
		return j
	}
	scores := map[editable]float64{}
	for _, part := range parts {
		scores[part] = j.relevance(part, linesWith)
	}
	parts = slices.DeleteFunc(parts, func(part editable) bool { return scores[part] == 0 })
	j.candidates = sortBy(parts, func(a, b editable) int { return cmp.Compare(scores[b], scores[a]) })[:min(len(parts), mostCandidates)]
	return j
}

// relevance weighs the words that a line shares with the request by their rarity. The very same form breaks ties.
func (j *editJudge) relevance(part editable, linesWith map[string]int) (score float64) {
	const ofNamed, ofSameKind, ofSameForm = 100, 0.6, 0.05
	onlyGains := len(j.sections) == 1 && j.names(part.section) && hasAnyWord(j.request, addingWords)
	switch {
	case j.isSettled(part):
		return 0
	case j.isNamed(part):
		return ofNamed
	case part.level == 1 || onlyGains:
		return 0
	}
	for _, word := range among(editWords(part.text), j.about) {
		score += 1 / float64(linesWith[word])
	}
	score += ofSameKind * float64(overlap(kindsOfValue(part.text), j.kinds))
	forms := slices.DeleteFunc(alphanumericRuns(strings.ToLower(part.text)), stopWords.has)
	return score + ofSameForm*float64(overlap(forms, alphanumericRuns(strings.ToLower(j.request))))
}

// rank is a line's place among the candidates, or -1.
func (j *editJudge) rank(text string) int {
	return slices.IndexFunc(j.candidates, func(part editable) bool { return part.text == text })
}

func (j *editJudge) names(section string) bool {
	return slices.ContainsFunc(j.sections, func(named string) bool { return strings.EqualFold(named, section) })
}

// isNamed holds for the title or a section's prose, if the request speaks of it.
func (j *editJudge) isNamed(part editable) bool {
	return part.level == 1 && hasAnyWord(j.request, titleWords) || part.isProse() && j.names(part.section)
}

func (j *editJudge) isSettled(part editable) bool { return slices.Contains(j.settled, part.text) }

func (j *editJudge) wordsLost(old, new string) []string {
	return without(editWords(old), slices.Concat(editWords(new), j.common))
}

// wanted returns the request's words that a section can still gain: those that the file lacks.
// A criterion says again what a requirement says, so for the first one that is asked for only the criteria count.
func (j *editJudge) wanted(section string) []string {
	items, had := j.editor.itemsIn(section), j.editor.text()
	if isCriteriaHeading(section) && j.names(section) && !slices.ContainsFunc(items, j.isSettled) {
		had = ""
		for _, item := range items {
			had += item.text + "\n"
		}
	}
	return without(j.about, editWords(had))
}

// areUnwanted holds for words of which the request names one, or an earlier edit took one out.
func (j *editJudge) areUnwanted(words []string) bool {
	return overlap(words, j.about) > 0 || overlap(words, j.lost) > 0
}

// insistsOn holds for a number that the request gives in a clause that denies nothing.
func (j *editJudge) insistsOn(word string) bool {
	return isNumber(word) && slices.ContainsFunc(clauses(j.request), func(clause string) bool {
		return slices.Contains(editWords(clause), word) && !hasAnyWord(clause, denyingWords) && unwantedPart(clause) == ""
	})
}

func (j *editJudge) mayRemove(part editable) bool {
	if j.lost == nil && !slices.ContainsFunc(clauses(j.request), isRefusal) {
		return false
	}
	lost := j.wordsLost(part.text, "")
	return part.isItem() && j.areUnwanted(lost) && (j.rank(part.text) >= 0 || overlap(lost, j.lost) > 0) && !slices.ContainsFunc(lost, j.insistsOn)
}

func (j *editJudge) mayReplace(part editable, edit lineEdit) bool {
	gained, lost := without(editWords(edit.new), editWords(edit.old)), j.wordsLost(edit.old, edit.new)
	wanted := among(gained, j.wanted(part.section))
	renames := len(without(identifiersIn(edit.old), identifiersIn(edit.new))) > 0
	narrows := hasAnyWord(j.request, denyingWords) && deniesMore(edit.new, edit.old) && !strings.Contains(part.section, "scope")
	switch {
	case edit.new == edit.old || j.spoils(part, edit.new):
		return false
	case part.level == 1 && j.isNamed(part):
		return overlap(gained, j.about) > 0
	case j.losesTooMuch(part, edit.new):
		return false
	case j.isPlainSwap(part, edit):
		return true
	case len(lost) == 0 && !renames && !narrows:
		return false
	case j.isNamed(part):
		return true
	case len(gained) > 0 && overlap(gained, j.about) == 0: // it says the same in other words, unless it drops what is refused
		return !edit.prompted && j.rank(edit.old) == 0 && hasAnyWord(j.request, denyingWords) && overlap(lost, j.about) > 0
	case part.isProse():
		return j.areUnwanted(lost) || renames
	case isCriteriaHeading(part.section) && !j.names(part.section) && !slices.ContainsFunc(gained, isNumber):
		return j.areUnwanted(lost)
	case !edit.prompted:
		return j.areUnwanted(lost) || len(wanted) > 0 || narrows || j.rank(edit.old) == 0
	case len(wanted) > 0 && (!j.hasChanged && !isCriteriaHeading(part.section) || j.names(part.section) || part.isField || slices.ContainsFunc(wanted, isNumber)):
		return true
	}
	return len(gained) > 0 && j.areUnwanted(lost)
}

// isPlainSwap holds for an edit that brings only the request's words, where other lines may have those already:
// the model's own first change to a requirement, or a change to a criterion after it.
func (j *editJudge) isPlainSwap(part editable, edit lineEdit) bool {
	added, dropped := wordsAdded(edit.old, edit.new), wordsAdded(edit.new, edit.old)
	switch {
	case len(added) == 0 || len(without(added, editWords(j.request))) > 0 || j.rank(edit.old) < 0:
		return false
	case isCriteriaHeading(part.section):
		return j.hasChanged && len(added) == 1 && len(dropped) == 1 && j.sections == nil
	}
	isMain := strings.EqualFold(part.section, j.editor.mainSection())
	return isMain && !edit.prompted && !j.hasChanged && (len(dropped) > 0 || isClosedList(edit.old)) && len(dropped) <= len(added)
}

// withOnlyTheSwap returns an edit's new text. Where that puts a path or one of the request's numbers
// in the place of another, it keeps nothing else, since the model goes on to spoil the rest of the line.
func (j *editJudge) withOnlyTheSwap(part editable, edit lineEdit) string {
	oldPath, _ := cutPath(edit.old)
	if newPath, _ := cutPath(edit.new); isFilesHeading(part.section) && oldPath != "" && newPath != "" && newPath != oldPath {
		return strings.Replace(edit.old, oldPath, newPath, 1)
	}
	numbers := slices.DeleteFunc(slices.Clone(j.about), func(word string) bool { return !isNumber(word) })
	from, to := among(j.wordsLost(edit.old, edit.new), numbers), among(j.wordsLost(edit.new, edit.old), numbers)
	if len(from) != 1 || len(to) != 1 || !containsWord(edit.old, from[0]) || !containsWord(edit.new, to[0]) {
		return edit.new
	}
	return replaceWord(withoutGloss(edit.old, from[0]), from[0], to[0])
}

// losesTooMuch holds for a new text that is another line altogether, or drops a name or a number that the request leaves standing.
func (j *editJudge) losesTooMuch(part editable, text string) bool {
	old, new := editWords(part.text), editWords(text)
	if written, rest := cutPath(part.text); isFilesHeading(part.section) && !containsWord(text, written) {
		if words := editWords(rest); 3*overlap(words, new) < 2*len(words) {
			return true // a file that has only moved keeps its description
		}
	}
	for _, name := range without(identifiersIn(part.text), identifiersIn(text)) {
		if !containsWord(j.request, path.Base(name)) && !hasAnyWord(j.request, renamingWords) {
			return true
		}
	}
	kindsLost := without(kindsOfValue(part.text), slices.Concat(j.kinds, kindsOfValue(text)))
	if len(j.kinds) > 0 && len(kindsLost) > 0 && !isRefusal(j.request) {
		return true // a status takes the place of no length of time
	}
	if slices.ContainsFunc(without(old, new), j.insistsOn) && !slices.ContainsFunc(without(new, old), isNumber) {
		return true
	}
	return part.level == 0 && len(old) > 2 && 5*overlap(old, new) < 2*len(old)
}

// spoils holds for a new text that invents, or does not suit its place.
func (j *editJudge) spoils(part editable, text string) bool {
	const mostOwnWords = 3
	foreign := without(editWords(text), editWords(part.text+" "+j.request))
	oldPath, _ := cutPath(part.text)
	newPath, _ := cutPath(text)
	switch {
	case len(without(foreign, editWords(j.editor.text()))) > mostOwnWords || j.inventsName(text):
		return true
	case slices.ContainsFunc(among(foreign, contentWords(text)), isNumber):
		return true
	case overlap(wordsAdded(part.text, text), j.lost) > 0: // it brings back what another edit took out
		return true
	case part.level > 1: // a heading takes only a name that the user gave
		return !containsWord(strings.ToLower(j.request), strings.ToLower(text)) || containsWord(text, part.text)
	case part.level == 1:
		return len(foreign) > 1
	case part.isField:
		key, _, _ := strings.Cut(part.text, ":")
		_, err := parseYAML("", text)
		return err != nil || !strings.HasPrefix(text, key+": ")
	case strings.HasPrefix(part.text, "Given ") && !strings.HasPrefix(text, "Given "):
		return true
	case isFilesHeading(part.section) && strings.Contains(oldPath, "/") && !strings.Contains(newPath, "/"):
		return true
	}
	// "X is out of scope" belongs in that section.
	return slices.ContainsFunc(j.sections, func(section string) bool {
		return containsWord(strings.ToLower(text), strings.ToLower(section)) && !containsWord(part.text, section)
	})
}

// inventsName allows a path to be made of a folder that the request gives and a name that the file has.
func (j *editJudge) inventsName(line string) bool {
	known := j.editor.text() + j.request
	return slices.ContainsFunc(identifiersIn(line), func(name string) bool {
		folder, base := path.Split(name)
		return !containsWord(known, name) && (!containsWord(j.request, strings.TrimSuffix(folder, "/")) || !containsWord(known, base))
	})
}

// mayGain reports whether text brings wanted words to a section that the request is about. The model would repeat itself in all the others.
func (j *editJudge) mayGain(section, text string) bool {
	written, _ := cutPath(text)
	switch {
	case overlap(editWords(text), j.wanted(section)) == 0 || j.inventsName(text):
		return false
	case isFilesHeading(section):
		return containsWord(j.request, path.Base(written))
	case j.names(section) || strings.Contains(section, "scope") && hasAnyWord(j.request, denyingWords):
		return true
	}
	return strings.EqualFold(section, j.editor.mainSection()) && (j.sections == nil || len(clauses(j.request)) > 1)
}

func (j *editJudge) mayAdd(edit lineEdit) bool {
	section := strings.ToLower(edit.section)
	written, _ := cutPath(edit.new)
	switch {
	case isFilesHeading(section) && j.editor.has(written):
		return false
	case edit.prompted && slices.ContainsFunc(j.editor.itemsIn(section), j.isSettled):
		return false
	}
	return j.mayGain(section, edit.new)
}

func (j *editJudge) mayLengthen(part editable, text string) bool {
	old := editWords(part.text)
	switch {
	case part.level > 0 || part.isField || j.isSettled(part) || len(j.wordsLost(part.text, text)) > 0:
		return false
	case !j.mayGain(part.section, text) || j.spoils(part, text):
		return false
	case isClosedList(part.text):
		return len(without(editWords(text), old)) <= longestMember
	}
	return part.isProse() || overlap(old, j.about) > 0
}

// asReplacement reads a new line that is mostly one which its section has as a change of that.
func (j *editJudge) asReplacement(edit lineEdit) lineEdit {
	section := strings.ToLower(edit.section)
	if edit.old != "" || isCriteriaHeading(section) || hasAnyWord(j.request, addingWords) {
		return edit
	}
	for _, item := range j.editor.itemsIn(section) {
		if words := editWords(item.text); len(words) > 3 && 3*overlap(words, editWords(edit.new)) >= 2*len(words) {
			return lineEdit{old: item.text, new: edit.new}
		}
	}
	return edit
}

// longestMember is the most words that a closed list gains. More are a demand of their own.
const longestMember = 4

// isClosedList holds for a line such as "Only a 503 is retried", which a new line about a 429 would contradict.
func isClosedList(line string) bool { return containsWord(strings.ToLower(line), "only") }

// listsToWiden returns the closed lists of a section that a new line may belong in.
func (j *editJudge) listsToWiden(section, line string) []editable {
	words := editWords(line)
	return slices.DeleteFunc(j.editor.itemsIn(section), func(item editable) bool {
		return !isClosedList(item.text) || len(without(words, j.common)) > longestMember || overlap(editWords(item.text), words) == 0
	})
}

// widens holds for one sentence that has all of a list, and most of what a new line would bring.
func (j *editJudge) widens(list editable, text, line string) bool {
	wanted := j.wanted(list.section)
	keepsAll := len(without(editWords(list.text), editWords(text))) == 0
	return keepsAll && 2*overlap(editWords(text), wanted) >= overlap(editWords(line), wanted) && len(sentences(text)) == 1 && !j.spoils(list, text)
}
