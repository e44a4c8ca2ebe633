package table

import (
	"strings"

	"github.com/sluice/sluice/internal/input/reading"
	"github.com/sluice/sluice/internal/input/source"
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

var errOpenQuote = reading.Invalidf(`a cell opens with a quote mark that does not close at the cell's end: ` +
	`close it and double ("") any inside, or give --quotes no if quote marks are plain text`)

// A splitter reads a table's rows one by one.
type splitter struct {
	dialect
	text string
	at   int
	// buffer keeps the cells whose doubled quotes were undone, until the next row.
	buffer []byte

	// Of the last row:
	cells  []string
	raw    string
	lines  int
	quoted int // how many cells were quoted
	// stray says that a cell is plain only because no later line closes its quote mark.
	stray bool
}

// next reads the row at s.at. A malformed cell ends where a plain one would, so
// a stray quote mark costs one row.
func (s *splitter) next() (err error) {
	text, at := s.text, s.at
	end := reading.LineEnd(text, at)
	s.cells, s.buffer, s.lines, s.quoted, s.stray = s.cells[:0], s.buffer[:0], 1, 0, false
	for {
		if at < end && (text[at] == '"' || text[at] == ' ') && s.quotes != quotesPlain {
			if open := s.skipSpaces(text, at); open < end && text[open] == '"' {
				closing, after, doubled := s.closingQuote(text, open)
				if closing >= 0 {
					s.addQuoted(text[open+1:closing], doubled)
					if after > end {
						s.lines += reading.CountLines(text[end:after])
						end = reading.LineEnd(text, after)
					}
					if after == end {
						break
					}
					at = after + 1
					continue
				}
				if s.stray = s.stray || after >= end; s.quotes == quotesStrict {
					err = errOpenQuote
				}
			}
		}
		n := strings.IndexByte(text[at:end], s.separator)
		if n < 0 {
			s.cells = append(s.cells, reading.WithoutCR(text[at:end]))
			break
		}
		s.cells = append(s.cells, text[at:at+n])
		at += n + 1
	}
	s.raw, s.at = text[s.at:end], min(end+1, len(text))
	return err
}

func (s *splitter) addQuoted(cell string, doubled bool) {
	if doubled {
		start := len(s.buffer)
		for {
			n := strings.IndexByte(cell, '"')
			if n < 0 {
				break
			}
			s.buffer = append(s.buffer, cell[:n+1]...)
			cell = cell[n+2:]
		}
		s.buffer = append(s.buffer, cell...)
		cell = reading.View(s.buffer[start:])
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
	text := reading.View(data[:source.CutLines(data)])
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
