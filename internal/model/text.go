package model

import (
	"encoding/json"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Clip fits text on one line of at most limit characters.
func Clip(text string, limit int) string {
	return Shorten(strings.Join(strings.Fields(text), " "), limit)
}

// Shorten cuts text to at most limit characters, and shows that it did.
func Shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	runes := []rune(text)
	if len(runes) <= limit {
		return text
	}
	return string(runes[:limit-1]) + "…"
}

// Plural counts a regular noun: "1 Turn", "12,000 tokens".
func Plural[N ~int | ~int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return Digits(int64(n)) + " " + noun + "s"
}

// Digits writes a number with its thousands apart.
func Digits(n int64) string {
	digits := strconv.FormatInt(n, 10)
	for i := len(digits) - 3; i > 0 && digits[i-1] != '-'; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// Percent writes a share, which is nil if it is unknown. Only none reads as zero.
func Percent(share *float64) string {
	switch {
	case share == nil:
		return "unknown"
	case *share > 0 && *share < 0.0005:
		return "<0.1%"
	}
	return strconv.FormatFloat(100**share, 'f', 1, 64) + "%"
}

// List joins the first few items and counts the rest.
func List(items []string, limit int) string {
	if len(items) <= limit {
		return strings.Join(items, ", ")
	}
	return strings.Join(items[:limit], ", ") + " and " + strconv.Itoa(len(items)-limit) + " more"
}

func orNull(text string) ([]byte, error) {
	if text == "" {
		return []byte("null"), nil
	}
	return json.Marshal(text)
}

// ShellWord quotes any text as one word of sh.
func ShellWord(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// Split cuts text into one or more parts that each weigh at most room, between characters and if possible at a line's end.
func Split(text string, room int, weight func(rune) int) (parts []string) {
	for {
		left := room
		end := strings.IndexFunc(text, func(r rune) bool { left -= weight(r); return left < 0 })
		if end < 0 {
			return append(parts, text)
		}
		// An earlier line end would waste most of a part.
		if line := strings.LastIndexByte(text[:end], '\n') + 1; line > end/2 {
			end = line
		}
		parts, text = append(parts, text[:end]), text[end:]
	}
}

// WholeCharacters is the length of text without an unfinished character at its end.
func WholeCharacters(text []byte) int {
	for i := max(len(text)-utf8.UTFMax, 0); i < len(text); i++ {
		if !utf8.FullRune(text[i:]) {
			return i
		}
	}
	return len(text)
}
