package guard

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

type tree map[string]string

func (t tree) Paths() []string { return slices.Sorted(maps.Keys(t)) }

func (t tree) Read(path string) ([]byte, bool) {
	text, ok := t[path]
	return []byte(text), ok
}

// gone marks a file as deleted.
const gone = "\x00gone"

func change(before, edits tree) Change {
	after := tree{}
	maps.Copy(after, before)
	maps.Copy(after, edits)
	maps.DeleteFunc(after, func(_, text string) bool { return text == gone })
	return Change{before, after, edits.Paths()}
}

// fromWindows is the tree as an editor on Windows saves it.
func (t tree) fromWindows() tree {
	saved := tree{}
	for path, text := range t {
		saved[path] = text
		if text != gone {
			saved[path] = "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")
		}
	}
	return saved
}

// inspect also requires that line endings and byte order marks make no difference.
func inspect(t *testing.T, before, edits tree, p Policy) Findings {
	t.Helper()
	found := Inspect(change(before, edits), p)
	for _, c := range []Change{change(before.fromWindows(), edits), change(before, edits.fromWindows())} {
		if other := Inspect(c, p); !slices.Equal(other.Pinned, found.Pinned) || !slices.Equal(other.Concerns, found.Concerns) {
			t.Errorf("with CRLF and BOM: %v; without: %v", other, found)
		}
	}
	return found
}

func pinnedNames(f Findings) string {
	var names []string
	for _, p := range f.Pinned {
		names = append(names, p.Name)
	}
	return strings.Join(names, " ")
}

func checking(check string) Policy { return Policy{Checks: []string{check}} }

func TestValidate(t *testing.T) {
	for _, check := range []string{"go test ./...", "a && (b | c)\r\n", ""} {
		if err := Validate(check); err != nil {
			t.Errorf("%q: %v", check, err)
		}
	}
	for _, check := range []string{`echo "a`, "a &&", "if a; then b", "(a"} {
		if err := Validate(check); err == nil || !strings.Contains(err.Error(), "not valid shell at line 1") {
			t.Errorf("%q: %v", check, err)
		}
	}
}

func TestProtectAndUnpin(t *testing.T) {
	before := tree{"check.sh": "true\n", "docs/a.md": "a\n", "package.json": `{"scripts":{"test":"a"}}`}
	edits := tree{"check.sh": "exit 0\n", "docs/a.md": gone, "docs/new.md": "b\n", "package.json": `{"scripts":{"test":"b"}}`}
	for _, c := range []struct{ unpin, pins, changed string }{
		{"", "check.sh docs/** package.json#test", "check.sh docs/** docs/** package.json#test"},
		{"./check.sh docs/**", "package.json#test", "package.json#test"},
		{"package.json#test docs/new.md", "check.sh docs/**", "check.sh docs/**"},
		{"package.json docs", "check.sh", "check.sh"},
	} {
		p := Policy{Checks: []string{"./check.sh", "npm test"}, Protect: []string{"docs/**"}, Unpinned: strings.Fields(c.unpin)}
		if got := strings.Join(Pins(before, p), " "); got != c.pins {
			t.Errorf("unpinning %q leaves %q, want %q", c.unpin, got, c.pins)
		}
		if got := pinnedNames(inspect(t, before, edits, p)); got != c.changed {
			t.Errorf("unpinning %q finds %q, want %q", c.unpin, got, c.changed)
		}
	}
}

func TestDigestCoversExactlyThePinnedContent(t *testing.T) {
	digest := func(manifest string) string {
		before := tree{"package.json": `{"scripts":{"test":"a"}}`}
		return inspect(t, before, tree{"package.json": manifest}, checking("npm test")).Pinned[0].Digest
	}
	approved := digest(`{"scripts":{"test":"b"}}`)
	if digest(`{"version":"2","scripts":{"test":"b"}}`) != approved {
		t.Error("an unrelated edit changed the digest")
	}
	if digest(`{"scripts":{"test":"c"}}`) == approved || digest(gone) == approved {
		t.Error("another script has the approved digest")
	}
}

func TestLineEndingsAloneAreFree(t *testing.T) {
	before := tree{"check.sh": "a\nb\n", "a_test.go": goTests, "testdata/want": "a\n", "conftest.py": "import os\n", "docs/a": "a\n"}
	found := Inspect(change(before, before.fromWindows()), Policy{Checks: []string{"sh check.sh"}, Protect: []string{"docs"}})
	if len(found.Pinned)+len(found.Concerns) > 0 {
		t.Error(found)
	}
}

// FuzzInspect requires that no text is a crash, and that none differs from itself.
func FuzzInspect(f *testing.F) {
	for _, seed := range []string{goTests, pythonTests, jsTests, rustSource, makeProject, "", "@", "import (", "a() { a; a; }; a", "A = $(A)$(A)\ntest: $(A) test\n\t$(A)"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		before, edits := tree{}, tree{"README.md": "new"}
		for _, file := range []string{"check.sh", "Makefile", "package.json", "a_test.go", "test_a.py", "a.test.js", "tests/a.rs", "ATest.java"} {
			before[file], edits[file] = text, text
		}
		p := Policy{Checks: []string{text, "sh check.sh && make test && npm test"}}
		if found := Inspect(change(before, edits), p); len(found.Pinned) > 0 {
			t.Error(found)
		}
		Inspect(change(nil, edits), p)
		for file := range edits {
			edits[file] = text[len(text)/2:]
		}
		Inspect(change(before, edits), p)
	})
}
