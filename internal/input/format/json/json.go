// Package json reads files of JSON objects, and single events.
package json

import (
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/sluice/sluice/internal/base/figure"
	"github.com/sluice/sluice/internal/input/columns"
	"github.com/sluice/sluice/internal/input/format"
	"github.com/sluice/sluice/internal/input/reading"
	"github.com/sluice/sluice/internal/input/source"
)

// Format reads objects: one a line, indented, or in one array.
var Format = format.Format{
	Names:      []string{"jsonl", "json"},
	Extensions: map[string]string{".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "json"},
	Layout:     layout,
}

const maxSampleColumns = 4096

// startsLikeJSON tells objects, or an array of them, from lines such as "[INFO] ready".
func startsLikeJSON(text string) bool {
	rest := strings.TrimLeft(text[1:], " \t\r\n")
	switch text[0] {
	case '{':
		return rest == "" || strings.ContainsAny(rest[:1], `"'}`)
	case '[':
		return rest == "" || rest[0] == '{' || strings.TrimSpace(rest) == "]"
	}
	return false
}

// A file is objects: one a line, or spread over lines and perhaps in an array.
type file struct {
	spread  bool
	plan    *columns.Plan
	inputOf func(path string) (input int, descend bool)
	// template is nil if no line can be read as a row of a grid.
	template *template
}

func layout(h *format.Head) (*format.Layout, error) {
	start := len(h.Text) - len(strings.TrimLeft(h.Text, " \t\r\n"))
	if h.Format != "json" && h.Format != "jsonl" && !startsLikeJSON(h.Text[start:]) {
		return nil, format.ErrOther
	}
	l := &format.Layout{Description: "JSON Lines", Cut: source.CutLines}
	var f file
	switch first := strings.TrimSpace(h.Text[start:reading.LineEnd(h.Text, start)]); {
	case strings.HasPrefix(first, "["):
		l.Description, l.Start, l.End, f.spread = "a JSON array", start+1, endOfArray, true
	case strings.HasPrefix(first, "{") && valueEnd(first, 0) < 0:
		// Either the object goes on below, or this is a broken first line.
		below := strings.TrimLeft(h.Text[min(reading.LineEnd(h.Text, start)+1, len(h.Text)):], " \t\r\n")
		if below == "" && !h.Whole {
			return nil, format.ErrNeedRows
		}
		if f.spread = !strings.HasPrefix(below, "{") || strings.HasSuffix(first, "["); f.spread {
			l.Description = "JSON objects"
		}
	}
	if f.spread {
		l.Cut = cutValues
	}
	text := h.Text[l.Start:]
	if !h.Whole {
		text = text[:l.Cut(reading.BytesOf(text))]
	}
	s, err := f.sample(format.Block{Text: text, Line: 1 + reading.CountLines(h.Text[:l.Start])})
	if err == nil && s.Rows == 0 {
		if err = format.ErrNeedRows; h.Whole && l.End != nil && !strings.HasSuffix(strings.TrimSpace(text), "]") {
			err = endOfArray(0)
		}
	}
	if err != nil {
		return nil, err
	}
	s.Partial = s.Partial || !h.Whole
	if f.plan, err = columns.NewPlan(s, h.Options); err != nil {
		if first := firstName(s); s.Rows == 1 && s.Has(first+".0") && s.Has(first+".1") {
			return nil, reading.Invalidf(`is one object that holds a table by columns, as pandas writes it: save it with to_json(orient="records")`)
		}
		if key := wrapper(s); key != "" && !columns.Any(h.Options.Columns) {
			return nil, reading.Invalidf("is one object that holds its rows under %q: take them out first, as with jq -c '.%s[]'", key, key)
		}
		return nil, err
	}
	f.inputOf, f.template = pathFinder(f.plan, s), f.templateOf(text)
	l.Description += ": " + f.plan.Describe()
	l.Plan, l.Parse, l.Loose = f.plan, f.parse, !f.spread
	return l, nil
}

func endOfArray(last byte) error {
	if last != ']' {
		return reading.Invalidf(`the JSON array has no closing "]": was the file cut short?`)
	}
	return nil
}

func firstName(s *columns.Sample) string {
	if len(s.Columns) == 0 {
		return ""
	}
	return s.Columns[0].Name
}

// wrapper returns the key of a lone row that holds a list of objects.
func wrapper(s *columns.Sample) string {
	for _, c := range s.Columns {
		if s.Rows == 1 && len(c.Values) > 1 && c.Values[0].Kind == columns.Object {
			return c.Name
		}
	}
	return ""
}

// collector returns a scanner that gives every path an input, and the sample that names them.
func (f file) collector(text string) (*columns.Sample, *scanner) {
	s := &columns.Sample{Open: true, Typed: true}
	scanner := f.scanner(text)
	inputs := map[string]int{}
	scanner.inputOf = func(path string) (int, bool) {
		input, known := inputs[path]
		if !known && len(inputs) == maxSampleColumns {
			return columns.None, false
		}
		if !known {
			input, inputs[path] = len(inputs), len(inputs)
			s.Columns, scanner.row = append(s.Columns, columns.Column{Name: strings.Clone(path)}), append(scanner.row, nil)
		}
		return input, true
	}
	return s, scanner
}

// sample gathers every path of the first rows. It fails only if none of them is valid.
func (f file) sample(k format.Block) (*columns.Sample, error) {
	s, scanner := f.collector(k.Text)
	var firstErr error
	f.each(scanner, k, func(line int, _ string, err error) bool {
		if err == nil {
			s.Rows++
		} else if firstErr == nil {
			firstErr = reading.AtLine(line, err)
		}
		s.Partial = s.Rows == columns.MaxSampleRows
		return !s.Partial
	})
	for i := range s.Columns {
		s.Columns[i].Values = scanner.row[i]
	}
	if s.Rows == 0 {
		return s, firstErr
	}
	return s, nil
}

// pathFinder matches keys whatever their case and spacing, unless that would
// confuse two keys of the sample.
func pathFinder(p *columns.Plan, s *columns.Sample) func(string) (int, bool) {
	fold := columns.FoldName
	for _, in := range p.Inputs {
		if slices.ContainsFunc(s.Columns, func(c columns.Column) bool {
			return c.Name != in.Name && columns.FoldName(c.Name) == columns.FoldName(in.Name)
		}) {
			fold = func(name string) string { return name }
		}
	}
	inputs, parents := map[string]int{}, map[string]bool{}
	for i, in := range p.Inputs {
		path := fold(in.Name)
		inputs[path] = i
		for at := range len(path) {
			if path[at] == '.' {
				parents[path[:at]] = true
			}
		}
	}
	sampled := map[string]bool{}
	for _, c := range s.Columns {
		sampled[c.Name] = true
	}
	return func(key string) (int, bool) {
		path := fold(key)
		if input, ok := inputs[path]; ok {
			return input, parents[path]
		}
		if input, ok := inputs[path[:strings.LastIndexByte(path, '.')+1]+columns.AnyOtherKey]; ok {
			return input, false
		}
		if !sampled[key] && !parents[path] {
			p.NoteLate(key)
		}
		return columns.None, parents[path]
	}
}

func (f file) scanner(text string) *scanner {
	s := &scanner{text: text, spaces: lineSpaces, inputOf: f.inputOf, root: pathNode{input: columns.None, descend: true}}
	if f.spread {
		s.spaces = allSpaces
	}
	return s
}

// buffers are those of scanners, which would otherwise grow anew for each block.
var buffers = sync.Pool{New: func() any { return new([]byte) }}

func (f file) parse(b *reading.Batch, k format.Block) {
	s, builder := f.scanner(k.Text), f.plan.NewBuilder(&b.Batch)
	buffer := buffers.Get().(*[]byte)
	s.row, s.buffer = builder.Row, (*buffer)[:0]
	defer func() {
		*buffer = s.buffer
		buffers.Put(buffer)
	}()
	add := func(line int, raw string, err error) bool {
		row := b.Add(line)
		if k.Suspect && !k.Charset.Fits(raw) {
			err = k.Charset.Misfit()
		}
		if err == nil {
			if err = builder.Build(row); err == nil && b.Text(row) == "" {
				err = f.plan.CheckHasText(s.row, raw)
			}
		}
		if err != nil {
			b.Refuse(err)
		}
		s.forgetRow()
		return true
	}
	addLines := func(text string, line int) {
		s.text = text
		f.each(s, format.Block{Text: text, Line: line}, add)
	}
	at, line := 0, k.Line
	if f.template != nil && !k.Suspect && len(k.Text) >= columns.GridSlack {
		g := columns.NewGrid()
		defer g.Release()
		var starts [gridRows + 1]int
		for misfits := 0; at < len(k.Text) && misfits <= gridRows/2; at, line = starts[g.Rows], line+g.Rows {
			misfits = f.template.fill(g, k.Text, at, &starts)
			builder.AddGrid(g, b, line, func(row int) { addLines(k.Text[starts[row]:starts[row+1]], line+row) })
		}
	}
	addLines(k.Text[at:], line)
}

// each scans the rows of k, and calls yield after each.
func (f file) each(s *scanner, k format.Block, yield func(line int, raw string, err error) bool) {
	text, line := k.Text, k.Line
	for at := 0; at < len(text); {
		switch c := text[at]; {
		case c == '\n':
			line++
			fallthrough
		case c == ' ' || c == '\t' || c == '\r' || f.spread && (c == ',' || c == '[' || c == ']'):
			at++
			continue
		case c == source.ByteOrderMark[0] && strings.HasPrefix(text[at:], source.ByteOrderMark):
			at += len(source.ByteOrderMark) // left where files were joined
			continue
		}
		end, err := f.scanRow(s, at)
		if !yield(line, text[at:end], err) {
			return
		}
		if f.spread {
			line += reading.CountLines(text[at:end])
		}
		at = end
	}
}

// scanRow reads the row at start. After an error it returns where the next row may start.
func (f file) scanRow(s *scanner, start int) (end int, err error) {
	end = s.topObject(start)
	if end != failed && !f.spread && s.peek(end) != '\n' {
		if end = s.skipSpaces(end); s.peek(end) == ',' {
			end = s.skipSpaces(end + 1)
		}
		if end < len(s.text) && s.text[end] != '\n' {
			end = s.fail(end, "the end of the line")
		}
	}
	if end != failed {
		return end, nil
	}
	if end = reading.LineEnd(s.text, start); f.spread {
		if end = valueEnd(s.text, start); end < 0 {
			end = len(s.text)
		}
	}
	return end, s.syntaxError(start)
}

func (s *scanner) syntaxError(start int) error {
	found := "the end"
	if c, size := utf8.DecodeRuneInString(s.text[s.stopped:]); c == '\n' || c == '\r' {
		found = "the end of the line"
	} else if size > 0 {
		found = reading.Quoted(string(c))
	}
	where := ""
	if below := reading.CountLines(s.text[start:s.stopped]); below > 0 {
		where = ", " + figure.Counted(below, "line") + " further down"
	}
	return reading.Invalidf("is not valid JSON: expected %s but found %s%s; correct it, or %s", s.problem, found, where, reading.SkipHint)
}

// valueEnd returns the index after the value at at, going by brackets and quotes
// alone, or -1 if text ends first.
func valueEnd(text string, at int) int {
	for depth := 0; at < len(text); {
		c := text[at]
		at++
		switch c {
		case '"':
			for at = nextSpecial(text, at); at < len(text) && text[at] != '"' && text[at] != '\n'; at = nextSpecial(text, at) {
				if text[at] == '\\' && at+1 < len(text) {
					at++
				}
				at++
			}
			at++
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth <= 0 {
				return at
			}
		case ',', '\n':
			if depth == 0 {
				return at
			}
		}
	}
	return -1
}

// cutValues is the cutter of objects that are not one a line.
func cutValues(data []byte) (end int) {
	text := reading.View(data)
	for at, rows := 0, 0; at < len(text) && rows < reading.MaxBatchRows; {
		if strings.IndexByte(" \t\r\n,[]", text[at]) >= 0 {
			at++
			continue
		}
		if at = valueEnd(text, at); at < 0 {
			break
		}
		end, rows = at, rows+1
	}
	return end
}

// IsListOfStrings reports whether text starts an array of strings, which would pass for lines.
func IsListOfStrings(text string) bool {
	if text[0] != '[' || !strings.HasPrefix(strings.TrimLeft(text[1:], " \t\r\n"), `"`) {
		return false
	}
	return strings.TrimSpace(text[:reading.LineEnd(text, 0)]) == "[" || valueEnd(text, 0) == len(strings.TrimSpace(text))
}
