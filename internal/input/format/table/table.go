// Package table reads rows of separated cells, as spreadsheets and scripts write them.
package table

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/input/columns"
	"github.com/sluice/sluice/internal/input/format"
	"github.com/sluice/sluice/internal/input/reading"
)

// Format reads CSV, TSV and the like.
var Format = format.Format{
	Names:      []string{"csv", "tsv"},
	Extensions: map[string]string{".csv": "csv", ".tsv": "tsv", ".tab": "tsv"},
	Layout:     func(h *format.Head) (*format.Layout, error) { return head{h}.layout() },
}

type head struct{ *format.Head }

const dialectRows = 200

// A sampleRow is one of a table's first rows. Empty rows are left out.
type sampleRow struct {
	cells     []string
	raw       string
	line, end int
	err       error
}

func (r sampleRow) cell(i int) string {
	if i < len(r.cells) {
		return strings.TrimFunc(r.cells[i], reading.IsPadding)
	}
	return ""
}

// filled returns how many cells hold something, and the position after the last that does.
func (r sampleRow) filled() (count, width int) {
	for i := range r.cells {
		if r.cell(i) != "" {
			count, width = count+1, i+1
		}
	}
	return count, width
}

// isRule reports whether the row is the dashes that Markdown and SQL shells draw under a header.
func (r sampleRow) isRule() bool {
	return r.err == nil && strings.Contains(r.raw, "--") && strings.Trim(r.raw, "-+:|,; \t\r\n") == ""
}

func (d dialect) sampleRows(text string, start, limit int) []sampleRow {
	var rows []sampleRow
	s := splitter{dialect: d, text: text, at: start}
	for line := 1 + reading.CountLines(text[:start]); s.at < len(text) && len(rows) < limit; line += s.lines {
		if err := s.next(); err != nil || !s.isEmpty() {
			rows = append(rows, sampleRow{cells: slices.Clone(s.cells), raw: s.raw, line: line, end: s.at, err: err})
			s.buffer = nil // the cells keep it
		}
	}
	return rows
}

// usualWidth returns the commonest number of cells in a row, and its share of the rows.
func usualWidth(rows []sampleRow) (width int, share float64) {
	counts := map[int]int{}
	for _, r := range rows {
		if r.err == nil {
			counts[len(r.cells)]++
		}
	}
	for w, n := range counts {
		if n > counts[width] || n == counts[width] && w > width {
			width = w
		}
	}
	return width, float64(counts[width]) / float64(max(1, len(rows)))
}

// layout declines text that may be prose, which has commas too. Without a reason
// to expect a table, it takes a header or tabs to make one.
func (h head) layout() (*format.Layout, error) {
	o, text := h.Options, h.Lines()
	if strings.TrimSpace(text) == "" {
		return nil, format.ErrNeedRows
	}
	separator, start := sepLine(text)
	if o.Separator != "" {
		separator = o.Separator[0]
	}
	expected := h.Format != "" || separator != 0 || o.Header != "" || columns.Any(o.Columns)
	named := true
	if separator == 0 {
		separator, named = h.findSeparator(text)
	}
	if expected || named || o.NeedsLabels() && separator != noSeparator {
		return h.tableLayout(separator, start)
	}
	if separator == '\t' {
		probe, opts := *h.Head, *o
		opts.LabelOptional, opts.Label, probe.Options = true, "", &opts
		if l, err := (head{&probe}).tableLayout(separator, start); err == nil && l.Plan.Label != columns.None && h.showsLabels(l.Plan) {
			return h.tableLayout(separator, start)
		}
	}
	return nil, format.ErrOther
}

// showsLabels tells label<TAB>text from log lines that happen to hold tabs.
func (h head) showsLabels(p *columns.Plan) bool {
	return reading.IsDigits(h.Options.Remembered.Label) || reading.CountLines(h.Text) >= 4 && len(p.Inputs) == 2 && p.Inputs[0].Index+p.Inputs[1].Index == 1
}

// sepLine reads the line "sep=;" that tells Excel the separator.
func sepLine(text string) (separator byte, next int) {
	end := reading.LineEnd(text, 0)
	line := strings.Trim(text[:end], "\"\r")
	if len(line) < 5 || !strings.EqualFold(line[:4], "sep=") || strings.Trim(line[5:], line[4:5]+" ") != "" {
		return 0, 0
	}
	return line[4], min(end+1, len(text))
}

// findSeparator prefers the separator that reveals known column names, and then
// the one that gives the most rows the same width.
func (h head) findSeparator(text string) (separator byte, named bool) {
	candidates := "\t;|,"
	if h.Options.Format == "tsv" {
		candidates = "\t"
	}
	separator = noSeparator
	best := 0.5
	for _, c := range []byte(candidates) {
		if strings.IndexByte(text, c) < 0 {
			continue
		}
		rows := dialect{c, quotesLenient}.sampleRows(text, 0, dialectRows)
		width, score := usualWidth(rows)
		if width < 2 {
			score = 0
		}
		header := h.namedHeader(rows)
		if header >= 0 && len(rows[header].cells) > 1 {
			score += 2
		}
		if score > best {
			separator, best = c, score
		}
	}
	if best < 2 {
		if first := (dialect{noSeparator, quotesLenient}).sampleRows(text, 0, 1); len(first) == 1 {
			if points := columns.NamePoints(first[0].cells, h.Options); points >= 2 || points == 1 && h.Format != "" {
				return noSeparator, true
			}
		}
	}
	return separator, best >= 2
}

// findQuoting decides whether a table of tabs quotes its cells: spreadsheets do,
// and most scripts do not. A program that quotes leaves no quote mark bare.
func (h head) findQuoting(separator byte, start int) quoting {
	switch {
	case h.Options.Quotes == "no":
		return quotesPlain
	case h.Options.Quotes == "yes" || separator != '\t':
		return quotesStrict
	}
	text, bare, needed := h.Lines(), 0, 0
	if !strings.Contains(text, `"`) {
		return quotesLenient
	}
	s := splitter{dialect: dialect{separator, quotesLenient}, text: text, at: start}
	for s.at < len(text) {
		_ = s.next() // lenient quoting has no errors
		tabs := strings.Count(s.raw, "\t")
		switch {
		case s.quoted == 0 && strings.Contains(s.raw, `"`):
			bare++
		case s.lines > 1 && tabs == s.lines*(len(s.cells)-1): // as likely rows between stray marks
		case s.quoted > 1, s.quoted == 1 && (s.lines > 1 || tabs >= len(s.cells) || strings.Contains(s.raw, `""`)):
			needed++
		}
	}
	if bare > needed {
		return quotesPlain
	}
	return quotesLenient
}

func (h head) tableLayout(separator byte, start int) (*format.Layout, error) {
	t := &table{dialect: dialect{separator, h.findQuoting(separator, start)}}
	text := h.Text
	if !h.Whole {
		text = text[:t.cut(reading.BytesOf(text))]
	}
	rows := t.sampleRows(text, min(start, len(text)), columns.MaxSampleRows)
	if len(rows) == 0 {
		return nil, format.ErrNeedRows
	}
	at, err := h.findHeader(rows)
	if err != nil {
		return nil, err
	}
	description := tableName(separator)
	if at < 0 {
		description += " without a header"
		t.width, _ = usualWidth(rows)
	} else {
		header := rows[at]
		if !h.Charset.Fits(header.raw) {
			return nil, reading.AtLine(header.line, h.Charset.Misfit())
		}
		for i := range header.cells {
			t.header = append(t.header, header.cell(i))
		}
		if at > 0 {
			description += fmt.Sprintf(" with its header on line %d, below a title", header.line)
		}
		t.width, start, rows = len(t.header), header.end, rows[at+1:]
		if len(rows) > 0 && rows[0].isRule() {
			start, rows = rows[0].end, rows[1:]
		}
	}

	s := t.sample(rows)
	if t.plan, err = columns.NewPlan(s, h.Options); err != nil {
		if len(rows) == 0 && !h.Whole {
			return nil, format.ErrNeedRows
		}
		if bad := slices.IndexFunc(rows, func(r sampleRow) bool { return r.err != nil }); bad >= 0 && s.Rows == 0 {
			return nil, reading.AtLine(rows[bad].line, rows[bad].err)
		}
		if separator == noSeparator {
			err = errors.Join(err, errors.New("no separator was found: name it with --separator"))
		}
		return nil, err
	}
	t.prepare(s)
	return &format.Layout{Description: description + ": " + t.plan.Describe(), Plan: t.plan, Start: start, Cut: t.cut, Parse: t.parse, Loose: true}, nil
}

func (t *table) sample(rows []sampleRow) *columns.Sample {
	s := &columns.Sample{Columns: make([]columns.Column, t.width), Numbered: true, DoubtDecimal: t.separator == ';'}
	rows = slices.DeleteFunc(slices.Clone(rows), func(r sampleRow) bool { return r.err != nil })
	s.Rows = len(rows)
	for i := range s.Columns {
		c := &s.Columns[i]
		if c.Name = strconv.Itoa(i + 1); t.header != nil {
			if c.Unnamed = t.header[i] == ""; !c.Unnamed {
				c.Name = t.header[i]
			}
		}
		c.Values = slices.Grow(c.Values, len(rows))
		for _, r := range rows {
			if i < len(r.cells) {
				c.Values = append(c.Values, columns.Value{Text: r.cells[i]})
			}
		}
	}
	return s
}

// prepare works out what parse checks each row against.
func (t *table) prepare(s *columns.Sample) {
	p := t.plan
	t.needed, t.labelColumn, t.fewRows = 1, -1, s.Rows < 50
	if len(p.Text) > 0 {
		firstText := t.width
		for _, input := range p.Text {
			firstText = min(firstText, p.Inputs[input].Index)
		}
		t.needed = firstText + 1
		t.overflowInput = p.Text[len(p.Text)-1]
		t.overflowFrom = p.Inputs[t.overflowInput].Index + 1
		for t.overflowTo = t.overflowFrom; t.overflowTo < t.width && t.mayOverflowInto(s, t.overflowTo); {
			t.overflowTo++
		}
	}
	if p.Label != columns.None {
		t.labelColumn = p.Inputs[p.Label].Index
		t.needed = max(t.needed, t.labelColumn+1)
	} else if found := s.Matches("label"); len(found) == 1 {
		t.labelColumn = found[0]
	}
	for i := t.needed; t.header == nil && i < t.width; i++ {
		// With no header to say otherwise, a further cell may be the rest of an unquoted text.
		if slices.ContainsFunc(s.Columns[i].Values, func(v columns.Value) bool { return !isBlank(v.Text) }) {
			t.needed = i + 1
		}
	}
	if t.labelColumn >= 0 {
		t.knownLabels = map[string]bool{}
		for _, v := range s.Columns[t.labelColumn].Values {
			t.knownLabels[strings.TrimSpace(v.Text)] = true
		}
	}
}

// mayOverflowInto holds for a column without a name or a role that is mostly empty.
func (t *table) mayOverflowInto(s *columns.Sample, index int) bool {
	return s.Columns[index].Unnamed && 2*columns.ProfileOf(s.Columns[index].Values).Filled <= s.Rows &&
		!slices.ContainsFunc(t.plan.Inputs, func(in columns.Input) bool { return in.Index == index })
}

func tableName(separator byte) string {
	switch separator {
	case '\t':
		return "TSV"
	case ',', noSeparator:
		return "CSV"
	}
	return "CSV separated by " + separatorName(separator)
}

func separatorName(separator byte) string {
	if separator == '\t' {
		return "tabs"
	}
	return strconv.Quote(string(separator))
}
