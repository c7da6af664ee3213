// decree write: what hosting does with a reply, for one that comes from a file or a pipe.

package main

import (
	"cmp"
	"errors"
	"strings"
)

type writeOptions struct {
	revise              string
	yes, forced, dryRun bool
}

func writeCommand(o *writeOptions) subcommand {
	return subcommand{
		name: "write", arguments: "[PLAN] [REPLY]", maxArguments: 2, summary: "turn an AI's reply into plan files",
		details: "REPLY is a file; with none, stdin is read. decree checks the files, shows them, asks, and prints " +
			"the paths written. The prompt for a reply comes from decree plan --print-prompt --one-shot.",
		flags: []commandFlag{
			nameFlag("revise", "SPEC", &o.revise, "the reply is a new version of this spec"),
			switchFlag("yes", &o.yes, "write new files without asking; replacing one also needs --force"),
			switchFlag("force", &o.forced, forceHelp),
			switchFlag("dry-run", &o.dryRun, "show the files and print their paths, but write nothing"),
		},
		run: inProject(o.run),
	}
}

func (o *writeOptions) run(c *console, p *project, arguments []string) error {
	name, source, err := splitArguments(p, "", arguments, "reply")
	if err != nil {
		return err
	}
	source = cmp.Or(source, "-")
	shown := source
	if source == "-" {
		shown = "stdin"
	}
	j, reply, err := jobOfReply(c, newJob(c, p, -1), name, source, o.revise)
	if err != nil {
		return err
	}
	st := &stage{console: c, job: j, yes: o.yes, force: o.forced, preview: c.stderr}
	t := st.shape().parse(reply)
	if err := whyNoResult(t); err != nil {
		return inFile(shown, err)
	}
	showLeftOut(c, strings.TrimSpace(t.remarks+"\n"+t.leftOut+formatQuestions(t.questions)))
	drafts, err := st.finish(t.drafts, "")
	if err == nil && j.goal.changesNothing(drafts) {
		return inFile(shown, errUnchanged)
	}
	if err != nil {
		return errorAt(shown, 0, "%v, so nothing is written; ask for it again, or edit the spec itself", err)
	}
	st.redact(drafts, newKeys(reply, st.name(drafts)[0].old))
	hasTerminal := source != "-" && c.interactive() || !o.dryRun && c.useTerminalForInput()
	files := st.name(drafts)
	form, _ := st.check(files)
	if o.dryRun || errorsAmong(form) != nil && (st.yes || !hasTerminal) {
		return showOnly(c, st, files)
	}
	if !hasTerminal && !st.yes && source == "-" {
		return usageErrorf("the reply took stdin, and there is no terminal to ask in; agree with --yes, or look " +
			"first with --dry-run")
	}
	a := &approval{stage: st, keep: func([]draft) {}}
	result, err := a.run(drafts)
	a.dropEditCopies(err == nil)
	if err != nil {
		return err
	}
	for _, name := range result.written {
		c.print("%s", p.fromHere(name))
	}
	c.notify("%s", nextStep(j, result.written))
	return nil
}

// jobOfReply looks at the specs first, so that what happens to them while a piped AI is at work is noticed.
func jobOfReply(c *console, j job, plan, source, revise string) (_ job, reply string, err error) {
	if revise == "" {
		j.first, j.isReplayed = j.firstNumber(), true
		reply, err = readReply(c, source)
		if err != nil {
			return j, "", err
		}
		j.project.specSet = nil
		j.template, err = templateFor(j.project, plan, outputOfReply(reply))
		return j, reply, err
	}
	revised, template, err := openRevision(j.project, revise, plan)
	if err == nil {
		reply, err = readReply(c, source)
	}
	if err != nil {
		return j, "", err
	}
	j.goal, j.template = revised, template
	reply, err = revised.readStamp(reply)
	return j, reply, err
}

func readReply(c *console, source string) (string, error) {
	if source != "-" {
		return readNamedFile(c, source, "name a file that holds the AI's reply, or pipe it in")
	}
	if c.interactive() {
		c.notify("Paste the AI's reply, then press Ctrl-D on a line of its own.")
	}
	return withStdin(c, "")
}

// outputOfReply judges by the first file in a reply that shows its kind.
func outputOfReply(reply string) *output {
	kind := specsOutput
	for _, d := range (replyShape{}).parse(reply).drafts {
		kind = outputOfFile(d.document)
		if isMarked(d.document) || kind != specsOutput {
			break
		}
	}
	return kind
}

func whyNoResult(t turn) error {
	switch {
	case t.cut:
		return errors.New("the reply was cut off or abridged, so nothing is written; ask for it again, or raise the " +
			"AI's limit on output")
	case t.drafts != nil:
		return nil
	case strings.TrimSpace(t.text) == "":
		return errors.New("the reply is empty; see whether the AI failed")
	case t.questions != nil:
		return errors.New("the reply asks a question and holds no file; use the prompt of --print-prompt " +
			"--one-shot, or answer with decree plan --adaptive")
	}
	return errors.New("the reply holds no file in the template's format; use the prompt of --print-prompt " +
		"--one-shot, and name the same plan here. It starts: " +
		shortened(oneLine(shortened(t.text, 1000)), 200))
}

// showOnly prints the paths that would be written, if the files are valid.
func showOnly(c *console, st *stage, files []stagedFile) error {
	if !st.show(files) {
		return errors.New("nothing was written; fix the errors above in the reply, or ask the AI again")
	}
	for _, file := range files {
		c.print("%s", st.job.project.fromHere(file.name))
	}
	return nil
}
