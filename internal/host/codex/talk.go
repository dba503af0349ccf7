package codex

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"path/filepath"

	"yomp/internal/host"
)

// Talk implements host.Talker with `codex app-server`, always in the read-only sandbox.
func (Host) Talk(ctx context.Context, launch host.Launch, talk host.Talk, observe func(host.Event)) host.Result {
	defer removePlaceholders(launch.Dir)
	return host.Converse(ctx, program.Name, launch, talk, observe, func(launch host.Launch, wire *host.Wire) host.Speaker {
		return &reply{run: newRun(launch), wire: wire}
	})
}

// reply follows one turn. Its usage and the class of its failure come from the rollout, as a run's do.
type reply struct {
	*run
	wire         *host.Wire
	thread, turn string
}

// The ids of the requests that are made once. A steer's id is its key.
const (
	helloID     = "hello"
	threadID    = "thread"
	turnID      = "turn"
	interruptID = "interrupt"
)

type request struct {
	ID     string `json:"id,omitempty"`
	Method string `json:"method"`
	Params any    `json:"params,omitempty"`
}

type threadParams struct {
	Thread         string `json:"threadId,omitempty"`
	ExcludeTurns   bool   `json:"excludeTurns,omitempty"`
	Dir            string `json:"cwd"`
	ApprovalPolicy string `json:"approvalPolicy"`
	Model          string `json:"model,omitempty"`
}

type turnParams struct {
	Thread       string  `json:"threadId"`
	Turn         string  `json:"turnId,omitempty"`
	ExpectedTurn string  `json:"expectedTurnId,omitempty"`
	Key          string  `json:"clientUserMessageId,omitempty"`
	Input        []input `json:"input,omitempty"`
}

type input struct {
	Type string `json:"type"`
	Text string `json:"text,omitempty"`
	URL  string `json:"url,omitempty"`
}

// Args implements host.Dialect.
func (r *reply) Args() []string {
	return append([]string{program.Command, "app-server"}, settings(r.launch)...)
}

// Begin implements host.Speaker.
func (r *reply) Begin() {
	r.wire.Send(request{helloID, "initialize", json.RawMessage(`{"clientInfo":{"name":"yomp","version":"1"}}`)})
}

func (r *reply) openThread() {
	method, resumed := "thread/start", r.launch.Thread != ""
	if resumed {
		method = "thread/resume"
	}
	dir, _ := filepath.Abs(r.launch.Dir)
	r.wire.Send(request{Method: "initialized"})
	r.wire.Send(request{threadID, method, threadParams{
		Thread: r.launch.Thread, ExcludeTurns: resumed, Dir: dir, ApprovalPolicy: "never", Model: r.launch.Model,
	}})
}

func (r *reply) startTurn() {
	var message []input
	if r.launch.Brief != "" {
		message = append(message, input{Type: "text", Text: r.launch.Brief})
	}
	for _, image := range r.wire.Images {
		message = append(message, input{Type: "image", URL: "data:" + image.MediaType + ";base64," + base64.StdEncoding.EncodeToString(image.Data)})
	}
	r.wire.Send(request{turnID, "turn/start", turnParams{Thread: r.thread, Input: message}})
}

// Steer implements host.Speaker.
func (r *reply) Steer(text string) string {
	key := rand.Text()
	r.wire.Send(request{key, "turn/steer", turnParams{Thread: r.thread, ExpectedTurn: r.turn, Key: key, Input: []input{{Type: "text", Text: text}}}})
	return key
}

// Interrupt implements host.Speaker.
func (r *reply) Interrupt() {
	r.wire.Send(request{interruptID, "turn/interrupt", turnParams{Thread: r.thread, Turn: r.turn}})
}
