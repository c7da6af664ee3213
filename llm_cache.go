// The keys and values of the tokens read so far.

package main

const kvPage = 16 // positions

// A kvLine holds one dimension of the keys at 16 positions, or 16 dimensions of one value, in F16.
type kvLine [kvPage]uint16

// A kvCache is laid out so that both products of attention are the same kernel over consecutive lines.
// Its heads are the key heads of all layers.
type kvCache struct {
	heads     int
	headDim   int
	positions int      // whole pages
	keys      []kvLine // [heads][positions/kvPage][headDim]
	values    []kvLine // [heads][headDim/kvPage][positions]
}

func carveKVCache(a *llmArena, heads, headDim, positions int) kvCache {
	return kvCache{
		heads: heads, headDim: headDim, positions: positions,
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

func (c *kvCache) store(head, position int, key, value []uint16) {
	page, lane := c.keyPage(head, position-position%kvPage), uint(position)%kvPage
	for dim, half := range key {
		page[dim][lane] = half
	}
	for dim := 0; dim < c.headDim; dim += kvPage {
		c.valueColumn(head, dim)[position] = kvLine(value[dim:])
	}
}

// eachRun visits the lines of the page that starts at position, in runs that lie together.
func (c *kvCache) eachRun(position int, visit func(lines []kvLine)) {
	for head := range c.heads {
		visit(c.keyPage(head, position))
		for dim := 0; dim < c.headDim; dim += kvPage {
			visit(c.valueColumn(head, dim)[position:][:kvPage])
		}
	}
}

// A kvBackup keeps a conversation while something else uses the cache. It copies only the pages that get overwritten.
type kvBackup struct {
	history []int32
	pages   map[int][]kvLine // by their first position
}

// save is called before the positions from lo up to hi are written.
func (b *kvBackup) save(c *kvCache, lo, hi int) {
	for position := lo - lo%kvPage; position < min(hi, len(b.history)); position += kvPage {
		if b.pages[position] != nil {
			continue
		}
		saved := make([]kvLine, 0, 2*c.heads*c.headDim)
		c.eachRun(position, func(lines []kvLine) { saved = append(saved, lines...) })
		b.pages[position] = saved
	}
}

func (b *kvBackup) restore(c *kvCache) {
	for position, saved := range b.pages {
		c.eachRun(position, func(lines []kvLine) { saved = saved[copy(lines, saved):] })
	}
}
