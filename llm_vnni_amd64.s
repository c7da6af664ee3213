// The strip kernels for VNNI, which adds four products straight into 32 bits.
//
// A K-quant's row has two neighbouring lanes here, so that one load of eight activations serves two registers,
// and a lane's sum fits 16 bits. Packing the two registers gives each row a pair of sums, and one more
// instruction scales and adds them. Its factor, a scale times the token's step, comes from a table.

#include "textflag.h"
#include "go_asm.h"
#include "llm_amd64.h"
#include "llm_strip_amd64.h"

// ARRANGE leaves the first 8 bytes of every row in a and b, and the next 8 in c and d.
#define ARRANGE(half, a, b, c, d) \
	QUARTERS(half, Z0, Z1, Z2, Z3); \
	VPUNPCKLQDQ Z1, Z0, a; \
	VPUNPCKLQDQ Z3, Z2, b; \
	VPUNPCKHQDQ Z1, Z0, c; \
	VPUNPCKHQDQ Z3, Z2, d

#define STEPPED(step, slot) (kquantStrip_stepped+256*(step)+64*(slot))(R12)
#define MULTIPLE(step, slot) VPADDW Z0, Z1, Z1; VMOVDQA32 Z1, STEPPED(step, slot)

#define TABLE(slot, scale) \
	VPSRAW    $8, scale, Z0; \
	VMOVDQA32 Z0, Z1; \
	VMOVDQA32 Z0, STEPPED(1, slot); \
	MULTIPLE(2, slot); MULTIPLE(3, slot); MULTIPLE(4, slot); MULTIPLE(5, slot); \
	MULTIPLE(6, slot); MULTIPLE(7, slot); MULTIPLE(8, slot)

// EACH_TOKEN runs a macro over the tokens from AX and R14 on, several at a time and then singly.
// Each addition waits for the one before it, so one token alone would leave the multipliers idle.
#define EACH_TOKEN(products, size, count, several, one) \
	SUBQ $((count-1)*64), CX; \
	JMP  testMany; \
many: \
	products(several); \
	ADDQ $(count*size), AX; \
	ADDQ $(count*64), R14; \
testMany: \
	CMPQ R14, CX; \
	JLT  many; \
	ADDQ $((count-1)*64), CX; \
	JMP  testSingle; \
single: \
	products(one); \
	ADDQ $size, AX; \
	ADDQ $64, R14; \
testSingle: \
	CMPQ R14, CX; \
	JLT  single

// A token has two pairs of sums, a and b or c and d, and a total.
#define ALONE(do, i, v, w) do(0, Z8, Z9, Z10, Z11, Z3, i, v, w)
#define TOGETHER(do, i, v, w) ALONE(do, i, v, w); do(1, Z12, Z13, Z14, Z15, Z1, i, v, w)

#define ALL_TOKENS(products) \
	MOVQ SI, row-8(SP); \
	LEAQ (DX)(DI*1), AX; \
	LEAQ TOTALS_AT(R12), R14; \
	EACH_TOKEN(products, kquantInput__size, 2, TOGETHER, ALONE); \
	MOVQ row-8(SP), SI

#define INPUT(t, field) (t*kquantInput__size+field)(AX)
#define FROM_ZERO(a, b) VPXORD a, a, a; VPXORD b, b, b
#define EIGHT(at, v, w, a, b) VPBROADCASTQ at, Z2; VPDPBUSD Z2, v, a; VPDPBUSD Z2, w, b

// The steps for a token follow. i is a distance from its current values.

#define LOAD_TOTAL(t, a, b, c, d, total, i, v, w) VMOVDQA32 (64*t)(R14), total
#define STORE_TOTAL(t, a, b, c, d, total, i, v, w) VMOVDQA32 total, (64*t)(R14)
#define CLEAR(t, a, b, c, d, total, i, v, w) FROM_ZERO(a, b); FROM_ZERO(c, d)
#define FIRST(t, a, b, c, d, total, i, v, w) EIGHT(INPUT(t, i), v, w, a, b)
#define SECOND(t, a, b, c, d, total, i, v, w) EIGHT(INPUT(t, i), v, w, c, d)

// The step, which is stored times 256, picks a row of the table.
#define SCALE(t, i, slot, a, b, total) \
	MOVWLZX   INPUT(t, kquantInput_stepPairs+(i)/8)(R15*1), SI; \
	VPACKSSDW b, a, a; \
	VPDPWSSD  STEPPED(0, slot)(SI*1), a, total

#define SCALE_FIRST(t, a, b, c, d, total, i, slot, w) SCALE(t, i, slot, a, b, total)
#define SCALE_SECOND(t, a, b, c, d, total, i, slot, w) SCALE(t, i, slot, c, d, total)

#define MIN_PAIR(i, mins) VPDPWSSD.BCST (kquantInput_sums32+4*i)(AX), mins, Z0
#define SUM_MINS VPXOR X0, X0, X0; MIN_PAIR(0, Z17); MIN_PAIR(1, Z18); MIN_PAIR(2, Z19); MIN_PAIR(3, Z20)

#define TWO_TABLES TABLE(0, SCALES(R12)(DI*2)); TABLE(1, (SCALES+64)(R12)(DI*2))

// Sixteen products of 4 bits by 8 fit 16 bits.
#define FOUR_BITS(each) \
	each(LOAD_TOTAL, 0, 0, 0); each(CLEAR, 0, 0, 0); \
	each(FIRST, 0, Z16, Z17); each(SECOND, 32, Z24, Z25); \
	each(FIRST, 8, Z18, Z19); each(SECOND, 40, Z26, Z27); \
	each(FIRST, 16, Z20, Z21); each(SECOND, 48, Z28, Z29); \
	each(FIRST, 24, Z22, Z23); each(SECOND, 56, Z30, Z31); \
	each(SCALE_FIRST, 0, 0, 0); each(SCALE_SECOND, 32, 1, 0); \
	each(STORE_TOTAL, 0, 0, 0)

#define FOUR_BIT_PRODUCTS TWO_TABLES; ALL_TOKENS(FOUR_BITS)

TEXT ·stripQ4KVNNI(SB), NOSPLIT, $8-80
	STRIP_Q4K(FOUR_BIT_PRODUCTS)

// Wider weights are scaled every 16. The second 32 lie that far apart from the first.
#define WIDE_BITS(each, begin, apart, second, third, fourth) \
	each(LOAD_TOTAL, 0, 0, 0); each(begin, 0, 0, 0); \
	each(FIRST, 0, Z16, Z17); each(SECOND, 16, Z20, Z21); \
	each(FIRST, 8, Z18, Z19); each(SECOND, 24, Z22, Z23); \
	each(SCALE_FIRST, 0, 0, 0); each(SCALE_SECOND, 0, second, 0); \
	each(begin, apart, 0, 0); \
	each(FIRST, apart, Z24, Z25); each(SECOND, apart+16, Z28, Z29); \
	each(FIRST, apart+8, Z26, Z27); each(SECOND, apart+24, Z30, Z31); \
	each(SCALE_FIRST, apart, third, 0); each(SCALE_SECOND, apart, fourth, 0); \
	each(STORE_TOTAL, 0, 0, 0)

#define FIVE_BITS(each) WIDE_BITS(each, CLEAR, 32, 0, 1, 1)
#define FIVE_BIT_PRODUCTS TWO_TABLES; ALL_TOKENS(FIVE_BITS)

TEXT ·stripQ5KVNNI(SB), NOSPLIT, $8-80
	STRIP_Q5K(FIVE_BIT_PRODUCTS)

// Eight products of 6 bits fit only once centred. R13 is the distance from a token's current values to their centres.
#define FROM_CENTRE(t, i, to) VPBROADCASTQ INPUT(t, kquantInput_wordCentre+(i)/2)(R13*1), to

#define CENTRE(t, a, b, c, d, total, i, v, w) \
	FROM_CENTRE(t, i, a); VMOVDQA32 a, b; FROM_CENTRE(t, i+16, c); VMOVDQA32 c, d

#define SIX_BITS(each) WIDE_BITS(each, CENTRE, 64, 1, 2, 3)

#define SIX_BIT_PRODUCTS \
	TABLE(0, SCALES(R12)(DI*4)); TABLE(1, (SCALES+64)(R12)(DI*4)); \
	TABLE(2, (SCALES+256)(R12)(DI*4)); TABLE(3, (SCALES+320)(R12)(DI*4)); \
	MOVQ R13, ahead-16(SP); \
	MOVQ DI, R13; \
	SHRQ $1, R13; \
	SUBQ DI, R13; \
	ALL_TOKENS(SIX_BITS); \
	MOVQ ahead-16(SP), R13

TEXT ·stripQ6KVNNI(SB), NOSPLIT, $16-80
	STRIP_Q6K(SIX_BIT_PRODUCTS)

REPEAT(thirtyTwos, 0x2020202020202020)

// WORD_CENTRES does 128 values. Each quadword of Z0 and Z1 then has the sums of two words.
#define WORD_CENTRES(i) \
	FROM_ZERO(Z0, Z1); \
	VPDPBUSD    (i)(DI), Z4, Z0; \
	VPDPBUSD    (i+64)(DI), Z4, Z1; \
	VPUNPCKLQDQ Z1, Z0, Z2; \
	VPUNPCKHQDQ Z1, Z0, Z3; \
	VPSUBD      Z2, Z5, Z2; \
	VPSUBD      Z3, Z2, Z2; \
	VPERMQ      Z2, Z6, Z2; \
	VMOVDQU32   Z2, (kquantInput_wordCentre+i/2)(DI)

TEXT ·kquantCentreVNNI(SB), NOSPLIT, $0-8
	MOVQ         dst+0(FP), DI
	VPBROADCASTD thirtyTwos<>(SB), Z4
	VPXORD       Z5, Z5, Z5
	MOVQ         $0x0705030106040200, AX
	VMOVQ        AX, X6
	VPMOVZXBQ    X6, Z6
	WORD_CENTRES(0)
	WORD_CENTRES(128)
	VZEROUPPER
	RET
