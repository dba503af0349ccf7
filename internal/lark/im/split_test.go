package im_test

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"yomp/internal/lark/im"
)

// TestMain fixes the seed and the effort; flags on the command line still override them.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "40")
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

// The server, which measures each request, is the judge of what fits.
func TestEveryPartIsAccepted(t *testing.T) {
	w := newWorld(t)
	pieces := rapid.OneOf(rapid.StringN(1, 4, -1), rapid.SampledFrom([]string{"a", "line\n", "\r\n", `"`, `\`, "<", "\x00", "\u2028", "汉", "👩", "\xff"}))
	runs := rapid.Custom(func(t *rapid.T) string {
		return strings.Repeat(pieces.Draw(t, "piece"), rapid.SampledFrom([]int{1, 700, 5000}).Draw(t, "times"))
	})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(runs, 1, 5).Draw(t, "runs"), "")
		heading := strings.Repeat(pieces.Draw(t, "heading"), rapid.IntRange(0, 200).Draw(t, "length"))
		parts := im.Split(text, len(heading))
		var characters []rune
		for _, part := range parts {
			if _, err := w.client.Send(t.Context(), chat, strings.Repeat("u", 50), heading+part); err != nil || part == "" {
				t.Fatalf("a part of %d bytes: %v", len(part), err)
			}
			characters = append(characters, []rune(part)...)
		}
		if strings.Join(parts, "") != text || !slices.Equal(characters, []rune(text)) {
			t.Fatal("the parts are not the text, or cut a character")
		}
	})
}

func TestNoCharacterOverfillsAPart(t *testing.T) {
	w := newWorld(t)
	for _, character := range []string{"a", "\n", "\r", "\t", "\b", `"`, `\`, "<", ">", "&", "\x7f", "é", "\u2028", "\u2029", "👩", "\xff"} {
		w.send(strings.Repeat("u", 50), im.Split(strings.Repeat(character, 30_000), 0)[0])
	}
}

func TestALongChineseTextArrivesWhole(t *testing.T) {
	w := newWorld(t)
	const heading, line = "报告 \"一\"\n", "所有测试均已通过，分支已经合并。\n"
	text := strings.Repeat(line, 200_000/len(line)+1)
	var read strings.Builder
	for _, part := range im.Split(text, len(heading)) {
		got := w.get(w.send("", heading+part))
		if !im.Same(heading+part, got) || !strings.HasSuffix(part, line) {
			t.Errorf("a part of %d bytes differs, or ends within a line", len(part))
		}
		read.WriteString(strings.TrimPrefix(got.Text, heading))
	}
	if parts := len(w.Sent(chat)); read.String() != text || parts > 8 {
		t.Errorf("%d of %d bytes, in %d parts", read.Len(), len(text), parts)
	}
}

func TestSplitAtTheEdges(t *testing.T) {
	for _, c := range []struct {
		text           string
		reserve, parts int
	}{
		{"", 0, 1},
		{"a\nb", 100, 1},
		{"short\n" + strings.Repeat("x", 40_000), 0, 2},
		{"<<<", 1 << 20, 3},
	} {
		if parts := im.Split(c.text, c.reserve); len(parts) != c.parts || strings.Join(parts, "") != c.text {
			t.Errorf("%.10q: %d parts", c.text, len(parts))
		}
	}
}
