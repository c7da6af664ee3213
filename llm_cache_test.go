package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"time"
)

// kvTestRun reads a prompt in a new runner, checks its logits against one with no cache, and returns the tokens saved.
func kvTestRun(t *testing.T, m *llmModel, folder string, prompt []int32, keep int) int {
	t.Helper()
	r, plain := newTestRunner(t, m, llmOptions{window: 150, cacheDir: folder}), newTestRunner(t, m, llmOptions{window: 200})
	defer r.close()
	defer plain.close()
	_, result := llmTestReply(t, r, llmRequest{prompt: prompt, keep: keep})
	if !slices.Equal(r.state.logits[:m.vocab], llmTestLogits(t, plain, prompt)) {
		t.Errorf("the logits changed with %d tokens cached", result.cached)
	}
	return result.cached
}

func kvFiles(folder string) (files []os.FileInfo) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		info, _ := entry.Info()
		files = append(files, info)
	}
	return files
}

func kvTestPrompt(common, n int) []int32 {
	return append(llmTestPrompt(common), slices.Repeat([]int32{int32(common)}, n-common)...)
}

func TestKVPromptCache(t *testing.T) {
	path := ggufSmallModel("qwen2", ggufQ80).write(t)
	m, folder := openTestLLM(t, path), filepath.Join(t.TempDir(), "new", "folder")
	for i, step := range []struct{ common, length, keep, cached, files int }{
		{common: 100, length: 100, keep: 90, cached: 0, files: 1},
		{common: 100, length: 100, keep: 90, cached: 90, files: 1},
		{common: 100, length: 100, keep: 0, cached: 0, files: 1},
		{common: 71, length: 100, keep: 10, cached: 71, files: 1},
		{common: 80, length: 80, keep: 80, cached: 79, files: 1},
		{common: 110, length: 110, keep: 199, cached: 90, files: 1},
		{common: 110, length: 110, keep: 110, cached: 109, files: 1},
		{common: 0, length: 20, keep: 20, cached: 0, files: 2},
		{common: 110, length: 110, keep: 110, cached: 109, files: 2},
	} {
		if cached := kvTestRun(t, m, folder, kvTestPrompt(step.common, step.length), step.keep); cached != step.cached || len(kvFiles(folder)) != step.files {
			t.Errorf("step %d: %d cached and %d files, want %+v", i, cached, len(kvFiles(folder)), step)
		}
	}
	if mode := kvFiles(folder)[0].Mode(); mode != 0o600 && runtime.GOOS != "windows" {
		t.Errorf("mode %v", mode)
	}
	if err := os.Chtimes(path, time.Time{}, time.Unix(1e9, 0)); err != nil {
		t.Fatal(err)
	}
	if cached := kvTestRun(t, openTestLLM(t, path), folder, llmTestPrompt(110), 40); cached != 0 {
		t.Errorf("a changed model reused %d tokens", cached)
	}
	if cached := kvTestRun(t, m, filepath.Join(path, "under a file"), llmTestPrompt(50), 40); cached != 0 {
		t.Errorf("an impossible folder held %d tokens", cached)
	}
}

func TestKVDamageCostsOneRun(t *testing.T) {
	m, folder := openTestLLM(t, ggufSmallModel("llama", ggufQ80).write(t)), t.TempDir()
	prompt, random := llmTestPrompt(50), rand.New(rand.NewPCG(1, 2))
	kvTestRun(t, m, folder, prompt, 48)
	for i := range 40 {
		path := filepath.Join(folder, kvFiles(folder)[0].Name())
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if at := random.IntN([]int{250, len(data)}[i%2]); i%3 == 0 {
			data = data[:at]
		} else {
			data[at] ^= 1 << random.IntN(8)
		}
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		if damaged, mended := kvTestRun(t, m, folder, prompt, 48), kvTestRun(t, m, folder, prompt, 48); damaged >= 48 || mended != 48 {
			t.Errorf("cached %d when damaged, then %d", damaged, mended)
		}
	}
}

func TestKVTrim(t *testing.T) {
	folder := t.TempDir()
	for age, name := range []string{"new.kv", "old.kv", "oldest.kv", "notes.txt"} {
		path := filepath.Join(folder, name)
		if os.WriteFile(path, make([]byte, 100), 0o600) != nil || os.Chtimes(path, time.Time{}, time.Unix(int64(1e9-age*10), 0)) != nil {
			t.Fatal("cannot write", path)
		}
	}
	kvTrim(folder, 250)
	if left, _ := os.ReadDir(folder); fmt.Sprint(left) != "[- new.kv - notes.txt - old.kv]" {
		t.Errorf("left %v", left)
	}
}

func FuzzKVPrompt(f *testing.F) {
	m, err := loadLLM(ggufSmallModel("qwen2", ggufQ80).bytes())
	if err != nil {
		f.Fatal(err)
	}
	r, prompt := newTestRunner(f, m, llmOptions{window: 24, threads: 1}), llmTestPrompt(20)
	want := llmTestLogits(f, r, prompt)
	var file bytes.Buffer
	if err := r.prompts.write(&file, prompt); err != nil {
		f.Fatal(err)
	}
	f.Add(file.Bytes())
	f.Fuzz(func(t *testing.T, data []byte) {
		clear(r.state.kv.keys)
		r.history, _ = r.prompts.read(bytes.NewReader(data), r.history[:0], prompt)
		if !slices.Equal(llmTestLogits(t, r, prompt), want) {
			t.Error("the file changed the logits")
		}
	})
}
