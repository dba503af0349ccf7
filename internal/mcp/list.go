package mcp

import (
	"context"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"yomp/internal/delegation"
	"yomp/internal/explore"
	"yomp/internal/op"
	"yomp/internal/store"
)

// listing writes the list of tools, which an agent pays for in every request. Less the tools that lazily leaves out, it must stay under 6 KB.
type listing struct {
	managed   bool
	replying  bool     // in a conversation
	explained []string // the help that an earlier tool has given
}

// What each kind of caller is offered, beyond or instead of the usual tools.
var (
	unlisted = map[bool][]string{
		false: {"monitor add", "gate list", "chat propose"},
		true:  {"goal create", "quota should-run", "gate list", "status", "chat propose"},
	}
	inReply = []string{
		"overview", "status", "todo list", "todo search", "history", "results", "report", "explore search", "gate list", "config show", "chat propose",
		"inbox send", "inbox status", "delegation list", "delegation inspect", "delegation start", "delegation read",
	}
)

func (l *listing) offers(o op.Op) bool {
	if l.replying {
		return slices.Contains(inReply, o.Name)
	}
	return o.Tool && !slices.Contains(unlisted[l.managed], o.Name)
}

// lazily leaves the tools for requests out of the list until a project has a binding or a request, and those of Explore while its mode is off. They can be called all the same.
func lazily(env op.Env) sdk.Middleware {
	return func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
			result, err := next(ctx, method, request)
			list, listing := result.(*sdk.ListToolsResult)
			var requests, records bool
			if listing && list != nil {
				_ = env.DB.Read(ctx, func(tx *store.Tx) error { // a call will say what is wrong
					requests, records = delegation.InUse(tx), explore.InUse(tx)
					return nil
				})
				list.Tools = slices.DeleteFunc(slices.Clone(list.Tools), func(tool *sdk.Tool) bool {
					noun, _, _ := strings.Cut(tool.Name, "_")
					return !requests && (noun == "inbox" || noun == "delegation") || !records && noun == "explore"
				})
			}
			return result, err
		}
	}
}

// describe lists the fields that agents need. The others are accepted all the same.
func (l *listing) describe(o op.Op) *sdk.Tool {
	fields := o.Fields()
	if !l.managed && o.Name == "next" {
		fields = append(slices.Clip(fields), op.Field{Name: "goal_id", Type: op.Text, Help: "if there are several Goals; every tool takes it"})
	}
	if !l.managed && o.Name == "done" {
		fields = append(slices.Clip(fields), op.Field{Name: "turn_id", Type: op.Text})
	}
	if l.replying && o.Name != "overview" && o.Name != "inbox send" {
		fields = append(slices.Clip(fields), op.Field{Name: "goal_id", Type: op.Text})
	}
	if o.Name == "delegation start" {
		fields = append(slices.Clip(fields), op.Field{Name: "operation_id", Type: op.Text, Help: "a repeat under this id starts no second worker"})
	}
	var listed []op.Field
	for _, field := range fields {
		if field.Tool != "-" && (field.Tool != "managed" || l.managed) {
			listed = append(listed, l.terse(field))
		}
	}
	// Codex runs a tool unattended only if these hints say that it is harmless.
	hints := &sdk.ToolAnnotations{ReadOnlyHint: true}
	if o.Writes {
		hints = &sdk.ToolAnnotations{DestructiveHint: new(false), OpenWorldHint: new(false)}
	}
	return &sdk.Tool{Name: o.Identifier(), Description: o.Summary, InputSchema: op.Object(listed), Annotations: hints}
}

// terse says nothing twice, and lets a list of choices speak for itself.
func (l *listing) terse(field op.Field) op.Field {
	if field.Enum != nil || slices.Contains(l.explained, field.Help) {
		field.Help = ""
	}
	l.explained = append(l.explained, field.Help)
	return field
}
