package measure

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"yomp/internal/explore"
	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/op"
	"yomp/internal/rule"
	"yomp/internal/store"
)

// Point is a Measurement in a Goal's history.
type Point struct {
	Seq int64      `json:"seq"`
	At  model.Time `json:"at"`
	model.Measurement
	Tried    string             `json:"tried,omitempty"`  // the agent's own account
	Reason   string             `json:"reason,omitempty"` // yomp's
	Failure  *model.CheckResult `json:"failure,omitempty"`
	TurnID   string             `json:"turn_id,omitempty"`
	TodoID   string             `json:"todo_id,omitempty"`
	RecordID string             `json:"record_id,omitempty"`
}

type row struct {
	GoalID string         `db:"goal_id"`
	Seq    int64          `db:"seq"`
	Status model.Standing `db:"status"`
	Point  Point          `db:"point"`
}

var rows = store.Table[row]{Name: "measurements"}

// Begin records a baseline.
func Begin(tx *store.Tx, b *kernel.Board, baseline *model.Measurement) {
	add(tx, b, Point{Measurement: *baseline})
}

// Inherit starts a fork's series with the best that it was given as its baseline.
func Inherit(tx *store.Tx, b *kernel.Board) {
	m := b.Goal.Metric
	if m == nil || m.Best == nil {
		return
	}
	baseline := *m.Best
	baseline.Status, baseline.Against = model.StandsBaseline, nil
	Begin(tx, b, &baseline)
}

// Settle is Board.Settle, which for an attempt also records its Point and its finding.
func Settle(tx *store.Tx, b *kernel.Board, s kernel.Settlement) {
	if m := s.Measurement; m != nil {
		todo := b.Todo(b.Turn.TodoID)
		p := Point{Measurement: *m, Tried: model.Clip(s.Report.Note, 1000), Reason: s.Reason, Failure: s.Failure, TodoID: todo.ID}
		// The Turn that settles may be a later one, which launched nothing.
		p.TurnID = store.Value[string](tx, `SELECT turn_id FROM turns WHERE todo_id = $1 AND free = 0 ORDER BY seq DESC LIMIT 1`, todo.ID)
		if s.Landed != "" {
			p.Reason = rule.Comparison(m)
		} else if todo.Attempt.Objection != "" {
			p.Reason += " " + model.Clip(todo.Attempt.Objection, 1000)
		}
		r := p.finding(todo)
		if from := model.Known(best(tx, b.Goal.ID)).Point.RecordID; from != "" {
			r.Links = []explore.Link{{Relation: explore.DependsOn, To: from}}
		}
		explore.Write(tx, b, r)
		p.RecordID = r.ID
		add(tx, b, p)
	}
	b.Settle(s)
}

func (p Point) finding(todo *model.Todo) *explore.Record {
	r := &explore.Record{
		Kind: explore.Finding, Status: explore.Confirmed, Measured: true, Commit: p.Commit, Title: model.Clip(p.Reason, 200),
		Body: "Todo: " + model.Clip(todo.Title, 200), Evidence: []string{"git show " + p.Commit, "Turn " + p.TurnID},
	}
	if p.Status == model.StandsRejected {
		r.Status = explore.Refuted
	}
	if p.Tried != "" {
		r.Title, r.Body = "“"+model.Clip(p.Tried, 60)+"” "+r.Title, "The agent said: "+p.Tried+"\n"+r.Body
	}
	if p.Value != nil {
		r.Evidence = append(r.Evidence, fmt.Sprintf("%s gave %s on %s", model.Clip(p.Conditions.Command, 300), strings.Trim(fmt.Sprint(p.Samples), "[]"), p.Conditions.Machine))
	}
	return r
}

func add(tx *store.Tx, b *kernel.Board, p Point) {
	b.RecordMeasurement(&p.Measurement)
	b.Tell("measure."+string(p.Status), p.Commit, p.String())
	p.Seq, p.At = b.Goal.Seq, tx.Now
	rows.Insert(tx, &row{b.Goal.ID, p.Seq, p.Status, p})
}

// Latest lists a Goal's last Points before a seq, oldest first. Zero is the end.
func Latest(tx *store.Tx, goalID string, before int64, limit int) []Point {
	points := []Point{}
	for _, r := range slices.Backward(rows.All(tx, `WHERE goal_id = $1 AND seq < $2 ORDER BY seq DESC LIMIT $3`, goalID, cmp.Or(before, math.MaxInt64), limit)) {
		points = append(points, r.Point)
	}
	return points
}

// List is the result of `measure list`.
type List struct {
	Metric *model.Metric `json:"metric"` // null if the Goal is not measured
	Best   *Point        `json:"best"`
	Points []Point       `json:"points"`
	Before int64         `json:"before,omitempty"` // give this for the earlier ones
}

type listInput struct {
	Before int64  `json:"before" help:"the last page's before"`
	Limit  *int64 `json:"limit" help:"most to show (default 200)"`
}

// Ops are the operations on measurements.
func Ops() []op.Op {
	return []op.Op{op.Read(op.Spec{
		Name: "measure list", Summary: "Show a measured Goal's best so far, and every attempt",
		Help:    "It gives the latest measurements, oldest first. Each baseline starts a series, and only numbers within one can be compared.",
		Example: "yomp measure list\nyomp measure list --format json",
	}, list)}
}

func list(tx *store.Tx, by model.Actor, in listInput) (List, error) {
	b, err := kernel.Attend(tx, by)
	if err != nil {
		return List{}, err
	}
	limit := op.Size(in.Limit, 200)
	l := List{Metric: b.Goal.Metric, Points: Latest(tx, b.Goal.ID, in.Before, limit+1)}
	if len(l.Points) > limit {
		l.Before, l.Points = l.Points[0].Seq+1, l.Points[1:]
	}
	if r := best(tx, b.Goal.ID); r != nil && model.Known(l.Metric).Best != nil {
		l.Best = &r.Point
	}
	return l, nil
}

// best is the row that attempts now start from, or nil.
func best(tx *store.Tx, goalID string) *row {
	return rows.First(tx, `WHERE goal_id = $1 AND status <> 'rejected' ORDER BY seq DESC`, goalID)
}
