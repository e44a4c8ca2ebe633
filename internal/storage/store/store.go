// Package store keeps named models durably. It has the locks, the files and the
// clock: it sends each change through a journal as an entry, has package state
// apply it, and takes the snapshots that shorten a replay.
//
// Errors are *document.Error, or a context's.
package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/document/embedding"
	"github.com/sluice/sluice/internal/base/parallel"
	"github.com/sluice/sluice/internal/storage/journal"
	"github.com/sluice/sluice/internal/storage/state"
	"github.com/sluice/sluice/internal/storage/vfs"
)

// The top level of a data folder.
const (
	lockFile      = "lock"
	spareFile     = "spare"
	modelsDir     = "models"
	deletedDir    = "deleted"
	replicaDir    = "replica"
	quarantineDir = "quarantine"
)

// ErrLocked means that another process has the data folder open for writing.
var ErrLocked = document.Errorf(document.Unavailable, "another process is writing to this data folder; wait for it to finish, or use another folder")

// Options configures a Store.
type Options struct {
	Dir string
	// ReadOnly takes no lock and changes nothing, so it works beside a writer.
	// Each model stays as it was when first used.
	ReadOnly bool
	// Lazy loads a model on first use. Otherwise all are loaded in the background.
	Lazy bool
	// NoAutoCreate makes learning into an unknown model fail.
	NoAutoCreate bool
	Limits       Limits
	Embeddings   embedding.Sources
	Logger       *slog.Logger
	// Shared makes the store a replica of a journal that other nodes write too.
	Shared journal.Connect

	// Tests replace these.
	fs           vfs.FS
	now          func() time.Time
	segmentBytes int64
	spareBytes   int64
	noJanitor    bool
}

// A Store holds the models of one data folder. It is safe for concurrent use.
type Store struct {
	options Options
	root    string // holds a folder for each model
	lock    io.Closer
	journal journal.Journal
	shared  journal.Shared // the same journal, on a replica
	budget  *budget
	cores   cores

	handles      sync.Map // of *handle, by name
	creating     sync.Mutex
	openVersions openVersions
	spare        spare
	settling     singleflight.Group

	ready  chan struct{}
	halted atomic.Pointer[document.Error]
	failed chan error

	life       context.Context
	cancel     context.CancelFunc
	background sync.WaitGroup
	close      func() error
	// folder is read-locked by whatever may write, so that none outlasts the lock.
	folder   sync.RWMutex
	released bool

	snapshots, snapshotFailures, journalFailures, diskRefusals atomic.Uint64
}

// Open takes a data folder, and creates it if need be. It does not wait for
// recovery: see Ready. ctx bounds the opening alone.
func Open(ctx context.Context, options Options) (*Store, error) {
	options.fs = cmp.Or[vfs.FS](options.fs, vfs.OS{Folder: options.Dir})
	options.spareBytes = cmp.Or(options.spareBytes, defaultSpareBytes)
	options.Logger = cmp.Or(options.Logger, slog.New(slog.DiscardHandler))
	options.Limits = options.Limits.withDefaults()
	if options.now == nil {
		options.now = time.Now
	}
	s := &Store{options: options, budget: newBudget(options.Limits.Memory), cores: newCores(), ready: make(chan struct{}), failed: make(chan error, 1)}
	s.life, s.cancel = context.WithCancel(context.Background())
	if err := s.open(ctx); err != nil {
		s.cancel()
		if s.lock != nil {
			_ = s.lock.Close()
		}
		if document.CodeOf(err) == 0 {
			err = document.Errorf(document.Unavailable, "cannot open the data folder %s: %v%s", options.Dir, err, remedyFor(err))
		}
		return nil, err
	}
	s.close = sync.OnceValue(s.shutDown)
	if !options.ReadOnly {
		s.keepSpare()
	}
	if options.Lazy && s.shared == nil {
		close(s.ready)
	} else {
		s.background.Go(s.recoverAll)
	}
	if !options.ReadOnly && !options.noJanitor {
		s.background.Go(s.runJanitor)
	}
	return s, nil
}

func (s *Store) open(ctx context.Context) (err error) {
	o := &s.options
	if o.Dir == "" {
		return document.Errorf(document.Invalid, "no data folder is named; give --data DIR")
	}
	if err := cmp.Or(o.Limits.check(), s.checkRole()); err != nil {
		return err
	}
	s.root = filepath.Join(o.Dir, modelsDir)
	if o.Shared != nil {
		s.root = filepath.Join(o.Dir, replicaDir, modelsDir)
	}
	if !o.ReadOnly {
		if err := vfs.MkdirAll(o.fs, o.Dir); err != nil {
			return err
		}
		if s.lock, err = o.fs.Lock(filepath.Join(o.Dir, lockFile)); errors.Is(err, vfs.ErrLocked) {
			return fmt.Errorf("%s: %w", o.Dir, ErrLocked)
		} else if err != nil {
			return err
		}
	}
	if o.Shared != nil {
		if s.shared, err = o.Shared(ctx, machine{s}, filepath.Dir(s.root), o.Logger); err != nil {
			return state.AsRefusal(err, document.Unavailable)
		}
		s.journal = s.shared
	} else {
		s.journal = journal.NewFiles(machine{s}, journal.FileOptions{
			FS: o.fs, Dir: s.dirOf, ReadOnly: o.ReadOnly, SegmentBytes: o.segmentBytes, Logger: o.Logger,
		})
	}
	if !o.ReadOnly {
		err = vfs.MkdirAll(o.fs, s.root)
	}
	if err == nil {
		err = s.findModels()
	}
	if err != nil {
		return errors.Join(err, s.journal.Close())
	}
	return nil
}

// checkRole keeps a node's own models and a replica's out of one folder, where
// the one kind would seem to have vanished.
func (s *Store) checkRole() error {
	o := &s.options
	if o.Shared == nil {
		if _, err := o.fs.List(filepath.Join(o.Dir, replicaDir)); err == nil {
			return document.Errorf(document.Invalid, "%s belongs to a replica; run `sluice serve --kafka` on it, or reach a running node with --server", o.Dir)
		}
	} else if own, _ := o.fs.List(filepath.Join(o.Dir, modelsDir)); len(own) > 0 {
		return document.Errorf(document.Invalid, "%s holds a single node's models; give the replica a folder of its own, and move them with `sluice export` and `sluice import`", o.Dir)
	}
	return nil
}

func (s *Store) dirOf(model string) string { return filepath.Join(s.root, folderName(model)) }

func (s *Store) findModels() error {
	folders, err := s.options.fs.List(s.root)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, folder := range folders {
		if name, ok := modelName(folder); ok {
			s.addHandle(name)
		} else if strings.HasSuffix(folder, vfs.TempSuffix) && strings.Contains(folder, "~") && !s.options.ReadOnly {
			_ = s.options.fs.Remove(filepath.Join(s.root, folder)) // a crash left it, and it does no harm
		}
	}
	return err
}

func (s *Store) loadAll() {
	handles := s.sortedHandles()
	parallel.For(len(handles), func(i int) {
		if s.life.Err() == nil {
			handles[i].load()
		}
	})
}

func (s *Store) recoverAll() {
	if s.shared != nil {
		err := s.shared.Start(s.life)
		if err == nil {
			err = machine{s}.Discard(func(name string) bool { return !s.shared.Serves(name) })
		}
		if err != nil {
			machine{s}.Stop(err)
			return
		}
	}
	if s.loadAll(); s.life.Err() == nil {
		close(s.ready)
	}
}

// Ready returns nil once recovery is over and, on a replica, the node has caught
// up. A single node serves each model as soon as that one is loaded.
func (s *Store) Ready() error {
	if err := s.halted.Load(); err != nil {
		return err
	}
	select {
	case <-s.ready:
		return nil
	default:
		return document.Errorf(document.Unavailable, "this node is still catching up with its journal; try again shortly")
	}
}

// WaitReady waits for Ready.
func (s *Store) WaitReady(ctx context.Context) error {
	select {
	case <-s.ready:
		return s.Ready()
	case <-s.life.Done():
		return cmp.Or(s.Ready(), error(errClosed))
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Failed yields the reason if a replica can no longer follow its journal. The
// process should then exit.
func (s *Store) Failed() <-chan error { return s.failed }

// Limits returns the limits in force.
func (s *Store) Limits() Limits { return s.options.Limits }

// Close settles the requests in flight and snapshots every model that changed.
func (s *Store) Close() error { return s.close() }

func (s *Store) shutDown() error {
	s.cancel()
	s.background.Wait()
	err := s.journal.Close()
	if !s.options.ReadOnly {
		// The journal has everything, so a snapshot that fails loses nothing.
		_, _ = machine{s}.Save(func(string) bool { return true })
	}
	s.folder.Lock()
	defer s.folder.Unlock()
	s.released = true
	if s.lock != nil {
		err = errors.Join(err, s.lock.Close())
	}
	return err
}

// whileHeld runs what may write to the data folder, unless its lock has been released.
func (s *Store) whileHeld(write func() error) error {
	s.folder.RLock()
	defer s.folder.RUnlock()
	if s.released {
		return errClosed
	}
	return write()
}

// Stats is a reading for metrics.
type Stats struct {
	// Models counts those that are loaded; Unavailable, those of them that have stopped.
	Models, Unavailable int
	// MemoryBytes is held by models, and QueuedBytes by requests on their way to one.
	MemoryBytes, QueuedBytes int64
	// UnwrittenBytes is the part of MemoryBytes that is versions which the disk would not take.
	UnwrittenBytes, FreeDiskBytes int64
	// JournalBytes is what a restart would replay.
	JournalBytes int64
	// Lag counts the shared journal's records that this node has yet to apply.
	Lag                                          int64
	Snapshots, SnapshotFailures, JournalFailures uint64
	// DiskRefusals counts the requests that were refused for want of room.
	DiskRefusals uint64
}

// Stats loads no model and waits for none.
func (s *Store) Stats() Stats {
	stats := Stats{
		FreeDiskBytes: s.freeDisk(), DiskRefusals: s.diskRefusals.Load(),
		MemoryBytes: s.budget.held.Load() + s.openVersions.bytes.Load(), QueuedBytes: s.budget.queued.Load(), Lag: s.journal.Lag(),
		Snapshots: s.snapshots.Load(), SnapshotFailures: s.snapshotFailures.Load(), JournalFailures: s.journalFailures.Load(),
	}
	for h := range s.eachHandle {
		stats.UnwrittenBytes += h.files.unwrittenBytes()
		stats.JournalBytes += h.pace.tailBytes.Load()
		if v := h.view.Load(); v != nil && v.occupied() {
			stats.Models++
			if v.stopped != nil {
				stats.Unavailable++
			}
		}
	}
	return stats
}
