// decree verify, and the same verdict for decree check --base.

package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const verifiedMessage = "The change has every file that is required, and only files that the spec lists."

type verifyOptions struct {
	checkOptions
	printPrompt bool
}

func verifyCommand(o *verifyOptions) subcommand {
	return subcommand{
		name: "verify", arguments: "[SPEC...] [-]", maxArguments: -1,
		summary: "check that a change touches the files that its spec lists",
		details: "SPEC is a number, or the path of any Markdown plan. With none, decree takes the specs that the " +
			"change marks as done, or else the next one. The change is what git sees in the working tree; with -, " +
			"it is a unified diff on stdin. Missing work gives status 1. This uses no AI, and runs no command " +
			"from the spec.",
		flags: []commandFlag{
			nameFlag("base", "REV", &o.base, "also count the commits made since this branch or commit"),
			switchFlag("strict", &o.strict, "fail on a warning too"),
			switchFlag("json", &o.json, jsonHelp),
			switchFlag("github", &o.github, githubHelp),
			switchFlag("print-prompt", &o.printPrompt,
				"print a prompt that asks any AI to review the change against the spec"),
		},
		run: inProject(o.run),
	}
}

func (o *verifyOptions) run(c *console, p *project, arguments []string) error {
	given := slices.DeleteFunc(slices.Clone(arguments), func(argument string) bool { return argument == "-" })
	fromStdin := len(given) < len(arguments)
	switch {
	case fromStdin && o.base != "":
		return usageErrorf("- takes the change from stdin, and --base from git; choose one")
	case (o.json || o.github) && o.printPrompt, o.json && o.github:
		return usageErrorf("--json, --github and --print-prompt each choose what is printed; give one")
	}
	plans, err := findPlans(p, given)
	if err != nil {
		return err
	}
	ch, err := readChange(c, p, o.base, fromStdin)
	if err == nil && plans == nil {
		plans, err = ch.finishedSpecs()
	}
	if err != nil {
		return err
	}
	if plans == nil {
		next := p.specs().next()
		if next == nil {
			return errors.New("there is no spec to verify; if your branch has marked one as done, add --base with " +
				"your main branch")
		}
		plans = []*spec{next}
	}
	findings := judgeChange(c, ch, plans)
	if o.printPrompt {
		c.printExact(reviewPrompt(scanTree(c.ctx, p), plans, ch, findings))
		return nil
	}
	err = printFindings(c, p, &o.checkOptions, findings)
	if err != nil && !fromStdin && o.base == "" {
		c.notify("Only uncommitted work was compared. If some is committed, add --base with your main branch.")
	}
	if err != nil || o.json {
		return err
	}
	if len(findings) == 0 {
		c.notify(verifiedMessage)
	}
	for _, plan := range plans {
		if plan.isPending() && p.specs().named(plan.name) != nil {
			c.notify("Next: check its acceptance criteria, then run decree done %s", specArgument(p, plan.name))
		}
	}
	return nil
}

// findPlans takes specs, and any other Markdown file by its path.
func findPlans(p *project, given []string) (plans []*spec, _ error) {
	for _, argument := range given {
		plan, err := findSpec(p, argument)
		if name := p.findFile(argument); err != nil && name != "" {
			plan = readSpec(p, name)
			err = plan.problem
		} else if err != nil && !isAbsent(argument) {
			var text string
			text, err = readText(argument, argument, maxTextSize)
			plan = newSpec(filepath.ToSlash(argument), text)
		}
		if err != nil {
			return nil, err
		}
		if indexFold([]string{".diff", ".patch"}, path.Ext(plan.name)) >= 0 {
			return nil, usageErrorf("a diff goes on stdin: decree verify SPEC - < %s", shellQuote(argument))
		}
		if !slices.ContainsFunc(plans, plan.isSameFile) {
			plans = append(plans, plan)
		}
	}
	return plans, nil
}

// readChange takes the bytes of a diff as they come, since one diff can hold files of many encodings.
func readChange(c *console, p *project, base string, fromStdin bool) (*change, error) {
	if !fromStdin {
		if holdsInput(c.stdin) {
			c.notify("decree: stdin is not read; to verify a diff from it, give - as an argument")
		}
		return changeSince(c.ctx, p, base)
	}
	patch := &cappedText{source: "the diff on stdin", limit: maxPatchSize}
	text, err := await(c.ctx, func() (string, error) {
		_, err := io.Copy(patch, c.stdin)
		return patch.String(), err
	})
	if err != nil {
		return nil, err
	}
	if order := utf16Order([]byte(text)); order != nil {
		text = fromUTF16([]byte(text), order)
	}
	files := parsePatch(strings.TrimPrefix(text, "\uFEFF"))
	if len(files) == 0 && strings.TrimSpace(text) != "" {
		return nil, errorAt("stdin", 0, "holds no unified diff; give the output of git diff, or of diff -ruN OLD NEW")
	}
	if !strings.Contains(text, "diff --git ") && regexp.MustCompile(`(?m)^Only in .+: `).MatchString(text) {
		return nil, errorAt("stdin", 0, "leaves out new and deleted files; add -N, as in diff -ruN OLD NEW")
	}
	files = netEffect(fromProjectRoot(p, files))
	return &change{ctx: c.ctx, project: p, files: files, isDiff: true, oldTexts: map[string]string{}}, nil
}

// judgeChange lists each path that was read, so that a misreading shows, and returns the findings.
func judgeChange(c *console, ch *change, plans []*spec) (findings []finding) {
	result := verifyChange(ch, plans, func(name string) bool { return isGenerated(ch.project, name) })
	labels := map[pathMark]string{newMark: "new", deleteMark: "delete", maybeMark: "maybe", excludedMark: "excluded"}
	for i, r := range result.reports {
		lines := []string{"Files of " + withoutControls(r.file) + ":"}
		for _, outcome := range result.outcomes[i] {
			mark := labels[outcome.mark]
			lines = append(lines, fmt.Sprintf("  %-8s  %s: %s", cmp.Or(mark, "required"),
				withoutControls(outcome.written), outcome.result))
		}
		c.notify("%s", strings.Join(lines, "\n"))
		r.sort()
		findings = append(findings, r.findings...)
	}
	return findings
}

// isGenerated knows a lock file by its name, and a generator's output by its first lines.
func isGenerated(p *project, name string) bool {
	if slices.Contains(lockNames, strings.ToLower(path.Base(name))) || strings.HasPrefix(path.Ext(name), ".lock") {
		return true
	}
	file, err := p.open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, codeHeadSize)) // what cannot be read is not known to be generated
	return whyNotHandWritten(name, head) == "it is generated"
}
