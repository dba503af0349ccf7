package dashboard

import (
	"cmp"
	"fmt"
	"slices"

	"yomp/internal/measure"
	"yomp/internal/model"
)

// bestChart is the best so far, attempt by attempt, in a square of 100. It keeps to the
// latest series, since numbers from before its baseline were taken under other conditions.
type bestChart struct {
	*measure.List
	Line        string
	Dots        []dot
	Top, Bottom string
	TargetY     *float64
	Earlier     bool // there is an earlier series
}

type dot struct {
	measure.Point
	X, Y float64
}

// newBestChart is nil unless the Goal has been measured.
func newBestChart(list *measure.List) *bestChart {
	if list.Best == nil {
		return nil
	}
	c, points := &bestChart{List: list}, list.Points
	for i, p := range list.Points {
		if p.Status == model.StandsBaseline {
			c.Earlier, points = i > 0, list.Points[i:]
		}
	}
	points = slices.DeleteFunc(slices.Clone(points), func(p measure.Point) bool { return p.Value == nil })
	best, target := *list.Best.Value, list.Metric.Target
	low, high := min(best, *cmp.Or(target, &best)), max(best, *cmp.Or(target, &best))
	for _, p := range points {
		low, high = min(low, *p.Value), max(high, *p.Value)
	}
	y := func(value float64) float64 {
		if high == low {
			return 50
		}
		return 100 * (high - value) / (high - low)
	}
	for i, p := range points {
		d := dot{p, 100 * float64(i) / float64(max(len(points)-1, 1)), y(*p.Value)}
		switch c.Dots = append(c.Dots, d); {
		case p.Status == model.StandsRejected:
		case c.Line == "":
			c.Line = fmt.Sprintf("M%.2f %.2f", d.X, d.Y)
		default:
			c.Line += fmt.Sprintf("H%.2fV%.2f", d.X, d.Y)
		}
	}
	if c.Line == "" { // the best is from before these
		c.Line = fmt.Sprintf("M0 %.2f", y(best))
	}
	if c.Line, c.Top, c.Bottom = c.Line+"H100", list.Best.Amount(high), list.Best.Amount(low); target != nil {
		c.TargetY = new(y(*target))
	}
	return c
}

// quantity spells a number in a measurement's unit.
func quantity(of measure.Point, value float64) string { return of.Amount(value) }
