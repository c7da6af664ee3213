// The strip kernels for AVX-512. llm_strip_amd64.h explains them.

#include "textflag.h"
#include "go_asm.h"
#include "llm_amd64.h"
#include "llm_strip_amd64.h"

#define ARRANGE(half, a, b, c, d) WORDS(half, a, b, c, d)

// ---- AVX-512. Sixteen weights are multiplied into set A (Z8-Z11) or B (Z12-Z15) while the other set is summed.
// One running sum would be shorter, but is a tenth slower.
#define TIMES(i, w, to) VPBROADCASTD (i)(AX), to; VPMADDUBSW to, w, to
#define TIMES_A(i, a, b, c, d) TIMES(i, a, Z8); TIMES(i+4, b, Z9); TIMES(i+8, c, Z10); TIMES(i+12, d, Z11)
#define TIMES_B(i, a, b, c, d) TIMES(i, a, Z12); TIMES(i+4, b, Z13); TIMES(i+8, c, Z14); TIMES(i+12, d, Z15)
#define SUM_A VPADDW Z9, Z8, Z8; VPADDW Z11, Z10, Z10; VPADDW Z10, Z8, Z8
#define SUM_B VPADDW Z13, Z12, Z12; VPADDW Z15, Z14, Z14; VPADDW Z14, Z12, Z12

// STEPPED sets Z2 to a scale times the token's step. Both are stored times 256.
#define STEPPED(step, scale) VPBROADCASTD (kquantInput_stepPairs+4*(step))(AX)(R15*1), Z2; VPMULHW scale, Z2, Z2

// WIDEN adds a 16-bit sum times Z2 to the token's total in Z3.
#define WIDEN(sum) VPMADDWD Z2, sum, sum; VPADDD sum, Z3, Z3

#define TWO_SCALES VMOVDQA32 SCALES(R12)(DI*2), Z0; VMOVDQA32 (SCALES+64)(R12)(DI*2), Z1

#define MIN_PAIR(i, mins, to) VPBROADCASTD (kquantInput_sums32+4*i)(AX), to; VPMADDWD mins, to, to

#define SUM_MINS \
	MIN_PAIR(0, Z17, Z0); MIN_PAIR(1, Z18, Z1); VPADDD Z1, Z0, Z0; \
	MIN_PAIR(2, Z19, Z1); MIN_PAIR(3, Z20, Z2); VPADDD Z2, Z1, Z1; \
	VPADDD Z1, Z0, Z0

// Sixteen products of 4 bits by 8 fit a 16-bit sum, and eight of 5 bits.

#define FOUR_BIT_PRODUCTS \
	TWO_SCALES; \
	TOKENS(token, (DX)(DI*1)); \
	VMOVDQA32 (R14), Z3; \
	TIMES_A(0, Z16, Z17, Z18, Z19); \
	TIMES_B(16, Z20, Z21, Z22, Z23); \
	SUM_A; VPADDW Z8, Z12, Z12; \
	TIMES_A(32, Z24, Z25, Z26, Z27); \
	STEPPED(0, Z0); SUM_B; WIDEN(Z12); \
	TIMES_B(48, Z28, Z29, Z30, Z31); \
	SUM_A; VPADDW Z8, Z12, Z12; \
	STEPPED(1, Z1); SUM_B; WIDEN(Z12); \
	VMOVDQA32 Z3, (R14); \
	NEXT_TOKEN(token)

TEXT ·stripQ4KAVX512(SB), NOSPLIT, $0-80
	STRIP_Q4K(FOUR_BIT_PRODUCTS)

#define FIVE_BIT_PRODUCTS \
	TWO_SCALES; \
	TOKENS(token, (DX)(DI*1)); \
	VMOVDQA32 (R14), Z3; \
	TIMES_A(0, Z16, Z17, Z18, Z19); \
	TIMES_B(16, Z20, Z21, Z22, Z23); \
	STEPPED(0, Z0); SUM_A; WIDEN(Z8); \
	TIMES_A(32, Z24, Z25, Z26, Z27); \
	SUM_B; WIDEN(Z12); \
	TIMES_B(48, Z28, Z29, Z30, Z31); \
	STEPPED(1, Z1); SUM_A; WIDEN(Z8); \
	SUM_B; WIDEN(Z12); \
	VMOVDQA32 Z3, (R14); \
	NEXT_TOKEN(token)

TEXT ·stripQ5KAVX512(SB), NOSPLIT, $0-80
	STRIP_Q5K(FIVE_BIT_PRODUCTS)

// Eight products of 6 bits fit only once centred. The sum may wrap on the way, but ends in range.
// SI is the distance from a token's current values to their centres.
#define CENTRED(i, sum) \
	VPBROADCASTD (kquantInput_centre+i/4)(AX)(SI*1), Z2; \
	VPADDW       Z2, sum, sum; \
	STEPPED(i/32, (SCALES+4*i)(R12)(DI*4)); \
	WIDEN(sum)

#define SIX_BIT_PRODUCTS \
	MOVQ      SI, row-8(SP); \
	CENTRE_DISTANCE(SI); \
	TOKENS(token, (DX)(DI*1)); \
	VMOVDQA32 (R14), Z3; \
	TIMES_A(0, Z16, Z17, Z18, Z19); \
	TIMES_B(16, Z20, Z21, Z22, Z23); \
	SUM_A; CENTRED(0, Z8); \
	TIMES_A(64, Z24, Z25, Z26, Z27); \
	SUM_B; CENTRED(16, Z12); \
	TIMES_B(80, Z28, Z29, Z30, Z31); \
	SUM_A; CENTRED(64, Z8); \
	SUM_B; CENTRED(80, Z12); \
	VMOVDQA32 Z3, (R14); \
	NEXT_TOKEN(token); \
	MOVQ      row-8(SP), SI

TEXT ·stripQ6KAVX512(SB), NOSPLIT, $8-80
	STRIP_Q6K(SIX_BIT_PRODUCTS)
