// The ways in which a change can depart from its spec, what settles each, and the findings that are made of them.

package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

type departure struct {
	kind      *departureKind
	spec      *specVerdict // nil if it belongs to none
	file      string       // where it is reported, from the root
	line      int
	path      string // the file, folder or pattern that an amendment must cover
	subject   string // the user's words that it is about, if not the path
	detail    string
	remedy    string   // in place of its kind's
	commits   []string // that changed the path between the spec's arrival and the base
	settledBy *heldAmendment
}

// settlement says which amendments can settle a departure.
type settlement int

const (
	byNothing     settlement = iota
	byNoPath                 // one in its spec that has no path, and that the change adds
	byOwnPath                // one in its spec that covers the path
	byVerifiedOne            // that, or such a one in any spec that is verified
	byAnyOpenOne             // that, or such a one in any pending spec
)

type departureKind struct {
	isError         bool
	settlement      settlement
	problem, remedy string // with blanks for the {subject} and the {detail}
	isOnItsFile     bool   // its annotation goes on the changed file
	isMissingWork   bool   // an earlier change may have done it
}

// The errors about files.
var (
	untouchedFile = &departureKind{isError: true, settlement: byOwnPath, isMissingWork: true,
		problem: "{subject} is untouched", remedy: "change it"}
	missingFile = &departureKind{isError: true, settlement: byOwnPath, isMissingWork: true,
		problem: "{subject} is untouched, and does not exist", remedy: "correct the path, create the file"}
	uncreatedFile = &departureKind{isError: true, settlement: byOwnPath, isMissingWork: true,
		problem: "{subject} is not created by the change", remedy: "create it"}
	undeletedFile = &departureKind{isError: true, settlement: byOwnPath,
		problem: "{subject} is not deleted by the change", remedy: "delete it"}
	partlyDeleted = &departureKind{isError: true, settlement: byOwnPath,
		problem: "{subject} is only partly deleted, since {detail} is still there", remedy: "delete the rest"}
	deletedFile = &departureKind{isError: true, settlement: byOwnPath,
		problem: "{subject} is deleted or no longer tracked, and the spec asks to change it", remedy: "restore it"}
	createdBefore = &departureKind{isError: true, settlement: byOwnPath, isMissingWork: true,
		problem: "{subject} is marked new, but it was there before the change", remedy: "give an earlier --base"}
	nothingChanged = &departureKind{isError: true, settlement: byOwnPath, isMissingWork: true,
		problem: "none of the listed files has changed, not even {subject}", remedy: "make the change"}
	outOfScope = &departureKind{isError: true, settlement: byOwnPath,
		problem: "{subject} is {detail}, and the spec puts it out of scope", remedy: "undo that"}
	lacksSpec = &departureKind{isError: true, settlement: byAnyOpenOne, isOnItsFile: true,
		problem: "{subject} is {detail}, and needs_spec asks for a spec that lists it", remedy: "list it in a spec"}
)

// The warnings about files.
var (
	unlistedFile = &departureKind{settlement: byAnyOpenOne, isOnItsFile: true,
		problem: "{subject} is {detail}, and the spec does not name it", remedy: "undo that"}
	emptyFile = &departureKind{settlement: byOwnPath,
		problem: "{subject} is empty", remedy: "write what the spec asks for"}
	blankChange = &departureKind{settlement: byOwnPath, isMissingWork: true,
		problem: "{subject} changed only in its mode, blank lines or line ends", remedy: "make the change"}
	notCompared = &departureKind{settlement: byOwnPath, isMissingWork: true,
		problem: "{subject} was not compared, because {detail}"}
	mayBeOutOfScope = &departureKind{settlement: byOwnPath,
		problem: "{subject} is changed, and may be the {detail} that is out of scope", remedy: "undo that"}
)

// The warnings about specs.
var (
	rewordedText = &departureKind{settlement: byNoPath,
		problem: "this change removes or rewords {subject}{detail}", remedy: "restore it"}
	unknownOldText = &departureKind{settlement: byNoPath,
		problem: "the spec has changed, and its earlier text is not at hand", remedy: "give the whole diff"}
	droppedSpec = &departureKind{settlement: byNoPath,
		problem: "this change drops the spec, and changes code too", remedy: "drop it in a change of its own"}
	deletedSpec = &departureKind{settlement: byVerifiedOne,
		problem: "this change deletes the spec, and changes code too",
		remedy:  "keep the file and run decree drop with -m REASON, delete it in a change of its own"}
	finishedEarly = &departureKind{settlement: byNoPath,
		problem: "the spec is finished, and depends on {subject}, which is pending", remedy: "finish that first"}
	finishedBefore = &departureKind{
		problem: "the spec was finished before this change, so it is not verified", remedy: "give an earlier --base"}
	harmedPlan = &departureKind{settlement: byVerifiedOne, problem: "{detail}"}
)

// The errors and warnings about tests.
var (
	unknownTest = &departureKind{isError: true,
		problem: "the test {subject} is in no file of the project", remedy: "write it, or name it as its source does"}
	absentTest = &departureKind{isError: true,
		problem: "the test {subject} is in none of the reports{detail}", remedy: "run it, and give its report with --tests"}
	skippedTest = &departureKind{isError: true,
		problem: "the test {subject} was skipped{detail}", remedy: "make it run"}
	failedTest = &departureKind{isError: true,
		problem: "the test {subject} failed{detail}", remedy: "make it pass"}
	untouchedTest = &departureKind{settlement: byNoPath,
		problem: "the test {subject} is in {detail}, and in no file that the change touches",
		remedy:  `write a new test, mark this one as "existing test:"`}
	passesBefore = &departureKind{settlement: byNoPath,
		problem: "the test {subject} passes without the change, so it proves nothing",
		remedy:  "make it fail on the old code"}
	unmarkedCriterion = &departureKind{settlement: byNoPath,
		problem: "the criterion {subject} names no test", remedy: "end it with (test: `NAME`) or (manual)"}
	noMarks = &departureKind{settlement: byNoPath,
		problem: "no criterion names a test", remedy: "end each with (test: `NAME`) or (manual)"}
	unreadMark = &departureKind{settlement: byNoPath,
		problem: "{subject} is not read as a mark", remedy: "end the item with it, as in (test: `NAME`)"}
	removedTest = &departureKind{settlement: byNoPath,
		problem: "this change removes the test {subject}, which proves {detail}",
		remedy:  "keep the test, give the mark its new name"}
)

// quoted sets the user's words apart in a message, at a length that suits one.
func quoted(text string) string {
	const longest = 200
	return fmt.Sprintf("%q", shortened(text, longest))
}

func (d *departure) isOpen() bool { return d.settledBy == nil }

// problem says what happened, and not what to do.
func (d *departure) problem() string {
	blanks := strings.NewReplacer("{subject}", quoted(cmp.Or(d.subject, d.path)), "{detail}", d.detail)
	if d.commits == nil {
		return blanks.Replace(d.kind.problem)
	}
	return fmt.Sprintf("%s (changed since the spec was added: %s)", blanks.Replace(d.kind.problem),
		strings.Join(d.commits, ", "))
}

// message ends with the line that would settle the departure.
func (d *departure) message() string {
	message := d.problem() + enclosedLines("; ", cmp.Or(d.remedy, d.kind.remedy))
	place := `under "## Amendments"`
	switch {
	case d.kind.settlement == byNothing:
		return message
	case d.spec == nil:
		place += " in a pending spec"
	case d.spec.now == nil:
		place += " in a spec that this change finishes"
	case d.spec.isFileRemoved:
		place += " in the spec, which you must keep"
	}
	return fmt.Sprintf("%s, or add %s: - %s", message, place, amendmentText(amendablePath(d.path), reasonBlank))
}

func (d *departure) finding(p *project) finding {
	f := finding{File: p.fromHere(d.file), Line: d.line, Severity: severityWarning, Message: d.message()}
	if d.kind.isError {
		f.Severity = severityError
	}
	if d.kind.isOnItsFile {
		f.annotated = p.fromHere(d.path)
	}
	return f
}

// findings returns what no amendment has settled, by file and line.
func (v *verdict) findings() []finding {
	type group struct {
		file string
		kind *departureKind
	}
	p, findings := v.change.project, slices.Clone(v.problems)
	counts, lasts := map[group]int{}, map[group]int{}
	for _, d := range v.allDepartures() {
		if key := (group{file: d.file, kind: d.kind}); d.isOpen() {
			counts[key]++
			if counts[key] <= mostUnlisted {
				lasts[key], findings = len(findings), append(findings, d.finding(p))
			}
		}
	}
	for key, count := range counts {
		if more := count - mostUnlisted; more > 0 {
			findings[lasts[key]].Message += fmt.Sprintf(" (and %d more like it)", more)
		}
	}
	if v.unjudged > 0 {
		last := findings[len(findings)-1]
		for _, d := range v.allDepartures() {
			if d.kind.isOnItsFile && d.isOpen() {
				last.File, last.Line = p.fromHere(d.file), d.line
			}
		}
		findings = append(findings, finding{File: last.File, Line: last.Line, Severity: severityWarning,
			Message: fmt.Sprintf("up to %d more changed files are not named either", v.unjudged)})
	}
	slices.SortStableFunc(findings, func(a, b finding) int {
		return cmp.Or(strings.Compare(a.File, b.File), a.Line-b.Line)
	})
	return findings
}

// nameEarlierCommits tells of work that an earlier change may have done. It never counts by itself, since a changelog
// changes all the time.
func (g *gateRun) nameEarlierCommits() {
	const mostPaths, mostCommits = 200, 3
	c := g.change
	for _, s := range g.verified {
		missing := slices.DeleteFunc(slices.Clone(s.departures), func(d *departure) bool {
			return !d.kind.isMissingWork || !d.isOpen() || isOutsideRoot(d.path) || fixedPart(d.path) != d.path
		})
		if len(missing) == 0 || s.old == nil || c.base == "" {
			continue
		}
		missing = missing[:min(len(missing), mostPaths)]
		arrivals := strings.Fields(askGit(c.ctx, c.project, "log", "--follow", "--root", "--diff-filter=A",
			"--format=%H", "-1", c.base, "--", ":(literal)"+s.old.name))
		if len(arrivals) == 0 {
			continue
		}
		arguments := []string{"--no-merges", "--no-renames", "--relative", "--name-status", "-z", "--format=%H %s",
			c.base, "--not", arrivals[0] + "^@"}
		var paths []string
		for _, d := range missing {
			paths = append(paths, d.path)
		}
		log := askGit(c.ctx, c.project, "log", withPaths(arguments, paths)...)
		for _, commit := range parseHistory(log, len(log), func(string) bool { return true }) {
			for _, d := range missing {
				isIts := func(file string) bool { return isWithin(d.path, file) }
				if len(d.commits) < mostCommits && slices.ContainsFunc(commit.files, isIts) {
					d.commits = append(d.commits, commit.hash)
				}
			}
		}
	}
}
