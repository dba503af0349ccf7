package claude

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/google/uuid"

	"yomp/internal/host"
)

// Talk implements host.Talker with stream-json in both directions.
func (Host) Talk(ctx context.Context, launch host.Launch, talk host.Talk, observe func(host.Event)) host.Result {
	return guarding(ctx, launch, func(launch host.Launch, open func(host.Launch) *run) host.Result {
		return host.Converse(ctx, program.Name, launch, talk, observe, func(launch host.Launch, wire *host.Wire) host.Speaker {
			return &reply{run: open(launch), wire: wire}
		})
	})
}

// reply is a run that is spoken to. A steer that misses the last model request
// starts a further turn, which belongs to the same reply.
type reply struct {
	*run
	wire *host.Wire
}

type userMessage struct {
	Type    string `json:"type"`
	UUID    string `json:"uuid"`
	Message struct {
		Role    string `json:"role"`
		Content []part `json:"content"`
	} `json:"message"`
	// Verbatim keeps "/clear" from being a command, and "@file" from attaching one.
	Verbatim bool `json:"client_composed"`
}

type part struct {
	Type   string `json:"type"`
	Text   string `json:"text,omitempty"`
	Source source `json:"source,omitzero"`
}

type source struct {
	Type      string `json:"type"`
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

// liveEvent is what only a conversation needs of an event.
type liveEvent struct {
	event
	UUID     string
	IsReplay bool
	Aborted  bool
	State    string
	Command  string `json:"command_uuid"`
	Stream   struct {
		Type  string
		Delta struct{ Text string }
	} `json:"event"`
	Response struct{ Response struct{ Cancelled []string } }
}

// Args implements host.Dialect. Even in a box, the end of the line is Claude Code's.
func (r *reply) Args() []string {
	return append(r.run.Args(), "--input-format=stream-json", "--include-partial-messages", "--replay-user-messages")
}

// Begin implements host.Speaker.
func (r *reply) Begin() { r.say(r.launch.Brief, r.wire.Images) }

// Steer implements host.Speaker.
func (r *reply) Steer(text string) string { return r.say(text, nil) }

// Interrupt implements host.Speaker.
func (r *reply) Interrupt() {
	r.wire.Send(json.RawMessage(`{"type":"control_request","request_id":"interrupt","request":{"subtype":"interrupt","cancel_queued":true}}`))
}

func (r *reply) say(text string, images []host.Image) (id string) {
	m := userMessage{Type: "user", UUID: uuid.NewString(), Verbatim: true}
	m.Message.Role = "user"
	for _, image := range images {
		m.Message.Content = append(m.Message.Content, part{Type: "image", Source: source{"base64", image.MediaType, image.Data}})
	}
	if text != "" {
		m.Message.Content = append(m.Message.Content, part{Type: "text", Text: text})
	}
	r.wire.Send(m)
	return m.UUID
}

// Decode implements host.Dialect.
func (r *reply) Decode(line []byte) host.Event {
	var e liveEvent
	_ = json.Unmarshal(line, &e) // a field of another shape spoils only itself
	event := r.take(e.event)
	if e.Parent == "" {
		event.Text = r.follow(e)
	}
	if r.finished && !r.wire.Pending() {
		r.wire.HangUp()
	}
	return event
}

// follow takes an event that is not a subagent's, and gives the text that it adds.
func (r *reply) follow(e liveEvent) (text string) {
	switch {
	case e.Type == "system" && e.Subtype == "init":
		r.wire.Ready()
	case e.IsReplay:
		if r.wire.Settle(e.UUID, host.Delivered) {
			r.finished = false
		}
	case e.State == "completed": // with no echo, as when a hook blocks it; nothing more will come of it
		r.wire.Settle(e.Command, host.Unknown)
	case e.Type == "control_response":
		for _, id := range e.Response.Response.Cancelled {
			r.wire.Settle(id, host.NotDelivered)
		}
	case e.Stream.Type == "content_block_start":
		r.wire.Begin()
	case e.Stream.Type == "content_block_delta":
		text = r.wire.Add(e.Stream.Delta.Text)
	case e.Type == "assistant" && e.Error == "" && !e.Aborted:
		for _, b := range e.Message.Content {
			switch b.Type {
			case "text":
				text += r.wire.End(b.Text)
			case "tool_use":
				r.wire.Work()
			}
		}
	case e.Type == "result" && strings.HasPrefix(e.Reason, "aborted_"):
		r.failure = &host.Failure{Class: host.Stopped, Message: "Claude Code was stopped."}
	}
	return text
}
