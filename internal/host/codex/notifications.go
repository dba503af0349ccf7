package codex

import (
	"cmp"
	"encoding/json"

	"yomp/internal/host"
)

// incoming is any line from the app server.
type incoming struct {
	ID     json.RawMessage
	Method string
	Params notification
	Result struct{ Thread struct{ ID string } }
	Error  *problem
}

type notification struct {
	ThreadID, TurnID, Delta string
	Item                    liveItem
	Error                   problem
	Turn                    struct {
		Status string
		Error  problem
	}
}

type liveItem struct {
	item
	ClientID string
}

type problem struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

type refusal struct {
	ID    json.RawMessage `json:"id"`
	Error problem         `json:"error"`
}

// toolKinds are the items that are tool calls, each with the name that `codex exec` gives it.
var toolKinds = map[string]string{
	"commandExecution": "command_execution", "fileChange": "file_change", "mcpToolCall": "mcp_tool_call",
	"collabAgentToolCall": "collab_tool_call", "webSearch": "web_search",
}

// Decode implements host.Dialect.
func (r *reply) Decode(line []byte) host.Event {
	var in incoming
	_ = json.Unmarshal(line, &in) // a field of another shape spoils only itself
	switch {
	case in.Method == "":
		return r.answered(in)
	case in.ID != nil: // the turn would wait for ever
		r.wire.Send(refusal{in.ID, problem{-32601, "Nobody is there to ask."}})
	case in.Params.ThreadID == r.thread && !r.finished: // and not a subagent's
		return r.notified(in.Method, in.Params)
	}
	return host.Event{}
}

func (r *reply) answered(in incoming) host.Event {
	var id string
	_ = json.Unmarshal(in.ID, &id)
	switch {
	case in.Error != nil && (id == helloID || id == threadID || id == turnID):
		// Without a thread this is no ending, so a new thread can be tried.
		r.finished, r.failure = id == turnID, &host.Failure{Class: host.NotStarted, Message: in.Error.Message}
		r.wire.HangUp()
	case in.Error != nil:
		r.wire.Settle(id, host.NotDelivered)
	case id == helloID:
		r.openThread()
	case id == threadID:
		r.thread = in.Result.Thread.ID
		r.startTurn()
		return r.began(r.thread)
	}
	return host.Event{}
}

func (r *reply) notified(method string, n notification) (event host.Event) {
	switch method {
	case "item/started":
		r.errors = 0
		if n.Item.Type == "agentMessage" {
			r.wire.Begin()
			break
		}
		if toolKinds[n.Item.Type] != "" {
			r.wire.Work()
		}
		n.Item.Type = cmp.Or(toolKinds[n.Item.Type], n.Item.Type)
		event.Activity = host.Activity(n.Item.activity())
	case "item/agentMessage/delta":
		event.Text = r.wire.Add(n.Delta)
	case "item/completed":
		switch n.Item.Type {
		case "agentMessage":
			event.Text = r.wire.End(n.Item.Text)
		case "userMessage":
			r.turn = n.TurnID
			r.wire.Ready()
			r.wire.Settle(n.Item.ClientID, host.Delivered)
		}
	case "error": // may be only a retry
		r.errors++
		event.Activity = host.Activity(n.Error.Message)
	case "turn/completed":
		r.finished = true
		switch n.Turn.Status {
		case "interrupted":
			r.failure = &host.Failure{Class: host.Stopped, Message: "Codex was stopped."}
		case "failed":
			r.failure = &host.Failure{Message: n.Turn.Error.Message}
		}
		r.wire.SettleAll(host.NotDelivered) // it drops those that the turn did not take
		r.wire.HangUp()
	}
	return event
}
