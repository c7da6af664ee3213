// The forward pass, for a batch of tokens or for one. A token's arithmetic is the
// same in any batch and on any thread, so results depend on neither.

package main

import "math"

// llmState is the memory that a pass writes. Each buffer has a row for each token of a batch.
type llmState struct {
	x, delta                []float32 // [width]: the residual stream, and what is next added to it
	q, k, v                 []float32 // [heads or kvHeads][headDim]
	turns                   []float32 // [headDim/2] cosine and sine
	normed, attended, gated llmInput
	logits                  []float32 // [vocab]
	kv                      kvCache
}

func carveState(a *llmArena, shape *llmShape, positions int) llmState {
	queries, keys := shape.heads*shape.headDim, shape.kvHeads*shape.headDim
	rows := func(cols int) []float32 { return llmCarve[float32](a, llmBatch, cols) }
	return llmState{
		x: rows(shape.width), delta: rows(shape.width),
		q: rows(queries), k: rows(keys), v: rows(keys),
		turns:    rows(shape.headDim),
		normed:   carveInput(a, rows(shape.width), shape.width),
		attended: carveInput(a, rows(queries), queries),
		gated:    carveInput(a, rows(shape.hidden), shape.hidden),
		logits:   llmCarve[float32](a, shape.vocab),
		kv:       carveKVCache(a, shape.layers*shape.kvHeads, shape.headDim, positions),
	}
}

// An llmPass is a batch at one layer. Each step gets it by value, and writes only to the state.
type llmPass struct {
	*llmShape
	weights *llmWeights
	kernels *llmKernels
	state   *llmState

	batch    []int32
	position int // of the batch's first token
	layer    int
}

// forward puts the batch in the KV cache, and with isScored leaves in the state the logits that follow it.
// Before each layer it calls pause with the number done. If that fails it returns the number, and a pass
// that starts at that layer can go on.
func (p llmPass) forward(pool *llmPool[llmPass], isScored bool, pause func(layers int) error) (int, error) {
	if p.layer == 0 {
		pool.run(len(p.batch), p, llmPass.embed)
	}
	for ; p.layer < p.layers; p.layer++ {
		if err := pause(p.layer); err != nil {
			return p.layer, err
		}
		w := &p.weights.layers[p.layer]
		pool.run(w.q.strips()+w.k.strips()+w.v.strips(), p, llmPass.project)
		pool.run(p.kvHeads*len(p.batch), p, llmPass.place)
		if p.layer == p.layers-1 {
			// From here on, only a token that is scored has anything to contribute.
			if !isScored {
				return p.layers, nil
			}
			p = p.keepLast()
		}
		pool.run(p.kvHeads*p.queryTiles(), p, llmPass.attend)
		pool.run(len(p.batch), p, llmPass.roundAttended)
		pool.run(w.out.strips(), p, llmPass.mix)
		pool.run(len(p.batch), p, llmPass.endAttention)

		pool.run(w.gate.strips(), p, llmPass.gate)
		pool.run(len(p.batch), p, llmPass.roundGated)
		pool.run(w.down.strips(), p, llmPass.down)
		pool.run(len(p.batch), p, llmPass.endLayer)
	}
	pool.run(p.weights.output.strips(), p, llmPass.score)
	return p.layers, nil
}

// keepLast moves the last token to the front of the buffers, and returns a pass over it alone.
func (p llmPass) keepLast() llmPass {
	dropped, queries := len(p.batch)-1, p.heads*p.headDim
	copy(p.state.x, p.state.x[dropped*p.width:][:p.width])
	copy(p.state.q, p.state.q[dropped*queries:][:queries])
	p.batch, p.position = p.batch[dropped:], p.position+dropped
	return p
}

func (p llmPass) normed() llmInput   { return p.state.normed.first(len(p.batch)) }
func (p llmPass) attended() llmInput { return p.state.attended.first(len(p.batch)) }
func (p llmPass) gated() llmInput    { return p.state.gated.first(len(p.batch)) }

// The steps below do the units from lo up to hi. The units of these ones are tokens.

func (p llmPass) embed(s *llmScratch, lo, hi int) {
	for t := lo; t < hi; t++ {
		x, row := p.state.x[t*p.width:][:p.width], p.state.delta[t*p.width:][:p.width]
		p.kernels.expandRow(row, &p.weights.embedding, int(p.batch[t]), s)
		clear(x)
		p.addAndNorm(t, p.weights.embeddingScale, p.weights.layers[0].attentionNorm)
		turns := p.state.turns[t*p.headDim:]
		for i, frequency := range p.weights.frequencies {
			sin, cos := math.Sincos(float64(p.position+t) * frequency)
			turns[2*i], turns[2*i+1] = float32(cos), float32(sin)
		}
	}
}

func (p llmPass) endAttention(_ *llmScratch, lo, hi int) {
	for t := lo; t < hi; t++ {
		p.addAndNorm(t, p.weights.residualScale, p.weights.layers[p.layer].feedNorm)
	}
}

func (p llmPass) endLayer(_ *llmScratch, lo, hi int) {
	norm := p.weights.outputNorm
	if p.layer+1 < p.layers {
		norm = p.weights.layers[p.layer+1].attentionNorm
	}
	for t := lo; t < hi; t++ {
		p.addAndNorm(t, p.weights.residualScale, norm)
	}
}

// addAndNorm adds a token's delta to its stream, and makes the next matrices' input from the sum.
func (p llmPass) addAndNorm(t int, scale float32, norm []float32) {
	x := p.state.x[t*p.width:][:p.width]
	p.kernels.add(x, p.state.delta[t*p.width:][:p.width], scale)
	p.kernels.norm(p.normed().row(t), x, norm, p.epsilon)
	p.normed().round(p.kernels, t, t+1)
}

func (p llmPass) roundAttended(_ *llmScratch, lo, hi int) { p.attended().round(p.kernels, lo, hi) }
func (p llmPass) roundGated(_ *llmScratch, lo, hi int)    { p.gated().round(p.kernels, lo, hi) }

// The units of these steps are strips of a matrix.

// project numbers the strips of its three matrices in one sequence.
func (p llmPass) project(s *llmScratch, lo, hi int) {
	w := &p.weights.layers[p.layer]
	kStart, vStart := w.q.strips(), w.q.strips()+w.k.strips()
	p.kernels.multiply(p.state.q, &w.q, lo, hi, p.normed(), s)
	p.kernels.multiply(p.state.k, &w.k, lo-kStart, hi-kStart, p.normed(), s)
	p.kernels.multiply(p.state.v, &w.v, lo-vStart, hi-vStart, p.normed(), s)
}

func (p llmPass) mix(s *llmScratch, lo, hi int) {
	p.kernels.multiply(p.state.delta, &p.weights.layers[p.layer].out, lo, hi, p.attended(), s)
}

func (p llmPass) gate(s *llmScratch, lo, hi int) {
	w, in := &p.weights.layers[p.layer], p.normed()
	for ; lo < hi; lo += in.span() {
		row, strips := lo*llmStrip, min(hi-lo, in.span())
		gates, ups := s.sums[:strips*in.tokens], s.upSums[:strips*in.tokens]
		p.kernels.multiplyStrips(gates, &w.gate, row, strips, in, s)
		p.kernels.expectSums(p.state.gated.floats, p.hidden, row, in.tokens)
		p.kernels.multiplyStrips(ups, &w.up, row, strips, in, s)
		p.kernels.swiGLU(llmView[float32](gates), llmView[float32](ups))
		llmScatter(p.state.gated.floats, p.hidden, row, gates, in.tokens)
	}
}

func (p llmPass) down(s *llmScratch, lo, hi int) {
	p.kernels.multiply(p.state.delta, &p.weights.layers[p.layer].down, lo, hi, p.gated(), s)
}

func (p llmPass) score(s *llmScratch, lo, hi int) {
	p.kernels.multiply(p.state.logits, &p.weights.output, lo, hi, p.normed(), s)
}

// place finishes queries, keys and values, and stores the last two. A unit is one key head of one token.
func (p llmPass) place(s *llmScratch, lo, hi int) {
	w, group := &p.weights.layers[p.layer], p.heads/p.kvHeads
	for unit := lo; unit < hi; unit++ {
		kvHead, t := unit/len(p.batch), unit%len(p.batch)
		finish := func(all []float32, heads, head int, bias, norm []float32) []float32 {
			x := all[(t*heads+head)*p.headDim:][:p.headDim]
			if bias != nil {
				p.kernels.add(x, bias[head*p.headDim:][:p.headDim], 1)
			}
			if norm != nil {
				p.kernels.norm(x, x, norm, p.epsilon)
			}
			return x
		}
		turns := llmView[[2]float32](p.state.turns[t*p.headDim:][:p.headDim])
		for head := kvHead * group; head < (kvHead+1)*group; head++ {
			w.rotation.apply(finish(p.state.q, p.heads, head, w.qBias, w.qNorm), turns)
		}
		key := finish(p.state.k, p.kvHeads, kvHead, w.kBias, w.kNorm)
		value := finish(p.state.v, p.kvHeads, kvHead, w.vBias, nil)
		w.rotation.apply(key, turns)
		p.kernels.halves(s.key, key)
		p.kernels.halves(s.value, value)
		p.state.kv.store(p.layer*p.kvHeads+kvHead, p.position+t, s.key, s.value)
	}
}

// queryTiles is the number of tiles for each key head. The queries that share
// a key head are numbered token by token, and attend llmQueries at a time.
func (p llmPass) queryTiles() int {
	return llmRoundUp(len(p.batch)*p.heads/p.kvHeads, llmQueries) / llmQueries
}

// attend has tiles for units. The last tiles of a key head see most positions, so they go first.
func (p llmPass) attend(s *llmScratch, lo, hi int) {
	tiles := p.queryTiles()
	for unit := lo; unit < hi; unit++ {
		p.attendTile(s, unit/tiles, tiles-1-unit%tiles)
	}
}

// attendTile always computes llmQueries rows, and drops those beyond the last query.
// Scores stay F32, because those of real models overflow F16.
func (p llmPass) attendTile(s *llmScratch, kvHead, tile int) {
	kv, head := &p.state.kv, p.layer*p.kvHeads+kvHead
	group, dim := p.heads/p.kvHeads, p.headDim
	first := tile * llmQueries
	count := min(llmQueries, len(p.batch)*group-first)
	offset := func(i int) int { return ((first+i)/group*p.heads + kvHead*group + (first+i)%group) * dim }
	visible := func(i int) int { return p.position + (first+i)/group + 1 }

	clear(s.queries)
	for i := range count {
		p.kernels.add(s.queries[i*dim:][:dim], p.state.q[offset(i):][:dim], p.weights.attentionScale)
	}
	seen := visible(count - 1)
	padded := llmRoundUp(seen, kvPage)
	stride := padded | kvPage // an odd number of cache lines, so that the rows fall in different sets
	scores := s.scores[:llmQueries*stride]
	for position := 0; position < seen; position += 2 * kvPage {
		keys := kv.keyPage(head, position)
		if next := position + kvPage; next < seen {
			p.kernels.attendTwice(scores[position:], stride, s.queries, dim, keys, kv.keyPage(head, next))
		} else {
			p.kernels.attend(scores[position:], stride, s.queries, dim, keys)
		}
	}
	var totals [llmQueries]float32
	for i := range count {
		row := scores[i*stride:][:padded]
		for position := visible(i); position < padded; position++ {
			row[position] = float32(math.Inf(-1))
		}
		totals[i] = p.kernels.softmax(row)
	}
	for d := 0; d < dim; d += 2 * kvPage {
		p.kernels.attendTwice(s.queries[d:], dim, scores, stride, kv.valueColumn(head, d)[:seen],
			kv.valueColumn(head, d+kvPage)[:seen])
	}
	for i := range count {
		out := p.state.attended.floats[offset(i):][:dim]
		clear(out)
		p.kernels.add(out, s.queries[i*dim:][:dim], 1/totals[i])
	}
}

// An llmRotation says which elements of a head are turned together to mark its position.
type llmRotation uint8

const (
	llmRotateNothing    llmRotation = iota
	llmRotateNeighbours             // 2i with 2i+1
	llmRotateHalves                 // i with i+headDim/2
)

// apply turns each pair of x by the angle whose cosine and sine are given.
func (r llmRotation) apply(x []float32, turns [][2]float32) {
	if r == llmRotateNothing {
		return
	}
	step, apart := 2, 1
	if r == llmRotateHalves {
		step, apart = 1, len(x)/2
	}
	for i, turn := range turns {
		a, b := &x[i*step], &x[i*step+apart]
		*a, *b = *a*turn[0]-*b*turn[1], *a*turn[1]+*b*turn[0]
	}
}
