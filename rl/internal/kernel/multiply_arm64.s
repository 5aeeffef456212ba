//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// The routine computes a column strip four rows at a time. tileLoop iterates over the groups of four rows, and depthLoop
// accumulates one group in V0 to V15. The general-purpose registers are:
//
//	R0       the columnStrip
//	R1       the first of the next four rows of A
//	R10-R13  the current element of each of the four rows of A
//	R2       the current row of B
//	R3       the current row of C
//	R4       the current row of the mask, or 0 if there is no mask
//	R5       the row stride of A
//	R6       the depth stride of A
//	R7       the row stride of B
//	R8       the row stride of C and of the mask
//	R9       the remaining rows
//	R14      the remaining depth

#define ZERO4(a, b, c, d) \
	VEOR a.B16, a.B16, a.B16; \
	VEOR b.B16, b.B16, b.B16; \
	VEOR c.B16, c.B16, c.B16; \
	VEOR d.B16, d.B16, d.B16

// ACCUMULATE16 adds the element of A at address, multiplied by the row of B in V16 to V19, to a, b, c and d. It then advances
// address by the depth stride.
#define ACCUMULATE16(address, a, b, c, d) \
	VLD1R (address), [V20.S4]; \
	ADD   R6, address; \
	VFMLA V16.S4, V20.S4, a.S4; \
	VFMLA V17.S4, V20.S4, b.S4; \
	VFMLA V18.S4, V20.S4, c.S4; \
	VFMLA V19.S4, V20.S4, d.S4

// RELU_REGISTER zeroes the lanes of a whose sign bit is set. V21 must be zero, and V22 must contain the sign bits.
#define RELU_REGISTER(a) \
	VAND  V22.B16, a.B16, V20.B16; \
	VCMEQ V21.S4, V20.S4, V20.S4; \
	VAND  V20.B16, a.B16, a.B16

#define RELU4(a, b, c, d) \
	RELU_REGISTER(a); \
	RELU_REGISTER(b); \
	RELU_REGISTER(c); \
	RELU_REGISTER(d)

// MASK_REGISTER zeroes the lanes of a where mask is zero.
#define MASK_REGISTER(mask, a) \
	VCMTST mask.S4, mask.S4, V20.S4; \
	VAND   V20.B16, a.B16, a.B16

// MASK16 applies one row of the mask and advances to the next.
#define MASK16(a, b, c, d) \
	VLD1 (R4), [V16.S4, V17.S4, V18.S4, V19.S4]; \
	ADD  R8, R4; \
	MASK_REGISTER(V16, a); \
	MASK_REGISTER(V17, b); \
	MASK_REGISTER(V18, c); \
	MASK_REGISTER(V19, d)

// STORE16 writes one row of C and advances to the next.
#define STORE16(a, b, c, d) \
	VST1 [a.S4, b.S4, c.S4, d.S4], (R3); \
	ADD  R8, R3

// func multiplyStrip16NEON(strip *columnStrip)
TEXT ·multiplyStrip16NEON(SB), NOSPLIT, $0-8
	MOVD strip+0(FP), R0
	MOVD columnStrip_a(R0), R1
	MOVD columnStrip_c(R0), R3
	MOVD columnStrip_mask(R0), R4
	MOVD columnStrip_aRowStrideBytes(R0), R5
	MOVD columnStrip_aDepthStrideBytes(R0), R6
	MOVD columnStrip_bRowStrideBytes(R0), R7
	MOVD columnStrip_cRowStrideBytes(R0), R8
	MOVD columnStrip_rowCount(R0), R9
	VEOR V21.B16, V21.B16, V21.B16
	MOVD $0x80000000, R14
	VDUP R14, V22.S4 // the sign bit of each lane

tileLoop:
	MOVD columnStrip_b(R0), R2
	MOVD columnStrip_depth(R0), R14
	MOVD R1, R10
	ADD  R5, R10, R11
	ADD  R5, R11, R12
	ADD  R5, R12, R13
	ADD  R5, R13, R1
	ZERO4(V0, V1, V2, V3)
	ZERO4(V4, V5, V6, V7)
	ZERO4(V8, V9, V10, V11)
	ZERO4(V12, V13, V14, V15)

depthLoop:
	VLD1 (R2), [V16.S4, V17.S4, V18.S4, V19.S4]
	ADD  R7, R2
	ACCUMULATE16(R10, V0, V1, V2, V3)
	ACCUMULATE16(R11, V4, V5, V6, V7)
	ACCUMULATE16(R12, V8, V9, V10, V11)
	ACCUMULATE16(R13, V12, V13, V14, V15)
	SUBS $1, R14
	BNE  depthLoop

	MOVBU columnStrip_applyReLU(R0), R14
	CBZ   R14, applyMask
	RELU4(V0, V1, V2, V3)
	RELU4(V4, V5, V6, V7)
	RELU4(V8, V9, V10, V11)
	RELU4(V12, V13, V14, V15)

applyMask:
	CBZ R4, storeTile
	MASK16(V0, V1, V2, V3)
	MASK16(V4, V5, V6, V7)
	MASK16(V8, V9, V10, V11)
	MASK16(V12, V13, V14, V15)

storeTile:
	STORE16(V0, V1, V2, V3)
	STORE16(V4, V5, V6, V7)
	STORE16(V8, V9, V10, V11)
	STORE16(V12, V13, V14, V15)
	SUBS $4, R9
	BNE  tileLoop
	RET
