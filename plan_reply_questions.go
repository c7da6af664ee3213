// Questions in a reply's text: the form that the hosted prompt teaches, and the ways that
// AIs ask when they ignore it. Questions from a tool are saved in the same form.

package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

const questionMark, severalMark = "QUESTION:", "QUESTION (several):"

// undecorated strips the heading marks, list marker and emphasis that AIs put around a line.
func undecorated(line string) (marker, text string) {
	text = strings.TrimSpace(strings.ReplaceAll(strings.TrimLeft(line, "#> \t"), "**", ""))
	marker, text = cutListMarker(text)
	isLettered := len(text) > 3 && strings.Contains("abcdefABCDEF", text[:1]) &&
		(text[1:3] == ") " || text[1:3] == ". ")
	if marker == "" && isLettered {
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
	if !strings.Contains(text, "?") && !strings.Contains(text, "？") && !strings.Contains(text, "؟") {
		return false
	}
	text = withoutCodeSpans(strings.ReplaceAll(text, "*", "")) + " "
	return strings.Contains(text, "? ") || strings.ContainsAny(text, "？؟")
}

// parseQuestions finds the questions in the taught form, and returns the text ahead of them.
// With loosely, any paragraph or item that asks is a question. A list right under a question is its options.
func parseQuestions(reply string, loosely bool) (before string, questions []agentQuestion) {
	before = reply
	if !loosely && !strings.Contains(reply, "QUESTION") {
		return before, nil
	}
	const longest = 256 << 10 // questions come last, and a reply can be very long
	skipped := max(len(reply)-longest, 0)
	isOpen, inFile, style := false, false, "" // style is that of the last question's list
	for _, b := range passages(reply[skipped:]) {
		marker, _ := undecorated(b.first.text)
		_, text := undecorated(b.content)
		question, isMarked := cutQuestionMark(text)
		ownStyle := ""
		if marker != "" {
			ownStyle = fmt.Sprint(b.first.indent, leadingDigits(marker) != "", marker[len(marker)-1:])
		}
		isSibling := isOpen && ownStyle != "" && ownStyle == style
		switch {
		case isMarked || loosely && (asks(text) || isSibling):
			if questions == nil {
				before = reply[:skipped+b.start]
			}
			if !isMarked {
				question = agentQuestion{Question: text}
			}
			questions, isOpen, style = append(questions, question), true, ownStyle
		case isOpen && marker != "" && !isSibling && text != "":
			last := &questions[len(questions)-1]
			last.Options = append(last.Options, parseOption(text))
		case b.kind == headingBlock && inFile && !loosely: // a file goes on after them, so they are part of its text
			before, questions, isOpen = reply, nil, false
		default:
			isOpen, inFile = false, inFile || b.first.level == 1
		}
	}
	return before, questions
}

// passages are a reply's blocks, where a question or a lettered option stands alone even with no blank line.
func passages(reply string) []block {
	lines, standsAlone := slices.Collect(bodyOnly(reply).lines()), false
	for i, line := range lines {
		marker, text := undecorated(line.text)
		_, isMarked := cutQuestionMark(text)
		opensBlock := isMarked || marker != "" || standsAlone
		lines[i].continues = line.continues && (line.code || !opensBlock)
		standsAlone = isMarked || strings.HasSuffix(text, "?")
	}
	return joinLines(slices.Values(lines))
}

func parseOption(text string) agentOption {
	for _, separator := range []string{" -- ", ": ", " — ", " – ", " - "} {
		if label, description, found := strings.Cut(text, separator); found && label != "" {
			return agentOption{Label: strings.TrimSpace(label), Description: strings.TrimSpace(description)}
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

// questionIdentity is the question and its options, as the saved answers name it.
func questionIdentity(q agentQuestion) string {
	_, text := undecorated(oneLine(q.Question))
	labels := make([]string, len(q.Options))
	for i, option := range q.Options {
		labels[i] = option.Label
	}
	return strings.ToLower(text + enclosed(optionsMark, strings.Join(labels, " | "), "]"))
}

const optionsMark = " [options: "

// isSameQuestion compares identities. The same words with other options are another question.
func isSameQuestion(a, b string) bool {
	return a == b || strings.HasPrefix(a, b+optionsMark) || strings.HasPrefix(b, a+optionsMark)
}

func questionAsForm(q agentQuestion) formQuestion {
	question := formQuestion{header: q.Header, text: q.Question, multiple: q.MultiSelect}
	for _, option := range q.Options {
		question.options = append(question.options, choice{label: option.Label, description: option.Description})
	}
	return question
}

const noPreference = "No preference. Choose, and state the assumption."

// formatAnswers pairs each answer with its question, as a message and as a map.
func formatAnswers(questions []agentQuestion, answerTo func(agentQuestion) string) (string, map[string]string) {
	var message strings.Builder
	message.WriteString("Here are my answers.\n")
	answers := map[string]string{}
	for _, q := range questions {
		if _, repeated := answers[q.Question]; !repeated {
			answers[q.Question] = cmp.Or(answerTo(q), noPreference)
			fmt.Fprintf(&message, "\nQ: %s\nA: %s\n", q.Question, answers[q.Question])
		}
	}
	return message.String(), answers
}

func findAnswer(answers []answered, q agentQuestion) int {
	return slices.IndexFunc(answers, func(a answered) bool { return isSameQuestion(a.question, questionIdentity(q)) })
}

// unanswered returns each question that has no answer yet, once.
func unanswered(answers []answered, questions []agentQuestion) []agentQuestion {
	var open []agentQuestion
	for _, q := range questions {
		isRepeat := slices.ContainsFunc(open,
			func(other agentQuestion) bool { return isSameQuestion(questionIdentity(other), questionIdentity(q)) })
		if findAnswer(answers, q) < 0 && !isRepeat {
			open = append(open, q)
		}
	}
	return open
}
