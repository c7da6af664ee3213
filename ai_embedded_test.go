package main

import (
	"testing"
	"time"
)

func TestWhatTheEngineIsAskedFor(t *testing.T) {
	m := &embeddedModel{engine: openTestLLM(t, writeScriptedModel(t, "")), size: 4000, seed: 7}
	ask := func(request completion) []any {
		run := m.requestFor(request)
		return []any{run.sampling, run.maxTokens, run.isAside}
	}
	wantEqual(t, ask(completion{}),
		[]any{llmSampling{temperature: 0.7, topP: 0.8, topK: 20, repeatPenalty: 1.1, seed: 7}, 1000, false})
	wantEqual(t, ask(completion{limit: 30, isAside: true}),
		[]any{llmSampling{temperature: 0.2, topP: 0.8, topK: 20, repeatPenalty: 1, seed: 7}, 30, true})
	m.options = modelOptions{temperature: new(float32(0)), maxTokens: 50}
	wantEqual(t, ask(completion{}), []any{llmSampling{topP: 0.8, topK: 20, repeatPenalty: 1.1, seed: 8}, 50, false})
}

func TestProgressAndStatistics(t *testing.T) {
	wantEqual(t, []string{progressBar(0, 0), progressBar(29, 100), progressBar(7, 5)},
		[]string{"[--------------------]", "[#####---------------]", "[####################]"})
	spent := llmResult{prompt: 120, cached: 20, prefill: 4 * time.Second, generated: 9, decode: 2 * time.Second}
	wantEqual(t, statsLine(1500*time.Millisecond, spent), "stats: load=1.50s prompt=120 cached=20 prefill=25.0 generated=9 decode=4.5")
}
