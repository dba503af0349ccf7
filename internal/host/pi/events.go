package pi

import (
	"cmp"
	"encoding/json"
	"strings"

	"yomp/internal/host"
	"yomp/internal/model"
)

// run is the host.Dialect of one Pi process.
type run struct {
	args     []string
	tokens   model.Tokens
	usd      float64
	unpriced bool // a model with no prices costs 0 in Pi's eyes
	words    string
	failure  *host.Failure
	finished bool
}

type event struct {
	Type, ID, ToolName string
	Args               json.RawMessage
	Message            message
	Entry              struct{ Usage usage }
}

type message struct {
	Role, StopReason, ErrorMessage string
	HTTPStatus                     *int // from the extension
	ContextFull                    bool // likewise
	Content                        []struct{ Text string }
	Usage                          usage
}

func (m message) text() string {
	var words strings.Builder
	for _, part := range m.Content {
		words.WriteString(part.Text)
	}
	return words.String()
}

type usage struct {
	Input, Output, CacheRead, CacheWrite int64
	Cost                                 struct{ Total float64 }
}

func (r *run) Args() []string { return r.args }

func (r *run) Decode(line []byte) host.Event {
	var e event
	_ = json.Unmarshal(line, &e) // a field of another shape leaves the rest readable
	return r.take(e)
}

func (r *run) take(e event) host.Event {
	switch e.Type {
	case "session":
		return host.Event{Thread: e.ID}
	case "tool_execution_start":
		var args struct{ Command, Path string }
		_ = json.Unmarshal(e.Args, &args) // a tool may have neither
		return host.Event{Activity: host.Activity(cmp.Or(args.Command, e.ToolName+" "+args.Path)), Calls: []host.Call{{Tool: e.ToolName, Arguments: e.Args}}}
	case "auto_retry_start":
		return host.Event{Retrying: true}
	case "message_end":
		if r.spend(e.Message.Usage); e.Message.Role == "assistant" { // a tool's result has usage if it asked a model
			r.answered(e.Message)
		}
	case "entry_appended": // a request outside the conversation, as to keep the cache warm
		r.spend(e.Entry.Usage)
	case "agent_start", "agent_end": // a retry starts the agent again
		r.finished = e.Type == "agent_end"
	}
	return host.Event{}
}

func (r *run) spend(u usage) {
	tokens := model.Tokens{Input: u.Input, CacheRead: u.CacheRead, CacheWrite: u.CacheWrite, Output: u.Output}
	r.tokens, r.usd = r.tokens.Plus(tokens), model.AddUSD(r.usd, u.Cost.Total)
	r.unpriced = r.unpriced || tokens.Total() > 0 && u.Cost.Total == 0
}

// answered takes one model request. Pi exits 0 however the last one went.
func (r *run) answered(m message) {
	r.words, r.failure = cmp.Or(m.text(), r.words), nil
	if m.StopReason == "error" || m.StopReason == "aborted" {
		r.failure = &host.Failure{Class: host.Crashed, Message: cmp.Or(m.ErrorMessage, "Pi's request ended early.")}
		if m.ContextFull {
			r.failure.Class = host.ContextFull
		} else if m.HTTPStatus != nil {
			r.failure.Class = host.ClassOfStatus(*m.HTTPStatus)
		}
	}
}

func (r *run) Usage() model.Usage {
	if r.unpriced {
		return model.Usage{Tokens: new(r.tokens)}
	}
	return model.Usage{Tokens: new(r.tokens), USD: new(r.usd)}
}

func (*run) Window() *host.Window { return nil }

func (r *run) Outcome() (string, *host.Failure, bool) { return r.words, r.failure, r.finished }
