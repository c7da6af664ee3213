// Making a file from what the user has settled and what decree knows: the code as it is, the commit to follow, and
// the project's commands. Each line of decree's says only what was seen in the tree or its history.

package main

import (
	"cmp"
	"fmt"
	"path"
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
			form = append(form, formSection{heading: b.content, level: b.first.level, role: roleOf(b.content)})
			if isFilesHeading(b.content) {
				form[last+1].role = roleFiles
			}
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

// likelyFile is a file that the change may need, and why decree thinks so.
type likelyFile struct{ path, reason string }

func pathsOf(files []likelyFile) (paths []string) {
	for _, file := range files {
		paths = append(paths, file.path)
	}
	return paths
}

func reasonFor(files []likelyFile, name string) string {
	if i := slices.Index(pathsOf(files), name); i >= 0 {
		return files[i].reason
	}
	return ""
}

// likelyFiles returns the map's best files, each with its tests, and then what usually changes with the first.
func likelyFiles(j job, part planPart) (files []likelyFile) {
	const most, leastChance = 8, 0.05
	code := j.codeFor(part.text())
	add := func(name, reason string) {
		if len(files) < most && !slices.Contains(pathsOf(files), name) {
			files = append(files, likelyFile{path: name, reason: reason})
		}
	}
	if code.sibling.folder != "" {
		add(code.sibling.folder, "The latest of its kind were added here.")
	}
	for _, name := range code.sibling.alsoChanged {
		add(name, "It changed when those were added.")
	}
	for i, file := range code.files[:min(len(code.files), leadingFiles)] {
		if i > 0 && file.chance < leastChance {
			continue
		}
		add(file.Path, enclosed("See `", file.place.name, fmt.Sprintf("` (line %d).", file.place.line+1)))
		if len(file.tests) > 0 && (i == 0 || file.chance >= 4*leastChance) {
			add(file.tests[0], "It tests `"+path.Base(file.Path)+"`.")
		}
	}
	for _, c := range code.companions {
		if 3*c.together >= c.outOf {
			add(c.path, fmt.Sprintf("It changed in %d of the last %d commits to `%s`.", c.together, c.outOf,
				path.Base(code.files[0].Path)))
		}
	}
	return files
}

// filesNamedIn returns the files of the project that a text gives by their paths.
func filesNamedIn(j job, text string) (names []string) {
	for _, mentioned := range pathsMentioned(text) {
		name := mentioned.name()
		if j.mapSize > 0 && j.tree().lists(name) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// typedPaths splits what the user typed into paths, unless it is one path with spaces.
func typedPaths(p *project, lines []string) (names []string) {
	for _, line := range lines {
		words := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" ,`", r) })
		if p.exists(line) {
			words = []string{line}
		}
		names = append(names, without(words, names)...)
	}
	return names
}

func fileItems(j job, part planPart) (items []string) {
	likely := likelyFiles(j, part)
	for _, name := range slices.Concat(part.Required, without(pathsOf(likely), part.Required)) {
		mark := maybeMark
		if slices.Contains(part.Required, name) {
			mark = noMark
		}
		if !j.project.exists(name) {
			mark = newMark
		}
		items = append(items, "`"+name+"`"+enclosed(" ", string(mark), "")+enclosed(": ", reasonFor(likely, name), ""))
	}
	return items
}

// todaysCode quotes the place that is likeliest to change, if its file is sure, and names the commit to follow.
func todaysCode(j job, part planPart) (paragraphs []string) {
	const sureChance = 0.9
	code := j.codeFor(part.text())
	if len(code.files) == 0 {
		return nil
	}
	sure := part.Required
	if sure == nil && code.files[0].chance >= sureChance {
		sure = []string{code.files[0].Path}
	}
	for _, place := range code.declarations().places {
		if paragraphs == nil && slices.Contains(sure, place.path) {
			paragraphs = []string{fmt.Sprintf("From `%s`, line %d:", place.path, place.firstLine),
				fenced("", strings.Join(place.lines, "\n"))}
		}
	}
	if len(code.precedents) > 0 && code.precedents[0].overlap >= leastOverlap {
		paragraphs = append(paragraphs, "The closest past commit is "+code.precedents[0].title()+".")
	}
	return paragraphs
}

func commandItems(j job) (items []string) {
	if j.mapSize == 0 {
		return nil
	}
	for _, command := range j.tree().commands() {
		items = append(items, "`"+command.text+"`")
	}
	return items
}

// asItemText indents the further lines of a code block, so that they stay in their list item.
func asItemText(sentence string) string { return strings.ReplaceAll(sentence, "\n", "\n  ") }

// list writes items with the marker of the section's own list, such as a number or a box.
func (s formSection) list(items []string) string {
	text, pattern := "", cmp.Or(s.item, "- x")
	for _, item := range items {
		if isOneLine(item) {
			text, pattern = text+itemOpening(pattern)+item+"\n", nextItem(pattern)
		} else {
			text += "- " + asItemText(item) + "\n"
		}
	}
	return text
}

// composeSpec writes a spec or a task. A section with nothing to say is left out, unless it is the template's own.
func composeSpec(j job, part planPart, form []formSection) string {
	form, bodies := slices.Clone(form), map[int]string{}
	// place returns the first section that has one of the roles. If there is none, it adds one under heading.
	place := func(heading string, roles ...sectionRole) int {
		for _, role := range roles {
			if i := slices.IndexFunc(form, func(s formSection) bool { return s.role == role }); i >= 0 {
				return i
			}
		}
		form = append(form, formSection{heading: heading, level: 2, role: roles[0]})
		return len(form) - 1
	}
	addItems := func(items []string, heading string, roles ...sectionRole) {
		if i := place(heading, roles...); items != nil {
			bodies[i] += form[i].list(items)
		}
	}
	takesSentences := func(s formSection) bool { return s.role == roleRequirements || s.role == roleOverview }
	if !slices.ContainsFunc(form, takesSentences) {
		form = slices.Insert(form, 0, formSection{heading: "Requirements", level: 2, role: roleRequirements})
	}
	addItems(part.Sentences, "Requirements", roleRequirements, roleOverview)
	if paragraphs := todaysCode(j, part); paragraphs != nil {
		bodies[place("Current Behavior", roleCurrent)] = strings.Join(paragraphs, "\n\n") + "\n"
	}
	addItems(fileItems(j, part), "Files to Change", roleFiles)
	addItems(part.Criteria, "Acceptance Criteria", roleCriteria)
	addItems(commandItems(j), "Verification", roleVerification)
	text := "# " + part.title() + "\n"
	for i, section := range form {
		if section.role == roleOwn && !section.hasParts {
			bodies[i] = cmp.Or(section.list(part.Sections[section.heading]), "The request does not settle this.\n")
		}
		if bodies[i] != "" || section.hasParts {
			text += "\n" + strings.Repeat("#", section.level) + " " + section.heading + "\n"
			text += enclosedLines("\n", bodies[i])
		}
	}
	return printable(text)
}

// asOneLine fits a sentence or a block of code to a progress file, which has only lines.
func asOneLine(sentence string) string {
	if isOneLine(sentence) {
		return sentence
	}
	return "`" + oneLine(strings.NewReplacer("`", "", "~~~", "").Replace(sentence)) + "`"
}

// composeProgress gives each task a check where the template asks for one, and the user has said what it is.
func composeProgress(j job, parts []planPart, tasks [][]string) string {
	var analysis, phases, testing string
	commands := commandItems(j)
	for i, part := range parts {
		for _, sentence := range part.Sentences {
			analysis += "- " + asOneLine(sentence) + "\n"
		}
		analysis += enclosed("- The likeliest files are `", strings.Join(pathsOf(likelyFiles(j, part)), "`, `"), "`.\n")
		phases += fmt.Sprintf("\n### Phase %d: %s\n\n", i+1, strings.ReplaceAll(part.title(), "`", ""))
		done, check := strings.Join(part.Criteria, " "), ""
		if strings.Contains(j.template.text, "(verify: ") {
			check = fmt.Sprintf(" (verify: %s, done: %s)", cmp.Or(strings.Join(commands, " and "), "try it"),
				cmp.Or(done, "it does what the task says"))
		}
		for _, task := range tasks[i] {
			phases += "- [ ] " + asOneLine(task) + check + "\n"
		}
		testing += enclosed("- ", done, "\n")
	}
	testing += enclosed("- Run ", strings.Join(commands, ", "), ".\n")
	title := strings.ReplaceAll(parts[0].title(), "`", "")
	return printable("# Progress: " + title + "\n\n## Status\n\nIn Progress\n\n## Analysis\n\n" + analysis +
		"\n## Tasks\n" + phases + enclosedLines("\n## Testing Strategy\n\n", testing))
}
