// Claude over stream-json. A question that arrives as a control request is answered in
// the running process. Every other message starts a process that resumes the session.
// Events are read loosely, since their shapes differ between versions.

package main

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"
)

// claudeStream is the running process, if there is one.
type claudeStream struct {
	child     *child
	cancel    context.CancelFunc
	lines     *bufio.Scanner
	writing   sync.Mutex
	silence   *time.Timer  // closes the input of a process that says nothing
	request   *claudeEvent // the question that waits for an answer
	answered  []string     // ids of tool calls that were answered live
	lastNoise string       // the last line that was not JSON
}

func (s *claudeStream) start(ctx context.Context, arguments []string, message string, stderr io.Writer) error {
	const patience = 10 * time.Second
	ctx, cancel := context.WithCancel(ctx)
	c, err := startChild(ctx, arguments, "", stderr)
	if err != nil {
		cancel()
		return err
	}
	s.child, s.cancel, s.lines = c, cancel, newLineScanner(c.output)
	s.answered, s.lastNoise = nil, ""
	s.write(map[string]any{"type": "user", "message": map[string]string{"role": "user", "content": message}})
	// A wrapper may read all its input before it speaks. Closing the input of a Claude
	// that is merely slow costs little: its questions are then answered by resuming.
	s.silence = time.AfterFunc(patience, func() {
		s.writing.Lock()
		defer s.writing.Unlock()
		c.input.Close()
	})
	return nil
}

// write sends in the background, since the process may be blocked on its own output.
// A failure is ignored here: the reader sees the output end.
func (s *claudeStream) write(value any) {
	encoder := json.NewEncoder(s.child.input)
	encoder.SetEscapeHTML(false)
	go func() {
		s.writing.Lock()
		defer s.writing.Unlock()
		_ = encoder.Encode(value)
	}()
}

func (s *claudeStream) respond(request *claudeEvent, decision map[string]any) {
	s.write(map[string]any{"type": "control_response", "response": map[string]any{
		"subtype": "success", "request_id": request.RequestID, "response": decision,
	}})
}

// finish lets the process save its session and exit, and returns how it ended.
func (s *claudeStream) finish() error {
	const patience = 5 * time.Second
	if s.child == nil {
		return nil
	}
	defer time.AfterFunc(patience, s.cancel).Stop()
	defer s.cancel()
	c := s.child
	s.child, s.request = nil, nil
	return c.wait()
}

func (s *claudeStream) stop() {
	if s.child != nil {
		s.cancel()
		_ = s.finish()
	}
}

// claudeTurn reads events until Claude asks, finishes or exits.
type claudeTurn struct {
	agent   *hostedAgent
	display agentDisplay

	text     *cappedText
	denied   []agentQuestion // asked with no control request
	streamed bool            // the current block has been shown piece by piece
	cut      bool            // stays set if Claude goes on by itself, since the parts may not join up

	sawInit, sawAssistant, sawResult bool // kinds of event
	refused                          bool // a question that was answered live is listed as denied
}

func (t *claudeTurn) read(ctx context.Context) (agentReply, error) {
	s := &t.agent.claude
	for s.lines.Scan() {
		s.silence.Stop()
		var event claudeEvent
		if err := decodeLoosely(s.lines.Bytes(), &event); err != nil {
			s.lastNoise = cmp.Or(strings.TrimSpace(fmt.Sprintf("%.300s", s.lines.Bytes())), s.lastNoise)
			continue
		}
		t.cut = t.cut || event.hitLimit()
		if event.Type == "result" {
			_ = s.finish() // the event says more than the exit status does
			return t.result(&event)
		}
		if err := t.handle(&event); err != nil {
			s.stop()
			return agentReply{}, err
		}
		if s.request != nil {
			return t.reply(parseToolQuestions(s.request.Request.Input)), nil
		}
	}
	if s.lines.Err() != nil {
		s.stop()
		return agentReply{}, errLongLine
	}
	reply, exit := t.reply(t.denied), s.finish()
	switch {
	case ctx.Err() != nil:
		return reply, ctx.Err()
	case t.denied != nil:
		return reply, nil
	case exit == nil || errors.Is(exit, context.Canceled):
		return reply, fmt.Errorf("%s's stream was cut off before its result", t.agent.name)
	case s.lastNoise != "" && s.lastNoise[0] != '{':
		return reply, fmt.Errorf("%w: %s", exit, s.lastNoise)
	}
	return reply, fmt.Errorf("%w before its result", exit)
}

func (t *claudeTurn) reply(questions []agentQuestion) agentReply {
	return agentReply{text: t.text.String(), questions: questions, cut: t.cut}
}

func (t *claudeTurn) handle(event *claudeEvent) error {
	s := &t.agent.claude
	switch {
	case event.Type == "system" && event.Subtype == "init":
		t.sawInit = true
		if isSessionID(event.SessionID) {
			t.agent.session = event.SessionID
		}
	case event.Type == "system" && event.Subtype == "api_retry":
		t.display.activity(fmt.Sprintf("API error (%s); retry %d of %d", event.Error, event.Attempt, event.MaxRetries))
	case event.Type == "control_request" && event.Request.Tool == askTool &&
		len(parseToolQuestions(event.Request.Input)) > 0:
		s.request = event
	case event.Type == "control_request":
		s.respond(event, map[string]any{"behavior": "deny",
			"message": "Only reading the project is allowed. Put the result in your reply."})
	case event.Subagent != "":
	case event.Type == "stream_event" && event.Event.Delta.Text != "":
		t.streamed = true
		_, _ = io.WriteString(t.display.text, event.Event.Delta.Text)
	case event.Type == "assistant" && event.Error == "": // an error is repeated in the result
		t.sawAssistant = true
		for _, block := range slices.Concat(event.Message.Content, event.Content) {
			if err := t.handleBlock(block); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *claudeTurn) handleBlock(block claudeBlock) error {
	switch {
	case block.Type == "text":
		if !t.streamed {
			_, _ = io.WriteString(t.display.text, block.Text)
		}
		t.streamed = false
		_, _ = io.WriteString(t.display.text, "\n")
		_, err := t.text.Write([]byte(block.Text + "\n"))
		return err
	case block.Type == "tool_use" && block.Name == askTool:
		t.denied = append(t.denied, parseToolQuestions(block.Input)...)
	case block.Type == "tool_use":
		var input struct {
			Path    string `json:"file_path"`
			Pattern string
		}
		_ = decodeLoosely(block.Input, &input)
		if !strings.Contains("\n"+t.text.String(), "\n# ") {
			// Drop remarks made before a tool call, unless a result has begun.
			t.text = newAgentOutput()
		}
		t.display.activity(strings.TrimSpace(block.Name + " " + cmp.Or(input.Path, input.Pattern)))
	}
	return nil
}

func (t *claudeTurn) result(event *claudeEvent) (agentReply, error) {
	t.sawResult = true
	for _, denial := range event.Denials {
		if denial.Tool == askTool && slices.Contains(t.agent.claude.answered, denial.ID) {
			t.refused = true
		} else if denial.Tool == askTool {
			t.denied = append(t.denied, parseToolQuestions(denial.ToolInput)...)
		}
	}
	reply := t.reply(t.denied)
	interrupted := event.Subtype == "error_during_execution"
	switch {
	case interrupted && t.denied != nil:
		return reply, nil
	case event.IsError || event.Subtype != "success" && event.Subtype != "":
		return reply, fmt.Errorf("%s: %s", t.agent.name,
			cmp.Or(event.Result, strings.Join(event.Errors, "; "), event.Subtype))
	case !strings.Contains(reply.text, event.Result):
		reply.text += event.Result
	}
	if t.agent.session == "" && isSessionID(event.SessionID) {
		t.agent.session = event.SessionID
	}
	return reply, nil
}

const askTool = "AskUserQuestion"

// claudeEvent has the fields of every event that decree reads.
type claudeEvent struct {
	Type, Subtype string
	SessionID     string `json:"session_id"`
	Subagent      string `json:"parent_tool_use_id"`
	Message       struct {
		Content    claudeBlocks
		StopReason string `json:"stop_reason"`
	}
	Content claudeBlocks
	Event   struct {
		Delta struct {
			Text       string
			StopReason string `json:"stop_reason"`
		}
	}
	StopReason string `json:"stop_reason"`
	Error      string

	RequestID string `json:"request_id"`
	Request   claudeToolCall

	Result  string
	IsError bool `json:"is_error"`
	Errors  []string
	Denials []claudeToolCall `json:"permission_denials"`

	Attempt    int
	MaxRetries int `json:"max_retries"`
}

// hitLimit looks in each of the three places where a stop reason can be.
func (e *claudeEvent) hitLimit() bool {
	reason := cmp.Or(e.StopReason, e.Message.StopReason, e.Event.Delta.StopReason)
	return e.Subagent == "" && (reason == "max_tokens" || reason == "model_context_window_exceeded")
}

// claudeToolCall is a control request or a denial.
type claudeToolCall struct {
	Tool      string          `json:"tool_name"`
	ID        string          `json:"tool_use_id"`
	Input     json.RawMessage `json:"input"`
	ToolInput json.RawMessage `json:"tool_input"`
}

type claudeBlock struct {
	Type, Text, Name string
	Input            json.RawMessage
}

type claudeBlocks []claudeBlock

func (b *claudeBlocks) UnmarshalJSON(data []byte) error {
	var text string
	err := decodeOrText(data, (*[]claudeBlock)(b), &text)
	if text != "" {
		*b = claudeBlocks{{Type: "text", Text: text}}
	}
	return err
}

// parseToolQuestions reads the tool's input: a list of questions, or a single one.
func parseToolQuestions(input []byte) []agentQuestion {
	var list struct{ Questions json.RawMessage }
	var questions []agentQuestion
	var single agentQuestion
	_ = decodeLoosely(input, &list)
	_ = decodeOrText(list.Questions, &questions, &single.Question)
	if single.Question == "" {
		_ = single.UnmarshalJSON(input)
	}
	questions = slices.DeleteFunc(append(questions, single),
		func(q agentQuestion) bool { return strings.TrimSpace(q.Question) == "" })
	for i := range questions {
		questions[i].Options = slices.DeleteFunc(questions[i].Options,
			func(o agentOption) bool { return o.Label == "" })
	}
	return questions
}
