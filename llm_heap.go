// A binary heap for the tokenizer and the sampler. Unlike container/heap, it boxes nothing.

package main

type llmOrdered[T any] interface{ before(T) bool }

func llmHeapPush[T llmOrdered[T]](heap []T, item T) []T {
	heap = append(heap, item)
	i := len(heap) - 1
	for ; i > 0 && item.before(heap[(i-1)/2]); i = (i - 1) / 2 {
		heap[i] = heap[(i-1)/2]
	}
	heap[i] = item
	return heap
}

// llmHeapPop removes the first item, and leaves it just past the end of the shorter heap.
func llmHeapPop[T llmOrdered[T]](heap []T) (T, []T) {
	n := len(heap) - 1
	first, item, i := heap[0], heap[n], 0
	for child := 1; child < n; i, child = child, 2*child+1 {
		if child+1 < n && heap[child+1].before(heap[child]) {
			child++
		}
		if !heap[child].before(item) {
			break
		}
		heap[i] = heap[child]
	}
	heap[i], heap[n] = item, first
	return first, heap[:n]
}
