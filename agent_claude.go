// Claude over stream-json. A question that arrives as a control request is answered in
// the running process. Every other message starts a process that resumes the session.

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
	"sync/atomic"
	"time"
)

// claudeStream is the running process, if there is one.
type claudeStream struct {
	child     *child
	cancel    context.CancelFunc
	lines     *bufio.Scanner
	writing   sync.Mutex
	heard     atomic.Bool
	wantsEOF  atomic.Bool  // the program says nothing until its input is closed
	request   *claudeEvent // the question that it waits on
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
	s.child, s.cancel, s.lines, s.request, s.answered, s.lastNoise = c, cancel, newLineScanner(c.output), nil, nil, ""
	s.heard.Store(false)
	written := s.write(map[string]any{"type": "user", "message": map[string]string{"role": "user", "content": message}})
	// A wrapper may read all its input before it speaks. Closing the input of a Claude
	// that is merely slow costs little: its questions are then answered by resuming.
	go func() {
		if <-written; !s.wantsEOF.Load() {
			select {
			case <-c.done:
				return
			case <-time.After(patience):
			}
		}
		if !s.heard.Load() {
			s.wantsEOF.Store(true)
			c.input.Close()
		}
	}()
	return nil
}

// write does not wait, since the process may be writing too. A failure shows in its output ending.
func (s *claudeStream) write(value any) (written chan struct{}) {
	written, input := make(chan struct{}), s.child.input
	go func() {
		defer close(written)
		s.writing.Lock()
		defer s.writing.Unlock()
		encoder := json.NewEncoder(input)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(value)
	}()
	return written
}

func (s *claudeStream) respond(request *claudeEvent, decision map[string]any) {
	s.write(map[string]any{"type": "control_response", "response": map[string]any{
		"subtype": "success", "request_id": request.RequestID, "response": decision,
	}})
}

// finish lets the process save its session and leave, and returns how it ended.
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

func (a *hostedAgent) sendToClaude(ctx context.Context, message string, answers map[string]string, display agentDisplay) (agentReply, error) {
	s := &a.claude
	if request := s.request; request != nil && answers != nil {
		input := map[string]any{}
		_ = decodeLoosely(request.Request.Input, &input, nil)
		input["answers"], s.request = answers, nil
		s.answered = append(s.answered, request.Request.ID)
		s.respond(request, map[string]any{"behavior": "allow", "updatedInput": input})
		turn := claudeTurn{agent: a, display: display}
		if reply, err := turn.read(ctx); ctx.Err() != nil || !turn.refused && (turn.spoke || turn.ended && err == nil) {
			return reply, err
		}
		// The process had ended or had given up on the question, so the answers go by resuming.
	}
	s.stop()
	resuming := a.session != ""
	if err := s.start(ctx, a.command(""), message, display.stderr); err != nil {
		return agentReply{}, err
	}
	turn := claudeTurn{agent: a, display: display}
	reply, err := turn.read(ctx)
	if err != nil && ctx.Err() == nil && resuming && !turn.began {
		err = notResumed{err}
	}
	return reply, err
}

// claudeTurn reads events until Claude asks, finishes or goes away.
type claudeTurn struct {
	agent   *hostedAgent
	display agentDisplay

	text     boundedText
	denied   []agentQuestion // asked with no control request
	streamed bool            // the current block has been shown piece by piece

	began, spoke, ended bool // it sent an init event, an assistant event, a result
	refused             bool // a question that was answered live is listed as denied
}

func (t *claudeTurn) read(ctx context.Context) (agentReply, error) {
	s := &t.agent.claude
	for s.lines.Scan() {
		s.heard.Store(true)
		var event claudeEvent
		if decodeLoosely(s.lines.Bytes(), &event, nil) != nil {
			s.lastNoise = cmp.Or(strings.TrimSpace(fmt.Sprintf("%.300s", s.lines.Bytes())), s.lastNoise)
			continue
		}
		if event.Type == "result" {
			_ = s.finish() // the event says more than the exit status does
			return t.result(&event)
		}
		if err := t.handle(&event); err != nil {
			s.stop()
			return agentReply{}, err
		}
		if s.request != nil {
			return agentReply{t.text.String(), parseToolQuestions(s.request.Request.Input)}, nil
		}
	}
	if s.lines.Err() != nil {
		s.stop()
		return agentReply{}, errLongLine
	}
	reply, exit := agentReply{t.text.String(), t.denied}, s.finish()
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

func (t *claudeTurn) handle(event *claudeEvent) error {
	s := &t.agent.claude
	switch {
	case event.Type == "system" && event.Subtype == "init":
		if t.began = true; isSessionID(event.SessionID) {
			t.agent.session = event.SessionID
		}
	case event.Type == "system" && event.Subtype == "api_retry":
		t.display.activity(fmt.Sprintf("API error (%s); retry %d of %d", event.Error, event.Attempt, event.MaxRetries))
	case event.Type == "control_request" && event.Request.Tool == askTool && len(parseToolQuestions(event.Request.Input)) > 0:
		s.request = event
	case event.Type == "control_request":
		s.respond(event, map[string]any{"behavior": "deny", "message": "Only reading the project is allowed. Put the result in your reply."})
	case event.Subagent != "":
	case event.Type == "stream_event" && event.Event.Delta.Text != "":
		t.streamed = true
		_, _ = io.WriteString(t.display.text, event.Event.Delta.Text)
	case event.Type == "assistant" && event.Error == "": // an error is repeated in the result
		t.spoke = true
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
		_ = decodeLoosely(block.Input, &input, nil)
		if !strings.Contains("\n"+t.text.String(), "\n# ") { // remarks on the way go; the start of a result stays
			t.text.Reset()
		}
		t.display.activity(strings.TrimSpace(block.Name + " " + cmp.Or(input.Path, input.Pattern)))
	}
	return nil
}

func (t *claudeTurn) result(event *claudeEvent) (agentReply, error) {
	t.ended = true
	for _, denial := range event.Denials {
		if denial.Tool == askTool && slices.Contains(t.agent.claude.answered, denial.ID) {
			t.refused = true
		} else if denial.Tool == askTool {
			t.denied = append(t.denied, parseToolQuestions(denial.ToolInput)...)
		}
	}
	reply := agentReply{t.text.String(), t.denied}
	interrupted := event.Subtype == "error_during_execution"
	switch {
	case interrupted && t.denied != nil:
		return reply, nil
	case event.IsError || event.Subtype != "success" && event.Subtype != "":
		return reply, fmt.Errorf("%s: %s", t.agent.name, cmp.Or(event.Result, strings.Join(event.Errors, "; "), event.Subtype))
	case !strings.Contains(reply.text, event.Result):
		reply.text += event.Result
	}
	if t.agent.session == "" && isSessionID(event.SessionID) {
		t.agent.session = event.SessionID
	}
	return reply, nil
}
