// Every level against the portable code: to the bit where the arithmetic is
// integer, and within rounding where it is not.

package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unsafe"
)

func llmRandomFloats(random *rand.Rand, n int, deviation float32) []float32 {
	x := make([]float32, n)
	for i := range x {
		x[i] = deviation * float32(random.NormFloat64())
	}
	return x
}

func llmWantClose(t *testing.T, what string, got, want []float32, tolerance float64) {
	t.Helper()
	for i := range want {
		if d := math.Abs(float64(got[i] - want[i])); !(d <= tolerance*(1+math.Abs(float64(want[i])))) {
			t.Errorf("%s: [%d] is %v, want %v", what, i, got[i], want[i])
			return
		}
	}
}

// llmTestMatrix starts at an odd address, unless it is F32.
func llmTestMatrix(random *rand.Rand, format *llmFormat, rows, cols int) *ggufTensor {
	skew := min(1, int(format.id))
	w := &ggufTensor{format: format, rows: rows, cols: cols, data: make([]byte, skew+rows*format.bytes(cols))[skew:]}
	synthRandomWeights(w.data, format.id, 0.05, random)
	return w
}

// llmTestProduct returns a function that multiplies x by w, and where the result goes.
func llmTestProduct(k *llmKernels, w *ggufTensor, x []float32, tokens int) (func(), []float32) {
	var s llmScratch
	var in llmInput
	carve := func(a *llmArena) { s, in = carveScratch(a, w.cols, 0, 0), carveInput(a, x, w.cols).first(tokens) }
	var plan llmArena
	carve(&plan)
	memory := make([]byte, plan.size+64)
	carve(&llmArena{memory: memory[-uintptr(unsafe.Pointer(&memory[0]))&63:]})
	in.round(k, 0, tokens)
	out := make([]float32, tokens*w.rows)
	return func() { k.multiply(out, w, 0, w.strips(), in, &s) }, out
}

func llmMultiplied(k *llmKernels, w *ggufTensor, x []float32, tokens int) []float32 {
	run, out := llmTestProduct(k, w, x, tokens)
	run()
	return out
}

func TestLLMMultiply(t *testing.T) {
	portable := llmPortableKernels()
	llmEachLevel(t, func(t *testing.T, k *llmKernels) {
		random := rand.New(rand.NewPCG(1, 2))
		for _, format := range llmFormats {
			for _, size := range [][3]int{{16, 0, 1}, {16, 0, 2}, {16, 1, 0}, {16, 1, 1}, {17, 3, 1}, {31, 2, 2}, {32, 1, 3}, {33, 9, 4}, {16, 17, 1}, {16, 2, 16}, {17, 2, 22}, {16, 1, llmBatch}} {
				rows, cols, tokens := size[0], size[1]*max(format.blockLen, llmRowUnit), size[2]
				what := fmt.Sprintf("%s, %d by %d, %d tokens", format.name, rows, cols, tokens)
				w, x := llmTestMatrix(random, &format, rows, cols), llmRandomFloats(random, tokens*cols, 1)
				got, tolerance := llmMultiplied(k, w, x, tokens), 0.0
				if format.expand != nil {
					tolerance = 1e-5
				}
				llmWantClose(t, what, got, llmMultiplied(portable, w, x, tokens), tolerance)

				// The plain definition, which differs by the rounding of the activations.
				row, exact := make([]float32, cols), make([]float32, len(got))
				for r := range rows {
					k.expandRow(row, w, r, &llmScratch{blocks: new([llmStrip]kquantBlock)})
					for i, v := range x {
						exact[i/cols*rows+r] += v * row[i%cols]
					}
				}
				llmWantClose(t, what+", against floats", got, exact, 0.002*math.Sqrt(float64(cols)))
			}
		}
	})
}

// The integer kernels sum in 16 bits as far as the formats allow. These inputs leave no slack.
func TestLLMMultiplyAtExtremes(t *testing.T) {
	llmEachLevel(t, func(t *testing.T, k *llmKernels) {
		for _, format := range llmFormats {
			if format.blockLen == 1 {
				continue
			}
			tolerance := 0.0
			if format.expand != nil {
				tolerance = 1e-4
			}
			for _, fill := range []byte{0x00, 0x7f, 0x80, 0xff} {
				w := llmTestMatrix(rand.New(rand.NewPCG(1, 2)), &format, llmStrip, kquantLen)
				for block := range slices.Chunk(w.data, format.blockBytes) {
					quants := block[4:]
					if format.id == ggufQ6K {
						quants = block[:192]
					}
					copy(quants, slices.Repeat([]byte{fill}, len(quants)))
				}
				for _, values := range [][]float32{{3}, {-3}, {0}, {3, -3, 0}, slices.Repeat([]float32{3, -3}, 11)} {
					var x []float32
					for _, v := range values {
						x = append(x, slices.Repeat([]float32{v}, kquantLen)...)
					}
					what := fmt.Sprintf("%s of %#x times %v", format.name, fill, values)
					llmWantClose(t, what, llmMultiplied(k, w, x, len(values)), llmMultiplied(llmPortableKernels(), w, x, len(values)), tolerance)
				}
			}
		}
	})
}

func TestLLMRound(t *testing.T) {
	llmEachLevel(t, func(t *testing.T, k *llmKernels) {
		random := rand.New(rand.NewPCG(1, 2))
		ties := make([]float32, kquantLen)
		for i := range ties {
			ties[i] = min(127*kquantMaxStep, float32((i-100)*(i/32+1))+0.5)
		}
		for _, x := range [][]float32{ties, make([]float32, kquantLen), llmRandomFloats(random, kquantLen, 1e-20), llmRandomFloats(random, kquantLen, 1e20)} {
			var got, want kquantInput
			k.round(&got, (*[kquantLen]float32)(x))
			kquantRound(&want, (*[kquantLen]float32)(x))
			got.wordCentre = want.wordCentre // only one level has it, and its products test it
			if got != want {
				t.Errorf("got %v\nwant %v", got, want)
			}
		}
	})
}

func TestLLMFloatKernels(t *testing.T) {
	llmEachLevel(t, func(t *testing.T, k *llmKernels) {
		random := rand.New(rand.NewPCG(1, 2))
		for _, n := range []int{0, 16, 32, 48, 1008} {
			// The eight beyond n must come back untouched.
			x, y := llmRandomFloats(random, n+8, 10), llmRandomFloats(random, n+8, 1)
			copy(x, []float32{0, 200, -200, floatExpFloor, -floatExpFloor})
			for name, run := range map[string]func(k *llmKernels, x []float32){
				"add":    func(k *llmKernels, x []float32) { k.add(x[:n], y[:n], 0.22) },
				"norm":   func(k *llmKernels, x []float32) { k.norm(x[:n], x[:n], y[:n], 0.5) },
				"swiGLU": func(k *llmKernels, x []float32) { k.swiGLU(x[:n], y[:n]) },
				"softmax": func(k *llmKernels, x []float32) {
					x[1], x[2] = 0, float32(math.Inf(-1))
					x[2] = k.softmax(x[:n]) + 1e30*min(1, max(0, x[2]))
				},
			} {
				got, want := slices.Clone(x), slices.Clone(x)
				run(k, got)
				run(llmPortableKernels(), want)
				llmWantClose(t, fmt.Sprint(name, " of ", n), got, want, 2e-6)
			}
		}
		for _, n := range []int{0, 1, 2, 15, 16, 17, 129} {
			a, b := llmRandomFloats(random, llmQueries*(n+3), 1), make([]kvLine, n)
			synthRandomWeights(llmView[byte](b), ggufF16, 1, random)
			got := llmRandomFloats(random, llmQueries*19, 1)
			want := slices.Clone(got)
			k.attend(got, 19, a, n+3, b)
			floatAttend(want, 19, a, n+3, b)
			llmWantClose(t, fmt.Sprint("attend over ", n), got, want, 1e-5)

			// A position's score must not depend on whether its page came in a pair.
			c := slices.Clone(b)
			slices.Reverse(c)
			got = llmRandomFloats(random, llmQueries*35, 1)
			want = slices.Clone(got)
			k.attendTwice(got, 35, a, n+3, b, c)
			k.attend(want, 35, a, n+3, b)
			k.attend(want[kvPage:], 35, a, n+3, c)
			llmWantClose(t, fmt.Sprint("attend twice over ", n), got, want, 0)
		}
	})
}

func TestLLMHalves(t *testing.T) {
	for h, want := range map[uint16]float32{1: 0x1p-24, 0x3ff: 0x3ffp-24, 0x400: 0x1p-14, 0xc000: -2, 0x7bff: 65504, 0x7c00: float32(math.Inf(1))} {
		if got := halfToFloat(h); got != want {
			t.Errorf("%#x is %v, want %v", h, got, want)
		}
	}
	for h := range uint16(0x7bff) {
		f := halfToFloat(h)
		tie := (f + halfToFloat(h+1)) / 2
		got := []uint16{halfFromFloat(-f), halfFromFloat(math.Nextafter32(tie, 0)), halfFromFloat(tie), halfFromFloat(math.Nextafter32(tie, 1e9))}
		if want := []uint16{0x8000 | h, h, h + h&1, h + 1}; !slices.Equal(got, want) {
			t.Fatalf("around %v: %x, want %x", f, got, want)
		}
	}
	if got := halfFromFloat(-1e9); got != 0xfbff {
		t.Errorf("overflow gave %#x", got)
	}
}

func TestLLMHalvesAgree(t *testing.T) {
	x := []float32{0, 1e-9, 65504, 65520, 1e9, -1e9, float32(math.Inf(1)), float32(math.Inf(-1))}
	for h := range uint16(0x7bfe) {
		tie := (halfToFloat(h) + halfToFloat(h+1)) / 2
		x = append(x, -halfToFloat(h), math.Nextafter32(tie, 0), tie, math.Nextafter32(tie, 1e9))
	}
	want := make([]uint16, len(x))
	floatHalves(want, x)
	llmEachLevel(t, func(t *testing.T, k *llmKernels) {
		got := make([]uint16, len(x))
		k.halves(got, x)
		wantEqual(t, slices.Equal(got, want), true)
	})
}

func TestLLMChooseLevel(t *testing.T) {
	if _, err := llmChooseLevel("avx9"); !strings.Contains(fmt.Sprint(err), "portable") {
		t.Errorf("got %v", err)
	}
}

// BenchmarkLLMMultiply times one thread on a matrix that fits the caches.
func BenchmarkLLMMultiply(b *testing.B) {
	const rows, cols = 128, 1536
	random := rand.New(rand.NewPCG(1, 2))
	for _, k := range llmLevels() {
		for _, format := range llmFormats {
			for _, tokens := range []int{1, 4, 16, k.batch} {
				b.Run(fmt.Sprintf("%s/%s/%d", k.level, format.name, tokens), func(b *testing.B) {
					run, _ := llmTestProduct(k, llmTestMatrix(random, &format, rows, cols), llmRandomFloats(random, tokens*cols, 1), tokens)
					for b.Loop() {
						run()
					}
					b.ReportMetric(float64(b.N)*float64(tokens*rows*cols)/1e9/b.Elapsed().Seconds(), "Gproducts/s")
				})
			}
		}
	}
}
