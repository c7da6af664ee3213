// A runner is one conversation's worth of memory and threads: it reads a prompt,
// skipping what it has seen before, and generates the reply.

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"time"
)

const (
	llmBatch      = 87 * llmTile // the most tokens in a pass
	llmMaxThreads = 256
	llmMaxWindow  = 1 << 24
	// llmUsefulThreads bounds the default: memory limits decoding well before this many.
	llmUsefulThreads = 16
)

type llmOptions struct {
	window  int
	threads int // 0 follows the CPUs and a container's limit
}

type llmRequest struct {
	prompt    []int32
	maxTokens int // the reply also ends at the window's edge
	sampling  llmSampling
	raw       bool // mask no token; otherwise the only control tokens are those that stop
	isAside   bool // the conversation goes on without it, so what the runner has read of that is kept
	begun     int  // so many of the prompt's last tokens are the start of the reply, from a request that was cancelled

	progress func(done, total int) // optional; counts the prompt's tokens that were not cached
	emit     func(token int32)     // gets all but the stop token
}

type llmResult struct {
	prompt, cached, generated int
	prefill, decode           time.Duration
	stopped                   bool // by a stop token
}

// add sums the counts and the times.
func (r *llmResult) add(other llmResult) {
	r.prompt += other.prompt
	r.cached += other.cached
	r.generated += other.generated
	r.prefill += other.prefill
	r.decode += other.decode
}

type llmRunner struct {
	model   *llmModel
	window  int
	kernels *llmKernels
	memory  []byte // holds the state, the history and the threads' scratch
	state   llmState
	history []int32 // the tokens whose keys and values are in the state
	pool    llmPool[llmPass]
	sampler llmSampler

	setAside *kvBackup // the conversation, while the history is that of an aside
	broken   llmBrokenBatch
}

// llmBrokenBatch follows the history, and was cancelled after some layers. The state still holds their result.
type llmBrokenBatch struct {
	tokens []int32
	layers int
}

func newRunner(m *llmModel, o llmOptions) (*llmRunner, error) {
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
	r := &llmRunner{model: m, window: o.window, kernels: kernels}
	scratch := make([]llmScratch, min(o.threads, llmMaxThreads))
	r.memory, err = llmReserve(o.window, func(a *llmArena) {
		positions := llmRoundUp(o.window, kvPage)
		r.state = carveState(a, &m.llmShape, positions)
		r.history = llmCarve[int32](a, o.window)[:0]
		for i := range scratch {
			scratch[i] = carveScratch(a, max(m.width, m.hidden, m.heads*m.headDim), m.headDim, positions)
		}
	})
	if err != nil {
		return nil, err
	}
	r.pool.start(scratch)
	return r, nil
}

// close stops the threads and frees the memory. A second call does nothing.
func (r *llmRunner) close() {
	if r.memory != nil {
		r.pool.stop()
		llmFree(r.memory)
		r.memory = nil
	}
}

// isPortable reports whether the runner has no assembly kernels, which makes it many times slower.
func (r *llmRunner) isPortable() bool { return r.kernels.level == llmPortableLevel }

// generate leaves the runner usable after a cancellation, with what it had read so far.
func (r *llmRunner) generate(ctx context.Context, req llmRequest) (llmResult, error) {
	result := llmResult{prompt: len(req.prompt)}
	if len(req.prompt) == 0 {
		return result, errors.New("the prompt is empty")
	}
	if len(req.prompt) > r.window {
		return result, fmt.Errorf("the prompt has %d tokens, and the window holds %d", len(req.prompt), r.window)
	}
	req.maxTokens = min(req.maxTokens, r.window-len(req.prompt))
	start := time.Now()
	err := r.prefill(ctx, req, &result)
	result.prefill = time.Since(start)
	if err == nil {
		err = r.decode(ctx, req, &result)
		result.decode = time.Since(start) - result.prefill
	}
	return result, err
}

// prefill makes the prompt the history, and leaves the logits that follow it.
func (r *llmRunner) prefill(ctx context.Context, req llmRequest, result *llmResult) error {
	r.rewind(req)
	result.cached = len(r.history)
	for len(r.history) < len(req.prompt) {
		// Batches are of even size: a short one at the end would unpack every weight for few tokens.
		done, left := len(r.history), len(req.prompt)-len(r.history)
		batches := (left-1)/r.kernels.batch + 1
		n := cmp.Or(len(r.broken.tokens), min(left, llmRoundUp((left-1)/batches+1, llmTile)))
		err := r.advance(req.prompt[done:done+n], n == left, func(layers int) error {
			if req.progress != nil {
				req.progress(done-result.cached+n*layers/r.model.layers, len(req.prompt)-result.cached)
			}
			return ctx.Err()
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// rewind keeps of the work done so far all that the prompt starts with.
func (r *llmRunner) rewind(req llmRequest) {
	shared := func(history []int32) int { // the last token is always computed, for its logits
		return llmCommonPrefix(history, req.prompt[:len(req.prompt)-1])
	}
	switch {
	case req.isAside && r.setAside == nil:
		r.setAside = &kvBackup{history: slices.Clone(r.history), pages: map[int][]kvLine{}}
	case !req.isAside && r.setAside != nil:
		if shared(r.setAside.history) > shared(r.history) {
			r.setAside.restore(&r.state.kv)
			r.history, r.broken = append(r.history[:0], r.setAside.history...), llmBrokenBatch{}
		}
		r.setAside = nil
	}
	kept := shared(r.history)
	if kept < len(r.history) || llmCommonPrefix(r.broken.tokens, req.prompt[kept:]) < len(r.broken.tokens) {
		r.broken = llmBrokenBatch{}
	}
	r.history = r.history[:kept]
}

func (r *llmRunner) decode(ctx context.Context, req llmRequest, result *llmResult) error {
	r.sampler.reset(req, r.model.kinds)
	pause := func(int) error { return ctx.Err() }
	for result.generated < req.maxTokens {
		token, err := r.sampler.pick(r.state.logits, r.history)
		if err != nil {
			return err
		}
		result.stopped = r.model.kinds[token] == bpeStop
		if result.stopped {
			break
		}
		req.emit(token)
		result.generated++
		if err := r.advance(append(r.history[len(r.history):], token), true, pause); err != nil {
			return err
		}
	}
	return nil
}

// advance computes a batch of tokens, and adds them to the history. If there is a broken batch, this is it.
func (r *llmRunner) advance(batch []int32, isScored bool, pause func(layers int) error) error {
	pass := llmPass{
		llmShape: &r.model.llmShape, weights: &r.model.weights, kernels: r.kernels, state: &r.state,
		batch: batch, position: len(r.history), layer: r.broken.layers,
	}
	if r.setAside != nil {
		r.setAside.save(&r.state.kv, pass.position, pass.position+len(batch))
	}
	if layers, err := pass.forward(&r.pool, isScored, pause); err != nil {
		r.broken = llmBrokenBatch{tokens: slices.Clone(batch), layers: layers}
		return err
	}
	r.history, r.broken = append(r.history, batch...), llmBrokenBatch{}
	return nil
}

func llmCommonPrefix(a, b []int32) int {
	n := 0
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}
