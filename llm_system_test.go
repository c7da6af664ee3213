package main

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"
)

func TestLLMMemoryLimit(t *testing.T) {
	const machine = "MemTotal:  3 kB\nMemFree: 1 kB\nSwapTotal: 1 kB\n"
	for want, files := range map[int64]map[string]string{
		math.MaxInt64: {},
		4096:          {"proc/meminfo": machine, "proc/self/cgroup": "0::/\n", "sys/fs/cgroup/memory.max": "max\n"},
		100:           {"proc/meminfo": machine, "proc/self/cgroup": "0::/a/b\n", "sys/fs/cgroup/a/memory.max": "100\n", "sys/fs/cgroup/a/b/memory.max": "200\n"},
		300:           {"proc/self/cgroup": "5:cpu:/x\n4:memory:/docker/x\n", "sys/fs/cgroup/memory/memory.limit_in_bytes": "300\n"},
	} {
		root := fstest.MapFS{}
		for name, text := range files {
			root[name] = &fstest.MapFile{Data: []byte(text)}
		}
		if got := llmMemoryLimit(root); got != want {
			t.Errorf("got %d, want %d", got, want)
		}
	}
}

func TestLLMRefusesHugeAllocation(t *testing.T) {
	_, err := llmReserve(8, 0, func(a *llmArena) { llmCarve[kvLine](a, 1<<28, 1<<28) })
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

func TestLLMPoolSparesSlowThreads(t *testing.T) {
	p := &llmPool[int]{threads: make([]llmThread, 4)}
	pieces := func(left uint64, done ...int) (sizes []int) {
		for range 100 {
			for i := range done {
				p.threads[i].done = done[i]
			}
			p.updatePaces(100)
		}
		for i := range done {
			sizes = append(sizes, p.piece(i, left<<32))
		}
		return sizes
	}
	if got := pieces(800, 10, 40, 40, 10); got[0] != got[3] || got[3] < 1 || 2*got[3] > got[1] {
		t.Errorf("with the first and last threads slow, the first pieces are %v", got)
	}
	if got := pieces(3, 10, 40, 40, 10); !slices.Equal(got, []int{1, 1, 1, 0}) {
		t.Errorf("the last pieces are %v", got)
	}
	if got := pieces(800, 25, 25, 25, 25); slices.Min(got) < 95 {
		t.Errorf("after they recover, the first pieces are %v", got)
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
					if s == &p.threads[1].scratch {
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
