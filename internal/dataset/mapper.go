package dataset

import (
	"strings"
	"unicode/utf8"

	"github.com/sluice/sluice/document"
)

const mapperRefresh = 256 // events between fresh buffers, so that old ones can be freed

// A Mapper turns single JSON events into examples, as a Reader does the rows of
// a file. The first event that it can map settles the columns. It is for one goroutine.
type Mapper struct {
	opts    Options
	file    jsonFile
	scanner *jsonScanner
	batch   *Batch
	events  int
}

// NewMapper returns a Mapper. Options about file formats do not apply.
func NewMapper(opts Options) (*Mapper, error) {
	if err := opts.check(); err != nil {
		return nil, err
	}
	return &Mapper{opts: opts, file: jsonFile{spread: true}}, nil
}

// Map reads one event. The example does not refer to event.
func (m *Mapper) Map(event []byte) (document.Example, error) {
	text := strings.TrimSpace(strings.TrimPrefix(string(event), byteOrderMark))
	if !utf8.ValidString(text) {
		return document.Example{}, invalidf("the event has bytes that are not UTF-8")
	}
	if !strings.HasPrefix(text, "{") {
		return document.Example{}, invalidf("the event is not a JSON object")
	}
	file := m.file
	if file.plan == nil {
		s, err := file.sample(block{text: text})
		if err != nil {
			return document.Example{}, asDocumentError(err)
		}
		s.partial = true
		if file.plan, err = newPlan(s, &m.opts); err != nil {
			return document.Example{}, err
		}
		file.slotOf, m.events = file.plan.pathFinder(s), 0
	}
	if m.events%mapperRefresh == 0 {
		m.batch = new(Batch)
		m.scanner = file.scanner("", &m.batch.text)
	}
	m.events++

	var e document.Example
	m.scanner.text = text
	m.scanner.row.clear()
	end, err := file.scanRow(m.scanner, 0)
	if err == nil && end < len(text) {
		err = invalidf("the event has more after its JSON object")
	}
	if err == nil {
		if err = file.plan.build(m.batch, &e, m.scanner.row); err == nil && e.Text == "" {
			err = file.plan.checkHasInput(m.scanner.row, text)
		}
	}
	if err != nil {
		return document.Example{}, err
	}
	m.file = file
	return e, nil
}

// Columns returns the columns in use, once an event has been mapped.
func (m *Mapper) Columns() document.Columns {
	if m.file.plan == nil {
		return document.Columns{}
	}
	return m.file.plan.columns
}
