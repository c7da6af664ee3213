// Revising with a small model. It makes edits that nobody asked for, so each must be borne out by the request's
// own words. What no edit carries out is added as the user said it.

package main

import (
	"cmp"
	"context"
	"slices"
	"strings"
)

// revised returns text with a change that the user has asked for.
func revised(ctx context.Context, t *chat, text, request string) (string, error) {
	before := readDocument(text)
	if d, isExact := exactlyEdited(before, request); isExact {
		return d.text, nil
	}
	own := *t // the examples may leave this window without the conversation losing a turn
	own.dropped = 0
	j := editJudge{document: before, request: request, words: contentWords(request), near: linesNear(before, request)}
	edits, err := askForEdits(ctx, &own, offerFor(before, j.near, j.words), request)
	if err != nil {
		return "", err
	}
	j.edits = edits
	// Each of the request's words justifies one edit, so those of the nearest lines go first.
	slices.SortStableFunc(edits, func(a, b edit) int { return j.rank(a) - j.rank(b) })
	for _, e := range edits {
		for _, accepted := range j.accept(e) {
			j.document = accepted.apply(j.document)
		}
	}
	if left := j.leftOver(before); left != "" {
		j.document = edit{kind: editAdd, old: cmp.Or(j.section, mainHeading(before)),
			new: asSentence(left)}.apply(j.document)
	}
	return j.text, nil
}

type editJudge struct {
	document
	request     string
	words       []string // of the request
	spent       []string // those that an edit has carried out
	near        []block
	edits       []edit // as the model listed them
	hasReplaced bool
	isUnplaced  bool   // something is to go, and which line is not sure; the request is then no requirement
	section     string // where the model would add something
}

// rank orders the edits: replacements, then removals, then additions, and each kind by the nearness of its line.
func (j *editJudge) rank(e edit) int {
	switch e.kind {
	case editAdd:
		return 2 * len(j.near)
	case editRemove:
		return len(j.near) + j.nearness(e.old)
	}
	return j.nearness(e.old)
}

func (j *editJudge) nearness(line string) int {
	return slices.IndexFunc(j.near, func(b block) bool { return b.content == line })
}

// spend reports whether words have one of the request's that no edit has used, and uses them up.
func (j *editJudge) spend(words []string) bool {
	fresh := without(among(words, j.words), j.spent)
	j.spent = append(j.spent, fresh...)
	return len(fresh) > 0
}

// isQuoted reports whether the request has all of a text's words.
func (j *editJudge) isQuoted(text string) bool {
	words := alphanumericRuns(strings.ToLower(text))
	return len(words) > 0 && len(without(words, alphanumericRuns(strings.ToLower(j.request)))) == 0
}

// accept returns what the request bears out of an edit, and what follows from that.
func (j *editJudge) accept(e edit) []edit {
	words, isAccepted := contentWords(e.new), false
	switch e.kind {
	case editReplace:
		return j.acceptReplacement(e)
	case editRetitle:
		isAccepted = j.isQuoted(e.new) && j.spend(words)
	case editSetField:
		exists := j.value(e.old) != nil
		isAccepted = (exists || j.isQuoted(e.old)) && isYAMLWord(e.old) && j.isQuoted(e.new) && j.spend(words)
	case editRemove:
		return j.acceptRemoval(e)
	case editAdd:
		fresh := without(among(words, j.words), j.spent)
		isBacked := isDenial(j.request) || sharedWords(e.old, j.words) > 0
		if roleOf(e.old) == roleExclusions && !isBacked { // it would say the opposite of the request
			return nil
		}
		j.section = cmp.Or(j.section, e.old)
		isAccepted = 2*len(fresh) > len(words) && isSupported(e.new, j.request, 1) && j.spend(words)
	}
	if !isAccepted {
		return nil
	}
	return []edit{e}
}

// acceptRemoval takes out the nearest line, and others that share the same words with the request.
// A removal beside an addition is a replacement that has gone wrong, and the model often picks the wrong line for it.
func (j *editJudge) acceptRemoval(e edit) []edit {
	named := among(contentWords(j.near[0].content), j.words)
	adds := slices.ContainsFunc(j.edits, func(other edit) bool {
		return other.kind == editAdd && roleOf(other.old) != roleExclusions
	})
	if adds || j.hasReplaced || sharedWords(e.old, named) < len(named) {
		return nil
	}
	// Words that name a section say where to look, and not which line is meant.
	for _, s := range j.sections() {
		if heading := contentWords(s.heading.heading); s.heading.level > 1 && len(without(heading, j.words)) == 0 {
			named = without(named, heading)
		}
	}
	if len(named) == 0 {
		j.isUnplaced = true
		return nil
	}
	return []edit{e}
}

// wordChange is a stretch of a line that an edit changes, or one that it keeps.
type wordChange struct{ old, new []string }

func wordChanges(before, after string) []wordChange {
	old, new := strings.Fields(before), strings.Fields(after)
	changes := []wordChange{{}}
	for _, word := range diffLines(old, new) {
		last := &changes[len(changes)-1]
		switch word.mark {
		case '-':
			last.old = append(last.old, old[word.old])
		case '+':
			last.new = append(last.new, new[word.new])
		default:
			changes = append(changes, wordChange{old: old[word.old:][:1], new: old[word.old:][:1]}, wordChange{})
		}
	}
	return changes
}

// acceptReplacement keeps the stretches that bring in the request's words or take them out, and undoes the others.
func (j *editJudge) acceptReplacement(e edit) []edit {
	const mostLost, mostGained = 3, 5 // words in one stretch; those that the request mentions may be lost freely
	if words := contentWords(e.old); 2*sharedWords(e.new+" "+j.request, words) < len(words) {
		return nil // it is another line altogether
	}
	var line []string
	var renames []edit
	changes := wordChanges(e.old, e.new)
	for i, change := range changes {
		old, new := strings.Join(change.old, " "), strings.Join(change.new, " ")
		gained, lost := without(contentWords(new), contentWords(old)), without(contentWords(old), contentWords(new))
		isAsked := len(without(gained, j.words)) <= len(gained)/3 && !inventsName(j.request+" "+e.old, new)
		isModest := len(without(lost, j.words)) <= min(2*len(gained), mostLost) && len(gained) <= mostGained
		isPlaced := len(lost) > 0 || j.nearness(e.old) == 0 // words that replace nothing fit into almost any line
		switch {
		case len(gained)+len(lost) == 0 && strings.Trim(old, ",.;") == strings.Trim(new, ",.;"):
			line = append(line, change.new...)
		case isAsked && isModest && isPlaced && j.spend(slices.Concat(gained, lost)):
			line = append(line, change.new...)
			renames = append(renames, j.renameIn(changes[i:])...)
		default:
			line = append(line, change.old...)
		}
	}
	e.new = strings.Join(line, " ")
	if slices.Equal(alphanumericRuns(e.new), alphanumericRuns(e.old)) {
		return nil
	}
	j.hasReplaced = true
	return append([]edit{e}, renames...)
}

// renameIn carries the swap of one name or value, which opens changes, to the rest of the file.
// A number that the request does not mention is followed only with its unit.
func (j *editJudge) renameIn(changes []wordChange) []edit {
	if len(changes[0].old) != 1 || len(changes[0].new) != 1 {
		return nil
	}
	old, _, _ := strings.Cut(bareWord(changes[0].old[0]), "(")
	new, _, _ := strings.Cut(bareWord(changes[0].new[0]), "(")
	switch {
	case namesAndValues("a "+changes[0].old[0]) == nil || new == "" || containsWord(new, old):
		return nil
	case isDigits(old) && len(changes) > 1:
		unit := " " + bareWord(changes[1].old[0])
		old, new = old+unit, new+unit
	case isDigits(old) && !j.isQuoted(old):
		return nil
	}
	return []edit{{kind: editRename, old: old, new: new}}
}

// leftOver returns the whole request if nothing has changed, and else its sentences whose names or values are lost.
func (j *editJudge) leftOver(before document) string {
	if j.isUnplaced {
		return ""
	}
	if j.text == before.text {
		return j.request
	}
	left := slices.DeleteFunc(sentences(oneLine(j.request)), func(sentence string) bool {
		return keepsNames(before.text+j.text, sentence)
	})
	return strings.Join(left, " ")
}
