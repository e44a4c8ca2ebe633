package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/internal/storage/history"
	"github.com/sluice/sluice/internal/storage/inbox"
	"github.com/sluice/sluice/internal/storage/state"
	"github.com/sluice/sluice/internal/storage/vfs"
	"github.com/sluice/sluice/model"
)

// A handle is all that the store has under one name: a state, its files, and the
// locks around them.
type handle struct {
	store   *Store
	name    string
	files   modelFiles
	pace    pace
	loading sync.Mutex

	// Scoring reads these, and takes no lock.
	view      atomic.Pointer[view]           // nil until loaded
	published atomic.Uint64                  // the revision
	inbox     atomic.Pointer[inbox.Report]   // nil unless the model remembers
	history   atomic.Pointer[history.Report] // nil unless it keeps one
	waiting   atomic.Pointer[chan struct{}]
	// ahead is the work for another node's notice, if any.
	ahead atomic.Pointer[headStart]

	applying sync.Mutex
	state    *state.State
	// reread has the model files that a replay would read, each with the position of the
	// last entry that needs it. The snapshot's own has that of the entry after the snapshot.
	reread map[state.File]uint64

	saving   sync.Mutex
	onDisk   []state.File // what the snapshot refers to
	onDiskAt uint64       // its position

	// claims counts the requests in flight that may create the model.
	claims atomic.Int32
	// requests counts the entries on their way through the journal.
	requests atomic.Int32
	bytes    atomic.Int64
}

// A view is the part of a state that changes rarely.
type view struct {
	model     *model.Model
	embedding model.Embedding
	versions  []state.Version
	// unsettled means that replicas must share the state before it can change.
	unsettled bool
	trouble
}

// trouble is why a model takes no more entries. It is zero while all is well.
type trouble struct {
	stopped *document.Error
	cause   error
	// scores is set on a replica that is only too old for the next entry.
	scores bool
	// deletable is set on a replica that panicked on an entry. Every node will have
	// done so, and no node can repair the shared journal.
	deletable bool
	// passing is set if the files could not be read, so that a later try may succeed.
	passing bool
}

// fault returns why the model cannot serve at all, or nil.
func (t *trouble) fault() error {
	if t.stopped == nil || t.scores {
		return nil
	}
	return t.stopped
}

func (v *view) occupied() bool { return v.model != nil || v.stopped != nil }

// vacant is the view of a name that has no handle.
var vacant = new(view)

func (s *Store) addHandle(name string) *handle {
	h, ok := s.handles.Load(name)
	if !ok {
		name = strings.Clone(name)
		h, _ = s.handles.LoadOrStore(name, s.newHandle(name))
	}
	return h.(*handle)
}

func (s *Store) newHandle(name string) *handle {
	h := &handle{store: s, name: name, files: modelFiles{fs: s.options.fs, dir: s.dirOf(name), readOnly: s.options.ReadOnly, budget: s.budget}}
	h.clearState()
	return h
}

func (h *handle) clearState() {
	h.state, h.reread = state.New(h.name, h.store.shared != nil), map[state.File]uint64{}
	h.files.keepOnly(nil)
}

// eachHandle yields every name that the store knows, loaded or not.
func (s *Store) eachHandle(yield func(*handle) bool) {
	s.handles.Range(func(_, h any) bool { return yield(h.(*handle)) })
}

func (s *Store) sortedHandles() []*handle {
	return slices.SortedFunc(s.eachHandle, func(a, b *handle) int { return cmp.Compare(a.name, b.name) })
}

// peek returns a name's handle, if it has one, as this node knows it now.
func (s *Store) peek(name string) (*handle, *view, error) {
	if s.shared != nil {
		if err := s.Ready(); err != nil {
			return nil, nil, err
		}
		if !s.shared.Serves(name) {
			return nil, nil, document.Errorf(document.NotFound, "this node does not serve model %q; ask a node that does, or add it to --models", name)
		}
	}
	h, ok := s.handles.Load(name)
	if !ok {
		return nil, vacant, nil
	}
	v := h.(*handle).load()
	return h.(*handle), v, v.fault()
}

// catchUp gives a replica the chance to hear of what another node has just
// acknowledged. Without the brokers, it goes by what it has.
func (s *Store) catchUp(ctx context.Context, name string) {
	if s.shared != nil && s.Ready() == nil {
		ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
		defer cancel()
		_ = s.shared.CatchUp(ctx, name)
	}
}

// locate is peek, but makes sure before it reports that there is no model.
func (s *Store) locate(ctx context.Context, name string) (*handle, *view, error) {
	h, v, err := s.peek(name)
	if err != nil || v.model != nil {
		return h, v, err
	}
	s.catchUp(ctx, name)
	return s.peek(name)
}

// find returns a model that exists.
func (s *Store) find(ctx context.Context, name string) (*handle, error) {
	h, v, err := s.locate(ctx, name)
	if err == nil && v.model == nil {
		err = state.ErrNoModel(name)
	}
	return h, err
}

// publish shows the state to readers.
func (h *handle) publish(t trouble) {
	st, budget := h.state, h.store.budget
	if t.fault() != nil {
		st.Model, st.Inbox, st.History = nil, nil, nil
	}
	old, unsettled := h.view.Load(), st.Unsettled()
	if t.stopped != nil && !h.store.options.Lazy && !cmp.Or(old, vacant).passing { // or else a caller is about to be told
		h.store.options.Logger.Error("a model has stopped", "model", h.name, "error", t.stopped)
	}
	if old == nil || old.model != st.Model || old.stopped != t.stopped || old.unsettled != unsettled || !slices.Equal(old.versions, st.Versions) {
		v := &view{model: st.Model, versions: st.Versions, unsettled: unsettled, trouble: t}
		if v.model != nil {
			v.embedding = v.model.Settings().Embedding
			budget.models.Add(1)
		}
		if cmp.Or(old, vacant).model != nil {
			budget.models.Add(-1)
		}
		h.view.Store(v)
		h.store.openVersions.closeDropped(h, cmp.Or(old, vacant).versions, v.versions)
	}
	h.inbox.Store(st.Inbox.Report())
	h.history.Store(st.History.Report())
	h.published.Store(st.Revision)
	bytes := st.MemoryBytes()
	if grown := bytes - h.bytes.Swap(bytes); grown != 0 {
		budget.held.Add(grown)
		h.store.openVersions.shrinkTo(budget.spare())
	}
	if waiting := h.waiting.Swap(nil); waiting != nil {
		close(*waiting)
	}
}

// nextPublish returns a channel that the next publish closes.
func (h *handle) nextPublish() <-chan struct{} {
	for {
		h.waiting.CompareAndSwap(nil, new(make(chan struct{})))
		if waiting := h.waiting.Load(); waiting != nil {
			return *waiting
		}
	}
}

var errClosed = document.Errorf(document.Unavailable, "the server is shutting down; try again")

// troubleOf says what a failure to load a model, or to apply an entry, means, and the way out.
func (h *handle) troubleOf(err error) trouble {
	t, replica := trouble{cause: err}, h.store.shared != nil
	if errors.Is(err, model.ErrNewerFormat) {
		if t.scores = replica && h.view.Load() != nil && h.state.Model != nil; t.scores {
			t.stopped = document.Errorf(document.Unavailable, "this node goes on scoring model %q as it was at revision %d, but is too old to follow it further: %v", h.name, h.state.Revision, err)
		} else {
			t.stopped = document.Errorf(document.Unavailable, "model %q is whole, but this release cannot read it: %v", h.name, err)
		}
		return t
	}
	if vfs.Unreadable(err) {
		// A replica would pass over the entries that came meanwhile.
		t.passing, t.stopped = !replica, errUnreadable(fmt.Sprintf("model %q", h.name), err)
		return t
	}
	remedy := fmt.Sprintf("restore its folder from a backup, or stop any server and run `sluice repair %s`", h.name)
	if t.deletable = replica && h.state.Poisoned; t.deletable {
		remedy = fmt.Sprintf("keep a copy of the newest .model file in %s, run `sluice delete %s`, and import that file", h.files.dir, h.name)
	} else if replica {
		remedy = "restart this node with an empty data folder"
	}
	t.stopped = document.Errorf(document.Damaged, "model %q is unavailable: %v. Nothing was deleted; %s", h.name, err, remedy)
	return t
}

// errUnreadable is for a file that the system would not let Sluice read, which is no damage.
func errUnreadable(what string, err error) *document.Error {
	return document.Errorf(document.Unavailable, "%s cannot be read for now, and needs no repair: %v%s", what, err, remedyFor(err))
}

func remedyFor(err error) string {
	switch {
	case errors.Is(err, fs.ErrPermission):
		return "; run Sluice as the data folder's owner, and give that account every file in it with `chown -R`"
	case errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE):
		return "; raise the limit on open files (`ulimit -n`, or LimitNOFILE under systemd)"
	}
	return ""
}
