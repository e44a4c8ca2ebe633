//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// HALF loads four features into Y, with blanks past the last, and their homes into the entries.
#define HALF(at, indexes, Y) \
	VPCMPGTD   indexes, Y8, Y2     \
	VPMASKMOVD at(SI), Y2, Y       \
	VPANDN     Y10, Y2, Y2         \
	VPAND      Y9, Y, Y3           \
	VPOR       Y2, Y3, Y3          \
	VMOVDQU    Y3, at(DI)

// func sendHomeAVX2(entries []entry, features []document.Feature, slots []slot, mask, vacant uint32) uint64
TEXT ·sendHomeAVX2(SB), NOSPLIT, $0-88
	MOVQ         entries_base+0(FP), DI
	MOVQ         features_base+24(FP), SI
	MOVQ         slots_base+48(FP), BX
	MOVL         mask+72(FP), AX
	VMOVD        AX, X11
	VPBROADCASTD X11, Y11
	VPCMPEQD     Y7, Y7, Y7
	VPBLENDD     $0xAA, Y7, Y11, Y9           // keeps a value whole
	INCL         AX
	VMOVQ        AX, X10
	VPBROADCASTQ X10, Y10                     // a blank entry
	VMOVQ        features_len+32(FP), X8
	VPBROADCASTD X8, Y8                       // the features that are left
	VBROADCASTSS vacant+76(FP), Y12
	VBROADCASTSS constants<>+64(SB), Y13
	VBROADCASTSS constants<>+68(SB), Y14
	VBROADCASTSS constants<>+72(SB), Y6
	XORL         CX, CX
	XORL         R8, R8

loop:
	HALF(0, constants<>+0(SB), Y0)
	HALF(32, constants<>+32(SB), Y1)
	TESTQ      BX, BX
	JZ         next
	VSHUFPS    $0x88, Y1, Y0, Y0
	VPERMQ     $0xD8, Y0, Y0      // the buckets
	VPAND      Y11, Y0, Y1
	VPADDD     Y1, Y1, Y1
	VPCMPEQD   Y7, Y7, Y7
	VPXOR      Y2, Y2, Y2
	VPGATHERDD Y7, (BX)(Y1*8), Y2
	VPAND      Y14, Y2, Y2
	VPOR       Y13, Y0, Y0
	VPCMPEQD   Y2, Y0, Y0
	VPCMPEQD   Y2, Y12, Y2
	VPOR       Y2, Y0, Y0
	VMOVMSKPS  Y0, AX
	XORL       $0xFF, AX
	SHLXQ      CX, AX, AX
	ORQ        AX, R8

next:
	VPSUBD Y6, Y8, Y8
	ADDQ   $64, SI
	ADDQ   $64, DI
	ADDQ   $8, CX
	CMPQ   CX, features_len+32(FP)
	JB     loop

	MOVQ  features_len+32(FP), CX
	BZHIQ CX, R8, R8
	MOVQ  R8, ret+80(FP)
	VZEROUPPER
	RET

// Each word of eight features has its feature's index.
DATA constants<>+0(SB)/8, $0x0000000000000000
DATA constants<>+8(SB)/8, $0x0000000100000001
DATA constants<>+16(SB)/8, $0x0000000200000002
DATA constants<>+24(SB)/8, $0x0000000300000003
DATA constants<>+32(SB)/8, $0x0000000400000004
DATA constants<>+40(SB)/8, $0x0000000500000005
DATA constants<>+48(SB)/8, $0x0000000600000006
DATA constants<>+56(SB)/8, $0x0000000700000007
DATA constants<>+64(SB)/4, $const_inUse
DATA constants<>+68(SB)/4, $(const_inUse+const_bucketMask)
DATA constants<>+72(SB)/4, $const_lanes
GLOBL constants<>(SB), RODATA|NOPTR, $76

// PLACE sets a register to the byte offset of the i-th entry's slot.
#define PLACE(i, R) RORXL $28, (8*i)(SI), R

// SLOTS loads the slots of the eight entries at SI, from the table at DI, into Y0
// to Y3, and the entries' places and values into Y4 and Y5. All are in laneOf's order.
#define SLOTS \
	PLACE(0, AX); PLACE(1, BX); PLACE(2, DX); PLACE(3, R8)       \
	PLACE(4, R9); PLACE(5, R10); PLACE(6, R11); PLACE(7, R12)    \
	VMOVUPS (DI)(AX*1), X0; VINSERTF128 $1, (DI)(DX*1), Y0, Y0   \
	VMOVUPS (DI)(BX*1), X1; VINSERTF128 $1, (DI)(R8*1), Y1, Y1   \
	VMOVUPS (DI)(R9*1), X2; VINSERTF128 $1, (DI)(R11*1), Y2, Y2  \
	VMOVUPS (DI)(R10*1), X3; VINSERTF128 $1, (DI)(R12*1), Y3, Y3 \
	VMOVUPS (SI), Y5                                             \
	VSHUFPS $0x88, 32(SI), Y5, Y4                                \
	VSHUFPS $0xDD, 32(SI), Y5, Y5

#define FETCH(i) \
	RORXL      $28, (8*i)(R14), AX \
	ANDL       R15, AX             \
	PREFETCHT0 (DI)(AX*1)

#define COUNT(R) INCL slot_df(DI)(R*1)

// func weighAVX2(entries []entry, slots []slot, w *weighing, ahead []document.Feature)
TEXT ·weighAVX2(SB), NOSPLIT, $8-80
	MOVQ         entries_base+0(FP), SI
	MOVQ         entries_len+8(FP), CX
	MOVQ         slots_base+24(FP), DI
	MOVQ         w+48(FP), AX
	MOVQ         ahead_base+56(FP), R14
	CMPQ         CX, ahead_len+64(FP)
	CMOVQGT      SI, R14
	MOVL         weighing_mask(AX), R15
	SHLL         $4, R15
	MOVL         weighing_count(AX), BX
	MOVL         BX, count-8(SP)
	MOVQ         weighing_factors(AX), R13
	SUBQ         $(4*127<<(23-const_countShift)), R13 // countEntry's offset
	VBROADCASTSS weighing_refMask(AX), Y9
	VPXOR        Y10, Y10, Y10
	VPXOR        Y11, Y11, Y11
	VPXOR        Y12, Y12, Y12
	VPXOR        Y13, Y13, Y13
	VPXOR        Y14, Y14, Y14
	JMP          test

loop:
	FETCH(0); FETCH(1); FETCH(2); FETCH(3); FETCH(4); FETCH(5); FETCH(6); FETCH(7)
	SLOTS
	CMPL count-8(SP), $0
	JE   counted
	COUNT(AX); COUNT(BX); COUNT(DX); COUNT(R8); COUNT(R9); COUNT(R10); COUNT(R11); COUNT(R12)

counted:
	VUNPCKLPS Y1, Y0, Y6
	VUNPCKLPS Y3, Y2, Y7
	VUNPCKHPD Y7, Y6, Y6 // the counts
	VUNPCKHPS Y1, Y0, Y0
	VUNPCKHPS Y3, Y2, Y2
	VUNPCKHPD Y2, Y0, Y0 // the refs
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
	ADDQ   $64, R14

test:
	SUBQ $8, CX
	JGE  loop

	MOVQ    w+48(FP), AX
	VMOVUPS Y10, weighing_squares(AX)
	VMOVUPS Y11, weighing_product(AX)
	VMOVUPS Y12, weighing_familiarity(AX)
	VMOVUPS Y13, weighing_unseen(AX)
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
	VMOVLPS X, slot_squares(DI)(first*1) \
	VMOVHPS X, slot_squares(DI)(second*1)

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
