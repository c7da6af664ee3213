// How each tensor type stores its weights, and the portable code that decodes it.
// Most types expand to floats. The K-quants, in the second half, are unpacked to integers.

package main

import (
	"encoding/binary"
	"math"
	"slices"
	"strconv"
	"strings"
	"unsafe"
)

// Tensor types, by their numbers in GGUF.
const (
	ggufF32   = 0
	ggufF16   = 1
	ggufQ40   = 2
	ggufQ41   = 3
	ggufQ50   = 6
	ggufQ51   = 7
	ggufQ80   = 8
	ggufQ4K   = 12
	ggufQ5K   = 13
	ggufQ6K   = 14
	ggufIQ4NL = 20
	ggufIQ4XS = 23
	ggufBF16  = 30
)

type llmFormat struct {
	id                   uint32
	name                 string
	blockLen, blockBytes int

	// A format has one of these two decoders.
	expand func(dst []float32, src []byte)
	unpack func(dst []kquantBlock, src []byte, stride int)
}

var llmFormats = []llmFormat{
	{id: ggufF32, name: "F32", blockLen: 1, blockBytes: 4, expand: expandF32},
	{id: ggufF16, name: "F16", blockLen: 1, blockBytes: 2, expand: expandF16},
	{id: ggufBF16, name: "BF16", blockLen: 1, blockBytes: 2, expand: expandBF16},
	{id: ggufQ80, name: "Q8_0", blockLen: 32, blockBytes: 34, expand: expandQ80},
	{id: ggufQ40, name: "Q4_0", blockLen: 32, blockBytes: 18, expand: expandQ40},
	{id: ggufQ41, name: "Q4_1", blockLen: 32, blockBytes: 20, expand: expandQ41},
	{id: ggufQ50, name: "Q5_0", blockLen: 32, blockBytes: 22, expand: expandQ50},
	{id: ggufQ51, name: "Q5_1", blockLen: 32, blockBytes: 24, expand: expandQ51},
	{id: ggufIQ4NL, name: "IQ4_NL", blockLen: 32, blockBytes: 18, expand: expandIQ4NL},
	{id: ggufIQ4XS, name: "IQ4_XS", blockLen: 256, blockBytes: 136, expand: expandIQ4XS},
	{id: ggufQ4K, name: "Q4_K", blockLen: kquantLen, blockBytes: 144, unpack: unpackQ4K},
	{id: ggufQ5K, name: "Q5_K", blockLen: kquantLen, blockBytes: 176, unpack: unpackQ5K},
	{id: ggufQ6K, name: "Q6_K", blockLen: kquantLen, blockBytes: 210, unpack: unpackQ6K},
}

// bytes returns the size of n weights.
func (f *llmFormat) bytes(n int) int { return n / f.blockLen * f.blockBytes }

func llmFormatByID(id uint32) *llmFormat {
	for i := range llmFormats {
		if llmFormats[i].id == id {
			return &llmFormats[i]
		}
	}
	return nil
}

func llmFormatNames() string {
	var names []string
	for _, f := range llmFormats {
		names = append(names, f.name)
	}
	return strings.Join(names, ", ")
}

// llmForeignFormatName names the unsupported types that people are likely to bring.
func llmForeignFormatName(id uint32) string {
	names := map[uint32]string{
		10: "Q2_K", 11: "Q3_K", 16: "IQ2_XXS", 17: "IQ2_XS", 18: "IQ3_XXS",
		19: "IQ1_S", 21: "IQ3_S", 22: "IQ2_S", 29: "IQ1_M", 39: "MXFP4",
	}
	if name, found := names[id]; found {
		return name
	}
	return strconv.FormatUint(uint64(id), 10)
}

func halfToFloat(h uint16) float32 {
	sign, rest := uint32(h&0x8000)<<16, uint32(h&0x7fff)
	switch {
	case rest >= 0x7c00:
		return math.Float32frombits(sign | 0x7f800000 | rest<<13)
	case rest >= 0x400:
		return math.Float32frombits(sign | (rest<<13 + (127-15)<<23))
	}
	return math.Float32frombits(sign | math.Float32bits(float32(rest)*0x1p-24))
}

// halfFromFloat rounds to the nearest even, and saturates where F16 would overflow.
func halfFromFloat(f float32) uint16 {
	bits := math.Float32bits(f)
	sign, rest := uint16(bits>>16&0x8000), bits&0x7fffffff
	switch {
	case rest >= 0x477fe000:
		return sign | 0x7bff
	case rest >= 0x38800000:
		return sign | uint16((rest-(127-15)<<23+0xfff+rest>>13&1)>>13)
	}
	// Adding a half leaves a subnormal's rounded digits at the end of the mantissa.
	return sign | uint16(math.Float32bits(math.Float32frombits(rest)+0.5))
}

func halfAt(b []byte) float32 { return halfToFloat(binary.LittleEndian.Uint16(b)) }

func expandF32(dst []float32, src []byte) { copy(dst, llmView[float32](src)) }

func expandF16(dst []float32, src []byte) {
	for i := range dst {
		dst[i] = halfAt(src[2*i:])
	}
}

func expandBF16(dst []float32, src []byte) {
	for i := range dst {
		dst[i] = math.Float32frombits(uint32(binary.LittleEndian.Uint16(src[2*i:])) << 16)
	}
}

func expandQ80(dst []float32, src []byte) {
	for ; len(dst) > 0; dst, src = dst[32:], src[34:] {
		scale := halfAt(src)
		for i, q := range src[2:34] {
			dst[i] = scale * float32(int8(q))
		}
	}
}

// expandNibbles decodes 32 weights: all the low nibbles, then all the high ones.
func expandNibbles(dst []float32, nibbles []byte, fifthBits uint32, scale, offset float32) {
	for i, b := range nibbles[:16] {
		dst[i] = scale*float32(uint32(b&15)|fifthBits>>i&1<<4) + offset
		dst[i+16] = scale*float32(uint32(b>>4)|fifthBits>>(i+16)&1<<4) + offset
	}
}

func expandQ40(dst []float32, src []byte) {
	for ; len(dst) > 0; dst, src = dst[32:], src[18:] {
		expandNibbles(dst, src[2:], 0, halfAt(src), -8*halfAt(src))
	}
}

func expandQ41(dst []float32, src []byte) {
	for ; len(dst) > 0; dst, src = dst[32:], src[20:] {
		expandNibbles(dst, src[4:], 0, halfAt(src), halfAt(src[2:]))
	}
}

func expandQ50(dst []float32, src []byte) {
	for ; len(dst) > 0; dst, src = dst[32:], src[22:] {
		expandNibbles(dst, src[6:], binary.LittleEndian.Uint32(src[2:]), halfAt(src), -16*halfAt(src))
	}
}

func expandQ51(dst []float32, src []byte) {
	for ; len(dst) > 0; dst, src = dst[32:], src[24:] {
		expandNibbles(dst, src[8:], binary.LittleEndian.Uint32(src[4:]), halfAt(src), halfAt(src[2:]))
	}
}

// llmIQ4Levels are the values that a nibble stands for in IQ4_NL and IQ4_XS.
var llmIQ4Levels = [16]int8{-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113}

func expandLevels(dst []float32, nibbles []byte, scale float32) {
	for i, b := range nibbles[:16] {
		dst[i], dst[i+16] = scale*float32(llmIQ4Levels[b&15]), scale*float32(llmIQ4Levels[b>>4])
	}
}

func expandIQ4NL(dst []float32, src []byte) {
	for ; len(dst) > 0; dst, src = dst[32:], src[18:] {
		expandLevels(dst, src[2:], halfAt(src))
	}
}

// expandIQ4XS has a 6-bit factor for every 32 weights, stored as two high bits and four low ones.
func expandIQ4XS(dst []float32, src []byte) {
	for ; len(dst) > 0; dst, src = dst[256:], src[136:] {
		high, low := uint32(binary.LittleEndian.Uint16(src[2:])), binary.LittleEndian.Uint32(src[4:])
		for g := range 8 {
			factor := int(low>>(4*g)&15|high>>(2*g)&3<<4) - 32
			expandLevels(dst[32*g:], src[8+16*g:], halfAt(src)*float32(factor))
		}
	}
}

// Q4_K, Q5_K and Q6_K multiply in integers, against activations rounded to 8 bits.
// Assembly has three ways. One token reads the packed rows directly (dot). Any batch can unpack
// 16 rows at a time (strip, the only way in portable code), or unpack them into a panel
// and run every token over that (multiply). A block's integer sums are exact, and every way
// finishes as kquantTerm does, so all agree to the bit, at every level.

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
	// Kernels sum 16 values in two lanes: bytes 0 and 1 of each word, and bytes 2 and 3.
	// centre is -32 times each lane's inputs. Adding it keeps Q6_K's sums within 16 bits.
	centre [16][2]int16
	// wordCentre is the same for VNNI, whose lanes are the even and the odd words. Other levels leave it out.
	wordCentre [16][2]int32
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

// kquantStrip is a strip kernel's working memory for one block, with a lane for each row.
//
//nolint:unused // Only assembly uses the fields.
type kquantStrip struct {
	scales          [16][llmStrip][2]int16 // times 256, twice to fill a word
	mins            [4][llmStrip][2]int16
	high            [8][llmStrip]uint32 // the weights' high bits
	scale, minScale llmSums
	stepped         [kquantMaxStep + 1][4][llmStrip][2]int16 // the current scales times each step
	totals          [llmBatch][llmStrip]int32                // each token's integer sums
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
		dst[i] = float32(b.scale*float32(b.scales[i/16][0])*float32(int32(q)-zero)) -
			float32(b.minScale*float32(b.mins[i/32]))
	}
}

// kquantTerm is one block's share of a dot product. The conversions forbid fused multiply-adds.
func kquantTerm(b *kquantBlock, x *kquantInput, zero int32) float32 {
	var sum, minSum int32
	for g := range 16 {
		w, a := (*[16]uint8)(b.q[16*g:]), (*[16]int8)(x.q[16*g:])
		dot := -zero * int32(x.sums16[g])
		for i := 0; i < 16; i += 4 {
			dot += int32(w[i])*int32(a[i]) + int32(w[i+1])*int32(a[i+1]) + int32(w[i+2])*int32(a[i+2]) +
				int32(w[i+3])*int32(a[i+3])
		}
		sum += dot * int32(b.scales[g][0]*x.steps[g/2])
	}
	for g, least := range b.mins {
		minSum += int32(least) * int32(x.sums32[g])
	}
	return float32((float32(b.scale*float32(sum)) - float32(b.minScale*float32(minSum))) * x.scale)
}

// kquantPortable returns the reference kernels of one format.
func kquantPortable(format llmFormat) llmFormatKernels {
	zero, size := kquantZero(format.id), format.blockBytes
	strip := func(sums []llmSums, rows []byte, x []kquantInput, s *llmScratch) {
		blocks := len(x) / len(sums)
		for b := range blocks {
			format.unpack(s.blocks[:], rows[b*size:], blocks*size)
			for t := range sums {
				for r := range s.blocks {
					sums[t][r] += kquantTerm(&s.blocks[r], &x[b*len(sums)+t], zero)
				}
			}
		}
	}
	return llmFormatKernels{unpack: format.unpack, strip: strip, stripTokens: llmBatch}
}
