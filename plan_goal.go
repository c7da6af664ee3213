// What a job ends in, and the usual case: new files, which decree names and numbers.

package main

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
)

// goal is new files, or one spec revised. It is all that differs between the two.
type goal interface {
	wording(j job) goalWording
	// shape is what a result looks like. It holds the text to start from, if there is one.
	shape(j job) replyShape
	// finish gives each draft its final text. said is all that the user has typed.
	finish(j job, drafts []draft, said string) ([]string, error)
	// place gives texts their names in the project as it is now.
	place(j job, texts []string) []stagedFile
	// inTheWay returns the file that the result would replace, or "", and what to say where nobody can be asked.
	inTheWay(j job) (name, refusal string)
	toWrite(j job, file stagedFile, replace bool) (projectFile, error)
	// remember notes in a conversation what it needs in order to go on.
	remember(j job, s *session)
}

// goalWording is what the user and the AI are told.
type goalWording struct {
	question string   // to a user who gave no request
	section  string   // of the prompt, ahead of the request
	writing  string   // the instructions for an AI that writes the files
	result   string   // what any other AI replies with
	stamp    string   // what a reply that comes back by a pipe must repeat
	numbers  []string // the notes on numbers, which come first
	limit    string   // the note on what may not change
}

type newFiles struct{}

func (newFiles) wording(j job) goalWording {
	kind := j.template.output
	w := goalWording{
		question: "What do you want to plan?",
		writing: `1. Analyse the request and existing project state.
2. Present a numbered plan summary with proposed ` + kind.proposes + `.
3. WAIT for the user to approve or request changes -- do NOT generate
   ` + kind.generates + ` until explicitly told to proceed.
4. When approved, generate ` + strings.Replace(kind.writing, "{folder}", kind.folder(j.project), 1),
		result: "every file in full, each with frontmatter and exactly one level-1 heading,\n" +
			"   in the template's format. Enclose each file in",
		numbers: []string{fmt.Sprintf("The next free spec number is %s.", j.project.specs().nextNumber())},
		limit:   "This is planning only: change no code and no existing spec.",
	}
	if kind.single {
		w.result = "the whole of progress.md,\n   in the template's format. Enclose each file in"
	}
	if kind == specsOutput {
		w.numbers = append(w.numbers,
			"Where a spec needs others built first, list their numbers in its frontmatter: `"+dependsKey+": [N, M]`.")
	}
	return w
}

func (newFiles) shape(j job) replyShape {
	single := j.template.output.single
	return replyShape{progress: single, single: single, sections: templateSections(j.template.text)}
}

func (newFiles) finish(j job, drafts []draft, _ string) (texts []string, _ error) {
	for _, d := range drafts {
		switch {
		case d.final:
			texts = append(texts, d.text)
		case j.template.output.single:
			texts = append(texts, d.body)
		default:
			file := d.withReferences(func(written string) string {
				return tiedToSibling(j.project.specs(), drafts, written)
			})
			texts = append(texts, withOwnFields(j, file).text)
		}
	}
	return texts, nil
}

// tiedToSibling adds to a reference the words of the draft that it means, so that it can follow that draft's number.
func tiedToSibling(set *specSet, drafts []draft, written string) string {
	key, known := referenceKey(written), set.resolve(written) != nil
	_, words := nameParts(path.Base(written))
	numberWise := func(first int64) int {
		return int(min(numberOf(path.Base(written)).value-first, int64(len(drafts))))
	}
	places := []int{slices.IndexFunc(drafts, func(d draft) bool {
		number, _ := nameParts(d.label)
		return d.label != "" && (key == number || key == specStem(d.label)) || !known && words == specName(d.title())
	})}
	if !known && drafts[0].label == "" {
		places = append(places, numberWise(set.nextNumber().value), numberWise(1))
	}
	for _, i := range places {
		if i >= 0 && i < len(drafts) && len(drafts) > 1 {
			tied := "0-" + specName(drafts[i].title())
			if !isDigits(written) {
				tied += specSuffix
			}
			return tied
		}
	}
	return written
}

func (newFiles) place(j job, texts []string) []stagedFile {
	p, kind := j.project, j.template.output
	dir, nextName := kind.folder(p), kind.namer(p)
	existing := p.listByExtension(dir, ".md")
	siblings := map[string]string{} // what each reference of tiedToSibling turns into
	untied := func(text string) string {
		final := func(written string) string { return cmp.Or(siblings[written], written) }
		return readDocument(text).withReferences(final).text
	}
	var files []stagedFile
	for _, text := range texts {
		title, final := readDocument(text).title(), untied(text)
		i := slices.IndexFunc(existing, func(name string) bool { return holds(p, path.Join(dir, name), final) })
		file := stagedFile{done: i >= 0 && (!kind.single || strings.EqualFold(existing[i], progressFile))}
		if file.done {
			file.name = path.Join(dir, existing[i])
		} else {
			file.name = path.Join(dir, nextName(title))
		}
		base, tied := path.Base(file.name), "0-"+specName(title)
		siblings[tied], siblings[tied+specSuffix] = fmt.Sprint(numberOf(base).value), base
		files = append(files, file)
	}
	for i, text := range texts {
		files[i].text = untied(text)
	}
	return files
}

func (newFiles) inTheWay(j job) (name, refusal string) {
	name, exists := j.project.progressPath()
	if !exists || !j.template.output.single {
		return "", ""
	}
	return name, "exists, and there is no terminal to ask in; move it, or replace it with --force"
}

func (newFiles) toWrite(j job, file stagedFile, replace bool) (projectFile, error) {
	if replace && j.template.output.single {
		return j.project.replacing(file.name, file.text)
	}
	return projectFile{name: file.name, text: file.text}, nil
}

func (newFiles) remember(job, *session) {}

// withOwnFields sets the keys that are decree's to choose, and keeps all others as they are written.
func withOwnFields(j job, d document) document {
	if j.template.output == inboxOutput {
		d = d.withField("type", "task")
		for _, key := range []string{"id", "chain", "seq"} { // the executor fills these in
			d = d.withoutField(key)
		}
	}
	wanted := d.value("routine").scalar()
	if routine := readRoutines(j.project).choose(wanted, j.project.config.defaultRoutine.text); routine != wanted {
		d = d.withField("routine", yamlScalarText(routine))
	}
	return d
}

func holds(p *project, name, text string) bool {
	if info, err := os.Stat(p.path(name)); err != nil || info.Size() != int64(len(text)) {
		return false
	}
	current, err := p.read(name, maxTextSize)
	return err == nil && current == text
}

// nextStep says how to have the files built. It names the executor only where that is in use.
func nextStep(j job, names []string) string {
	const byItsPath = "Its binary is named decree too, so call it by its path: PATH/decree process."
	p := j.project
	first := p.fromHere(names[0])
	switch {
	case j.template.output.single:
		return "Next: rslph build " + first
	case j.template.output == inboxOutput:
		return "Next: give " + first + " to your agent, or run the executor, " + executor + ".\n" + byItsPath
	}
	step := "Next: review with decree check --paths, then decree build " + specArgument(p, names[0])
	if p.specs().list != "" {
		step += "\nOr run the executor, " + executor + ". " + byItsPath
	}
	return step
}

// specArgument is the shortest way to name a spec in a command.
func specArgument(p *project, name string) string {
	number := numberOf(path.Base(name))
	if found := p.specs().resolve(number.String()); number.exists() && len(found) == 1 && found[0].name == name {
		return fmt.Sprint(number.value)
	}
	return shellQuote(p.fromHere(name))
}
