// Reading a chat completion: server-sent events, or one JSON object from a server that ignores "stream".

package main

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
)

// apiStream collects one reply.
type apiStream struct {
	emit   func(piece string) bool // may be nil
	alive  func()                  // called for each event
	hidden *keyFilter

	text       strings.Builder
	refusal    strings.Builder
	finish     string // the server's reason
	ended      bool   // the server marked the end, with or without a reason
	stopped    bool   // by emit
	usage      apiUsage
	fromOllama bool
}

type apiUsage struct {
	Prompt  int `json:"prompt_tokens"`
	Reply   int `json:"completion_tokens"`
	Details struct {
		Cached int `json:"cached_tokens"`
	} `json:"prompt_tokens_details"`
	CacheRead    int `json:"cache_read_input_tokens"` // gateways to Anthropic's models
	CacheWritten int `json:"cache_creation_input_tokens"`
}

func (u apiUsage) cached() int { return max(u.Details.Cached, u.CacheRead) + u.CacheWritten }

// apiMessage has no field for reasoning, so that reasoning is never taken for the reply.
type apiMessage struct {
	Content json.RawMessage
	Refusal string
}

// text reads content that is a string, or a list of parts.
func (m apiMessage) text() (text string) {
	var parts []struct{ Type, Text string }
	_ = decodeOrText(m.Content, &parts, &text) // content of another shape is not text
	for _, part := range parts {
		if part.Type == "text" {
			text += part.Text
		}
	}
	return text
}

// errReplyEnded stops the reading early, and is not a failure.
var errReplyEnded = errors.New("the reply has ended")

func (s *apiStream) read(body io.Reader) error {
	err := s.readEvents(body)
	s.show(s.hidden.flush())
	_, reported := errors.AsType[apiProblem](err)
	switch {
	case s.stopped:
		return nil
	case s.refusal.Len() > 0:
		return apiProblem{message: "the model refused: " + s.refusal.String()}
	case isFilterReason(s.finish):
		return apiProblem{message: "its content filter stopped the reply (" + s.finish + ")", raw: "content_filter"}
	case errors.Is(err, errReplyEnded), s.finish != "" && !reported: // a break after the finish loses only the usage
		return nil
	}
	return err
}

// isFilterReason reads "content_filter", alone or with a cause after it, and a cause that comes without it.
func isFilterReason(finish string) bool {
	causes := []string{"safety", "recitation", "blocklist", "prohibited_content", "spii", "refusal"}
	return hasPrefixFold(finish, "content_filter") || indexFold(causes, finish) >= 0
}

// handleWhole takes a body that had no events: a whole completion, an error or a web page.
func (s *apiStream) handleWhole(data []byte) error {
	if !bytes.Contains(data, []byte(`"choices"`)) {
		return readAPIProblem(data)
	}
	err := s.handle(data)
	s.ended = err == nil
	return err
}

func (s *apiStream) readEvents(input io.Reader) error {
	lines := bufio.NewScanner(input)
	lines.Buffer(nil, maxSessionSize)
	var pending, stray []byte // an event of several lines; the lines that are not part of any event
	events := 0
	for lines.Scan() {
		line := bytes.TrimPrefix(lines.Bytes(), []byte("\uFEFF"))
		field, value, _ := bytes.Cut(line, []byte(":"))
		complete := len(line) == 0
		switch string(field) {
		case "data":
			// Some servers leave out the blank line, so a line that is whole counts at once.
			complete = len(pending) == 0 && (json.Valid(value) || isDone(value))
			pending = append(append(pending, value...), '\n')
		case "error": // older llama.cpp
			return readAPIProblem(value)
		case "", "event", "id", "retry":
		default:
			stray = append(append(stray, line...), '\n')
		}
		if len(pending)+len(stray) > maxSessionSize {
			return errLongAPIReply
		}
		if complete && len(bytes.TrimSpace(pending)) > 0 {
			events++
			if err := s.handle(pending); err != nil {
				return err
			}
		}
		if complete {
			pending = pending[:0]
		}
	}
	switch {
	case errors.Is(lines.Err(), bufio.ErrTooLong):
		return errLongAPIReply
	case lines.Err() == nil && events == 0:
		return s.handleWhole(stray)
	}
	return lines.Err()
}

func isDone(data []byte) bool { return string(bytes.TrimSpace(data)) == "[DONE]" }

var errLongAPIReply = apiProblem{message: fmt.Sprintf("the reply is longer than the limit of %d MiB", maxTextSize>>20)}

// handle takes one event, or a whole completion.
func (s *apiStream) handle(data []byte) error {
	var event struct {
		Choices []struct {
			Delta, Message apiMessage
			Finish         string `json:"finish_reason"`
		}
		Usage        *apiUsage
		Error        any
		Object, Type string
		Fingerprint  string `json:"system_fingerprint"`
	}
	err := decodeLoosely(data, &event)
	switch {
	case isDone(data):
		s.ended = true
		return errReplyEnded
	case err != nil: // skipping it would leave a hole in the text
		return apiProblem{message: "part of its reply is not JSON"}
	case event.Error != nil && event.Error != "" || event.Object == "error" || event.Type == "error":
		return readAPIProblem(data)
	}
	s.fromOllama = s.fromOllama || event.Fingerprint == "fp_ollama"
	if event.Usage != nil {
		s.usage = *event.Usage
	}
	if len(event.Choices) > 0 {
		choice := event.Choices[0]
		piece := cmp.Or(choice.Delta.text(), choice.Message.text())
		refusal := choice.Delta.Refusal + choice.Message.Refusal
		if s.text.Len()+s.refusal.Len()+len(piece)+len(refusal) > maxTextSize {
			return errLongAPIReply
		}
		s.finish = cmp.Or(choice.Finish, s.finish)
		s.refusal.WriteString(refusal)
		s.show(s.hidden.add(piece))
	}
	if s.stopped {
		return errReplyEnded
	}
	s.alive()
	return nil
}

func (s *apiStream) show(piece string) {
	if piece != "" && !s.stopped {
		s.text.WriteString(piece)
		s.stopped = s.emit != nil && !s.emit(piece)
	}
}

// The finish reasons that servers give for a whole reply, and for one that reached a limit on its length.
var (
	wholeReasons  = []string{"stop", "eos", "eos_token", "end_turn", "stop_sequence", "tool_calls"}
	lengthReasons = []string{"length", "max_tokens", "max_output_tokens", "model_length"}
)

// reply includes the piece at which emit ended it.
func (s *apiStream) reply() apiReply {
	whole := s.stopped || indexFold(wholeReasons, s.finish) >= 0 || s.finish == "" && s.ended
	return apiReply{
		text: s.text.String(), cut: !whole,
		promptTokens: max(s.usage.Prompt, 0), replyTokens: max(s.usage.Reply, 0),
	}
}

const hiddenKey = "[key]"

// keyFilter hides the key in text that arrives in pieces, should a server echo it.
type keyFilter struct{ key, held string }

// newKeyFilter lets short keys pass: they are placeholders such as "ollama", which a reply may well hold.
func newKeyFilter(key string) *keyFilter {
	if len(key) < 12 {
		return &keyFilter{}
	}
	return &keyFilter{key: key}
}

// add holds back an ending that could be the start of the key.
func (f *keyFilter) add(piece string) string {
	if f.key == "" {
		return piece
	}
	text := strings.ReplaceAll(f.held+piece, f.key, hiddenKey)
	safe := max(len(text)-len(f.key), 0)
	for !strings.HasPrefix(f.key, text[safe:]) {
		safe++
	}
	f.held = text[safe:]
	return text[:safe]
}

func (f *keyFilter) flush() string {
	held := f.held
	f.held = ""
	return held
}

func (f *keyFilter) whole(text string) string { return f.add(text) + f.flush() }
