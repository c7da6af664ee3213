// The lists in which the user of the guided planner ticks what goes into a file.

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
)

const askWhenDone = "How will you know that it is done?"

// tickList is a question, and where its answer goes.
type tickList struct {
	formQuestion
	keep func(tickAnswer)
}

// newTickList offers the user's lines ticked, and a model's proposals not ticked. What is ticked or typed replaces own.
func newTickList(question string, own *[]string, propose func() []string) tickList {
	l := tickList{formQuestion: formQuestion{text: question, ticked: []bool{}}}
	lines := slices.Clone(*own)
	for _, line := range lines {
		l.options, l.ticked = append(l.options, choice{label: excerpt(line)}), append(l.ticked, true)
	}
	if propose != nil {
		l.later = func() (options []choice) {
			for _, line := range without(propose(), *own) {
				lines = append(lines, line)
				options = append(options, choice{label: excerpt(line), description: "proposed by the model"})
			}
			return options
		}
	}
	l.keep = func(answer tickAnswer) { *own = appendText(onlyTicked(lines, answer.ticked), answer.own) }
	return l
}

func onlyTicked[T any](all []T, ticks []bool) (ticked []T) {
	for i, each := range all {
		if ticks[i] {
			ticked = append(ticked, each)
		}
	}
	return ticked
}

func (g *guidedPlanner) askToTick(lists ...tickList) error {
	var questions []formQuestion
	for _, l := range lists {
		questions = append(questions, l.formQuestion)
	}
	answers, err := g.console.tick(questions)
	for i, answer := range answers {
		lists[i].keep(answer)
	}
	return err
}

func (g *guidedPlanner) settleSpec(ctx context.Context, c *conversation, part *planPart) error {
	if part.Files == nil {
		part.Files = unnamedList(g.job, *part)
	}
	if g.yes && !c.adaptive {
		return nil
	}
	var failure error
	propose := func(ask string) func() []string {
		if g.adviser == nil || g.yes {
			return nil
		}
		return func() (lines []string) {
			if failure != nil {
				return nil
			}
			lines, failure = g.adviser.propose(ctx, c, *part, ask)
			if wasStopped(g.console, failure) {
				g.console.notify("~ going on without the model's proposals")
			} else if failure != nil && g.console.ctx.Err() == nil { // the planner does not need the model
				g.console.notify("decree: going on without the model's proposals: %v", failure)
			}
			return lines
		}
	}
	lists := []tickList{
		newTickList("What goes into \""+part.title()+"\"?", &part.Messages, propose(askForRequirements)),
		g.listOfFiles(part),
		newTickList(askWhenDone, &part.Criteria, propose(askForCriteria)),
	}
	own := layOutOwnText(g.job.template, part.Messages)
	if newSpec("", own.String()).content().saysWhenDone() {
		lists[2].text = "Your text has acceptance criteria. Are there any more?"
	}
	sections := map[string]*[]string{}
	for _, heading := range own.headingsToFill() {
		sections[heading] = new(part.Sections[heading])
		lists = append(lists, newTickList("What goes under \""+heading+"\"?", sections[heading],
			propose(fmt.Sprintf(askForSection, heading))))
	}
	err := g.askToTick(lists...)
	part.Sections = map[string][]string{}
	for heading, lines := range sections {
		part.Sections[heading] = *lines
	}
	if err != nil {
		return err
	}
	return g.settleMissingFiles(part)
}

// listOfFiles ticks only what the user has ticked or listed before.
func (g *guidedPlanner) listOfFiles(part *planPart) tickList {
	own := filesOfText(g.job, *part)
	files := slices.Concat(part.Files, offeredFiles(g.job, *part, own))
	l := tickList{formQuestion: formQuestion{ticked: []bool{},
		text: "Which files must change? Type other paths with commas between them, and (new) or (delete) after any."}}
	if len(own.paths) > 0 {
		l.text = "Your text lists its files. Must any others change?"
	}
	for i, file := range files {
		label := file.Path + enclosed(" ", string(file.Mark), "")
		l.options = append(l.options, choice{label: label, description: file.Note})
		l.ticked = append(l.ticked, i < len(part.Files))
	}
	l.keep = func(answer tickAnswer) {
		part.Files = append(onlyTicked(files, answer.ticked), readTypedFiles(g.job.project, answer.own)...)
	}
	return l
}

// settleMissingFiles asks about a path that is close to a real one. Of two entries for a file, the later one stays.
func (g *guidedPlanner) settleMissingFiles(part *planPart) error {
	var settled []partFile
	for _, file := range part.Files {
		isMissing := file.Mark != newMark && !g.job.project.exists(file.Path) && fixedPart(file.Path) == file.Path
		meant, err := "", error(nil)
		if isMissing {
			meant, err = g.askForPathMeant(file.Path)
		}
		switch {
		case err != nil:
			return err
		case meant != "":
			file.Path = meant
		case !isMissing || file.Mark != noMark:
		case isYAMLWord(file.Path) && !hasExtension(file.Path):
			g.console.notify("decree: %q is no file, so it is left out; to create it, put %s after it",
				file.Path, newMark)
			continue
		default:
			file.Mark = newMark
		}
		settled = append(slices.DeleteFunc(settled, func(f partFile) bool { return f.Path == file.Path }), file)
	}
	part.Files = settled
	return nil
}

// askForPathMeant returns "" unless the user says that a real path was meant.
func (g *guidedPlanner) askForPathMeant(missing string) (string, error) {
	likely := g.job.tree().likeliest(missing, 1)
	if likely == nil {
		return "", nil
	}
	isMeant, err := g.console.confirm(fmt.Sprintf("There is no %s. Did you mean %s?", missing, likely[0]))
	if errors.Is(err, io.EOF) {
		err = fmt.Errorf("stdin ended with a question open: whether %s means %s", missing, likely[0])
	}
	if !isMeant {
		return "", err
	}
	return likely[0], nil
}

// settlePhase takes the model's tasks, or else the user's sentences.
func (g *guidedPlanner) settlePhase(ctx context.Context, c *conversation, part *planPart) (err error) {
	if g.adviser != nil {
		part.Tasks, err = g.adviser.propose(ctx, c, *part, askForTasks)
	}
	if part.Tasks == nil {
		for _, message := range part.Messages {
			part.Tasks = append(part.Tasks, tasksIn(message)...)
		}
	}
	if err != nil || g.yes && !c.adaptive {
		return err
	}
	return g.askToTick(newTickList("Which tasks does \""+part.title()+"\" have?", &part.Tasks, nil),
		newTickList(askWhenDone, &part.Criteria, nil))
}
