// Reading JUnit XML. The decoder would hold each text whole, and refuses the terminal codes that runners leave in
// them, so it is given only the tags.

package main

import (
	"bufio"
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"strings"
)

func (r *reportReader) readJUnit(text *bufio.Reader) error {
	tags := &tagReader{source: text, line: 1}
	decoder := xml.NewDecoder(tags)
	var suites []string // the names of those that are open, since node has a describe's only there
	var test *reportedTest
	isSeen, depth := false, 0
	for r.ctx.Err() == nil {
		token, err := decoder.Token()
		syntax, isSyntax := errors.AsType[*xml.SyntaxError](err)
		switch {
		case err != nil && !isSeen:
			return errNoReport
		case errors.Is(err, io.EOF):
			return nil
		case isSyntax && tags.isAtEnd:
			return &fileError{line: tags.line, problem: errCutShort}
		case isSyntax:
			return errorAt("", tags.line, "is damaged XML: %s; run the tests again", syntax.Msg)
		case err != nil:
			return err
		}
		if end, isEnd := token.(xml.EndElement); isEnd {
			depth--
			if end.Name.Local == "testsuite" {
				suites = suites[:len(suites)-1]
			} else if end.Name.Local == "testcase" && test != nil {
				r.add(*test)
				test = nil
			}
		}
		start, isStart := token.(xml.StartElement)
		if !isStart {
			continue
		}
		depth++
		switch name := start.Name.Local; {
		case depth == 1 && name != "testsuites" && name != "testsuite":
			return errNoReport
		case name == "testsuite":
			suites = append(suites, attribute(start, "name"))
		case name == "testcase":
			test = new(readTestCase(start, suites))
		case test != nil && (name == "failure" || name == "error"):
			test.status = testFailed
		case test != nil && name == "skipped":
			test.status = max(test.status, testSkipped)
		}
		isSeen = true
	}
	return r.ctx.Err()
}

func readTestCase(start xml.StartElement, suites []string) reportedTest {
	test := reportedTest{class: attribute(start, "classname"), name: attribute(start, "name"), status: testPassed}
	switch test.class {
	case "test": // node's, for every test
		test.class = strings.Join(suites, " ")
	case test.name: // jest's
		test.class = ""
	}
	// GoogleTest and CTest may give a status with no element for it.
	switch status := attribute(start, "status"); {
	case status == "fail" || status == "failed":
		test.status = testFailed
	case status == "notrun" || status == "disabled" || attribute(start, "result") == "skipped":
		test.status = testSkipped
	}
	return test
}

func attribute(start xml.StartElement, name string) string {
	for _, each := range start.Attr {
		if each.Name.Local == name {
			return each.Value
		}
	}
	return ""
}

// tagReader passes on the tags of an XML text, with only the attributes that name a test or give its status.
// It reads one tag at a time, so that its line is the decoder's.
type tagReader struct {
	source  *bufio.Reader
	tag     []byte
	sent    int // of tag
	line    int
	isAtEnd bool
}

func (t *tagReader) Read(data []byte) (n int, err error) {
	data[0], err = t.ReadByte()
	if err != nil {
		return 0, err
	}
	return 1, nil
}

func (t *tagReader) ReadByte() (byte, error) {
	for t.sent == len(t.tag) {
		t.tag, t.sent = t.tag[:0], 0
		if err := t.readTag(); err != nil {
			t.tag, t.isAtEnd = nil, true
			return 0, err
		}
	}
	t.sent++
	return t.tag[t.sent-1], nil
}

// readTag leaves the tag empty after a comment, a CDATA section or a declaration.
func (t *tagReader) readTag() error {
	if err := t.readThrough("<", false); err != nil {
		return err
	}
	switch head, _ := t.source.Peek(len("![CDATA[")); {
	case bytes.HasPrefix(head, []byte("![CDATA[")):
		return t.readThrough("]]>", false)
	case bytes.HasPrefix(head, []byte("!--")):
		return t.readThrough("-->", false)
	case len(head) > 0 && (head[0] == '?' || head[0] == '!'):
		return t.readThrough(">", false)
	}
	t.tag = append(t.tag, '<')
	for len(t.tag) < reportLineSize {
		c, err := t.source.ReadByte()
		if err != nil {
			return err
		}
		t.tag = append(t.tag, c)
		switch c {
		case '>':
			return nil
		case '\n':
			t.line++
		case '"', '\'':
			if err := t.readValue(c); err != nil {
				return err
			}
		}
	}
	return errorAt("", t.line, "has a tag of more than %d KiB; give the report as its runner wrote it", reportLineSize>>10)
}

func (t *tagReader) readValue(quote byte) error {
	start := len(t.tag)
	before := bytes.TrimRight(t.tag[:start-1], "= \t\r\n")
	nameStart := bytes.LastIndexAny(before, " \t\r\n") + 1
	switch string(before[nameStart:]) {
	case "name", "classname", "status", "result":
	default:
		t.tag = t.tag[:nameStart]
		return t.readThrough(string(quote), false)
	}
	err := t.readThrough(string(quote), true)
	const longest = 4 << 10 // a test's parameters can make its name any length
	if value := t.tag[start:]; len(value) > longest {
		kept, _, _ := bytes.Cut(value[:longest], []byte("&"))
		t.tag = append(t.tag[:start+len(kept)], quote)
	}
	for _, c := range t.tag[start:] {
		if c < ' ' || c > '~' {
			t.tag = append(t.tag[:start], withoutControls(string(t.tag[start:]))...)
			break
		}
	}
	return err
}

// readThrough reads past the next end, which is one byte or three.
func (t *tagReader) readThrough(end string, keeps bool) error {
	var last [3]byte
	for {
		chunk, err := t.source.ReadSlice(end[len(end)-1])
		t.line += bytes.Count(chunk, []byte("\n"))
		if keeps && len(t.tag) < reportLineSize {
			t.tag = append(t.tag, chunk...)
		}
		for _, c := range chunk[max(len(chunk)-len(last), 0):] {
			last = [3]byte{last[1], last[2], c}
		}
		if err == nil && string(last[len(last)-len(end):]) == end || err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
}
