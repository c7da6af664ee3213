// The threads that share each step of the forward pass. Steps last microseconds,
// so a thread with nothing to do spins for a moment before it sleeps. A step ends
// when its work is done, not when every thread has shown up: a thread that has
// lost its CPU holds up the others only while it holds a piece of the work.

package main

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

const llmSpin = 200 * time.Microsecond

// An llmPool runs steps that each take one value of type Args.
type llmPool[Args any] struct {
	scratch []llmScratch // one for each thread; the caller of run has the first
	crowded bool         // there are more threads than Go runs at once
	step    func(args Args, s *llmScratch, lo, hi int)
	args    Args

	_          [64]byte
	unclaimed  atomic.Uint64 // the end of the range in the high half, its start in the low
	unfinished atomic.Int64
	_          [64]byte

	closed, faulted atomic.Bool
	sleepers        atomic.Int32
	mutex           sync.Mutex
	changed         sync.Cond
	workers         sync.WaitGroup
}

func (p *llmPool[Args]) start(scratch []llmScratch) {
	p.scratch = scratch
	p.changed.L, p.crowded = &p.mutex, len(p.scratch) > runtime.GOMAXPROCS(0)
	for i := 1; i < len(p.scratch); i++ {
		p.workers.Go(func() {
			for !p.closed.Load() {
				p.work(&p.scratch[i])
				p.await(func() bool {
					state := p.unclaimed.Load()
					return uint32(state) < uint32(state>>32) || p.closed.Load()
				})
			}
		})
	}
}

func (p *llmPool[Args]) stop() {
	p.closed.Store(true)
	p.wake()
	p.workers.Wait()
}

// run shares out n units and returns when all are done. Each call of step does the units from lo
// up to hi. It takes args rather than being a closure, because a closure would be allocated.
func (p *llmPool[Args]) run(n int, args Args, step func(args Args, s *llmScratch, lo, hi int)) {
	p.step, p.args = step, args
	p.unfinished.Store(int64(n))
	p.unclaimed.Store(uint64(n) << 32)
	if n > 1 {
		p.wake()
	}
	p.work(&p.scratch[0])
	p.await(func() bool { return p.unfinished.Load() == 0 })
}

// work takes long runs first, which read memory best, and short ones last, so that all threads end together.
func (p *llmPool[Args]) work(s *llmScratch) {
	for {
		state := p.unclaimed.Load()
		lo, end := int(uint32(state)), int(state>>32)
		if lo == end {
			return
		}
		n := max(1, (end-lo)/(2*len(p.scratch)))
		if !p.unclaimed.CompareAndSwap(state, state+uint64(n)) {
			continue
		}
		if !p.faulted.Load() && llmGuard(func() { p.step(p.args, s, lo, lo+n) }) != nil {
			p.faulted.Store(true)
		}
		if p.unfinished.Add(int64(-n)) == 0 && s != &p.scratch[0] {
			p.wake()
		}
	}
}

func (p *llmPool[Args]) await(ready func() bool) {
	for start := time.Now(); time.Since(start) < llmSpin; {
		for range 1000 {
			if ready() {
				return
			}
		}
		if p.crowded {
			runtime.Gosched()
		}
	}
	p.mutex.Lock()
	p.sleepers.Add(1)
	for !ready() {
		p.changed.Wait()
	}
	p.sleepers.Add(-1)
	p.mutex.Unlock()
}

func (p *llmPool[Args]) wake() {
	if p.sleepers.Load() > 0 {
		p.mutex.Lock()
		p.changed.Broadcast()
		p.mutex.Unlock()
	}
}
