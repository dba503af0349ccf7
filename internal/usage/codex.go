package usage

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"yomp/internal/model"
)

// rolloutDecoder reads one of Codex's logs. Each subagent has its own.
type rolloutDecoder struct {
	notes
	itemizing bool
	usage     usageRow // reused, as is tool
	tool      callRow
}

// codexTokens counts cached tokens as part of the input.
type codexTokens struct {
	Input      int64 `json:"input_tokens"`
	CacheRead  int64 `json:"cached_input_tokens"`
	CacheWrite int64 `json:"cache_write_input_tokens"`
	Output     int64 `json:"output_tokens"`
}

func (c codexTokens) split() model.Tokens {
	if c.Input > 0 {
		c.Input = max(c.Input-c.CacheRead-c.CacheWrite, 0)
	}
	return model.Tokens(c)
}

// rolloutKind is the type of a line's payload if it has one, and else the line's own. Codex writes both first.
func rolloutKind(line []byte) (kind, rest []byte) {
	kind, rest = peek(first(line, 512), `"type"`)
	if !starts(rest, `,"payload":{`) { // something else has written the file again
		var row struct {
			Type    string `json:"type"`
			Payload struct {
				Type string `json:"type"`
			} `json:"payload"`
		}
		if parse(line, &row) == nil {
			return []byte(cmp.Or(row.Payload.Type, row.Type)), line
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
	inherited := func() bool { return has(last(line, 128), `inherited_user_message":`) }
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
		if item, rest := peek(head, `"type"`); string(item) == "SubAgentActivity" && string(valueOf(rest, `"kind"`)) == "started" {
			d.add(entry{kind: spawned, text: string(valueOf(line, `"agent_thread_id"`))})
		}
	}
}

type usageRow struct {
	Timestamp string `json:"timestamp"`
	Payload   struct {
		Thread   string      `json:"thread_id"`
		Session  string      `json:"session_id"`
		Response string      `json:"response_id"`
		Model    string      `json:"model"`
		Usage    codexTokens `json:"usage"`
		Running  codexTokens `json:"thread_token_usage"`
	} `json:"payload"`
}

func (d *rolloutDecoder) record(line []byte) {
	if !d.itemizing {
		d.itemizing = true
		d.add(entry{kind: itemized})
	}
	d.usage = usageRow{}
	p := &d.usage.Payload
	p.Usage.Input = absent
	switch {
	case parse(line, &d.usage) != nil:
		d.damage(flaw(line))
	case p.Usage.Input == absent:
		d.damage(noCounts)
	default:
		// Some providers give every response the same id, or none.
		place := d.usage.Timestamp
		if running := p.Running.Input + p.Running.Output; running > 0 {
			place = strconv.FormatInt(running, 36)
		}
		d.bill(p.Response+" "+p.Thread+" "+place, d.usage.Timestamp, p.Session, p.Model, p.Usage.split())
	}
}

func (d *rolloutDecoder) count(line []byte) {
	var row struct {
		Timestamp time.Time `json:"timestamp"`
		Payload   struct {
			Info struct {
				Total codexTokens `json:"total_token_usage"`
				Last  codexTokens `json:"last_token_usage"`
			} `json:"info"`
		} `json:"payload"`
	}
	e, info := entry{kind: counted}, &row.Payload.Info
	if parse(line, &row) != nil {
		e.text = flaw(line)
	} else if e.Time, e.Tokens, e.running = row.Timestamp, info.Last.split(), info.Total.split(); !plausible(e.Tokens) || !plausible(e.running) {
		e.text = implausible
	}
	d.add(e)
}

func (d *rolloutDecoder) meta(line []byte) {
	var row struct {
		Payload struct {
			ID          string    `json:"id"`
			Session     string    `json:"session_id"`
			HistoryBase *struct{} `json:"history_base"`
		} `json:"payload"`
	}
	if parse(line, &row) != nil {
		return
	}
	id, session := strings.Clone(row.Payload.ID), strings.Clone(row.Payload.Session)
	e := entry{kind: opened, Record: Record{ID: id, Thread: cmp.Or(session, id)}}
	if e.Thread != id {
		e.text = id
	}
	if d.add(e); row.Payload.HistoryBase != nil { // such a fork's totals start at its parent's
		d.add(entry{kind: itemized})
	}
}

type callRow struct {
	Payload struct {
		ID        string `json:"call_id"`
		Namespace string `json:"namespace"`
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
		Input     string `json:"input"`
		Action    raw    `json:"action"`
	} `json:"payload"`
}

func (d *rolloutDecoder) toolCall(line []byte) {
	d.tool = callRow{}
	switch p := &d.tool.Payload; {
	case parse(line, &d.tool) != nil:
		d.damage(flaw(line))
	case p.Action != nil:
		d.call(p.ID, d.judge.tool("shell", p.Action))
	case p.Name == "exec" && p.Namespace == "" && p.Arguments == "":
		d.call(p.ID, d.judge.script(p.Input))
	case strings.HasPrefix(p.Namespace, "mcp__"):
		d.call(p.ID, d.judge.tool(p.Namespace+"__"+p.Name, nil))
	default:
		d.call(p.ID, d.judge.tool(p.Name, []byte(p.Arguments)))
	}
}
