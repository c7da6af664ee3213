// NEON forms of the kernels for floats in llm_kernels.go. Lengths are multiples of 8.

#include "textflag.h"
#include "llm_arm64.h"

#define NEXT4(from, v) VLD1.P 16(from), [v.S4]
#define ROWS NEXT4(R5, V12); NEXT4(R6, V13); NEXT4(R7, V14); NEXT4(R8, V15)
#define TOKEN(from, sums) NEXT4(from, V16); FMLA(sums, 12, 16); FMLA(sums+1, 13, 16); FMLA(sums+2, 14, 16); FMLA(sums+3, 15, 16)
#define TOTALS(sums) FADDP(16, sums, sums+1); FADDP(17, sums+2, sums+3); FADDP(16, 16, 17); FMOVQ.P F16, 64(R0)

TEXT ·floatDotsNEON(SB), NOSPLIT, $0-80
	MOVD sums_base+0(FP), R0
	MOVD sums_len+8(FP), R2
	MOVD first+24(FP), R3
	ADD  R3<<2, R0
	MOVD rows_base+32(FP), R1
	MOVD rows_len+40(FP), R3  // also the bytes in one of the four rows
	MOVD x_base+56(FP), R4

tokens:
	ZERO4(0); ZERO4(4); ZERO4(8)
	MOVD R1, R5
	ADD  R3, R5, R6
	ADD  R3, R6, R7
	ADD  R3, R7, R8
	ADD  R3, R4, R9
	ADD  R3, R9, R10
	MOVD R3, R11
	CMP  $3, R2
	BGE  testThree
	CBNZ R2, testOne
	RET

three:
	ROWS; TOKEN(R4, 0); TOKEN(R9, 4); TOKEN(R10, 8)

testThree:
	SUBS $16, R11
	BGE  three
	TOTALS(0); TOTALS(4); TOTALS(8)
	MOVD R10, R4
	SUB  $3, R2
	B    tokens

one:
	ROWS; TOKEN(R4, 0)

testOne:
	SUBS $16, R11
	BGE  one
	TOTALS(0)
	SUB  $1, R2
	B    tokens

#define QUERY(from, sums) \
	VLD1R.P 4(from), [V28.S4]; \
	FMLA(sums, 24, 28); FMLA(sums+1, 25, 28); FMLA(sums+2, 26, 28); FMLA(sums+3, 27, 28)

#define OUTPUT(a, b, c, d) VST1 [a.S4, b.S4, c.S4, d.S4], (R0); ADD R10<<2, R0

TEXT ·floatAttendNEON(SB), NOSPLIT, $0-88
	MOVD out_base+0(FP), R0
	MOVD outStride+24(FP), R10
	MOVD a_base+32(FP), R4
	MOVD aStride+56(FP), R3
	MOVD b_base+64(FP), R1
	MOVD b_len+72(FP), R2
	ADD  R3<<2, R4, R5
	ADD  R3<<2, R5, R6
	ADD  R3<<2, R6, R7
	ADD  R3<<2, R7, R8
	ADD  R3<<2, R8, R9
	ZERO4(0); ZERO4(4); ZERO4(8); ZERO4(12); ZERO4(16); ZERO4(20)
	B    test

line:
	VLD1.P 32(R1), [V28.H8, V29.H8]
	FCVTL(24, 28); FCVTL2(25, 28); FCVTL(26, 29); FCVTL2(27, 29)
	QUERY(R4, 0); QUERY(R5, 4); QUERY(R6, 8); QUERY(R7, 12); QUERY(R8, 16); QUERY(R9, 20)

test:
	SUBS $1, R2
	BGE  line
	OUTPUT(V0, V1, V2, V3); OUTPUT(V4, V5, V6, V7); OUTPUT(V8, V9, V10, V11)
	OUTPUT(V12, V13, V14, V15); OUTPUT(V16, V17, V18, V19); OUTPUT(V20, V21, V22, V23)
	RET

// V16: -60, V17: 1/ln 2, V18 and V19: ln 2 in two parts, V20 to V25: 1/n! from 6 down to 1.
#define EXP_CONSTANTS \
	SPLAT(0xc2700000, V16); SPLAT(0x3fb8aa3b, V17); SPLAT(0x3f318000, V18); SPLAT(0xb95e8083, V19); \
	SPLAT(0x3ab60b61, V20); SPLAT(0x3c088889, V21); SPLAT(0x3d2aaaab, V22); \
	SPLAT(0x3e2aaaab, V23); SPLAT(0x3f000000, V24); SPLAT(0x3f800000, V25)

#define HORNER(v, d, n, coefficient) VMOV coefficient.B16, v.B16; FMLA(d, n, 0)

// EXP sets V1 to floatExp(V0): a power of two, times a series for the remainder.
#define EXP \
	FCMGT(4, 16, 0); \
	FMUL(2, 0, 17); FCVTNS(2, 2); SCVTF(3, 2); \
	FMLS(0, 3, 18); FMLS(0, 3, 19); \
	HORNER(V3, 3, 20, V21); HORNER(V1, 1, 3, V22); HORNER(V3, 3, 1, V23); \
	HORNER(V1, 1, 3, V24); HORNER(V3, 3, 1, V25); HORNER(V1, 1, 3, V25); \
	VSHL $23, V2.S4, V2.S4; \
	VADD V2.S4, V1.S4, V1.S4; \
	ZERO(2); \
	VBIT V4.B16, V2.B16, V1.B16

TEXT ·floatSoftmaxNEON(SB), NOSPLIT, $0-28
	MOVD x_base+0(FP), R0
	MOVD x_len+8(FP), R2
	MOVD R0, R1
	MOVD R2, R3
	EXP_CONSTANTS
	SPLAT(0xff800000, V5)
	ZERO(6)
	B    testPeak

peak:
	NEXT4(R1, V0)
	FMAX(5, 5, 0)

testPeak:
	SUBS $4, R3
	BGE  peak
	FMAXV(5, 5); DUP_LANE(5, 5, 0)
	B    testPower

power:
	VLD1   (R0), [V0.S4]
	FSUB(0, 0, 5)
	EXP
	VST1.P [V1.S4], 16(R0)
	FADD(6, 6, 1)

testPower:
	SUBS  $4, R2
	BGE   power
	FADDP(6, 6, 6); FADDP(6, 6, 6)
	FMOVS F6, ret+24(FP)
	RET

TEXT ·floatSwiGLUNEON(SB), NOSPLIT, $0-48
	MOVD gate_base+0(FP), R0
	MOVD gate_len+8(FP), R2
	MOVD up_base+24(FP), R1
	EXP_CONSTANTS
	B    test

gate:
	VLD1   (R0), [V5.S4]
	NEXT4(R1, V6)
	FMAX(0, 5, 16); FNEG(0, 0)
	EXP
	FADD(1, 1, 25); FDIV(5, 5, 1); FMUL(5, 5, 6)
	VST1.P [V5.S4], 16(R0)

test:
	SUBS $4, R2
	BGE  gate
	RET
