package usage

import (
	"cmp"
	"strings"

	"yomp/internal/model"
)

// transcriptDecoder reads one of Claude Code's logs: a thread's, a subagent's, or the
// record of side calls such as compaction.
type transcriptDecoder struct {
	notes
	agent string
	row   transcriptRow // reused
}

// sideCalls is the subagent in whose name those calls are recorded.
const sideCalls = "model-calls"

type claudeTokens struct {
	Input      int64 `json:"input_tokens"`
	CacheRead  int64 `json:"cache_read_input_tokens"`
	CacheWrite int64 `json:"cache_creation_input_tokens"`
	Output     int64 `json:"output_tokens"`
}

type transcriptRow struct {
	Type      string `json:"type"`
	Subtype   string `json:"subtype"`
	UUID      string `json:"uuid"`
	Session   string `json:"sessionId"`
	Agent     string `json:"agentId"`
	Request   string `json:"requestRef"`
	Timestamp string `json:"timestamp"`
	Message   struct {
		ID      string       `json:"id"`
		Model   string       `json:"model"`
		Usage   claudeTokens `json:"usage"`
		Content []block      `json:"content"`
	} `json:"message"`
	Attachment struct {
		Sent struct {
			Model string `json:"model"`
		} `json:"sent"`
		Came struct {
			Usage *claudeTokens `json:"usage"`
		} `json:"came"`
	} `json:"attachment"`
}

// block is one part of a response, in Claude Code's words or in Pi's.
type block struct {
	Type      string `json:"type"`
	ID        string `json:"id"`
	Name      string `json:"name"`
	Input     raw    `json:"input"`
	Arguments raw    `json:"arguments"`
}

// transcriptKind is a row's type, or its attachment's. As Claude Code writes rows, the first type in the line tells.
func transcriptKind(line []byte) []byte {
	kind := valueOf(first(line, 4096), `"type"`)
	if string(kind) == "message" {
		return []byte("assistant")
	}
	if kind != nil && (starts(line, `{"parentUuid"`) || starts(line, `{"type"`)) && string(kind) != "text" && string(kind) != "tool_use" {
		return kind
	}
	var row struct {
		Type       string `json:"type"`
		Attachment struct {
			Type string `json:"type"`
		} `json:"attachment"`
	}
	if parse(line, &row) == nil {
		return []byte(cmp.Or(row.Attachment.Type, row.Type))
	} else if has(line, `"assistant"`) {
		return []byte("assistant")
	}
	return kind
}

func (d *transcriptDecoder) whole(head []byte) bool {
	kind := string(transcriptKind(head))
	return kind == "" || kind == "assistant" || kind == "model_call"
}

func (d *transcriptDecoder) decode(line []byte) {
	switch string(transcriptKind(line)) {
	case "assistant", "model_call":
		d.response(line)
	case "cost-state":
		d.cost(line)
	case "system":
		if string(valueOf(line, `"subtype"`)) == "compact_boundary" {
			d.add(entry{kind: compacted, Record: Record{ID: string(valueOf(line, `"uuid"`)), Thread: string(valueOf(line, `"sessionId"`))}})
		}
	case "user":
		if d.detailed {
			d.user(line)
		}
	case "hook_additional_context":
		d.message(line)
	}
}

func (d *transcriptDecoder) response(line []byte) {
	blocks := d.row.Message.Content
	clear(blocks)
	d.row = transcriptRow{}
	row, message := &d.row, &d.row.Message
	message.Content, message.Usage.Input = blocks[:0], absent
	if parse(line, row) != nil {
		d.damage(flaw(line))
		return
	}
	if row.Agent != d.agent {
		d.add(entry{kind: opened, Record: Record{Thread: kept(&d.thread, row.Session)}, text: kept(&d.agent, row.Agent)})
	}
	switch side := row.Attachment; {
	case side.Came.Usage != nil:
		d.bill(strings.Clone(row.UUID), row.Timestamp, row.Session, "", model.Tokens(*side.Came.Usage))
	case side.Sent.Model != "":
		d.add(entry{kind: modelled, Record: Record{Model: strings.Clone(side.Sent.Model)}})
	case row.Type != "assistant" || message.Model == "<synthetic>":
	case message.Usage.Input == absent:
		d.damage(noCounts)
	// A proxy may number its responses from 1 each time that it starts.
	case d.bill(responseID(cmp.Or(message.ID, row.UUID), row.Request), row.Timestamp, row.Session, message.Model, model.Tokens(message.Usage)):
		d.calls(message.Content)
	}
}

func responseID(id, request string) string {
	if request == "" {
		return strings.Clone(id)
	}
	return id + " " + request
}

func (n *notes) calls(blocks []block) {
	for _, b := range blocks {
		switch {
		case !n.detailed:
		case b.Type == "tool_use":
			n.call(b.ID, n.judge.tool(b.Name, b.Input))
		case b.Type == "toolCall":
			n.call(b.ID, n.judge.tool(b.Name, b.Arguments))
		}
	}
}

func (d *transcriptDecoder) user(line []byte) {
	id := valueOf(line, `"tool_use_id"`)
	if id == nil {
		if !has(first(line, 1024), `"<task-notification>`) {
			d.add(entry{kind: prompted, Record: Record{ID: string(valueOf(line, `"promptId"`))}})
		}
		d.message(line)
		return
	}
	if d.quietAt(id) < 0 {
		if _, result := peek(line, `"toolUseResult"`); valueOf(result, `"agentId"`) != nil {
			d.add(entry{kind: spawned, text: string(valueOf(result, `"agentId"`))})
		}
	}
	d.result(id, line)
}

func (d *transcriptDecoder) cost(line []byte) {
	var row struct {
		Session string   `json:"sessionId"`
		Start   int64    `json:"startTime"`
		USD     *float64 `json:"totalCostUSD"`
		Models  map[string]struct {
			Input      int64 `json:"inputTokens"`
			CacheRead  int64 `json:"cacheReadInputTokens"`
			CacheWrite int64 `json:"cacheCreationInputTokens"`
			Output     int64 `json:"outputTokens"`
		} `json:"modelUsage"`
	}
	if parse(line, &row) != nil {
		d.damage(flaw(line))
		return
	}
	c := &claim{start: row.Start, usd: row.USD, models: byModel{}}
	for name, tokens := range row.Models {
		if !plausible(model.Tokens(tokens)) {
			d.damage(implausible)
			return
		}
		name, _, _ = strings.Cut(name, "[") // a context size, which responses leave out
		c.models.add(strings.Clone(name), model.Tokens(tokens))
	}
	d.add(entry{kind: claimed, Record: Record{Thread: kept(&d.thread, row.Session)}, claim: c})
}
