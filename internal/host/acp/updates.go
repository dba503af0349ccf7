package acp

import (
	"cmp"
	"encoding/json"

	sdk "github.com/coder/acp-go-sdk"

	"yomp/internal/host"
)

// follow takes a line if it is an update. Those bypass the SDK, which hangs up when
// a replayed history fills its queue, or a tool's output passes 10 MB.
func (c *client) follow(line []byte) bool {
	var message struct {
		Method string
		Params json.RawMessage
	}
	if json.Unmarshal(line, &message) != nil || message.Method != sdk.ClientMethodSessionUpdate {
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.prompted {
		var note sdk.SessionNotification
		_ = json.Unmarshal(message.Params, &note) // an update of an unknown kind is still a sign of life
		c.observe(c.apply(note.Update))
	}
	return true
}

func (c *client) apply(update sdk.SessionUpdate) (event host.Event) {
	switch call, change, chunk := update.ToolCall, update.ToolCallUpdate, update.AgentMessageChunk; {
	case call != nil:
		event.Activity, c.words, c.kinds[call.ToolCallId] = host.Activity(call.Title), nil, call.Kind
	case change != nil:
		kind, _ := change.Kind.Value()
		c.kinds[change.ToolCallId] = cmp.Or(kind, c.kinds[change.ToolCallId])
	case chunk != nil && chunk.Content.Text != nil:
		c.words = append(c.words, chunk.Content.Text.Text...)
	}
	return event
}
