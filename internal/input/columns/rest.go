package columns

import (
	"slices"
	"strings"

	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/internal/input/reading"
)

// IsSkipped reports whether --skip-column names a column, or an object that it lies in.
func IsSkipped(o *reading.Options, name string) bool {
	return slices.ContainsFunc(o.SkipColumns, func(skipped string) bool { return isWithin(FoldName(name), FoldName(skipped)) })
}

func isWithin(path, parent string) bool {
	rest, found := strings.CutPrefix(path, parent)
	return found && (rest == "" || rest[0] == '.')
}

// skipColumns hides the columns of --skip-column from every guess.
func (c *chooser) skipColumns() {
	o, s := c.Options, c.sample
	for _, name := range columnNames(o.Columns) {
		if IsSkipped(o, name) {
			c.failf("the column %s is both named and skipped: drop one of the two flags", reading.Quoted(name))
		}
	}
	for _, name := range o.SkipColumns {
		found := s.Matches(name)
		for i := range s.Columns {
			if isWithin(FoldName(s.Columns[i].Name), FoldName(name)) {
				found = append(found, i)
			}
		}
		// A slip in the name would let the column in. Once the fields are settled, it cannot.
		if _, kind := rememberedField(o, name); found == nil && kind == 0 && !o.Settled && !s.NamesOnly && (o.AllFields || !Any(o.Remembered)) {
			c.failf("there is no column %s for --skip-column: %s", reading.Quoted(name), s.list())
		}
		for _, i := range found {
			s.Columns[i].skipped = true
		}
	}
}

// noText is for rows in which no column is the text. They are events, all of whose
// columns are fields, unless the model is known to expect something else.
func (c *chooser) noText() {
	if c.takesRest = c.mayTakeRest(); !c.takesRest && (!c.Options.AllFields || c.sample.NamesOnly) {
		c.failNoInput()
	}
}

func (c *chooser) failNoInput() {
	if was := c.Options.Remembered; len(was.Text) == 0 && len(was.Fields) > 0 {
		c.failf("has none of the model's fields, such as %s: %s", reading.Quoted(was.Fields[0]), c.sample.list())
	}
	c.failf("cannot tell which column holds the text: name it with --text-column, or name fields with --field or --all-fields; %s", c.sample.list())
}

// settleRest makes fields of the columns that have no role, or notes that they are left out.
func (c *chooser) settleRest() {
	o := c.Options
	if c.sample.NamesOnly || c.err != nil {
		return
	}
	c.takesRest = c.takesRest || o.AllFields && (!o.Settled || len(o.Remembered.Fields) == 0)
	for _, i := range c.rest() {
		col := &c.sample.Columns[i]
		if !c.takesRest {
			c.leaveOut(col.Name, unused)
			continue
		}
		all := itemsOf(col.Values)
		kind := c.sample.guessKind(col.Name, all)
		switch {
		case len(c.sample.Matches(col.Name)) > 1:
			c.failf("several columns are called %s: rename them, or leave them out with --skip-column", reading.Quoted(col.Name))
		case slices.Contains(o.Leaks, col.Name):
			c.leaveOut(col.Name, leaking)
		case len(all) == 0:
			c.leaveOut(col.Name, empty)
		case all.mostly(otherDate.MatchString):
			c.leaveOut(col.Name, otherDates)
		case kind == 0:
			c.leaveOut(col.Name, withUnits)
		case c.sample.isRowID(all, kind):
			c.leaveOut(col.Name, rowID)
		case kind == document.KindNumber && len(all) >= 8*c.sample.Rows:
			c.leaveOut(col.Name, vectorLike)
		default:
			c.addField(field{input: c.use(i), name: col.Name, kind: kind, guessed: true})
		}
	}
	if c.Text == nil && c.fields == nil && c.vector == None {
		if c.sample.Rows == 0 {
			c.failf("has no rows below its header")
		}
		c.failf("no column is left to go on: name one with --text-column or --field; %s", c.sample.list())
	}
}

// rest returns the columns that could be fields. What lies below a column that is not
// a parent of others is a stray object, or part of a label.
func (c *chooser) rest() (found []int) {
	s, was := c.sample, c.Options.Remembered
	closed := map[string]bool{}
	for _, in := range c.Inputs {
		closed[in.Name] = true
	}
	for i, col := range s.Columns {
		parent := col.Name[:max(0, strings.LastIndexByte(col.Name, '.'))]
		name := FoldName(col.Name)
		switch {
		case closed[col.Name] && slices.ContainsFunc(c.Inputs, func(in Input) bool { return in.Index == i }):
		case s.Open && closed[parent] && slices.ContainsFunc(s.Columns, func(p Column) bool { return p.Name == parent && slices.ContainsFunc(p.Values, isObject) }):
		case holdsObjects(col.Values):
			continue
		case col.Unnamed || col.skipped:
		case c.Label == None && slices.Contains(labelNames[0], name), name == FoldName(was.Label), name == FoldName(was.Weight):
		default:
			found = append(found, i)
		}
		closed[col.Name] = true
	}
	return found
}

func isObject(v Value) bool { return v.Kind == Object }

// isAddressOrTime reports whether a column could be a field of a kind that knows its parts.
func (c *chooser) isAddressOrTime(index int) bool {
	col := &c.sample.Columns[index]
	return c.mayTakeRest() && c.sample.guessKind(col.Name, itemsOf(col.Values)) >= document.KindTime
}

func (c *chooser) mayTakeRest() bool {
	o := c.Options
	return !o.Settled && len(o.Remembered.Text)+len(o.Remembered.Fields) == 0 && !c.sample.NamesOnly
}
