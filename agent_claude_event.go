// The events of Claude's stream-json, read loosely, since their shapes differ between versions.

package main

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
)

const askTool = "AskUserQuestion"

// claudeEvent has the fields of every event that decree reads.
type claudeEvent struct {
	Type, Subtype string
	SessionID     string `json:"session_id"`
	Subagent      string `json:"parent_tool_use_id"`
	Message       struct{ Content claudeBlocks }
	Content       claudeBlocks
	Event         struct{ Delta struct{ Text string } }
	Error         string

	RequestID string `json:"request_id"`
	Request   claudeToolCall

	Result  string
	IsError bool `json:"is_error"`
	Errors  []string
	Denials []claudeToolCall `json:"permission_denials"`

	Attempt    int
	MaxRetries int `json:"max_retries"`
}

// claudeToolCall is a control request or a denial.
type claudeToolCall struct {
	Subtype   string
	Tool      string          `json:"tool_name"`
	ID        string          `json:"tool_use_id"`
	Input     json.RawMessage `json:"input"`
	ToolInput json.RawMessage `json:"tool_input"`
}

type claudeBlock struct {
	Type, Text, ID, Name string
	Input                json.RawMessage
}

type claudeBlocks []claudeBlock

// decodeLoosely keeps what fits: a field of an unforeseen type must not cost the whole event.
// Where the JSON is a bare string, it goes to text.
func decodeLoosely(data []byte, value any, text *string) error {
	if text != nil && json.Unmarshal(data, text) == nil {
		return nil
	}
	err := json.Unmarshal(data, value)
	if _, mistyped := errors.AsType[*json.UnmarshalTypeError](err); mistyped {
		return nil
	}
	return err
}

func (b *claudeBlocks) UnmarshalJSON(data []byte) error {
	var text string
	err := decodeLoosely(data, (*[]claudeBlock)(b), &text)
	if text != "" {
		*b = claudeBlocks{{Type: "text", Text: text}}
	}
	return err
}

func (q *agentQuestion) UnmarshalJSON(data []byte) error {
	type fields agentQuestion
	return decodeLoosely(data, (*fields)(q), &q.Question)
}

func (o *agentOption) UnmarshalJSON(data []byte) error {
	type fields agentOption
	return decodeLoosely(data, (*fields)(o), &o.Label)
}

// parseToolQuestions reads the tool's input: a list of questions, or a single one.
func parseToolQuestions(input []byte) []agentQuestion {
	var list struct{ Questions json.RawMessage }
	var questions []agentQuestion
	var single agentQuestion
	_ = decodeLoosely(input, &list, nil)
	_ = decodeLoosely(list.Questions, &questions, &single.Question)
	if single.Question == "" {
		_ = single.UnmarshalJSON(input)
	}
	questions = slices.DeleteFunc(append(questions, single), func(q agentQuestion) bool { return strings.TrimSpace(q.Question) == "" })
	for i := range questions {
		questions[i].Options = slices.DeleteFunc(questions[i].Options, func(o agentOption) bool { return o.Label == "" })
	}
	return questions
}
