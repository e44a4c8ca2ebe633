package hashing

import (
	"math"

	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/internal/base/scratch"
)

// A plan holds what depends only on a row's field keys. Rows of one Shape share it.
type plan struct {
	shape document.Shape
	steps []step
	// balanced says that a field may be less than a tenth of another, and need scaling up.
	balanced bool
	// plain says that each field is one term, and there are no others.
	plain bool
	// paired lists the fields that CrossAll takes.
	paired []int
	// byKey has the step of each field key of the batch at hand.
	byKey scratch.Cache[step]
}

type step struct {
	kind  document.Kind
	space space
	salt  uint64 // for a category or a number
}

func stepOf(key *document.FieldKey) step {
	sp := space(hashString(key.Name))
	if key.Kind == document.KindNumber {
		return step{key.Kind, sp, sp.salt(KindNumber)}
	}
	return step{key.Kind, sp, sp.salt(KindCategory)}
}

// start readies the plan for another batch.
func (p *plan) start(rows *document.Batch) {
	p.shape, p.plain = document.Shape{}, false
	p.byKey.Reset(len(rows.FieldKeys()))
}

func (p *plan) follow(c *Config, rows *document.Batch, row int) {
	numbers, _ := rows.Fields(row)
	steps, kinds := scratch.Resize(p.steps, len(numbers)), uint(0)
	for i, number := range numbers {
		st, known := p.byKey.Get(number)
		if !known {
			st = stepOf(&rows.FieldKeys()[number])
			p.byKey.Put(number, st)
		}
		steps[i], kinds = st, kinds|1<<min(st.kind, 31)
	}
	const texts, numeric, plain = 1<<document.KindText | 1<<document.KindURL, 1 << document.KindNumber, 1<<document.KindCategory | 1<<document.KindNumber
	p.shape, p.steps = rows.Shape(row), steps
	p.balanced = len(c.Crosses) > 0 || c.TF != TFPresence || kinds&texts != 0 || kinds&numeric != 0 && !c.OneNumberBin
	p.plain = !c.CrossAll && !p.balanced && kinds&^plain == 0
	if c.CrossAll {
		p.choosePaired()
	}
}

// fields says where a document's fields are. The zero value has none.
type fields struct {
	rows *document.Batch
	row  int
}

func (s *Scratch) fieldsOf(doc *document.Document) fields {
	if len(doc.Fields) == 0 {
		return fields{}
	}
	s.given.Reset()
	s.given.SetFields(s.given.AddRow(), doc.Fields)
	s.plan.start(&s.given)
	return fields{&s.given, 0}
}

func (f *Featurizer) addFields(s *Scratch, ownText string, fs fields) {
	_, values := fs.rows.Fields(fs.row)
	if len(values) == 0 {
		return
	}
	c, p, v := &f.config, &s.plan, &s.vector
	if p.shape != fs.rows.Shape(fs.row) {
		p.follow(c, fs.rows, fs.row)
	}
	v.balanced = p.balanced || ownText != ""
	for i := 0; i < len(values); i++ {
		if !v.balanced && s.trace == nil {
			if i += v.addPlain(fs.rows.AllText(), p.steps[i:], values[i:]); i == len(values) {
				break
			}
		}
		v.startPart()
		s.trace.enterField(i)
		f.addField(s, fs.rows, p.steps[i], values[i])
	}
	for _, cross := range c.Crosses {
		f.addCross(s, ownText, fs, cross)
	}
	if c.CrossAll {
		s.addPairs(fs.rows, values)
	}
}

func (f *Featurizer) addField(s *Scratch, rows *document.Batch, st step, value document.Value) {
	switch st.kind {
	case document.KindText:
		f.addAside(s, st.space, rows.TextOf(value))
		f.addIdentifier(s, st.space, rows.TextOf(value), &s.aside, 0)
	case document.KindCategory:
		s.addOne(st.space, KindCategory, categoryHash(rows.TextOf(value)), 1)
	case document.KindNumber:
		if f.config.OneNumberBin {
			s.addOne(st.space, KindNumber, oneBin(value.Number()), 1)
		} else {
			s.addSmoothNumber(st.space, value.Number())
		}
	case document.KindTime:
		s.addTime(st.space, value.Number())
	case document.KindURL:
		f.addURL(s, st.space, rows.TextOf(value))
	case document.KindIP:
		s.addAddress(st.space, rows.TextOf(value))
	}
	s.trace.describeValue()
}

func (f *Featurizer) addAside(s *Scratch, sp space, text string) {
	f.read(&s.aside, s.trace, text)
	f.addText(s, sp, text, &s.aside, 0)
}

func categoryHash(value string) uint64 {
	if value == "" {
		return noTerm
	}
	return hashString(value)
}

func (s *Scratch) addOne(sp space, kind Kind, hash uint64, weight float32) {
	if weight == 0 || hash == noTerm {
		return
	}
	v := &s.vector
	v.out = append(v.out, v.feature(place(hash, sp.salt(kind)), weight))
	if s.trace != nil {
		s.trace.record(kind, run{hashes: []uint64{hash}, salt: sp.salt(kind), weight: weight})
	}
}

// The bits of a positive float64, read as an integer, are a piecewise-linear base-2
// logarithm with 52 binary places. Shifting them gives log-scale bins with no
// floating-point arithmetic. These make bins of 4, 1, 1/4 and 1/32 of a doubling.
var binShifts = [...]uint64{54, octaveShift, 50, 47}

const (
	octaveShift = 52
	oneBinShift = 49 // an eighth of a doubling
)

func binHash(shift, bin uint64) uint64 { return hash8(shift<<56 | bin) }

// oneBin numbers the bin of x from 1. Adding 0 turns -0 into 0. So few bits need no
// more mixing than place gives them.
func oneBin(x float64) uint64 { return math.Float64bits(x+0)>>oneBinShift + 1 }

// addSmoothNumber adds x's sign and, at each resolution, the two bin edges around x,
// each weighted by its nearness.
func (s *Scratch) addSmoothNumber(sp space, x float64) {
	switch {
	case math.IsNaN(x):
		return
	case x == 0:
		s.addOne(sp, KindNumber, hash8(0), 1)
		return
	}
	pattern := math.Float64bits(x)
	s.addOne(sp, KindNumber, binHash(63, pattern>>63), 0.5)
	for _, shift := range binShifts {
		above := pattern >> (shift - 8) & 0xFF
		s.addOne(sp, KindNumber, binHash(shift, pattern>>shift), float32(256-above)/512)
		s.addOne(sp, KindNumber, binHash(shift, pattern>>shift+1), float32(above)/512)
	}
}
