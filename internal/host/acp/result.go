package acp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"yomp/internal/host"
	"yomp/internal/model"
)

// authRequired is the protocol's error code for a missing login.
const authRequired = -32000

// classify goes by error codes and stop reasons. Ending is how the process ended.
func (c *client) classify(ctx context.Context, err error, ending string) *host.Failure {
	failed := func(class host.Class, format string, args ...any) *host.Failure {
		return &host.Failure{Class: class, Message: strings.TrimSpace(fmt.Sprintf(format, args...))}
	}
	refusal, refused := errors.AsType[*sdk.RequestError](err)
	switch stop := c.answer.StopReason; {
	case stop == sdk.StopReasonEndTurn || stop == sdk.StopReasonMaxTurnRequests:
		return nil
	case ctx.Err() != nil:
		return failed(host.Stopped, "The ACP agent was stopped.")
	case errors.Is(err, errNoImages):
		return failed(host.NotStarted, "The ACP agent takes no images.")
	case refused && refusal.Code == authRequired:
		return failed(host.NoLogin, "%s", refusal.Message)
	case refused && refusal.Code >= 400 && refusal.Code < 600: // Gemini CLI passes on its model's HTTP status
		return failed(host.ClassOfStatus(refusal.Code), "%s", refusal.Message)
	case err != nil && c.session == "":
		return failed(host.NotStarted, "The ACP agent opened no session: %v\n%s", err, ending)
	case err != nil:
		return failed(host.Crashed, "The ACP agent failed: %v\n%s", err, ending)
	case stop == sdk.StopReasonMaxTokens:
		return failed(host.ContextFull, "The ACP agent ran out of tokens.")
	case stop != "":
		return failed(host.Crashed, "The ACP agent stopped with the reason %q.", stop)
	}
	return nil
}

func (c *client) result(failure *host.Failure) host.Result {
	c.mu.Lock()
	defer c.mu.Unlock()
	result := host.Result{Thread: cmp.Or(string(c.session), c.launch.Thread), Message: strings.TrimSpace(string(c.words)), Failure: failure}
	if c.talk != nil {
		if failure == nil {
			c.endMessage()
		}
		result.Message = c.reply.Answer()
	}
	if c.answer.Usage != nil {
		result.Usage.Tokens = new(tokens(*c.answer.Usage, c.agent.Name))
		c.observe(host.Event{Usage: &result.Usage})
	}
	return result
}

// tokens counts each token once. Agents differ in whether input includes the cache
// and output the thoughts, which their total shows.
func tokens(u sdk.Usage, agent string) model.Tokens {
	t := model.Tokens{Input: u.InputTokens, CacheRead: model.Known(u.CachedReadTokens), CacheWrite: model.Known(u.CachedWriteTokens), Output: u.OutputTokens}
	if u.TotalTokens > 0 && u.TotalTokens < t.Total() {
		t.Input = max(t.Input-t.CacheRead-t.CacheWrite, 0)
	}
	t.Output += max(u.TotalTokens-t.Total(), 0)
	if agent == "gemini-cli" && u.TotalTokens == u.InputTokens+u.OutputTokens { // its thoughts are in neither
		t.Output += model.Known(u.ThoughtTokens)
	}
	return t
}
