// Macros shared by the AVX2 kernels.

// VECTOR defines a 32-byte constant from its four quadwords.
#define VECTOR(name, a, b, c, d) \
	DATA name<>+0(SB)/8, $a; \
	DATA name<>+8(SB)/8, $b; \
	DATA name<>+16(SB)/8, $c; \
	DATA name<>+24(SB)/8, $d; \
	GLOBL name<>(SB), RODATA|NOPTR, $32

#define LANES(name, a, b) VECTOR(name, a, b, a, b)
#define REPEAT(name, a) VECTOR(name, a, a, a, a)

// ACROSS leaves in every float of y the result of op over all eight.
#define ACROSS(op, y, spare) \
	VPERM2F128 $1, y, y, spare; \
	op         spare, y, y; \
	VPSHUFD    $0x4e, y, spare; \
	op         spare, y, y; \
	VPSHUFD    $0xb1, y, spare; \
	op         spare, y, y

#define ZERO3(a, b, c) VPXOR a, a, a; VPXOR b, b, b; VPXOR c, c, c

// TOTALS leaves the sums of four vectors of floats in X15.
#define TOTALS(a, b, c, d) \
	VHADDPS      b, a, a; \
	VHADDPS      d, c, c; \
	VHADDPS      c, a, Y15; \
	VEXTRACTF128 $1, Y15, X14; \
	VADDPS       X14, X15, X15
