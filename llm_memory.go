// Large buffers come from the system and not from Go's heap: a refusal is then
// an error where make would be a crash, and pages cost nothing until touched.

package main

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path"
	"runtime/debug"
	"strconv"
	"strings"
	"unsafe"
)

// llmHeadroom is the address space that must be left for Go's heap, which grows 64 MiB at a time.
const llmHeadroom = 160 << 20

var errLLMFileChanged = errors.New("the model file was truncated or became unreadable while in use")

func llmNoMemory(what string, bytes int64) error {
	return fmt.Errorf("not enough memory for %s (%d MiB)", what, (bytes-1)>>20+1)
}

func llmHasHeadroom() bool {
	probe, err := llmAllocate(llmHeadroom)
	if err == nil {
		llmFree(probe)
	}
	return err == nil
}

// llmGuard runs f, and turns a fault in the mapped file into an error.
func llmGuard(f func()) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case interface{ Addr() uintptr }:
			err = errLLMFileChanged
		default:
			panic(cause)
		}
	}()
	f()
	return nil
}

// llmView reinterprets a slice of plain numbers. Like GGUF, every supported CPU is little-endian.
func llmView[To, From any](s []From) []To {
	var to To
	var from From
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(s))), uintptr(len(s))*unsafe.Sizeof(from)/unsafe.Sizeof(to))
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
// The memory must fit beside that many bytes of weights.
func llmReserve(window int, weights int64, carve func(*llmArena)) ([]byte, error) {
	var plan llmArena
	carve(&plan)
	refusal := llmNoMemory(fmt.Sprintf("the model with a window of %d tokens", window), plan.size+weights)
	// Past a container's limit, the system would agree now and kill the process later.
	if limit := llmMemoryLimit(os.DirFS("/")); plan.size+weights > limit {
		return nil, fmt.Errorf("%w: the limit here is %d MiB", refusal, limit>>20)
	}
	if plan.size > math.MaxInt {
		return nil, refusal
	}
	memory, err := llmAllocate(int(plan.size))
	if err != nil {
		return nil, refusal
	}
	if !llmHasHeadroom() {
		llmFree(memory)
		return nil, refusal
	}
	carve(&llmArena{memory: memory})
	return memory, nil
}

// llmMemoryLimit returns the least of the machine's memory and its control groups' limits,
// as far as Linux's /proc and /sys under root tell.
func llmMemoryLimit(root fs.FS) int64 {
	limit := int64(math.MaxInt64)
	read := func(name string) string {
		data, _ := fs.ReadFile(root, name)
		return string(data)
	}
	var kibibytes int64
	for line := range strings.Lines(read("proc/meminfo")) {
		if f := strings.Fields(line); len(f) == 3 && (f[0] == "MemTotal:" || f[0] == "SwapTotal:") {
			n, _ := strconv.ParseInt(f[1], 10, 64)
			kibibytes += n
		}
	}
	if kibibytes > 0 {
		limit = kibibytes << 10
	}
	for line := range strings.Lines(read("proc/self/cgroup")) {
		_, rest, _ := strings.Cut(strings.TrimSpace(line), ":")
		controllers, group, _ := strings.Cut(rest, ":")
		top, file := "sys/fs/cgroup", "memory.max"
		if controllers == "memory" {
			top, file = "sys/fs/cgroup/memory", "memory.limit_in_bytes"
		} else if controllers != "" {
			continue
		}
		for folder := path.Join(top, group); strings.HasPrefix(folder, top); folder = path.Dir(folder) {
			if n, err := strconv.ParseInt(strings.TrimSpace(read(path.Join(folder, file))), 10, 64); err == nil {
				limit = min(limit, n)
			}
		}
	}
	return limit
}
