package hashing

import (
	"github.com/sluice/sluice/internal/base/branchless"
	"github.com/sluice/sluice/internal/base/scratch"
)

// A source is one of the lists of hashes that a text's words give.
type source uint8

const (
	fromWords source = iota
	fromSymbols
	fromPrefixes
	fromHeads
	fromTails
	fromInfixes
	fromDisguises
	fromPairs
	fromTrigrams
)

var sourceKinds = [...]Kind{KindWord, KindPunctuation, KindPrefix, KindPrefix, KindSuffix, KindInfix, KindDisguise, KindNGram, KindNGram}

// addWords queues the terms of the k-th text that was read onto p.
func (f *Featurizer) addWords(s *Scratch, sp space, p *page, k int) {
	c, v, e := &f.config, &s.vector, &p.texts[k]
	v.place()
	// Most texts need nothing but this. The others' lists are taken back below.
	list := func(from source, hashes []uint64, weight float32) {
		r := &v.runs[uint(v.runCount)%uint(len(v.runs))]
		r.hashes, r.salt, r.weight, r.source = hashes, sp.salt(sourceKinds[from]), weight, from
		v.runCount += branchless.One(len(hashes) > 0) & branchless.One(weight > 0)
		v.queued += len(hashes)
	}
	next := &p.texts[k+1]
	from, to := e.word+1, next.word-1
	if c.NGrams.Min == 1 {
		list(fromWords, p.units[from:to], 1)
		list(fromSymbols, p.symbolHashes[e.symbol:next.symbol], c.PunctuationWeight)
		if c.PrefixLength > 0 {
			list(fromPrefixes, p.prefixes[from:to], c.PrefixWeight)
		}
		if f.infixes && p.needsInfixes(k) {
			heads, infixes := s.hashInfixes(p, k)
			list(fromHeads, heads, c.AffixWeight)
			list(fromInfixes, infixes, c.InfixWeight)
		} else {
			list(fromHeads, p.heads[e.shortWord:next.shortWord], c.AffixWeight)
		}
		list(fromTails, p.tails[e.shortWord:next.shortWord], c.AffixWeight)
		if len(p.unmasked) > 0 {
			list(fromDisguises, p.wayHashes[e.unmasked:next.unmasked], 1)
		}
	}
	markers := branchless.One(c.Markers)
	if from < to && c.NGrams.Min <= 2 && c.NGrams.Max >= 2 {
		list(fromPairs, p.pairs[from-markers:to+markers-1], c.NGramWeight)
	}
	if !e.ascii && c.UnspacedTrigrams && c.NGrams.Max == 2 && c.Tokenizer == TokenizerDefault {
		s.grams = p.unspacedTrigrams(s.grams, from, to)
		list(fromTrigrams, s.grams, c.NGramWeight)
	}
	if e.title > 0 || v.queued > chunk || s.trace != nil {
		f.queueAgain(s, sp, p, e.title)
	}
	if from < to && c.NGrams.Max > 2 {
		f.addLongNGrams(s, sp, p, p.units[from-markers:to+markers], p.pairs[from-markers:to+markers-1], e.title)
	}
}

// queueAgain takes the lists that addWords has queued one at a time, with their titles and traces.
func (f *Featurizer) queueAgain(s *Scratch, sp space, p *page, title int) {
	v, tr, markers := &s.vector, s.trace, branchless.One(f.config.Markers)
	all, n := v.runs, v.runCount
	v.runCount, v.queued = 0, 0
	inTitle := [len(sourceKinds)]int{fromWords: title, fromPrefixes: title, fromPairs: title + markers - 1}
	for _, r := range all[:n] {
		s.queueTitled(sp, sourceKinds[r.source], r.hashes, r.weight, inTitle[r.source], f.config.TitleWeight)
		switch r.source {
		case fromWords:
			tr.describeParts(p, &wholeWord)
		case fromSymbols:
			tr.describeSymbols(p)
		case fromPrefixes:
			tr.describeParts(p, &f.prefix)
		case fromHeads:
			tr.describeParts(p, &head)
		case fromTails:
			tr.describeParts(p, &tail)
		case fromInfixes:
			tr.describeInfixes(p)
		case fromDisguises:
			tr.describeDisguises(p)
		case fromPairs:
			tr.describeNGrams(p, 2, markers)
		case fromTrigrams:
			tr.describeNGrams(p, 3, 0)
		}
	}
}

// addLongNGrams queues those of three units and more, given the pairs.
func (f *Featurizer) addLongNGrams(s *Scratch, sp space, p *page, units, grams []uint64, title int) {
	c, markers := &f.config, branchless.One(f.config.Markers)
	for n := 3; n <= min(c.NGrams.Max, len(units)); n++ {
		s.vector.place()
		s.grams = extend(scratch.Resize(s.grams, len(grams)), grams, units[n-1:])
		if grams = s.grams; n >= c.NGrams.Min {
			s.queueTitled(sp, KindNGram, grams, c.NGramWeight, title+markers-n+1, c.TitleWeight)
			s.trace.describeNGrams(p, n, markers)
		}
	}
}

// queueTitled is queue for terms of which the first so many, if any, lie in the title.
func (s *Scratch) queueTitled(sp space, kind Kind, hashes []uint64, weight float32, title int, factor float32) {
	if title > 0 {
		s.queue(sp, kind, hashes[:title], weight*factor)
		s.trace.countFrom(title)
		hashes = hashes[title:]
	}
	s.queue(sp, kind, hashes, weight)
	s.trace.countFrom(0)
}
