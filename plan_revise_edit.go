// The few edits that a revision is made of. Each replaces a span of a document, so every other byte stays.

package main

import (
	"strings"
)

// withoutLine takes along what is nested in an item, and the heading, if nothing else is under it.
func withoutLine(d document, b block) document {
	for _, next := range d.blocks() {
		if next.start < b.end {
			continue
		}
		if b.kind != itemBlock || next.kind == headingBlock || next.first.indent <= b.first.indent {
			break
		}
		b.end = next.end
	}
	for _, s := range d.sections() {
		rest := span{start: s.heading.end, end: s.end}
		if s.heading.level > 1 && s.start < b.start && b.end <= s.end &&
			strings.TrimSpace(d.at(rest)) == strings.TrimSpace(d.at(b.span)) {
			return withoutSpan(d, s.span)
		}
	}
	return withoutSpan(d, b.span)
}

func withoutSection(d document, name string) document {
	if s, found := sectionCalled(d, name); found {
		return withoutSpan(d, s.span)
	}
	return d
}

// withoutSpan leaves no second blank line behind, and none at the end.
func withoutSpan(d document, s span) document {
	if strings.HasSuffix(d.text[:s.start], "\n\n") && (s.end == len(d.text) || d.text[s.end] == '\n') {
		s.start--
	}
	return d.replace(s, "")
}

// renamed leaves the frontmatter and the numbers of lists alone.
func renamed(d document, old, new string) document {
	var text strings.Builder
	text.WriteString(d.head())
	for line := range d.lines() {
		whole := d.at(line.span)
		start := max(strings.Index(whole, line.content), 0)
		text.WriteString(whole[:start] + replaceWord(whole[start:], old, new))
	}
	return readDocument(text.String())
}

func retitled(d document, title string) document {
	line := d.titleLine()
	if line.level == 1 {
		return d.replace(line.span, strings.Replace(d.at(line.span), line.heading, title, 1))
	}
	if d.value("title") != nil {
		return withSoundField(d, "title", title)
	}
	return d.replace(span{start: len(d.head()), end: len(d.head())}, "# "+title+"\n\n")
}

// withSoundField takes a value as YAML if it is that, and else as text.
func withSoundField(d document, key, value string) document {
	if _, err := parseYAML("", key+": "+value+"\n"); err != nil || strings.Contains(" "+value, " #") {
		value = yamlScalarText(value)
	}
	edited := d.withField(key, value)
	if edited.fault != nil {
		return d
	}
	return edited
}

// sectionCalled finds a section by its heading, in any letter case.
func sectionCalled(d document, name string) (section, bool) {
	for _, s := range d.sections() {
		if s.heading.level > 1 && strings.EqualFold(s.heading.heading, name) {
			return s, true
		}
	}
	return section{}, false
}

// headingFor returns the document's heading for a role, or else usual.
func headingFor(d document, role sectionRole, usual string) string {
	for _, s := range d.sections() {
		if s.heading.level > 1 && roleOf(s.heading.heading) == role {
			return s.heading.heading
		}
	}
	return usual
}

// withBlock adds Markdown at the end of a section, which is made if need be.
func withBlock(d document, name, text string) document {
	s, found := sectionCalled(d, name)
	if !found {
		return readDocument(strings.TrimRight(d.text, "\n") + "\n\n## " + name + "\n\n" + text + "\n")
	}
	before, after := strings.TrimRight(d.text[:s.end], "\n"), d.text[s.end:]
	return readDocument(before + "\n\n" + text + "\n" + enclosedLines("\n", after))
}

// withItem adds to the last list of a section, in that list's style. A new section goes ahead of the list of files.
func withItem(d document, name, text string) document {
	s, found := sectionCalled(d, name)
	if !found {
		for _, next := range d.sections() {
			if next.heading.level == 2 && isFilesHeading(next.heading.heading) {
				return d.replace(span{start: next.start, end: next.start}, "## "+name+"\n\n- "+text+"\n\n")
			}
		}
		return readDocument(strings.TrimRight(d.text, "\n") + "\n\n## " + name + "\n\n- " + text + "\n")
	}
	end, opening := s.heading.end, "\n- "
	for _, b := range d.blocks() {
		switch isInside := b.start >= s.heading.end && b.start < s.end && b.section == s.heading.heading; {
		case !isInside:
		case b.kind == itemBlock && b.first.indent == 0:
			end, opening = b.end, itemOpening(nextItem(b.first.text))
		case b.first.indent > 0 || opening[0] == '\n' || b.kind == codeBlock && b.start <= end+1:
			end = b.end
		}
	}
	if !strings.HasSuffix(d.text[:end], "\n") {
		opening = "\n" + opening
	}
	return d.replace(span{start: end, end: end}, opening+text+"\n")
}
