package learner

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// allocate asks for huge pages under large tables. Buckets are visited at
// random, so with small pages most visits would also miss the TLB. Another core
// has the pages zeroed meanwhile, since only one can learn.
func allocate[T any](n int) []T {
	const hugePage = 2 << 20
	items := make([]T, n)
	if size := n * int(unsafe.Sizeof(items[0])); size >= hugePage {
		// These are only hints: the table works without them.
		memory := unsafe.Slice((*byte)(unsafe.Pointer(&items[0])), size)
		_ = unix.Madvise(memory, unix.MADV_HUGEPAGE)
		go func() { _ = unix.Madvise(memory[hugePage:], unix.MADV_POPULATE_WRITE) }()
	}
	return items
}
