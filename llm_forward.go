// The forward pass, for a batch of tokens or for one. A token's arithmetic is the
// same in any batch and on any thread, so results depend on neither.

package main

import "math"

// llmPass is the state of the batch in hand. Buffers have a row for each token.
type llmPass struct {
	batch            []int32
	tokens, position int // how many are still being computed, and where the first stands
	layerIndex       int
	weights          *llmLayer
	nextNorm         []float32

	x, delta                []float32 // [width]: the residual stream, and what is next added to it
	q, k, v                 []float32
	turns                   []float32 // [headDim/2] cosine and sine
	normed, attended, gated llmInput
	logits                  []float32 // [vocab], of the last token only

	// Bound once, because making a method value allocates.
	step struct{ embed, project, place, attend, roundAttended, mix, addAndNorm, gate, roundGated, down, score llmTask }
}

func (r *llmRunner) bindSteps() {
	each := func(f func(s *llmScratch, i int)) llmTask {
		return func(s *llmScratch, lo, hi int) {
			for i := lo; i < hi; i++ {
				f(s, i)
			}
		}
	}
	k := r.kernels
	r.step.embed = each(r.embed)
	r.step.project = func(s *llmScratch, lo, hi int) {
		w := r.weights
		kStart, vStart := w.q.strips(), w.q.strips()+w.k.strips()
		k.multiply(r.q, &w.q, lo, hi, &r.normed, s)
		k.multiply(r.k, &w.k, lo-kStart, hi-kStart, &r.normed, s)
		k.multiply(r.v, &w.v, lo-vStart, hi-vStart, &r.normed, s)
	}
	r.step.place = each(func(_ *llmScratch, i int) { r.place(i/r.tokens, i%r.tokens) })
	r.step.attend = each(func(s *llmScratch, i int) {
		tiles := r.queryTiles()
		r.attend(s, i/tiles, tiles-1-i%tiles) // the longest first
	})
	r.step.roundAttended = each(func(_ *llmScratch, t int) { r.attended.round(k, t) })
	r.step.mix = func(s *llmScratch, lo, hi int) { k.multiply(r.delta, &r.weights.out, lo, hi, &r.attended, s) }
	r.step.addAndNorm = each(func(_ *llmScratch, t int) {
		k.add(r.x[t*r.width:][:r.width], r.delta[t*r.width:][:r.width])
		r.normalize(t)
	})
	r.step.gate = r.gate
	r.step.roundGated = each(func(_ *llmScratch, t int) { r.gated.round(k, t) })
	r.step.down = func(s *llmScratch, lo, hi int) { k.multiply(r.delta, &r.weights.down, lo, hi, &r.gated, s) }
	r.step.score = func(s *llmScratch, lo, hi int) { k.multiply(r.logits, &r.output, lo, hi, &r.normed, s) }
}

func (r *llmRunner) setTokens(n int) {
	r.tokens, r.normed.tokens, r.attended.tokens, r.gated.tokens = n, n, n, n
}

// forward appends a batch to the history and, if asked, scores the token after it.
// It calls pause after each layer, and abandons the batch if that fails.
func (r *llmRunner) forward(batch []int32, wantLogits bool, pause func() error) error {
	run := r.pool.run
	r.batch, r.position, r.nextNorm = batch, len(r.history), r.layer[0].attentionNorm
	r.setTokens(len(batch))
	run(r.tokens, r.step.embed)
	for i := range r.layer {
		w, last := &r.layer[i], i == r.layers-1
		r.layerIndex, r.weights = i, w
		run(w.q.strips()+w.k.strips()+w.v.strips(), r.step.project)
		run(r.kvHeads*r.tokens, r.step.place)
		if last && !wantLogits {
			break
		} else if last {
			r.dropAllButLast()
		}
		run(r.kvHeads*r.queryTiles(), r.step.attend)
		run(r.tokens, r.step.roundAttended)
		run(w.out.strips(), r.step.mix)
		r.nextNorm = w.feedNorm
		run(r.tokens, r.step.addAndNorm)

		run(w.gate.strips(), r.step.gate)
		run(r.tokens, r.step.roundGated)
		run(w.down.strips(), r.step.down)
		if r.nextNorm = r.outputNorm; !last {
			r.nextNorm = r.layer[i+1].attentionNorm
		}
		run(r.tokens, r.step.addAndNorm)
		if err := pause(); err != nil {
			return err
		}
	}
	if wantLogits {
		run(r.output.strips(), r.step.score)
	}
	if r.pool.faulted.Load() {
		return errLLMFileChanged
	}
	r.history = append(r.history, batch...)
	return nil
}

// dropAllButLast is for the last layer, where other tokens have only to leave their keys and values.
func (r *llmRunner) dropAllButLast() {
	t, queries := r.tokens-1, r.heads*r.headDim
	copy(r.x, r.x[t*r.width:][:r.width])
	copy(r.q, r.q[t*queries:][:queries])
	r.position += t
	r.setTokens(1)
}

func (r *llmRunner) embed(s *llmScratch, t int) {
	r.kernels.expandRow(r.x[t*r.width:][:r.width], &r.embedding, int(r.batch[t]), s)
	r.normalize(t)
	turns := r.turns[t*r.headDim:]
	for i, frequency := range r.frequencies {
		sin, cos := math.Sincos(float64(r.position+t) * frequency)
		turns[2*i], turns[2*i+1] = float32(cos), float32(sin)
	}
}

func (r *llmRunner) normalize(t int) {
	r.kernels.norm(r.normed.row(t), r.x[t*r.width:][:r.width], r.nextNorm, r.epsilon)
	r.normed.round(r.kernels, t)
}

// place finishes one key head of token t, with its queries, and stores it in the cache.
func (r *llmRunner) place(kvHead, t int) {
	w, group := r.weights, r.heads/r.kvHeads
	finish := func(all []float32, heads, head int, bias, norm []float32) []float32 {
		x := all[(t*heads+head)*r.headDim:][:r.headDim]
		if bias != nil {
			r.kernels.add(x, bias[head*r.headDim:][:r.headDim])
		}
		if norm != nil {
			r.kernels.norm(x, x, norm, r.epsilon)
		}
		return x
	}
	for head := kvHead * group; head < (kvHead+1)*group; head++ {
		r.rotate(finish(r.q, r.heads, head, w.qBias, w.qNorm), t)
	}
	key := finish(r.k, r.kvHeads, kvHead, w.kBias, w.kNorm)
	r.rotate(key, t)
	r.kv.store(r.layerIndex*r.kvHeads+kvHead, r.position+t, key, finish(r.v, r.kvHeads, kvHead, w.vBias, nil))
}

func (r *llmRunner) rotate(x []float32, t int) {
	step, apart := 2, 1
	if r.rotateHalves {
		step, apart = 1, len(x)/2
	}
	for i, turn := range llmView[[2]float32](r.turns[t*r.headDim:][:r.headDim]) {
		a, b := &x[i*step], &x[i*step+apart]
		*a, *b = *a*turn[0]-*b*turn[1], *a*turn[1]+*b*turn[0]
	}
}

func (r *llmRunner) gate(s *llmScratch, lo, hi int) {
	for ; lo < hi; lo += r.normed.span() {
		row, strips := lo*llmStrip, min(hi-lo, r.normed.span())
		gates, ups := s.sums[:strips*r.tokens], s.upSums[:strips*r.tokens]
		r.kernels.multiplyStrips(gates, &r.weights.gate, row, strips, &r.normed, s)
		r.kernels.multiplyStrips(ups, &r.weights.up, row, strips, &r.normed, s)
		r.kernels.swiGLU(llmView[float32](gates), llmView[float32](ups))
		llmScatter(r.gated.floats, r.hidden, row, gates, r.tokens)
	}
}
