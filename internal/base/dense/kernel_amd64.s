//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// NEXT repeats from loop until AX, the place, has reached CX.
#define NEXT ADDQ $8, AX; CMPQ AX, CX; JB loop

// func addScaledAVX2(sum, v []float32, by float32)
TEXT ·addScaledAVX2(SB), NOSPLIT, $0-52
	MOVQ         sum_base+0(FP), DI
	MOVQ         sum_len+8(FP), CX
	MOVQ         v_base+24(FP), SI
	VBROADCASTSS by+48(FP), Y0
	XORL         AX, AX

loop:
	VMULPS  (SI)(AX*4), Y0, Y1
	VADDPS  (DI)(AX*4), Y1, Y1
	VMOVUPS Y1, (DI)(AX*4)
	NEXT
	VZEROUPPER
	RET

#define TILE(DO) DO(0, Y0); DO(32, Y1); DO(64, Y2); DO(96, Y3); DO(128, Y4); DO(160, Y5); DO(192, Y6); DO(224, Y7)
#define LOAD(at, sum) VMOVUPS at(DI)(AX*4), sum
#define ADD(at, sum) VMULPS at(DX)(AX*4), Y8, Y9; VADDPS sum, Y9, sum
#define STORE(at, sum) VMOVUPS sum, at(DI)(AX*4)

// func addTermsAVX2(sum []float32, terms []Term)
TEXT ·addTermsAVX2(SB), NOSPLIT, $0-48
	MOVQ sum_base+0(FP), DI
	XORL AX, AX

tile:
	MOVQ terms_base+24(FP), SI
	MOVQ terms_len+32(FP), CX
	TILE(LOAD)

term:
	MOVQ         Term_Vector(SI), DX
	VBROADCASTSS Term_By(SI), Y8
	TILE(ADD)
	ADDQ         $Term__size, SI
	DECQ         CX
	JNZ          term
	TILE(STORE)
	ADDQ         $const_tile, AX
	CMPQ         AX, sum_len+8(FP)
	JB           tile
	VZEROUPPER
	RET

// func dotAVX2(a, b []float32, sums *[lanes]float32)
TEXT ·dotAVX2(SB), NOSPLIT, $0-56
	MOVQ   a_base+0(FP), DI
	MOVQ   a_len+8(FP), CX
	MOVQ   b_base+24(FP), SI
	VXORPS Y0, Y0, Y0
	XORL   AX, AX

loop:
	VMOVUPS (DI)(AX*4), Y1
	VMULPS  (SI)(AX*4), Y1, Y1
	VADDPS  Y1, Y0, Y0
	NEXT
	MOVQ    sums+48(FP), DI
	VMOVUPS Y0, (DI)
	VZEROUPPER
	RET

// func standardizeAVX2(dst, v, means, deviations []float32, reach, scale float32)
TEXT ·standardizeAVX2(SB), NOSPLIT, $0-104
	MOVQ         dst_base+0(FP), DI
	MOVQ         dst_len+8(FP), CX
	MOVQ         v_base+24(FP), SI
	MOVQ         means_base+48(FP), BX
	MOVQ         deviations_base+72(FP), DX
	VBROADCASTSS reach+96(FP), Y2
	VBROADCASTSS scale+100(FP), Y0
	VXORPS       Y3, Y3, Y3
	VSUBPS       Y2, Y3, Y3
	XORL         AX, AX

loop:
	VMOVUPS (SI)(AX*4), Y1
	VSUBPS  (BX)(AX*4), Y1, Y1
	VDIVPS  (DX)(AX*4), Y1, Y1
	VMINPS  Y1, Y2, Y1
	VMAXPS  Y1, Y3, Y1
	VMULPS  Y0, Y1, Y1
	VMOVUPS Y1, (DI)(AX*4)
	NEXT
	VZEROUPPER
	RET

// func scaleAVX2(v []float32, by float32)
TEXT ·scaleAVX2(SB), NOSPLIT, $0-28
	MOVQ         v_base+0(FP), DI
	MOVQ         v_len+8(FP), CX
	VBROADCASTSS by+24(FP), Y0
	XORL         AX, AX

loop:
	VMULPS  (DI)(AX*4), Y0, Y1
	VMOVUPS Y1, (DI)(AX*4)
	NEXT
	VZEROUPPER
	RET
