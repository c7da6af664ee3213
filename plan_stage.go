// The one way from drafts to disk: finish, name, check, show, approve, write. decree chooses
// every name, number and frontmatter, so no text of an AI's becomes a path.

package main

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"
)

type stage struct {
	console    *console
	job        job
	yes, force bool
	commands   []chatCommand // those that may be typed in place of an answer
	command    string        // the one that was
	preview    *os.File      // where the files are shown
	said       string        // all that the user has typed
	doubtful   []string      // words of the user's that may be secrets
	editCopies []string      // the files that the user's editor has had, kept until the result is safe
	editsRead  bool          // all that is in those has been read back
}

type stagedFile struct {
	name, text string
	old        string // the text that it revises, or ""
	done       bool   // it is on disk already, as after a run that was cut short
}

func (st *stage) shape() replyShape { return st.job.goal.shape(st.job) }

func (st *stage) name(texts []string) []stagedFile { return st.job.goal.place(st.job, texts) }

// finish gives each draft its final text, without the secrets that the user has typed.
func (st *stage) finish(drafts []draft) ([]string, error) {
	texts, err := st.job.goal.finish(st.job, drafts, st.said)
	secrets := findCredentials(st.said)
	for i, text := range texts {
		texts[i] = redacted(text, secrets)
		if texts[i] != text {
			st.console.notify("decree: a secret from your answers was in the result, and is now REDACTED")
		}
	}
	return texts, err
}

// redacted replaces the secrets. One that could be an ordinary word goes only where it stands as a credential.
func redacted(text string, secrets []string) string {
	const mark, shortest = "REDACTED", 6
	slices.SortStableFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	for _, secret := range secrets {
		if len(secret) >= shortest && !isTechnicalWord(strings.ToLower(secret)) {
			text = replaceWord(text, secret, mark)
			continue
		}
		for _, span := range slices.Backward(credentialSpans(text)) {
			if text[span.start:span.end] == secret {
				text = text[:span.start] + mark + text[span.end:]
			}
		}
	}
	return text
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
		excuse(form, oldForm)
		excuse(content, oldContent)
		lost := report{file: files[0].name}
		for _, name := range lostSections(readDocument(old), plans[0].document, st.said) {
			lost.fail(1, "the section %.60q is gone, and the request does not name it; keep it", name)
		}
		content = append(content, lost.findings...)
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

// excuse makes a warning of each finding that was there before.
func excuse(findings, before []finding) {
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
		for _, word := range st.doubtful {
			if containsWord(file.text, word) {
				c.warn(errorAt(file.name, 0,
					"holds %.40q, which you typed and which may be a secret; if it is, edit it out", word))
			}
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
	return errorsAmong(form) == nil
}

func (st *stage) pendingTwin(file stagedFile) string {
	if file.old != "" || file.done || st.job.template.output != specsOutput {
		return ""
	}
	_, words := nameParts(path.Base(file.name))
	for _, s := range st.job.project.specs().pending() {
		if _, other := nameParts(s.base); other == words {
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

var errDeclined = errors.New("nothing was written")

// approve shows the files until the user says yes or no, and writes them on a yes.
// Each time that the user has edited them, keep gets the new texts.
func (st *stage) approve(texts []string, keep func([]string)) (written []string, err error) {
	for {
		files := st.name(texts)
		valid := st.show(files)
		answer, replace, err := st.ask(files, valid)
		switch {
		case err != nil:
			return nil, err
		case answer == "y":
			return st.commit(texts, replace)
		case answer == "n":
			return nil, errDeclined
		}
		edited, err := st.edit(files)
		if err != nil {
			st.console.warn(err)
		}
		if edited != nil {
			texts = edited
			keep(texts)
		}
	}
}

// ask returns "y", "n" or "e", and whether a yes allows replacing a file.
func (st *stage) ask(files []stagedFile, valid bool) (answer string, replace bool, err error) {
	c := st.console
	question, replace := "Write "+files[0].name+"?", st.force
	if len(files) > 1 {
		question = fmt.Sprintf("Write these %d files?", len(files))
	}
	existing, err := st.inTheWay()
	switch {
	case files[0].done && len(files) == 1 && (st.yes || existing != ""), valid && existing == "" && st.yes:
		return "y", replace, nil
	case err != nil:
		return "", false, err
	case existing != "":
		question, replace = "Replace the existing "+existing+"?", true
	}
	for {
		line, err := c.readLine(question + " (e edits) [y/N] ")
		if errors.Is(err, io.EOF) && !c.interactive() {
			err = errors.New("stdin ended before the files were approved; answer y, or use --yes")
		}
		answer = map[string]string{"y": "y", "yes": "y", "": "n", "n": "n", "no": "n", "e": "e",
			"edit": "e"}[strings.ToLower(strings.TrimSpace(line))]
		switch {
		case err != nil:
			return "", false, err
		case slices.ContainsFunc(st.commands,
			func(command chatCommand) bool { return strings.HasPrefix(line+" ", command.name+" ") }):
			st.command = line
			return "n", false, nil
		case answer == "":
			c.notify("Please answer y, e, or n; after n you can say what to change.")
		case answer == "y" && !valid:
			c.notify("The errors above must be mended first; e edits the files.")
		default:
			return answer, replace, nil
		}
	}
}

// edit opens the files in the user's editor. What was saved there counts even if the editor then failed.
func (st *stage) edit(files []stagedFile) (texts []string, err error) {
	c, p := st.console, st.job.project
	usual := "vi"
	if runtime.GOOS == "windows" {
		usual = "notepad"
	}
	editor, err := parseCommand(cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"), usual))
	if err != nil {
		return nil, fmt.Errorf("cannot read $VISUAL or $EDITOR: %w", err)
	}
	if editor.checkProgram() != nil {
		return nil, fmt.Errorf("cannot run the editor %q; name one in $VISUAL or $EDITOR", editor[0].text)
	}
	if len(st.editCopies) != len(files) {
		st.editCopies = nil
		for _, file := range files {
			name := "edit-" + rand.Text()[:6] + "-" + path.Base(file.name)
			if err := p.writePrivate(name, file.text, false); err != nil {
				return nil, err
			}
			st.editCopies = append(st.editCopies, sessionsDir+"/"+name)
		}
	}
	for _, name := range st.editCopies {
		editor = append(editor, literalWord(p.path(name)))
	}
	st.editsRead = false
	_, release := c.interruptible() // Ctrl-C is the editor's
	failure := runAttached(c.ctx, editor.arguments("", ""), c.stdin, "")
	release()
	for _, name := range st.editCopies {
		text, err := p.read(name, maxTextSize)
		if err != nil {
			return nil, fmt.Errorf("%w (your edit is still there; e opens it again)", err)
		}
		texts = append(texts, strings.TrimSuffix(text, "\n")+"\n")
	}
	st.editsRead = true
	return texts, failure
}

// dropEditCopies removes them if their text is safe elsewhere, and otherwise says where they are.
func (st *stage) dropEditCopies(safe bool) {
	for _, name := range st.editCopies {
		if safe {
			_ = os.Remove(st.job.project.path(name)) // at worst it stays in a folder that git ignores
		} else {
			st.console.notify("Your edit is kept in %s.", st.job.project.fromHere(name))
		}
	}
	st.editCopies = nil
}

// commit names the files under a lock, since another decree may be writing too.
func (st *stage) commit(texts []string, replace bool) (names []string, err error) {
	p := st.job.project
	lock, err := p.lock()
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	var writes []projectFile
	for _, staged := range st.name(texts) {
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
	if writes == nil {
		return names, nil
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
		c.notify("~ left out of the files:\n  %s", strings.ReplaceAll(shortened(text, longest), "\n", "\n  "))
	}
}
