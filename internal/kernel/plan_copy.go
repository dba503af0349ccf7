package kernel

import (
	"cmp"
	"fmt"
	"slices"

	"yomp/internal/model"
)

// Plan is what a Goal means to do and how far it has got, with no lease, grant, limit or spend.
type Plan struct {
	Goal   model.Goal
	Todos  []*model.Todo // in the order of the queue
	Links  []Link
	Gates  []*model.Gate
	Probes []*model.Probe // of --until, never of a monitor
}

// Link is a Todo's wait on another or on a Gate, ended or not.
type Link struct {
	TodoID  string         `json:"todo_id"`
	OnID    string         `json:"on_id"`
	Kind    model.WaitKind `json:"kind"`
	Pending bool           `json:"pending"`
}

// Plan copies the Goal, which must have no live Turn. It takes whole rows and clears
// what must not come alive elsewhere, so a new setting is copied without a word here.
func (b *Board) Plan() (*Plan, error) {
	var unmet model.Unmet
	for _, turn := range b.Live() {
		refusal := model.Errorf(model.Blocked, "Agent %s holds Turn %s, so the Goal has not settled.", turn.AgentID, turn.ID)
		if turn.Managed() {
			unmet.Add(refusal.Then("Wait for the run to end, or halt it with %s. If its runner has died, yomp run recovers the Turn.", b.Goal.Command("goal stop")))
		} else {
			unmet.Add(refusal.Then("Wait for it, or end it with `yomp done --turn-id %s --outcome progress`.", turn.ID))
		}
	}
	if len(unmet) > 0 {
		return nil, unmet.Err()
	}
	p := &Plan{Goal: *b.Goal, Probes: probes.All(b.tx, `WHERE goal_id = $1 AND monitor = 0 ORDER BY todo_id`, b.Goal.ID)}
	var link Link
	b.tx.Each(`SELECT waits.todo_id, on_id, waits.kind, pending FROM waits JOIN todos ON todos.todo_id = waits.todo_id
		WHERE goal_id = $1 AND waits.kind <> 'until' ORDER BY seq, on_id`, []any{b.Goal.ID},
		[]any{&link.TodoID, &link.OnID, &link.Kind, &link.Pending}, func() { p.Links = append(p.Links, link) })
	p.Todos = todos.All(b.tx, `WHERE goal_id = $1 ORDER BY rank, seq`, b.Goal.ID)
	p.Gates = gates.All(b.tx, `WHERE goal_id = $1 AND status <> 'withdrawn' ORDER BY seq`, b.Goal.ID)
	p.disarm()
	return p, nil
}

// disarm takes out all that belongs to the original alone. Doing it twice changes nothing more.
func (p *Plan) disarm() {
	g, fresh := &p.Goal, DefaultGoal()
	g.Limits, g.Limited, g.Spent, g.Streak, g.Hosts, g.Served, g.Trouble, g.Reason = fresh.Limits, "", fresh.Spent, fresh.Streak, nil, false, "", ""
	g.Todos, g.Monitors, g.Requests, g.Reports, g.Seq, g.Rev, g.PlanSeq = fresh.Todos, 0, fresh.Requests, fresh.Reports, 0, 0, 0
	g.Config.Notify, g.Config.AllowWrite, g.Config.Network = nil, nil, nil
	p.Probes = slices.DeleteFunc(p.Probes, func(probe *model.Probe) bool { return probe.Monitor })
	p.dropAsides()
	p.askAgain()
}

// dropAsides leaves out monitors, requests, reports, unfinished reviews and replans about any of them.
// Work that waited for one, unless that is a review, waits for the owner instead.
func (p *Plan) dropAsides() {
	gone := map[string]*model.Todo{}
	for _, todo := range p.Todos {
		if todo.Kind.Aside() || todo.Kind == model.Review && !todo.Finished() {
			gone[todo.ID] = todo
		}
	}
	for _, todo := range p.Todos {
		attempt := &todo.Attempt
		if gone[attempt.Subject] != nil {
			if attempt.Subject = ""; todo.Kind == model.Replan && !todo.Finished() {
				gone[todo.ID] = todo
			}
		}
		// An attached baseline is of the original's checkout.
		if todo.TurnID, todo.Shelf, attempt.Before, attempt.Asked = "", 0, nil, false; attempt.Submission != nil {
			attempt.Submission.Accepted = ""
		}
	}
	p.Todos = slices.DeleteFunc(p.Todos, func(todo *model.Todo) bool { return gone[todo.ID] != nil })
	p.Links = slices.DeleteFunc(p.Links, func(l Link) bool {
		return gone[l.TodoID] != nil || gone[l.OnID] != nil && (!l.Pending || l.Kind == model.WaitReview)
	})
	standIns := map[string]string{}
	for i, l := range p.Links {
		if awaited := gone[l.OnID]; awaited != nil {
			if standIns[l.OnID] == "" {
				standIns[l.OnID] = model.NewID()
				p.Gates = append(p.Gates, &model.Gate{ID: standIns[l.OnID], Status: model.GateOpen, Kind: model.AskQuestion, Scope: model.ScopeTodos,
					Question: fmt.Sprintf("The %s %q is not in this fork. May the work that waited for it go ahead?", awaited.Kind, model.Clip(awaited.Title, 80))})
			}
			p.Links[i] = Link{l.TodoID, standIns[l.OnID], model.WaitGate, true}
		}
	}
}

// askAgain reopens each question whose approval still covers unfinished work, and drops all
// other approvals. yomp asks its own again when they are needed. Rejections stand.
func (p *Plan) askAgain() {
	unfinished, covering := map[string]bool{}, map[string]bool{}
	for _, todo := range p.Todos {
		unfinished[todo.ID] = !todo.Finished()
	}
	for _, l := range p.Links {
		covering[l.OnID] = covering[l.OnID] || unfinished[l.TodoID]
	}
	status := map[string]model.GateStatus{}
	p.Gates = slices.DeleteFunc(p.Gates, func(g *model.Gate) bool {
		if g.Status == model.Approved && g.Kind == model.AskQuestion && covering[g.ID] {
			g.Detail = fmt.Sprintf("You approved this in Goal %s, and an approval does not pass to a fork. Your note was: %s", p.Goal.ID, cmp.Or(g.Note, "none"))
			g.Status, g.Note, g.AnsweredAt = model.GateOpen, "", 0
		}
		if g.Status == model.Approved || g.Status == model.GateOpen && g.Scope == model.ScopeTodos && !covering[g.ID] {
			return true
		}
		status[g.ID] = g.Status
		return false
	})
	p.Links = slices.DeleteFunc(p.Links, func(l Link) bool { return l.Kind == model.WaitGate && status[l.OnID] == "" })
	for i, l := range p.Links {
		if l.Kind == model.WaitGate {
			p.Links[i].Pending = status[l.OnID] == model.GateOpen && unfinished[l.TodoID]
		}
	}
}
