// The strip kernels: 16 rows of a K-quant times any number of tokens, straight from the
// packed file. They transpose a few packed words of every row, so that each lane is a row,
// unpack them in registers, and run every token over them before reading on.
//
// SI, R9, R10, R11: rows 0, 4, 8 and 12; BX: the distance between rows, R8: three times that.
// DX: the block's inputs, CX: the end of their totals; AX and R14 walk along those two.
// R12: a kquantStrip. R13: what to prefetch.
// DI: the offset of the current weights in the block.

#include "textflag.h"
#include "go_asm.h"
#include "llm_amd64.h"

REPEAT(nibble, 0x0f0f0f0f0f0f0f0f)
REPEAT(bit4, 0x1010101010101010)
REPEAT(bits45, 0x3030303030303030)
REPEAT(sixBits, 0x3f3f3f3f3f3f3f3f)

// Shuffles that put one byte of each word in the top of both its halves.
LANES(scale0, 0x0480048000800080, 0x0c800c8008800880)
LANES(scale1, 0x0580058001800180, 0x0d800d8009800980)
LANES(scale2, 0x0680068002800280, 0x0e800e800a800a80)
LANES(scale3, 0x0780078003800380, 0x0f800f800b800b80)

// Shuffles that widen two bytes of each word.
LANES(lowPair, 0x8005800480018000, 0x800d800c80098008)
LANES(highPair, 0x8007800680038002, 0x800f800e800b800a)

// A shuffle that parts the low halves of words from the high ones.
LANES(partHalves, 0x0d0c090805040100, 0x0f0e0b0a07060302)

#define SCALES kquantStrip_scales
#define MINS kquantStrip_mins
#define HIGH kquantStrip_high
#define TOTALS_AT kquantStrip_totals

#define STRIP_BEGIN \
	MOVQ rows_base+24(FP), SI; \
	MOVQ rows_len+32(FP), BX; \
	MOVQ x_base+48(FP), DX; \
	MOVQ s+72(FP), R12; \
	MOVQ llmScratch_strip(R12), R12; \
	MOVQ sums_len+8(FP), CX; \
	SHLQ $6, CX; \
	LEAQ TOTALS_AT(R12)(CX*1), CX; \
	LEAQ (SI)(BX*1), R13; \
	SHRQ $4, BX; \
	LEAQ (BX)(BX*2), R8; \
	LEAQ (SI)(BX*4), R9; \
	LEAQ (R9)(BX*4), R10; \
	LEAQ (R10)(BX*4), R11

#define FORWARD(n) ADDQ $(n), SI; ADDQ $(n), R9; ADDQ $(n), R10; ADDQ $(n), R11

#define TOKENS(label, first) LEAQ first, AX; LEAQ TOTALS_AT(R12), R14; label:
#define NEXT_TOKEN(label) ADDQ $kquantInput__size, AX; ADDQ $64, R14; CMPQ R14, CX; JNE label

// NEXT_BLOCK follows the last loop over the tokens, which ends at the next block's inputs.
#define NEXT_BLOCK \
	MOVQ AX, DX; \
test: \
	MOVQ rows_base+24(FP), AX; \
	ADDQ BX, AX; \
	CMPQ SI, AX; \
	JNE  block

// STEP_DISTANCE sets R15 to the distance from a token's current values to their step.
#define STEP_DISTANCE \
	MOVQ DI, R15; \
	SHRQ $5, R15; \
	SHLQ $2, R15; \
	SUBQ DI, R15

#define CENTRE_DISTANCE(to) MOVQ DI, to; SHRQ $2, to; SUBQ DI, to

#define CLEAR_TOTALS(zero) \
	VPXOR   X0, X0, X0; \
	LEAQ    TOTALS_AT(R12), R14; \
clear: \
	VMOVUPS zero, (R14); \
	ADDQ    $64, R14; \
	CMPQ    R14, CX; \
	JNE     clear

// The next strip is fetched a little at a time, so that memory works while this one is computed.
// Its two halves go side by side, because two runs come from memory faster than one.
#define FETCH(n) PREFETCHT1 (64*n)(R13); PREFETCHT1 (64*n)(R13)(BX*8)

// ---- AVX-512. Z16-Z31: two groups of 32 weights, Z4 and Z5: masks.

#define ROWS(offset, a, b, index, y, z) \
	VMOVDQU32    (offset)(a)index, y; \
	VINSERTI64X4 $1, (offset)(b)index, z, z

#define FOUR_PAIRS(offset, a, b, y0, z0, y1, z1, y2, z2, y3, z3) \
	VMOVDQU32    (offset)(a), y0; \
	VINSERTI64X4 $1, (offset)(b), z0, z0; \
	ROWS(offset, a, b, (BX*1), y1, z1); \
	ROWS(offset, a, b, (BX*2), y2, z2); \
	ROWS(offset, a, b, (R8*1), y3, z3)

// LOAD32 reads 32 bytes of every row, two rows to a register.
#define LOAD32(offset) \
	FOUR_PAIRS(offset, SI, R9, Y24, Z24, Y25, Z25, Y26, Z26, Y27, Z27); \
	FOUR_PAIRS(offset, R10, R11, Y28, Z28, Y29, Z29, Y30, Z30, Y31, Z31)

#define FIRST_HALF $0x88
#define SECOND_HALF $0xdd

// WORDS makes the four words of one half of those bytes.
#define WORDS(half, a, b, c, d) \
	VSHUFI32X4  half, Z28, Z24, a; \
	VSHUFI32X4  half, Z29, Z25, b; \
	VSHUFI32X4  half, Z30, Z26, c; \
	VSHUFI32X4  half, Z31, Z27, d; \
	VPUNPCKLDQ  b, a, Z0; \
	VPUNPCKHDQ  b, a, Z1; \
	VPUNPCKLDQ  d, c, Z2; \
	VPUNPCKHDQ  d, c, Z3; \
	VPUNPCKLQDQ Z2, Z0, a; \
	VPUNPCKHQDQ Z2, Z0, b; \
	VPUNPCKLQDQ Z3, Z1, c; \
	VPUNPCKHQDQ Z3, Z1, d

#define FIRST_WORDS(do) do(Z16, Z24, 0); do(Z17, Z25, 1); do(Z18, Z26, 2); do(Z19, Z27, 3)
#define LAST_WORDS(do) do(Z20, Z28, 4); do(Z21, Z29, 5); do(Z22, Z30, 6); do(Z23, Z31, 7)

// The high bits wait among the factors, and each use rotates the next ones into place.
#define BITS(i) (HIGH+64*i)(R12)
#define KEEP(bits, unused, i) VMOVDQA32 bits, BITS(i)
#define KEEP_FIFTHS(bits, unused, i) VPROLD $5, bits, bits; KEEP(bits, unused, i)

#define HIGH_BITS(offset, keep) \
	LOAD32(offset); \
	WORDS(FIRST_HALF, Z16, Z17, Z18, Z19); \
	WORDS(SECOND_HALF, Z20, Z21, Z22, Z23); \
	FIRST_WORDS(keep); \
	LAST_WORDS(keep)

// WEIGHTS unpacks 32 bytes of nibbles with one of the three macros below.
#define WEIGHTS(offset, unpack) \
	FETCH(0); LOAD32(offset); \
	FETCH(1); WORDS(FIRST_HALF, Z16, Z17, Z18, Z19); \
	FETCH(2); WORDS(SECOND_HALF, Z20, Z21, Z22, Z23); \
	FETCH(3); FIRST_WORDS(unpack); \
	FETCH(4); LAST_WORDS(unpack)

#define MERGE(bits, q) VPTERNLOGD $0xf8, Z5, bits, q // q |= bits & Z5
#define FOURS(low, high, i) VPSRLD $4, low, high; VPANDD Z4, low, low; VPANDD Z4, high, high

#define FIVES(low, high, i) \
	FOURS(low, high, i); \
	VPRORD $1, BITS(i), Z0; MERGE(Z0, low); \
	VPRORD $1, Z0, Z0; MERGE(Z0, high); \
	KEEP(Z0, Z0, i)

#define SIXES(low, high, i) \
	FOURS(low, high, i); \
	VMOVDQA32 BITS(i), Z1; MERGE(Z1, high); \
	VPROLD    $4, Z1, Z0; MERGE(Z0, low); \
	VPRORD    $2, Z1, Z1; \
	KEEP(Z1, Z1, i)

#define PICK(shuffle, from, to) VPSHUFB shuffle, from, Z0; VMOVDQA32 Z0, (to)(R12)
#define LOW_SCALES(from, i) PICK(Z24, from, SCALES+64*(i)); PICK(Z25, from, SCALES+64*(i+1))
#define HIGH_SCALES(from, i) PICK(Z26, from, SCALES+64*(i)); PICK(Z27, from, SCALES+64*(i+1))
#define FOUR_SCALES(from, i) LOW_SCALES(from, i); HIGH_SCALES(from, i+2)

#define SCALE_SHUFFLES \
	VBROADCASTI32X4 scale0<>(SB), Z24; \
	VBROADCASTI32X4 scale1<>(SB), Z25; \
	VBROADCASTI32X4 scale2<>(SB), Z26; \
	VBROADCASTI32X4 scale3<>(SB), Z27

#define LOW_HALVES(from, to) VPMOVDW from, Y0; VCVTPH2PS Y0, to
#define HIGH_HALVES(from, to) VPSRLD $16, from, Z0; LOW_HALVES(Z0, to)

// FACTORS reads the head of a Q4_K or Q5_K block. It leaves the scale in Z6 and the mins' scale in Z7.
#define FACTORS \
	LOAD32(0); \
	WORDS(FIRST_HALF, Z16, Z17, Z18, Z19); \
	LOW_HALVES(Z16, Z6); \
	HIGH_HALVES(Z16, Z7); \
	FOURS(Z19, Z20, 0); \
	VPSRLD          $2, Z17, Z0; \
	VPSRLD          $2, Z18, Z1; \
	VPTERNLOGD.BCST $0xf8, bits45<>(SB), Z0, Z19; \
	VPTERNLOGD.BCST $0xf8, bits45<>(SB), Z1, Z20; \
	VPANDD.BCST     sixBits<>(SB), Z17, Z17; \
	VPANDD.BCST     sixBits<>(SB), Z18, Z18; \
	SCALE_SHUFFLES; \
	FOUR_SCALES(Z17, 0); \
	FOUR_SCALES(Z19, 4); \
	VBROADCASTI32X4 lowPair<>(SB), Z24; \
	VBROADCASTI32X4 highPair<>(SB), Z25; \
	PICK(Z24, Z18, MINS); PICK(Z25, Z18, MINS+64); PICK(Z24, Z20, MINS+128); PICK(Z25, Z20, MINS+192)

// Sixteen weights are multiplied into set A (Z8-Z11) or B (Z12-Z15) while the other set is summed.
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

#define LESS_MINS \
	MIN_PAIR(0, MINS(R12), Z0); MIN_PAIR(1, (MINS+64)(R12), Z1); VPADDD Z1, Z0, Z0; \
	MIN_PAIR(2, (MINS+128)(R12), Z1); MIN_PAIR(3, (MINS+192)(R12), Z2); VPADDD Z2, Z1, Z1; \
	VPADDD    Z1, Z0, Z0; \
	VCVTDQ2PS Z0, Z0; \
	VMULPS    Z7, Z0, Z0; \
	VSUBPS    Z0, Z3, Z3

#define NO_MINS

// TERMS adds the block's term to each token's sums, and clears the totals.
#define TERMS(mins) \
	MOVQ        sums_base+0(FP), DI; \
	VPXORD      Z16, Z16, Z16; \
	TOKENS(term, (DX)); \
	VCVTDQ2PS   (R14), Z3; \
	VMOVDQA32   Z16, (R14); \
	VMULPS      Z6, Z3, Z3; \
	mins; \
	VMULPS.BCST kquantInput_scale(AX), Z3, Z3; \
	VADDPS      (DI), Z3, Z3; \
	VMOVUPS     Z3, (DI); \
	ADDQ        $64, DI; \
	NEXT_TOKEN(term)

// These three are whole kernels, but for a macro that runs the tokens over 64 weights.

#define STRIP_Q4K(products) \
	STRIP_BEGIN; \
	VPBROADCASTD nibble<>(SB), Z4; \
	CLEAR_TOTALS(Z0); \
	JMP  test; \
block: \
	FACTORS; \
	XORL DI, DI; \
weights: \
	WEIGHTS(16, FOURS); \
	ADDQ $(2*144), R13; \
	STEP_DISTANCE; \
	products; \
	FORWARD(32); \
	ADDQ $64, DI; \
	CMPQ DI, $256; \
	JNE  weights; \
	FORWARD(16); \
	TERMS(LESS_MINS); \
	NEXT_BLOCK; \
	VZEROUPPER; \
	RET

#define STRIP_Q5K(products) \
	STRIP_BEGIN; \
	VPBROADCASTD nibble<>(SB), Z4; \
	VPBROADCASTD bit4<>(SB), Z5; \
	CLEAR_TOTALS(Z0); \
	JMP  test; \
block: \
	FACTORS; \
	HIGH_BITS(16, KEEP_FIFTHS); \
	XORL DI, DI; \
weights: \
	WEIGHTS(48, FIVES); \
	FETCH(5); \
	ADDQ $(2*176), R13; \
	STEP_DISTANCE; \
	products; \
	FORWARD(32); \
	ADDQ $64, DI; \
	CMPQ DI, $256; \
	JNE  weights; \
	FORWARD(48); \
	TERMS(LESS_MINS); \
	NEXT_BLOCK; \
	VZEROUPPER; \
	RET

// The last 18 bytes of Q6_K are the 16 scales and the block's scale. The low
// nibbles of 32 bytes are the weights from DI on, and the high ones lie 64 further.
#define STRIP_Q6K(products) \
	STRIP_BEGIN; \
	VPBROADCASTD nibble<>(SB), Z4; \
	VPBROADCASTD bits45<>(SB), Z5; \
	CLEAR_TOTALS(Z0); \
	JMP   test; \
block: \
	LOAD32(178); \
	WORDS(FIRST_HALF, Z16, Z17, Z18, Z19); \
	WORDS(SECOND_HALF, Z20, Z21, Z22, Z23); \
	SCALE_SHUFFLES; \
	HIGH_SCALES(Z19, 0); FOUR_SCALES(Z20, 2); FOUR_SCALES(Z21, 6); FOUR_SCALES(Z22, 10); LOW_SCALES(Z23, 14); \
	HIGH_HALVES(Z23, Z6); \
	XORL  DI, DI; \
	HIGH_BITS(128, KEEP); \
weights: \
	WEIGHTS(0, SIXES); \
	FETCH(5); FETCH(6); \
	ADDQ  $(2*210), R13; \
	STEP_DISTANCE; \
	products; \
	FORWARD(32); \
	XORL  $32, DI; \
	TESTL $32, DI; \
	JNZ   weights; \
	XORL  $128, DI; \
	JZ    terms; \
	HIGH_BITS(160-64, KEEP); \
	JMP   weights; \
terms: \
	FORWARD(210-128); \
	TERMS(NO_MINS); \
	NEXT_BLOCK; \
	VZEROUPPER; \
	RET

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

// ---- VNNI, which sums four products straight into 32 bits. Each sum waits for the one
// before it, so four tokens go side by side, with two sums each in Z8 to Z15.

#define INPUT(t, field) (t*kquantInput__size+field)(AX)

#define ONE_TOKEN(do, i, v, w) do(0, Z8, Z9, i, v, w)
#define FOUR_TOKENS(do, i, v, w) do(0, Z8, Z9, i, v, w); do(1, Z10, Z11, i, v, w); do(2, Z12, Z13, i, v, w); do(3, Z14, Z15, i, v, w)

#define BEGIN_SUMS(t, a, b, i, v, w) VPXORD a, a, a; VPXORD b, b, b
#define DOT_32_APART(t, a, b, i, v, w) VPDPBUSD.BCST INPUT(t, i), v, a; VPDPBUSD.BCST INPUT(t, i+32), w, b
#define DOT_16_APART(t, a, b, i, v, w) VPDPBUSD.BCST INPUT(t, i), v, a; VPDPBUSD.BCST INPUT(t, i+16), w, b
#define ADD_TOTAL(t, sum) VPADDD (64*t)(R14), sum, sum; VMOVDQA32 sum, (64*t)(R14)

// EACH_TOKEN runs a macro over the tokens, four at a time and then singly.
#define EACH_TOKEN(products, four, testFour, one, testOne) \
	LEAQ (DX)(DI*1), AX; \
	LEAQ TOTALS_AT(R12), R14; \
	SUBQ $(3*64), CX; \
	JMP  testFour; \
four: \
	products(FOUR_TOKENS); \
	ADDQ $(4*kquantInput__size), AX; \
	ADDQ $(4*64), R14; \
testFour: \
	CMPQ R14, CX; \
	JLT  four; \
	ADDQ $(3*64), CX; \
	JMP  testOne; \
one: \
	products(ONE_TOKEN); \
	ADDQ $kquantInput__size, AX; \
	ADDQ $64, R14; \
testOne: \
	CMPQ R14, CX; \
	JLT  one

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
	EACH_TOKEN(TWO_GROUPS, four, testFour, one, testOne)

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
	HALF_SCALES(0); EACH_TOKEN(LOW_GROUP, four, testFour, one, testOne); \
	HALF_SCALES(64); EACH_TOKEN(HIGH_GROUP, fourHigh, testFourHigh, oneHigh, testOneHigh)

TEXT ·stripQ6KVNNI(SB), NOSPLIT, $0-80
	MOVL  $0xaaaaaaaa, AX
	KMOVD AX, K1
	STRIP_Q6K(HALVES_VNNI)

// ---- AVX2, which goes through rows 0 to 7 and then through the rest. Y8-Y15: two runs of 16 weights,
// Y6 and Y7: their scales, Y4 and Y5: masks. R10: their high bits, R11: the end of the first row.

#define ROW_PAIR(offset, index, x, y) VMOVDQU (offset)(SI)index, x; VINSERTI128 $1, (offset)(R9)index, y, y

// WORDS_Y makes four words of every row in Y8 to Y11.
#define WORDS_Y(offset) \
	VMOVDQU     (offset)(SI), X8; \
	VINSERTI128 $1, (offset)(R9), Y8, Y8; \
	ROW_PAIR(offset, (BX*1), X9, Y9); \
	ROW_PAIR(offset, (BX*2), X10, Y10); \
	ROW_PAIR(offset, (R8*1), X11, Y11); \
	VPUNPCKLDQ  Y9, Y8, Y0; \
	VPUNPCKHDQ  Y9, Y8, Y1; \
	VPUNPCKLDQ  Y11, Y10, Y2; \
	VPUNPCKHDQ  Y11, Y10, Y3; \
	VPUNPCKLQDQ Y2, Y0, Y8; \
	VPUNPCKHQDQ Y2, Y0, Y9; \
	VPUNPCKLQDQ Y3, Y1, Y10; \
	VPUNPCKHQDQ Y3, Y1, Y11

#define HIGH_BITS_Y(offset, set) \
	WORDS_Y(offset); \
	VMOVDQA Y8, (HIGH+128*set)(R12); \
	VMOVDQA Y9, (HIGH+128*set+32)(R12); \
	VMOVDQA Y10, (HIGH+128*set+64)(R12); \
	VMOVDQA Y11, (HIGH+128*set+96)(R12)

#define MERGE_Y(bits, q) VPAND Y5, bits, Y0; VPOR Y0, q, q
#define FOURS_Y(low, high, i) VPSRLD $4, low, high; VPAND Y4, low, low; VPAND Y4, high, high

// LOW_BITS_Y leaves the high bits in Y1, and shifts the next ones into place.
#define LOW_BITS_Y(low, high, i) \
	FOURS_Y(low, high, i); \
	VMOVDQA (HIGH+32*i)(R10), Y1; \
	VPSLLD  $4, Y1, Y0; MERGE_Y(Y0, low); \
	VPSRLD  $2, Y1, Y0; \
	VMOVDQA Y0, (HIGH+32*i)(R10)

#define FIVES_Y(low, high, i) LOW_BITS_Y(low, high, i); VPSLLD $3, Y1, Y1; MERGE_Y(Y1, high)
#define SIXES_Y(low, high, i) LOW_BITS_Y(low, high, i); MERGE_Y(Y1, high)

// WEIGHTS_Y unpacks 16 bytes of nibbles, and steps past them.
#define WEIGHTS_Y(offset, size, unpack) \
	FETCH(0); \
	WORDS_Y(offset); \
	FETCH(1); \
	unpack(Y8, Y12, 0); unpack(Y9, Y13, 1); unpack(Y10, Y14, 2); unpack(Y11, Y15, 3); \
	ADDQ $(size/2), R13; \
	FORWARD_Y(16); \
	STEP_DISTANCE

#define FORWARD_Y(n) ADDQ $(n), SI; ADDQ $(n), R9
#define PICK_Y(shuffle, from, to) VPSHUFB shuffle<>(SB), from, Y0; VMOVDQA Y0, (to)(R12)

#define FOUR_SCALES_Y(from, i) \
	PICK_Y(scale0, from, SCALES+64*i); \
	PICK_Y(scale1, from, SCALES+64*i+64); \
	PICK_Y(scale2, from, SCALES+64*i+128); \
	PICK_Y(scale3, from, SCALES+64*i+192)

// HALVES_Y stores the floats for the low and the high halves of some words.
#define HALVES_Y(from, low, high) \
	VPSHUFB      partHalves<>(SB), from, Y0; \
	VPERMQ       $0xd8, Y0, Y0; \
	VEXTRACTI128 $1, Y0, X1; \
	VCVTPH2PS    X0, Y0; \
	VCVTPH2PS    X1, Y1; \
	VMOVUPS      Y0, low(R12); \
	VMOVUPS      Y1, high(R12)

#define TOP_BITS_Y(from, to) \
	VPSRLD $2, from, Y0; \
	VPAND  bits45<>(SB), Y0, Y0; \
	VPOR   Y0, to, to; \
	VPAND  sixBits<>(SB), from, from

#define FACTORS_Y \
	WORDS_Y(0); \
	HALVES_Y(Y8, kquantStrip_scale, kquantStrip_minScale); \
	FOURS_Y(Y11, Y12, 0); \
	TOP_BITS_Y(Y9, Y11); \
	TOP_BITS_Y(Y10, Y12); \
	FOUR_SCALES_Y(Y9, 0); \
	FOUR_SCALES_Y(Y11, 4); \
	PICK_Y(lowPair, Y10, MINS); PICK_Y(highPair, Y10, MINS+64); PICK_Y(lowPair, Y12, MINS+128); PICK_Y(highPair, Y12, MINS+192)

// SIXTEEN_Y leaves the 16-bit sums of a run in sum.
#define SIXTEEN_Y(i, a, b, c, d, sum) \
	TIMES(i, a, sum); TIMES(i+4, b, Y0); VPADDW Y0, sum, sum; \
	TIMES(i+8, c, Y1); TIMES(i+12, d, Y0); VPADDW Y0, Y1, Y1; \
	VPADDW Y1, sum, sum

#define WIDEN_Y(step, scale, sum) \
	VPBROADCASTD (kquantInput_stepPairs+4*step)(AX)(R15*1), Y0; \
	VPMULHW      scale, Y0, Y0; \
	VPMADDWD     Y0, sum, sum

#define AS_IT_IS(i, sum)
#define CENTRED_Y(i, sum) VPBROADCASTD (kquantInput_centre+i/4)(AX)(R10*1), Y0; VPADDW Y0, sum, sum

// TOKENS_Y runs every token over two runs that lie that many weights apart.
#define TOKENS_Y(apart, centre) \
	TOKENS(token, (DX)(DI*1)); \
	SIXTEEN_Y(0, Y8, Y9, Y10, Y11, Y2); centre(0, Y2); \
	SIXTEEN_Y(apart, Y12, Y13, Y14, Y15, Y3); centre(apart, Y3); \
	WIDEN_Y(0, Y6, Y2); \
	WIDEN_Y(apart/32, Y7, Y3); \
	VPADDD  (R14), Y2, Y2; \
	VPADDD  Y3, Y2, Y2; \
	VMOVDQA Y2, (R14); \
	NEXT_TOKEN(token)

// NEXT_WEIGHTS moves DI on by 16, and past the weights that were in the high nibbles.
#define NEXT_WEIGHTS(apart) \
	ADDL $16, DI; \
	MOVL DI, AX; \
	ANDL $apart, AX; \
	ADDL AX, DI; \
	CMPL DI, $256; \
	JNE  weights

// GROUPS_Y is the loop over the weights of a Q4_K or Q5_K block.
#define GROUPS_Y(offset, size, unpack) \
	XORL    DI, DI; \
weights: \
	MOVL    DI, R10; \
	ANDL    $16, R10; \
	LEAQ    (R12)(R10*8), R10; \
	WEIGHTS_Y(offset, size, unpack); \
	MOVL    DI, AX; \
	ANDL    $-32, AX; \
	VMOVDQA SCALES(R12)(AX*2), Y6; \
	VMOVDQA (SCALES+64)(R12)(AX*2), Y7; \
	TOKENS_Y(32, AS_IT_IS); \
	NEXT_WEIGHTS(32); \
	FORWARD_Y(offset)

#define LESS_MINS_Y \
	MIN_PAIR(0, MINS(R12), Y0); MIN_PAIR(1, (MINS+64)(R12), Y1); VPADDD Y1, Y0, Y0; \
	MIN_PAIR(2, (MINS+128)(R12), Y1); MIN_PAIR(3, (MINS+192)(R12), Y2); VPADDD Y2, Y1, Y1; \
	VPADDD    Y1, Y0, Y0; \
	VCVTDQ2PS Y0, Y0; \
	VMULPS    kquantStrip_minScale(R12), Y0, Y0; \
	VSUBPS    Y0, Y3, Y3

#define BEGIN_Y(mask) \
	STRIP_BEGIN; \
	VMOVDQU nibble<>(SB), Y4; \
	VMOVDQU mask<>(SB), Y5; \
	MOVQ    $0, half-8(SP); \
	CLEAR_TOTALS(Y0); \
rows: \
	LEAQ    (SI)(BX*1), R11; \
	JMP     test; \
block:

// END_Y is TERMS for eight rows, and closes the loops over blocks and rows.
#define END_Y(mins) \
	MOVQ         sums_base+0(FP), DI; \
	ADDQ         half-8(SP), DI; \
	VPXOR        Y8, Y8, Y8; \
	TOKENS(term, (DX)); \
	VCVTDQ2PS    (R14), Y3; \
	VMOVDQA      Y8, (R14); \
	VMULPS       kquantStrip_scale(R12), Y3, Y3; \
	mins; \
	VBROADCASTSS kquantInput_scale(AX), Y0; \
	VMULPS       Y0, Y3, Y3; \
	VADDPS       (DI), Y3, Y3; \
	VMOVUPS      Y3, (DI); \
	ADDQ         $64, DI; \
	NEXT_TOKEN(term); \
	MOVQ         AX, DX; \
test: \
	CMPQ         SI, R11; \
	JNE          block; \
	MOVQ         x_base+48(FP), DX; \
	LEAQ         (R9)(R8*1), SI; \
	LEAQ         (SI)(BX*4), R9; \
	XORQ         $32, half-8(SP); \
	JNZ          rows; \
	VZEROUPPER; \
	RET

TEXT ·stripQ4KAVX2(SB), NOSPLIT, $8-80
	BEGIN_Y(nibble)
	FACTORS_Y
	GROUPS_Y(16, 144, FOURS_Y)
	END_Y(LESS_MINS_Y)

TEXT ·stripQ5KAVX2(SB), NOSPLIT, $8-80
	BEGIN_Y(bit4)
	FACTORS_Y
	HIGH_BITS_Y(16, 0); HIGH_BITS_Y(32, 1)
	GROUPS_Y(48, 176, FIVES_Y)
	END_Y(LESS_MINS_Y)

TEXT ·stripQ6KAVX2(SB), NOSPLIT, $8-80
	BEGIN_Y(bits45)
	HIGH_BITS_Y(128, 0); HIGH_BITS_Y(144, 1); HIGH_BITS_Y(160, 2); HIGH_BITS_Y(176, 3)
	WORDS_Y(192)
	FOUR_SCALES_Y(Y8, 0); FOUR_SCALES_Y(Y9, 4); FOUR_SCALES_Y(Y10, 8); FOUR_SCALES_Y(Y11, 12)
	WORDS_Y(194)
	HALVES_Y(Y11, kquantStrip_minScale, kquantStrip_scale)
	XORL DI, DI

weights:
	MOVL    DI, R10
	MOVL    DI, AX
	ANDL    $16, R10
	ANDL    $128, AX
	LEAQ    (R12)(R10*8), R10
	LEAQ    (R10)(AX*2), R10
	WEIGHTS_Y(0, 210, SIXES_Y)
	VMOVDQA SCALES(R12)(DI*4), Y6
	VMOVDQA (SCALES+256)(R12)(DI*4), Y7
	CENTRE_DISTANCE(R10)
	TOKENS_Y(64, CENTRED_Y)
	NEXT_WEIGHTS(64)
	FORWARD_Y(210-128)
	END_Y(NO_MINS)
