//go:build !purego

#include "go_asm.h"
#include "textflag.h"
#include "kernels_amd64.h"

// Each kernel has a twin in Go, which says what it does. A text has at least one block.

#define SPLAT(byte, X, Y) \
	MOVL         $byte, AX \
	VMOVD        AX, X     \
	VPBROADCASTB X, Y

// COPY copies 64 bytes, and sets a bit in R for each that is not ASCII.
#define COPY(at, R) \
	VMOVDQU   at(SI), Y0      \
	VMOVDQU   (at+32)(SI), Y1 \
	VMOVDQU   Y0, at(DI)      \
	VMOVDQU   Y1, (at+32)(DI) \
	VPMOVMSKB Y0, R           \
	VPMOVMSKB Y1, DX          \
	SHLQ      $32, DX         \
	ORQ       DX, R

// Most short texts take one round, and so no branch depends on their length.
//
// func copyASCIIAVX2(dst *byte, text string) bool
TEXT ·copyASCIIAVX2(SB), NOSPLIT, $0-25
	MOVQ dst+0(FP), DI
	MOVQ text_base+8(FP), SI
	MOVQ text_len+16(FP), CX

round:
	COPY(0, AX)
	COPY(64, BX)
	ADDQ $const_copySlack, SI
	ADDQ $const_copySlack, DI
	SUBQ $const_copySlack, CX
	JLE  last
	ORQ  BX, AX
	JZ   round
	JMP  done

last:
	XORL    R8, R8
	ADDL    $64, CX
	CMOVLGT CX, R8
	ADDL    $64, CX
	BZHIQ   CX, AX, AX
	BZHIQ   R8, BX, BX
	ORQ     BX, AX

done:
	SETEQ ret+24(FP)
	VZEROUPPER
	RET

// CLASSIFY handles 32 bytes. A byte is in a set if the row that its low four bits
// select has the bit that its high four select. Bytes above 0x7F select no row.
#define CLASSIFY(at, half) \
	VMOVDQU   at(SI), Y0                \
	VPSRLW    $4, Y0, Y1                \
	VPAND     Y11, Y1, Y1               \
	VPSHUFB   Y1, Y10, Y1               \
	VPSHUFB   Y0, Y8, Y2                \
	VPSHUFB   Y0, Y9, Y3                \
	VPAND     Y1, Y2, Y2                \
	VPAND     Y1, Y3, Y3                \
	VPCMPEQB  Y1, Y2, Y2                \
	VPCMPEQB  Y1, Y3, Y3                \
	VPCMPEQB  Y0, Y12, Y4               \
	VPOR      Y0, Y2, Y2                \
	VPANDN    Y2, Y4, Y2                \
	VPOR      Y4, Y3, Y3                \
	VPMOVMSKB Y2, AX                    \
	VPMOVMSKB Y3, BX                    \
	MOVL      AX, block_word+half(DI)   \
	MOVL      BX, block_symbol+half(DI) \
	POPCNTL   BX, BX                    \
	ADDQ      BX, R8                    \
	VPADDB    Y0, Y13, Y1               \
	VPCMPGTB  Y1, Y14, Y1               \
	VPAND     Y6, Y1, Y1                \
	VPADDB    Y1, Y0, Y0                \
	VMOVDQU   Y0, at(SI)

// func classifyAVX2(buf []byte, blocks []block, classes *byteClasses) (symbols int)
TEXT ·classifyAVX2(SB), NOSPLIT, $0-64
	MOVQ           buf_base+0(FP), SI
	MOVQ           blocks_base+24(FP), DI
	MOVQ           blocks_len+32(FP), CX
	MOVQ           classes+48(FP), DX
	XORL           R8, R8
	VPBROADCASTB   byteClasses_caseBit(DX), Y6
	VBROADCASTI128 byteClasses_word(DX), Y8
	VBROADCASTI128 byteClasses_symbol(DX), Y9
	MOVQ           $0x8040201008040201, AX
	VMOVQ          AX, X10
	VPBROADCASTQ   X10, Y10                    // a bit for each high nibble
	SPLAT(0x0F, X11, Y11)
	VPCMPEQB       Y12, Y12, Y12               // fold.SymbolFlag
	SPLAT(0x3F, X13, Y13)                      // moves 'A' to -128,
	SPLAT(0x9A, X14, Y14)                      // and the capitals below this

block:
	CLASSIFY(0, 0)
	CLASSIFY(32, 4)
	ADDQ $64, SI
	ADDQ $block__size, DI
	DECQ CX
	JNZ  block

	MOVQ R8, symbols+56(FP)
	VZEROUPPER
	RET

// LIST stores at DI the places of the set bits of the byte in AX, each raised by Y4.
#define LIST \
	VPMOVZXBD (R13)(AX*8), Y0 \
	VPADDD    Y4, Y0, Y0      \
	VMOVDQU   Y0, (DI)        \
	POPCNTL   AX, AX          \
	LEAQ      (DI)(AX*4), DI  \
	VPADDD    Y5, Y4, Y4

// EDGES lists the lowest 16 bits of DX, and drops them.
#define EDGES \
	MOVBLZX DL, AX \
	LIST           \
	MOVBLZX DH, AX \
	LIST           \
	SHRQ    $16, DX

// SYMBOL stores the span of the lowest bit of R11, and drops that.
#define SYMBOL(at) \
	TZCNTQ R11, AX  \
	BLSRQ  R11, R11 \
	IMULQ  R15, AX  \
	ADDQ   R14, AX  \
	MOVQ   AX, at(R10)

// func findSpansAVX2(buf []byte, blocks []block, words, symbols []span)
TEXT ·findSpansAVX2(SB), NOSPLIT, $0-96
	MOVQ         buf_base+0(FP), R8
	MOVQ         blocks_base+24(FP), SI
	MOVQ         blocks_len+32(FP), CX
	MOVQ         words_base+48(FP), DI
	MOVQ         symbols_base+72(FP), R10
	LEAQ         ·bitPlaces(SB), R13
	XORL         R9, R9                   // the last word bit of the block before
	MOVQ         $(1<<32), R14            // the span of the block's first byte
	LEAQ         1(R14), R15              // moves a span on by a byte
	VPXOR        Y4, Y4, Y4               // the offset of the next eight bytes
	MOVL         $8, AX
	VMOVD        AX, X5
	VPBROADCASTD X5, Y5
	SPLAT(0x27, X6, Y6)                   // apostrophes

block:
	MOVQ DI, AX
	SUBQ words_base+48(FP), AX
	SHRQ $2, AX
	MOVL AX, block_edgesBefore(SI)
	MOVQ R10, AX
	SUBQ symbols_base+72(FP), AX
	SHRQ $3, AX
	MOVL AX, block_symbolsBefore(SI)
	DECQ CX
	JZ   done

	VPCMPEQB  (R8), Y6, Y0
	VPCMPEQB  32(R8), Y6, Y1
	VPMOVMSKB Y0, R12
	VPMOVMSKB Y1, AX
	SHLQ      $32, AX
	ORQ       AX, R12
	MOVQ      block_word(SI), BX
	MOVQ      block_symbol(SI), R11
	MOVQ      (block__size+block_word)(SI), DX
	MOVQ      BX, AX
	SHRQ      $1, DX, AX
	LEAQ      (R9)(BX*2), DX
	ANDQ      DX, AX
	ANDQ      R11, AX
	ANDQ      R12, AX                          // the apostrophes inside words
	ORQ       AX, BX
	XORQ      AX, R11
	LEAQ      (R9)(BX*2), DX
	XORQ      BX, DX
	SHRQ      $63, BX
	MOVQ      BX, R9
	EDGES
	EDGES
	EDGES
	EDGES

	POPCNTQ R11, AX
	LEAQ    (R10)(AX*8), BX

symbols:
	SYMBOL(0)
	SYMBOL(8)
	SYMBOL(16)
	SYMBOL(24)
	SYMBOL(32)
	SYMBOL(40)
	ADDQ $48, R10
	CMPQ R10, BX
	JB   symbols
	MOVQ BX, R10

	MOVQ $(const_blockBytes<<32+const_blockBytes), AX
	ADDQ AX, R14
	ADDQ $const_blockBytes, R8
	ADDQ $block__size, SI
	JMP  block

done:
	VZEROUPPER
	RET

DATA primes<>+0(SB)/8, $(const_prime5+8)
DATA primes<>+8(SB)/8, $const_prime1
DATA primes<>+16(SB)/8, $const_prime2
DATA primes<>+24(SB)/8, $const_prime3
DATA primes<>+32(SB)/8, $const_prime4
GLOBL primes<>(SB), RODATA|NOPTR, $40

#define PRIME(n) VPBROADCASTQ primes<>+(8*n)(SB), Y12

// FACTOR also puts the prime, with its halves swapped, in Y13.
#define FACTOR(n) \
	PRIME(n) \
	VPSHUFD $0xB1, Y12, Y13

// EACH takes a step for four vectors, each with two more to work in. One alone would keep the core waiting.
#define EACH(step, x) \
	step(x, Y0, Y1, Y2) \
	step(x, Y3, Y4, Y5) \
	step(x, Y6, Y7, Y8) \
	step(x, Y9, Y10, Y11)

// TIMES multiplies by the factor in Y12 and Y13. The low halves give 64 bits, and the two cross products the high half.
#define TIMES(x, V, A, B) \
	VPMULLD  Y13, V, A \
	VPMULUDQ Y12, V, V \
	VPSLLQ   $32, A, B \
	VPAND    Y14, A, A \
	VPADDD   B, V, V   \
	VPADDD   A, V, V

#define MULTIPLY(n) \
	FACTOR(n) \
	EACH(TIMES, 0)

#define ROTATE(by, V, A, B) \
	VPSLLQ $by, V, A      \
	VPSRLQ $(64-by), V, V \
	VPOR   A, V, V

#define XORSHIFT(by, V, A, B) \
	VPSRLQ $by, V, A \
	VPXOR  A, V, V

#define COMBINE(op, V, A, B) op Y12, V, V

#define WORD(at, V) \
	MOVL         at(SI), AX \
	VPBROADCASTQ (BX)(AX*1), V

// STARTS loads eight bytes for each of four spans, and clears those past its end. A shift of 64 or more gives zero.
#define STARTS(at, V, A, B) \
	WORD(at, V)             \
	WORD((at+8), A)         \
	VPBLENDD $0x0C, A, V, V \
	WORD((at+16), A)        \
	WORD((at+24), B)        \
	VPBLENDD $0xC0, B, A, A \
	VPBLENDD $0xF0, A, V, V \
	VMOVDQU  at(SI), A      \
	VPSLLQ   $32, A, B      \
	VPSUBD   B, A, A        \
	VPSRLQ   $32, A, A      \
	VPSLLQ   $3, A, A       \
	VPSLLVQ  A, Y15, A      \
	VPANDN   V, A, V

// func hashStartsAVX2(hashes []uint64, buf []byte, spans []span)
TEXT ·hashStartsAVX2(SB), NOSPLIT, $0-72
	MOVQ     hashes_base+0(FP), DI
	MOVQ     buf_base+24(FP), BX
	MOVQ     spans_base+48(FP), SI
	MOVQ     spans_len+56(FP), CX
	VPCMPEQB Y15, Y15, Y15
	VPSLLQ   $32, Y15, Y14         // the high halves
	JMP      test

sixteen:
	STARTS(0, Y0, Y1, Y2)
	STARTS(32, Y3, Y4, Y5)
	STARTS(64, Y6, Y7, Y8)
	STARTS(96, Y9, Y10, Y11)
	MULTIPLY(2)
	EACH(ROTATE, 31)
	MULTIPLY(1)
	PRIME(0)
	EACH(COMBINE, VPXOR)
	EACH(ROTATE, 27)
	MULTIPLY(1)
	PRIME(4)
	EACH(COMBINE, VPADDQ)
	EACH(XORSHIFT, 33)
	MULTIPLY(2)
	EACH(XORSHIFT, 29)
	MULTIPLY(3)
	EACH(XORSHIFT, 32)
	VMOVDQU Y0, (DI)
	VMOVDQU Y3, 32(DI)
	VMOVDQU Y6, 64(DI)
	VMOVDQU Y9, 96(DI)
	ADDQ    $128, SI
	ADDQ    $128, DI

test:
	SUBQ $16, CX
	JGE  sixteen
	VZEROUPPER
	RET

// func longerThanAVX2(dst []uint32, spans []span, size uint32) int
TEXT ·longerThanAVX2(SB), NOSPLIT, $0-64
	MOVQ         dst_base+0(FP), DI
	MOVQ         spans_base+24(FP), SI
	MOVQ         spans_len+32(FP), CX
	VBROADCASTSS size+48(FP), Y6
	LEAQ         ·bitPlaces(SB), R13
	VPXOR        Y4, Y4, Y4
	MOVL         $8, AX
	VMOVD        AX, X5
	VPBROADCASTD X5, Y5
	JMP          test

eight:
	VMOVDQU     (SI), X0
	VMOVDQU     16(SI), X1
	VINSERTI128 $1, 32(SI), Y0, Y0
	VINSERTI128 $1, 48(SI), Y1, Y1
	VSHUFPS     $0x88, Y1, Y0, Y2  // the starts
	VSHUFPS     $0xDD, Y1, Y0, Y0  // the ends
	VPSUBD      Y2, Y0, Y0
	VPCMPGTD    Y6, Y0, Y0
	VMOVMSKPS   Y0, AX
	LIST
	ADDQ        $64, SI

test:
	SUBQ $8, CX
	JGE  eight

	SUBQ dst_base+0(FP), DI
	SHRQ $2, DI
	MOVQ DI, ret+56(FP)
	VZEROUPPER
	RET

// Eight words of ones and eight of zeros hold a mask for any number of hashes.
DATA firstLanes<>+0(SB)/8, $-1
DATA firstLanes<>+8(SB)/8, $-1
DATA firstLanes<>+16(SB)/8, $-1
DATA firstLanes<>+24(SB)/8, $-1
DATA firstLanes<>+32(SB)/8, $-1
DATA firstLanes<>+40(SB)/8, $-1
DATA firstLanes<>+48(SB)/8, $-1
DATA firstLanes<>+56(SB)/8, $-1
GLOBL firstLanes<>(SB), RODATA|NOPTR, $128

// PLACE stores at DI the terms of four hashes. Those past the run's end are read as noTerm.
// A term is made with its value in the low half, and the order turns it round.
#define PLACE(at) \
	VMOVDQU    at(R11)(DX*8), Y0     \
	VPMASKMOVQ at(SI)(CX*8), Y0, Y0  \
	VPCMPEQQ   Y0, Y10, Y1           \
	VMOVMSKPD  Y1, AX                \
	VPXOR      Y4, Y0, Y0            \
	VPMULLD    Y13, Y0, Y1           \
	VPMULUDQ   Y12, Y0, Y0           \
	VPSLLQ     $32, Y1, Y2           \
	VPADDD     Y0, Y1, Y1            \
	VPADDD     Y2, Y1, Y1            \
	VPSRLVD    Y6, Y1, Y1            \
	VPAND      Y7, Y0, Y0            \
	VPXOR      Y8, Y0, Y0            \
	VPBLENDD   $0xAA, Y1, Y0, Y0     \
	SHLL       $5, AX                \
	VMOVDQU    (R12)(AX*1), Y1       \
	VPERMD     Y0, Y1, Y0            \
	VMOVDQU    Y0, (DI)              \
	XORL       $0x1E0, AX            \
	POPCNTL    AX, AX                \
	LEAQ       (DI)(AX*8), DI

// One loop serves all runs, and goes from one to the next without a branch: their lengths cannot be foreseen.
//
// func placeAllAVX2(terms []document.Feature, runs []run, p placement) int
TEXT ·placeAllAVX2(SB), NOSPLIT, $0-64
	MOVQ         terms_base+0(FP), DI
	MOVQ         runs_base+24(FP), BX
	MOVQ         runs_len+32(FP), R8
	IMULQ        $run__size, R8
	ADDQ         BX, R8
	FACTOR(1)
	MOVL         p_shift+52(FP), AX
	SUBL         $32, AX
	VMOVD        AX, X6
	VPBROADCASTD X6, Y6
	VBROADCASTSS p_signMask+48(FP), Y7
	VPXOR        Y10, Y10, Y10
	LEAQ         firstLanes<>+64(SB), R11
	LEAQ         ·placeOrders(SB), R12
	MOVQ         $-8, R13
	XORL         R10, R10
	XORL         CX, CX                          // how many of the run's hashes are done

eight:
	MOVQ         run_hashes(BX), SI
	VPBROADCASTQ run_salt(BX), Y4
	VBROADCASTSS run_weight(BX), Y8
	MOVQ         CX, R9
	SUBQ         (run_hashes+8)(BX), R9 // less those that are left
	MOVQ         R9, DX
	CMPQ         R9, R13
	CMOVQLT      R13, DX
	FETCH_TO_WRITE(1024)
	PLACE(0)
	PLACE(32)
	ADDQ         $8, CX
	LEAQ         run__size(BX), AX
	CMPQ         R9, R13
	CMOVQGE      AX, BX
	CMOVQGE      R10, CX
	CMPQ         BX, R8
	JB           eight

	SUBQ terms_base+0(FP), DI
	SHRQ $3, DI
	MOVQ DI, ret+56(FP)
	VZEROUPPER
	RET

// MARK sets a term's bit in seen, and shifts what it was into R9.
#define MARK(at) \
	MOVL  at(SI), BX     \
	SHRXL R10, BX, DX    \
	MOVL  (R8)(DX*4), AX \
	BTSL  BX, AX         \
	MOVL  AX, (R8)(DX*4) \
	ADCL  R9, R9

// MOVE stores at DI those of four terms whose bits in R, from bit 5 up, are set.
#define MOVE(at, R) \
	ANDL    $0x1E0, R       \
	VMOVDQU (R11)(R*1), Y1  \
	VPERMD  at(SI), Y1, Y1  \
	VMOVDQU Y1, (DI)        \
	POPCNTL R, R            \
	LEAQ    (DI)(R*8), DI

// func keepUnseenAVX2(terms []document.Feature, seen []uint32) int
TEXT ·keepUnseenAVX2(SB), NOSPLIT, $0-56
	MOVQ         terms_base+0(FP), SI
	MOVQ         terms_len+8(FP), CX
	MOVQ         seen_base+24(FP), R8
	MOVQ         SI, DI
	LEAQ         (SI)(CX*8), CX
	MOVL         $5, R10
	LEAQ         ·keepOrders(SB), R11
	VPBROADCASTQ (SI), Y0
	VMOVDQU      Y0, (CX)             // repeats of the first term fill the last eight
	VMOVDQU      Y0, 32(CX)

eight:
	XORL R9, R9
	MARK(0)
	MARK(8)
	MARK(16)
	MARK(24)
	MARK(32)
	MARK(40)
	MARK(48)
	MARK(56)
	NOTL R9
	LEAL (R9)(R9*1), AX
	SHLL $5, R9
	MOVE(0, AX)
	MOVE(32, R9)
	ADDQ $64, SI
	CMPQ SI, CX
	JB   eight

	SUBQ terms_base+0(FP), DI
	SHRQ $3, DI
	MOVQ DI, ret+48(FP)
	VZEROUPPER
	RET

// MARK_BYTES handles 32 bytes. Compared with signs, ASCII is above firstFarByte too.
#define MARK_BYTES(at, half) \
	VMOVDQU   at(SI), Y0               \
	VPSHUFB   Y0, Y8, Y1               \
	VPCMPEQB  Y0, Y1, Y1               \
	VPCMPGTB  Y9, Y0, Y2               \
	VPMOVMSKB Y1, AX                   \
	VPMOVMSKB Y0, BX                   \
	VPMOVMSKB Y2, DX                   \
	ANDL      BX, DX                   \
	MOVL      AX, marks_digit+half(DI) \
	VPSHUFB   Y0, Y7, Y1               \
	VPCMPEQB  Y0, Y1, Y1               \
	VPMOVMSKB Y1, AX                   \
	MOVL      AX, marks_rare+half(DI)  \
	MOVL      BX, marks_high+half(DI)  \
	MOVL      DX, marks_far+half(DI)

// func markBytesAVX2(buf []byte, all []marks, rows *[2][16]byte)
TEXT ·markBytesAVX2(SB), NOSPLIT, $0-56
	MOVQ           buf_base+0(FP), SI
	MOVQ           all_base+24(FP), DI
	MOVQ           all_len+32(FP), CX
	MOVQ           rows+48(FP), AX
	VBROADCASTI128 (AX), Y8
	VBROADCASTI128 16(AX), Y7
	SPLAT((const_firstFarByte-1), X9, Y9)

block:
	MARK_BYTES(0, 0)
	MARK_BYTES(32, 4)
	ADDQ $const_blockBytes, SI
	ADDQ $marks__size, DI
	DECQ CX
	JNZ  block
	VZEROUPPER
	RET
