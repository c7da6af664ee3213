// What the engine takes from the system: memory, and then threads.
//
// Large buffers come from the system and not from Go's heap: when memory is short, that gives
// an error where make would crash. Pages cost nothing until they are touched.

package main

import (
	"fmt"
	"math"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"
)

// llmHeadroom is the address space that must be left for Go's heap, which grows 64 MiB at a time.
const llmHeadroom = 160 << 20

func llmNoMemory(what string, bytes int64) error {
	return fmt.Errorf("not enough memory for %s (%d MiB)", what, (bytes-1)>>20+1)
}

// llmView reinterprets a slice of plain numbers. Like GGUF, every supported CPU is little-endian.
func llmView[To, From any](s []From) []To {
	var to To
	var from From
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(s))),
		uintptr(len(s))*unsafe.Sizeof(from)/unsafe.Sizeof(to))
}

// An llmArena hands out pieces of one allocation. With no memory it only adds up their sizes.
type llmArena struct {
	memory []byte
	size   int64
}

func llmCarve[T any](a *llmArena, counts ...int) []T {
	var element T
	size := int64(unsafe.Sizeof(element))
	for _, n := range counts {
		size *= int64(n)
	}
	start := a.size
	a.size += (size + 63) &^ 63 // whole cache lines
	if a.memory == nil {
		return nil
	}
	return llmView[T](a.memory[start : start+size])
}

// llmReserve calls carve twice: to add up the sizes, and then with that much memory, which it returns.
func llmReserve(window int, carve func(*llmArena)) ([]byte, error) {
	var plan llmArena
	carve(&plan)
	refusal := llmNoMemory(fmt.Sprintf("a window of %d tokens", window), plan.size)
	if plan.size > math.MaxInt {
		return nil, refusal
	}
	memory, err := llmAllocate(int(plan.size))
	if err != nil {
		return nil, refusal
	}
	probe, err := llmAllocate(llmHeadroom)
	if err != nil {
		llmFree(memory)
		return nil, refusal
	}
	llmFree(probe)
	carve(&llmArena{memory: memory})
	return memory, nil
}

const llmSpin = 200 * time.Microsecond

// An llmPool shares each step of the forward pass among threads. Steps last microseconds,
// so a thread with nothing to do spins for a moment before it sleeps. A step ends
// when its work is done, not when every thread has shown up: a thread that has
// lost its CPU holds up the others only while it holds a piece of the work.
type llmPool[Args any] struct {
	scratch []llmScratch // for each thread; the caller of run is the first
	crowded bool         // there are more threads than Go runs at once
	step    func(args Args, s *llmScratch, lo, hi int)
	args    Args

	_          [64]byte
	unclaimed  atomic.Uint64 // the end of the range in the high half, its start in the low
	unfinished atomic.Int64
	_          [64]byte

	closed   atomic.Bool
	sleepers atomic.Int32
	mutex    sync.Mutex
	changed  sync.Cond
	workers  sync.WaitGroup
}

func (p *llmPool[Args]) start(scratch []llmScratch) {
	p.scratch, p.crowded = scratch, len(scratch) > runtime.GOMAXPROCS(0)
	p.changed.L = &p.mutex
	for i := 1; i < len(scratch); i++ {
		p.workers.Go(func() {
			for !p.closed.Load() {
				p.work(i)
				p.await(func() bool { return p.piece(p.unclaimed.Load()) > 0 || p.closed.Load() })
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
	p.work(0)
	p.await(func() bool { return p.unfinished.Load() == 0 })
}

// piece returns how many of the unclaimed units a thread takes: a quarter of an even share. So long runs come first,
// which read memory best, and short ones last. A thread on a slow core simply takes fewer pieces.
func (p *llmPool[Args]) piece(unclaimed uint64) int {
	left := int(unclaimed>>32) - int(uint32(unclaimed))
	return min(left, max(1, left/(4*len(p.scratch))))
}

func (p *llmPool[Args]) work(thread int) {
	for {
		unclaimed := p.unclaimed.Load()
		lo, n := int(uint32(unclaimed)), p.piece(unclaimed)
		if n == 0 {
			return
		}
		if !p.unclaimed.CompareAndSwap(unclaimed, unclaimed+uint64(n)) {
			continue
		}
		p.step(p.args, &p.scratch[thread], lo, lo+n)
		if p.unfinished.Add(int64(-n)) == 0 && thread > 0 {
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
