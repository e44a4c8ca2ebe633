//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// A slot's key is at or above this, once doubled, if its row is dense.
#define DENSE $((const_denseClass<<(const_MaxBits+1))-(1<<32))

// OPEN takes the slots of the matrix in BX, and what LOCATE needs.
#define OPEN(slots) \
	MOVQ (Matrix_table+table_slots)(BX), slots \
	MOVQ (Matrix_arena+arena_pages)(BX), R8    \
	MOVL $const_pageShift, R13

// LOCATE turns the address in AX into a pointer.
#define LOCATE \
	SHRXL R13, AX, DX    \
	BZHIL R13, AX, AX    \
	LEAQ  (DX)(DX*2), DX \
	SHLQ  $4, AX         \
	ADDQ  (R8)(DX*8), AX

// func listRowsAVX2(rows []sampleRow, sample []Entry, w *Matrix) int
TEXT ·listRowsAVX2(SB), NOSPLIT, $0-64
	MOVQ rows_base+0(FP), R9
	MOVQ sample_base+24(FP), SI
	MOVQ sample_len+32(FP), R11
	MOVQ w+48(FP), BX
	OPEN(DI)
	MOVQ Matrix_stride(BX), R12
	LEAQ (R11)(R11*1), R10
	LEAQ -sampleRow__size(R9)(R10*8), R10    // the back
	XORL CX, CX

loop:
	RORXL   $28, (SI)(CX*8), BX
	MOVQ    R10, R15
	MOVL    slot_ref(DI)(BX*1), AX
	MOVL    slot_key(DI)(BX*1), DX
	ADDL    DX, DX
	CMPL    DX, DENSE
	CMOVQCC R9, R15
	SBBQ    BX, BX                                             // -1 unless it is dense
	MOVL    AX, sampleRow_address(R15)
	MOVL    CX, sampleRow_entry(R15)
	SHLQ    $4, BX
	LEAQ    sampleRow__size(R9)(BX*1), R9
	ADDQ    BX, R10

	LOCATE
	MOVQ       AX, sampleRow_pointer(R15)
	PREFETCHT0 (AX)
	CMPL       R12, $const_lanes
	JBE        next
	PREFETCHT0 64(AX)

next:
	INCQ CX
	CMPQ CX, R11
	JB   loop

	SUBQ rows_base+0(FP), R9
	SHRQ $4, R9
	MOVQ R9, ret+56(FP)
	RET

// The kernels for listed rows go over the rows from R9 up to R10 once for each run of at most
// 32 columns. BX is the byte offset of the run, and CX counts the columns from there on.
#define START(columns, length, list, count, factors) \
	MOVQ columns, DI \
	MOVQ length, CX  \
	MOVQ list, R9    \
	MOVQ count, R10  \
	MOVQ factors, R8 \
	SHLQ $4, R10     \
	ADDQ R9, R10     \
	XORL BX, BX

// EACH runs BODY with a row in AX and its entry's factor, which are size bytes apart, in Y4.
#define EACH(loop, test, size, BODY) \
	MOVQ         R9, SI                    \
	JMP          test                      \
loop:                                          \
	MOVQ         sampleRow_pointer(SI), AX \
	MOVL         sampleRow_entry(SI), DX   \
	VBROADCASTSS (size-4)(R8)(DX*size), Y4 \
	BODY                                   \
	ADDQ         $sampleRow__size, SI      \
test:                                          \
	CMPQ         SI, R10                   \
	JB           loop

// A product is rounded before it is added, as in the Go twins.
#define SUM(at, sum) VMULPS at(AX)(BX*1), Y4, Y5; VADDPS Y5, sum, sum
#define SUM4 VMULPS (AX), X4, X5; VADDPS X5, X0, X0
#define SUM8 SUM(0, Y0)
#define SUM16 SUM8; SUM(32, Y1)
#define SUM24 SUM16; SUM(64, Y2)
#define SUM32 SUM24; SUM(96, Y3)

// func sumRowsAVX2(sums []float32, rows []sampleRow, sample []Entry)
TEXT ·sumRowsAVX2(SB), NOSPLIT, $0-72
	START(sums_base+0(FP), sums_len+8(FP), rows_base+24(FP), rows_len+32(FP), sample_base+48(FP))

run:
	VXORPS Y0, Y0, Y0
	VXORPS Y1, Y1, Y1
	VXORPS Y2, Y2, Y2
	VXORPS Y3, Y3, Y3
	CMPQ   CX, $24
	JE     of24
	JA     of32
	CMPQ   CX, $8
	JE     of8
	JA     of16
	EACH(loop4, test4, 8, SUM4)
	JMP    store8

of8:
	EACH(loop8, test8, 8, SUM8)
	JMP store8

of16:
	EACH(loop16, test16, 8, SUM16)
	JMP store16

of24:
	EACH(loop24, test24, 8, SUM24)
	JMP store24

of32:
	EACH(loop32, test32, 8, SUM32)
	VMOVUPS Y3, 96(DI)(BX*1)

store24:
	VMOVUPS Y2, 64(DI)(BX*1)

store16:
	VMOVUPS Y1, 32(DI)(BX*1)

store8:
	VMOVUPS Y0, (DI)(BX*1)
	ADDQ    $128, BX
	SUBQ    $32, CX
	JGT     run
	VZEROUPPER
	RET

// FIND runs BODY for the entries from R9 up to R10, as EACH does for rows.
#define FIND(loop, BODY) \
	MOVQ         R9, SI                   \
loop:                                         \
	RORXL        $28, Entry_At(SI), AX    \
	MOVL         slot_key(R11)(AX*1), DX  \
	MOVL         slot_ref(R11)(AX*1), AX  \
	ADDL         DX, DX                   \
	CMPL         DX, DENSE                \
	JB           done                     \
	LOCATE                                \
	VBROADCASTSS Entry_Value(SI), Y4      \
	BODY                                  \
	ADDQ         $Entry__size, SI         \
	CMPQ         SI, R10                  \
	JB           loop

// Finding a row costs as much as adding 32 columns, so the runs are longer here.
#define SUM40 SUM32; SUM(128, Y6)
#define SUM80 SUM40; SUM(160, Y7); SUM(192, Y8); SUM(224, Y9); SUM(256, Y10); SUM(288, Y11)
#define LOAD(at, sum) VMOVUPS at(DI)(BX*1), sum
#define STORE(at, sum) VMOVUPS sum, at(DI)(BX*1)
#define ALL16(DO) DO(0, Y0); DO(32, Y1)
#define ALL40(DO) ALL16(DO); DO(64, Y2); DO(96, Y3); DO(128, Y6)
#define ALL80(DO) ALL40(DO); DO(160, Y7); DO(192, Y8); DO(224, Y9); DO(256, Y10); DO(288, Y11)
#define ADVANCE(columns) ADDQ $(4*columns), BX; SUBQ $columns, CX; JMP run

// func addEntriesAVX2(sums []float32, entries []Entry, w *Matrix) bool
TEXT ·addEntriesAVX2(SB), NOSPLIT, $0-57
	MOVQ sums_base+0(FP), DI
	MOVQ sums_len+8(FP), CX
	MOVQ entries_base+24(FP), R9
	MOVQ entries_len+32(FP), R10
	LEAQ (R9)(R10*8), R10
	MOVQ w+48(FP), BX
	OPEN(R11)
	XORL BX, BX
	MOVB $0, ret+56(FP)

run:
	CMPQ CX, $80
	JAE  of80
	CMPQ CX, $40
	JAE  of40
	CMPQ CX, $8
	JA   of16
	JE   of8
	CMPQ CX, $4
	JE   of4
	MOVB $1, ret+56(FP)

done:
	VZEROUPPER
	RET

of4:
	LOAD(0, X0)
	FIND(loop4, SUM4)
	STORE(0, X0)
	ADVANCE(4)

of8:
	LOAD(0, Y0)
	FIND(loop8, SUM8)
	STORE(0, Y0)
	ADVANCE(8)

of16:
	ALL16(LOAD)
	FIND(loop16, SUM16)
	ALL16(STORE)
	ADVANCE(16)

of40:
	ALL40(LOAD)
	FIND(loop40, SUM40)
	ALL40(STORE)
	ADVANCE(40)

of80:
	ALL80(LOAD)
	FIND(loop80, SUM80)
	ALL80(STORE)
	ADVANCE(80)

#define ADD(at, gradient) VMULPS gradient, Y4, Y5; VADDPS at(AX)(BX*1), Y5, Y5; VMOVUPS Y5, at(AX)(BX*1)
#define ADD4 VMULPS X0, X4, X5; VADDPS (AX), X5, X5; VMOVUPS X5, (AX)
#define ADD8 ADD(0, Y0)
#define ADD16 ADD8; ADD(32, Y1)
#define ADD24 ADD16; ADD(64, Y2)
#define ADD32 ADD24; ADD(96, Y3)

// func addRowsAVX2(gradient []float32, rows []sampleRow, rates []float32)
TEXT ·addRowsAVX2(SB), NOSPLIT, $0-72
	START(gradient_base+0(FP), gradient_len+8(FP), rows_base+24(FP), rows_len+32(FP), rates_base+48(FP))

run:
	VMOVUPS (DI)(BX*1), Y0
	CMPQ    CX, $8
	JE      of8
	JB      of4
	VMOVUPS 32(DI)(BX*1), Y1
	CMPQ    CX, $16
	JE      of16
	VMOVUPS 64(DI)(BX*1), Y2
	CMPQ    CX, $24
	JE      of24
	VMOVUPS 96(DI)(BX*1), Y3
	VORPS   Y0, Y1, Y4
	VORPS   Y2, Y3, Y5
	VORPS   Y4, Y5, Y5
	VPTEST  Y5, Y5
	JZ      next
	EACH(loop32, test32, 4, ADD32)

next:
	ADDQ $128, BX
	SUBQ $32, CX
	JGT  run
	VZEROUPPER
	RET

of4:
	EACH(loop4, test4, 4, ADD4)
	JMP next

of8:
	EACH(loop8, test8, 4, ADD8)
	JMP next

of16:
	EACH(loop16, test16, 4, ADD16)
	JMP next

of24:
	EACH(loop24, test24, 4, ADD24)
	JMP next
