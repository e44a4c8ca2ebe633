//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// As float32s: -log2(e), 100 and leastSquares. Then the mask of a mantissa.
DATA constants<>+0(SB)/4, $0xBFB8AA3B
DATA constants<>+4(SB)/4, $0x42C80000
DATA constants<>+8(SB)/4, $0x0DA24260
DATA constants<>+12(SB)/4, $0x007FFFFF
GLOBL constants<>(SB), RODATA|NOPTR, $16

#define ONE ·expTable+8(SB)

// func enterAVX2(entries *Entry, counts *uint32, features []document.Feature, ahead *document.Feature, t *table) (unseen int)
TEXT ·enterAVX2(SB), NOSPLIT, $0-64
	MOVQ entries+0(FP), R8
	MOVQ counts+8(FP), R9
	MOVQ features_base+16(FP), SI
	MOVQ features_len+24(FP), CX
	MOVQ ahead+40(FP), R10
	MOVQ t+48(FP), R14
	MOVQ table_slots(R14), DI
	MOVL table_mask(R14), R15
	SHLL $4, R15
	MOVL table_scatter(R14), R11
	SHLL $4, R11                 // both are in bytes
	XORL R13, R13
	LEAQ (R8)(CX*8), R8
	LEAQ (R9)(CX*4), R9
	LEAQ (SI)(CX*8), SI
	LEAQ (R10)(CX*8), R10
	NEGQ CX
	PREFETCHT0 1024(R10) // the features themselves were written by another core

feature:
	MOVL       (R10)(CX*8), AX
	IMULL      R11, AX
	ANDL       R15, AX
	PREFETCHT0 (DI)(AX*1)
	MOVL       (SI)(CX*8), BX
	MOVL       BX, AX
	IMULL      R11, AX
	ANDL       R15, AX
	ORL        $-0x80000000, BX
	CMPL       BX, slot_key(DI)(AX*1)
	JNE        search

placed:
	MOVL  slot_df(DI)(AX*1), DX
	MOVL  DX, (R9)(CX*4)
	CMPL  DX, $1
	ADCL  $0, R13
	INCL  DX
	MOVL  DX, slot_df(DI)(AX*1)
	SHRL  $4, AX
	MOVL  AX, (R8)(CX*8)
	MOVL  4(SI)(CX*8), DX
	MOVL  DX, 4(R8)(CX*8)
	INCQ  CX
	JNZ   feature

	SHRL        $4, R15
	INCL        R15
	VMOVQ       R15, X0
	VPUNPCKLQDQ X0, X0, X0
	VPXOR       X1, X1, X1
	VMOVDQU     X0, (R8)
	VMOVDQU     X0, 16(R8)
	VMOVDQU     X0, 32(R8)
	VMOVDQU     X0, 48(R8)
	VMOVDQU     X1, (R9)
	VMOVDQU     X1, 16(R9)
	MOVQ        R13, unseen+56(FP)
	RET

	// This is table.place.
search:
	MOVL table_buckets(R14), DX
	ADDL $0x7FFFFFFF, DX
	ANDL DX, BX

probe:
	MOVL  slot_key(DI)(AX*1), DX
	ANDL  $(const_bucketMask-0x80000000), DX
	JZ    claim
	CMPL  DX, BX
	JE    placed
	ADDL  $16, AX
	ANDL  R15, AX
	JMP   probe

claim:
	MOVL BX, slot_key(DI)(AX*1)
	INCQ table_used(R14)
	JMP  placed

// TOTAL sums the lanes of Y0 into each lane of X0, as total does.
#define TOTAL \
	VPERMILPS    $0xB1, Y0, Y1 \
	VADDPS       Y1, Y0, Y0    \
	VPERMILPS    $0x4E, Y0, Y1 \
	VADDPS       Y1, Y0, Y0    \
	VEXTRACTF128 $1, Y0, X1    \
	VADDPS       X1, X0, X0

// LOGARITHM is that of factors, in place, for the counts plus one in Y1.
#define LOGARITHM \
	VCVTDQ2PS Y1, Y1      \
	VPAND     Y15, Y1, Y2 \
	VCVTDQ2PS Y2, Y2      \
	VCVTDQ2PS Y1, Y1      \
	VMULPS    Y2, Y6, Y3  \
	VSUBPS    Y3, Y7, Y3  \
	VMULPS    Y2, Y3, Y3  \
	VMULPS    Y8, Y1, Y1  \
	VADDPS    Y3, Y1, Y1

// func weighRunAVX2(r *Run, f *factors)
TEXT ·weighRunAVX2(SB), NOSPLIT, $0-16
	MOVQ         r+0(FP), AX
	MOVQ         f+8(FP), BX
	MOVQ         Run_samples(AX), R13
	MOVQ         (Run_samples+8)(AX), R14
	MOVQ         Run_entries(AX), SI
	MOVQ         Run_counts(AX), DI
	VBROADCASTSS factors_arch(BX), Y6
	VBROADCASTSS factors_rise(BX), Y7
	VBROADCASTSS factors_slope(BX), Y8
	VPCMPEQD     Y13, Y13, Y13
	VBROADCASTSS constants<>+12(SB), Y15
	VBROADCASTSS ONE, Y12

sample:
	MOVL         runSample_start(R13), DX
	MOVL         runSample_features(R13), CX
	ADDL         DX, CX
	MOVL         DX, AX
	VPBROADCASTD runSample_documents(R13), Y1
	LOGARITHM
	VADDPS       Y12, Y1, Y14                 // the rarest
	VXORPS       Y0, Y0, Y0

weigh:
	VPERMQ    $0xD8, (DI)(AX*4), Y1 // the counts, in laneOf's order
	VPSUBD    Y13, Y1, Y1
	LOGARITHM
	VSUBPS    Y1, Y14, Y1
	CMPB      factors_root(BX), $0
	JE        rooted
	VSQRTPS   Y1, Y1

rooted:
	VMOVUPS (SI)(AX*8), Y5
	VSHUFPS $0xDD, 32(SI)(AX*8), Y5, Y5
	VMULPS  Y1, Y5, Y5
	VMOVUPS Y5, (DI)(AX*4)              // the values wait in the counts' place
	VMULPS  Y5, Y5, Y5
	VADDPS  Y5, Y0, Y0
	ADDL    $8, AX
	CMPL    AX, CX
	JB      weigh

	TOTAL
	VCMPSS    $1, constants<>+8(SB), X0, X1
	VBLENDVPS X1, X12, X0, X0
	VSQRTSS   X0, X0, X0
	VDIVSS    X0, X12, X0
	VMOVSS    X0, runSample_lead(R13)       // and so does their factor, so that the next sample need not wait for it
	ADDQ      $runSample__size, R13
	DECQ      R14
	JNZ       sample

	MOVQ r+0(FP), AX
	MOVQ Run_samples(AX), R13
	MOVQ (Run_samples+8)(AX), R14

scaleSample:
	MOVL         runSample_start(R13), AX
	MOVL         runSample_features(R13), CX
	ADDL         AX, CX
	VBROADCASTSS runSample_lead(R13), Y0

scale:
	VMULPS    (DI)(AX*4), Y0, Y5
	VUNPCKLPS Y5, Y5, Y2
	VUNPCKHPS Y5, Y5, Y3
	VBLENDPS  $0x55, (SI)(AX*8), Y2, Y2
	VBLENDPS  $0x55, 32(SI)(AX*8), Y3, Y3
	VMOVUPS   Y2, (SI)(AX*8)
	VMOVUPS   Y3, 32(SI)(AX*8)
	ADDL      $8, AX
	CMPL      AX, CX
	JB        scale
	ADDQ      $runSample__size, R13
	DECQ      R14
	JNZ       scaleSample
	VZEROUPPER
	RET

// PAIR sets AX and BX to the byte offsets of the slots of the i-th entry at R8 and the next.
#define PAIR(i) RORXL $28, (8*i)(R8), AX; RORXL $28, (8*i+8)(R8), BX

// LOAD and STORE move their squares and refs. The two are of one size, so a load need not wait for a store to end.
#define LOAD(i, X) PAIR(i); VMOVQ slot_squares(DI)(AX*1), X; VMOVHPS slot_squares(DI)(BX*1), X, X
#define STORE(i, X) PAIR(i); VMOVLPS X, slot_squares(DI)(AX*1); VMOVHPS X, slot_squares(DI)(BX*1)

// LINE sets a register to a line in X1, whose two constants start at this offset of expTable.
#define LINE(at, X) VMULSS ·expTable+(at+4)(SB), X1, X; VADDSS ·expTable+at(SB), X, X

// R15 is left alone: in a Go plugin, reading a global overwrites it.
//
// func stepRunAVX2(r *Run, slots []slot, rule *PairRule)
TEXT ·stepRunAVX2(SB), NOSPLIT, $0-40
	MOVQ         r+0(FP), AX
	MOVQ         slots_base+8(FP), DI
	MOVQ         rule+32(FP), R11
	MOVQ         Run_samples(AX), R13
	MOVQ         (Run_samples+8)(AX), R14
	MOVQ         Run_entries(AX), SI
	MOVQ         Run_spare(AX), R12
	VBROADCASTSS PairRule_First(R11), Y9
	VMOVSS       PairRule_Margin(R11), X10
	VMOVSS       ONE, X12

sample:
	MOVL   runSample_start(R13), DX
	LEAQ   (SI)(DX*8), DX
	MOVL   runSample_entries(R13), CX
	LEAQ   (DX)(CX*8), CX
	MOVQ   DX, R8
	MOVQ   R12, R9
	VXORPS Y0, Y0, Y0

dot:
	LOAD(0, X1); LOAD(2, X2); LOAD(4, X3); LOAD(6, X4)
	VINSERTF128 $1, X2, Y1, Y1
	VINSERTF128 $1, X4, Y3, Y3
	VSHUFPS     $0x88, Y3, Y1, Y2     // the squares
	VSHUFPS     $0xDD, Y3, Y1, Y1     // the weights
	VMOVUPS     (R8), Y5
	VSHUFPS     $0xDD, 32(R8), Y5, Y5 // the values
	VMOVUPS     Y2, (R9)
	VMOVUPS     Y1, 32(R9)
	VMOVUPS     Y5, 64(R9)
	VMULPS      Y1, Y5, Y1
	VADDPS      Y1, Y0, Y0
	ADDQ        $64, R8
	ADDQ        $96, R9
	CMPQ        R8, CX
	JB          dot

	TOTAL
	VMULSS runSample_scale(R13), X0, X0
	VMOVSS X0, runSample_lead(R13)

	// This is Sigmoid.
	VSUBSS   X0, X10, X1
	VMULSS   constants<>+0(SB), X1, X1
	VMINSS   constants<>+4(SB), X1, X1
	VMAXSS   ·expTable+0(SB), X1, X1
	VADDSS   ·expTable+4(SB), X1, X2   // rounded
	VSUBSS   ·expTable+4(SB), X2, X3
	VSUBSS   X3, X1, X1                // f
	VMULSS   X1, X1, X6
	LINE(8, X3)
	LINE(16, X4)
	VMULSS   X6, X4, X4
	VADDSS   X4, X3, X3                // low
	LINE(24, X4)
	VMULSS   ·expTable+32(SB), X6, X5
	VADDSS   X5, X4, X4                // high
	VMULSS   X6, X6, X6
	VMULSS   X6, X4, X4
	VADDSS   X4, X3, X3
	VPSLLD   $23, X2, X2
	VPADDD   X2, X3, X3
	VADDSS   X12, X3, X3
	VDIVSS   X3, X12, X0               // what is missing
	VUCOMISS PairRule_Least(R11), X0
	JCS      next

	VBROADCASTSS X0, Y0
	VBROADCASTSS runSample_rate(R13), Y7
	VMULPS       Y0, Y7, Y7
	VADDPS       Y0, Y0, Y8
	VMULPS       Y0, Y8, Y8
	MOVQ         DX, R8
	MOVQ         R12, R9

step:
	VMOVUPS      64(R9), Y5
	VMULPS       Y5, Y5, Y0
	VMULPS       Y8, Y0, Y0
	VADDPS       (R9), Y0, Y0
	VADDPS       Y9, Y0, Y2
	VSQRTPS      Y2, Y2
	VMULPS       Y7, Y5, Y5
	VDIVPS       Y2, Y5, Y2
	VADDPS       32(R9), Y2, Y1
	VUNPCKLPS    Y1, Y0, Y2
	VUNPCKHPS    Y1, Y0, Y3
	VEXTRACTF128 $1, Y2, X4
	VEXTRACTF128 $1, Y3, X5
	STORE(0, X2); STORE(2, X4); STORE(4, X3); STORE(6, X5)
	ADDQ         $64, R8
	ADDQ         $96, R9
	CMPQ         R8, CX
	JB           step

next:
	ADDQ $runSample__size, R13
	DECQ R14
	JNZ  sample
	VZEROUPPER
	RET
