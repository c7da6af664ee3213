// Making a file from what the user has settled and what decree knows: where the code is, the commit to follow, and
// the project's commands. Each line of decree's says only what was seen in the tree or its history.

package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// composeSpec writes a spec or a task.
func composeSpec(j job, part planPart) string {
	own := filesOfText(j, part)
	files := slices.Clone(part.Files)
	if part.Files == nil {
		for _, file := range offeredFiles(j, part, own) {
			if len(own.paths) == 0 || file.isNamed {
				files = append(files, partFile{Path: file.Path, Mark: maybeMark, Note: file.Note})
			}
		}
	}
	sure := pathsOf(part.Files)
	for _, named := range own.paths {
		sure = append(sure, named.name())
	}
	l := layOut(j.template, part)
	for _, paragraph := range todaysCode(j, part, sure) {
		l.section("Current Behavior", roleCurrent).addBlock(paragraph)
	}
	for _, file := range files {
		l.section("Files to Change", roleFiles).addMessage(file.item())
	}
	for _, criterion := range part.Criteria {
		l.section("Acceptance Criteria", roleCriteria).addMessage(criterion)
	}
	for _, command := range commandItems(j) {
		l.section("Verification", roleVerification).addMessage(command)
	}
	return asTyped(l.String()) + "\n"
}

// todaysCode points to the place that is likeliest to change, if its file is sure, and names the commit to follow.
func todaysCode(j job, part planPart, sure []string) (paragraphs []string) {
	const sureChance = 0.9
	code := j.codeFor(part.text())
	if len(code.files) == 0 {
		return nil
	}
	if sure == nil && code.files[0].chance >= sureChance {
		sure = []string{code.files[0].Path}
	}
	for _, file := range code.files[:min(len(code.files), leadingFiles)] {
		if paragraphs == nil && file.place.name != "" && slices.Contains(sure, file.Path) {
			paragraphs = []string{fmt.Sprintf("The closest code is `%s`, at `%s:%d`.", file.place.name, file.Path,
				file.place.line+1)}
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

// withMessage adds a message to a draft that was not made from the plan's parts, or has been edited since.
func withMessage(d document, kind *output, message string) document {
	message = asTyped(message)
	switch phases := phasesOf(d.text); {
	case kind.single && phases != nil:
		return withItem(d, readDocument(phases[len(phases)-1]).title(), asOneLine(message))
	case kind.single:
		return withItem(d, tasksSection, asOneLine(message))
	case isPlainLine(message):
		return withItem(d, headingFor(d, roleRequirements, "Requirements"), message)
	}
	return withBlock(d, headingFor(d, roleRequirements, "Requirements"), closedMarkdown(message))
}

// asOneLine fits a sentence or a block to a progress file, which has only lines.
func asOneLine(text string) string {
	if blocks := bodyOnly(text).blocks(); len(blocks) == 1 && blocks[0].wraps() {
		return blocks[0].content
	}
	return "`" + oneLine(strings.NewReplacer("`", "", "~~~", "").Replace(text)) + "`"
}

// tasksIn returns the sentences of a message, but for those under a heading such as Out of Scope.
func tasksIn(message string) (tasks []string) {
	for _, piece := range cutUp(message).pieces {
		if role := roleOfSection(piece.heading()); role == roleOwn || role == roleOverview || role == roleRequirements {
			tasks = append(tasks, asOneLine(piece.text))
		}
	}
	if tasks == nil {
		return []string{titleOf(message)}
	}
	return tasks
}

// composeProgress gives each task a check where the template asks for one, and the user has said what it is.
func composeProgress(j job, parts []planPart) string {
	var analysis, phases, testing strings.Builder
	commands := commandItems(j)
	for i, part := range parts {
		for _, message := range part.Messages {
			for _, piece := range cutUp(message).pieces {
				analysis.WriteString("- " + enclosed("", piece.heading(), ": ") + asOneLine(piece.text) + "\n")
			}
		}
		likely := strings.Join(pathsOf(likelyFiles(j, part)), "`, `")
		analysis.WriteString(enclosed("- The likeliest files are `", likely, "`.\n"))
		fmt.Fprintf(&phases, "\n### Phase %d: %s\n\n", i+1, strings.ReplaceAll(part.title(), "`", ""))
		done, check := oneLine(strings.Join(part.Criteria, " ")), ""
		if strings.Contains(j.template.text, "(verify: ") {
			check = fmt.Sprintf(" (verify: %s, done: %s)", cmp.Or(strings.Join(commands, " and "), "try it"),
				cmp.Or(done, "it does what the task says"))
		}
		for _, task := range part.Tasks {
			phases.WriteString("- [ ] " + oneLine(task) + check + "\n")
		}
		testing.WriteString(enclosed("- ", done, "\n"))
	}
	testing.WriteString(enclosed("- Run ", strings.Join(commands, ", "), ".\n"))
	title := strings.ReplaceAll(parts[0].title(), "`", "")
	return printable("# Progress: " + title + "\n\n## Status\n\nIn Progress\n\n## Analysis\n\n" + analysis.String() +
		"\n## Tasks\n" + phases.String() + enclosedLines("\n## Testing Strategy\n\n", testing.String()))
}
