// The rules for progress.md. rslph build parses the file and writes it back from what it
// parsed, so whatever it does not understand is lost. A lost or altered task is an error.

package main

import (
	"slices"
	"strings"
)

const (
	tasksSection     = "Tasks"
	completedSection = "Completed This Iteration"
	doneMarker       = "RALPH_DONE"
)

var (
	proseSections    = []string{"Status", "Analysis", "Testing Strategy"}
	progressSections = append([]string{tasksSection, completedSection, "Recent Attempts", "Iteration Log"},
		proseSections...)
)

// progressReader follows the file as rslph would.
type progressReader struct {
	*report
	section             string
	titleLine, doneLine int
	hasStatus, inPhase  bool
	tasks, openTasks    int
	unphased            []int // lines of tasks ahead of the first phase
	preambleSeen        bool
	inTable             bool
}

func checkProgress(_ *checker, r *report, file document) {
	p := &progressReader{report: r}
	if file.head() != "" || file.fault != nil {
		r.fail(1, "rslph reads frontmatter as headings and text; remove it")
	}
	for line := range file.lines() {
		if line.noBreak {
			r.fail(line.number, "a no-break space (U+00A0) is in this line's marker, so rslph loses the line; "+
				"retype it as a plain space")
		}
		switch {
		case line.blank():
		case line.code:
			p.readCode(line)
		case line.level > 0:
			p.readHeading(line)
		default:
			p.readText(line)
		}
	}
	p.finish()
}

func (p *progressReader) readCode(line markdownLine) {
	_, item := cutListMarker(line.content)
	box, _ := cutCheckbox(item)
	switch {
	case line.fence && p.titleLine == 0 && p.section == "" && !p.preambleSeen:
		p.preambleSeen = true
		p.fail(line.number, "the plan is inside a code fence, so rslph reads none of it; remove the fence")
	case box != "" && p.section == tasksSection:
		p.fail(line.number, "this task is inside a code fence, or indented as code, so it is lost; move it out")
	}
}

func (p *progressReader) readHeading(line markdownLine) {
	p.checkInline(line.number, line.heading, false)
	switch {
	case line.level == 1 && p.titleLine > 0:
		p.warn(line.number, "this heading replaces the plan's name from line %d; keep one \"# \" heading", p.titleLine)
	case line.level == 1:
		p.titleLine = line.number
	case line.level == 2:
		p.section = line.heading
		if meant := nearestName(line.heading, progressSections); meant == "" {
			p.warn(line.number, "rslph drops the section %.60q; move what the builder needs into Analysis or a task",
				line.heading)
		} else if meant != line.heading {
			p.warn(line.number, "rslph drops the section %.60q; name it exactly %q", line.heading, meant)
		}
	case p.section == tasksSection && line.level == 3:
		p.inPhase = true
	case p.section == tasksSection:
		p.warn(line.number, "a heading below ### splits its phase in two; use ### or remove it")
	case slices.Contains(proseSections, p.section):
		p.warn(line.number, "a sub-heading discards the text before it in %s; use a bullet instead", p.section)
	}
}

func (p *progressReader) readText(line markdownLine) {
	nested := line.depth > 1 || line.depth == 1 && line.marker == ""
	switch {
	case line.box != "":
		p.readTask(line.number, line.box, line.content, nested)
	case p.section == tasksSection:
		p.readTasksText(line, nested)
	case p.section == "" && !p.preambleSeen:
		p.preambleSeen = true
		p.warn(line.number, "text outside a \"## \" section is dropped; move it into Analysis")
	case slices.Contains(proseSections, p.section):
		p.readProse(line)
	}
}

func (p *progressReader) readTask(number int, box, task string, nested bool) {
	switch {
	case p.section == completedSection:
	case p.section != tasksSection:
		p.fail(number, "this task is lost, since it is not under \"## Tasks\"; move it there, or make it a "+
			"plain bullet")
	case nested:
		p.fail(number, "a nested checkbox erases its parent task; unindent it")
	case task == "":
		p.fail(number, "the task has no text; write it or remove it")
	default:
		p.tasks++
		if box == "[ ]" {
			p.openTasks++
		}
		if !p.inPhase {
			p.unphased = append(p.unphased, number)
		}
		p.checkInline(number, task, true)
	}
}

// readTasksText checks a line under Tasks that is not a task.
func (p *progressReader) readTasksText(line markdownLine, nested bool) {
	number, bullet, text := line.number, line.marker != "", line.content
	switch {
	case nested && bullet:
		p.fail(number, "a nested bullet is joined to its task's text; move it onto that line, or make it a task")
	case nested:
		p.fail(number, "a wrapped line is joined to its task with no space; keep each task on one line")
	case bullet || strings.HasPrefix(strings.TrimLeft(text, "-*"), "[ ]"):
		p.fail(number, "this is not a task, so it is lost; start it with \"- [ ] \"")
	case !line.continues:
		p.warn(number, "text under Tasks is dropped unless it is a task; move it into a task or Analysis")
	}
}

func (p *progressReader) readProse(line markdownLine) {
	number, text := line.number, line.content
	if p.section == "Status" {
		p.hasStatus = true
		if strings.Contains(text, doneMarker) {
			p.doneLine = number
		}
	}
	wasTable := p.inTable
	p.inTable = line.kind == rowBlock
	if !p.inTable {
		p.checkInline(number, text, line.depth > 0)
	} else if !wasTable {
		p.warn(number, "a table in %s is lost; use bullets", p.section)
	}
}

func (p *progressReader) checkInline(number int, text string, inItem bool) {
	outside := withoutCodeSpans(text)
	if outside != text && !inItem {
		p.warn(number, "inline code is deleted outside list items; make this a bullet, or remove the backticks")
	}
	if strings.Contains(outside, "](") {
		p.warn(number, "a link's target is lost; write the address as text")
	}
	for _, tag := range strings.Split(outside, "<")[1:] {
		if end := strings.IndexByte(tag, '>'); end > 0 && isYAMLWord(strings.TrimPrefix(tag, "/")[:1]) &&
			leadingDigits(tag) == "" {
			p.warn(number, "%.40q is taken for an HTML tag and lost; put it in backticks within a bullet",
				"<"+tag[:end+1])
			return
		}
	}
}

func (p *progressReader) finish() {
	for _, number := range p.unphased {
		if p.inPhase {
			p.warn(number, "this task joins the first phase; put a \"### \" heading above it")
		} else {
			p.fail(number, "with no \"### \" phase heading, this task is lost; add one above it")
		}
	}
	if p.tasks == 0 {
		p.fail(1, "no tasks; add \"## Tasks\", a \"### \" phase heading and \"- [ ] \" items")
	}
	if p.doneLine > 0 && p.openTasks > 0 {
		p.fail(p.doneLine, "%s in Status stops the build with tasks still open; remove it", doneMarker)
	}
	if p.titleLine == 0 {
		p.warn(1, "no name; start with \"# Progress: NAME\"")
	}
	if !p.hasStatus {
		p.warn(1, "no status; add \"## Status\" and \"In Progress\"")
	}
}

// countTasks counts the checkboxes under Tasks.
func countTasks(file document) (done, total int) {
	section := ""
	for line := range file.lines() {
		if line.level == 2 {
			section = line.heading
		}
		if section != tasksSection || line.box == "" {
			continue
		}
		total++
		if line.box != "[ ]" {
			done++
		}
	}
	return done, total
}

// phasesOf returns the text of each phase in a progress file.
func phasesOf(text string) []string {
	var phases []string
	section, inPhase := "", false
	for line := range bodyOnly(text).lines() {
		if line.level == 2 {
			section, inPhase = line.heading, false
		}
		if line.level == 3 && section == tasksSection {
			phases, inPhase = append(phases, ""), true
		}
		if inPhase {
			phases[len(phases)-1] += line.text + "\n"
		}
	}
	return phases
}

// looksLikeProgress asks for more than a Tasks section, which many plans have.
func looksLikeProgress(file document) bool {
	names := file.sectionNames()
	known := slices.DeleteFunc(slices.Clone(names),
		func(name string) bool { return !slices.Contains(progressSections, name) })
	return strings.HasPrefix(file.title(), "Progress:") ||
		slices.Contains(known, tasksSection) && 2*len(known) > max(len(names), 2)
}
