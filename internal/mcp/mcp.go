// Package mcp offers the agents' operations as MCP tools on standard input and output.
package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"strconv"
	"sync/atomic"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"yomp/internal/app"
	"yomp/internal/capture"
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

// NewServer makes the server. Inside a managed Turn it offers only what that Turn can use.
func NewServer(env op.Env, by model.Actor, version string) *sdk.Server {
	managed := by.TurnID != ""
	env.Remote = true
	instructions := "yomp keeps the plan and checks the work. Call next for a Todo and its brief, do it, then call done."
	if managed {
		instructions = "yomp runs this Turn. Use done to report, todo_add to plan further work, and gate_open to ask the owner."
	}
	if by.ReplyID != "" {
		instructions = "yomp keeps the owner's Goals. Read how they stand, propose changes with chat_propose, and ask other Agents with inbox_send."
	}
	server := sdk.NewServer(&sdk.Implementation{Name: "yomp", Version: version}, &sdk.ServerOptions{Instructions: instructions})
	session := app.ThreadAgent("mcp", model.NewID())
	list := listing{managed: managed, replying: by.ReplyID != ""}
	if !list.replying {
		server.AddReceivingMiddleware(lazily(env))
	}
	for _, o := range app.Ops() {
		if !list.offers(o) || list.replying && by.ConversationID == "" {
			continue
		}
		server.AddTool(list.describe(o), func(ctx context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			caller, env := by, env
			if thread, _ := request.Params.Meta["threadId"].(string); caller.AgentID == "" && thread != "" {
				caller.AgentID, caller.Unnamed = app.ThreadAgent("codex", thread), true
			} else if caller.AgentID == "" {
				caller.AgentID, caller.Unnamed = session, true
			}
			if token := request.Params.GetProgressToken(); token != nil {
				env.Progress = progress(ctx, request.Session, token)
			}
			result, err := o.Invoke(ctx, env, caller, arguments(o, request.Params.Arguments))
			answer := op.JSON(result, err)
			return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: string(answer)}}, StructuredContent: json.RawMessage(answer), IsError: err != nil}, nil
		})
	}
	return server
}

// arguments asks for pages that the host will not cut, since the next would start after the gap.
func arguments(o op.Op, given json.RawMessage) json.RawMessage {
	if o.Name != "context read" {
		return given
	}
	all := map[string]json.RawMessage{"max_page_output_bytes": json.RawMessage(strconv.Itoa(capture.HostPage))}
	if len(given) > 0 && json.Unmarshal(given, &all) != nil {
		return given // for Invoke to refuse
	}
	merged, _ := json.Marshal(all)
	return merged
}

// progress tells the client of each step, which also keeps it from timing the call out.
func progress(ctx context.Context, session *sdk.ServerSession, token any) func(string) {
	var steps atomic.Int64
	return func(text string) {
		_ = session.NotifyProgress(ctx, &sdk.ProgressNotificationParams{ProgressToken: token, Progress: float64(steps.Add(1)), Message: text})
	}
}
