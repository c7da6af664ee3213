// Portable kernels for Q4_K, Q5_K and Q6_K, which multiply in integers against
// activations rounded to 8 bits. One token reads the packed rows directly (dot).
// A batch first unpacks a block of 16 rows into a panel, then runs every token
// over it (multiply). A block's integer sums are exact and both ways finish with
// kquantTerm, so they agree to the bit, at every CPU level.

package main

import (
	"encoding/binary"
	"math"
	"slices"
	"unsafe"
)

const (
	kquantLen     = 256
	kquantMaxStep = 8 // any larger, and sums32 would overflow
)

// A kquantInput is 256 activations, scale * steps[i/32] * q[i], with the sums that the kernels need.
// Real activations have outliers. With one scale for the block, as in llama.cpp, an outlier
// coarsens all 256 values; a step for each 32 confines most of that, and costs almost nothing.
type kquantInput struct {
	q         [kquantLen]int8
	stepPairs [8][2]int16 // 256 times each step, twice to fill a word
	sums32    [8]int16    // of steps * q
	scale     float32
	_         [12]byte
	steps     [8]int16
	_         [16]byte  // makes the size whole cache lines
	sums16    [16]int16 // of q
	// For each 16 values, -32 times the sums of the first and the second halves of
	// their words. Starting from these keeps Q6_K's products within 16 bits.
	centre [16][2]int16
}

// A kquantBlock is 256 unpacked weights: scale*scales[i/16]*(q[i]-zero) - minScale*mins[i/32],
// where zero is 32 in Q6_K and otherwise 0.
type kquantBlock struct {
	q               [kquantLen]uint8
	scales          [16][2]int16 // each twice, to fill a word
	mins            [8]int16
	scale, minScale float32
	_               [8]byte
}

const kquantWords = int(unsafe.Sizeof(kquantBlock{}) / 4)

// A kquantPanel interleaves the blocks of a strip word by word, so that each lane of a vector is a row.
type kquantPanel [kquantWords][llmStrip]uint32

// stripFactors is where a strip kernel keeps one block's factors, with a lane for each row.
type stripFactors struct {
	scales [16][llmStrip][2]int16 // times 256, twice to fill a word
	mins   [4][llmStrip][2]int16
	high   [8][llmStrip]uint32 // the weights' high bits

	scale, minScale llmSums
}

// kquantStrip is a strip kernel's working memory.
type kquantStrip struct {
	factors stripFactors
	totals  [llmBatch][llmStrip]int32
}

func kquantZero(format uint32) int32 {
	if format == ggufQ6K {
		return 32
	}
	return 0
}

func kquantRound(dst *kquantInput, x *[kquantLen]float32) {
	var peaks [8]float32
	for i, v := range x {
		peaks[i/32] = max(peaks[i/32], v, -v)
	}
	*dst = kquantInput{}
	var factor float32
	if peak := slices.Max(peaks[:]); peak > 0 {
		factor = 127 * kquantMaxStep / peak
		dst.scale = 1 / factor
	}
	for g, peak := range peaks {
		step := 1 + int16(min(uint32(peak*factor/127), kquantMaxStep-1))
		dst.steps[g], dst.stepPairs[g] = step, [2]int16{256 * step, 256 * step}
		for i, f := 32*g, factor/float32(step); i < 32*g+32; i++ {
			q := int16(math.RoundToEven(float64(x[i] * f)))
			dst.q[i] = int8(q)
			dst.sums32[g] += step * q
			dst.sums16[i/16] += q
			dst.centre[i/16][i/2%2] -= 32 * q
		}
	}
}

// unpackNibbles reads what Q4_K and Q5_K share: two scales, sixteen 6-bit factors, and the low four bits.
func (b *kquantBlock) unpackNibbles(head, nibbles []byte) {
	b.scale, b.minScale = halfAt(head), halfAt(head[2:])
	s := head[4:16]
	for g := range 8 {
		scale, least := s[g]&63, s[g+4]&63
		if g >= 4 {
			scale, least = s[g+4]&15|s[g-4]>>6<<4, s[g+4]>>4|s[g]>>6<<4
		}
		b.scales[2*g] = [2]int16{int16(scale), int16(scale)}
		b.scales[2*g+1], b.mins[g] = b.scales[2*g], int16(least)
	}
	q, packed := (*[32]uint64)(unsafe.Pointer(&b.q)), nibbles[:128]
	for i := range 16 {
		eight := binary.LittleEndian.Uint64(packed[8*i:])
		q[i/4*8+i%4], q[i/4*8+i%4+4] = eight&(15*llmEachByte), eight>>4&(15*llmEachByte)
	}
}

const llmEachByte = 0x0101010101010101

// The unpack kernels fill dst from blocks that lie stride bytes apart.

func unpackQ4K(dst []kquantBlock, src []byte, stride int) {
	for r := range dst {
		dst[r].unpackNibbles(src[r*stride:], src[r*stride+16:])
	}
}

func unpackQ5K(dst []kquantBlock, src []byte, stride int) {
	for r := range dst {
		block := src[r*stride:][:176]
		dst[r].unpackNibbles(block, block[48:])
		q := (*[32]uint64)(unsafe.Pointer(&dst[r].q))
		for i := range q {
			q[i] |= binary.LittleEndian.Uint64(block[16+i%4*8:]) >> (i / 4) & llmEachByte << 4
		}
	}
}

func unpackQ6K(dst []kquantBlock, src []byte, stride int) {
	for r := range dst {
		b, block := &dst[r], src[r*stride:][:210]
		q := (*[32]uint64)(unsafe.Pointer(&b.q))
		for i := range q {
			half, quarter := i/16, i/4%4
			low := binary.LittleEndian.Uint64(block[half*64+i%8*8:]) >> (quarter / 2 * 4) & (15 * llmEachByte)
			high := binary.LittleEndian.Uint64(block[128+half*32+i%4*8:]) >> (quarter * 2) & (3 * llmEachByte)
			q[i] = low | high<<4
		}
		for g, s := range block[192:208] {
			b.scales[g] = [2]int16{int16(int8(s)), int16(int8(s))}
		}
		b.mins, b.scale, b.minScale = [8]int16{}, halfAt(block[208:]), 0
	}
}

func (b *kquantBlock) expand(dst []float32, zero int32) {
	for i, q := range b.q {
		dst[i] = float32(b.scale*float32(b.scales[i/16][0])*float32(int32(q)-zero)) - float32(b.minScale*float32(b.mins[i/32]))
	}
}

// kquantTerm is one block's share of a dot product. The conversions forbid fused multiply-adds.
func kquantTerm(b *kquantBlock, x *kquantInput, zero int32) float32 {
	var sum, minSum int32
	for g := range 16 {
		w, a := (*[16]uint8)(b.q[16*g:]), (*[16]int8)(x.q[16*g:])
		dot := -zero * int32(x.sums16[g])
		for i := 0; i < 16; i += 4 {
			dot += int32(w[i])*int32(a[i]) + int32(w[i+1])*int32(a[i+1]) + int32(w[i+2])*int32(a[i+2]) + int32(w[i+3])*int32(a[i+3])
		}
		sum += dot * int32(b.scales[g][0]*x.steps[g/2])
	}
	for g, least := range b.mins {
		minSum += int32(least) * int32(x.sums32[g])
	}
	return float32((float32(b.scale*float32(sum)) - float32(b.minScale*float32(minSum))) * x.scale)
}

func kquantInterleave(panel *kquantPanel, blocks *[llmStrip]kquantBlock) {
	for r := range blocks {
		for i, word := range (*[kquantWords]uint32)(unsafe.Pointer(&blocks[r])) {
			panel[i][r] = word
		}
	}
}

// kquantPortable returns the reference kernels of one format.
func kquantPortable(format llmFormat) llmFormatKernels {
	unpack, zero, size := format.unpack, kquantZero(format.id), format.blockBytes
	dot := func(out []llmSums, rows []byte, x []kquantInput, s *llmScratch) {
		clear(out)
		for strip := range out {
			for i := range x {
				unpack(s.blocks[:], rows[(strip*llmStrip*len(x)+i)*size:], len(x)*size)
				for r := range s.blocks {
					out[strip][r] += kquantTerm(&s.blocks[r], &x[i], zero)
				}
			}
		}
	}
	multiply := func(sums []llmSums, panel *kquantPanel, x []kquantInput) {
		var block kquantBlock
		words := (*[kquantWords]uint32)(unsafe.Pointer(&block))
		for r := range llmStrip {
			for i := range words {
				words[i] = panel[i][r]
			}
			for t := range sums {
				sums[t][r] += kquantTerm(&block, &x[t], zero)
			}
		}
	}
	return llmFormatKernels{unpack: unpack, dot: dot, multiply: multiply, cost: llmBatchCost{start: 1.5, token: 0.8}}
}
