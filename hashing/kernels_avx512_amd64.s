//go:build !purego

#include "go_asm.h"
#include "textflag.h"
#include "kernels_amd64.h"

// These do the work of kernels in kernels_amd64.s, eight hashes or 64 bytes at a time.

DATA lanes<>+0(SB)/8, $0x0706050403020100
DATA lanes<>+8(SB)/8, $0x0F0E0D0C0B0A0908
DATA lanes<>+16(SB)/8, $0x1716151413121110
DATA lanes<>+24(SB)/8, $0x1F1E1D1C1B1A1918
DATA lanes<>+32(SB)/8, $0x2726252423222120
DATA lanes<>+40(SB)/8, $0x2F2E2D2C2B2A2928
DATA lanes<>+48(SB)/8, $0x3736353433323130
DATA lanes<>+56(SB)/8, $0x3F3E3D3C3B3A3938
GLOBL lanes<>(SB), RODATA|NOPTR, $64

#define SPLATQ(value, Z) \
	MOVQ         $value, AX \
	VPBROADCASTQ AX, Z

// EDGES stores the first 16 offsets in Z0, and drops them.
#define EDGES(at) \
	VPMOVZXBD X0, Z1     \
	VPADDD    Z4, Z1, Z1 \
	VMOVDQU32 Z1, at(DI) \
	VALIGNQ   $2, Z0, Z0, Z0

// Starts and ends alternate, so the edges in order are the words.
//
// func findSpansAVX512(buf []byte, blocks []block, words, symbols []span)
TEXT ·findSpansAVX512(SB), NOSPLIT, $0-96
	MOVQ      buf_base+0(FP), R8
	MOVQ      blocks_base+24(FP), SI
	MOVQ      blocks_len+32(FP), CX
	MOVQ      words_base+48(FP), DI
	MOVQ      symbols_base+72(FP), R10
	XORL      R9, R9                   // the last word bit of the block before
	VMOVDQU8  lanes<>(SB), Z3
	VPXORD    Z4, Z4, Z4               // the block's offset
	SPLATQ(0x4000000040, Z5)
	SPLATQ(0x2727272727272727, Z6)     // apostrophes
	SPLATQ(1<<32, Z7)                  // a symbol's length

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

	MOVQ     block_word(SI), BX
	MOVQ     block_symbol(SI), R11
	MOVQ     (block__size+block_word)(SI), DX
	VPCMPEQB (R8), Z6, K1
	KMOVQ    K1, R12
	MOVQ     BX, AX
	SHRQ     $1, DX, AX
	LEAQ     (R9)(BX*2), DX
	ANDQ     DX, AX
	ANDQ     R11, AX
	ANDQ     R12, AX                   // the apostrophes inside words
	ORQ      AX, BX
	XORQ     AX, R11
	LEAQ     (R9)(BX*2), AX
	XORQ     BX, AX
	SHRQ     $63, BX
	MOVQ     BX, R9

	KMOVQ         AX, K1
	VPCOMPRESSB.Z Z3, K1, Z0
	POPCNTQ       AX, AX
	LEAQ          (DI)(AX*4), BX

edges:
	EDGES(0)
	EDGES(64)
	ADDQ $128, DI
	CMPQ DI, BX
	JB   edges
	MOVQ BX, DI

	KMOVQ         R11, K1
	VPCOMPRESSB.Z Z3, K1, Z0
	POPCNTQ       R11, AX
	LEAQ          (R10)(AX*8), BX

symbols:
	VPUNPCKLBW X0, X0, X1
	VPMOVZXBD  X1, Z1
	VPADDD     Z4, Z1, Z1
	VPADDD     Z7, Z1, Z1
	VMOVDQU32  Z1, (R10)
	VALIGNQ    $1, Z0, Z0, Z0
	ADDQ       $64, R10
	CMPQ       R10, BX
	JB         symbols
	MOVQ       BX, R10

	VPADDD Z5, Z4, Z4
	ADDQ   $64, R8
	ADDQ   $block__size, SI
	JMP    block

done:
	VZEROUPPER
	RET

#define XORSHIFT(by) \
	VPSRLQ $by, Z2, Z3 \
	VPXORQ Z3, Z2, Z2

// PAIR loads eight bytes for each of two spans. Four of these are quicker than a gather.
#define PAIR(at, X) \
	MOVL    at(SI)(R10*1), AX     \
	MOVL    (at+8)(SI)(R10*1), DX \
	VMOVQ   (BX)(AX*1), X         \
	VMOVHPS (BX)(DX*1), X, X

// func hashSimpleAVX512(hashes []uint64, hard []uint32, buf []byte, spans []span, pt *part) int
TEXT ·hashSimpleAVX512(SB), NOSPLIT, $0-112
	MOVQ         hashes_base+0(FP), DI
	MOVQ         hard_base+24(FP), R8
	MOVQ         buf_base+48(FP), BX
	MOVQ         spans_base+72(FP), SI
	MOVQ         spans_len+80(FP), CX
	MOVQ         pt+96(FP), DX
	VPBROADCASTQ part_over(DX), Z8
	VPBROADCASTQ part_length(DX), Z9
	VPBROADCASTQ part_longest(DX), Z10
	VPBROADCASTQ part_wide(DX), Z11
	XORL         R10, R10              // the offset, in a span, of the end to count from
	CMPB         part_fromEnd(DX), $0
	JE           constants
	MOVL         $4, R10
	SUBQ         part_length(DX), BX

constants:
	SPLATQ(const_prime1, Z16)
	SPLATQ(const_prime2, Z17)
	SPLATQ(const_prime3, Z18)
	SPLATQ(const_prime4, Z19)
	SPLATQ(const_prime5+8, Z20)
	SPLATQ(-1, Z22)
	SPLATQ(0x800000008, Z24)
	VPMOVZXBD lanes<>(SB), Y25
	XORL      R9, R9
	JMP       test

eight:
	PAIR(0, X2)
	PAIR(16, X3)
	PAIR(32, X4)
	PAIR(48, X5)
	VINSERTI128  $1, X3, Y2, Y2
	VINSERTI128  $1, X5, Y4, Y4
	VINSERTI64X4 $1, Y4, Z2, Z2
	VMOVDQU64    (SI), Z0
	VPSLLQ       $32, Z0, Z1
	VPSUBQ       Z1, Z0, Z1
	VPSRLQ       $32, Z1, Z1 // the sizes
	VPMINUQ      Z9, Z1, Z0
	VPSLLQ       $3, Z0, Z0
	VPSLLVQ      Z0, Z22, Z0 // a shift of 64 gives zero
	VPANDNQ      Z2, Z0, Z2

	VPCMPGTQ      Z8, Z1, K1
	VPCMPGTQ      Z10, Z1, K2
	VPTESTMQ      Z11, Z2, K1, K3
	KORB          K2, K3, K3
	VPCOMPRESSD.Z Y25, K3, Y4
	VMOVDQU       Y4, (R8)(R9*4)
	KMOVB         K3, AX
	POPCNTL       AX, AX
	ADDQ          AX, R9
	VPADDD        Y24, Y25, Y25

	VPMULLQ   Z17, Z2, Z2
	VPROLQ    $31, Z2, Z2
	VPMULLQ   Z16, Z2, Z2
	VPXORQ    Z20, Z2, Z2
	VPROLQ    $27, Z2, Z2
	VPMULLQ   Z16, Z2, Z2
	VPADDQ    Z19, Z2, Z2
	XORSHIFT(33)
	VPMULLQ   Z17, Z2, Z2
	XORSHIFT(29)
	VPMULLQ   Z18, Z2, Z2
	VPSRLQ    $32, Z2, Z3
	VPXORQ.Z  Z3, Z2, K1, Z2
	VMOVDQU64 Z2, (DI)
	ADDQ      $64, SI
	ADDQ      $64, DI

test:
	SUBQ $8, CX
	JGE  eight

	MOVQ R9, ret+104(FP)
	VZEROUPPER
	RET

// PLACE stores at DI the terms of the hashes that K1 picks. The ternary operation is a&b^c.
#define PLACE(at) \
	VMOVDQU64.Z   at(SI)(CX*8), K1, Z0 \
	VPTESTMQ      Z0, Z0, K2           \
	VPXORQ        Z4, Z0, Z0           \
	VPMULLQ       Z5, Z0, Z0           \
	VPSRLVQ       Z6, Z0, Z1           \
	VPTERNLOGQ    $0x6A, Z8, Z7, Z0    \
	VPSLLQ        $32, Z0, Z0          \
	VPORQ         Z1, Z0, Z0           \
	VPCOMPRESSQ.Z Z0, K2, Z0           \
	VMOVDQU64     Z0, (DI)             \
	KMOVB         K2, AX               \
	POPCNTL       AX, AX               \
	LEAQ          (DI)(AX*8), DI

// func placeAllAVX512(terms []document.Feature, runs []run, p placement) int
TEXT ·placeAllAVX512(SB), NOSPLIT, $0-64
	MOVQ         terms_base+0(FP), DI
	MOVQ         runs_base+24(FP), BX
	MOVQ         runs_len+32(FP), R8
	IMULQ        $run__size, R8
	ADDQ         BX, R8
	SPLATQ(const_prime1, Z5)
	MOVL         p_shift+52(FP), AX
	VPBROADCASTQ AX, Z6
	VBROADCASTSS p_signMask+48(FP), Z7
	MOVL         $-1, R11
	MOVL         $16, R13
	XORL         R10, R10
	XORL         CX, CX                // how many of the run's hashes are done

sixteen:
	MOVQ         run_hashes(BX), SI
	VPBROADCASTQ run_salt(BX), Z4
	VBROADCASTSS run_weight(BX), Z8
	MOVQ         (run_hashes+8)(BX), R9
	SUBQ         CX, R9                 // those that are left
	MOVQ         R9, DX
	CMPQ         R9, R13
	CMOVQGT      R13, DX
	BZHIL        DX, R11, DX
	KMOVW        DX, K1
	FETCH_TO_WRITE(1024)
	FETCH_TO_WRITE(1088)
	PLACE(0)
	KSHIFTRW     $8, K1, K1
	PLACE(64)
	ADDQ         $16, CX
	LEAQ         run__size(BX), AX
	CMPQ         R9, R13
	CMOVQLE      AX, BX
	CMOVQLE      R10, CX
	CMPQ         BX, R8
	JB           sixteen

	SUBQ terms_base+0(FP), DI
	SHRQ $3, DI
	MOVQ DI, ret+56(FP)
	VZEROUPPER
	RET
