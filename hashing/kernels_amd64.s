//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// Each kernel has a twin in Go, which says what it does. A text has at least one block.

#define SPLAT(byte, X, Y) \
	MOVL         $byte, AX \
	VMOVD        AX, X     \
	VPBROADCASTB X, Y

// CLASSIFY handles 32 bytes. A byte is in a set if the row that its low four bits
// select has the bit that its high four select. Bytes above 0x7F select no row.
#define CLASSIFY(at, half) \
	VMOVDQU   at(SI), Y0                \
	VPOR      Y0, Y7, Y7                \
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
	VPADDB    Y0, Y13, Y1               \
	VPCMPGTB  Y1, Y14, Y1               \
	VPAND     Y6, Y1, Y1                \
	VPADDB    Y1, Y0, Y0                \
	VMOVDQU   Y0, at(SI)

// func classifyAVX2(buf []byte, blocks []block, classes *byteClasses) (ascii bool)
TEXT ·classifyAVX2(SB), NOSPLIT, $0-57
	MOVQ           buf_base+0(FP), SI
	MOVQ           blocks_base+24(FP), DI
	MOVQ           blocks_len+32(FP), CX
	MOVQ           classes+48(FP), DX
	VPBROADCASTB   byteClasses_caseBit(DX), Y6
	VPXOR          Y7, Y7, Y7                  // the OR of all bytes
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

	VPMOVMSKB Y7, AX
	TESTL     AX, AX
	SETEQ     ascii+56(FP)
	VZEROUPPER
	RET

#define EDGE(at) \
	TZCNTQ AX, DX     \
	ADDL   R8, DX     \
	MOVL   DX, at(DI) \
	BLSRQ  AX, AX

#define EDGES(at) \
	EDGE(at)      \
	EDGE(at+4)    \
	EDGE(at+8)    \
	EDGE(at+12)

// Starts and ends alternate, so the edges in order are the spans. A block's first
// 32 edges are written whether they exist or not, which spares a mispredicted branch.
//
// func findWordsBMI(blocks []block, words []span) int
TEXT ·findWordsBMI(SB), NOSPLIT, $0-56
	MOVQ blocks_base+0(FP), SI
	MOVQ blocks_len+8(FP), CX
	MOVQ words_base+24(FP), DI
	XORL R8, R8                // the block's offset
	XORL R9, R9                // the last word bit of the block before

block:
	MOVQ    block_word(SI), BX
	LEAQ    (R9)(BX*2), AX
	XORQ    BX, AX
	SHRQ    $63, BX
	MOVQ    BX, R9
	POPCNTQ AX, BX
	LEAQ    (DI)(BX*4), R10

edges:
	EDGES(0)
	EDGES(16)
	EDGES(32)
	EDGES(48)
	EDGES(64)
	EDGES(80)
	EDGES(96)
	EDGES(112)
	ADDQ  $128, DI
	TESTQ AX, AX
	JNZ   edges

	MOVQ R10, DI
	ADDL $64, R8
	ADDQ $block__size, SI
	DECQ CX
	JNZ  block

	SUBQ words_base+24(FP), DI
	SHRQ $3, DI
	MOVQ DI, ret+48(FP)
	RET

#define SPLATQ(value, Z) \
	MOVQ         $value, AX \
	VPBROADCASTQ AX, Z

#define XORSHIFT(by) \
	VPSRLQ $by, Z2, Z3 \
	VPXORQ Z3, Z2, Z2

// func hashShortAVX512(hashes []uint64, long []uint32, buf []byte, spans []span) int
TEXT ·hashShortAVX512(SB), NOSPLIT, $0-104
	MOVQ hashes_base+0(FP), DI
	MOVQ long_base+24(FP), R8
	MOVQ buf_base+48(FP), BX
	MOVQ spans_base+72(FP), SI
	MOVQ spans_len+80(FP), CX
	XORL R9, R9
	TESTQ CX, CX
	JZ   done
	SPLATQ(const_prime1, Z16)
	SPLATQ(const_prime2, Z17)
	SPLATQ(const_prime3, Z18)
	SPLATQ(const_prime4, Z19)
	SPLATQ(const_prime5+8, Z20)
	SPLATQ(0xFFFFFFFF, Z21)
	SPLATQ(-1, Z22)
	SPLATQ(8, Z23)
	VPMOVQD   Z23, Y24
	MOVQ      $0x0706050403020100, AX
	VMOVQ     AX, X0
	VPMOVZXBD X0, Y25                 // the lanes' indexes

eight:
	MOVL      $8, AX
	CMPQ      CX, AX
	CMOVQLT   CX, AX
	MOVL      $0xFF, DX
	BZHIL     AX, DX, DX
	KMOVB     DX, K1                  // the lanes in use
	KMOVB     DX, K2
	VMOVDQU64.Z (SI), K1, Z0
	VPSRLQ    $32, Z0, Z1
	VPANDQ    Z21, Z0, Z0             // starts
	VPSUBQ    Z0, Z1, Z1              // sizes
	VPXORQ    Z2, Z2, Z2
	VPGATHERQQ (BX)(Z0*1), K2, Z2

	VPCMPGTQ  Z23, Z1, K3
	VPCOMPRESSD.Z Y25, K3, Y4
	VMOVDQU   Y4, (R8)(R9*4)
	KMOVB     K3, AX
	POPCNTL   AX, AX
	ADDQ      AX, R9
	VPADDD    Y24, Y25, Y25

	VPSLLQ  $3, Z1, Z1
	VPSLLVQ Z1, Z22, Z1 // a shift of 64 or more gives zero
	VPANDNQ Z2, Z1, Z2
	VPMULLQ Z17, Z2, Z2
	VPROLQ  $31, Z2, Z2
	VPMULLQ Z16, Z2, Z2
	VPXORQ  Z20, Z2, Z2
	VPROLQ  $27, Z2, Z2
	VPMULLQ Z16, Z2, Z2
	VPADDQ  Z19, Z2, Z2
	XORSHIFT(33)
	VPMULLQ Z17, Z2, Z2
	XORSHIFT(29)
	VPMULLQ Z18, Z2, Z2
	XORSHIFT(32)
	VMOVDQU64 Z2, K1, (DI)

	ADDQ $64, SI
	ADDQ $64, DI
	SUBQ $8, CX
	JGT  eight
	VZEROUPPER

done:
	MOVQ R9, ret+96(FP)
	RET

// func addUnseenBMI(out []document.Feature, hashes []uint64, seen []uint32, p *placement) int
TEXT ·addUnseenBMI(SB), NOSPLIT, $0-88
	MOVQ    out_base+0(FP), DI
	MOVQ    hashes_base+24(FP), SI
	MOVQ    hashes_len+32(FP), CX
	MOVQ    seen_base+48(FP), R8
	MOVQ    p+72(FP), AX
	MOVQ    placement_salt(AX), R9
	MOVL    placement_weight(AX), R10
	MOVL    placement_signMask(AX), R11
	MOVBLZX placement_shift(AX), R12
	MOVQ    $const_prime1, R13
	XORL    R15, R15
	LEAQ    (SI)(CX*8), SI
	NEGQ    CX
	JZ      done

next:
	MOVQ  (SI)(CX*8), AX
	XORQ  R9, AX
	IMULQ R13, AX
	SHRXQ R12, AX, BX       // the bucket
	ANDL  R11, AX
	XORL  R10, AX           // the value
	MOVL  BX, (DI)(R15*8)
	MOVL  AX, 4(DI)(R15*8)
	MOVL  BX, DX
	SHRL  $5, DX
	MOVL  (R8)(DX*4), AX
	BTSL  BX, AX
	SBBQ  $-1, R15          // one more, unless the bit was set
	MOVL  AX, (R8)(DX*4)
	INCQ  CX
	JNZ   next

done:
	MOVQ R15, ret+80(FP)
	RET
