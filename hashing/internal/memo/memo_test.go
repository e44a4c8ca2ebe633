package memo

import (
	"strconv"
	"strings"
	"testing"

	"github.com/cespare/xxhash/v2"
)

func TestResultsStayRightPastTheCapacity(t *testing.T) {
	calls := 0
	f := New(func(key string) string { calls++; return key + "!" })
	for i := range 2 * slots {
		key := strings.Repeat("x", i%20) + strconv.Itoa(i)
		hash := xxhash.Sum64String(key) >> (i % 2 * 64) // every other one collides
		if first, again := f.GetHashed(key, hash), f.GetHashed(key, hash); first != key+"!" || again != first || calls != i+1 {
			t.Fatalf("%s gave %q and %q after %d calls", key, first, again, calls)
		}
	}
}
