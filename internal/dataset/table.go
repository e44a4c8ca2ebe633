package dataset

import (
	"strings"
)

// noSeparator is the separator of a table with one column: it occurs in no line.
const noSeparator = '\n'

// A dialect is how a table writes its cells.
type dialect struct {
	separator byte
	quotes    quoting
}

type quoting uint8

const (
	quotesPlain   quoting = iota // a quote mark is a character like any other
	quotesStrict                 // RFC 4180, with spaces allowed around a quoted cell
	quotesLenient                // as strict, but a cell that is not properly quoted is plain
)

var errOpenQuote = invalidf(`a cell opens with a quote mark that does not close at the cell's end: ` +
	`close it and double ("") any inside, or give --quotes no if quote marks are plain text`)

// A splitter reads a table's rows one by one.
type splitter struct {
	dialect
	text string
	at   int
	// buffer keeps the cells whose doubled quotes were undone.
	buffer *[]byte

	// Of the last row:
	cells  []string
	raw    string
	lines  int
	quoted int // how many cells were quoted
}

// next reads the row at s.at. A malformed cell ends where a plain one would, so
// a stray quote mark costs one row.
func (s *splitter) next() (err error) {
	text, at := s.text, s.at
	end := lineEnd(text, at)
	s.cells, s.lines, s.quoted = s.cells[:0], 1, 0
	for {
		if at < end && (text[at] == '"' || text[at] == ' ') && s.quotes != quotesPlain {
			if open := s.skipSpaces(text, at); open < end && text[open] == '"' {
				closing, after, doubled := s.closingQuote(text, open)
				if closing >= 0 {
					s.addQuoted(text[open+1:closing], doubled)
					if after > end {
						s.lines += countLines(text[end:after])
						end = lineEnd(text, after)
					}
					if after == end {
						break
					}
					at = after + 1
					continue
				}
				if s.quotes == quotesStrict {
					err = errOpenQuote
				}
			}
		}
		n := strings.IndexByte(text[at:end], s.separator)
		if n < 0 {
			s.cells = append(s.cells, withoutCR(text[at:end]))
			break
		}
		s.cells = append(s.cells, text[at:at+n])
		at += n + 1
	}
	s.raw, s.at = text[s.at:end], min(end+1, len(text))
	return err
}

// withoutCR trims a line's end. Python on Windows is apt to write two carriage returns.
func withoutCR(line string) string {
	for line != "" && line[len(line)-1] == '\r' {
		line = line[:len(line)-1]
	}
	return line
}

func (s *splitter) addQuoted(cell string, doubled bool) {
	if doubled {
		start := len(*s.buffer)
		for {
			n := strings.IndexByte(cell, '"')
			if n < 0 {
				break
			}
			*s.buffer = append(*s.buffer, cell[:n+1]...)
			cell = cell[n+2:]
		}
		*s.buffer = append(*s.buffer, cell...)
		cell = view((*s.buffer)[start:])
	}
	s.cells = append(s.cells, cell)
	s.quoted++
}

func (d dialect) skipSpaces(text string, at int) int {
	for at < len(text) && text[at] == ' ' && d.separator != ' ' {
		at++
	}
	return at
}

// closingQuote finds the end of the cell that opens at open: its closing quote,
// and the separator or line end after that. If the cell is malformed closing is
// -1, and after is len(text) only if more text might still mend it.
func (d dialect) closingQuote(text string, open int) (closing, after int, doubled bool) {
	for at := open + 1; ; at, doubled = closing+2, true {
		n := strings.IndexByte(text[at:], '"')
		if n < 0 {
			return -1, len(text), false
		}
		if closing = at + n; closing+1 == len(text) || text[closing+1] != '"' {
			break
		}
	}
	after = d.skipSpaces(text, closing+1)
	for after < len(text) && text[after] == '\r' {
		after++
	}
	if after < len(text) && text[after] != '\n' && text[after] != d.separator {
		return -1, after, false
	}
	return closing, after, doubled
}

// opensCell reports whether only spaces stand between a cell's start and at.
func (d dialect) opensCell(text string, at int) bool {
	for at > 0 && text[at-1] == ' ' && d.separator != ' ' {
		at--
	}
	return at == 0 || text[at-1] == d.separator || text[at-1] == '\n'
}

// cut is the table's cutter. A line feed may be inside a quoted cell, which in
// general takes a scan from the start to tell. But no cell is open after a lone
// quote mark that cannot open one, so the scan can start at such a mark near the end.
func (d dialect) cut(data []byte) int {
	text := view(data[:cutLines(data)])
	if d.quotes == quotesPlain || strings.IndexByte(text, '"') < 0 {
		return len(text)
	}
	for at := max(1, len(text)-16<<10); at < len(text); at++ {
		n := strings.IndexByte(text[at:], '"')
		if n < 0 {
			break
		}
		if at += n; text[at-1] != '"' && text[at+1] != '"' && !d.opensCell(text, at) {
			if end := d.lastRowEnd(text, at+1); end > 0 {
				return end
			}
			break
		}
	}
	return d.lastRowEnd(text, 0)
}

// lastRowEnd scans text, which ends in a line feed, from a point outside any quotes.
func (d dialect) lastRowEnd(text string, at int) (end int) {
	for {
		n := strings.IndexByte(text[at:], '"')
		if n < 0 {
			return len(text)
		}
		if feed := strings.LastIndexByte(text[at:at+n], '\n'); feed >= 0 {
			end = at + feed + 1
		}
		open := at + n
		if at = open + 1; !d.opensCell(text, open) {
			continue
		}
		switch closing, after, _ := d.closingQuote(text, open); {
		case after == len(text):
			return end
		case closing >= 0:
			at = after
		}
	}
}

// A table turns the rows of one file into examples.
type table struct {
	dialect
	plan   *plan
	header []string // nil if there is none
	width  int
	// needed is how many cells a row must have to reach its label and some text.
	needed int
	// overflow is the range of unnamed columns right after the text's. A text
	// that had separators and lost its quotes runs on into them.
	overflowSlot, overflowFrom, overflowTo int
	// labelColumn and its known values tell swallowed rows from a cell of several lines.
	labelColumn int
	knownLabels map[string]bool
}

func (t *table) parse(b *Batch, k block) {
	s := splitter{dialect: t.dialect, text: k.text, buffer: &b.text}
	r := t.plan.newRow()
	for i := range r {
		r[i] = make([]value, 1)
	}
	for line := k.line; s.at < len(s.text); line += s.lines {
		err := s.next()
		if err == nil && (s.isEmpty() || t.repeatsHeader(s.cells)) {
			continue
		}
		e := b.add(line)
		if err == nil && (k.suspect || s.lines > 1 || len(s.cells) != t.width) {
			err = t.checkRow(&s, &k)
		}
		if err == nil {
			for i := range r {
				r[i][0].text = ""
				if index := t.plan.slots[i].index; index < len(s.cells) {
					r[i][0].text = s.cells[index]
				}
			}
			if t.overflowFrom < t.overflowTo {
				t.joinOverflow(b, &r[t.overflowSlot][0], s.cells)
			}
			err = t.plan.build(b, e, r)
		}
		if err == nil && len(e.Text) == 0 && t.plan.opts.Labelled && isTotal(s.cells[0]) {
			err = invalidf("looks like a row of totals, not an example: remove it, or %s", skipHint)
		}
		if err != nil {
			b.refuse(err)
		}
	}
}

func isBlank(cell string) bool {
	if cell != "" && cell[0] > ' ' && cell[0] < 0x80 {
		return false
	}
	return strings.TrimFunc(cell, isPadding) == ""
}

// isEmpty reports whether the last row holds nothing. A lone "" is an empty text.
func (s *splitter) isEmpty() bool {
	for _, cell := range s.cells {
		if !isBlank(cell) {
			return false
		}
	}
	return s.separator != noSeparator || s.quoted == 0
}

func isTotal(cell string) bool {
	name := strings.TrimRight(foldName(cell), "s:")
	return name == "total" || name == "grandtotal" || name == "sum"
}

// repeatsHeader finds the header again, as where files were joined end to end.
func (t *table) repeatsHeader(cells []string) bool {
	if len(t.header) < 2 || len(cells) < t.needed || len(cells[t.needed-1]) > len(t.header[t.needed-1])+8 {
		return false
	}
	for i := min(len(cells), len(t.header)) - 1; i >= 0; i-- {
		if !strings.EqualFold(strings.Trim(cells[i], " \"\ufeff"), t.header[i]) {
			return false
		}
	}
	return true
}

func (t *table) checkRow(s *splitter, k *block) error {
	if err := k.check(s.raw); err != nil {
		return err
	}
	if s.lines > 1 && t.plan.opts.Quotes == "" && t.swallowsRows(s.raw) {
		return invalidf("a quote mark joins this line and the next %d into one row, though each looks like a row of its own: "+
			"give --quotes no if quote marks are plain text, or --quotes yes if it is one row", s.lines-1)
	}
	filled := len(s.cells)
	for filled > t.width && isBlank(s.cells[filled-1]) {
		filled--
	}
	if filled <= t.width && len(s.cells) >= t.needed {
		return nil
	}
	way := "put quotes around a cell that holds a separator or a line break"
	if t.quotes == quotesPlain && strings.Contains(k.text, `"`) {
		way = "give --quotes yes if cells are quoted"
	}
	return invalidf("has %s where the table has %d, separated by %s: %s, check --separator, or %s",
		plural(filled, "cell"), t.width, separatorName(t.separator), way, skipHint)
}

// swallowsRows reports whether each line of a row would be a good row by itself.
// Two stray quote marks, lines apart, make a cell that is well formed.
func (t *table) swallowsRows(raw string) bool {
	separator := string(t.separator)
	for line := range strings.Lines(raw) {
		if isBlank(line) {
			continue
		}
		cells := strings.Split(line, separator)
		if len(cells) < t.width {
			return false
		}
		if t.labelColumn < 0 {
			if len(cells) > t.width || t.separator != '\t' && t.width < 4 {
				return false
			}
		} else if !t.knownLabels[strings.TrimSpace(cells[t.labelColumn])] {
			return false
		}
	}
	return true
}

func (t *table) joinOverflow(b *Batch, text *value, cells []string) {
	to := min(t.overflowTo, len(cells))
	for to > t.overflowFrom && isBlank(cells[to-1]) {
		to--
	}
	if to <= t.overflowFrom {
		return
	}
	start := len(b.text)
	b.text = append(b.text, text.text...)
	for _, cell := range cells[t.overflowFrom:to] {
		b.text = append(append(b.text, t.separator), cell...)
	}
	text.text = view(b.text[start:])
}
