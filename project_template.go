// Plans: the project's templates in .decree/plans, and the built-in ones behind them.

package main

import (
	"embed"
	"fmt"
	"io/fs"
	"slices"
	"strings"
)

//go:embed templates/*.md
var builtinTemplates embed.FS

var builtinPlans = []string{"spec", "sow", "task", "basic", "gsd"}

// What a plan ends in.
const (
	outputSpecs    = "specs"
	outputInbox    = "inbox"
	outputProgress = "progress"
)

var outputs = []string{outputSpecs, outputInbox, outputProgress}

type planTemplate struct {
	name, description, output, text string
}

// planFile is a plan that has not been read yet. A built-in one has no file.
type planFile struct{ name, file string }

// plans lists the project's plans or, when it has none, the built-in ones.
func (p *project) plans() []planFile {
	var plans []planFile
	for _, file := range p.listByExtension(plansDir, ".md") {
		plans = append(plans, planFile{trimExtension(file), plansDir + "/" + file})
	}
	if plans == nil {
		for _, name := range builtinPlans {
			plans = append(plans, planFile{name: name})
		}
	}
	slices.SortStableFunc(plans, func(a, b planFile) int { return strings.Compare(a.name, b.name) })
	return slices.CompactFunc(plans, func(a, b planFile) bool { return a.name == b.name })
}

func planNames(plans []planFile) []string {
	names := make([]string, len(plans))
	for i, plan := range plans {
		names[i] = plan.name
	}
	return names
}

// findPlan falls back to the built-in plan of that name. Its error lists the names there are.
func (p *project) findPlan(name string) (planFile, error) {
	plans := p.plans()
	names := planNames(plans)
	if i := indexFold(names, name); i >= 0 {
		return plans[i], nil
	}
	if i := indexFold(builtinPlans, name); i >= 0 {
		return planFile{name: builtinPlans[i]}, nil
	}
	for _, builtin := range builtinPlans {
		if !slices.Contains(names, builtin) {
			names = append(names, builtin)
		}
	}
	return planFile{}, fmt.Errorf("unknown plan %.80q%s; the plans are: %s", name, didYouMean(name, names), strings.Join(names, ", "))
}

func (p *project) loadPlan(plan planFile) (planTemplate, error) {
	if plan.file == "" {
		return parseTemplate(plan, builtinText(plan.name))
	}
	text, err := p.read(plan.file, maxTextSize)
	if err != nil {
		return planTemplate{}, err
	}
	return parseTemplate(plan, text)
}

func builtinText(name string) string {
	data, err := fs.ReadFile(builtinTemplates, "templates/"+name+".md")
	if err != nil {
		panic(err) // the name is one of builtinPlans
	}
	// A vendored copy may have been checked out with CRLF.
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

func parseTemplate(plan planFile, text string) (planTemplate, error) {
	template := planTemplate{name: plan.name, output: outputSpecs, text: text}
	file := splitFrontmatter(text)
	fields, err := file.fields(plan.file)
	if lower := strings.ToLower(file.frontmatter); err != nil &&
		(!hasBlank(lower) || strings.Contains(lower, "\noutput:") || strings.Contains(lower, "\ndescription:")) {
		return template, err // an example with blanks, such as "routine: {{name}}", need not be YAML yet
	}
	output, description := fields.get("output"), fields.get("description")
	if output == nil && description == nil {
		return template, nil // it is an example of a spec's frontmatter
	}
	if !output.isNull() {
		i := indexFold(outputs, output.text)
		if i < 0 {
			return template, errorAt(plan.file, output.line, "unknown output %.40q%s; use specs, inbox or progress", output.text, didYouMean(output.text, outputs))
		}
		template.output = outputs[i]
	}
	template.description = strings.Join(strings.Fields(description.scalar()), " ")
	template.text = strings.TrimLeft(file.body, "\n")
	return template, nil
}

// cutPlaceholder finds the first blank in a template's line: words in <>, {} or {{}}.
func cutPlaceholder(line string) (before, placeholder, after string) {
	for start := 0; ; {
		open := strings.IndexAny(line[start:], "<{")
		if open < 0 {
			return line, "", ""
		}
		start += open
		opener, closer := line[start:start+1], ">"
		if strings.HasPrefix(line[start:], "{{") {
			opener, closer = "{{", "}}"
		} else if opener == "{" {
			closer = "}"
		}
		inside := line[start+len(opener):]
		end := strings.IndexAny(inside, "<>{}=\"/")
		if end > 1 && strings.HasPrefix(inside[end:], closer) && inside[0] != '!' && (opener == "{{" || inside[0] != ' ') {
			end += start + len(opener) + len(closer)
			return line[:start], line[start:end], line[end:]
		}
		start += len(opener)
	}
}

func hasBlank(line string) bool {
	_, placeholder, _ := cutPlaceholder(line)
	return placeholder != ""
}

// builtinFor names the plainest built-in plan that has an output.
func builtinFor(output string) string {
	return map[string]string{outputSpecs: "spec", outputInbox: "task", outputProgress: "basic"}[output]
}
