package dashboard

import (
	"cmp"
	"net/url"
	"slices"

	"yomp/internal/fleet"
	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/report"
)

type goalOverview struct {
	Review   *review
	Runner   fleet.Runner
	Chart    chart
	Limits   []limit
	Timeline timeline
	Turns    []*model.Turn
	Graph    graph
	Monitors []*model.Probe
	Stuck    []*report.Period
}

// limit is how much of one limit is used.
type limit struct {
	model.Meter
	Spent Figure
}

func goalPage(v *visit) error {
	g := v.Goal
	page := goalOverview{Runner: g.Project.Runner(g.Goal.ID)}
	switch do := v.Form.Get("do"); do {
	case "stop", "resume":
		if one, _ := act[kernel.OneGoal](v, "goal "+do, url.Values{}); one != nil {
			return v.redirect(g.URL)
		}
	case "preview", "start":
		var started string
		_, by := v.scope()
		if page.Review, started = v.start(g.Project.Project, by, url.Values{}); started != "" {
			return v.redirect(started)
		}
	}
	quota, errQuota := read[kernel.Quota](v, "quota status")
	curve, errCurve := read[kernel.Curve](v, "quota history", "limit", "80")
	history, errHistory := read[kernel.History](v, "history", "limit", "30")
	links, errLinks := read[kernel.Graph](v, "todo graph", "limit", "30")
	monitors, errMonitors := read[kernel.MonitorList](v, "monitor list")
	periods, errPeriods := read[report.List](v, "report list", "limit", "0")
	if err := cmp.Or(errQuota, errCurve, errHistory, errLinks, errMonitors, errPeriods); err != nil {
		return err
	}
	page.Stuck = slices.DeleteFunc(periods.Periods, func(p *report.Period) bool { return !p.NeedsOwner })
	for _, allowance := range quota.Limits {
		spent := figureOf(quota.Spent, allowance.Meter.Unit)
		if spent.Value != nil {
			spent.Value = &allowance.Meter.Used
		}
		page.Limits = append(page.Limits, limit{allowance.Meter, spent})
	}
	g.markOrphans(history.Turns)
	page.Chart = newChart(model.Unit(v.Query("unit")), quota.Spent, page.Limits, curve.Points)
	page.Timeline, page.Graph, page.Monitors = newTimeline(history.Turns), g.layOut(links), monitors.Monitors
	slices.Reverse(history.Turns)
	page.Turns = history.Turns[:min(len(history.Turns), 6)]
	return v.draw("goal", g.Goal.ID, page)
}

// orphaned stands for the status of a Todo, and the outcome of a Turn, whose runner has died.
const orphaned = "orphaned"

func (g *goal) isOrphan(todoID string) bool {
	return slices.ContainsFunc(g.Orphaned, func(turn *model.Turn) bool { return turn.TodoID == todoID })
}

// markOrphans keeps Turns that nobody works on from being drawn as running.
func (g *goal) markOrphans(turns []*model.Turn) {
	for _, turn := range turns {
		if turn.Outcome == "" && g.isOrphan(turn.TodoID) {
			turn.Outcome = orphaned
		}
	}
}

func (g *goal) markOrphanTodos(todos ...*model.Todo) {
	for _, todo := range todos {
		if g.isOrphan(todo.ID) {
			todo.Status = orphaned
		}
	}
}

// Working counts the Turns that are at work.
func (g *goal) Working() int64 { return int64(len(g.Live)) }

// Startable reports whether Start would change anything.
func (g *goal) Startable() bool {
	return g.Goal.Status == model.GoalActive && !g.Attended && (!g.Goal.Served || g.Goal.Trouble != "")
}

// Total counts the Todos that are or were wanted.
func (g *goal) Total() int64 { return g.Todos.Done + g.Goal.Unfinished() }

// share is one stretch of a progress bar, in percent.
type share struct {
	Status      model.TodoStatus
	Count       int64
	Start, Size float64
}

// Shares divides the Goal's Todos by status.
func (g *goal) Shares() (shares []share) {
	counts, start := g.Todos, 0.0
	orphans := int64(len(g.Orphaned))
	counts.Running, counts.Open, counts.Waiting = counts.Running-orphans, counts.Open+orphans, counts.Waiting-g.Goal.Monitors
	for _, status := range []model.TodoStatus{model.Done, model.Running, model.Open, model.Waiting} {
		if n := *counts.Of(status); n > 0 {
			size := 100 * float64(n) / float64(g.Total())
			shares, start = append(shares, share{status, n, start, size}), start+size
		}
	}
	return shares
}
