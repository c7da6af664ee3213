// The changed files that no verified spec lists: those that need no mention, and those that do.
// docs/gate.md lists the patterns.

package main

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// exemption says why a file may change though no spec lists it. It is spelt as the reviewer is told it.
type exemption string

const (
	notExempt       exemption = ""
	exemptPlan      exemption = "plan"
	exemptReport    exemption = "test report"
	exemptLock      exemption = "lock file"
	exemptGenerated exemption = "generated"
	exemptTest      exemption = "test"
	exemptDoc       exemption = "doc"
	exemptAllowed   exemption = "always_allowed"
)

func (e exemption) isCode() bool { return e != exemptPlan && e != exemptReport }

// mostUnlisted bounds the findings of one kind, and the files that are read to tell whether they are generated.
const mostUnlisted = 100

var (
	testNames = strings.Fields("*_test.* *_tests.* *_unittest.* *-test.* *.test.* *.spec.* *.test-d.* test_*.* " +
		"*Test.* *Tests.* *_spec.rb *_spec.lua *Spec.scala *Spec.kt *Spec.groovy conftest.py test.* tests.* " +
		"*.snap *.golden")
	docTypes   = strings.Fields(".md .mdx .markdown .rst .adoc")
	docStems   = strings.Fields("readme changelog changes history news authors contributors")
	docFolders = strings.Fields("doc docs changelog changelog.d newsfragments .changeset")

	// These tell a program what to run, or an agent what to do.
	controlFolders = strings.Fields(".decree .claude .codex .gemini .opencode .cursor .windsurf .clinerules " +
		".roo .continue .junie .agents .kiro .specify .github .gitlab .gitea .forgejo " +
		".circleci .buildkite .ci .husky .githooks")
	controlNames = strings.Fields("agents.md agents.override.md claude.md claude.local.md gemini.md skill.md " +
		".cursorrules .windsurfrules .mcp.json opencode.json opencode.jsonc .decreeignore .gitlab-ci.yml " +
		".travis.yml azure-pipelines.yml bitbucket-pipelines.yml jenkinsfile .pre-commit-config.yaml")
)

func isControlName(name string) bool {
	return slices.Contains(controlNames, strings.ToLower(path.Base(name)))
}
func isControlFile(name string) bool { return isControlName(name) || isInFolder(name, controlFolders) }

func isTestFile(name string) bool {
	matches := func(pattern string) bool {
		isMatch, _ := path.Match(pattern, path.Base(name)) // the patterns are ours
		return isMatch
	}
	return isInFolder(name, testFolders) || slices.ContainsFunc(testNames, matches)
}

func isDocFile(name string) bool {
	base := strings.ToLower(path.Base(name))
	isNamed := slices.Contains(docStems, strings.TrimSuffix(base, ".txt"))
	return slices.Contains(docTypes, path.Ext(base)) || isNamed || isInFolder(name, docFolders) && languageOf(base) == nil
}

// isPlanFile takes dir as the folder of the specs.
func isPlanFile(p *project, dir, name string) bool {
	switch {
	case isWithin(dir, name) && isMarkdown(name), isWithin(inboxDir, name), foreignPlanner(p, name) != "":
		return !isControlName(name)
	}
	return name == migrationsList || strings.EqualFold(name, progressFile)
}

// isPlan also knows the plans that are named by their path, and those that the change moves.
func (g *gateRun) isPlan(name string) bool {
	return isPlanFile(g.project, g.base.layout.dir, name) || g.otherPlans[name]
}

func (g *gateRun) findPlansAndReports() {
	g.otherPlans = map[string]bool{g.project.specs().list: true, g.base.list: true}
	for _, name := range g.base.movedAway {
		g.otherPlans[name] = true
	}
	pairs := slices.Clone(g.base.pairs)
	for _, plan := range g.named {
		pairs = append(pairs, g.base.pairOf(plan))
	}
	for _, pair := range pairs {
		g.otherPlans[pair.name()], g.otherPlans[cmp.Or(pair.old, pair.now).name] = true, true
	}
	var given []string
	for _, report := range slices.Concat(g.reports, g.earlierRuns) {
		given = append(given, g.project.findFile(report))
	}
	for i, f := range g.change.files {
		isGiven := func(report string) bool { // a folder of reports may have other text, and no code
			return report == f.name || isWithin(report, f.name) && kindOfFile(f.name) != kindSource && !isControlFile(f.name)
		}
		switch {
		case g.isPlan(f.name):
			g.files[i].exemption = exemptPlan
		case f.isUntracked && (slices.ContainsFunc(given, isGiven) || isTestReport(g.project, f.name)):
			g.files[i].exemption = exemptReport
		}
	}
}

// exemptionByName cannot tell a generated file.
func (g *gateRun) exemptionByName(f *changedFile) exemption {
	switch {
	case !mayBeExempt(f):
		return notExempt
	case isLockFile(f.name):
		return exemptLock
	case f.kind != deleted && isTestFile(f.name):
		return exemptTest
	case f.kind != deleted && (isDocFile(f.name) || isWithin(g.base.layout.dir, f.name) && isImage(f.name)):
		return exemptDoc
	case patternCovering(g.base.config.alwaysAllowed, f.name) != nil:
		return exemptAllowed
	}
	return notExempt
}

func isImage(name string) bool {
	return indexFold([]string{".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp"}, path.Ext(name)) >= 0
}

func mayBeExempt(f *changedFile) bool {
	return !isControlFile(f.name) && (f.kind != deleted || !isTestFile(f.name))
}

func patternCovering(patterns []setting, name string) *setting {
	if i := slices.IndexFunc(patterns, func(pattern setting) bool { return covers(pattern.text, name) }); i >= 0 {
		return &patterns[i]
	}
	return nil
}

func (f fileOutcome) isAccountedFor() bool {
	return f.listedBy != nil || f.exemption != notExempt || f.departure != nil
}

// judgeOtherFiles reads files a batch at a time, and stops once a change is plainly far from its spec.
func (g *gateRun) judgeOtherFiles() {
	g.creditPendingSpecs()
	var home *specVerdict // of the unlisted files
	if i := slices.IndexFunc(g.verified, func(s *specVerdict) bool { return s.binding.paths != nil }); i >= 0 {
		home = g.verified[i]
	}
	var batch []*changedFile
	open := map[bool]int{} // by whether they are errors
	judgeBatch := func() {
		for _, d := range g.judgeUnlisted(home, batch) {
			open[d.kind.isError]++
		}
		batch = nil
	}
	for i := range g.change.files {
		f, outcome := &g.change.files[i], &g.files[i]
		if len(batch) == mostUnlisted {
			judgeBatch()
		}
		// Many warnings must not hide an error.
		needsSpec := !outcome.isAccountedFor() && patternCovering(g.base.config.needsSpec, f.name) != nil
		switch {
		case outcome.isAccountedFor():
		case open[needsSpec] >= mostUnlisted && !g.judgesAll:
			g.unjudged++
		default:
			outcome.exemption = g.exemptionByName(f)
			if outcome.exemption == notExempt && (home != nil || needsSpec) {
				batch = append(batch, f)
			}
		}
	}
	judgeBatch()
}

// creditPendingSpecs finds the specs that the change builds in part.
func (g *gateRun) creditPendingSpecs() {
	if !g.touchesCode() {
		return
	}
	pending := g.base.pending()
	inParallel(g.change.ctx, len(pending), func(i int) { pending[i].now.fileList() })
	for _, pair := range pending {
		if s := g.byPair[pair]; s != nil && s.isVerified {
			continue
		}
		if amendments := indexAmendments(g.change, pair); len(amendments.byPath) > 0 || amendments.pathless != nil {
			g.amendedPending = append(g.amendedPending, g.concerning(pair))
		}
		for f := range g.codeListedBy(pair) {
			if outcome := g.outcomeOf(f); !outcome.isAccountedFor() && g.exemptionByName(f) == notExempt {
				outcome.listedBy = g.concerning(pair)
				outcome.listedBy.isPartlyBuilt = true
			}
		}
		if s := g.byPair[pair]; s != nil && s.isPartlyBuilt {
			for _, bound := range pair.binding.paths {
				s.paths = append(s.paths, pathOutcome{boundPath: bound, files: bound.covered(g.change)})
			}
			for _, excluded := range pair.binding.excluded {
				if files := g.changedUnder(excluded); files != nil {
					s.paths = append(s.paths, pathOutcome{boundPath: excluded, files: files})
				}
			}
		}
	}
}

// judgeUnlisted returns the departures that no amendment settles.
func (g *gateRun) judgeUnlisted(home *specVerdict, files []*changedFile) (open []*departure) {
	for i, v := range g.change.versionsOf(files) {
		f, outcome := files[i], g.outcomeOf(files[i])
		if mayBeExempt(f) && g.isGenerated(f, v) {
			outcome.exemption = exemptGenerated
			continue
		}
		d := departure{kind: unlistedFile, path: f.name, detail: string(f.kind)}
		pattern := patternCovering(g.base.config.needsSpec, f.name)
		if pattern != nil {
			d.kind = lacksSpec
		} else if why := g.change.whyNotCompared(f.name); why != nil {
			d.detail, d.remedy = d.detail+" as far as git can tell, since "+why.reason, why.remedy
		}
		if home != nil {
			d.line = slices.MaxFunc(home.binding.paths, func(a, b boundPath) int { return a.line - b.line }).line
			outcome.departure = home.depart(d)
		} else {
			d.file, d.line = g.base.config.file, pattern.line
			outcome.departure, g.departures = &d, append(g.departures, &d)
		}
		if g.settlerOf(outcome.departure) == nil {
			open = append(open, outcome.departure)
		}
	}
	return open
}

// isGenerated goes by the text at the base, so that a line which the change adds excuses no old file.
func (g *gateRun) isGenerated(f *changedFile, v versions) bool {
	if f.kind == created {
		return originOf(f.name, v.after) == generatedFile
	}
	if v.isAbsent && (f.kind == deleted || originOf(f.name, v.after) == generatedFile) {
		g.failure = g.change.partialCloneError()
	}
	before := v.before
	if g.change.isDiff && !v.isKnown && f.kind == deleted && len(f.hunks) > 0 {
		before = strings.Join(f.hunks[0].old, "\n")
	}
	return originOf(f.name, before) == generatedFile
}
