// Model files made for tests: random weights in any shape and tensor type, and
// weights that recite a given reply.

package main

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

const (
	synthChatML = `{% for m in messages %}{{ '<|im_start|>' + m['role'] + '\n' + m['content'] + '<|im_end|>\n' }}{% endfor %}` +
		`{% if add_generation_prompt %}{{ '<|im_start|>assistant\n' }}{% endif %}`
	synthNormal, synthControl, synthAdded, synthUnused int32 = 1, 3, 4, 5
)

type synthTensor struct {
	name       string
	format     uint32
	rows, cols int
	fill       func(row []byte, index int)
}

// A synthModel can be altered before it is written.
type synthModel struct {
	values  map[string]any
	tensors []synthTensor
}

func synthAppend(b []byte, values ...any) []byte {
	for _, v := range values {
		if s, isText := v.(string); isText {
			b = append(binary.LittleEndian.AppendUint64(b, uint64(len(s))), s...)
		} else {
			b, _ = binary.Append(b, binary.LittleEndian, v)
		}
	}
	return b
}

func synthAppendValue(b []byte, value any) []byte {
	switch v := value.(type) {
	case int:
		return synthAppend(b, uint32(ggufUint32), uint32(v))
	case float32:
		return synthAppend(b, uint32(ggufFloat32), v)
	case bool:
		return synthAppend(b, uint32(ggufBool), v)
	case ggufValue:
		if v.isArray {
			return synthAppend(b, uint32(ggufArray), v.kind, uint64(v.count), v.data)
		}
		return synthAppend(b, v.kind, v.data)
	case []int32:
		return synthAppend(b, uint32(ggufArray), uint32(ggufInt32), uint64(len(v)), v)
	case []string:
		b = synthAppend(b, uint32(ggufArray), uint32(ggufString), uint64(len(v)))
		for _, s := range v {
			b = synthAppend(b, s)
		}
		return b
	}
	return synthAppend(b, uint32(ggufString), value.(string))
}

func (t synthTensor) rowBytes() int {
	if format := llmFormatByID(t.format); format != nil {
		return format.bytes(t.cols)
	}
	return t.cols
}

func (m *synthModel) writeTo(file io.Writer) error {
	w := bufio.NewWriter(file) // keeps its first error for Flush
	head := synthAppend([]byte("GGUF"), uint32(3), uint64(len(m.tensors)), uint64(len(m.values)))
	for _, key := range slices.Sorted(maps.Keys(m.values)) {
		head = synthAppendValue(synthAppend(head, key), m.values[key])
	}
	offset := 0
	for _, t := range m.tensors {
		if t.rows == 1 {
			head = synthAppend(head, t.name, uint32(1), uint64(t.cols))
		} else {
			head = synthAppend(head, t.name, uint32(2), uint64(t.cols), uint64(t.rows))
		}
		head = synthAppend(head, t.format, uint64(offset))
		offset += llmRoundUp(t.rows*t.rowBytes(), 32)
	}
	_, _ = w.Write(append(head, make([]byte, -len(head)&31)...))
	for _, t := range m.tensors {
		row := make([]byte, t.rowBytes())
		for i := range t.rows {
			clear(row)
			t.fill(row, i)
			_, _ = w.Write(row)
		}
		_, _ = w.Write(make([]byte, -(t.rows*len(row))&31))
	}
	return w.Flush()
}

func (m *synthModel) bytes() []byte {
	var b bytes.Buffer
	_ = m.writeTo(&b)
	return b.Bytes()
}

func (m *synthModel) writeFile(tb testing.TB, path string) string {
	tb.Helper()
	file, err := os.Create(path)
	if err != nil {
		tb.Fatal(err)
	}
	if err := m.writeTo(file); err != nil {
		tb.Fatal(err)
	}
	if err := file.Close(); err != nil {
		tb.Fatal(err)
	}
	return path
}

func (m *synthModel) write(tb testing.TB) string {
	tb.Helper()
	return m.writeFile(tb, filepath.Join(tb.TempDir(), "model.gguf"))
}

func (m *synthModel) tensor(name string) *synthTensor {
	return &m.tensors[slices.IndexFunc(m.tensors, func(t synthTensor) bool { return t.name == name })]
}

// synthRandomWeights fills blocks of a format with weights of about that deviation.
func synthRandomWeights(data []byte, format uint32, deviation float32, random *rand.Rand) {
	half := func(at []byte, v float32) { binary.LittleEndian.PutUint16(at, halfFromFloat(v)) }
	size := llmFormatByID(format).blockBytes
	for block := range slices.Chunk(data, size) {
		if size <= 4 {
			switch v := deviation * float32(random.NormFloat64()); format {
			case ggufF16:
				half(block, v)
			case ggufBF16:
				binary.LittleEndian.PutUint16(block, uint16(math.Float32bits(v)>>16))
			default:
				binary.LittleEndian.PutUint32(block, math.Float32bits(v))
			}
			continue
		}
		for i := 0; i < size; i += 2 {
			binary.LittleEndian.PutUint16(block[i:], uint16(random.Uint32()))
		}
		// The divisors are the deviations of random integers, and the offsets centre them.
		switch v := deviation * (0.5 + random.Float32()) * float32(1-2*random.IntN(2)); format {
		case ggufQ80:
			half(block, v/74)
		case ggufQ40:
			half(block, v/5)
		case ggufQ41:
			half(block, v/5)
			half(block[2:], -v/5*7.5)
		case ggufIQ4NL:
			half(block, v/68)
		case ggufIQ4XS:
			half(block, v/1260)
		case ggufQ50:
			half(block, v/9)
		case ggufQ51:
			half(block, v/9)
			half(block[2:], -v/9*15.5)
		case ggufQ4K:
			half(block, v/260)
			half(block[2:], v/260*7.5)
		case ggufQ5K:
			half(block, v/530)
			half(block[2:], v/530*15.5)
		case ggufQ6K:
			half(block[208:], v/1370)
		}
	}
}

// synthVocabulary has a token for each byte in order, one for each merge, the
// control tokens of each chat format, and unused padding.
func synthVocabulary(size int) (tokens, merges []string, types []int32) {
	controls := []string{
		"<|endoftext|>", "<|im_start|>", "<|im_end|>",
		"<|begin_of_text|>", "<|start_header_id|>", "<|end_header_id|>", "<|eot_id|>", "<|eom_id|>",
		"<|start_of_role|>", "<|end_of_role|>", "<|end_of_text|>",
	}
	for b := range 256 {
		tokens = append(tokens, bpeSpelling[b])
	}
	seen, texts := map[string]bool{}, size-len(controls)-5
	merge := func(a, b string) string {
		if !seen[a+b] && len(tokens) < texts {
			seen[a+b] = true
			tokens, merges = append(tokens, a+b), append(merges, a+" "+b)
		}
		return a + b
	}
	// The words beyond ASCII leave tokens that end inside a character.
	for _, word := range []string{"system", "user", "assistant", " the", "Hello", " world", "\n\n", "    ", "'s", "123", "é", "你好", "🙂"} {
		token := tokens[word[0]]
		for _, b := range []byte(word[1:]) {
			token = merge(token, tokens[b])
		}
	}
	for stems := []string{tokens[' '], "t", "a", "s", "i"}; len(tokens) < texts; stems = stems[1:] {
		for _, c := range "etaoinshrdlu" {
			stems = append(stems, merge(stems[0], string(c)))
		}
	}
	types = slices.Concat(slices.Repeat([]int32{synthNormal}, len(tokens)), slices.Repeat([]int32{synthControl}, len(controls)), []int32{synthAdded, synthAdded})
	tokens = slices.Concat(tokens, controls, []string{"<think>", "</think>"})
	for len(tokens) < size {
		tokens, types = append(tokens, fmt.Sprintf("[PAD%d]", len(tokens))), append(types, synthUnused)
	}
	return tokens, merges, types
}

// newSynthModel has random matrices of one format. qwen3 ties its embeddings, and llama scales its frequencies.
func newSynthModel(arch string, s llmShape, format uint32) *synthModel {
	tokens, merges, types := synthVocabulary(s.vocab)
	m := &synthModel{values: map[string]any{
		"general.architecture":                     arch,
		arch + ".block_count":                      s.layers,
		arch + ".context_length":                   s.context,
		arch + ".embedding_length":                 s.width,
		arch + ".feed_forward_length":              s.hidden,
		arch + ".attention.head_count":             s.heads,
		arch + ".attention.head_count_kv":          s.kvHeads,
		arch + ".attention.key_length":             s.headDim,
		arch + ".attention.value_length":           s.headDim,
		arch + ".attention.layer_norm_rms_epsilon": s.epsilon,
		arch + ".rope.freq_base":                   float32(1e6),
		"tokenizer.ggml.model":                     "gpt2",
		"tokenizer.ggml.pre":                       "qwen2",
		"tokenizer.ggml.tokens":                    tokens,
		"tokenizer.ggml.token_type":                types,
		"tokenizer.ggml.merges":                    merges,
		"tokenizer.ggml.eos_token_id":              slices.Index(tokens, "<|im_end|>"),
		"tokenizer.ggml.bos_token_id":              slices.Index(tokens, "<|begin_of_text|>"),
		"tokenizer.ggml.add_bos_token":             arch == "llama",
		"tokenizer.chat_template":                  synthChatML,
	}}
	add := func(name string, format uint32, rows, cols int, mean, deviation float32) {
		stream := uint64(len(m.tensors))
		m.tensors = append(m.tensors, synthTensor{name: name, format: format, rows: rows, cols: cols, fill: func(row []byte, i int) {
			synthRandomWeights(row, format, deviation, rand.New(rand.NewPCG(stream, uint64(i))))
			if mean != 0 {
				floatAdd(llmView[float32](row), slices.Repeat([]float32{mean}, cols), 1)
			}
		}})
	}
	matrix := func(name string, rows, cols int, gain float32) {
		add(name+".weight", format, rows, cols, 0, gain/float32(math.Sqrt(float64(cols))))
	}
	norm := func(name string, n int) { add(name+".weight", ggufF32, 1, n, 1, 0.1) }
	q, kv := s.heads*s.headDim, s.kvHeads*s.headDim
	matrix("token_embd", s.vocab, s.width, 3)
	for i := range s.layers {
		p := fmt.Sprintf("blk.%d.", i)
		norm(p+"attn_norm", s.width)
		matrix(p+"attn_q", q, s.width, 1)
		matrix(p+"attn_k", kv, s.width, 1)
		matrix(p+"attn_v", kv, s.width, 1)
		matrix(p+"attn_output", s.width, q, 1)
		switch arch {
		case "qwen2":
			add(p+"attn_q.bias", ggufF32, 1, q, 0, 0.3)
			add(p+"attn_k.bias", ggufF32, 1, kv, 0, 0.3)
			add(p+"attn_v.bias", ggufF32, 1, kv, 0, 0.3)
		case "qwen3":
			norm(p+"attn_q_norm", s.headDim)
			norm(p+"attn_k_norm", s.headDim)
		}
		norm(p+"ffn_norm", s.width)
		matrix(p+"ffn_gate", s.hidden, s.width, 1)
		matrix(p+"ffn_up", s.hidden, s.width, 1)
		matrix(p+"ffn_down", s.width, s.hidden, 1)
	}
	norm("output_norm", s.width)
	if arch != "qwen3" {
		matrix("output", s.vocab, s.width, 3) // the gain spreads the logits, so that near ties are rare
	}
	if arch == "granite" {
		for key, factor := range map[string]float32{"embedding_scale": 6, "attention.scale": 0.07, "residual_scale": 0.4, "logit_scale": 1.5} {
			m.values["granite."+key] = factor
		}
	}
	if arch == "llama" {
		m.values["tokenizer.ggml.pre"] = "llama-bpe"
		add("rope_freqs.weight", ggufF32, 1, s.headDim/2, 2, 0.3)
	}
	return m
}

// synthTiny's vocabulary is not whole strips.
var synthTiny = llmShape{layers: 2, width: 256, hidden: 512, heads: 4, kvHeads: 2, headDim: 64, vocab: 1021, context: 32768, epsilon: 1e-6}

// writeTestModel returns the path of a tiny ChatML model with random weights.
func writeTestModel(tb testing.TB, arch string) string {
	tb.Helper()
	return newSynthModel(arch, synthTiny, ggufQ5K).write(tb)
}

// writeScriptedModel returns the path of a ChatML model that answers any prompt with reply and stops.
func writeScriptedModel(tb testing.TB, reply string) string {
	tb.Helper()
	return writeReplyingModel(tb, reply, true)
}

// writeReplyingModel cuts the reply into extra tokens of a few bytes, with no regard for characters. The layers do
// nothing, and each token's embedding is a code that the next token's output row repeats. A model that does not stop
// starts over.
func writeReplyingModel(tb testing.TB, reply string, stops bool) string {
	tb.Helper()
	const plain, width, codes = 512, 64, 32 * 32
	parts := slices.Collect(slices.Chunk([]byte(reply), max(3, len(reply)/(codes-2)+1)))
	m := newSynthModel("qwen2", llmShape{layers: 1, width: width, hidden: 32, heads: 1, kvHeads: 1, headDim: 32, vocab: plain, context: 32768, epsilon: 1e-6}, ggufF32)
	tokens, types := m.values["tokenizer.ggml.tokens"].([]string), m.values["tokenizer.ggml.token_type"].([]int32)
	for _, part := range parts {
		tokens, types = append(tokens, synthSpell(string(part))), append(types, synthNormal)
	}
	m.values["tokenizer.ggml.tokens"], m.values["tokenizer.ggml.token_type"] = tokens, types
	code := func(row []byte, n int, strength float32) {
		llmView[float32](row)[n%32], llmView[float32](row)[32+n/32] = strength, strength
	}
	for i := range m.tensors {
		m.tensors[i].fill = func([]byte, int) {}
	}
	m.tensor("output_norm.weight").fill = func(row []byte, _ int) { copy(llmView[float32](row), slices.Repeat([]float32{1}, width)) }
	embedding, output := m.tensor("token_embd.weight"), m.tensor("output.weight")
	embedding.rows, output.rows = len(tokens), len(tokens)
	embedding.fill = func(row []byte, token int) { code(row, max(0, token-plain+1), 1) }
	output.fill = func(row []byte, token int) {
		if token >= plain {
			code(row, token-plain, 20)
		} else if stops && token == m.values["tokenizer.ggml.eos_token_id"] {
			code(row, len(parts), 20)
		}
	}
	return m.write(tb)
}

func synthSpell(text string) (spelled string) {
	for i := range len(text) {
		spelled += bpeSpelling[text[i]]
	}
	return spelled
}
