// Package hook keeps one thread of a host working on a Goal, from inside that host.
// Claude Code and Codex share their events and replies, and yomp's plugins use the same.
package hook

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	"yomp/internal/app"
	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/op"
)

// Event is what a host tells a hook.
type Event struct {
	Name       string `json:"hook_event_name"`
	Thread     string `json:"session_id"`
	Transcript string `json:"transcript_path"`
	Prompt     string `json:"prompt"`
	Subagent   string `json:"agent_id"`
	Error      string `json:"error"` // the class of a failed request

	Usage model.Tokens `json:"usage"` // from a plugin, in place of a log: what was used since its last event

	Tool      string          `json:"tool_name"`
	Arguments json.RawMessage `json:"tool_input"`
}

// Reply is a hook's answer. The zero Reply lets the host carry on as if there were no hook.
type Reply struct {
	Decision string    `json:"decision,omitempty"` // "block" keeps a thread from stopping
	Reason   string    `json:"reason,omitempty"`   // and this is its next prompt
	Message  string    `json:"systemMessage,omitempty"`
	Context  *Addition `json:"hookSpecificOutput,omitempty"`
	Bound    *Bound    `json:"yomp,omitempty"`
}

// Bound tells a plugin whom its thread works for, and as whom.
type Bound struct {
	GoalID  string `json:"goal_id"`
	AgentID string `json:"agent_id"`
}

// Addition is text for the model's next request, or new arguments for its tool call.
type Addition struct {
	Event     string                     `json:"hookEventName"`
	Text      string                     `json:"additionalContext,omitempty"`
	Arguments map[string]json.RawMessage `json:"updatedInput,omitempty"`
}

// Input is what `hook` takes on its command line.
type Input struct {
	Host string `json:"host" enum:"claude,codex,pi,dsh" help:"the host that calls: claude, codex, pi or dsh (default: told from the event)"`
	model.Delivery
}

// call is one event of one thread.
type call struct {
	op.Env
	Event
	model.Delivery
	ctx         context.Context
	host, agent string
}

// Answer handles an event. It changes nothing for a thread that did not ask for yomp.
func Answer(ctx context.Context, env op.Env, in Input, event Event) (Reply, error) {
	if event.Thread == "" || event.Subagent != "" && event.Name != "PreToolUse" {
		return Reply{}, nil
	}
	host := in.Host
	if host == "" && strings.HasPrefix(filepath.Base(event.Transcript), "rollout-") {
		host = "codex"
	}
	host = cmp.Or(host, "claude")
	c := call{Env: env, Event: event, Delivery: in.Delivery, ctx: ctx, host: host, agent: app.ThreadAgent(host, event.Thread)}
	if words, asked := invocation(event.Prompt); asked && event.Name == "UserPromptSubmit" {
		return c.obey(words)
	}

	t, err := c.bound()
	if err != nil || t == nil {
		return Reply{}, err
	}
	switch {
	case event.Subagent != "", event.Name == "StopFailure":
		c.witness(t)
	case event.Name == "SessionStart":
		return c.restore(t)
	case event.Name == "PreCompact", event.Name == "PostCompact":
		return Reply{}, c.update(func(_ *kernel.Board, t *thread) { t.Delivered = "" })
	case event.Name == "PreToolUse":
		c.witness(t)
		return c.sign(), nil
	case event.Name == "SessionEnd" && !t.Paused:
		return Reply{}, c.release(nil)
	case event.Name == "SessionEnd", event.Name == "Stop" && t.Paused:
		return Reply{}, c.update(nil)
	case t.Paused:
		return Reply{}, nil
	case event.Name == "Stop":
		return c.stop()
	// Claude Code reports the end of a background task as a prompt.
	case event.Name == "UserPromptSubmit" && !strings.HasPrefix(event.Prompt, "<task-notification>"):
		return c.pause()
	}
	return Reply{}, nil
}

// sign names the thread's Agent in a call of yomp's tools. Claude Code tells an MCP
// server its thread only at launch, which is the wrong one after --continue.
func (c call) sign() Reply {
	var arguments map[string]json.RawMessage
	if c.host == "claude" && strings.HasPrefix(c.Tool, "mcp__yomp__") {
		_ = json.Unmarshal(c.Arguments, &arguments) // what is no object stays as it is
	}
	if arguments == nil || arguments["agent_id"] != nil || arguments["turn_id"] != nil {
		return Reply{}
	}
	arguments["agent_id"], _ = json.Marshal(c.agent)
	return Reply{Context: &Addition{Event: c.Name, Arguments: arguments}}
}

// command is what the person types to start or resume.
func (c call) command() string {
	if c.host == "codex" {
		return "$yomp"
	}
	return "/yomp"
}

// tell is a message for the person.
func tell(format string, args ...any) Reply {
	return Reply{Message: op.Escape("yomp: " + fmt.Sprintf(format, args...))}
}

// inform adds text for the model to a reply.
func (c call) inform(reply Reply, text string) Reply {
	reply.Context = &Addition{Event: c.Name, Text: text}
	return reply
}

// bindTo names the thread's Goal in a reply to a plugin. Other hosts refuse a field that they do not know.
func (c call) bindTo(goalID string, reply Reply) Reply {
	if c.host != "claude" && c.host != "codex" {
		reply.Bound = &Bound{goalID, c.agent}
	}
	return reply
}
