// Renumbering. It first turns each number that it would disturb into a file name, which changes no meaning. Then it
// saves its moves, and until they are all made, an old name still means its spec. So a kill rewires nothing.

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
)

type renumbering struct {
	Arguments []string
	Moves     []specMove

	disturbed map[string]bool // the keys that a move gives up or takes; made on first use
}

type specMove struct{ From, To string }

const renumberingFile = "renumber.json"

// planRenumbering gives s a number, and moves the pending specs in its way up.
func planRenumbering(set *specSet, s *spec, number specNumber) (*renumbering, error) {
	isKept := map[int64]bool{}
	for _, n := range set.keptNumbers() {
		if n.exists() {
			isKept[n.value] = true
		}
	}
	if !s.isPending() {
		return nil, errorAt(s.name, 0, "is %s, and only a pending spec can be renumbered", s.state)
	}
	if isKept[number.value] {
		return nil, fmt.Errorf("spec %s is finished or archived, so it keeps its number; the next free one is %s",
			number, set.nextNumber())
	}
	unmerged := set.unmergedSpecs()
	if name := unmerged[number.value]; name != "" && number.value != s.number.value {
		return nil, fmt.Errorf("%.80q has the number %s on another branch or worktree; the next free one is %s",
			name, number, set.nextNumber())
	}
	r, taken := &renumbering{}, number.value
	for _, other := range set.specs {
		if other == s || !other.isPending() || other.number.value < number.value || other.number.value > taken {
			continue
		}
		taken++
		for isKept[taken] || unmerged[taken] != "" {
			taken++
		}
		to := renumbered(other.base, specNumber{value: taken, width: other.number.width})
		r.Moves = append(r.Moves, specMove{From: other.base, To: to})
	}
	slices.Reverse(r.Moves) // the highest goes first, and makes room for the next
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
	if r.disturbed == nil {
		r.disturbed = map[string]bool{}
		for _, move := range r.Moves {
			for _, key := range slices.Concat(keysOf(move.From), keysOf(move.To)) {
				r.disturbed[key] = true
			}
		}
	}
	return r.disturbed[referenceKey(written)]
}

// checkReferences names each line whose meaning the moves could change.
func (r *renumbering) checkReferences(set *specSet) error {
	var faults []error
	for _, s := range slices.Concat(set.specs, set.archived()) {
		if line, problem := s.unreadableDependencies(); problem != "" && r.Moves != nil {
			faults = append(faults, errorAt(s.name, line, "%s", problem))
		}
		for _, ref := range s.references() {
			if !r.disturbs(ref.written) {
				continue
			}
			if problem := set.whyUnresolved(s, ref.written); problem != "" {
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
		return path.Base(cleanName(base)) == base && isMarkdown(base)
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
			if !r.disturbs(written) {
				return written
			}
			if found := set.meant(s, written); len(found) == 1 {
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
	return forgetRenumbering(p)
}

// hasMoved reports whether any spec has its new name. Until then, the renumbering can be forgotten.
func (r *renumbering) hasMoved(p *project) bool {
	set := p.specs()
	return slices.ContainsFunc(r.Moves, func(move specMove) bool {
		return p.exists(set.path(move.To)) && !p.exists(set.path(move.From))
	})
}

// forgetRenumbering removes the saved moves. The caller holds the lock.
func forgetRenumbering(p *project) error {
	name, err := p.target(sessionsDir + "/" + renumberingFile)
	if err != nil {
		return err
	}
	p.specSet = nil
	return p.files.Remove(name)
}
