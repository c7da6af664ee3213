// Asking a small model for edits. Told to write a file again, it copies the file and forgets the change.
// So it lists edits instead, and can name only lines that the file has.

package main

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
)

// The openings of the lines of a list of edits.
const (
	oldMark, newLineMark, removeMark = "Old: ", "New: ", "Remove: "
	addMark, titleMark, fieldMark    = "Add to ", "Title: ", "Set "
)

const editingRules = "You edit a spec as its reviewer asks. You list the edits: change each line that " +
	"would be wrong, remove a line that is not wanted, or add a line for something new. You leave all else alone."

const exampleToEdit = `team: shop
# Limit the cart
## Requirements
- A cart holds at most 99 of a product.
- Only cards and vouchers are accepted.
- A refusal is sent by email.
## Acceptance Criteria
- Given 99 pens, when one is added, then it is refused.
`

// exampleEdits alternate between a change and its edits.
var exampleEdits = []string{
	"That limit is far too low for schools. Make it 500.",
	"Old: A cart holds at most 99 of a product.\nNew: A cart holds at most 500 of a product.",
	"Can we drop a cart after 7 days?",
	"Add to Requirements: A cart is dropped after 7 days.",
	"We don't want to send any emails",
	"Remove: A refusal is sent by email.",
	"wrong team, checkout has taken this over",
	"Set team: checkout",
	"people keep asking for invoices, accept those too",
	"Old: Only cards and vouchers are accepted.\nNew: Only cards, vouchers and invoices are accepted.",
	"Cart caps would be a better name. And say that we won't do coupons",
	"Title: Cart caps\nAdd to Out of Scope: Coupons.",
	"a test for an empty cart is missing",
	"Add to Acceptance Criteria: An empty cart is tested.",
	"a text message, not email",
	"Old: A refusal is sent by email.\nNew: A refusal is sent by text message.",
}

// editOffer is what the model is shown of a document, and so what its edits can name.
type editOffer struct {
	text     string
	openings []string
}

// linesNear returns the few lines that share the rarest words with a request, the nearest first.
// Among many lines the model chooses at random. A number or a flag in the request also points to lines that have one.
func linesNear(d document, request string) []block {
	const most, longest = 5, 600
	lines := slices.DeleteFunc(editableLines(d), func(b block) bool { return len(b.content) > longest })
	terms := func(text string) []string {
		words := contentWords(text)
		if slices.ContainsFunc(words, isDigits) {
			words = append(words, "a number")
		}
		if strings.Contains(text, " --") || strings.Contains(text, "`--") {
			words = append(words, "a flag")
		}
		return words
	}
	wanted, linesWith, scores := terms(request), map[string]float64{}, map[int]float64{}
	termsOf := make([][]string, len(lines))
	for i, line := range lines {
		termsOf[i] = terms(line.content)
		for _, word := range termsOf[i] {
			linesWith[word]++
		}
	}
	for i, line := range lines {
		words := termsOf[i]
		for _, word := range without(words, without(words, wanted)) {
			scores[line.start] += math.Log(1+float64(len(lines))/linesWith[word]) / math.Pow(float64(len(words)), 0.2)
		}
	}
	slices.SortStableFunc(lines, func(a, b block) int { return cmp.Compare(scores[b.start], scores[a.start]) })
	return slices.DeleteFunc(lines[:min(len(lines), most)], func(b block) bool {
		return scores[b.start] == 0 || scores[b.start] < scores[lines[0].start]/3
	})
}

func offerFor(d document, near []block, words []string) editOffer {
	const widestField = 80
	offer := editOffer{openings: []string{titleMark, fieldMark}}
	for _, key := range d.keys() {
		if line := shortened(key.text+": "+d.value(key.text).flowText(), widestField); sharedWords(line, words) > 0 {
			offer.text += line + "\n"
		}
	}
	for _, name := range []string{mainHeading(d), headingFor(d, roleExclusions, "Out of Scope")} {
		offer.openings = append(offer.openings, addMark+name+": ")
	}
	for _, b := range d.blocks() {
		switch {
		case b.kind == headingBlock && b.first.level <= 2:
			offer.text += strings.Repeat("#", b.first.level) + " " + b.content + "\n"
			if b.first.level == 2 {
				offer.openings = append(offer.openings, addMark+b.content+": ")
			}
		case slices.Contains(near, b):
			offer.text += "- " + b.content + "\n"
			offer.openings = append(offer.openings, oldMark+b.content+"\n"+newLineMark, removeMark+b.content+"\n")
		}
	}
	return offer
}

// read returns the edits of a reply. It also reports whether the reply is only edits, perhaps with the start of one
// more.
func (o editOffer) read(reply string) (edits []edit, isSound bool) {
	isSound = true
	for reply != "" {
		i := slices.IndexFunc(o.openings, func(opening string) bool { return strings.HasPrefix(reply, opening) })
		if i < 0 {
			isBegun := slices.ContainsFunc(o.openings,
				func(opening string) bool { return strings.HasPrefix(opening, reply) })
			if isBegun {
				break
			}
			_, reply, _ = strings.Cut(reply, "\n") // a server's model is free to chat
			isSound = false
			continue
		}
		opening, text, isEnded := o.openings[i], "", true
		reply = reply[len(opening):]
		if !strings.HasPrefix(opening, removeMark) {
			text, reply, isEnded = strings.Cut(reply, "\n")
		}
		if isEnded {
			edits = append(edits, editOf(opening, oneLine(text)))
		}
	}
	return edits, isSound
}

func editOf(opening, text string) edit {
	first, _, _ := strings.Cut(opening, "\n")
	switch {
	case opening == titleMark:
		return edit{kind: editRetitle, new: text}
	case opening == fieldMark:
		key, value, _ := strings.Cut(text, ": ")
		return edit{kind: editSetField, old: key, new: value}
	case strings.HasPrefix(opening, addMark):
		return edit{kind: editAdd, old: strings.TrimSuffix(opening[len(addMark):], ": "), new: text}
	case strings.HasPrefix(opening, removeMark):
		return edit{kind: editRemove, old: first[len(removeMark):]}
	}
	return edit{kind: editReplace, old: first[len(oldMark):], new: text}
}

func askForEdits(ctx context.Context, t *chat, offer editOffer, request string) ([]edit, error) {
	const mostTokens, mostEdits = 500, 3
	messages := []llmMessage{{role: "system", content: editingRules}}
	for i := 0; i < len(exampleEdits); i += 2 {
		messages = append(messages, llmMessage{role: "user", content: "Change: " + exampleEdits[i]},
			llmMessage{role: "assistant", content: exampleEdits[i+1]})
	}
	messages[1].content = "The spec:\n" + exampleToEdit + "\n" + messages[1].content
	messages = append(messages,
		llmMessage{role: "user", content: "Now another spec:\n" + offer.text + "\nChange: " + request})
	reply, err := t.complete(ctx, completion{
		messages: messages, limit: mostTokens,
		allow: func(text, piece string, stop bool) bool {
			if stop || piece == "\n\n" {
				edits, _ := offer.read(text + "\n")
				return len(edits) > 0
			}
			_, isSound := offer.read(text + piece)
			return isSound
		},
		ends: func(text, _ string) bool {
			edits, _ := offer.read(text)
			isRepeat := len(edits) > 1 && slices.Contains(edits[:len(edits)-1], edits[len(edits)-1])
			return strings.HasSuffix(text, "\n\n") || len(edits) == mostEdits || isRepeat
		},
	})
	said := strings.TrimSpace(asShown(reply.text))
	if !reply.cut {
		said += "\n"
	}
	edits, _ := offer.read(said)
	return edits, err
}
