package hashing

import (
	"strings"
	"unsafe"

	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/hashing/internal/fold"
	"github.com/sluice/sluice/internal/base/branchless"
)

// A trace follows Append and reports its terms, so that explanations cannot differ
// from what is learned. Append records a batch of hashes, and then describes it. On a
// nil trace, the methods that Append calls unguarded do nothing.
type trace struct {
	visit     func(*Term) // nil while the shares are being summed
	shares    *shares     // nil if the terms' values are their own weights
	placement placement
	fields    []document.Field // the document's own, whose names outlive the call
	recorded  []recorded       // since the last description
	first     int              // the index of the next hash to be recorded
	term      Term             // the one being visited
	phrase    []byte
	// placesOnly spares word n-grams their text.
	placesOnly bool

	origins    fold.Origins
	words      []span            // of each word, in the original
	characters []span            // of each character unit, in the original
	padded     string            // the character units, end to end
	offsets    []int             // where each starts in padded
	names      map[uint64]string // of the values that are crossed
}

type recorded struct {
	hash  uint64
	index int // among the hashes that were added with it
	document.Feature
}

func (tr *trace) describing() bool { return tr != nil && tr.visit != nil }

func (tr *trace) enterField(index int) {
	if tr != nil {
		tr.term.Field, tr.term.FieldIndex = tr.fields[index].Name, index
	}
}

func (tr *trace) enterCross(cross Cross) {
	if tr != nil {
		tr.term.Field, tr.term.FieldIndex = cross.First+"×"+cross.Second, -1
	}
}

// countFrom says that the hashes which follow continue a list.
func (tr *trace) countFrom(index int) {
	if tr != nil {
		tr.first = index
	}
}

func (tr *trace) record(kind Kind, r run) {
	tr.term.Kind = kind
	for i, hash := range r.hashes {
		switch placed := place(hash, r.salt); {
		case hash == noTerm:
		case tr.visit == nil:
			tr.shares.add(placed, tr.placement.feature(placed, r.weight))
		default:
			// Filled in place: a copy of the whole would wait for its fields to be stored.
			tr.recorded = append(tr.recorded, recorded{})
			last := &tr.recorded[len(tr.recorded)-1]
			last.hash, last.index, last.Feature = placed, tr.first+i, tr.placement.feature(placed, r.weight)
		}
	}
}

// describe gives the terms recorded since its last call their text and place, and visits them.
func (tr *trace) describe(term func(i int) (string, span)) {
	t := &tr.term
	for _, r := range tr.recorded {
		text, at := term(r.index)
		t.Text, t.Start, t.End = text, int(at.Start), int(at.End)
		t.Hash, t.Bucket, t.Sign, t.Value = r.hash, r.Bucket, 1-2*branchless.One(r.Value < 0), r.Value
		if tr.shares != nil {
			t.Value = tr.shares.of(r.hash, r.Feature)
		}
		tr.visit(t)
	}
	tr.recorded = tr.recorded[:0]
}

// locate notes where in text each word of its page stands.
func (tr *trace) locate(p *page, sc *scanner, text string) {
	if !tr.describing() {
		return
	}
	if tr.origins.Reset(); !p.texts[0].ascii {
		tr.origins.Find(sc.table, text)
	}
	tr.words = tr.words[:0]
	for _, word := range p.loneWords() {
		tr.words = append(tr.words, tr.origin(p.written(word)))
	}
}

func (tr *trace) origin(folded span) span {
	start, end := folded.Start-uint32(len(lead)), folded.End-uint32(len(lead))
	return span{Start: tr.origins.Of(start).Start, End: tr.origins.Of(end - 1).End}
}

// describeParts places a prefix or suffix at its whole word.
func (tr *trace) describeParts(p *page, pt *part) {
	if tr.describing() {
		tr.describe(func(i int) (string, span) { return p.view(pt.of(p.buf, p.words[i+1])), tr.words[i] })
	}
}

func (tr *trace) describeSymbols(p *page) {
	if tr.describing() {
		tr.describe(func(i int) (string, span) { return p.view(p.symbols[i]), tr.origin(p.symbols[i]) })
	}
}

func (tr *trace) describeDisguises(p *page) {
	if tr.describing() {
		tr.describe(func(i int) (string, span) { return wayNames[p.unmasked[i].way], tr.origin(p.unmasked[i].written) })
	}
}

// describeNGrams describes n-grams that start so many markers before the first word.
func (tr *trace) describeNGrams(p *page, n, markers int) {
	if !tr.describing() {
		return
	}
	words := p.loneWords()
	tr.describe(func(i int) (string, span) {
		from := i - markers
		first, end := max(from, 0), min(from+n, len(words))
		at := span{Start: tr.words[first].Start, End: tr.words[end-1].End}
		if tr.placesOnly {
			return "", at
		}
		phrase := tr.phrase[:0]
		if from < 0 {
			phrase = append(phrase, " <s>"...)
		}
		for _, word := range words[first:end] {
			phrase = append(append(phrase, ' '), p.view(word)...)
		}
		if from+n > end {
			phrase = append(phrase, " </s>"...)
		}
		tr.phrase = phrase
		return unsafe.String(&phrase[1], len(phrase)-1), at
	})
}

// locateCharacters notes the text and place of each unit of hashCharacters.
func (tr *trace) locateCharacters(t *page, sc *scanner, text string, across bool) {
	if !tr.describing() {
		return
	}
	tr.locate(t, sc, text)
	var padded strings.Builder
	tr.characters, tr.offsets = tr.characters[:0], append(tr.offsets[:0], 0)
	note := func(character string, origin span) {
		padded.WriteString(character)
		tr.characters, tr.offsets = append(tr.characters, origin), append(tr.offsets, padded.Len())
	}
	for i, word := range t.loneWords() {
		if !across || i > 0 {
			note(" ", span{Start: tr.words[i].Start, End: tr.words[i].Start})
		}
		for at := word.Start; at < word.End; {
			character := span{Start: at, End: at + characterBytes(t.buf[at])}
			note(t.view(character), tr.origin(character))
			at = character.End
		}
		if !across {
			note(" ", span{Start: tr.words[i].End, End: tr.words[i].End})
		}
	}
	tr.padded = padded.String()
}

// describeCharacters describes the n-grams that start at the units which kept accepts.
func (tr *trace) describeCharacters(n int, kept func(unit int) bool) {
	if !tr.describing() {
		return
	}
	unit := -1
	tr.describe(func(int) (string, span) {
		for unit++; !kept(unit); {
			unit++
		}
		return tr.padded[tr.offsets[unit]:tr.offsets[unit+n]], span{Start: tr.characters[unit].Start, End: tr.characters[unit+n-1].End}
	})
}

// describeValue describes terms that stand for the whole of a field's value.
func (tr *trace) describeValue() {
	if tr.describing() {
		tr.describeAs(tr.fields[tr.term.FieldIndex].Value(), span{})
	}
}

func (tr *trace) describeAs(text string, at span) {
	if tr.describing() {
		tr.describe(func(int) (string, span) { return text, at })
	}
}

// name notes the text of a value that is crossed.
func (tr *trace) name(hash uint64, text string) {
	if !tr.describing() {
		return
	}
	if tr.names == nil {
		tr.names = map[uint64]string{}
	}
	tr.names[hash] = strings.Clone(text)
}

func (tr *trace) nameField(hash uint64, index int) {
	if tr.describing() {
		tr.name(hash, tr.fields[index].Value())
	}
}

// describePairs describes the terms of addPairs, for the fields at these places.
func (tr *trace) describePairs(places []int) {
	if !tr.describing() {
		return
	}
	later, start := 1, 0 // the pairs of each field with those before it lie together
	tr.describe(func(i int) (string, span) {
		for ; i >= start+later; later++ {
			start += later
		}
		first, second := &tr.fields[places[i-start]], &tr.fields[places[later]]
		tr.enterCross(Cross{first.Name, second.Name})
		return first.Value() + " × " + second.Value(), span{}
	})
}

func (tr *trace) describeCross(sides [2][]uint64) {
	if !tr.describing() {
		return
	}
	width := len(sides[1])
	tr.describe(func(i int) (string, span) {
		return tr.names[sides[0][i/width]] + " × " + tr.names[sides[1][i%width]], span{}
	})
}
