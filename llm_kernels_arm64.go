// The NEON levels, with and without the dot-product instruction. Each routine has
// the contract of the Go function it is named after.

package main

import (
	"runtime"

	"golang.org/x/sys/cpu"
)

func llmAssemblyLevels() []*llmKernels {
	neon := &llmKernels{
		level: "neon", batch: 20 * llmTile,
		formats: [...]llmFormatKernels{
			ggufF32:   {expand: expandF32},
			ggufF16:   {expand: expandF16NEON},
			ggufBF16:  {expand: expandBF16NEON},
			ggufQ80:   {expand: expandQ80NEON},
			ggufQ40:   {expand: expandQ40NEON},
			ggufQ50:   {expand: expandQ50NEON},
			ggufQ51:   {expand: expandQ51NEON},
			ggufQ41:   {expand: expandQ41NEON},
			ggufIQ4NL: {expand: expandIQ4NLNEON},
			ggufIQ4XS: {expand: expandIQ4XSNEON},
			ggufQ4K:   {unpack: unpackQ4KNEON, dot: dotQ4KNEON, multiply: multiplyNEON},
			ggufQ5K:   {unpack: unpackQ5KNEON, dot: dotQ5KNEON, multiply: multiplyNEON},
			ggufQ6K:   {unpack: unpackQ6KNEON, dot: dotQ6KNEON, multiply: multiplyQ6KNEON},
		},
		round: kquantRoundNEON, interleave: kquantInterleaveNEON,
		dots: floatDotsNEON, attend: floatAttendNEON, softmax: floatSoftmaxNEON,
		swiGLU: floatSwiGLUNEON, norm: floatNorm, add: floatAdd, halves: floatHalves,
	}
	// Every arm64 Mac has SDOT.
	if !cpu.ARM64.HasASIMDDP && runtime.GOOS != "darwin" {
		return []*llmKernels{neon}
	}
	const smallBatch = 16
	dotprod := *neon
	dotprod.level, dotprod.batch = "dotprod", llmBatch
	dotprod.formats[ggufQ4K] = llmFormatKernels{
		unpack: unpackQ4KNEON, multiply: multiplySDOT, strip: stripQ4KSDOT, stripTokens: smallBatch,
	}
	dotprod.formats[ggufQ5K] = llmFormatKernels{
		unpack: unpackQ5KNEON, multiply: multiplySDOT, strip: stripQ5KSDOT, stripTokens: smallBatch,
	}
	dotprod.formats[ggufQ6K] = llmFormatKernels{
		unpack: unpackQ6KNEON, multiply: multiplyQ6KSDOT, strip: stripQ6KSDOT, stripTokens: smallBatch,
	}
	return []*llmKernels{&dotprod, neon}
}

//go:noescape
func expandF16NEON(dst []float32, src []byte)

//go:noescape
func expandBF16NEON(dst []float32, src []byte)

//go:noescape
func expandQ80NEON(dst []float32, src []byte)

//go:noescape
func expandQ40NEON(dst []float32, src []byte)

//go:noescape
func expandQ50NEON(dst []float32, src []byte)

//go:noescape
func expandQ51NEON(dst []float32, src []byte)

//go:noescape
func expandQ41NEON(dst []float32, src []byte)

//go:noescape
func expandIQ4NLNEON(dst []float32, src []byte)

//go:noescape
func expandIQ4XSNEON(dst []float32, src []byte)

//go:noescape
func unpackQ4KNEON(dst []kquantBlock, src []byte, stride int)

//go:noescape
func dotQ4KNEON(out []llmSums, rows []byte, x []kquantInput, s *llmScratch)

//go:noescape
func stripQ4KSDOT(sums []llmSums, rows []byte, x []kquantInput, s *llmScratch)

//go:noescape
func unpackQ5KNEON(dst []kquantBlock, src []byte, stride int)

//go:noescape
func dotQ5KNEON(out []llmSums, rows []byte, x []kquantInput, s *llmScratch)

//go:noescape
func stripQ5KSDOT(sums []llmSums, rows []byte, x []kquantInput, s *llmScratch)

//go:noescape
func unpackQ6KNEON(dst []kquantBlock, src []byte, stride int)

//go:noescape
func dotQ6KNEON(out []llmSums, rows []byte, x []kquantInput, s *llmScratch)

//go:noescape
func stripQ6KSDOT(sums []llmSums, rows []byte, x []kquantInput, s *llmScratch)

//go:noescape
func multiplyNEON(sums []llmSums, panel *kquantPanel, x []kquantInput)

//go:noescape
func multiplySDOT(sums []llmSums, panel *kquantPanel, x []kquantInput)

//go:noescape
func multiplyQ6KNEON(sums []llmSums, panel *kquantPanel, x []kquantInput)

//go:noescape
func multiplyQ6KSDOT(sums []llmSums, panel *kquantPanel, x []kquantInput)

//go:noescape
func kquantRoundNEON(dst *kquantInput, x *[kquantLen]float32)

//go:noescape
func kquantInterleaveNEON(panel *kquantPanel, blocks *[llmStrip]kquantBlock)

//go:noescape
func floatDotsNEON(sums []llmSums, first int, rows, x []float32)

//go:noescape
func floatAttendNEON(out []float32, outStride int, a []float32, aStride int, b []kvLine)

//go:noescape
func floatSoftmaxNEON(x []float32) float32

//go:noescape
func floatSwiGLUNEON(gate, up []float32)
