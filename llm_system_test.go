package main

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestLLMRefusesHugeAllocation(t *testing.T) {
	_, err := llmReserve(8, func(a *llmArena) { llmCarve[kvLine](a, 1<<28, 1<<28) })
	if !strings.Contains(fmt.Sprint(err), "not enough memory") {
		t.Errorf("got %v", err)
	}
}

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

// BenchmarkLLMSlowThread slows the second of two threads, and reports a step's time over the best possible.
func BenchmarkLLMSlowThread(b *testing.B) {
	const unit = 10 * time.Microsecond
	for _, slowdown := range []int{1, 3, 8} {
		for _, units := range []int{2, 96} {
			b.Run(fmt.Sprintf("%dx/%d", slowdown, units), func(b *testing.B) {
				p := new(llmPool[int])
				p.start(make([]llmScratch, 2))
				defer p.stop()
				step := func(_ int, s *llmScratch, lo, hi int) {
					busy := time.Duration(hi-lo) * unit
					if s == &p.scratch[1] {
						busy *= time.Duration(slowdown)
					}
					for start := time.Now(); time.Since(start) < busy; {
					}
				}
				for range 50 {
					p.run(96, 0, step)
				}
				var times []time.Duration
				for b.Loop() {
					start := time.Now()
					p.run(units, 0, step)
					times = append(times, time.Since(start))
				}
				slices.Sort(times)
				best := math.Ceil(float64(units*slowdown)/float64(slowdown+1)) * float64(unit)
				b.ReportMetric(float64(times[len(times)/2])/best, "x-best")
			})
		}
	}
}
