//go:build unix

package input

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/document"
)

// mappedRows spools a file as large, and returns whether only its extents were held.
func mappedRows(t *testing.T, r *Reader, held bool, skip int) (rows []string, fingerprint string, wasMapped bool) {
	t.Helper()
	s, err := Spool(t.Context(), r, SpoolOptions{Shuffle: true, Reread: true, Fingerprint: true, memoryBytes: 256 << 10, held: held,
		Check: func(b *document.Batch, from, to int) []document.Rejection {
			for row := from; row < to; row++ {
				b.SetUser(row, "ann")
			}
			return nil
		}})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	for s.Skip(skip); ; {
		b, err := s.Next()
		if errors.Is(err, io.EOF) {
			return rows, s.Fingerprints()[0], s.mapped != nil
		} else if err != nil {
			t.Fatal(err)
		}
		for row, e := range b.Examples() {
			rows = append(rows, fmt.Sprintf("%d %s %s", b.Place(row).Line, e.ID, show(e)))
		}
		b.Release()
	}
}

func TestAMappedFileGivesWhatAHeldOneDoes(t *testing.T) {
	rows := awkwardRows(20_000)
	for i := range rows {
		rows[i].Label = of("Ham", "ham", "Ham", "spam", "Ｈａｍ")[i%5]
	}
	rows = slices.Concat(rows, rows[:3000], []testRow{{"spam", strings.Repeat("long ", 70_000)}, {"spam", "\nlate"}, {"Ham", "last"}})
	asCSV, asJSON := encode(t, "csv", rows), encode(t, "jsonl", rows)
	events := linesOf(40_000, func(i int) string { return fmt.Sprintf("%d,%d,%d.5,x%d", i, i%2, i*7%1000, i%7) })
	plainTSV := "label\ttext\n" + linesOf(40_000, func(i int) string { return fmt.Sprintf("%d\trow %d has nothing odd in it", i%2, i) })
	// The first mark would open a cell, if the third came next.
	strayMarks := linesOf(300, func(i int) string { return fmt.Sprintf("0\t\"so %d\n1\ta 5\" nail %d\n0\tit is %d\"", i, i, i) })
	skipping := learning
	skipping.SkipInvalid = true
	for _, c := range []struct {
		name, content string
		options       Options
		mapped        bool
	}{
		{"clean.jsonl", asJSON, learning, true},
		{"clean.csv", asCSV, learning, true},
		{"unended.csv", strings.TrimRight(asCSV, "\r\n"), learning, true},
		{"windows.jsonl", "\ufeff\r\n" + strings.ReplaceAll(asJSON, "\n", "\r\n\r\n"), learning, true},
		{"joined.csv", "Tickets of May\n\n" + asCSV + ",\n\n" + asCSV, learning, true},
		{"events.csv", "id,label,n,m\n" + events, learning, true},
		{"quoted.tsv", plainTSV + "0\t\"two\nlines\"\n1\t\"so\" it is\n", learning, true},
		{"stray.tsv", plainTSV + strayMarks, learning, false},
		{"bad-late.jsonl", asJSON + "{\n" + asJSON, skipping, false},
		{"array.json", "[" + strings.ReplaceAll(strings.TrimSpace(asJSON), "\n", ",\n") + "]", learning, false},
	} {
		want, fingerprint, _ := mappedRows(t, open(t, c.name, c.content, c.options), true, 0)
		r := open(t, c.name, c.content, c.options)
		got, same, wasMapped := mappedRows(t, r, false, 11)
		if len(want) < len(rows) || !slices.Equal(got, want[11:]) || same != fingerprint || wasMapped != c.mapped {
			t.Errorf("%s: %d rows of %d, %s for %s, mapped %v", c.name, len(got), len(want), same, fingerprint, wasMapped)
		}
		if skipped, _ := r.Skipped(); skipped > 1 {
			t.Errorf("%s: %d rows count as skipped", c.name, skipped)
		}
	}
}

func TestAMappedFileMayGrowOrGoButNotChange(t *testing.T) {
	content := "label,text\n" + linesOf(30_000, func(i int) string { return fmt.Sprintf("%d,row %d here", i%2, i) })
	write := func(content string) func(string) error {
		return func(path string) error { return os.WriteFile(path, []byte(content), 0o600) }
	}
	for name, c := range map[string]struct {
		change   func(path string) error
		harmless bool
	}{
		"grown":   {write(content + "1,half a"), true},
		"removed": {os.Remove, true},
		"edited":  {write(strings.Replace(content, "0,row 20000 ", "1,row 20000 ", 1)), false},
		"emptied": {write(""), false},
	} {
		r := open(t, "a.csv", content, learning)
		s, err := Spool(t.Context(), r, SpoolOptions{Shuffle: true, Reread: true, memoryBytes: 1 << 20})
		if err != nil || s.mapped == nil {
			t.Fatal(s, err)
		}
		if err := c.change(r.names[0]); err != nil {
			t.Fatal(err)
		}
		got, err := drain(s)
		if c.harmless && (err != nil || len(got) != 30_000) || !c.harmless && !errors.Is(err, errChanged) || slices.Contains(got, "1|row 20000 here") {
			t.Errorf("%s: %d rows, %v", name, len(got), err)
		}
		if err := s.Close(); err != nil {
			t.Error(err)
		}
	}
}
