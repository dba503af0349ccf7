package shelf

import (
	"slices"
	"unicode/utf8"
)

// A sieve is a Bloom filter of the short runs of characters on a full shelf. It is a sixth of the
// shelf's size, and rules most shelves out for any word that is rare.
const sieveBits = 1 << 13

// bits gives those of each run in a text: three characters from an ASCII one, and two from any other. A Chinese term
// may be just one such run, so those get more bits. Any part of a text has only bits of the whole.
func bits(text string, each func(uint32)) {
	runes := []rune(text)
	for i, first := range runes {
		size, count := 2, 4
		if first < utf8.RuneSelf {
			size, count = 3, 1
		}
		if i+size > len(runes) || slices.Contains(runes[i:i+size], ' ') {
			continue
		}
		var hash uint64 // stored sieves depend on it, so it cannot be seeded or changed
		for _, r := range runes[i : i+size] {
			hash = (hash ^ uint64(r)) * 0x9e3779b97f4a7c15
			hash ^= hash >> 29
		}
		for n := range count {
			each(uint32(hash>>(51-13*n)) % sieveBits)
		}
	}
}

func sieveOf(lines []byte) []byte {
	sieve := make([]byte, sieveBits/8)
	bits(string(lines), func(bit uint32) { sieve[bit/8] |= 1 << (bit % 8) })
	return sieve
}

func passes(sieve []byte, wanted []uint32) bool {
	return len(sieve) != sieveBits/8 || !slices.ContainsFunc(wanted, func(bit uint32) bool { return sieve[bit/8]&(1<<(bit%8)) == 0 })
}
