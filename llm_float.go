// Portable floating-point kernels. Assembly may sum in another order and fuse
// multiply-adds, so it matches these within rounding. At any one level, a result
// never depends on which other rows or tokens share the call.

package main

import "math"

// floatDots sets sums[t][first:first+4] to the products of four rows with token t of x.
func floatDots(sums []llmSums, first int, rows, x []float32) {
	cols := len(rows) / 4
	w0, w1, w2, w3 := rows[:cols], rows[cols:][:cols], rows[2*cols:][:cols], rows[3*cols:][:cols]
	for t := range sums {
		var s0, s1, s2, s3 float32
		for i, v := range x[t*cols:][:cols] {
			s0, s1, s2, s3 = s0+w0[i]*v, s1+w1[i]*v, s2+w2[i]*v, s3+w3[i]*v
		}
		*(*[4]float32)(sums[t][first:]) = [4]float32{s0, s1, s2, s3}
	}
}

// floatAttend multiplies llmQueries rows of a by the 16 columns of b, which holds F16 values.
func floatAttend(out []float32, outStride int, a []float32, aStride int, b []kvLine) {
	var sums [llmQueries][kvPage]float32
	for k := range b {
		for c, half := range &b[k] {
			v := halfToFloat(half)
			for r := range sums {
				sums[r][c] += a[r*aStride+k] * v
			}
		}
	}
	for r := range sums {
		copy(out[r*outStride:], sums[r][:])
	}
}

// floatExpFloor is where an exponential counts as zero: high enough to keep slow subnormals out of the products.
const floatExpFloor = -60

func floatExp(x float32) float32 {
	if x < floatExpFloor {
		return 0
	}
	return float32(math.Exp(float64(x)))
}

// floatSoftmax replaces x by exp(x - max x) and returns the sum, which the caller divides by.
func floatSoftmax(x []float32) float32 {
	peak, sum := float32(math.Inf(-1)), float32(0)
	for _, v := range x {
		peak = max(peak, v)
	}
	for i, v := range x {
		x[i] = floatExp(v - peak)
		sum += x[i]
	}
	return sum
}

// floatSwiGLU replaces gate by silu(gate) * up.
func floatSwiGLU(gate, up []float32) {
	for i, g := range gate {
		gate[i] = g / (1 + floatExp(min(-g, -floatExpFloor))) * up[i]
	}
}

// floatNorm sets dst to x over its root mean square, times weight.
func floatNorm(dst, x, weight []float32, epsilon float32) {
	var squares float64
	for _, v := range x {
		squares += float64(v * v)
	}
	scale := float32(1 / math.Sqrt(squares/float64(len(x))+float64(epsilon)))
	for i, v := range x {
		dst[i] = v * scale * weight[i]
	}
}

func floatAdd(dst, x []float32) {
	for i, v := range x {
		dst[i] += v
	}
}
