// A document's frontmatter. The YAML parser is its one reader, and an edit replaces the span of one node.

package main

import (
	"errors"
	"strings"
)

// parseFrontmatter takes the opening dashes too, so that spans and line numbers are the file's.
func parseFrontmatter(text string) (*yamlNode, *fileError) {
	root, err := parseYAML("", text)
	fault, _ := errors.AsType[*fileError](err)
	switch {
	case err != nil:
		return nil, fault
	case root.kind == yamlMapping:
		return root, nil
	case root.start == root.end:
		return nil, nil
	}
	return nil, errorAt("", root.line, `the frontmatter must be "key: value" lines, with a space after each colon`)
}

// opensWithKey tells frontmatter, even if it is broken further on, from the prose under a rule.
func opensWithKey(text string) bool {
	line, _, _ := strings.Cut(text, "\n")
	key, _, found := strings.Cut(line, ":")
	return found && isYAMLWord(strings.Trim(key, ` "'{`)) && key[0] != '-'
}

// faultIn returns why the frontmatter cannot be read, or nil.
func (d document) faultIn(file string) error {
	if d.fault == nil {
		return nil
	}
	return &fileError{file: file, line: d.fault.line, problem: d.fault.problem}
}

// value is nil for a key that is absent. Keys match in any letter case.
func (d document) value(key string) *yamlNode { return d.fields.get(key) }

func (d document) keys() []*yamlNode {
	if d.fields == nil {
		return nil
	}
	return d.fields.keys
}

func (d document) lineStart(offset int) int { return strings.LastIndexByte(d.text[:offset], '\n') + 1 }

func (d document) hasFlowFields() bool { return d.text[d.fields.start] == '{' }

// indentOfKeys is what stands ahead of each key, or of the bracket around them all.
func (d document) indentOfKeys() string {
	if d.fields == nil {
		return ""
	}
	return strings.Repeat(" ", d.fields.start-d.lineStart(d.fields.start))
}

// withField sets a key to a value, which is YAML on one line. The key keeps its place and spelling, and every
// comment stays. Frontmatter that cannot be read is left as it is.
func (d document) withField(key, value string) document {
	i := d.fields.index(key)
	if i < 0 {
		return d.withNewField(yamlScalarText(key) + ": " + value)
	}
	old, name := d.fields.items[i], d.fields.keys[i]
	if old.start < old.end && old.kind == yamlScalar && !strings.Contains(d.at(old.span), "\n") &&
		d.text[old.start-1] != ':' {
		return d.replace(old.span, value)
	}
	text := ": "
	for _, comment := range d.fields.comments {
		if comment.start >= name.end && comment.end <= old.end {
			text += d.at(comment) + "\n  " + d.indentOfKeys()
		}
	}
	return d.replace(span{start: name.end, end: old.end}, text+value)
}

func (d document) withNewField(entry string) document {
	at := func(offset int) span { return span{start: offset, end: offset} }
	switch {
	case d.fault != nil:
		return d
	case d.head() == "":
		return readDocument("---\n" + entry + "\n---\n" + d.text)
	case d.fields == nil || !d.hasFlowFields():
		return d.replace(at(d.lineStart(len(d.head())-1)), d.indentOfKeys()+entry+"\n")
	case len(d.fields.keys) == 0:
		return d.replace(at(d.fields.start+1), entry)
	}
	return d.replace(at(d.fields.items[len(d.fields.items)-1].end), ", "+entry)
}

// withoutField removes a key with its value, and the comments on their lines.
func (d document) withoutField(key string) document {
	i := d.fields.index(key)
	if i < 0 {
		return d
	}
	name, value := d.fields.keys[i], d.fields.items[i]
	switch {
	case !d.hasFlowFields():
		end := value.end + strings.IndexByte(d.text[value.end:], '\n') + 1
		return d.replace(span{start: d.lineStart(name.start), end: end}, "")
	case i+1 < len(d.fields.keys):
		return d.replace(span{start: name.start, end: d.fields.keys[i+1].start}, "")
	case i > 0:
		return d.replace(span{start: d.fields.items[i-1].end, end: value.end}, "")
	}
	return d.replace(d.fields.span, "{}")
}
