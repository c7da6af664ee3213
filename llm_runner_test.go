package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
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
	req.emit = func(token int32) bool { reply = append(reply, token); return true }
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
		prompt, err := chatPrompt(m, []llmMessage{{role: "user", content: "hi"}}, "")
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
	first, _ := chatPrompt(m, messages, "")
	reply, _ := llmTestReply(t, r, llmRequest{prompt: first, maxTokens: 12})
	messages = append(messages, llmMessage{role: "assistant", tokens: reply}, llmMessage{role: "user", content: "more"})
	second, _ := chatPrompt(m, messages, "")
	got, result := llmTestReply(t, r, llmRequest{prompt: second, maxTokens: 12})
	want, _ := llmTestReply(t, newTestRunner(t, m, llmOptions{window: 256}), llmRequest{prompt: second, maxTokens: 12})
	if result.cached != len(first)+len(reply) || !slices.Equal(got, want) {
		t.Errorf("cached %d of %d+%d; reply %v, afresh %v", result.cached, len(first), len(reply), got, want)
	}
}

// llmTestTranscript generates in many short calls, as a form filler does, and records all that the hooks see.
// Its allow hook steers the reply into repeating the prompt, with lapses, so that guesses both hold and fail.
func llmTestTranscript(t *testing.T, m *llmModel, sampling llmSampling) (seen []int32, guessed, accepted int) {
	const period, window = 13, 150
	r := newTestRunner(t, m, llmOptions{window: window, threads: 2})
	text := slices.Repeat(llmTestPrompt(period), 2)
	for len(text) < window {
		result, err := r.generate(t.Context(), llmRequest{
			prompt: slices.Clone(text), maxTokens: 40, sampling: sampling,
			allow: func(token int32, stop bool) bool {
				seen = append(seen, token)
				return !stop && (len(text)%23 == 0 || token == text[len(text)-period])
			},
			emit: func(token int32) bool {
				seen, text = append(seen, -token), append(text, token)
				return len(text)%53 != 0
			},
		})
		if err != nil {
			t.Fatal(err)
		}
		seen = append(seen, int32(result.generated))
		guessed, accepted = guessed+result.guessed, accepted+result.accepted
	}
	return seen, guessed, accepted
}

func TestLLMGuessingChangesNothing(t *testing.T) {
	for format, sampling := range map[uint32]llmSampling{
		ggufQ5K: {},
		ggufQ4K: {temperature: 0.7, topK: 20, topP: 0.8, repeatPenalty: 1.1, seed: 1},
		ggufQ80: {temperature: 3, seed: 2},
	} {
		m := openTestLLM(t, newSynthModel("qwen2", synthTiny, format).write(t))
		t.Setenv("DECREE_GUESS", "0")
		want, unasked, _ := llmTestTranscript(t, m, sampling)
		t.Setenv("DECREE_GUESS", "")
		got, guessed, accepted := llmTestTranscript(t, m, sampling)
		if !slices.Equal(got, want) {
			t.Errorf("%+v: the hooks' calls differ from number %d on", sampling, llmCommonPrefix(got, want))
		}
		portable := len(llmLevels()) == 1 // where guessing seldom pays
		if unasked != 0 || !portable && (accepted == 0 || accepted >= guessed) {
			t.Errorf("%+v: %d of %d guesses accepted, and %d made when off", sampling, accepted, guessed, unasked)
		}
	}
}

func TestLLMGuesserBacksOffAndRecovers(t *testing.T) {
	g := newGuesser(llmBatchCost{token: 0.2})
	text := slices.Clip(append(llmTestPrompt(40), llmTestPrompt(20)...))
	guess := func(text []int32, room int) []int32 { return g.extend(text, room)[len(text):] }
	if got := guess(text, 3); !slices.Equal(got, text[20:23]) {
		t.Errorf("guessed %v, want %v", got, text[20:23])
	}
	if got := guess(llmTestPrompt(40), 3); len(got) > 0 {
		t.Errorf("guessed %v with no match", got)
	}
	for _, c := range []struct {
		outcome int32
		want    int
	}{{outcome: 0, want: 0}, {outcome: text[20], want: llmMaxScored - 1}} {
		for range 50 {
			g.learn(text, c.outcome)
		}
		if got := guess(text, 99); len(got) != c.want {
			t.Errorf("after many a %d, guessed %v", c.outcome, got)
		}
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
		req := llmRequest{prompt: prompt, maxTokens: 8, emit: func(int32) bool { cancel(); return true }}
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
		req := llmRequest{prompt: llmTestPrompt(2), maxTokens: tokens, sampling: defaultSampling(), emit: func(int32) bool { return true }}
		return testing.AllocsPerRun(3, func() { _, _ = r.generate(context.Background(), req) })
	}
	if few, many := allocations(2), allocations(200); many > few+10 {
		t.Errorf("%v allocations for 2 tokens, %v for 200", few, many)
	}
}

// BenchmarkLLMPass is how .ci/bench times passes of a few tokens, all scored, on DECREE_BENCH_MODEL.
// The sizes take turns, and each reports its median.
func BenchmarkLLMPass(b *testing.B) {
	path := os.Getenv("DECREE_BENCH_MODEL")
	if path == "" {
		b.Skip("run by .ci/bench")
	}
	const position = 64
	r := newTestRunner(b, openTestLLM(b, path), llmOptions{window: position + llmMaxScored, threads: 2})
	llmTestLogits(b, r, llmTestPrompt(position))
	times := map[int][]float64{}
	for b.Loop() {
		for _, n := range []int{1, 2, 4, 8, llmMaxScored} {
			r.history = r.history[:position]
			start := time.Now()
			if err := r.advance(append(r.history, llmTestPrompt(n)...), n, func(int) error { return nil }); err != nil {
				b.Fatal(err)
			}
			times[n] = append(times[n], 1000*time.Since(start).Seconds())
		}
	}
	for n, samples := range times {
		slices.Sort(samples)
		b.ReportMetric(samples[len(samples)/2], fmt.Sprintf("ms/%d", n))
	}
}

// BenchmarkLLMCounted makes one pass of as many tokens as DECREE_BENCH_TOKENS says, for an emulator to count.
func BenchmarkLLMCounted(b *testing.B) {
	tokens, err := strconv.Atoi(os.Getenv("DECREE_BENCH_TOKENS"))
	if err != nil {
		b.Skip("run by .ci/count-arm64")
	}
	const position = 64
	model := openTestLLM(b, os.Getenv("DECREE_BENCH_MODEL"))
	// A tenth of the layers and of the vocabulary, since an emulator that logs is slow.
	model.layers, model.weights.output.rows = model.layers/10, model.vocab/10/llmStrip*llmStrip
	r := newTestRunner(b, model, llmOptions{window: position + llmMaxScored, threads: 1})
	for b.Loop() {
		r.history = r.history[:position]
		if tokens > 0 {
			must(b, r.advance(append(r.history, llmTestPrompt(tokens)...), tokens, func(int) error { return nil }))
		}
	}
}
