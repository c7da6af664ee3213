package main

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"
)

func TestWarnsOfAModelThatOutgrowsMemory(t *testing.T) {
	const large, groups = "MemTotal:  16000000 kB\nMemFree: 1 kB\n", "proc/self/cgroup"
	for _, c := range []struct {
		name  string
		files map[string]string
		want  string
	}{
		{"another system", nil, ""},
		{"no limit", map[string]string{"proc/meminfo": large, groups: "0::/\n", "sys/fs/cgroup/memory.max": "max\n"}, ""},
		{"enough", map[string]string{groups: "0::/\n", "sys/fs/cgroup/memory.max": "2147483648\n"}, ""},
		{"a small machine", map[string]string{"proc/meminfo": "MemTotal: 950000 kB\n"}, "machine has 973 MB"},
		{"Docker", map[string]string{"proc/meminfo": large, groups: "0::/\n", "sys/fs/cgroup/memory.max": "1073741824\n"}, "container has 1.1 GB"},
		{"a group above", map[string]string{groups: "0::/a/b\n", "sys/fs/cgroup/a/memory.max": "500000000\n", "sys/fs/cgroup/a/b/memory.max": "max\n"}, "container has 500 MB"},
		{"version 1", map[string]string{groups: "5:cpu:/x\n4:memory:/docker/x\n0::/\n", "sys/fs/cgroup/memory/memory.limit_in_bytes": "300000000\n"}, "container has 300 MB"},
		{"another's group", map[string]string{groups: "0::/../../a\n", "sys/fs/cgroup/b/memory.max": "1\n"}, ""},
	} {
		root, console := fstest.MapFS{}, quietConsole(t)
		for name, text := range c.files {
			root[name] = &fstest.MapFile{Data: []byte(text)}
		}
		warnIfModelOutgrowsMemory(console, defaultModel.size, root)
		said, _ := os.ReadFile(console.stderr.Name())
		if c.want == "" && len(said) > 0 || c.want != "" && !strings.Contains(string(said), "needs about 1.8 GB of memory, and this "+c.want) {
			t.Errorf("%s: got %q, want %q", c.name, said, c.want)
		}
	}
}
