package table

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/base/figure"
	"github.com/sluice/sluice/internal/base/scratch"
	"github.com/sluice/sluice/internal/input/columns"
	"github.com/sluice/sluice/internal/input/format"
	"github.com/sluice/sluice/internal/input/reading"
)

// A table turns the rows of one file into examples.
type table struct {
	dialect
	plan   *columns.Plan
	header []string // nil if there is none
	width  int
	// needed is how many cells a row must have to reach its label and some text.
	needed int
	// overflow is the range of unnamed columns right after the text's. A text
	// that had separators and lost its quotes runs on into them.
	overflowInput, overflowFrom, overflowTo int
	// labelColumn and its known values tell swallowed rows from a cell of several lines.
	labelColumn int
	knownLabels map[string]bool
	fewRows     bool // too few to know every label
}

// A parser adds the rows of one block to a batch.
type parser struct {
	*table
	batch    *reading.Batch
	block    format.Block
	splitter splitter
	line     int
	builder  *columns.Builder
	// values has a cell for each input, of which those in roles are filled.
	values []columns.Value
	roles  []int
}

func (t *table) parse(b *reading.Batch, k format.Block) {
	p := parser{table: t, batch: b, block: k, splitter: splitter{dialect: t.dialect, text: k.Text}, line: k.Line,
		builder: t.plan.NewBuilder(&b.Batch), values: make([]columns.Value, len(t.plan.Inputs)), roles: t.plan.RoleInputs()}
	for i := range p.values {
		p.builder.Row[i] = p.values[i : i+1]
	}
	if !t.plan.ReadsGrids() || k.Suspect {
		p.addRowsUpTo(len(k.Text))
		return
	}
	g := columns.NewGrid()
	defer g.Release()
	for p.splitter.at < len(k.Text) {
		end, regular := t.findGrid(g, k.Text, p.splitter.at)
		if regular {
			p.addGrid(g)
			p.splitter.at = end
		}
		p.addRowsUpTo(end)
	}
}

func (p *parser) addGrid(g *columns.Grid) {
	g.Odd = scratch.Resize(g.Odd, g.Rows)
	clear(g.Odd)
	if column := p.plan.FirstField(); p.header != nil && p.header[column] != "" {
		// The header may come again.
		name, cells, width := p.header[column], g.Cells, g.Width
		for row, at := 0, column; at < len(cells); row, at = row+1, at+width {
			if c := cells[at]; int(c.End-c.Start)^len(name)|int(g.Text[c.Start]^name[0])&^0x20 == 0 {
				g.Odd[row] = strings.EqualFold(g.At(row, column), name)
			}
		}
	}
	first := p.line
	p.builder.AddGrid(g, p.batch, first, func(row int) {
		p.splitter.at, p.line = strings.LastIndexByte(g.Text[:g.Cells[row*g.Width].Start], '\n')+1, first+row
		p.addRow()
	})
	p.line = first + g.Rows
}

func (p *parser) addRowsUpTo(end int) {
	for p.splitter.at < end {
		p.addRow()
	}
}

func (p *parser) addRow() {
	s, b, line := &p.splitter, p.batch, p.line
	err := s.next()
	if s.stray {
		b.Reparse = nil
	}
	if p.line += s.lines; err == nil && (s.isEmpty() || p.repeatsHeader(s.cells)) {
		return
	}
	row := b.Add(line)
	if err == nil && (p.block.Suspect || s.lines > 1 || len(s.cells) != p.width) {
		err = p.checkRow(s, &p.block)
	}
	if err == nil {
		for len(s.cells) < p.width {
			s.cells = append(s.cells, "")
		}
		p.builder.Cells = s.cells
		for _, i := range p.roles {
			p.values[i].Text = s.cells[p.plan.Inputs[i].Index]
		}
		if p.overflowFrom < p.overflowTo {
			p.joinOverflow(s, &p.values[p.overflowInput])
		}
		err = p.builder.Build(row)
	}
	if err == nil && len(p.plan.Text) > 0 && b.Text(row) == "" && (p.plan.Options.Labelled || p.plan.Label != columns.None) && isTotal(s.cells[0]) {
		err = reading.Invalidf("looks like a row of totals, not an example: remove it, or %s", reading.SkipHint)
	}
	if err != nil {
		b.Refuse(err)
	}
}

func isBlank(cell string) bool {
	if cell != "" && cell[0] > ' ' && cell[0] < 0x80 {
		return false
	}
	return strings.TrimFunc(cell, reading.IsPadding) == ""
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
	name := strings.TrimRight(columns.FoldName(cell), "s:")
	return name == "total" || name == "grandtotal" || name == "sum"
}

// repeatsHeader finds the header again, as where files were joined end to end.
func (t *table) repeatsHeader(cells []string) bool {
	if len(t.header) < 2 || len(cells) < t.needed || len(cells[t.needed-1]) > len(t.header[t.needed-1])+8 {
		return false
	}
	for i := min(len(cells), len(t.header)) - 1; i >= 0; i-- {
		if len(cells[i]) < len(t.header[i]) {
			return false
		}
		if !strings.EqualFold(strings.Trim(cells[i], " \"\ufeff"), t.header[i]) {
			return false
		}
	}
	return true
}

func (t *table) checkRow(s *splitter, k *format.Block) error {
	if err := k.Check(s.raw); err != nil {
		return err
	}
	if s.lines > 1 && t.plan.Options.Quotes == "" && t.swallowsRows(s) {
		return reading.Invalidf("a quote mark joins this line and the next %d into one row, though each looks like a row of its own: "+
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
	if t.quotes == quotesPlain && strings.Contains(k.Text, `"`) {
		way = "give --quotes yes if cells are quoted"
	} else if enclosed := string(t.separator) + s.raw; strings.Contains(enclosed, string(t.separator)+"'") {
		way = fmt.Sprintf(`rewrite its single quotes, which Sluice does not read, with python3 -c "import csv,sys; `+
			`csv.writer(sys.stdout).writerows(csv.reader(sys.stdin, delimiter=%s, quotechar=chr(39)))" <FILE`, strconv.QuoteRune(rune(t.separator)))
	}
	return reading.Invalidf("has %s where the table has %d, separated by %s: %s, check --separator, or %s",
		figure.Counted(filled, "cell"), t.width, separatorName(t.separator), way, reading.SkipHint)
}

func (t *table) joinOverflow(s *splitter, text *columns.Value) {
	cells := s.cells
	to := min(t.overflowTo, len(cells))
	for to > t.overflowFrom && isBlank(cells[to-1]) {
		to--
	}
	if to <= t.overflowFrom {
		return
	}
	start := len(s.buffer)
	s.buffer = append(s.buffer, text.Text...)
	for _, cell := range cells[t.overflowFrom:to] {
		s.buffer = append(append(s.buffer, t.separator), cell...)
	}
	text.Text = reading.View(s.buffer[start:])
}

// swallowsRows reports whether each line of a row would be a good row by itself.
// Two stray quote marks, lines apart, make a cell that is well formed.
func (t *table) swallowsRows(s *splitter) bool {
	labelled, numbered, even := t.labelColumn >= 0 && t.labelColumn < len(s.cells), true, true
	nextNumber, _ := strconv.Atoi(s.cells[0])
	for line := range strings.Lines(s.raw) {
		if isBlank(line) {
			continue
		}
		cells := strings.Split(line, string(t.separator))
		if len(cells) < t.width {
			return false
		}
		even = even && len(cells) == t.width
		numbered, nextNumber = numbered && cells[0] == strconv.Itoa(nextNumber), nextNumber+1
		if labelled {
			label := strings.TrimSpace(cells[t.labelColumn])
			likely := t.fewRows && even && columns.IsOrdinaryLabel(label) && !strings.Contains(line, string(t.separator)+" ")
			labelled = t.knownLabels[label] || label == s.cells[t.labelColumn] || likely
		}
	}
	return labelled || numbered || t.labelColumn < 0 && even && (t.separator == '\t' || t.width >= 4)
}
