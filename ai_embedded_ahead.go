// Work that the embedded model does while the user reads or types. It changes when words come, and never which:
// a token's arithmetic is the same in any batch, and a reply that was stopped goes on with the same random numbers.

package main

import (
	"context"
	"slices"
	"sync"
)

// forecast is what a model is likely to be asked next.
type forecast struct {
	opening []llmMessage // the next prompt as far as it is known, so its last message is only the start of one
	asides  []completion // in the order in which they will be wanted
}

// A headStart is a request and its reply so far. Stopping it loses nothing.
type headStart struct {
	request llmRequest
	tokens  []int32
	spent   llmResult
	isDone  bool
}

func (h *headStart) goOn(ctx context.Context, runner *llmRunner) error {
	if h.isDone {
		return nil
	}
	run := h.request
	run.prompt, run.begun = slices.Concat(run.prompt, h.tokens), len(h.tokens)
	run.maxTokens -= run.begun
	run.emit = func(token int32) { h.tokens = append(h.tokens, token) }
	result, err := runner.generate(ctx, run)
	if h.spent.prompt == 0 {
		h.spent.prompt, h.spent.cached = result.prompt, result.cached
	}
	h.spent.add(llmResult{generated: result.generated, prefill: result.prefill, decode: result.decode})
	h.spent.stopped, h.isDone = result.stopped, err == nil
	return err
}

// workAhead owns the runner from start until stop.
type workAhead struct {
	queue  []*headStart
	cancel context.CancelFunc
	worker sync.WaitGroup
}

// stop returns within one layer of the model.
func (w *workAhead) stop() {
	if w.cancel != nil {
		w.cancel()
	}
	w.worker.Wait()
}

// find returns what has been done for a request, which may be nothing. Call stop first.
func (w *workAhead) find(request llmRequest) *headStart {
	for _, h := range w.queue {
		if h.request.maxTokens == request.maxTokens && slices.Equal(h.request.prompt, request.prompt) {
			return h
		}
	}
	return &headStart{request: request}
}

// start replaces the queue, and keeps what was done for the requests that stay in it.
func (w *workAhead) start(ctx context.Context, runner *llmRunner, requests []llmRequest) {
	w.stop()
	var queue []*headStart
	for _, request := range requests {
		queue = append(queue, w.find(request))
	}
	w.queue = queue
	ctx, w.cancel = context.WithCancel(ctx)
	w.worker.Go(func() {
		for _, h := range queue {
			if h.goOn(ctx, runner) != nil {
				return // a fault comes up again, and is reported, when the reply is asked for
			}
		}
	})
}

// anticipate returns at once. The model works on the forecast until it is asked for anything.
func (m *embeddedModel) anticipate(f forecast) {
	var requests []llmRequest
	if f.opening != nil {
		requests = append(requests, llmRequest{prompt: m.openingTokens(f.opening)})
	}
	for _, aside := range f.asides {
		requests = append(requests, m.requestFor(aside))
	}
	m.ahead.start(m.console.ctx, m.runner, requests)
}

// openingTokens returns the tokens that a prompt starts with, however its last message goes on.
func (m *embeddedModel) openingTokens(messages []llmMessage) []int32 {
	goingOn := func(text string) []int32 {
		longer := slices.Clone(messages)
		longer[len(longer)-1].content += text
		return m.promptOf(longer)
	}
	one, other := goingOn("A"), goingOn("b")
	return one[:llmCommonPrefix(one, other)]
}

// usesPauses is for the embedded model alone: a server may charge for a request, and gets none ahead of need.
func (t *chat) usesPauses() bool {
	_, isEmbedded := t.model.(*embeddedModel)
	return isEmbedded && t.console.interactive()
}

// anticipate leaves out what would not fit the window as it is.
func (t *chat) anticipate(f forecast) {
	if !t.usesPauses() {
		return
	}
	m := t.model.(*embeddedModel)
	fitting := forecast{}
	if f.opening != nil && t.calculateContextUsage(f.opening, t.dropped) <= t.room() {
		fitting.opening = withoutFirst(t.dropped, f.opening)
	}
	for _, aside := range f.asides {
		if m.count(aside.messages) <= t.room() {
			aside.limit = min(aside.limit, t.reserve())
			fitting.asides = append(fitting.asides, aside)
		}
	}
	m.anticipate(fitting)
}

// awaitingUser is a conversation up to the first word of the user's next message.
func awaitingUser(messages []llmMessage) []llmMessage {
	return slices.Concat(messages, []llmMessage{{role: "user"}})
}
