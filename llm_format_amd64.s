// AVX2 forms of the decoders in llm_format.go. Each format is one macro that makes
// 32 floats in Y0 to Y3, for expand to store or for stream to multiply at once.

#include "textflag.h"
#include "go_asm.h"
#include "llm_amd64.h"

REPEAT(nibble, 0x0f0f0f0f0f0f0f0f)
REPEAT(bit4, 0x1010101010101010)
REPEAT(lowByte, 0x000000ff000000ff)
REPEAT(minus8, 0xc1000000c1000000)
REPEAT(minus16, 0xc1800000c1800000)
REPEAT(minus128, 0xc3000000c3000000)
LANES(levels, 0x766a5d4f3f2d1801, 0xf1d9c5b5a6998d81) // llmIQ4Levels plus 128
LANES(factorBits, 15, 48)
REPEAT(factorZero, 32)
LANES(lastFactor, 60, 26) // the shifts that bring the last group's bits under factorBits
LANES(factorStep, 4, 2)

// The quants are gathered so that byte b of word i is weight 8b+i.
VECTOR(gather, 0x0901090108000800, 0x0b030b030a020a02, 0x0d050d050c040c04, 0x0f070f070e060e06)
VECTOR(counting, 0x0000000100000000, 0x0000000300000002, 0x0000000500000004, 0x0000000700000006)
LANES(byte1, 0x8080800580808001, 0x8080800d80808009)
LANES(byte2, 0x8080800680808002, 0x8080800e8080800a)

#define EACH(step, p) step(p, 0, Y0); step(p, 1, Y1); step(p, 2, Y2); step(p, 3, Y3)
#define HALF(at, x, y) VPBROADCASTW at, x; VCVTPH2PS x, y

#define EIGHT_F16(p, i, y) VCVTPH2PS (16*i)(p), y
#define EIGHT_BF16(p, i, y) VPMOVZXWD (16*i)(p), y; VPSLLD $16, y, y
#define EIGHT_Q8(p, i, y) VPMOVSXBD (2+8*i)(p), y; VCVTDQ2PS y, y; VMULPS Y14, y, y
#define AFFINE(p, i, y) VCVTDQ2PS y, y; VFMADD213PS Y15, Y14, y

// NIBBLES leaves the low bits of 32 weights in Y3.
#define NIBBLES(at) \
	VBROADCASTI128 at, Y3; \
	VPSHUFB        gather<>(SB), Y3, Y3; \
	VPSRLW         $4, Y3, Y2; \
	VPBLENDW       $0xaa, Y2, Y3, Y3; \
	VPAND          nibble<>(SB), Y3, Y3

#define FIFTH_BITS(at) \
	VPBROADCASTD at, Y2; \
	VPSRLVD      counting<>(SB), Y2, Y2; \
	VPSLLD       $4, Y2, Y2; \
	VPAND        bit4<>(SB), Y2, Y2; \
	VPOR         Y2, Y3, Y3

// WIDEN makes floats of the bytes of Y3, times Y14 plus Y15.
#define WIDEN \
	VPAND   lowByte<>(SB), Y3, Y0; \
	VPSHUFB byte1<>(SB), Y3, Y1; \
	VPSHUFB byte2<>(SB), Y3, Y2; \
	VPSRLD  $24, Y3, Y3; \
	EACH(AFFINE, 0)

#define F16(p) EACH(EIGHT_F16, p)
#define BF16(p) EACH(EIGHT_BF16, p)
#define Q80(p) HALF((p), X14, Y14); EACH(EIGHT_Q8, p)
#define Q40(p) HALF((p), X14, Y14); VMULPS minus8<>(SB), Y14, Y15; NIBBLES(2(p)); WIDEN
#define Q41(p) HALF((p), X14, Y14); HALF(2(p), X15, Y15); NIBBLES(4(p)); WIDEN
#define Q50(p) HALF((p), X14, Y14); VMULPS minus16<>(SB), Y14, Y15; NIBBLES(6(p)); FIFTH_BITS(2(p)); WIDEN
#define Q51(p) HALF((p), X14, Y14); HALF(2(p), X15, Y15); NIBBLES(8(p)); FIFTH_BITS(4(p)); WIDEN

#define LEVELS(at) \
	VMULPS  minus128<>(SB), Y14, Y15; \
	NIBBLES(at); \
	VMOVDQU levels<>(SB), Y2; \
	VPSHUFB Y3, Y2, Y3; \
	WIDEN

#define IQ4NL(p) HALF((p), X14, Y14); LEVELS(2(p))

// IQ4XS takes a block of 256 as eight steps of 17 bytes. CX, the weights left after these 32,
// tells how many groups of the block are left, and so where its header and the nibbles are.
#define IQ4XS(p) \
	MOVL         CX, R14; \
	SHRL         $5, R14; \
	ANDL         $7, R14; \
	IMUL3Q       $17, R14, R15; \
	VMOVQ        R14, X1; \
	VPBROADCASTQ X1, X1; \
	VPMULUDQ     factorStep<>(SB), X1, X1; \
	VMOVDQU      lastFactor<>(SB), X2; \
	VPSUBQ       X1, X2, X1; \
	VPBROADCASTQ (-7*17)(p)(R15*1), X0; \
	VCVTPH2PS    X0, X14; \
	VPSRLVQ      X1, X0, X0; \
	VPAND        factorBits<>(SB), X0, X0; \
	VPSHUFD      $0x4e, X0, X1; \
	VPOR         X1, X0, X0; \
	VPSUBD       factorZero<>(SB), X0, X0; \
	VCVTDQ2PS    X0, X0; \
	VMULSS       X0, X14, X14; \
	VBROADCASTSS X14, Y14; \
	LEVELS(1(p)(R14*1))

#define EXPAND(format, size) \
	MOVQ       dst_base+0(FP), DI; \
	MOVQ       dst_len+8(FP), CX; \
	MOVQ       src_base+24(FP), SI; \
	JMP        test; \
block: \
	PREFETCHT0 4096(SI); \
	format(SI); \
	VMOVUPS    Y0, (DI); \
	VMOVUPS    Y1, 32(DI); \
	VMOVUPS    Y2, 64(DI); \
	VMOVUPS    Y3, 96(DI); \
	ADDQ       $size, SI; \
	ADDQ       $128, DI; \
test: \
	SUBQ       $32, CX; \
	JGE        block; \
	VZEROUPPER; \
	RET

#define STREAM_ROW(format, size, p, sum) \
	PREFETCHT0  1024(p); \
	format(p); \
	VFMADD231PS Y4, Y0, sum; \
	VFMADD231PS Y5, Y1, sum; \
	VFMADD231PS Y6, Y2, sum; \
	VFMADD231PS Y7, Y3, sum; \
	ADDQ        $size, p

// STREAM takes a row from each quarter of the matrix, and sums in the order of floatDotsAVX2.
#define STREAM(format, size) \
	MOVQ       out_base+0(FP), DI; \
	MOVQ       out_len+8(FP), R11; \
	MOVQ       rows_base+24(FP), SI; \
	MOVQ       rows_len+32(FP), BX; \
	MOVQ       x_base+48(FP), R12; \
	MOVQ       x_len+56(FP), R13; \
	SHRQ       $2, BX; \
	LEAQ       (SI)(BX*1), R8; \
	LEAQ       (R8)(BX*1), R9; \
	LEAQ       (R9)(BX*1), R10; \
	IMUL3Q     $(const_llmStrip/4), R11, R11; \
	LEAQ       (R11*4), BX; \
	LEAQ       (BX)(BX*2), AX; \
	JMP        testRows; \
rows: \
	ZERO3(Y8, Y9, Y10); \
	VPXOR      Y11, Y11, Y11; \
	MOVQ       R12, DX; \
	MOVQ       R13, CX; \
	JMP        test; \
block: \
	VMOVUPS    (DX), Y4; \
	VMOVUPS    32(DX), Y5; \
	VMOVUPS    64(DX), Y6; \
	VMOVUPS    96(DX), Y7; \
	STREAM_ROW(format, size, SI, Y8); \
	STREAM_ROW(format, size, R8, Y9); \
	STREAM_ROW(format, size, R9, Y10); \
	STREAM_ROW(format, size, R10, Y11); \
	ADDQ       $128, DX; \
test: \
	SUBQ       $32, CX; \
	JGE        block; \
	TOTALS(Y8, Y9, Y10, Y11); \
	VMOVSS     X15, (DI); \
	VEXTRACTPS $1, X15, (DI)(BX*1); \
	VEXTRACTPS $2, X15, (DI)(BX*2); \
	VEXTRACTPS $3, X15, (DI)(AX*1); \
	ADDQ       $4, DI; \
testRows: \
	DECQ       R11; \
	JGE        rows; \
	VZEROUPPER; \
	RET

TEXT ·expandF16AVX2(SB), NOSPLIT, $0-48
	EXPAND(F16, 64)

TEXT ·streamF16AVX2(SB), NOSPLIT, $0-72
	STREAM(F16, 64)

TEXT ·expandBF16AVX2(SB), NOSPLIT, $0-48
	EXPAND(BF16, 64)

TEXT ·streamBF16AVX2(SB), NOSPLIT, $0-72
	STREAM(BF16, 64)

TEXT ·expandQ80AVX2(SB), NOSPLIT, $0-48
	EXPAND(Q80, 34)

TEXT ·streamQ80AVX2(SB), NOSPLIT, $0-72
	STREAM(Q80, 34)

TEXT ·expandQ40AVX2(SB), NOSPLIT, $0-48
	EXPAND(Q40, 18)

TEXT ·streamQ40AVX2(SB), NOSPLIT, $0-72
	STREAM(Q40, 18)

TEXT ·expandQ50AVX2(SB), NOSPLIT, $0-48
	EXPAND(Q50, 22)

TEXT ·streamQ50AVX2(SB), NOSPLIT, $0-72
	STREAM(Q50, 22)

TEXT ·expandQ51AVX2(SB), NOSPLIT, $0-48
	EXPAND(Q51, 24)

TEXT ·streamQ51AVX2(SB), NOSPLIT, $0-72
	STREAM(Q51, 24)

TEXT ·expandQ41AVX2(SB), NOSPLIT, $0-48
	EXPAND(Q41, 20)

TEXT ·streamQ41AVX2(SB), NOSPLIT, $0-72
	STREAM(Q41, 20)

TEXT ·expandIQ4NLAVX2(SB), NOSPLIT, $0-48
	EXPAND(IQ4NL, 18)

TEXT ·streamIQ4NLAVX2(SB), NOSPLIT, $0-72
	STREAM(IQ4NL, 18)

TEXT ·expandIQ4XSAVX2(SB), NOSPLIT, $0-48
	EXPAND(IQ4XS, 17)

TEXT ·streamIQ4XSAVX2(SB), NOSPLIT, $0-72
	STREAM(IQ4XS, 17)
