package im

import (
	"strings"
	"unicode/utf8"
)

const (
	maxBody  = 30_000 // of a post's request: "30 KB", read the stricter way
	envelope = 500    // for the chat's id, the uuid and the JSON around the text
	heaviest = len(`\\u0000`)
)

// Split cuts text into one or more parts, each of which can be sent with a heading of up to reserve
// bytes. The heading is counted as if all of it needed escaping, so reserve must be under 4,000.
func Split(text string, reserve int) []string {
	room := max(maxBody-envelope-max(reserve, 0)*heaviest, heaviest)
	var parts []string
	for {
		end := fitting(text, room)
		if end == len(text) {
			return append(parts, text)
		}
		// An earlier line end would waste most of a message.
		if line := strings.LastIndexByte(text[:end], '\n') + 1; line > end/2 {
			end = line
		}
		parts, text = append(parts, text[:end]), text[end:]
	}
}

// fitting is the length of the longest start of text that weighs no more than room.
func fitting(text string, room int) int {
	for i, r := range text {
		if room -= weight(r); room < 0 {
			return i
		}
	}
	return len(text)
}

// weight is the most that a character takes in a request, whose content is JSON inside JSON.
func weight(r rune) int {
	switch {
	case r == '\n', r == '\r', r == '\t':
		return len(`\\n`)
	case r == '"', r == '\\':
		return len(`\\\"`)
	case r < ' ', r == '<', r == '>', r == '&', r == '\u2028', r == '\u2029', r == utf8.RuneError:
		return heaviest
	}
	return utf8.RuneLen(r)
}
