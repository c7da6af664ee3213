// The evidence for each criterion: whether the test that it names is real, and what the team's reports say of it.

package main

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"sync"
)

type criterionOutcome struct {
	criterion
	evidence []*testEvidence // one for each of its tests
}

type testEvidence struct {
	namedTest
	*testSighting
}

// testSighting is all that is known of one name.
type testSighting struct {
	testName
	file          string // that holds it; "" for none
	isOldName     bool   // that file had it before the change
	after, before testTally
}

func (g *gateRun) judgeTests() {
	sightings := map[string]*testSighting{}
	var all []*testSighting
	for _, s := range g.verified {
		for _, c := range s.now.content().criteria {
			outcome := criterionOutcome{criterion: c}
			for _, test := range c.tests {
				if sightings[test.name] == nil {
					sightings[test.name] = &testSighting{testName: newTestName(test.name)}
					all = append(all, sightings[test.name])
				}
				outcome.evidence = append(outcome.evidence, &testEvidence{namedTest: test, testSighting: sightings[test.name]})
			}
			s.criteria = append(s.criteria, outcome)
		}
	}
	g.locateTests(all)
	for _, s := range all {
		if f := g.change.file(s.file); f != nil && f.kind == edited {
			s.isOldName = s.isWrittenIn(f.name, g.change.textBefore(f))
		}
	}
	g.readReports(all)
	for _, s := range g.verified {
		g.judgeCriteria(s)
	}
	g.judgeFinishedSpecs()
}

func (g *gateRun) readReports(sightings []*testSighting) {
	after := &reportReader{ctx: g.change.ctx, stdin: g.stdin, visit: func(test reportedTest) {
		isNamed := false
		for _, s := range sightings {
			isNamed = s.after.add(s.testName, test) || isNamed
		}
		if !isNamed && test.status == testFailed {
			g.otherFailures++
		}
	}}
	before := &reportReader{ctx: g.change.ctx, stdin: g.stdin, mayNotBuild: true, visit: func(test reportedTest) {
		for _, s := range sightings {
			s.before.add(s.testName, test)
		}
	}}
	afterProblems := after.readAll(g.reports)
	beforeProblems := before.readAll(g.earlierRuns)
	g.isReportBroken, g.unbuilt = afterProblems != nil, after.unbuilt
	g.hasReports, g.hasEarlierRun = g.reports != nil, g.earlierRuns != nil && beforeProblems == nil
	g.problems = slices.Concat(g.problems, afterProblems, beforeProblems)
}

func (g *gateRun) judgeCriteria(s *specVerdict) {
	for _, item := range s.now.content().items {
		if item.unread != "" && (item.role == roleCriteria || strings.Contains(item.unread, "`")) {
			s.depart(departure{kind: unreadMark, subject: item.unread, line: item.line})
		}
	}
	hasMarks := slices.ContainsFunc(s.criteria, criterionOutcome.isMarked)
	if g.hasReports && !hasMarks {
		s.depart(departure{kind: noMarks, line: append(s.criteria, criterionOutcome{})[0].line})
	}
	for _, c := range s.criteria {
		if g.hasReports && hasMarks && !c.isMarked() {
			s.depart(departure{kind: unmarkedCriterion, subject: c.text, line: c.line})
		}
		for _, e := range c.evidence {
			depart := func(kind *departureKind, detail string) {
				s.depart(departure{kind: kind, subject: e.name, detail: detail, line: c.line})
			}
			if g.unbuilt.holds(e.file) { // a test of that name in the report is another package's
				e.after = testTally{}
			}
			status, reported := e.after.status()
			if reported = strings.TrimSpace(reported); reported == e.name {
				reported = ""
			} else {
				reported = ", as " + quoted(reported)
			}
			switch {
			case e.file == "":
				depart(unknownTest, "")
				continue
			case status == testFailed:
				depart(failedTest, reported)
			case status == testSkipped:
				depart(skippedTest, reported)
			case status == testAbsent && g.hasReports && !g.isReportBroken:
				depart(absentTest, g.unbuilt.explanation())
			}
			if !e.isExisting && g.change.file(e.file) == nil {
				depart(untouchedTest, quoted(e.file))
			}
			if earlier, _ := e.before.status(); !e.isExisting && earlier == testPassed {
				depart(passesBefore, "")
			}
		}
	}
}

// mayHoldTests knows the languages that keep tests beside the code.
func mayHoldTests(name string) bool {
	return isTestFile(name) || slices.Contains([]string{".rs", ".zig", ".d"}, path.Ext(name))
}

// locateTests looks among tests before other code, since a test's title is often the name of what it tests. Of each
// kind it reads the changed files first, and the rest of the project only for what those lack.
func (g *gateRun) locateTests(sightings []*testSighting) {
	var changed []string
	for i, f := range g.change.files {
		if f.kind != deleted && g.files[i].exemption.isCode() && len(sightings) > 0 {
			changed = append(changed, f.name)
		}
	}
	unchanged := sync.OnceValue(func() []string {
		names := slices.Clone(g.project.index().tracked)
		if names == nil {
			names = g.project.filesWithin("**", -1)
		}
		return slices.DeleteFunc(names, func(name string) bool { return g.change.file(name) != nil || g.isPlan(name) })
	})
	isOtherCode := func(name string) bool { return !mayHoldTests(name) && !isDocFile(name) }
	isMissing := func(s *testSighting) bool { return s.file == "" }
	for _, isWanted := range []func(string) bool{mayHoldTests, isOtherCode} {
		for _, names := range []func() []string{func() []string { return changed }, unchanged} {
			if slices.ContainsFunc(sightings, isMissing) {
				g.searchFiles(slices.DeleteFunc(slices.Clone(names()), func(name string) bool { return !isWanted(name) }), sightings)
			}
		}
	}
}

func (g *gateRun) searchFiles(names []string, sightings []*testSighting) {
	const batchSize = 256
	for batch := range slices.Chunk(names, batchSize) {
		missing := indexSightings(slices.DeleteFunc(slices.Clone(sightings), func(s *testSighting) bool { return s.file != "" }))
		if len(missing) == 0 {
			return
		}
		found := make([][]*testSighting, len(batch))
		inParallel(g.change.ctx, len(batch), func(i int) {
			found[i] = missing.writtenIn(batch[i], g.textAfter(batch[i]))
			if len(found[i]) > 0 && isTestReport(g.project, batch[i]) {
				found[i] = nil
			}
		})
		for i, name := range batch {
			for _, s := range found[i] {
				s.file = cmp.Or(s.file, name)
			}
		}
	}
}

// textAfter is "" for a file that is no text. A diff may not have been applied, so its new lines count too.
func (g *gateRun) textAfter(name string) string {
	text, _ := g.project.read(name, maxTextSize) // a comment in Latin-1 leaves the rest readable
	if f := g.change.file(name); f != nil {
		for _, h := range f.hunks {
			text += "\n" + strings.Join(h.new, "\n")
		}
	}
	return text
}

// testClaim is a test that a spec which was finished before the change names.
type testClaim struct {
	*testSighting
	pair      *specPair
	criterion criterion
	isNew     bool // the change gives the mark this name
}

func (g *gateRun) claimsOfFinishedSpecs() (claims []testClaim) {
	set, touchesCode := g.project.specs(), g.touchesCode()
	for _, s := range slices.Concat(set.specs, set.archived()) {
		isConcerned := touchesCode || g.change.file(s.name) != nil
		if !s.isBuilt() || !isConcerned || !s.mayNameTests() || !g.base.pairOf(s).wasFinished() {
			continue
		}
		pair := g.base.pairOf(s)
		for _, c := range s.content().criteria {
			for _, test := range c.tests {
				claims = append(claims, testClaim{
					testSighting: &testSighting{testName: newTestName(test.name)}, pair: pair, criterion: c,
					isNew: !pair.hasSameText() && !pair.old.content().namesTest(test.name),
				})
			}
		}
	}
	return claims
}

// judgeFinishedSpecs keeps the specs that were finished before true: their tests stay, and a renamed mark is real.
func (g *gateRun) judgeFinishedSpecs() {
	claims := g.claimsOfFinishedSpecs()
	if claims == nil {
		return
	}
	var all, suspects []*testSighting
	for _, claim := range claims {
		all = append(all, claim.testSighting)
	}
	formerFiles := g.filesThatLose(indexSightings(all))
	for _, claim := range claims {
		if claim.isNew || formerFiles[claim.testSighting] != nil {
			suspects = append(suspects, claim.testSighting)
		}
	}
	g.locateTests(suspects)
	for _, claim := range claims {
		d := departure{subject: claim.written, detail: quoted(claim.criterion.text), line: claim.criterion.line}
		former := formerFiles[claim.testSighting]
		isOnlyInCode := !mayHoldTests(claim.file) && slices.ContainsFunc(former, mayHoldTests)
		switch {
		case claim.isNew && claim.file == "":
			d.kind = unknownTest
		case former != nil && (claim.file == "" || isOnlyInCode):
			d.kind = removedTest
		default:
			continue
		}
		g.concerning(claim.pair).depart(d)
	}
}

// filesThatLose returns, for each name, the changed files that had it at the base and no longer do.
func (g *gateRun) filesThatLose(index sightingIndex) map[*testSighting][]string {
	var files []*changedFile
	for i, f := range g.change.files {
		isCode := isTestFile(f.name) || !isDocFile(f.name) && !isLockFile(f.name)
		if f.kind != created && g.files[i].exemption.isCode() && isCode {
			files = append(files, &g.change.files[i])
		}
	}
	losing := map[*testSighting][]string{}
	for i, old := range g.change.readBefore(files...) {
		if old.isAbsent {
			g.failure = g.change.partialCloneError()
		}
		name := files[i].name
		after := sync.OnceValue(func() string { return g.textAfter(name) })
		for _, s := range index.writtenIn(name, old.before) {
			if files[i].kind == deleted || !s.isWrittenIn(name, after()) {
				losing[s] = append(losing[s], name)
			}
		}
	}
	return losing
}
