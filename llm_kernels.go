// The table of kernels for one CPU level, and the choice among levels.
// Assembly checks no bounds: its callers slice their arguments to size, and
// loading a model makes sure that every row is a multiple of llmRowUnit.

package main

import (
	"fmt"
	"strings"
)

const (
	llmStrip   = 16 // rows of a matrix multiplied together
	llmTile    = 3  // tokens of a batch multiplied together
	llmQueries = 6  // queries that attend together
	llmRowUnit = 32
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
}

type llmKernels struct {
	level      string
	batch      int // tokens: few enough that a layer takes well under a second
	formats    [ggufBF16 + 1]llmFormatKernels
	round      func(dst *kquantInput, x *[kquantLen]float32)
	interleave func(panel *kquantPanel, blocks *[llmStrip]kquantBlock)
	dots       func(sums []llmSums, first int, rows, x []float32)
	attend     func(out []float32, outStride int, a []float32, aStride int, b []kvLine)
	softmax    func(x []float32) float32
	swiGLU     func(gate, up []float32)
	norm       func(dst, x, weight []float32, epsilon float32)
	add        func(dst, x []float32)
}

func llmPortableKernels() *llmKernels {
	return &llmKernels{
		level: "portable", batch: 4 * llmTile,
		formats: [...]llmFormatKernels{
			ggufF32:  {expand: expandF32},
			ggufF16:  {expand: expandF16},
			ggufBF16: {expand: expandBF16},
			ggufQ80:  {expand: expandQ80},
			ggufQ40:  {expand: expandQ40},
			ggufQ50:  {expand: expandQ50},
			ggufQ51:  {expand: expandQ51},
			ggufQ4K:  kquantPortable(ggufQ4K, unpackQ4K),
			ggufQ5K:  kquantPortable(ggufQ5K, unpackQ5K),
			ggufQ6K:  kquantPortable(ggufQ6K, unpackQ6K),
		},
		round: kquantRound, interleave: kquantInterleave,
		dots: floatDots, attend: floatAttend, softmax: floatSoftmax, swiGLU: floatSwiGLU, norm: floatNorm, add: floatAdd,
	}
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
