package scope

import (
	"strings"
	"testing"
	"time"
)

func TestCleanSpelling(t *testing.T) {
	for typed, want := range map[string]string{
		"./src/": "src", "src//a": "src/a", "  src/*.go\r\n": "src/*.go", "\ufeffsrc": "src",
		".": ".", "./": ".", "a/./b": "a/b", "cafe\u0301": "café", "Straße/": "Straße",
		"app/[[...slug]]/x": "app/[[...slug]]/x", "{{name}}/a": "{{name}}/a", "a..b": "a..b",
	} {
		if got, err := Clean(typed); got != want || err != nil {
			t.Errorf("Clean(%q) = %q, %v; want %q", typed, got, err, want)
		}
	}
}

func TestCleanNamesTheCause(t *testing.T) {
	for typed, cause := range map[string]string{
		" ": "empty", "/etc": "absolute", `C:\src`: "absolute", "~/src": "absolute", "{/a,b}": "absolute",
		"../a": "inside", "a/../b": "inside", "{..,a}/b": "inside", "a[b": "lacks its ]", "a[]": "empty",
		"{a,b": "without a }", "a}": "without a {", `src\a`: "separated by /", "a\x1b": "control",
		"!src": "negated", strings.Repeat("a", 2000): "longer", strings.Repeat("{a,b}", 30): "too many",
	} {
		if _, err := Clean(typed); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("Clean(%.20q) = %v; want an error with %q", typed, err, cause)
		}
	}
}

type pair struct {
	a, b string
	want bool
}

func TestOverlap(t *testing.T) {
	for _, c := range []pair{
		{"src", "src/a.go", true}, {"Straße/", "STRASSE/x", true}, {"café", "CAFE\u0301/x", true},
		{"src/*.go", "src/*.md", false}, {"src", "srcs", false}, {".", "a/b.go", true},
		{"**/*.go", "**/*.md", false}, {"**/*.go", "docs/*.md", false}, {"**/*.go", "README.md", false},
		{"**/*.go", "src", true}, {"**/*.go", "conf.d", true}, {"**/*.go", ".github", true},
		{"**/*.go", "src/*", true}, {"**/*.go", "src/a.go", true}, {"**/*_test.go", "src/a*.go", true},
		{"src/*", "src/a/b.go", true}, {"pkg/*/testdata", "pkg/a/testdata/x.txt", true},
		{"pkg/*.go", "pkg/*/testdata", false}, {"nats.go", "nats.go/conn.go", true},
		{"*.{go,md}", "a.md", true}, {"{a,b/c}/x", "b/*/x", true}, {"{a,b}", "{c,d}", false},
		{"[a-m]*", "[N-Z]*", false}, {"[a-m]*", "[K-Z]*", true}, {"[!a]", "A", false},
		{"app/[id]/*", "app/[id]/page.tsx", true}, {"app/[id]", "app/[slug]", false},
	} {
		if Overlap(c.a, c.b) != c.want || Overlap(c.b, c.a) != c.want {
			t.Errorf("Overlap(%q, %q) should be %v", c.a, c.b, c.want)
		}
	}
}

func TestMatch(t *testing.T) {
	for _, c := range []pair{
		{".", "a/b", true}, {"src", "src/a/b.go", true}, {"src/a", "src", false}, {"src", "srcs/a", false},
		{"*.go", "src/a.go", false}, {"**/*.go", "a.go", true}, {"*.xcodeproj", "App.xcodeproj/x", true},
		{"straße", "STRASSE/x", true}, {"caf?", "cafe\u0301", true}, {"[A-Z].go", "q.go", true},
		{"app/[id]/page.tsx", "app/[id]/page.tsx", true}, {"app/[[...my-slug]].*", "app/[[...my-slug]].tsx", true},
		{"{{name}}", "{{name}}/a", true}, {`a\*`, "a*", true}, {`a\*`, "ab", false},
		{"a.go", "*.go", false}, {"a[", "a[/b", true},
	} {
		if Match(c.a, c.b) != c.want {
			t.Errorf("Match(%q, %q) should be %v", c.a, c.b, c.want)
		}
	}
}

func TestManyWildcardsStayQuick(t *testing.T) {
	start := time.Now()
	stars, folders := strings.Repeat("*a", 400), strings.Repeat("**/a/", 150)
	if Overlap(stars+"b", stars+"c") || Overlap(folders+"*.go", folders+"*.md") || Match(stars+"b", strings.Repeat("a", 900)) {
		t.Error("patterns with different endings met")
	}
	if took := time.Since(start); took > 5*time.Second {
		t.Errorf("took %v", took)
	}
}
