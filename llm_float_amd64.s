// AVX2 and AVX-512 forms of the kernels for floats in llm_kernels.go. Lengths are multiples of 16.

#include "textflag.h"
#include "go_asm.h"
#include "llm_amd64.h"

REPEAT(minusInfinity, 0xff800000ff800000)
REPEAT(signBit, 0x8000000080000000)
REPEAT(one, 0x3f8000003f800000) // 1
REPEAT(floor, 0xc2700000c2700000) // -60
REPEAT(ceiling, 0x4270000042700000) // 60
REPEAT(log2e, 0x3fb8aa3b3fb8aa3b) // 1.44269504
REPEAT(ln2High, 0x3f3180003f318000) // 0.693359375
REPEAT(ln2Low, 0xb95e8083b95e8083) // -0.00021219444
REPEAT(taylor2, 0x3f0000003f000000) // 0.5
REPEAT(taylor3, 0x3e2aaaab3e2aaaab) // 0.166666667
REPEAT(taylor4, 0x3d2aaaab3d2aaaab) // 0.0416666667
REPEAT(taylor5, 0x3c0888893c088889) // 0.00833333333
REPEAT(taylor6, 0x3ab60b613ab60b61) // 0.00138888889

// ROW multiplies eight weights by three tokens, in Y12 to Y14.
#define ROW(at, a, b, c) \
	VMOVUPS     at, Y15; \
	VFMADD231PS Y15, Y12, a; \
	VFMADD231PS Y15, Y13, b; \
	VFMADD231PS Y15, Y14, c

#define STORE_TOTALS(a, b, c, d, at) TOTALS(a, b, c, d); VMOVUPS X15, at

TEXT ·floatDotsAVX2(SB), NOSPLIT, $0-80
	MOVQ sums_base+0(FP), DI
	MOVQ sums_len+8(FP), CX
	MOVQ first+24(FP), AX
	LEAQ (DI)(AX*4), DI
	MOVQ rows_base+32(FP), SI
	MOVQ rows_len+40(FP), BX  // also the bytes in one of the four rows
	MOVQ x_base+56(FP), DX
	LEAQ (BX)(BX*2), R8
	LEAQ (SI)(BX*1), R9

tokens:
	ZERO3(Y0, Y1, Y2); ZERO3(Y3, Y4, Y5); ZERO3(Y6, Y7, Y8); ZERO3(Y9, Y10, Y11)
	MOVQ  SI, AX
	CMPQ  CX, $3
	JGE   testThree
	TESTQ CX, CX
	JNZ   testOne
	VZEROUPPER
	RET

three:
	VMOVUPS (DX), Y12
	VMOVUPS (DX)(BX*1), Y13
	VMOVUPS (DX)(BX*2), Y14
	ROW((AX), Y0, Y4, Y8)
	ROW((AX)(BX*1), Y1, Y5, Y9)
	ROW((AX)(BX*2), Y2, Y6, Y10)
	ROW((AX)(R8*1), Y3, Y7, Y11)
	ADDQ    $32, AX
	ADDQ    $32, DX

testThree:
	CMPQ AX, R9
	JNE  three
	STORE_TOTALS(Y0, Y1, Y2, Y3, (DI))
	STORE_TOTALS(Y4, Y5, Y6, Y7, 64(DI))
	STORE_TOTALS(Y8, Y9, Y10, Y11, 128(DI))
	LEAQ (DX)(BX*2), DX
	ADDQ $192, DI
	SUBQ $3, CX
	JMP  tokens

one:
	VMOVUPS     (DX), Y12
	VFMADD231PS (AX), Y12, Y0
	VFMADD231PS (AX)(BX*1), Y12, Y1
	VFMADD231PS (AX)(BX*2), Y12, Y2
	VFMADD231PS (AX)(R8*1), Y12, Y3
	ADDQ        $32, AX
	ADDQ        $32, DX

testOne:
	CMPQ AX, R9
	JNE  one
	STORE_TOTALS(Y0, Y1, Y2, Y3, (DI))
	ADDQ $64, DI
	DECQ CX
	JMP  tokens

#define QUERY(at, a, b) \
	VBROADCASTSS at, Y14; \
	VFMADD231PS  Y12, Y14, a; \
	VFMADD231PS  Y13, Y14, b

#define OUTPUT(a, b) VMOVUPS a, (DI); VMOVUPS b, 32(DI); LEAQ (DI)(R9*4), DI

TEXT ·floatAttendAVX2(SB), NOSPLIT, $0-88
	MOVQ out_base+0(FP), DI
	MOVQ outStride+24(FP), R9
	MOVQ a_base+32(FP), AX
	MOVQ aStride+56(FP), BX
	MOVQ b_base+64(FP), SI
	MOVQ b_len+72(FP), CX
	SHLQ $2, BX
	LEAQ (AX)(BX*2), DX
	ADDQ BX, DX
	ZERO3(Y0, Y1, Y2); ZERO3(Y3, Y4, Y5); ZERO3(Y6, Y7, Y8); ZERO3(Y9, Y10, Y11)
	JMP  test

line:
	PREFETCHT0 2048(SI)
	VCVTPH2PS  (SI), Y12
	VCVTPH2PS  16(SI), Y13
	QUERY((AX), Y0, Y1)
	QUERY((AX)(BX*1), Y2, Y3)
	QUERY((AX)(BX*2), Y4, Y5)
	QUERY((DX), Y6, Y7)
	QUERY((DX)(BX*1), Y8, Y9)
	QUERY((DX)(BX*2), Y10, Y11)
	ADDQ       $32, SI
	ADDQ       $4, AX
	ADDQ       $4, DX

test:
	DECQ CX
	JGE  line
	OUTPUT(Y0, Y1); OUTPUT(Y2, Y3); OUTPUT(Y4, Y5); OUTPUT(Y6, Y7); OUTPUT(Y8, Y9); OUTPUT(Y10, Y11)
	VZEROUPPER
	RET

#define WIDE_OUTPUT(a, b) VMOVUPS a, (DI); VMOVUPS b, 64(DI); LEAQ (DI)(R9*4), DI
#define NEXT_QUERY(from, to) LEAQ (from)(BX*4), to

#define WIDE_QUERY(at, a, b) \
	VBROADCASTSS at, Z14; \
	VFMADD231PS  Z12, Z14, a; \
	VFMADD231PS  Z13, Z14, b

// Twelve sums keep both multipliers busy, where six would wait for each other.
#define WIDE_LINES(i) \
	VCVTPH2PS (32*i)(SI), Z12; \
	VCVTPH2PS (32*i)(R8), Z13; \
	WIDE_QUERY((4*i)(AX), Z0, Z1); \
	WIDE_QUERY((4*i)(DX), Z2, Z3); \
	WIDE_QUERY((4*i)(R10), Z4, Z5); \
	WIDE_QUERY((4*i)(R11), Z6, Z7); \
	WIDE_QUERY((4*i)(R12), Z8, Z9); \
	WIDE_QUERY((4*i)(R13), Z10, Z11)

#define PAST_LINES(n) \
	ADDQ $(32*n), SI; ADDQ $(32*n), R8; \
	ADDQ $(4*n), AX; ADDQ $(4*n), DX; ADDQ $(4*n), R10; ADDQ $(4*n), R11; ADDQ $(4*n), R12; ADDQ $(4*n), R13; \
	SUBQ $n, CX

TEXT ·floatAttendPairAVX512(SB), NOSPLIT, $0-112
	MOVQ out_base+0(FP), DI
	MOVQ outStride+24(FP), R9
	MOVQ a_base+32(FP), AX
	MOVQ aStride+56(FP), BX
	MOVQ b_base+64(FP), SI
	MOVQ b_len+72(FP), CX
	MOVQ c_base+88(FP), R8
	NEXT_QUERY(AX, DX); NEXT_QUERY(DX, R10); NEXT_QUERY(R10, R11); NEXT_QUERY(R11, R12); NEXT_QUERY(R12, R13)
	ZERO3(Y0, Y1, Y2); ZERO3(Y3, Y4, Y5); ZERO3(Y6, Y7, Y8); ZERO3(Y9, Y10, Y11)
	JMP  testFour

four:
	PREFETCHT0 4096(SI); PREFETCHT0 4096(R8); WIDE_LINES(0); WIDE_LINES(1)
	PREFETCHT0 4160(SI); PREFETCHT0 4160(R8); WIDE_LINES(2); WIDE_LINES(3)
	PAST_LINES(4)

testFour:
	CMPQ CX, $4
	JGE  four
	JMP  testOne

one:
	WIDE_LINES(0)
	PAST_LINES(1)

testOne:
	TESTQ CX, CX
	JNZ   one
	WIDE_OUTPUT(Z0, Z1); WIDE_OUTPUT(Z2, Z3); WIDE_OUTPUT(Z4, Z5)
	WIDE_OUTPUT(Z6, Z7); WIDE_OUTPUT(Z8, Z9); WIDE_OUTPUT(Z10, Z11)
	VZEROUPPER
	RET

// EXP sets Y1 to floatExp(Y0): a power of two, times a series for the remainder.
#define EXP \
	VCMPPS       $5, floor<>(SB), Y0, Y4; \
	VPAND        Y4, Y0, Y0; \
	VMULPS       log2e<>(SB), Y0, Y2; \
	VCVTPS2DQ    Y2, Y2; \
	VCVTDQ2PS    Y2, Y3; \
	VFNMADD231PS ln2High<>(SB), Y3, Y0; \
	VFNMADD231PS ln2Low<>(SB), Y3, Y0; \
	VMOVUPS      taylor6<>(SB), Y1; \
	VFMADD213PS  taylor5<>(SB), Y0, Y1; \
	VFMADD213PS  taylor4<>(SB), Y0, Y1; \
	VFMADD213PS  taylor3<>(SB), Y0, Y1; \
	VFMADD213PS  taylor2<>(SB), Y0, Y1; \
	VFMADD213PS  one<>(SB), Y0, Y1; \
	VFMADD213PS  one<>(SB), Y0, Y1; \
	VPSLLD       $23, Y2, Y2; \
	VPADDD       Y2, Y1, Y1; \
	VPAND        Y4, Y1, Y1

// FOR and NEXT run AX over the indexes below CX, eight at a time.
#define FOR(body, test) XORL AX, AX; JMP test; body:
#define NEXT(body, test) ADDQ $8, AX; test: CMPQ AX, CX; JLT body

TEXT ·floatSoftmaxAVX2(SB), NOSPLIT, $0-28
	MOVQ    x_base+0(FP), DI
	MOVQ    x_len+8(FP), CX
	VMOVUPS minusInfinity<>(SB), Y15
	FOR(peak, testPeak)
	VMAXPS  (DI)(AX*4), Y15, Y15
	NEXT(peak, testPeak)
	ACROSS(VMAXPS, Y15, Y0)
	VPXOR   Y14, Y14, Y14
	FOR(power, testPower)
	VMOVUPS (DI)(AX*4), Y0
	VSUBPS  Y15, Y0, Y0
	EXP
	VMOVUPS Y1, (DI)(AX*4)
	VADDPS  Y1, Y14, Y14
	NEXT(power, testPower)
	ACROSS(VADDPS, Y14, Y0)
	VMOVSS  X14, ret+24(FP)
	VZEROUPPER
	RET

TEXT ·floatSwiGLUAVX2(SB), NOSPLIT, $0-48
	MOVQ    gate_base+0(FP), DI
	MOVQ    gate_len+8(FP), CX
	MOVQ    up_base+24(FP), SI
	FOR(gate, test)
	VMOVUPS (DI)(AX*4), Y5
	VPXOR   signBit<>(SB), Y5, Y0
	VMINPS  ceiling<>(SB), Y0, Y0
	EXP
	VADDPS  one<>(SB), Y1, Y1
	VDIVPS  Y1, Y5, Y5
	VMULPS  (SI)(AX*4), Y5, Y5
	VMOVUPS Y5, (DI)(AX*4)
	NEXT(gate, test)
	VZEROUPPER
	RET

// WIDE_EXP is EXP for Z0 and Z1.
#define WIDE_EXP \
	VCMPPS.BCST       $5, floor<>(SB), Z0, K1; \
	VMULPS.BCST.Z     log2e<>(SB), Z0, K1, Z2; \
	VRNDSCALEPS       $0, Z2, Z2; \
	VFNMADD231PS.BCST.Z ln2High<>(SB), Z2, K1, Z0; \
	VFNMADD231PS.BCST ln2Low<>(SB), Z2, Z0; \
	VBROADCASTSS      taylor6<>(SB), Z1; \
	VFMADD213PS.BCST  taylor5<>(SB), Z0, Z1; \
	VFMADD213PS.BCST  taylor4<>(SB), Z0, Z1; \
	VFMADD213PS.BCST  taylor3<>(SB), Z0, Z1; \
	VFMADD213PS.BCST  taylor2<>(SB), Z0, Z1; \
	VFMADD213PS.BCST  one<>(SB), Z0, Z1; \
	VFMADD213PS.BCST  one<>(SB), Z0, Z1; \
	VSCALEFPS.Z       Z2, Z1, K1, Z1

#define WIDE_NEXT(body, test) ADDQ $8, AX; NEXT(body, test)
#define WIDE_ACROSS(op, z, y) VEXTRACTF64X4 $1, z, Y0; op Y0, y, y; ACROSS(op, y, Y0)

TEXT ·floatSoftmaxAVX512(SB), NOSPLIT, $0-28
	MOVQ         x_base+0(FP), DI
	MOVQ         x_len+8(FP), CX
	VBROADCASTSS minusInfinity<>(SB), Z15
	FOR(peak, testPeak)
	VMAXPS       (DI)(AX*4), Z15, Z15
	WIDE_NEXT(peak, testPeak)
	WIDE_ACROSS(VMAXPS, Z15, Y15)
	VBROADCASTSS X15, Z15
	VPXOR        Y14, Y14, Y14
	FOR(power, testPower)
	VMOVUPS      (DI)(AX*4), Z0
	VSUBPS       Z15, Z0, Z0
	WIDE_EXP
	VMOVUPS      Z1, (DI)(AX*4)
	VADDPS       Z1, Z14, Z14
	WIDE_NEXT(power, testPower)
	WIDE_ACROSS(VADDPS, Z14, Y14)
	VMOVSS       X14, ret+24(FP)
	VZEROUPPER
	RET

TEXT ·floatSwiGLUAVX512(SB), NOSPLIT, $0-48
	MOVQ        gate_base+0(FP), DI
	MOVQ        gate_len+8(FP), CX
	MOVQ        up_base+24(FP), SI
	FOR(gate, test)
	VMOVUPS     (DI)(AX*4), Z5
	VPXORD.BCST signBit<>(SB), Z5, Z0
	VMINPS.BCST ceiling<>(SB), Z0, Z0
	WIDE_EXP
	VADDPS.BCST one<>(SB), Z1, Z1
	VDIVPS      Z1, Z5, Z5
	VMULPS      (SI)(AX*4), Z5, Z5
	VMOVUPS     Z5, (DI)(AX*4)
	WIDE_NEXT(gate, test)
	VZEROUPPER
	RET

REPEAT(largestHalf, 0x477fe000477fe000) // 65504
REPEAT(leastHalf, 0xc77fe000c77fe000)

TEXT ·floatHalvesAVX2(SB), NOSPLIT, $0-48
	MOVQ      dst_base+0(FP), DI
	MOVQ      x_base+24(FP), SI
	MOVQ      x_len+32(FP), CX
	FOR(narrow, test)
	VMOVUPS   (SI)(AX*4), Y0
	VMINPS    largestHalf<>(SB), Y0, Y0
	VMAXPS    leastHalf<>(SB), Y0, Y0
	VCVTPS2PH $0, Y0, (DI)(AX*2)
	NEXT(narrow, test)
	VZEROUPPER
	RET

TEXT ·floatPrefetchAMD64(SB), NOSPLIT, $0-32
	MOVQ out_base+0(FP), DI
	MOVQ out_len+8(FP), CX
	MOVQ stride+24(FP), BX
	LEAQ (DI)(CX*4), CX
	JMP  test

line:
	PREFETCHT1 (DI)
	LEAQ       (DI)(BX*4), DI

test:
	CMPQ DI, CX
	JLT  line
	RET

TEXT ·floatNormAVX2(SB), NOSPLIT, $0-76
	MOVQ         dst_base+0(FP), DI
	MOVQ         x_base+24(FP), SI
	MOVQ         x_len+32(FP), CX
	MOVQ         weight_base+48(FP), DX
	VPXOR        Y1, Y1, Y1
	FOR(square, testSquare)
	VMOVUPS      (SI)(AX*4), Y0
	VFMADD231PS  Y0, Y0, Y1
	NEXT(square, testSquare)
	ACROSS(VADDPS, Y1, Y0)
	VCVTSI2SSQ   CX, X0, X0
	VDIVSS       X0, X1, X1
	VADDSS       epsilon+72(FP), X1, X1
	VSQRTSS      X1, X1, X1
	VMOVSS       one<>(SB), X0
	VDIVSS       X1, X0, X1
	VBROADCASTSS X1, Y1
	FOR(scale, testScale)
	VMULPS       (SI)(AX*4), Y1, Y0
	VMULPS       (DX)(AX*4), Y0, Y0
	VMOVUPS      Y0, (DI)(AX*4)
	NEXT(scale, testScale)
	VZEROUPPER
	RET

TEXT ·floatAddAVX2(SB), NOSPLIT, $0-52
	MOVQ    dst_base+0(FP), DI
	MOVQ    x_base+24(FP), SI
	MOVQ    x_len+32(FP), CX
	VBROADCASTSS scale+48(FP), Y1
	FOR(add, test)
	VMULPS  (SI)(AX*4), Y1, Y0
	VADDPS  (DI)(AX*4), Y0, Y0
	VMOVUPS Y0, (DI)(AX*4)
	NEXT(add, test)
	VZEROUPPER
	RET
