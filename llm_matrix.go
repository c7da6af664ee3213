// Multiplying a batch of activations by a weight matrix, one strip of rows at a time.

package main

import "unsafe"

// An llmInput is a batch of vectors, in the forms that the matrices need.
type llmInput struct {
	tokens, cols int
	floats       []float32     // [tokens][cols]
	rounded      []kquantInput // [cols/kquantLen][tokens], when cols allows
}

// llmScratch is one thread's working memory.
type llmScratch struct {
	sums, upSums []llmSums // [batch]
	blocks       *[llmStrip]kquantBlock
	panel        *kquantPanel
	rows         []float32 // [4][cols]; also spare room for dot kernels
	queries      []float32 // [llmQueries][headDim]
	scores       []float32 // [llmQueries][window]
}

func carveInput(a *llmArena, cols int) llmInput {
	return llmInput{
		cols:    cols,
		floats:  llmCarve[float32](a, llmBatch, cols),
		rounded: llmCarve[kquantInput](a, llmBatch, cols/kquantLen),
	}
}

func carveScratch(a *llmArena, cols, headDim, positions int) llmScratch {
	return llmScratch{
		sums:    llmCarve[llmSums](a, llmBatch),
		upSums:  llmCarve[llmSums](a, llmBatch),
		blocks:  unsafe.SliceData(llmCarve[[llmStrip]kquantBlock](a)),
		panel:   unsafe.SliceData(llmCarve[kquantPanel](a)),
		rows:    llmCarve[float32](a, 4, cols),
		queries: llmCarve[float32](a, llmQueries, headDim),
		scores:  llmCarve[float32](a, llmQueries, positions|kvPage),
	}
}

func llmRoundUp(n, unit int) int { return (n + unit - 1) / unit * unit }

func (in *llmInput) row(t int) []float32 { return in.floats[t*in.cols:][:in.cols] }

// round brings the integer form of token t up to date.
func (in *llmInput) round(k *llmKernels, t int) {
	if in.cols%kquantLen != 0 {
		return
	}
	for b := range in.cols / kquantLen {
		k.round(&in.rounded[b*in.tokens+t], (*[kquantLen]float32)(in.row(t)[b*kquantLen:]))
	}
}

// span is the most strips that multiplyStrips takes at once. One token waits for memory, which likes long runs.
func (in *llmInput) span() int {
	if in.tokens == 1 {
		return llmBatch
	}
	return 1
}

// multiplyStrips sets sums ([strips][tokens]) to the products with the rows of w from that one on.
// A batch fills whole tiles, so the sums and the input have room for a few tokens of litter.
func (k *llmKernels) multiplyStrips(sums []llmSums, w *ggufTensor, row, strips int, in *llmInput, s *llmScratch) {
	format, stride := &k.formats[w.format.id], w.format.bytes(w.cols)
	data, blocks := w.data[row*stride:][:strips*llmStrip*stride], w.cols/kquantLen
	switch {
	case format.stream != nil && in.tokens == 1:
		format.stream(sums[:strips], data, in.row(0))
	case format.expand != nil:
		rows := s.rows[:4*w.cols]
		for r := 0; r < strips*llmStrip; r += 4 {
			format.expand(rows, data[r*stride:][:4*stride])
			k.dots(sums[r/llmStrip:][:in.tokens], r%llmStrip, rows, in.floats[:in.tokens*w.cols])
		}
	case in.tokens == 1:
		format.dot(sums[:strips], data, in.rounded[:blocks], s)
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

func (w *ggufTensor) strips() int { return w.rows / llmStrip }

// multiply fills the columns of out ([tokens][w.rows]) that belong to the strips from lo up to hi.
func (k *llmKernels) multiply(out []float32, w *ggufTensor, lo, hi int, in *llmInput, s *llmScratch) {
	do := func(row, strips int) {
		k.multiplyStrips(s.sums, w, row, strips, in, s)
		llmScatter(out, w.rows, row, s.sums[:strips*in.tokens], in.tokens)
	}
	for lo, hi = max(lo, 0), min(hi, w.strips()); lo < hi; lo += in.span() {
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
