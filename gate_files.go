// A spec's list of files against the change: what binds, and what became of each path.

package main

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"
)

// boundPath is a path of a list or of Out of Scope that holds for this change.
type boundPath struct {
	written, name string
	mark          pathMark
	line          int // in the spec as it is now
	isDoubtful    bool
	isAdded       bool // the base's spec does not have it
	onlyCreates   bool // as a folder or a pattern, it covers no file that was there
}

func (b boundPath) covers(f *changedFile) bool {
	return covers(b.name, f.name) && (!b.onlyCreates || f.kind == created || f.name == b.name)
}

func (b boundPath) covered(c *change) []*changedFile {
	found := c.within(b.name)
	if b.onlyCreates {
		return slices.DeleteFunc(found, func(f *changedFile) bool { return !b.covers(f) })
	}
	return found
}

// binding is the spec's list at the base, and what the change adds to it.
type binding struct{ paths, excluded []boundPath }

func (g *gateRun) bind(pair *specPair) *binding {
	if pair.binding != nil {
		return pair.binding
	}
	now := g.lists.settle(pair.now)
	var old planFiles
	switch {
	case pair.hasSameText():
		old = now
	case pair.old != nil:
		old = g.lists.settle(pair.old)
		corrected := g.compareTexts(pair).corrected
		isCorrected := func(was namedPath) bool { return corrected[was.name()] }
		old.paths = slices.DeleteFunc(old.paths, isCorrected)
	}
	pair.binding = &binding{paths: bindPaths(old.paths, now.paths), excluded: bindPaths(old.excluded, now.excluded)}
	for i, bound := range pair.binding.paths {
		// A spec that is planned and built in one change binds as it is written.
		isWhollyNew := pair.old == nil && (pair.now.isBuilt() || g.byPair[pair] != nil && g.byPair[pair].isVerified)
		pair.binding.paths[i].onlyCreates = bound.isAdded && !isWhollyNew || pair.isReopened()
	}
	return pair.binding
}

func bindPaths(old, now []namedPath) (paths []boundPath) {
	type key struct {
		name string
		mark pathMark
	}
	places := map[key]int{}
	for i, named := range slices.Concat(old, now) {
		bound := boundPath{written: named.written, name: named.name(), mark: named.mark, line: 1,
			isDoubtful: named.isDoubtful, isAdded: i >= len(old)}
		if bound.mark == excludedMark {
			bound.name = cleanName(strings.TrimPrefix(named.written, "/"))
		}
		place, isKnown := places[key{name: bound.name, mark: bound.mark}]
		if !isKnown {
			place, paths = len(paths), append(paths, bound)
			places[key{name: bound.name, mark: bound.mark}] = place
		}
		if i >= len(old) && paths[place].line == 1 {
			paths[place].line = named.line
		}
	}
	return paths
}

// pathOutcome says what became of a path.
type pathOutcome struct {
	boundPath
	files      []*changedFile
	departure  *departure
	isAllowed  bool // of an exclusion: the list names all that changed under it
	isTextless bool // its content differs, and the two texts are not both at hand
}

func (o pathOutcome) result() string {
	switch {
	case o.departure != nil && o.departure.kind == notCompared:
		return "not compared"
	case o.files == nil && o.mark == excludedMark:
		return "respected"
	case o.files == nil:
		return "untouched"
	case o.isAllowed:
		return "changed, as the list allows"
	case len(o.files) > 1:
		return fmt.Sprint(len(o.files), " files")
	case o.isTextless:
		return string(o.files[0].kind) + ", text not compared"
	}
	return string(o.files[0].kind)
}

// listJudge judges the verified specs together, since one may create a file that a later one deletes.
type listJudge struct {
	*gateRun
	all    []boundPath
	marked map[pathMark][]boundPath
	depths map[*changedFile]changeDepth
}

// judgeFiles takes the listed files, the excluded ones, and the rest.
func (g *gateRun) judgeFiles() {
	j := &listJudge{gateRun: g, marked: map[pathMark][]boundPath{}, depths: map[*changedFile]changeDepth{}}
	for _, s := range g.verified {
		j.all = append(j.all, g.bind(s.specPair).paths...)
	}
	var untouched []string
	for _, bound := range j.all {
		j.marked[bound.mark] = append(j.marked[bound.mark], bound)
		if bound.mark != maybeMark && g.change.within(bound.name) == nil {
			untouched = append(untouched, bound.name)
		}
	}
	g.change.findIgnored(untouched)
	var measuring sync.WaitGroup // only judgeList needs the depths, so git reads for them meanwhile
	measuring.Go(j.measureDepths)
	hasChanged := map[*specVerdict]bool{}
	for _, s := range g.verified {
		j.checkForm(s)
		hasChanged[s] = j.claimFiles(s)
	}
	for _, s := range g.verified {
		j.judgeExclusions(s)
	}
	g.judgeOtherFiles()
	measuring.Wait()
	for _, s := range g.verified {
		j.judgeList(s, hasChanged[s])
	}
}

// measureDepths reads one changed file of each path, and the rest of a folder only if that one says too little.
func (j *listJudge) measureDepths() {
	remaining := make([][]*changedFile, len(j.all))
	for _, onlyFirst := range []bool{true, false} {
		var files []*changedFile
		for i, listed := range j.all {
			if onlyFirst && listed.mark != maybeMark {
				remaining[i] = slices.DeleteFunc(j.change.within(listed.name), isDeleted)
			}
			switch found := remaining[i]; {
			case len(found) == 0:
			case onlyFirst:
				files = append(files, found[0])
			case !j.isSubstantial(found[0]):
				files = append(files, found[1:]...)
			}
		}
		for i, depth := range j.change.depthsOf(files) {
			j.depths[files[i]] = depth
		}
	}
}

func isDeleted(f *changedFile) bool { return f.kind == deleted }

func (j *listJudge) isSubstantial(f *changedFile) bool {
	emptyByConvention := []string{"__init__.py", "__init__.pyi", "py.typed", ".gitkeep", ".keep", ".nojekyll"}
	depth := j.depths[f]
	return depth == inContent || depth == depthUnknown ||
		depth == toNothing && slices.Contains(emptyByConvention, path.Base(f.name))
}

// checkForm reports what keeps a spec from being read. No amendment settles that.
func (j *listJudge) checkForm(s *specVerdict) {
	r := &report{file: j.project.fromHere(s.now.name)}
	switch {
	case s.now.problem != nil:
		r.failWith(s.now.problem)
	case s.now.fault != nil:
		r.failWith(s.now.fault)
	}
	checkConflicts(r, s.now.document)
	if s.binding.paths == nil {
		r.fail(1, noListMessage)
	}
	unread := &report{file: r.file}
	j.lists.settle(s.now).checkEntries(unread)
	for _, f := range unread.findings {
		s.depart(departure{kind: harmedPlan, line: f.Line, detail: f.Message})
	}
	j.problems = append(j.problems, r.findings...)
}

// claimFiles accounts for the files that a spec lists, and reports whether any has changed.
func (j *listJudge) claimFiles(s *specVerdict) (hasChanged bool) {
	for _, bound := range s.binding.paths {
		claimed := bound.covered(j.change)
		if claimed == nil {
			claimed = j.change.endingIn(bound.name)
		}
		for folder := path.Dir(bound.name); folder != path.Dir(folder); folder = path.Dir(folder) {
			if f := j.change.file(folder); f != nil { // a submodule has moved on
				claimed = append(claimed, f)
			}
		}
		for _, f := range claimed {
			accounted := j.outcomeOf(f)
			accounted.listedBy = cmp.Or(accounted.listedBy, s)
			hasChanged = hasChanged || f.name != s.now.name
		}
	}
	return hasChanged
}

func (j *listJudge) judgeList(s *specVerdict, hasChanged bool) {
	var listed []pathOutcome
	for _, bound := range s.binding.paths {
		listed = append(listed, j.judgePath(s, bound))
	}
	s.paths = append(listed, s.paths...)
	isError := func(o pathOutcome) bool { return o.departure != nil && o.departure.kind.isError }
	if listed != nil && !hasChanged && !slices.ContainsFunc(listed, isError) {
		s.depart(departure{kind: nothingChanged, path: listed[0].name, line: listed[0].line})
	}
}

// isMarked reports whether another entry gives a file that mark. One that the change adds cancels none of the base's.
func (j *listJudge) isMarked(name string, mark pathMark, judged boundPath) bool {
	return slices.ContainsFunc(j.marked[mark], func(other boundPath) bool {
		return (judged.isAdded || !other.isAdded) && covers(other.name, name)
	})
}

// isTemporary reports whether one task creates a file that another deletes.
func (j *listJudge) isTemporary(listed boundPath) bool {
	if listed.mark == deleteMark {
		isSame := func(other boundPath) bool { return other.name == listed.name && (listed.isAdded || !other.isAdded) }
		return slices.ContainsFunc(j.marked[newMark], isSame)
	}
	return j.isMarked(listed.name, deleteMark, listed) && j.isMarked(listed.name, newMark, listed)
}

func (j *listJudge) judgePath(s *specVerdict, listed boundPath) pathOutcome {
	outcome := pathOutcome{boundPath: listed, files: j.change.within(listed.name)}
	isSuperseded := listed.mark != deleteMark && listed.mark != newMark && j.isMarked(listed.name, deleteMark, listed)
	cameAndWent := outcome.files == nil && j.isTemporary(listed) && !j.project.exists(listed.name)
	if listed.mark == maybeMark || isSuperseded || cameAndWent {
		return outcome
	}
	if d := j.departureOf(listed, outcome.files); d.kind != nil {
		d.path, d.subject, d.line = listed.name, listed.written, listed.line
		outcome.departure = s.depart(d)
	}
	outcome.isTextless = len(outcome.files) == 1 && j.depths[outcome.files[0]] == depthUnknown
	return outcome
}

// departureOf returns no kind where the change does what the list asks.
func (j *listJudge) departureOf(listed boundPath, found []*changedFile) departure {
	c, name := j.change, listed.name
	if listed.mark == deleteMark {
		switch left := j.leftOf(listed); {
		case left != nil && found != nil && left[0] != name:
			return departure{kind: partlyDeleted, detail: quoted(left[0])}
		case left != nil:
			return departure{kind: undeletedFile}
		}
	}
	if why := c.whyNotCompared(name); why != nil {
		return departure{kind: notCompared, detail: why.reason, remedy: why.remedy}
	}
	remains := slices.DeleteFunc(slices.Clone(found), isDeleted)
	switch {
	case found == nil && c.endingIn(name) != nil:
		return departure{kind: notCompared, detail: "the project has no such path",
			remedy: "write " + quoted(c.endingIn(name)[0].name) + " if it means that"}
	case found == nil && listed.mark == deleteMark:
		return departure{kind: notCompared, detail: "the base has no such path to delete", remedy: "correct the path"}
	case listed.mark == deleteMark:
		return departure{}
	case found == nil && listed.mark == newMark && !c.project.exists(name):
		return departure{kind: uncreatedFile}
	case found == nil && !isOutsideRoot(name) && !j.lists.exists(name):
		return departure{kind: missingFile}
	case found == nil:
		return departure{kind: untouchedFile}
	case len(remains) == 0:
		return departure{kind: deletedFile}
	case listed.mark == newMark && !c.has(name, created) && !j.isTemporary(listed):
		return departure{kind: createdBefore}
	case slices.ContainsFunc(remains, j.isSubstantial):
		return departure{}
	case j.depths[remains[0]] == toNothing:
		return departure{kind: emptyFile}
	}
	return departure{kind: blankChange}
}

// leftOf passes over a file that the specs create anew. Of two marks on one path, the later decides.
func (j *listJudge) leftOf(listed boundPath) (left []string) {
	for _, file := range j.change.leftOf(listed.name) {
		isLastDeleted := false
		for _, other := range j.all {
			if other.name == file && (other.mark == newMark || other.mark == deleteMark) {
				isLastDeleted = other.mark == deleteMark
			}
		}
		if isLastDeleted || !j.isMarked(file, newMark, listed) || j.change.file(file) == nil {
			left = append(left, file)
		}
	}
	return left
}

// changedUnder returns the code that an exclusion covers, or may cover if it lacks its folder.
func (g *gateRun) changedUnder(excluded boundPath) (files []*changedFile) {
	for _, f := range slices.Concat(g.change.within(excluded.name), g.change.endingIn(excluded.name)) {
		isWord := excluded.isDoubtful && f.name != excluded.name // `config` need not mean the folder
		if !isWord && g.outcomeOf(f).exemption.isCode() {
			files = append(files, f)
		}
	}
	return files
}

// allows lets the narrower of two paths decide, so a listed folder does not excuse a file that is ruled out.
func (j *listJudge) allows(f *changedFile, excluded boundPath) bool {
	return slices.ContainsFunc(j.all, func(listed boundPath) bool {
		isNarrower := listed.name == f.name || listed.covers(f) && covers(excluded.name, listed.name)
		return isNarrower && (excluded.isAdded || !listed.isAdded)
	})
}

func (j *listJudge) judgeExclusions(s *specVerdict) {
	isReported := map[string]bool{}
	for _, excluded := range s.binding.excluded {
		outcome := pathOutcome{boundPath: excluded, files: j.changedUnder(excluded), isAllowed: true}
		for _, f := range outcome.files {
			if j.allows(f, excluded) {
				continue
			}
			outcome.isAllowed = false
			if isReported[f.name] {
				continue
			}
			d := departure{kind: outOfScope, path: f.name, detail: string(f.kind), line: excluded.line}
			if why := j.change.whyNotCompared(f.name); why != nil {
				d.kind, d.detail, d.remedy = notCompared, why.reason, why.remedy
			} else if !covers(excluded.name, f.name) {
				d.kind, d.detail = mayBeOutOfScope, quoted(excluded.written)
			}
			outcome.departure, isReported[f.name] = s.depart(d), true
			j.outcomeOf(f).departure = outcome.departure
		}
		if outcome.files != nil || j.isReal(excluded) {
			s.paths = append(s.paths, outcome)
		}
	}
}

// isReal tells a file that was compared from a word, such as a method's name.
func (j *listJudge) isReal(excluded boundPath) bool {
	if _, isInRepository := j.change.fromTop(excluded.name); isOutsideRoot(excluded.name) {
		return isInRepository && j.project.exists(excluded.name)
	}
	return j.lists.exists(excluded.name) && (!excluded.isDoubtful || !j.project.isFolder(excluded.name))
}
