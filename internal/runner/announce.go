package runner

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"yomp/internal/git"
	"yomp/internal/host"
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
	host     host.Info
	tip      git.Commit
	base     string
	setup    string
	inferred string // the project's test command, if the Goal has no check
	check    *model.CheckResult
	pins     []string
}

// announce says what the run will use, before it spends anything.
func (r *runner) announce(p plan) error {
	row := func(label, text string) {
		if text != "" {
			r.Display.Line(fmt.Sprintf("%-8s %s", label, text))
		}
	}
	row("Goal", fmt.Sprintf("%s, on branch %s at %.8s", p.goal.ID, p.goal.Branch, p.tip.ID))
	if r.settings.Model != "" {
		p.host.Program += ", model " + r.settings.Model
	}
	row("Host", p.host.Program)
	if row("Billing", p.host.Billing); !p.host.Priced {
		row("", "this host reports no dollars, so the cost stays unknown")
	}
	row("Sandbox", p.host.Sandbox)
	row("Set-up", p.setup)
	row("Check", describeCheck(p))
	if r.folder != "." && p.check != nil {
		row("", "checks run at the root of the repository, not in "+r.folder)
	}
	row("Pinned", model.List(p.pins, 20))
	var limits []string
	for _, meter := range p.meters {
		limits = append(limits, meter.String())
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
	case p.check.Passed():
		state += ", so " + unproven
	}
	return fmt.Sprintf("%s (%s)", p.check.Command, state)
}

func (r *runner) announceWait(decision rule.Decision) error {
	if decision.Action != rule.Ask {
		r.Display.Line("Waiting, at no cost. " + decision.Reason)
		return nil
	}
	return r.read(r.by, func(b *kernel.Board) error {
		r.Display.Line("Waiting for you, at no cost.")
		for _, gate := range b.Status().Gates {
			r.Display.Line(fmt.Sprintf("  Gate %s: %s", gate.ID, gate.Question))
			for line := range strings.Lines(model.Shorten(gate.Detail, 3000)) {
				r.Display.Line("    " + strings.TrimRight(line, "\n"))
			}
			r.Display.Line("  Answer with " + gate.Answers() + ", and --note if you like.")
		}
		return nil
	})
}

// sayOutcome reports how a Turn ended, and what it cost.
func (t *turn) sayOutcome(ended *model.Turn, todo *model.Todo) {
	outcome := string(ended.Outcome)
	switch {
	case ended.Outcome == model.Cancelled:
		return
	case todo.Commit != "":
		outcome = fmt.Sprintf("landed %.8s, %s", todo.Commit, todo.Proof)
	case ended.Outcome == model.Submitted && todo.Status == model.Waiting:
		outcome = "needs a review"
	case ended.Report.Verdict != "":
		outcome, ended.Reason = string(ended.Report.Verdict)+"ed", model.Clip(ended.Report.Note, 200)
	}
	if ended.Free && todo.Status == model.Done {
		ended.Reason = ""
	}
	var cost []string
	if !ended.Free {
		cost = append([]string{ended.EndedAt.Sub(ended.StartedAt).Round().String()}, ended.Usage.Amounts()...)
		outcome += " (" + strings.Join(cost, ", ") + ")"
	}
	t.Display.Line(strings.TrimRight("  "+outcome+". "+ended.Reason, " "))
	if ended.Check.Failed() {
		lines := strings.Split(ended.Check.Output, "\n")
		for _, line := range lines[max(len(lines)-6, 0):] {
			if line != "" {
				t.Display.Line("  | " + model.Shorten(line, 160))
			}
		}
	}
}

func (t *turn) sayStart() {
	label := fmt.Sprintf("Turn %d", t.terms.Goal.Spent.Turns+t.terms.Goal.Todos.Running)
	if t.Free {
		label = "Landing"
	}
	t.Display.Line(label + ": " + model.Clip(cmp.Or(t.terms.Todo.Title, t.TodoID), 100))
}
