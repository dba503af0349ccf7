package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/rule"
)

func (p *page) status(s *kernel.Status) {
	p.row("Goal", s.Goal.ID+" ("+string(s.Goal.Status)+")\n"+model.Clip(s.Goal.Objective, 200))
	var counts []string
	for _, status := range []model.TodoStatus{model.Done, model.Running, model.Open, model.Waiting, model.Superseded} {
		if n := *s.Todos.Of(status); n > 0 {
			counts = append(counts, fmt.Sprint(n, " ", status))
		}
	}
	p.row("Todos", cmp.Or(joined(counts...), "none"))
	for _, todo := range s.Finished {
		if todo.Commit != "" {
			p.row("Landed", fmt.Sprintf("%.8s %s (%s)", todo.Commit, model.Clip(todo.Title, 80), todo.Proof))
		} else {
			p.row("Done", fmt.Sprintf("%s (%s)", model.Clip(todo.Title, 80), todo.Proof))
		}
	}
	for _, todo := range s.Running {
		p.row("Running", todo.ID+" "+model.Clip(todo.Title, 80))
	}
	p.metric(s.Goal.Metric, s.Goal.Reason)
	p.row("Spent", s.Spent.String())
	for _, gate := range s.Gates {
		brief := *gate
		if short := model.Shorten(gate.Detail, 1500); short != gate.Detail {
			brief.Detail = short + "\nRead all of it with `yomp gate list --gate-id " + gate.ID + "`."
		}
		p.gate(&brief)
	}
	if s.GatesOmitted > 0 {
		p.row("Gates", fmt.Sprint(s.GatesOmitted, " more are open"))
	}
	if s.Goal.Status != model.GoalDone && (s.Action != rule.Ask || len(s.Gates) == 0) {
		p.row("Next", s.Reason)
	}
	if s.Goal.Status == model.GoalActive && s.Goal.Served {
		p.row("Trouble", s.Goal.Trouble)
	}
	if s.WakeAt != 0 {
		p.row("Wake at", s.WakeAt.String())
	}
}

func (p *page) quota(q *kernel.Quota) {
	p.row("Spent", q.Spent.String())
	p.row("Last 24h", q.Today.String())
	for _, limit := range q.Limits {
		m := limit.Meter
		left := fmt.Sprintf("%s of %s", m.Unit.Amount(max(m.Limit-m.Used, 0)), m)
		if q.Spent.Unmeasured > 0 && (m.Unit == model.UnitTokens || m.Unit == model.UnitUSD) {
			left += ", less what " + model.Plural(q.Spent.Unmeasured, "Turn") + " did not report"
		}
		p.row("Left", left)
	}
	for _, name := range slices.Sorted(maps.Keys(q.Hosts)) {
		p.row("Resting", fmt.Sprintf("%s, until %s. %s", name, q.Hosts[name].Until, q.Hosts[name].Reason))
	}
}

func (p *page) monitors(monitors []*model.Probe) {
	for _, m := range monitors {
		p.row("Monitor", m.TodoID+" "+model.Clip(m.Title, 100))
		p.row("Probe", m.Command)
		p.row("Polls", fmt.Sprintf("%d so far, every %s until %s", m.Polls, m.Every, m.ExpiresAt))
		p.row("Output", m.Output)
	}
	if len(monitors) == 0 {
		p.line("There are no monitors.")
	}
}

func (p *page) history(h *kernel.History) {
	if h.More {
		p.line("(There are earlier Turns; raise --limit to see them.)")
	}
	for _, turn := range h.Turns {
		facts := []string{cmp.Or(string(turn.Outcome), "running"), string(turn.Proof), turn.AgentID}
		p.line("%s  %s  %s  (%s)", turn.StartedAt, turn.ID, model.Clip(turn.Title, 60), joined(append(facts, turn.Usage.Amounts()...)...))
		if turn.Reason != "" {
			p.line("    %s", model.Clip(turn.Reason, 200))
		}
		if turn.Report.Note != "" {
			p.line("    The agent said: %s", model.Clip(turn.Report.Note, 200))
		}
	}
	if len(h.Turns) == 0 {
		p.line("There are no Turns yet.")
	}
	for _, event := range h.Events {
		p.line("%s  %-16s %s by %s  %s", event.At, event.Kind, event.Subject, event.Actor, event.Detail)
	}
}
