package proc

import "testing"

func TestTail(t *testing.T) {
	for _, c := range []struct {
		name   string
		writes []string
		want   string
	}{
		{"short", []string{"ab", "c"}, "abc"},
		{"many writes", []string{"abcd", "efg", "h"}, "defgh"},
		{"one long write", []string{"0123456789"}, "56789"},
		{"cut inside a character", []string{"世界"}, "界"},
		{"binary", []string{"a\x00\xffb"}, "a\uFFFDb"},
	} {
		tail := NewTail(5)
		for _, text := range c.writes {
			if n, err := tail.Write([]byte(text)); n != len(text) || err != nil {
				t.Errorf("%s: Write = %d, %v", c.name, n, err)
			}
		}
		if got := tail.String(); got != c.want {
			t.Errorf("%s: kept %q, want %q", c.name, got, c.want)
		}
	}
}
