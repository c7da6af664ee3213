// The keys and values of the tokens read so far.

package main

const kvPage = 16 // positions

// A kvLine holds one dimension of the keys at 16 positions, or 16 dimensions of one value, in F16.
type kvLine [kvPage]uint16

// A kvCache is laid out so that both products of attention are the same kernel over consecutive lines.
// Its heads are the key heads of all layers.
type kvCache struct {
	headDim   int
	positions int      // whole pages
	keys      []kvLine // [heads][positions/kvPage][headDim]
	values    []kvLine // [heads][headDim/kvPage][positions]
}

func carveKVCache(a *llmArena, heads, headDim, positions int) kvCache {
	return kvCache{
		headDim: headDim, positions: positions,
		keys:   llmCarve[kvLine](a, heads, positions/kvPage, headDim),
		values: llmCarve[kvLine](a, heads, headDim/kvPage, positions),
	}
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
