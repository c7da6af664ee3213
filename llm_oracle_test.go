// Agreement with llama.cpp, run by .ci/oracle. DECREE_ORACLE is the folder of its
// programs, and DECREE_ORACLE_MODELS lists files with real weights.

package main

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func oracleRun(t *testing.T, program, model, text string, args ...string) []byte {
	t.Helper()
	prompt := filepath.Join(t.TempDir(), "prompt")
	if err := os.WriteFile(prompt, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	var log strings.Builder
	cmd := exec.Command(filepath.Join(os.Getenv("DECREE_ORACLE"), program), append(args, "-m", model, "-f", prompt, "--no-escape")...)
	cmd.Stderr = &log
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", program, err, log.String())
	}
	return out
}

func oracleRequire(t *testing.T) {
	if os.Getenv("DECREE_ORACLE") == "" {
		t.Skip("run by .ci/oracle")
	}
}

// oracleLogits returns llama.cpp's logits after each token. For a batch, conda-forge's build
// multiplies in F32 and rounds no activations, so the differences are the engine's own.
func oracleLogits(t *testing.T, m *llmModel, path, text string) ([]int32, [][]float32) {
	t.Helper()
	results := filepath.Join(t.TempDir(), "results")
	oracleRun(t, "llama-results", path, text, "-o", results, "-c", "1024", "-fa", "off", "-ctk", "f32", "-ctv", "f32", "-fit", "off")
	data, err := os.ReadFile(results)
	if err != nil {
		t.Fatal(err)
	}
	// The file ends with two aligned tensors: the tokens and the logits.
	tokens := m.encodeRaw(text)
	logits := len(data) - llmRoundUp(4*len(tokens)*m.vocab, 32)
	start := logits - llmRoundUp(4*len(tokens), 32)
	if start < 0 || !slices.Equal(llmView[int32](data[start:])[:len(tokens)], tokens) {
		t.Fatal("llama.cpp has other tokens")
	}
	return tokens, slices.Collect(slices.Chunk(llmView[float32](data[logits:])[:len(tokens)*m.vocab], m.vocab))
}

// oracleCompare returns the RMS difference of the logits over their deviation, and the share of equal top tokens.
func oracleCompare(t *testing.T, m *llmModel, tokens []int32, want [][]float32) (difference, agreement float64) {
	r := newTestRunner(t, m, llmOptions{window: len(tokens)})
	var errors, spread float64
	for i := range tokens {
		got := llmTestLogits(t, r, tokens[:i+1])
		var mean float64
		for _, v := range want[i] {
			mean += float64(v) / float64(len(got))
		}
		for j, v := range want[i] {
			errors += float64(got[j]-v) * float64(got[j]-v)
			spread += (float64(v) - mean) * (float64(v) - mean)
		}
		if slices.Index(got, slices.Max(got)) == slices.Index(want[i], slices.Max(want[i])) {
			agreement++
		}
	}
	return math.Sqrt(errors / spread), agreement / float64(len(tokens))
}

func oracleText(t *testing.T) string {
	text, err := os.ReadFile("testdata/llm/prose.txt")
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(string(text))
}

func TestOracleFormats(t *testing.T) {
	oracleRequire(t)
	for _, architecture := range llmArchitectures {
		arch := architecture.name
		for _, format := range llmFormats {
			t.Run(arch+"/"+format.name, func(t *testing.T) {
				shape, tolerance := synthTiny, 0.002
				shape.vocab = 1024 // llama-results needs whole vectors
				shape.layers = max(shape.layers, architecture.unrotatedEvery)
				if arch == "qwen3" {
					shape.headDim = 128
				}
				if format.unpack != nil {
					tolerance = 0.03
				}
				path := newSynthModel(arch, shape, format.id).write(t)
				m := openTestLLM(t, path)
				tokens, want := oracleLogits(t, m, path, strings.TrimSpace(oracleText(t)[:150]))
				llmEachLevel(t, func(t *testing.T, _ *llmKernels) {
					difference, _ := oracleCompare(t, m, tokens, want)
					t.Logf("%s: logits differ by %.5f", t.Name(), difference)
					if !(difference <= tolerance) {
						t.Errorf("the tolerance is %v", tolerance)
					}
				})
			})
		}
	}
}

func TestOracleRealWeights(t *testing.T) {
	oracleRequire(t)
	for _, path := range filepath.SplitList(os.Getenv("DECREE_ORACLE_MODELS")) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			m := openTestLLM(t, path)
			tokens, want := oracleLogits(t, m, path, oracleText(t))
			tokens = tokens[:min(len(tokens), 500)]
			llmEachLevel(t, func(t *testing.T, k *llmKernels) {
				if k.level != llmLevels()[0].level && len(m.mapping) > 500<<20 {
					t.Skip("a large model runs only at the fastest level")
				}
				difference, agreement := oracleCompare(t, m, tokens, want)
				t.Logf("%s: logits differ by %.5f, top token equal at %.1f%% of %d", t.Name(), difference, 100*agreement, len(tokens))
				if agreement < 0.97 {
					t.Error("want 97%")
				}
			})
		})
	}
}

// With a merge for every pair of bytes, in random order, a misplaced split soon changes the tokens.
func TestOracleSplits(t *testing.T) {
	oracleRequire(t)
	random := rand.New(rand.NewPCG(1, 2))
	text := "x" + bpeRandomText(random, 20000) + "x"
	model := newSynthModel("qwen2", synthTiny, ggufF32)
	tokens, merges := slices.Clone(model.values["tokenizer.ggml.tokens"].([]string)[:256]), []string{}
	for _, pair := range random.Perm(256 * 256) {
		tokens, merges = append(tokens, tokens[pair/256]+tokens[pair%256]), append(merges, tokens[pair/256]+" "+tokens[pair%256])
	}
	model.values["tokenizer.ggml.tokens"], model.values["tokenizer.ggml.merges"] = append(tokens, "<|im_end|>"), merges
	model.values["tokenizer.ggml.token_type"] = append(slices.Repeat([]int32{synthNormal}, len(tokens)), synthControl)
	model.values["tokenizer.ggml.eos_token_id"], model.tensors = len(tokens), nil
	for family := range bpeFamilies {
		model.values["tokenizer.ggml.pre"] = family
		var want []int32
		if err := json.Unmarshal(oracleRun(t, "llama-tokenize", model.write(t), text, "--ids", "--no-bos", "--log-disable"), &want); err != nil {
			t.Fatal(err)
		}
		tokenizer := bpeTestLoad(t, model.bytes())
		if got := tokenizer.encode(text); !slices.Equal(got, want) {
			n := llmCommonPrefix(got, want)
			t.Errorf("%s: token %d differs, at %q", family, n, bpeTestText(tokenizer, want[max(0, n-5):min(len(want), n+5)]))
		}
	}
}
