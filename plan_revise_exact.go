// The forms of a request that are carried out with no model. A form counts only as the whole request, and only
// if what it names is there, so that a sentence about the product is never taken for an order to the editor.

package main

import (
	"slices"
	"strconv"
	"strings"
)

// edit is an order to the editor. It is nil for one that cannot be carried out.
type edit func(document) document

// exactForms make an edit from the texts that stand in place of the stars. They report whether the sentence
// is an order to the editor. One that could be about the product is so only if it changes something.
var exactForms = []struct {
	form string
	read func(d document, a, b string) (edit, bool)
}{
	{form: "title it *", read: func(_ document, title, _ string) (edit, bool) {
		return func(d document) document { return retitled(d, title) }, true
	}},
	{form: "replace * with *", read: renaming},
	{form: "rename * to *", read: renaming},
	{form: "s/*/*/", read: func(_ document, old, new string) (edit, bool) {
		if strings.Contains(new, "/") { // which slash divides the two is not known
			return nil, true
		}
		return func(d document) document { return renamed(d, old, new) }, true
	}},
	{form: "remove the * section", read: func(d document, name, _ string) (edit, bool) {
		return ifItChanges(d, func(d document) document { return withoutSection(d, name) })
	}},
	{form: "remove the * field", read: func(d document, key, _ string) (edit, bool) {
		return ifItChanges(d, func(d document) document { return d.withoutField(key) })
	}},
	{form: "remove the * *", read: func(d document, place, kind string) (edit, bool) {
		return removing(d, kind, place)
	}},
	{form: "remove * *", read: removing},
	{form: "set the * field to *", read: func(d document, key, value string) (edit, bool) {
		return func(d document) document { return withSoundField(d, key, value) }, d.value(key) != nil
	}},
	{form: "add *: * to the frontmatter", read: func(_ document, key, value string) (edit, bool) {
		return func(d document) document { return withSoundField(d, key, value) }, isYAMLWord(key)
	}},
}

// mostForms bounds the work of a request, since each form reads the whole document.
const mostForms = 100

// exactlyEdited reports false, and changes nothing, unless each sentence of the request is one of the forms.
// Each names the document as the user saw it. If one cannot be carried out, none is.
func exactlyEdited(d document, request string) (document, bool) {
	edited, all, isWhole := d, sentencesOfLines(request), true
	if len(all) > mostForms {
		return d, false
	}
	for _, sentence := range all {
		switch apply, found := exactEdit(d, sentence); {
		case !found:
			return d, false
		case apply == nil:
			isWhole = false
		default:
			edited = apply(edited)
		}
	}
	if !isWhole {
		return d, true
	}
	return edited, len(all) > 0
}

func exactEdit(d document, sentence string) (edit, bool) {
	for _, row := range exactForms {
		if parts, matches := matchForm(row.form, sentence); matches {
			if e, isOrder := row.read(d, parts[0], parts[len(parts)-1]); isOrder {
				return e, true
			}
		}
	}
	parts, matches := matchForm("add to *: *", sentence)
	if !matches {
		return nil, false
	}
	_, item, _ := strings.Cut(printable(sentence), ": ") // a path or a command needs its quotes and its last dot
	_, exists := sectionCalled(d, parts[0])
	return func(d document) document { return withItem(d, parts[0], item) }, exists
}

func ifItChanges(d document, e edit) (edit, bool) { return e, e(d).text != d.text }

// matchForm returns what stands for each star, without its quotes. The request must be a single sentence.
func matchForm(form, request string) (parts []string, matches bool) {
	request = oneLine(request)
	fixed := strings.Split(form, "*")
	if !hasPrefixFold(request, fixed[0]) || len(cutSentences(request)) != 1 {
		return nil, false
	}
	rest, hasEnding := cutSuffixFold(strings.TrimSuffix(request[len(fixed[0]):], "."), fixed[len(fixed)-1])
	for _, between := range fixed[1 : len(fixed)-1] {
		var part string
		part, rest, _ = strings.Cut(rest, between)
		parts = append(parts, part)
	}
	parts = append(parts, rest)
	for i, part := range parts {
		if len(part) > 2 && part[0] == part[len(part)-1] && strings.Contains("\"'`", part[:1]) &&
			strings.Count(part, part[:1]) == 2 {
			parts[i] = part[1 : len(part)-1]
		}
	}
	return parts, hasEnding && !slices.Contains(parts, "")
}

// wantedTitle returns "" unless the request is the form that gives a title.
func wantedTitle(request string) string {
	if parts, matches := matchForm(exactForms[0].form, request); matches && isOneLine(request) {
		return parts[0]
	}
	return ""
}

func renaming(d document, old, new string) (edit, bool) {
	if strings.Count(new, " ") > strings.Count(old, " ") { // the further words may be the rest of the sentence
		return nil, false
	}
	return ifItChanges(d, func(d document) document { return renamed(d, old, new) })
}

// removing finds an item such as "criterion 2", or "the last requirement".
func removing(d document, kind, place string) (edit, bool) {
	role := roleOf(kind)
	holder, _ := sectionCalled(d, headingFor(d, role, ""))
	items := slices.DeleteFunc(d.blocks(), func(b block) bool {
		return b.kind != itemBlock || b.first.indent > 0 || b.start < holder.start || b.start >= holder.end
	})
	number, err := strconv.Atoi(place)
	switch {
	// More words than "acceptance criterion" describe the item, and may mean another.
	case role != roleCriteria && role != roleRequirements || strings.Count(kind, " ") > 1:
		return nil, false
	case place == "first":
		number = 1
	case place == "last":
		number = len(items)
	case err != nil:
		return nil, false
	}
	if number < 1 || number > len(items) {
		return nil, true
	}
	// An earlier edit may have moved the item, so it is found again by its text, and its place among equals.
	item := items[number-1]
	equalsIn := func(d document) []block {
		return slices.DeleteFunc(d.blocks(), func(b block) bool { return b.content != item.content })
	}
	nth := slices.Index(equalsIn(d), item)
	return func(d document) document {
		if equals := equalsIn(d); nth < len(equals) {
			return withoutLine(d, equals[nth])
		}
		return d
	}, true
}
