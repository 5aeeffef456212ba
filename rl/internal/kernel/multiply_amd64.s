//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// Both routines compute a column strip four rows at a time. tileLoop iterates over the groups of four rows, and depthLoop
// accumulates one group in vector registers. The general-purpose registers are:
//
//	DI   the columnStrip
//	SI   the first of the four rows of A
//	AX   the current element of that row
//	BX   the current row of B
//	DX   the current row of C
//	R12  the current row of the mask, or 0 if there is no mask
//	R8   the row stride of A
//	R9   three times the row stride of A
//	R10  the depth stride of A
//	R11  the row stride of B
//	CX   the remaining depth
//	R13  the remaining rows

// LOAD_STRIP loads the registers above, except those of depthLoop, from the columnStrip in DI.
#define LOAD_STRIP \
	MOVQ columnStrip_a(DI), SI; \
	MOVQ columnStrip_c(DI), DX; \
	MOVQ columnStrip_mask(DI), R12; \
	MOVQ columnStrip_aRowStrideBytes(DI), R8; \
	LEAQ (R8)(R8*2), R9; \
	MOVQ columnStrip_aDepthStrideBytes(DI), R10; \
	MOVQ columnStrip_bRowStrideBytes(DI), R11; \
	MOVQ columnStrip_rowCount(DI), R13

// INIT_DEPTH_LOOP resets AX, BX and CX for the next four rows.
#define INIT_DEPTH_LOOP \
	MOVQ SI, AX; \
	MOVQ columnStrip_b(DI), BX; \
	MOVQ columnStrip_depth(DI), CX

#define ZERO4(a, b, c, d) \
	VPXOR a, a, a; \
	VPXOR b, b, b; \
	VPXOR c, c, c; \
	VPXOR d, d, d

// ACCUMULATE16 adds the element of A at address, multiplied by the row of B in Y8 and Y9, to a and b.
#define ACCUMULATE16(address, a, b) \
	VBROADCASTSS address, Y10; \
	VFMADD231PS  Y8, Y10, a; \
	VFMADD231PS  Y9, Y10, b

// RELU4 zeroes the negative lanes of four registers. It compares integers: a float with the sign bit set is a negative int32.
#define RELU4(zero, a, b, c, d) \
	VPMAXSD zero, a, a; \
	VPMAXSD zero, b, b; \
	VPMAXSD zero, c, c; \
	VPMAXSD zero, d, d

// MASK16 zeroes the lanes of a and b where the mask is zero, and advances the mask by one row. Y11 must be zero.
#define MASK16(a, b) \
	VPCMPEQD (R12), Y11, Y8; \
	VPCMPEQD 32(R12), Y11, Y9; \
	VPANDN   a, Y8, a; \
	VPANDN   b, Y9, b; \
	ADDQ     columnStrip_cRowStrideBytes(DI), R12

// STORE16 writes one row of C and advances to the next.
#define STORE16(a, b) \
	VMOVUPS a, (DX); \
	VMOVUPS b, 32(DX); \
	ADDQ    columnStrip_cRowStrideBytes(DI), DX

// func multiplyStrip16AVX2(strip *columnStrip)
TEXT ·multiplyStrip16AVX2(SB), NOSPLIT, $0-8
	MOVQ  strip+0(FP), DI
	LOAD_STRIP
	VPXOR Y11, Y11, Y11

tileLoop:
	INIT_DEPTH_LOOP
	ZERO4(Y0, Y1, Y2, Y3)
	ZERO4(Y4, Y5, Y6, Y7)
	PCALIGN $32

depthLoop:
	VMOVUPS (BX), Y8
	VMOVUPS 32(BX), Y9
	ACCUMULATE16((AX), Y0, Y1)
	ACCUMULATE16((AX)(R8*1), Y2, Y3)
	ACCUMULATE16((AX)(R8*2), Y4, Y5)
	ACCUMULATE16((AX)(R9*1), Y6, Y7)
	ADDQ    R10, AX
	ADDQ    R11, BX
	DECQ    CX
	JNZ     depthLoop

	CMPB columnStrip_applyReLU(DI), $0
	JEQ  applyMask
	RELU4(Y11, Y0, Y1, Y2, Y3)
	RELU4(Y11, Y4, Y5, Y6, Y7)

applyMask:
	TESTQ R12, R12
	JZ    storeTile
	MASK16(Y0, Y1)
	MASK16(Y2, Y3)
	MASK16(Y4, Y5)
	MASK16(Y6, Y7)

storeTile:
	STORE16(Y0, Y1)
	STORE16(Y2, Y3)
	STORE16(Y4, Y5)
	STORE16(Y6, Y7)
	LEAQ (SI)(R8*4), SI
	SUBQ $4, R13
	JNZ  tileLoop
	VZEROUPPER
	RET

// ACCUMULATE64 adds the element of A at address, multiplied by the row of B in Z16 to Z19, to a, b, c and d.
#define ACCUMULATE64(address, a, b, c, d) \
	VBROADCASTSS address, Z20; \
	VFMADD231PS  Z16, Z20, a; \
	VFMADD231PS  Z17, Z20, b; \
	VFMADD231PS  Z18, Z20, c; \
	VFMADD231PS  Z19, Z20, d

// MASK_REGISTER zeroes the lanes of a where the mask at offset is zero. Z21 must be zero. Predicate 4 is "not equal".
#define MASK_REGISTER(offset, a) \
	VPCMPD      $4, offset(R12), Z21, K1; \
	VMOVDQA32.Z a, K1, a

// MASK64 applies one row of the mask and advances to the next.
#define MASK64(a, b, c, d) \
	MASK_REGISTER(0, a); \
	MASK_REGISTER(64, b); \
	MASK_REGISTER(128, c); \
	MASK_REGISTER(192, d); \
	ADDQ columnStrip_cRowStrideBytes(DI), R12

// STORE64 writes one row of C and advances to the next.
#define STORE64(a, b, c, d) \
	VMOVUPS a, (DX); \
	VMOVUPS b, 64(DX); \
	VMOVUPS c, 128(DX); \
	VMOVUPS d, 192(DX); \
	ADDQ    columnStrip_cRowStrideBytes(DI), DX

// func multiplyStrip64AVX512(strip *columnStrip)
TEXT ·multiplyStrip64AVX512(SB), NOSPLIT, $0-8
	MOVQ   strip+0(FP), DI
	LOAD_STRIP
	VPXORD Z21, Z21, Z21

tileLoop:
	INIT_DEPTH_LOOP

	// Writing a Y register clears the upper half of its Z register.
	ZERO4(Y0, Y1, Y2, Y3)
	ZERO4(Y4, Y5, Y6, Y7)
	ZERO4(Y8, Y9, Y10, Y11)
	ZERO4(Y12, Y13, Y14, Y15)
	PCALIGN $32

depthLoop:
	VMOVUPS (BX), Z16
	VMOVUPS 64(BX), Z17
	VMOVUPS 128(BX), Z18
	VMOVUPS 192(BX), Z19
	ACCUMULATE64((AX), Z0, Z1, Z2, Z3)
	ACCUMULATE64((AX)(R8*1), Z4, Z5, Z6, Z7)
	ACCUMULATE64((AX)(R8*2), Z8, Z9, Z10, Z11)
	ACCUMULATE64((AX)(R9*1), Z12, Z13, Z14, Z15)
	ADDQ    R10, AX
	ADDQ    R11, BX
	DECQ    CX
	JNZ     depthLoop

	CMPB columnStrip_applyReLU(DI), $0
	JEQ  applyMask
	RELU4(Z21, Z0, Z1, Z2, Z3)
	RELU4(Z21, Z4, Z5, Z6, Z7)
	RELU4(Z21, Z8, Z9, Z10, Z11)
	RELU4(Z21, Z12, Z13, Z14, Z15)

applyMask:
	TESTQ R12, R12
	JZ    storeTile
	MASK64(Z0, Z1, Z2, Z3)
	MASK64(Z4, Z5, Z6, Z7)
	MASK64(Z8, Z9, Z10, Z11)
	MASK64(Z12, Z13, Z14, Z15)

storeTile:
	STORE64(Z0, Z1, Z2, Z3)
	STORE64(Z4, Z5, Z6, Z7)
	STORE64(Z8, Z9, Z10, Z11)
	STORE64(Z12, Z13, Z14, Z15)
	LEAQ (SI)(R8*4), SI
	SUBQ $4, R13
	JNZ  tileLoop
	VZEROUPPER
	RET
