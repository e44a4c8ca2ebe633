package memory

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"unsafe"
)

// advised reports whether the kernel would back an address with a huge page.
func advised(t *testing.T, address uintptr) bool {
	maps, err := os.ReadFile("/proc/self/smaps")
	if err != nil {
		t.Skip(err)
	}
	inside := false
	for line := range strings.Lines(string(maps)) {
		var from, to uintptr
		if n, _ := fmt.Sscanf(line, "%x-%x ", &from, &to); n == 2 {
			inside = from <= address && address < to
		} else if inside && strings.HasPrefix(line, "VmFlags:") {
			return strings.Contains(line, " hg")
		}
	}
	return false
}

// UseHugePages leans on how the runtime reuses addresses, which a new release of Go may change.
func TestTheHeapGrowsOnHugePages(t *testing.T) {
	if _, err := os.Stat("/sys/kernel/mm/transparent_hugepage"); err != nil {
		t.Skip(err)
	}
	UseHugePages()
	blocks := make([][]byte, 32)
	for i := range blocks {
		blocks[i] = make([]byte, 1<<20)
	}
	if !advised(t, uintptr(unsafe.Pointer(&blocks[len(blocks)-1][0]))) {
		t.Error("new memory is on small pages")
	}
}
