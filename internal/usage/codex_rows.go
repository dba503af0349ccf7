package usage

import (
	"cmp"
	"strings"
)

// payload has a field of a line's payload read, and gives the line's time and its flaw, if any.
func (d *rolloutDecoder) payload(line []byte, read func(c *cursor, key []byte)) (timestamp []byte, flaw string) {
	c := d.cursor.on(line)
	for key := range c.object() {
		switch string(key) {
		case "timestamp":
			timestamp = c.text()
		case "payload":
			for key := range c.object() {
				read(c, key)
			}
		}
	}
	return timestamp, c.end()
}

func (d *rolloutDecoder) record(line []byte) {
	if !d.itemizing {
		d.itemizing = true
		d.add(entry{kind: itemized})
	}
	var r response
	var id, own, place []byte
	timestamp, flaw := d.payload(line, func(c *cursor, key []byte) {
		switch string(key) {
		case "response_id":
			id = c.text()
		case "thread_id":
			own = c.text()
		case "session_id":
			r.thread = c.text()
		case "model":
			r.model = c.text()
		case "usage":
			r.tokens, r.counted = codexTokens(c)
		case "turn_token_usage":
			c.flat()
		case "thread_token_usage":
			place = last(c.flat(), 32)
		}
	})
	if r.timestamp = timestamp; flaw != "" {
		d.damage(flaw)
		return
	} else if place == nil {
		place = timestamp
	}
	// Some providers give every response the same id, or none. The end of the running total sets them apart.
	d.bill(string(id)+" "+string(own)+string(place), &r)
}

func (d *rolloutDecoder) count(line []byte) {
	e := entry{kind: counted}
	timestamp, flaw := d.payload(line, func(c *cursor, key []byte) {
		if string(key) != "info" {
			return
		}
		for key := range c.object() {
			switch string(key) {
			case "total_token_usage":
				e.running, _ = codexTokens(c)
			case "last_token_usage":
				e.Tokens, _ = codexTokens(c)
			}
		}
	})
	e.text = flaw
	_ = e.Time.UnmarshalText(timestamp) // the cost is known even if the day is not
	d.add(e)
}

func (d *rolloutDecoder) meta(line []byte) {
	e, forked := entry{kind: opened}, false
	_, flaw := d.payload(line, func(c *cursor, key []byte) {
		switch string(key) {
		case "id":
			e.ID = string(c.text())
		case "session_id":
			e.Thread = string(c.text())
		case "history_base":
			forked = c.peek() == '{'
		}
	})
	if e.Thread = cmp.Or(e.Thread, e.ID); e.Thread != e.ID {
		e.text = e.ID
	}
	if d.add(e); forked { // its totals start at its parent's
		d.add(entry{kind: itemized})
	}
	if flaw != "" {
		d.damage(flaw)
	}
}

// toolCall reads no further than it must, since a call holds no counts.
func (d *rolloutDecoder) toolCall(line []byte) {
	var call toolCall
	var namespace, script []byte
	_, rest := peek(line, `"payload"`)
	c, enough := d.cursor.on(rest), false
	for key := range c.object() {
		switch string(key) {
		case "call_id":
			call.id = c.text()
		case "namespace":
			namespace = c.text()
		case "name":
			call.name = c.text()
		case "arguments":
			call.arguments = c.text()
		case "input":
			script = c.text()
		case "action":
			call.name, call.arguments = []byte("shell"), c.skip()
		case "internal_chat_message_metadata_passthrough":
			enough = call.id != nil && call.name != nil
		}
		if enough {
			break
		}
	}
	switch {
	case c.flaw != "":
		d.damage(c.flaw)
	case strings.HasPrefix(string(namespace), "mcp__"):
		d.call(string(call.id), d.judge.tool(string(namespace)+"__"+string(call.name), nil))
	case string(call.name) == "exec" && script != nil:
		d.call(string(call.id), d.judge.script(string(script)))
	default:
		d.call(string(call.id), d.judge.tool(string(call.name), call.arguments))
	}
}
