package dashboard

import (
	"fmt"
	"slices"
	"strings"

	"yomp/internal/kernel"
	"yomp/internal/model"
)

// chart is one unit's running total under its limit, in a square of 100.
type chart struct {
	Figure
	Line     string // empty if there is nothing to draw
	Top      float64
	Limit    *float64
	LimitY   float64
	From, To model.Time
}

func figureOf(spent model.Spend, unit model.Unit) Figure {
	all := figures(spent)
	return all[max(slices.IndexFunc(all, func(f Figure) bool { return f.Unit == unit }), 0)]
}

// newChart draws the unit that was asked for, or else the most telling one that is known.
func newChart(unit model.Unit, spent model.Spend, limits []limit, points []kernel.Point) chart {
	totals := slices.DeleteFunc(slices.Clone(limits), func(l limit) bool { return l.Daily })
	if unit == "" && len(totals) > 0 {
		unit = slices.MaxFunc(totals, func(a, b limit) int { return int(1000 * (a.Used/max(a.Limit, 1e-9) - b.Used/max(b.Limit, 1e-9))) }).Unit
	} else if unit == "" && spent.Tokens != nil {
		unit = model.UnitTokens
	}
	c := chart{Figure: figureOf(spent, unit)}
	if c.Value == nil || len(points) == 0 {
		return c
	}
	c.Top, c.From, c.To = *c.Value, points[0].At, points[len(points)-1].At
	for _, l := range totals {
		if l.Unit == c.Unit {
			c.Limit, c.Top = &l.Limit, max(c.Top, l.Limit)
		}
	}
	y := func(value float64) float64 { return 100 - 100*value/max(c.Top, 1e-9) }
	var line strings.Builder
	for i, point := range points {
		total := figureOf(model.Spend{Turns: point.Turns, Tokens: point.Tokens, USD: point.USD, Time: point.Time}, c.Unit)
		fmt.Fprintf(&line, "%.2f,%.2f ", 100*float64(i)/float64(max(len(points)-1, 1)), y(model.Known(total.Value)))
	}
	c.Line, c.LimitY = line.String(), y(model.Known(c.Limit))
	return c
}

// timeline lays Turns out over time, a lane for each Agent.
type timeline struct {
	Lanes    []lane
	From, To model.Time
}

type lane struct {
	AgentID string
	Bars    []bar
}

// bar is a Turn's stretch of its lane, in percent.
type bar struct {
	*model.Turn
	Start, Size float64
}

func newTimeline(turns []*model.Turn) (t timeline) {
	for _, turn := range turns {
		t.From, t.To = model.Earliest(t.From, turn.StartedAt), max(t.To, endOf(turn))
	}
	percent := func(d model.Duration) float64 { return 99.4 * float64(d) / float64(max(t.To.Sub(t.From), 1)) }
	for _, turn := range turns {
		i := slices.IndexFunc(t.Lanes, func(l lane) bool { return l.AgentID == turn.AgentID })
		if i < 0 {
			i, t.Lanes = len(t.Lanes), append(t.Lanes, lane{AgentID: turn.AgentID})
		}
		t.Lanes[i].Bars = append(t.Lanes[i].Bars, bar{turn, percent(turn.StartedAt.Sub(t.From)), max(percent(endOf(turn).Sub(turn.StartedAt)), 0.6)})
	}
	return t
}
