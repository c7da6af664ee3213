// Hosting: send, show the reply, put its questions to the user, send the answers, until there
// is a result; then check it, show it, and write it on approval. One loop does this for every
// AI. Each step follows from the saved phase, so a resumed conversation goes on where it stopped.

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
)

const maxRounds, maxRepairs, maxReadRounds = 10, 2, 4

// planner is what decree hosts: an agent, a model that writes freely, or the guided planner.
type planner interface {
	// next does what the conversation's phase asks for.
	next(ctx context.Context, c *conversation) (turn, error)
	// catchUp is called as the user speaks, to take in what they have changed without the planner.
	catchUp(c *conversation)
	// drop leaves out a part, counted from 1, with no call to an AI. It returns the drafts that remain, if any.
	drop(c *conversation, kind *output, number int) ([]draft, error)
	// allowance is how many tokens of code one message may bring.
	allowance() int
	inputPrompt(c *conversation) string
	close()
}

type host struct {
	console *console
	job     job
	talk    *conversation
	planner planner
	stage   *stage

	// These count from when the user last spoke.
	repairs, readRounds int
	pathsSentBack       bool
}

func (h *host) withResumeHint(err error, command func(name, id string) string) error {
	s := h.talk
	if errors.Is(err, io.EOF) {
		err = nil
		if !h.console.interactive() && s.adaptive && s.written == "" {
			err = errors.New("stdin ended before anything was written")
		}
	}
	if !s.isSaved() || s.written != "" && err == nil || errors.Is(err, errStale) {
		return err
	}
	hint := "The conversation is saved. To go on: "
	if s.failing {
		hint = "The last turns are lost. To go on from before them: "
	}
	hint += command("plan", s.id)
	if err != nil {
		return hintedError{error: err, hint: hint}
	}
	h.console.notify("Nothing was written. %s", hint)
	return nil
}

func (h *host) converse() error {
	c, s := h.console, h.talk
	s.recall(c, s.Phase == phaseTalk)
	var done bool
	var err error
	switch {
	case s.written != "":
		c.notify("This conversation wrote %s. Say what else to plan; decree plan --revise changes a spec.", s.written)
	case s.isSaved() && s.Phase == phaseTalk && h.stage.yes:
		done, err = h.write("")
	case s.isSaved():
		done, err = h.advance()
	case strings.TrimSpace(h.job.request) != "":
		done, err = h.hear(h.job.request)
	default:
		c.notify("%s (/help lists the commands)", h.job.goal.wording(h.job).question)
	}
	if done || err != nil && (h.stage.yes || !goesOnAfter(c, err)) {
		return err
	}
	prompt := func() string {
		if planner, usesPauses := h.planner.(anticipator); usesPauses {
			planner.anticipate(s)
		}
		return h.planner.inputPrompt(s)
	}
	return chatLoop(c, s.session, prompt, h.commands(), h.hear)
}

func (h *host) commands() []chatCommand {
	return []chatCommand{
		{name: "/write", help: "draft the files, show them, and write them on a yes", run: h.write},
		{name: "/split", argument: "[HOW]", help: "break the plan into more parts", run: h.split},
		{name: "/drop", argument: "N", help: "leave out part N", run: h.drop},
		exitCommand,
	}
}

// hear takes a message from the user: the request, an approval, or a change.
func (h *host) hear(text string) (bool, error) {
	s := h.talk
	if s.request != "" && isApproval(text) {
		return h.write("")
	}
	before := *s.session
	if s.request == "" {
		s.request, s.Phase = text, phaseRequest
	} else {
		h.userSpeaks()
		if before.written != "" {
			s.request, s.FirstNumber = text, h.job.firstNumber()
		}
		if note := h.codeForNewSubject(text) + h.decisionsForNewSubject(text); note != "" {
			s.add("user", kindNote, strings.TrimPrefix(note, "\n"))
		}
		s.tell(phaseMessage, "", text)
	}
	said := len(s.history)
	done, err := h.advance()
	if _, tooLong := errors.AsType[tooLongError](err); tooLong && len(s.history) == said && h.console.interactive() {
		s.history, s.request, s.Phase = s.history[:len(before.history)], before.request, phaseTalk
		s.save()
	}
	return done, err
}

// userSpeaks starts the counts afresh.
func (h *host) userSpeaks() {
	h.planner.catchUp(h.talk)
	h.repairs, h.readRounds, h.pathsSentBack, h.talk.written = 0, 0, false, ""
}

const giveTheFiles = "Give the result now: every file in full, in the template's format."

// write is /write.
func (h *host) write(string) (bool, error) {
	s := h.talk
	if s.request == "" || s.written != "" {
		h.console.notify("There is no plan to write yet. Say what you want to plan.")
		return false, nil
	}
	if s.Phase != phaseApproval {
		h.userSpeaks()
		s.tell(phaseWrite, kindWrite, giveTheFiles)
	}
	return h.advance()
}

// split is /split.
func (h *host) split(how string) (bool, error) {
	s, ask := h.talk, h.job.goal.wording(h.job).split
	if s.request == "" || ask == "" || s.written != "" {
		h.console.notify("There is no plan to split.")
		return false, nil
	}
	h.userSpeaks()
	s.splitHow = how
	s.tell(phaseSplit, kindSplit, strings.TrimSpace(ask+" "+how))
	return h.advance()
}

// drop is /drop.
func (h *host) drop(argument string) (bool, error) {
	number, _ := strconv.Atoi(argument)
	drafts, err := h.planner.drop(h.talk, h.job.template.output, number)
	switch {
	case err != nil:
		h.console.notify("%v", err)
		return false, nil
	case drafts == nil:
		h.talk.save()
		return false, nil
	}
	if err := h.review(draftedTurn(drafts)); err != nil {
		return false, err
	}
	return h.advance()
}

func (h *host) keepEdited(drafts []draft) {
	h.talk.keep(drafts)
	h.talk.Phase, h.talk.Edited = phaseApproval, true
	h.talk.save()
}

// advance goes on until the files are written or it is the user's turn to speak.
func (h *host) advance() (done bool, err error) {
	for s := h.talk; err == nil; {
		s.save()
		switch s.Phase {
		case phaseTalk:
			return false, nil
		case phaseApproval:
			return h.approve()
		case phaseQuestions:
			err = h.answer()
			done = err != nil
		default:
			err = h.ask()
		}
	}
	h.talk.save()
	return done, err
}

const sendItAll = "Your last reply was cut off or abridged. Send it again in full."

// ask gets the planner's next turn, and sets the phase that follows from it.
func (h *host) ask() error {
	c, s := h.console, h.talk
	t, err := h.planner.next(c.ctx, s)
	s.answersTo = nil
	if err != nil && strings.TrimSpace(t.text) == "" {
		return err
	}
	s.add("assistant", "", t.text)
	switch {
	case err != nil: // kept, but a reply that broke off must not pass for a result
		s.tell(phaseFollowUp, kindRepair, sendItAll)
		return err
	case t.cut:
		return h.sendBack(sendItAll, "the reply was cut off or abridged")
	case t.reads != nil:
		return h.read(t.reads)
	case t.questions != nil && (t.drafts == nil || unanswered(s.answers, t.questions) != nil):
		s.Phase, s.Questions = phaseQuestions, t.questions
	case t.drafts != nil:
		return h.review(t)
	case !t.isAmiss:
		s.Phase = phaseTalk
	case c.interactive() && !h.stage.yes:
		c.notify("Reply, or type /write to ask for the files.")
		s.Phase = phaseTalk
	default:
		return h.sendFaults([]string{"the reply holds no question, and no file in the template's format; " +
			"give each file in a ````markdown fence of its own"})
	}
	return nil
}

// sendBack asks for the result again, or gives up. Either way, a resumed conversation asks.
func (h *host) sendBack(message, cause string) error {
	h.talk.tell(phaseFollowUp, kindRepair, message)
	h.repairs++
	if h.repairs > maxRepairs {
		return fmt.Errorf("the result is still invalid after %d more tries: %s", maxRepairs, cause)
	}
	h.console.notify("decree: asking again, since %s", cause)
	return nil
}

func (h *host) sendFaults(faults []string) error {
	const mostFaults = 20
	message := "decree cannot use that result:\n- " + strings.Join(faults[:min(len(faults), mostFaults)], "\n- ") +
		"\nReply with the whole result, corrected, and nothing else."
	return h.sendBack(message, strings.Join(faults[:min(len(faults), 3)], "; "))
}

// review keeps drafts that pass the check, and sends the others back. A wrong path goes back only once.
func (h *host) review(t turn) error {
	s := h.talk
	h.stage.job.first = s.FirstNumber
	drafts, err := h.stage.finish(t.drafts, s.typedText())
	if err != nil {
		return h.sendFaults([]string{err.Error()})
	}
	form, paths := h.stage.check(h.stage.name(drafts))
	switch {
	case t.drafts[0].final: // decree or the user made these, so there is nobody to send them back to
	case h.stage.refusesLoss(drafts) != nil:
		return h.sendFaults([]string{h.stage.refusesLoss(drafts).Error()})
	case errorsAmong(form) != nil:
		return h.sendFaults(errorsAmong(form))
	case errorsAmong(paths) != nil && !h.pathsSentBack:
		h.pathsSentBack, h.repairs = true, h.repairs-1
		return h.sendFaults(errorsAmong(paths))
	}
	showLeftOut(h.console, t.leftOut)
	s.keep(drafts)
	s.Phase = phaseApproval
	return nil
}

func (h *host) approve() (done bool, err error) {
	c, s := h.console, h.talk
	if h.job.goal.changesNothing(s.waitingDrafts()) {
		if h.stage.yes || !c.interactive() {
			return true, inFile(h.stage.name(s.waitingDrafts())[0].name, errUnchanged)
		}
		c.notify("The revision changes nothing. Say more exactly what should change, or /exit.")
		return false, nil
	}
	a := &approval{stage: h.stage, commands: h.commands(), keep: h.keepEdited}
	result, err := a.run(s.waitingDrafts())
	a.dropEditCopies(err == nil || !s.failing)
	if result.command != "" {
		return dispatchMessage(c, result.command, h.commands(), h.hear)
	}
	if errors.Is(err, errDeclined) {
		c.notify("Nothing was written. Say what to change, or /exit.")
		return false, nil
	}
	if err != nil {
		return true, err
	}
	for _, name := range result.written {
		c.print("wrote %s", name)
	}
	s.written = strings.Join(result.written, ", ")
	h.job.goal.remember(h.job, s.session)
	s.drafts, s.progress = nil, progress{}
	s.save()
	c.notify("%s", nextStep(h.job, result.written))
	return true, nil
}

const finishNow = "There is no time for more questions. Decide what is left yourself, state your assumptions, and " +
	"give the result now."

// answer puts the new questions to the user. One that was asked before gets its earlier answer.
func (h *host) answer() error {
	s := h.talk
	if s.rounds >= maxRounds || h.stage.yes && !s.adaptive {
		h.repairs++
		if h.repairs > maxRepairs {
			return fmt.Errorf("%s keeps asking after %d rounds, though it was told to finish", s.agent,
				s.rounds+maxRepairs)
		}
		_, s.answersTo = formatAnswers(s.Questions, func(agentQuestion) string { return finishNow })
		s.tell(phaseFollowUp, kindRepair, finishNow)
		return nil
	}
	if err := h.putQuestions(unanswered(s.answers, s.Questions)); err != nil {
		return err
	}
	var message string
	message, s.answersTo = formatAnswers(s.Questions,
		func(q agentQuestion) string { return s.answers[findAnswer(s.answers, q)].answer })
	s.rounds, s.Questions = s.rounds+1, nil
	s.tell(phaseFollowUp, kindAnswers, message)
	return nil
}

func (h *host) putQuestions(open []agentQuestion) error {
	if open == nil {
		return nil
	}
	var forms []formQuestion
	for _, q := range open {
		forms = append(forms, questionAsForm(q))
	}
	answers, err := h.console.ask(forms)
	for i, answer := range answers {
		h.talk.answers = append(h.talk.answers, answered{question: questionIdentity(open[i]), answer: answer})
	}
	if errors.Is(err, io.EOF) {
		return fmt.Errorf("stdin ended with a question open: %s", oneLine(open[len(answers)].Question))
	}
	return err
}

// hintedError carries a line to print after the error, or alone after a cancellation.
type hintedError struct {
	error
	hint string
}

func (e hintedError) Unwrap() error { return e.error }
