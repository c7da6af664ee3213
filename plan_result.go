// Finding the files in an AI's reply, without the remarks, labels and fences around them.

package main

import (
	"slices"
	"strings"
)

// draft is one file's content, before decree names it and writes its frontmatter.
type draft struct {
	fields []string // the "key: value" lines of the AI's frontmatter, which are only wishes
	body   string
}

func (d draft) title() string { return markdown{body: d.body}.title() }

// field returns the text of one line of the frontmatter.
func (d draft) field(key string) string {
	for _, line := range d.fields {
		if value, found := strings.CutPrefix(line, key+":"); found {
			return strings.Trim(value, ` "'`)
		}
	}
	return ""
}

// parseDrafts returns nothing for a reply that holds no result.
func parseDrafts(output, reply string) []draft {
	var drafts []draft
	documents, fenced := unfence(printable(reply))
	for _, document := range documents {
		drafts = append(drafts, splitDocuments(document, output != outputProgress)...)
	}
	// Where files have frontmatter, a headed passage before the first of them is a preamble.
	if first := slices.IndexFunc(drafts, func(d draft) bool { return d.fields != nil }); first > 0 && !fenced {
		drafts = drafts[first:]
	}
	drafts = slices.DeleteFunc(drafts, func(d draft) bool { return !d.isResult(output) })
	if output == outputProgress && len(drafts) > 1 {
		drafts = drafts[len(drafts)-1:]
	}
	for i := range drafts {
		if !fenced {
			drafts[i].body = withoutClosingRemarks(drafts[i].body)
		}
	}
	return drafts
}

// isResult tells a file from a reply that merely has a heading over its questions or its proposal.
func (d draft) isResult(output string) bool {
	sections, statements, questions := 0, 0, 0
	for line := range (markdown{body: d.body}).lines() {
		_, item := cutListMarker(strings.TrimSpace(line.text))
		box, _ := cutCheckbox(item)
		switch {
		case output == outputProgress && (box != "" || strings.EqualFold(line.heading, tasksSection) || strings.HasPrefix(line.heading, "Progress")):
			return true
		case line.level == 2:
			sections++
		case line.blank() || line.level > 0:
		case !line.code && asks(line.text):
			questions++
		default:
			statements++
		}
	}
	switch title := strings.ToLower(d.title()); {
	case output == outputProgress:
		return false
	case d.fields != nil:
		return true
	case strings.HasPrefix(title, "statement of work"):
		return false
	case questions > 0:
		return sections >= 2 && statements > questions && !strings.Contains(title, "question") && !strings.Contains(title, "clarif")
	}
	return statements > 0
}

// withoutClosingRemarks drops last paragraphs that speak to the user or label the next file.
func withoutClosingRemarks(body string) string {
	openings := []string{"let me ", "would you ", "do you want", "shall i ", "should i ", "if you'd ", "if you want", "feel free", "i've ", "i have ", "i'll ", "here is ", "here's "}
	for body = strings.TrimSpace(body); ; {
		cut := strings.LastIndex(body, "\n\n")
		last := strings.ToLower(strings.TrimSpace(body[max(cut, 0):]))
		marker, _ := cutListMarker(last)
		label := strings.Trim(last, "#*`_: ")
		isLabel := !strings.Contains(last, "\n") && (strings.HasSuffix(last, ":") || label == "---" || strings.HasSuffix(label, specSuffix) && strings.Count(label, " ") < 3 ||
			last != label && (strings.HasPrefix(label, "spec ") || strings.HasPrefix(label, "file ")))
		isRemark := slices.ContainsFunc(openings, func(opening string) bool { return strings.HasPrefix(strings.TrimPrefix(last, "---\n"), opening) })
		if cut < 0 || marker != "" || strings.Contains(last, "```") || !isLabel && !isRemark {
			return strings.TrimSuffix(body, "\n---") + "\n"
		}
		body = strings.TrimSpace(body[:cut])
	}
}

func opensDocument(line string) bool {
	return strings.HasPrefix(line, "# ") || strings.TrimSpace(line) == "---"
}

// unfence returns the contents of the fences that enclose whole files, or else the reply.
func unfence(reply string) (documents []string, fenced bool) {
	lines := strings.SplitAfter(reply, "\n")
	titled, sectioned := false, false // outside any fence
	for i := 0; i < len(lines); i++ {
		fence, info := cutFence(strings.TrimSpace(lines[i]))
		if fence == "" {
			if documents == nil && i > 0 && strings.TrimSpace(lines[i-1]) == "---" && strings.HasPrefix(lines[i], "routine:") {
				break // a file has begun, so any fence is part of it
			}
			titled = titled || strings.HasPrefix(lines[i], "# ")
			sectioned = sectioned || titled && strings.HasPrefix(lines[i], "## ")
			continue
		}
		first, end := i+1, closingFence(lines, i, fence)
		for first < end && (strings.TrimSpace(lines[first]) == "" || strings.HasPrefix(lines[first], "<!--")) {
			first++
		}
		language, _, _ := strings.Cut(strings.ToLower(info), " ")
		isMarkdown := language == "" || language == "md" || strings.HasPrefix(language, "markdown") || strings.HasSuffix(language, ".md")
		if isMarkdown && first < end && opensDocument(lines[first]) && (!sectioned || lines[first][0] == '-') {
			documents = append(documents, strings.Join(lines[first:end], ""))
		}
		i = end
	}
	if documents == nil {
		return []string{reply}, false
	}
	return documents, true
}

// closingFence finds the end of the fence on line open. AIs nest fences of one length, so a
// bare one counts as opening a block where it is introduced, and has text right under it.
func closingFence(lines []string, open int, outer string) int {
	nested := false
	for i := open + 1; i < len(lines); i++ {
		fence, info := cutFence(strings.TrimSpace(lines[i]))
		if !strings.HasPrefix(fence, outer) {
			continue
		}
		above := strings.TrimSpace(lines[i-1])
		introduced := above == "" || strings.HasSuffix(above, ":") || strings.HasPrefix(above, "##")
		opens := info != "" || len(outer) == 3 && introduced && i+1 < len(lines) && strings.TrimSpace(lines[i+1]) != ""
		if !nested && !opens {
			return i
		}
		nested = !nested
	}
	return len(lines)
}

// splitDocuments drops what comes before the first frontmatter or title. With several, each
// later one starts another file. Without, a file may lack its title, and a title starts it afresh.
func splitDocuments(text string, several bool) []draft {
	var drafts []draft
	var body strings.Builder
	finish := func() {
		if len(drafts) > 0 {
			drafts[len(drafts)-1].body = strings.TrimSpace(body.String()) + "\n"
		}
		body.Reset()
	}
	offset, skipTo, titled := 0, 0, false
	for line := range (markdown{body: text}).lines() {
		at := offset
		if offset += len(line.text) + 1; at < skipTo {
			continue
		}
		if fields, length := frontmatterAt(text[at:]); length > 0 && !line.code && (several || len(drafts) == 0) {
			finish()
			drafts, skipTo, titled = append(drafts, draft{fields: fields}), at+length, false
			continue
		}
		starts := line.level == 1 && (titled || len(drafts) == 0)
		if !several {
			starts = line.level == 1 && (!titled || strings.HasPrefix(line.heading, "Progress")) || line.level == 2 && len(drafts) == 0
		}
		if starts {
			finish()
			drafts = append(drafts, draft{})
		}
		titled = titled || line.level == 1
		body.WriteString(line.text + "\n")
	}
	finish()
	return drafts
}

// frontmatterAt reads "key: value" lines between dashes, loosely, since decree writes its own anyway.
func frontmatterAt(text string) (fields []string, length int) {
	const maxLength = 2000
	if !strings.HasPrefix(text, "---") {
		return nil, 0
	}
	head := text[:min(len(text), maxLength)]
	file := splitFrontmatter(head)
	_, lines, _ := strings.Cut(file.frontmatter, "\n")
	if !isKeyLine(lines) || strings.Contains(lines, "\n\n") {
		return nil, 0
	}
	return strings.Split(strings.TrimSpace(lines), "\n"), len(head) - len(file.body)
}
