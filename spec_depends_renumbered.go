// Numbers that have passed from one spec to another. decree renumber rewrites the depends_on lines that it can see.
// A number that was typed on another branch arrives later, and only git's history says what it meant there.

package main

import (
	"context"
	"os"
	"path"
	"slices"
	"strings"
	"time"
)

const longestHistoryWait = 5 * time.Second

// recentSpecCommits is how many commits that add or remove specs are read. git reads the whole folder again for each.
const recentSpecCommits = "--max-count=200"

// renumberedSpecs is empty without git.
type renumberedSpecs struct {
	formerNames map[string][]formerName // by the referenceKey of their number
	versions    map[*spec][]specVersion // as far as they have been asked for
}

// formerName is a path that a spec had under another number.
type formerName struct {
	name string
	spec *spec
}

// specVersion is a spec as one commit left it.
type specVersion struct {
	document
	commit      string
	isRewritten bool // by a rebase or the like, so its author may have seen other files around it
}

func readRenumberedSpecs(set *specSet) *renumberedSpecs {
	ctx, cancel := context.WithTimeout(context.Background(), longestHistoryWait)
	defer cancel()
	log, _ := set.project.git(ctx, maxPatchSize, "log", "--format=", "--name-only", "-z", "--no-renames",
		"--diff-filter=AD", recentSpecCommits, "--relative", "--", ":(literal)"+set.dir)
	r := &renumberedSpecs{formerNames: map[string][]formerName{}, versions: map[*spec][]specVersion{}}
	byWords := set.byWords()
	for _, name := range slices.Compact(slices.Sorted(slices.Values(nulFields(log)))) {
		number, words := nameParts(path.Base(name))
		now := byWords[words]
		isGone := set.resolve(path.Base(name)) == nil
		if isGone && now != nil && now.number.value != numberOf(path.Base(name)).value {
			r.formerNames[number] = append(r.formerNames[number], formerName{name: name, spec: now})
		}
	}
	return r
}

// formerlyMeant returns the specs besides holder that a number in s may have meant when it was typed.
func (set *specSet) formerlyMeant(s *spec, number string, holder *spec) (others []*spec) {
	if set.renumbered == nil {
		set.renumbered = readRenumberedSpecs(set)
	}
	for _, former := range set.renumbered.formerNames[referenceKey(number)] {
		isOther := !former.spec.isSameFile(s) && !former.spec.isSameFile(holder)
		if isOther && !slices.Contains(others, former.spec) && set.mayHaveSeen(s, number, former, holder) {
			others = append(others, former.spec)
		}
	}
	return others
}

// mayHaveSeen reports whether a former name may have been in use where a number was typed into s.
func (set *specSet) mayHaveSeen(s *spec, number string, former formerName, holder *spec) bool {
	p := set.project
	if _, isRead := set.renumbered.versions[s]; !isRead {
		set.renumbered.versions[s] = readSpecVersions(p, s.name)
	}
	isNumber := func(r reference) bool { return referenceKey(r.written) == referenceKey(number) }
	var typed specVersion
	for _, version := range set.renumbered.versions[s] {
		if !slices.ContainsFunc(version.references(), isNumber) {
			break
		}
		typed = version
	}
	if typed.commit == "" { // it is not committed yet, and a pull may have brought the holder since
		return isWrittenBefore(p.path(s.name), p.path(holder.name))
	}
	then := p.objects(context.Background(), typed.commit+":./"+former.name+"\n")
	return typed.isRewritten || len(then) == 1 && then[0].kind != ""
}

func isWrittenBefore(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && first.ModTime().Before(second.ModTime())
}

// readSpecVersions has the newest first, and follows the spec through its own renumberings.
func readSpecVersions(p *project, name string) (versions []specVersion) {
	ctx, cancel := context.WithTimeout(context.Background(), longestHistoryWait)
	defer cancel()
	log, _ := p.git(ctx, maxTextSize, "log", "--follow", "--no-merges", "--format=%H %at %ct", "--name-only", "-z",
		"--relative", "--", ":(literal)"+name)
	var wanted strings.Builder
	for fields := nulFields(log); len(fields) > 1; fields = fields[2:] {
		commit, times, _ := strings.Cut(fields[0], " ")
		authored, committed, _ := strings.Cut(times, " ")
		versions = append(versions, specVersion{commit: commit, isRewritten: authored != committed})
		wanted.WriteString(commit + ":./" + strings.TrimPrefix(fields[1], "\n") + "\n")
	}
	objects := p.objects(ctx, wanted.String())
	for i := range min(len(objects), len(versions)) {
		text, _ := decodeText(name, []byte(objects[i].content)) // what can be read of it counts
		versions[i].document = readDocument(text)
	}
	return versions
}
