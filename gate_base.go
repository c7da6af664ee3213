// The specs and the config as they stood at the base. A spec is followed through a rename, a renumbering or a move.

package main

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

// specPair is a spec on both sides of a change. It is nil on a side that lacks it.
type specPair struct {
	old, now         *spec
	isFileRemoved    bool // the executor has run it, and its file is gone
	isOldTextUnknown bool // a diff shows too little of it

	// These are made on first use.
	binding    *binding
	comparison *textComparison
}

func (p *specPair) latest() *spec { return cmp.Or(p.now, p.old) }
func (p *specPair) name() string  { return p.latest().name }

func (p *specPair) wasFinished() bool { return p.old != nil && p.old.isBuilt() }
func (p *specPair) isFinished() bool  { return p.now != nil && p.now.isBuilt() && !p.wasFinished() }

func (p *specPair) isDropped() bool {
	return p.now != nil && p.now.progress == stateDropped && (p.old == nil || p.old.progress != stateDropped)
}

func (p *specPair) isReopened() bool {
	return p.old != nil && p.now != nil && p.old.progress != statePending && p.now.progress == statePending
}

func (p *specPair) hasSameText() bool {
	return p.old != nil && p.now != nil && p.old.text == p.now.text && !p.isOldTextUnknown
}

func (p *specPair) isOnlyMoved() bool { return p.hasSameText() && p.old.progress == p.now.progress }

type baseline struct {
	change         *change
	config         config
	isConfigEdited bool
	layout         *specSet          // the base's folder of specs as it is now; the project may have left it
	list           string            // the executor's list at the base, or ""
	listText       string            // of that list
	listed         map[string]string // its names, by listKey

	pairs     []*specPair          // the specs that the change touches or finishes
	byName    map[string]*specPair // by the name on either side
	current   map[string]*spec     // the project's specs, by name
	movedAway []string             // files that were specs, and now lie elsewhere
	set       *specSet             // made on first use
}

func readBaseline(c *change) (*baseline, error) {
	b := &baseline{change: c, byName: map[string]*specPair{}, current: map[string]*spec{}}
	if err := cmp.Or(b.checkSparseCheckout(), b.readConfig()); err != nil {
		return nil, err
	}
	if err := b.readLayout(); err != nil {
		return nil, err
	}
	set := c.project.specs()
	for _, s := range slices.Concat(b.layout.specs, b.layout.archived(), set.specs, set.archived()) {
		b.current[s.name] = s
	}
	if err := b.pairChangedSpecs(); err != nil {
		return nil, err
	}
	for _, s := range slices.Concat(b.layout.specs, b.layout.archived()) { // the list alone can finish or reopen one
		wasListed := b.listed[b.layout.listKey(s.base)] != ""
		if b.byName[s.name] == nil && wasListed != b.layout.isListed(s.base) {
			b.add(&specPair{old: b.oldSpec(s.name, s.text), now: s})
		}
	}
	slices.SortStableFunc(b.pairs, func(x, y *specPair) int { return x.latest().number.compare(y.latest().number) })
	return b, nil
}

func (b *baseline) namesAtBase(dir string) []string {
	names := slices.DeleteFunc(b.change.project.list(dir), func(name string) bool {
		return b.change.file(dir+"/"+name) != nil
	})
	for _, f := range b.change.within(dir) {
		if path.Dir(f.name) == dir && f.kind != created {
			names = append(names, path.Base(f.name))
		}
	}
	return names
}

// readLayout finds where the specs and the executor's list were, since a change can move the project to another folder.
func (b *baseline) readLayout() error {
	c, p := b.change, b.change.project
	dir := chooseSpecsDir(b.config, c.existedAtBase(migrationsDir), func() []string {
		return b.namesAtBase(defaultSpecsDir)
	})
	b.layout = p.specs()
	if b.layout.dir != dir {
		b.layout = readSpecSet(p, dir)
	}
	b.list = b.layout.list
	for _, f := range c.within(b.layout.dir) {
		if b.list == "" && strings.EqualFold(f.name, b.layout.path(processedList)) {
			b.list = f.name
		}
	}
	var err error
	b.listText, err = b.textAtBase(b.list, b.layout.listText)
	b.listed = b.layout.namesListedIn(b.listText)
	return err
}

// textAtBase takes the file's text as it is now, which holds unless the change touches the file.
func (b *baseline) textAtBase(name, now string) (string, error) {
	f := b.change.file(name)
	if f == nil {
		return now, nil
	}
	old := b.change.readBefore(f)[0]
	if old.isAbsent {
		return "", b.change.partialCloneError()
	}
	return old.before, nil
}

// checkSparseCheckout refuses to judge without the specs or the config, since every change would pass.
func (b *baseline) checkSparseCheckout() error {
	p := b.change.project
	if !p.isSparse {
		return nil
	}
	for _, name := range p.index().unwatched {
		if (isWithin(decreeDir, name) || isSpecFile(p, p.specs().dir, name)) && !p.exists(name) {
			return fmt.Errorf("%s is outside this sparse checkout; add it with: git sparse-checkout add %s", name,
				shellQuote(p.fromHere(path.Dir(name))))
		}
	}
	return nil
}

// readConfig takes a config that could not be read at the base as empty, so that a change can mend it.
func (b *baseline) readConfig() error {
	c, p := b.change, b.change.project
	b.isConfigEdited = slices.ContainsFunc(c.within(decreeDir), func(f *changedFile) bool {
		return path.Dir(f.name) == decreeDir && indexFold(configNames, path.Base(f.name)) >= 0
	})
	if !b.isConfigEdited {
		b.config = p.config
		return nil
	}
	file := configAmong(b.namesAtBase(decreeDir), func(error) {})
	now, _ := p.read(file, maxConfigSize) // the change may have deleted it
	text, err := b.textAtBase(file, now)
	if err != nil {
		return err
	}
	if old, err := parseConfig(file, text, func(error) {}); err == nil {
		b.config = old
	}
	return nil
}

func isSpecFile(p *project, dir, name string) bool {
	if !isWithin(dir, name) || !isMarkdown(name) {
		return false
	}
	return (path.Dir(name) == migrationsDir || isSpecName(path.Base(name))) && foreignPlanner(p, name) == ""
}

func (b *baseline) add(pair *specPair) {
	b.pairs = append(b.pairs, pair)
	for _, side := range []*spec{pair.old, pair.now} {
		if side != nil {
			b.byName[side.name] = pair
		}
	}
}

func (b *baseline) oldSpec(name, text string) *spec {
	s := newSpec(name, text)
	if s.isPending() && b.listed[b.layout.listKey(s.base)] != "" {
		s.state, s.progress = stateProcessed, stateProcessed
	}
	return s
}

// newSpecOf also works where the change is a diff that has not been applied.
func (b *baseline) newSpecOf(f *changedFile) *spec {
	s := b.current[f.name]
	if s == nil {
		s = readSpec(b.change.project, f.name)
	}
	if b.change.isDiff && !f.isOpaque {
		if v := f.versionsAround(s.text); v.isKnown && v.after != s.text {
			text, _ := decodeText(f.name, []byte(v.after)) // what can be read of it is judged
			return newSpec(f.name, text)
		}
	}
	return s
}

func (b *baseline) pairChangedSpecs() error {
	c, p := b.change, b.change.project
	var gone, present, unread []*changedFile
	byNewID := map[string]*changedFile{}
	for i := range c.files {
		f := &c.files[i]
		switch isSpec := b.current[f.name] != nil || isSpecFile(p, b.layout.dir, f.name); {
		case isSpec && f.kind == deleted:
			gone = append(gone, f)
		case isSpec:
			present, byNewID[f.newID] = append(present, f), f
		}
	}
	// A file that was only moved is on disk, so git is not asked for it.
	sameText := func(f *changedFile) *spec {
		if twin := byNewID[f.oldID]; twin != nil && f.oldID != "" && !c.isDiff {
			return b.current[twin.name]
		}
		return nil
	}
	for _, f := range slices.Concat(gone, present) {
		if f.kind != created && sameText(f) == nil {
			unread = append(unread, f)
		}
	}
	if slices.ContainsFunc(c.readBefore(unread...), func(v versions) bool { return v.isAbsent }) {
		return c.partialCloneError()
	}
	oldOf := func(f *changedFile) *spec {
		if twin := sameText(f); twin != nil {
			return b.oldSpec(f.name, twin.text)
		}
		return b.oldSpec(f.name, c.textBefore(f))
	}
	var olds, news []*spec
	for _, f := range gone {
		olds = append(olds, oldOf(f))
	}
	for _, f := range present {
		now := b.newSpecOf(f)
		if f.kind == created {
			news = append(news, now)
			continue
		}
		pair := &specPair{old: oldOf(f), now: now}
		pair.isOldTextUnknown = f.isOpaque || sameText(f) == nil && !c.readBefore(f)[0].isKnown
		if pair.isOldTextUnknown { // it may be this change that finishes it
			pair.old = b.oldSpec(f.name, now.withoutField("status").text)
		}
		b.add(pair)
	}
	origins, formerly := b.followMoves(olds, news), b.beforeProjectMoved(news)
	for _, now := range news {
		b.add(b.movedPair(cmp.Or(origins[now], formerly(now)), now))
	}
	b.pairLeftovers(olds)
	for _, pair := range b.pairs {
		if pair.now != nil && pair.now.problem != nil && pair.now.text == "" && pair.wasFinished() {
			pair.now.progress = pair.old.progress // its state cannot be read, so it has not been reopened
		}
	}
	return nil
}

// beforeProjectMoved finds the new specs elsewhere in the repository, where a change moves the project as a whole.
func (b *baseline) beforeProjectMoved(news []*spec) func(*spec) *spec {
	c, gone := b.change, map[string]*changedFile{}
	below, isInRepository := c.fromTop(".")
	isSubProject := isInRepository && below != "."
	if len(news) > 0 && isSubProject && !c.existedAtBase(b.layout.dir) {
		for i, f := range c.ofTop().files {
			if f.kind == deleted && isMarkdown(f.name) {
				gone[path.Base(f.name)] = &c.ofTop().files[i]
			}
		}
		c.ofTop().readBefore(slices.Collect(maps.Values(gone))...)
	}
	return func(now *spec) *spec {
		f := gone[now.base]
		if f == nil || !strings.HasSuffix(f.name, "/"+now.name) && f.name != now.name {
			return nil
		}
		return b.oldSpec(now.name, c.ofTop().textBefore(f))
	}
}

// movedPair reads the old text of a rename in a diff, whose hunks stand under the new name.
func (b *baseline) movedPair(old, now *spec) *specPair {
	pair := &specPair{old: old, now: now}
	if old == nil || !b.change.isDiff || !b.change.file(old.name).isOpaque {
		return pair
	}
	onDisk, isApplied := now.text, b.change.project.exists(now.name)
	if !isApplied {
		onDisk = readSpec(b.change.project, old.name).text
	}
	v := b.change.file(now.name).versionsAround(onDisk)
	pair.old, pair.isOldTextUnknown = b.oldSpec(old.name, v.before), !v.isKnown
	if !isApplied {
		pair.now = newSpec(now.name, v.after)
	}
	return pair
}

// pairLeftovers takes the specs that are gone from the folder. One counts as finished if the executor has run it, or
// if it is marked as done where it lies now.
func (b *baseline) pairLeftovers(olds []*spec) {
	set, elsewhere := b.change.project.specs(), map[string]*changedFile{}
	for i, f := range b.change.files {
		if len(olds) > 0 && f.kind == created && isMarkdown(f.name) && b.byName[f.name] == nil {
			elsewhere[path.Base(f.name)] = &b.change.files[i]
		}
	}
	for _, old := range olds {
		if b.byName[old.name] != nil {
			continue
		}
		pair := &specPair{old: old}
		if f := elsewhere[old.base]; f != nil && !b.change.project.isInOtherProject(f.name) {
			b.movedAway = append(b.movedAway, f.name)
			if moved := b.newSpecOf(f); !moved.isPending() {
				pair = b.movedPair(old, moved)
			}
		}
		if pair.now == nil && old.isPending() && (set.isListed(old.base) || b.layout.isListed(old.base)) {
			pair.now, pair.isFileRemoved = newSpec(old.name, old.text), true
			pair.now.state, pair.now.progress = stateProcessed, stateProcessed
		}
		b.add(pair)
	}
}

// followMoves finds the deleted file that each new one was: one that a diff renames, else one with its name, else the
// words of its name, else its title, else its number.
func (b *baseline) followMoves(olds, news []*spec) map[*spec]*spec {
	const strongClues = 2
	clues := []func(s *spec) string{
		func(s *spec) string { return b.change.file(s.name).patch },
		func(s *spec) string { return s.base },
		func(s *spec) string { _, words := nameParts(s.base); return words },
		func(s *spec) string { return s.title() },
		func(s *spec) string {
			number, _ := nameParts(s.base)
			return enclosedLines(path.Dir(s.name)+"/", number)
		},
	}
	origins, isTaken := map[*spec]*spec{}, map[*spec]bool{}
	for rank, clue := range clues {
		candidates := map[string][]*spec{}
		for _, old := range olds {
			if !isTaken[old] {
				candidates[clue(old)] = append(candidates[clue(old)], old)
			}
		}
		delete(candidates, "")
		for _, now := range news {
			if origins[now] != nil || len(candidates) == 0 {
				continue
			}
			// A finished spec is never verified again, so another text must not pass for one on a weak clue.
			mayBe := func(old *spec) bool {
				return !isTaken[old] && (rank < strongClues || !old.isBuilt() || old.body == now.body)
			}
			if i := slices.IndexFunc(candidates[clue(now)], mayBe); i >= 0 {
				origins[now] = candidates[clue(now)][i]
				isTaken[origins[now]] = true
			}
		}
	}
	return origins
}

// pairOf takes any plan, in the project or not.
func (b *baseline) pairOf(plan *spec) *specPair {
	if pair := b.byName[plan.name]; pair != nil && pair.now != nil {
		return pair
	}
	c, pair := b.change, &specPair{old: plan, now: plan}
	switch f := c.file(plan.name); {
	case f == nil:
	case f.kind == created:
		var olds []*spec
		for i, other := range c.files {
			if other.kind == deleted && isMarkdown(other.name) && b.byName[other.name] == nil {
				olds = append(olds, newSpec(other.name, c.textBefore(&c.files[i])))
			}
		}
		pair = b.movedPair(b.followMoves(olds, []*spec{plan})[plan], plan)
	default:
		old := c.readBefore(f)[0]
		pair.old, pair.isOldTextUnknown = newSpec(plan.name, old.before), !old.isKnown
	}
	b.byName[plan.name] = pair
	return pair
}

func (b *baseline) pending() (pairs []*specPair) {
	for _, s := range b.change.project.specs().pending() {
		if pair := b.pairOf(s); pair.now.isPending() {
			pairs = append(pairs, pair)
		}
	}
	return pairs
}

// nowOf returns what a spec of the base has become, or nil.
func (b *baseline) nowOf(old *spec) *spec {
	if pair := b.byName[old.name]; pair != nil {
		return pair.now
	}
	return b.current[old.name]
}

func (b *baseline) specsAtBase() *specSet {
	if b.set != nil {
		return b.set
	}
	now := b.layout
	b.set = now.with(nil)
	b.set.specs, b.set.others, b.set.listText, b.set.listed = nil, nil, b.listText, b.listed
	var olds []*spec
	isChanged := map[string]bool{}
	for _, pair := range b.pairs {
		isChanged[pair.name()] = true
		if pair.old != nil {
			olds = append(olds, pair.old)
		}
	}
	for _, s := range slices.Concat(now.specs, now.archived()) {
		if !isChanged[s.name] {
			olds = append(olds, s)
		}
	}
	for _, s := range olds {
		if path.Dir(s.name) == b.layout.dir {
			b.set.specs = append(b.set.specs, s)
		} else {
			s.state, b.set.others = stateOther, append(b.set.others, s)
		}
	}
	b.set.nested = len(b.set.others)
	slices.SortStableFunc(b.set.specs, func(x, y *spec) int {
		return cmp.Or(x.number.compare(y.number), strings.Compare(x.base, y.base))
	})
	return b.set
}
