//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// ADDRESS turns the row address in AX into a pointer into the pages at R8.
#define ADDRESS \
	MOVL AX, DX \
	SHRL $const_pageShift, DX \
	ANDL $((1<<const_pageShift)-1), AX \
	LEAQ (DX)(DX*2), DX \
	SHLQ $4, AX \
	ADDQ (R8)(DX*8), AX

// EACH runs BODY for each row from R9 up to R10.
#define EACH(loop, test, BODY) \
	MOVQ R9, SI \
	JMP  test \
loop: \
	MOVL scaledRow_address(SI), AX \
	ADDRESS \
	BODY \
	ADDQ $scaledRow__size, SI \
test: \
	CMPQ SI, R10 \
	JB   loop

// The product is rounded before it is added, as in the Go twin.
#define ADD(offset, value, product, sum) \
	VMULPS offset(AX)(BX*1), value, product \
	VADDPS product, sum, sum

#define ADD4 VBROADCASTSS scaledRow_value(SI), X4; ADD(0, X4, X5, X0)
#define ADD8 VBROADCASTSS scaledRow_value(SI), Y4; ADD(0, Y4, Y5, Y0)
#define ADD24 ADD8; ADD(32, Y4, Y5, Y1); ADD(64, Y4, Y5, Y2)
#define FETCH PREFETCHT0 (AX)

// func sumRowsAVX2(sums []float32, pages [][]uint32, rows []scaledRow)
TEXT ·sumRowsAVX2(SB), NOSPLIT, $0-72
	MOVQ sums_base+0(FP), DI
	MOVQ sums_len+8(FP), CX
	MOVQ pages_base+24(FP), R8
	MOVQ rows_base+48(FP), R9
	MOVQ rows_len+56(FP), R10
	LEAQ (R9)(R10*8), R10
	XORQ BX, BX                // the byte offset of the columns in hand
	CMPQ CX, $4
	JNE  next
	VXORPS X0, X0, X0
	EACH(loop4, test4, ADD4)
	VMOVUPS X0, (DI)
	RET

next:
	VXORPS Y0, Y0, Y0
	CMPQ   CX, $24
	JB     narrow
	VXORPS Y1, Y1, Y1
	VXORPS Y2, Y2, Y2
	EACH(loop24, test24, ADD24)
	VMOVUPS Y0, (DI)(BX*1)
	VMOVUPS Y1, 32(DI)(BX*1)
	VMOVUPS Y2, 64(DI)(BX*1)
	ADDQ    $96, BX
	SUBQ    $24, CX
	JNZ     next
	VZEROUPPER
	RET

narrow:
	EACH(loop8, test8, ADD8)
	VMOVUPS Y0, (DI)(BX*1)
	ADDQ    $32, BX
	SUBQ    $8, CX
	JNZ     next
	VZEROUPPER
	RET

// func prefetchRows(pages [][]uint32, rows []scaledRow)
TEXT ·prefetchRows(SB), NOSPLIT, $0-48
	MOVQ pages_base+0(FP), R8
	MOVQ rows_base+24(FP), R9
	MOVQ rows_len+32(FP), R10
	LEAQ (R9)(R10*8), R10
	EACH(loop, test, FETCH)
	RET

// func prefetchSlots(slots []slot, mask uint32, features []document.Feature)
TEXT ·prefetchSlots(SB), NOSPLIT, $0-56
	MOVQ slots_base+0(FP), DI
	MOVL mask+24(FP), BX
	MOVQ features_base+32(FP), SI
	MOVQ features_len+40(FP), CX
	LEAQ (SI)(CX*8), CX
	JMP  test

loop:
	MOVL       (SI), AX
	ANDL       BX, AX
	SHLQ       $4, AX
	PREFETCHT0 (DI)(AX*1)
	ADDQ       $8, SI

test:
	CMPQ SI, CX
	JB   loop
	RET

// func prefetchRowsOf(pages [][]uint32, slots []slot, mask uint32, features []document.Feature)
TEXT ·prefetchRowsOf(SB), NOSPLIT, $0-80
	MOVQ pages_base+0(FP), R8
	MOVQ slots_base+24(FP), DI
	MOVL mask+48(FP), BX
	MOVQ features_base+56(FP), SI
	MOVQ features_len+64(FP), CX
	LEAQ (SI)(CX*8), CX
	JMP  test

loop:
	MOVL (SI), AX
	ANDL BX, AX
	ADDQ AX, AX
	MOVL slot_ref(DI)(AX*8), AX
	ADDRESS
	FETCH
	ADDQ $8, SI

test:
	CMPQ SI, CX
	JB   loop
	RET

#define HORNER(coefficient) \
	VMULPS Y1, Y3, Y3 \
	VADDPS coefficient, Y3, Y3

// func exponentialsAVX2(dst, src []float32, scale float32) float64
TEXT ·exponentialsAVX2(SB), NOSPLIT, $0-64
	MOVQ dst_base+0(FP), DI
	MOVQ src_base+24(FP), SI
	MOVQ src_len+32(FP), CX

	// Y4 becomes the largest logit, in every lane.
	VMOVUPS (SI), Y4
	XORQ    BX, BX

largest:
	VMAXPS     (SI)(BX*4), Y4, Y4
	ADDQ       $8, BX
	CMPQ       BX, CX
	JB         largest
	VPERM2F128 $1, Y4, Y4, Y1
	VMAXPS     Y1, Y4, Y4
	VPERMILPS  $0x4E, Y4, Y1
	VMAXPS     Y1, Y4, Y4
	VPERMILPS  $0xB1, Y4, Y1
	VMAXPS     Y1, Y4, Y4

	VBROADCASTSS scale+48(FP), Y5
	VBROADCASTSS ·expTable+0(SB), Y6
	VBROADCASTSS ·expTable+4(SB), Y7
	VBROADCASTSS ·expTable+8(SB), Y8
	VBROADCASTSS ·expTable+12(SB), Y9
	VBROADCASTSS ·expTable+16(SB), Y10
	VBROADCASTSS ·expTable+20(SB), Y11
	VBROADCASTSS ·expTable+24(SB), Y12
	VBROADCASTSS ·expTable+28(SB), Y13
	VBROADCASTSS ·expTable+32(SB), Y14
	VXORPD       Y0, Y0, Y0
	XORQ         BX, BX

loop:
	VMOVUPS (SI)(BX*4), Y1
	VSUBPS  Y4, Y1, Y1
	VMULPS  Y5, Y1, Y1
	VMAXPS  Y6, Y1, Y1
	VADDPS  Y7, Y1, Y2     // rounded
	VSUBPS  Y7, Y2, Y3
	VSUBPS  Y3, Y1, Y1     // the fraction
	VMOVAPS Y8, Y3
	HORNER(Y9)
	HORNER(Y10)
	HORNER(Y11)
	HORNER(Y12)
	HORNER(Y13)
	HORNER(Y14)
	VPSLLD  $23, Y2, Y2
	VPADDD  Y2, Y3, Y3
	VMOVUPS Y3, (DI)(BX*4)

	VCVTPS2PD    X3, Y1
	VADDPD       Y1, Y0, Y0
	VEXTRACTF128 $1, Y3, X3
	VCVTPS2PD    X3, Y1
	VADDPD       Y1, Y0, Y0
	ADDQ         $8, BX
	CMPQ         BX, CX
	JB           loop

	VEXTRACTF128 $1, Y0, X1
	VADDPD       X1, X0, X0
	VHADDPD      X0, X0, X0
	VMOVSD       X0, ret+56(FP)
	VZEROUPPER
	RET

// PLACE sets a register to half the byte offset of the i-th entry's slot.
#define PLACE(i, R) \
	MOVL (8*i)(SI), R \
	ADDQ R, R

// SLOTS loads the slots of the eight entries at SI, from the table at DI, into Y0
// to Y3, and the entries' places and values into Y4 and Y5. All are in laneOf's order.
#define SLOTS \
	PLACE(0, AX); PLACE(1, BX); PLACE(2, DX); PLACE(3, R8)       \
	PLACE(4, R9); PLACE(5, R10); PLACE(6, R11); PLACE(7, R12)    \
	VMOVUPS (DI)(AX*8), X0; VINSERTF128 $1, (DI)(DX*8), Y0, Y0   \
	VMOVUPS (DI)(BX*8), X1; VINSERTF128 $1, (DI)(R8*8), Y1, Y1   \
	VMOVUPS (DI)(R9*8), X2; VINSERTF128 $1, (DI)(R11*8), Y2, Y2  \
	VMOVUPS (DI)(R10*8), X3; VINSERTF128 $1, (DI)(R12*8), Y3, Y3 \
	VMOVUPS (SI), Y5                                             \
	VSHUFPS $0x88, 32(SI), Y5, Y4                                \
	VSHUFPS $0xDD, 32(SI), Y5, Y5

// func weighAVX2(entries []entry, slots []slot, factors *factorTable, counted, refMask uint32, sums *weighed)
TEXT ·weighAVX2(SB), NOSPLIT, $0-72
	MOVQ         entries_base+0(FP), SI
	MOVQ         entries_len+8(FP), CX
	MOVQ         slots_base+24(FP), DI
	MOVQ         factors+48(FP), R13
	SUBQ         $(4*127<<(23-const_countShift)), R13 // countEntry's offset
	VBROADCASTSS counted+56(FP), Y8
	VBROADCASTSS refMask+60(FP), Y9
	VPXOR        Y10, Y10, Y10
	VPXOR        Y11, Y11, Y11
	VPXOR        Y12, Y12, Y12
	VPXOR        Y13, Y13, Y13
	VPXOR        Y14, Y14, Y14
	JMP          test

loop:
	SLOTS
	VUNPCKLPS Y1, Y0, Y6
	VUNPCKLPS Y3, Y2, Y7
	VUNPCKHPD Y7, Y6, Y6 // the counts
	VUNPCKHPS Y1, Y0, Y0
	VUNPCKHPS Y3, Y2, Y2
	VUNPCKHPD Y2, Y0, Y0 // the refs
	VPMAXUD   Y8, Y6, Y6
	VPSUBD    Y8, Y6, Y6
	VPCMPEQD  Y14, Y6, Y1
	VPSUBD    Y1, Y13, Y13
	VCVTDQ2PS Y6, Y1
	VADDPS    Y1, Y12, Y12

	VPCMPEQD   Y7, Y7, Y7
	VPSUBD     Y7, Y6, Y6
	VCVTDQ2PS  Y6, Y6
	VPSRLD     $const_countShift, Y6, Y6
	VPXOR      Y1, Y1, Y1
	VGATHERDPS Y7, (R13)(Y6*4), Y1
	VMULPS     Y1, Y5, Y5
	VUNPCKLPS  Y5, Y4, Y2
	VUNPCKHPS  Y5, Y4, Y3
	VMOVUPS    Y2, (SI)
	VMOVUPS    Y3, 32(SI)

	VMULPS Y5, Y5, Y1
	VADDPS Y1, Y10, Y10
	VPAND  Y9, Y0, Y0
	VMULPS Y0, Y5, Y0
	VADDPS Y0, Y11, Y11
	ADDQ   $64, SI

test:
	SUBQ $8, CX
	JGE  loop

	MOVQ    sums+64(FP), AX
	VMOVUPS Y10, weighed_squares(AX)
	VMOVUPS Y11, weighed_product(AX)
	VMOVUPS Y12, weighed_familiarity(AX)
	VMOVUPS Y13, weighed_unseen(AX)
	VZEROUPPER
	RET

// func scaleValuesAVX2(entries []entry, by float32)
TEXT ·scaleValuesAVX2(SB), NOSPLIT, $0-28
	MOVQ         entries_base+0(FP), SI
	MOVQ         entries_len+8(FP), CX
	VBROADCASTSS by+24(FP), Y0
	JMP          test

loop:
	VMOVSHDUP (SI), Y1
	VMULPS    Y0, Y1, Y1
	VBLENDPS  $0x55, (SI), Y1, Y1
	VMOVUPS   Y1, (SI)
	ADDQ      $32, SI

test:
	SUBQ $4, CX
	JGE  loop
	VZEROUPPER
	RET

// STORE writes the two pairs of squares and ref in X to two slots.
#define STORE(X, first, second) \
	VMOVLPS X, slot_squares(DI)(first*8) \
	VMOVHPS X, slot_squares(DI)(second*8)

// func adaptAVX2(entries []entry, slots []slot, a *adaptation, rates []float32)
TEXT ·adaptAVX2(SB), NOSPLIT, $0-80
	MOVQ         entries_base+0(FP), SI
	MOVQ         entries_len+8(FP), CX
	MOVQ         slots_base+24(FP), DI
	MOVQ         a+48(FP), AX
	MOVQ         rates_base+56(FP), R13
	VBROADCASTSS adaptation_squares(AX), Y8
	VBROADCASTSS adaptation_first(AX), Y9
	VBROADCASTSS adaptation_rate(AX), Y10
	JMP          test

loop:
	SLOTS
	VUNPCKHPS Y1, Y0, Y0
	VUNPCKHPS Y3, Y2, Y2
	VUNPCKHPD Y2, Y0, Y1 // the refs
	VUNPCKLPD Y2, Y0, Y0 // the squares
	VMULPS    Y5, Y5, Y2
	VMULPS    Y8, Y2, Y2
	VADDPS    Y2, Y0, Y0
	VADDPS    Y9, Y0, Y2
	VSQRTPS   Y2, Y2
	VDIVPS    Y2, Y5, Y2
	VMULPS    Y10, Y2, Y2
	TESTQ     R13, R13
	JZ        pair
	VPERMPD   $0xD8, Y2, Y2
	VMOVUPS   Y2, (R13)
	ADDQ      $32, R13
	JMP       store

pair:
	VADDPS Y2, Y1, Y1

store:
	VUNPCKLPS    Y1, Y0, Y2
	VUNPCKHPS    Y1, Y0, Y3
	STORE(X2, AX, BX)
	STORE(X3, R9, R10)
	VEXTRACTF128 $1, Y2, X2
	VEXTRACTF128 $1, Y3, X3
	STORE(X2, DX, R8)
	STORE(X3, R11, R12)
	ADDQ         $64, SI

test:
	SUBQ $8, CX
	JGE  loop
	VZEROUPPER
	RET

// MERGE folds the largest in Y2 and the second largest in Y3 into Y0 and Y1.
#define MERGE \
	VMINPS Y2, Y0, Y4 \
	VMAXPS Y2, Y0, Y0 \
	VMAXPS Y3, Y1, Y1 \
	VMAXPS Y4, Y1, Y1

// func topTwoAVX2(logits []float32) (first, second float32)
TEXT ·topTwoAVX2(SB), NOSPLIT, $0-32
	MOVQ         logits_base+0(FP), SI
	MOVQ         logits_len+8(FP), CX
	MOVL         $0xFF7FFFFF, AX // the lowest float32
	VMOVD        AX, X3
	VBROADCASTSS X3, Y3
	VMOVAPS      Y3, Y0
	VMOVAPS      Y3, Y1

loop:
	VMOVUPS (SI), Y2
	MERGE
	ADDQ    $32, SI
	SUBQ    $8, CX
	JGT     loop

	VPERM2F128 $1, Y0, Y0, Y2
	VPERM2F128 $1, Y1, Y1, Y3
	MERGE
	VPERMILPS  $0x4E, Y0, Y2
	VPERMILPS  $0x4E, Y1, Y3
	MERGE
	VPERMILPS  $0xB1, Y0, Y2
	VPERMILPS  $0xB1, Y1, Y3
	MERGE
	VMOVSS     X0, first+24(FP)
	VMOVSS     X1, second+28(FP)
	VZEROUPPER
	RET
