// Taking a reply out of its wrapping: terminal codes, thoughts, and the fences around its files.

package main

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

func opensDocument(line string) bool {
	return strings.HasPrefix(line, "# ") || strings.TrimSpace(line) == "---"
}

// thoughtMarks open and close a model's thinking. The last pair is how ollama run prints it.
var thoughtMarks = [][2]string{
	{"<think>", "</think>"}, {"<thinking>", "</thinking>"}, {"<thought>", "</thought>"}, {"[THINK]", "[/THINK]"},
	{"<|channel>thought", "<channel|>"}, {"Thinking...\n", "...done thinking."},
}

// skipThought returns what follows a thought that text opens with. One that never ends has nothing after it.
func skipThought(text string) (rest string, found, ended bool) {
	for _, marks := range thoughtMarks {
		if thought, opens := strings.CutPrefix(strings.TrimLeft(text, " \t"), marks[0]); opens {
			_, rest, ended = strings.Cut(thought, marks[1])
			return strings.TrimLeft(rest, " "), true, ended
		}
	}
	return text, false, false
}

// splitReply returns the files that are enclosed in fences, and the prose before, between and after them.
func splitReply(reply string, shape replyShape) (prose, files []string, cut bool) {
	// Some chat templates open the thought themselves, so the reply has only its end.
	if thought, rest, found := strings.Cut(reply, "\n</think>\n"); found && !strings.Contains(thought, "<think>") &&
		strings.Count("\n"+thought, "\n```")%2 == 0 {
		reply = rest
	}
	var passage strings.Builder
	passage.Grow(len(reply) + 1)
	// Once a file has begun outside any fence, fences are part of it. With no frontmatter, it may be only a summary.
	titled, begun, marked := false, false, false
	for rest := reply; rest != ""; {
		if after, found, ended := skipThought(rest); found {
			if !ended {
				return nil, nil, true
			}
			rest = after
			continue
		}
		line, after, _ := strings.Cut(rest, "\n")
		fence, info := cutFence(strings.TrimSpace(line))
		if fence == "" {
			titled = titled || strings.HasPrefix(line, "# ")
			isSection := titled && strings.HasPrefix(line, "## ") && shape.isSection(line[3:])
			begun = begun || files == nil && isSection
			marked = marked || files == nil && opensMarkedFile(rest)
			passage.WriteString(line)
			passage.WriteByte('\n')
			rest = after
			continue
		}
		text := withoutLabel(after)
		holdsFile := opensMarkedFile(text) || isMarkdownFence(info) && (!begun || len(fence) > 3)
		mayEnclose := holdsFile && (!marked || isCopyOf(reply, text))
		isRevision := shape.original != "" && firstLineOfText(text) == firstLineOfText(readDocument(shape.original).body)
		enclosesFile := mayEnclose && (opensDocument(firstLineOfText(text)) || isRevision)
		content, next, closed := cutFenced(after, fence, enclosesFile)
		switch {
		case !closed && (enclosesFile || mayEnclose && strings.TrimSpace(content) == ""):
			return nil, nil, true
		case enclosesFile:
			indent := line[:len(line)-len(strings.TrimLeft(line, " \t"))]
			prose, files = append(prose, passage.String()),
				append(files, strings.ReplaceAll("\n"+content, "\n"+indent, "\n")[1:])
			passage.Reset()
		default:
			passage.WriteString(rest[:len(rest)-len(next)])
		}
		rest = next
	}
	return append(prose, passage.String()), files, false
}

func isMarkdownFence(info string) bool {
	language, _, _ := strings.Cut(strings.ToLower(info), " ")
	return slices.Contains([]string{"", "md", "text"}, language) || strings.HasPrefix(language, "markdown") ||
		strings.HasSuffix(language, ".md")
}

func opensMarkedFile(text string) bool {
	return strings.HasPrefix(text, "---\nroutine:") || strings.HasPrefix(text, "---\ntype:")
}

// isCopyOf reports whether text opens with the file that the reply began with. Small models give a file bare, and then
// in a fence.
func isCopyOf(reply, text string) bool {
	const reach = 2000
	title := readDocument(text[:min(len(text), reach)]).title()
	return opensMarkedFile(text) && strings.Contains(reply[:min(len(reply)-len(text), reach)], "\n# "+title+"\n")
}

// withoutLabel removes a first line that only names the file.
func withoutLabel(text string) string {
	first, rest, _ := strings.Cut(text, "\n")
	if strings.HasSuffix(strings.TrimSuffix(first, " -->"), ".md") && strings.Count(first, " ") <= 2 &&
		!strings.HasPrefix(first, "# ") {
		return strings.TrimLeft(rest, "\n")
	}
	return text
}

// firstLineOfText passes over blank lines and comments, and removes the indent.
func firstLineOfText(text string) string {
	for line := range strings.Lines(text) {
		if text := strings.TrimSpace(line); text != "" && !strings.HasPrefix(text, "<!--") {
			return text
		}
	}
	return ""
}

// cutFenced returns the text up to the fence that closes outer, and what follows it.
// In a file, AIs nest fences of the same length as the one around it.
func cutFenced(text, outer string, nests bool) (content, rest string, closed bool) {
	nested, above := false, ""
	for rest = text; rest != ""; {
		line, after, _ := strings.Cut(rest, "\n")
		fence, info := cutFence(strings.TrimSpace(line))
		switch {
		case !strings.HasPrefix(fence, outer):
		case nested:
			nested = info != ""
		case nests && (info != "" || len(outer) == 3 && opensInnerBlock(above, after, outer)):
			nested = true
		case info == "":
			return text[:len(text)-len(rest)], after, true
		}
		above, rest = strings.TrimSpace(line), after
	}
	return text, "", false
}

// opensInnerBlock judges a bare fence in a file, which either opens code or ends the file, by what stands around it.
func opensInnerBlock(above, after, outer string) bool {
	below, _, _ := strings.Cut(after, "\n")
	if strings.HasSuffix(above, ":") || strings.HasPrefix(above, "##") {
		return true // no file ends so
	}
	previous := ""
	for rest := after; rest != ""; {
		line, next, _ := strings.Cut(rest, "\n")
		if fence, info := cutFence(strings.TrimSpace(line)); strings.HasPrefix(fence, outer) {
			under, _, _ := strings.Cut(next, "\n")
			looksLikeCode := under != "" && unicode.IsLower(rune(under[0])) && !isProse(under)
			introduced := previous == "" || strings.HasSuffix(previous, ":") || isProse(previous) && looksLikeCode
			hasContent := strings.TrimSpace(under) != "" && !strings.HasPrefix(under, "##")
			opensAnother := info != "" || opensDocument(under) || introduced && hasContent
			return !opensAnother
		}
		previous, rest = strings.TrimSpace(line), next
	}
	// It is code, which was cut off.
	return strings.TrimSpace(below) != "" && !isSentence(below) && !isFileLabel(strings.ToLower(below))
}

// isProse reports whether text is a few plain words that start as a sentence does.
func isProse(line string) bool {
	hasCapital := line != "" && line[0] >= 'A' && line[0] <= 'Z'
	return hasCapital && strings.Contains(line, " ") && !strings.ContainsAny(line, "=(){}[]<>;/_")
}

func isSentence(line string) bool {
	first, _ := utf8.DecodeRuneInString(strings.TrimLeft(line, "*_"))
	last, _ := utf8.DecodeLastRuneInString(strings.TrimRight(line, "*_ "))
	return unicode.IsLetter(first) && !unicode.IsLower(first) &&
		(strings.ContainsRune(".!?:。！？：", last) || strings.Count(line, " ") > 3)
}

// asShown returns what a terminal would show of text. Programs that wrap words as they
// print them move the cursor back and erase.
func asShown(text string) string {
	var shown strings.Builder
	shown.Grow(len(text) + 1)
	for line := range strings.Lines(strings.TrimPrefix(text, "\uFEFF")) {
		line = strings.TrimRight(line, "\r\n")
		if strings.ContainsAny(line, "\x1b\r\b") {
			line = replayLine(line)
		}
		line, _ = withPlainMarker(printable(line))
		shown.WriteString(line)
		shown.WriteByte('\n')
	}
	return shown.String()
}
