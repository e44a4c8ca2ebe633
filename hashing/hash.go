package hashing

import (
	"encoding/binary"
	"math/bits"

	"github.com/cespare/xxhash/v2"
)

// Everything in this file is part of the model format; docs/hashing.md defines it.

// XXH64's constants.
const (
	prime1 = 0x9E3779B185EBCA87
	prime2 = 0xC2B2AE3D27D4EB4F
	prime3 = 0x165667B19E3779F9
	prime4 = 0x85EBCA77C2B2AE63
	prime5 = 0x27D4EB2F165667C5
)

// hashString is XXH64 of s, padded with zeros to 8 or 16 bytes if it is no longer.
// Fixed lengths spare the branches, which cost more than the arithmetic.
func hashString(s string) uint64 {
	if len(s) > 16 {
		return xxhash.Sum64String(s)
	}
	var padded [16]byte
	copy(padded[:], s)
	if len(s) <= 8 {
		return hash8(load(padded[:], 0))
	}
	return hash16(load(padded[:], 0), load(padded[:], 8))
}

// hashSpan is hashString for text that has padding after it, or noTerm if it is empty.
func hashSpan(buf []byte, at span) uint64 {
	switch size := at.End - at.Start; {
	case size == 0:
		return noTerm
	case size <= 8:
		return hash8(load(buf, at.Start) & firstBytes[size])
	case size <= 16:
		return hash16(load(buf, at.Start), load(buf, at.Start+8)&firstBytes[size-8])
	}
	return xxhash.Sum64(buf[at.Start:at.End])
}

// noTerm stands in a list of hashes where a word gives no term of that kind.
const noTerm = 0

func hash16(low, high uint64) uint64 { return avalanche(absorb(absorb(prime5+16, low), high)) }

// hash8 is XXH64 of eight little-endian bytes.
func hash8(word uint64) uint64 { return avalanche(absorb(prime5+8, word)) }

func absorb(h, word uint64) uint64 {
	return bits.RotateLeft64(h^bits.RotateLeft64(word*prime2, 31)*prime1, 27)*prime1 + prime4
}

func avalanche(h uint64) uint64 {
	h = (h ^ h>>33) * prime2
	h = (h ^ h>>29) * prime3
	return h ^ h>>32
}

func load(buf []byte, at uint32) uint64 {
	return binary.LittleEndian.Uint64(buf[uint(at) : uint(at)+8 : uint(at)+8])
}

// firstBytes[n] keeps the first n bytes of a word.
var firstBytes = [16]uint64{0, 1<<8 - 1, 1<<16 - 1, 1<<24 - 1, 1<<32 - 1, 1<<40 - 1, 1<<48 - 1, 1<<56 - 1, 1<<64 - 1}

// chain returns the hash of a sequence with one more member.
func chain(sequence, next uint64) uint64 { return sequence*prime2 + next }

// The markers that n-grams see before the first word and after the last.
const (
	startMarker = prime3
	endMarker   = prime4
)

// A Kind says what made a term.
type Kind uint8

// The kinds of term. Each has a hash space of its own.
const (
	KindWord Kind = iota + 1
	KindNGram
	KindPrefix
	KindPunctuation
	KindChars
	KindCategory
	KindNumber
	KindCross
	KindSuffix
	KindTime
	KindDomain
	KindNetwork
	KindDisguise
	KindInfix
)

func (k Kind) String() string {
	return [...]string{"", "word", "ngram", "prefix", "punctuation", "chars", "category", "number", "cross", "suffix", "time", "domain", "network", "disguise", "infix"}[k]
}

// A space is the hash of a field's name, or 0 for the document's own text.
type space uint64

func (sp space) salt(kind Kind) uint64 { return uint64(sp) + uint64(kind)*prime5 }

// place mixes a term's hash with its salt. The top bits of the result are the
// bucket, and signBit, which no bucket reaches, is the sign.
func place(hash, salt uint64) uint64 { return (hash ^ salt) * prime1 }

const signBit = 1 << 31
