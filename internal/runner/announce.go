package runner

import (
	"fmt"
	"runtime/debug"
	"slices"
	"strings"

	"yomp/internal/confine"
	"yomp/internal/git"
	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/rule"
	"yomp/internal/workspace"
)

// plan is what a run found out before its first launch.
type plan struct {
	goal     *model.Goal
	meters   []model.Meter
	notice   string
	hosts    []probed
	rerouted []string // the hosts whose billing route has changed
	tip      git.Commit
	base     string
	setup    string
	inferred string // the project's test command, if the Goal has no check
	check    *model.CheckResult
	pins     []string
	baseline *model.Measurement // if one was due
}

// announce says what the run will use, before it spends anything.
func (r *runner) announce(p plan) error {
	row := func(label, text string) {
		if text != "" {
			r.Display.Line(fmt.Sprintf("%-8s %s", label, text))
		}
	}
	row("Goal", fmt.Sprintf("%s, on branch %s at %.8s", p.goal.ID, p.goal.Branch, p.tip.ID))
	for _, h := range p.hosts {
		if name := model.Known(r.settings.Model); name != "" {
			h.Program += ", model " + name
		}
		row("Host", h.Program)
		if row("Billing", h.Billing); slices.Contains(p.rerouted, h.name) {
			row("", "this is not the route that the Goal last ran on")
		}
		if !h.Priced {
			row("", "this host reports no dollars, so the cost stays unknown")
		}
		row("Sandbox", h.Sandbox)
	}
	if len(r.workers) > 1 {
		row("Workers", fmt.Sprint(len(r.workers)))
	}
	row("Set-up", p.setup)
	row("Check", describeCheck(p))
	if mechanism := confine.Mechanism(); mechanism == "" {
		row("", "nothing here can confine checks and set-up")
	} else if p.check != nil || p.setup != "" {
		row("", "checks and set-up are confined by "+mechanism)
	}
	if r.folder != "." && p.check != nil {
		row("", "checks run at the root of the repository, not in "+r.folder)
	}
	if m := p.goal.Metric; m != nil {
		row("Measure", fmt.Sprintf("%s (%s)", m.Command, m.Aim()))
		if m.Best != nil {
			row("Best", m.Best.String())
		}
		row("", "the search ends after "+model.Plural(m.Patience, "attempt")+" in a row without a gain")
	}
	row("Pinned", model.List(p.pins, 20))
	var limits []string
	for _, meter := range p.meters {
		limits = append(limits, meter.String())
	}
	if reserve := *r.settings.Reserve; reserve > 0 {
		limits = append(limits, fmt.Sprintf("%d%% of each window left for you", reserve))
	}
	row("Limits", strings.Join(append(limits, r.settings.TurnTimeout.String()+" a Turn"), ", "))
	row("Note", p.notice)

	uncommitted, ignored, err := r.repo.Unshared()
	uncommitted, ignored = slices.DeleteFunc(uncommitted, workspace.IsLitter), slices.DeleteFunc(ignored, workspace.IsLitter)
	if len(uncommitted) > 0 {
		row("Unseen", "the agent will not see your uncommitted changes: "+model.List(uncommitted, 6))
	}
	if len(ignored) > 0 {
		row("Unseen", "the agent will not see ignored files: "+model.List(ignored, 6))
	}
	if ahead, _ := r.repo.Ahead("HEAD", p.tip.ID); ahead > 0 {
		row("Unseen", "the Goal's branch lacks "+model.Plural(ahead, "commit")+" of yours")
	}
	r.Display.Line("")
	return err
}

func describeCheck(p plan) string {
	unproven := "a review will judge the work"
	if !p.goal.Reviews {
		unproven = "with reviews off, work will land as claimed"
	}
	if p.check == nil {
		return "none; " + unproven
	}
	state := "fails now"
	if p.check.Passed() {
		state = "passes already"
	}
	switch {
	case p.goal.CheckBy == model.ByYomp:
		state = "inferred from the project; " + state + "; " + unproven
	case p.goal.CheckBy == model.ByAgent:
		state = "an agent's; " + state + "; " + unproven
	case p.goal.Metric != nil && p.check.Failed():
		state += ", so an attempt must both mend that and gain"
	case p.goal.Metric == nil && p.check.Passed():
		state += ", so " + unproven
	}
	return fmt.Sprintf("%s (%s)", p.check.Command, state)
}

// announceWait says why the run waits, once for each reason.
func (d *dispatcher) announceWait(decision rule.Decision, watching bool) error {
	if watching {
		decision.Reason = "The Goal is done, and its monitors are watched. A change reopens it."
	}
	if watching && d.scheduled.Load() {
		decision.Reason = "The Goal is done, and this run stays for its schedules."
	}
	// A probe's next time is not news.
	reason, _, _ := strings.Cut(decision.Reason, " due at ")
	if reason == d.said {
		return nil
	}
	// The wait may be long, so what the Turns needed goes back to the system.
	git.Forget()
	debug.FreeOSMemory()
	if d.said = reason; decision.Action != rule.Ask {
		if decision.Code == model.LimitReached && decision.WakeAt != 0 {
			decision.Reason += " Otherwise work goes on at " + decision.WakeAt.String() + "."
		}
		d.Display.Line("Waiting, at no cost. " + decision.Reason)
		return nil
	}
	return d.read(d.owner(), func(b *kernel.Board) error {
		d.Display.Line("Waiting for you, at no cost.")
		for _, gate := range b.Status().Gates {
			d.Display.Line(fmt.Sprintf("  Gate %s: %s", gate.ID, gate.Question))
			for line := range strings.Lines(model.Shorten(gate.Detail, 3000)) {
				d.Display.Line("    " + strings.TrimRight(line, "\n"))
			}
			d.Display.Line("  Answer with " + gate.Answers() + ", and --note if you like.")
		}
		return nil
	})
}
