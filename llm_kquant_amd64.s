// AVX2 forms of the K-quant kernels in llm_format.go.

#include "textflag.h"
#include "go_asm.h"
#include "llm_amd64.h"

REPEAT(nibble, 0x0f0f0f0f0f0f0f0f)
REPEAT(bit4, 0x1010101010101010)
REPEAT(bits45, 0x3030303030303030)
REPEAT(oneBytes, 0x0101010101010101)
REPEAT(oneWords, 0x0001000100010001)
REPEAT(minus32, 0xffe0ffe0ffe0ffe0)
REPEAT(magnitude, 0x7fffffff7fffffff)
REPEAT(float1, 0x3f8000003f800000)
REPEAT(float127, 0x42fe000042fe0000)
REPEAT(floatRange, 0x447e0000447e0000) // 127 * kquantMaxStep
REPEAT(extraSteps, 0x0000000700000007) // kquantMaxStep - 1
REPEAT(oneLongs, 0x0000000100000001)
VECTOR(packOrder, 0x0000000400000000, 0x0000000500000001, 0x0000000600000002, 0x0000000700000003)

// Shuffles that turn a nibble into 16 times one of its bits.
LANES(fifth0, 0x1000100010001000, 0x1000100010001000)
LANES(fifth1, 0x1010000010100000, 0x1010000010100000)
LANES(fifth2, 0x1010101000000000, 0x1010101000000000)
LANES(fifth3, 0x0000000000000000, 0x1010101010101010)

// Shuffles that fill a lane with one of its eight words.
REPEAT(word0, 0x0100010001000100)
REPEAT(word1, 0x0302030203020302)
REPEAT(word2, 0x0504050405040504)
REPEAT(word3, 0x0706070607060706)
REPEAT(word4, 0x0908090809080908)
REPEAT(word5, 0x0b0a0b0a0b0a0b0a)
REPEAT(word6, 0x0d0c0d0c0d0c0d0c)
REPEAT(word7, 0x0f0e0f0e0f0e0f0e)

LANES(factorShifts, 0, 0x0000000400000000)
LANES(factorLow, 0x0f0f0f0f3f3f3f3f, 0x0f0f0f0f3f3f3f3f)
LANES(factorHigh, 0x3030303000000000, 0x3030303000000000)

// FACTORS turns the first 16 bytes of a Q4_K or Q5_K block, in each lane of
// scales, into eight words of scales and eight of mins.
#define FACTORS(scales, mins) \
	VPSHUFD    $0xed, scales, mins; \
	VPSRLVD    factorShifts<>(SB), mins, mins; \
	VPAND      factorLow<>(SB), mins, mins; \
	VPSHUFD    $0xa5, scales, scales; \
	VPSRLD     $2, scales, scales; \
	VPAND      factorHigh<>(SB), scales, scales; \
	VPOR       scales, mins, mins; \
	VPXOR      Y0, Y0, Y0; \
	VPUNPCKLBW Y0, mins, scales; \
	VPUNPCKHBW Y0, mins, mins

// NIBBLES splits the bytes of low, given the mask in Y15.
#define NIBBLES(low, high) \
	VPSRLW $4, low, high; \
	VPAND  Y15, low, low; \
	VPAND  Y15, high, high

// MERGE shifts bits, and adds to q those under the mask in Y14.
#define MERGE(shift, n, bits, q) \
	shift $n, bits, Y0; \
	VPAND Y14, Y0, Y0; \
	VPOR  Y0, q, q

// ---- One token. Two rows go through at once, one in each 128-bit lane: a row from
// each half of the matrix, which makes two straight runs for the CPU's prefetcher.
// SI: first row, BX: distance to the second, DX: input block, AX: its values doubled,
// Y12: this block's integer sums, Y13: the rows' sums.

#define AHEAD 2048

#define PAIR(offset, x, y) \
	VMOVDQU     (offset)(SI), x; \
	VINSERTI128 $1, (offset)(SI)(BX*1), y, y

// TIMES multiplies q by the 16 inputs from i on.
#define TIMES(i, q) VPMADDUBSW (2*(i))(AX), q, q

// SCALED adds products to Y12, times one word of scales.
#define SCALED(products, word, scales) \
	VPSHUFB  word<>(SB), scales, Y0; \
	VPMADDWD Y0, products, products; \
	VPADDD   products, Y12, Y12

#define FETCH(n) PREFETCHT0 (AHEAD+n)(SI); PREFETCHT0 (AHEAD+n)(SI)(BX*1)

#define DOUBLE(i) VBROADCASTI128 (16*i)(DX), Y0; VMOVDQU Y0, (32*i)(AX)
#define DOUBLE4(i) DOUBLE((i)); DOUBLE((i+1)); DOUBLE((i+2)); DOUBLE((i+3))

// DOT_BEGIN first copies the input to the scratch rows with every 16 values twice, to serve both lanes.
#define DOT_BEGIN(size) \
	MOVQ    llmScratch_rows(R12), R12; \
	MOVQ    R12, AX; \
	MOVQ    R9, DX; \
	MOVQ    R10, CX; \
	JMP     testDouble; \
double: \
	DOUBLE4(0); DOUBLE4(4); DOUBLE4(8); DOUBLE4(12); \
	ADDQ    $kquantInput__size, DX; \
	ADDQ    $(2*const_kquantLen), AX; \
testDouble: \
	DECQ    CX; \
	JGE     double; \
	IMUL3Q  $(const_llmStrip/2), R11, R11; \
	MOVQ    R11, R8; \
	IMUL3Q  $size, R10, BX; \
	IMULQ   R11, BX; \
	VMOVDQU nibble<>(SB), Y15; \
	JMP     testRows; \
rows: \
	VPXOR   Y13, Y13, Y13; \
	MOVQ    R12, AX; \
	MOVQ    R9, DX; \
	MOVQ    R10, CX; \
	JMP     test; \
block: \
	FETCH(0); FETCH(64); FETCH(128); \
	VPXOR   Y12, Y12, Y12

// DOT_END takes the block's term, before the input's scale, in the first float of each lane of Y1.
#define DOT_END(size) \
	VBROADCASTSS kquantInput_scale(DX), Y0; \
	VMULPS       Y0, Y1, Y1; \
	VADDPS       Y1, Y13, Y13; \
	ADDQ         $size, SI; \
	ADDQ         $(2*const_kquantLen), AX; \
	ADDQ         $kquantInput__size, DX; \
test: \
	DECQ         CX; \
	JGE          block; \
	VEXTRACTF128 $1, Y13, X0; \
	VMOVSS       X13, (DI); \
	VMOVSS       X0, (DI)(R8*4); \
	ADDQ         $4, DI; \
testRows: \
	DECQ         R11; \
	JGE          rows; \
	VZEROUPPER; \
	RET

#define STEPPED_FACTORS \
	PAIR(0, X10, Y10); \
	FACTORS(Y10, Y11); \
	VBROADCASTI128 kquantInput_steps(DX), Y0; \
	VPMULLW        Y0, Y10, Y10

// LOAD64 leaves the low bits of 64 weights in Y1 to Y4, in order.
#define LOAD64(offset) \
	PAIR(offset, X1, Y1); \
	PAIR(offset+16, X2, Y2); \
	NIBBLES(Y1, Y3); \
	NIBBLES(Y2, Y4)

#define DOT64(i, first, second) \
	TIMES(i, Y1); \
	TIMES(i+16, Y2); \
	TIMES(i+32, Y3); \
	TIMES(i+48, Y4); \
	VPADDW Y2, Y1, Y1; \
	VPADDW Y4, Y3, Y3; \
	SCALED(Y1, first, Y10); \
	SCALED(Y3, second, Y10)

#define TABLES(a, b) VMOVDQU a<>(SB), Y9; VMOVDQU b<>(SB), Y14
#define LOOKUP(bits, table, q) VPSHUFB bits, table, Y0; VPOR Y0, q, q

// FIFTH adds the fifth bits to Y1 to Y4, from the nibbles in a and b.
#define FIFTH(a, b) LOOKUP(a, Y9, Y1); LOOKUP(b, Y9, Y2); LOOKUP(a, Y14, Y3); LOOKUP(b, Y14, Y4)

// TERM_WITH_MINS sums Y12 and the mins in Y11 side by side, scales both and subtracts.
#define TERM_WITH_MINS \
	VBROADCASTI128 kquantInput_sums32(DX), Y0; \
	VPMADDWD       Y0, Y11, Y11; \
	VPUNPCKLDQ     Y11, Y12, Y1; \
	VPUNPCKHDQ     Y11, Y12, Y2; \
	VPADDD         Y2, Y1, Y1; \
	VPSHUFD        $0x4e, Y1, Y2; \
	VPADDD         Y2, Y1, Y1; \
	VCVTDQ2PS      Y1, Y1; \
	VMOVQ          (SI), X0; \
	VMOVHPS        (SI)(BX*1), X0, X0; \
	VCVTPH2PS      X0, Y0; \
	VMULPS         Y0, Y1, Y1; \
	VMOVSHDUP      Y1, Y2; \
	VSUBPS         Y2, Y1, Y1

TEXT ·dotQ4KAVX2(SB), NOSPLIT, $0-80
	MOVQ out_base+0(FP), DI
	MOVQ out_len+8(FP), R11
	MOVQ rows_base+24(FP), SI
	MOVQ x_base+48(FP), R9
	MOVQ x_len+56(FP), R10
	MOVQ s+72(FP), R12
	DOT_BEGIN(144)
	STEPPED_FACTORS
	LOAD64(16); DOT64(0, word0, word1)
	LOAD64(48); DOT64(64, word2, word3)
	LOAD64(80); DOT64(128, word4, word5)
	LOAD64(112); DOT64(192, word6, word7)
	TERM_WITH_MINS
	DOT_END(144)

TEXT ·dotQ5KAVX2(SB), NOSPLIT, $0-80
	MOVQ       out_base+0(FP), DI
	MOVQ out_len+8(FP), R11
	MOVQ       rows_base+24(FP), SI
	MOVQ       x_base+48(FP), R9
	MOVQ       x_len+56(FP), R10
	MOVQ s+72(FP), R12
	DOT_BEGIN(176)
	STEPPED_FACTORS
	PAIR(16, X5, Y5); NIBBLES(Y5, Y7)
	PAIR(32, X6, Y6); NIBBLES(Y6, Y8)
	TABLES(fifth0, fifth1)
	LOAD64(48); FIFTH(Y5, Y6); DOT64(0, word0, word1)
	LOAD64(112); FIFTH(Y7, Y8); DOT64(128, word4, word5)
	TABLES(fifth2, fifth3)
	LOAD64(80); FIFTH(Y5, Y6); DOT64(64, word2, word3)
	LOAD64(144); FIFTH(Y7, Y8); DOT64(192, word6, word7)
	TERM_WITH_MINS
	DOT_END(176)

// SIXES completes Q6_K's four runs in Y1 to Y4 from the low bits in Y1 and Y2 and the high bits in Y5.
#define SIXES \
	NIBBLES(Y1, Y3); \
	NIBBLES(Y2, Y4); \
	MERGE(VPSLLW, 4, Y5, Y1); \
	MERGE(VPSLLW, 2, Y5, Y2); \
	MERGE(VPSRLW, 2, Y5, Y4); \
	VPAND Y14, Y5, Y5; \
	VPOR  Y5, Y3, Y3

// DOT_SIXES takes four runs of 16 weights, 32 apart, from i on.
#define DOT_SIXES(low, high, i, scales, a, b, c, d) \
	PAIR(low, X1, Y1); \
	PAIR(low+32, X2, Y2); \
	PAIR(high, X5, Y5); \
	SIXES; \
	TIMES(i, Y1); SCALED(Y1, a, scales); \
	TIMES(i+32, Y2); SCALED(Y2, b, scales); \
	TIMES(i+64, Y3); SCALED(Y3, c, scales); \
	TIMES(i+96, Y4); SCALED(Y4, d, scales)

TEXT ·dotQ6KAVX2(SB), NOSPLIT, $0-80
	MOVQ       out_base+0(FP), DI
	MOVQ out_len+8(FP), R11
	MOVQ       rows_base+24(FP), SI
	MOVQ       x_base+48(FP), R9
	MOVQ       x_len+56(FP), R10
	MOVQ s+72(FP), R12
	VMOVDQU    bits45<>(SB), Y14
	DOT_BEGIN(210)
	FETCH(192)
	PAIR(192, X11, Y11)
	VPUNPCKLBW Y11, Y11, Y10
	VPUNPCKHBW Y11, Y11, Y11
	VPSRAW     $8, Y10, Y10
	VPSRAW     $8, Y11, Y11

	VBROADCASTI128 kquantInput_steps(DX), Y0
	VPUNPCKLWD     Y0, Y0, Y1
	VPUNPCKHWD     Y0, Y0, Y2
	VPMULLW        Y1, Y10, Y10
	VPMULLW        Y2, Y11, Y11
	DOT_SIXES(0, 128, 0, Y10, word0, word2, word4, word6)
	DOT_SIXES(16, 144, 16, Y10, word1, word3, word5, word7)
	DOT_SIXES(64, 160, 128, Y11, word0, word2, word4, word6)
	DOT_SIXES(80, 176, 144, Y11, word1, word3, word5, word7)

	// Take off the zero point: 32 times the scaled sums of the input.
	VBROADCASTI128 kquantInput_sums16(DX), Y1
	VBROADCASTI128 kquantInput_sums16+16(DX), Y2
	VPMADDWD       Y10, Y1, Y1
	VPMADDWD       Y11, Y2, Y2
	VPADDD         Y2, Y1, Y1
	VPSLLD         $5, Y1, Y1
	VPSUBD         Y1, Y12, Y1
	VPSHUFD        $0x4e, Y1, Y2
	VPADDD         Y2, Y1, Y1
	VPSHUFD        $0xb1, Y1, Y2
	VPADDD         Y2, Y1, Y1
	VCVTDQ2PS      Y1, Y1
	VMOVQ          202(SI), X0
	VMOVHPS        202(SI)(BX*1), X0, X0
	VPSRLQ         $48, X0, X0
	VCVTPH2PS      X0, Y0
	VMULPS         Y0, Y1, Y1
	DOT_END(210)

// ---- Unpacking. SI: packed block, BX: stride, DI: kquantBlock, CX: count.

// The next block of each row is fetched now, to arrive while the batch runs over this one.
#define UNPACK_BEGIN(size) \
	VMOVDQU    nibble<>(SB), Y15; \
	JMP        test; \
block: \
	PREFETCHT1 (size+18)(SI); \
	PREFETCHT1 (size+82)(SI); \
	PREFETCHT1 (size+146)(SI); \
	PREFETCHT1 (2*size-1)(SI)

#define UNPACK_END \
	ADDQ BX, SI; \
	ADDQ $kquantBlock__size, DI; \
test: \
	DECQ CX; \
	JGE  block; \
	VZEROUPPER; \
	RET

#define UNPACK_FACTORS \
	VMOVDQU    (SI), X1; \
	VCVTPH2PS  X1, X3; \
	VMOVQ      X3, kquantBlock_scale(DI); \
	FACTORS(Y1, Y2); \
	VMOVDQU    X2, kquantBlock_mins(DI); \
	VPUNPCKHWD X1, X1, X2; \
	VPUNPCKLWD X1, X1, X1; \
	VPERMQ     $0x50, Y1, Y1; \
	VPERMQ     $0x50, Y2, Y2; \
	VPUNPCKLDQ Y1, Y1, Y1; \
	VPUNPCKLDQ Y2, Y2, Y2; \
	VMOVDQU    Y1, kquantBlock_scales(DI); \
	VMOVDQU    Y2, kquantBlock_scales+32(DI)

#define SPLIT64(offset) VMOVDQU offset(SI), Y1; NIBBLES(Y1, Y2)
#define STORE64(i, a, b) VMOVDQU a, (i)(DI); VMOVDQU b, (i+32)(DI)

TEXT ·unpackQ4KAVX2(SB), NOSPLIT, $0-56
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ src_base+24(FP), SI
	MOVQ stride+48(FP), BX
	UNPACK_BEGIN(144)
	UNPACK_FACTORS
	SPLIT64(16); STORE64(0, Y1, Y2)
	SPLIT64(48); STORE64(64, Y1, Y2)
	SPLIT64(80); STORE64(128, Y1, Y2)
	SPLIT64(112); STORE64(192, Y1, Y2)
	UNPACK_END

TEXT ·unpackQ5KAVX2(SB), NOSPLIT, $0-56
	MOVQ    dst_base+0(FP), DI
	MOVQ    dst_len+8(FP), CX
	MOVQ    src_base+24(FP), SI
	MOVQ    stride+48(FP), BX
	VMOVDQU bit4<>(SB), Y14
	UNPACK_BEGIN(176)
	UNPACK_FACTORS
	VMOVDQU 16(SI), Y5
	SPLIT64(48); MERGE(VPSLLW, 4, Y5, Y1); MERGE(VPSLLW, 3, Y5, Y2); STORE64(0, Y1, Y2)
	SPLIT64(80); MERGE(VPSLLW, 2, Y5, Y1); MERGE(VPSLLW, 1, Y5, Y2); STORE64(64, Y1, Y2)
	SPLIT64(112); MERGE(VPSRLW, 0, Y5, Y1); MERGE(VPSRLW, 1, Y5, Y2); STORE64(128, Y1, Y2)
	SPLIT64(144); MERGE(VPSRLW, 2, Y5, Y1); MERGE(VPSRLW, 3, Y5, Y2); STORE64(192, Y1, Y2)
	UNPACK_END

#define UNPACK_SIXES(half) \
	VMOVDQU   (64*half)(SI), Y1; \
	VMOVDQU   (64*half+32)(SI), Y2; \
	VMOVDQU   (128+32*half)(SI), Y5; \
	SIXES; \
	STORE64(128*half, Y1, Y2); \
	STORE64(128*half+64, Y3, Y4); \
	VPMOVSXBD (192+8*half)(SI), Y1; \
	VPSLLD    $16, Y1, Y2; \
	VPBLENDW  $0xaa, Y2, Y1, Y1; \
	VMOVDQU   Y1, (kquantBlock_scales+32*half)(DI)

TEXT ·unpackQ6KAVX2(SB), NOSPLIT, $0-56
	MOVQ      dst_base+0(FP), DI
	MOVQ      dst_len+8(FP), CX
	MOVQ      src_base+24(FP), SI
	MOVQ      stride+48(FP), BX
	VMOVDQU   bits45<>(SB), Y14
	VPXOR     X13, X13, X13
	UNPACK_BEGIN(210)
	UNPACK_SIXES(0)
	UNPACK_SIXES(1)
	VPINSRW   $0, 208(SI), X13, X1
	VCVTPH2PS X1, X1
	VMOVDQU   X13, kquantBlock_mins(DI)
	VMOVQ     X1, kquantBlock_scale(DI)
	UNPACK_END

// ---- A batch: 16 rows by 3 tokens at a time. What lies at byte n of a block lies at byte 16n of the panel.
// Y0-Y5: 32-bit sums, Y6-Y11: 16-bit sums of the current group, Y12-Y13: a word of every row.
// SI: panel, DX: the tile's inputs; AX and BX walk along them, and R8 along a table in the frame,
// which has each group's scales times every step. R10 to R12 are the tokens' places in it.

#define WEIGHTS(at) VMOVDQU at, Y12; VMOVDQU 32+at, Y13

#define SET(mul, add, at, a, b) \
	VPBROADCASTD at, Y14; \
	mul          Y14, Y12, a; \
	mul          Y14, Y13, b

#define ADD(mul, add, at, a, b) \
	VPBROADCASTD at, Y14; \
	mul          Y14, Y12, Y15; \
	mul          Y14, Y13, Y14; \
	add          Y15, a, a; \
	add          Y14, b, b

// STEP multiplies one word of every row by the matching word of each token.
#define STEP(how, mul, add, weights, inputs) \
	WEIGHTS(weights); \
	how(mul, add, inputs, Y6, Y7); \
	how(mul, add, kquantInput__size+inputs, Y8, Y9); \
	how(mul, add, 2*kquantInput__size+inputs, Y10, Y11)

#define WORD_OF(how, i) STEP(how, VPMADDUBSW, VPADDW, (16*(i))(AX), (i)(BX))
#define SIXTEEN(how, i) WORD_OF(how, i); WORD_OF(ADD, i+4); WORD_OF(ADD, i+8); WORD_OF(ADD, i+12)

#define TABLE_ROW (64*const_kquantMaxStep)

#define WIDEN(g, step, shortA, shortB, a, b) \
	VPMADDWD (g*TABLE_ROW-64)(R8)(step*1), shortA, shortA; \
	VPMADDWD (g*TABLE_ROW-32)(R8)(step*1), shortB, shortB; \
	VPADDD   shortA, a, a; \
	VPADDD   shortB, b, b

// FLUSH moves the 16-bit sums into the 32-bit ones, times the scales of group g.
#define FLUSH(g) WIDEN(g, R10, Y6, Y7, Y0, Y1); WIDEN(g, R11, Y8, Y9, Y2, Y3); WIDEN(g, R12, Y10, Y11, Y4, Y5)

#define NEXT_INPUT(t, step) \
	PREFETCHT0 ((2*const_llmTile+t)*kquantInput__size)(BX); \
	MOVWLZX    (t*kquantInput__size+kquantInput_stepPairs)(DX)(R9*4), step; \
	SHRL       $2, step

#define MULTIPLE(i) VPADDW Y12, Y0, Y0; VPADDW Y13, Y1, Y1; VMOVDQA Y0, (64*i)(R8); VMOVDQA Y1, (64*i+32)(R8)

// MULTIPLY_BEGIN takes the number of distinct scales in a block. The table starts
// a line into the frame, because an unused token can have a step of 0.
#define MULTIPLY_BEGIN(scales) \
	MOVQ  SP, R13; \
	ADDQ  $127, R13; \
	ANDQ  $-64, R13; \
	MOVQ  R13, R8; \
	LEAQ  (16*kquantBlock_scales)(SI), AX; \
	MOVQ  $scales, R9; \
table: \
	WEIGHTS(0(AX)); \
	ZERO3(Y0, Y1, Y2); \
	MULTIPLE(0); MULTIPLE(1); MULTIPLE(2); MULTIPLE(3); MULTIPLE(4); MULTIPLE(5); MULTIPLE(6); MULTIPLE(7); \
	ADDQ  $(1024/scales), AX; \
	ADDQ  $TABLE_ROW, R8; \
	DECQ  R9; \
	JNZ   table; \
	JMP   test; \
tile: \
	ZERO3(Y0, Y1, Y2); \
	ZERO3(Y3, Y4, Y5); \
	MOVQ  SI, AX; \
	MOVQ  DX, BX; \
	MOVQ  R13, R8; \
	XORL  R9, R9; \
groups: \
	NEXT_INPUT(0, R10); NEXT_INPUT(1, R11); NEXT_INPUT(2, R12)

#define TO_FLOAT(scales, y) VCVTDQ2PS y, y; VMULPS scales, y, y

#define SCALE_ALL(field, a, b, c, d, e, f) \
	WEIGHTS((16*field)(SI)); \
	TO_FLOAT(Y12, a); TO_FLOAT(Y13, b); TO_FLOAT(Y12, c); TO_FLOAT(Y13, d); TO_FLOAT(Y12, e); TO_FLOAT(Y13, f)

// NEXT_GROUPS closes the loop over 32 weights at a time.
#define NEXT_GROUPS(scales) \
	ADDQ $512, AX; \
	ADDQ $32, BX; \
	ADDQ $(scales/8*TABLE_ROW), R8; \
	INCQ R9; \
	CMPQ R9, $8; \
	JNE  groups; \
	SCALE_ALL(kquantBlock_scale, Y0, Y1, Y2, Y3, Y4, Y5)

#define MIN_PAIR(how, i) STEP(how, VPMADDWD, VPADDD, (16*(kquantBlock_mins+i))(SI), (kquantInput_sums32+i)(DX))

#define SUBTRACT_MINS \
	MIN_PAIR(SET, 0); MIN_PAIR(ADD, 4); MIN_PAIR(ADD, 8); MIN_PAIR(ADD, 12); \
	SCALE_ALL(kquantBlock_minScale, Y6, Y7, Y8, Y9, Y10, Y11); \
	VSUBPS Y6, Y0, Y0; VSUBPS Y7, Y1, Y1; VSUBPS Y8, Y2, Y2; \
	VSUBPS Y9, Y3, Y3; VSUBPS Y10, Y4, Y4; VSUBPS Y11, Y5, Y5

#define ACCUMULATE(t, a, b) \
	VBROADCASTSS (t*kquantInput__size+kquantInput_scale)(DX), Y14; \
	VMULPS       Y14, a, a; \
	VMULPS       Y14, b, b; \
	VADDPS       (64*t)(DI), a, a; \
	VADDPS       (64*t+32)(DI), b, b; \
	STORE64(64*t, a, b)

#define MULTIPLY_END \
	ACCUMULATE(0, Y0, Y1); \
	ACCUMULATE(1, Y2, Y3); \
	ACCUMULATE(2, Y4, Y5); \
	ADDQ $(const_llmTile*64), DI; \
	ADDQ $(const_llmTile*kquantInput__size), DX; \
test: \
	SUBQ $const_llmTile, CX; \
	JGE  tile; \
	VZEROUPPER; \
	RET

// Sixteen products of 4 bits by 8 fit a 16-bit sum, and eight of 5 bits.

TEXT ·multiplyQ4KAVX2(SB), 0, $4224-56
	MOVQ sums_base+0(FP), DI
	MOVQ sums_len+8(FP), CX
	MOVQ panel+24(FP), SI
	MOVQ x_base+32(FP), DX
	MULTIPLY_BEGIN(8)
	SIXTEEN(SET, 0); SIXTEEN(ADD, 16); FLUSH(0)
	NEXT_GROUPS(8)
	SUBTRACT_MINS
	MULTIPLY_END

TEXT ·multiplyQ5KAVX2(SB), 0, $4224-56
	MOVQ sums_base+0(FP), DI
	MOVQ sums_len+8(FP), CX
	MOVQ panel+24(FP), SI
	MOVQ x_base+32(FP), DX
	MULTIPLY_BEGIN(8)
	SIXTEEN(SET, 0); FLUSH(0)
	SIXTEEN(SET, 16); FLUSH(0)
	NEXT_GROUPS(8)
	SUBTRACT_MINS
	MULTIPLY_END

// Eight products of 6 bits fit only once centred. The sum may wrap on the way, but ends in range.
#define CENTRE(t, g, a, b) \
	VPBROADCASTD (t*kquantInput__size+kquantInput_centre+4*g)(DX)(R9*8), a; \
	VMOVDQA      a, b

#define CENTRES(g) CENTRE(0, g, Y6, Y7); CENTRE(1, g, Y8, Y9); CENTRE(2, g, Y10, Y11)

TEXT ·multiplyQ6KAVX2(SB), 0, $8320-56
	MOVQ sums_base+0(FP), DI
	MOVQ sums_len+8(FP), CX
	MOVQ panel+24(FP), SI
	MOVQ x_base+32(FP), DX
	MULTIPLY_BEGIN(16)
	CENTRES(0); SIXTEEN(ADD, 0); FLUSH(0)
	CENTRES(1); SIXTEEN(ADD, 16); FLUSH(1)
	NEXT_GROUPS(16)
	MULTIPLY_END

// ---- Interleaving.

#define ROWS_APART(r, x, y) \
	VMOVDQU     (r*kquantBlock__size)(SI), x; \
	VINSERTI128 $1, ((r+4)*kquantBlock__size)(SI), y, y

// TRANSPOSE moves four words of eight blocks, from block r on.
#define TRANSPOSE(r) \
	ROWS_APART((r+0), X0, Y0); \
	ROWS_APART((r+1), X1, Y1); \
	ROWS_APART((r+2), X2, Y2); \
	ROWS_APART((r+3), X3, Y3); \
	VPUNPCKLDQ  Y1, Y0, Y4; \
	VPUNPCKHDQ  Y1, Y0, Y5; \
	VPUNPCKLDQ  Y3, Y2, Y6; \
	VPUNPCKHDQ  Y3, Y2, Y7; \
	VPUNPCKLQDQ Y6, Y4, Y0; \
	VPUNPCKHQDQ Y6, Y4, Y1; \
	VPUNPCKLQDQ Y7, Y5, Y2; \
	VPUNPCKHQDQ Y7, Y5, Y3; \
	VMOVDQU     Y0, (4*r)(DI); \
	VMOVDQU     Y1, (4*r+64)(DI); \
	VMOVDQU     Y2, (4*r+128)(DI); \
	VMOVDQU     Y3, (4*r+192)(DI)

TEXT ·kquantInterleaveAVX2(SB), NOSPLIT, $0-16
	MOVQ panel+0(FP), DI
	MOVQ blocks+8(FP), SI
	MOVQ $(const_kquantWords/4), CX

words:
	TRANSPOSE(0)
	TRANSPOSE(8)
	ADDQ $16, SI
	ADDQ $256, DI
	DECQ CX
	JNZ  words
	VZEROUPPER
	RET

// ---- Rounding the input.

#define ROUND8(offset, y) VMULPS offset(SI), Y4, y; VCVTPS2DQ y, y

// PEAK leaves the largest magnitude of group g in word g of Y5. Magnitudes compare as integers.
#define PEAK(g) \
	VPAND    (128*g)(SI), Y14, Y0; \
	VPAND    (128*g+32)(SI), Y14, Y1; \
	VPAND    (128*g+64)(SI), Y14, Y2; \
	VPAND    (128*g+96)(SI), Y14, Y3; \
	VPMAXSD  Y1, Y0, Y0; \
	VPMAXSD  Y3, Y2, Y2; \
	VPMAXSD  Y2, Y0, Y0; \
	ACROSS(VPMAXSD, Y0, Y1); \
	VPBLENDD $(1<<g), Y0, Y5, Y5

TEXT ·kquantRoundAVX2(SB), NOSPLIT, $32-16
	MOVQ    dst+0(FP), DI
	MOVQ    x+8(FP), SI
	VMOVDQU magnitude<>(SB), Y14
	PEAK(0); PEAK(1); PEAK(2); PEAK(3); PEAK(4); PEAK(5); PEAK(6); PEAK(7)
	VMOVDQA Y5, Y0
	ACROSS(VPMAXSD, Y0, Y1)

	VMOVDQU  floatRange<>(SB), Y15
	VDIVPS   Y0, Y15, Y15
	VMOVDQU  float1<>(SB), X1
	VDIVSS   X15, X1, X1
	VMOVSS   X1, kquantInput_scale(DI)
	VPXOR    Y1, Y1, Y1
	VPCMPEQD Y1, Y0, Y0
	VPANDN   Y15, Y0, Y15              // the factor, or zero for a block of zeros

	VMULPS       Y15, Y5, Y5
	VDIVPS       float127<>(SB), Y5, Y5
	VCVTTPS2DQ   Y5, Y5
	VPMINUD      extraSteps<>(SB), Y5, Y5 // in range even for NaN: steps become addresses
	VPADDD       oneLongs<>(SB), Y5, Y5
	VEXTRACTI128 $1, Y5, X6
	VPACKSSDW    X6, X5, X6
	VMOVDQU      X6, kquantInput_steps(DI)
	VPSLLD       $8, Y5, Y6
	VPSLLD       $24, Y5, Y7
	VPOR         Y7, Y6, Y6
	VMOVDQU      Y6, kquantInput_stepPairs(DI)
	VCVTDQ2PS    Y5, Y5
	VDIVPS       Y5, Y15, Y15
	VMOVUPS      Y15, (SP)
	VMOVDQU      packOrder<>(SB), Y14
	VMOVDQU      oneBytes<>(SB), Y13
	MOVQ         DI, BX
	XORL         CX, CX

group:
	VBROADCASTSS (SP)(CX*4), Y4
	ROUND8(0, Y0); ROUND8(32, Y1); ROUND8(64, Y2); ROUND8(96, Y3)
	VPACKSSDW    Y1, Y0, Y0
	VPACKSSDW    Y3, Y2, Y2
	VPACKSSWB    Y2, Y0, Y0
	VPERMD       Y0, Y14, Y0
	VMOVDQU      Y0, (BX)
	VPMADDUBSW   Y0, Y13, Y0
	VPSHUFD      $0x4e, Y0, Y1
	VPADDW       Y1, Y0, Y0
	VPSHUFD      $0xb1, Y0, Y1
	VPADDW       Y1, Y0, Y0
	VEXTRACTI128 $1, Y0, X1
	VPUNPCKLDQ   X1, X0, X0                       // the two half sums of each 16 values
	VPMULLW      minus32<>(SB), X0, X1
	VMOVQ        X1, kquantInput_centre(DI)(CX*8)
	VPMADDWD     oneWords<>(SB), X0, X0
	VPACKSSDW    X0, X0, X0
	VMOVD        X0, kquantInput_sums16(DI)(CX*4)
	VPMADDWD     oneWords<>(SB), X0, X0
	VMOVD        X0, AX
	IMULW        kquantInput_steps(DI)(CX*2), AX
	MOVW         AX, kquantInput_sums32(DI)(CX*2)
	ADDQ         $128, SI
	ADDQ         $32, BX
	INCQ         CX
	CMPQ         CX, $8
	JNE          group
	VZEROUPPER
	RET
