// The client for OpenAI-compatible servers: Ollama, llama.cpp, LM Studio and hosted APIs.
// Every failure ends in a retry or in one line that says what to do, and never shows the key.

package main

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"
)

const apiTries = 5

// apiClient serves one request at a time.
type apiClient struct {
	retrier
	bases []*url.URL // where the API may be, likeliest first; the one that answers is kept
	key   string

	// A server on a CPU reads a prompt for minutes, and a model may think as long in
	// silence. Once the text has begun, a much shorter silence is a stall.
	firstWait, nextWait time.Duration

	limitField string   // the name under which this server takes maxTokens
	dropped    []string // those of apiOptions that this server refuses

	lastPrompt []llmMessage // the last prompt that the server counted in full
	lastCount  int
}

type apiModelInfo struct {
	id     string
	window int // 0 if the listing does not say
}

type apiReply struct {
	text                      string
	cut                       bool   // the server did not say that the reply is whole
	reason                    string // the server's reason for a cut; "" for a limit on the length
	promptTokens, replyTokens int    // 0 if unreported, as when emit ends the reply
}

// newAPIClient takes a base with or without /v1. It reports each retry through notify.
func newAPIClient(baseURL, key string, notify func(format string, args ...any)) (*apiClient, error) {
	base, err := url.Parse(strings.TrimSpace(baseURL))
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		// The address is not repeated, since it may hold a password.
		return nil, errors.New("the server's address is not an http:// or https:// URL; write it as in " +
			"--url http://localhost:11434/v1")
	}
	key = strings.TrimSpace(key)
	if strings.ContainsFunc(key, unicode.IsControl) {
		return nil, errors.New("OPENAI_API_KEY holds a line break or another control character; set it again")
	}
	base.Path = strings.TrimSuffix(strings.TrimRight(base.Path, "/"), "/chat/completions")
	bases := []*url.URL{base}
	if !strings.HasSuffix(base.Path, "/v1") {
		versioned := *base
		versioned.Path += "/v1"
		bases = []*url.URL{&versioned, base}
	}
	return &apiClient{
		retrier: retrier{tries: apiTries, longestWait: 2 * time.Minute, notify: notify, sleep: sleep},
		bases:   bases, key: key,
		firstWait: 20 * time.Minute, nextWait: 2 * time.Minute, limitField: "max_tokens",
	}, nil
}

func (c *apiClient) host() string { return c.bases[0].Host }

// models lists what the server offers, in its order.
func (c *apiClient) models(ctx context.Context) ([]apiModelInfo, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, 5*time.Minute, fmt.Errorf("%s does not answer", c.host()))
	defer cancel()
	response, err := c.send(ctx, "models", nil)
	if err != nil {
		return nil, c.explain(ctx, err)
	}
	defer response.Body.Close()
	var listing struct {
		Object string
		Data   []struct {
			ID            string
			ContextLength int `json:"context_length"` // OpenRouter
			ContextWindow int `json:"context_window"` // Groq
			MaxModelLen   int `json:"max_model_len"`  // vLLM
			Meta          struct {
				Window int `json:"n_ctx"` // llama.cpp
			}
		}
	}
	data, err := io.ReadAll(io.LimitReader(response.Body, maxTextSize))
	if err != nil {
		return nil, c.explain(ctx, err)
	}
	if err := decodeLoosely(data, &listing); err != nil || listing.Data == nil && listing.Object != "list" {
		return nil, c.explain(ctx, readAPIProblem(data))
	}
	var models []apiModelInfo
	for _, m := range listing.Data {
		if m.ID != "" {
			window := cmp.Or(m.Meta.Window, m.MaxModelLen, m.ContextLength, m.ContextWindow)
			models = append(models, apiModelInfo{id: newKeyFilter(c.key).whole(m.ID), window: max(window, 0)})
		}
	}
	return models, nil
}

// complete streams one reply. With an error, it returns the text that had arrived.
func (c *apiClient) complete(ctx context.Context, r apiRequest) (apiReply, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil) // closes the connection, which is what makes a server stop generating
	stalled := time.AfterFunc(c.firstWait, func() {
		cancel(fmt.Errorf("%s has stalled: it stopped sending, and did not finish the reply", c.host()))
	})
	defer stalled.Stop()
	response, err := c.post(ctx, r)
	if err != nil {
		return apiReply{}, c.explain(ctx, err)
	}
	defer response.Body.Close()

	stream := apiStream{emit: r.emit, hidden: newKeyFilter(c.key)}
	stream.alive = func() {
		if stream.text.Len() == 0 {
			stalled.Reset(c.firstWait)
		} else {
			stalled.Reset(c.nextWait)
		}
	}
	err = stream.read(response.Body)
	reply := stream.reply()
	if err != nil {
		return reply, c.explain(ctx, err)
	}
	switch {
	case stream.finish == "" && r.maxTokens > 0 && reply.replyTokens >= r.maxTokens: // the count is the only sign
		reply.cut = true
	case reply.cut && indexFold(lengthReasons, stream.finish) < 0:
		reply.reason = cmp.Or(c.quote(stream.finish), "none given")
	}
	return reply, c.checkPrompt(ctx, r, &stream)
}

// send returns a response with status 200. It posts fields, or gets the path when there are none.
func (c *apiClient) send(ctx context.Context, path string, fields map[string]any) (response *http.Response, err error) {
	err = c.retry(ctx, func() error {
		response, err = c.sendOnce(ctx, path, fields)
		if refusal, ok := errors.AsType[*apiRefusal](err); ok && refusal.isTemporary() {
			return temporaryError{error: c.explain(ctx, err), header: refusal.header, body: refusal.problem.raw}
		} else if isDroppedConnection(err) {
			return temporaryError{error: c.explain(ctx, err)}
		}
		return err
	})
	if refusal, ok := errors.AsType[*apiRefusal](err); ok && refusal.noSuchPath() && len(c.bases) > 1 {
		c.bases = c.bases[1:]
		return c.send(ctx, path, fields)
	} else if err == nil {
		c.bases = c.bases[:1]
	}
	return response, err
}

func (c *apiClient) sendOnce(ctx context.Context, path string, fields map[string]any) (*http.Response, error) {
	method, body := http.MethodGet, []byte(nil)
	if fields != nil {
		encoded, err := json.Marshal(fields)
		if err != nil {
			return nil, err
		}
		method, body = http.MethodPost, encoded
	}
	request, err := http.NewRequestWithContext(ctx, method, c.bases[0].JoinPath(path).String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Close = true // llama-server drops a connection that it has agreed to keep
	request.Header.Set("Content-Type", "application/json")
	if c.key != "" {
		request.Header.Set("Authorization", "Bearer "+c.key)
	}
	// Neither the key nor the prompt follows a redirect to another host, port or scheme.
	client := http.Client{CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if !sameOrigin(next.URL, request.URL) || next.Method != method || len(via) > 5 {
			return http.ErrUseLastResponse
		}
		return nil
	}}
	response, err := client.Do(request)
	if err != nil || response.StatusCode == http.StatusOK {
		return response, err
	}
	defer response.Body.Close()
	refusal := &apiRefusal{status: response.StatusCode, header: response.Header}
	data, _ := io.ReadAll(io.LimitReader(response.Body, 64<<10)) // the status says enough without it
	refusal.problem = readAPIProblem(data)
	if target, err := response.Location(); err == nil {
		refusal.problem.message = "it redirects to " + target.Scheme + "://" + target.Host + target.Path
	}
	return nil, refusal
}

func sameOrigin(a, b *url.URL) bool { return a.Scheme == b.Scheme && strings.EqualFold(a.Host, b.Host) }

// explain restates any failure for the user. All text from the server passes through here.
func (c *apiClient) explain(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if _, explained := errors.AsType[temporaryError](err); explained {
		return err
	}
	if refusal, ok := errors.AsType[*apiRefusal](err); ok {
		status := strings.TrimSpace(fmt.Sprint(refusal.status, " ", http.StatusText(refusal.status)))
		message := enclosed(": ", c.quote(refusal.problem.message), "")
		return fmt.Errorf("%s answered %s%s%s", c.host(), status, message, enclosed("; ", refusal.remedy(), ""))
	}
	if problem, ok := errors.AsType[apiProblem](err); ok {
		return fmt.Errorf("%s failed: %s%s", c.host(), c.quote(problem.message), enclosed("; ", problem.remedy(), ""))
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Errorf("the certificate of %s cannot be verified; %s", c.host(), certificateRemedy())
	}
	if network, ok := errors.AsType[*net.OpError](err); ok && network.Op == "dial" {
		return fmt.Errorf("cannot reach %s (%s); start the server, or check --url", c.host(),
			c.quote(network.Err.Error()))
	}
	if located, ok := errors.AsType[*url.Error](err); ok {
		err = located.Err // without the address, which may hold a secret
	}
	return fmt.Errorf("the connection to %s failed: %s", c.host(), c.quote(err.Error()))
}

// quote makes a server's text short, one line, and free of the key.
func (c *apiClient) quote(text string) string {
	const shortestKey = 4 // hiding a key of "x" would hide the message
	text = oneLine(text)
	if len(c.key) >= shortestKey {
		text = strings.ReplaceAll(text, c.key, hiddenKey)
	}
	return truncate(strings.TrimSuffix(fmt.Sprintf("%.400s", text), "."), 200)
}

// checkPrompt notices a prompt that the server cut to fit its window. Ollama does so in
// silence: it drops the earliest messages, then the start of the last one.
func (c *apiClient) checkPrompt(ctx context.Context, r apiRequest, s *apiStream) error {
	const smallestTemplate = 4 // a lower count is a placeholder
	if s.usage.Prompt < smallestTemplate {
		return nil
	}
	least := fewestTokens(r.messages)
	// A conversation that has grown must count for more than it did.
	sameText := func(a, b llmMessage) bool { return a.role == b.role && a.content == b.content }
	if known := len(c.lastPrompt); known > 0 && known < len(r.messages) &&
		slices.EqualFunc(c.lastPrompt, r.messages[:known], sameText) {
		least = max(least, c.lastCount+fewestTokens(r.messages[known:]))
	}
	// Some servers leave cached tokens out of the prompt's count, and others do not.
	short := s.usage.Prompt+s.usage.cached() < least
	window := 0
	if s.fromOllama {
		window = c.ollamaWindow(ctx, r.model)
	}
	switch {
	case window > 0 && (short || s.usage.Prompt+s.usage.Reply > window):
		return fmt.Errorf("%s cut the prompt to fit its window of %d tokens; restart Ollama with "+
			"OLLAMA_CONTEXT_LENGTH=%d or more, or raise the model's num_ctx",
			c.host(), window, 2*max(window, least))
	case short:
		return fmt.Errorf("%s cut the prompt: it read %d tokens of at least %d; %s", c.host(), s.usage.Prompt, least,
			raiseWindow)
	}
	c.lastPrompt = nil
	if s.usage.cached() == 0 {
		c.lastPrompt, c.lastCount = slices.Clone(r.messages), s.usage.Prompt
	}
	return nil
}

// fewestTokens is a lower bound for any tokenizer: nearly a token a word, and
// one for every few characters in scripts that are written without spaces.
func fewestTokens(messages []llmMessage) int {
	tokens := 0
	for _, m := range messages {
		text := m.content
		if _, answer, thought := strings.Cut(text, "</think>"); thought && m.role == "assistant" {
			text = answer // chat templates drop earlier thoughts
		}
		for word := range strings.FieldsFuncSeq(text,
			func(r rune) bool { return !unicode.In(r, unicode.L, unicode.M, unicode.N) && r != '\'' }) {
			letters := []rune(word)
			if unicode.In(letters[0], unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai) {
				tokens += len(letters) / 6
			}
			tokens++
		}
	}
	return tokens * 9 / 10
}

// ollamaWindow asks Ollama's own API for the window of a loaded model. It returns 0 if that fails.
func (c *apiClient) ollamaWindow(ctx context.Context, model string) int {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	response, err := c.sendOnce(ctx, "../api/ps", nil)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	var loaded struct {
		Models []struct {
			Name   string
			Window int `json:"context_length"`
		}
	}
	data, _ := io.ReadAll(io.LimitReader(response.Body, maxTextSize))
	_ = decodeLoosely(data, &loaded)
	for _, m := range loaded.Models {
		if strings.EqualFold(m.Name, model) || strings.EqualFold(m.Name, model+":latest") {
			return m.Window
		}
	}
	return 0
}

// listedWindow returns 0 unless the server lists the model's window at once.
func (c *apiClient) listedWindow(ctx context.Context, model string) int {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	once := *c
	once.tries = 1
	offered, _ := once.models(ctx)
	for _, info := range offered {
		if strings.EqualFold(info.id, model) || len(offered) == 1 {
			return info.window
		}
	}
	return 0
}
