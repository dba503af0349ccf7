// Package shelf finds any part of a word, in any script, on either database. The folded texts of
// consecutive items share a row, so a search reads a few thousand rows where it would read 100,000.
package shelf

import (
	"database/sql"
	"iter"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"yomp/internal/store"
)

// full keeps what one new item rewrites to a page or two.
const full = 6000

// Fold is text as a search compares it.
func Fold(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return r > 0x7f }) {
		text = norm.NFC.String(cases.Fold().String(norm.NFKC.String(strings.ToValidUTF8(text, ""))))
	}
	return strings.Join(strings.Fields(strings.ToLower(strings.ReplaceAll(text, "\x00", ""))), " ")
}

// Patterns are a query's words, each for `folded LIKE $1 ESCAPE '!'`.
func Patterns(query string) (patterns []string) {
	for word := range strings.FieldsSeq(Fold(query)) {
		patterns = append(patterns, "%"+strings.NewReplacer("!", "!!", "%", "!%", "_", "!_").Replace(word)+"%")
	}
	return patterns[:min(len(patterns), 32)]
}

// Stack is the shelves of one name, in one transaction. Writers of a name must hold a lock, and open it once.
type Stack struct {
	tx   *store.Tx
	name string
	top  *shelf // once something has been added
}

// shelf has a line for each item: its key, a space and its text.
type shelf struct {
	number int64
	lines  []byte
}

// Open touches nothing.
func Open(tx *store.Tx, name string) *Stack { return &Stack{tx: tx, name: name} }

func line(key, text string) string { return key + " " + Fold(text) + "\n" }

// Add makes an item findable, and gives the number of its shelf. Its key has no space.
func (s *Stack) Add(key, text string) int64 {
	if s.top == nil {
		s.top = new(shelf)
		s.tx.Each(`SELECT number, lines FROM shelves WHERE name = $1 ORDER BY number DESC LIMIT 1`, []any{s.name}, []any{&s.top.number, &s.top.lines}, func() {})
		s.tx.BeforeCommit(func() { s.put(s.top) })
	}
	if len(s.top.lines) > full {
		s.put(s.top)
		s.tx.Exec(`INSERT INTO sieves (name, number, bits) VALUES ($1, $2, $3)`, s.name, s.top.number, sieveOf(s.top.lines))
		s.top = &shelf{number: s.top.number + 1}
	}
	s.top.lines = append(s.top.lines, line(key, text)...)
	return s.top.number
}

// Replace changes the text of an item.
func (s *Stack) Replace(number int64, key, text string) {
	on := s.top
	if on == nil || on.number != number {
		on = &shelf{number, store.Value[[]byte](s.tx, `SELECT lines FROM shelves WHERE name = $1 AND number = $2`, s.name, number)}
	}
	var lines []byte
	for old := range strings.Lines(string(on.lines)) {
		if strings.HasPrefix(old, key+" ") {
			old = line(key, text)
		}
		lines = append(lines, old...)
	}
	on.lines = lines
	s.put(on)
	s.tx.Exec(`UPDATE sieves SET bits = $3 WHERE name = $1 AND number = $2`, s.name, number, sieveOf(lines))
}

func (s *Stack) put(on *shelf) {
	s.tx.Exec(`INSERT INTO shelves (name, number, lines) VALUES ($1, $2, $3)
		ON CONFLICT (name, number) DO UPDATE SET lines = excluded.lines`, s.name, on.number, string(on.lines))
}

// candidates lists the shelves that may have all of some words, latest first. The last one has no sieve yet.
func (s *Stack) candidates(words []string) (numbers []any) {
	var wanted []uint32
	bits(strings.Join(words, " "), func(bit uint32) { wanted = append(wanted, bit) })
	var number, top int64
	var sieve sql.RawBytes
	s.tx.Each(`SELECT number, bits FROM sieves WHERE name = $1 ORDER BY number`, []any{s.name}, []any{&number, &sieve}, func() {
		if top = number + 1; passes(sieve, wanted) {
			numbers = append(numbers, number)
		}
	})
	numbers = append(numbers, top)
	slices.Reverse(numbers)
	return numbers
}

// Find gives the keys of the items that have all of a query's words, latest first. It reads no further than its caller does.
func (s *Stack) Find(query string) iter.Seq[string] {
	words := strings.Fields(Fold(query))
	lacks := func(text string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
	}
	return func(yield func(string) bool) {
		const batch = 32
		marks := make([]string, batch)
		for i := range marks {
			marks[i] = "$" + strconv.Itoa(i+2)
		}
		for numbers := range slices.Chunk(s.candidates(words), batch) {
			// One statement serves every batch, so a short one is filled up.
			args := slices.Concat([]any{s.name}, numbers, slices.Repeat(numbers[:1], batch-len(numbers)))
			var keys []string
			for _, lines := range store.Values[string](s.tx, `SELECT lines FROM shelves WHERE name = $1 AND number IN (`+strings.Join(marks, ", ")+`) ORDER BY number`, args...) {
				if lacks(lines) {
					continue
				}
				for line := range strings.Lines(lines) {
					if key, text, _ := strings.Cut(line, " "); !lacks(text) {
						keys = append(keys, strings.Clone(key)) // or it would keep its whole shelf in memory
					}
				}
			}
			for _, key := range slices.Backward(keys) {
				if !yield(key) {
					return
				}
			}
		}
	}
}

// First takes up to so many distinct keys, and reports whether there are more.
func First(keys iter.Seq[string], limit int) (first []string, more bool) {
	seen := map[string]bool{}
	for key := range keys {
		if seen[key] {
			continue
		} else if len(first) == limit {
			return first, true
		}
		seen[key], first = true, append(first, key)
	}
	return first, false
}
