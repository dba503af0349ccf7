package codex

import (
	"encoding/json"
	"path/filepath"
	"regexp"

	"yomp/internal/host"
	"yomp/internal/model"
)

// run follows one `codex exec --json`.
type run struct {
	launch   host.Launch
	log      *rollouts
	message  string
	failure  *host.Failure
	finished bool
	errors   int // since the agent last did anything: one for each retry, and one for giving up
}

type item struct {
	Type, Text, Command, Server, Tool string
	Changes                           []struct{ Path string }
	Arguments                         json.RawMessage
}

// Decode implements host.Dialect.
func (r *run) Decode(line []byte) host.Event {
	var event struct {
		Type, Message string
		Thread        string `json:"thread_id"`
		Item          item
		Error         struct{ Message string }
	}
	_ = json.Unmarshal(line, &event) // a field of another shape spoils only itself
	switch event.Type {
	case "thread.started":
		return r.began(event.Thread)
	case "item.started", "item.completed":
		if event.Item.Type != "error" {
			r.errors = 0
		}
		if event.Item.Type == "agent_message" {
			r.message = event.Item.Text
		}
		return host.Event{Activity: host.Activity(event.Item.activity()), Calls: event.Item.calls(event.Type == "item.started")}
	case "error": // may be only a retry
		r.errors++
		return host.Event{Activity: host.Activity(event.Message), Retrying: true}
	case "turn.completed":
		r.finished, r.failure = true, nil
	case "turn.failed":
		r.finished, r.failure = true, &host.Failure{Message: event.Error.Message}
	}
	return host.Event{}
}

func (r *run) began(thread string) host.Event {
	if thread != r.log.thread {
		r.log = newRollouts(r.log.sessions, thread)
	}
	return host.Event{Thread: thread}
}

// shellWrapper is what Codex puts around the agent's command.
var shellWrapper = regexp.MustCompile(`^\S+ -l?c `)

// unwrap gives a command as the agent wrote it, without the shell and its quoting.
func unwrap(command string) string {
	wrapper := shellWrapper.FindString(command)
	if wrapper == "" {
		return command
	}
	var plain []rune
	var quote rune
	escaped := false
	for _, r := range command[len(wrapper):] {
		switch {
		case escaped:
			plain, escaped = append(plain, r), false
		case r == '\\' && quote != '\'':
			escaped = true
		case r == quote:
			quote = 0
		case quote == 0 && (r == '\'' || r == '"'):
			quote = r
		default:
			plain = append(plain, r)
		}
	}
	return string(plain)
}

// calls tells of each call once. Codex does not print what an edit or a search was given.
func (i item) calls(started bool) []host.Call {
	switch {
	case started && i.Type == "command_execution":
		command, _ := json.Marshal(i.Command)
		return []host.Call{{Tool: "shell", Arguments: command}}
	case started && i.Type == "mcp_tool_call":
		return []host.Call{{Tool: "mcp__" + i.Server + "__" + i.Tool, Arguments: i.Arguments}}
	case !started && (i.Type == "file_change" || i.Type == "web_search" || i.Type == "collab_tool_call"):
		return []host.Call{{Tool: i.Type}}
	}
	return nil
}

func (i item) activity() string {
	switch i.Type {
	case "command_execution":
		return unwrap(i.Command)
	case "mcp_tool_call":
		return i.Server + " " + i.Tool
	case "collab_tool_call":
		return "working with a subagent"
	case "web_search":
		return "searching the web"
	case "reasoning":
		return "thinking"
	}
	if len(i.Changes) > 0 {
		return "editing " + filepath.Base(i.Changes[0].Path)
	}
	return i.Text
}

// Usage implements host.Dialect. The figure that Codex prints is of no use: it
// includes earlier launches, leaves out subagents, and is absent on failure.
func (r *run) Usage() model.Usage { return model.Usage{Tokens: r.log.total()} }

// Window implements host.Dialect.
func (r *run) Window() *host.Window { return host.Fullest(r.log.main.windows) }

// Outcome implements host.Dialect.
func (r *run) Outcome() (string, *host.Failure, bool) {
	if r.failure != nil && r.failure.Class == "" {
		r.failure.Class, r.failure.ResetAt = r.log.main.classify(r.errors > 1)
	}
	return r.message, r.failure, r.finished
}
