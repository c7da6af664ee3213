// The embedded language model: opening a GGUF file and checking that its
// dimensions, weights and vocabulary fit together. Matrices stay in the
// mapped file; everything else is copied out. docs/engine.md has the overview.

package main

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"slices"

	"golang.org/x/sys/cpu"
)

const (
	llmMaxLayers  = 1 << 9
	llmMaxWidth   = 1 << 17
	llmMaxHeadDim = 1 << 10
)

type llmShape struct {
	layers, width, hidden   int
	heads, kvHeads, headDim int
	vocab, context          int
	epsilon                 float32
}

// Biases and head norms are nil in architectures that have none.
type llmLayer struct {
	attentionNorm, feedNorm []float32  // [width]
	q, k, v                 ggufTensor // [heads or kvHeads * headDim][width]
	qBias, kBias, vBias     []float32
	qNorm, kNorm            []float32  // [headDim]
	out                     ggufTensor // [width][heads * headDim]
	gate, up                ggufTensor // [hidden][width]
	down                    ggufTensor // [width][hidden]
}

type llmModel struct {
	llmShape
	*bpeTokenizer
	chat llmChatFormat

	embedding, output ggufTensor // [vocab][width]
	layer             []llmLayer
	outputNorm        []float32
	frequencies       []float64 // [headDim/2] radians a position
	rotateHalves      bool      // pair element i with i+headDim/2, not with its neighbour

	mapping  []byte
	identity []byte // changes whenever the file does
}

func llmKnownArchitecture(name string) bool {
	return name == "llama" || name == "qwen2" || name == "qwen3"
}

// openLLM's errors do not repeat the path.
func openLLM(path string) (*llmModel, error) {
	data, info, err := llmMapPath(path)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if err != nil {
		return nil, err
	}
	var m *llmModel
	if fault := llmGuard(func() { m, err = loadLLM(data) }); fault != nil {
		err = fault
	}
	if err != nil {
		_ = llmUnmapFile(data)
		return nil, err
	}
	m.mapping = data
	m.identity = fmt.Appendf(m.identity, "%d %d", info.Size(), info.ModTime().UnixNano())
	return m, nil
}

func llmMapPath(path string) ([]byte, fs.FileInfo, error) {
	// Opening a FIFO would block, so look first.
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, nil, err
	case !info.Mode().IsRegular():
		return nil, nil, errors.New("not a GGUF file: it is a folder or a device")
	case info.Size() == 0:
		return nil, nil, errors.New("not a GGUF file: it is empty")
	case info.Size() > math.MaxInt:
		return nil, nil, llmNoMemory("the model", info.Size())
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = file.Close() }()
	data, err := llmMapFile(file, int(info.Size()))
	if err == nil && !llmHasHeadroom() {
		_ = llmUnmapFile(data)
		err = llmNoMemory("the model", info.Size())
	}
	return data, info, err
}

// close comes after that of every runner.
func (m *llmModel) close() error {
	data := m.mapping
	if m.mapping = nil; data == nil {
		return nil
	}
	return llmUnmapFile(data)
}

func (m *llmModel) trainedContext() int { return m.context }

func loadLLM(data []byte) (*llmModel, error) {
	if cpu.IsBigEndian {
		return nil, errors.New("the embedded model needs a little-endian CPU")
	}
	f, err := parseGGUF(data)
	if err != nil {
		return nil, err
	}
	arch := f.text("general.architecture")
	if arch == "" || len(f.tensors) == 0 {
		return nil, errors.New("the GGUF file holds no model")
	}
	m := &llmModel{identity: kvFingerprint(f), rotateHalves: arch != "llama"}
	if m.bpeTokenizer, err = loadTokenizer(f); err != nil {
		return nil, err
	}
	if m.loadShape(f, arch); f.err != nil {
		return nil, f.err
	}
	m.loadWeights(f, arch)
	m.loadRotation(f, arch)
	if len(f.tensors) > 0 {
		var left []string
		for name := range f.tensors {
			left = append(left, name)
		}
		f.fail("unsupported %s variant: it has a tensor %.64q", arch, slices.Min(left))
	}
	m.chat = m.detectChatFormat(f.text("tokenizer.chat_template"))
	if f.err != nil {
		return nil, f.err
	}
	return m, nil
}

func (m *llmModel) loadShape(f *ggufFile, arch string) {
	size := func(key string, fallback, unit, limit int) int {
		n := f.integer(arch+"."+key, fallback)
		if n < 1 || n > limit || n%unit != 0 {
			f.fail("unsupported model: %s.%s is %d (supported: multiples of %d up to %d)", arch, key, n, unit, limit)
			return unit
		}
		return n
	}
	if f.integer("split.count", 1) > 1 {
		f.fail("unsupported model: it is split over several files")
	}
	m.layers = size("block_count", 0, 1, llmMaxLayers)
	m.width = size("embedding_length", 0, llmRowUnit, llmMaxWidth)
	m.hidden = size("feed_forward_length", 0, llmRowUnit, llmMaxWidth)
	m.context = size("context_length", 0, 1, math.MaxInt32)
	m.heads = size("attention.head_count", 0, 1, llmMaxWidth)
	m.kvHeads = size("attention.head_count_kv", m.heads, 1, m.heads)
	m.headDim = size("attention.key_length", m.width/m.heads, llmRowUnit, llmMaxHeadDim)
	m.vocab = len(m.kinds)
	m.epsilon = f.float(arch+".attention.layer_norm_rms_epsilon", 0)
	switch {
	case m.heads%m.kvHeads != 0:
		f.fail("corrupt model: %d heads cannot share %d key heads", m.heads, m.kvHeads)
	case f.integer(arch+".attention.value_length", m.headDim) != m.headDim:
		f.fail("unsupported model: its keys and values differ in length")
	case !(m.epsilon > 0 && m.epsilon < 1):
		f.fail("corrupt model: its norm epsilon is %g", m.epsilon)
	case m.vocab < llmStrip:
		f.fail("corrupt model: it has only %d tokens", m.vocab)
	}
}

// claim removes a tensor from the file, so that what is left at the end is what the engine would ignore.
func (f *ggufFile) claim(name string, rows, cols int) ggufTensor {
	t, found := f.tensors[name]
	delete(f.tensors, name)
	if !found {
		f.fail("corrupt model: tensor %q is missing", name)
	} else if t.rows != rows || t.cols != cols {
		f.fail("corrupt model: tensor %q is %d by %d, not %d by %d", name, t.rows, t.cols, rows, cols)
	}
	return t
}

func (f *ggufFile) claimVector(name string, n int, required bool) []float32 {
	if _, found := f.tensors[name]; !found && !required {
		return nil
	}
	t := f.claim(name, 1, n)
	if f.err == nil && t.format.id != ggufF32 {
		f.fail("unsupported tensor type %s in %q (vectors must be F32)", t.format.name, name)
	}
	if f.err != nil {
		return nil
	}
	return slices.Clone(llmView[float32](t.data))
}

func (m *llmModel) loadWeights(f *ggufFile, arch string) {
	m.embedding = f.claim("token_embd.weight", m.vocab, m.width)
	m.output = m.embedding
	if _, separate := f.tensors["output.weight"]; separate {
		m.output = f.claim("output.weight", m.vocab, m.width)
	}
	m.outputNorm = f.claimVector("output_norm.weight", m.width, true)
	q, kv := m.heads*m.headDim, m.kvHeads*m.headDim
	for i := 0; i < m.layers && f.err == nil; i++ {
		p := fmt.Sprintf("blk.%d.", i)
		m.layer = append(m.layer, llmLayer{
			attentionNorm: f.claimVector(p+"attn_norm.weight", m.width, true),
			q:             f.claim(p+"attn_q.weight", q, m.width),
			k:             f.claim(p+"attn_k.weight", kv, m.width),
			v:             f.claim(p+"attn_v.weight", kv, m.width),
			qBias:         f.claimVector(p+"attn_q.bias", q, false),
			kBias:         f.claimVector(p+"attn_k.bias", kv, false),
			vBias:         f.claimVector(p+"attn_v.bias", kv, false),
			qNorm:         f.claimVector(p+"attn_q_norm.weight", m.headDim, arch == "qwen3"),
			kNorm:         f.claimVector(p+"attn_k_norm.weight", m.headDim, arch == "qwen3"),
			out:           f.claim(p+"attn_output.weight", m.width, q),
			feedNorm:      f.claimVector(p+"ffn_norm.weight", m.width, true),
			gate:          f.claim(p+"ffn_gate.weight", m.hidden, m.width),
			up:            f.claim(p+"ffn_up.weight", m.hidden, m.width),
			down:          f.claim(p+"ffn_down.weight", m.width, m.hidden),
		})
	}
}

func (m *llmModel) loadRotation(f *ggufFile, arch string) {
	kind := f.text(arch + ".rope.scaling.type")
	factor := f.float(arch+".rope.scaling.factor", f.float(arch+".rope.scale_linear", 1))
	if kind != "none" && (factor != 0 && factor != 1 || kind != "" && kind != "linear") {
		f.fail("unsupported RoPE scaling %.32q with factor %g", kind, factor)
	}
	if f.integer(arch+".rope.dimension_count", m.headDim) != m.headDim {
		f.fail("unsupported model: it rotates only part of each head")
	}
	base := f.float(arch+".rope.freq_base", 10000)
	if !(base >= 1) {
		f.fail("corrupt model: its RoPE base is %g", base)
	}
	m.frequencies = make([]float64, m.headDim/2)
	for i := range m.frequencies {
		m.frequencies[i] = math.Pow(float64(base), -2*float64(i)/float64(m.headDim))
	}
	for i, divisor := range f.claimVector("rope_freqs.weight", m.headDim/2, false) {
		m.frequencies[i] /= float64(divisor)
	}
}
