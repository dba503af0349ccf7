package usage

import (
	"strconv"
	"strings"
)

func claudeKeys() *tokenKeys {
	return &tokenKeys{"input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens", "output_tokens"}
}

// response reads an assistant's row, or either half of a side call.
func (d *transcriptDecoder) response(line []byte) {
	var r response
	var id, kind, uuid, agent, request []byte
	c := d.cursor.on(line)
	for key := range c.object() {
		switch string(key) {
		case "type":
			kind = c.text()
		case "uuid":
			uuid = c.text()
		case "sessionId":
			r.thread = c.text()
		case "agentId":
			agent = c.text()
		case "requestRef":
			request = c.text()
		case "timestamp":
			r.timestamp = c.text()
		case "message":
			id = r.message(c, claudeKeys())
		case "attachment":
			for key := range c.object() {
				if string(key) == "sent" || string(key) == "came" {
					r.message(c, claudeKeys())
				}
			}
		}
	}
	if flaw := c.end(); flaw != "" {
		d.damage(flaw)
		return
	}
	if string(agent) != d.agent {
		d.add(entry{kind: opened, Record: Record{Thread: kept(&d.thread, r.thread)}, text: kept(&d.agent, agent)})
	}
	if len(id) == 0 {
		id = uuid
	}
	switch side := string(kind) == "attachment"; {
	case side && !r.counted:
		d.add(entry{kind: modelled, Record: Record{Model: string(r.model)}})
	case side || string(kind) == "assistant" && string(r.model) != "<synthetic>":
		// A proxy may number its responses from 1 each time that it starts.
		d.bill(string(id)+" "+string(request), &r)
	}
}

// message reads one in Claude Code's words or in Pi's, and gives its id.
func (r *response) message(c *cursor, keys *tokenKeys) (id []byte) {
	for key := range c.object() {
		switch string(key) {
		case "id":
			id = c.text()
		case "model":
			r.model = c.text()
		case "usage":
			r.tokens, r.counted = c.tokens(keys)
		case "content":
			if c.peek() == '[' {
				for range c.array() {
					r.block(c)
				}
			}
		}
	}
	return id
}

func (r *response) block(c *cursor) {
	var kind []byte
	var call toolCall
	for key := range c.object() {
		switch string(key) {
		case "type":
			kind = c.text()
		case "id":
			call.id = c.text()
		case "name":
			call.name = c.text()
		case "input", "arguments":
			call.arguments = c.skip()
		}
	}
	if string(kind) == "tool_use" || string(kind) == "toolCall" {
		r.calls = append(r.calls, call)
	}
}

func (d *transcriptDecoder) cost(line []byte) {
	e := entry{kind: claimed, claim: new(claim)}
	c := d.cursor.on(line)
	for key := range c.object() {
		switch string(key) {
		case "sessionId":
			e.Thread = kept(&d.thread, c.text())
		case "startTime":
			e.claim.start = string(c.skip())
		case "totalCostUSD":
			if usd, err := strconv.ParseFloat(string(c.skip()), 64); err == nil {
				e.claim.usd = &usd
			}
		case "modelUsage":
			for key := range c.object() {
				name, _, _ := strings.Cut(string(key), "[") // a context size, which responses leave out
				tokens, _ := c.tokens(&tokenKeys{"inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens", "outputTokens"})
				e.claim.models.add(name, tokens)
			}
		}
	}
	if flaw := c.end(); flaw != "" {
		e = entry{kind: damaged, text: flaw}
	}
	d.add(e)
}
