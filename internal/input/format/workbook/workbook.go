// Package workbook reads a sheet of an Excel workbook as the table that saving it as CSV would give.
package workbook

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/input/format"
	"github.com/sluice/sluice/internal/input/format/table"
	"github.com/sluice/sluice/internal/input/reading"
	"github.com/sluice/sluice/internal/input/source"
)

// Format reads .xlsx files.
var Format = format.Format{Names: []string{"xlsx"}, Extensions: map[string]string{".xlsx": "xlsx", ".xlsm": "xlsx"}, Read: read}

func read(f *format.File) error {
	if !f.Stream.StartsWith("PK\x03\x04") {
		return format.ErrOther
	}
	book, err := open(f)
	if err != nil {
		return err
	}
	s, err := book.choose(f.Options.Sheet)
	if err != nil || s == nil {
		return err
	}
	opts := *f.Options
	opts.Format, opts.Separator, opts.Quotes, opts.Encoding = "csv", ",", "yes", ""
	if book.display.grouped {
		opts.Decimal = cmp.Or(opts.Decimal, "point")
	}
	f.Options, f.Format, f.Stream = &opts, "csv", source.NewStream(&s.table)
	return f.ReadText(func(h *format.Head) (*format.Layout, error) {
		l, err := table.Format.Layout(h)
		if err != nil {
			return nil, err
		}
		l.Description = "the sheet " + reading.Quoted(s.name) + strings.TrimPrefix(l.Description, "CSV")
		parse := l.Parse
		l.Parse = func(b *reading.Batch, k format.Block) {
			parse(b, k)
			for i := range b.Origins {
				row, _ := slices.BinarySearch(s.firstLines, b.Origins[i].Line)
				b.Origins[i].Line = row + 1
			}
		}
		return l, nil
	})
}

// choose returns the named sheet, or else the only one that is visible and holds a table, or nil if all are empty.
func (b *book) choose(named string) (*sheet, error) {
	var filled, tables []*sheet
	var names []string
	for _, tab := range b.tabs {
		if tab.hidden && named == "" {
			continue
		}
		names = append(names, reading.Quoted(tab.name))
		if len(tables) > 1 || named != "" && !strings.EqualFold(tab.name, named) {
			continue
		}
		s, err := b.sheet(tab)
		if err != nil {
			return nil, err
		}
		if len(s.firstLines) > 0 {
			filled = append(filled, s)
		}
		if s.wideRows > 1 {
			tables = append(tables, s)
		}
	}
	// Notes are a few lines in one column. A longer sheet of that shape may be the texts themselves.
	isNotes := func(s *sheet) bool {
		return s.wideRows <= 1 && len(s.firstLines) < min(len(tables[0].firstLines), longestNotes)
	}
	if len(tables) == 1 {
		filled = slices.DeleteFunc(filled, isNotes)
	}
	switch {
	case len(filled) == 1:
		return filled[0], nil
	case len(filled) == 0 && named == "":
		return nil, nil
	}
	return nil, reading.Invalidf("has the sheets %s: choose one that has rows with --sheet", strings.Join(names, ", "))
}

const longestNotes = 30
