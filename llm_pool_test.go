package main

import (
	"runtime"
	"slices"
	"testing"
	"time"
)

func TestLLMPoolDoesEachUnitOnce(t *testing.T) {
	for _, threads := range []int{1, 2, 7} {
		p := new(llmPool[[]int])
		p.start(make([]llmScratch, threads))
		for n := range 300 {
			done := make([]int, n)
			p.run(n, done, func(done []int, _ *llmScratch, lo, hi int) {
				if n%50 == 0 {
					time.Sleep(2 * llmSpin) // long enough for the others to fall asleep
				}
				for i := lo; i < hi; i++ {
					done[i]++
				}
			})
			if !slices.Equal(done, slices.Repeat([]int{1}, n)) {
				t.Fatalf("%d threads: %v", threads, done)
			}
		}
		// An idle pool must go to sleep, or the test never ends.
		for int(p.sleepers.Load()) != threads-1 {
			runtime.Gosched()
		}
		p.stop()
	}
}
