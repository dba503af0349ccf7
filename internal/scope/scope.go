// Package scope compares the path globs of write scopes and protected paths.
//
// A glob may use *, ?, [a-z], [!a-z], {a,b} and ** (any number of folders, also
// none), and covers everything below what it matches. Brackets also stand for
// themselves, so app/[id]/page.tsx matches that very file. Names are compared
// after Unicode normalisation and case folding, as the most lenient file system
// would compare them.
package scope

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Clean gives a glob its canonical spelling, or says what is wrong with it.
// The glob "." means everything.
func Clean(glob string) (string, error) {
	glob = norm.NFC.String(strings.TrimSpace(strings.TrimPrefix(glob, "\ufeff")))
	switch {
	case glob == "":
		return "", errors.New("the path pattern is empty")
	case len(glob) > maxLength:
		return "", fmt.Errorf("the path pattern is longer than %d bytes", maxLength)
	}
	if _, err := compile(glob); err != nil {
		return "", fmt.Errorf("the path pattern %q %w", glob, err)
	}
	return path.Clean(glob), nil
}

// Match reports whether the glob covers a literal, slash-separated path that is
// relative to the repository root.
func Match(glob, path string) bool {
	names := literal(path)
	return slices.ContainsFunc(patterns(glob), func(p pattern) bool { return p.meets(names) })
}

// Overlap reports whether some path could match both globs.
//
// It does not invent folders that are named like files. A glob that ends in a
// wildcard with an extension (*.go), or in a name with a common one (README.md),
// is taken to name files, unless the other glob spells out such a folder
// (nats.go/conn.go). So **/*.go overlaps src and src/*, but not docs/*.md.
func Overlap(a, b string) bool {
	others := patterns(b)
	return slices.ContainsFunc(patterns(a), func(p pattern) bool {
		return slices.ContainsFunc(others, p.meets)
	})
}

// patterns reads a glob that Clean would refuse as a literal path.
func patterns(glob string) []pattern {
	compiled, err := compile(glob)
	if err != nil {
		return []pattern{append(literal(glob), segment{deep: true})}
	}
	return compiled
}

// compile makes one pattern for each choice that the glob's braces offer.
func compile(glob string) ([]pattern, error) {
	if !utf8.ValidString(glob) || strings.ContainsFunc(glob, unicode.IsControl) {
		return nil, errors.New("holds a control character or is not UTF-8")
	}
	if strings.HasPrefix(glob, "!") {
		return nil, errors.New("starts with !, but a pattern cannot be negated")
	}
	choices, err := expandBraces(glob)
	if err != nil {
		return nil, err
	}
	compiled := make([]pattern, len(choices))
	for i, choice := range choices {
		if compiled[i], err = parsePattern(choice); err != nil {
			return nil, err
		}
	}
	return compiled, nil
}
