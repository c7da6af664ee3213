package main

import "testing"

func TestLLMCacheKeepsEveryDimensionOfEveryPosition(t *testing.T) {
	const heads, headDim, positions = 2, 2 * kvPage, 3 * kvPage
	const lines = heads * headDim * positions / kvPage
	c := kvCache{heads: heads, headDim: headDim, positions: positions,
		keys: make([]kvLine, lines), values: make([]kvLine, lines)}
	// No two numbers are the same, and none is the zero of an empty cache.
	vectors := func(head, position int) (key, value []uint16) {
		for dim := range headDim {
			place := uint16((head*positions+position)*headDim + dim)
			key, value = append(key, 2*place+1), append(value, 2*place+2)
		}
		return key, value
	}
	for head := range heads {
		for position := range positions {
			key, value := vectors(head, position)
			c.store(head, position, key, value)
		}
	}
	for head := range heads {
		for position := range positions {
			key, value := vectors(head, position)
			page := c.keyPage(head, position-position%kvPage)
			for dim := range headDim {
				gotKey := page[dim][position%kvPage]
				gotValue := c.valueColumn(head, dim-dim%kvPage)[position][dim%kvPage]
				if gotKey != key[dim] || gotValue != value[dim] {
					t.Fatalf("head %d, position %d, dimension %d holds %d and %d, not %d and %d",
						head, position, dim, gotKey, gotValue, key[dim], value[dim])
				}
			}
		}
	}
}
