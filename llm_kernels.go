// The table of kernels for one CPU level, matrix products built from them, and the
// portable floating-point kernels.
//
// Assembly checks no bounds: its callers slice their arguments to size, and
// loading a model makes sure that every row is a multiple of llmRowUnit.

package main

import (
	"fmt"
	"math"
	"strings"
	"unsafe"
)

const (
	llmStrip   = 16 // rows of a matrix multiplied together
	llmTile    = 3  // tokens of a batch multiplied together
	llmQueries = 6  // queries that attend together
	llmRowUnit = 32

	llmPortableLevel = "portable"
)

// llmSums holds one token's products with a strip.
type llmSums [llmStrip]float32

type llmFormatKernels struct {
	expand func(dst []float32, src []byte)
	stream func(out []llmSums, rows []byte, x []float32) // optional: expand and dots in one, for one token

	// K-quants have these instead.
	unpack   func(dst []kquantBlock, src []byte, stride int)
	dot      func(out []llmSums, rows []byte, x []kquantInput, s *llmScratch)
	multiply func(sums []llmSums, panel *kquantPanel, x []kquantInput) // adds to whole tiles of sums

	// strip adds to the sums of one strip. It serves batches of up to stripTokens, and one token if dot is nil.
	strip       func(sums []llmSums, rows []byte, x []kquantInput, s *llmScratch)
	stripTokens int
}

type llmKernels struct {
	level      string
	batch      int // the most tokens of a prompt in one pass: few enough that a layer takes well under a second
	formats    [ggufBF16 + 1]llmFormatKernels
	round      func(dst *kquantInput, x *[kquantLen]float32)
	interleave func(panel *kquantPanel, blocks *[llmStrip]kquantBlock)
	dots       func(sums []llmSums, first int, rows, x []float32)
	attend     func(out []float32, outStride int, a []float32, aStride int, b []kvLine)
	attendPair func(out []float32, outStride int, a []float32, aStride int, b, c []kvLine) // optional
	softmax    func(x []float32) float32
	swiGLU     func(gate, up []float32)
	norm       func(dst, x, weight []float32, epsilon float32)
	add        func(dst, x []float32, scale float32)
	halves     func(dst []uint16, x []float32)
	prefetch   func(out []float32, stride int) // optional: starts to fetch every strideth float
}

func llmPortableKernels() *llmKernels {
	k := &llmKernels{
		level: llmPortableLevel, batch: 4 * llmTile,
		round: kquantRound, dots: floatDots, attend: floatAttend, softmax: floatSoftmax,
		swiGLU: floatSwiGLU, norm: floatNorm, add: floatAdd, halves: floatHalves,
	}
	for _, format := range llmFormats {
		if format.expand != nil {
			k.formats[format.id] = llmFormatKernels{expand: format.expand}
		} else {
			k.formats[format.id] = kquantPortable(format)
		}
	}
	return k
}

// llmLevels lists what this CPU can run, fastest first.
func llmLevels() []*llmKernels { return append(llmAssemblyLevels(), llmPortableKernels()) }

// llmChooseLevel returns the level of that name, or the fastest for no name.
func llmChooseLevel(name string) (*llmKernels, error) {
	var names []string
	for _, k := range llmLevels() {
		if name == "" || name == k.level {
			return k, nil
		}
		names = append(names, k.level)
	}
	return nil, fmt.Errorf("DECREE_CPU is %q, but this CPU offers only: %s", name, strings.Join(names, ", "))
}

// multiplyStrips sets sums ([strips][tokens]) to the products with the rows of w from that one on.
// The panel kernels work on whole tiles, so the sums and the input have room for a few unused tokens.
func (k *llmKernels) multiplyStrips(sums []llmSums, w *ggufTensor, row, strips int, in llmInput, s *llmScratch) {
	format, stride := &k.formats[w.format.id], w.format.bytes(w.cols)
	data, blocks := w.data[row*stride:][:strips*llmStrip*stride], w.cols/kquantLen
	switch {
	case in.tokens == 0: // the assembly expects at least one
	case format.stream != nil && in.tokens == 1:
		format.stream(sums[:strips], data, in.row(0))
	case format.expand != nil:
		rows := s.rows[:4*w.cols]
		for r := 0; r < strips*llmStrip; r += 4 {
			format.expand(rows, data[r*stride:][:4*stride])
			k.dots(sums[r/llmStrip:][:in.tokens], r%llmStrip, rows, in.floats[:in.tokens*w.cols])
		}
	case format.dot != nil && in.tokens == 1:
		format.dot(sums[:strips], data, in.rounded[:blocks], s)
	case in.tokens <= format.stripTokens:
		clear(sums[:strips*in.tokens])
		for i := range strips {
			format.strip(sums[i*in.tokens:][:in.tokens], data[i*llmStrip*stride:][:llmStrip*stride],
				in.rounded[:blocks*in.tokens], s)
		}
	default:
		sums = sums[:llmRoundUp(in.tokens, llmTile)]
		clear(sums)
		for b := range blocks {
			format.unpack(s.blocks[:], data[b*w.format.blockBytes:], stride)
			k.interleave(s.panel, s.blocks)
			format.multiply(sums, s.panel, in.rounded[b*in.tokens:][:len(sums)])
		}
	}
}

// multiply fills the columns of out ([tokens][w.rows]) that belong to the strips from lo up to hi.
func (k *llmKernels) multiply(out []float32, w *ggufTensor, lo, hi int, in llmInput, s *llmScratch) {
	do := func(row, strips int) {
		k.expectSums(out, w.rows, row, in.tokens)
		k.multiplyStrips(s.sums, w, row, strips, in, s)
		llmScatter(out, w.rows, row, s.sums[:strips*in.tokens], in.tokens)
	}
	lo, hi = max(lo, 0), min(hi, w.strips())
	for ; lo < hi; lo += in.span() {
		strips := min(hi-lo, in.span())
		do(lo*llmStrip, strips)
		// Rows left over go with the last strip, in one more that overlaps it.
		if lo+strips == w.strips() && w.rows%llmStrip != 0 {
			do(w.rows-llmStrip, 1)
		}
	}
}

func (k *llmKernels) expandRow(dst []float32, w *ggufTensor, row int, s *llmScratch) {
	format, stride := &k.formats[w.format.id], w.format.bytes(w.cols)
	src := w.data[row*stride:][:stride]
	if format.expand != nil {
		format.expand(dst, src)
		return
	}
	for b := range w.cols / kquantLen {
		format.unpack(s.blocks[:1], src[b*w.format.blockBytes:], 0)
		s.blocks[0].expand(dst[b*kquantLen:], kquantZero(w.format.id))
	}
}

// expectSums fetches the lines that llmScatter will write, while the sums are computed. Each lies in another page.
func (k *llmKernels) expectSums(out []float32, rows, row, tokens int) {
	if k.prefetch != nil && tokens > 1 {
		k.prefetch(out[row:tokens*rows], rows)
	}
}

// llmScatter copies sums ([strips][tokens]) into out ([tokens][rows]), from that row on.
func llmScatter(out []float32, rows, row int, sums []llmSums, tokens int) {
	if tokens == 1 {
		copy(out[row:], llmView[float32](sums))
		return
	}
	for t := range sums {
		*(*llmSums)(out[t*rows+row:]) = sums[t]
	}
}

// attendTwice is attend for b, and for c in the next 16 columns of out.
func (k *llmKernels) attendTwice(out []float32, outStride int, a []float32, aStride int, b, c []kvLine) {
	if k.attendPair != nil {
		k.attendPair(out, outStride, a, aStride, b, c)
		return
	}
	k.attend(out, outStride, a, aStride, b)
	k.attend(out[kvPage:], outStride, a, aStride, c)
}

// An llmInput is a batch of vectors, in the forms that the matrices need.
type llmInput struct {
	tokens, cols int
	floats       []float32     // [tokens][cols]
	rounded      []kquantInput // [cols/kquantLen][tokens], when cols allows
}

func carveInput(a *llmArena, floats []float32, cols int) llmInput {
	return llmInput{cols: cols, floats: floats, rounded: llmCarve[kquantInput](a, llmBatch, cols/kquantLen)}
}

// first returns the same memory as a batch of that many tokens.
func (in llmInput) first(tokens int) llmInput {
	in.tokens = tokens
	return in
}

func (in llmInput) row(t int) []float32 { return in.floats[t*in.cols:][:in.cols] }

// round brings the integer form of the tokens from lo up to hi up to date.
func (in llmInput) round(k *llmKernels, lo, hi int) {
	for t := lo; t < hi && in.cols%kquantLen == 0; t++ {
		for b := range in.cols / kquantLen {
			k.round(&in.rounded[b*in.tokens+t], (*[kquantLen]float32)(in.row(t)[b*kquantLen:]))
		}
	}
}

// span is the most strips that multiplyStrips takes at once. One token waits for memory, which likes long runs.
func (in llmInput) span() int {
	if in.tokens == 1 {
		return llmBatch
	}
	return 1
}

// llmScratch is one thread's working memory.
type llmScratch struct {
	sums, upSums []llmSums // [batch]
	blocks       *[llmStrip]kquantBlock
	panel        *kquantPanel
	strip        *kquantStrip
	rows         []float32 // [4][cols]; also spare room for dot kernels
	key, value   []uint16  // [headDim]
	queries      []float32 // [llmQueries][headDim]
	scores       []float32 // [llmQueries][window]
}

func carveScratch(a *llmArena, cols, headDim, positions int) llmScratch {
	return llmScratch{
		sums:    llmCarve[llmSums](a, llmBatch),
		upSums:  llmCarve[llmSums](a, llmBatch),
		blocks:  unsafe.SliceData(llmCarve[[llmStrip]kquantBlock](a)),
		panel:   unsafe.SliceData(llmCarve[kquantPanel](a)),
		strip:   unsafe.SliceData(llmCarve[kquantStrip](a)),
		rows:    llmCarve[float32](a, 4, cols),
		key:     llmCarve[uint16](a, headDim),
		value:   llmCarve[uint16](a, headDim),
		queries: llmCarve[float32](a, llmQueries, headDim),
		scores:  llmCarve[float32](a, llmQueries, positions|kvPage),
	}
}

func llmRoundUp(n, unit int) int { return (n + unit - 1) / unit * unit }

// The portable floating-point kernels follow. Assembly may sum in another order and fuse
// multiply-adds, so it matches these within rounding. At any one level, a result never
// depends on which other rows or tokens share the call.

// floatDots sets sums[t][first:first+4] to the products of four rows with token t of x.
func floatDots(sums []llmSums, first int, rows, x []float32) {
	cols := len(rows) / 4
	w0, w1, w2, w3 := rows[:cols], rows[cols:][:cols], rows[2*cols:][:cols], rows[3*cols:][:cols]
	for t := range sums {
		var s0, s1, s2, s3 float32
		for i, v := range x[t*cols:][:cols] {
			s0, s1, s2, s3 = s0+w0[i]*v, s1+w1[i]*v, s2+w2[i]*v, s3+w3[i]*v
		}
		*(*[4]float32)(sums[t][first:]) = [4]float32{s0, s1, s2, s3}
	}
}

// floatAttend multiplies llmQueries rows of a by the 16 columns of b, which holds F16 values.
func floatAttend(out []float32, outStride int, a []float32, aStride int, b []kvLine) {
	var sums [llmQueries][kvPage]float32
	for k := range b {
		for c, half := range &b[k] {
			v := halfToFloat(half)
			for r := range sums {
				sums[r][c] += a[r*aStride+k] * v
			}
		}
	}
	for r := range sums {
		copy(out[r*outStride:], sums[r][:])
	}
}

// floatExpFloor is where an exponential counts as zero: high enough to keep slow subnormals out of the products.
const floatExpFloor = -60

func floatExp(x float32) float32 {
	if x < floatExpFloor {
		return 0
	}
	return float32(math.Exp(float64(x)))
}

// floatSoftmax replaces x by exp(x - max x) and returns the sum, which the caller divides by.
func floatSoftmax(x []float32) float32 {
	peak, sum := float32(math.Inf(-1)), float32(0)
	for _, v := range x {
		peak = max(peak, v)
	}
	for i, v := range x {
		x[i] = floatExp(v - peak)
		sum += x[i]
	}
	return sum
}

// floatSwiGLU replaces gate by silu(gate) * up.
func floatSwiGLU(gate, up []float32) {
	for i, g := range gate {
		gate[i] = g / (1 + floatExp(min(-g, -floatExpFloor))) * up[i]
	}
}

// floatNorm sets dst to x over its root mean square, times weight.
func floatNorm(dst, x, weight []float32, epsilon float32) {
	var squares float64
	for _, v := range x {
		squares += float64(v * v)
	}
	scale := float32(1 / math.Sqrt(squares/float64(len(x))+float64(epsilon)))
	for i, v := range x {
		dst[i] = v * scale * weight[i]
	}
}

// floatAdd adds x times scale to dst.
func floatAdd(dst, x []float32, scale float32) {
	for i, v := range x {
		dst[i] += v * scale
	}
}

func floatHalves(dst []uint16, x []float32) {
	for i, v := range x {
		dst[i] = halfFromFloat(v)
	}
}
