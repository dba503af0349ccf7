package host_test

import (
	"strings"
	"testing"
	"time"

	"yomp/internal/host"
	"yomp/internal/testkit/scripted"
)

func TestClaudeStopsAtItsBudget(t *testing.T) {
	t.Parallel()
	r := newRig(t, "claude")
	r.launch.MaxUSD = 0.000001
	result := r.run(scripted.Shell("true"), scripted.Shell("true"))
	r.expectClass(result, host.Stopped)
	r.expect("message and requests", []any{strings.Contains(result.Failure.Message, "$0.000001"), len(r.asked)}, []any{true, 1})

	// What the thread cost before does not count against a later launch.
	r.launch.Thread, r.launch.Brief, r.launch.MaxUSD = result.Thread, "Go on.", 1.5**result.Usage.USD
	r.expect("within the budget", r.run().Failure, (*host.Failure)(nil))
}

func TestWindows(t *testing.T) {
	eachHost(t, func(r *rig) {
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

func TestCutStream(t *testing.T) {
	eachHost(t, func(r *rig) {
		if r.name == "codex" { // which by default retries five times
			r.sh(`cd ~/.codex; sed 's/^stream_max_retries.*/stream_max_retries = 1/' config.toml > new; mv new config.toml`)
		}
		r.expectClass(r.run(scripted.Shell("true"), scripted.Cut()), host.Overloaded)
		r.expectClass(r.run(scripted.Fail(400)), host.Crashed)
	})
}
