// What check, verify and done share: the flags for findings and reports, and printing a verdict.

package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// gateInputs are what a change is compared with.
type gateInputs struct {
	base                 string
	reports, earlierRuns []string
}

func (o *gateInputs) reportFlags() []commandFlag {
	return []commandFlag{
		filesFlag("tests", &o.reports, "a test report, a folder of them, or -: the tests that criteria name must "+
			"pass there. It may be repeated"),
		filesFlag("tests-before", &o.earlierRuns, "a report of the new tests on the old code, where they must not pass"),
	}
}

// request takes the command's other arguments, since only one of them all can be stdin.
func (o *gateInputs) request(c *console, arguments []string) (gateRequest, error) {
	all := slices.Concat(arguments, o.reports, o.earlierRuns)
	if first := slices.Index(all, "-"); first >= 0 && slices.Contains(all[first+1:], "-") {
		return gateRequest{}, usageErrorf("- is given twice, and there is only one stdin; give the other as a file")
	}
	return gateRequest{reports: o.reports, earlierRuns: o.earlierRuns, stdin: c.stdin}, nil
}

// findingOptions say how findings are printed, and which of them fail.
type findingOptions struct{ json, github, markdown, strict bool }

func (o *findingOptions) flags() []commandFlag {
	return []commandFlag{
		switchFlag("json", &o.json, "print the findings as a JSON array"),
		switchFlag("github", &o.github, "print the findings as GitHub Actions annotations, and add the summary to the job"),
		switchFlag("markdown", &o.markdown, "print a summary for the reviewer in place of the findings"),
	}
}

func (o *findingOptions) checkForm(printsPrompt bool) error {
	chosen := slices.DeleteFunc([]bool{o.json, o.github, o.markdown, printsPrompt}, func(is bool) bool { return !is })
	if len(chosen) > 1 {
		return usageErrorf("--json, --github, --markdown and --print-prompt each choose what is printed; give one")
	}
	return nil
}

// printFindings returns an error if they should fail the command.
func (o *findingOptions) printFindings(c *console, p *project, findings []finding) error {
	if o.json {
		printJSON(c, append([]finding{}, findings...))
	} else if !o.markdown {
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

func (o *findingOptions) printVerdict(c *console, v *verdict) error {
	describeVerdict(c, v)
	if o.markdown {
		c.printExact(printable(v.summary(o.strict)))
	}
	if file := os.Getenv("GITHUB_STEP_SUMMARY"); o.github && file != "" {
		if err := appendToFile(file, printable(v.summary(o.strict)), 0o666); err != nil {
			c.warn(fmt.Errorf("the summary was not written: %w", err))
		}
	}
	findings := v.findings()
	err := o.printFindings(c, v.change.project, findings)
	if len(findings) == 0 && len(v.verified) > 0 && !o.json {
		c.notify("%s", passedMessage(v))
	}
	return err
}

func passedMessage(v *verdict) string {
	if settled := len(v.allDepartures()); settled > 0 {
		return "The change passes. Amendments explain " + counted(settled, "departure") + " from its spec."
	}
	return "The change follows its spec."
}

// describeVerdict lists each path that was read, so that a misreading shows. No colon follows a path, since
// GitHub takes a line with "a.go: " for a compiler's error.
func describeVerdict(c *console, v *verdict) {
	p := v.change.project
	lines := []string{v.scope()}
	for _, s := range v.specs {
		if s.isPartlyBuilt && s.departures == nil {
			lines = append(lines, fmt.Sprintf("It changes files that the pending %s lists. If it builds all of that, "+
				"run decree done %s.",
				p.fromHere(s.name()), specArgument(p, s.name())))
		}
		if !s.isVerified {
			continue
		}
		lines = append(lines, "Files of "+p.fromHere(s.name())+":")
		for _, o := range s.paths {
			result := o.result()
			if o.departure != nil && !o.departure.isOpen() {
				result += ", amended"
			}
			lines = append(lines, fmt.Sprintf("  %-8s  %s (%s)", o.label(), o.written, result))
		}
		for _, criterion := range s.criteria {
			for _, e := range criterion.evidence {
				lines = append(lines, fmt.Sprintf("  %-8s  %s (%s)", "test", e.name, v.wordsFor(e)))
			}
		}
	}
	if trouble := v.otherTrouble(); trouble != "" {
		lines = append(lines, trouble)
	}
	for _, name := range v.elsewhere {
		lines = append(lines, "decree: "+name+" belongs to another project; to verify it, run this command in that one too")
	}
	if len(v.inherited) > 0 {
		lines = append(lines, fmt.Sprintf("The plans had %s before this change, as in %s; decree check --paths --strict "+
			"lists all.", counted(len(v.inherited), "problem"), v.inherited[0].File))
	}
	for i, line := range lines {
		lines[i] = withoutControls(line)
	}
	c.notify("%s", strings.Join(lines, "\n"))
}

// annotation is a finding as a workflow command. GitHub takes its path from the top of the repository, and its log
// shows only the message.
func annotation(p *project, f finding) string {
	if f.annotated != "" {
		f.File, f.Line = f.annotated, 1
	}
	file, _ := filepath.Abs(f.File) // the current folder has been found already
	top := &project{root: cmp.Or(repositoryAround(p.root), p.root)}
	file, _ = top.nameOf(filepath.Join(withoutLinks(filepath.Dir(file)), filepath.Base(file)))
	message := strings.ReplaceAll(fmt.Sprintf("%s:%d: %s", file, f.Line, f.Message), "%", "%25")
	file = strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C").Replace(file)
	return fmt.Sprintf("::%s file=%s,line=%d::%s", f.Severity, file, f.Line, message)
}

func printJSON(c *console, value any) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(value) // strings and finite numbers always encode
	c.printExact(printable(text.String()))
}
