package pi

import (
	"context"
	"encoding/json"
	"slices"

	"yomp/internal/host"
)

// Talk implements host.Talker with `pi --mode rpc`.
func (Host) Talk(ctx context.Context, launch host.Launch, talk host.Talk, observe func(host.Event)) host.Result {
	return boxed(ctx, launch, func(launch host.Launch, open opener) host.Result {
		return host.Converse(ctx, program.Name, launch, talk, observe, func(launch host.Launch, wire *host.Wire) host.Speaker {
			return &reply{run: open(launch, "--mode", "rpc"), wire: wire, prompt: launch.Brief}
		})
	})
}

// reply is a run that is spoken to. Pi knows a steer only by its text, so that is its key.
type reply struct {
	*run
	wire    *host.Wire
	prompt  string
	settled bool // whether Pi will do no more by itself
}

type command struct {
	ID        string  `json:"id,omitempty"`
	Type      string  `json:"type"`
	Message   string  `json:"message"`
	Images    []image `json:"images,omitempty"`
	Cancelled bool    `json:"cancelled,omitempty"`
}

type image struct {
	Type      string `json:"type"`
	MediaType string `json:"mimeType"`
	Data      []byte `json:"data"`
}

// liveEvent is what only a conversation needs of an event.
type liveEvent struct {
	event
	Update  struct{ Type, Delta string } `json:"assistantMessageEvent"`
	Aborted bool

	Command, Error string
	Success        bool
	Data           struct {
		SessionID, Disposition string
		Model                  struct{ Input []string }
		Steering               []string
	}
}

// Begin implements host.Speaker.
func (r *reply) Begin() { r.wire.Send(command{Type: "get_state"}) }

// Steer implements host.Speaker.
func (r *reply) Steer(text string) string {
	r.wire.Send(command{ID: text, Type: "steer", Message: text})
	return text
}

// Interrupt implements host.Speaker. Pi would go on with a steer that is left in its queue.
func (r *reply) Interrupt() {
	r.wire.Send(command{Type: "clear_queue"})
	r.wire.Send(command{Type: "abort"})
}

// Decode implements host.Dialect.
func (r *reply) Decode(line []byte) host.Event {
	var e liveEvent
	_ = json.Unmarshal(line, &e) // a field of another shape leaves the rest readable
	event := r.take(e.event)
	switch m := e.Message; {
	case e.Type == "response":
		event.Thread = r.answeredCommand(e)
	case e.Type == "extension_ui_request": // a dialog would wait for ever
		r.wire.Send(command{ID: e.ID, Type: "extension_ui_response", Cancelled: true})
	case e.Type == "message_start" && m.Role == "assistant":
		r.wire.Begin()
	case e.Update.Type == "text_delta":
		event.Text = r.wire.Add(e.Update.Delta)
	case e.Type == "message_end" && m.Role == "assistant" && r.failure == nil:
		event.Text = r.wire.End(m.text())
	case e.Type == "message_end" && m.Role == "user":
		r.wire.Ready()
		r.wire.Settle(m.text(), host.Delivered)
	case e.Type == "tool_execution_start":
		r.wire.Work()
	case e.Type == "agent_settled":
		if r.settled = true; e.Aborted {
			r.failure = &host.Failure{Class: host.Stopped, Message: "Pi was stopped."}
		}
		r.wire.Send(command{Type: "clear_queue"}) // to learn which steers came too late
		r.wire.HangUp()
	}
	return event
}

// answeredCommand gives the thread, once the prompt is sent to it.
func (r *reply) answeredCommand(e liveEvent) (thread string) {
	switch {
	case e.Command == "steer" && !e.Success:
		r.wire.Settle(e.ID, host.NotDelivered)
	case e.Command == "clear_queue":
		for _, text := range e.Data.Steering {
			r.wire.Settle(text, host.NotDelivered)
		}
	case e.Command == "prompt" && !e.Success:
		r.refuse("Pi refused the message: " + e.Error)
	case e.Command == "prompt" && e.Data.Disposition == "handled":
		r.refuse("One of Pi's extensions took the message, so no model was asked.")
	case e.Command == "get_state" && len(r.wire.Images) > 0 && !slices.Contains(e.Data.Model.Input, "image"):
		r.refuse("Pi's model takes no images.") // Pi would leave them out in silence
	case e.Command == "get_state":
		prompt := command{Type: "prompt", Message: r.prompt}
		for _, i := range r.wire.Images {
			prompt.Images = append(prompt.Images, image{"image", i.MediaType, i.Data})
		}
		r.wire.Send(prompt)
		return e.Data.SessionID
	}
	return ""
}

func (r *reply) refuse(reason string) {
	r.settled, r.failure = true, &host.Failure{Class: host.NotStarted, Message: reason}
	r.wire.HangUp()
}

// Outcome implements host.Dialect.
func (r *reply) Outcome() (string, *host.Failure, bool) { return r.words, r.failure, r.settled }
