// Plans: the project's templates in .decree/plans, the built-in ones behind them, and what they end in.

package main

import (
	"embed"
	"fmt"
	"io/fs"
	"slices"
	"sort"
	"strconv"
	"strings"
	"time"
)

//go:embed templates/*.md
var builtinTemplates embed.FS

var builtinPlans = []string{"spec", "sow", "task", "basic", "gsd"}

// output is what a plan ends in.
type output struct {
	name    string // in a template's frontmatter
	unit    string // what one line of a numbered plan turns into
	builtin string // the plainest built-in plan that has it
	single  bool   // the whole plan is one file with no frontmatter, which a later plan replaces
	rules   func(*checker, *report, document)

	// folder is where new files go, and namer gives the names of the next ones from their titles.
	folder func(*project) string
	namer  func(*project) func(title string) string

	// What an agent that writes the files is told: what it proposes and must wait to generate, and how.
	proposes, generates, writing string
}

var specsOutput = &output{
	name: "specs", unit: "spec", builtin: "spec", rules: (*checker).checkSpec,
	folder: specsDirOf, namer: specNamer,
	proposes: "spec files", generates: "spec files", writing: `each spec file using the template format:
   - Filename: NN-descriptive-name.spec.md
   - Include YAML frontmatter with ` + "`routine:`" + ` field
   - Write each file to the {folder}/ directory`,
}

var inboxOutput = &output{
	name: "inbox", unit: "task", builtin: "task", rules: (*checker).checkMessage,
	folder: func(*project) string { return inboxDir }, namer: messageNamer,
	proposes: "tasks", generates: "task files", writing: `each task file using the template format:
   - Filename: CHAIN-0.md, where CHAIN is the current time as
     YYYYMMDDHHmmss followed by a two-digit counter from 00
   - Include YAML frontmatter with ` + "`type: task` and a `routine:`" + ` field
   - Write each file to the {folder}/ directory`,
}

var progressOutput = &output{
	name: "progress", unit: "phase", builtin: "basic", single: true, rules: checkProgress,
	folder: func(*project) string { return "." }, namer: progressNamer,
	proposes: "phases", generates: "the progress file", writing: `the file using the template format:
   - Filename: progress.md, in the project root
   - Include no frontmatter, preamble or enclosing code fence
   - If progress.md exists, ask before replacing it`,
}

var outputs = []*output{specsOutput, inboxOutput, progressOutput}

// outputNamed returns nil for an unknown name.
func outputNamed(name string) *output {
	for _, o := range outputs {
		if strings.EqualFold(o.name, name) {
			return o
		}
	}
	return nil
}

// outputOfFile tells what a file is from its text alone.
func outputOfFile(file document) *output {
	switch {
	case file.value("type").scalar() == "task":
		return inboxOutput
	case file.value("routine") != nil:
		return specsOutput
	case looksLikeProgress(file):
		return progressOutput
	}
	return specsOutput
}

func specNamer(p *project) func(string) string {
	number := p.specs().nextNumber()
	return func(title string) string {
		name := number.String() + "-" + specName(title) + specSuffix
		number.value++
		return name
	}
}

func messageNamer(p *project) func(string) string {
	names, now := p.listByExtension(inboxDir, ".md"), time.Now()
	return func(string) string {
		names = append(names, nextChain(names, now)+"-0.md")
		return names[len(names)-1]
	}
}

func progressNamer(p *project) func(string) string {
	name, _ := p.progressPath()
	return func(string) string { return name }
}

const timestampID = "20060102150405"

// nextChain is the time and a two-digit counter, above any chain of the same second.
func nextChain(messages []string, now time.Time) string {
	first, _ := strconv.ParseInt(now.Format(timestampID)+"00", 10, 64)
	chain := first
	for _, name := range messages {
		const reach = 10_000 // a counter past 99 runs into the seconds
		if used, _ := strconv.ParseInt(leadingDigits(name), 10, 64); used >= chain && used < first+reach {
			chain = used + 1
		}
	}
	return strconv.FormatInt(chain, 10)
}

type planTemplate struct {
	name, description, text string
	output                  *output
}

// planFile is a plan that has not been read yet. A built-in one has no file.
type planFile struct{ name, file string }

// listPlans lists the project's plans or, when it has none, the built-in ones.
func listPlans(p *project) []planFile {
	var plans []planFile
	for _, file := range p.listByExtension(plansDir, ".md") {
		plans = append(plans, planFile{name: trimExtension(file), file: plansDir + "/" + file})
	}
	if plans == nil {
		for _, name := range builtinPlans {
			plans = append(plans, planFile{name: name})
		}
	}
	sort.SliceStable(plans, func(a, b int) bool { return plans[a].name < plans[b].name })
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
func findPlan(p *project, name string) (planFile, error) {
	plans := listPlans(p)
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
	return planFile{}, fmt.Errorf("unknown plan %.80q%s; the plans are: %s", name, didYouMean(name, names),
		strings.Join(names, ", "))
}

func loadPlan(p *project, plan planFile) (planTemplate, error) {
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
	template := planTemplate{name: plan.name, output: specsOutput, text: text}
	file := readDocument(text)
	lower := strings.ToLower(file.head())
	// An example with blanks, such as "routine: {{name}}", need not be YAML yet.
	isExample := hasBlank(lower) && !strings.Contains(lower, "\noutput:") && !strings.Contains(lower, "\ndescription:")
	if file.fault != nil && !isExample && (file.head() == "" || strings.Contains(lower, ": ")) {
		return template, file.faultIn(plan.file)
	}
	output, description := file.value("output"), file.value("description")
	if output == nil && description == nil {
		return template, nil // it is an example of a spec's frontmatter
	}
	if !output.isNull() {
		template.output = outputNamed(output.text)
		if template.output == nil {
			guess := didYouMean(output.text, []string{"specs", "inbox", "progress"})
			return template, errorAt(plan.file, output.line, "unknown output %.40q%s; use specs, inbox or progress",
				output.text, guess)
		}
	}
	template.description = strings.Join(strings.Fields(description.scalar()), " ")
	template.text = strings.TrimLeft(file.body, "\n")
	return template, nil
}

// cutPlaceholder finds the first blank in a template's line: words in <>, {} or {{}}.
func cutPlaceholder(line string) (placeholder, after string) {
	for start := 0; ; {
		open := strings.IndexAny(line[start:], "<{")
		if open < 0 {
			return "", ""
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
		isClosed := end > 1 && strings.HasPrefix(inside[end:], closer)
		if isClosed && inside[0] != '!' && (opener == "{{" || inside[0] != ' ') {
			end += start + len(opener) + len(closer)
			return line[start:end], line[end:]
		}
		start += len(opener)
	}
}

func hasBlank(line string) bool {
	placeholder, _ := cutPlaceholder(line)
	return placeholder != ""
}
