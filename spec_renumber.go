// Renumbering. It first turns each number that it would disturb into a file name, which changes no meaning. Then it
// saves its moves, and until they are all made, an old name still means its spec. So a kill rewires nothing.

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
)

type renumbering struct {
	Arguments []string
	Moves     []specMove
}

type specMove struct{ From, To string }

const renumberingFile = "renumber.json"

// planRenumbering gives s a number, and moves the pending specs in its way up.
func planRenumbering(set *specSet, s *spec, number specNumber) (*renumbering, error) {
	kept := set.keptNumbers()
	isKept := func(value int64) bool {
		return slices.ContainsFunc(kept, func(n specNumber) bool { return n.exists() && n.value == value })
	}
	if !s.isPending() {
		return nil, errorAt(s.name, 0, "is %s, and only a pending spec can be renumbered", s.state)
	}
	if isKept(number.value) {
		return nil, fmt.Errorf("spec %s is finished or archived, so it keeps its number; the next free one is %s",
			number, set.nextNumber())
	}
	r, taken := &renumbering{}, number.value
	for _, other := range set.specs {
		if other == s || !other.isPending() || other.number.value < number.value || other.number.value > taken {
			continue
		}
		taken++
		for isKept(taken) {
			taken++
		}
		to := renumbered(other.base, specNumber{value: taken, width: other.number.width})
		r.Moves = slices.Insert(r.Moves, 0, specMove{From: other.base, To: to})
	}
	if to := renumbered(s.base, number); to != s.base {
		r.Moves = append(r.Moves, specMove{From: s.base, To: to})
	}
	for _, move := range r.Moves {
		if set.resolve(move.To) != nil {
			return nil, errorAt(set.path(move.From), 0, "would take the name of %s; give one of them other words",
				move.To)
		}
	}
	return r, r.checkReferences(set)
}

// renumbered also takes a name that has no number yet.
func renumbered(base string, number specNumber) string {
	if old := numberOf(base); old.exists() {
		return number.String() + base[old.width:]
	}
	return number.String() + "-" + base
}

// disturbs reports whether a reference is a number or a name that a move gives up or takes.
func (r *renumbering) disturbs(written string) bool {
	key := referenceKey(written)
	return slices.ContainsFunc(r.Moves, func(m specMove) bool {
		return slices.Contains(keysOf(m.From), key) || slices.Contains(keysOf(m.To), key)
	})
}

// checkReferences names each line whose meaning the moves could change.
func (r *renumbering) checkReferences(set *specSet) error {
	var faults []error
	for _, s := range slices.Concat(set.specs, set.archived()) {
		if line, problem := s.unreadableDependencies(); problem != "" && r.Moves != nil {
			faults = append(faults, errorAt(s.name, line, "%s", problem))
		}
		for _, ref := range s.references() {
			if problem := set.whyUnresolved(s, ref.written); problem != "" && r.disturbs(ref.written) {
				faults = append(faults, errorAt(s.name, ref.line, "%s", problem))
			}
		}
	}
	if faults == nil {
		return nil
	}
	return fmt.Errorf("nothing was renumbered, since it could change what these lines mean; settle them first:\n%w",
		errors.Join(faults...))
}

// unfinishedRenumbering returns nil where there is none.
func unfinishedRenumbering(p *project) (*renumbering, error) {
	const name = sessionsDir + "/" + renumberingFile
	if !p.exists(name) {
		return nil, nil
	}
	saved, err := p.readBytes(name, maxTextSize)
	if err != nil {
		return nil, err
	}
	r := &renumbering{}
	isPlain := func(base string) bool {
		return path.Base(cleanName(base)) == base && strings.EqualFold(path.Ext(base), ".md")
	}
	if json.Unmarshal(saved, r) != nil ||
		slices.ContainsFunc(r.Moves, func(m specMove) bool { return !isPlain(m.From) || !isPlain(m.To) }) {
		return nil, errorAt(name, 0, "is damaged; remove it, and see with decree check what is left to renumber")
	}
	return r, nil
}

// begin writes names for the numbers in the way, and saves the moves. The caller holds the lock.
func (r *renumbering) begin(p *project) error {
	if err := r.nameDependencies(p); err != nil {
		return err
	}
	text, _ := json.Marshal(r) // strings always encode
	return p.writePrivate(renumberingFile, string(text), true)
}

// nameDependencies has each disturbed reference spell the name that its spec has now.
func (r *renumbering) nameDependencies(p *project) error {
	set := p.specs()
	var writes []projectFile
	for _, s := range slices.Concat(set.specs, set.archived()) {
		named := s.withReferences(func(written string) string {
			if found := set.meant(s, written); len(found) == 1 && r.disturbs(written) {
				return found[0].base
			}
			return written
		})
		if named.text == s.text {
			continue
		}
		file, err := rewritten(p, s.name, named.text)
		if err != nil {
			return err
		}
		writes = append(writes, file)
	}
	return p.write(writes...)
}

// finish passes over each step that is done already. The caller holds the lock.
func (r *renumbering) finish(p *project) error {
	dir, err := p.target(p.specs().dir)
	if err != nil {
		return inFile(p.specs().dir, err)
	}
	for _, move := range r.Moves {
		from, to := dir+"/"+move.From, dir+"/"+move.To
		if !p.exists(from) || p.exists(to) {
			continue
		}
		if err := p.files.Rename(from, to); err != nil {
			return inFile(from, err)
		}
	}
	p.specSet = nil
	if err := r.nameDependencies(p); err != nil {
		return err
	}
	name, err := p.target(sessionsDir + "/" + renumberingFile)
	if err != nil {
		return err
	}
	return p.files.Remove(name)
}
