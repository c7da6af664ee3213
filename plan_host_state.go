// A hosted conversation: its saved messages, and the values that say where it stands.

package main

import (
	"encoding/json"
	"strings"
)

// phase says what happens next. Only the host changes it.
type phase string

const (
	phaseTalk      phase = ""          // the user speaks
	phaseRequest   phase = "request"   // the planner answers the request
	phaseMessage   phase = "message"   // it answers the user's last message
	phaseFollowUp  phase = "follow-up" // it answers decree: the user's answers, code that it asked for, or a fault
	phaseWrite     phase = "write"     // it gives the files
	phaseSplit     phase = "split"     // it makes more parts of the plan
	phaseQuestions phase = "questions" // the user answers
	phaseApproval  phase = "approval"  // the user judges the drafts
)

// progress is saved with the session, as JSON.
type progress struct {
	Phase       phase
	Questions   []agentQuestion `json:",omitempty"`
	DraftNames  []string        `json:",omitempty"` // by which the drafts refer to each other
	Edited      bool            // the user has changed the drafts, and the AI has not seen that
	FirstNumber int64           // the next free one when the prompt was made
	Lost        []string        `json:",omitempty"` // the sections that a revised spec lacks, unasked
	guidedPlan
}

type conversation struct {
	*session
	progress
	splitHow  string            // what followed /split
	answersTo map[string]string // by question, until they are sent
}

func openConversation(s *session, st *stage, isGuided bool) (*conversation, error) {
	c := &conversation{session: s}
	if s.state == "" {
		c.FirstNumber = st.job.firstNumber()
		c.upgrade(st, isGuided)
	} else if err := json.Unmarshal([]byte(s.state), &c.progress); err != nil {
		return nil, errorAt(sessionsDir+"/"+s.file, 0, "its state cannot be read (%v); remove that key to go on", err)
	}
	return c, nil
}

func (c *conversation) save() {
	state, _ := json.Marshal(c.progress) // text and numbers always encode
	c.state = string(state)
	c.saveOrWarn()
}

// tell adds a message from the user's side, for the planner to answer.
func (c *conversation) tell(next phase, kind messageKind, text string) {
	c.add("user", kind, text)
	c.Phase = next
}

func (c *conversation) waitingDrafts() (drafts []draft) {
	for i, text := range c.drafts {
		d := draft{document: readDocument(text), lost: c.Lost}
		d.label = "0-" + titleWords(d.title()) + specSuffix // as formats 2 and 3 referred to a sibling
		if i < len(c.DraftNames) {
			d.label = c.DraftNames[i]
		}
		drafts = append(drafts, d)
	}
	return drafts
}

func (c *conversation) keep(drafts []draft) {
	c.drafts, c.DraftNames, c.Lost = nil, nil, nil
	for _, d := range drafts {
		c.drafts, c.DraftNames = append(c.drafts, d.text), append(c.DraftNames, d.label)
		c.Lost = append(c.Lost, d.lost...)
	}
}

// typedText is all that the user has said.
func (c *conversation) typedText() string {
	typed := []string{c.request}
	for _, m := range c.history {
		if m.role == "user" && (m.kind == "" || m.kind == kindSplit) {
			typed = append(typed, m.content)
		}
	}
	for _, a := range c.answers {
		typed = append(typed, a.answer)
	}
	for _, part := range c.Parts {
		typed = append(append(append(typed, part.Messages...), part.Criteria...), part.Tasks...)
		for _, lines := range part.Sections {
			typed = append(typed, lines...)
		}
	}
	return strings.Join(typed, "\n")
}

// upgrade works out the values that formats 1 to 3 held only in their messages.
func (c *conversation) upgrade(st *stage, isGuided bool) {
	if len(c.history) == 0 {
		return
	}
	if c.request == "" {
		c.upgradeFormat1(st)
	}
	switch last := c.last(); {
	case c.drafts != nil && last.role == "assistant":
		c.Phase, c.Edited = phaseApproval, last.kind == kindEdited
	case isGuided && last.kind == kindWrite:
		c.Phase = phaseWrite
	case isGuided || c.written != "":
	case last.role != "assistant":
		c.Phase = phaseFollowUp
	default:
		c.Questions = st.shape().parse(last.content).questions
		if c.Questions != nil {
			c.Phase = phaseQuestions
		}
	}
}

func (c *conversation) upgradeFormat1(st *stage) {
	_, rest, _ := strings.Cut(c.history[0].content, "\n## User Request\n")
	if end := strings.LastIndex(rest, "\n\n## Instructions\n"); end >= 0 {
		c.request = rest[:end]
	} else if typed := c.userMessages(); typed != nil {
		c.request = typed[0]
	}
	for i, m := range c.history {
		_, isOurs := cutOpening(m.content, "Here are my answers.\n", "decree cannot use", planTheRequest, finishNow)
		if isOurs && m.role == "user" {
			c.history[i].kind = kindNote
		}
	}
	shape := st.shape()
	shape.lenient = true // that release took more for a file
	if drafts := shape.parse(c.oldDraft).drafts; drafts != nil && c.last().role == "assistant" {
		drafts, _ = st.finish(drafts, c.typedText()) // that format had no revisions, and only those can fail
		c.keep(drafts)
		c.oldDraft = ""
	}
}
