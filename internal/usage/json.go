package usage

import (
	"bytes"
	"cmp"
	"encoding/json"

	"yomp/internal/model"
)

// text reads a string, which may lie in the cursor's data.
func (c *cursor) text() []byte {
	if !c.expect('"') {
		return nil
	}
	from := c.at
	to, escaped := closingQuote(c.data, from+1)
	if c.at = to + 1; c.at > len(c.data) {
		c.fail()
		return nil
	}
	rest, start := c.data[from+1:to], len(c.scratch)
	if !escaped {
		return rest
	}
	for at := bytes.IndexByte(rest, '\\'); at >= 0; at = bytes.IndexByte(rest, '\\') {
		b := rest[at+1]
		if b == 'n' {
			b = '\n'
		} else if b != '"' && b != '\\' {
			var rare string
			if json.Unmarshal(c.data[from:c.at], &rare) != nil {
				c.fail()
			}
			return []byte(rare)
		}
		c.scratch, rest = append(append(c.scratch, rest[:at]...), b), rest[at+2:]
	}
	c.scratch = append(c.scratch, rest...)
	return c.scratch[start:]
}

// count reads a number of tokens. Null is none.
func (c *cursor) count() (n int64) {
	c.peek()
	data, from, at := c.data, c.at, c.at
	for ; at < len(data) && isDigit(data[at]); at++ {
		n = n*10 + int64(data[at]-'0')
	}
	if at > from && starts(data[at:], ".0") {
		at += 2
	}
	if at > from && at-from < 15 && at < len(data) && (data[at] == ',' || data[at] == '}' || data[at] <= ' ') {
		c.at = at
		return n
	}
	if string(c.skip()) != "null" {
		c.flaw = cmp.Or(c.flaw, "a token count is not a plausible whole number")
	}
	return 0
}

// tokenKeys are a host's names for the four kinds.
type tokenKeys struct{ input, cacheRead, cacheWrite, output string }

// tokens reads an object of counts, and reports whether it gave both input and output.
func (c *cursor) tokens(keys *tokenKeys) (t model.Tokens, given bool) {
	needed := 2
	for key := range c.object() {
		switch string(key) {
		case keys.input:
			needed -= c.given()
			t.Input = c.count()
		case keys.output:
			needed -= c.given()
			t.Output = c.count()
		case keys.cacheRead:
			t.CacheRead = c.count()
		case keys.cacheWrite:
			t.CacheWrite = c.count()
		}
	}
	return t, needed <= 0
}

// given counts the next value, unless it is null.
func (c *cursor) given() int {
	if c.peek() == 'n' {
		return 0
	}
	return 1
}

// typeOf is the type of a line's inner object if that has one, and else the line's own. It is nil for a damaged line.
func typeOf(line []byte, inner string) []byte {
	var own, its []byte
	c := cursor{data: line}
	for key := range c.object() {
		if string(key) == "type" {
			own = c.text()
		} else if string(key) == inner && c.peek() == '{' {
			its = typeOf(c.skip(), "")
		}
	}
	if c.end() != "" {
		return nil
	} else if its != nil {
		return its
	}
	return own
}

// flat is skip, for an object that is likely to hold only numbers.
func (c *cursor) flat() []byte {
	rest := c.data[c.at:]
	end := bytes.IndexByte(rest, '}') + 1
	if end == 0 || bytes.IndexByte(rest[1:end], '{') >= 0 || rest[0] != '{' || !isDigit(rest[end-2]) {
		return c.skip()
	}
	c.at += end
	return rest[:end]
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }
