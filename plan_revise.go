// A spec under revision: finding it, and keeping all that the change does not concern.

package main

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
)

type revision struct {
	name  string // from the root
	saved []byte // as it is on disk
	hash  string // of those bytes
	text  string
	file  document
}

var errStale = errors.New("has changed since the revision began, so it is left as it is; start again with --revise")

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
	// A run that was killed may have written its draft already.
	if err == nil && r.hash != s.revisesHash && !slices.Contains(s.drafts, r.text) {
		err = inFile(r.name, errStale)
	}
	return r, err
}

// movedPath is a path that a spec names and the project lacks.
type movedPath struct {
	written string
	likely  string // where it may be now, or ""
}

func (r *revision) drift(j job) []movedPath {
	plan := newSpec(r.name, r.text)
	paths := guessingChecker(j.ctx, j.project, j.tree, plan)
	var listed []string
	for _, named := range paths.pathsOf(plan) {
		listed = append(listed, named.name())
	}
	var drift []movedPath
	for _, missing := range paths.missing(plan) {
		// A file that the spec lists already has a job of its own there.
		likely := append(without(paths.likeliest(missing), listed), "")[0]
		drift = append(drift, movedPath{written: missing.written, likely: likely})
		listed = append(listed, likely)
	}
	return drift
}

// driftRequest returns "" where no path is missing.
func driftRequest(drift []movedPath) string {
	request := ""
	for _, moved := range drift {
		request += "\n- `" + moved.written + "` does not exist."
		if moved.likely != "" {
			request += " It may be `" + moved.likely + "` now."
		}
	}
	return enclosedLines("Bring the spec up to date with the code.", request)
}

const stampMark = "REVISES: "

func (r *revision) stamp() string { return stampMark + r.hash[:12] }

func (r *revision) wording(job) goalWording {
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
		stamp: r.stamp(),
		limit: "This is planning only: change no code and no other spec.",
	}
}

// withoutStamp refuses a reply that says it was made from another version of the spec.
func (r *revision) withoutStamp(reply string) (string, error) {
	for line := range strings.Lines(reply) {
		stamp := strings.Trim(line, "`* \r\n")
		if !strings.HasPrefix(stamp, stampMark) || len(stamp) != len(r.stamp()) || strings.Contains(r.text, stamp) {
			continue
		}
		if stamp != r.stamp() {
			return "", inFile(r.name, errStale)
		}
		return strings.Replace(reply, line, "", 1), nil
	}
	return reply, nil
}

func (r *revision) shape(job) replyShape {
	return replyShape{single: true, revises: r.text, sections: r.file.sectionNames()}
}

func (r *revision) finish(_ job, drafts []draft, said string) ([]string, error) {
	d := drafts[0]
	if d.final {
		return []string{d.text}, nil
	}
	old, lost := r.file.sectionNames(), lostSections(r.file, d.document, said)
	if lost != nil && (said == "" && len(lost) > 1 || d.isBare && lost[len(lost)-1] == old[len(old)-1]) {
		return nil, fmt.Errorf("the reply lacks the section %.60q, as if it was cut off", lost[len(lost)-1])
	}
	lines := splitLines(d.body)
	last := "\n" + lines[len(lines)-1]
	if d.endsMidLine && strings.Contains(r.text, last) && !strings.Contains(r.text, last+"\n") {
		return nil, errors.New("the reply ends in the middle of a line, as if it was cut off")
	}
	return []string{r.merge(d, said)}, nil
}

// lostSections returns those that a revision lacks, and that were neither renamed nor named by the user.
func lostSections(old, new document, said string) []string {
	before, after := old.sectionNames(), new.sectionNames()
	if len(after) >= len(before) {
		return nil
	}
	var lost []string
	for _, name := range before {
		if indexFold(after, name) < 0 && sharedWords(name, contentWords(said)) == 0 {
			lost = append(lost, name)
		}
	}
	return lost[max(len(lost)-(len(before)-len(after)), 0):]
}

func (r *revision) place(_ job, texts []string) []stagedFile {
	return []stagedFile{{name: r.name, text: texts[0], old: r.text, done: texts[0] == r.text}}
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

// merge returns the spec with a draft's changes. It undoes what an AI changes in passing:
// spaces at the ends of lines, blank lines around the body, and what it leaves out ahead of the title.
func (r *revision) merge(d draft, said string) string {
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
	return r.mergeFrontmatter(d, said) + r.file.body[:start] + strings.Join(new, "\n") + r.file.body[start+len(body):]
}

// mergeFrontmatter takes the draft's values. AIs drop keys that the template lacks, and copy
// its routine, so those two changes count only where the user has asked for them.
func (r *revision) mergeFrontmatter(d draft, said string) string {
	merged, said := r.file, strings.ToLower(said)
	if d.fault != nil {
		return d.head()
	}
	for i, key := range d.keys() {
		old, new := r.file.value(key.text), d.fields.items[i]
		isCopied := key.text == "routine" && new.scalar() == "develop" &&
			!containsWord(said, "routine") && !containsWord(said, "develop")
		if (old == nil || !old.sameAs(new)) && !isCopied {
			merged = merged.withField(key.text, new.flowText())
		}
	}
	for _, key := range r.file.keys() {
		if d.value(key.text) == nil && d.head() != "" && asksToRemove(said, strings.ToLower(key.text)) {
			merged = merged.withoutField(key.text)
		}
	}
	return merged.head()
}

// asksToRemove reports whether a request names a key as such, or ends a sentence with it after a word for removing.
// "Remove the owner" does, and "Return status 404" does not.
func asksToRemove(said, key string) bool {
	for sentence := range strings.FieldsFuncSeq(said, func(r rune) bool { return strings.ContainsRune(".,;!\n", r) }) {
		words := alphanumericRuns(sentence)
		hasAny := func(wanted ...string) bool {
			return slices.ContainsFunc(wanted, func(word string) bool { return slices.Contains(words, word) })
		}
		isKey := hasAny("frontmatter", "key", "field") || strings.Contains(sentence, key+":") ||
			strings.HasSuffix(strings.TrimRight(sentence, "`\"' "), key)
		if containsWord(sentence, key) && isKey && hasAny("remove", "drop", "delete", "clear", "unset", "without") {
			return true
		}
	}
	return false
}

// isUnrevised reports whether a conversation's spec is still as it was when the conversation began.
func isUnrevised(p *project, s *session) bool {
	saved, _ := p.readBytes(s.revises, maxTextSize)
	return hashOf(saved) == s.revisesHash
}
