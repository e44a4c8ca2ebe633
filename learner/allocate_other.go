//go:build !linux

package learner

func allocate[T any](n int) []T { return make([]T, n) }
