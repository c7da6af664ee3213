// Revising with a small model. It writes a given line well, but it chooses lines badly, makes edits
// that nobody asked for, and misses lines that say the same. So decree carries out what is said exactly,
// narrows the model's choice for the rest, judges each of its edits, and asks about what is left out of date.

package main

import (
	"context"
	"slices"
	"strings"
)

// revised returns text with a change that the user has asked for.
func revised(ctx context.Context, t *chat, p *project, text, request string) (string, error) {
	own := *t // the examples may leave this window without the conversation losing a turn
	own.dropped = 0
	e := newEditor(text)
	before := e.text()
	open, err := exactEdit{editor: e, ctx: ctx, chat: &own}.apply(request)
	exact, rest := e.text(), strings.Join(open, " ")
	if err != nil || rest == "" || exact != before && !slices.ContainsFunc(open, isDemand) {
		return exact, err
	}
	g := guidedEdit{editJudge: newEditJudge(e, rest, before)}
	g.asker = newEditAsker(ctx, &own, e.partsToShow(rest, min(900, own.room()/3)), g.candidates, rest)
	if err := g.run(); err != nil {
		return "", err
	}
	e.listFiles(p, rest, before)
	// What neither could place is kept in the user's own words.
	after := e.text()
	left := slices.DeleteFunc(open, func(clause string) bool {
		return !isDemand(clause) || after != exact && !isLeftOut(clause, before+after, len(after) < len(exact))
	})
	switch {
	case isAboutLayout(rest):
	case after == before:
		e.appendDemand(rest)
	case len(left) > 0:
		e.appendDemand(strings.Join(left, " "))
	}
	return e.text(), nil
}

type guidedEdit struct {
	*editJudge
	asker *editAsker
}

// run first lets edits replace what the request contradicts, and then lets them add what is still missing.
// Each of the request's words justifies one edit, so those of the likeliest lines go first.
func (g guidedEdit) run() error {
	before := g.editor.text()
	edits, err := g.gather()
	if err != nil {
		return err
	}
	var additions []lineEdit
	for _, edit := range sortBy(edits, func(a, b lineEdit) int { return g.rank(a.old) - g.rank(b.old) }) {
		replaced := g.replace(edit)
		if !replaced {
			additions = append(additions, edit)
		}
	}
	if err := g.updateOutdated(); err != nil {
		return err
	}
	for _, edit := range additions {
		if err := g.add(edit); err != nil {
			return err
		}
	}
	if g.editor.text() != before || g.sections != nil || isAboutLayout(g.request) {
		return nil
	}
	edit, err := g.asker.askFor(g.editor.mainSection())
	if err != nil {
		return err
	}
	edit = g.asReplacement(edit)
	replaced := g.replace(edit)
	if replaced {
		return g.updateOutdated()
	}
	return g.add(edit)
}

// gather returns the edits that the model lists, and its answers about the likeliest lines and the named sections that the list passes over.
func (g guidedEdit) gather() ([]lineEdit, error) {
	edits, err := g.asker.ask()
	if err != nil {
		return nil, err
	}
	for i, edit := range edits {
		edits[i] = g.asReplacement(edit)
	}
	for _, part := range g.candidates[:min(len(g.candidates), 2)] {
		isListed := slices.ContainsFunc(edits, func(edit lineEdit) bool { return edit.old == part.text && edit.new != edit.old })
		if isListed || part.level > 1 || !g.isNamed(part) && overlap(editWords(part.text), g.about) == 0 {
			continue
		}
		edit, err := g.asker.askAbout(part.text)
		if err != nil {
			return nil, err
		}
		edits = append(edits, edit)
	}
	for _, section := range g.sections {
		isListed := slices.ContainsFunc(edits, func(edit lineEdit) bool { return edit.section == section })
		if isListed || len(g.editor.itemsIn(strings.ToLower(section))) == 0 {
			continue
		}
		edit, err := g.asker.askFor(section)
		if err != nil {
			return nil, err
		}
		edits = append(edits, edit)
	}
	return edits, nil
}

// replace carries out an edit that takes words out of a line, if the judge agrees.
func (g guidedEdit) replace(edit lineEdit) bool {
	found := g.editor.find(edit.old)
	switch {
	case len(found) == 0:
		return false
	case edit.new == "" && g.mayRemove(found[0]):
		g.editor.removeWithCriteria(found)
	case edit.new != "" && g.mayReplace(found[0], edit):
		g.change(found[0], g.withOnlyTheSwap(found[0], edit))
	default:
		return false
	}
	return true
}

// change follows a new name through the whole file, and notes the other words that are now out of date.
func (g guidedEdit) change(part editable, text string) {
	oldName, newName := swappedName(identifiersIn(part.text), identifiersIn(text))
	if oldName == "" && !isCriteriaHeading(part.section) {
		oldName, newName = swappedName(codeSpans(part.text), codeSpans(text))
	}
	isRename := oldName != "" && !g.editor.has(newName)
	g.editor.change(part, text)
	g.asker.note(lineEdit{old: part.text, new: text})
	g.settled, g.hasChanged = append(g.settled, text), true
	if isRename {
		g.editor.replace(oldName, newName)
		g.about = without(g.about, editWords(g.editor.text()))
		part.text = replaceWord(part.text, oldName, newName)
	}
	if part.level == 0 {
		g.lost = append(g.lost, g.wordsLost(part.text, text)...)
	}
}

// updateOutdated asks about the lines that still have words which edits took out of others.
func (g guidedEdit) updateOutdated() error {
	const most = 4
	outdated := func(text string) int { return overlap(editWords(text), g.lost) }
	parts := slices.DeleteFunc(g.editor.editables(), func(part editable) bool { return part.level > 1 || outdated(part.text) == 0 || g.isSettled(part) })
	sortBy(parts, func(a, b editable) int { return outdated(b.text) - outdated(a.text) })
	for _, part := range parts[:min(len(parts), most)] {
		edit, err := g.asker.askAbout(part.text)
		if err != nil {
			return err
		}
		if outdated(edit.new) < outdated(part.text) {
			g.replace(edit)
		}
	}
	return nil
}

// add carries out an edit that makes a line longer or adds one, if the judge agrees.
func (g guidedEdit) add(edit lineEdit) error {
	if edit.old != "" {
		if found := g.editor.find(edit.old); len(found) > 0 && g.mayLengthen(found[0], edit.new) {
			g.change(found[0], edit.new)
		}
		return nil
	}
	if !g.mayAdd(edit) {
		return nil
	}
	section := strings.ToLower(edit.section)
	for _, list := range g.listsToWiden(section, edit.new) {
		wider, err := g.asker.askAbout(list.text)
		if err != nil {
			return err
		}
		if g.widens(list, wider.new, edit.new) {
			g.change(list, wider.new)
			return nil
		}
	}
	g.editor.appendItem(edit.new, section)
	g.settled = append(g.settled, edit.new)
	return nil
}
