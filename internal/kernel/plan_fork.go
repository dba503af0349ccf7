package kernel

import (
	"cmp"

	"yomp/internal/model"
	"yomp/internal/store"
)

// Rename gives the Plan's Todos and Gates new ids, and says which became which.
func (p *Plan) Rename() map[string]string {
	ids := map[string]string{}
	for _, todo := range p.Todos {
		ids[todo.ID] = model.NewID()
	}
	for _, gate := range p.Gates {
		ids[gate.ID] = model.NewID()
	}
	// An id that is not of the Plan is cleared, so that nothing leads into another Goal.
	rename := func(fields ...*string) {
		for _, id := range fields {
			*id = ids[*id]
		}
	}
	for _, t := range p.Todos {
		rename(&t.ID, &t.ParentID, &t.Replaces, &t.Successor, &t.Attempt.Predecessor, &t.Attempt.Subject)
	}
	for _, gate := range p.Gates {
		rename(&gate.ID)
	}
	for _, probe := range p.Probes {
		rename(&probe.TodoID)
	}
	for i := range p.Links {
		rename(&p.Links[i].TodoID, &p.Links[i].OnID)
	}
	return ids
}

// Add gives the Plan a further Todo of the owner's.
func (p *Plan) Add(title string) (*model.Todo, error) {
	todo := &model.Todo{ID: model.NewID(), Kind: model.Work, Author: model.ByOwner, Title: title, Priority: model.DefaultPriority}
	p.Todos = append(p.Todos, todo)
	return todo, checkTitle(title)
}

// NameFork is the id that a fork of a Goal would get: the one that is wanted, or one after the original's.
func NameFork(tx *store.Tx, wanted, original string) (string, error) {
	name := []rune(original)
	return nameGoal(tx, wanted, string(name[:min(len(name), 34)])+" fork")
}

// Fork makes a new Goal of a renamed Plan, with settings laid over it. origin is for the audit trail.
func Fork(tx *store.Tx, by model.Actor, p *Plan, settings Settings, origin string) (*Board, error) {
	p.disarm() // it may come from a file that somebody else wrote
	b, _, err := CreateGoal(tx, by, NewGoal{Objective: p.Goal.Objective})
	if err != nil {
		return nil, err
	}
	made, g := *b.Goal, b.Goal
	*g = p.Goal
	g.Status = model.GoalActive
	g.ID, g.Branch, g.CreatedAt, g.Seq, g.Rev = made.ID, made.Branch, made.CreatedAt, made.Seq, made.Rev
	if m := g.Metric; m != nil { // its search starts afresh, from the best
		m.Gains, m.Misses, m.Ending = 0, 0, ""
	}
	b.record("goal.forked", g.ID, &g.Rev, origin)
	if _, err := b.Configure(settings); err != nil {
		return nil, err
	}

	for _, l := range p.Links {
		b.link(l.TodoID, model.Wait{Kind: l.Kind, ID: l.OnID}, l.Pending)
	}
	until := map[string]*model.Probe{}
	for _, probe := range p.Probes {
		until[probe.TodoID] = probe
	}
	for _, original := range p.Todos {
		todo := *original
		if probe := until[todo.ID]; probe != nil {
			b.setProbe(&todo, model.Probe{Command: probe.Command, By: probe.By, Every: probe.Every})
		}
		todo.GoalID = g.ID
		b.insert(&todo)
	}
	for _, original := range p.Gates {
		gate := *original
		gate.GoalID, gate.OpenedBy, gate.OpenedAt = g.ID, cmp.Or(gate.OpenedBy, string(model.ByYomp)), cmp.Or(gate.OpenedAt, tx.Now)
		if gate.Status == model.GateOpen {
			b.record("gate.opened", gate.ID, nil, gate.Question)
		}
		gate.Seq = b.nextSeq()
		gates.Insert(tx, &gate)
	}
	if b.movePlan(false); p.Goal.Status == model.GoalDone && g.Unfinished() == 0 && g.Metric == nil {
		g.Status = model.GoalDone
	}
	b.conclude(nil) // the original may have been stopped with nothing left to do
	return b, nil
}
