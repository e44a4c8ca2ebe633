package store

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/internal/base/packed"
	"github.com/sluice/sluice/internal/storage/history"
	"github.com/sluice/sluice/internal/storage/state"
	"github.com/sluice/sluice/internal/storage/vfs"
	"github.com/sluice/sluice/internal/storage/vfs/crashfs"
	"github.com/sluice/sluice/model"
)

// signed returns examples with ids, of five users in turn. Each text names its user.
func signed(first, n int) []document.Example {
	batch := examples(first, n)
	for i := range batch {
		e := &batch[i]
		e.ID, e.User = fmt.Sprint("e", first+i), fmt.Sprint("user", (first+i)%5)
		e.Text += " secret-of-" + e.User + strings.Repeat(" ", 100)
	}
	return batch
}

func teach(s *Store, batch ...document.Example) error {
	return second(learn(s, LearnRequest{Model: "m", Rows: document.BatchOf(batch...)}))
}

var tight = &history.Edit{MaxBytes: history.LeastBytes}

func keeping(t *testing.T, options Options, edit *history.Edit) *Store {
	s := open(t, options)
	must(s.CreateWithHistory(background, "m", small(), edit))
	return s
}

func historyOf(s *Store) *history.Report { return must(s.Get(background, "m", false)).History }

func taught(settings model.Settings, batch ...document.Example) *model.Model {
	m := must(model.New(settings))
	m.Learn(batch...)
	return m
}

func without(user string, batch []document.Example) []document.Example {
	return slices.DeleteFunc(slices.Clone(batch), func(e document.Example) bool { return e.User == user })
}

// holding lists the model's files that hold some text, even compressed.
func holding(fsys vfs.FS, dir, text string) (names []string) {
	for _, name := range must(fsys.List(dir)) {
		content := must(vfs.ReadFile(fsys, filepath.Join(dir, name)))
		// A snapshot has a segment inside it, after its length.
		for at := range content {
			if r := packed.NewReader(content[at:]); history.IsSegment(content[at:]) {
				records, _ := history.ReadSegment(bytes.NewReader(content[at:]))
				content = append(content, records...)
			} else if _, size := binary.Uvarint(content[at:]); size > 0 && history.IsSegment(content[at+size:]) {
				records, _ := history.ReadSegment(bytes.NewReader(r.Take(r.Count(1))))
				content = append(content, records...)
			}
		}
		if bytes.Contains(content, []byte(text)) {
			names = append(names, name)
		}
	}
	return names
}

// Whatever happens to a model, a forget leaves the one that learned the same without those examples.
func TestForgetIsExactAfterAnyChanges(t *testing.T) {
	t.Parallel()
	type line struct {
		settings model.Settings
		learned  []document.Example
	}
	var forgot, trimmed int
	for seed := range uint64(2 * crashSeeds) {
		random, disk := rand.New(rand.NewPCG(seed, 7)), crashfs.New()
		s := keeping(t, inMemory(disk), tight)
		live, versions, next := line{settings: must(s.Get(background, "m", false)).Info.Settings}, map[string]line{}, 1
		for step := range 60 {
			switch name := fmt.Sprint("v", step); random.IntN(12) {
			case 0:
				must(s.Tag(background, "m", name))
				versions[name] = live
			case 1:
				if all := must(s.Get(background, "m", false)).Versions; len(all) > 0 {
					target := all[random.IntN(len(all))].Name
					if to, known := versions[target]; known {
						versions[must(s.Rollback(background, "m", target, KeepThresholds)).Undo], live = live, to
					}
				}
			case 2:
				check(t, s.Close())
				s = open(t, inMemory(disk))
			case 3:
				disk = disk.Crash(random)
				s = open(t, inMemory(disk))
			case 4:
				other, passed := live.settings, historyOf(s).Passed
				other.Hashing.Bits = 8 + random.IntN(4)
				must(s.Challenge(background, "m", &other))
				batch := signed(next, 150)
				for part := range slices.Chunk(batch, 50) {
					check(t, teach(s, part...))
				}
				next, live.learned = next+len(batch), slices.Concat(live.learned, batch)
				versions[must(s.Promote(background, "m")).Undo], live = live, line{other, live.learned[passed:]}
			case 5, 6:
				user, passed := fmt.Sprint("user", random.IntN(5)), historyOf(s).Passed
				rest := slices.Concat(live.learned[:passed], without(user, live.learned[passed:]))
				plan := must(s.Forget(background, ForgetRequest{Model: "m", Users: []string{user}, DryRun: true}))
				done := must(s.Forget(background, ForgetRequest{Model: "m", Users: []string{user}}))
				if want := len(live.learned) - len(rest); done.Examples != uint64(want) || fmt.Sprint(plan.Forgotten) != fmt.Sprint(done.Forgotten) {
					t.Fatalf("seed %d, step %d: planned %v and forgot %v, want %d examples", seed, step, plan, done, want)
				}
				if files := holding(disk, s.dirOf("m"), "secret-of-"+user); files != nil {
					t.Fatalf("seed %d, step %d: %s still hold the text", seed, step, files)
				}
				gone := slices.DeleteFunc(slices.Clone(live.learned[passed:]), func(e document.Example) bool { return e.User != user })
				for _, v := range must(s.Get(background, "m", false)).Versions {
					if slices.ContainsFunc(versions[v.Name].learned, func(e document.Example) bool {
						return slices.ContainsFunc(gone, func(g document.Example) bool { return g.ID == e.ID })
					}) {
						t.Fatalf("seed %d, step %d: version %s still knows them", seed, step, v.Name)
					}
				}
				if live.learned, forgot = rest, forgot+int(done.Examples); passed > 0 {
					trimmed++
				}
			default:
				batch := signed(next, 1+random.IntN(90))
				check(t, teach(s, slices.Insert(slices.Clone(batch), random.IntN(len(batch)), document.Labelled("has no label"))...))
				next, live.learned = next+len(batch), slices.Concat(live.learned, batch)
			}
			if digest(s, "m") != taught(live.settings, live.learned...).Digest() {
				t.Fatalf("seed %d, step %d: the model is not the one that learned its %d examples", seed, step, len(live.learned))
			}
		}
	}
	if forgot == 0 || trimmed == 0 {
		t.Errorf("forgot %d examples, %d times from a trimmed history", forgot, trimmed)
	}
}

func TestForgetRedoesEditsAndFeedback(t *testing.T) {
	disk := crashfs.New()
	s := keeping(t, inMemory(disk), new(history.Edit))
	ann := document.Example{Document: document.Document{ID: "a", User: "ann", Text: "secret-of-ann"}, Labels: []string{"hers"}}
	edit := model.Edit{RenameLabels: map[string]string{"red": "pink"}, LabelThresholds: map[string]float64{"blue": 0.9}}
	check(t, teach(s, append(signed(1, 40), ann)...))
	must(s.Update(background, "m", model.Edit{RenameLabels: map[string]string{"red": "pink", "hers": "own"}, LabelThresholds: edit.LabelThresholds}, forADay))
	waiting := document.Document{ID: "w", User: "ann", Text: "secret-of-ann, unlabelled"}
	late := document.Example{Document: document.Document{ID: "l", Text: "w1 w2"}, Labels: []string{"blue"}}
	must(s.Queue(background, "m", documents(waiting, late.Document)))
	must(s.Feedback(background, "m", document.BatchOf(labelled("l", "blue")), false))
	must(s.Tag(background, "m", "knows"))
	check(t, snapshotAll(s))
	if holding(disk, s.dirOf("m"), "secret-of-user1") == nil {
		t.Fatal("the search does not find what is in the history")
	}

	done := must(s.Forget(background, ForgetRequest{Model: "m", Users: []string{"ann"}}))
	if done.Examples != 1 || done.Documents != 1 || !slices.Contains(done.Versions, "knows") {
		t.Errorf("forgot %+v", done)
	}
	if files := holding(disk, s.dirOf("m"), "ann"); files != nil {
		t.Errorf("%s still name her", files)
	}
	never := keeping(t, inMemory(crashfs.New()), nil)
	check(t, teach(never, signed(1, 40)...))
	must(never.Update(background, "m", edit, forADay))
	must(never.Queue(background, "m", documents(late.Document)))
	must(never.Feedback(background, "m", document.BatchOf(labelled("l", "blue")), false))
	if digest(s, "m") != digest(never, "m") {
		t.Error("the model differs from one that never saw her")
	}
}

func TestForgetByProducerAndTime(t *testing.T) {
	now, options := time.Unix(1e9, 0), inMemory(crashfs.New())
	options.now = func() time.Time { return now }
	s := keeping(t, options, new(history.Edit))
	settings := must(s.Get(background, "m", false)).Info.Settings
	for first := 1; first < 40; first += 10 {
		must(learn(s, numbered("m", "p", first, 10)))
		now = now.Add(time.Hour)
	}
	must(learn(s, numbered("m", "q", 1, 5)))
	must(s.Rebuild(background, "m", "copy", nil))
	for _, name := range []string{"m", "copy"} {
		must(s.Forget(background, ForgetRequest{Model: name, Producers: []string{"p"}, Since: now.Add(-3 * time.Hour), Until: now.Add(-time.Hour)}))
		must(s.Forget(background, ForgetRequest{Model: name, Producers: []string{"q"}}))
		if digest(s, name) != taught(settings, append(examples(1, 10), examples(31, 10)...)...).Digest() {
			t.Errorf("%s has not forgotten the right examples", name)
		}
	}
	if receipt := must(learn(s, numbered("m", "q", 1, 5))); receipt.Learned != 0 {
		t.Error("a producer that sent its examples again brought them back")
	}
	wantCode(t, second(s.Forget(background, ForgetRequest{Model: "m"})), document.Invalid, "which examples")
	wantCode(t, second(s.Forget(background, ForgetRequest{Model: "m", Users: []string{""}})), document.Invalid, "empty")
	must(s.KeepHistory(background, "m", history.Edit{Stop: true}))
	wantCode(t, second(s.Forget(background, ForgetRequest{Model: "m", IDs: []string{"x"}})), document.Invalid, "keeps no history", "--keep-history")
	if files := holding(options.fs, s.dirOf("m"), "confidential"); files != nil {
		t.Errorf("%s outlive the history", files)
	}
}

func TestOldExamplesPassIntoTheBase(t *testing.T) {
	now, options := time.Unix(1e9, 0), inMemory(crashfs.New())
	options.now = func() time.Time { return now }
	s := keeping(t, options, nil)
	check(t, teach(s, signed(1, 10)...))
	must(s.KeepHistory(background, "m", history.Edit{MaxSeconds: 3600}))
	check(t, teach(s, signed(11, 1)...))
	now = now.Add(40 * time.Minute)
	check(t, teach(s, signed(12, 2)...))
	now = now.Add(30 * time.Minute)
	s.expireHistories()
	must(s.Tag(background, "m", "after-the-janitor"))
	check(t, snapshotAll(s))
	if r := historyOf(s); r.Examples != 2 || r.Passed != 11 || holding(options.fs, s.dirOf("m"), "secret-of-user1") != nil {
		t.Errorf("the history is %+v, or still has the old text", r)
	}
	done := must(s.Forget(background, ForgetRequest{Model: "m", IDs: []string{"e11", "e12"}}))
	if want := taught(must(s.Get(background, "m", false)).Info.Settings, append(signed(1, 11), signed(13, 1)...)...); done.Examples != 1 || done.Passed != 11 || digest(s, "m") != want.Digest() {
		t.Errorf("forgot %+v, or the wrong examples", done)
	}
}

func TestAHistoryRecoversFromAClockThatWasAhead(t *testing.T) {
	now, options := time.Unix(2e9, 0), inMemory(crashfs.New())
	options.now = func() time.Time { return now }
	s := keeping(t, options, &history.Edit{MaxSeconds: 3600})
	check(t, teach(s, signed(1, 1)...))
	now = time.Unix(1e9, 0)
	check(t, teach(s, signed(2, 3)...))
	check(t, teach(s, signed(5, 1)...))
	if r := historyOf(s); r.Examples != 5 {
		t.Errorf("the history is %+v once the clock is right, want all 5 examples", r)
	}
	now = now.Add(2 * time.Hour)
	check(t, teach(s, signed(6, 1)...))
	if r := historyOf(s); r.Examples != 1 {
		t.Errorf("the history is %+v two hours later, want only the last example", r)
	}
}

func TestPowerCutAtEveryStepOfAForget(t *testing.T) {
	t.Parallel()
	request := ForgetRequest{Model: "m", Users: []string{"user2"}}
	for seed := range uint64(crashSeeds) {
		random, disk := rand.New(rand.NewPCG(seed, 3)), crashfs.New()
		s := keeping(t, inMemory(disk), tight)
		for part := range slices.Chunk(signed(1, 250), 50) {
			if check(t, teach(s, part...)); part[0].ID == "e101" {
				must(s.Tag(background, "m", "knows"))
				check(t, snapshotAll(s))
			}
		}
		before, dir := digest(s, "m"), s.dirOf("m")
		after := taught(must(s.Get(background, "m", false)).Info.Settings, without("user2", signed(1, 250))...).Digest()
		var cuts []*crashfs.FS
		var hooks sync.Mutex
		disk.OnStep(func(string, string) error {
			hooks.Lock()
			defer hooks.Unlock()
			cuts = append(cuts, disk.Crash(random))
			return nil
		})
		must(s.Forget(background, request))
		disk.OnStep(nil)
		if files := holding(disk.Crash(random), dir, "user2"); files != nil {
			t.Fatalf("a power cut after the acknowledgement brought back %s", files)
		}
		outcomes := map[string]int{}
		for i, cut := range cuts {
			s := open(t, inMemory(cut))
			got := digest(s, "m")
			if outcomes[got]++; got == before {
				digest(s, "m@knows")
				must(s.Forget(background, request))
			}
			if files := holding(cut, dir, "secret-of-user2"); digest(s, "m") != after || files != nil {
				t.Fatalf("seed %d, power cut %d: the model is neither the old nor the new, or %s hold the text", seed, i, files)
			}
			must(s.Forget(background, ForgetRequest{Model: "m", Users: []string{"user3"}})) // the history is whole
		}
		if outcomes[before] == 0 || outcomes[after] < 20 {
			t.Errorf("the cuts left %v", outcomes)
		}
	}
}

func TestLearningGoesOnDuringAForget(t *testing.T) {
	t.Parallel()
	disk := crashfs.New()
	s := keeping(t, inMemory(disk), &history.Edit{MaxBytes: 1 << 20})
	first := signed(1, 2000)
	for part := range slices.Chunk(first, 200) {
		check(t, teach(s, part...))
	}
	later := without("user2", signed(2001, 1500))
	var learning sync.WaitGroup
	learning.Go(func() {
		for part := range slices.Chunk(later, 5) {
			if err := teach(s, part...); err != nil {
				t.Error(err)
			}
		}
	})
	must(s.Forget(background, ForgetRequest{Model: "m", Users: []string{"user2"}}))
	if files := holding(disk.Crash(rand.New(rand.NewPCG(1, 1))), s.dirOf("m"), "user2"); files != nil {
		t.Errorf("%s hold the text", files)
	}
	learning.Wait()
	if digest(s, "m") != taught(must(s.Get(background, "m", false)).Info.Settings, slices.Concat(without("user2", first), later)...).Digest() {
		t.Error("examples were lost or kept")
	}
}

func TestARebuildTakesTodaysLabels(t *testing.T) {
	s := keeping(t, inMemory(crashfs.New()), new(history.Edit))
	batch := signed(1, 60)
	check(t, teach(s, batch...))
	feedback := document.BatchOf(labelled("e5", "violet"), labelled("e6", batch[5].Labels[0]), labelled("nobody", "red"), labelled("e7"))
	if r := must(s.Feedback(background, "m", feedback, false)); r.Corrected != 1 || r.Duplicates != 1 || len(r.Rejected) != 2 || r.Rejected[0].Index != 2 || r.Rejected[1].Index != 3 {
		t.Fatalf("the receipt is %+v", r)
	}
	if r := must(s.Feedback(background, "m", feedback, false)); r.Corrected != 0 || r.Duplicates != 2 {
		t.Fatalf("sent again, the receipt is %+v", r)
	}
	must(s.Update(background, "m", model.Edit{RemoveLabels: []string{"green"}, RenameLabels: map[string]string{"violet": "purple"}, Threshold: new(0.7)}, nil))

	other := small()
	other.Hashing.Bits = 12
	rebuilt := must(s.Rebuild(background, "m", "new", &other))
	batch[4].Labels = []string{"purple"}
	want := taught(rebuilt.Info.Settings, slices.DeleteFunc(batch, func(e document.Example) bool { return e.Labels[0] == "green" })...)
	want.CopyThresholds(s.addHandle("m").view.Load().model)
	if rebuilt.Info.Buckets != 1<<12 || rebuilt.Info.Threshold != 0.7 || digest(s, "new") != want.Digest() {
		t.Error("the new model is not the one that had today's labels from the start")
	}
	wantCode(t, second(s.Rebuild(background, "m", "new", nil)), document.Exists)
	digest(s, "new") // the refusal has not deleted it
}

func TestAChallengerIsJudgedAndSurvivesARestart(t *testing.T) {
	disk := crashfs.New()
	s := open(t, inMemory(disk))
	blind, sighted := small(), small()
	blind.Learner.Weighting.MinDF = 1 << 30
	must(s.CreateWithHistory(background, "m", blind, new(history.Edit)))
	wantCode(t, second(s.Promote(background, "m")), document.NotFound, "no challenger")
	check(t, teach(s, examples(1, 100)...))
	must(s.Challenge(background, "m", &sighted))
	check(t, teach(s, examples(101, 200)...))
	check(t, s.Close())
	s = open(t, inMemory(disk))
	if c := historyOf(s).Challenge; c.Learned != 300 || c.Examples != 200 || c.Verdict() != "better" {
		t.Errorf("the challenger is %+v", c.Result)
	}
	before := digest(s, "m")
	must(s.Rollback(background, "m", must(s.Promote(background, "m")).Undo, KeepThresholds))
	if digest(s, "m") != before {
		t.Error("the promotion was not undone")
	}
}

func TestHistoryThroughBackupAndDamage(t *testing.T) {
	dir := t.TempDir()
	s := keeping(t, Options{Dir: dir}, tight)
	for part := range slices.Chunk(signed(1, 200), 50) {
		check(t, teach(s, part...))
	}
	var backup bytes.Buffer
	check(t, s.Backup(background, &backup))
	restored, request := open(t, Options{Dir: t.TempDir()}), ForgetRequest{Model: "m", Users: []string{"user1"}}
	must(restored.Restore(background, &backup))
	if done := must(restored.Forget(background, request)); done.Examples != 40 {
		t.Errorf("the restored model forgot %d", done.Examples)
	}

	before := digest(s, "m")
	check(t, snapshotAll(s))
	check(t, os.WriteFile(must(filepath.Glob(filepath.Join(s.dirOf("m"), "*"+segmentSuffix)))[0], []byte("SLUICEHS damaged"), 0o600))
	wantCode(t, second(s.Forget(background, request)), document.Damaged, "sluice repair m")
	check(t, s.Close())
	if repairs := must(RepairModels(background, Options{Dir: dir}, nil)); len(repairs[0].Problems) != 1 {
		t.Errorf("repair found %v", repairs)
	}
	s = open(t, Options{Dir: dir})
	if digest(s, "m") != before || historyOf(s) != nil {
		t.Error("the repair lost more than the history")
	}
}

func TestARollbackIntoTheMidstOfARequestKeepsTheHistory(t *testing.T) {
	s := keeping(t, inMemory(crashfs.New()), new(history.Edit))
	batch := signed(1, 3000)
	for i := 2000; i < len(batch); i++ {
		batch[i].Labels = []string{map[string]string{"red": "blue", "blue": "green", "green": "red"}[batch[i].Labels[0]]}
	}
	check(t, teach(s, batch...))
	d := must(s.Get(background, "m", false))
	v := d.Versions[slices.IndexFunc(d.Versions, func(v Version) bool { return strings.HasPrefix(v.Name, state.DriftPrefix) })]
	must(s.Rollback(background, "m", v.Name, KeepThresholds))
	must(s.Forget(background, ForgetRequest{Model: "m", Users: []string{"user0"}}))
	if digest(s, "m") != taught(d.Info.Settings, without("user0", batch[:v.Examples])...).Digest() {
		t.Error("the version's line is not where it was made")
	}
}

// A fold that takes out only the last example must come back to the digest from before it.
func TestAFoldRedoesGradesTargetsAndMerges(t *testing.T) {
	s := keeping(t, inMemory(crashfs.New()), new(history.Edit))
	check(t, teach(s, signed(1000, 200)...))
	must(s.Update(background, "m", model.Edit{TargetPrecision: new(0.8), MergeLabels: map[string]string{"red": "blue"}}, forADay))
	must(s.Tag(background, "m", "v"))
	must(s.Update(background, "m", model.Edit{Threshold: new(0.6)}, nil))
	must(s.Rollback(background, "m", "v", KeepThresholds))
	check(t, teach(s, signed(1200, 50)...))
	check(t, remember(s, "m", 1, 61))
	must(giveLabels(s, "m", 1, 60))
	must(s.Feedback(background, "m", document.BatchOf(labelled(tickets(3, 1)[0].ID)), true))
	before := digest(s, "m")
	must(giveLabels(s, "m", 61, 1))
	if must(s.Forget(background, ForgetRequest{Model: "m", IDs: []string{tickets(61, 1)[0].ID}})); digest(s, "m") != before {
		t.Error("the fold lost a change, or kept the forgotten example's grade")
	}
	if labels := must(s.Rebuild(background, "m", "new", nil)).Info.Labels; len(labels) != 2 {
		t.Errorf("the rebuilt model has the labels %v", labels)
	}
}

func TestForgettingALabelsEarlyExamplesKeepsItsLaterOnes(t *testing.T) {
	for name, renames := range map[string]map[string]string{"old": nil, "new": {"old": "new"}} {
		s := keeping(t, inMemory(crashfs.New()), new(history.Edit))
		early := document.Example{Document: document.Document{User: "ann", Text: "early"}, Labels: []string{"old"}}
		check(t, teach(s, append(signed(1, 20), early)...))
		must(s.Update(background, "m", model.Edit{RenameLabels: renames, ClosedLabels: new(true)}, nil))
		check(t, teach(s, document.Labelled("later", "old"), document.Labelled("last", name)))

		must(s.Forget(background, ForgetRequest{Model: "m", Users: []string{"ann"}}))
		m := s.addHandle("m").view.Load().model
		if label, known := m.Canonical("old"); m.Examples() != 22 || !known || label != name {
			t.Errorf("%d examples of 22 remain, and the name stands for %q (%v), want %q", m.Examples(), label, known, name)
		}
		if r := must(learn(s, LearnRequest{Model: "m", Rows: document.BatchOf(document.Labelled("typo", "odl"))})); r.Learned != 0 {
			t.Error("the labels are no longer closed")
		}
	}
}
