package host

import (
	"io"
	"slices"
	"strings"
	"testing"
)

func TestLinesJoinsAndSplitsWrites(t *testing.T) {
	long := strings.Repeat("x", 5<<20)
	var got []string
	lines := Lines{Each: func(line []byte) { got = append(got, string(line)) }}
	for _, text := range []string{"a", "b\r\n\nc\n" + long, long + "\nend"} {
		_, _ = io.WriteString(&lines, text)
	}
	lines.Flush()
	if !slices.Equal(got, []string{"ab", "", "c", long + long, "end"}) {
		t.Errorf("got %.20q", got)
	}
}

func TestActivityIsOneShortPrintableLine(t *testing.T) {
	for text, want := range map[string]string{
		"  go test\n\t./... ":    "go test ./...",
		"bell\a\x00 世界":          "bell 世界",
		strings.Repeat("界", 200): strings.Repeat("界", 79) + "…",
	} {
		if got := Activity(text); got != want {
			t.Errorf("Activity(%q) = %q", text, got)
		}
	}
}
