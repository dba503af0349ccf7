package runner

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"yomp/internal/config"
	"yomp/internal/confine"
	"yomp/internal/host"
	"yomp/internal/host/acp"
	"yomp/internal/host/claude"
	"yomp/internal/host/codex"
	"yomp/internal/host/command"
	"yomp/internal/host/pi"
	"yomp/internal/model"
	"yomp/internal/proc"
	"yomp/internal/verify"
)

// usualHosts are tried in this order when none is named.
var usualHosts = []string{"codex", "claude", "pi"}

func (r *runner) hostNamed(name string) host.Host {
	switch {
	case r.Host != nil:
		return r.Host
	case name == "codex":
		return codex.Host{}
	case name == "claude":
		return claude.Host{}
	case name == "pi":
		return pi.Host{}
	case name == "acp":
		return acp.Host{Line: model.Known(r.settings.AgentCommand), Bounds: confine.Box(r.bounds)}
	}
	return command.Host{Line: model.Known(r.settings.AgentCommand)}
}

// probed is a host that is ready.
type probed struct {
	name string
	host.Info
}

// probeHosts tries each host that was asked for, or else each installed one until one is ready.
func (r *runner) probeHosts(ctx context.Context) (ready []probed, err error) {
	names, choosing := r.settings.Host, len(r.settings.Host) == 0
	if choosing && r.Host != nil {
		names = []string{"scripted"}
	} else if choosing {
		for _, name := range usualHosts {
			if _, err := proc.LookPath(name, nil); err == nil {
				names = append(names, name)
			}
		}
	}
	var unmet model.Unmet
	for _, name := range names {
		info, err := r.hostNamed(name).Probe(ctx, r.environ())
		if err == nil && choosing {
			return []probed{{name, info}}, nil
		}
		unmet.Add(err)
		ready = append(ready, probed{name, info})
	}
	if len(names) == 0 {
		unmet.Add(model.Errorf(model.Unavailable, "No coding agent was found: none of codex, claude and pi is on the PATH.").
			Then("Install Codex (npm install -g @openai/codex) or Claude Code (npm install -g @anthropic-ai/claude-code), or give your own agent with --agent-cmd."))
	}
	return ready, unmet.Err()
}

// rerouted reports whether a host may now bill another account, which would end its rest.
func (r *runner) rerouted(ctx context.Context, goal *model.Goal) bool {
	hosts, err := r.probeHosts(ctx)
	return err != nil || slices.ContainsFunc(hosts, func(h probed) bool { return h.Billing != goal.Hosts[h.name].Billing })
}

// measurable refuses a limit or a setting that a host cannot honour, rather than ignore it.
func measurable(h probed, limits model.Limits, settings config.Resolved) (unmet model.Unmet) {
	if !h.Priced && (limits.MaxUSD != nil || limits.DailyUSD != nil) {
		unmet.Add(model.Errorf(model.Invalid, "%s reports no dollars, so a dollar limit could not hold.", h.Program).
			Then("Limit tokens instead, with --max-tokens or --daily-tokens; --no-limit lifts a limit that the Goal has."))
	}
	if h.name == "acp" && model.Known(settings.Model) != "" {
		unmet.Add(model.Errorf(model.Invalid, "The acp host cannot choose a model.").
			Then(`Name it in the line given to --agent-cmd, and give --model "".`))
	}
	if !h.Windows && *settings.Reserve > 0 {
		unmet.Add(model.Errorf(model.Invalid, "%s reports no subscription window on this billing route, so a reserve could not hold.", h.Program).
			Then("Log in with a subscription, or give --reserve 0."))
	}
	return unmet
}

// mayNotReport is true of a host where only a Turn shows whether it measures what a limit counts.
func mayNotReport(name string) bool { return name == "command" || name == "acp" || name == "pi" }

// environ is a host's environment. An agent can always call yomp by name.
func (r *runner) environ() []string {
	env := proc.Without(verify.Environ(), "YOMP_DATABASE_URL") // serve's own may be another project's
	if r.DatabaseURL != "" {
		env = append(env, "YOMP_DATABASE_URL="+r.DatabaseURL)
	}
	if _, err := proc.LookPath("yomp", env); err != nil {
		env = append(env, "PATH="+os.Getenv("PATH")+string(os.PathListSeparator)+filepath.Dir(r.Self))
	}
	return env
}
