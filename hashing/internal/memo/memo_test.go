package memo

import (
	"strconv"
	"testing"
)

func TestResultsStayRightPastTheCapacity(t *testing.T) {
	calls := 0
	f := New(func(key string) string { calls++; return key + "!" })
	for i := range 2 * slots {
		key := strconv.Itoa(i)
		if first, again := f.Get(key), f.Get(key); first != key+"!" || again != first || calls != i+1 {
			t.Fatalf("%s gave %q and %q after %d calls", key, first, again, calls)
		}
	}
}
