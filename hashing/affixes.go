package hashing

import "unicode/utf8"

const affixLength = 3

func (s *Scratch) addParts(sp space, kind Kind, weight float32) {
	s.batch = resize(s.batch, len(s.text.parts))
	s.hashSpans(s.batch, s.text.parts)
	s.add(sp, kind, s.batch, weight)
	s.trace.describeParts(&s.text)
}

// findPrefixes lists the first length characters of each longer word.
func (t *scanned) findPrefixes(length uint32) {
	parts, n := resize(t.parts, len(t.words)), 0
	if t.ascii {
		for _, word := range t.words {
			parts[n] = span{Start: word.Start, End: word.Start + length}
			n += count(word.End-word.Start > length)
		}
		t.parts = parts[:n]
		return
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
	t.parts = parts[:n]
}

const highBits = 0x8080808080808080

// findSuffixes lists the last affixLength characters of each longer word.
func (t *scanned) findSuffixes() {
	parts, n := resize(t.parts, len(t.words)), 0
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
	t.parts = parts[:n]
}
