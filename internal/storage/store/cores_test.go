package store

import (
	"fmt"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/sluice/sluice/internal/storage/vfs/crashfs"
)

func TestRequestsThatYieldShareOneCoreAndLearnTheSame(t *testing.T) {
	s := open(t, inMemory(crashfs.New()))
	s.cores = make(cores, 1)
	var teachers errgroup.Group
	for m := range 3 {
		teachers.Go(func() (err error) {
			for i := 0; i < 3 && err == nil; i++ {
				request := numbered(fmt.Sprint("m", m), "p", 1+2000*i, 2000)
				request.Yield = m > 0
				_, err = learn(s, request)
			}
			return err
		})
	}
	if err := teachers.Wait(); err != nil || len(s.cores) != 0 {
		t.Fatalf("%d cores are still taken (%v)", len(s.cores), err)
	}
	if want := digest(s, "m0"); digest(s, "m1") != want || digest(s, "m2") != want {
		t.Error("yielding changed what was learned")
	}
}
