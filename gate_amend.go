// Amendments: which departures they settle, and writing those that are still needed.

package main

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// heldAmendment is an amendment as the gate reads it for one change.
type heldAmendment struct {
	amendment
	names      []string // from the root; none for one about the spec itself
	isAdded    bool
	hasPattern bool
	settled    []*departure
}

// amendmentIndex holds a spec's amendments, and finds those that can settle something.
type amendmentIndex struct {
	all      []*heldAmendment
	byPath   map[string]*heldAmendment
	pathless *heldAmendment
}

func indexAmendments(c *change, pair *specPair) amendmentIndex {
	index := amendmentIndex{byPath: map[string]*heldAmendment{}}
	if pair.now == nil || !pair.now.mayHaveAmendments() {
		return index
	}
	atBase := map[string]int{}
	if pair.old != nil {
		for _, a := range pair.old.content().amendments {
			atBase[plainWording(a.text)]++
		}
	}
	for _, a := range pair.now.content().amendments {
		held := holdAmendment(c, a)
		held.isAdded = atBase[plainWording(a.text)] <= 0
		atBase[plainWording(a.text)]--
		index.all = append(index.all, held)
		switch hasLapsed := pair.wasFinished() && !held.isAdded; {
		case held.reason == "" || held.hasPattern || hasLapsed:
		case held.names == nil && held.isAdded:
			index.pathless = held
		default:
			for _, name := range held.names {
				index.byPath[name] = held
			}
		}
	}
	return index
}

// holdAmendment takes a word such as `Makefile` for a path only if the project has it.
func holdAmendment(c *change, a amendment) *heldAmendment {
	held := &heldAmendment{amendment: a}
	for _, named := range a.paths {
		name := cleanName(strings.TrimPrefix(named.written, "/"))
		isMarkedOff := strings.HasPrefix(a.text, inCode(named.written)+":") && isYAMLWord(name) && a.reason != ""
		if named.isDoubtful && c.within(name) == nil && !c.project.exists(name) && !isMarkedOff {
			continue
		}
		held.names, held.hasPattern = append(held.names, name), held.hasPattern || fixedPart(name) != name
	}
	if held.names == nil && a.paths != nil {
		held.reason = withoutBlank(a.text)
	}
	return held
}

// covering returns the amendment of a path, or of a folder above it.
func (index amendmentIndex) covering(name string) *heldAmendment {
	for ; len(index.byPath) > 0 && name != "." && name != "/"; name = path.Dir(name) {
		if held := index.byPath[name]; held != nil {
			return held
		}
	}
	return nil
}

// amendablePath is a path as an amendment can hold it. For a pattern, or a name that the grammar of lists would
// misread, it is the nearest folder that will do. Where none will, it is "", and an amendment with no path is needed.
func amendablePath(name string) string {
	for suffix := ""; name != "" && name != "." && name != "/"; name, suffix = path.Dir(name), "/" {
		read := readAmendment(amendmentText(name+suffix, "x"), 0).paths
		if fixedPart(name) == name && isPlainName(name) && len(read) == 1 && read[0].name() == name {
			return name + suffix
		}
	}
	return ""
}

func amendmentText(name, reason string) string {
	if name == "" {
		return reason
	}
	return inCode(name) + ": " + reason
}

func (g *gateRun) settle() {
	for _, d := range g.allDepartures() {
		d.settledBy = g.settlerOf(d)
		if d.settledBy != nil {
			d.settledBy.settled = append(d.settledBy.settled, d)
		}
	}
}

// settlerOf returns nil for a departure that stays open.
func (g *gateRun) settlerOf(d *departure) *heldAmendment {
	var holders []*specVerdict
	if d.spec != nil {
		holders = append(holders, d.spec)
	}
	switch d.kind.settlement {
	case byNothing:
		return nil
	case byNoPath:
		return d.spec.amendments.pathless
	case byVerifiedOne:
		holders = append(holders, g.verified...)
	case byAnyOpenOne:
		holders = slices.Concat(holders, g.verified, g.amendedPending)
	}
	name := amendablePath(d.path)
	for _, holder := range holders {
		held := holder.amendments.covering(cleanName(name))
		// What a pending spec said earlier does not account for another spec's work.
		if held != nil && (held.isAdded || holder.isVerified || d.kind != unlistedFile) {
			return held
		}
		if name == "" && holder.amendments.pathless != nil && (holder == d.spec || d.spec == nil) {
			return holder.amendments.pathless
		}
	}
	if d.kind == nothingChanged { // it is about the whole list
		for _, listed := range d.spec.paths {
			if held := d.spec.amendments.covering(listed.name); held != nil && listed.mark != excludedMark {
				return held
			}
		}
		return d.spec.amendments.pathless
	}
	return nil
}

// amendedSpec is a spec with the items that it is to get.
type amendedSpec struct {
	spec  *spec
	items []string
}

// amendmentsFor returns the items that settle every open departure for one reason. Those that any verified spec can
// settle go to the first of preferred that is verified.
func (v *verdict) amendmentsFor(reason string, preferred []*spec) (amended []amendedSpec) {
	var home *specVerdict
	if len(v.verified) > 0 {
		isPreferred := func(s *specVerdict) bool { return slices.ContainsFunc(preferred, s.now.isSameFile) }
		home = v.verified[max(slices.IndexFunc(v.verified, isPreferred), 0)]
	}
	names := map[*specVerdict][]string{}
	for _, d := range v.allDepartures() {
		holder, name := d.spec, amendablePath(d.path)
		if d.kind.settlement >= byVerifiedOne && name != "" || holder == nil {
			holder = cmp.Or(home, holder)
		}
		if d.isOpen() && d.kind.settlement != byNothing && holder != nil && holder.now != nil {
			names[holder] = append(names[holder], name)
		}
	}
	for _, s := range v.specs {
		if names[s] == nil || !v.change.project.exists(s.now.name) {
			continue
		}
		each := amendedSpec{spec: s.now}
		for _, name := range byFolderWhereMany(names[s]) {
			each.items = append(each.items, amendmentText(name, reasonAfter(v.change, name, reason)))
		}
		amended = append(amended, each)
	}
	return amended
}

// reasonAfter puts a reason in quotes where it would be read as something else, such as a path, a list or a mark.
func reasonAfter(c *change, name, reason string) string {
	read := readContent(readDocument("").withAmendments([]string{amendmentText(name, reason)})).amendments
	if len(read) == 1 && read[0].text == amendmentText(name, reason) {
		if held := holdAmendment(c, read[0]); held.reason != "" && (name != "" || held.names == nil) {
			return reason
		}
	}
	return `Because: "` + reason + `"`
}

// byFolderWhereMany sorts paths, and names a folder in place of its files where a list of them would go unread.
func byFolderWhereMany(names []string) []string {
	const most = 20
	slices.Sort(names)
	names = slices.Compact(names)
	counts := map[string]int{}
	for _, name := range names {
		counts[path.Dir(name)]++
	}
	for i, name := range names {
		if folder := path.Dir(name); counts[folder] > most && folder != "." {
			names[i] = cmp.Or(amendablePath(folder+"/*"), name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
