// decree status: what is pending, what has drifted from the code, and what can be resumed.

package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"path"
	"path/filepath"
	"strings"
)

type statusOptions struct{ json, next, pending bool }

func statusCommand(o *statusOptions) subcommand {
	return subcommand{
		name: "status", arguments: "[PATH...]", maxArguments: -1, summary: "list the specs and their state",
		details: "With a PATH it lists the specs behind that file or folder: those that name it, and those whose " +
			"finishing commit changed it. Each has that commit, where git has it.",
		flags: []commandFlag{
			switchFlag("json", &o.json, "print it all as a JSON object"),
			switchFlag("next", &o.next, "print the first spec that can be started, or nothing with status 1"),
			switchFlag("pending", &o.pending, "list only the pending specs"),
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
	Commit   string    `json:"commit,omitempty"` // that finished it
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

func (o *statusOptions) run(c *console, p *project, arguments []string) error {
	if o.json && o.next {
		return usageErrorf("--next prints one path, and --json everything; choose one")
	}
	if o.next && len(arguments) > 0 {
		return usageErrorf("--next takes no path; for the specs of a file that are still to build, use --pending")
	}
	if o.next {
		return printNext(c, p)
	}
	paths, err := pathsFromRoot(p, arguments)
	if err != nil {
		return err
	}
	status := projectStatus{Specs: o.specStatuses(c.ctx, p, paths), Inbox: []string{}, Conversations: []string{}}
	if paths == nil && !o.pending {
		status.addOtherWork(p)
	}
	if o.json {
		printJSON(c, status)
		return nil
	}
	width := math.MaxInt
	if isTerminal(c.stdout) {
		width, _ = terminalSize(c.stdout)
	}
	text := status.render(width)
	switch {
	case text != "":
	case paths != nil && o.pending:
		c.notify("decree: no pending spec names %s", oneLine(strings.Join(paths, " or ")))
	case paths != nil:
		c.notify("decree: no spec names %s, or was finished by a commit to it", oneLine(strings.Join(paths, " or ")))
	case o.pending:
		c.notify("decree: no spec is pending")
	default:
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

// pathsFromRoot takes paths as the user typed them. They need not exist: a spec may create or have deleted one.
func pathsFromRoot(p *project, given []string) (names []string, _ error) {
	for _, file := range given {
		name := p.findFile(file)
		if name == "" {
			absolute := file
			if !filepath.IsAbs(file) {
				absolute = filepath.Join(p.here, file)
			}
			name, _ = p.nameOf(absolute)
		}
		if file == "" || name != "." && !filepath.IsLocal(name) {
			return nil, fmt.Errorf("%.200q is no path inside the project, %s", file, p.root)
		}
		names = append(names, name)
	}
	return names, nil
}

// specStatuses takes no paths to mean every spec.
func (o *statusOptions) specStatuses(ctx context.Context, p *project, paths []string) []specStatus {
	set, checker := p.specs(), guessingChecker(ctx, p, lazyTree(ctx, p))
	set.warnOfUnreadable(p.warn)
	var behind map[*spec]string
	if paths != nil {
		behind = specsBehind(ctx, p, paths)
	}
	statuses := []specStatus{}
	for _, s := range set.all() {
		commit, isBehind := behind[s]
		if paths != nil && !isBehind || o.pending && !s.isPending() {
			continue
		}
		line := specStatus{
			File: p.fromHere(s.name), Title: s.listedTitle(), State: s.state, Missing: []string{}, Commit: commit,
		}
		if s.isPending() {
			for _, missing := range checker.missing(s) {
				line.Missing = append(line.Missing, missing.written)
			}
		}
		s.warnOfDependencies(p.warn)
		specs, unknown := set.waitsFor(s)
		for _, name := range specs {
			line.WaitsFor = append(line.WaitsFor, p.fromHere(name))
		}
		line.WaitsFor = append(line.WaitsFor, unknown...)
		statuses = append(statuses, line)
	}
	return statuses
}

// addOtherWork adds the inbox, the progress file and the conversations.
func (s *projectStatus) addOtherWork(p *project) {
	for _, name := range p.listByExtension(inboxDir, ".md") {
		s.Inbox = append(s.Inbox, p.fromHere(inboxDir+"/"+name))
	}
	if name, exists := p.progressPath(); exists {
		text, err := p.read(name, maxTextSize)
		if err != nil {
			p.warn(err)
		}
		s.Progress = &taskCount{}
		s.Progress.Done, s.Progress.Total = countTasks(readDocument(text))
	}
	for _, talk := range unfinishedSessions(p) {
		if talk.revises != "" {
			if _, err := resumeRevision(p, talk); err != nil {
				continue
			}
		}
		s.Conversations = append(s.Conversations, talk.id)
		s.resumeCommands = append(s.resumeCommands, talk.resumeCommand())
	}
}

// remarks says what stands in a spec's way, or which commit finished it.
func (s specStatus) remarks() string {
	if s.Commit != "" {
		return "commit " + shortHash(s.Commit)
	}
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
		if spec.remarks() != "" {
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
