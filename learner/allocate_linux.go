package learner

import (
	"syscall"
	"unsafe"
)

// allocate asks for huge pages under large tables. Buckets are visited at
// random, so with small pages most visits would also miss the TLB.
func allocate[T any](n int) []T {
	items := make([]T, n)
	if size := n * int(unsafe.Sizeof(items[0])); size >= 2<<20 {
		// Only a hint: the table works without it.
		_ = syscall.Madvise(unsafe.Slice((*byte)(unsafe.Pointer(&items[0])), size), syscall.MADV_HUGEPAGE)
	}
	return items
}
