// The project's specs, read once in a run: each with its text, number and state.

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"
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
	progress specState // its state, wherever it lies; never stateOther
	problem  error     // why it could not be read
	isRecast bool      // on disk its frontmatter has a BOM, CRLF line ends or another encoding

	// These are read on first use.
	parsed *specContent
	files  *fileList
}

// newSpec takes the state that the text gives itself.
func newSpec(name, text string) *spec {
	s := &spec{document: readDocument(text), name: name, base: path.Base(name), state: statePending}
	s.number = numberOf(s.base)
	if own := specState(strings.ToLower(s.value("status").scalar())); own == stateDone || own == stateDropped {
		s.state = own
	}
	s.progress = s.state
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
func (s *spec) isBuilt() bool   { return s.progress == stateDone || s.progress == stateProcessed }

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
	project *project
	dir     string
	specs   []*spec  // in numeric order
	others  []*spec  // those in sub-folders, then other planners' work
	strays  []string // other Markdown in dir, which an executor passes over; from the root

	list     string            // the executor's list of what it has run; "" where no executor is in use
	listText string            // of that list
	listed   map[string]string // its names, by listKey

	moves     []specMove          // of a renumbering that is under way
	elsewhere func() []specNumber // on other branches and in other worktrees
	nested    int                 // how many of others are in sub-folders

	// These are made on first use.
	byReference map[string][]*spec // by "#NUMBER" and by stem
	order       []*spec            // the pending specs, each after its dependencies
	cycles      map[*spec]string   // the names of the cycle that a spec is in
	renumbered  *renumberedSpecs
}

func (p *project) specs() *specSet {
	if p.specSet == nil {
		p.specSet = readSpecSet(p, specsDirOf(p))
	}
	return p.specSet
}

func readSpecSet(p *project, dir string) *specSet {
	set := &specSet{project: p, dir: dir, listed: map[string]string{}}
	set.elsewhere = sync.OnceValue(func() []specNumber { return numbersElsewhere(p, set.dir) })
	if unfinished, _ := unfinishedRenumbering(p); unfinished != nil { // decree renumber reports a damaged one
		set.moves = unfinished.Moves
	}
	if set.isMigrations() {
		set.list = migrationsList
	}
	var own, others []string
	for _, name := range p.list(set.dir) {
		switch {
		case !isMarkdown(name):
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
	set.nested = len(others)
	for _, s := range all[:len(own)+len(others)] {
		if s.isPending() && set.isListed(s.base) {
			s.state, s.progress = stateProcessed, stateProcessed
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
	set.listed = set.namesListedIn(set.listText)
}

func (set *specSet) namesListedIn(list string) map[string]string {
	listed := map[string]string{}
	for line := range strings.Lines(list) {
		name := strings.TrimSpace(line)
		if !set.isMigrations() {
			_, name = cutListMarker(name)
			name = path.Base(strings.ReplaceAll(name, `\`, "/"))
		}
		listed[set.listKey(name)] = name
	}
	return listed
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

// archived returns the specs in sub-folders.
func (set *specSet) archived() []*spec { return set.others[:set.nested] }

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

// pending returns specs in the order in which they run.
func (set *specSet) pending() []*spec {
	pending := slices.DeleteFunc(slices.Clone(set.specs), func(s *spec) bool { return !s.isPending() })
	slices.SortStableFunc(pending, set.compareOrder)
	return pending
}

// queue returns the pending specs whose names the executor takes.
func (set *specSet) queue() []*spec {
	return slices.DeleteFunc(set.pending(), func(s *spec) bool {
		return set.dir == defaultSpecsDir && !hasSpecSuffix(s.base) || set.isMigrations() && path.Ext(s.base) != ".md"
	})
}

// findSpec takes a number, a file name or a path. It refuses what is not decree's own.
func findSpec(p *project, given string) (*spec, error) {
	set := p.specs()
	found := slices.DeleteFunc(slices.Clone(set.resolve(given)), func(s *spec) bool {
		return strings.ContainsAny(given, `/\`)
	})
	isElsewhere := func(s *spec) bool { return s.state == stateOther || errors.Is(s.problem, errSpecGone) }
	if here := slices.DeleteFunc(slices.Clone(found), isElsewhere); len(here) > 0 {
		found = here
	}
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
	future.byReference, future.order, future.cycles = nil, nil, nil
	future.specs = append(slices.DeleteFunc(slices.Clone(set.specs), func(s *spec) bool {
		return slices.ContainsFunc(plans, s.isSameFile)
	}), plans...)
	return &future
}

// specArgument is the shortest way to name a spec in a command.
func specArgument(p *project, name string) string {
	number := numberOf(path.Base(name))
	if found := p.specs().resolve(number.String()); number.exists() && len(found) == 1 && found[0].name == name {
		return fmt.Sprint(number.value)
	}
	return shellQuote(p.fromHere(name))
}
