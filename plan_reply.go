// Reading an AI's reply, once, into a turn: its files, questions and requests for code, without the remarks around
// them.

package main

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// turn is what an AI said, as values.
type turn struct {
	text      string // as it is saved
	remarks   string // what stands ahead of the first file or question
	leftOut   string // what stands between and after the files
	questions []agentQuestion
	reads     []codeRequest
	drafts    []draft
	cut       bool // it was cut short, so it has no drafts
	isAmiss   bool // it was to hold a file, a question or a request for code, and has none
}

// draft is one file's text, before decree names it and sets its own keys.
type draft struct {
	document
	label       string // the file name by which other drafts refer to it, or ""
	final       bool   // decree or the user has shaped it already
	isBare      bool   // no fence shows that it is whole
	endsMidLine bool
	lost        []string // the sections of a revised spec that it lacks, though no exact form asked for that
}

func newDraft(head, body string) draft {
	d := readDocument(head)
	d.body = strings.Trim(body, "\n") + "\n"
	d.text = head + d.body
	return draft{document: d}
}

// isMarked reports whether a document's frontmatter is a spec's or a task's.
func isMarked(d document) bool { return !d.value("routine").isNull() || !d.value("type").isNull() }

// replyShape is what a result looks like.
type replyShape struct {
	sections []string // of which a file has at least one; with none, any will do
	lenient  bool     // a file needs no section
	original string   // the text of the spec that the result is a new version of
	progress bool
	single   bool // the result is one file
}

func (s replyShape) parse(text string) turn {
	const mostQuestions = 20
	t := turn{text: text}
	prose, files, cut := splitReply(asShown(text), s)
	if cut {
		t.cut = true
		return t
	}
	t.remarks, t.questions = parseQuestions(prose[0], false)
	var leftOut []string
	if files == nil {
		var inCode bool
		t.drafts, t.remarks, leftOut, inCode = s.splitDocuments(t.remarks, false)
		t.cut = inCode && t.drafts != nil
		for i := range t.drafts {
			t.drafts[i].isBare, t.drafts[i].endsMidLine = true, !strings.HasSuffix(text, "\n")
		}
	} else {
		remarks, later := parseQuestions(strings.Join(prose[1:], "\n"), false)
		leftOut, t.questions = []string{remarks}, append(t.questions, later...)
	}
	for _, file := range files {
		drafts, before, after := s.fencedDrafts(file)
		t.drafts, leftOut = append(t.drafts, drafts...), append(append(leftOut, before), after...)
	}
	var rivals []string
	t.drafts, rivals = s.withoutRivals(t.drafts)
	if t.cut || slices.ContainsFunc(t.drafts, s.isAbridged) {
		return turn{text: text, remarks: t.remarks, cut: true}
	}
	labelDrafts(t.drafts, text)
	if t.drafts == nil {
		t.reads = parseReads(prose[0])
	}
	if t.drafts == nil && t.reads == nil && t.questions == nil {
		_, t.questions = parseQuestions(prose[0], true)
	}
	t.questions = t.questions[:min(len(t.questions), mostQuestions)]
	t.isAmiss = t.drafts == nil && t.reads == nil && t.questions == nil
	t.leftOut = strings.TrimSpace(strings.Join(append(leftOut, rivals...), "\n"))
	return t
}

// labelDrafts finds the spec's file name that stands last ahead of each draft's title.
func labelDrafts(drafts []draft, reply string) {
	for i, d := range drafts {
		before, after, _ := strings.Cut(reply, "\n"+d.titleLine().text+"\n")
		before = strings.TrimSuffix(strings.TrimRight(before, "\n")+"\n", d.head())
		const reach = 200
		for word := range strings.FieldsSeq(before[max(len(before)-reach, 0):]) {
			if name := path.Base(strings.Trim(word, "`*:\"'()")); hasSpecSuffix(name) && after != "" {
				drafts[i].label = name
			}
		}
		reply = "\n" + after
	}
}

// fencedDrafts takes a revised spec as the fence has it, since it may begin in any way.
func (s replyShape) fencedDrafts(file string) (drafts []draft, before string, after []string) {
	if s.original != "" {
		head := frontmatterAt(file)
		if d := newDraft(head, file[len(head):]); s.isResult(d) {
			return []draft{d}, "", nil
		}
	}
	s.lenient = s.lenient || s.sections == nil
	drafts, before, after, _ = s.splitDocuments(file, true)
	return drafts, before, after
}

// withoutRivals keeps one of the drafts that are versions of the same file: the likeliest, and of equals the last.
func (s replyShape) withoutRivals(drafts []draft) (kept []draft, rivals []string) {
	likeness := func(d draft) int {
		if s.progress {
			return min(slices.Index(d.sectionNames(), tasksSection)+1, 1)
		}
		return s.sharedLines(d)
	}
	places := map[string]int{}
	for _, d := range drafts {
		name := ""
		if !s.single {
			name = cmp.Or(d.title(), d.body)
		}
		i, seen := places[name]
		switch {
		case !seen:
			places[name], kept = len(kept), append(kept, d)
		case likeness(d) >= likeness(kept[i]):
			kept[i], rivals = d, append(rivals, kept[i].body)
		default:
			rivals = append(rivals, d.body)
		}
	}
	return kept, rivals
}

// sharedLines counts the lines of text that a draft has from the spec under revision.
func (s replyShape) sharedLines(d draft) int {
	old, shared := map[string]bool{}, 0
	for line := range strings.Lines(s.original) {
		old[strings.TrimSpace(line)] = hasWord(line) && !strings.HasPrefix(line, "##")
	}
	for line := range strings.Lines(d.body) {
		if old[strings.TrimSpace(line)] {
			shared++
		}
	}
	return shared
}

// isAbridged finds a line such as "... (rest unchanged)" in place of a part of a revised spec.
func (s replyShape) isAbridged(d draft) bool {
	if s.original == "" {
		return false
	}
	return slices.ContainsFunc(splitLines(d.body), func(line string) bool {
		_, text := undecorated(strings.ToLower(line))
		isAside := strings.IndexAny(strings.TrimLeft(text, "*_"), ".…([<") == 0
		saysSame := slices.ContainsFunc([]string{"unchanged", "the same", "as before", "rest of", "no change"},
			func(words string) bool { return strings.Contains(text, words) })
		isEllipsis := text == "..." || text == "…"
		return (isAside && saysSame || isEllipsis) && !strings.Contains(s.original, line)
	})
}

// splitDocuments starts a file at each frontmatter or title. What is no result is returned as
// text: that before the first file, and that after it. inCode is set if a fence is left open.
func (s replyShape) splitDocuments(text string, wasFenced bool) (drafts []draft, before string, after []string,
	inCode bool) {
	head, start, titled := "", 0, false
	var lastBody span // of the last draft, until other text comes
	draftOf := func(head string, at span) (_ draft, remarks string) {
		body := strings.Trim(text[at.start:at.end], "\n")
		if !wasFenced || at.end < len(text) {
			body, remarks = s.cutClosingRemarks(body, at.end < len(text))
		}
		return newDraft(head, body), remarks
	}
	closeLast := func() {
		if last := len(drafts) - 1; lastBody.end > 0 {
			d, remarks := draftOf(drafts[last].head(), lastBody)
			drafts[last], after, lastBody = d, append(after, remarks), span{}
		}
	}
	finish := func(end int) {
		body := span{start: start + len(head), end: end}
		d, _ := draftOf(head, body)
		hasOpening := titled || head != "" || s.single
		isFile := start < end && hasOpening && s.isResult(d)
		// A later title, such as that of an appendix, is part of the file unless it starts one of the same form.
		mayContinue := lastBody.end > 0 && head == ""
		switch {
		case mayContinue && (!isFile || wasFenced && drafts[len(drafts)-1].head() != ""):
			lastBody.end = end
		case isFile:
			closeLast()
			drafts, lastBody = append(drafts, d), body
		case drafts == nil:
			before = text[:end]
		default:
			closeLast()
			after = append(after, text[start:end])
		}
		head, start, titled = "", end, false
	}
	for line := range bodyOnly(text).lines() {
		inCode = line.leavesFenceOpen(inCode)
		if line.start < start+len(head) || line.code {
			continue
		}
		found, inFile := frontmatterAt(text[line.start:]), titled || head != ""
		if found != "" && (!inFile || !s.single && opensFile(found, text[line.start+len(found):])) {
			finish(line.start)
			head = found
			continue
		}
		opensPlan := s.progress && strings.HasPrefix(line.heading, "Progress")
		opensAnother := titled && (!s.single || opensPlan)
		if line.level == 1 && (!inFile || opensAnother) {
			finish(line.start)
		}
		titled = titled || line.level == 1
	}
	finish(len(text))
	closeLast()
	return drafts, before, after, inCode
}

// opensFile tells the frontmatter of another file from a note between two rules.
func opensFile(head, rest string) bool {
	return isMarked(readDocument(head)) || strings.HasPrefix(firstLineOfText(rest), "# ")
}

// isResult tells a file from a reply that merely has a heading over an error, its questions or its proposal.
func (s replyShape) isResult(d draft) bool {
	known, statements, questions := false, 0, 0
	for line := range d.lines() {
		switch {
		case s.progress && (line.box != "" || strings.EqualFold(line.heading, tasksSection)):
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
	title := d.title()
	if blank, _ := cutPlaceholder(title); s.progress || blank == title && strings.Contains(blank, " ") {
		// The template itself.
		return false
	}
	if isMarked(d.document) {
		return statements+questions > 0
	}
	if s.original != "" {
		return s.sharedLines(d) > 0 || known && statements > questions && s.sections != nil
	}
	return (known || s.lenient) && statements > questions && !hasPrefixFold(title, "statement of work")
}

func (s replyShape) isSection(heading string) bool {
	heading = strings.Trim(heading, "*_:0123456789. ")
	return len(s.sections) == 0 || slices.ContainsFunc(s.sections, func(section string) bool {
		return strings.EqualFold(heading, section) || hasBlank(section) ||
			isFilesHeading(heading) && isFilesHeading(section)
	})
}

// cutClosingRemarks splits off last paragraphs that speak to the user or, where another file follows, label it.
func (s replyShape) cutClosingRemarks(body string, fileFollows bool) (kept, remarks string) {
	const mostParagraphs = 6
	openings := []string{
		"let me know", "would you ", "do you want", "shall i ", "should i ", "if you'd ", "if you want", "feel free",
		"i've ", "i have ", "i'll ", "here is ", "here's ",
		"hope this", "i hope ", "chatgpt can make", "</file>", "<file ",
	}
	kept = body
	for range mostParagraphs {
		cut := strings.LastIndex(kept, "\n\n")
		last := strings.ToLower(strings.TrimSpace(kept[max(cut, 0):]))
		speaks := slices.ContainsFunc(openings,
			func(opening string) bool { return strings.HasPrefix(strings.TrimPrefix(last, "---\n"), opening) })
		speaks = (speaks || strings.Contains(last, "want me to")) &&
			!strings.Contains(s.original, strings.TrimSpace(kept[max(cut, 0):]))
		marker, _ := cutListMarker(last)
		isContent := marker != "" || strings.Contains(last, "```")
		isRemark := speaks || last == "---" || fileFollows && isFileLabel(last)
		if cut < 0 || isContent || !isRemark {
			break
		}
		kept = strings.TrimRight(kept[:cut], "\n")
	}
	kept = strings.TrimSuffix(strings.TrimSuffix(kept, "\n</file>"), "\n---")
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

// frontmatterAt returns the frontmatter that text opens with. In a reply, two rules around prose are none.
// Broken YAML counts if it starts as frontmatter does, so that the check can send it back.
func frontmatterAt(text string) string {
	const maxLength = 4000
	if !strings.HasPrefix(text, "---") {
		return ""
	}
	d := readDocument(text[:min(len(text), maxLength)])
	_, inside, _ := strings.Cut(d.head(), "\n")
	isPlain := !strings.Contains(inside, "\n\n") && !strings.Contains(inside, "\n## ")
	hasKeys := isPlain && (d.fields != nil || opensWithKey(inside))
	hasSpacedKeys := len(d.keys()) > 1 && inside[0] != '\n'
	if hasKeys || hasSpacedKeys || opensMarkedFile(text) || isMarked(d) {
		return d.head()
	}
	return ""
}
