//go:build !amd64 || purego

package dataset

func nextSpecial(text string, at int) int { return nextSpecialGo(text, at) }
