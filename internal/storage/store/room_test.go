package store

import (
	"bytes"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/internal/storage/vfs"
	"github.com/sluice/sluice/internal/storage/vfs/crashfs"
	"github.com/sluice/sluice/model"
)

// As under a quota, the disk has room by its own account and yet takes no model file.
func TestVersionsThatTheDiskRefusesAreCountedAndDoNotPileUp(t *testing.T) {
	disk := crashfs.New()
	s := open(t, inMemory(disk))
	disk.OnStep(func(step, path string) error {
		if step == "write" && strings.Contains(path, "model.") {
			return syscall.EDQUOT
		}
		return nil
	})
	must(learn(s, numbered("m", "p", 1, 10)))
	before := s.Stats().MemoryBytes
	must(s.Tag(background, "m", "first"))
	if stats := s.Stats(); stats.UnwrittenBytes == 0 || stats.MemoryBytes != before+stats.UnwrittenBytes {
		t.Errorf("from %d bytes to %+v", before, stats)
	}
	must(learn(s, numbered("m", "p", 11, 10)))
	wantCode(t, second(s.Tag(background, "m", "second")), document.Unavailable, "quota")
	wantCode(t, second(s.Rollback(background, "m", "first", KeepThresholds)), document.Unavailable, "quota")

	disk.OnStep(nil)
	must(s.Tag(background, "m", "second"))
	if stats := s.Stats(); stats.UnwrittenBytes != 0 || stats.DiskRefusals != 2 || digest(s, "m@first") != digestOf(10) {
		t.Errorf("got %+v", stats)
	}
}

func TestScoredVersionsGiveWayToLearningAndRollback(t *testing.T) {
	s := open(t, inMemory(crashfs.New()))
	for i := range 6 {
		must(learn(s, numbered("m", "p", 1+100*i, 100)))
		must(s.Tag(background, "m", fmt.Sprint("v", i)))
	}
	s.budget.limit = 3 * s.budget.held.Load()
	for i := range 12 {
		if got := must(s.Model(background, fmt.Sprint("m@v", i%6))).Examples(); got != uint64(100+i%6*100) {
			t.Fatalf("version %d has %d examples", i%6, got)
		}
		if held := s.Stats().MemoryBytes; held > s.budget.limit {
			t.Fatalf("models hold %d of %d bytes", held, s.budget.limit)
		}
	}
	if newest := must(s.Model(background, "m@v5")); newest != must(s.Model(background, "m@v5")) {
		t.Error("a version in use was read again")
	}
	must(learn(s, numbered("m", "p", 601, 100)))
	must(s.Rollback(background, "m", "v0", KeepThresholds))
	s.openVersions.sweep()
	if s.openVersions.sweep(); s.openVersions.bytes.Load() != 0 {
		t.Error("unused versions stayed")
	}
}

func TestADeletedVersionLeavesMemoryAtOnce(t *testing.T) {
	s := open(t, inMemory(crashfs.New()))
	for i, tag := range []string{"first", "second"} {
		must(learn(s, numbered("m", "p", 1+100*i, 100)))
		must(s.Tag(background, "m", tag))
		must(s.Model(background, "m@"+tag))
	}
	second := must(s.Model(background, "m@second"))
	if err := s.DeleteTag(background, "m", "first"); err != nil || s.openVersions.bytes.Load() != second.MemoryBytes() {
		t.Errorf("versions hold %d bytes, and the one that is left %d (%v)", s.openVersions.bytes.Load(), second.MemoryBytes(), err)
	}
	if err := s.Delete(background, "m"); err != nil || s.openVersions.bytes.Load() != 0 {
		t.Errorf("a deleted model's versions hold %d bytes (%v)", s.openVersions.bytes.Load(), err)
	}
}

// refusingFS fails the nth reading of a file or a folder, and all after it.
type refusingFS struct {
	vfs.FS
	left atomic.Int64
}

func (f *refusingFS) refuse(path string) error {
	if strings.Contains(path, "/models/m") && f.left.Add(-1) < 0 {
		return &fs.PathError{Op: "open", Path: path, Err: syscall.EMFILE}
	}
	return nil
}

func (f *refusingFS) Open(path string) (vfs.Reader, error) {
	if err := f.refuse(path); err != nil {
		return nil, err
	}
	return f.FS.Open(path)
}

func (f *refusingFS) List(dir string) ([]string, error) {
	if err := f.refuse(dir); err != nil {
		return nil, err
	}
	return f.FS.List(dir)
}

func TestAFileThatCannotBeReadIsNoDamage(t *testing.T) {
	disk := crashfs.New()
	s := open(t, inMemory(disk))
	must(learn(s, numbered("m", "p", 1, 10)))
	must(s.Tag(background, "m", "v"))
	must(learn(s, numbered("m", "p", 11, 10)))
	check(t, snapshotAll(s))
	must(s.Rollback(background, "m", "v", KeepThresholds))
	must(learn(s, numbered("m", "q", 1, 50)))
	want := observe(s)

	for reads, failed := int64(0), true; failed; reads++ {
		refusing := &refusingFS{FS: disk.Crash(rand.New(rand.NewPCG(1, 1)))}
		options := inMemory(nil)
		options.fs = refusing
		refusing.left.Store(reads)
		repairs, repairErr := RepairModels(background, options, nil)
		if failed = repairErr != nil; failed {
			wantCode(t, repairErr, document.Unavailable, "too many open files", "ulimit")
		} else if len(repairs[0].Problems) > 0 || reads < 5 {
			t.Fatalf("after %d reads: %+v", reads, repairs)
		}
		refusing.left.Store(reads)
		s := open(t, options)
		if _, err := s.Get(background, "m@v", false); err != nil {
			wantCode(t, err, document.Unavailable, "too many open files", "needs no repair")
		}
		if refusing.left.Store(1 << 40); observe(s) != want {
			t.Fatalf("after %d reads and then none:\n got %s\nwant %s", reads, observe(s), want)
		}
	}
}

func TestQuickRestartsKeepTheVersionFromBeforeBadLabels(t *testing.T) {
	for _, apart := range []time.Duration{time.Second, 2 * time.Minute, 11 * time.Minute, 3 * time.Hour} {
		options, now, next := inMemory(crashfs.New()), time.Unix(1e9, 0), 1
		options.now = func() time.Time { return now }
		run := func(after time.Duration, examples int) (versions []Version) {
			now = now.Add(after)
			s := open(t, options)
			must(learn(s, numbered("m", "p", next, examples)))
			next += examples
			defer s.Close()
			return must(s.Get(background, "m", false)).Versions
		}
		for range 12 {
			run(apart, 5)
		}
		good := uint64(next - 1)
		run(apart, 30)
		for restart := range 12 {
			versions := run(5*time.Second, 5)
			if len(versions) > keepAuto || !slices.ContainsFunc(versions, func(v Version) bool { return v.Examples == good }) {
				t.Fatalf("with runs %v apart, restart %d left %v", apart, restart+1, versions)
			}
		}
	}
}

func TestDeletedNamesLeaveNoFolderAndAreRemembered(t *testing.T) {
	disk := crashfs.New()
	s := open(t, inMemory(disk))
	var revision uint64
	for i := range 100 {
		revision = must(learn(s, numbered(fmt.Sprint("m", i), "p", 1, 1))).Revision
		check(t, s.Delete(background, fmt.Sprint("m", i)))
	}
	size := 0
	for file := range uint32(tombstoneFiles) {
		size += len(must(vfs.ReadFile(disk, s.tombstonePath(file))))
	}
	if folders := must(disk.List(s.root)); len(folders) > 0 || len(s.sortedHandles()) > 0 || size > 100*64 || s.Stats().MemoryBytes != 0 {
		t.Fatalf("left %v, %d bytes and %+v", folders, size, s.Stats())
	}
	s = open(t, inMemory(disk.Crash(rand.New(rand.NewPCG(1, 1)))))
	if !must(s.DescribeProducer(background, "m99", "p")).Forgotten {
		t.Error("the producer seems new")
	}
	wantCode(t, second(learn(s, numbered("m99", "p", 1, 1))), document.OutcomeUnknown)
	if r := must(learn(s, numbered("m99", "q", 1, 1))); r.Revision <= revision {
		t.Errorf("revision %d came again", r.Revision)
	}
}

func TestDeletingRacesWithLearning(t *testing.T) {
	options := inMemory(crashfs.New())
	s := open(t, options)
	var running sync.WaitGroup
	for worker := range 4 {
		running.Go(func() {
			for range 100 {
				err := second(learn(s, LearnRequest{Model: "m", Rows: document.BatchOf(examples(1, 1)...)}))
				if worker%2 == 0 {
					err = s.Delete(background, "m")
				} else if err == nil {
					err = s.Export(background, "m", model.Whole, new(bytes.Buffer))
				}
				if code := document.CodeOf(err); err != nil && code != document.NotFound && code != document.Unavailable {
					t.Error(err)
				}
			}
		})
	}
	running.Wait()
	must(learn(s, numbered("m", "p", 1, 1)))
	if got, want := observe(open(t, options)), observe(s); got != want {
		t.Errorf("a restart gives %s, not %s", got, want)
	}
}
