// decree verify.

package main

import (
	"cmp"
	"errors"
	"io"
	"path"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
)

const baseHelp = "the branch or commit that the change starts from (default the main branch, or HEAD when you are on it)"

type verifyOptions struct {
	gateInputs
	findingOptions
	printPrompt bool
}

func verifyCommand(o *verifyOptions) subcommand {
	return subcommand{
		name: "verify", arguments: "[SPEC...] [-]", maxArguments: -1,
		summary: "check a change against the files and the tests that its spec names",
		details: "SPEC is a number, or the path of any Markdown plan. With none, decree takes the specs that the " +
			"change marks as done, or else the pending one that lists most of its files. The change is what git sees " +
			"in the working tree; with -, it is a unified diff on stdin. Missing work gives status 1, unless an item " +
			"under the spec's \"## Amendments\" says why. This uses no AI, and runs no command from the spec.",
		flags: slices.Concat([]commandFlag{
			nameFlag("base", "REV", &o.base, baseHelp),
			switchFlag("strict", &o.strict, "fail on a warning too"),
		}, o.reportFlags(), o.flags(), []commandFlag{
			switchFlag("print-prompt", &o.printPrompt,
				"print a prompt that asks any AI to review the change against the spec"),
		}),
		run: inProject(o.run),
	}
}

func (o *verifyOptions) run(c *console, p *project, arguments []string) error {
	given := slices.DeleteFunc(slices.Clone(arguments), func(argument string) bool { return argument == "-" })
	fromStdin := len(given) < len(arguments)
	if fromStdin && o.base != "" {
		return usageErrorf("- takes the change from stdin, and --base from git; choose one")
	}
	request, err := o.request(c, arguments)
	if err := cmp.Or(err, o.checkForm(o.printPrompt)); err != nil {
		return err
	}
	debug.SetGCPercent(400) // nearly all of a large change stays in use, so collecting early is wasted
	request.needsASpec = true
	request.named, err = findPlans(p, given)
	if err != nil {
		return err
	}
	ch, err := o.readChange(c, p, fromStdin)
	if err != nil {
		return err
	}
	v, err := judge(ch, request)
	if err != nil {
		return err
	}
	if request.named == nil && len(v.verified) == 0 {
		return errors.New("there is no spec to verify; if an earlier commit has marked one as done, give --base a " +
			"commit before that")
	}
	if o.printPrompt {
		describeVerdict(c, v)
		c.printExact(reviewPrompt(scanTree(c.ctx, p), v))
		return nil
	}
	err = o.printVerdict(c, v)
	if err != nil && ch.baseName == "HEAD" && o.base == "" {
		c.notify("Only uncommitted work was compared. If some is committed, give --base the commit before it.")
	}
	for _, s := range v.verified {
		if err == nil && !o.json && s.now.isPending() && p.specs().named(s.name()) != nil {
			c.notify("Next: %srun decree done %s", nextCheck(v), specArgument(p, s.name()))
		}
	}
	return err
}

func nextCheck(v *verdict) string {
	if v.hasReports {
		return ""
	}
	return "check its acceptance criteria, then "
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
func (o *verifyOptions) readChange(c *console, p *project, fromStdin bool) (*change, error) {
	if !fromStdin {
		if holdsInput(c.stdin) && !slices.Contains(slices.Concat(o.reports, o.earlierRuns), "-") {
			c.notify("decree: stdin is not read; to verify a diff from it, give - as an argument")
		}
		return changeSince(c.ctx, p, o.base)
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
	return changeOfDiff(c.ctx, p, files), nil
}
