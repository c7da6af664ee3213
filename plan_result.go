// Finding the files in an AI's reply, without its preamble, fences or secrets.

package main

import (
	"slices"
	"strings"
	"unicode"
)

// draft is one file's content, before decree names it and writes its frontmatter.
type draft struct {
	routine string // the AI's wish
	body    string
}

func (d draft) title() string { return markdown{body: d.body}.title() }

// parseDrafts returns nothing for a reply that holds no result.
func parseDrafts(output, reply string) []draft {
	var drafts []draft
	for _, document := range unfence(printable(reply)) {
		drafts = append(drafts, splitDocuments(document, output != outputProgress)...)
	}
	drafts = slices.DeleteFunc(drafts, func(d draft) bool { return !d.isResult(output) })
	if output == outputProgress && len(drafts) > 1 {
		return drafts[len(drafts)-1:]
	}
	return drafts
}

// isResult tells a file from a reply that merely has a heading over its questions or remarks.
func (d draft) isResult(output string) bool {
	statements, questions := 0, 0
	for line := range (markdown{body: d.body}).lines() {
		_, item := cutListMarker(strings.TrimSpace(line.text))
		box, _ := cutCheckbox(item)
		switch {
		case output == outputProgress && (box != "" || strings.EqualFold(line.heading, tasksSection) || strings.HasPrefix(line.heading, "Progress")):
			return true
		case line.blank() || line.level > 0:
		case asks(line.text):
			questions++
		default:
			statements++
		}
	}
	title := strings.ToLower(d.title())
	aboutAsking := strings.Contains(title, "question") || strings.Contains(title, "clarif")
	return output != outputProgress && (d.routine != "" || statements > questions && (questions == 0 || !aboutAsking))
}

func opensDocument(line string) bool {
	return strings.HasPrefix(line, "# ") || strings.TrimSpace(line) == "---"
}

// unfence returns the contents of fences that enclose whole files, or else the reply.
// AIs nest fences of one length, so a file ends at the last fence before the next file.
func unfence(reply string) []string {
	lines := strings.SplitAfter(reply, "\n")
	var documents []string
	start, end, fences := -1, -1, 0
	flush := func(limit int) {
		if start >= 0 && end > start {
			limit = end
		}
		if start >= 0 {
			documents = append(documents, strings.Join(lines[start:limit], ""))
		}
	}
	for i, line := range lines {
		fence, info := cutFence(strings.TrimSpace(line))
		if fence == "" {
			// A file that starts outside any fence is not enclosed. A lone heading may be a remark's.
			if start < 0 && fences%2 == 0 && (strings.HasPrefix(line, "## ") || strings.HasPrefix(line, "routine:")) && slices.ContainsFunc(lines[:i], opensDocument) {
				return []string{reply}
			}
			continue
		}
		next := i + 1
		for next < len(lines)-1 && strings.TrimSpace(lines[next]) == "" {
			next++
		}
		isMarkdown := indexFold([]string{"markdown", "md"}, info) >= 0 || info == "" && start < 0
		if fences%2 == 0 && isMarkdown && next < len(lines) && opensDocument(lines[next]) {
			flush(i)
			start = next
		} else if info == "" {
			end = i
		}
		fences++
	}
	if flush(len(lines)); documents == nil {
		return []string{reply}
	}
	return documents
}

// splitDocuments drops what comes before the first frontmatter or title. With several,
// each later frontmatter or title starts another file.
func splitDocuments(text string, several bool) []draft {
	var drafts []draft
	var body strings.Builder
	finish := func() {
		if len(drafts) > 0 {
			// A rule between files belongs to neither.
			trimmed := strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(body.String()), "\n---"))
			drafts[len(drafts)-1].body = trimmed + "\n"
		}
		body.Reset()
	}
	offset, skipTo, titled := 0, 0, false
	for line := range (markdown{body: text}).lines() {
		at := offset
		if offset += len(line.text) + 1; at < skipTo {
			continue
		}
		mayStart := !line.code && (several || len(drafts) == 0)
		if routine, length := frontmatterAt(text[at:]); mayStart && length > 0 {
			finish()
			drafts, skipTo, titled = append(drafts, draft{routine: routine}), at+length, false
			continue
		}
		if mayStart && (line.level == 1 && (titled || len(drafts) == 0) || !several && line.level == 2) {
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
func frontmatterAt(text string) (routine string, length int) {
	const maxLength = 2000
	if !strings.HasPrefix(text, "---") {
		return "", 0
	}
	head := text[:min(len(text), maxLength)]
	file := splitFrontmatter(head)
	_, fields, _ := strings.Cut(file.frontmatter, "\n")
	if !isKeyLine(fields) || strings.Contains(fields, "\n\n") {
		return "", 0
	}
	_, routine, _ = strings.Cut("\n"+fields, "\nroutine:")
	routine, _, _ = strings.Cut(routine, "\n")
	return strings.Trim(routine, ` "'`), len(head) - len(file.body)
}

// withoutSecrets blanks out what looks like a credential in the user's answers. The AI is
// told not to copy them, but the result goes into git, so that is not left to trust.
func withoutSecrets(text string, answers []answered) string {
	for _, a := range answers {
		asksForSecret := slices.ContainsFunc([]string{"password", "passphrase", "secret", "token", "key", "credential"},
			func(word string) bool { return strings.Contains(a.question, word) })
		for word := range strings.FieldsSeq(a.answer) {
			if secret := secretIn(strings.Trim(word, "\"'`,;.()"), asksForSecret); secret != "" {
				text = strings.ReplaceAll(text, secret, "REDACTED")
			}
		}
	}
	return text
}

func secretIn(word string, askedFor bool) string {
	if _, rest, isURL := strings.Cut(word, "://"); isURL {
		login, _, hasLogin := strings.Cut(rest, "@")
		if _, password, hasPassword := strings.Cut(login, ":"); hasLogin && hasPassword && password != "" {
			return login
		}
		return ""
	}
	if name, value, _ := strings.Cut(word, "="); strings.Trim(value, "=") != "" && isYAMLWord(name) {
		word = strings.Trim(value, `"'`)
	}
	longestRun := 0 // of letters and digits, mixed: names and versions have only short ones
	for run := range strings.FieldsFuncSeq(word, func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N) }) {
		if strings.ContainsFunc(run, unicode.IsDigit) && strings.ContainsFunc(run, unicode.IsLetter) {
			longestRun = max(longestRun, len(run))
		}
	}
	isVariable := word == strings.ToUpper(word) && strings.Contains(word, "_")
	hasKeyPrefix := slices.ContainsFunc([]string{"sk-", "sk_", "ghp_", "github_pat_", "xoxb-", "glpat-"},
		func(prefix string) bool { return strings.HasPrefix(word, prefix) })
	mixed := strings.ContainsFunc(word, unicode.IsDigit) && strings.ContainsFunc(word, unicode.IsLetter)
	if longestRun >= 16 || len(word) >= 8 && (hasKeyPrefix || askedFor && mixed && !isVariable) {
		return word
	}
	return ""
}
