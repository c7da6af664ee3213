// Whether a model fits in memory. Its file is mapped, so nothing fails when it does not: the system reads the
// file again for each word, or ends decree without a message.

package main

import (
	"fmt"
	"io/fs"
	"math"
	"path"
	"strconv"
	"strings"
)

// warnIfModelOutgrowsMemory takes the size of the model's file, and the root of the file system.
func warnIfModelOutgrowsMemory(c *console, size int64, root fs.FS) {
	const working = 50e6
	conversation := size / 8 // some 2,400 tokens, with the default model
	need := size + working + conversation
	if limit, holder := memoryLimit(root); limit < need {
		c.warn(fmt.Errorf("the model needs about %s of memory, and this %s has %s, so it will be very slow or be "+
			"killed; give it more, or use a smaller --model or another --agent", roughSize(need), holder,
			roughSize(limit)))
	}
}

func roughSize(bytes int64) string {
	if bytes < 1e9 {
		return fmt.Sprintf("%.0f MB", float64(bytes)/1e6)
	}
	return fmt.Sprintf("%.1f GB", float64(bytes)/1e9)
}

// memoryLimit is the least of the machine's memory and the limits of decree's control groups. Only Linux has
// these files, and elsewhere there is no limit.
func memoryLimit(root fs.FS) (limit int64, holder string) {
	read := func(name string) string {
		data, _ := fs.ReadFile(root, name)
		return strings.TrimSpace(string(data))
	}
	limit = math.MaxInt64
	var kibibytes int64
	if _, err := fmt.Sscanf(read("proc/meminfo"), "MemTotal: %d", &kibibytes); err == nil {
		limit, holder = kibibytes<<10, "machine"
	}
	for line := range strings.Lines(read("proc/self/cgroup")) {
		for _, file := range memoryLimitFiles(strings.TrimSpace(line)) {
			if bytes, err := strconv.ParseInt(read(file), 10, 64); err == nil && bytes < limit {
				limit, holder = bytes, "container"
			}
		}
	}
	return limit, holder
}

// memoryLimitFiles takes a line of /proc/self/cgroup. A group is bound by those above it too, and a container may
// see its own group as the top one.
func memoryLimitFiles(line string) (files []string) {
	_, rest, _ := strings.Cut(line, ":")
	controllers, group, _ := strings.Cut(rest, ":")
	var top, name string
	switch controllers {
	case "":
		top, name = "sys/fs/cgroup", "memory.max"
	case "memory": // version 1
		top, name = "sys/fs/cgroup/memory", "memory.limit_in_bytes"
	default:
		return nil
	}
	for group = path.Clean("/" + group); group != "/"; group = path.Dir(group) {
		files = append(files, path.Join(top, group, name))
	}
	return append(files, path.Join(top, name))
}
