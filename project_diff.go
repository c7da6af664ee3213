// Comparing two versions of a file by lines: to show a change, and to keep every byte outside it.

package main

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"
)

// diffLine is a line of either version, or of both.
type diffLine struct {
	mark     byte // ' ', '-' or '+'
	old, new int  // how many lines of each version come before it
}

func splitLines(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}

// diffLines keeps a longest common subsequence. A changed part that is too large for that is cut in two,
// or else replaced whole.
func diffLines(old, new []string) []diffLine {
	const mostCells = 1 << 24
	head, tail := 0, 0
	for head < min(len(old), len(new)) && old[head] == new[head] {
		head++
	}
	for head+tail < min(len(old), len(new)) && old[len(old)-1-tail] == new[len(new)-1-tail] {
		tail++
	}
	a, b := old[head:len(old)-tail], new[head:len(new)-tail]
	if len(a) >= mostCells/(len(b)+1) {
		if i, j := sharedMiddle(a, b); i >= 0 {
			lines := diffLines(old[:head+i], new[:head+j])
			for _, line := range diffLines(old[head+i:], new[head+j:]) {
				lines = append(lines, diffLine{mark: line.mark, old: head + i + line.old, new: head + j + line.new})
			}
			return lines
		}
	}
	common := func(int, int) uint16 { return 0 } // the length of the subsequence of a[i:] and b[j:]
	if width := len(b) + 1; len(a) < mostCells/width {
		table := make([]uint16, (len(a)+1)*width)
		common = func(i, j int) uint16 { return table[i*width+j] }
		for i := len(a) - 1; i >= 0; i-- {
			for j := len(b) - 1; j >= 0; j-- {
				table[i*width+j] = max(common(i+1, j), common(i, j+1))
				if a[i] == b[j] {
					table[i*width+j] = common(i+1, j+1) + 1
				}
			}
		}
	}
	var lines []diffLine
	for i, j := 0, 0; i < len(old) || j < len(new); {
		line := diffLine{mark: ' ', old: i, new: j}
		moreOld, moreNew := i >= head && i < head+len(a), j >= head && j < head+len(b)
		switch {
		case !moreOld && !moreNew, moreOld && moreNew && old[i] == new[j]:
			i, j = i+1, j+1
		case moreOld && (!moreNew || common(i+1-head, j-head) >= common(i-head, j+1-head)):
			line.mark = '-'
			i++
		default:
			line.mark = '+'
			j++
		}
		lines = append(lines, line)
	}
	return lines
}

// sharedMiddle finds a line near the middle that each version has once, or returns -1.
func sharedMiddle(a, b []string) (i, j int) {
	const tries = 200
	for i := len(a) / 2; i < min(len(a), len(a)/2+tries) && i > 0; i++ {
		j := slices.Index(b, a[i])
		if j >= 0 && !slices.Contains(b[j+1:], a[i]) && slices.Index(a, a[i]) == i {
			return i, j
		}
	}
	return -1, -1
}

// unifiedDiff returns the lines of a patch, or none for equal texts.
func unifiedDiff(name, oldText, newText string) []string {
	const context = 3
	old, new := splitLines(oldText), splitLines(newText)
	lines := diffLines(old, new)
	changed := func(l diffLine) bool { return l.mark != ' ' }
	var patch []string
	for start := 0; start < len(lines); start++ {
		shown := func(i int) bool {
			return slices.ContainsFunc(lines[max(i-context, 0):min(i+context+1, len(lines))], changed)
		}
		if !shown(start) {
			continue
		}
		var hunk []string
		first, oldCount, newCount := lines[start], 0, 0
		for ; start < len(lines) && shown(start); start++ {
			line := lines[start]
			if line.mark == '+' {
				hunk = append(hunk, "+"+new[line.new])
			} else {
				hunk = append(hunk, string(line.mark)+old[line.old])
				oldCount++
			}
			if line.mark != '-' {
				newCount++
			}
		}
		patch = append(patch, fmt.Sprintf("@@ -%d,%d +%d,%d @@", first.old+min(oldCount, 1), oldCount,
			first.new+min(newCount, 1), newCount))
		patch = append(patch, hunk...)
	}
	if patch == nil {
		return nil
	}
	return append([]string{"--- a/" + name, "+++ b/" + name}, patch...)
}

// savedLike returns text as the file original is saved: in its encoding, with its byte order
// mark and its line ends. Lines that the two share keep their bytes.
func savedLike(original []byte, text string) string {
	order := utf16Order(original)
	saved := string(original)
	if order != nil {
		saved = fromUTF16(original, order)
	}
	rest := strings.TrimLeft(saved, "\uFEFF")
	mark := saved[:len(saved)-len(rest)]
	var old, ends []string
	for rest != "" {
		line, end := cutLine(rest)
		old, ends, rest = append(old, line), append(ends, end), rest[len(line)+len(end):]
	}
	usual, last := "\n", "\n"
	if len(ends) > 0 {
		last = ends[len(ends)-1]
	}
	if len(ends) > 0 && ends[0] != "" {
		usual = ends[0]
	}
	var out strings.Builder
	out.WriteString(mark)
	new := splitLines(text)
	for _, line := range diffLines(old, new) {
		end := usual
		switch {
		case line.mark == '-':
			continue
		case line.new == len(new)-1 && last == "":
			end = ""
		case line.mark == ' ' && ends[line.old] != "":
			end = ends[line.old]
		}
		out.WriteString(new[line.new] + end)
	}
	if order == nil {
		return out.String()
	}
	var data []byte
	for _, unit := range utf16.Encode([]rune(out.String())) {
		data = append(data, 0, 0)
		order.PutUint16(data[len(data)-2:], unit)
	}
	return string(data)
}

// cutLine returns the first line of text, and its end as decodeText knows them.
func cutLine(text string) (line, end string) {
	i := strings.IndexAny(text, "\r\n")
	if i < 0 {
		return text, ""
	}
	for _, end := range []string{"\r\r\n", "\r\n"} {
		if strings.HasPrefix(text[i:], end) {
			return text[:i], end
		}
	}
	return text[:i], text[i : i+1]
}
