// The form of a template: the lines of a finished file, with <blanks> where a model writes.

package main

import (
	"slices"
	"strings"
)

// templateForm takes the example in a template's code fence or, failing that, the template
// itself. It starts with a title, and each section has a blank to fill.
func templateForm(template planTemplate) []string {
	lines := formLines(template.text)
	hasSection := func(name string) bool {
		return slices.ContainsFunc(lines, func(l markdownLine) bool { return l.level == 2 && (name == "" || l.heading == name) })
	}
	if !hasSection("") || template.output == outputProgress && !hasSection(tasksSection) {
		lines = formLines(splitFrontmatter(builtinText(builtinFor(template.output))).body)
	}
	form := []string{"# <title>"}
	if template.output == outputProgress {
		form[0] = "# Progress: <name>"
	}
	for start, end := 0, 0; start < len(lines); start = end {
		for end++; end < len(lines) && lines[end].level != 2; {
			end++
		}
		form = append(form, sectionForm(lines[start:end], template.output)...)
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

func hasBlank(line string) bool {
	_, placeholder, _ := cutPlaceholder(line)
	return placeholder != ""
}

// sectionForm keeps the lines that have blanks. A section that only describes itself gets blanks to suit.
func sectionForm(lines []markdownLine, output string) []string {
	var blanks []string
	described := ""
	for _, line := range lines {
		if described += strings.ToLower(line.text) + "\n"; line.level != 2 && hasBlank(line.text) {
			blanks = append(blanks, strings.TrimRight(line.text, " \t"))
		}
	}
	heading := lines[0]
	if heading.level != 2 {
		return blanks
	}
	mentions := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(described, word) })
	}
	switch progress := output == outputProgress; {
	case progress && heading.heading == "Status":
		blanks = []string{"In Progress"}
	case progress && heading.heading == tasksSection:
		task := "- [ ] <task>"
		if i := slices.IndexFunc(blanks, func(line string) bool { return strings.HasPrefix(line, "- [ ] ") }); i >= 0 {
			task = blanks[i]
		}
		blanks = []string{phaseLine, task}
	case progress && !slices.Contains(proseSections, heading.heading):
		return nil // rslph drops it, or fills it in itself
	case blanks != nil:
	case mentions("given", "acceptance"):
		blanks = []string{"- Given <state>, when <action>, then <result>."}
	case progress || mentions("\n- ", "\n* ", "\n1. ", "list", "requirement", "files"):
		blanks = []string{"- <item>"}
	default:
		blanks = []string{"<text>"}
	}
	return append([]string{"## " + heading.heading}, blanks...)
}

// phaseLine stands, with the task line after it, for one phase for each item of the plan.
const phaseLine = "### <phase>"
