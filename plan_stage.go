// The one way from drafts to disk: finish, name, check, show, approve, write. decree chooses
// every name, number and frontmatter, so no text of an AI's becomes a path.

package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
)

type stage struct {
	console    *console
	job        job
	yes, force bool
	preview    *os.File // where the files are shown
}

type stagedFile struct {
	name, text string
	old        string // the text that it revises, or ""
	done       bool   // it is on disk already, as after a run that was cut short
}

func (st *stage) shape() replyShape { return st.job.goal.shape(st.job) }

func (st *stage) name(drafts []draft) []stagedFile { return st.job.goal.place(st.job, drafts) }

// finish gives each draft its final text, without the secrets in what the user has said.
func (st *stage) finish(drafts []draft, said string) ([]draft, error) {
	drafts, err := st.job.goal.finish(st.job, drafts, said)
	st.redact(drafts, findCredentials(said))
	return drafts, err
}

func (st *stage) redact(drafts []draft, secrets []string) {
	for i, d := range drafts {
		if text := redacted(d.text, secrets); text != d.text {
			drafts[i].document = readDocument(text)
			st.console.notify("decree: a secret was in the result, and is now REDACTED")
		}
	}
}

// refusesLoss is an error for a revised spec that lacks a section, where nobody will be asked about the diff.
func (st *stage) refusesLoss(drafts []draft) error {
	if drafts[0].lost != nil && st.yes && st.force {
		return fmt.Errorf("the reply lacks the section %.60q, as if it was cut off", drafts[0].lost[0])
	}
	return nil
}

// check applies the rules of decree check --paths. A fault of form bars writing. One of content, such as
// a wrong path, does not.
func (st *stage) check(files []stagedFile) (form, content []finding) {
	var plans []*spec
	for _, file := range files {
		plans = append(plans, newSpec(file.name, file.text))
	}
	form, content = st.judge(plans)
	if old := files[0].old; old != "" { // a revision need not mend what it found
		oldForm, oldContent := st.judge([]*spec{newSpec(files[0].name, old)})
		softenOldFindings(form, oldForm)
		softenOldFindings(content, oldContent)
	}
	return form, content
}

func (st *stage) judge(plans []*spec) (form, content []finding) {
	j := st.job
	rules, paths := newChecker(j.project), guessingChecker(j.ctx, j.project, j.tree, plans...)
	set := j.project.specs().with(plans)
	for _, plan := range plans {
		ofForm, ofContent := report{file: plan.name}, report{file: plan.name}
		rules.check(&ofForm, j.template.output, plan.document)
		if !j.template.output.single {
			set.checkDependencies(&ofContent, plan)
			paths.check(&ofContent, plan)
		}
		form, content = append(form, ofForm.findings...), append(content, ofContent.findings...)
	}
	return form, content
}

// softenOldFindings makes a warning of each finding that was there before.
func softenOldFindings(findings, before []finding) {
	for i, f := range findings {
		if slices.ContainsFunc(before, func(old finding) bool { return old.Message == f.Message }) {
			findings[i].Severity = severityWarning
		}
	}
}

func errorsAmong(findings []finding) []string {
	var faults []string
	for _, f := range findings {
		if f.isError() {
			faults = append(faults, f.String())
		}
	}
	return faults
}

// show prints the files, or the change, and what the check finds. It reports whether they may be written.
func (st *stage) show(files []stagedFile) bool {
	const mostFindings = 50
	c := st.console
	for _, file := range files {
		if file.old != "" {
			st.showDiff(unifiedDiff(file.name, file.old, file.text))
		} else {
			for _, text := range []string{"\n==> " + file.name + " <==\n", file.text, "\n"} {
				c.write(st.preview, printable(text))
			}
		}
		if twin := st.pendingTwin(file); twin != "" {
			c.warn(errorAt(file.name, 0,
				"has the same title as the pending %s, and both would run; to change that one, use --revise", twin))
		}
	}
	form, paths := st.check(files)
	for i := range paths {
		paths[i].Severity = severityWarning
	}
	findings := append(paths, form...)
	for _, f := range findings[:min(len(findings), mostFindings)] {
		c.notify("%s", f)
	}
	for _, file := range files {
		if st.job.template.output == specsOutput && file.old == "" {
			st.showGaps(newSpec(file.name, file.text))
		}
	}
	return errorsAmong(form) == nil
}

// showGaps says what the gate would lack in a new spec.
func (st *stage) showGaps(plan *spec) {
	if !plan.content().saysWhenDone() {
		st.console.warn(errorAt(plan.name, 0, "has no acceptance criteria, so decree check --strict will refuse it; "+
			"add them under \"## Acceptance Criteria\""))
	}
	listed := filesOfDraft(st.job.project, plan.text).paths
	switch {
	case listed == nil:
		st.console.warn(errorAt(plan.name, 0, "lists no file, so decree verify will fail it; add the files that must "+
			"change under \"## Files to Change\""))
	case !slices.ContainsFunc(listed, func(named namedPath) bool { return named.mark != maybeMark }):
		st.console.warn(errorAt(plan.name, 0, "requires no file, so decree verify can check little; remove %q "+
			"from each file that must change", maybeMark))
	}
}

func (st *stage) pendingTwin(file stagedFile) string {
	if file.old != "" || file.done || st.job.template.output != specsOutput {
		return ""
	}
	words := titleWords(readDocument(file.text).title())
	for _, s := range st.job.project.specs().pending() {
		if _, other := nameParts(s.base); other == words || titleWords(s.title()) == words {
			return s.base
		}
	}
	return ""
}

func (st *stage) showDiff(patch []string) {
	styles := map[byte]string{}
	if isTerminal(st.preview) && !st.console.plain && enableEscapes(st.preview) {
		styles = map[byte]string{'-': "31", '+': "32", '@': "36"}
	}
	var text strings.Builder
	for _, line := range patch {
		text.WriteString(styled(styles[line[0]], printable(line)) + "\n")
	}
	st.console.write(st.preview, text.String())
}

// inTheWay names the file that the result would replace, unless --force allows that.
// With no terminal to ask in, such a file is also an error.
func (st *stage) inTheWay() (string, error) {
	name, refusal := st.job.goal.inTheWay(st.job)
	switch {
	case st.force || name == "":
		return "", nil
	case st.console.interactive():
		return name, nil
	}
	return name, errorAt(name, 0, "%s", refusal)
}

// commit names the files under a lock, since another decree may be writing too.
func (st *stage) commit(drafts []draft, replace bool) (names []string, err error) {
	p := st.job.project
	lock, err := p.lock()
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	var writes []projectFile
	for _, staged := range st.name(drafts) {
		names = append(names, staged.name)
		if staged.done {
			st.console.notify("decree: %s has this text already, so it is left as it is", staged.name)
			continue
		}
		file, err := st.job.goal.toWrite(st.job, staged, replace)
		if err != nil {
			return nil, err
		}
		writes = append(writes, file)
	}
	err = p.write(writes...)
	if located, ok := errors.AsType[*fileError](err); ok && errors.Is(err, fs.ErrExist) {
		err = fmt.Errorf("%s has appeared in the meantime, and is left as it is", located.file)
	}
	if err != nil {
		return nil, err
	}
	return names, nil
}

func showLeftOut(c *console, text string) {
	const longest = 2000
	if text != "" {
		c.notify("~ the reply also had this text, which goes into no file:\n  %s",
			strings.ReplaceAll(shortened(text, longest), "\n", "\n  "))
	}
}
