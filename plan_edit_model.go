// Asking a small model which lines a change concerns. Told to write a file again, it copies the
// file and forgets the change. So it lists edits instead, and can name only lines that the file has.

package main

import (
	"cmp"
	"context"
	"slices"
	"strings"
)

// The openings of the lines of a list of edits.
const oldMark, newLineMark, removeMark, addMark = "Old: ", "New: ", "Remove: ", "Add to "

const editingRules = "You edit a spec as its reviewer asks. You list the edits: change each line that would be wrong, " +
	"remove a line that is not wanted, and add a line for something new. You leave all else alone."

const exampleToEdit = "team: shop\n# Limit the cart\n" +
	"## Overview\nA cart has no limit today. After this change, `Cart.add` refuses large orders.\n" +
	"## Requirements\n- A cart holds at most 99 of a product, so two digits are enough.\n- Only cards and vouchers are accepted.\n- A refusal is sent by email.\n" +
	"## Out of Scope\n- Gift wrapping.\n" +
	"## Files to Change\n- `src/cart.py`: Check the limit.\n- `docs/shop.md`: Explain the limit.\n" +
	"## Acceptance Criteria\n- Given 99 pens, when one is added, then it is refused.\n- Given a refusal, when it happens, then an email gives the product.\n"

// exampleEdits alternate between a change and its edits.
var exampleEdits = []string{
	"That limit is far too low for schools. Make it 500.",
	"Old: A cart holds at most 99 of a product, so two digits are enough.\nNew: A cart holds at most 500 of a product.\n" +
		"Old: Given 99 pens, when one is added, then it is refused.\nNew: Given 500 pens, when one is added, then it is refused.",
	"people keep asking for invoices, accept those too. And say that we won't do coupons",
	"Old: Only cards and vouchers are accepted.\nNew: Only cards, vouchers and invoices are accepted.\nAdd to Out of Scope: Coupons.",
	"Can we make sure that a cart expires after 7 days?",
	"Add to Requirements: A cart expires after 7 days.",
	"We don't want to send any emails, and skip the docs",
	"Remove: A refusal is sent by email.\nRemove: Given a refusal, when it happens, then an email gives the product.\nRemove: `docs/shop.md`: Explain the limit.",
	"A test for a quantity of 0 is missing, it should give a 400. Tests are in tests/test_cart.py",
	"Add to Acceptance Criteria: Given an empty cart, when a quantity of 0 is added, then the answer is 400.\nAdd to Files to Change: `tests/test_cart.py`: Add the tests.",
	"Vouchers are too easy to forge, so no vouchers. Checkout has taken this over.",
	"Old: Only cards and vouchers are accepted.\nNew: Only cards are accepted.\nOld: team: shop\nNew: team: checkout",
	"nobody reads email, use a text message",
	"Old: A refusal is sent by email.\nNew: A refusal is sent by text message.\n" +
		"Old: Given a refusal, when it happens, then an email gives the product.\nNew: Given a refusal, when it happens, then a text message gives the product.",
}

// A lineEdit changes the line old to new. With no new it removes the line, and with no old it adds to a section.
type lineEdit struct {
	old, new, section string
	prompted          bool // decree chose the line or the section, so the model had to write something
}

// editOf reads a new text such as "Remove this line" as a removal.
func editOf(old, new string) lineEdit {
	new = strings.TrimPrefix(new, oldMark)
	if hasPrefixFold(new, "remove") && !hasPrefixFold(old, "remove") {
		new = ""
	}
	return lineEdit{old: old, new: new}
}

// editAsker is one question to the model.
type editAsker struct {
	ctx      context.Context
	chat     *chat
	messages []llmMessage
	openings []string // of the edits that it may list
	done     string   // the edits so far, as it would list them
}

func newEditAsker(ctx context.Context, t *chat, shown, candidates []editable, request string) *editAsker {
	a := &editAsker{ctx: ctx, chat: t, messages: []llmMessage{{role: "system", content: editingRules}}}
	for i := 0; i < len(exampleEdits); i += 2 {
		a.messages = append(a.messages, llmMessage{role: "user", content: "Change: " + exampleEdits[i]}, llmMessage{role: "assistant", content: exampleEdits[i+1]})
	}
	a.messages[1].content = "The spec:\n" + exampleToEdit + "\n" + a.messages[1].content
	spec := "Now another spec:\n"
	for _, part := range shown {
		spec += part.marker + part.text + "\n"
		if part.level > 1 {
			a.openings = append(a.openings, addMark+part.text+": ")
		}
	}
	for _, part := range candidates {
		a.openings = append(a.openings, oldMark+part.text+"\n"+newLineMark)
		if part.isItem() {
			a.openings = append(a.openings, removeMark+part.text+"\n")
		}
	}
	a.messages = append(a.messages, llmMessage{role: "user", content: spec + "\nChange: " + request})
	return a
}

func (a *editAsker) ask() ([]lineEdit, error) {
	const mostTokens, mostEdits = 600, 6
	reply, err := a.chat.complete(a.ctx, completion{
		messages: a.messages, cached: len(a.messages) - 1, limit: mostTokens,
		allow: func(text, piece string, stop bool) bool { return a.mayFollow(text+piece, stop) },
		ends: func(text, piece string) bool {
			a.chat.console.setStatus(lastColumns(oneLine(lastColumns(text, 200)), 70))
			return strings.HasSuffix(text, "\n\n") || strings.HasSuffix(text, "\n") && len(parseEdits(text)) == mostEdits
		},
	})
	said := strings.TrimSpace(asShown(reply.text)) + "\n"
	if reply.cut {
		said = said[:strings.LastIndexByte(strings.TrimSpace(said), '\n')+1]
	}
	return parseEdits(said), err
}

// mayFollow reports whether text is a list of edits, or the start of one, that names no line twice.
func (a *editAsker) mayFollow(text string, isWhole bool) bool {
	if isWhole {
		text = strings.TrimRight(text, "\n") + "\n"
	}
	if text == "\n" {
		return false
	}
	var used []string
	for text != "" && text != "\n" {
		i := slices.IndexFunc(a.openings, func(opening string) bool { return strings.HasPrefix(text, opening) && !slices.Contains(used, opening) })
		if i < 0 {
			return !isWhole && slices.ContainsFunc(a.openings, func(opening string) bool { return strings.HasPrefix(opening, text) && !slices.Contains(used, opening) })
		}
		opening := a.openings[i]
		text, used = text[len(opening):], append(used, opening)
		if strings.HasPrefix(opening, addMark) {
			used[len(used)-1] = "" // a section can gain several lines
		}
		if !strings.HasPrefix(opening, removeMark) {
			line, rest, ended := strings.Cut(text, "\n")
			if ended && strings.TrimSpace(line) == "" {
				return false
			}
			text = rest
		}
	}
	return true
}

// note records an edit that was carried out, as an example for askAbout.
func (a *editAsker) note(edit lineEdit) {
	a.done += oldMark + edit.old + "\n" + newLineMark + edit.new + "\n"
}

// askAbout has the model write one line as it should now be.
func (a *editAsker) askAbout(line string) (lineEdit, error) {
	written, err := a.finishLine(oldMark + line + "\n" + newLineMark)
	edit := editOf(line, cmp.Or(written, line))
	edit.prompted = true
	return edit, err
}

// askFor has the model write a line to add to a section.
func (a *editAsker) askFor(section string) (lineEdit, error) {
	written, err := a.finishLine(addMark + section + ": ")
	return lineEdit{section: section, new: written, prompted: true}, err
}

func (a *editAsker) finishLine(opening string) (string, error) {
	reply, err := a.chat.complete(a.ctx, completion{
		messages: a.messages, lead: a.done + strings.TrimSpace(opening), limit: 2*roughTokens(opening) + maxItemTokens,
		ends: func(text, _ string) bool { return strings.Contains(text, "\n") },
	})
	if reply.cut {
		return "", err
	}
	written, _, _ := strings.Cut(asShown(reply.text), "\n")
	return oneLine(written), err
}

// parseEdits passes over whatever else a reply has, since a server holds its model to no form.
func parseEdits(reply string) []lineEdit {
	var edits []lineEdit
	old := ""
	for line := range strings.Lines(reply) {
		_, line = cutListMarker(oneLine(line))
		mark, text, _ := strings.Cut(line, ": ")
		_, text = cutListMarker(text)
		section, adds := strings.CutPrefix(mark, addMark)
		switch {
		case text == "":
		case mark+": " == oldMark:
			old = text
		case mark+": " == newLineMark && old != "":
			edits, old = append(edits, editOf(old, text)), ""
		case mark+": " == removeMark:
			edits = append(edits, lineEdit{old: text})
		case adds:
			edits = append(edits, lineEdit{section: section, new: text})
		}
	}
	return edits
}
