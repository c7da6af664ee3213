package main

import (
	"fmt"
	"math"
	"slices"
	"testing"
)

func TestLLMSampleShares(t *testing.T) {
	kinds := []bpeKind{bpeText, bpeText, bpeText, bpeStop, bpeControl}
	var logits []float32
	for _, weight := range []float64{4, 3, 2, 1, 10} {
		logits = append(logits, float32(math.Log(weight)))
	}
	warm := llmSampling{temperature: 1}
	for name, c := range map[string]struct {
		req  llmRequest
		want []float32
	}{
		"greedy":      {req: llmRequest{}, want: []float32{1, 0, 0, 0, 0}},
		"raw":         {req: llmRequest{raw: true, sampling: warm}, want: []float32{0.2, 0.15, 0.1, 0.05, 0.5}},
		"masked":      {req: llmRequest{sampling: warm}, want: []float32{0.4, 0.3, 0.2, 0.1, 0}},
		"temperature": {req: llmRequest{sampling: llmSampling{temperature: 0.5}}, want: []float32{16. / 30, 9. / 30, 4. / 30, 1. / 30, 0}},
		"top-k":       {req: llmRequest{sampling: llmSampling{temperature: 1, topK: 2}}, want: []float32{4. / 7, 3. / 7, 0, 0, 0}},
		"top-p":       {req: llmRequest{sampling: llmSampling{temperature: 1, topP: 0.8}}, want: []float32{4. / 9, 3. / 9, 2. / 9, 0, 0}},
		"penalty":     {req: llmRequest{sampling: llmSampling{temperature: 1, repeatPenalty: 2}}, want: []float32{2. / 8, 3. / 8, 2. / 8, 1. / 8, 0}},
	} {
		const draws = 5000
		var s llmSampler
		s.reset(c.req, kinds)
		got := make([]float32, len(kinds))
		for range draws {
			token, _ := s.pick(slices.Clone(logits), []int32{0, 0})
			got[token] += 1.0 / draws
		}
		llmWantClose(t, name, got, c.want, 0.02)
	}
}

func TestLLMRanksInOrder(t *testing.T) {
	logits := make([]float32, 5000)
	for i := range logits {
		logits[i] = float32(i * 7 % len(logits) / 2) // every value twice
	}
	for _, n := range []int{1, 41, len(logits)} {
		var s llmSampler
		s.reset(llmRequest{}, make([]bpeKind, len(logits)))
		ranked := s.rank(logits, n)
		if len(ranked) != n || !slices.IsSortedFunc(ranked, llmBestFirst) || ranked[n-1].logit != float32((len(logits)-n)/2) {
			t.Errorf("the best %d are %.100s", n, fmt.Sprint(ranked))
		}
	}
}

func TestLLMSampleRefusesNaN(t *testing.T) {
	var s llmSampler
	s.reset(llmRequest{}, make([]bpeKind, 2))
	if token, err := s.pick([]float32{float32(math.NaN()), float32(math.NaN())}, nil); err == nil {
		t.Errorf("picked %d", token)
	}
}

func TestLLMSeed(t *testing.T) {
	r := newTestRunner(t, openTestLLM(t, writeTestModel(t, "qwen2")), llmOptions{window: 64})
	reply := func(seed uint64) []int32 {
		tokens, _ := llmTestReply(t, r, llmRequest{prompt: llmTestPrompt(3), maxTokens: 12, sampling: llmSampling{temperature: 2, seed: seed}})
		return tokens
	}
	if a, again, b := reply(1), reply(1), reply(2); !slices.Equal(a, again) || slices.Equal(a, b) {
		t.Errorf("seed 1 gave %v and %v, seed 2 gave %v", a, again, b)
	}
}
