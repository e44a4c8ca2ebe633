//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// Each word of eight features has its feature's index.
DATA indexes<>+0(SB)/8, $0x0000000000000000
DATA indexes<>+8(SB)/8, $0x0000000100000001
DATA indexes<>+16(SB)/8, $0x0000000200000002
DATA indexes<>+24(SB)/8, $0x0000000300000003
DATA indexes<>+32(SB)/8, $0x0000000400000004
DATA indexes<>+40(SB)/8, $0x0000000500000005
DATA indexes<>+48(SB)/8, $0x0000000600000006
DATA indexes<>+56(SB)/8, $0x0000000700000007
GLOBL indexes<>(SB), RODATA|NOPTR, $64

// The bits of the last float32 below 1.
DATA belowOne<>+0(SB)/4, $0x3F7FFFFF
GLOBL belowOne<>(SB), RODATA|NOPTR, $4

// PLACE sets a register to the byte offset of the i-th entry's slot.
#define PLACE(i, R) RORXL $28, (8*i)(SI), R

// SLOTS loads the slots of the eight entries at SI, from the table at DI, into Y0
// to Y3. Unpacked, they are in laneOf's order.
#define SLOTS \
	PLACE(0, AX); PLACE(1, BX); PLACE(2, DX); PLACE(3, R8)       \
	PLACE(4, R9); PLACE(5, R10); PLACE(6, R11); PLACE(7, R12)    \
	VMOVUPS (DI)(AX*1), X0; VINSERTF128 $1, (DI)(DX*1), Y0, Y0   \
	VMOVUPS (DI)(BX*1), X1; VINSERTF128 $1, (DI)(R8*1), Y1, Y1   \
	VMOVUPS (DI)(R9*1), X2; VINSERTF128 $1, (DI)(R11*1), Y2, Y2  \
	VMOVUPS (DI)(R10*1), X3; VINSERTF128 $1, (DI)(R12*1), Y3, Y3

// HOME loads four features from AX, and gives the entries at BX their home slots, or
// blanks past the last. It leaves the keys that those should have in Y's even words.
#define HOME(at, Y) \
	VPCMPGTD   indexes<>+at(SB), Y14, Y2 \
	VPMASKMOVD at(AX), Y2, Y             \
	VPANDN     Y15, Y2, Y4               \
	VPMULLD    Y5, Y, Y3                 \
	VPAND      Y9, Y3, Y3                \
	VPOR       Y4, Y3, Y3                \
	VMOVDQU    Y3, at(BX)                \
	VPSLLD     $31, Y2, Y2               \
	VPOR       Y2, Y, Y

// FETCH asks for the home slot of the i-th feature ahead. BX is scatter, in bytes.
#define FETCH(i) \
	MOVL       (8*i)(SI)(R14*1), AX \
	IMULL      BX, AX               \
	ANDL       R15, AX              \
	PREFETCHT0 (DI)(AX*1)

#define COUNT(R) INCL slot_df(DI)(R*1)

#define TALLY(bits, sum) POPCNTL bits, R12; ADDL R12, sum

#define SPLAT(word, X, Y) MOVL $word, AX; VMOVD AX, X; VPBROADCASTD X, Y

// This takes three passes, since short loops overlap better than one long one. They
// hand on eight keys, and then eight counts and refs, in as much of w.spare.
//
// func weighAVX2(entries []Entry, features []document.Feature, t *table, f *factors, w *weighing, ahead []document.Feature)
TEXT ·weighAVX2(SB), NOSPLIT, $8-96
	MOVQ         entries_base+0(FP), SI
	MOVQ         features_len+32(FP), CX
	VMOVD        CX, X14
	VPBROADCASTD X14, Y14                // the features that are left
	MOVQ         ahead_base+72(FP), R14
	LEAQ         const_lanes(CX), AX
	CMPQ         AX, ahead_len+80(FP)
	CMOVQGT      SI, R14
	SUBQ         SI, R14                 // these two are found by their distance from the entries
	MOVQ         w+64(FP), DX
	MOVQ         weighing_spare(DX), R13
	SUBQ         SI, R13
	LEAQ         (SI)(CX*8), CX
	MOVQ         t+48(FP), BX
	MOVQ         table_slots(BX), DI
	MOVL         table_mask(BX), R15
	SHLL         $4, R15
	VPBROADCASTD table_mask(BX), Y9
	VPCMPEQD     Y13, Y13, Y13
	VPSUBD       Y13, Y9, Y15
	VPSRLQ       $32, Y15, Y15           // a blank entry
	VPBLENDD     $0xAA, Y13, Y9, Y9
	VPBROADCASTD table_scatter(BX), Y5
	VPABSD       Y13, Y4
	VPBLENDD     $0xAA, Y4, Y5, Y5       // a feature times this, masked by Y9, is an entry at home
	MOVL         table_scatter(BX), AX
	SHLL         $4, AX
	MOVL         AX, scatter-4(SP)
	MOVBLZX      weighing_count(DX), AX
	MOVL         AX, count-8(SP)
	MOVBLZX      weighing_claim(DX), AX
	VMOVD        AX, X12
	VPBROADCASTD X12, Y12                // a key that needs no search: 0, or when claiming none
	SPLAT(const_lanes, X10, Y10)
	SPLAT((const_bucketMask-0x80000000), X11, Y11)
	MOVQ         features_base+24(FP), AX
	MOVQ         SI, BX

home:
	HOME(0, Y6)
	HOME(32, Y7)
	VSHUFPS $0x88, Y7, Y6, Y8
	VMOVDQU Y8, (BX)(R13*1)
	VPSUBD  Y10, Y14, Y14
	ADDQ    $64, AX
	ADDQ    $64, BX
	CMPQ    BX, CX
	JB      home

visit:
	PREFETCHT0 1024(SI)(R14*1) // the features themselves were written by another core
	MOVL scatter-4(SP), BX
	FETCH(0); FETCH(1); FETCH(2); FETCH(3); FETCH(4); FETCH(5); FETCH(6); FETCH(7)
	SLOTS
	VUNPCKLPS Y1, Y0, Y6
	VUNPCKLPS Y3, Y2, Y7
	VUNPCKLPD Y7, Y6, Y4
	VPAND     Y11, Y4, Y4
	VPCMPEQD  (SI)(R13*1), Y4, Y8
	VPCMPEQD  Y12, Y4, Y4
	VPOR      Y4, Y8, Y8          // the lanes that are at home
	VTESTPS   Y13, Y8
	JCC       search

found:
	VUNPCKHPD Y7, Y6, Y6
	VUNPCKHPS Y1, Y0, Y0
	VUNPCKHPS Y3, Y2, Y2
	VUNPCKHPD Y2, Y0, Y0
	VMOVDQU   Y6, (SI)(R13*1)
	VMOVDQU   Y0, 32(SI)(R13*1)
	CMPL      count-8(SP), $0
	JE        counted
	COUNT(AX); COUNT(BX); COUNT(DX); COUNT(R8); COUNT(R9); COUNT(R10); COUNT(R11); COUNT(R12)

counted:
	ADDQ $64, SI
	CMPQ SI, CX
	JB   visit

	MOVQ         entries_base+0(FP), SI
	MOVQ         f+56(FP), BX
	MOVQ         w+64(FP), DX
	SPLAT(0x7FFFFF, X15, Y15)
	VBROADCASTSS factors_arch(BX), Y6
	VBROADCASTSS factors_rise(BX), Y7
	VBROADCASTSS factors_slope(BX), Y8
	VBROADCASTSS factors_rarest(BX), Y14
	VPXOR        Y9, Y9, Y9
	VPXOR        Y10, Y10, Y10
	VPXOR        Y11, Y11, Y11
	VPXOR        Y12, Y12, Y12
	XORL         R8, R8
	XORL         R9, R9
	XORL         R10, R10

weigh:
	VMOVDQU   (SI)(R13*1), Y0
	VPXOR     Y2, Y2, Y2
	VPCMPEQD  Y0, Y2, Y2
	VPSUBD    Y2, Y12, Y12
	VPSUBD    Y13, Y0, Y1
	VCVTDQ2PS Y1, Y1
	VADDPS    Y1, Y11, Y11
	VPAND     Y15, Y1, Y2
	VCVTDQ2PS Y2, Y2
	VCVTDQ2PS Y1, Y1
	VMULPS    Y2, Y6, Y3
	VSUBPS    Y3, Y7, Y3
	VMULPS    Y2, Y3, Y3
	VMULPS    Y8, Y1, Y1
	VADDPS    Y3, Y1, Y1
	VSUBPS    Y1, Y14, Y1
	CMPB      factors_root(BX), $0
	JE        rooted
	VSQRTPS   Y1, Y1

rooted:
	CMPB         factors_limited(BX), $0
	JE           limited
	VBROADCASTSS factors_least(BX), Y2
	VBROADCASTSS factors_most(BX), Y3
	VPCMPGTD     Y0, Y2, Y2
	VPCMPGTD     Y3, Y0, Y3
	VPOR         Y2, Y3, Y3
	VPANDN       Y1, Y3, Y1

limited:
	VMOVUPS      (SI), Y5
	VSHUFPS      $0x88, 32(SI), Y5, Y4
	VSHUFPS      $0xDD, 32(SI), Y5, Y5
	VPBROADCASTD weighing_floor(DX), Y2
	VPCMPGTD     Y2, Y0, Y2
	VMOVMSKPS    Y2, AX                // the lanes above the floor
	VPSRLD       $1, Y13, Y2
	VPAND        Y5, Y2, Y2
	VPBROADCASTD belowOne<>(SB), Y3
	VPCMPGTD     Y3, Y2, Y2
	VMOVMSKPS    Y2, R11               // and the whole ones
	TALLY(AX, R8)
	TALLY(R11, R9)
	ANDL         R11, AX
	TALLY(AX, R10)
	VMULPS       Y1, Y5, Y5
	VUNPCKLPS    Y5, Y4, Y2
	VUNPCKHPS    Y5, Y4, Y3
	VMOVUPS      Y2, (SI)
	VMOVUPS      Y3, 32(SI)
	VMULPS       Y5, Y5, Y1
	VADDPS       Y1, Y9, Y9
	VBROADCASTSS weighing_refMask(DX), Y1
	VPAND        32(SI)(R13*1), Y1, Y0
	VMULPS       Y0, Y5, Y0
	VADDPS       Y0, Y10, Y10
	ADDQ         $64, SI
	CMPQ         SI, CX
	JB           weigh

	MOVL         R8, (weighing_tally+Tally_Above)(DX)
	MOVL         R9, (weighing_tally+Tally_Whole)(DX)
	MOVL         R10, (weighing_tally+Tally_WholeAbove)(DX)
	VCVTDQ2PS    Y12, Y12
	VHADDPS      Y10, Y9, Y9
	VHADDPS      Y12, Y11, Y11
	VHADDPS      Y11, Y9, Y9
	VEXTRACTF128 $1, Y9, X10
	VADDPS       X10, X9, X9
	VMOVUPS      X9, weighing_squares(DX)
	VZEROUPPER
	RET

	// For each lane in R8, this is table.place.
search:
	VPERMPD   $0xD8, Y8, Y8
	VMOVMSKPS Y8, R8
	XORL      $0xFF, R8
	MOVQ      features_base+24(FP), R9
	SUBQ      entries_base+0(FP), R9
	ADDQ      SI, R9
	MOVQ      t+48(FP), R10
	MOVL      table_buckets(R10), R11
	DECL      R11

lane:
	TZCNTL R8, R12
	MOVL   (R9)(R12*8), BX
	ANDL   R11, BX
	MOVL   scatter-4(SP), AX
	IMULL  BX, AX
	SUBL   $16, AX
	ORL    $-0x80000000, BX

probe:
	ADDL  $16, AX
	ANDL  R15, AX
	MOVL  slot_key(DI)(AX*1), DX
	ANDL  $(const_bucketMask-0x80000000), DX
	CMPL  DX, BX
	JE    placed
	TESTL DX, DX
	JNZ   probe
	MOVQ  w+64(FP), DX
	CMPB  weighing_claim(DX), $0
	JE    placed
	MOVL  BX, slot_key(DI)(AX*1)
	INCQ  table_used(R10)

placed:
	SHRL  $4, AX
	MOVL  AX, (SI)(R12*8)
	BLSRL R8, R8
	JNZ   lane
	SLOTS
	VUNPCKLPS Y1, Y0, Y6
	VUNPCKLPS Y3, Y2, Y7
	JMP   found

// func scaleValuesAVX2(entries []Entry, by float32)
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

// func adaptAVX2(entries []Entry, slots []slot, a *adaptation, rates []float32)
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
	VMOVUPS   (SI), Y5
	VSHUFPS   $0xDD, 32(SI), Y5, Y5 // the values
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
	VEXTRACTF128 $1, Y2, X2
	STORE(X2, DX, R8)
	STORE(X3, R9, R10)
	VEXTRACTF128 $1, Y3, X3
	STORE(X3, R11, R12)
	ADDQ         $64, SI

test:
	SUBQ $8, CX
	JGE  loop
	VZEROUPPER
	RET
