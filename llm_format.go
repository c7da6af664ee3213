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
