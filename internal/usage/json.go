package usage

import (
	"bytes"
	"errors"

	"github.com/segmentio/encoding/json"
)

// parse decodes strictly, several times as fast as the standard library. The strings that it gives lie in data.
func parse(data []byte, into any) error {
	rest, err := json.Parse(data, into, json.ZeroCopy|json.DontMatchCaseInsensitiveStructFields)
	if err == nil && len(rest) > 0 {
		return errors.New("more follows the value")
	}
	return err
}

// raw is a value that is decoded later, if at all.
type raw = json.RawMessage

// flaw says why a line could not be parsed, without quoting it.
func flaw(line []byte) string {
	if json.Valid(line) {
		return "a field has the wrong type"
	}
	return notJSON
}

// has looks for a JSON key or value. Inside a string its quotes would be escaped,
// so what an agent reads or says does not match.
func has(line []byte, quoted string) bool { return bytes.Contains(line, []byte(quoted)) }

// peek gives the plain string after the first use of a quoted key, and what follows it, without decoding.
func peek(line []byte, key string) (value, rest []byte) {
	// Quotes are everywhere in JSON, and the search is much faster if it starts on a letter.
	for rest = line; ; {
		at := bytes.Index(rest, []byte(key[1:]))
		if at < 0 {
			return nil, nil
		}
		opens := at > 0 && rest[at-1] == '"'
		if rest = rest[at+len(key)-1:]; opens {
			break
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

func starts(line []byte, prefix string) bool { return bytes.HasPrefix(line, []byte(prefix)) }

// absent marks a count before decoding, to show afterwards that the line did not give it.
const absent = -1 << 63
