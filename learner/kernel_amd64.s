//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// ROW sets AX to the row that the scaledRow at SI names, among the pages at R8.
#define ROW \
	MOVL scaledRow_address(SI), AX \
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
	ROW \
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
