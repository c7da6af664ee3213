// depends_on: reading it, and finding the specs that it means.

package main

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

const dependsKey = "depends_on"

// reference is an entry of depends_on: a number or a file name.
type reference struct {
	written string
	line    int
}

func (r reference) number() specNumber {
	return numberOf(path.Base(strings.TrimPrefix(r.written, "#")))
}

// referenceNodes returns the entries of a list, or the one value.
func (d document) referenceNodes() []*yamlNode {
	node := d.value(dependsKey)
	switch {
	case node.isNull():
		return nil
	case node.kind == yamlSequence:
		return node.items
	}
	return []*yamlNode{node}
}

// entriesOf also takes numbers with commas between them and no brackets.
func entriesOf(node *yamlNode) (entries []string) {
	for entry := range strings.SplitSeq(node.scalar(), ",") {
		if entry = strings.TrimSpace(entry); entry != "" {
			entries = append(entries, entry)
		}
	}
	return entries
}

func (d document) references() (references []reference) {
	for _, node := range d.referenceNodes() {
		for _, entry := range entriesOf(node) {
			references = append(references, reference{written: entry, line: node.line})
		}
	}
	return references
}

// withReferences rewrites each entry where it stands. An entry that becomes "" is removed.
func (d document) withReferences(rewrite func(written string) string) document {
	edited, keepsForm := d, true
	var kept []string
	for _, node := range slices.Backward(d.referenceNodes()) {
		entries := entriesOf(node)
		for _, written := range slices.Backward(entries) {
			now := rewrite(written)
			if now != "" {
				kept = slices.Insert(kept, 0, yamlScalarText(now))
			}
			switch {
			case now == written:
			case now == "" || len(entries) > 1 || strings.Contains(d.at(node.span), "\n"):
				keepsForm = false
			default:
				edited = edited.replace(node.span, kept[0])
			}
		}
	}
	switch {
	case keepsForm:
		return edited
	case kept == nil:
		return d.withoutField(dependsKey)
	}
	return d.withField(dependsKey, "["+strings.Join(kept, ", ")+"]")
}

// unreadableDependencies says why it cannot be known what a spec depends on, or returns "".
func (s *spec) unreadableDependencies() (line int, problem string) {
	if located, isLocated := errors.AsType[*fileError](s.problem); isLocated {
		return max(located.line, 1), located.problem.Error()
	}
	if s.fault != nil {
		return s.fault.line, s.fault.problem.Error()
	}
	for _, node := range s.referenceNodes() {
		if node.kind != yamlScalar || node.isNull() {
			return node.line, dependsKey + " must hold file names or numbers, as in [04-tokens.spec.md, 3]"
		}
	}
	return 0, ""
}

// checkLostDependencies warns of what looks like a dependency and is none.
func (s *spec) checkLostDependencies(r *report) {
	for i, key := range s.keys() {
		value, isKey := s.fields.items[i], i == s.fields.index(dependsKey)
		rest, _, _ := strings.Cut(s.text[value.end:], "\n")
		_, comment, _ := strings.Cut(rest, "#")
		switch {
		case isKey && leadingDigits(comment) != "":
			r.warn(key.line, "#%s is a comment in YAML, so this does not wait for it; write the spec's file name, "+
				"or its number with no #", leadingDigits(comment))
		case !isKey && nearestName(strings.Join(lowerWords(key.text), ""), []string{"dependson"}) != "":
			r.warn(key.line, "the key %.40q is not read, so this waits for nothing in it; did you mean %s?",
				key.text, dependsKey)
		}
	}
}

func isDigits(text string) bool { return text != "" && leadingDigits(text) == text }

// referenceKey is the same for every way to write one number, or one name.
func referenceKey(written string) string {
	if number := strings.TrimPrefix(written, "#"); isDigits(number) {
		return "#" + strings.TrimLeft(number, "0")
	}
	return specStem(written)
}

// keysOf returns the keys that a file answers to: its name, and its number if it has one.
func keysOf(base string) []string {
	if number := numberOf(base); number.exists() {
		return []string{specStem(base), referenceKey(number.String())}
	}
	return []string{specStem(base)}
}

// resolve returns the specs that a number or a name may mean.
func (set *specSet) resolve(written string) []*spec {
	if set.byReference == nil {
		set.byReference = map[string][]*spec{}
		for _, s := range slices.Concat(set.specs, set.archived(), set.gone()) {
			for _, key := range keysOf(s.base) {
				set.byReference[key] = append(set.byReference[key], s)
			}
		}
		for _, move := range set.moves {
			if from := specStem(move.From); set.byReference[from] == nil {
				set.byReference[from] = set.byReference[specStem(move.To)]
			}
		}
	}
	return set.byReference[referenceKey(written)]
}

var errSpecGone = errors.New("that spec has been processed and its file is gone; decree status lists the others")

// gone returns the specs that the executor has run and that are no longer in the folder.
func (set *specSet) gone() []*spec {
	absent := maps.Clone(set.listed)
	for _, s := range slices.Concat(set.specs, set.archived()) {
		delete(absent, set.listKey(s.base))
	}
	var gone []*spec
	for _, name := range slices.Sorted(maps.Values(absent)) {
		if isMarkdown(name) {
			s := newSpec(set.path(name), "")
			s.state, s.progress, s.problem = stateProcessed, stateProcessed, errSpecGone
			gone = append(gone, s)
		}
	}
	return gone
}

// meant returns the specs that a reference in s may mean. Where two share a number, s means the other.
func (set *specSet) meant(s *spec, written string) []*spec {
	found := set.resolve(written)
	if len(found) > 1 {
		return slices.DeleteFunc(slices.Clone(found), s.isSameFile)
	}
	if len(found) == 1 && s.isPending() && isDigits(strings.TrimPrefix(written, "#")) {
		return slices.Concat(found, set.formerlyMeant(s, written, found[0]))
	}
	return found
}

// whyUnresolved returns "" for a reference that means exactly one spec.
func (set *specSet) whyUnresolved(s *spec, written string) string {
	found := set.meant(s, written)
	if len(found) == 1 {
		return ""
	}
	if len(found) > 1 && len(set.resolve(written)) == 1 {
		return fmt.Sprintf("depends on %.60q, which is now %s, but was the number of %s before a renumbering; "+
			"give the file's name", written, found[0].base, namesOf(found[1:]))
	}
	if len(found) > 1 {
		return fmt.Sprintf("depends on %.60q, which may be any of %s; give the file's name", written, namesOf(found))
	}
	_, words := nameParts(path.Base(written))
	advice := "decree status lists them"
	for _, other := range set.specs {
		if words != "" && strings.HasSuffix(other.base, "-"+words+specSuffix) {
			advice = "if it was renumbered, write " + other.base
		}
	}
	return fmt.Sprintf("depends on %.60q, which is no spec in %s; %s", written, set.dir, advice)
}

func (set *specSet) dependencies(s *spec) []*spec {
	var all []*spec
	for _, r := range s.references() {
		for _, other := range set.meant(s, r.written) {
			if !slices.Contains(all, other) {
				all = append(all, other)
			}
		}
	}
	return all
}
