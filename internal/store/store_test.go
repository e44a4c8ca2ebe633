package store

import (
	"testing"
)

func TestRestartContinuesTheSameFold(t *testing.T) {
	options := Options{Dir: t.TempDir()}
	s := open(t, options)
	must(learn(s, numbered("m", "p", 1, 50)))
	if got := digest(open(t, Options{Dir: options.Dir, ReadOnly: true}), "m"); got != digestOf(50) {
		t.Error("the journal alone gives another digest")
	}
	check(t, s.Close())

	s = open(t, options)
	if tail := s.Stats().JournalBytes; tail != 0 {
		t.Errorf("a clean close left %d bytes to replay", tail)
	}
	if r := must(learn(s, numbered("m", "p", 41, 60))); r.Duplicates != 10 || r.Learned != 50 || r.Revision != 2 {
		t.Errorf("got %+v", r)
	}
	if digest(s, "m") != digestOf(100) {
		t.Error("a restart changed the digest")
	}
}
