package store

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/journal"
	"github.com/sluice/sluice/internal/vfs"
)

// picked returns the loaded slots that have had an entry.
func (m machine) picked(pick func(string) bool) []*slot {
	var slots []*slot
	for _, sl := range m.sortedSlots() {
		if v := sl.view.Load(); v != nil && pick(sl.name) && (v.fault != nil || sl.hasHistory()) {
			slots = append(slots, sl)
		}
	}
	return slots
}

func (sl *slot) hasHistory() bool {
	sl.applying.Lock()
	defer sl.applying.Unlock()
	return sl.position > 0
}

// Save implements journal.Replica.
func (m machine) Save(pick func(string) bool) ([]string, error) {
	slots := m.picked(pick)
	names, errs := make([]string, len(slots)), make([]error, len(slots))
	inParallel(len(slots), func(i int) { names[i], errs[i] = slots[i].name, slots[i].snapshot() })
	return names, errors.Join(errs...)
}

// Load implements journal.Replica.
func (m machine) Load(models []string) error {
	errs := make([]error, len(models))
	inParallel(len(models), func(i int) {
		if errs[i] = checkName("model", models[i]); errs[i] != nil {
			return
		}
		sl := m.addSlot(models[i])
		if v := sl.load(); v.fault != nil {
			errs[i] = v.fault
		} else if !sl.hasHistory() {
			errs[i] = fmt.Errorf("%s is missing", filepath.Join(sl.dir, snapshotFile))
		}
	})
	return errors.Join(errs...)
}

// Discard implements journal.Replica.
func (m machine) Discard(pick func(string) bool) error {
	for _, sl := range m.sortedSlots() {
		if !pick(sl.name) {
			continue
		}
		m.slots.Delete(sl.name)
		if sl.view.Load() != nil {
			sl.state = state{producers: newProducers()}
			sl.publish(nil) // gives its memory back
		}
		if err := m.options.fs.Remove(sl.dir); err != nil {
			return err
		}
	}
	return m.options.fs.SyncDir(m.root)
}

// Pack implements journal.Replica. The stream is a tar archive of the models'
// folders.
func (m machine) Pack(w io.Writer, pick func(string) bool) error {
	archive := tar.NewWriter(w)
	for _, sl := range m.picked(pick) {
		if err := sl.pack(archive); err != nil {
			return err
		}
	}
	return archive.Close()
}

func (sl *slot) pack(archive *tar.Writer) error {
	sl.saving.Lock() // no other snapshot may remove the files meanwhile
	defer sl.saving.Unlock()
	blobs, err := sl.snapshotLocked()
	if err != nil {
		return err
	}
	for _, b := range blobs {
		// Other nodes will rely on this copy, so damage must not spread to them.
		if err := sl.checkBlob(b); err != nil {
			return err
		}
		if err := sl.packFile(archive, sl.pathOf(b)); err != nil {
			return err
		}
	}
	return sl.packFile(archive, filepath.Join(sl.dir, snapshotFile))
}

func (sl *slot) packFile(archive *tar.Writer, file string) error {
	r, err := sl.store.options.fs.Open(file)
	if err != nil {
		return err
	}
	defer r.Close()
	if err := archive.WriteHeader(&tar.Header{Name: path.Join(sl.name, filepath.Base(file)), Size: r.Size(), Mode: 0o600}); err != nil {
		return err
	}
	_, err = io.Copy(archive, r)
	return err
}

// Unpack implements journal.Replica.
func (m machine) Unpack(r io.Reader, pick func(string) bool) error {
	var models []string
	for archive := tar.NewReader(r); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return m.Load(slices.Compact(models))
		}
		if err != nil {
			return err
		}
		name, file, _ := strings.Cut(header.Name, "/")
		position, _ := strconv.ParseUint(strings.TrimSuffix(file, blobSuffix), 10, 64)
		if !validName(name) || file != snapshotFile && file != journal.FileName(position, blobSuffix) {
			return fmt.Errorf("the shared snapshot holds %q, which is no file of a model", header.Name)
		}
		if !pick(name) {
			continue
		}
		models = append(models, name)
		dir := m.addSlot(name).dir
		if err := vfs.MkdirAll(m.options.fs, dir); err != nil {
			return err
		}
		err = vfs.WriteFile(m.options.fs, filepath.Join(dir, file), func(w io.Writer) error {
			_, err := io.Copy(w, archive)
			return err
		})
		if err != nil {
			return err
		}
	}
}
