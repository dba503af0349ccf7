package cli

import (
	"cmp"
	"fmt"

	"yomp/internal/measure"
	"yomp/internal/model"
)

// metric shows how a measured Goal stands. It takes nil, and leaves out an ending that is shown as the reason for a stop.
func (p *page) metric(m *model.Metric, stopped string) {
	if m == nil {
		return
	}
	p.row("Measure", fmt.Sprintf("%s  (%s)", m.Command, m.Aim()))
	switch best := m.Best; {
	case best == nil:
		p.row("Best", "not measured yet")
	case best.Status == model.StandsBaseline:
		p.row("Best", fmt.Sprintf("%s at %.8s, the baseline", best, best.Commit))
	default:
		p.row("Best", fmt.Sprintf("%s at %.8s, from %s", best, best.Commit, best.Amount(*m.Start)))
	}
	if m.Ending == "" && m.Misses > 0 {
		p.row("Misses", fmt.Sprintf("%d in a row, and %d end the search", m.Misses, m.Patience))
	}
	if m.Ending != stopped {
		p.row("Ended", m.Ending)
	}
}

func (p *page) measurements(l *measure.List) {
	if p.metric(l.Metric, ""); l.Metric == nil {
		p.line("The Goal is not measured. The owner makes it so with --measure.")
	}
	if l.Before != 0 {
		p.line("There are earlier ones: add --before %d.", l.Before)
	}
	for _, point := range l.Points {
		p.line("%s  %-8s  %.8s  %s", point.At, point.Status, point.Commit, model.Clip(cmp.Or(point.Reason, point.String()+" on "+point.Conditions.Machine), 200))
		if point.Tried != "" {
			p.line("    The agent said: %s", model.Clip(point.Tried, 200))
		}
	}
}
