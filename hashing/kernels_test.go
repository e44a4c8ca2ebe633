package hashing

import (
	"slices"
	"testing"
	"unsafe"

	"pgregory.net/rapid"

	"github.com/sluice/sluice/document"
)

func TestScanKernelsEqualTheirTwins(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		classes := featurizer(t, configs.Draw(t, "config")).words.classes
		n := rapid.IntRange(1, 4).Draw(t, "blocks")
		alphabet := rapid.SampledFrom([]*rapid.Generator[byte]{rapid.Byte(), rapid.ByteMax(0x7F), rapid.SampledFrom([]byte("A z@[\xff")), rapid.SampledFrom([]byte("a'"))})
		buf := rapid.SliceOfN(alphabet.Draw(t, "alphabet"), n*blockBytes, n*blockBytes).Draw(t, "bytes")
		twinBuf, blocks, twinBlocks := slices.Clone(buf), make([]block, n+1), make([]block, n+1)
		most := classify(buf, blocks[:n], classes)
		if most != classifyGo(twinBuf, twinBlocks[:n], classes) || !slices.Equal(buf, twinBuf) || !slices.Equal(blocks, twinBlocks) {
			t.Fatalf("classify gives %x, its twin %x", blocks, twinBlocks)
		}

		marked, twinMarked := make([]marks, n), make([]marks, n)
		markBytes(buf, marked)
		if markBytesGo(buf, twinMarked); !slices.Equal(marked, twinMarked) {
			t.Fatalf("markBytes gives %x, its twin %x", marked, twinMarked)
		}

		if rapid.Bool().Draw(t, "densest") {
			blocks[0].word, blocks[0].symbol = 0x5555555555555555, blocks[0].symbol&^0x5555555555555555
		}
		blocks[n-1].word &^= 1 << 63
		spans := func(find func([]byte, []block, []span, []span), blocks []block) []span {
			words, symbols := make([]span, 32*n+slack), make([]span, most+slack)
			find(buf, blocks, words, symbols)
			return slices.Concat(words[:blocks[n].edgesBefore/2], symbols[:blocks[n].symbolsBefore])
		}
		twinBlocks = slices.Clone(blocks)
		if got, want := spans(findSpans, blocks), spans(findSpansGo, twinBlocks); !slices.Equal(got, want) || !slices.Equal(blocks, twinBlocks) {
			t.Fatalf("findSpans gives %v, its twin %v", got, want)
		}
	})
}

func TestHashKernelsEqualTheirTwins(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		buf := rapid.SliceOfN(rapid.OneOf(rapid.Byte(), rapid.ByteMax(0x7F)), 72, 72).Draw(t, "bytes")
		n := group * rapid.IntRange(0, 4).Draw(t, "groups")
		spans := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) span {
			start := rapid.Uint32Range(2, 40).Draw(t, "start")
			return span{Start: start, End: start + rapid.Uint32Range(1, 20).Draw(t, "size")}
		}), n, n).Draw(t, "spans")
		pt := rapid.SampledFrom([]part{wholeWord, head, tail, affix(1, false), affix(8, false)}).Draw(t, "part")
		hashes, hard := make([]uint64, n), make([]uint32, n+slack)
		twinHashes, twinHard := slices.Clone(hashes), slices.Clone(hard)
		hard, twinHard = hard[:hashSimple(hashes, hard, buf, spans, &pt)], twinHard[:hashByBytes(twinHashes, twinHard, buf, spans, &pt)]
		if !slices.Equal(hashes, twinHashes) || !slices.Equal(hard, twinHard) {
			t.Fatalf("hashSimple gives %x and %v, its twin %x and %v", hashes, hard, twinHashes, twinHard)
		}
		starts, twinStarts := make([]uint64, n), make([]uint64, n)
		hashStarts(starts, buf, spans)
		if hashStartsGo(twinStarts, buf, spans); !slices.Equal(starts, twinStarts) {
			t.Fatalf("hashStarts gives %x, its twin %x", starts, twinStarts)
		}
		hard, twinHard = hard[:longerThan(hard[:n], spans, uint32(pt.length))], twinHard[:longerThanGo(twinHard[:n], spans, uint32(pt.length))]
		if !slices.Equal(hard, twinHard) {
			t.Fatalf("longerThan gives %v, its twin %v", hard, twinHard)
		}

		hashes = append(hashes[:rapid.IntRange(0, n).Draw(t, "terms")], 1)
		p, cut := placement{signBit, 64 - 6}, rapid.IntRange(0, len(hashes)).Draw(t, "cut")
		runs := []run{{hashes: hashes[:cut], salt: rapid.Uint64().Draw(t, "salt"), weight: 0.7}, {hashes: hashes[cut:], salt: 5, weight: 1}}
		terms, twinTerms := make([]document.Feature, len(hashes)+slack), make([]document.Feature, len(hashes)+slack)
		terms, twinTerms = terms[:placeAll(terms, runs, p)], twinTerms[:placeAllGo(twinTerms, runs, p)]
		if !slices.Equal(terms, twinTerms) {
			t.Fatalf("placeAll gives %v, its twin %v", terms, twinTerms)
		}
		var seen, twinSeen [2]uint32
		terms, twinTerms = terms[:keepUnseen(terms, seen[:])], twinTerms[:keepUnseenGo(twinTerms, twinSeen[:])]
		if !slices.Equal(terms, twinTerms) || seen != twinSeen {
			t.Fatalf("keepUnseen gives %v, its twin %v", terms, twinTerms)
		}
	})
}

func TestCopyASCIIMissesNoByteAndMindsNoneBeyond(t *testing.T) {
	memory, dst := make([]byte, 8192), make([]byte, 300+copySlack)
	for size := range 300 {
		for i := range memory {
			memory[i] = 0xFF
		}
		text := memory[size*23:][:size]
		for i := range text {
			text[i] = byte(i+size) % 0x80
		}
		view := unsafe.String(unsafe.SliceData(text), size)
		if !copyASCII(dst, view) || !slices.Equal(dst[:size], text) {
			t.Fatalf("%d bytes of ASCII were not copied", size)
		}
		for at := range text {
			if text[at] = 0x80; copyASCII(dst, view) {
				t.Fatalf("byte %d of %d was missed", at, size)
			}
			text[at] = 0x7F
		}
	}
}
