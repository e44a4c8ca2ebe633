package corpus

import (
	"slices"

	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/hashing"
	"github.com/sluice/sluice/internal/base/memory"
	"github.com/sluice/sluice/internal/base/numbering"
	"github.com/sluice/sluice/internal/vectorize"
)

// A census counts terms exactly, by their 64-bit hashes rather than their buckets.
// Its memory follows the number of distinct terms.
type census struct {
	pipeline *vectorize.Pipeline
	lengths  []int // each document's distinct terms
	labels   labelSet
	labelled []int // each label's documents

	names  []byte
	terms  []censusTerm
	hashes numbering.Keys // numbered as terms is
	// Only pairs of a term and a label are counted as the rows come. sum makes the terms' totals of them.
	byPair tallies
	pairs  []pair // by their number in byPair, less one
	totals []tally

	// working memory
	fresh       []int
	freshHashes []uint64
	numbers     []uint32
}

type pair struct {
	term  uint32
	label int32
}

// noLabel makes a term's pairs add up to its total: a row with k labels counts 1-k times for it.
const noLabel = -1

// A censusTerm holds no pointer, which spares the collector millions of them.
type censusTerm struct {
	// Its field and then its text are in a buffer of names.
	start                 int
	fieldBytes, textBytes uint32
	bucket                uint32
	kind                  hashing.Kind
	sign                  int8
}

func (t *censusTerm) name(names []byte) []byte {
	return names[t.start:][:t.fieldBytes+t.textBytes]
}

// listed keeps parts of words, which only echo the words, out of the lists of terms.
func (t *censusTerm) listed() bool {
	return t.kind != hashing.KindPrefix && t.kind != hashing.KindSuffix && t.kind != hashing.KindInfix
}

// withRoom doubles a full slice. Append's smaller steps would copy a large one many times.
func withRoom[T any](s []T, n int) []T {
	if n <= cap(s)-len(s) {
		return s
	}
	return slices.Grow(s, len(s)+n)
}

// A sheet lists the terms of each row of a slab. The zero value is ready.
type sheet struct {
	ends   []int // of each row's terms
	names  []byte
	terms  []censusTerm
	hashes []uint64
}

// survey fills a sheet anew. Unlike add, it is safe for concurrent use.
func (c *census) survey(of slab, s *sheet) {
	s.ends, s.names, s.terms, s.hashes = s.ends[:0], s.names[:0], s.terms[:0], s.hashes[:0]
	var doc document.Document
	list := s.list
	for row := of.from; row < of.to; row++ {
		doc = of.rows.Document(row)
		c.pipeline.Featurizer.EachRawTerm(&doc, list)
		s.ends = append(s.ends, len(s.terms))
	}
}

func (s *sheet) list(t *hashing.Term) {
	s.terms, s.hashes = append(s.terms, censusTerm{}), append(s.hashes, t.Hash)
	// Set in place: a literal is built in small pieces and copied in large ones, which stalls.
	term := &s.terms[len(s.terms)-1]
	term.start, term.fieldBytes, term.textBytes = len(s.names), uint32(len(t.Field)), uint32(len(t.Text))
	term.bucket, term.kind, term.sign = t.Bucket, t.Kind, int8(t.Sign)
	if t.Field != "" {
		s.names = append(s.names, t.Field...)
	}
	s.names = append(s.names, t.Text...)
}

// add counts a slab's sheet. It keeps no reference to either.
func (c *census) add(of slab, s *sheet) {
	c.fresh = c.fresh[:0]
	start := 0
	for row, end := range s.ends {
		c.lengths = append(c.lengths, 0)
		labels := of.rows.Labels(of.from + row)
		for _, n := range labels {
			label := c.labels.add(of.rows.LabelNames()[n])
			if label == len(c.labelled) {
				c.labelled = append(c.labelled, 0)
			}
			c.labelled[label]++
			c.count(s, start, end, label, 1)
		}
		if len(labels) != 1 {
			c.count(s, start, end, noLabel, 1-len(labels))
		}
		start = end
	}
	c.nameFresh(s)
}

// count adds the latest row's terms to a label's tallies.
func (c *census) count(s *sheet, start, end, label, times int) {
	const spread = 0x9e3779b97f4a7c15 // keeps two labels' keys apart
	row, known := len(c.lengths), len(c.fresh)
	c.lengths[row-1], c.fresh = c.byPair.add(uint32(row), s.hashes[start:end], uint64(label)*spread, times, c.fresh)
	c.pairs = withRoom(c.pairs, len(c.fresh)-known)
	for i := known; i < len(c.fresh); i++ {
		c.fresh[i] += start
		c.pairs = append(c.pairs, pair{label: int32(label)})
	}
}

// nameFresh gives the sheet's new pairs their terms, and keeps the terms that are new themselves.
func (c *census) nameFresh(s *sheet) {
	c.freshHashes = c.freshHashes[:0]
	for _, at := range c.fresh {
		c.freshHashes = append(c.freshHashes, s.hashes[at])
	}
	c.numbers = c.hashes.AddAll(c.numbers[:0], c.freshHashes)
	c.terms, c.names = withRoom(c.terms, len(c.fresh)), withRoom(c.names, len(s.names))
	pairs := c.pairs[len(c.pairs)-len(c.fresh):]
	for i, number := range c.numbers {
		if pairs[i].term = number; int(number) == len(c.terms) {
			term := s.terms[c.fresh[i]]
			term.start, c.names = len(c.names), append(c.names, term.name(s.names)...)
			c.terms = append(c.terms, term)
		}
	}
}

// sum sets the totals, once all rows are counted, and returns each pair's tally.
func (c *census) sum() (ofPairs []tally) {
	ofPairs, c.totals = memory.Table[tally](len(c.pairs)), memory.Table[tally](len(c.terms))
	for i := range c.byPair.slots {
		if s := &c.byPair.slots[i]; s.number != 0 {
			ofPairs[s.number-1] = s.tally
		}
	}
	for i, p := range c.pairs {
		c.totals[p.term].count += ofPairs[i].count
		c.totals[p.term].documents += ofPairs[i].documents
	}
	return ofPairs
}

// report describes the term that has a number.
func (c *census) report(number int, n tally) TermCount {
	t := &c.terms[number]
	name := string(t.name(c.names))
	return TermCount{Text: name[t.fieldBytes:], Kind: t.kind.String(), Field: name[:t.fieldBytes], Count: n.count, Documents: n.documents}
}
