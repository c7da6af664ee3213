// The planning prompt. The same project gives the same bytes, and what changes least
// comes first, which lets the embedded model reuse its cached reading of it.

package main

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"
)

type planningPrompt struct {
	template     string
	specs        []string // a line each, in order
	omitted      int      // the earliest specs, left out to fit a window
	request      string
	instructions string
	notes        []string
}

// prompt gathers what the project says. agentWrites is false when decree writes the files.
func (pl *planner) prompt(instructions string, agentWrites bool) planningPrompt {
	p, folder := pl.project, pl.project.specFolder()
	prompt := planningPrompt{template: pl.template.text, request: pl.request, instructions: instructions}
	for i, title := range p.specTitles(folder.specs) {
		line := "- " + folder.specs[i] + ": " + cmp.Or(title, "(no title)")
		if folder.isProcessed(folder.specs[i]) {
			line += " (processed)"
		}
		prompt.specs = append(prompt.specs, withoutControls(line))
	}

	note := func(format string, args ...any) {
		prompt.notes = append(prompt.notes, withoutControls("- "+fmt.Sprintf(format, args...)))
	}
	note("The next free spec number is %s.", folder.nextNumber())
	if routines := p.routines().names(); len(routines) > 0 {
		if wanted := p.config.defaultRoutine; wanted.text != "" && p.chooseRoutine("") != wanted.text {
			p.warn(errorAt(p.config.file, wanted.line, "default_routine %q is not in %s, so %s is used", wanted.text, routinesDir, p.chooseRoutine("")))
		}
		note("Routines in %s/: %s. Use %s unless another fits better.", routinesDir, strings.Join(routines, ", "), p.chooseRoutine(""))
	} else {
		note("The project has no routines yet. Use `routine: %s`.", p.chooseRoutine(""))
	}
	if stack := p.stack(); stack != nil {
		note("Stack: %s.", strings.Join(stack, ", "))
	}
	note("This is planning only: change no code and no existing spec.")
	if agentWrites {
		note("Finish by running `decree check`, and fix what it reports in the files you wrote.")
	}
	return prompt
}

// withoutControls keeps a file's name or title from breaking out of its line.
func withoutControls(line string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, line)
}

func (p planningPrompt) String() string {
	specs := strings.Join(p.specs[p.omitted:], "\n")
	if p.omitted > 0 {
		specs = strings.TrimSpace(fmt.Sprintf("(%d earlier specs are not listed)\n%s", p.omitted, specs))
	}
	request := strings.TrimRight(p.request, "\r\n")
	if strings.TrimSpace(request) == "" {
		request = "The user will describe their goals interactively."
	}
	notes := ""
	if len(p.notes) > 0 {
		notes = "\n## Project Notes\n" + strings.Join(p.notes, "\n") + "\n"
	}
	return "You are a planning assistant for a software project.\n" +
		"\n## Plan Template\n" + strings.TrimRight(p.template, "\n") + "\n" +
		"\n## Existing Specs\n" + cmp.Or(specs, "None yet") + "\n" +
		"\n## User Request\n" + request + "\n" +
		"\n## Instructions\n" + p.instructions + "\n" +
		notes
}

// agentInstructions are for an AI that writes the files itself.
func agentInstructions(output string) string {
	switch output {
	case outputInbox:
		return `1. Analyse the request and existing project state.
2. Present a numbered plan summary with proposed tasks.
3. WAIT for the user to approve or request changes -- do NOT generate
   task files until explicitly told to proceed.
4. When approved, generate each task file using the template format:
   - Filename: CHAIN-0.md, where CHAIN is the current time as
     YYYYMMDDHHmmss followed by a two-digit counter from 00
   - Include YAML frontmatter with ` + "`type: task` and a `routine:`" + ` field
   - Write each file to the .decree/inbox/ directory`
	case outputProgress:
		return `1. Analyse the request and existing project state.
2. Present a numbered plan summary with proposed phases.
3. WAIT for the user to approve or request changes -- do NOT generate
   the progress file until explicitly told to proceed.
4. When approved, generate the file using the template format:
   - Filename: progress.md, in the project root
   - Include no frontmatter, preamble or enclosing code fence
   - If progress.md exists, ask before replacing it`
	}
	return `1. Analyse the request and existing project state.
2. Present a numbered plan summary with proposed spec files.
3. WAIT for the user to approve or request changes -- do NOT generate
   spec files until explicitly told to proceed.
4. When approved, generate each spec file using the template format:
   - Filename: NN-descriptive-name.spec.md
   - Include YAML frontmatter with ` + "`routine:`" + ` field
   - Write each file to the specs/ directory`
}

// hostedInstructions are for an agent that asks through decree and replies with the files.
func hostedInstructions(output string) string {
	result := "every file in full, each with frontmatter and exactly one level-1 heading"
	if output == outputProgress {
		result = "the whole of progress.md"
	}
	return `1. Analyse the request, and read the project as far as you need. You cannot
   write files or run commands: decree saves the result from your reply.
2. Ask about each decision that changes the plan and that neither the request
   nor the project settles, at most four questions at a time. Never ask one twice.
   Use the AskUserQuestion tool if you have it. Otherwise reply with only the
   questions, in this form, and wait for the answers:
   ` + questionMark + ` <a question>
   - <an option>: <what it means>
   ` + severalMark + ` <a question where several options may be chosen>
3. When nothing is left to ask, do not wait for approval. Reply with
   ` + result + `,
   in the template's format. Enclose each file in a fence of four backticks.
4. Answers may hold secrets. Never copy a key or password into the result;
   name the variable or file that will hold it.`
}

// embeddedInstructions are few: a small model takes rules and examples for things to plan.
func embeddedInstructions(output string) string {
	return "Answer each message with the whole plan for the user's request, as a numbered list with one line for each " +
		unitOf(output) + ". Where something is unclear, assume what is usual and say so."
}

// unitOf names what one line of a numbered plan turns into.
func unitOf(output string) string {
	return map[string]string{outputSpecs: "spec", outputInbox: "task", outputProgress: "phase"}[output]
}
