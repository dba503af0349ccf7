package usage

import (
	"bytes"
	"strings"
)

// has looks for a JSON key or value. Inside a string its quotes would be escaped,
// so what an agent reads or says does not match.
func has(line []byte, quoted string) bool { return bytes.Contains(line, []byte(quoted)) }

// peek gives the plain string after the first use of a quoted key, and what follows it, without decoding.
func peek(line []byte, key string) (value, rest []byte) {
	// Quotes are everywhere in JSON, so the search goes by a rarer byte: a y or an underscore.
	rare := 2
	if key[rare] != 'y' {
		rare = max(strings.IndexByte(key, '_'), strings.IndexByte(key, 'y'), 1)
	}
	for at := rare; rest == nil; at++ {
		next := bytes.IndexByte(line[min(at, len(line)):], key[rare])
		if next < 0 {
			return nil, nil
		}
		if at += next; line[at-rare] == '"' && starts(line[at-rare:], key) {
			rest = line[at-rare+len(key):]
		}
	}
	for len(rest) > 0 && (rest[0] == ':' || rest[0] == ' ') {
		rest = rest[1:]
	}
	if len(rest) > 0 && rest[0] == '"' {
		if end := bytes.IndexByte(rest[1:], '"'); end >= 0 {
			return rest[1 : end+1], rest[end+2:]
		}
	}
	return nil, rest
}

// valueOf is peek's value alone.
func valueOf(line []byte, key string) []byte {
	value, _ := peek(line, key)
	return value
}

func first(line []byte, n int) []byte { return line[:min(len(line), n)] }

func last(line []byte, n int) []byte { return line[max(len(line)-n, 0):] }

func starts(line []byte, prefix string) bool { return string(first(line, len(prefix))) == prefix }
