// Package scripted is a model server on loopback that follows a script, so that
// tests can run the real hosts with no account.
package scripted

import (
	"encoding/json"
	"net/http"
	"slices"
	"time"
)

// Request is what a host asks the model, in terms common to all hosts.
type Request struct {
	Prompt  string  // the latest user prompt, which is yomp's brief
	Step    int     // tool results since that prompt: 0 on the first request of a launch
	Output  string  // the last of those results
	Images  []Image // those that came with that prompt
	Resumed bool    // whether earlier prompts are in the thread

	// Mentions searches the whole request, with what hooks and skills have added.
	Mentions func(text string) bool
}

func (r *Request) addPrompt(text string) { *r = Request{Prompt: text, Resumed: r.Prompt != ""} }

func (r *Request) addResult(text string) {
	r.Step++
	r.Output = text
}

// Reply is what the model does next. The zero Reply ends the launch in silence.
type Reply struct {
	kind    kind
	text    string // the words, the command or the tool's name
	args    json.RawMessage
	status  int
	resetAt time.Time
	windows []window
	bulk    int64
	pieces  []string // of a Stream
	release <-chan struct{}
}

// WithBulk adds input tokens to an answer's cost, which can make the host compact the thread.
func (r Reply) WithBulk(tokens int64) Reply {
	r.bulk = tokens
	return r
}

// window is the state of one of a subscription's limits.
type window struct {
	usedPercent float64
	resetAt     time.Time
}

// WithWindow makes an answer report the subscription's five-hour window and, if
// it is called again, the weekly one.
func (r Reply) WithWindow(usedPercent float64, resetAt time.Time) Reply {
	r.windows = append(slices.Clip(r.windows), window{usedPercent, resetAt})
	return r
}

type kind int

const (
	say kind = iota
	shell
	tool
	builtin
	fail
	usageLimit
	contextFull
	hang
	cut
)

// Say ends the launch with a message.
func Say(text string) Reply { return Reply{kind: say, text: text} }

// Shell runs a command with the host's shell tool.
func Shell(command string) Reply { return Reply{kind: shell, text: command} }

// Tool calls a tool of the MCP server named "yomp". Nil args are an empty object.
func Tool(name string, args any) Reply {
	if args == nil {
		args = struct{}{}
	}
	return Reply{kind: tool, text: name, args: encode(args)}
}

// Builtin calls one of the host's own tools: "Write" in Claude Code, or with its
// namespace in Codex, as in "collaboration.spawn_agent".
func Builtin(name string, args any) Reply {
	return Reply{kind: builtin, text: name, args: encode(args)}
}

// Fail answers with an HTTP error, which the hosts of Env do not retry.
func Fail(httpStatus int) Reply { return Reply{kind: fail, status: httpStatus} }

// UsageLimit says that the subscription is spent until resetAt.
func UsageLimit(resetAt time.Time) Reply {
	return Reply{kind: usageLimit, status: http.StatusTooManyRequests, resetAt: resetAt}
}

// ContextFull says that the thread is too long for the model.
func ContextFull() Reply { return Reply{kind: contextFull, status: http.StatusBadRequest} }

// Hang gives no answer until the host goes away or the test ends.
func Hang() Reply { return Reply{kind: hang} }

// Cut begins an answer and drops the connection.
func Cut() Reply { return Reply{kind: cut} }

func encode(value any) json.RawMessage {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}
