// The AVX2 and AVX-512 levels. Each routine has the contract of its field in llmKernels.

package main

import "golang.org/x/sys/cpu"

func llmAssemblyLevels() []*llmKernels {
	// x/sys/cpu does not report F16C, which is older than AVX2 in every maker's line.
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		return nil
	}
	avx2 := &llmKernels{
		level: "avx2", batch: llmBatch,
		formats: [...]llmFormatKernels{
			ggufF32:   {expand: expandF32},
			ggufF16:   {expand: expandF16AVX2, stream: streamF16AVX2},
			ggufBF16:  {expand: expandBF16AVX2, stream: streamBF16AVX2},
			ggufQ80:   {expand: expandQ80AVX2, stream: streamQ80AVX2},
			ggufQ40:   {expand: expandQ40AVX2, stream: streamQ40AVX2},
			ggufQ50:   {expand: expandQ50AVX2, stream: streamQ50AVX2},
			ggufQ51:   {expand: expandQ51AVX2, stream: streamQ51AVX2},
			ggufQ41:   {expand: expandQ41AVX2, stream: streamQ41AVX2},
			ggufIQ4NL: {expand: expandIQ4NLAVX2, stream: streamIQ4NLAVX2},
			ggufIQ4XS: {expand: expandIQ4XSAVX2, stream: streamIQ4XSAVX2},
			ggufQ4K:   {unpack: unpackQ4KAVX2, dot: dotQ4KAVX2, multiply: multiplyQ4KAVX2},
			ggufQ5K:   {unpack: unpackQ5KAVX2, dot: dotQ5KAVX2, multiply: multiplyQ5KAVX2},
			ggufQ6K:   {unpack: unpackQ6KAVX2, dot: dotQ6KAVX2, multiply: multiplyQ6KAVX2},
		},
		round: kquantRoundAVX2, interleave: kquantInterleaveAVX2,
		dots: floatDotsAVX2, attend: floatAttendAVX2, softmax: floatSoftmaxAVX2,
		swiGLU: floatSwiGLUAVX2, norm: floatNormAVX2, add: floatAddAVX2, halves: floatHalvesAVX2,
	}
	if !cpu.X86.HasAVX512F || !cpu.X86.HasAVX512BW || !cpu.X86.HasAVX512VL {
		return []*llmKernels{avx2}
	}
	avx512 := *avx2
	avx512.level, avx512.batch = "avx512", 16*llmTile
	avx512.attendPair, avx512.softmax, avx512.swiGLU = floatAttendPairAVX512, floatSoftmaxAVX512, floatSwiGLUAVX512
	avx512.prefetch = floatPrefetchAMD64
	avx512.formats[ggufQ4K] = llmFormatKernels{unpack: unpackQ4KAVX2, strip: stripQ4KAVX512, stripTokens: llmBatch}
	avx512.formats[ggufQ5K] = llmFormatKernels{unpack: unpackQ5KAVX2, strip: stripQ5KAVX512, stripTokens: llmBatch}
	avx512.formats[ggufQ6K] = llmFormatKernels{unpack: unpackQ6KAVX2, strip: stripQ6KAVX512, stripTokens: llmBatch}
	if !cpu.X86.HasAVX512VNNI {
		return []*llmKernels{&avx512, avx2}
	}
	vnni := avx512
	vnni.level, vnni.batch = "vnni", 30*llmTile
	// One token waits for memory, and on a Zen 5 the AVX2 kernels read it an eighth faster than the strips do.
	vnni.formats[ggufQ4K] = llmFormatKernels{unpack: unpackQ4KAVX2, dot: dotQ4KAVX2, strip: stripQ4KVNNI,
		stripTokens: llmBatch}
	vnni.formats[ggufQ5K] = llmFormatKernels{unpack: unpackQ5KAVX2, dot: dotQ5KAVX2, strip: stripQ5KVNNI,
		stripTokens: llmBatch}
	vnni.formats[ggufQ6K] = llmFormatKernels{unpack: unpackQ6KAVX2, dot: dotQ6KAVX2, strip: stripQ6KVNNI,
		stripTokens: llmBatch}
	vnni.round = func(dst *kquantInput, x *[kquantLen]float32) {
		kquantRoundAVX2(dst, x)
		kquantCentreVNNI(dst)
	}
	return []*llmKernels{&vnni, &avx512, avx2}
}

//go:noescape
func expandF16AVX2(dst []float32, src []byte)

//go:noescape
func streamF16AVX2(out []llmSums, rows []byte, x []float32)

//go:noescape
func expandBF16AVX2(dst []float32, src []byte)

//go:noescape
func streamBF16AVX2(out []llmSums, rows []byte, x []float32)

//go:noescape
func expandQ80AVX2(dst []float32, src []byte)

//go:noescape
func streamQ80AVX2(out []llmSums, rows []byte, x []float32)

//go:noescape
func expandQ40AVX2(dst []float32, src []byte)

//go:noescape
func streamQ40AVX2(out []llmSums, rows []byte, x []float32)

//go:noescape
func expandQ50AVX2(dst []float32, src []byte)

//go:noescape
func streamQ50AVX2(out []llmSums, rows []byte, x []float32)

//go:noescape
func expandQ51AVX2(dst []float32, src []byte)

//go:noescape
func streamQ51AVX2(out []llmSums, rows []byte, x []float32)

//go:noescape
func expandQ41AVX2(dst []float32, src []byte)

//go:noescape
func streamQ41AVX2(out []llmSums, rows []byte, x []float32)

//go:noescape
func expandIQ4NLAVX2(dst []float32, src []byte)

//go:noescape
func streamIQ4NLAVX2(out []llmSums, rows []byte, x []float32)

//go:noescape
func expandIQ4XSAVX2(dst []float32, src []byte)

//go:noescape
func streamIQ4XSAVX2(out []llmSums, rows []byte, x []float32)

//go:noescape
func unpackQ4KAVX2(dst []kquantBlock, src []byte, stride int)

//go:noescape
func dotQ4KAVX2(out []llmSums, rows []byte, x []kquantInput, s *llmScratch)

//go:noescape
func multiplyQ4KAVX2(sums []llmSums, panel *kquantPanel, x []kquantInput)

//go:noescape
func unpackQ5KAVX2(dst []kquantBlock, src []byte, stride int)

//go:noescape
func dotQ5KAVX2(out []llmSums, rows []byte, x []kquantInput, s *llmScratch)

//go:noescape
func multiplyQ5KAVX2(sums []llmSums, panel *kquantPanel, x []kquantInput)

//go:noescape
func unpackQ6KAVX2(dst []kquantBlock, src []byte, stride int)

//go:noescape
func dotQ6KAVX2(out []llmSums, rows []byte, x []kquantInput, s *llmScratch)

//go:noescape
func multiplyQ6KAVX2(sums []llmSums, panel *kquantPanel, x []kquantInput)

//go:noescape
func kquantRoundAVX2(dst *kquantInput, x *[kquantLen]float32)

//go:noescape
func kquantInterleaveAVX2(panel *kquantPanel, blocks *[llmStrip]kquantBlock)

//go:noescape
func floatDotsAVX2(sums []llmSums, first int, rows, x []float32)

//go:noescape
func floatAttendAVX2(out []float32, outStride int, a []float32, aStride int, b []kvLine)

//go:noescape
func floatSoftmaxAVX2(x []float32) float32

//go:noescape
func floatSwiGLUAVX2(gate, up []float32)

//go:noescape
func floatNormAVX2(dst, x, weight []float32, epsilon float32)

//go:noescape
func floatAddAVX2(dst, x []float32, scale float32)

//go:noescape
func floatHalvesAVX2(dst []uint16, x []float32)

//go:noescape
func stripQ4KAVX512(sums []llmSums, rows []byte, x []kquantInput, s *llmScratch)

//go:noescape
func stripQ5KAVX512(sums []llmSums, rows []byte, x []kquantInput, s *llmScratch)

//go:noescape
func stripQ6KAVX512(sums []llmSums, rows []byte, x []kquantInput, s *llmScratch)

//go:noescape
func floatAttendPairAVX512(out []float32, outStride int, a []float32, aStride int, b, c []kvLine)

//go:noescape
func floatSoftmaxAVX512(x []float32) float32

//go:noescape
func floatSwiGLUAVX512(gate, up []float32)

//go:noescape
func floatPrefetchAMD64(out []float32, stride int)

//go:noescape
func stripQ4KVNNI(sums []llmSums, rows []byte, x []kquantInput, s *llmScratch)

//go:noescape
func stripQ5KVNNI(sums []llmSums, rows []byte, x []kquantInput, s *llmScratch)

//go:noescape
func stripQ6KVNNI(sums []llmSums, rows []byte, x []kquantInput, s *llmScratch)

//go:noescape
func kquantCentreVNNI(dst *kquantInput)
