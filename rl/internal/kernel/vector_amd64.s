//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// LOAD_ROW_PAIR loads four values at upper into the low half x of register y, and four values at lower into its high half.
// It multiplies them by the scale in Y8. lower is four rows below upper.
#define LOAD_ROW_PAIR(upper, lower, x, y) \
	VMOVUPS     upper, x; \
	VINSERTF128 $1, lower, y, y; \
	VMULPS      Y8, y, y

// func transpose8RowsAVX2(dst, src *float32, rowCount, columnCount int, scale float32)
TEXT ·transpose8RowsAVX2(SB), NOSPLIT, $0-36
	MOVQ         dst+0(FP), DI
	MOVQ         src+8(FP), SI
	MOVQ         rowCount+16(FP), R10
	MOVQ         columnCount+24(FP), CX
	VBROADCASTSS scale+32(FP), Y8
	LEAQ         (CX*4), R8 // the row stride of src in bytes
	LEAQ         (R8)(R8*2), R9
	LEAQ         (SI)(R8*4), BX // the fifth row of src
	SHLQ         $2, R10 // the row stride of dst in bytes
	LEAQ         (R10)(R10*2), R11

loop:
	LOAD_ROW_PAIR((SI), (BX), X0, Y0)
	LOAD_ROW_PAIR((SI)(R8*1), (BX)(R8*1), X1, Y1)
	LOAD_ROW_PAIR((SI)(R8*2), (BX)(R8*2), X2, Y2)
	LOAD_ROW_PAIR((SI)(R9*1), (BX)(R9*1), X3, Y3)
	VUNPCKLPS Y1, Y0, Y4
	VUNPCKHPS Y1, Y0, Y5
	VUNPCKLPS Y3, Y2, Y6
	VUNPCKHPS Y3, Y2, Y7
	VUNPCKLPD Y6, Y4, Y0
	VUNPCKHPD Y6, Y4, Y1
	VUNPCKLPD Y7, Y5, Y2
	VUNPCKHPD Y7, Y5, Y3
	VMOVUPS   Y0, (DI)
	VMOVUPS   Y1, (DI)(R10*1)
	VMOVUPS   Y2, (DI)(R10*2)
	VMOVUPS   Y3, (DI)(R11*1)
	LEAQ      (DI)(R10*4), DI
	ADDQ      $16, SI
	ADDQ      $16, BX
	SUBQ      $4, CX
	JNZ       loop
	VZEROUPPER
	RET

// func applyDropoutAVX2(values []float32, randomWords []uint64, threshold uint32, scale float32)
TEXT ·applyDropoutAVX2(SB), NOSPLIT, $0-56
	MOVQ         values_base+0(FP), DI
	MOVQ         values_len+8(FP), CX
	MOVQ         randomWords_base+24(FP), SI
	MOVL         threshold+48(FP), AX
	VMOVD        AX, X2
	VPBROADCASTD X2, Y2
	VBROADCASTSS scale+52(FP), Y3

loop:
	VPMOVZXWD (SI), Y0
	VPCMPGTD  Y0, Y2, Y0 // all bits set in the lanes to drop
	VMULPS    (DI), Y3, Y1
	VPANDN    Y1, Y0, Y1
	VMOVUPS   Y1, (DI)
	ADDQ      $16, SI
	ADDQ      $32, DI
	SUBQ      $8, CX
	JNZ       loop
	VZEROUPPER
	RET

// ADD_SQUARES adds the squares of the eight values at offset to sum.
#define ADD_SQUARES(offset, sum) \
	VMOVUPS offset(SI), Y4; \
	VMULPS  Y4, Y4, Y4; \
	VADDPS  Y4, sum, sum

// func sumSquaresAVX2(values []float32, partialSums *[partialSumCount]float32)
TEXT ·sumSquaresAVX2(SB), NOSPLIT, $0-32
	MOVQ    values_base+0(FP), SI
	MOVQ    values_len+8(FP), CX
	MOVQ    partialSums+24(FP), DI
	VMOVUPS (DI), Y0
	VMOVUPS 32(DI), Y1
	VMOVUPS 64(DI), Y2
	VMOVUPS 96(DI), Y3

loop:
	ADD_SQUARES(0, Y0)
	ADD_SQUARES(32, Y1)
	ADD_SQUARES(64, Y2)
	ADD_SQUARES(96, Y3)
	ADDQ    $128, SI
	SUBQ    $const_partialSumCount, CX
	JNZ     loop
	VMOVUPS Y0, (DI)
	VMOVUPS Y1, 32(DI)
	VMOVUPS Y2, 64(DI)
	VMOVUPS Y3, 96(DI)
	VZEROUPPER
	RET

// FLUSH_TO_ZERO zeroes the lanes of moment whose magnitude is less than MinMoment, which is in Y13. Predicate 1 is "less than".
#define FLUSH_TO_ZERO(moment) \
	VANDPS  Y14, moment, Y4; \
	VCMPPS  $1, Y13, Y4, Y4; \
	VANDNPS moment, Y4, moment

// func applyAdamAVX2(weights, gradient, firstMoments, secondMoments []float32, params *AdamParams)
TEXT ·applyAdamAVX2(SB), NOSPLIT, $0-104
	MOVQ         weights_base+0(FP), DI
	MOVQ         weights_len+8(FP), CX
	MOVQ         gradient_base+24(FP), SI
	MOVQ         firstMoments_base+48(FP), R8
	MOVQ         secondMoments_base+72(FP), R9
	MOVQ         params+96(FP), AX
	VBROADCASTSS AdamParams_GradientScale(AX), Y5
	VBROADCASTSS AdamParams_WeightDecay(AX), Y6
	VBROADCASTSS AdamParams_Beta1(AX), Y7
	VBROADCASTSS AdamParams_OneMinusBeta1(AX), Y8
	VBROADCASTSS AdamParams_Beta2(AX), Y9
	VBROADCASTSS AdamParams_OneMinusBeta2(AX), Y10
	VBROADCASTSS AdamParams_StepSize(AX), Y11
	VBROADCASTSS AdamParams_Epsilon(AX), Y12
	VBROADCASTSS AdamParams_MinMoment(AX), Y13
	VPCMPEQD     Y14, Y14, Y14
	VPSRLD       $1, Y14, Y14 // all bits except the sign bit
	XORQ         BX, BX

loop:
	VMOVUPS (DI)(BX*4), Y0
	VMULPS  (SI)(BX*4), Y5, Y1
	VMULPS  Y0, Y6, Y4
	VADDPS  Y4, Y1, Y1         // the effective gradient

	VMULPS  (R8)(BX*4), Y7, Y2
	VMULPS  Y1, Y8, Y4
	VADDPS  Y4, Y2, Y2
	FLUSH_TO_ZERO(Y2)
	VMOVUPS Y2, (R8)(BX*4)     // the first moment

	VMULPS  (R9)(BX*4), Y9, Y3
	VMULPS  Y1, Y1, Y1
	VMULPS  Y1, Y10, Y4
	VADDPS  Y4, Y3, Y3
	FLUSH_TO_ZERO(Y3)
	VMOVUPS Y3, (R9)(BX*4)     // the second moment

	VSQRTPS Y3, Y3
	VADDPS  Y12, Y3, Y3
	VMULPS  Y11, Y2, Y2
	VDIVPS  Y3, Y2, Y2
	VSUBPS  Y2, Y0, Y0
	VMOVUPS Y0, (DI)(BX*4)
	ADDQ    $8, BX
	CMPQ    BX, CX
	JLT     loop
	VZEROUPPER
	RET
