// Questions in a reply's text: the form that the hosted prompt teaches, and the ways that
// AIs ask when they ignore it. Questions from a tool are saved in the same form.

package main

import (
	"cmp"
	"fmt"
	"strings"
)

const questionMark, severalMark = "QUESTION:", "QUESTION (several):"

// undecorated strips the heading marks, list marker and emphasis that AIs put around a line.
func undecorated(line string) (marker, text string) {
	text = strings.TrimSpace(strings.ReplaceAll(strings.TrimLeft(line, "#> \t"), "**", ""))
	if marker, text = cutListMarker(text); marker == "" && len(text) > 3 && text[2] == ' ' &&
		(text[1] == ')' || text[1] == '.') && text[0]|0x20 >= 'a' && text[0]|0x20 <= 'f' {
		return text[:2], text[3:]
	}
	return marker, text
}

// cutQuestionMark reads "QUESTION:", "QUESTION 2:" or "QUESTION (several):".
func cutQuestionMark(text string) (question agentQuestion, found bool) {
	mark, rest, found := strings.Cut(text, ":")
	mark, several := strings.CutSuffix(mark, " (several)")
	return agentQuestion{Question: strings.TrimSpace(rest), MultiSelect: several},
		found && strings.TrimRight(mark, " 0123456789") == "QUESTION" && strings.TrimSpace(rest) != ""
}

// asks reports whether a line has a sentence that ends in a question mark.
func asks(text string) bool {
	text = withoutCodeSpans(text) + " "
	return strings.Contains(text, "? ") || strings.ContainsAny(text, "？؟")
}

// parseQuestions finds the questions in the taught form, and returns the text ahead of them.
// With loosely, any line that asks is a question. A list right under a question is its options.
func parseQuestions(reply string, loosely bool) (before string, questions []agentQuestion) {
	before = reply
	offset, open := 0, false
	for line := range (markdown{body: reply}).lines() {
		marker, text := undecorated(line.text)
		question, marked := cutQuestionMark(text)
		if !marked {
			question = agentQuestion{Question: text}
		}
		switch {
		case line.code || line.blank():
		case marked || loosely && asks(text):
			if questions == nil {
				before = reply[:offset]
			}
			questions, open = append(questions, question), true
		case open && marker != "" && text != "":
			last := &questions[len(questions)-1]
			last.Options = append(last.Options, parseOption(text))
		default:
			open = false
		}
		offset += len(line.text) + 1
	}
	return before, questions
}

func parseOption(text string) agentOption {
	for _, separator := range []string{" -- ", ": ", " — ", " – ", " - "} {
		if label, description, found := strings.Cut(text, separator); found && label != "" {
			return agentOption{strings.TrimSpace(label), strings.TrimSpace(description)}
		}
	}
	return agentOption{Label: text}
}

func formatQuestions(questions []agentQuestion) string {
	var text strings.Builder
	for _, q := range questions {
		mark := questionMark
		if q.MultiSelect {
			mark = severalMark
		}
		fmt.Fprintf(&text, "\n%s %s\n", mark, oneLine(q.Question))
		for _, option := range q.Options {
			fmt.Fprintf(&text, "- %s%s\n", oneLine(option.Label), enclosed(" -- ", option.Description, ""))
		}
	}
	return text.String()
}

// identity is the same for two askings of one question.
func (q agentQuestion) identity() string {
	_, text := undecorated(oneLine(q.Question))
	return strings.ToLower(text)
}

func (q agentQuestion) form() formQuestion {
	question := formQuestion{header: q.Header, text: q.Question, multiple: q.MultiSelect}
	for _, option := range q.Options {
		question.options = append(question.options, choice{option.Label, option.Description})
	}
	return question
}

// formatAnswers pairs each answer with its question, as a message and as a map.
func formatAnswers(questions []agentQuestion, answerTo func(agentQuestion) string) (string, map[string]string) {
	var message strings.Builder
	message.WriteString("Here are my answers.\n")
	answers := map[string]string{}
	for _, q := range questions {
		if _, repeated := answers[q.Question]; !repeated {
			answers[q.Question] = cmp.Or(answerTo(q), "No preference. Choose, and state the assumption.")
			fmt.Fprintf(&message, "\nQ: %s\nA: %s\n", q.Question, answers[q.Question])
		}
	}
	return message.String(), answers
}
