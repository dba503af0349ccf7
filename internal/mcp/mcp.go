// Package mcp offers the agents' operations as MCP tools on standard input and output.
package mcp

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"yomp/internal/app"
	"yomp/internal/model"
	"yomp/internal/op"
)

// Serve answers one client until it hangs up. Every caller is an agent.
func Serve(ctx context.Context, env op.Env, by model.Actor, version string) error {
	err := NewServer(env, by, version).Run(ctx, &sdk.StdioTransport{})
	if errors.Is(err, io.EOF) || errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

// unlisted are the tools that an attached agent and a managed Turn do without, to keep each listing under 6 KB.
var unlisted = map[bool][]string{false: {"monitor add"}, true: {"goal create", "quota should-run", "gate list", "status"}}

// NewServer makes the server. Inside a managed Turn it offers only what that Turn can use.
func NewServer(env op.Env, by model.Actor, version string) *sdk.Server {
	managed := by.TurnID != ""
	env.Remote = true
	instructions := "yomp keeps the plan and checks the work. Call next for a Todo and its brief, do it, then call done."
	if managed {
		instructions = "yomp runs this Turn. Use done to report, todo_add to plan further work, and gate_open to ask the owner."
	}
	server := sdk.NewServer(&sdk.Implementation{Name: "yomp", Version: version}, &sdk.ServerOptions{Instructions: instructions})
	session := app.ThreadAgent("mcp", model.NewID())
	for _, o := range app.Ops() {
		if !o.Tool || slices.Contains(unlisted[managed], o.Name) {
			continue
		}
		server.AddTool(describe(o, managed), func(ctx context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			caller := by
			if thread, _ := request.Params.Meta["threadId"].(string); caller.AgentID == "" && thread != "" {
				caller.AgentID, caller.Unnamed = app.ThreadAgent("codex", thread), true
			} else if caller.AgentID == "" {
				caller.AgentID, caller.Unnamed = session, true
			}
			result, err := o.Invoke(ctx, env, caller, request.Params.Arguments)
			return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: string(op.JSON(result, err))}}, IsError: err != nil}, nil
		})
	}
	return server
}

// describe lists the fields that agents need. The others are accepted all the same.
func describe(o op.Op, managed bool) *sdk.Tool {
	schema := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}}
	fields := o.Fields()
	if !managed && o.Name == "next" {
		fields = append(slices.Clip(fields), op.Field{Name: "goal_id", Type: op.Text, Help: "if there are several Goals; every tool takes it"})
	}
	if !managed && o.Name == "done" {
		fields = append(slices.Clip(fields), op.Field{Name: "turn_id", Type: op.Text})
	}
	for _, field := range fields {
		if field.Tool == "-" || field.Tool == "managed" && !managed {
			continue
		}
		property := &jsonschema.Schema{Type: string(field.Type), Description: field.Help}
		value := property
		if field.Type == op.Texts {
			value = &jsonschema.Schema{Type: string(op.Text)}
			property.Items = value
		}
		for _, choice := range field.Enum {
			value.Enum = append(value.Enum, choice)
		}
		if schema.Properties[field.Name] = property; field.Required {
			schema.Required = append(schema.Required, field.Name)
		}
	}
	// Codex runs a tool unattended only if these hints say that it is harmless.
	hints := &sdk.ToolAnnotations{ReadOnlyHint: true}
	if o.Writes {
		hints = &sdk.ToolAnnotations{DestructiveHint: new(false), OpenWorldHint: new(false)}
	}
	return &sdk.Tool{Name: strings.NewReplacer(" ", "_", "-", "_").Replace(o.Name), Description: o.Summary, InputSchema: schema, Annotations: hints}
}
