// How each tensor type stores its weights, and the portable code that decodes it.
// K-quants are unpacked to integers (llm_kquant.go); all others expand to floats.

package main

import (
	"encoding/binary"
	"math"
	"strconv"
	"strings"
)

// Tensor types, by their numbers in GGUF.
const (
	ggufF32  = 0
	ggufF16  = 1
	ggufQ40  = 2
	ggufQ50  = 6
	ggufQ51  = 7
	ggufQ80  = 8
	ggufQ4K  = 12
	ggufQ5K  = 13
	ggufQ6K  = 14
	ggufBF16 = 30
)

type llmFormat struct {
	id                   uint32
	name                 string
	blockLen, blockBytes int
}

var llmFormats = []llmFormat{
	{ggufF32, "F32", 1, 4},
	{ggufF16, "F16", 1, 2},
	{ggufBF16, "BF16", 1, 2},
	{ggufQ80, "Q8_0", 32, 34},
	{ggufQ40, "Q4_0", 32, 18},
	{ggufQ50, "Q5_0", 32, 22},
	{ggufQ51, "Q5_1", 32, 24},
	{ggufQ4K, "Q4_K", kquantLen, 144},
	{ggufQ5K, "Q5_K", kquantLen, 176},
	{ggufQ6K, "Q6_K", kquantLen, 210},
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
		3: "Q4_1", 10: "Q2_K", 11: "Q3_K", 16: "IQ2_XXS", 17: "IQ2_XS", 18: "IQ3_XXS",
		19: "IQ1_S", 20: "IQ4_NL", 21: "IQ3_S", 22: "IQ2_S", 23: "IQ4_XS", 29: "IQ1_M", 39: "MXFP4",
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
