package store

import "runtime"

// cores has a place for each core but one. Requests that yield work only while they hold one.
type cores chan struct{}

func newCores() cores { return make(cores, max(runtime.GOMAXPROCS(0)-1, 1)) }

// run calls do with the number of cores that it may use.
func (c cores) run(yield bool, do func(cores int)) {
	if !yield {
		do(runtime.GOMAXPROCS(0))
		return
	}
	c <- struct{}{}
	defer func() { <-c }()
	do(cap(c) - len(c) + 1)
}
