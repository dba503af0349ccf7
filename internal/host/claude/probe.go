package claude

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"yomp/internal/confine"
	"yomp/internal/host"
	"yomp/internal/model"
	"yomp/internal/proc"
)

// Probe implements host.Host.
func (Host) Probe(ctx context.Context, env []string) (host.Info, error) {
	version, err := program.Version(ctx, env)
	if err != nil {
		return host.Info{}, err
	}
	var status login
	out, askErr := host.Ask(ctx, env, program.Command, "auth", "status") // fails when logged out, but still answers
	if err := json.Unmarshal([]byte(out), &status); err != nil {
		return host.Info{}, program.Broken(cmp.Or(askErr, fmt.Errorf("its login status is unreadable: %w", err)))
	}
	if !status.LoggedIn {
		return host.Info{}, model.Errorf(model.Unavailable, "Claude Code is not logged in.").
			Then("Run `claude auth login`, or set ANTHROPIC_API_KEY to pay by the token.")
	}
	billing := status.billing(env)
	info := host.Info{
		Program: version,
		Billing: billing,
		Windows: strings.HasPrefix(billing, subscription),
		Sandbox: "Claude Code's own: commands can write only the worktree, caches and temporary files",
		Priced:  true,
	}
	if proc.Getenv(env, "ANTHROPIC_BASE_URL") != "" {
		info.Billing += "; requests go to the server in ANTHROPIC_BASE_URL"
	}
	guard, why := chooseGuard(ctx, env)
	switch guard {
	case boxed:
		info.Sandbox = fmt.Sprintf("yomp's, with %s: Claude Code can write only the worktree, caches, temporary files and its own threads and login, "+
			"and the network is open. Its own sandbox is not used: %v", confine.Mechanism(), why)
	case unguarded:
		info.Sandbox = fmt.Sprintf("none, so commands run with your rights: %v", why)
	}
	info.Confined = guard != unguarded
	return info, nil
}

type login struct {
	LoggedIn                              bool
	AuthMethod, APIProvider, APIKeySource string
}

const subscription = "your Claude subscription"

// billing follows the order in which Claude Code chooses its credentials.
func (l login) billing(env []string) string {
	switch {
	case l.APIProvider != "" && l.APIProvider != "firstParty":
		return fmt.Sprintf("your %s account, which Claude Code is set to use", l.APIProvider)
	case proc.Getenv(env, "ANTHROPIC_AUTH_TOKEN") != "":
		return "the account behind ANTHROPIC_AUTH_TOKEN, because that is set"
	case l.APIKeySource == "ANTHROPIC_API_KEY":
		return "the Anthropic API, paid by the token, because ANTHROPIC_API_KEY is set; unset it to use Claude Code's login"
	case l.APIKeySource != "":
		return "the Anthropic API, paid by the token, with the key from Claude Code's " + l.APIKeySource
	case proc.Getenv(env, "CLAUDE_CODE_OAUTH_TOKEN") != "":
		return subscription + ", because CLAUDE_CODE_OAUTH_TOKEN is set"
	case l.AuthMethod == "claude.ai":
		return subscription + ", from Claude Code's login"
	}
	return fmt.Sprintf("the account from Claude Code's login (%s)", l.AuthMethod)
}
