// The rounds of a hosted conversation: which questions are open, and putting them to the user.

package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
)

const finishNow = "There is no time for more questions. Decide what is left yourself, state your assumptions, and give the result now."

// openQuestions returns what the last reply asks. Without --adaptive, the user answers at the prompt.
func (h *host) openQuestions() []agentQuestion {
	s := h.session
	if !s.adaptive || s.last().role != "assistant" {
		return nil
	}
	before, questions := parseQuestions(s.last().content, false)
	hasResult := len(parseDrafts(s.output, before)) > 0 || h.embedded && planItems(before) != nil
	switch {
	case h.asked != nil:
		questions = h.asked
	case questions == nil && !hasResult:
		_, questions = parseQuestions(s.last().content, true)
	}
	if hasResult && len(h.unanswered(questions)) == 0 {
		return nil
	}
	return questions
}

func (h *host) findAnswer(q agentQuestion) int {
	return slices.IndexFunc(h.session.answers, func(a answered) bool { return isSameQuestion(a.question, q.identity()) })
}

func (h *host) unanswered(questions []agentQuestion) []agentQuestion {
	var open []agentQuestion
	for _, q := range questions {
		if h.findAnswer(q) < 0 && !slices.ContainsFunc(open, func(other agentQuestion) bool { return isSameQuestion(other.identity(), q.identity()) }) {
			open = append(open, q)
		}
	}
	return open
}

// answer puts the new questions to the user. One that was asked before gets its earlier answer.
func (h *host) answer(questions []agentQuestion) error {
	s := h.session
	if s.rounds >= maxRounds {
		if h.repairs++; h.repairs > maxRepairs {
			return fmt.Errorf("%s keeps asking after %d rounds, though it was told to finish", s.agent, maxRounds)
		}
		_, h.answers = formatAnswers(questions, func(agentQuestion) string { return finishNow })
		s.add("user", finishNow)
		return nil
	}
	if open := h.unanswered(questions); open != nil {
		var forms []formQuestion
		for _, q := range open {
			forms = append(forms, q.form())
		}
		answers, err := h.console.ask(forms)
		for i, answer := range answers {
			s.answers = append(s.answers, answered{open[i].identity(), answer})
		}
		if err != nil {
			s.saveOrWarn()
		}
		if errors.Is(err, io.EOF) {
			return fmt.Errorf("stdin ended with a question open: %s", oneLine(open[len(answers)].Question))
		} else if err != nil {
			return err
		}
	}
	var message string
	message, h.answers = formatAnswers(questions, func(q agentQuestion) string { return s.answers[h.findAnswer(q)].answer })
	s.rounds++
	s.add("user", message)
	return nil
}
