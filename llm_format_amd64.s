// AVX2 forms of the decoders in llm_format.go. Each turn of a loop makes 32 floats in Y0 to Y3.

#include "textflag.h"
#include "llm_amd64.h"

REPEAT(nibble, 0x0f0f0f0f0f0f0f0f)
REPEAT(bit4, 0x1010101010101010)
REPEAT(eachBit, 0x8040201008040201)
REPEAT(minus8, 0xc1000000c1000000)
REPEAT(minus16, 0xc1800000c1800000)
VECTOR(spread, 0, 0x0101010101010101, 0x0202020202020202, 0x0303030303030303)

#define EXPAND_BEGIN \
	JMP        test; \
block: \
	PREFETCHT0 4096(SI)

#define EXPAND_END(size) \
	VMOVUPS Y0, (DI); \
	VMOVUPS Y1, 32(DI); \
	VMOVUPS Y2, 64(DI); \
	VMOVUPS Y3, 96(DI); \
	ADDQ    $size, SI; \
	ADDQ    $128, DI; \
test: \
	SUBQ    $32, CX; \
	JGE     block; \
	VZEROUPPER; \
	RET

#define EACH(step) step(0, Y0); step(1, Y1); step(2, Y2); step(3, Y3)
#define HALF(offset, x, y) VPBROADCASTW offset(SI), x; VCVTPH2PS x, y

#define F16(i, y) VCVTPH2PS (16*i)(SI), y
#define BF16(i, y) VPMOVZXWD (16*i)(SI), y; VPSLLD $16, y, y
#define Q8(i, y) VPMOVSXBD (2+8*i)(SI), y; VCVTDQ2PS y, y; VMULPS Y14, y, y
#define AFFINE(i, y) VCVTDQ2PS y, y; VFMADD213PS Y15, Y14, y

// NIBBLES leaves the low bits of 32 weights in the bytes of Y4.
#define NIBBLES(offset) \
	VMOVDQU     offset(SI), X4; \
	VPSRLW      $4, X4, X5; \
	VINSERTI128 $1, X5, Y4, Y4; \
	VPAND       nibble<>(SB), Y4, Y4

#define FIFTH_BITS(offset) \
	VPBROADCASTD offset(SI), Y5; \
	VPSHUFB      spread<>(SB), Y5, Y5; \
	VPAND        eachBit<>(SB), Y5, Y5; \
	VPCMPEQB     eachBit<>(SB), Y5, Y5; \
	VPAND        bit4<>(SB), Y5, Y5; \
	VPOR         Y5, Y4, Y4

// WIDEN makes floats of the bytes of Y4, times Y14 plus Y15.
#define WIDEN \
	VEXTRACTI128 $1, Y4, X5; \
	VPMOVZXBD    X4, Y0; \
	VPMOVZXBD    X5, Y2; \
	VPSRLDQ      $8, X4, X4; \
	VPSRLDQ      $8, X5, X5; \
	VPMOVZXBD    X4, Y1; \
	VPMOVZXBD    X5, Y3; \
	EACH(AFFINE)

TEXT ·expandF16AVX2(SB), NOSPLIT, $0-48
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ src_base+24(FP), SI
	EXPAND_BEGIN
	EACH(F16)
	EXPAND_END(64)

TEXT ·expandBF16AVX2(SB), NOSPLIT, $0-48
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ src_base+24(FP), SI
	EXPAND_BEGIN
	EACH(BF16)
	EXPAND_END(64)

TEXT ·expandQ80AVX2(SB), NOSPLIT, $0-48
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ src_base+24(FP), SI
	EXPAND_BEGIN
	HALF(0, X14, Y14)
	EACH(Q8)
	EXPAND_END(34)

TEXT ·expandQ40AVX2(SB), NOSPLIT, $0-48
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ src_base+24(FP), SI
	EXPAND_BEGIN
	HALF(0, X14, Y14)
	VMULPS minus8<>(SB), Y14, Y15
	NIBBLES(2)
	WIDEN
	EXPAND_END(18)

TEXT ·expandQ50AVX2(SB), NOSPLIT, $0-48
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ src_base+24(FP), SI
	EXPAND_BEGIN
	HALF(0, X14, Y14)
	VMULPS minus16<>(SB), Y14, Y15
	NIBBLES(6)
	FIFTH_BITS(2)
	WIDEN
	EXPAND_END(22)

TEXT ·expandQ51AVX2(SB), NOSPLIT, $0-48
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ src_base+24(FP), SI
	EXPAND_BEGIN
	HALF(0, X14, Y14)
	HALF(2, X15, Y15)
	NIBBLES(8)
	FIFTH_BITS(4)
	WIDEN
	EXPAND_END(24)
