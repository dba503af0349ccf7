package claude

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"yomp/internal/confine"
	"yomp/internal/host"
	"yomp/internal/model"
)

// run follows one `claude --print`, which gives a further result each time a
// background task wakes the agent.
type run struct {
	launch   host.Launch
	settings settings
	box      *confine.Box // nil unless yomp confines it
	log      *transcripts

	message  string
	apiError string // the kind of the last failed request
	resetAt  time.Time
	window   *host.Window
	failure  *host.Failure
	finished bool // whether a result has come since the agent last did anything

	tokens model.Tokens // the sum of the results
	usd    *float64     // nil until a result has had figures
}

type event struct {
	Type, Subtype string
	Thread        string `json:"session_id"`

	Message struct{ Content []block }
	Parent  string `json:"parent_tool_use_id"`
	Error   string

	Limit limit `json:"rate_limit_info"`

	Result   string
	Errors   []string
	IsError  bool   `json:"is_error"`
	Reason   string `json:"terminal_reason"`
	APIError string `json:"api_error"`
	Status   int    `json:"api_error_status"`
	Spend    map[string]struct {
		InputTokens, CacheReadInputTokens, CacheCreationInputTokens, OutputTokens int64
		CostUSD                                                                   float64
	} `json:"model_usage_since_last_result"`
}

// limit is the state of a subscription. Its own figures are those of the window
// that matters most.
type limit struct {
	window
	Status         string
	UnifiedWindows map[string]window
}

type window struct {
	Utilization *float64 // from 0 to 1
	ResetsAt    int64
}

func (l limit) fullest() *host.Window {
	var windows []host.Window
	for _, w := range append(slices.Collect(maps.Values(l.UnifiedWindows)), l.window) {
		if w.Utilization != nil {
			windows = append(windows, host.WindowUntil(math.Round(*w.Utilization*1e4)/100, w.ResetsAt))
		}
	}
	return host.Fullest(windows)
}

type block struct {
	Type, Text, Name string
	Input            json.RawMessage
}

// Decode implements host.Dialect.
func (r *run) Decode(line []byte) host.Event {
	var e event
	_ = json.Unmarshal(line, &e) // a field of another shape spoils only itself
	return r.take(e)
}

func (r *run) take(e event) host.Event {
	switch {
	case e.Type == "system" && e.Subtype == "init":
		if e.Thread != r.log.thread {
			r.log = &transcripts{projects: r.log.projects, thread: e.Thread}
		}
		r.finished = false
		return host.Event{Thread: e.Thread}
	case e.Type == "system" && e.Subtype == "api_retry":
		return host.Event{Activity: "retrying a model request", Retrying: true}
	case e.Type == "rate_limit_event":
		r.window = cmp.Or(e.Limit.fullest(), r.window)
		if e.Limit.Status == "rejected" && e.Limit.ResetsAt > 0 {
			r.resetAt = time.Unix(e.Limit.ResetsAt, 0)
		}
	case e.Type == "assistant":
		return host.Event{Activity: host.Activity(r.hear(e)), Calls: e.calls()}
	case e.Type == "result":
		r.finish(e)
	}
	return host.Event{}
}

// hear takes a message of the agent or a subagent, and says what it is doing.
func (r *run) hear(e event) (activity string) {
	r.finished = false
	if e.Parent == "" {
		r.apiError = e.Error
	}
	for _, b := range e.Message.Content {
		if b.Type == "text" && e.Parent == "" && e.Error == "" {
			r.message = b.Text
		}
		activity = b.activity()
	}
	return activity
}

func (e event) calls() (calls []host.Call) {
	for _, b := range e.Message.Content {
		if b.Type == "tool_use" && e.Parent == "" {
			calls = append(calls, host.Call{Tool: b.Name, Arguments: b.Input})
		}
	}
	return calls
}

func (b block) activity() string {
	var input struct {
		Command string
		Path    string `json:"file_path"`
	}
	_ = json.Unmarshal(b.Input, &input) // only a tool call has one
	switch {
	case b.Type == "thinking":
		return "thinking"
	case b.Type != "tool_use":
		return b.Text
	case strings.HasPrefix(b.Name, "mcp__"):
		return strings.ReplaceAll(strings.TrimPrefix(b.Name, "mcp__"), "__", " ")
	case input.Path != "" && b.Name == "Read":
		return "reading " + filepath.Base(input.Path)
	case input.Path != "":
		return "editing " + filepath.Base(input.Path)
	}
	return cmp.Or(input.Command, b.Name)
}

func (r *run) finish(e event) {
	r.finished, r.failure = true, nil
	if e.Subtype == "error_max_budget_usd" {
		r.failure = &host.Failure{Class: host.Stopped, Message: fmt.Sprintf("Claude Code stopped at its budget of $%s.", dollars(r.launch.MaxUSD))}
	} else if e.IsError {
		r.failure = &host.Failure{Class: r.classify(e), Message: cmp.Or(e.Result, strings.Join(e.Errors, "\n"), e.Subtype)}
		if r.failure.Class == host.UsageLimit {
			r.failure.ResetAt = r.resetAt
		}
	}
	if e.Spend != nil && r.usd == nil {
		r.usd = new(0.0)
	}
	for _, s := range e.Spend {
		r.usd = new(model.AddUSD(*r.usd, s.CostUSD))
		r.tokens = r.tokens.Plus(model.Tokens{
			Input: s.InputTokens, CacheRead: s.CacheReadInputTokens, CacheWrite: s.CacheCreationInputTokens, Output: s.OutputTokens,
		})
	}
}

func (r *run) classify(result event) host.Class {
	switch {
	case result.APIError == "usage_limit_reached" || r.apiError == "billing_error":
		return host.UsageLimit
	case r.apiError == "authentication_failed":
		return host.NoLogin
	case result.Reason == "prompt_too_long" || result.Reason == "blocking_limit":
		return host.ContextFull
	case result.Reason == "api_error":
		return host.ClassOfStatus(result.Status)
	}
	return host.Crashed
}

// Usage implements host.Dialect. Results count requests that the transcript may
// lack, so they rule unless the agent has gone on since.
func (r *run) Usage() model.Usage {
	logged := r.log.usage()
	ahead := logged.Tokens != nil && logged.Tokens.Total() > r.tokens.Total()
	if r.usd == nil || ahead {
		return logged
	}
	return model.Usage{Tokens: new(r.tokens), USD: r.usd}
}

// Window implements host.Dialect.
func (r *run) Window() *host.Window { return r.window }

// Outcome implements host.Dialect.
func (r *run) Outcome() (string, *host.Failure, bool) { return r.message, r.failure, r.finished }
