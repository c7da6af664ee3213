package main

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func ggufWantRefusal(t *testing.T, path, want string) {
	t.Helper()
	m, err := openLLM(path)
	if err == nil {
		_ = m.close()
	}
	if got := fmt.Sprint(err); !strings.Contains(got, want) || strings.Contains(got, "\n") || strings.Contains(got, path) {
		t.Errorf("got %q, want one line with %q", got, want)
	}
}

// ggufSmallModel is a few kilobytes, mostly header.
func ggufSmallModel(arch string, format uint32) *synthModel {
	return newSynthModel(arch, llmShape{layers: 1, width: 32, hidden: 32, heads: 2, kvHeads: 1, headDim: 32, vocab: 277, context: 64, epsilon: 1e-5}, format)
}

func TestGGUFRefusesModels(t *testing.T) {
	set := func(key string, value any) func(*synthModel) { return func(m *synthModel) { m.values[key] = value } }
	retype := func(format uint32) func(*synthModel) {
		return func(m *synthModel) { m.tensors[0].format, m.tensors[0].fill = format, func([]byte, int) {} }
	}
	for want, change := range map[string]func(*synthModel){
		`unsupported architecture "gemma\n3"`:      set("general.architecture", "gemma\n3"),
		`unsupported tokenizer "llama"`:            set("tokenizer.ggml.model", "llama"),
		`unsupported pre-tokenizer "tekken"`:       set("tokenizer.ggml.pre", "tekken"),
		`unsupported RoPE scaling "yarn"`:          set("qwen2.rope.scaling.type", "yarn"),
		"with factor 4":                            set("qwen2.rope.scaling.factor", float32(4)),
		"only part of each head":                   set("qwen2.rope.dimension_count", 16),
		"RoPE base is NaN":                         set("qwen2.rope.freq_base", float32(math.NaN())),
		"it is an embedding model":                 set("qwen2.pooling_type", 3),
		"which cannot write text":                  set("qwen2.attention.causal", false),
		"split over several files":                 set("split.count", 2),
		"block_count is 2000000000":                set("qwen2.block_count", 2_000_000_000),
		"block_count has the wrong type":           set("qwen2.block_count", "two"),
		"context_length is out of range":           set("qwen2.context_length", -1),
		"head_count is 0":                          set("qwen2.attention.head_count", 0),
		"embedding_length is 33":                   set("qwen2.embedding_length", 33),
		"differ in length":                         set("qwen2.attention.value_length", 64),
		"norm epsilon is 0":                        set("qwen2.attention.layer_norm_rms_epsilon", float32(0)),
		"is 32 by 32, not 64 by 32":                set("qwen2.feed_forward_length", 64),
		`"blk.1.attn_norm.weight" is missing`:      set("qwen2.block_count", 2),
		"eos token is 999 of 277":                  set("tokenizer.ggml.eos_token_id", 999),
		"277 tokens with 1 types":                  set("tokenizer.ggml.token_type", []int32{1}),
		"alignment 3":                              set("general.alignment", 3),
		"holds no model":                           func(m *synthModel) { m.tensors = nil },
		"unsupported tensor type Q3_K":             retype(11),
		"not whole Q4_K blocks":                    retype(ggufQ4K),
		`qwen2 variant: it has a tensor "output2"`: func(m *synthModel) { m.tensor("output.weight").name = "output2" },
	} {
		m := ggufSmallModel("qwen2", ggufQ80)
		change(m)
		ggufWantRefusal(t, m.write(t), want)
	}
}

func TestGGUFRefusesGraniteVariants(t *testing.T) {
	for key, c := range map[string]struct {
		value any
		want  string
	}{
		"granite.logit_scale":            {value: float32(0), want: "granite.logit_scale is 0"},
		"granite.rope.scaling.finetuned": {value: false, want: "it has no RoPE"},
	} {
		m := ggufSmallModel("granite", ggufQ80)
		m.values[key] = c.value
		ggufWantRefusal(t, m.write(t), c.want)
	}
}

func TestGGUFRefusesFiles(t *testing.T) {
	whole := ggufSmallModel("qwen2", ggufQ80).bytes()
	start := func(values ...any) []byte { return synthAppend([]byte("GGUF"), append([]any{uint32(3)}, values...)...) }
	const huge, one = uint64(1) << 62, uint64(1)
	path := filepath.Join(t.TempDir(), "model.gguf")
	if _, err := openLLM(path); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gave %v", err)
	}
	ggufWantRefusal(t, filepath.Dir(path), "folder")
	for want, data := range map[string][]byte{
		"it is empty":              nil,
		"not a GGUF file":          []byte("<!DOCTYPE html>"),
		"GGUF version 2":           synthAppend([]byte("GGUF"), uint32(2)),
		"ends inside the header":   whole[:1000],
		`"output.weight" runs`:     whole[:len(whole)-40],
		"tensors (the limit":       start(huge, one),
		"metadata keys (the limit": start(one, huge),
		"more than 128 MiB":        start(one, one, huge),
		"array elements":           start(one, one, "k", uint32(ggufArray), uint32(ggufString), huge),
		"nested":                   start(one, one, "k", uint32(ggufArray), uint32(ggufArray), one),
		"values along a tensor":    start(one, uint64(0), "t", uint32(1), huge),
		"has 9 dimensions":         start(one, uint64(0), "t", uint32(9)),
		"not aligned":              start(one, uint64(0), "t", uint32(1), one, uint32(ggufF32), one),
		`"t" runs past`:            start(one, uint64(0), "t", uint32(1), one, uint32(ggufF32), uint64(math.MaxUint64-31)),
	} {
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		ggufWantRefusal(t, path, want)
	}
}

// ggufExercise uses whatever loads: a damaged model may fail or babble, but must not crash.
func ggufExercise(t *testing.T, data []byte) (loaded bool) {
	m, err := loadLLM(bytes.Clone(data))
	if err != nil {
		if strings.ContainsAny(err.Error(), "\n\x1b") {
			t.Errorf("the error is not one plain line: %q", err)
		}
		return false
	}
	prompt, _ := chatPrompt(m, []llmMessage{{role: "user", content: "Hello é"}})
	prompt = append(m.encodeRaw("a"), prompt[:min(len(prompt), 4)]...)
	r, err := newRunner(m, llmOptions{window: 16, threads: 1})
	if err != nil {
		t.Fatal(err)
	}
	defer r.close()
	_, _ = r.generate(t.Context(), llmRequest{prompt: prompt, maxTokens: 2, sampling: defaultSampling(), emit: func(token int32) { m.piece(token) }})
	return true
}

func FuzzGGUF(f *testing.F) {
	for arch, format := range map[string]uint32{"qwen2": ggufQ40, "qwen3": ggufQ51, "llama": ggufQ50, "granite": ggufIQ4NL, "smollm3": ggufQ41} {
		f.Add(ggufSmallModel(arch, format).bytes())
	}
	f.Fuzz(func(t *testing.T, data []byte) { ggufExercise(t, data) })
}

func TestGGUFSurvivesDamage(t *testing.T) {
	whole, random := ggufSmallModel("llama", ggufQ40).bytes(), rand.New(rand.NewPCG(1, 2))
	outcomes := map[bool]int{}
	for range 500 {
		data := slices.Clone(whole)
		value := []uint32{0, 1, 64, 1 << 31, math.MaxUint32, 0x7c007c00, random.Uint32()}[random.IntN(7)]
		binary.LittleEndian.PutUint32(data[random.IntN(len(data)-4):], value)
		outcomes[ggufExercise(t, data)]++
		if ggufExercise(t, whole[:random.IntN(len(whole)-32)]) {
			t.Fatal("a truncated file loaded")
		}
	}
	if outcomes[true] == 0 || outcomes[false] == 0 {
		t.Errorf("the damage should let some files load and not others: %v", outcomes)
	}
}
