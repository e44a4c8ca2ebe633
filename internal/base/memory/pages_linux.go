package memory

import (
	"runtime/debug"
	"unsafe"

	"golang.org/x/sys/unix"
)

const hugePage = 2 << 20

// UseHugePages has the heap grow on huge pages for a while. A short job otherwise spends a tenth of
// its time on the faults of small ones. Call it once, while the heap is small.
//
// The runtime has no such setting, but it keeps the addresses of what is freed, and the kernel
// keeps the advice on them. None of that memory is touched here.
func UseHugePages() {
	const size = 256 << 20
	// Where so many addresses are not to be had, make would end the program.
	trial, err := unix.Mmap(-1, 0, 4*size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil || unix.Munmap(trial) != nil {
		return
	}
	_ = unix.Madvise(aligned[byte](size), unix.MADV_HUGEPAGE)
	debug.FreeOSMemory()
}

// aligned returns n zero items that start a huge page. What is passed over is never touched.
func aligned[T any](n int) []T {
	var item T
	size := int(unsafe.Sizeof(item))
	items := make([]T, n+hugePage/size)
	return items[int(-uintptr(unsafe.Pointer(&items[0]))%hugePage)/size:][:n:n]
}

// Table returns n zero items, on huge pages if they are many. With small pages most
// visits at random would also miss the TLB. While the caller fills
// the memory from its start, another core has it zeroed from its end.
func Table[T any](n int) []T {
	var item T
	size := int(unsafe.Sizeof(item))
	if n*size < hugePage {
		return make([]T, n)
	}
	items := aligned[T](n)
	memory := unsafe.Slice((*byte)(unsafe.Pointer(&items[0])), n*size)
	// These are only hints: all works without them.
	_ = unix.Madvise(memory, unix.MADV_HUGEPAGE)
	go func() {
		for at := (len(memory) - 1) &^ (hugePage - 1); at > 0; at -= hugePage {
			_ = unix.Madvise(memory[at:min(at+hugePage, len(memory))], unix.MADV_POPULATE_WRITE)
		}
	}()
	return items
}
