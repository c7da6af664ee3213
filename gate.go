// The gate: a change and test reports in, a verdict out. A change may depart from its spec, but never in silence.
// Findings, annotations and the reviewer's summary are views of the verdict.

package main

import (
	"cmp"
	"io"
	"slices"
)

// gateRequest says what to judge.
type gateRequest struct {
	named       []*spec       // the specs to verify; with none, those that the change finishes
	needsASpec  bool          // where it finishes none, verify the likeliest pending spec
	plans       []checkTarget // whose form and paths are checked too
	strict      bool
	judgesAll   bool // go on past mostUnlisted files
	reports     []string
	earlierRuns []string  // reports of the new tests on the old code
	stdin       io.Reader // for a report named "-"
}

type verdict struct {
	change   *change
	specs    []*specVerdict // those verified, then any other that the change concerns
	verified []*specVerdict
	files    []fileOutcome // one for each of change.files

	departures []*departure // those that belong to no spec
	problems   []finding    // in a plan or a report; no amendment settles these
	inherited  []finding    // problems of the plans that were there at the base
	elsewhere  []string     // specs that the change finishes in another project

	unjudged      int // changed files past mostUnlisted
	editsConfig   bool
	hasReports    bool
	hasEarlierRun bool
	unbuilt       unbuiltPackages
	otherFailures int // failed tests that no criterion names
}

type specVerdict struct {
	*specPair
	isVerified    bool
	isPartlyBuilt bool
	paths         []pathOutcome // its list, then its exclusions
	criteria      []criterionOutcome
	amendments    amendmentIndex
	departures    []*departure
}

// fileOutcome says what accounts for a changed file.
type fileOutcome struct {
	listedBy  *specVerdict
	exemption exemption
	departure *departure
}

type gateRun struct {
	verdict
	gateRequest
	project *project
	base    *baseline
	byPair  map[*specPair]*specVerdict
	lists   *pathChecker

	otherPlans     map[string]bool // plan files that are not known by their place
	isReportBroken bool
	lastAsked      int // the place in files that outcomeOf gave last
	amendedPending []*specVerdict
	failure        error // something that the verdict rests on could not be read
}

func judge(c *change, request gateRequest) (*verdict, error) {
	base, err := readBaseline(c)
	if err != nil {
		return nil, err
	}
	g := &gateRun{
		verdict:     verdict{change: c, files: make([]fileOutcome, len(c.files)), editsConfig: base.isConfigEdited},
		gateRequest: request, project: c.project, base: base,
		byPair: map[*specPair]*specVerdict{}, lists: c.pathChecker(eitherSide, nil),
	}
	g.findPlansAndReports()
	g.chooseSpecs()
	g.judgeFiles()
	g.judgeSpecEdits()
	g.judgeTests()
	g.judgePlans()
	g.settle()
	g.nameEarlierCommits()
	return &g.verdict, cmp.Or(g.failure, c.ctx.Err())
}

// concerning returns a spec's part of the verdict, and adds it on first use.
func (g *gateRun) concerning(pair *specPair) *specVerdict {
	if g.byPair[pair] == nil {
		s := &specVerdict{specPair: pair, amendments: indexAmendments(g.change, pair)}
		g.byPair[pair], g.specs = s, append(g.specs, s)
	}
	return g.byPair[pair]
}

func (g *gateRun) outcomeOf(f *changedFile) *fileOutcome {
	// A folder's files are asked for in order, and there can be thousands.
	if next := g.lastAsked + 1; next < len(g.files) && &g.change.files[next] == f {
		g.lastAsked = next
		return &g.files[next]
	}
	if i, isInProject := g.change.find(f.name); isInProject {
		g.lastAsked = i
		return &g.files[i]
	}
	return &fileOutcome{}
}

func (g *gateRun) chooseSpecs() {
	var pairs []*specPair
	for _, plan := range g.named {
		pairs = append(pairs, g.base.pairOf(plan))
	}
	if pairs == nil {
		pairs = slices.DeleteFunc(slices.Clone(g.base.pairs), func(pair *specPair) bool { return !pair.isFinished() })
	}
	if len(pairs) == 0 && g.needsASpec {
		if likeliest := g.likeliestPending(); likeliest != nil {
			pairs = append(pairs, likeliest)
		}
	}
	for _, pair := range pairs {
		s := g.concerning(pair)
		if pair.wasFinished() && pair.now.isBuilt() {
			s.depart(departure{kind: finishedBefore})
			continue
		}
		s.isVerified, g.verified = true, append(g.verified, s)
	}
}

// likeliestPending is the pending spec that lists most of the changed files, or else the next one.
func (g *gateRun) likeliestPending() (likeliest *specPair) {
	set, most := g.project.specs(), 0
	if next := set.next(); next != nil {
		likeliest = g.base.pairOf(next)
		most = len(g.codeListedBy(likeliest))
	}
	for _, pair := range g.base.pending() {
		if count := len(g.codeListedBy(pair)); count > most {
			likeliest, most = pair, count
		}
	}
	return likeliest
}

func (g *gateRun) codeListedBy(pair *specPair) map[*changedFile]bool {
	listed := map[*changedFile]bool{}
	for _, bound := range g.bind(pair).paths {
		for _, f := range bound.covered(g.change) {
			if g.outcomeOf(f).exemption.isCode() {
				listed[f] = true
			}
		}
	}
	return listed
}

func (g *gateRun) touchesCode() bool {
	return slices.ContainsFunc(g.files, func(f fileOutcome) bool { return f.exemption.isCode() })
}

// judgeSpecEdits reports what the change does to the text and the state of specs.
func (g *gateRun) judgeSpecEdits() {
	for _, pair := range g.base.pairs {
		if !pair.isOnlyMoved() {
			g.concerning(pair)
		}
	}
	touchesCode := g.touchesCode()
	for _, s := range g.specs {
		if s.isVerified && s.now.isBuilt() {
			g.judgeDependencies(s)
		}
		switch {
		case !touchesCode || s.old == nil:
		case s.now == nil:
			s.depart(departure{kind: deletedSpec, path: s.old.name})
		case s.isOldTextUnknown:
			s.depart(departure{kind: unknownOldText})
		default:
			if s.isDropped() {
				s.depart(departure{kind: droppedSpec})
			}
			for _, lost := range g.compareTexts(s.specPair).lost {
				s.depart(departure{kind: rewordedText, subject: lost.text, detail: lost.place(), line: lost.line})
			}
		}
	}
}

// judgeDependencies counts those at the base too, since a change cannot cancel one.
func (g *gateRun) judgeDependencies(s *specVerdict) {
	set := g.project.specs()
	dependencies := set.dependencies(s.now)
	if s.old != nil {
		for _, old := range g.base.specsAtBase().dependencies(s.old) {
			if now := g.base.nowOf(old); now != nil && !slices.Contains(dependencies, now) {
				dependencies = append(dependencies, now)
			}
		}
	}
	for _, other := range dependencies {
		if other.progress == statePending {
			s.depart(departure{kind: finishedEarly, subject: other.name})
		}
	}
}

func (v *verdict) allDepartures() (all []*departure) {
	for _, s := range v.specs {
		all = append(all, s.departures...)
	}
	return append(all, v.departures...)
}

func (s *specVerdict) depart(d departure) *departure {
	d.spec, d.file, d.line = s, s.name(), max(d.line, 1)
	s.departures = append(s.departures, &d)
	return &d
}
