// The forward pass against a textbook transformer in float64, which shares no code with it.

package main

import (
	"fmt"
	"math"
	"slices"
	"testing"
)

// referenceModel reads the F32 weights of a synthetic model as they are generated, not from its file.
type referenceModel struct {
	llmShape
	arch    string
	values  map[string]any
	tensors map[string][][]float64
}

func newReferenceModel(arch string, shape llmShape, m *synthModel) referenceModel {
	r := referenceModel{llmShape: shape, arch: arch, values: m.values, tensors: map[string][][]float64{}}
	for _, tensor := range m.tensors {
		for i := range tensor.rows {
			data := make([]byte, tensor.rowBytes())
			tensor.fill(data, i)
			var row []float64
			for _, weight := range llmView[float32](data) {
				row = append(row, float64(weight))
			}
			r.tensors[tensor.name] = append(r.tensors[tensor.name], row)
		}
	}
	return r
}

func referenceDot(a, b []float64) (sum float64) {
	for i := range a {
		sum += a[i] * b[i]
	}
	return sum
}

func referenceAdd(sum, x []float64, scale float64) {
	for i := range sum {
		sum[i] += scale * x[i]
	}
}

func (r referenceModel) setting(key string, fallback float64) float64 {
	if value, isSet := r.values[r.arch+"."+key].(float32); isSet {
		return float64(value)
	}
	return fallback
}

func (r referenceModel) linear(name string, x []float64) (y []float64) {
	for _, row := range r.tensors[name+".weight"] {
		y = append(y, referenceDot(row, x))
	}
	if bias := r.tensors[name+".bias"]; bias != nil {
		referenceAdd(y, bias[0], 1)
	}
	return y
}

func (r referenceModel) norm(name string, x []float64) (y []float64) {
	size := math.Sqrt(referenceDot(x, x)/float64(len(x)) + float64(r.epsilon))
	for i, weight := range r.tensors[name+".weight"][0] {
		y = append(y, weight*x[i]/size)
	}
	return y
}

// positioned cuts queries or keys into heads, and turns each by its position.
func (r referenceModel) positioned(name string, x []float64, layer, position int) (heads [][]float64) {
	for head := range slices.Chunk(r.linear(name, x), r.headDim) {
		if r.arch == "qwen3" {
			head = r.norm(name+"_norm", head)
		}
		heads = append(heads, head)
		if r.arch == "smollm3" && layer%4 == 3 {
			continue
		}
		for i := range r.headDim / 2 {
			angle := float64(position) / math.Pow(r.setting("rope.freq_base", 0), float64(2*i)/float64(r.headDim))
			if divisors := r.tensors["rope_freqs.weight"]; divisors != nil {
				angle /= divisors[0][i]
			}
			a, b := 2*i, 2*i+1
			if r.arch == "qwen2" || r.arch == "qwen3" {
				a, b = i, i+r.headDim/2
			}
			sin, cos := math.Sincos(angle)
			head[a], head[b] = head[a]*cos-head[b]*sin, head[a]*sin+head[b]*cos
		}
	}
	return heads
}

// attend takes the keys and values of every position so far, each by its head.
func (r referenceModel) attend(queries [][]float64, keys, values [][][]float64) (attended []float64) {
	scale := r.setting("attention.scale", 1/math.Sqrt(float64(r.headDim)))
	for head, query := range queries {
		shared := head / (r.heads / r.kvHeads)
		sum, total := make([]float64, r.headDim), 0.0
		for position := range keys {
			weight := math.Exp(scale * referenceDot(query, keys[position][shared]))
			referenceAdd(sum, values[position][shared], weight)
			total += weight
		}
		for _, part := range sum {
			attended = append(attended, part/total)
		}
	}
	return attended
}

// logits are those that follow the prompt.
func (r referenceModel) logits(prompt []int32) (logits []float32) {
	keys, values := make([][][][]float64, r.layers), make([][][][]float64, r.layers)
	residual := r.setting("residual_scale", 1)
	var x []float64
	for position, token := range prompt {
		x = make([]float64, r.width)
		referenceAdd(x, r.tensors["token_embd.weight"][token], r.setting("embedding_scale", 1))
		for layer := range r.layers {
			block := fmt.Sprintf("blk.%d.", layer)
			in := r.norm(block+"attn_norm", x)
			keys[layer] = append(keys[layer], r.positioned(block+"attn_k", in, layer, position))
			values[layer] = append(values[layer], slices.Collect(slices.Chunk(r.linear(block+"attn_v", in), r.headDim)))
			attended := r.attend(r.positioned(block+"attn_q", in, layer, position), keys[layer], values[layer])
			referenceAdd(x, r.linear(block+"attn_output", attended), residual)

			in = r.norm(block+"ffn_norm", x)
			hidden := r.linear(block+"ffn_up", in)
			for i, gate := range r.linear(block+"ffn_gate", in) {
				hidden[i] *= gate / (1 + math.Exp(-gate))
			}
			referenceAdd(x, r.linear(block+"ffn_down", hidden), residual)
		}
	}
	output := "output"
	if r.arch == "qwen3" {
		output = "token_embd"
	}
	for _, logit := range r.linear(output, r.norm("output_norm", x)) {
		logits = append(logits, float32(logit/r.setting("logit_scale", 1)))
	}
	return logits
}

func TestLLMForwardMatchesReference(t *testing.T) {
	// The cache holds halves, which round to a part in 2,000. The logits have a deviation of about 3.
	const tolerance = 0.02
	// smollm3 treats its fourth layer apart, and the prompt ends inside the cache's third page.
	shape := llmShape{layers: 4, width: 64, hidden: 96, heads: 4, kvHeads: 2, headDim: 32, vocab: 301, context: 4096, epsilon: 1e-3}
	prompt := llmTestPrompt(2*kvPage + 5)
	for _, arch := range llmArchitectures {
		t.Run(arch.name, func(t *testing.T) {
			synth := newSynthModel(arch.name, shape, ggufF32)
			want := newReferenceModel(arch.name, shape, synth).logits(prompt)
			m := openTestLLM(t, synth.write(t))
			llmEachLevel(t, func(t *testing.T, _ *llmKernels) {
				worst := 0.0
				for token, got := range llmTestLogits(t, newTestRunner(t, m, llmOptions{window: 64}), prompt) {
					worst = max(worst, math.Abs(float64(got-want[token])))
				}
				t.Logf("the largest difference is %.4f", worst)
				if !(worst <= tolerance) {
					t.Errorf("that is more than %v", tolerance)
				}
			})
		})
	}
}
