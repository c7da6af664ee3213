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
	finish(j job, drafts []draft, said string) ([]draft, error)
	// place gives drafts their names in the project as it is now.
	place(j job, drafts []draft) []stagedFile
	// inTheWay returns the file that the result would replace, or "", and what to say where nobody can be asked.
	inTheWay(j job) (name, refusal string)
	toWrite(j job, file stagedFile, replace bool) (projectFile, error)
	// changesNothing reports whether the drafts leave the project as it was when the planning began.
	changesNothing(drafts []draft) bool
	// guided returns the planner that needs no model.
	guided(g guide) planner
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
	subject  string   // what the map is asked
	revised  string   // the path of the spec under revision, or ""
	split    string   // what /split asks for; "" where the result cannot be split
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
		subject: j.request,
		split:   "Split the plan into more " + kind.unit + "s, which do not overlap.",
	}
	if kind.single {
		w.result = "the whole of progress.md,\n   in the template's format. Enclose each file in"
	}
	if kind == specsOutput {
		w.numbers = append(w.numbers,
			"Where a spec needs others built first, list their file names in its frontmatter: `"+dependsKey+
				": [NN-name.spec.md]`. If you reply with several files, put each one's name on the line before it.")
	}
	return w
}

func (newFiles) shape(j job) replyShape {
	single := j.template.output.single
	return replyShape{progress: single, single: single, sections: templateSections(j.template)}
}

func (newFiles) finish(j job, drafts []draft, _ string) (finished []draft, _ error) {
	for i, d := range drafts {
		var faults []error
		switch {
		case d.final:
		case j.template.output.single:
			d.document = bodyOnly(d.body)
		default:
			d.label = siblingLabel(i)
			d.document = withOwnFields(j, d.withReferences(func(written string) string {
				name, err := nameMeant(j, drafts, i, written)
				faults = append(faults, err)
				return name
			}))
		}
		if err := cmp.Or(faults...); err != nil {
			return nil, err
		}
		finished = append(finished, d)
	}
	return finished, nil
}

// siblingLabel stands for a draft in the depends_on of others, until it gets its name.
func siblingLabel(place int) string { return fmt.Sprintf("0-draft-%d%s", place+1, specSuffix) }

// nameMeant returns the name of the draft or the spec that a reference in drafts[own] means, or else the reference.
func nameMeant(j job, drafts []draft, own int, written string) (string, error) {
	number, known := reference{written: written}.number(), j.project.specs().resolve(written)
	isBare, isLabelled := strings.HasPrefix(referenceKey(written), "#"), drafts[0].label != ""
	if isBare && number.value >= j.first && len(drafts) > 1 && number.value-j.first < int64(len(drafts)) {
		known = nil // another spec has taken that number since the prompt was made
	}
	_, words := nameParts(path.Base(written))
	for i, d := range drafts {
		countsFromOne := isBare && number.value == int64(i+1) && number.value < j.first
		isCounted := !isLabelled && number.exists() && (number.value == j.first+int64(i) || countsFromOne)
		isAlike := isBare || sharedWords(d.title(), contentWords(words)) > 0
		isNamed := words == specName(d.title()) || words == titleWords(d.title()) || isCounted && isAlike
		if i != own && (slices.Contains(keysOf(d.label), referenceKey(written)) || known == nil && isNamed) {
			return siblingLabel(i), nil
		}
	}
	mayBeOwn := j.isReplayed && isBare && !isLabelled
	switch {
	case len(known) != 1:
		return written, nil
	case mayBeOwn && known[0].isPending() && mayCountFrom(drafts, j.first-1, number.value):
		return written, fmt.Errorf("%s: %s may mean %s, or the reply's own first spec; write a file name there",
			dependsKey, written, known[0].base)
	}
	return known[0].base, nil
}

// mayCountFrom reports whether drafts could have numbered themselves from first, which is also the number in doubt.
func mayCountFrom(drafts []draft, first, doubted int64) bool {
	for i, d := range drafts {
		if slices.ContainsFunc(d.references(), func(r reference) bool { return r.number().value >= first+int64(i) }) {
			return false
		}
	}
	return doubted == first
}

func countParts(drafts []draft, kind *output) int {
	if kind.single && drafts != nil {
		return len(phasesOf(drafts[0].text))
	}
	return len(drafts)
}

func checkPartNumber(number, count int) error {
	if count < 2 || number < 1 || number > count {
		return fmt.Errorf("/drop takes the number of a part, and leaves at least one; the plan has %d", count)
	}
	return nil
}

// dropFromDrafts leaves out a phase, or a draft and the others' references to it.
func dropFromDrafts(c *conversation, kind *output, number int) ([]draft, error) {
	drafts, place := c.waitingDrafts(), number-1
	if err := checkPartNumber(number, countParts(drafts, kind)); err != nil {
		return nil, err
	}
	c.Edited = true
	if kind.single {
		drafts[0].document = readDocument(strings.Replace(drafts[0].text, phasesOf(drafts[0].text)[place], "", 1))
		return drafts, nil
	}
	dropped := referenceKey(drafts[place].label)
	drafts = slices.Delete(drafts, place, place+1)
	for i, d := range drafts {
		drafts[i].document = d.withReferences(func(written string) string {
			if referenceKey(written) == dropped {
				return ""
			}
			return written
		})
	}
	return drafts, nil
}

func (newFiles) place(j job, drafts []draft) []stagedFile {
	p, kind := j.project, j.template.output
	dir, nextName := kind.folder(p), kind.namer(p)
	existing := p.listByExtension(dir, ".md")
	names := map[string]string{} // by label
	nameFor := func(written string) string { return cmp.Or(names[referenceKey(written)], written) }
	files := make([]stagedFile, len(drafts))
	for i, d := range drafts {
		text := d.withReferences(nameFor).text
		same := slices.IndexFunc(existing, func(name string) bool { return holds(p, path.Join(dir, name), text) })
		files[i].done = same >= 0 && (!kind.single || strings.EqualFold(existing[same], progressFile))
		if files[i].done {
			files[i].name = path.Join(dir, existing[same])
		} else {
			files[i].name = path.Join(dir, nextName(d.title()))
		}
		names[referenceKey(d.label)] = path.Base(files[i].name)
	}
	for i, d := range drafts {
		files[i].text = d.withReferences(nameFor).text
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

func (newFiles) changesNothing([]draft) bool { return false }
func (newFiles) guided(g guide) planner      { return &guidedPlanner{guide: g} }
func (newFiles) remember(job, *session)      {}

// withOwnFields sets the keys that are decree's to choose, and keeps all others as they are written.
func withOwnFields(j job, d document) document {
	if j.template.output == inboxOutput {
		d = d.withField("type", "task")
		for _, key := range []string{"id", "chain", "seq"} { // the executor fills these in
			d = d.withoutField(key)
		}
	}
	if isFinished(d) { // only decree done and decree drop finish a spec
		d = d.withoutField("status")
	}
	wanted := d.value("routine").scalar()
	if routine := readRoutines(j.project).choose(wanted, j.project.config.defaultRoutine.text); routine != wanted {
		d = d.withField("routine", yamlScalarText(routine))
	}
	return d
}

func isFinished(d document) bool { return !newSpec("", d.head()).isPending() }

func holds(p *project, name, text string) bool {
	if info, err := os.Stat(p.path(name)); err != nil || info.Size() != int64(len(text)) {
		return false
	}
	current, err := p.read(name, maxTextSize)
	return err == nil && current == text
}

// nextStep says how to have the files built. It names the executor only where that is in use.
func nextStep(j job, names []string) string {
	p := j.project
	step := "Next: decree build " + specArgument(p, names[0]) + " opens your agent on it."
	if installedAgent() == nil && p.config.planning.text == "" {
		step = "Next: make the change yourself, or give the text of decree build " + specArgument(p, names[0]) +
			" --print-prompt to any AI tool."
	}
	if j.template.output.single {
		return step + "\nOr have rslph (github.com/VladimirMakaev/rslph) run its tasks: rslph build " +
			p.fromHere(names[0])
	}
	if j.template.output == specsOutput {
		step += "\nThen decree verify " + specArgument(p, names[0]) + " checks the change against the spec."
	}
	if p.specs().list != "" {
		step += "\nOr run the executor, " + executor + ". Its binary is named decree too, so call it by its path."
	}
	return step
}
