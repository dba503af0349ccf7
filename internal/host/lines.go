package host

import (
	"bytes"
	"strings"
	"unicode"
)

// longestLine bounds the memory that output with no line breaks can take.
const longestLine = 64 << 20

// Lines is a writer that hands each line, without its ending, to Each. The line
// is valid only during the call.
type Lines struct {
	Each    func(line []byte)
	partial []byte
}

func (l *Lines) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		l.partial = append(l.partial, piece...)
		if piece[len(piece)-1] == '\n' || len(l.partial) > longestLine {
			l.Flush()
		}
	}
	return len(p), nil
}

// Flush hands over a last line that had no ending.
func (l *Lines) Flush() {
	if len(l.partial) > 0 {
		l.Each(bytes.TrimRight(l.partial, "\r\n"))
		l.partial = l.partial[:0]
	}
}

// Activity fits text to Event.Activity: one short line of printable characters.
func Activity(text string) string {
	const longest = 80
	var kept []rune
	for word := range strings.FieldsSeq(text) {
		if len(kept) > 0 {
			kept = append(kept, ' ')
		}
		for _, r := range word {
			if len(kept) >= longest {
				return string(kept[:longest-1]) + "…"
			}
			if unicode.IsGraphic(r) {
				kept = append(kept, r)
			}
		}
	}
	return string(kept)
}
