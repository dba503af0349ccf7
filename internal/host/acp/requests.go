package acp

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	sdk "github.com/coder/acp-go-sdk"

	"yomp/internal/confine"
)

// handle answers the agent's requests. yomp offers it no files and no terminal,
// since those would work outside its box.
func (c *client) handle(_ context.Context, method string, params json.RawMessage) (any, *sdk.RequestError) {
	if method != sdk.ClientMethodSessionRequestPermission {
		return nil, sdk.NewMethodNotFound(method)
	}
	var request sdk.RequestPermissionRequest
	if err := json.Unmarshal(params, &request); err != nil {
		return nil, sdk.NewInvalidParams(err.Error())
	}
	if c.stopped() != nil { // as the protocol demands after a cancellation
		return sdk.RequestPermissionResponse{Outcome: sdk.NewRequestPermissionOutcomeCancelled()}, nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	kind, _ := request.ToolCall.Kind.Value() // it may give only what has changed since the call was announced
	refuse := c.launch.ReadOnly && writes(cmp.Or(kind, c.kinds[request.ToolCall.ToolCallId]))
	return sdk.RequestPermissionResponse{Outcome: choose(request.Options, refuse)}, nil
}

// choose answers for this once, since an agent may save a lasting answer in the user's settings.
func choose(options []sdk.PermissionOption, refuse bool) sdk.RequestPermissionOutcome {
	want := sdk.PermissionOptionKindAllowOnce
	if refuse {
		want = sdk.PermissionOptionKindRejectOnce
	}
	i := slices.IndexFunc(options, func(option sdk.PermissionOption) bool { return option.Kind == want })
	if i < 0 {
		return sdk.NewRequestPermissionOutcomeCancelled()
	}
	return sdk.NewRequestPermissionOutcomeSelected(options[i].OptionId)
}

// writes counts a command only where no box would stop it.
func writes(kind sdk.ToolKind) bool {
	return kind == sdk.ToolKindEdit || kind == sdk.ToolKindDelete || kind == sdk.ToolKindMove || kind == sdk.ToolKindExecute && confine.Mechanism() == ""
}
