package memory

import (
	"runtime/debug"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
	machinememory "github.com/pbnjay/memory"
)

// Limit is the least of the machine's memory, its control group's limit
// and GOMEMLIMIT.
var Limit = sync.OnceValue(func() int64 {
	limit := uint64(debug.SetMemoryLimit(-1))
	if total := machinememory.TotalMemory(); total > 0 {
		limit = min(limit, total)
	}
	if group, err := memlimit.FromCgroup(); err == nil {
		limit = min(limit, group)
	}
	return int64(limit)
})
