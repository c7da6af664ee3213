// The KV cache and attention over it. Keys and values are F16, laid out so that
// both products of attention are the same kernel over consecutive lines.
// Scores stay F32: those of real models overflow F16.

package main

import "math"

const kvPage = 16

// A kvLine holds one dimension of the keys at 16 positions, or 16 dimensions of one value.
type kvLine [kvPage]uint16

type kvCache struct {
	headDim, positions int      // positions is whole pages
	keys               []kvLine // [layers*kvHeads][positions/kvPage][headDim]
	values             []kvLine // [layers*kvHeads][headDim/kvPage][positions]
}

// keyPage returns the keys of the page that starts at position.
func (c *kvCache) keyPage(head, position int) []kvLine {
	return c.keys[(head*c.positions+position)/kvPage*c.headDim:][:c.headDim]
}

// valueColumn returns, for every position, the 16 dimensions that start at dim.
func (c *kvCache) valueColumn(head, dim int) []kvLine {
	return c.values[(head*c.headDim+dim)/kvPage*c.positions:][:c.positions]
}

func (c *kvCache) store(head, position int, key, value []float32) {
	page := c.keyPage(head, position-position%kvPage)
	for dim := 0; dim < c.headDim; dim += kvPage {
		line := &c.valueColumn(head, dim)[position]
		for i := range line {
			page[dim+i][position%kvPage], line[i] = halfFromFloat(key[dim+i]), halfFromFloat(value[dim+i])
		}
	}
}

// queryTiles is the number of tiles for each key head. The queries that share
// a key head are numbered token by token, and attend llmQueries at a time.
func (r *llmRunner) queryTiles() int {
	return llmRoundUp(r.tokens*r.heads/r.kvHeads, llmQueries) / llmQueries
}

// attend does one tile. Queries beyond the last are litter, and their results are dropped.
func (r *llmRunner) attend(s *llmScratch, kvHead, tile int) {
	group, dim, head := r.heads/r.kvHeads, r.headDim, r.layerIndex*r.kvHeads+kvHead
	first := tile * llmQueries
	count := min(llmQueries, r.tokens*group-first)
	offset := func(i int) int { return ((first+i)/group*r.heads + kvHead*group + (first+i)%group) * dim }
	visible := func(i int) int { return r.position + (first+i)/group + 1 }

	scale := float32(1 / math.Sqrt(float64(dim)))
	for i := range count {
		for d, v := range r.q[offset(i):][:dim] {
			s.queries[i*dim+d] = v * scale
		}
	}
	seen := visible(count - 1)
	padded := llmRoundUp(seen, kvPage)
	stride := padded | kvPage // an odd number of cache lines, so that the rows fall in different sets
	scores := s.scores[:llmQueries*stride]
	for position := 0; position < seen; position += kvPage {
		r.kernels.attend(scores[position:], stride, s.queries, dim, r.kv.keyPage(head, position))
	}
	var totals [llmQueries]float32
	for i := range count {
		row := scores[i*stride:][:padded]
		for position := visible(i); position < padded; position++ {
			row[position] = float32(math.Inf(-1))
		}
		totals[i] = r.kernels.softmax(row)
	}
	for d := 0; d < dim; d += kvPage {
		r.kernels.attend(s.queries[d:], dim, scores, stride, r.kv.valueColumn(head, d)[:seen])
	}
	for i := range count {
		out, share := r.attended.floats[offset(i):][:dim], 1/totals[i]
		for d, v := range s.queries[i*dim:][:dim] {
			out[d] = v * share
		}
	}
	clear(s.queries[count*dim:]) // litter fed back would grow without bound
}
