// Package acp runs any agent that speaks the Agent Client Protocol.
package acp

import (
	"cmp"
	"context"
	"os"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"yomp/internal/confine"
	"yomp/internal/host"
	"yomp/internal/model"
)

// Host starts the agent with Line, in a shell.
type Host struct {
	Line string
	// Bounds hold the agent that Probe starts, as a Launch does in Run.
	Bounds confine.Box
}

// Run implements host.Host. The protocol has no common way to name a model, so Line does.
func (h Host) Run(ctx context.Context, launch host.Launch, observe func(host.Event)) host.Result {
	return h.ask(ctx, launch, nil, observe)
}

// ask sends one prompt. Talk is nil outside a conversation.
func (h Host) ask(ctx context.Context, launch host.Launch, talk *host.Talk, observe func(host.Event)) host.Result {
	c := &client{talk: talk, observe: observe}
	result := h.visit(ctx, launch, c, (*client).prompt)
	if c.resumed && c.session == "" && result.Failure != nil && result.Failure.Class == host.NotStarted {
		// The thread may be what ended the agent, and would end it on every later launch.
		launch.Thread = ""
		again := h.visit(ctx, launch, &client{talk: talk, observe: observe}, (*client).prompt)
		again.Thread = cmp.Or(again.Thread, result.Thread)
		return again
	}
	return result
}

// Probe implements host.Host. It opens a session in an empty folder, and sends no prompt.
func (h Host) Probe(ctx context.Context, env []string) (host.Info, error) {
	if strings.TrimSpace(h.Line) == "" {
		return host.Info{}, model.Errorf(model.Invalid, "The acp host needs the command that starts your agent.").
			Then("Give it with --agent-cmd, as in --agent-cmd 'gemini --acp'.")
	}
	empty, err := os.MkdirTemp("", "yomp-acp")
	if err != nil {
		return host.Info{}, err
	}
	defer os.RemoveAll(empty)
	c := &client{observe: func(host.Event) {}}
	launch := host.Launch{Dir: empty, Env: env, Writable: h.Bounds.Writable, Protected: h.Bounds.Protected, Hidden: h.Bounds.Hidden}
	failure := h.visit(ctx, launch, c, func(*client, context.Context) error { return nil }).Failure
	switch {
	case failure == nil:
		return host.BoxedInfo(host.Info{
			Program: cmp.Or(host.Activity(cmp.Or(model.Known(c.agent.Title), c.agent.Name)+" "+c.agent.Version), "the ACP agent"),
			Billing: "whatever `" + host.Activity(h.Line) + "` is logged in to",
		}), nil
	case failure.Class == host.NoLogin:
		return host.Info{}, model.Errorf(model.Unavailable, "The ACP agent is not logged in: %s", failure.Message).
			Then("Start it by itself in a terminal and log in, or set its API key.")
	}
	return host.Info{}, model.Errorf(model.Unavailable, "%s", failure.Message).
		Then("Give --agent-cmd a line that starts an installed agent in ACP mode.")
}

// visit starts the agent in its box, opens a session and has the client act in it.
func (h Host) visit(ctx context.Context, launch host.Launch, c *client, act func(*client, context.Context) error) host.Result {
	homes, env := needs(h.Line, launch.Env)
	launch.Env = env
	return host.Boxed(ctx, launch, homes, func(launch host.Launch, box confine.Box) host.Result {
		c.launch, c.stopped, c.kinds = launch, ctx.Err, map[sdk.ToolCallId]sdk.ToolKind{}
		agent := start(h.Line, launch, box, c.follow)
		// An agent that ignores a cancellation, or no longer reads, must not hold the launch.
		defer context.AfterFunc(ctx, func() { time.AfterFunc(host.InterruptLimit, agent.hangUp) })()
		c.connect(agent)
		err := c.open(ctx)
		if err == nil {
			err = act(c, ctx)
		}
		ending := agent.end()
		return c.result(c.classify(ctx, err, ending))
	})
}
