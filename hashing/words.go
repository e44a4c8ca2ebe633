package hashing

import (
	"slices"

	"github.com/sluice/sluice/internal/base/branchless"
	"github.com/sluice/sluice/internal/base/scratch"
)

// tokenize leaves the texts' final words on p, with their hashes.
func (f *Featurizer) tokenize(p *page, tr *trace, texts ...string) {
	if f.pattern != nil {
		f.words.match(p, f.pattern, texts)
	} else {
		f.words.scan(p, texts...)
	}
	if f.config.Tokenizer == TokenizerSklearn {
		p.dropSingleCharacters()
	}
	if f.config.unmasks() {
		p.unmask(f.words.table, texts)
	}
	p.hashWords()
	if f.lexicon != nil {
		f.lexicon.dropStopWords(p)
	}
	if f.config.TitleWeight > 0 {
		p.findTitles(texts)
	}
	tr.locate(p, &f.words, texts[0])
	if f.lexicon != nil {
		f.lexicon.rewrite(p)
	}
}

func (p *page) hashWords() {
	p.units = p.hashAll(p.units, p.words, &wholeWord)
	for k := range len(p.texts) - 1 {
		from, to := p.wordsOf(k)
		p.units[from-1], p.units[to] = startMarker, endMarker
	}
}

// read tokenizes the texts, and hashes all that addWords will need. With a trace
// there must be one text.
func (f *Featurizer) read(p *page, tr *trace, texts ...string) {
	c := &f.config
	if c.NGrams.Max == 0 {
		return
	}
	f.tokenize(p, tr, texts...)
	if c.NGrams.Max > 1 {
		p.pairs = extend(scratch.Resize(p.pairs, len(p.units)), p.units, p.units[1:])
	}
	if c.NGrams.Min > 1 {
		return
	}
	p.symbolHashes = p.hashAll(p.symbolHashes, p.symbols, &wholeWord)
	if c.PrefixLength > 0 {
		p.prefixes = p.hashAll(p.prefixes, p.words, &f.prefix)
	}
	short := p.shortWords[:0]
	for k := range texts {
		p.texts[k].shortWord = len(short)
		if from, to := p.wordsOf(k); to-from <= c.AffixWords {
			short = append(short, p.words[from:to]...)
		}
	}
	p.texts[len(texts)].shortWord, p.shortWords = len(short), short
	if len(p.shortWords) > 0 {
		p.shortWords = slices.Grow(p.shortWords, slack)
		p.heads, p.tails = p.hashAll(p.heads, p.shortWords, &head), p.hashAll(p.tails, p.shortWords, &tail)
	}
}

// unspacedTrigrams returns, in dst's memory, the trigram or noTerm that starts at each
// word. It knows the words of unspaced scripts by their form: one character of three
// bytes or more.
func (p *page) unspacedTrigrams(dst []uint64, from, to int) []uint64 {
	if to-from < 3 {
		return dst[:0]
	}
	buf := p.buf
	unspaced := func(word span) uint64 {
		return uint64(branchless.One(word.End-word.Start == wideBytes[buf[word.Start]>>4]))
	}
	// One accent brings a whole text here. Every third word shows whether it has any trigram.
	for at := from + 2; unspaced(p.words[at]) == 0; {
		if at += 3; at >= to {
			return dst[:0]
		}
	}
	first, second := unspaced(p.words[from]), unspaced(p.words[from+1])
	words := p.words[from+2 : to]
	dst = scratch.Resize(dst, len(words))[:len(words)]
	pairs, units := p.pairs[from:][:len(words)], p.units[from+2:][:len(words)]
	for i, word := range words {
		third := unspaced(word)
		dst[i] = chain(pairs[i], units[i]) & -(first & second & third)
		first, second = second, third
	}
	return dst
}

// wideBytes is the length of a character of three bytes or more, by its first four bits.
var wideBytes = [16]uint32{0xE: 3, 0xF: 4}

// extend chains each unit onto the n-gram of the same index. dst may be grams.
func extend(dst, grams, units []uint64) []uint64 {
	dst, grams = dst[:len(units)], grams[:len(units)]
	for i, unit := range units {
		dst[i] = chain(grams[i], unit)
	}
	return dst
}
