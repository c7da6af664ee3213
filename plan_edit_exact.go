// The forms of a request that are carried out with no model. A form counts only as the whole request, and only
// if what it names is there, so that a sentence about the product is never taken for an order to the editor.

package main

import (
	"slices"
	"strconv"
	"strings"
)

// exactForms make an edit from the texts that stand in place of the stars. They report whether the sentence
// is an order to the editor. One that could be about the product is so only if it changes something.
var exactForms = []struct {
	form string
	edit func(d document, a, b string) (edit, bool)
}{
	{form: "title it *", edit: func(_ document, title, _ string) (edit, bool) {
		return edit{kind: editRetitle, new: title}, true
	}},
	{form: "replace * with *", edit: renaming},
	{form: "rename * to *", edit: renaming},
	{form: "s/*/*/", edit: func(_ document, old, new string) (edit, bool) {
		if strings.Contains(new, "/") { // which slash divides the two is not known
			return edit{}, true
		}
		return edit{kind: editRename, old: old, new: new}, true
	}},
	{form: "remove the * section", edit: func(d document, name, _ string) (edit, bool) {
		return ifItChanges(d, edit{kind: editRemoveSection, old: name})
	}},
	{form: "remove the * field", edit: func(d document, key, _ string) (edit, bool) {
		return ifItChanges(d, edit{kind: editSetField, old: key})
	}},
	{form: "remove the * *",
		edit: func(d document, place, kind string) (edit, bool) { return removing(d, kind, place) }},
	{form: "remove * *", edit: removing},
	{form: "set the * field to *", edit: func(d document, key, value string) (edit, bool) {
		exists := d.value(key) != nil
		return edit{kind: editSetField, old: key, new: value}, exists
	}},
	{form: "add *: * to the frontmatter", edit: func(_ document, key, value string) (edit, bool) {
		return edit{kind: editSetField, old: key, new: value}, isYAMLWord(key)
	}},
	{form: "add to *: *", edit: func(d document, name, _ string) (edit, bool) {
		_, exists := sectionCalled(d, name)
		return edit{kind: editAdd, old: name}, exists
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
		e, found := exactEdit(d, sentence)
		if !found {
			return d, false
		}
		edited, isWhole = e.apply(edited), isWhole && e.kind != editNothing
	}
	if !isWhole {
		return d, true
	}
	return edited, len(all) > 0
}

func exactEdit(d document, sentence string) (edit, bool) {
	for _, row := range exactForms {
		if parts, matches := matchForm(row.form, sentence); matches {
			if e, isOrder := row.edit(d, parts[0], parts[len(parts)-1]); isOrder {
				if e.kind == editAdd { // a path or a command needs its case, its quotes and its last dot
					_, e.new, _ = strings.Cut(printable(sentence), ": ")
				}
				return e, true
			}
		}
	}
	return edit{}, false
}

func ifItChanges(d document, e edit) (edit, bool) { return e, e.apply(d).text != d.text }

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
		return edit{}, false
	}
	return ifItChanges(d, edit{kind: editRename, old: old, new: new})
}

// removing finds an item such as "criterion 2", or "the last requirement".
func removing(d document, kind, place string) (edit, bool) {
	role := roleOf(kind)
	holder, _ := sectionCalled(d, headingFor(d, role, ""))
	items := slices.DeleteFunc(editableLines(d), func(b block) bool {
		return b.kind != itemBlock || b.first.indent > 0 || b.start < holder.start || b.start >= holder.end
	})
	number, err := strconv.Atoi(place)
	switch {
	// More words than "acceptance criterion" describe the item, and may mean another.
	case role != roleCriteria && role != roleRequirements || strings.Count(kind, " ") > 1:
		return edit{}, false
	case place == "first":
		number = 1
	case place == "last":
		number = len(items)
	case err != nil:
		return edit{}, false
	}
	if number < 1 || number > len(items) {
		return edit{}, true
	}
	item := items[number-1]
	return edit{kind: editRemove, old: item.content, twin: slices.Index(linesSaying(d, item.content), item)}, true
}
