// The project's specs, read once in a run: each with its text, number and state.

package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
)

type specState string

const (
	statePending   specState = "pending"
	stateProcessed specState = "processed" // the executor has run it
	stateDone      specState = "done"
	stateDropped   specState = "dropped"
	stateOther     specState = "other" // another planner's, or in a sub-folder
)

type spec struct {
	document
	name     string // from the root
	base     string // without its folder
	number   specNumber
	state    specState
	problem  error // why it could not be read
	isRecast bool  // on disk its frontmatter has a BOM, CRLF line ends or another encoding
}

// newSpec takes the state that the text gives itself.
func newSpec(name, text string) *spec {
	s := &spec{document: readDocument(text), name: name, base: path.Base(name), state: statePending}
	s.number = numberOf(s.base)
	if own := specState(strings.ToLower(s.value("status").scalar())); own == stateDone || own == stateDropped {
		s.state = own
	}
	return s
}

func readSpec(p *project, name string) *spec {
	saved, err := p.readBytes(name, maxTextSize)
	text := ""
	if err == nil {
		text, err = decodeText(name, saved)
	}
	s := newSpec(name, text)
	s.problem, s.isRecast = err, s.head() != "" && !bytes.HasPrefix(saved, []byte(text[:len("---\n")]))
	return s
}

func (s *spec) isPending() bool { return s.state == statePending }
func (s *spec) isBuilt() bool   { return s.state == stateDone || s.state == stateProcessed }

func (s *spec) isSameFile(other *spec) bool { return s.name == other.name }

// listedTitle is the title, or the folder's name for an OpenSpec proposal, which opens with a section.
func (s *spec) listedTitle() string {
	title := s.title()
	if s.state == stateOther && strings.EqualFold(title, "Why") {
		return path.Base(path.Dir(s.name))
	}
	return title
}

type specSet struct {
	dir    string
	specs  []*spec  // in numeric order
	others []*spec  // those in sub-folders, then other planners' work
	strays []string // other Markdown in dir, which an executor passes over; from the root

	list     string            // the executor's list of what it has run; "" where no executor is in use
	listText string            // of that list
	listed   map[string]string // its names, by listKey

	byReference map[string][]*spec // by "#NUMBER" and by stem; made on first use
}

func (p *project) specs() *specSet {
	if p.specSet == nil {
		p.specSet = readSpecSet(p)
	}
	return p.specSet
}

func readSpecSet(p *project) *specSet {
	set := &specSet{dir: specsDirOf(p), listed: map[string]string{}}
	if set.isMigrations() {
		set.list = migrationsList
	}
	var own, others []string
	for _, name := range p.list(set.dir) {
		switch {
		case !strings.EqualFold(path.Ext(name), ".md"):
			for _, nested := range nestedSpecs(p, set.dir, name) {
				others = append(others, set.path(nested))
			}
		case set.isMigrations(), isSpecName(name):
			own = append(own, set.path(name))
		case strings.EqualFold(name, processedList):
			set.list = set.path(name)
		case !strings.EqualFold(name, "README.md"):
			set.strays = append(set.strays, set.path(name))
		}
	}
	set.readList(p)
	names := slices.Concat(own, others, foreignWork(p))
	all := make([]*spec, len(names))
	inParallel(context.Background(), len(names), func(i int) { all[i] = readSpec(p, names[i]) })
	set.specs, set.others = all[:len(own):len(own)], all[len(own):]
	for _, s := range set.specs {
		if s.isPending() && set.isListed(s.base) {
			s.state = stateProcessed
		}
	}
	for _, s := range set.others {
		s.state = stateOther
	}
	slices.SortStableFunc(set.specs, func(a, b *spec) int { return a.number.compare(b.number) })
	return set
}

func (set *specSet) readList(p *project) {
	if set.list == "" || !p.exists(set.list) {
		return
	}
	var err error
	set.listText, err = p.read(set.list, maxTextSize)
	if err != nil {
		p.warn(err)
	}
	for line := range strings.Lines(set.listText) {
		name := strings.TrimSpace(line)
		if !set.isMigrations() {
			_, name = cutListMarker(name)
			name = path.Base(strings.ReplaceAll(name, `\`, "/"))
		}
		set.listed[set.listKey(name)] = name
	}
}

// listKey follows the executor's 0.3, which matches names exactly.
func (set *specSet) listKey(name string) string {
	if set.isMigrations() {
		return name
	}
	return strings.ToLower(name)
}

func (set *specSet) isListed(base string) bool { return set.listed[set.listKey(base)] != "" }
func (set *specSet) isMigrations() bool        { return set.dir == migrationsDir }
func (set *specSet) path(base string) string   { return set.dir + "/" + base }

func (set *specSet) all() []*spec { return slices.Concat(set.specs, set.others) }

// warnOfUnreadable is for commands that go on without such a spec's text.
func (set *specSet) warnOfUnreadable(warn func(error)) {
	for _, s := range set.all() {
		if s.problem != nil {
			warn(s.problem)
		}
	}
}

// named returns the spec or other work at a path from the root, or nil.
func (set *specSet) named(name string) *spec {
	all := set.all()
	if i := slices.IndexFunc(all, func(s *spec) bool { return s.name == name }); i >= 0 {
		return all[i]
	}
	return nil
}

// pending returns specs in the executor's order: by the bytes of their names.
func (set *specSet) pending() []*spec {
	pending := slices.DeleteFunc(slices.Clone(set.specs), func(s *spec) bool { return !s.isPending() })
	slices.SortStableFunc(pending, func(a, b *spec) int { return strings.Compare(a.base, b.base) })
	return pending
}

// queue returns the pending specs whose names the executor takes.
func (set *specSet) queue() []*spec {
	return slices.DeleteFunc(set.pending(), func(s *spec) bool {
		return set.dir == defaultSpecsDir && !hasSpecSuffix(s.base) || set.isMigrations() && path.Ext(s.base) != ".md"
	})
}

// historyNumbers are those of the executor's list and of spec-kit's features. No pending spec may take one.
func (set *specSet) historyNumbers() []specNumber {
	var numbers []specNumber
	for _, s := range set.specs {
		if !s.isPending() {
			numbers = append(numbers, s.number)
		}
	}
	for _, name := range set.listed {
		numbers = append(numbers, numberOf(name))
	}
	for _, s := range set.others {
		if feature, below := strings.CutPrefix(s.name, defaultSpecsDir+"/"); below && s.base == "spec.md" {
			numbers = append(numbers, numberOf(feature))
		}
	}
	return numbers
}

// nextNumber is one above the highest in use, in that one's width.
func (set *specSet) nextNumber() specNumber {
	numbers := append(set.historyNumbers(), specNumber{})
	for _, s := range set.specs {
		numbers = append(numbers, s.number)
	}
	highest := slices.MaxFunc(numbers, func(a, b specNumber) int {
		return cmp.Or(cmp.Compare(a.value, b.value), a.width-b.width)
	})
	return specNumber{value: highest.value + 1, width: max(highest.width, 2)}
}

// findSpec takes a number, a file name or a path. It refuses what is not decree's own.
func findSpec(p *project, given string) (*spec, error) {
	set := p.specs()
	found := slices.DeleteFunc(slices.Clone(set.resolve(given)), func(s *spec) bool {
		return strings.ContainsAny(given, `/\`)
	})
	if len(found) > 1 {
		return nil, fmt.Errorf("%d specs have the number %s; name one by its path: %s", len(found), given,
			namesOf(found))
	}
	if len(found) == 1 {
		return found[0], found[0].problem
	}
	name := p.findFile(given)
	if name == "" {
		return nil, fmt.Errorf("there is no spec %.80q in %s; decree status lists them", given, set.dir)
	}
	if planner := foreignPlanner(p, name); planner != "" {
		return nil, errorAt(name, 0, "belongs to %s, whose files decree lists and never writes; change it there",
			planner)
	}
	if isSameFile(p.path(path.Dir(name)), p.path(set.dir)) {
		name = set.path(path.Base(name))
	}
	s := set.named(name)
	if s == nil {
		return nil, errorAt(name, 0, "is no spec in %s; decree status lists them", set.dir)
	}
	return s, s.problem
}

func namesOf(specs []*spec) string {
	var names []string
	for _, s := range specs {
		names = append(names, s.name)
	}
	return strings.Join(names, ", ")
}

// with returns the set as it will be once plans are written.
func (set *specSet) with(plans []*spec) *specSet {
	future := *set
	future.byReference = nil
	future.specs = append(slices.DeleteFunc(slices.Clone(set.specs), func(s *spec) bool {
		return slices.ContainsFunc(plans, s.isSameFile)
	}), plans...)
	return &future
}
