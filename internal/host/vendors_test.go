package host_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"yomp/internal/host"
	"yomp/internal/testkit/scripted"
)

// eachVendor is for what only the vendors' own hosts have: subscriptions and subagents.
func eachVendor(t *testing.T, test func(*rig)) { eachHost(t, test, ownSandbox) }

func TestWindows(t *testing.T) {
	eachVendor(t, func(r *rig) {
		soon := time.Unix(time.Now().Add(time.Hour).Unix(), 0)
		later := soon.Add(72 * time.Hour)
		// The window must arrive while the host still runs, or the first launch never ends.
		var seen host.Window
		see := func(e host.Event) bool {
			if e.Window != nil {
				seen = *e.Window
			}
			return seen.UsedPercent == 57 && r.launch.Thread == ""
		}
		first := r.runUntil(see,
			scripted.Shell("true").WithWindow(56, soon).WithWindow(12, later),
			scripted.Shell("true").WithWindow(57, soon).WithWindow(12, later), scripted.Hang())
		r.expect("five hours", seen, host.Window{UsedPercent: 57, ResetAt: soon})

		r.launch.Thread, r.launch.Brief = first.Thread, "Go on."
		r.runUntil(see, scripted.Say("Done.").WithWindow(3, soon).WithWindow(14, later))
		r.expect("a week", seen, host.Window{UsedPercent: 14, ResetAt: later})
	})
}

func TestSubagentsAreCounted(t *testing.T) {
	eachVendor(t, func(r *rig) {
		spawn := scripted.Builtin("Task", map[string]string{"description": "help", "prompt": "Help.", "subagent_type": "general-purpose"})
		if r.name == "codex" {
			spawn = scripted.Builtin("collaboration.spawn_agent", map[string]string{"task_name": "help", "message": "Help.", "fork_turns": "none"})
		}
		// Stopping leaves the logs as the only source.
		both := func(e host.Event) bool {
			return e.Usage != nil && r.server.Requests() == 3 && *e.Usage.Tokens == r.server.Served() && e.Usage.Tokens.Input > 2000
		}
		r.expectClass(r.runUntil(both, spawn, scripted.Hang()), host.Stopped)
	})
}

func TestProbeNamesTheBillingRoute(t *testing.T) {
	eachVendor(t, func(r *rig) {
		key, paid := "CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_API_KEY"
		if r.name == "codex" {
			key, paid = "SCRIPTED_KEY", "CODEX_API_KEY"
		}
		info, err := hosts[r.name].Probe(r.Context(), r.launch.Env)
		if err != nil || !strings.Contains(info.Billing, key) || !strings.Contains(info.Sandbox, "own") || info.Windows != (r.name == "claude") {
			r.Errorf("%+v, %v", info, err)
		}
		if r.name == "codex" {
			r.sh(`cd ~/.codex; sed 's/^env_key.*/requires_openai_auth = true/' config.toml > new; mv new config.toml`)
			r.expectUnavailable(append(slices.Clip(r.launch.Env), key+"="), "codex login")
		}
		info, err = hosts[r.name].Probe(r.Context(), append(r.launch.Env, paid+"=dummy"))
		if err != nil || !strings.Contains(info.Billing, "paid by the token, because "+paid) || info.Windows {
			r.Errorf("%+v, %v", info, err)
		}
		r.expect("model requests", r.server.Requests(), 0)
	})
}

func TestTalkKnowsASpentSubscription(t *testing.T) {
	eachVendor(t, func(r *rig) {
		reset := time.Unix(time.Now().Add(3*time.Hour).Unix(), 0)
		result := r.talk("Hello.", host.Talk{}, never, note("hello"), scripted.UsageLimit(reset))
		r.expectClass(result, host.UsageLimit)
		r.expect("reset and answer", []any{result.Failure.ResetAt.Unix(), result.Message}, []any{reset.Unix(), ""})
	})
}
