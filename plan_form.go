// The form of a template: the lines of a finished file, with <blanks> where a model writes.

package main

import (
	"slices"
	"strings"
)

// templateForm takes the example in a template's code fence or, failing that, the template
// itself. It returns the title, then the lines of each section, with blanks to fill.
func templateForm(template planTemplate) [][]string {
	lines := formLines(template.text)
	hasSection := func(name string) bool {
		return slices.ContainsFunc(lines, func(l markdownLine) bool { return l.level == 2 && (name == "" || l.heading == name) })
	}
	if !hasSection("") || template.output == outputProgress && !hasSection(tasksSection) {
		lines = formLines(splitFrontmatter(builtinText(builtinFor(template.output))).body)
	}
	form := [][]string{{"# <title>"}}
	if template.output == outputProgress {
		form[0][0] = "# Progress: <a short name for the plan>"
	}
	for start, end := 0, 0; start < len(lines); start = end {
		for end++; end < len(lines) && lines[end].level != 2; {
			end++
		}
		if section := sectionForm(lines[start:end], template.output); section != nil {
			form = append(form, section)
		}
	}
	return form
}

// formLines returns the example's lines, without its frontmatter, title, comments and code.
func formLines(template string) []markdownLine {
	example, fenced := template, strings.Builder{}
	for line := range (markdown{body: template}).lines() {
		if line.code && !line.fence {
			fenced.WriteString(line.text + "\n")
		} else if strings.Contains("\n"+fenced.String(), "\n## ") {
			example = fenced.String()
			break
		} else {
			fenced.Reset()
		}
	}
	return slices.DeleteFunc(slices.Collect(splitFrontmatter(example).lines()), func(l markdownLine) bool {
		return l.code || l.blank() || l.level == 1
	})
}

// sectionForm keeps the lines that have blanks. A section that only describes itself gets blanks to suit.
func sectionForm(lines []markdownLine, output string) []string {
	var blanks []string
	var described strings.Builder
	for _, line := range lines {
		if described.WriteString(strings.ToLower(line.text) + "\n"); line.level != 2 && hasBlank(line.text) {
			blanks = append(blanks, strings.TrimRight(line.text, " \t"))
		}
	}
	heading := lines[0]
	if heading.level != 2 {
		return blanks
	}
	mentions := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(described.String(), word) })
	}
	switch progress := output == outputProgress; {
	case progress && heading.heading == "Status":
		blanks = []string{"In Progress"}
	case progress && heading.heading == tasksSection:
		task := "- [ ] <one small task>"
		if i := slices.IndexFunc(blanks, func(line string) bool { return strings.HasPrefix(line, "- [ ] ") }); i >= 0 {
			task = blanks[i]
		}
		blanks = []string{task} // decree adds a phase heading for each item of the plan
	case progress && !slices.Contains(proseSections, heading.heading):
		return nil // rslph drops it, or fills it in itself
	case blanks != nil:
	case mentions("given", "acceptance"):
		blanks = []string{"- Given <a starting state>, when <an action>, then <a result>."}
	case progress || mentions("\n- ", "\n* ", "\n1. ", "list", "requirement", "files"):
		blanks = []string{"- <one point>"}
	default:
		blanks = []string{"<two or three sentences>"}
	}
	return append([]string{"## " + heading.heading}, blanks...)
}
