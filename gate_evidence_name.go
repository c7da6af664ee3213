// Matching the name that a criterion gives a test, in its source and in a report.

package main

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// testName is a name as a criterion gives it, ready to be matched.
type testName struct {
	written   string
	parts     []string       // of a name such as "TestTotal/two items"
	forms     []string       // that a report may have
	lastForms []string       // the same of its last part, where it has several
	template  *regexp.Regexp // for a title with blanks that the runner fills in, such as "adds %i and %i"
}

var (
	nameSeparators = strings.NewReplacer("/", "\x00", "::", "\x00", " > ", "\x00")
	titleBlank     = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`%[sdifjoOp#]|\$\{[^}]*}|\$[A-Za-z_][\w.]*`)
	})
)

// partsOfName also cuts a word such as Cache.Evicts at its dots, and drops the extension of a file's name.
func partsOfName(written string) (parts []string) {
	pieces := strings.Split(nameSeparators.Replace(written), "\x00")
	for i, piece := range pieces {
		if i < len(pieces)-1 && languageOf(piece) != nil {
			piece = trimExtension(piece)
		}
		if piece = strings.TrimSpace(piece); strings.Contains(piece, " ") {
			parts = append(parts, piece)
		} else {
			parts = append(parts, strings.FieldsFunc(piece, func(r rune) bool { return r == '.' })...)
		}
	}
	if parts == nil {
		return []string{written}
	}
	return parts
}

// formsOfName adds a title as Go and Rails report it.
func formsOfName(name string) []string {
	if !strings.Contains(name, " ") {
		return []string{name}
	}
	joined := strings.ReplaceAll(name, " ", "_")
	return []string{name, joined, "test_" + joined}
}

func newTestName(written string) testName {
	name := testName{written: written, parts: partsOfName(written), forms: formsOfName(written)}
	if len(name.parts) > 1 {
		name.lastForms = formsOfName(name.parts[len(name.parts)-1])
	}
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

// isWrittenIn also takes the parts of a name one by one, as a source has a class and its method. Those ahead of the
// last may be in the file's path.
func (n testName) isWrittenIn(file, source string) bool {
	if isPartWritten(source, n.written) {
		return true
	}
	isMissing := func(part string) bool { return !isPartWritten(source, part) && !isPartWritten(file, part) }
	return len(n.parts) > 1 && isPartWritten(source, n.parts[len(n.parts)-1]) && !slices.ContainsFunc(n.parts, isMissing)
}

func isBetweenNames(r rune) bool { return r > unicode.MaxASCII || r != '_' && !isAlphanumeric(byte(r)) }

// keyWord is a word that any source with this name has, or "" for a name in another script.
func (n testName) keyWord() string {
	words := append(strings.FieldsFunc(n.parts[len(n.parts)-1], isBetweenNames), "")
	return slices.MaxFunc(words, func(a, b string) int { return len(a) - len(b) })
}

// sightingIndex holds names by their key words, so that a source is read once however many are looked for.
type sightingIndex map[string][]*testSighting

func indexSightings(sightings []*testSighting) sightingIndex {
	index := sightingIndex{}
	for _, s := range sightings {
		index[s.keyWord()] = append(index[s.keyWord()], s)
	}
	return index
}

func (index sightingIndex) writtenIn(file, source string) []*testSighting {
	found, isSeen := slices.Clone(index[""]), map[string]bool{}
	for word := range strings.FieldsFuncSeq(source, isBetweenNames) {
		if index[word] != nil && !isSeen[word] {
			found, isSeen[word] = append(found, index[word]...), true
		}
	}
	return slices.DeleteFunc(found, func(s *testSighting) bool { return !s.isWrittenIn(file, source) })
}

var quoteEscapes = []*strings.Replacer{strings.NewReplacer(`'`, `\'`), strings.NewReplacer(`"`, `\"`)}

func isPartWritten(source, part string) bool {
	isEscaped := func(escape *strings.Replacer) bool { return indexWord(source, escape.Replace(part), 0) >= 0 }
	isWritten := indexWord(source, part, 0) >= 0
	return isWritten || strings.ContainsAny(part, `'"`) && slices.ContainsFunc(quoteEscapes, isEscaped)
}

// endIn returns where the name ends in a reported one, or -1. A name of several parts may have the first of them
// anywhere in the test's name or class.
func (n testName) endIn(test reportedTest) int {
	if end := endOfForm(n.forms, test.name); end >= 0 {
		return end
	}
	if end := endOfForm(n.lastForms, test.name); end >= 0 {
		isMissing := func(part string) bool { return indexWord(test.class+" "+test.name[:end], part, 0) < 0 }
		if !slices.ContainsFunc(n.parts[:len(n.parts)-1], isMissing) {
			return end
		}
	}
	if n.template != nil && n.template.MatchString(test.name) {
		return len(test.name)
	}
	return -1
}

// endOfForm finds a form as the whole of a reported name, as a part, or as a part's last words.
func endOfForm(forms []string, reported string) int {
	for _, form := range forms {
		for from := 0; ; {
			i := strings.Index(reported[from:], form)
			if i < 0 {
				break
			}
			start, end := from+i, from+i+len(form)
			opensPart := start == 0 || strings.IndexByte(" /[(.", reported[start-1]) >= 0 ||
				strings.HasSuffix(reported[:start], "::")
			rest := strings.TrimLeft(reported[end:], " ")
			_, closesPart := cutOpening(rest, "/", "::", "> ", "[", "(", "]", ")")
			if opensPart && (rest == "" || closesPart) {
				return end
			}
			from = start + 1
		}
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
	reported, end := test.name, name.endIn(test)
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
