package kernel

import (
	"cmp"
	"maps"

	"yomp/internal/model"
	"yomp/internal/store"
)

// Quota is the result of `quota status`.
type Quota struct {
	Spent  model.Spend                `json:"spent"`
	Today  model.Spend                `json:"last_24h"`
	Limits []Allowance                `json:"limits"`
	Hosts  map[string]model.HostState `json:"resting_hosts,omitempty"`
}

// Allowance is one limit. Live Turns count as used, and time is in seconds.
type Allowance struct {
	Name  string      `json:"name"`
	Limit float64     `json:"limit"`
	Used  float64     `json:"used"`
	Left  float64     `json:"left"`
	Meter model.Meter `json:"-"`
}

func (b *Board) quota(struct{}) (Quota, error) {
	q := Quota{Spent: b.Goal.Spend(), Today: b.SpentSince(b.tx.Now.Add(-model.Day)), Limits: []Allowance{}, Hosts: maps.Clone(b.Goal.Hosts)}
	for _, meter := range b.Meters() {
		limit, used := meter.Limit, meter.Used
		if meter.Unit == model.UnitTime {
			limit, used = limit/float64(model.Second), used/float64(model.Second)
		}
		q.Limits = append(q.Limits, Allowance{meter.Flag(), limit, used, max(model.AddUSD(limit, -used), 0), meter})
	}
	maps.DeleteFunc(q.Hosts, func(_ string, state model.HostState) bool { return state.Until <= b.tx.Now })
	return q, nil
}

// SpentSince is what a Goal has spent after a time.
func (b *Board) SpentSince(since model.Time) model.Spend {
	return b.known(b.since(since, b.Goal.Spent.Tally())).Shown(b.Goal.Todos.Running > 0)
}

// SpentBetween is what a Goal spent from one time until just before another.
func (b *Board) SpentBetween(from, until model.Time) model.Spend {
	return b.known(b.since(from-1, b.totalAt(until-1))).Shown(false)
}

// known leaves out the tokens or dollars that no Turn in a part of the spend has reported.
func (b *Board) known(added model.Tally) model.Spend {
	spent, part := b.Goal.Spent, model.Spend{Turns: added.Turns, Time: added.Time, Unmeasured: added.Unmeasured}
	if added.Tokens > 0 || spent.Tokens != nil && added.Unmeasured == 0 {
		part.Tokens = &added.Tokens
	}
	if added.USD > 0 || spent.USD != nil && added.Unmeasured == 0 && (added.Tokens == 0 || *spent.USD == 0) {
		part.USD = &added.USD
	}
	return part
}

// Curve is the result of `quota history`.
type Curve struct {
	Points []Point `json:"points"`
}

// Point is all that a Goal had spent by a time.
type Point struct {
	At     model.Time     `json:"at"`
	Turns  int64          `json:"turns"`
	Tokens *int64         `json:"tokens"`
	USD    *float64       `json:"usd"`
	Time   model.Duration `json:"time"`
}

// curve samples the running totals evenly, from the first Turn's start to the latest spend.
func (b *Board) curve(in page) (Curve, error) {
	first := store.Value[model.Time](b.tx, `SELECT started_at FROM turns WHERE goal_id = $1 ORDER BY seq LIMIT 1`, b.Goal.ID) - 1
	last := store.Value[model.Time](b.tx, `SELECT at FROM spend WHERE goal_id = $1 ORDER BY at DESC LIMIT 1`, b.Goal.ID)
	curve, count := Curve{[]Point{}}, min(in.size(), 1000)
	for i := 0; i < count && last != 0; i++ {
		at := last - (last-first)*model.Time(count-1-i)/model.Time(cmp.Or(count-1, 1))
		total := b.totalAt(at)
		point := Point{At: at, Turns: total.Turns, Time: total.Time}
		if b.Goal.Spent.Tokens != nil {
			point.Tokens = &total.Tokens
		}
		if b.Goal.Spent.USD != nil {
			point.USD = &total.USD
		}
		curve.Points = append(curve.Points, point)
	}
	return curve, nil
}
