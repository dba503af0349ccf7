package usage

import (
	"encoding/binary"
	"iter"
	"math/bits"
)

// cursor walks one JSON value, and decodes only what it is asked for. In the rest it checks no more than that
// strings and brackets close. Most of a scan's time goes here, and decoding into structs takes several times as long.
// After a flaw it gives only zero values.
type cursor struct {
	data    []byte
	at      int
	flaw    string
	scratch []byte // holds the strings that had escapes
}

const (
	notJSON   = "it is not valid JSON"
	wrongType = "a field has the wrong type"
)

// on starts afresh, which spoils any text that was read before.
func (c *cursor) on(data []byte) *cursor {
	c.data, c.at, c.flaw, c.scratch = data, 0, "", c.scratch[:0]
	return c
}

func (c *cursor) fail() { c.flaw, c.at = notJSON, len(c.data) }

// end reports what was wrong with the value, if anything.
func (c *cursor) end() (flaw string) {
	if c.peek(); c.at < len(c.data) {
		return "more follows it on the same line"
	}
	return c.flaw
}

// peek gives the next byte that is no space, or 0.
func (c *cursor) peek() byte {
	for ; c.at < len(c.data); c.at++ {
		if b := c.data[c.at]; b > ' ' {
			return b
		}
	}
	return 0
}

// expect reports whether the next value starts so. If not, it passes that value, which only null may be.
func (c *cursor) expect(start byte) bool {
	if c.peek() == start {
		return true
	}
	if string(c.skip()) != "null" && c.flaw == "" {
		c.flaw = wrongType
	}
	return false
}

// enter passes the start of an object or an array, and reports whether anything is in it.
func (c *cursor) enter(opening, closing byte) bool {
	if !c.expect(opening) {
		return false
	}
	if c.at++; c.peek() == closing {
		c.at++
		return false
	}
	return true
}

// more passes the value at from if it is still unread, then reports whether another follows.
func (c *cursor) more(from int, closing byte) bool {
	if c.at == from {
		c.skip()
	}
	b := c.peek()
	if c.at++; b != ',' && b != closing {
		c.fail()
	}
	return b == ','
}

func (c *cursor) key() []byte {
	if c.peek() == '"' {
		data, from := c.data, c.at+1
		to, _ := closingQuote(data, from)
		if to+2 < len(data) && data[to+1] == ':' && data[to+2] > ' ' { // as hosts write it
			c.at = to + 2
			return data[from:to]
		}
		if c.at = to + 1; c.peek() == ':' {
			c.at++
			c.peek()
			return data[from:to]
		}
	}
	c.fail()
	return nil
}

// object stops at the value of each key. A value that the loop does not read is passed over.
func (c *cursor) object() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for more := c.enter('{', '}'); more; {
			key := c.key()
			from := c.at
			more = yield(key) && c.more(from, '}')
		}
	}
}

// array stops at each item, which the loop must read.
func (c *cursor) array() func(func() bool) {
	return func(yield func() bool) {
		for more := c.enter('[', ']'); more; {
			more = yield() && c.more(-1, ']')
		}
	}
}

// skip passes a value, and gives it as it is written.
func (c *cursor) skip() []byte {
	start := c.peek()
	data, from, at := c.data, c.at, c.at
	if start != '"' && start != '{' && start != '[' {
		for at < len(data) && data[at] > '"' && data[at] != ',' && data[at]|0x20 != '}' {
			at++
		}
		if c.at = at; at == from {
			c.fail()
		}
		return data[from:at]
	}
	for depth := 0; at < len(data); at++ {
		switch b := data[at]; {
		case b == '"':
			at, _ = closingQuote(data, at+1)
		case b|0x20 == '{': // or [
			depth++
		case b|0x20 == '}':
			depth--
		}
		if depth == 0 && at < len(data) {
			c.at = at + 1
			return data[from:c.at]
		}
	}
	c.fail()
	return nil
}

// closingQuote finds the end of a string, eight bytes at a time, or else gives the length of data.
func closingQuote(data []byte, at int) (end int, escaped bool) {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for ; at < len(data); at++ {
		for rest := data[at:]; len(rest) > 8; rest, at = rest[8:], at+8 {
			word := binary.LittleEndian.Uint64(rest)
			quotes, slashes := word^(ones*'"'), word^(ones*'\\')
			if found := ((quotes-ones)&^quotes | (slashes-ones)&^slashes) & highs; found != 0 {
				at += bits.TrailingZeros64(found) >> 3
				break
			}
		}
		switch data[at] {
		case '"':
			return at, escaped
		case '\\':
			at, escaped = at+1, true
		}
	}
	return len(data), escaped
}
