// Placing the user's text in a template's form. Only a section as a whole is moved, and no line of it changes.

package main

import (
	"cmp"
	"slices"
	"strings"
)

// formSection is a heading of a template's example.
type formSection struct {
	heading  string
	level    int
	role     sectionRole
	item     string // its first list item, whose marker the lines follow
	hasParts bool   // a sub-heading comes next
}

// templateForm reads the example in a template's code fence, or else the template itself.
func templateForm(template planTemplate) (form []formSection) {
	example := readDocument(template.text)
	for _, b := range bodyOnly(template.text).blocks() {
		if _, code, _ := strings.Cut(template.text[b.start:b.end], "\n"); b.kind == codeBlock &&
			strings.Contains("\n"+code, "\n## ") {
			example = readDocument(strings.TrimRight(code, "`~ \n"))
			break
		}
	}
	for _, b := range example.blocks() {
		last := len(form) - 1
		switch {
		case b.first.level > 1:
			if last >= 0 {
				form[last].hasParts = b.first.level > form[last].level
			}
			form = append(form, formSection{heading: b.content, level: b.first.level, role: roleOfSection(b.content)})
		case b.kind == itemBlock && last >= 0 && form[last].item == "":
			form[last].item = b.first.text
		}
	}
	return form
}

// templateSections returns the headings that a file in the template's format has.
func templateSections(template planTemplate) (headings []string) {
	for _, section := range templateForm(template) {
		if section.level == 2 {
			headings = append(headings, section.heading)
		}
	}
	return headings
}

// roleOfSection gives a list such as "Files to Delete" no role, since its heading marks what stands under it.
func roleOfSection(heading string) sectionRole {
	if !isFilesHeading(heading) {
		return roleOf(heading)
	}
	if mark := markOf(heading); mark == newMark || mark == deleteMark || mark == maybeMark || mark == excludedMark {
		return roleOwn
	}
	return roleFiles
}

// specLayout is a spec that is being put together.
type specLayout struct {
	head, title string
	sections    []*layoutSection
}

type layoutSection struct {
	formSection
	text        strings.Builder
	subsections []textSection // the user's, with their headings
	isUsers     bool          // the user's text has this section too, and its heading is in their words
	isInList    bool          // the text ends in an item that was made of a line
	hasLabel    bool          // the last block has a label, which an item after it would fall under
}

func (s *layoutSection) isTemplatesOwn() bool { return s.role == roleOwn && !s.hasParts }

// headingsToFill are the template's own, under which the user's text has nothing.
func (l *specLayout) headingsToFill() (headings []string) {
	for _, section := range l.sections {
		if section.isTemplatesOwn() && !section.isUsers {
			headings = append(headings, section.heading)
		}
	}
	return headings
}

// isPlainLine reports whether a message is one line, and no heading or list item.
func isPlainLine(message string) bool {
	marker, _ := cutListMarker(strings.TrimSpace(message))
	level, _ := cutHeading(message)
	return isOneLine(message) && marker == "" && level == 0
}

// addMessage makes an item of a line, with the marker of the section's own list, such as a number or a box.
func (s *layoutSection) addMessage(message string) {
	if !isPlainLine(message) {
		s.addBlock(closedMarkdown(message))
		return
	}
	if s.hasLabel {
		s.text.WriteString("\nAlso:\n")
	}
	if !s.isInList {
		s.text.WriteString("\n")
	}
	pattern := cmp.Or(s.item, "- x")
	s.text.WriteString(itemOpening(pattern) + message + "\n")
	s.item, s.isInList, s.hasLabel = nextItem(pattern), true, false
}

func (s *layoutSection) addBlock(text string) {
	if text != "" {
		s.text.WriteString("\n" + text + "\n")
		s.isInList, s.hasLabel = false, s.hasLabel || strings.Contains(text, ":\n") || strings.Contains(text, "**\n")
	}
}

// section returns the first that has one of the roles. If there is none, it adds one under heading.
func (l *specLayout) section(heading string, roles ...sectionRole) *layoutSection {
	for _, role := range roles {
		if i := slices.IndexFunc(l.sections, func(s *layoutSection) bool { return s.role == role }); i >= 0 {
			return l.sections[i]
		}
	}
	added := &layoutSection{formSection: formSection{heading: heading, level: 2, role: roles[0]}}
	l.sections = append(l.sections, added)
	return added
}

func layOut(template planTemplate, part planPart) *specLayout {
	l := &specLayout{title: "# " + part.title()}
	form := templateForm(template)
	takesMessages := func(s formSection) bool { return s.role == roleRequirements || s.role == roleOverview }
	if !slices.ContainsFunc(form, takesMessages) {
		form = slices.Insert(form, 0, formSection{heading: "Requirements", level: 2, role: roleRequirements})
	}
	for _, section := range form {
		l.sections = append(l.sections, &layoutSection{formSection: section})
	}
	main := l.section("", roleRequirements, roleOverview)
	for i, message := range part.Messages {
		if isPlainLine(message) {
			main.addMessage(message)
			continue
		}
		text := readMessage(message)
		if i > 0 {
			text = readLaterMessage(message)
		}
		l.head = cmp.Or(l.head, text.head)
		if text.title != "" && part.Title == "" {
			l.title = text.title
		}
		lead, sections := cutAtHeadings(text.body)
		main.addBlock(lead)
		for _, section := range sections {
			l.place(section, main)
		}
	}
	for _, section := range l.sections {
		for _, line := range part.Sections[section.heading] {
			section.addMessage(line)
		}
	}
	return l
}

// layOutOwnText leaves out all that was ticked or added, to show what the user's messages say by themselves.
func layOutOwnText(template planTemplate, messages []string) *specLayout {
	return layOut(template, planPart{Messages: messages})
}

// place puts a section of the user's into the spec's section of that name or role. Any other keeps its heading.
func (l *specLayout) place(own textSection, main *layoutSection) {
	role := roleOfSection(own.name)
	i := slices.IndexFunc(l.sections, func(s *layoutSection) bool { return strings.EqualFold(s.heading, own.name) })
	isSameName := i >= 0
	if !isSameName && role != roleOwn {
		i = slices.IndexFunc(l.sections, func(s *layoutSection) bool { return s.role == role })
	}
	switch {
	case i < 0:
		main.subsections = append(main.subsections, own)
	case l.sections[i].isUsers && !isSameName:
		l.sections[i].subsections = append(l.sections[i].subsections, own)
	default:
		target := l.sections[i]
		lead, subsections := cutAtHeadings(own.body)
		target.heading, target.isUsers, target.subsections = own.name, true, append(target.subsections, subsections...)
		target.addBlock(lead)
	}
}

// String leaves out a section with nothing to say, unless it is the template's own.
func (l *specLayout) String() string {
	var text strings.Builder
	text.WriteString(l.head + l.title + "\n")
	for _, s := range l.sections {
		body := s.text.String()
		if body == "" && s.isTemplatesOwn() && !s.isUsers {
			body = "\nThe request does not settle this.\n"
		}
		isParent := slices.ContainsFunc(s.subsections, func(sub textSection) bool { return sub.level > s.level })
		if body != "" || s.hasParts || s.isUsers || isParent {
			text.WriteString("\n" + strings.Repeat("#", s.level) + " " + s.heading + "\n" + body)
		}
		// Deeper headings come first, or they would fall under another of the user's.
		slices.SortStableFunc(s.subsections, func(a, b textSection) int { return b.level - a.level })
		for _, sub := range s.subsections {
			text.WriteString("\n" + sub.text + "\n")
		}
	}
	return text.String()
}
