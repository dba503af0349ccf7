package scope

import (
	"flag"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
	"pgregory.net/rapid"
)

// TestMain fixes the seed; -rapid.seed on the command line still overrides it.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

func globs(most int, names ...string) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(names), 1, most), func(picked []string) string {
		return strings.Join(picked, "/")
	})
}

// sequences lists every way to join one to most parts.
func sequences(most int, separator string, parts ...string) []string {
	all := slices.Clone(parts)
	if most > 1 {
		for _, tail := range sequences(most-1, separator, parts...) {
			for _, part := range parts {
				all = append(all, part+separator+tail)
			}
		}
	}
	return all
}

// covers is the independent matcher: doublestar, on the path and its folders.
func covers(glob, file string) bool {
	for strings.HasSuffix(glob, "/**") {
		glob = strings.TrimSuffix(glob, "/**")
	}
	for ; file != "."; file = path.Dir(file) {
		if doublestar.MatchUnvalidated(glob, file) {
			return true
		}
	}
	return false
}

func witnessed(a, b string, paths []string) bool {
	return slices.ContainsFunc(paths, func(p string) bool { return covers(a, p) && covers(b, p) })
}

func agreesWithBruteForce(t *testing.T, glob *rapid.Generator[string], paths []string) {
	rapid.Check(t, func(t *rapid.T) {
		a, b := glob.Draw(t, "a"), glob.Draw(t, "b")
		if got, want := Overlap(a, b), witnessed(a, b, paths); got != want {
			t.Fatalf("Overlap = %v, brute force = %v", got, want)
		}
	})
}

func TestOverlapOfFoldersAgreesWithBruteForce(t *testing.T) {
	glob := globs(3, "a", "b", "ab", "*", "**", "?", "a*", "*b", "{a,ab}", "[ab]")
	agreesWithBruteForce(t, glob, sequences(5, "/", "a", "b", "ab"))
}

func TestOverlapOfNamesAgreesWithBruteForce(t *testing.T) {
	// Brackets are also plain characters, which doublestar does not know, so a
	// class never meets a star here.
	for _, atoms := range [][]string{{"a", "b", "*", "?", "{a,bb}"}, {"a", "b", "[ab]", "[!a]", "[b-c]", "?"}} {
		agreesWithBruteForce(t, rapid.SampledFrom(sequences(3, "", atoms...)), sequences(6, "", "a", "b", "c"))
	}
}

func TestOverlapOmitsOnlyFoldersNamedLikeFiles(t *testing.T) {
	glob := globs(2, "a", "*", "**", "*.go", "*.md", "a.go", "a*")
	every := sequences(4, "/", "a", "a.go", "a.md")
	ordinary := slices.DeleteFunc(slices.Clone(every), func(p string) bool { return strings.Contains(p, "/") && strings.Contains(path.Dir(p), ".") })
	rapid.Check(t, func(t *rapid.T) {
		a, b := glob.Draw(t, "a"), glob.Draw(t, "b")
		if got := Overlap(a, b); got && !witnessed(a, b, every) || !got && witnessed(a, b, ordinary) {
			t.Fatalf("Overlap = %v", got)
		}
	})
}

func TestMatchAgreesWithDoublestar(t *testing.T) {
	glob := globs(3, "a", "*", "**", "?", "*.go", "a.go", "{a,b/a}", "[!a]", "*b*")
	file := globs(4, "a", "b", "ab", "a.go")
	rapid.Check(t, func(t *rapid.T) {
		g, f := glob.Draw(t, "glob"), file.Draw(t, "file")
		if got, want := Match(g, f), covers(g, f); got != want {
			t.Fatalf("Match = %v, doublestar = %v", got, want)
		}
	})
}

func TestAnyTextIsSymmetricAndCleansOnce(t *testing.T) {
	text := rapid.StringOfN(rapid.SampledFrom([]rune("aAßs\u0301./*?[]!-{},\\")), 0, 8, -1)
	rapid.Check(t, func(t *rapid.T) {
		a, b := text.Draw(t, "a"), text.Draw(t, "b")
		if Overlap(a, b) != Overlap(b, a) {
			t.Fatal("Overlap is not symmetric")
		}
		if once, err := Clean(a); err == nil {
			if twice, err := Clean(once); twice != once || Overlap(once, b) != Overlap(a, b) {
				t.Fatalf("Clean gave %q, then %q, %v", once, twice, err)
			}
		}
	})
}
