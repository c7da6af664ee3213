package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

func openTestLLM(tb testing.TB, path string) *llmModel {
	tb.Helper()
	m, err := openLLM(path)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = m.close() })
	return m
}

func newTestRunner(tb testing.TB, m *llmModel, o llmOptions) *llmRunner {
	tb.Helper()
	r, err := newRunner(m, o)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(r.close)
	return r
}

func llmTestPrompt(n int) []int32 {
	prompt := make([]int32, n)
	for i := range prompt {
		prompt[i] = int32(33 + i*7%199)
	}
	return prompt
}

func llmTestReply(tb testing.TB, r *llmRunner, req llmRequest) (reply []int32, result llmResult) {
	tb.Helper()
	req.emit = func(token int32) { reply = append(reply, token) }
	result, err := r.generate(context.Background(), req)
	if err != nil {
		tb.Fatal(err)
	}
	return reply, result
}

func llmTestLogits(tb testing.TB, r *llmRunner, prompt []int32) []float32 {
	tb.Helper()
	llmTestReply(tb, r, llmRequest{prompt: prompt})
	return slices.Clone(r.state.logits[:r.model.vocab])
}

func llmEachLevel(t *testing.T, test func(t *testing.T, k *llmKernels)) {
	for _, k := range llmLevels() {
		t.Run(k.level, func(t *testing.T) {
			t.Setenv("DECREE_CPU", k.level)
			test(t, k)
		})
	}
}

func TestLLMScriptedReply(t *testing.T) {
	for _, want := range []string{"", "x", "héllo 你好 \xff\x1b[0m <|im_end|> aaaaaaaaaaaa", strings.Repeat("a long reply\n", 400)} {
		m := openTestLLM(t, writeScriptedModel(t, want))
		prompt, err := chatPrompt(m, []llmMessage{{role: "user", content: "hi"}})
		if err != nil {
			t.Fatal(err)
		}
		reply, result := llmTestReply(t, newTestRunner(t, m, llmOptions{window: 2048}), llmRequest{prompt: prompt, maxTokens: 2000, sampling: defaultSampling()})
		if got := bpeTestText(m.bpeTokenizer, reply); got != want || !result.stopped || result.generated != len(reply) {
			t.Errorf("got %q and %+v, want %q", got, result, want)
		}
	}
}

func TestLLMLogitsIgnoreThreadsAndBatches(t *testing.T) {
	llmEachLevel(t, func(t *testing.T, k *llmKernels) {
		for i, format := range llmFormats {
			arch, prompt := llmArchitectures[i%len(llmArchitectures)].name, llmTestPrompt(21)
			if k.level != "portable" && format.id == ggufQ5K && !testing.Short() {
				prompt = llmTestPrompt(llmBatch + 40)
			}
			m := openTestLLM(t, newSynthModel(arch, synthTiny, format.id).write(t))
			want := llmTestLogits(t, newTestRunner(t, m, llmOptions{window: len(prompt), threads: 1}), prompt)
			r := newTestRunner(t, m, llmOptions{window: 1000, threads: 3})
			for _, n := range []int{1, 2, 4, 5, 17, len(prompt) - 1} {
				llmTestLogits(t, r, prompt[:n])
			}
			if got := llmTestLogits(t, r, prompt); !slices.Equal(got, want) || want[0] == want[1] {
				t.Errorf("%s in %s: logits start %v in pieces and %v at once", arch, format.name, got[:3], want[:3])
			}
		}
	})
}

func TestLLMLevelsAgree(t *testing.T) {
	m, prompt := openTestLLM(t, newSynthModel("qwen3", synthTiny, ggufQ80).write(t)), llmTestPrompt(19)
	t.Setenv("DECREE_CPU", "portable")
	want := llmTestLogits(t, newTestRunner(t, m, llmOptions{window: 32}), prompt)
	llmEachLevel(t, func(t *testing.T, _ *llmKernels) {
		llmWantClose(t, "logits", llmTestLogits(t, newTestRunner(t, m, llmOptions{window: 32}), prompt), want, 0.005)
	})
}

func TestLLMTurnCostsOnlyNewTokens(t *testing.T) {
	m := openTestLLM(t, writeTestModel(t, "qwen2"))
	r := newTestRunner(t, m, llmOptions{window: 256})
	messages := []llmMessage{{role: "user", content: "Hello"}}
	first, _ := chatPrompt(m, messages)
	reply, _ := llmTestReply(t, r, llmRequest{prompt: first, maxTokens: 12})
	messages = append(messages, llmMessage{role: "assistant", tokens: reply}, llmMessage{role: "user", content: "more"})
	second, _ := chatPrompt(m, messages)
	got, result := llmTestReply(t, r, llmRequest{prompt: second, maxTokens: 12})
	want, _ := llmTestReply(t, newTestRunner(t, m, llmOptions{window: 256}), llmRequest{prompt: second, maxTokens: 12})
	if result.cached != len(first)+len(reply) || !slices.Equal(got, want) {
		t.Errorf("cached %d of %d+%d; reply %v, afresh %v", result.cached, len(first), len(reply), got, want)
	}
}

func TestLLMIsPortable(t *testing.T) {
	m := openTestLLM(t, ggufSmallModel("qwen2", ggufQ80).write(t))
	llmEachLevel(t, func(t *testing.T, k *llmKernels) {
		if got := newTestRunner(t, m, llmOptions{window: 1}).isPortable(); got != (k.level == "portable") {
			t.Errorf("got %v", got)
		}
	})
}

func TestLLMWindowEdge(t *testing.T) {
	r := newTestRunner(t, openTestLLM(t, writeScriptedModel(t, strings.Repeat("x", 300))), llmOptions{window: 17})
	for _, n := range []int{1, 16, 17} {
		if reply, result := llmTestReply(t, r, llmRequest{prompt: llmTestPrompt(n), maxTokens: 99}); len(reply) != 17-n || result.stopped {
			t.Errorf("after %d tokens: %+v", n, result)
		}
	}
	for n, want := range map[int]string{0: "empty", 18: "18 tokens, and the window holds 17"} {
		if _, err := r.generate(t.Context(), llmRequest{prompt: llmTestPrompt(n)}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("prompt of %d: %v", n, err)
		}
	}
}

func TestLLMCancel(t *testing.T) {
	m := openTestLLM(t, writeTestModel(t, "qwen3"))
	r, prompt := newTestRunner(t, m, llmOptions{window: 64}), llmTestPrompt(30)
	want, _ := llmTestReply(t, newTestRunner(t, m, llmOptions{window: 64}), llmRequest{prompt: prompt, maxTokens: 8})
	for _, during := range []string{"prefill", "decode"} {
		ctx, cancel := context.WithCancel(t.Context())
		req := llmRequest{prompt: prompt, maxTokens: 8, emit: func(int32) { cancel() }}
		if during == "prefill" {
			req.progress = func(int, int) { cancel() }
		}
		if result, err := r.generate(ctx, req); !errors.Is(err, context.Canceled) || result.generated > 1 {
			t.Errorf("in %s: %+v, %v", during, result, err)
		}
		if got, _ := llmTestReply(t, r, llmRequest{prompt: prompt, maxTokens: 8}); !slices.Equal(got, want) {
			t.Errorf("after cancelling %s: %v, want %v", during, got, want)
		}
	}
}

func TestLLMTokensAllocateNothing(t *testing.T) {
	r := newTestRunner(t, openTestLLM(t, writeScriptedModel(t, strings.Repeat("x", 900))), llmOptions{window: 512, threads: 2})
	allocations := func(tokens int) float64 {
		req := llmRequest{prompt: llmTestPrompt(2), maxTokens: tokens, sampling: defaultSampling(), emit: func(int32) {}}
		return testing.AllocsPerRun(3, func() { _, _ = r.generate(context.Background(), req) })
	}
	if few, many := allocations(2), allocations(200); many > few+10 {
		t.Errorf("%v allocations for 2 tokens, %v for 200", few, many)
	}
}

// BenchmarkLLMPrefill reads a prompt of the usual length with the model that DECREE_BENCH_MODEL names. It serves to profile.
func BenchmarkLLMPrefill(b *testing.B) {
	const tokens = 1200
	path := os.Getenv("DECREE_BENCH_MODEL")
	if path == "" {
		b.Skip("name a GGUF file in DECREE_BENCH_MODEL")
	}
	r := newTestRunner(b, openTestLLM(b, path), llmOptions{window: defaultWindow})
	llmTestLogits(b, r, []int32{1}) // pages the weights in
	for b.Loop() {
		r.history = r.history[:0]
		llmTestLogits(b, r, llmTestPrompt(tokens))
	}
	b.ReportMetric(float64(b.N*tokens)/b.Elapsed().Seconds(), "tokens/s")
}

func TestLLMCancelLosesNoLayer(t *testing.T) {
	m := openTestLLM(t, writeTestModel(t, "qwen3"))
	prompt := llmTestPrompt(llmTile * 4)
	want := llmTestLogits(t, newTestRunner(t, m, llmOptions{window: 64}), prompt)
	r := newTestRunner(t, m, llmOptions{window: 64})
	ctx, cancel := context.WithCancel(t.Context())
	stoppedAt, resumedAt := 0, -1
	_, _ = r.generate(ctx, llmRequest{prompt: prompt[:9], progress: func(done, _ int) {
		if stoppedAt = done; done > 0 {
			cancel()
		}
	}})
	llmTestReply(t, r, llmRequest{prompt: prompt, progress: func(done, _ int) {
		if resumedAt < 0 {
			resumedAt = done
		}
	}})
	if got := r.state.logits[:m.vocab]; resumedAt != stoppedAt || !slices.Equal(got, want) {
		t.Errorf("stopped at %d and went on at %d; logits start %v, want %v", stoppedAt, resumedAt, got[:3], want[:3])
	}
}

func TestLLMAsideKeepsTheConversation(t *testing.T) {
	m := openTestLLM(t, writeTestModel(t, "qwen2"))
	r, prompt := newTestRunner(t, m, llmOptions{window: 128}), llmTestPrompt(100)
	want := llmTestLogits(t, newTestRunner(t, m, llmOptions{window: 128}), prompt)
	llmTestLogits(t, r, prompt[:90])
	for _, shared := range []int{37, 20} {
		llmTestReply(t, r, llmRequest{prompt: slices.Concat(prompt[:shared], prompt[:9]), maxTokens: 12, isAside: true})
	}
	if pages := len(r.setAside.pages); pages > 3 {
		t.Errorf("%d pages were copied for positions 20 to 57", pages)
	}
	_, result := llmTestReply(t, r, llmRequest{prompt: prompt})
	if got := r.state.logits[:m.vocab]; result.cached != 90 || !slices.Equal(got, want) {
		t.Errorf("%d of 90 tokens were kept; logits start %v, want %v", result.cached, got[:3], want[:3])
	}
}
