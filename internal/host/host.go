// Package host is the interface between the runner and the programs that run
// agents. Each host is one small package below this one.
package host

import (
	"context"
	"encoding/json"
	"io"
	"time"

	"yomp/internal/model"
)

// Host runs one agent program.
type Host interface {
	// Probe learns within seconds, and without a model request, whether the host
	// can work in the environment. Its error is a *model.Error with the fix.
	Probe(ctx context.Context, env []string) (Info, error)

	// Run launches the agent and returns once it and all that it started have
	// ended. Cancelling ctx stops it. Calls of observe never overlap.
	Run(ctx context.Context, launch Launch, observe func(Event)) Result
}

// Info is what the owner is told before the first launch.
type Info struct {
	Program  string // such as "Codex 0.177.4"
	Billing  string // who is charged, and what chose that route
	Sandbox  string // what confines the agent, or why nothing does
	Priced   bool   // whether the host can report dollars
	Confined bool   // whether anything keeps the agent's commands in their worktree
	Windows  bool   // whether the billing route reports a subscription's windows
}

// Launch is one start of an agent.
type Launch struct {
	Dir       string    // the worktree
	Brief     string    // sent on standard input
	Thread    string    // the thread to resume; a new one starts if this is empty or gone
	Model     string    // empty leaves the choice to the host
	ReadOnly  bool      // for a review
	Network   bool      // open the network where the host closes it
	Writable  []string  // existing folders beside Dir that the agent may write
	Protected []string  // what it must not write, even inside a folder that it may; Codex cannot be told
	Hidden    []string  // existing folders that it must not read either
	MaxUSD    float64   // where a host that knows prices stops by itself; 0 is no limit
	Env       []string  // the whole environment
	Tools     Tools     // yomp's MCP server
	Mark      string    // marks every process of this launch; see proc.Command
	Log       io.Writer // receives the host's raw output
}

// Tools says how to start yomp's MCP server.
type Tools struct {
	Command string
	Args    []string
	Env     []string // names of the variables in Launch.Env that the server needs
}

// Event is a sign of life. Any field may be empty.
type Event struct {
	Activity string       // what the agent is doing, in a few words
	Text     string       // in a conversation: more of the reply
	Thread   string       // once it is known
	Usage    *model.Usage // the launch's total so far
	Window   *Window      // the fullest of the subscription's windows
	Calls    []Call       // the tool calls that the agent, and no subagent, has just begun
	Retrying bool         // a model request has failed, and the host may try again
}

// Call is one call of a tool.
type Call struct {
	Tool      string
	Arguments json.RawMessage // nil unless the host gives them all
}

// Result is how a launch ended. It proves nothing about the work.
type Result struct {
	Thread  string
	Usage   model.Usage // of this launch alone, failed or not
	Message string      // the agent's last words
	Failure *Failure    // nil if the host ended normally
}

// Failure is an abnormal end, classified from typed events and never from prose.
type Failure struct {
	Class   Class
	Message string
	ResetAt time.Time // for UsageLimit, if the host says
}

// Class is a kind of Failure.
type Class string

// The classes of Failure.
const (
	NotStarted  Class = "not_started" // no model was asked anything
	Stopped     Class = "stopped"     // the context was cancelled, or Launch.MaxUSD was reached
	NoLogin     Class = "no_login"
	UsageLimit  Class = "usage_limit"
	Overloaded  Class = "overloaded" // rate limits, server and network errors
	ContextFull Class = "context_full"
	Crashed     Class = "crashed"
)
