package corpus

import (
	"errors"
	"io"
	"runtime"
	"sync"
	"sync/atomic"
)

// InOrder works on what next gives, until io.EOF, on every core, and passes the results
// to emit in their order and one at a time. It stops at the first error.
func InOrder[In, Out any](next func() (In, error), work func(In) (Out, error), emit func(Out) error) error {
	var reading sync.Mutex
	var stopped atomic.Bool
	// Each job waits for the error so far from the job before it, and hands it on.
	last := make(chan error, 1)
	last <- nil
	step := func() bool {
		reading.Lock()
		if stopped.Load() {
			reading.Unlock()
			return false
		}
		in, err := next()
		before, done := last, make(chan error, 1)
		last = done
		stopped.CompareAndSwap(false, err != nil)
		reading.Unlock()

		var out Out
		if err == nil {
			out, err = work(in)
		}
		if earlier := <-before; earlier != nil {
			err = earlier
		} else if err == nil {
			err = emit(out)
		}
		stopped.CompareAndSwap(false, err != nil)
		done <- err
		return true
	}
	var group sync.WaitGroup
	for range runtime.GOMAXPROCS(0) + 1 { // one more, for the one that waits its turn
		group.Go(func() {
			for more := true; more; {
				more = step()
			}
		})
	}
	group.Wait()
	if err := <-last; !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

// inParallel does jobs 0 to n-1 on every core, each with the function that it gets from worker.
func inParallel(n int, worker func() func(job int)) {
	var next atomic.Int64
	var group sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), n) {
		group.Go(func() {
			do := worker()
			for job := next.Add(1) - 1; job < int64(n); job = next.Add(1) - 1 {
				do(int(job))
			}
		})
	}
	group.Wait()
}
