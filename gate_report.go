// Reading the team's test reports as streams: JUnit XML, go test -json and cargo test. A report is told by its content.

package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

const (
	maxReportSize  = 1 << 30
	reportLineSize = 64 << 10 // what a longer line holds past this is output, and is not read
)

// testStatus is in the order of how bad it is, once a test has been seen.
type testStatus int

const (
	testAbsent testStatus = iota
	testPassed
	testSkipped
	testFailed
)

type reportedTest struct {
	class, name string // the class, file or package tells two tests of one name apart
	status      testStatus
}

var (
	errNoReport = errors.New("is no test report; give JUnit XML, or the output of go test -json or cargo test")
	errCutShort = errors.New("is cut short; run the tests again, and give the whole report")
)

// unbuiltPackages are those that a report says did not compile.
type unbuiltPackages []string

func (p unbuiltPackages) holds(file string) bool {
	return slices.ContainsFunc(p, func(name string) bool { return strings.HasSuffix(name, "/"+path.Dir(file)) })
}

func (p unbuiltPackages) explanation() string {
	if p == nil {
		return ""
	}
	return ", and " + quoted(p[0]) + " did not build"
}

type reportReader struct {
	ctx         context.Context
	stdin       io.Reader
	visit       func(reportedTest)
	mayNotBuild bool // a run of the new tests on the old code may end before any test starts
	count       int
	unbuilt     unbuiltPackages
}

func (r *reportReader) add(test reportedTest) {
	r.count++
	r.visit(test)
}

// readAll takes files, folders of reports, and "-".
func (r *reportReader) readAll(given []string) (problems []finding) {
	fail := func(name string, err error) {
		each := report{file: filepath.ToSlash(name)}
		each.failWith(err)
		problems = append(problems, each.findings...)
	}
	for _, name := range given {
		var err error
		r.count = 0
		switch info, _ := os.Stat(name); {
		case name == "-":
			name, err = "stdin", r.read(r.stdin)
		case info != nil && info.IsDir():
			err = r.readFolder(name, fail)
		default:
			err = r.readFile(name)
		}
		if err == nil && r.count == 0 && !r.mayNotBuild {
			err = fmt.Errorf("has no tests%s; check that the tests were built and run", r.unbuilt.explanation())
		}
		if err != nil {
			fail(name, err)
		}
	}
	return problems
}

// readFolder passes over the files that are no reports, as Surefire's folder has some.
func (r *reportReader) readFolder(dir string, fail func(string, error)) error {
	found := false
	err := filepath.WalkDir(dir+string(filepath.Separator), func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		err = r.readFile(name)
		if err != nil && !errors.Is(err, errNoReport) {
			fail(name, err)
		}
		found = found || !errors.Is(err, errNoReport)
		return r.ctx.Err()
	})
	if err == nil && !found {
		return errors.New("holds no test report; check that the tests were run, and wrote their reports here")
	}
	return err
}

func (r *reportReader) readFile(name string) error {
	file, err := os.Open(name)
	if err != nil {
		return errorAt(name, 0, "cannot be read: %v; run the tests first", errors.Unwrap(inFile(name, err)))
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > maxReportSize {
		return tooLarge(name, maxReportSize)
	}
	return r.read(file)
}

func (r *reportReader) read(source io.Reader) error {
	limited := &io.LimitedReader{R: source, N: maxReportSize + 1}
	text := asUTF8(limited)
	head, _ := text.Peek(codeHeadSize) // the readers meet any error again
	var err error
	switch head = bytes.TrimSpace(head); {
	case len(head) == 0:
		err = errorAt("", 0, "is empty, so it %w (with 2>&1, which keeps the compiler's errors)", errNoReport)
	case head[0] == '<':
		err = r.readJUnit(text)
	default:
		err = r.readLines(text)
	}
	if limited.N == 0 {
		return tooLarge("", maxReportSize)
	}
	return err
}

// asUTF8 drops a byte order mark, and reads the UTF-16 that PowerShell redirects to.
func asUTF8(source io.Reader) *bufio.Reader {
	text := bufio.NewReaderSize(source, reportLineSize)
	head, _ := text.Peek(4)
	if order := utf16Order(head); order != nil {
		text = bufio.NewReaderSize(&utf16Reader{source: text, order: order}, reportLineSize)
	}
	if head, _ := text.Peek(len("\uFEFF")); string(head) == "\uFEFF" {
		_, _ = text.Discard(len(head))
	}
	return text
}

type utf16Reader struct {
	source  *bufio.Reader
	order   binary.ByteOrder
	decoded strings.Reader
}

func (r *utf16Reader) Read(data []byte) (int, error) {
	if r.decoded.Len() == 0 {
		units, err := r.source.Peek(codeHeadSize)
		units = units[:len(units)&^1]
		if len(units) == 0 {
			return 0, err
		}
		const surrogateMask, firstOfPair = 0xFC00, 0xD800
		if last := len(units) - 2; last > 0 && r.order.Uint16(units[last:])&surrogateMask == firstOfPair {
			units = units[:last]
		}
		r.decoded.Reset(fromUTF16(units, r.order))
		_, _ = r.source.Discard(len(units))
	}
	return r.decoded.Read(data)
}

// readLines passes over what else a log has, such as a compiler's messages.
func (r *reportReader) readLines(text *bufio.Reader) error {
	golang, cargo := &goReport{running: map[string]bool{}}, &cargoReport{}
	for number := 1; r.ctx.Err() == nil; number++ {
		line, err := text.ReadSlice('\n')
		var problem error
		if bytes.HasPrefix(line, []byte(`{"`)) {
			problem = golang.read(r, line, err == io.EOF)
		} else {
			problem = cargo.read(r, strings.TrimSpace(withoutColour(string(line))))
		}
		for errors.Is(err, bufio.ErrBufferFull) {
			_, err = text.ReadSlice('\n')
		}
		switch isUnfinished := len(golang.running) > 0 || cargo.isRunning; {
		case problem != nil:
			return &fileError{line: number, problem: problem}
		case err == nil:
		case err != io.EOF:
			return err
		case isUnfinished:
			return &fileError{line: number, problem: errCutShort}
		case !golang.isSeen && !cargo.isSeen:
			return errNoReport
		default:
			return nil
		}
	}
	return r.ctx.Err()
}

type goReport struct {
	isSeen  bool
	running map[string]bool // the packages that have started and not ended
}

func (g *goReport) read(r *reportReader, line []byte, isLast bool) error {
	if g.isSeen && !isLast && bytes.Contains(line, []byte(`"Action":"output"`)) { // most lines are
		return nil
	}
	var event struct{ Action, Package, Test, ImportPath string }
	if json.Unmarshal(line, &event) != nil && isLast && g.isSeen {
		return errCutShort
	}
	if event.Action == "" || event.Package+event.Test+event.ImportPath == "" {
		return nil
	}
	g.isSeen = true
	status := map[string]testStatus{"pass": testPassed, "skip": testSkipped, "fail": testFailed}[event.Action]
	switch {
	case event.Action == "start" || event.Action == "run":
		g.running[event.Package] = true
	case event.Action == "build-fail":
		name, _, _ := strings.Cut(event.ImportPath, " ")
		r.unbuilt = append(r.unbuilt, name)
	case status == testAbsent:
	case event.Test == "":
		delete(g.running, event.Package)
	default:
		r.add(reportedTest{class: event.Package, name: event.Test, status: status})
	}
	return nil
}

type cargoReport struct {
	isSeen, isRunning bool
	target            int    // counts the test programs
	left              int    // the tests of this one that have no result yet
	waiting           string // a test whose result follows its own output
}

func (c *cargoReport) read(r *reportReader, line string) error {
	line = strings.ReplaceAll(line, "\x1b(B", "")
	rest, isStart := strings.CutPrefix(line, "running ")
	digits, unit, _ := strings.Cut(rest, " ")
	isCount := isDigits(digits) && (unit == "test" || unit == "tests")
	switch {
	case isStart && isCount && !c.isRunning:
		c.left, _ = strconv.Atoi(digits)
		c.isSeen, c.isRunning, c.target = true, true, c.target+1
	case strings.HasPrefix(line, "error: could not compile "):
		c.isSeen = true
	case !c.isRunning:
	case strings.HasPrefix(line, "test result: ") && c.left > 0:
		return errors.New("does not name each test; run cargo test without --quiet and --nocapture")
	case strings.HasPrefix(line, "test result: "):
		c.isRunning = false
	case strings.HasPrefix(line, "error: test failed") || strings.HasPrefix(line, "error: process didn't exit"):
		c.isRunning = !r.mayNotBuild // the program has crashed
	case c.left > 0: // after the last test come the failures, with whatever they printed
		c.readResult(r, line)
	}
	return nil
}

func (c *cargoReport) readResult(r *reportReader, line string) {
	if rest, isTest := strings.CutPrefix(line, "test "); isTest && strings.Contains(rest+" ", " ... ") {
		c.waiting, line, _ = strings.Cut(rest+" ", " ... ")
	}
	word, _, _ := strings.Cut(strings.TrimSpace(line), ",")
	status := map[string]testStatus{"ok": testPassed, "ignored": testSkipped, "FAILED": testFailed}[word]
	if status != testAbsent && c.waiting != "" {
		name := strings.TrimSuffix(c.waiting, " - should panic")
		r.add(reportedTest{class: strconv.Itoa(c.target), name: name, status: status})
		c.left, c.waiting = c.left-1, ""
	}
}

// isTestReport goes by the start of a file, so that a report which is left in the tree is not taken for code.
func isTestReport(p *project, name string) bool {
	if indexFold([]string{".xml", ".json", ".jsonl", ".ndjson", ".txt", ".log", ".out"}, path.Ext(name)) < 0 {
		return false
	}
	file, err := p.open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	r := &reportReader{ctx: context.Background(), visit: func(reportedTest) {}}
	err = r.read(io.LimitReader(file, reportLineSize))
	return err == nil || r.count > 0 || errors.Is(err, errCutShort)
}
