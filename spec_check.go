// The rules for specs and inbox messages. An error is something that an executor would
// fail on or misread. People write specs in their own style, so all else is a warning.

package main

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
)

const severityError, severityWarning = "error", "warning"

type finding struct {
	File     string `json:"file"`
	Line     int    `json:"line"`
	Severity string `json:"severity"`
	Message  string `json:"message"`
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
	r.findings = append(r.findings, finding{r.file, line, severityError, fmt.Sprintf(format, args...)})
}

func (r *report) warn(line int, format string, args ...any) {
	r.findings = append(r.findings, finding{r.file, line, severityWarning, fmt.Sprintf(format, args...)})
}

// failWith records an error from reading or parsing the file.
func (r *report) failWith(err error) {
	line := 1
	if located, ok := errors.AsType[*fileError](err); ok {
		line, err = max(located.line, 1), located.problem
	}
	r.fail(line, "%v", err)
}

// checker holds what the rules need to know of the project.
type checker struct {
	routines     routineFiles
	placeholders map[string]bool // those of the templates that cannot be taken for ordinary text
}

func (p *project) newChecker() *checker {
	c := &checker{routines: p.routines(), placeholders: map[string]bool{}}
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
			for _, placeholder, rest := cutPlaceholder(line); placeholder != ""; _, placeholder, rest = cutPlaceholder(rest) {
				c.placeholders[placeholder] = strings.Contains(placeholder, " ") || strings.HasPrefix(placeholder, "{{")
			}
		}
	}
	return c
}

// check applies the rules for one kind of output to a file's text.
func (c *checker) check(r *report, output, text string) {
	file := splitFrontmatter(text)
	switch output {
	case outputSpecs:
		c.checkSpec(r, file)
	case outputInbox:
		c.checkMessage(r, file)
	case outputProgress:
		checkProgress(r, file)
	}
	c.checkBody(r, file, output)
	slices.SortStableFunc(r.findings, func(a, b finding) int { return a.Line - b.Line })
}

// checkFrontmatter returns the fields, and false if they cannot be read.
func (c *checker) checkFrontmatter(r *report, file markdown) (*yamlNode, bool) {
	fields, err := file.fields(r.file)
	switch {
	case err != nil:
		r.failWith(err)
		return nil, false
	case !fields.isNull() && fields.kind != yamlMapping:
		r.fail(fields.line, `the frontmatter must be "key: value" lines, with a space after each colon`)
		return nil, false
	}
	if late := splitFrontmatter(strings.TrimLeft(file.body, " \t\n")); fields == nil && strings.Contains(late.frontmatter, "\nroutine:") {
		r.fail(1, "the frontmatter does not start on the first line, so an executor misses it; remove what comes before it")
		return nil, false
	}
	switch routine := fields.get("routine"); {
	case routine.isNull():
	case routine.kind != yamlScalar:
		r.fail(routine.line, "routine must be one name, not a list or map")
	case len(c.routines) > 0 && !c.routines.has(routine.text):
		names := c.routines.names()
		r.fail(routine.line, "unknown routine %.60q%s; %s has: %s", routine.text, didYouMean(routine.text, names), routinesDir, strings.Join(names, ", "))
	}
	return fields, true
}

func (c *checker) checkSpec(r *report, file markdown) {
	name := path.Base(strings.ReplaceAll(r.file, `\`, "/"))
	stem, hasSuffix := cutSuffixFold(name, specSuffix)
	if number := leadingDigits(stem); !hasSuffix {
		r.warn(1, "an executor passes over a name that does not end in %s; rename it if it is a spec", specSuffix)
	} else if number == "" || !strings.HasPrefix(stem[len(number):], "-") || len(stem) == len(number)+1 {
		r.warn(1, "the name should be NN-descriptive-name%s, since the number sets the order", specSuffix)
	}
	if fields, ok := c.checkFrontmatter(r, file); ok && fields.get("routine").isNull() {
		r.warn(1, "no routine in the frontmatter, so the executor chooses one; add \"routine: NAME\"")
	}
	if strings.TrimSpace(file.body) == "" {
		r.fail(1, "the spec is empty; write it or delete it")
	} else if file.title() == "" {
		r.warn(file.bodyLine, "no title; start with a \"# \" heading")
	}
}

func (c *checker) checkMessage(r *report, file markdown) {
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
func (c *checker) checkBody(r *report, file markdown, output string) {
	var open markdownLine // a heading with nothing under it yet
	closeSection := func(level int) {
		if open.level > 1 && level <= open.level && output != outputProgress {
			r.warn(open.number, "the section %.60q is empty; fill it in or remove it", open.heading)
		}
	}
	openFence := 0
	for line := range file.lines() {
		if line.fence && openFence == 0 {
			openFence = line.number
		} else if line.fence {
			openFence = 0
		}
		if line.blank() {
			continue
		}
		if line.level > 0 {
			closeSection(line.level)
		}
		open = line
		if placeholder := c.placeholderIn(line); placeholder != "" {
			r.warn(line.number, "the placeholder %.60q was left in; replace it", placeholder)
		}
	}
	if closeSection(1); openFence > 0 {
		r.warn(openFence, "this code fence is never closed, so the rest of the file reads as code; close it")
	}
}

// placeholderIn finds a blank from a template, or a line that is nothing but a blank.
func (c *checker) placeholderIn(line markdownLine) string {
	if line.code {
		return ""
	}
	_, text := cutListMarker(strings.TrimSpace(line.text))
	if _, text = cutCheckbox(text); line.level > 0 {
		text = line.heading
	}
	if text == "TODO" || text == "TBD" || text == "..." {
		return text
	}
	for _, placeholder, rest := cutPlaceholder(text); placeholder != ""; _, placeholder, rest = cutPlaceholder(rest) {
		isTag := placeholder[0] == '<' && !strings.Contains(placeholder, " ") && line.level == 0
		if c.placeholders[placeholder] || placeholder == text && !isTag {
			return placeholder
		}
	}
	return ""
}

// numberClashes maps each spec to an earlier one with the same number.
func (f specFolder) numberClashes() map[string]string {
	clashes := map[string]string{}
	for i := 1; i < len(f.specs); i++ {
		if number := leadingDigits(f.specs[i]); number != "" && compareNumbers(number, leadingDigits(f.specs[i-1])) == 0 {
			clashes[f.specs[i]] = f.specs[i-1]
		}
	}
	return clashes
}
