// Matching the name that a criterion gives a test, in its source and in a report.

package main

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// testName is a name as a criterion gives it, ready to be matched.
type testName struct {
	written  string
	parts    []string       // of a name such as "TestTotal/two items"
	forms    []string       // that a report may have
	template *regexp.Regexp // for a title with blanks that the runner fills in, such as "adds %i and %i"
}

var (
	nameSeparators = strings.NewReplacer("/", "\x00", "::", "\x00", " > ", "\x00")
	titleBlank     = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`%[sdifjoOp#]|\$\{[^}]*}|\$[\w.]+`) })
)

func newTestName(written string) testName {
	name := testName{written: written, parts: strings.Split(nameSeparators.Replace(written), "\x00")}
	name.forms = slices.Compact([]string{written, strings.ReplaceAll(written, " ", "_")}) // as Go writes a subtest
	if !strings.ContainsAny(written, "%$") {
		return name
	}
	fixed := titleBlank().Split(written, -1)
	if len(fixed) > 1 && len(alphanumericRuns(strings.Join(fixed, " "))) > 0 {
		for i := range fixed {
			fixed[i] = regexp.QuoteMeta(fixed[i])
		}
		name.template, _ = regexp.Compile(`(?:^| )` + strings.Join(fixed, ".*") + `$`) // nil if it is no UTF-8
	}
	return name
}

// isWrittenIn also takes the parts of a name one by one, as a source has a class and its method.
func (n testName) isWrittenIn(source string) bool {
	isMissing := func(part string) bool { return !isPartWritten(source, part) }
	return isPartWritten(source, n.written) || len(n.parts) > 1 && !slices.ContainsFunc(n.parts, isMissing)
}

func (n testName) isPartlyWrittenIn(source string) bool {
	return slices.ContainsFunc(n.parts, func(part string) bool { return isPartWritten(source, part) })
}

var quoteEscapes = []*strings.Replacer{strings.NewReplacer(`'`, `\'`), strings.NewReplacer(`"`, `\"`)}

func isPartWritten(source, part string) bool {
	isEscaped := func(escape *strings.Replacer) bool { return indexWord(source, escape.Replace(part), 0) >= 0 }
	isWritten := indexWord(source, part, 0) >= 0
	return isWritten || strings.ContainsAny(part, `'"`) && slices.ContainsFunc(quoteEscapes, isEscaped)
}

// endIn returns where the name ends in a reported one, or -1. It must be the whole, a part, or a part's last words.
func (n testName) endIn(reported string) int {
	for _, form := range n.forms {
		for from := 0; ; {
			i := strings.Index(reported[from:], form)
			if i < 0 {
				break
			}
			start, end := from+i, from+i+len(form)
			opensPart := start == 0 || strings.IndexByte(" /[(", reported[start-1]) >= 0 ||
				strings.HasSuffix(reported[:start], "::")
			rest := strings.TrimLeft(reported[end:], " ")
			_, closesPart := cutOpening(rest, "/", "::", "> ", "[", "(", "]", ")")
			if opensPart && (rest == "" || closesPart) {
				return end
			}
			from = start + 1
		}
	}
	if n.template != nil && n.template.MatchString(reported) {
		return len(reported)
	}
	return -1
}

// testTally gathers the reported cases that one name matches, by the test that they are cases of.
type testTally struct {
	tests []*caseCounts
	byKey map[[2]string]*caseCounts
}

type caseCounts struct {
	own, subtests [testFailed + 1]int // by status
	reported      [testFailed + 1]string
}

// add reports whether the name matches.
func (t *testTally) add(name testName, test reportedTest) bool {
	reported, end := test.name, name.endIn(test.name)
	if end < 0 && len(name.parts) > 1 { // a class and its method
		reported = test.class[strings.LastIndexAny(test.class, "./ ")+1:] + "::" + test.name
		end = name.endIn(reported)
	}
	if end < 0 {
		return false
	}
	key := [2]string{test.class, reported[:end]}
	if t.byKey == nil {
		t.byKey = map[[2]string]*caseCounts{}
	}
	if t.byKey[key] == nil {
		t.byKey[key] = &caseCounts{}
		t.tests = append(t.tests, t.byKey[key])
	}
	counts := t.byKey[key]
	if strings.HasPrefix(reported[end:], "/") {
		counts.subtests[test.status]++
	} else {
		counts.own[test.status]++
	}
	counts.reported[test.status] = cmp.Or(counts.reported[test.status], test.name)
	return true
}

// status is the worst of the tests', with the reported name of a case that has it. Go calls a test passed though all
// its subtests were skipped, so those decide.
func (t *testTally) status() (worst testStatus, reported string) {
	for _, counts := range t.tests {
		status := testPassed
		switch {
		case counts.own[testFailed]+counts.subtests[testFailed] > 0:
			status = testFailed
		case counts.subtests[testPassed] == 0 && (counts.subtests[testSkipped] > 0 || counts.own[testPassed] == 0):
			status = testSkipped
		}
		if status > worst {
			worst, reported = status, counts.reported[status]
		}
	}
	return worst, reported
}
