//go:build !linux

package memory

// Table returns n zero items.
func Table[T any](n int) []T { return make([]T, n) }

// UseHugePages does nothing.
func UseHugePages() {}
