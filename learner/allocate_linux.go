package learner

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// The advice given here is only a hint: all works without it.

const hugePage = 2 << 20

// allocate asks for huge pages under large tables. Buckets are visited at
// random, so with small pages most visits would also miss the TLB.
func allocate[T any](n int) []T {
	items := make([]T, n)
	if memory := bytesOf(items); len(memory) >= hugePage {
		_ = unix.Madvise(memory, unix.MADV_HUGEPAGE)
	}
	return items
}

// warm has another core zero the pages of memory that will be filled from its
// start, since only one can learn.
func warm[T any](items []T) {
	if memory := bytesOf(items); len(memory) >= 2*hugePage {
		go func() { _ = unix.Madvise(memory[hugePage:], unix.MADV_POPULATE_WRITE) }()
	}
}

func bytesOf[T any](items []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(&items[0])), len(items)*int(unsafe.Sizeof(items[0])))
}
