// decree check: choosing the files, and printing what the rules find in them.

package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

type checkOptions struct {
	base                        string
	json, github, paths, strict bool
}

const jsonHelp, githubHelp = "print the findings as a JSON array", "print the findings as GitHub Actions annotations"

func checkCommand(o *checkOptions) subcommand {
	return subcommand{
		name: "check", arguments: "[FILE...]", maxArguments: -1,
		summary: "check the plans, and with --base a whole pull request",
		details: "With no FILE it checks every spec, and any other plan that decree wrote. Findings go to stdout as " +
			"file:line: problem. An error gives status 1. In CI, run decree check --base origin/main --strict.",
		flags: []commandFlag{
			nameFlag("base", "REV", &o.base, "for a pull request into REV: verify the specs that it marks as done. "+
				"This turns on --paths too"),
			switchFlag("json", &o.json, jsonHelp),
			switchFlag("github", &o.github, githubHelp),
			switchFlag("paths", &o.paths, "also check that the files in pending specs exist, or are marked (new)"),
			switchFlag("strict", &o.strict, "fail on a warning too, and warn of a spec with no acceptance criteria"),
		},
		run: inProject(o.run),
	}
}

type checkTarget struct {
	report         // its file is as the user knows it
	name   string  // from the root; "" for a file outside the project
	kind   *output // nil until the file's text has been seen
	plan   *spec   // nil until the file has been read
	runs   bool    // it is still to be built
}

func (o *checkOptions) run(c *console, p *project, arguments []string) error {
	if o.json && o.github {
		return usageErrorf("--json and --github each choose what is printed; give one")
	}
	targets := namedTargets(p, arguments)
	if len(arguments) == 0 {
		targets = allTargets(p)
	}
	if len(targets) == 0 && !o.json {
		c.notify("decree: nothing to check: no specs, inbox messages or %s in %s", progressFile, p.root)
	}
	if o.base == "" {
		return printFindings(c, p, o, checkTargets(c, p, targets, o, &change{}))
	}
	ch, err := changeSince(c.ctx, p, o.base)
	if err != nil {
		return err
	}
	finished, err := ch.finishedSpecs()
	if err != nil {
		return err
	}
	findings := append(checkTargets(c, p, targets, o, ch), unverifiedSpecs(c, ch)...)
	if finished == nil {
		c.notify("This branch marks no spec as done, so no change was verified. If it builds one, run decree done.")
		return printFindings(c, p, o, findings)
	}
	faults := judgeChange(c, ch, finished)
	err = printFindings(c, p, o, append(findings, faults...))
	if faults == nil && err == nil {
		c.notify(verifiedMessage)
	}
	return err
}

// unverifiedSpecs warns of each finished spec that is out of this project's sight, unless it is another project's.
func unverifiedSpecs(c *console, ch *change) (findings []finding) {
	p := ch.project
	for _, name := range ch.finishedElsewhere() {
		r := report{file: p.fromHere(name)}
		if root, _ := findRoot(filepath.Dir(p.path(name))); root != p.root {
			c.notify("decree: %s belongs to another project; to verify it, run this command in that one too", r.file)
			continue
		}
		r.warn(1, "is marked as done, and was not verified, since it is no spec of %s/; move it there as NN-name%s, "+
			"or commit a .decree/config.yml in its own project and run this command there", p.specs().dir, specSuffix)
		findings = append(findings, r.findings...)
	}
	return findings
}

// printFindings returns an error if they should fail the command.
func printFindings(c *console, p *project, o *checkOptions, findings []finding) error {
	if o.json {
		printJSON(c, append([]finding{}, findings...))
	} else {
		var text strings.Builder
		for _, f := range findings {
			line := f.String()
			if o.github {
				line = annotation(p, f)
			}
			text.WriteString(withoutControls(line) + "\n")
		}
		c.printExact(printable(text.String()))
	}
	switch {
	case slices.ContainsFunc(findings, finding.isError):
		return errReported
	case o.strict && len(findings) > 0:
		return errors.New("failed, because --strict allows no warning")
	}
	return nil
}

// annotation is a finding as a workflow command. GitHub takes its path from the top of the repository.
func annotation(p *project, f finding) string {
	file, _ := filepath.Abs(f.File) // the current folder has been found already
	top := &project{root: cmp.Or(repositoryAround(p.root), p.root)}
	file, _ = top.nameOf(filepath.Join(withoutLinks(filepath.Dir(file)), filepath.Base(file)))
	file = strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C").Replace(file)
	return fmt.Sprintf("::%s file=%s,line=%d::%s", f.Severity, file, f.Line, strings.ReplaceAll(f.Message, "%", "%25"))
}

func checkTargets(c *console, p *project, targets []checkTarget, o *checkOptions, ch *change) []finding {
	set, rules := p.specs(), newChecker(p)
	known := map[string]*spec{}
	for _, s := range set.all() {
		known[s.name] = s
	}
	warnings := set.orderWarnings()
	inParallel(context.Background(), len(targets), func(i int) {
		t := &targets[i]
		for _, warning := range warnings[t.name] {
			t.warn(1, "%s", warning)
		}
		t.plan = known[t.name]
		// A pull request does not answer for the form of a finished spec that it leaves alone.
		if o.base == "" || t.plan == nil || t.plan.isPending() || ch.file(t.name) != nil {
			t.checkForm(p, set, rules)
		}
	})
	targets = slices.DeleteFunc(targets, func(t checkTarget) bool { return t.findings == nil && !t.runs })
	var paths *pathChecker
	if o.paths || o.base != "" {
		var more []*spec
		for _, t := range targets {
			if t.runs && known[t.name] == nil {
				more = append(more, t.plan)
			}
		}
		paths = guessingChecker(c.ctx, p, lazyTree(c.ctx, p), more...)
		paths.change = ch
	}
	var findings []finding
	for _, t := range targets {
		if t.runs {
			t.checkContent(set, paths, o.strict)
		}
		findings = append(findings, t.findings...)
	}
	if paths != nil {
		for _, remark := range paths.overtaken {
			c.notify("decree: %v", remark)
		}
	}
	return findings
}

func (t *checkTarget) checkForm(p *project, set *specSet, rules *checker) {
	switch {
	case t.name != "" && t.name == set.list:
		checkConflicts(&t.report, bodyOnly(set.listText))
		return
	case t.name == "":
		text, err := readText(t.file, t.file, maxTextSize)
		t.plan = newSpec(t.file, text)
		t.plan.problem = err
	case t.plan == nil:
		t.plan = readSpec(p, t.name)
	}
	if t.plan.state == stateOther && t.plan.progress == statePending {
		t.warn(1, "an executor passes over a sub-folder; move the spec to %s/ if it should run", set.dir)
	}
	t.kind = t.kindOf(set)
	if t.plan.problem != nil {
		t.failWith(t.plan.problem)
	} else {
		rules.check(&t.report, t.kind, t.plan.document)
	}
	if _, isStray := slices.BinarySearch(set.strays, t.name); isStray || !t.plan.isPending() {
		t.soften() // no executor will read it
		return
	}
	t.runs = t.plan.problem == nil && !t.kind.single
	if path.Dir(t.name) != migrationsDir {
		return
	}
	if t.plan.isRecast {
		t.fail(1, "the executor cannot see frontmatter after a BOM or with CRLF line ends; save this as UTF-8 with LF")
	}
	if path.Ext(t.name) != ".md" {
		t.warn(1, "the executor passes over a name that does not end in .md, in lower case; rename it")
	}
}

// checkContent takes a nil checker to leave the paths out.
func (t *checkTarget) checkContent(set *specSet, paths *pathChecker, strict bool) {
	isSpec := t.kind == specsOutput
	if isSpec {
		set.checkDependencies(&t.report, t.plan)
	}
	if isSpec && strict && !t.plan.content().saysWhenDone() {
		t.warn(1, "no acceptance criteria, so nobody can tell when it is done; add "+
			"them under \"## Acceptance Criteria\"")
	}
	if paths != nil {
		paths.check(&t.report, t.plan)
	}
	if isSpec && paths != nil {
		paths.checkList(&t.report, t.plan, t.warn)
	}
	t.sort()
}

// kindOf tells a named file's rules from its name, its folder or its text.
func (t *checkTarget) kindOf(set *specSet) *output {
	name := path.Base(t.file)
	switch {
	case t.kind != nil:
		return t.kind
	case hasSpecSuffix(name) || strings.HasPrefix(t.name, set.dir+"/") && isSpecName(name):
		return specsOutput
	case strings.EqualFold(path.Base(path.Dir(t.file)), "inbox") || strings.HasPrefix(t.name, inboxDir+"/"):
		return inboxOutput
	case strings.EqualFold(name, progressFile):
		return progressOutput
	}
	return outputOfFile(t.plan.document)
}

func allTargets(p *project) []checkTarget {
	var targets []checkTarget
	add := func(name string, kind *output) {
		targets = append(targets, checkTarget{report: report{file: p.fromHere(name)}, name: name, kind: kind})
	}
	set := p.specs()
	for _, s := range set.specs {
		add(s.name, specsOutput)
	}
	for _, name := range set.strays {
		add(name, specsOutput)
	}
	for _, s := range set.others {
		if foreignPlanner(p, s.name) == "" {
			add(s.name, specsOutput)
		}
	}
	if set.listText != "" {
		add(set.list, nil)
	}
	for _, name := range p.listByExtension(inboxDir, ".md") {
		add(inboxDir+"/"+name, inboxOutput)
	}
	if name, exists := p.progressPath(); exists {
		add(name, progressOutput)
	}
	return targets
}

// namedTargets takes a folder to mean the Markdown in it, and passes over other planners' files.
func namedTargets(p *project, files []string) []checkTarget {
	var targets []checkTarget
	for _, file := range files {
		dir, names := filepath.Dir(file), []string{filepath.Base(file)}
		if info, err := os.Stat(file); err == nil && info.IsDir() {
			dir, names = file, (&project{root: file, warn: p.warn}).listByExtension(".", ".md")
		}
		absolute, _ := filepath.Abs(dir) // the current folder has been found already
		resolved := withoutLinks(absolute)
		for _, base := range names {
			target := checkTarget{report: report{file: filepath.ToSlash(filepath.Join(dir, base))}}
			if name, inside := p.nameOf(filepath.Join(resolved, base)); inside {
				target.name = name
			}
			switch planner := foreignPlanner(p, target.name); {
			case planner != "":
				p.warn(errorAt(target.file, 0, "belongs to %s, so it is not held to decree's forms", planner))
			case strings.EqualFold(base, processedList) && target.name != p.specs().list:
			case dir != file || !strings.EqualFold(base, "README.md"):
				targets = append(targets, target)
			}
		}
	}
	return targets
}

func printJSON(c *console, value any) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(value) // strings and finite numbers always encode
	c.printExact(printable(text.String()))
}
