// Package memory says how much there is, and hides the wait for data that is visited at random.
package memory

import "unsafe"

// Fetch starts bringing an item into the cache, and does not wait for it.
func Fetch[T any](item *T) { fetch(unsafe.Pointer(item), 1) }

// FetchAll is Fetch for a few kilobytes at most.
func FetchAll[T any](items []T) {
	var item T
	fetch(unsafe.Pointer(unsafe.SliceData(items)), uintptr(len(items))*unsafe.Sizeof(item))
}
