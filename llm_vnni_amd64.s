// The strip kernels for VNNI, which adds products straight into 32 bits. Each addition waits
// for the one before it, so four tokens go side by side, with two sums each in Z8 to Z15.

#include "textflag.h"
#include "go_asm.h"
#include "llm_amd64.h"
#include "llm_strip_amd64.h"

#define INPUT(t, field) (t*kquantInput__size+field)(AX)

#define ONE_TOKEN(do, i, v, w) do(0, Z8, Z9, i, v, w)
#define FOUR_TOKENS(do, i, v, w) do(0, Z8, Z9, i, v, w); do(1, Z10, Z11, i, v, w); do(2, Z12, Z13, i, v, w); do(3, Z14, Z15, i, v, w)

#define BEGIN_SUMS(t, a, b, i, v, w) VPXORD a, a, a; VPXORD b, b, b
#define DOT_32_APART(t, a, b, i, v, w) VPDPBUSD.BCST INPUT(t, i), v, a; VPDPBUSD.BCST INPUT(t, i+32), w, b
#define DOT_16_APART(t, a, b, i, v, w) VPDPBUSD.BCST INPUT(t, i), v, a; VPDPBUSD.BCST INPUT(t, i+16), w, b
#define ADD_TOTAL(t, sum) VPADDD (64*t)(R14), sum, sum; VMOVDQA32 sum, (64*t)(R14)

// EACH_TOKEN runs a macro over the tokens from AX and R14 on, four at a time and then singly.
#define EACH_TOKEN(products, size, four, testFour, one, testOne) \
	SUBQ $(3*64), CX; \
	JMP  testFour; \
four: \
	products(FOUR_TOKENS); \
	ADDQ $(4*size), AX; \
	ADDQ $(4*64), R14; \
testFour: \
	CMPQ R14, CX; \
	JLT  four; \
	ADDQ $(3*64), CX; \
	JMP  testOne; \
one: \
	products(ONE_TOKEN); \
	ADDQ $size, AX; \
	ADDQ $64, R14; \
testOne: \
	CMPQ R14, CX; \
	JLT  one

#define FIRST_TOKEN LEAQ (DX)(DI*1), AX; LEAQ TOTALS_AT(R12), R14

#define SCALE_SUM(t, step, scale, sum) \
	VPBROADCASTD INPUT(t, kquantInput_stepPairs+4*step)(R15*1), Z2; \
	VPMULHW      scale, Z2, Z2; \
	VPMULLD      Z2, sum, sum

#define END_SUMS(t, a, b, i, v, w) SCALE_SUM(t, 0, v, a); SCALE_SUM(t, 1, w, b); VPADDD b, a, a; ADD_TOTAL(t, a)

#define TWO_GROUPS(tokens) \
	tokens(BEGIN_SUMS, 0, 0, 0); \
	tokens(DOT_32_APART, 0, Z16, Z24); tokens(DOT_32_APART, 4, Z17, Z25); \
	tokens(DOT_32_APART, 8, Z18, Z26); tokens(DOT_32_APART, 12, Z19, Z27); \
	tokens(DOT_32_APART, 16, Z20, Z28); tokens(DOT_32_APART, 20, Z21, Z29); \
	tokens(DOT_32_APART, 24, Z22, Z30); tokens(DOT_32_APART, 28, Z23, Z31); \
	tokens(END_SUMS, 0, Z0, Z1)

#define GROUPS_VNNI \
	VPSRLD $16, SCALES(R12)(DI*2), Z0; \
	VPSRLD $16, (SCALES+64)(R12)(DI*2), Z1; \
	FIRST_TOKEN; \
	EACH_TOKEN(TWO_GROUPS, kquantInput__size, four, testFour, one, testOne)

#define MIN_PAIR(i, mins) VPDPWSSD.BCST (kquantInput_sums32+4*i)(AX), mins, Z0
#define SUM_MINS VPXOR X0, X0, X0; MIN_PAIR(0, Z17); MIN_PAIR(1, Z18); MIN_PAIR(2, Z19); MIN_PAIR(3, Z20)

TEXT ·stripQ4KVNNI(SB), NOSPLIT, $0-80
	STRIP_Q4K(GROUPS_VNNI)

TEXT ·stripQ5KVNNI(SB), NOSPLIT, $0-80
	STRIP_Q5K(GROUPS_VNNI)

// In Q6_K the two sums are the halves of a group, with their own scales in Z0 and Z1. Z7 has both
// scales times -32, which takes off the zero point.
#define END_HALVES(t, a, b, i, v, w) \
	VPMULLD       Z0, a, a; \
	VPMULLD       Z1, b, b; \
	VPDPWSSD.BCST INPUT(t, kquantInput_sums16+i/8)(R15*1), Z7, a; \
	VPADDD        b, a, a; \
	VPSRLD.BCST   $24, INPUT(t, kquantInput_stepPairs+i/8)(R15*1), b; \
	VPMULLD       b, a, a; \
	ADD_TOTAL(t, a)

#define HALF_SCALES(i) \
	VMOVDQA32 (SCALES+4*i)(R12)(DI*4), Z0; \
	VMOVDQA32 (SCALES+4*i+64)(R12)(DI*4), Z1; \
	VPBLENDMW Z1, Z0, K1, Z2; \
	VPSRAW    $3, Z2, Z2; \
	VPXORD    Z7, Z7, Z7; \
	VPSUBW    Z2, Z7, Z7; \
	VPSRAD    $24, Z0, Z0; \
	VPSRAD    $24, Z1, Z1

#define LOW_GROUP(tokens) \
	tokens(BEGIN_SUMS, 0, 0, 0); \
	tokens(DOT_16_APART, 0, Z16, Z20); tokens(DOT_16_APART, 4, Z17, Z21); \
	tokens(DOT_16_APART, 8, Z18, Z22); tokens(DOT_16_APART, 12, Z19, Z23); \
	tokens(END_HALVES, 0, 0, 0)

#define HIGH_GROUP(tokens) \
	tokens(BEGIN_SUMS, 0, 0, 0); \
	tokens(DOT_16_APART, 64, Z24, Z28); tokens(DOT_16_APART, 68, Z25, Z29); \
	tokens(DOT_16_APART, 72, Z26, Z30); tokens(DOT_16_APART, 76, Z27, Z31); \
	tokens(END_HALVES, 64, 0, 0)

#define HALVES_VNNI \
	HALF_SCALES(0); FIRST_TOKEN; \
	EACH_TOKEN(LOW_GROUP, kquantInput__size, four, testFour, one, testOne); \
	HALF_SCALES(64); FIRST_TOKEN; \
	EACH_TOKEN(HIGH_GROUP, kquantInput__size, fourHigh, testFourHigh, oneHigh, testOneHigh)

TEXT ·stripQ6KVNNI(SB), NOSPLIT, $0-80
	MOVL  $0xaaaaaaaa, AX
	KMOVD AX, K1
	STRIP_Q6K(HALVES_VNNI)

// Q8_0 widens its weights to 16 bits: the even bytes of each word, and the odd ones. R14 walks along the sums.

#define FINE(t, field) (t*fineInput__size+field)(AX)
#define EVEN_AND_ODD(even, odd, i) VPSRAW $8, even, odd; VPSLLW $8, even, even; VPSRAW $8, even, even
#define DOT_PAIRS(t, a, b, i, v, w) VPDPWSSD.BCST FINE(t, i), v, a; VPDPWSSD.BCST FINE(t, i+4), w, b

#define END_PAIRS(t, a, b, i, v, w) \
	VPADDD      b, a, a; \
	VCVTDQ2PS   a, a; \
	VMULPS.BCST FINE(t, fineInput_scale), Z6, b; \
	VFMADD213PS (64*t)(R14), b, a; \
	VMOVUPS     a, (64*t)(R14)

#define FINE_BLOCK(tokens) \
	tokens(BEGIN_SUMS, 0, 0, 0); \
	tokens(DOT_PAIRS, 0, Z16, Z24); tokens(DOT_PAIRS, 8, Z17, Z25); \
	tokens(DOT_PAIRS, 16, Z18, Z26); tokens(DOT_PAIRS, 24, Z19, Z27); \
	tokens(DOT_PAIRS, 32, Z20, Z28); tokens(DOT_PAIRS, 40, Z21, Z29); \
	tokens(DOT_PAIRS, 48, Z22, Z30); tokens(DOT_PAIRS, 56, Z23, Z31); \
	tokens(END_PAIRS, 0, 0, 0)

TEXT ·stripQ80VNNI(SB), NOSPLIT, $0-72
	FIND_ROWS
	MOVQ sums_base+0(FP), DI
	MOVQ sums_len+8(FP), CX
	SHLQ $6, CX
	ADDQ DI, CX
	MOVQ x_base+48(FP), DX
	JMP  test

block:
	LOAD32(0)
	WORDS(FIRST_HALF, Z16, Z17, Z18, Z19)
	LOW_HALVES(Z16, Z6)
	WEIGHTS(2, EVEN_AND_ODD)
	ADDQ $(8*34), R13
	MOVQ DX, AX
	MOVQ DI, R14
	EACH_TOKEN(FINE_BLOCK, fineInput__size, four, testFour, one, testOne)
	FORWARD(34)
	NEXT_BLOCK
	VZEROUPPER
	RET

REPEAT(magnitude, 0x7fffffff7fffffff)
REPEAT(leastPeak, 0x0da242600da24260) // 1e-30, so that a block of zeros has a factor
REPEAT(fineRange, 0x46fffe0046fffe00) // 32767
LANES(evenFirst, 0x0706030205040100, 0x0f0e0b0a0d0c0908)

#define ROUND16(from, to) VMULPS Z3, from, from; VCVTPS2DQ from, from; VPMOVSDW from, Y4; VPSHUFB evenFirst<>(SB), Y4, Y4; VMOVDQU Y4, to

TEXT ·fineRoundAVX512(SB), NOSPLIT, $0-16
	MOVQ          dst+0(FP), DI
	MOVQ          x+8(FP), SI
	VMOVUPS       (SI), Z0
	VMOVUPS       64(SI), Z1
	VPANDD.BCST   magnitude<>(SB), Z0, Z2
	VPANDD.BCST   magnitude<>(SB), Z1, Z3
	VPMAXSD       Z3, Z2, Z2
	VEXTRACTI64X4 $1, Z2, Y3
	VPMAXSD       Y3, Y2, Y2
	VPMAXSD       leastPeak<>(SB), Y2, Y2
	ACROSS(VPMAXSD, Y2, Y3)
	VMOVSS        fineRange<>(SB), X4
	VDIVSS        X2, X4, X3
	VDIVSS        X4, X2, X2
	VMOVSS        X2, fineInput_scale(DI)
	VBROADCASTSS  X3, Z3
	ROUND16(Z0, (DI))
	ROUND16(Z1, 32(DI))
	VZEROUPPER
	RET
