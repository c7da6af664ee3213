// Reading text as people save it. Every file of the user's passes through here, so
// the rest of decree sees only UTF-8 with "\n" line ends and no byte order mark.

package main

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	maxConfigSize  = 1 << 20
	maxTextSize    = 16 << 20 // a template, request, spec or message
	maxSessionSize = 64 << 20
)

// fileError locates a problem in a file. Line 0 means the whole file.
type fileError struct {
	file    string
	line    int
	problem error
}

func errorAt(file string, line int, format string, args ...any) *fileError {
	return &fileError{file: file, line: line, problem: fmt.Errorf(format, args...)}
}

func (e *fileError) Error() string {
	if e.line == 0 {
		return fmt.Sprintf("%s: %v", e.file, e.problem)
	}
	return fmt.Sprintf("%s:%d: %v", e.file, e.line, e.problem)
}

func (e *fileError) Unwrap() error { return e.problem }

// inFile restates a system error with the file's name as the user knows it.
func inFile(name string, err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	} else if linkError, ok := errors.AsType[*os.LinkError](err); ok {
		err = linkError.Err
	}
	return &fileError{file: name, problem: err}
}

// readFlags open a FIFO without waiting for its writer.
const readFlags = os.O_RDONLY | syscall.O_NONBLOCK

// readText reads a regular file that the user has named, calling it name in errors.
func readText(path, name string, limit int) (string, error) {
	file, err := os.OpenFile(path, readFlags, 0)
	if err != nil {
		return "", inFile(name, err)
	}
	defer file.Close()
	data, err := readRegular(file, name, limit)
	if err != nil {
		return "", err
	}
	return decodeText(name, data)
}

func readRegular(file *os.File, name string, limit int) ([]byte, error) {
	info, err := file.Stat()
	switch {
	case err != nil:
		return nil, inFile(name, err)
	case !info.Mode().IsRegular():
		return nil, errorAt(name, 0, "is not a regular file; move or replace it")
	case info.Size() > int64(limit):
		return nil, tooLarge(name, limit)
	}
	data := make([]byte, info.Size())
	n, err := io.ReadFull(file, data)
	if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, inFile(name, err)
	}
	return data[:n], nil
}

// holdsInput reports whether stdin is a pipe or a file with something in it, without reading any.
func holdsInput(stdin *os.File) bool {
	info, err := stdin.Stat()
	if err != nil {
		return false
	}
	if info.Mode()&fs.ModeNamedPipe != 0 {
		return !isDrained(stdin)
	}
	return info.Mode().IsRegular() && info.Size() > 0
}

// readTextStream reads a pipe or a file to its end.
func readTextStream(r io.Reader, name string) (string, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxTextSize+1))
	if err != nil {
		return "", inFile(name, err)
	}
	if len(data) > maxTextSize {
		return "", tooLarge(name, maxTextSize)
	}
	return decodeText(name, data)
}

func tooLarge(name string, limit int) error {
	return errorAt(name, 0, "is larger than the limit of %d MiB; shorten it", limit>>20)
}

// decodeText refuses legacy encodings, which cannot be told apart. With that
// error it still returns the text, for callers that can do with part of it.
func decodeText(name string, data []byte) (string, error) {
	if order := utf16Order(data); order != nil {
		if len(data)%2 != 0 {
			return "", errorAt(name, 0, "is UTF-16 with a byte missing or added; save it as UTF-8")
		}
		data = []byte(fromUTF16(data, order))
	}
	text := withUnixLineEnds(strings.TrimLeft(string(data), "\uFEFF"))
	lineOf := func(offset int) int { return 1 + strings.Count(text[:offset], "\n") }
	if i := strings.IndexByte(text, 0); i >= 0 {
		return "", errorAt(name, lineOf(i),
			"holds a NUL byte, so it is binary or mixes encodings; save it as UTF-8 text")
	}
	if utf8.ValidString(text) {
		return text, nil
	}
	i := 0
	for {
		r, size := utf8.DecodeRuneInString(text[i:])
		if r == utf8.RuneError && size <= 1 {
			break
		}
		i += size
	}
	return strings.ToValidUTF8(text, "\uFFFD"),
		errorAt(name, lineOf(i),
			"byte 0x%02X is not UTF-8 (Latin-1 or another legacy encoding?); save the file as UTF-8", text[i])
}

func withUnixLineEnds(text string) string {
	if !strings.Contains(text, "\r") {
		return text
	}
	return strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n").Replace(text)
}

func fromUTF16(data []byte, order binary.ByteOrder) string {
	units := make([]uint16, len(data)/2)
	for i := range units {
		units[i] = order.Uint16(data[2*i:])
	}
	return string(utf16.Decode(units))
}

// utf16Order knows UTF-16 by its byte order mark, or by two ASCII characters in its place.
func utf16Order(data []byte) binary.ByteOrder {
	isASCII := func(unit []byte, i int) bool { return unit[i] != 0 && unit[1-i] == 0 }
	asciiAt := func(i int) bool { return len(data) >= 4 && isASCII(data, i) && isASCII(data[2:], i) }
	switch {
	case bytes.HasPrefix(data, []byte{0xFF, 0xFE}), asciiAt(0):
		return binary.LittleEndian
	case bytes.HasPrefix(data, []byte{0xFE, 0xFF}), asciiAt(1):
		return binary.BigEndian
	}
	return nil
}

// cutSuffixFold is strings.CutSuffix for an ASCII suffix in any letter case.
func cutSuffixFold(s, suffix string) (string, bool) {
	if cut := len(s) - len(suffix); cut >= 0 && strings.EqualFold(s[cut:], suffix) {
		return s[:cut], true
	}
	return s, false
}

func hasPrefixFold(s, prefix string) bool {
	return len(s) >= len(prefix) && strings.EqualFold(s[:len(prefix)], prefix)
}

// indexFold finds name as it is, or else in another letter case.
func indexFold(names []string, name string) int {
	if i := slices.Index(names, name); i >= 0 {
		return i
	}
	return slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

func trimExtension(name string) string { return strings.TrimSuffix(name, path.Ext(name)) }

func alphanumericRuns(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N) })
}

// replaceWord replaces old wherever it is not part of a longer word or number.
func replaceWord(text, old, new string) string {
	var out strings.Builder
	from := 0
	for i := indexWord(text, old, 0); i >= 0; i = indexWord(text, old, from) {
		out.WriteString(text[from:i] + new)
		from = i + len(old)
	}
	return out.String() + text[from:]
}

func indexWord(text, word string, from int) int {
	for word != "" {
		i := strings.Index(text[from:], word)
		if i < 0 {
			break
		}
		i += from
		if isWholeWord(text, i, i+len(word)) {
			return i
		}
		from = i + 1
	}
	return -1
}

// isWholeWord reports whether text[start:end] is no part of a longer word or number.
func isWholeWord(text string, start, end int) bool {
	// A script with no spaces has no edges of words. A dot between digits is part of a number.
	const firstUnspaced = 0x2E80
	isLetter := func(r rune) bool { return r == '_' || r < firstUnspaced && unicode.In(r, unicode.L, unicode.N) }
	isDecimal := func(i int) bool {
		return i >= 1 && i+1 < len(text) && text[i] == '.' && isDigits(text[i-1:i]+text[i+1:i+2])
	}
	joins := func(at int) bool {
		before, _ := utf8.DecodeLastRuneInString(text[:at])
		after, _ := utf8.DecodeRuneInString(text[at:])
		return isLetter(before) && isLetter(after) || isDecimal(at) || isDecimal(at-1)
	}
	return !joins(start) && !joins(end)
}

// withoutControls keeps a file's name or title from breaking out of its line.
func withoutControls(line string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, line)
}

// shortened cuts text to about limit bytes, and says so with an ellipsis.
func shortened(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}

// shellQuote writes text as one word of a command that the user may copy.
func shellQuote(text string) string {
	const safe = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%{}"
	if text != "" && strings.Trim(text, safe) == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

func leadingDigits(text string) string {
	return leadingRun(text, func(c byte) bool { return c-'0' < 10 })
}

// cutOpening removes the first of openings that text starts with.
func cutOpening(text string, openings ...string) (rest string, found bool) {
	for _, opening := range openings {
		if hasPrefixFold(text, opening) {
			return text[len(opening):], true
		}
	}
	return text, false
}

func enclosedLines(before, text string) string {
	if text == "" {
		return ""
	}
	return before + text
}

// decodeLoosely reads another program's JSON. It keeps the fields that fit, so that a field of an unforeseen type
// does not cost the whole object.
func decodeLoosely(data []byte, value any) error {
	err := json.Unmarshal(data, value)
	if _, mistyped := errors.AsType[*json.UnmarshalTypeError](err); mistyped {
		return nil
	}
	return err
}

// cappedText keeps what a program prints, up to a limit. Then it fails, which closes the program's pipe.
type cappedText struct {
	text   strings.Builder
	source string // what the error calls the text
	limit  int
	err    error
}

func (c *cappedText) Write(data []byte) (int, error) {
	c.text.Grow(len(data)) // doubles, where Write alone would copy a long text many times
	kept, _ := c.text.Write(data[:min(len(data), c.limit-c.text.Len())])
	if kept < len(data) {
		c.err = fmt.Errorf("%s is longer than the limit of %d MiB", c.source, c.limit>>20)
	}
	return kept, c.err
}

func (c *cappedText) String() string { return c.text.String() }

// decodeOrText puts JSON that is a bare string in text, and any other in value.
func decodeOrText(data []byte, value any, text *string) error {
	if err := json.Unmarshal(data, text); err == nil {
		return nil
	}
	return decodeLoosely(data, value)
}

func isAlphanumeric(c byte) bool { return c|0x20-'a' < 26 || c-'0' < 10 }

// leadingRun returns the start of text whose bytes all belong.
func leadingRun(text string, belongs func(byte) bool) string {
	for i := range len(text) {
		if !belongs(text[i]) {
			return text[:i]
		}
	}
	return text
}

func longestRun(text string, belongs func(byte) bool) int {
	longest := 0
	for i := 0; i < len(text); i++ {
		length := len(leadingRun(text[i:], belongs))
		longest = max(longest, length)
		i += length
	}
	return longest
}

func isBlank(c byte) bool { return c == ' ' || c == '\t' || c == '\n' }

func without(words, others []string) []string {
	return slices.DeleteFunc(slices.Clone(words), func(word string) bool { return slices.Contains(others, word) })
}
