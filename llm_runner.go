// A runner is one conversation's worth of memory and threads: it reads a prompt,
// skipping what it has seen before, and generates the reply.

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"time"
)

const (
	llmBatch      = 87 * llmTile
	llmMaxThreads = 256
	llmMaxWindow  = 1 << 24
	// llmUsefulThreads bounds the default: memory limits decoding well before this many.
	llmUsefulThreads = 16
)

type llmOptions struct {
	window   int
	threads  int    // 0 follows the CPUs and a container's limit
	cacheDir string // for the prompt cache; "" for none
}

type llmRequest struct {
	prompt    []int32
	maxTokens int // the reply also ends at the window's edge
	sampling  llmSampling
	raw       bool // mask no token; otherwise the only control tokens are those that stop
	keep      int  // if positive, consult the prompt cache, and save prompt[:keep] in it

	// allow, if set, is asked about the best candidates in order. If it allows none, the reply ends.
	allow    func(token int32, stop bool) bool
	progress func(done, total int)  // optional; counts the prompt's tokens that were not cached
	emit     func(token int32) bool // gets all but the stop token; false ends the reply ahead of this one
}

type llmResult struct {
	prompt, cached, generated int
	prefill, decode           time.Duration
	stopped                   bool // by a stop token
}

type llmRunner struct {
	*llmModel
	llmPass
	options llmOptions
	kernels *llmKernels
	arena   llmArena
	pool    llmPool
	kv      kvCache
	history []int32 // the tokens whose keys and values are in kv
	sampler llmSampler
}

func (m *llmModel) newRunner(o llmOptions) (*llmRunner, error) {
	kernels, err := llmChooseLevel(os.Getenv("DECREE_CPU"))
	if err != nil {
		return nil, err
	}
	if o.window < 1 || o.window > llmMaxWindow {
		return nil, fmt.Errorf("a window of %d tokens is out of range (1 to %d)", o.window, llmMaxWindow)
	}
	if o.threads <= 0 {
		o.threads = min(runtime.GOMAXPROCS(0), llmUsefulThreads)
	}
	r := &llmRunner{llmModel: m, options: o, kernels: kernels}
	r.pool.scratch = make([]llmScratch, min(o.threads, llmMaxThreads))
	r.carveBuffers()
	if err := r.arena.reserve(o.window, m.bytesPerToken()); err != nil {
		return nil, err
	}
	r.carveBuffers()
	r.bindSteps()
	r.pool.start()
	return r, nil
}

// bytesPerToken is the size of the matrices that every token reads.
func (m *llmModel) bytesPerToken() int64 {
	total := int64(len(m.output.data))
	for _, w := range m.layer {
		for _, matrix := range [...]ggufTensor{w.q, w.k, w.v, w.out, w.gate, w.up, w.down} {
			total += int64(len(matrix.data))
		}
	}
	return total
}

func (r *llmRunner) carveBuffers() {
	a, queries := &r.arena, r.heads*r.headDim
	rows := func(cols int) []float32 { return llmCarve[float32](a, llmBatch, cols) }
	r.x, r.delta, r.turns = rows(r.width), rows(r.width), rows(r.headDim)
	r.q, r.k, r.v = rows(queries), rows(r.kvHeads*r.headDim), rows(r.kvHeads*r.headDim)
	r.normed, r.attended, r.gated = carveInput(a, r.width), carveInput(a, queries), carveInput(a, r.hidden)
	r.logits = llmCarve[float32](a, r.vocab)
	r.history = llmCarve[int32](a, r.options.window)[:0]

	positions := llmRoundUp(r.options.window, kvPage)
	lines := func() []kvLine { return llmCarve[kvLine](a, r.layers, r.kvHeads, positions/kvPage, r.headDim) }
	r.kv = kvCache{headDim: r.headDim, positions: positions, keys: lines(), values: lines()}
	for i := range r.pool.scratch {
		r.pool.scratch[i] = carveScratch(a, max(r.width, r.hidden, queries), r.headDim, positions)
	}
}

func (r *llmRunner) close() {
	if r.arena.memory != nil {
		r.pool.stop()
		llmFree(r.arena.memory)
		r.arena.memory = nil
	}
}

func llmCommonPrefix(a, b []int32) int {
	n := 0
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}

// generate leaves the runner usable after a cancellation, with what it had read so far.
func (r *llmRunner) generate(ctx context.Context, req llmRequest) (llmResult, error) {
	result := llmResult{prompt: len(req.prompt)}
	if len(req.prompt) == 0 {
		return result, errors.New("the prompt is empty")
	}
	if len(req.prompt) > r.options.window {
		return result, fmt.Errorf("the prompt has %d tokens, and the window holds %d", len(req.prompt), r.options.window)
	}
	start := time.Now()
	err := r.prefill(ctx, req, &result)
	result.prefill = time.Since(start)
	if err == nil {
		err = r.decode(ctx, req, &result)
		result.decode = time.Since(start) - result.prefill
	}
	return result, err
}

func (r *llmRunner) prefill(ctx context.Context, req llmRequest, result *llmResult) error {
	// The last token is always computed, for its logits.
	r.history = r.history[:llmCommonPrefix(r.history, req.prompt[:len(req.prompt)-1])]
	if req.keep > 0 && r.options.cacheDir != "" {
		stored := r.restorePrompt(req.prompt)
		defer r.savePrompt(req.keep, stored) // after a cancellation too, as far as it got
	}
	result.cached = len(r.history)
	pause := func() error {
		if req.progress != nil {
			done := len(r.history) - result.cached + len(r.batch)*(r.layerIndex+1)/r.layers
			req.progress(done, len(req.prompt)-result.cached)
		}
		return ctx.Err()
	}
	for rest := req.prompt[result.cached:]; len(rest) > 0; rest = req.prompt[len(r.history):] {
		// Batches of even size: a short one at the end would unpack every weight for few tokens.
		batches := (len(rest)-1)/r.kernels.batch + 1
		n := min(len(rest), llmRoundUp((len(rest)-1)/batches+1, llmTile))
		if err := r.forward(rest[:n], n == len(rest), pause); err != nil {
			return err
		}
	}
	return nil
}

func (r *llmRunner) decode(ctx context.Context, req llmRequest, result *llmResult) error {
	r.sampler.reset(req, r.kinds)
	next, pause := make([]int32, 1), ctx.Err
	for limit := min(req.maxTokens, r.options.window-len(req.prompt)); result.generated < limit; {
		token, err := r.sampler.pick(r.logits, r.history)
		if token < 0 {
			return err
		}
		if result.stopped = r.kinds[token] == bpeStop; result.stopped {
			break
		}
		if !req.emit(token) {
			break
		}
		next[0] = token
		result.generated++
		if err := r.forward(next, true, pause); err != nil {
			return err
		}
	}
	return nil
}
