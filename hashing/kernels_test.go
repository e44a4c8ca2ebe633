package hashing

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/sluice/sluice/document"
)

func TestScanKernelsEqualTheirTwins(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		classes := featurizer(t, configs.Draw(t, "config")).words.classes
		n := rapid.IntRange(1, 4).Draw(t, "blocks")
		alphabet := rapid.SampledFrom([]*rapid.Generator[byte]{rapid.Byte(), rapid.ByteMax(0x7F), rapid.SampledFrom([]byte("A z@[\xff"))})
		buf := rapid.SliceOfN(alphabet.Draw(t, "alphabet"), n*blockBytes, n*blockBytes).Draw(t, "bytes")
		twinBuf, blocks, twinBlocks := slices.Clone(buf), make([]block, n), make([]block, n)
		if classify(buf, blocks, classes) != classifyGo(twinBuf, twinBlocks, classes) || !slices.Equal(buf, twinBuf) || !slices.Equal(blocks, twinBlocks) {
			t.Fatalf("classify gives %x, its twin %x", blocks, twinBlocks)
		}

		if rapid.Bool().Draw(t, "densest") {
			blocks[0].word = 0x5555555555555555
		}
		blocks[n-1].word &^= 1 << 63
		words, twinWords := make([]span, 32*n+spanSlack), make([]span, 32*n+spanSlack)
		if got, want := words[:findWords(blocks, words)], twinWords[:findWordsGo(blocks, twinWords)]; !slices.Equal(got, want) {
			t.Fatalf("findWords gives %v, its twin %v", got, want)
		}
	})
}

func TestHashKernelsEqualTheirTwins(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		buf := rapid.SliceOfN(rapid.Byte(), 64, 64).Draw(t, "bytes")
		spans := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) span {
			start := rapid.Uint32Max(40).Draw(t, "start")
			return span{Start: start, End: start + rapid.Uint32Range(1, 20).Draw(t, "size")}
		}), 0, 40).Draw(t, "spans")
		n := len(spans)
		hashes, long := make([]uint64, n+1), make([]uint32, n+8)
		twinHashes, twinLong := slices.Clone(hashes), slices.Clone(long)
		long, twinLong = long[:hashShort(hashes, long, buf, spans)], twinLong[:hashShortGo(twinHashes, twinLong, buf, spans)]
		if !slices.Equal(hashes, twinHashes) || !slices.Equal(long, twinLong) {
			t.Fatalf("hashShort gives %x and %v, its twin %x and %v", hashes, long, twinHashes, twinLong)
		}

		p := &placement{rapid.Uint64().Draw(t, "salt"), 0x3F333333, signBit, 64 - 6}
		out, twinOut := make([]document.Feature, n), make([]document.Feature, n)
		var seen, twinSeen [2]uint32
		out, twinOut = out[:addUnseen(out, hashes[:n], seen[:], p)], twinOut[:addUnseenGo(twinOut, hashes[:n], twinSeen[:], p)]
		if !slices.Equal(out, twinOut) || seen != twinSeen {
			t.Fatalf("addUnseen gives %v, its twin %v", out, twinOut)
		}
	})
}
