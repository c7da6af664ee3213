// A spec under revision: finding it, and keeping all that the change does not concern.

package main

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

type revision struct {
	name      string // from the root
	saved     []byte // as it is on disk
	hash      string // of those bytes
	text      string
	file      document
	removable []int       // which of its parts a request asks to take out, as a piped reply's stamp says
	moved     []movedPath // what the request was made from, where the user gave none
	isWritten bool        // a run that was killed has written the draft already
}

var errStale = errors.New("has changed since the revision began, so it is left as it is; start again with --revise")

var errUnchanged = errors.New("the revision changes nothing; say more exactly what should change")

func hashOf(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// openRevision finds a pending spec by number or path, and the template to revise it with.
func openRevision(p *project, spec, plan string) (*revision, planTemplate, error) {
	template, err := templateFor(p, plan, specsOutput)
	if err != nil {
		return nil, template, err
	}
	if template.output != specsOutput {
		return nil, template, usageErrorf("--revise changes a spec, and the plan %q ends in %s; leave the plan out",
			template.name, template.output.name)
	}
	s, err := findSpec(p, spec)
	if err != nil {
		return nil, template, err
	}
	r, err := readRevision(p, s.name)
	return r, template, err
}

// readRevision refuses what is not decree's to change.
func readRevision(p *project, name string) (*revision, error) {
	switch s := p.specs().named(name); {
	case s == nil || foreignPlanner(p, name) != "":
		return nil, errorAt(name, 0, "is no spec in %s; decree status lists them", p.specs().dir)
	case s.isBuilt():
		followUp := shellQuote("Follow up on " + s.base + ": ...")
		return nil, errorAt(name, 0, "has been %s, so it is history; plan a follow-up: decree plan spec -m %s", s.state,
			followUp)
	}
	saved, err := p.readBytes(name, maxTextSize)
	if err != nil {
		return nil, err
	}
	text, err := decodeText(name, saved)
	if err != nil {
		return nil, err
	}
	text = strings.TrimSuffix(text, "\n") + "\n"
	return &revision{name: name, saved: saved, hash: hashOf(saved), text: text, file: readDocument(text)}, nil
}

// resumeRevision refuses a spec that has changed since a conversation began to revise it.
func resumeRevision(p *project, s *session) (*revision, error) {
	r, err := readRevision(p, s.revises)
	if err != nil {
		return nil, err
	}
	r.isWritten = r.hash != s.revisesHash
	if r.isWritten && !slices.Contains(s.drafts, r.text) {
		return nil, inFile(r.name, errStale)
	}
	return r, nil
}

// movedPath is a path that a spec names and the project lacks.
type movedPath struct {
	written string
	now     string // what git says that it was renamed to, or ""
}

func (r *revision) findMoved(j job) {
	const mostLookups = 200 // each runs git
	plan := newSpec(r.name, r.text)
	renames := renameFinder{ctx: j.ctx, project: j.project, renames: map[string]map[string]string{}}
	for i, missing := range guessingChecker(j.ctx, j.project, j.tree, plan).missing(plan) {
		r.moved = append(r.moved, movedPath{written: missing.written})
		if i < mostLookups {
			r.moved[i].now = renames.currentName(missing.name())
		}
	}
}

// driftRequest returns "" where no path is missing.
func (r *revision) driftRequest() string {
	var request strings.Builder
	for _, moved := range r.moved {
		request.WriteString("\n- `" + moved.written + "` does not exist.")
		request.WriteString(enclosed(" It was renamed to `", moved.now, "`."))
	}
	return enclosedLines("Bring the spec up to date with the code.", request.String())
}

const stampMark, stampLength = "REVISES: ", 12

// parts names what a reply could leave out: each section, each key, and last the routine's value.
func (r *revision) parts() []string {
	parts := r.file.sectionNames()
	for _, key := range r.file.keys() {
		parts = append(parts, key.text)
	}
	return append(parts, "")
}

// partsNamedIn returns the places of the parts that the exact forms among a request's sentences take out or set.
func (r *revision) partsNamedIn(request string) (places []int) {
	asked, tried := r.file, 0
	for _, sentence := range sentencesOfLines(request) {
		if _, mayBeForm := cutOpening(sentence, "remove the ", "set the "); mayBeForm && tried < mostForms {
			asked, _ = exactlyEdited(asked, sentence)
			tried++
		}
	}
	stays := map[string]bool{"": asked.value("routine").scalar() == r.file.value("routine").scalar()}
	for _, name := range asked.sectionNames() {
		stays[name] = true
	}
	sections := len(r.file.sectionNames())
	for i, name := range r.parts() {
		isKey := i >= sections && name != ""
		if isKey && asked.value(name) == nil || !isKey && !stays[name] {
			places = append(places, i)
		}
	}
	return places
}

// stamp tells decree write, which has not seen the request, the version of the spec and the parts that may go.
func (r *revision) stamp(request string) string {
	stamp := stampMark + r.hash[:stampLength]
	for _, place := range r.partsNamedIn(request) {
		stamp += fmt.Sprint("-", place)
	}
	return stamp
}

// readStamp returns a reply without its stamp. It refuses one that was made from another version of the spec.
func (r *revision) readStamp(reply string) (string, error) {
	for line := range strings.Lines(reply) {
		stamp, isStamp := strings.CutPrefix(strings.Trim(line, "`* \r\n"), stampMark)
		fields := strings.Split(stamp, "-")
		if !isStamp || len(fields[0]) != stampLength || strings.Contains(r.text, stampMark+stamp) {
			continue
		}
		if fields[0] != r.hash[:stampLength] {
			return "", inFile(r.name, errStale)
		}
		for _, field := range fields[1:] {
			if place, err := strconv.Atoi(field); err == nil {
				r.removable = append(r.removable, place)
			}
		}
		return strings.Replace(reply, line, "", 1), nil
	}
	return reply, nil
}

func (r *revision) wording(j job) goalWording {
	name := withoutControls(r.name)
	return goalWording{
		question: "What should change in " + name + "?",
		section:  "\n## Spec to Revise\n" + name + "\n\n" + fenced("markdown", r.text) + "\n",
		writing: `1. Analyse the request, the spec to revise and existing project state.
2. Present the changes that you propose to that spec.
3. WAIT for the user to approve or request changes -- do NOT edit
   the spec until explicitly told to proceed.
4. When approved, edit ` + name + ` in place:
   - Keep its name, and write no new spec
   - Leave every line that the request does not concern as it is`,
		result: "the whole revised spec and no other. Copy every line that the request does\n" +
			"   not concern exactly as it is. Enclose the spec in",
		stamp:   r.stamp(j.request),
		limit:   "This is planning only: change no code and no other spec.",
		subject: r.file.title() + "\n" + j.request + "\n" + r.file.body, revised: r.name,
	}
}

func (r *revision) shape(job) replyShape {
	return replyShape{single: true, original: r.text, sections: r.file.sectionNames()}
}

func (r *revision) finish(j job, drafts []draft, said string) ([]draft, error) {
	d := drafts[0]
	if d.final {
		return drafts[:1], nil
	}
	removable := append(r.partsNamedIn(said), r.removable...)
	lines := splitLines(d.body)
	last := "\n" + lines[len(lines)-1]
	if d.endsMidLine && strings.Contains(r.text, last) && !strings.Contains(r.text, last+"\n") {
		return nil, errors.New("the reply ends in the middle of a line, as if it was cut off")
	}
	head := r.mergeFrontmatter(j, d, removable).withReferences(func(written string) string {
		isOld := slices.ContainsFunc(r.file.references(), func(old reference) bool { return old.written == written })
		if found := j.project.specs().resolve(written); len(found) == 1 && !isOld {
			return found[0].base
		}
		return written
	}).head()
	return []draft{{document: readDocument(head + r.mergeBody(d)), lost: r.lostSections(d, removable)}}, nil
}

// lostSections does not count a section that only has a new heading.
func (r *revision) lostSections(d draft, removable []int) (lost []string) {
	hasName, hasLine := map[string]bool{}, map[string]bool{}
	for _, name := range d.sectionNames() {
		hasName[strings.ToLower(name)] = true
	}
	for _, line := range splitLines(d.body) {
		hasLine[line] = hasWord(line)
	}
	old := slices.DeleteFunc(r.file.sections(), func(s section) bool { return s.heading.level != 2 })
	isKept := func(line string) bool { return hasLine[line] }
	mayBeRenamed := len(d.sectionNames()) >= len(old)
	for i, s := range old {
		isRenamed := mayBeRenamed && slices.ContainsFunc(splitLines(r.file.at(s.span)), isKept)
		if !hasName[strings.ToLower(s.heading.heading)] && !isRenamed && !slices.Contains(removable, i) {
			lost = append(lost, s.heading.heading)
		}
	}
	return lost
}

func (r *revision) changesNothing(drafts []draft) bool {
	return drafts[0].text == r.text && !r.isWritten
}
func (r *revision) guided(g guide) planner { return &guidedReviser{guide: g, revision: r} }

func (r *revision) place(_ job, drafts []draft) []stagedFile {
	return []stagedFile{{name: r.name, text: drafts[0].text, old: r.text, done: drafts[0].text == r.text}}
}

func (r *revision) inTheWay(job) (name, refusal string) {
	return r.name, "would be replaced, and there is no terminal to ask in; allow that with --force"
}

// toWrite refuses a spec that has changed on disk or has run meanwhile.
func (r *revision) toWrite(j job, file stagedFile, _ bool) (projectFile, error) {
	now, err := readRevision(j.project, r.name)
	if err != nil {
		return projectFile{}, err
	}
	if now.hash != r.hash && now.text != file.text {
		return projectFile{}, inFile(r.name, errStale)
	}
	return j.project.replacing(r.name, savedLike(now.saved, file.text))
}

func (r *revision) remember(j job, s *session) {
	if s.revises == "" {
		s.revises, s.revisesHash = r.name, r.hash
	}
	if s.written != "" && s.drafts != nil { // it has just been written
		saved, _ := j.project.readBytes(r.name, maxTextSize) // with another hash, the conversation only cannot go on
		s.revisesHash = hashOf(saved)
	}
}

// mergeBody returns the body with a draft's changes. It undoes what an AI changes in passing:
// spaces at the ends of lines, blank lines around the body, and what it leaves out ahead of the title.
func (r *revision) mergeBody(d draft) string {
	body := strings.Trim(r.file.body, "\n")
	start := strings.Index(r.file.body, body)
	old, new := splitLines(body), splitLines(d.body)
	isTitle := func(line string) bool { return strings.HasPrefix(line, "# ") }
	if title := slices.IndexFunc(old, isTitle); title > 0 && slices.IndexFunc(new, isTitle) == 0 &&
		!slices.Contains(new, old[0]) {
		new = slices.Concat(old[:title], new)
	}
	trimmed := func(lines []string) []string {
		lines = slices.Clone(lines)
		for i, line := range lines {
			lines[i] = strings.TrimRight(strings.TrimSuffix(asShown(line), "\n"), " \t")
		}
		return lines
	}
	for _, line := range diffLines(trimmed(old), trimmed(new)) {
		if line.mark == ' ' {
			new[line.new] = old[line.old]
		}
	}
	return r.file.body[:start] + strings.Join(new, "\n") + r.file.body[start+len(body):]
}

// mergeFrontmatter takes the draft's values. AIs drop keys that the template lacks, and copy
// its routine, so those two changes count only where the user has asked for them.
func (r *revision) mergeFrontmatter(j job, d draft, removable []int) document {
	merged, sections := r.file, len(r.file.sectionNames())
	if d.fault != nil {
		return d.document
	}
	for i, key := range d.keys() {
		old, new := r.file.value(key.text), d.fields.items[i]
		isCopied := key.text == "routine" && new.scalar() == "develop" && !slices.Contains(removable, len(r.parts())-1)
		value := d.at(new.span)
		if strings.Contains(value, "\n") || new.line != key.line || value == "" {
			value = new.flowText()
		}
		finishes := strings.EqualFold(key.text, "status") && isFinished(d.document) // only decree done and drop do that
		if (old == nil || !old.sameAs(new)) && !isCopied && !finishes {
			merged = merged.withField(key.text, value)
		}
	}
	for i, key := range r.file.keys() {
		switch {
		case d.value(key.text) != nil:
		case slices.Contains(removable, sections+i):
			merged = merged.withoutField(key.text)
		case d.head() != "":
			j.project.warn(errorAt(r.name, key.line, "the reply lacks the key %.40q, which is kept; to take it out, "+
				"ask: Remove the %[1]s field", key.text))
		}
	}
	return merged
}
