// decree status: what is pending, what has drifted from the code, and what can be resumed.

package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"path"
	"strings"
)

type statusOptions struct{ json, next bool }

func statusCommand(o *statusOptions) subcommand {
	return subcommand{
		name: "status", summary: "list the specs and their state",
		flags: []commandFlag{
			switchFlag("json", &o.json, "print it all as a JSON object"),
			switchFlag("next", &o.next, "print the first spec that can be started, or nothing with status 1"),
		},
		run: inProject(o.run),
	}
}

type specStatus struct {
	File     string    `json:"file"`
	Title    string    `json:"title"`
	State    specState `json:"state"`
	Missing  []string  `json:"missing"`
	WaitsFor []string  `json:"waits_for,omitempty"`
}

type taskCount struct {
	Done  int `json:"done"`
	Total int `json:"total"`
}

type projectStatus struct {
	Specs         []specStatus `json:"specs"`
	Inbox         []string     `json:"inbox"`
	Progress      *taskCount   `json:"progress"`
	Conversations []string     `json:"conversations"`

	resumeCommands []string
}

func (o *statusOptions) run(c *console, p *project, _ []string) error {
	if o.json && o.next {
		return usageErrorf("--next prints one path, and --json everything; choose one")
	}
	if o.next {
		return printNext(c, p)
	}
	status := statusOf(c.ctx, p)
	if o.json {
		printJSON(c, status)
		return nil
	}
	width := math.MaxInt
	if isTerminal(c.stdout) {
		width, _ = terminalSize(c.stdout)
	}
	text := status.render(width)
	if text == "" {
		c.notify("decree: nothing is planned yet in %s; start with decree plan", p.root)
	}
	c.printExact(printable(text))
	return nil
}

func printNext(c *console, p *project) error {
	s := p.specs().next()
	if s == nil {
		return errReported
	}
	s.warnOfDependencies(c.warn)
	name := p.fromHere(s.name)
	if printable(withoutControls(name)) != name {
		return fmt.Errorf("the next spec, %+q, has a name that cannot be printed as it is; rename it", name)
	}
	c.print("%s", name)
	return nil
}

func statusOf(ctx context.Context, p *project) projectStatus {
	status := projectStatus{Specs: []specStatus{}, Inbox: []string{}, Conversations: []string{}}
	set, paths := p.specs(), guessingChecker(ctx, p, lazyTree(ctx, p))
	set.warnOfUnreadable(p.warn)
	for _, s := range set.all() {
		line := specStatus{File: p.fromHere(s.name), Title: s.listedTitle(), State: s.state, Missing: []string{}}
		if s.isPending() {
			for _, missing := range paths.missing(s) {
				line.Missing = append(line.Missing, missing.written)
			}
		}
		s.warnOfDependencies(p.warn)
		specs, unknown := set.waitsFor(s)
		for _, name := range specs {
			line.WaitsFor = append(line.WaitsFor, p.fromHere(name))
		}
		line.WaitsFor = append(line.WaitsFor, unknown...)
		status.Specs = append(status.Specs, line)
	}
	for _, name := range p.listByExtension(inboxDir, ".md") {
		status.Inbox = append(status.Inbox, p.fromHere(inboxDir+"/"+name))
	}
	if name, exists := p.progressPath(); exists {
		text, err := p.read(name, maxTextSize)
		if err != nil {
			p.warn(err)
		}
		status.Progress = &taskCount{}
		status.Progress.Done, status.Progress.Total = countTasks(readDocument(text))
	}
	for _, s := range unfinishedSessions(p) {
		if s.revises != "" {
			if _, err := resumeRevision(p, s); err != nil {
				continue
			}
		}
		status.Conversations = append(status.Conversations, s.id)
		status.resumeCommands = append(status.resumeCommands, s.resumeCommand())
	}
	return status
}

// remarks says what stands in a spec's way.
func (s specStatus) remarks() string {
	var labels []string
	for _, file := range s.WaitsFor {
		label := path.Base(file)
		if number := numberOf(label); number.exists() {
			label = number.String()
		}
		labels = append(labels, label)
	}
	waits := enclosed("waits for: ", strings.Join(labels, ", "), "  ")
	return strings.TrimSpace(waits + enclosed("missing: ", strings.Join(s.Missing, ", "), ""))
}

// label is a spec's number or, for another planner's work, the folder that names it.
func (s specStatus) label() string {
	if s.State == stateOther && !isSpecName(path.Base(s.File)) {
		return path.Base(path.Dir(s.File))
	}
	if number := numberOf(path.Base(s.File)); number.exists() {
		return number.String()
	}
	return "-"
}

// render fits each spec's line into width, or two lines where it has remarks.
func (s projectStatus) render(width int) string {
	const widestLabel, widestTitle, gap = 28, 60, "  "
	labelWidth, titleWidth := 0, 0
	for _, spec := range s.Specs {
		labelWidth = max(labelWidth, min(textWidth(spec.label()), widestLabel, width/4))
		if len(spec.Missing)+len(spec.WaitsFor) > 0 {
			titleWidth = max(titleWidth, min(textWidth(spec.Title), widestTitle))
		}
	}
	padded := func(text string, width int) string { return text + strings.Repeat(" ", max(width-textWidth(text), 0)) }
	var text strings.Builder
	for _, spec := range s.Specs {
		start := padded(truncate(oneLine(spec.label()), labelWidth), labelWidth) + gap +
			padded(string(spec.State), len(stateProcessed)) + gap
		room, title := width-textWidth(start), cmp.Or(oneLine(spec.Title), "(no title)")
		remarks := spec.remarks()
		if line := padded(title, titleWidth) + gap + remarks; remarks != "" && textWidth(line) <= room {
			text.WriteString(start + line + "\n")
			continue
		}
		text.WriteString(start + truncate(title, room) + "\n")
		for _, line := range wrap(remarks, room, math.MaxInt) {
			text.WriteString(padded("", textWidth(start)) + line + "\n")
		}
	}
	var rest []string
	for _, file := range s.Inbox {
		rest = append(rest, "inbox     "+oneLine(file))
	}
	if s.Progress != nil {
		rest = append(rest, fmt.Sprintf("progress  %d of %d tasks done", s.Progress.Done, s.Progress.Total))
	}
	for _, command := range s.resumeCommands {
		rest = append(rest, "resume    "+oneLine(command))
	}
	if len(s.Specs) > 0 && rest != nil {
		text.WriteString("\n")
	}
	for _, line := range rest {
		text.WriteString(line + "\n")
	}
	return text.String()
}
