// NEON forms of the decoders in llm_format.go. Each format is one macro that
// reads 32 weights at R1, steps past them, and leaves their floats in V0 to V7.

#include "textflag.h"
#include "llm_arm64.h"

#define HALVES VLD1.P 64(R1), [V16.H8, V17.H8, V18.H8, V19.H8]
#define HALF(v, n) VLD1R.P 2(R1), [v.H4]; FCVTL(n, n)

#define EIGHT_F16(i) FCVTL(2*i, 16+i); FCVTL2(2*i+1, 16+i)
#define EIGHT_BF16(v, a, b) VZIP1 v.H8, V28.H8, a.H8; VZIP2 v.H8, V28.H8, b.H8

#define FOUR(widen, d, n) widen(d, n); SCVTF(d, d); FMUL(d, d, 20)
#define EIGHT(widen, d, n) widen(18, n); FOUR(SXTL_H, d, 18); FOUR(SXTL2_H, d+1, 18)

// WIDEN makes floats of the signed bytes of V16 and V17, times V20.
#define WIDEN EIGHT(SXTL_B, 0, 16); EIGHT(SXTL2_B, 2, 16); EIGHT(SXTL_B, 4, 17); EIGHT(SXTL2_B, 6, 17)

#define NIBBLES \
	VLD1.P 16(R1), [V16.B16]; \
	VUSHR  $4, V16.B16, V17.B16; \
	VAND   V29.B16, V16.B16, V16.B16

#define FIFTH(v) VCMTST V31.B16, V23.B16, V23.B16; VBIT V30.B16, V23.B16, v.B16

// FIVE_BITS spreads each byte of the fifth bits over eight lanes, where each lane tests its own bit.
#define FIVE_BITS \
	FMOVS.P 4(R1), F22; \
	NIBBLES; \
	VZIP1   V22.B16, V22.B16, V22.B16; \
	VZIP1   V22.B16, V22.B16, V22.B16; \
	VZIP1   V22.B16, V22.B16, V23.B16; FIFTH(V16); \
	VZIP2   V22.B16, V22.B16, V23.B16; FIFTH(V17)

#define LESS(v) VSUB v.B16, V16.B16, V16.B16; VSUB v.B16, V17.B16, V17.B16
#define PLUS_MIN(d) FADD(d, d, 21); FADD(d+1, d+1, 21); FADD(d+2, d+2, 21); FADD(d+3, d+3, 21)

#define F16 HALVES; EIGHT_F16(0); EIGHT_F16(1); EIGHT_F16(2); EIGHT_F16(3)
#define BF16 HALVES; EIGHT_BF16(V16, V0, V1); EIGHT_BF16(V17, V2, V3); EIGHT_BF16(V18, V4, V5); EIGHT_BF16(V19, V6, V7)
#define Q80 HALF(V20, 20); VLD1.P 32(R1), [V16.B16, V17.B16]; WIDEN
#define Q40 HALF(V20, 20); NIBBLES; LESS(V27); WIDEN
#define Q41 HALF(V20, 20); HALF(V21, 21); NIBBLES; WIDEN; PLUS_MIN(0); PLUS_MIN(4)
#define Q50 HALF(V20, 20); FIVE_BITS; LESS(V30); WIDEN
#define Q51 HALF(V20, 20); HALF(V21, 21); FIVE_BITS; WIDEN; PLUS_MIN(0); PLUS_MIN(4)

#define LOAD_LEVELS MOVD $·llmIQ4Levels(SB), R3; VLD1 (R3), [V26.B16]
#define LEVELS NIBBLES; VTBL V16.B16, [V26.B16], V16.B16; VTBL V17.B16, [V26.B16], V17.B16; WIDEN
#define IQ4NL HALF(V20, 20); LEVELS

// IQ4XS reads a header before every eighth group, and shifts the factors out of R4 and R5.
#define IQ4XS \
	ADD     $32, R2, R6; \
	TST     $255, R6; \
	BNE     group; \
	HALF(V21, 21); \
	MOVHU.P 2(R1), R4; \
	MOVWU.P 4(R1), R5; \
group: \
	AND     $15, R5, R6; \
	BFI     $4, R4, $2, R6; \
	LSR     $2, R4; \
	LSR     $4, R5; \
	SUB     $32, R6; \
	VDUP    R6, V20.S4; \
	SCVTF(20, 20); FMUL(20, 20, 21); \
	LEVELS

#define EXPAND(format) \
	MOVD   dst_base+0(FP), R0; \
	MOVD   dst_len+8(FP), R2; \
	MOVD   src_base+24(FP), R1; \
	VMOVI  $8, V27.B16; \
	ZERO(28); \
	VMOVI  $15, V29.B16; \
	VMOVI  $16, V30.B16; \
	MOVD   $0x8040201008040201, R3; \
	VDUP   R3, V31.D2; \
	B      test; \
block: \
	PRFM   2048(R1), PLDL1KEEP; \
	format; \
	VST1.P [V0.S4, V1.S4, V2.S4, V3.S4], 64(R0); \
	VST1.P [V4.S4, V5.S4, V6.S4, V7.S4], 64(R0); \
test: \
	SUBS   $32, R2; \
	BGE    block; \
	RET

TEXT ·expandF16NEON(SB), NOSPLIT, $0-48
	EXPAND(F16)

TEXT ·expandBF16NEON(SB), NOSPLIT, $0-48
	EXPAND(BF16)

TEXT ·expandQ80NEON(SB), NOSPLIT, $0-48
	EXPAND(Q80)

TEXT ·expandQ40NEON(SB), NOSPLIT, $0-48
	EXPAND(Q40)

TEXT ·expandQ50NEON(SB), NOSPLIT, $0-48
	EXPAND(Q50)

TEXT ·expandQ51NEON(SB), NOSPLIT, $0-48
	EXPAND(Q51)

TEXT ·expandQ41NEON(SB), NOSPLIT, $0-48
	EXPAND(Q41)

TEXT ·expandIQ4NLNEON(SB), NOSPLIT, $0-48
	LOAD_LEVELS
	EXPAND(IQ4NL)

TEXT ·expandIQ4XSNEON(SB), NOSPLIT, $0-48
	LOAD_LEVELS
	EXPAND(IQ4XS)
