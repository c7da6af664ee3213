// From drafts to files. decree chooses every name, number and frontmatter, so no text of
// the AI's becomes a path, and runs the rules of decree check before anything is written.

package main

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"
)

type planFileText struct {
	name, text string
	exists     bool // a run that was cut short has written it already
}

// nameFiles gives drafts their place in the project as it is now.
func (p *project) nameFiles(template planTemplate, drafts []draft) []planFileText {
	output := template.output
	if output == outputProgress {
		name, _ := p.progressPath()
		current, _ := p.read(name, maxTextSize)
		return []planFileText{{name, drafts[0].body, current == drafts[0].body}}
	}
	folder, dir, kind := p.specFolder(), specsDir, ""
	number, existing := folder.nextNumber(), folder.specs
	if output == outputInbox {
		dir, kind, existing = inboxDir, "type: task\n", p.listByExtension(inboxDir, ".md")
		number = nextChain(existing, time.Now())
	}
	var files []planFileText
	for _, d := range drafts {
		suffix := "-0.md"
		if output == outputSpecs {
			suffix = "-" + specName(d.title()) + specSuffix
		}
		file := planFileText{name: dir + "/" + number + suffix, text: "---\n" + kind + p.frontmatterFor(template, d) + "---\n" + d.body}
		if i := slices.IndexFunc(existing, func(name string) bool { return strings.HasSuffix(name, suffix) && p.holds(dir+"/"+name, file.text) }); i >= 0 {
			file.name, file.exists = dir+"/"+existing[i], true
		} else {
			number = incrementNumber(number)
		}
		files = append(files, file)
	}
	return files
}

// frontmatterFor gives a routine that the project has, and of the AI's other keys, those that the template shows.
func (p *project) frontmatterFor(template planTemplate, d draft) string {
	field := func(key, value string) string {
		if !isYAMLWord(value) {
			value = yamlQuote(value)
		}
		return key + ": " + value + "\n"
	}
	text, used := field("routine", p.chooseRoutine(d.field("routine"))), []string{"routine", "type", "id", "chain", "seq"}
	for _, line := range d.fields {
		if key, _, _ := strings.Cut(line, ":"); isKeyLine(line) && indexFold(used, key) < 0 && strings.Contains(template.text, "\n"+key+":") {
			text, used = text+field(key, d.field(key)), append(used, key)
		}
	}
	return text
}

func (p *project) holds(name, text string) bool {
	current, err := p.read(name, maxTextSize)
	return err == nil && current == text
}

// nextChain is the time and a two-digit counter, above any chain of the same second.
func nextChain(messages []string, now time.Time) string {
	stamp := now.Format(timestampID)
	chain := stamp + "00"
	for _, name := range messages {
		if used := leadingDigits(name); strings.HasPrefix(used, stamp) && len(used) == len(chain) && used >= chain {
			chain = incrementNumber(used)
		}
	}
	return chain
}

func (p *project) checkFiles(output string, files []planFileText) []finding {
	var findings []finding
	rules := p.newChecker()
	for _, file := range files {
		r := report{file: file.name}
		rules.check(&r, output, file.text)
		findings = append(findings, r.findings...)
	}
	return findings
}

// writeDrafts names the files under a lock, since another decree may be writing too.
// With an error, it returns the names of those that were written before it.
func (p *project) writeDrafts(template planTemplate, drafts []draft, replace bool) (names []string, err error) {
	lock, err := p.lock()
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	for _, file := range p.nameFiles(template, drafts) {
		if !file.exists {
			err = p.writeFile(file.name, file.text, 0o666, replace && template.output == outputProgress)
		}
		if errors.Is(err, fs.ErrExist) {
			return names, fmt.Errorf("%s has appeared in the meantime, and is left as it is", file.name)
		} else if err != nil {
			return names, err
		}
		names = append(names, file.name)
	}
	return names, nil
}

func nextStep(output string, names []string) string {
	if output == outputProgress {
		return "Next: rslph build " + names[0]
	}
	return "Next: review with decree check, then run an executor: decree process of " + executor
}

// executor is the program that runs what decree plans.
const executor = "github.com/jtmckay/decree 0.1"
