package im

import (
	"unicode/utf8"

	"yomp/internal/model"
)

const (
	maxBody  = 30_000 // of a post's request: "30 KB", read the stricter way
	envelope = 500    // for the chat's id, the uuid and the JSON around the text
	heaviest = len(`\\u0000`)
)

// Split cuts text into one or more parts, each of which can be sent with a heading of up to reserve
// bytes. The heading is counted as if all of it needed escaping, so reserve must be under 4,000.
func Split(text string, reserve int) []string {
	return model.Split(text, max(maxBody-envelope-max(reserve, 0)*heaviest, heaviest), weight)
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
