package hashing

import (
	"slices"
	"unicode/utf8"
)

const affixLength = 3

// addExtras adds punctuation, prefixes and affixes. They are hashed in one go, since
// on a short text the kernel's latency counts for more than its work.
func (f *Featurizer) addExtras(s *Scratch, sp space) {
	c, t := &f.config, &s.text
	spans := t.symbols
	symbols := len(spans)
	if c.PrefixLength > 0 {
		spans = t.appendPrefixes(spans, uint32(c.PrefixLength))
	}
	prefixes, heads := len(spans), len(spans)
	if len(t.words) <= c.AffixWords {
		spans = t.appendPrefixes(spans, affixLength)
		heads = len(spans)
		spans = t.appendSuffixes(spans)
	}
	t.symbols, s.batch = spans[:symbols], resize(s.batch, len(spans))
	s.hashSpans(s.batch, spans)
	add := func(from, to int, kind Kind, weight float32) {
		if from < to {
			s.add(sp, kind, s.batch[from:to], weight)
			s.trace.describeExtras(t, kind, spans[from:to])
		}
	}
	add(0, symbols, KindPunctuation, c.PunctuationWeight)
	add(symbols, prefixes, KindPrefix, c.PrefixWeight)
	add(prefixes, heads, KindPrefix, c.AffixWeight)
	add(heads, len(spans), KindSuffix, c.AffixWeight)
}

// appendPrefixes appends the first length characters of each longer word.
func (t *scanned) appendPrefixes(parts []span, length uint32) []span {
	n := len(parts)
	parts = slices.Grow(parts, len(t.words))[:n+len(t.words)]
	if t.ascii {
		for _, word := range t.words {
			parts[n] = span{Start: word.Start, End: word.Start + length}
			n += count(word.End-word.Start > length)
		}
		return parts[:n]
	}
	buf := t.buf
	for _, word := range t.words {
		end := word.Start + length
		if end < word.End && load(buf, word.Start)&firstBytes[length]&highBits != 0 {
			end = word.Start
			for range length {
				end += characterBytes(buf[end])
			}
		}
		parts[n] = span{Start: word.Start, End: end}
		n += count(end < word.End)
	}
	return parts[:n]
}

const highBits = 0x8080808080808080

// appendSuffixes appends the last affixLength characters of each longer word.
func (t *scanned) appendSuffixes(parts []span) []span {
	n := len(parts)
	parts = slices.Grow(parts, len(t.words))[:n+len(t.words)]
	for _, word := range t.words {
		start := word.End - min(word.End, affixLength)
		if !t.ascii && start > word.Start {
			start = word.End
			for left := affixLength; left > 0 && start > word.Start; {
				start--
				left -= count(utf8.RuneStart(t.buf[start]))
			}
		}
		parts[n] = span{Start: start, End: word.End}
		n += count(start > word.Start)
	}
	return parts[:n]
}
