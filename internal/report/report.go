// Package report gives the owner a true account of a span of time, from the store alone,
// and sees each of a schedule's periods through to its destination.
package report

import (
	"fmt"
	"slices"

	"yomp/internal/effect"
	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/rule"
	"yomp/internal/store"
)

// How much a Report lists. Its counts are of everything.
const (
	mostLanded = 2000
	mostFailed = 200
	mostNext   = 8
)

// Report covers the time from Since until just before Until. What needs the owner and what is next are as they stood when it was built.
type Report struct {
	GoalID    string           `json:"goal_id"`
	Objective string           `json:"objective"`
	Status    model.GoalStatus `json:"status"`
	PeriodID  string           `json:"period_id,omitempty"`
	Since     model.Time       `json:"since"`
	Until     model.Time       `json:"until"`
	Zone      string           `json:"timezone"`
	Narrative *Narrative       `json:"narrative,omitempty"`
	Accepted  Accepted         `json:"accepted"`
	Landed    []Landed         `json:"landed"` // latest first
	Failures  int64            `json:"failures"`
	Failed    []Failed         `json:"failed"` // latest first
	Spent     model.Spend      `json:"spent"`
	PerTodo   *Cost            `json:"per_accepted_todo"` // nil if none was accepted
	Needs     []Need           `json:"needs_owner"`
	Remaining int64            `json:"remaining"`
	Outlook   string           `json:"outlook"` // why nothing can start, if so
	Next      []*model.Todo    `json:"next"`
}

// Narrative is a model's words. That its citations exist does not make it true.
type Narrative struct {
	Text    string `json:"text"`
	AgentID string `json:"agent_id"`
	TurnID  string `json:"turn_id"`
}

// Accepted counts finished work by its proof.
type Accepted struct {
	Total    int64 `json:"total"`
	Checked  int64 `json:"checked"`
	Measured int64 `json:"measured"`
	Reviewed int64 `json:"reviewed"`
	Claimed  int64 `json:"claimed"`
}

// Cost is all of a span's spend, shared among the Todos that were accepted in it. Nil is unknown.
type Cost struct {
	Turns  float64  `json:"turns"`
	Tokens *int64   `json:"tokens"`
	USD    *float64 `json:"usd"`
}

func share(spent model.Spend, todos int64) *Cost {
	if todos == 0 {
		return nil
	}
	cost := &Cost{Turns: float64(spent.Turns) / float64(todos)}
	if spent.Tokens != nil {
		cost.Tokens = new(*spent.Tokens / todos)
	}
	if spent.USD != nil {
		cost.USD = new(model.AddUSD(*spent.USD/float64(todos), 0))
	}
	return cost
}

// Landed is one accepted Todo.
type Landed struct {
	TodoID string      `json:"todo_id"`
	Title  string      `json:"title"`
	Proof  model.Proof `json:"proof"`
	Check  string      `json:"check,omitempty"`
	Commit string      `json:"commit,omitempty"`
	At     model.Time  `json:"at"`
}

// Failed is one Turn that was a setback.
type Failed struct {
	TurnID     string           `json:"turn_id"`
	TodoID     string           `json:"todo_id"`
	Title      string           `json:"title"`
	Outcome    model.Outcome    `json:"outcome"`
	Reason     string           `json:"reason"`
	TodoStatus model.TodoStatus `json:"todo_status"` // since
	At         model.Time       `json:"at"`
}

// Need is something that only the owner can settle.
type Need struct {
	GateID   string `json:"gate_id,omitempty"`
	PeriodID string `json:"period_id,omitempty"`
	Text     string `json:"text"`
	Command  string `json:"command,omitempty"`
}

// build reads from indexes and running totals, so its cost grows with the span and not with history.
func build(tx *store.Tx, b *kernel.Board, since, until model.Time, zone string) *Report {
	goal, status := b.Goal, b.Status()
	r := &Report{
		GoalID: goal.ID, Objective: goal.Objective, Status: goal.Status, Since: since, Until: until, Zone: zone,
		Spent: b.SpentBetween(since, until), Remaining: goal.Unfinished(), Landed: []Landed{}, Failed: []Failed{}, Next: []*model.Todo{},
	}
	r.readLanded(tx)
	r.readFailed(tx)
	r.PerTodo, r.Needs = share(r.Spent, r.Accepted.Total), needs(tx, b, status)
	if status.Action != rule.Work && status.Action != rule.Replan && status.Action != rule.Ask && goal.Status == model.GoalActive {
		r.Outlook = status.Reason
	}
	for _, todo := range slices.Concat(status.Running, b.List(model.Open, 2*mostNext), b.List(model.Waiting, 2*mostNext)) {
		if !todo.Kind.Aside() && len(r.Next) < mostNext {
			todo.Title = model.Clip(todo.Title, longestLine)
			r.Next = append(r.Next, todo.Head())
		}
	}
	return r
}

const longestLine = 300

func (r *Report) readLanded(tx *store.Tx) {
	const within = ` FROM todos WHERE goal_id = $1 AND status = 'done' AND kind = 'work' AND finished_at >= $2 AND finished_at < $3`
	a := &r.Accepted
	tx.Each(`SELECT count(*), count(*) FILTER (WHERE proof = 'checked'), count(*) FILTER (WHERE proof = 'measured'), count(*) FILTER (WHERE proof = 'reviewed')`+within,
		[]any{r.GoalID, r.Since, r.Until}, []any{&a.Total, &a.Checked, &a.Measured, &a.Reviewed}, func() { a.Claimed = a.Total - a.Checked - a.Measured - a.Reviewed })
	var l Landed
	tx.Each(`SELECT todo_id, title, proof, check_command, landed_commit, finished_at`+within+` ORDER BY finished_at DESC LIMIT $4`,
		[]any{r.GoalID, r.Since, r.Until, mostLanded}, []any{&l.TodoID, &l.Title, &l.Proof, &l.Check, &l.Commit, &l.At}, func() {
			l.Title, l.Check = model.Clip(l.Title, longestLine), model.Clip(l.Check, longestLine)
			r.Landed = append(r.Landed, l)
		})
}

func (r *Report) readFailed(tx *store.Tx) {
	const within = ` WHERE turns.goal_id = $1 AND setback = 1 AND ended_at >= $2 AND ended_at < $3`
	r.Failures = store.Value[int64](tx, `SELECT count(*) FROM turns`+within, r.GoalID, r.Since, r.Until)
	var f Failed
	tx.Each(`SELECT turns.turn_id, todos.todo_id, title, outcome, reason, status, ended_at FROM turns JOIN todos ON todos.todo_id = turns.todo_id`+within+` ORDER BY ended_at DESC LIMIT $4`,
		[]any{r.GoalID, r.Since, r.Until, mostFailed}, []any{&f.TurnID, &f.TodoID, &f.Title, &f.Outcome, &f.Reason, &f.TodoStatus, &f.At}, func() {
			f.Title, f.Reason = model.Clip(f.Title, longestLine), model.Clip(f.Reason, longestLine)
			r.Failed = append(r.Failed, f)
		})
}

func needs(tx *store.Tx, b *kernel.Board, status kernel.Status) []Need {
	goal, list := b.Goal, []Need{}
	add := func(text, command string) {
		list = append(list, Need{Text: text, Command: fmt.Sprintf("yomp %s --goal-id %s", command, goal.ID)})
	}
	for _, gate := range status.Gates {
		list = append(list, Need{GateID: gate.ID, Text: model.Clip(gate.Question, 1000), Command: "yomp gate approve " + gate.ID})
	}
	if status.GatesOmitted > 0 {
		add(fmt.Sprintf("%d more Gates are open.", status.GatesOmitted), "gate list")
	}
	if meter, reached := rule.Reached(b.Meters()); goal.Status == model.GoalStopped {
		add("The Goal is stopped: "+goal.Reason, "goal resume")
	} else if reached && !meter.Daily && goal.Status == model.GoalActive {
		add(fmt.Sprintf("The limit of %s is reached.", meter), "quota status")
	}
	if goal.Trouble != "" {
		add("The last run could not go on: "+model.Clip(goal.Trouble, longestLine), "status")
	}
	if slices.ContainsFunc(effect.Unsettled(tx, goal.ID, ""), func(e *effect.Effect) bool { return e.Kind != effect.Launch && e.Kind != effect.Send }) {
		add("A landing or a notice is of unknown outcome.", "effect list")
	}
	for _, p := range Unfinished(tx, goal.ID) {
		if p.describe(tx, b); p.NeedsOwner {
			add(fmt.Sprintf("Report %s has not gone out. %s", p.ID, p.Reason), "report list")
			list[len(list)-1].PeriodID = p.ID
		}
	}
	for _, trouble := range store.Values[string](tx, `SELECT name || ' adds nothing. ' || trouble FROM schedules WHERE goal_id = $1 AND trouble <> '' AND paused = 0 ORDER BY name`, goal.ID) {
		add("Schedule "+trouble, "schedule list")
	}
	return list
}
