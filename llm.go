// The embedded language model: opening a GGUF file and checking that its
// dimensions, weights and vocabulary fit together. Matrices stay in the
// mapped file; everything else is copied out. docs/engine.md has the overview.

package main

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/cpu"
)

const (
	llmMaxLayers  = 1 << 9
	llmMaxWidth   = 1 << 17
	llmMaxHeadDim = 1 << 10
)

// errUnsupported marks the errors for a valid model that the engine cannot run. It is their first word.
var errUnsupported = errors.New("unsupported")

// An llmArchitecture says how a family of models departs from llama.
type llmArchitecture struct {
	name           string
	rotation       llmRotation
	unrotatedEvery int  // every nth layer has no rotation; 0 for none
	headNorms      bool // queries and keys are normalized head by head
	scaled         bool // the file gives factors for the embedding, attention, the residual and the logits
}

var llmArchitectures = []llmArchitecture{
	{name: "granite", rotation: llmRotateNeighbours, scaled: true},
	{name: "llama", rotation: llmRotateNeighbours},
	{name: "qwen2", rotation: llmRotateHalves},
	{name: "qwen3", rotation: llmRotateHalves, headNorms: true},
	{name: "smollm3", rotation: llmRotateNeighbours, unrotatedEvery: 4},
}

func llmFindArchitecture(name string) (llmArchitecture, error) {
	var names []string
	for _, arch := range llmArchitectures {
		if arch.name == name {
			return arch, nil
		}
		names = append(names, arch.name)
	}
	return llmArchitecture{},
		fmt.Errorf("%w architecture %.64q (supported: %s)", errUnsupported, name, strings.Join(names, ", "))
}

type llmModel struct {
	llmShape
	*bpeTokenizer
	weights llmWeights
	chat    llmChatFormat

	mapping []byte
}

// openLLM maps a model file and checks it. Its errors do not repeat the path.
func openLLM(path string) (*llmModel, error) {
	data, err := llmMapPath(path)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if err != nil {
		return nil, err
	}
	m, err := loadLLM(data)
	if err != nil {
		_ = llmUnmapFile(data)
		return nil, err
	}
	m.mapping = data
	return m, nil
}

func llmMapPath(path string) ([]byte, error) {
	// Opening a FIFO would block, so look first.
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("not a GGUF file: it is a folder or a device")
	case info.Size() == 0:
		return nil, errors.New("not a GGUF file: it is empty")
	case info.Size() > math.MaxInt:
		return nil, llmNoMemory("the model", info.Size())
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	data, err := llmMapFile(file, int(info.Size()))
	if err != nil {
		return nil, fmt.Errorf("cannot map the file into memory: %w", err)
	}
	return data, nil
}

// close unmaps the weights. Close every runner first.
func (m *llmModel) close() error { return llmUnmapFile(m.mapping) }

func (m *llmModel) trainedContext() int { return m.context }

func loadLLM(data []byte) (*llmModel, error) {
	if cpu.IsBigEndian {
		return nil, errors.New("the embedded model needs a little-endian CPU")
	}
	f, err := parseGGUF(data)
	if err != nil {
		return nil, err
	}
	name := f.text("general.architecture")
	if name == "" || len(f.tensors) == 0 {
		return nil, errors.New("the GGUF file holds no model")
	}
	arch, err := llmFindArchitecture(name)
	if err != nil {
		return nil, err
	}
	if f.integer(name+".pooling_type", 0) != 0 || f.integer(name+".attention.causal", 1) == 0 {
		return nil, fmt.Errorf("%w model: it is an embedding model, which cannot write text", errUnsupported)
	}
	m := &llmModel{}
	m.bpeTokenizer, err = loadTokenizer(f)
	if err != nil {
		return nil, err
	}
	m.llmShape = loadShape(f, name, len(m.kinds))
	if f.err != nil {
		return nil, f.err
	}
	m.weights = loadWeights(f, arch, m.llmShape)
	if len(f.tensors) > 0 {
		f.fail("%w %s variant: it has a tensor %.64q", errUnsupported, name, slices.Sorted(maps.Keys(f.tensors))[0])
	}
	m.chat = detectChatFormat(m.bpeTokenizer, f.text("tokenizer.chat_template"))
	if f.err != nil {
		return nil, f.err
	}
	return m, nil
}

type llmShape struct {
	layers, width, hidden   int
	heads, kvHeads, headDim int
	vocab, context          int
	epsilon                 float32
}

func loadShape(f *ggufFile, arch string, vocab int) llmShape {
	size := func(key string, fallback, unit, limit int) int {
		n := f.integer(arch+"."+key, fallback)
		if n < 1 || n > limit || n%unit != 0 {
			f.fail("%w model: %s.%s is %d (supported: multiples of %d up to %d)",
				errUnsupported, arch, key, n, unit, limit)
			return unit
		}
		return n
	}
	if f.integer("split.count", 1) > 1 {
		f.fail("%w model: it is split over several files", errUnsupported)
	}
	s := llmShape{vocab: vocab}
	s.layers = size("block_count", 0, 1, llmMaxLayers)
	s.width = size("embedding_length", 0, llmRowUnit, llmMaxWidth)
	s.hidden = size("feed_forward_length", 0, llmRowUnit, llmMaxWidth)
	s.context = size("context_length", 0, 1, math.MaxInt32)
	s.heads = size("attention.head_count", 0, 1, llmMaxWidth)
	s.kvHeads = size("attention.head_count_kv", s.heads, 1, s.heads)
	s.headDim = size("attention.key_length", s.width/s.heads, llmRowUnit, llmMaxHeadDim)
	s.epsilon = f.float(arch+".attention.layer_norm_rms_epsilon", 0)
	switch {
	case s.heads%s.kvHeads != 0:
		f.fail("corrupt model: %d heads cannot share %d key heads", s.heads, s.kvHeads)
	case f.integer(arch+".attention.value_length", s.headDim) != s.headDim:
		f.fail("%w model: its keys and values differ in length", errUnsupported)
	case !(s.epsilon > 0 && s.epsilon < 1):
		f.fail("corrupt model: its norm epsilon is %g", s.epsilon)
	case s.vocab < llmStrip:
		f.fail("corrupt model: it has only %d tokens", s.vocab)
	}
	return s
}

// An llmLayer's biases and head norms are nil in architectures that have none.
type llmLayer struct {
	attentionNorm, feedNorm []float32  // [width]
	q, k, v                 ggufTensor // [heads or kvHeads * headDim][width]
	qBias, kBias, vBias     []float32
	qNorm, kNorm            []float32 // [headDim]
	rotation                llmRotation
	out                     ggufTensor // [width][heads * headDim]
	gate, up                ggufTensor // [hidden][width]
	down                    ggufTensor // [width][hidden]
}

// llmWeights holds every constant of the forward pass.
type llmWeights struct {
	embedding, output ggufTensor // [vocab][width]
	layers            []llmLayer
	outputNorm        []float32
	frequencies       []float64 // [headDim/2] radians a position

	embeddingScale, attentionScale, residualScale float32
}

func loadWeights(f *ggufFile, arch llmArchitecture, s llmShape) llmWeights {
	w := llmWeights{
		embedding:      f.claim("token_embd.weight", s.vocab, s.width),
		outputNorm:     f.claimVector("output_norm.weight", s.width, true),
		frequencies:    loadFrequencies(f, arch.name, s.headDim),
		embeddingScale: 1,
		attentionScale: float32(1 / math.Sqrt(float64(s.headDim))),
		residualScale:  1,
	}
	w.output = w.embedding
	if _, separate := f.tensors["output.weight"]; separate {
		w.output = f.claim("output.weight", s.vocab, s.width)
	}
	if arch.scaled {
		w.loadScales(f, arch.name)
	}
	q, kv := s.heads*s.headDim, s.kvHeads*s.headDim
	for i := 0; i < s.layers && f.err == nil; i++ {
		p, rotation := fmt.Sprintf("blk.%d.", i), arch.rotation
		if arch.unrotatedEvery > 0 && (i+1)%arch.unrotatedEvery == 0 {
			rotation = llmRotateNothing
		}
		w.layers = append(w.layers, llmLayer{
			rotation:      rotation,
			attentionNorm: f.claimVector(p+"attn_norm.weight", s.width, true),
			q:             f.claim(p+"attn_q.weight", q, s.width),
			k:             f.claim(p+"attn_k.weight", kv, s.width),
			v:             f.claim(p+"attn_v.weight", kv, s.width),
			qBias:         f.claimVector(p+"attn_q.bias", q, false),
			kBias:         f.claimVector(p+"attn_k.bias", kv, false),
			vBias:         f.claimVector(p+"attn_v.bias", kv, false),
			qNorm:         f.claimVector(p+"attn_q_norm.weight", s.headDim, arch.headNorms),
			kNorm:         f.claimVector(p+"attn_k_norm.weight", s.headDim, arch.headNorms),
			out:           f.claim(p+"attn_output.weight", s.width, q),
			feedNorm:      f.claimVector(p+"ffn_norm.weight", s.width, true),
			gate:          f.claim(p+"ffn_gate.weight", s.hidden, s.width),
			up:            f.claim(p+"ffn_up.weight", s.hidden, s.width),
			down:          f.claim(p+"ffn_down.weight", s.width, s.hidden),
		})
	}
	return w
}

func (w *llmWeights) loadScales(f *ggufFile, arch string) {
	scale := func(key string, fallback float32) float32 {
		factor := f.float(arch+"."+key, fallback)
		if !(factor > 0 && factor <= math.MaxFloat32) {
			f.fail("corrupt model: %s.%s is %g", arch, key, factor)
		}
		return factor
	}
	w.embeddingScale = scale("embedding_scale", w.embeddingScale)
	w.attentionScale = scale("attention.scale", w.attentionScale)
	w.residualScale = scale("residual_scale", w.residualScale)
	// Dividing the input of the last matrix divides the logits.
	divisor := scale("logit_scale", 1)
	for i := range w.outputNorm {
		w.outputNorm[i] /= divisor
	}
	if f.integer(arch+".rope.scaling.finetuned", 1) == 0 {
		f.fail("%w %s variant: it has no RoPE", errUnsupported, arch)
	}
}

func loadFrequencies(f *ggufFile, arch string, headDim int) []float64 {
	kind := f.text(arch + ".rope.scaling.type")
	factor := f.float(arch+".rope.scaling.factor", f.float(arch+".rope.scale_linear", 1))
	stretched, linear := factor != 0 && factor != 1, kind == "" || kind == "linear"
	if kind != "none" && (stretched || !linear) {
		f.fail("%w RoPE scaling %.32q with factor %g", errUnsupported, kind, factor)
	}
	if f.integer(arch+".rope.dimension_count", headDim) != headDim {
		f.fail("%w model: it rotates only part of each head", errUnsupported)
	}
	base := f.float(arch+".rope.freq_base", 10000)
	if !(base >= 1) {
		f.fail("corrupt model: its RoPE base is %g", base)
	}
	frequencies := make([]float64, headDim/2)
	for i := range frequencies {
		frequencies[i] = math.Pow(float64(base), -2*float64(i)/float64(headDim))
	}
	for i, divisor := range f.claimVector("rope_freqs.weight", headDim/2, false) {
		frequencies[i] /= float64(divisor)
	}
	return frequencies
}
