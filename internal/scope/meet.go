package scope

import (
	"slices"
	"unicode"
)

// A pattern is a glob without braces, one segment for each name of a path.
type pattern []segment

type segment struct {
	deep     bool     // ** stands for any number of names
	readings [][]atom // with brackets as classes and, if there are any, as themselves
	dotted   bool     // spells out a name that could be a file's
	file     bool     // dotted, and the last name of its glob
}

// An atom is a star, or one character from a set.
type atom struct {
	star    bool
	negated bool
	ranges  []span
}

type span struct{ low, high rune }

// meets reports whether some path matches both patterns.
func (p pattern) meets(q pattern) bool {
	return align(p, q, func(s segment) bool { return s.deep }, func(i, j int) bool {
		return !p[i].inventsFolder(q[j:]) && !q[j].inventsFolder(p[i:]) && p[i].meets(q[j])
	})
}

// inventsFolder reports whether s names a file, which would have to be a folder
// for the rest of the other pattern to match, though that names no such folder.
func (s segment) inventsFolder(rest pattern) bool {
	return s.file && !rest[0].dotted && slices.ContainsFunc(rest[1:], func(below segment) bool { return !below.deep })
}

func (s segment) meets(t segment) bool {
	for _, a := range s.readings {
		for _, b := range t.readings {
			if align(a, b, func(x atom) bool { return x.star }, func(i, j int) bool { return a[i].meets(b[j]) }) {
				return true
			}
		}
	}
	return s.deep || t.deep
}

// align reports whether two sequences can spell the same thing, where a wild
// element stands for any run of elements. It serves names and characters alike.
func align[T any](a, b []T, wild func(T) bool, agree func(i, j int) bool) bool {
	width := len(b) + 1
	reached := make([]bool, (len(a)+1)*width)
	reached[0] = true
	for at := range reached {
		if !reached[at] {
			continue
		}
		i, j := at/width, at%width
		wildA, wildB := i < len(a) && wild(a[i]), j < len(b) && wild(b[j])
		both := i < len(a) && j < len(b) && agree(i, j)
		if wildA || wildB && both {
			reached[at+width] = true
		}
		if wildB || wildA && both {
			reached[at+1] = true
		}
		if both {
			reached[at+width+1] = true
		}
	}
	return reached[len(reached)-1]
}

// meets tries the characters of a set that lists them. Two sets that are both
// vast are taken to meet.
func (a atom) meets(b atom) bool {
	if a.star || b.star || a.vast() && b.vast() {
		return true
	}
	if a.vast() {
		a, b = b, a
	}
	for _, s := range a.ranges {
		for r := s.low; r <= s.high; r++ {
			if b.holds(r) {
				return true
			}
		}
	}
	return false
}

func (a atom) vast() bool {
	size := 0
	for _, s := range a.ranges {
		size += max(0, int(s.high-s.low)+1)
	}
	return a.negated || size > 256
}

// holds reports whether the set has r in any of its cases.
func (a atom) holds(r rune) bool {
	for c := unicode.SimpleFold(r); ; c = unicode.SimpleFold(c) {
		if slices.ContainsFunc(a.ranges, func(s span) bool { return s.low <= c && c <= s.high }) {
			return !a.negated
		}
		if c == r {
			return a.negated
		}
	}
}
