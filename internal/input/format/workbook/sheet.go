package workbook

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/xuri/excelize/v2"

	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/internal/input/reading"
)

// A sheet holds its cells as they are shown.
type sheet struct {
	name  string
	table bytes.Buffer
	// firstLines has the table's line for each row, since a cell may have several.
	firstLines []int
	// wideRows counts those that have several cells.
	wideRows int
}

// A cell is one that is not empty. Rows and columns count from 1.
type cell struct {
	row, column int32
	style       int32
	kind        byte
	value       string
}

const (
	numberCell = iota
	textCell
	sharedCell // its value is the number of one of the book's texts
)

func (b *book) sheet(t tab) (*sheet, error) {
	go b.texts() //nolint:errcheck // on another core meanwhile; the call below has the error
	var cells []cell
	err := b.scan(t.part, func(x *scanner) (err error) {
		for range x.children("sheetData") {
			cells, err = readCells(x)
		}
		return err
	})
	texts, textsErr := b.texts()
	if err = cmp.Or(err, textsErr); err != nil {
		return nil, err
	}
	for i := range cells {
		c := &cells[i]
		if c.kind == sharedCell {
			n, err := strconv.Atoi(strings.TrimSpace(c.value))
			if err != nil || n < 0 || n >= len(texts) {
				return nil, reading.Invalidf("the workbook is damaged (row %d refers to a text that it lacks): %s", c.row, saveAgain)
			}
			c.kind, c.value = textCell, texts[n]
		}
	}
	if err := b.display.show(cells); err != nil {
		return nil, reading.Damaged("workbook's", err)
	}
	s := &sheet{name: t.name}
	return s, s.write(slices.DeleteFunc(cells, func(c cell) bool { return c.value == "" }))
}

// readCells returns cells by rising row. A row or a cell that does not say where it is follows the last.
func readCells(x *scanner) (cells []cell, err error) {
	row := 0
	for range x.children("row") {
		last, column := row, 0
		if row++; x.attribute("r") != "" {
			row, _ = strconv.Atoi(x.attribute("r"))
		}
		if row < max(last, 1) || row > excelize.TotalRows {
			return nil, fmt.Errorf("the row %s follows row %d", reading.Quoted(x.attribute("r")), last)
		}
		for range x.children("c") {
			if column, err = columnOf(x.attribute("r"), column+1); err != nil {
				return nil, err
			}
			if c := readCell(x); c.value != "" {
				if len(cells) == cap(cells) {
					cells = slices.Grow(cells, len(cells)) // append's smaller steps would copy them many times
				}
				c.row, c.column = int32(row), int32(column)
				cells = append(cells, c)
			}
		}
	}
	return cells, nil
}

func columnOf(place string, next int) (column int, err error) {
	digits := place
	for ; digits != "" && 'A' <= digits[0] && digits[0] <= 'Z' && column <= excelize.MaxColumns; digits = digits[1:] {
		column = 26*column + int(digits[0]-'A') + 1
	}
	if place == "" {
		column = next
	}
	if column < 1 || column > excelize.MaxColumns {
		return 0, fmt.Errorf("%s is no cell's place", reading.Quoted(place))
	}
	return column, nil
}

func readCell(x *scanner) (c cell) {
	kind := x.attribute("t")
	if style := x.attribute("s"); style != "" {
		n, _ := strconv.ParseInt(style, 10, 32)
		c.style = int32(n)
	}
	for range x.children("") {
		switch x.name {
		case "v":
			c.value = cmp.Or(c.value, x.text())
		case "is":
			c.value = richText(x)
		}
	}
	switch kind {
	case "", "n":
		c.kind = numberCell
	case "s":
		c.kind = sharedCell
	case "inlineStr":
		c.kind = textCell
	case "b":
		c.kind, c.value = textCell, cmp.Or(truths[c.value], c.value)
	default: // a formula's text, an error, or a date in ISO 8601
		c.kind, c.value = textCell, withControls(c.value)
	}
	return c
}

var truths = map[string]string{"0": "FALSE", "1": "TRUE"}

// richText joins a text's runs, and leaves out its phonetic guides.
func richText(x *scanner) string {
	runs := make([]string, 0, 4)
	for range x.children("") {
		switch x.name {
		case "t":
			runs = append(runs, x.text())
		case "r":
			for range x.children("t") {
				runs = append(runs, x.text())
			}
		}
	}
	return withControls(strings.Join(runs, ""))
}

var escaped = regexp.MustCompile(`(_x[0-9A-Fa-f]{4}_)+`)

// withControls brings back the characters that XML cannot hold, which are written as _x000D_.
// Some programs write an emoji so too, as its two halves in UTF-16.
func withControls(text string) string {
	if !strings.Contains(text, "_x") {
		return text
	}
	return escaped.ReplaceAllStringFunc(text, func(run string) string {
		var units []uint16
		for ; run != ""; run = run[len("_x000D_"):] {
			unit, _ := strconv.ParseUint(run[2:6], 16, 16)
			units = append(units, uint16(unit))
		}
		return string(utf16.Decode(units))
	})
}

// write makes the table, whose rows all have the same width.
func (s *sheet) write(cells []cell) error {
	width, size := int32(0), 0
	for _, c := range cells {
		width, size = max(width, c.column), size+len(c.value)+3
	}
	s.table.Grow(min(size, maxBytes))
	out, values := csv.NewWriter(&s.table), make([]string, width)
	for row, line := int32(1), 1; len(cells) > 0; row++ {
		if len(cells) > 1 && cells[1].row == row {
			s.wideRows++
		}
		for clear(values); len(cells) > 0 && cells[0].row == row; cells = cells[1:] {
			values[cells[0].column-1] = cells[0].value
		}
		before := s.table.Len()
		_ = out.Write(values) // a buffer takes it all
		if out.Flush(); s.table.Len() > maxBytes {
			return document.Errorf(document.Limit, "the sheet %s holds more than 1 GiB: save it as CSV UTF-8", reading.Quoted(s.name))
		}
		s.firstLines = append(s.firstLines, line)
		line += bytes.Count(s.table.Bytes()[before:], []byte("\n"))
	}
	return nil
}
