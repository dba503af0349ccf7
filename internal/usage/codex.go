package usage

import (
	"bytes"
	"strings"

	"yomp/internal/model"
)

// rolloutDecoder reads one of Codex's logs. Each subagent has its own.
type rolloutDecoder struct {
	notes
	itemizing bool
}

// codexTokens takes cached tokens out of the input, where Codex counts them.
func codexTokens(c *cursor) (model.Tokens, bool) {
	t, given := c.tokens(&tokenKeys{"input_tokens", "cached_input_tokens", "cache_write_input_tokens", "output_tokens"})
	t.Input = max(t.Input-t.CacheRead-t.CacheWrite, 0)
	return t, given
}

// rolloutKind is the type of a line's payload if it has one, and else the line's own. Codex writes both first.
func rolloutKind(line []byte) (kind, rest []byte) {
	// No y comes before that of "type", and this runs for every line.
	rest = first(line, 512)
	rest = rest[bytes.IndexByte(rest, 'y')+1:]
	const event, item, record = `pe":"event_msg","payload":{"type":"`, `pe":"response_item","payload":{"type":"`, `pe":"token_usage_record"`
	switch {
	case starts(rest, event):
		kind = rest[len(event):]
	case starts(rest, item):
		kind = rest[len(item):]
	case starts(rest, record):
		kind = rest[len(`pe":"`):]
	}
	if end := bytes.IndexByte(kind, '"'); end >= 0 {
		return kind[:end], kind[end:]
	}
	if kind, rest = peek(first(line, 512), `"type"`); !starts(rest, `,"payload":{`) || string(kind) == "event_msg" || string(kind) == "response_item" {
		if kind := typeOf(line, "payload"); kind != nil { // something else has written the file again
			return kind, line
		}
	}
	if string(kind) == "event_msg" || string(kind) == "response_item" {
		return peek(rest, `"type"`)
	}
	return kind, rest
}

func (d *rolloutDecoder) whole(head []byte) bool {
	kind, _ := rolloutKind(head)
	return kind == nil || strings.HasSuffix(string(kind), "_call") || strings.HasPrefix(string(kind), "token_") || string(kind) == "session_meta"
}

func (d *rolloutDecoder) decode(line []byte) {
	switch kind, rest := rolloutKind(line); string(kind) {
	case "":
		d.unknown(line)
	case "token_usage_record":
		d.record(line)
	case "token_count":
		if !d.itemizing {
			d.count(line)
		}
	case "session_meta":
		d.meta(line)
	case "turn_context":
		d.add(entry{kind: modelled, Record: Record{Model: string(valueOf(line, `"model"`))}})
	case "compacted":
		d.add(entry{kind: compacted})
	default:
		if d.detailed {
			d.activity(kind, rest, line)
		}
	}
}

// activity reads what bears on control and on links. head is the start of the payload, after its type.
func (d *rolloutDecoder) activity(kind, head, line []byte) {
	// A subagent's log begins with a copy of what its parent did.
	inherited := func() bool { return has(last(line, 64), `"inherited_user_message":`) }
	switch string(kind) {
	case "function_call", "custom_tool_call", "local_shell_call":
		if !inherited() {
			d.toolCall(line)
		}
	case "function_call_output", "custom_tool_call_output":
		if !inherited() {
			d.result(valueOf(line, `"call_id"`), line)
		}
	case "task_started":
		d.add(entry{kind: prompted})
	case "message":
		if string(valueOf(head, `"role"`)) != "assistant" && !inherited() {
			d.message(line)
		}
	case "item_completed":
		if len(line) > 1024 { // as a command's output makes it
			return
		}
		if item, rest := peek(head, `"type"`); string(item) == "SubAgentActivity" && string(valueOf(rest, `"kind"`)) == "started" {
			d.add(entry{kind: spawned, text: string(valueOf(line, `"agent_thread_id"`))})
		}
	}
}
