// Asking the user whether to write the drafts, and letting them edit those first.

package main

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"
)

type approval struct {
	*stage
	commands   []chatCommand // those that may be typed in place of an answer
	keep       func([]draft) // gets the drafts each time that the user has edited them
	editCopies []string      // the files that the user's editor has had, kept until the result is safe
	editsRead  bool          // all that is in those has been read back
}

var errDeclined = errors.New("nothing was written")

// approvalResult is the files that were written, or a command that the user gave in place of an answer.
type approvalResult struct {
	written []string
	command string
}

// run shows the files until the user says yes or no, and writes them on a yes.
func (a *approval) run(drafts []draft) (result approvalResult, err error) {
	if err := a.refusesLoss(drafts); err != nil {
		return result, fmt.Errorf("%w, so nothing is written; to let it go, leave out --yes and agree to the diff", err)
	}
	for {
		files := a.name(drafts)
		valid := a.show(files)
		for _, name := range drafts[0].lost {
			a.console.notify("decree: the reply lacks the section %.60q, which a yes removes", name)
		}
		answer, replace, err := a.ask(files, valid)
		switch {
		case err != nil:
			return result, err
		case answer == "y":
			result.written, err = a.commit(drafts, replace)
			return result, err
		case answer == "n":
			return result, errDeclined
		case answer != "e":
			return approvalResult{command: answer}, nil
		}
		edited, err := a.edit(files)
		if err != nil {
			a.console.warn(err)
		}
		for i, text := range edited {
			drafts[i] = draft{document: readDocument(text), label: path.Base(files[i].name)}
		}
		if edited != nil {
			a.keep(drafts)
		}
	}
}

// ask returns "y", "n", "e" or a command, and whether a yes allows replacing a file.
func (a *approval) ask(files []stagedFile, valid bool) (answer string, replace bool, err error) {
	c := a.console
	question, replace := "Write "+files[0].name+"?", a.force
	if len(files) > 1 {
		question = fmt.Sprintf("Write these %d files?", len(files))
	}
	existing, err := a.inTheWay()
	switch {
	case files[0].done && len(files) == 1 && (a.yes || existing != ""), valid && existing == "" && a.yes:
		return "y", replace, nil
	case err != nil:
		return "", false, err
	case !valid && a.yes && !c.interactive():
		return "", false, errors.New("nothing was written, because of the errors above")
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
		case slices.ContainsFunc(a.commands,
			func(command chatCommand) bool { return strings.HasPrefix(line+" ", command.name+" ") }):
			return line, false, nil
		case answer == "":
			c.notify("Please answer y, e, or n; after n you can say what to change.")
		case answer == "y" && !valid:
			c.notify("The errors above must be fixed first; e edits the files.")
		default:
			return answer, replace, nil
		}
	}
}

// edit opens the files in the user's editor. What was saved there counts even if the editor then failed.
func (a *approval) edit(files []stagedFile) (texts []string, err error) {
	c, p := a.console, a.job.project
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
	if len(a.editCopies) != len(files) {
		a.editCopies = nil
		for _, file := range files {
			name := "edit-" + rand.Text()[:6] + "-" + path.Base(file.name)
			if err := p.writePrivate(name, file.text, false); err != nil {
				return nil, err
			}
			a.editCopies = append(a.editCopies, sessionsDir+"/"+name)
		}
	}
	for _, name := range a.editCopies {
		editor = append(editor, literalWord(p.path(name)))
	}
	a.editsRead = false
	_, release := c.interruptible() // Ctrl-C is the editor's
	failure := runAttached(c.ctx, editor.arguments("", ""), c.stdin, "")
	release()
	for _, name := range a.editCopies {
		text, err := p.read(name, maxTextSize)
		if err != nil {
			return nil, fmt.Errorf("%w (your edit is still there; e opens it again)", err)
		}
		texts = append(texts, strings.TrimSuffix(text, "\n")+"\n")
	}
	a.editsRead = true
	return texts, failure
}

// dropEditCopies removes them if their text is safe elsewhere, and otherwise says where they are.
func (a *approval) dropEditCopies(safe bool) {
	for _, name := range a.editCopies {
		if safe && a.editsRead {
			_ = os.Remove(a.job.project.path(name)) // at worst it stays in a folder that git ignores
		} else {
			a.console.notify("Your edit is kept in %s.", a.job.project.fromHere(name))
		}
	}
	a.editCopies = nil
}
