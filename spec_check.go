// The rules for specs and inbox messages. An error is something that an executor would
// fail on or misread. People write specs in their own style, so all else is a warning.

package main

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const severityError, severityWarning = "error", "warning"

type finding struct {
	File     string `json:"file"`
	Line     int    `json:"line"`
	Severity string `json:"severity"`
	Message  string `json:"message"`

	path      string // the listed path that it is about, if any
	annotated string // the file that an annotation goes on, if not File
	isFirm    bool   // it stays an error in a file that no longer runs
}

func (f finding) isError() bool { return f.Severity == severityError }

func (f finding) String() string {
	if f.isError() {
		return fmt.Sprintf("%s:%d: %s", f.File, f.Line, f.Message)
	}
	return fmt.Sprintf("%s:%d: warning: %s", f.File, f.Line, f.Message)
}

// report collects the findings for one file.
type report struct {
	file     string
	findings []finding
}

func (r *report) fail(line int, format string, args ...any) {
	r.findings = append(r.findings,
		finding{File: r.file, Line: line, Severity: severityError, Message: fmt.Sprintf(format, args...)})
}

func (r *report) warn(line int, format string, args ...any) {
	r.findings = append(r.findings,
		finding{File: r.file, Line: line, Severity: severityWarning, Message: fmt.Sprintf(format, args...)})
}

// failWith records an error from reading or parsing the file.
func (r *report) failWith(err error) {
	line := 1
	if located, ok := errors.AsType[*fileError](err); ok {
		line, err = max(located.line, 1), located.problem
	}
	r.fail(line, "%v", err)
}

// soften makes warnings of the findings.
func (r *report) soften() {
	for i, f := range r.findings {
		if !f.isFirm {
			r.findings[i].Severity = severityWarning
		}
	}
}

func (r *report) sort() {
	slices.SortStableFunc(r.findings, func(a, b finding) int { return a.Line - b.Line })
}

// checker holds what the rules need to know of the project.
type checker struct {
	routines     routineFiles
	migrations   bool            // the executor's later layout, where any name runs and the routine is optional
	placeholders map[string]bool // those of the templates that cannot be taken for ordinary text
}

func newChecker(p *project) *checker {
	c := &checker{routines: readRoutines(p), migrations: specsDirOf(p) == migrationsDir,
		placeholders: map[string]bool{}}
	var templates []string
	for _, name := range builtinPlans {
		templates = append(templates, builtinText(name))
	}
	for _, file := range p.listByExtension(plansDir, ".md") {
		text, _ := p.read(plansDir+"/"+file, maxTextSize) // planning reports a broken template
		templates = append(templates, text)
	}
	for _, text := range templates {
		for line := range strings.Lines(text) {
			for blank, rest := cutPlaceholder(line); blank != ""; blank, rest = cutPlaceholder(rest) {
				c.placeholders[blank] = strings.Contains(blank, " ") || strings.HasPrefix(blank, "{{")
			}
		}
	}
	return c
}

// check applies the rules for one kind of output to a file's text.
func (c *checker) check(r *report, kind *output, file document) {
	kind.rules(c, r, file)
	c.checkBody(r, file, kind)
	checkConflicts(r, file)
	r.sort()
}

// checkFrontmatter returns the fields, and false if they cannot be read.
func (c *checker) checkFrontmatter(r *report, file document) (*yamlNode, bool) {
	fields := file.fields
	if file.fault != nil {
		r.failWith(file.fault)
		return nil, false
	}
	if fields == nil && readDocument(strings.TrimLeft(file.body, " \t\n")).value("routine") != nil {
		r.fail(1, "the frontmatter does not start on the first line, so an executor misses it; remove what "+
			"comes before it")
		return nil, false
	}
	switch routine := fields.get("routine"); {
	case routine.isNull():
	case routine.kind != yamlScalar:
		r.fail(routine.line, "routine must be one name, not a list or map")
	case len(c.routines) > 0 && !c.routines.has(routine.text):
		names := c.routines.names()
		r.fail(routine.line, "unknown routine %.60q%s; %s has: %s", routine.text, didYouMean(routine.text, names),
			routinesDir, strings.Join(names, ", "))
	}
	return fields, true
}

func (c *checker) checkSpec(r *report, file document) {
	name := path.Base(strings.ReplaceAll(r.file, `\`, "/"))
	stem, hasSuffix := cutSuffixFold(name, specSuffix)
	if number := leadingDigits(stem); !hasSuffix && !c.migrations {
		r.warn(1, "an executor passes over a name that does not end in %s; rename it if it is a spec", specSuffix)
	} else if number == "" || !strings.HasPrefix(stem[len(number):], "-") || len(stem) == len(number)+1 {
		r.warn(1, "the name should be NN-descriptive-name%s, since the number sets the order", specSuffix)
	}
	if fields, ok := c.checkFrontmatter(r, file); ok && fields.get("routine").isNull() && !c.migrations {
		r.warn(1, "no routine in the frontmatter, so the executor chooses one; add \"routine: NAME\"")
	}
	if strings.TrimSpace(file.body) == "" {
		r.fail(1, "the spec is empty; write it or delete it")
	} else if file.title() == "" {
		r.warn(file.bodyLine(), "no title; start with a \"# \" heading")
	}
}

func (c *checker) checkMessage(r *report, file document) {
	fields, _ := c.checkFrontmatter(r, file)
	if kind := fields.get("type"); !kind.isNull() && kind.text != "task" && kind.text != "spec" {
		r.fail(kind.line, "unknown type %.40q; use task", kind.text)
	}
	// The executor's own message for a spec has no body: it names the spec.
	if strings.TrimSpace(file.body) == "" && fields.get("type").scalar() != "spec" {
		r.fail(1, "the message has no task; write it or delete the file")
	}
}

// checkBody finds empty sections, open fences and placeholders that were left in.
func (c *checker) checkBody(r *report, file document, kind *output) {
	var open markdownLine // a heading with nothing under it yet
	closeSection := func(level int) {
		if open.level > 1 && level <= open.level && !kind.single {
			r.warn(open.number, "the section %.60q is empty; fill it in or remove it", open.heading)
		}
	}
	openFence := 0
	for line := range file.lines() {
		if !line.leavesFenceOpen(openFence > 0) {
			openFence = 0
		} else if !line.continues {
			openFence = line.number
		}
		if line.blank() {
			continue
		}
		if line.level > 0 {
			closeSection(line.level)
		}
		if !line.continues {
			open = line
		}
		if line.noBreak && !kind.single {
			r.warn(line.number, "a no-break space (U+00A0) stands in this line's marker, so other tools read it as "+
				"plain text; retype it as a plain space")
		}
		if placeholder := c.placeholderIn(line); placeholder != "" {
			r.warn(line.number, "the placeholder %.60q was left in; replace it", placeholder)
		}
	}
	closeSection(1)
	if openFence > 0 {
		r.warn(openFence, "this code fence is never closed, so the rest of the file reads as code; close it")
	}
}

// placeholderIn finds a blank from a template, or a line that is nothing but a blank.
func (c *checker) placeholderIn(line markdownLine) string {
	if line.code {
		return ""
	}
	text := line.content
	if mark := undecidedMark(text); mark != "" {
		return mark
	}
	for placeholder, rest := cutPlaceholder(text); placeholder != ""; placeholder, rest = cutPlaceholder(rest) {
		isTag := placeholder[0] == '<' && !strings.Contains(placeholder, " ") && line.level == 0
		opensLine := strings.HasPrefix(strings.TrimLeft(text, "*_"), placeholder) && strings.Contains(placeholder, " ")
		fillsLine := placeholder == text && !isTag
		if c.placeholders[placeholder] || fillsLine || opensLine && !strings.ContainsAny(placeholder, ":,") {
			return placeholder
		}
	}
	return ""
}

// undecided matches the marks with which people and planners leave something open. Inside a sentence, TODO is as
// likely to be the subject, as in "Remove the TODO comment".
var undecided = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(\[NEEDS CLARIFICATION.*|\[FEATURE NAME\]|\bTBD\b)|` +
		`^[(\[]?((?i:TODO|FIXME|TBD))(?:$| *[:(—–)\]]| - )|(?:^|: |\[|\()(TODO|FIXME)\b`)
})

func undecidedMark(text string) string {
	if text == "..." {
		return text
	}
	mayBeThere := func(mark string) bool { return hasPrefixFold(text, mark) || strings.Contains(text, mark) }
	if !slices.ContainsFunc([]string{"TODO", "FIXME", "TBD", "["}, mayBeThere) {
		return ""
	}
	prose := strings.Trim(strings.ReplaceAll(withoutCodeSpans(text), "*", ""), "_. ")
	return strings.Join(append(undecided().FindStringSubmatch(prose), "")[1:], "")
}

// checkConflicts finds what a merge has left behind, in the frontmatter too.
func checkConflicts(r *report, file document) {
	if !strings.Contains(file.text, "<<<<<<<") && !strings.Contains(file.text, ">>>>>>>") {
		return
	}
	open := false
	for line := range bodyOnly(file.text).lines() {
		marker, _, _ := strings.Cut(line.text, " ")
		if !line.code && (marker == "<<<<<<<" || marker == ">>>>>>>" && !open) {
			r.fail(line.number, "a merge conflict is marked here; resolve it, and remove the markers")
			r.findings[len(r.findings)-1].isFirm = true
		}
		open = marker == "<<<<<<<" || open && marker != ">>>>>>>"
	}
}
