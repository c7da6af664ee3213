// The planning prompt, for every AI. The same project gives the same bytes.

package main

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strings"
)

// audience is who reads a prompt, as far as that changes it.
type audience struct {
	instructions func(job) string
	writesFiles  bool
	hasNoTools   bool // it cannot open AGENTS.md, so the prompt quotes that
	isGuided     bool // numbers and routines are then decree's business alone
}

var (
	writingAgent      = audience{instructions: writingInstructions, writesFiles: true}
	hostedAgentReader = audience{instructions: hosted(readWithTools, askWithTool)}
	toollessReader    = audience{instructions: hosted(readByAsking, askInText), hasNoTools: true}
	unattendedReader  = audience{instructions: hosted(readByAsking, askNothing), hasNoTools: true}
	oneShotReader     = audience{instructions: oneShotInstructions, hasNoTools: true}
	guidedReader      = audience{instructions: guidedInstructions, isGuided: true}
)

const codeHeading = "## Relevant Code\n"

type brief struct {
	template, request, instructions string
	specs                           []string // a line each, in order
	omitted                         int      // the earliest specs, left out to fit a window
	revised                         string   // the section that holds a spec under revision
	notes                           []string
	decisions                       decisions
	code                            codeMap
	quotes                          codeQuotes
	codeSize                        int // in tokens
	codeAdvice                      string
	guides                          []instructionFile
	count                           func(string) int
}

func newBrief(j job, reader audience) brief {
	j.project.specs().warnOfUnreadable(j.project.warn)
	b := brief{
		template: j.template.text, request: j.request, instructions: reader.instructions(j),
		specs: specLines(j.project.specs()), revised: j.goal.wording(j).section, notes: projectNotes(j, reader),
		count: tokensByBytes,
	}
	if j.mapSize == 0 {
		return b
	}
	b.code, b.codeSize = j.codeFor(j.goal.wording(j).subject), j.mapSize
	b.decisions = j.decisionsFor(j.goal.wording(j).subject)
	if !reader.isGuided {
		b.codeAdvice = "Name only paths that exist, or put " + string(newMark) + " after one to create.\n"
	}
	if reader.hasNoTools {
		b.guides, b.quotes = j.tree().instructionTexts(), b.code.quotes(j.ctx)
	}
	if reader.isGuided {
		b.code, b.quotes = codeMap{}, b.code.declarations()
	}
	if reader.writesFiles {
		b.codeAdvice += "Run `decree check --paths` on what you wrote, and fix each path that it reports.\n"
	}
	return b
}

func specLines(set *specSet) []string {
	var lines []string
	for _, s := range slices.Concat(set.others, set.specs) {
		name, state := s.base, " ("+string(s.state)+")"
		if s.state == stateOther {
			name = s.name
		}
		if s.state == stateOther || s.isPending() {
			state = ""
		}
		lines = append(lines, withoutControls("- "+name+": "+cmp.Or(s.listedTitle(), "(no title)"))+state)
	}
	return lines
}

func projectNotes(j job, reader audience) (notes []string) {
	p := j.project
	note := func(format string, args ...any) {
		notes = append(notes, withoutControls("- "+fmt.Sprintf(format, args...)))
	}
	if language := p.config.language.text; language != "" {
		note("Write the plan in %s. Keep frontmatter, the template's headings and marks such as (new) as they are.",
			language)
	}
	stack := p.stack()
	if reader.isGuided {
		if stack != nil {
			note("The project is already set up, and is written in %s.", strings.Join(stack, " and "))
		}
		return notes
	}
	wording := j.goal.wording(j)
	for _, text := range wording.numbers {
		note("%s", text)
	}
	routines, wanted := readRoutines(p), p.config.defaultRoutine
	usual := routines.choose("", wanted.text)
	if len(routines) == 0 {
		note("The project has no routines yet. Use `routine: %s`.", usual)
	} else {
		note("Routines in %s/: %s. Use %s unless another fits better.", routinesDir,
			strings.Join(routines.names(), ", "), usual)
	}
	if wanted.text != "" && usual != wanted.text {
		p.warn(errorAt(p.config.file, wanted.line, "default_routine %q is not in %s, so %s is used", wanted.text,
			routinesDir, usual))
	}
	if stack != nil {
		note("Stack: %s.", strings.Join(stack, ", "))
	}
	note("%s", wording.limit)
	if reader.writesFiles && strings.TrimSpace(j.request) == "" && len(p.specs().specs) > 0 {
		note("Once you know the files, run `decree status PATH...` and read the specs that it lists. " +
			"Tell the user where the request contradicts one.")
	}
	if reader.writesFiles {
		note("Finish by running `decree check`, and fix what it reports in the files you wrote.")
	}
	return notes
}

func (b brief) String() string {
	var text strings.Builder
	section := func(heading, body string) { text.WriteString("\n## " + heading + "\n" + body + "\n") }
	specs := strings.Join(b.specs[b.omitted:], "\n")
	if b.omitted > 0 {
		specs = strings.TrimSpace(fmt.Sprintf("(%d earlier specs are not listed)\n%s", b.omitted, specs))
	}
	request := strings.TrimRight(b.request, "\r\n")
	if strings.TrimSpace(request) == "" {
		request = "The user will describe their goals interactively."
	}
	text.WriteString("You are a planning assistant for a software project.\n")
	section("Plan Template", strings.TrimRight(b.template, "\n"))
	section("Existing Specs", cmp.Or(specs, "None yet"))
	text.WriteString(b.revised)
	section("User Request", request)
	section("Instructions", b.instructions)
	if len(b.notes) > 0 {
		section("Project Notes", strings.Join(b.notes, "\n"))
	}
	decided := b.decisions.render(planningAdvice, b.codeSize/2, b.count)
	// The last sections share a size, so that the usual prompt stays within 20 kB.
	mapSize, guides := b.codeSize, guidesSection(b.guides, b.codeSize, b.count)
	if b.quotes.places != nil {
		mapSize /= 2
	}
	code := b.code.render(mapSize-b.count("\n"+codeHeading+"\n"+b.codeAdvice), b.count)
	if code != "" {
		code = "\n" + codeHeading + code + enclosedLines("\n", b.codeAdvice)
	}
	quotes := b.quotes.render(min(2*b.codeSize, 11*b.codeSize/4-b.count(decided+code+guides)), b.count)
	return text.String() + decided + code + quotes + guides
}

// guidesSection quotes the instruction files in order, within size tokens. A long one leaves room for the next.
func guidesSection(guides []instructionFile, size int, count func(string) int) string {
	section := ""
	for i, guide := range guides {
		room := size
		if i+1 < len(guides) {
			room -= (size - count(section)) / 4
		}
		if guide.isForContributors() {
			room = min(room, count(section)+size/3)
		}
		lines := splitLines(printable(guide.text))
		opening := cmp.Or(section, "\n## Project Instructions\n")
		longer := longestWithin(room, count, len(lines), func(n int) string {
			if n == 0 {
				return ""
			}
			label := guide.path
			if n < len(lines) {
				label += fmt.Sprintf(", the first %d of %d lines", n, len(lines))
			}
			return opening + label + ":\n" + fenced("", strings.Join(lines[:n], "\n")) + "\n"
		})
		section = cmp.Or(longer, section)
	}
	return section
}

// shortened gives up the earliest specs, then the code, until the prompt fits or nothing is left to give up.
func (b brief) shortened(fits func(prompt string) bool) brief {
	if fits(b.String()) {
		return b
	}
	b.omitted = len(b.specs)
	for b.codeSize > 0 && !fits(b.String()) {
		b.codeSize /= 2
	}
	b.omitted = sort.Search(len(b.specs), func(omitted int) bool {
		b.omitted = omitted
		return fits(b.String())
	})
	return b
}

// writingInstructions are for an AI that writes the files itself.
func writingInstructions(j job) string { return j.goal.wording(j).writing }

// oneShotInstructions let decree write see whether a spec has changed since the prompt was printed.
func oneShotInstructions(j job) string {
	stamp := enclosedLines("\n5. Begin the reply with this line, ahead of the fence:\n   ", j.goal.wording(j).stamp)
	return hosted(readNothing, askNothing)(j) + stamp
}

// How a hosted AI may read the project, and how it may ask.
const (
	readWithTools = `Analyse the request, and read the project as far as you need. You cannot
   write files or run commands: decree saves the result from your reply.`
	readByAsking = `Analyse the request. You cannot write files or run commands: decree saves the
   result from your reply. To read code first, reply with only lines of the form
   ` + readMark + ` <path>
   ` + readMark + ` <path>:<first line>-<last line>`
	readNothing = `Analyse the request. Write no file and run no command: a program saves the
   result from your reply, and nobody can answer it.`

	askAbout = `Ask about each decision that changes the plan and that neither the request
   nor the project settles, at most four questions at a time. Never ask one twice.`
	questionForm = `
   questions, in this form, and wait for the answers:
   ` + questionMark + ` <a question>
   - <an option>: <what it means>
   ` + severalMark + ` <a question where several options may be chosen>
3. When nothing is left to ask, do not wait for approval.`
	askWithTool = askAbout + "\n   Use the AskUserQuestion tool if you have it. Otherwise reply with only the" +
		questionForm
	askInText  = askAbout + "\n   Reply with only the" + questionForm
	askNothing = `Ask nothing. Where the request and the project leave a decision open,
   choose what is usual, and state the assumption in the result.
3. Do not wait for approval.`
)

// hosted gives the instructions for an AI that replies with the files.
func hosted(reading, asking string) func(job) string {
	return func(j job) string {
		result := j.goal.wording(j).result
		return "1. " + reading + "\n2. " + asking + " Reply with\n   " + result + ` a fence of four backticks.
4. Answers may hold secrets. Never copy a key or password into the result;
   name the variable or file that will hold it.`
	}
}

func firstLinesWithin(text string, tokens int) string {
	end := 0
	for line := range strings.Lines(text) {
		tokens -= roughTokens(line)
		if tokens < 0 {
			break
		}
		end += len(line)
	}
	return text[:end]
}
