package acp

import (
	"context"
	"encoding/json"
	"slices"

	sdk "github.com/coder/acp-go-sdk"

	"yomp/internal/confine"
	"yomp/internal/host"
)

// handle takes what the agent sends unasked. yomp offers it no files and no
// terminal, since those would work outside its box.
func (c *client) handle(_ context.Context, method string, params json.RawMessage) (any, *sdk.RequestError) {
	switch method {
	case sdk.ClientMethodSessionUpdate:
		var note sdk.SessionNotification
		_ = json.Unmarshal(params, &note) // an update of an unknown kind is still a sign of life
		c.follow(note.Update)
		return nil, nil
	case sdk.ClientMethodSessionRequestPermission:
		var request sdk.RequestPermissionRequest
		if err := json.Unmarshal(params, &request); err != nil {
			return nil, sdk.NewInvalidParams(err.Error())
		}
		return sdk.RequestPermissionResponse{Outcome: choose(request, c.launch.ReadOnly)}, nil
	}
	return nil, sdk.NewMethodNotFound(method)
}

func (c *client) follow(update sdk.SessionUpdate) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.prompted {
		return
	}
	var event host.Event
	if call := update.ToolCall; call != nil {
		event.Activity, c.words = host.Activity(call.Title), nil
	} else if chunk := update.AgentMessageChunk; chunk != nil && chunk.Content.Text != nil {
		c.words = append(c.words, chunk.Content.Text.Text...)
	}
	c.observe(event)
}

// choose answers for this once, since an agent may save a lasting answer in the user's settings.
func choose(request sdk.RequestPermissionRequest, readOnly bool) sdk.RequestPermissionOutcome {
	want := sdk.PermissionOptionKindAllowOnce
	if kind, _ := request.ToolCall.Kind.Value(); readOnly && writes(kind) {
		want = sdk.PermissionOptionKindRejectOnce
	}
	i := slices.IndexFunc(request.Options, func(option sdk.PermissionOption) bool { return option.Kind == want })
	if i < 0 {
		return sdk.NewRequestPermissionOutcomeCancelled()
	}
	return sdk.NewRequestPermissionOutcomeSelected(request.Options[i].OptionId)
}

// writes counts a command only where no box would stop it.
func writes(kind sdk.ToolKind) bool {
	return kind == sdk.ToolKindEdit || kind == sdk.ToolKindDelete || kind == sdk.ToolKindMove || kind == sdk.ToolKindExecute && confine.Mechanism() == ""
}
