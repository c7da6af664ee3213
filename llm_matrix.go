// Multiplying a batch of activations by a weight matrix, one strip of rows at a time.

package main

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
	rows         []float32 // [llmStrip][cols]
	queries      []float32 // [llmQueries][headDim]
	scores       []float32 // [llmQueries][window]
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

// multiplyStrip sets sums[t] to the products of token t with the strip of w from that row.
// A batch fills whole tiles, so the sums and the input have room for two tokens of litter.
func (k *llmKernels) multiplyStrip(sums []llmSums, w *ggufTensor, row int, in *llmInput, s *llmScratch) {
	format, stride := &k.formats[w.format.id], w.format.bytes(w.cols)
	strip, blocks := w.data[row*stride:][:llmStrip*stride], w.cols/kquantLen
	switch {
	case format.expand != nil:
		rows := s.rows[:4*w.cols]
		for r := 0; r < llmStrip; r += 4 {
			format.expand(rows, strip[r*stride:][:4*stride])
			k.dots(sums[:in.tokens], r, rows, in.floats[:in.tokens*w.cols])
		}
	case in.tokens == 1:
		format.dot(&sums[0], strip, in.rounded[:blocks], s.blocks)
	default:
		sums = sums[:llmRoundUp(in.tokens, llmTile)]
		clear(sums)
		for b := range blocks {
			format.unpack(s.blocks[:], strip[b*w.format.blockBytes:], stride)
			k.interleave(s.panel, s.blocks)
			format.multiply(sums, s.panel, in.rounded[b*in.tokens:][:len(sums)])
		}
	}
}

func (w *ggufTensor) strips() int { return llmRoundUp(w.rows, llmStrip) / llmStrip }

// multiply fills the columns of out ([tokens][w.rows]) that belong to the strips from lo up to hi.
func (k *llmKernels) multiply(out []float32, w *ggufTensor, lo, hi int, in *llmInput, s *llmScratch) {
	for strip := max(lo, 0); strip < min(hi, w.strips()); strip++ {
		// A last strip that is short overlaps the one before.
		row := strip * llmStrip
		overlap := max(0, row+llmStrip-w.rows)
		k.multiplyStrip(s.sums, w, row-overlap, in, s)
		for t := range in.tokens {
			copy(out[t*w.rows+row:], s.sums[t][overlap:])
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
