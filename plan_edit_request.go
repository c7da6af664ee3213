// Revising a spec with the guided planner: by an exact form, else by a model's edits, else as an amendment.

package main

import (
	"cmp"
	"context"
	"slices"
	"strings"
)

const amendmentsHeading = "Amendments"

func (g *guidedPlanner) revise(ctx context.Context, c *conversation, request string) (turn, error) {
	before := readDocument(append(slices.Clone(c.drafts), g.job.goal.shape(g.job).revises)[0])
	after, isExact := exactlyEdited(before, request)
	var err error
	switch {
	case g.job.drift != nil && c.drafts == nil:
		for _, moved := range g.job.drift {
			after = readDocument(replaceWord(after.text, moved.written, cmp.Or(moved.likely, moved.written)))
		}
	case !isExact && g.adviser != nil:
		after, err = g.editedByModel(ctx, before, request)
	}
	if left := leftOver(before, after, request); left != nil && !isExact && g.job.drift == nil && err == nil {
		after = amended(after, left)
		g.console.notify("decree: no edit was found for that, so your words go under \"## %s\"", amendmentsHeading)
	}
	return turn{drafts: []draft{{document: after, final: true}}}, err
}

// editedByModel has the user tick the model's edits. Those in the user's own words come ticked.
func (g *guidedPlanner) editedByModel(ctx context.Context, d document, request string) (document, error) {
	if err := g.adviser.load(); err != nil {
		return d, err
	}
	ctx, release := stoppable(ctx, g.console)
	stop := g.console.working("the model is listing edits; Ctrl-C cancels")
	near := linesNear(d, request)
	own := chat{model: g.adviser.chat.model, console: g.console} // the examples have a window of their own
	edits, err := askForEdits(ctx, &own, offerFor(d, near, contentWords(request)), request)
	stop()
	release()
	own.model.reportStats()
	edits = withRenames(d, edits)
	question := formQuestion{text: "Which edits do you want?", ticked: inUsersWords(edits, near, request)}
	for _, e := range edits {
		question.options = append(question.options, e.choice())
	}
	answers := []tickAnswer{{ticked: question.ticked}}
	if err == nil && edits != nil && !g.yes && g.console.interactive() {
		answers, err = g.console.tick([]formQuestion{question})
	}
	if err != nil {
		return d, err
	}
	for i, e := range edits {
		if answers[0].ticked[i] {
			d = e.apply(d)
		}
	}
	if answers[0].own != "" {
		d = amended(d, sentencesOf(answers[0].own))
	}
	return d, nil
}

// withRenames follows the swap of one name or value with the same swap in the rest of the file. A number is
// followed only with the word after it.
func withRenames(d document, edits []edit) []edit {
	for _, e := range edits {
		old, new := changedPart(e.old, e.new)
		if _, rest, _ := strings.Cut(e.old, old+" "); isDigits(old) && rest != "" {
			unit, _, _ := strings.Cut(rest, " ")
			old, new = old+" "+unit, new+" "+unit
		} else if strings.Contains(old+new, " ") || old == strings.ToLower(old) && !strings.ContainsAny(old, "`_-/") {
			continue
		}
		old, _, _ = strings.Cut(old, "(")
		new, _, _ = strings.Cut(new, "(")
		rename := edit{kind: editRename, old: strings.Trim(old, "`.,;:"), new: strings.Trim(new, "`.,;:")}
		if replaced := e.apply(d); e.kind == editReplace && !containsWord(rename.new, rename.old) &&
			rename.apply(replaced).text != replaced.text && !slices.Contains(edits, rename) {
			edits = append(edits, rename)
		}
	}
	return edits
}

// inUsersWords reports which edits add only words of the request. Each of those words justifies one edit,
// and the same swap on other lines.
func inUsersWords(edits []edit, near []block, request string) []bool {
	asked := contentWords(request)
	unspent, ticks := asked, make([]bool, len(edits))
	var swapped []string
	for i, e := range edits {
		old, new := contentWords(e.old), contentWords(e.new)
		gained, lost := without(new, old), without(old, new)
		switch e.kind {
		case editRemove: // beside new text, it is often half of a replacement that went wrong
			addsText := slices.ContainsFunc(edits, func(other edit) bool {
				return other.new != "" && roleOf(other.old) != roleExclusions
			})
			named := without(asked, without(asked, contentWords(near[0].content)))
			ticks[i] = !addsText && len(named) > 0 && sharedWords(e.old, named) == len(named)
		case editRename:
			ticks[i] = len(gained) > 0 && len(without(gained, swapped)) == 0
		case editReplace:
			isModest := len(without(lost, asked)) <= min(2*len(gained), 3, len(old)/2)
			isRepeat := len(lost) > 0 && len(without(slices.Concat(lost, gained), swapped)) == 0
			ticks[i] = isRepeat || len(without(gained, unspent)) == 0 && isModest && len(gained)+len(lost) > 0
		case editSetField:
			ticks[i] = isYAMLWord(e.old) && len(new) > 0 && len(without(new, unspent)) == 0
		default:
			// Under Out of Scope, the user's own words would say the opposite of a plain request.
			isReversed := roleOf(e.old) == roleExclusions && sharedWords(e.old, asked) == 0 &&
				len(without([]string{"no", "not", "t"}, lowerWords(request))) == 3
			ticks[i] = len(new) > 0 && len(without(new, unspent)) == 0 && !isReversed
		}
		if ticks[i] {
			unspent, swapped = without(unspent, gained), slices.Concat(swapped, lost, new)
		}
	}
	return ticks
}

func (e edit) choice() choice {
	switch e.kind {
	case editReplace:
		return choice{label: e.new, description: "in place of: " + e.old}
	case editRename:
		return choice{label: e.new, description: "everywhere, in place of: " + e.old}
	case editRemove:
		return choice{label: "Remove: " + e.old}
	case editRetitle:
		return choice{label: "Title: " + e.new}
	}
	return choice{label: e.old + ": " + e.new}
}

// leftOver returns the whole request if nothing has changed, and else its sentences whose numbers or code are lost.
func leftOver(before, after document, request string) []string {
	isLost := func(word string) bool {
		word = strings.Trim(word, "`\"'(),.;:!?")
		return strings.ContainsAny(word, "0123456789/_") && !strings.Contains(before.text+after.text, word)
	}
	left := slices.DeleteFunc(sentencesOf(request), func(sentence string) bool {
		return after.text != before.text && !slices.ContainsFunc(strings.Fields(sentence), isLost)
	})
	if len(left) == 0 {
		return nil
	}
	return left
}

func amended(d document, sentences []string) document {
	if _, found := sectionCalled(d, amendmentsHeading); !found {
		d = readDocument(strings.TrimRight(d.text, "\n") + "\n\n## " + amendmentsHeading +
			"\n\nThese were asked for later. Where they differ from the text above, they override it.\n")
	}
	for _, sentence := range sentences {
		d = withItem(d, amendmentsHeading, asItemText(sentence))
	}
	return d
}
