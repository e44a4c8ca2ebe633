package fold

import (
	"sort"
	"unicode/utf8"
)

// A Span is a range of bytes.
type Span struct{ Start, End uint32 }

// Origins say where in a text each byte that Append writes came from. Only clusters of
// several bytes are listed, since any other byte stands for itself. The zero value is for ASCII.
type Origins struct {
	clusters []origin
	next     int // how many of them start at or before the byte last asked for
}

type origin struct{ folded, text Span }

// Reset makes o the origins of ASCII.
func (o *Origins) Reset() { o.clusters, o.next = o.clusters[:0], 0 }

// Find makes o the origins of a text under a table.
func (o *Origins) Find(t *Table, text string) {
	o.Reset()
	for start, at := 0, 0; start < len(text); {
		if text[start] < utf8.RuneSelf {
			plain := plainPrefix(text[start:])
			for start+plain+1 < len(text) && text[start+plain]|text[start+plain+1] < utf8.RuneSelf {
				plain++
			}
			start, at = start+plain, at+plain
		}
		end, size := t.clusterEnd(text, start), 1
		if end > start+1 {
			size = len(t.clusters.Get(text[start:end]))
			o.clusters = append(o.clusters, origin{Span{uint32(at), uint32(at + size)}, Span{uint32(start), uint32(end)}})
		}
		start, at = end, at+size
	}
}

// Of returns the cluster that a folded byte came from. It is quickest for a byte just after the last.
func (o *Origins) Of(at uint32) Span {
	all, n := o.clusters, o.next
	if n < len(all) && all[n].folded.Start <= at {
		n++
	}
	if n < len(all) && all[n].folded.Start <= at || n > 0 && all[n-1].folded.Start > at {
		n = sort.Search(len(all), func(i int) bool { return all[i].folded.Start > at })
	}
	if o.next = n; n > 0 {
		last := &all[n-1]
		if at < last.folded.End {
			return last.text
		}
		at = at - last.folded.End + last.text.End
	}
	return Span{at, at + 1}
}
