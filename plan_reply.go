// Reading an AI's reply, once, into a turn: its files, questions and requests for code,
// without the thoughts, remarks, labels and fences around them.

package main

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// turn is what an AI said, as values.
type turn struct {
	text      string // as it is saved
	remarks   string // what stands ahead of the first file or question
	leftOut   string // what stands between and after the files
	questions []agentQuestion
	reads     []codeRequest
	items     []string // the lines of a numbered plan: a title, a newline, and what it does
	drafts    []draft
	cut       bool // it was cut short, so it has no drafts
}

// draft is one file's content, before decree names it and writes its frontmatter.
type draft struct {
	fields []string // the "key: value" lines of the AI's frontmatter, which are only wishes
	body   string
	final  bool // body is the whole file, as decree or the user has shaped it already
}

// field returns the text of one line of the frontmatter.
func (d draft) field(key string) string {
	for _, line := range d.fields {
		if value, found := strings.CutPrefix(line, key+":"); found {
			return strings.Trim(value, ` "'`)
		}
	}
	return ""
}

// replyShape is what a result looks like.
type replyShape struct {
	sections []string // of which a file has at least one; with none, any will do
	title    string   // a file with this title needs no section
	lenient  bool     // nor does any other
	progress bool
	single   bool // the result is one file
}

func (s replyShape) parse(text string) turn {
	t := turn{text: text}
	prose, files, cut := splitReply(asShown(text), s)
	if cut {
		t.cut = true
		return t
	}
	t.remarks, t.questions = parseQuestions(prose[0], false)
	after := strings.Join(prose[1:], "\n")
	if files == nil {
		t.drafts, t.remarks, t.leftOut, t.cut = s.unfencedDrafts(t.remarks)
	} else {
		var later []agentQuestion
		t.leftOut, later = parseQuestions(after, false)
		t.questions = append(t.questions, later...)
	}
	for _, file := range files {
		drafts, before, _, _ := s.splitDocuments(file, true)
		t.drafts, t.leftOut = append(t.drafts, drafts...), t.leftOut+before
	}
	for len(t.drafts) > 1 && s.single { // the last is the AI's last word
		t.drafts, t.leftOut = t.drafts[1:], t.leftOut+"\n"+t.drafts[0].body
	}
	if t.drafts == nil {
		t.reads = parseReads(prose[0])
	}
	if t.drafts == nil && t.reads == nil && t.questions == nil {
		_, t.questions = parseQuestions(prose[0], true)
	}
	t.leftOut = strings.TrimSpace(t.leftOut)
	return t
}

func (s replyShape) unfencedDrafts(text string) (drafts []draft, remarks, leftOut string, cut bool) {
	drafts, remarks, leftOut, cut = s.splitDocuments(text, false)
	if cut && drafts != nil {
		return nil, remarks, "", true
	}
	return drafts, remarks, leftOut, false
}

// splitDocuments starts a file at each frontmatter or title. What is no result is returned
// as text: that before the first file, and that after it. inCode is set if a fence is left open.
func (s replyShape) splitDocuments(text string, wasFenced bool) (drafts []draft, before, after string, inCode bool) {
	var fields []string
	start, body, titled := 0, 0, false
	finish := func(end int) {
		d := draft{fields: fields, body: strings.Trim(text[body:end], "\n")}
		remarks := ""
		if !wasFenced || end < len(text) {
			d.body, remarks = cutClosingRemarks(d.body, end < len(text))
		}
		d.body += "\n"
		switch {
		case start < end && (titled || fields != nil || s.single) && s.isResult(d):
			drafts, after = append(drafts, d), after+remarks
		case drafts == nil:
			before = text[:end]
		case len(after) < maxConfigSize: // more would never be read
			after += text[start:end]
		}
		start, body, fields, titled = end, end, nil, false
	}
	offset := 0
	for line := range (markdown{body: text}).lines() {
		at := offset
		offset += len(line.text) + 1
		if line.fence {
			inCode = !inCode
		}
		if at < body || line.code {
			continue
		}
		inSingleFile := s.single && (titled || fields != nil)
		if found, length := frontmatterAt(text[at:]); length > 0 && !inSingleFile {
			finish(at)
			fields, body = found, at+length
			continue
		}
		opensPlan := s.progress && strings.HasPrefix(line.heading, "Progress")
		if line.level == 1 && (!titled && fields == nil || titled && (!s.single || opensPlan)) {
			finish(at)
		}
		titled = titled || line.level == 1
	}
	finish(len(text))
	return drafts, before, after, inCode
}

// isResult tells a file from a reply that merely has a heading over an error, its questions or its proposal.
func (s replyShape) isResult(d draft) bool {
	known, statements, questions := false, 0, 0
	file := markdown{body: d.body}
	for line := range file.lines() {
		_, item := cutListMarker(strings.TrimSpace(line.text))
		box, _ := cutCheckbox(item)
		switch {
		case s.progress && (box != "" || strings.EqualFold(line.heading, tasksSection)):
			return true
		case line.level > 1:
			known = known || s.isSection(line.heading)
		case line.blank() || line.level == 1:
		case !line.code && asks(line.text):
			questions++
		default:
			statements++
		}
	}
	if d.field("routine") != "" || d.field("type") != "" {
		return !s.progress && statements+questions > 0
	}
	known = known || s.lenient || s.title != "" && s.title == file.title()
	return !s.progress && known && statements > questions && !hasPrefixFold(file.title(), "statement of work")
}

func (s replyShape) isSection(heading string) bool {
	heading = strings.Trim(heading, "*_:0123456789. ")
	return len(s.sections) == 0 || slices.ContainsFunc(s.sections, func(section string) bool {
		return strings.EqualFold(heading, section) || hasBlank(section) || isFilesHeading(heading) && isFilesHeading(section)
	})
}

// cutClosingRemarks splits off last paragraphs that speak to the user or, where another file follows, label it.
func cutClosingRemarks(body string, fileFollows bool) (kept, remarks string) {
	const mostParagraphs = 6
	openings := []string{"let me know", "would you ", "do you want", "shall i ", "should i ", "if you'd ", "if you want", "feel free", "i've ", "i have ", "i'll ", "here is ", "here's "}
	kept = body
	for range mostParagraphs {
		cut := strings.LastIndex(kept, "\n\n")
		last := strings.ToLower(strings.TrimSpace(kept[max(cut, 0):]))
		speaks := slices.ContainsFunc(openings, func(opening string) bool { return strings.HasPrefix(strings.TrimPrefix(last, "---\n"), opening) })
		marker, _ := cutListMarker(last)
		if cut < 0 || marker != "" || strings.Contains(last, "```") || !speaks && last != "---" && (!fileFollows || !isFileLabel(last)) {
			break
		}
		kept = strings.TrimRight(kept[:cut], "\n")
	}
	kept = strings.TrimSuffix(kept, "\n---")
	return kept, strings.ReplaceAll(body[len(kept):], "\n---", "") + "\n"
}

// isFileLabel knows how AIs, and the chat pages that their replies are copied from, announce a file.
func isFileLabel(paragraph string) bool {
	label := strings.Trim(paragraph, "#*`_: ")
	if !slices.ContainsFunc(strings.Fields(label), func(word string) bool {
		return !slices.Contains([]string{"markdown", "md", "copy", "code", "edit"}, word)
	}) {
		return true
	}
	number, isPart := cutOpening(label, "spec ", "file ", "task ")
	isNumbered := isPart && leadingDigits(number) != "" && strings.IndexAny(paragraph, "#*_") == 0
	_, name, _ := strings.Cut(label, ": ")
	isName := strings.HasSuffix(label, ".md") && !strings.Contains(cmp.Or(name, label), " ")
	return !strings.Contains(paragraph, "\n") && (strings.HasSuffix(paragraph, ":") || isName || isNumbered)
}

// frontmatterAt reads "key: value" lines between dashes, loosely, since decree writes its own anyway.
func frontmatterAt(text string) (fields []string, length int) {
	const maxLength = 4000
	first, rest, _ := strings.Cut(text, "\n")
	if strings.TrimRight(first, " \t") != "---" || !isKeyLine(rest[:min(len(rest), 100)]) {
		return nil, 0
	}
	head := text[:min(len(text), maxLength)]
	file := splitFrontmatter(head)
	_, lines, _ := strings.Cut(file.frontmatter, "\n")
	if lines == "" || strings.Contains(lines, "\n\n") && !strings.Contains("\n"+lines, "\nroutine:") {
		return nil, 0
	}
	return strings.Split(strings.TrimSpace(lines), "\n"), len(head) - len(file.body)
}

func opensDocument(line string) bool {
	return strings.HasPrefix(line, "# ") || strings.TrimSpace(line) == "---"
}

// thoughtMarks open and close a model's thinking. The last pair is how ollama run prints it.
var thoughtMarks = [][2]string{{"<think>", "</think>"}, {"<thinking>", "</thinking>"}, {"Thinking...\n", "...done thinking."}}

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
	if thought, rest, found := strings.Cut(reply, "\n</think>\n"); found && !strings.Contains(thought, "<think>") {
		reply = rest
	}
	var passage strings.Builder
	passage.Grow(len(reply) + 1)
	titled, begun := false, false // a file has begun outside any fence, so most fences are part of it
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
			begun = begun || files == nil && (isSection || strings.HasPrefix(rest, "---\nroutine:") || strings.HasPrefix(rest, "---\ntype:"))
			passage.WriteString(line)
			passage.WriteByte('\n')
			rest = after
			continue
		}
		mayEnclose := !begun && isMarkdownFence(info)
		enclosesFile := mayEnclose && opensDocument(firstLineOfText(after))
		content, next, closed := cutFenced(after, fence, enclosesFile)
		switch {
		case !closed && (enclosesFile || mayEnclose && strings.TrimSpace(content) == ""):
			return nil, nil, true
		case enclosesFile:
			indent := line[:len(line)-len(strings.TrimLeft(line, " \t"))]
			prose, files = append(prose, passage.String()), append(files, strings.ReplaceAll("\n"+content, "\n"+indent, "\n")[1:])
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
	return slices.Contains([]string{"", "md", "text"}, language) || strings.HasPrefix(language, "markdown") || strings.HasSuffix(language, ".md")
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
	if strings.TrimSpace(below) == "" {
		return false
	}
	previous := ""
	for rest := after; rest != ""; {
		line, next, _ := strings.Cut(rest, "\n")
		if fence, info := cutFence(strings.TrimSpace(line)); strings.HasPrefix(fence, outer) {
			under, _, _ := strings.Cut(next, "\n")
			introduced := previous == "" || strings.HasSuffix(previous, ":")
			opensAnother := info != "" || opensDocument(under) || introduced && strings.TrimSpace(under) != "" && !strings.HasPrefix(under, "##")
			return !opensAnother
		}
		previous, rest = strings.TrimSpace(line), next
	}
	return !isSentence(below) && !isFileLabel(strings.ToLower(below)) // code, which was cut off
}

func isSentence(line string) bool {
	first, _ := utf8.DecodeRuneInString(strings.TrimLeft(line, "*_"))
	last, _ := utf8.DecodeLastRuneInString(strings.TrimRight(line, "*_ "))
	return unicode.IsLetter(first) && !unicode.IsLower(first) && (strings.ContainsRune(".!?:。！？：", last) || strings.Count(line, " ") > 3)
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

func replayLine(line string) string {
	var cells []rune
	column := 0
	put := func(text string) {
		for _, r := range printable(text) {
			if column == len(cells) {
				cells = append(cells, ' ')
			}
			cells[column] = r
			column++
		}
	}
	for line != "" {
		next := 0
		for next < len(line) && line[next] != '\r' && line[next] != '\b' && !strings.HasPrefix(line[next:], "\x1b[") {
			next++
		}
		if next == len(line) {
			put(line)
			break
		}
		put(line[:next])
		command, count := line[next], 0
		line = line[next+1:]
		if command == '\x1b' {
			rest := strings.TrimLeft(line[1:], "0123456789;?")
			count, _ = strconv.Atoi(leadingDigits(line[1:]))
			if rest == "" {
				break
			}
			command, line = rest[0], rest[1:]
		}
		switch steps := max(count, 1); {
		case command == '\r':
			column = 0
		case command == '\b' || command == 'D':
			column = max(column-steps, 0)
		case command == 'C':
			column = min(column+min(steps, len(cells)), len(cells))
		case command == 'G':
			column = min(steps-1, len(cells))
		case command == 'K' && count == 0:
			cells = cells[:column]
		case command == 'K' && count == 2:
			cells, column = cells[:0], 0
		}
	}
	return string(cells)
}

const readMark = "READ:"

// codeRequest is a file that an AI with no tools asks to see. Lines count from 1; 0 leaves an end open.
type codeRequest struct {
	path     string
	from, to int
}

func parseReads(prose string) []codeRequest {
	var reads []codeRequest
	for line := range strings.Lines(prose) {
		_, text := undecorated(line)
		target, found := strings.CutPrefix(strings.TrimLeft(text, "`"), readMark)
		if !found {
			continue
		}
		read := codeRequest{path: strings.Trim(target, "`\"' ")}
		if i := strings.LastIndexByte(read.path, ':'); i > 0 && leadingDigits(read.path[i+1:]) != "" {
			from, to, _ := strings.Cut(read.path[i+1:], "-")
			read.path = strings.TrimRight(read.path[:i], "`")
			read.from, _ = strconv.Atoi(from)
			read.to, _ = strconv.Atoi(to)
		}
		if read.path != "" {
			reads = append(reads, read)
		}
	}
	return reads
}
