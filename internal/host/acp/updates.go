package acp

import (
	"cmp"
	"encoding/json"

	sdk "github.com/coder/acp-go-sdk"

	"yomp/internal/host"
	"yomp/internal/model"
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
		c.endMessage()
		c.reply.Work()
		event.Activity, c.kinds[call.ToolCallId] = host.Activity(call.Title), call.Kind
		event.Calls = []host.Call{{Tool: cmp.Or(string(call.Kind), "other"), Arguments: arguments(call)}}
	case change != nil:
		kind, _ := change.Kind.Value()
		c.kinds[change.ToolCallId] = cmp.Or(kind, c.kinds[change.ToolCallId])
	case chunk != nil && chunk.Content.Text != nil:
		if c.talk != nil {
			event.Text = c.stream(chunk)
		}
		c.words = append(c.words, chunk.Content.Text.Text...)
	}
	return event
}

// arguments are optional in the protocol. A command's title is the command, where an edit's names only its file.
func arguments(call *sdk.SessionUpdateToolCall) json.RawMessage {
	input, _ := json.Marshal(call.RawInput)
	if given := string(input); (given == "null" || given == "{}") && call.Kind != sdk.ToolKindExecute {
		return nil
	}
	whole, _ := json.Marshal([]string{call.Title, string(input)})
	return whole
}

func (c *client) stream(chunk *sdk.SessionUpdateAgentMessageChunk) string {
	if id := model.Known(chunk.MessageId); id != "" && id != c.messageID {
		c.endMessage()
		c.messageID = id
	}
	if string(chunk.Meta["reset"]) == "true" { // Gemini CLI begins again after a cut stream
		c.reply.Begin()
		c.words = nil
	}
	return c.reply.Add(chunk.Content.Text.Text)
}

func (c *client) endMessage() {
	c.reply.End(string(c.words))
	c.words = nil
}
