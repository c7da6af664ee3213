// A request for a chat completion, and how it is made plainer for a server that refuses a part of it.

package main

import (
	"context"
	"errors"
	"math"
	"net/http"
	"slices"
	"strings"
)

// apiRequest is sent without the fields that are not set, since some models refuse them.
type apiRequest struct {
	model       string
	messages    []llmMessage
	temperature *float32
	seed        *uint64
	maxTokens   int
	noThinking  bool
	emit        func(piece string) bool // gets the text as it arrives; false ends the reply
}

// apiOptions are the fields that a request can do without, and the system role. The least missed come first.
var apiOptions = []string{
	"chat_template_kwargs", "reasoning_effort", "stream_options", "seed", "temperature",
	"max_tokens", "max_completion_tokens", "system", "stream",
}

// fields is the body of a request that leaves out some options.
func (c *apiClient) fields(r apiRequest, without []string) map[string]any {
	fields := map[string]any{"model": r.model, "stream": true}
	if !slices.Contains(without, "stream") {
		fields["stream_options"] = map[string]bool{"include_usage": true}
	}
	if r.temperature != nil {
		fields["temperature"] = *r.temperature
	}
	if r.seed != nil {
		fields["seed"] = *r.seed & math.MaxInt64 // servers read it as signed
	}
	if r.maxTokens > 0 {
		fields[c.limitField] = r.maxTokens
	}
	if r.noThinking { // Ollama reads only the first, and llama-server only the second
		fields["reasoning_effort"] = "none"
		fields["chat_template_kwargs"] = map[string]bool{"enable_thinking": false}
	}
	messages := make([]map[string]string, len(r.messages))
	for i, m := range r.messages {
		messages[i] = map[string]string{"role": m.role, "content": m.content}
	}
	if slices.Contains(without, "system") && pinnedCount(r.messages) > 0 {
		messages[0]["role"] = "user"
		if len(messages) > 1 && messages[1]["role"] == "user" { // templates want the roles to alternate
			messages[1]["content"] = messages[0]["content"] + "\n\n" + messages[1]["content"]
			messages = messages[1:]
		}
	}
	fields["messages"] = messages
	for _, option := range without {
		delete(fields, option)
	}
	return fields
}

const chatPath = "chat/completions"

// post sends a request without the options that the server refuses, and remembers those.
// If no plainer request succeeds, the error is the first refusal.
func (c *apiClient) post(ctx context.Context, r apiRequest) (*http.Response, error) {
	response, err := c.send(ctx, chatPath, c.fields(r, c.dropped))
	first := optionRefusal(err)
	if first == nil {
		return response, err
	}
	response, without, err := c.postPlainer(ctx, r, c.dropped, first)
	switch {
	case optionRefusal(err) != nil:
		return nil, first
	case err == nil && len(without) > len(c.dropped):
		names := strings.Replace(strings.Join(without[len(c.dropped):], ", "), "system", "the system role", 1)
		c.notify("decree: going on without %s, since %s said: %s", names, c.host(), c.quote(first.problem.message))
		c.dropped = without
	}
	return response, err
}

func optionRefusal(err error) *apiRefusal {
	if refusal, ok := errors.AsType[*apiRefusal](err); ok && refusal.mayBeAboutAnOption() {
		return refusal
	}
	return nil
}

// postPlainer leaves out each option in turn, and then all of them. Where that changes the refusal,
// the server has passed one objection and come to another, so the option stays out.
func (c *apiClient) postPlainer(
	ctx context.Context, r apiRequest, dropped []string, refusal *apiRefusal,
) (response *http.Response, without []string, err error) {
	var trials [][]string
	if r.maxTokens > 0 && c.limitField == "max_tokens" && refusal.problem.mentions("max_completion_tokens") {
		c.limitField = "max_completion_tokens"
		trials = [][]string{nil} // the new name may be all that it takes
	}
	for _, trial := range append(trials, c.trials(r, dropped, refusal.problem)...) {
		without = slices.Concat(dropped, trial)
		response, err = c.send(ctx, chatPath, c.fields(r, without))
		next := optionRefusal(err)
		if next == nil {
			return response, without, err
		}
		if next.problem.message != refusal.problem.message {
			return c.postPlainer(ctx, r, without, next)
		}
	}
	return nil, nil, refusal
}

// trials lists what to leave out next. The words of a refusal only choose what is tried first.
func (c *apiClient) trials(r apiRequest, dropped []string, problem apiProblem) [][]string {
	var named, others []string
	fields := c.fields(r, dropped)
	for _, option := range apiOptions {
		hasRole := option == "system" && pinnedCount(r.messages) > 0 && !slices.Contains(dropped, option)
		switch {
		case fields[option] == nil && !hasRole:
		case problem.mentions(option):
			named = append(named, option)
		default:
			others = append(others, option)
		}
	}
	all := append(named, others...)
	trials := slices.Collect(slices.Chunk(all, 1))
	if len(all) > 1 {
		trials = append(trials, all)
	}
	return trials
}
