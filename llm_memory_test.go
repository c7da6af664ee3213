package main

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"testing/fstest"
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
