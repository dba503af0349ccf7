package report

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"yomp/internal/chore"
	"yomp/internal/courier"
	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/op"
	"yomp/internal/store"
)

// Tend takes a Goal's Periods as far as they can go, and never starts a model. Any number of
// processes may call it at once. While nothing has changed, it writes nothing.
func Tend(ctx context.Context, env op.Env, goalID string) (round chore.Round, err error) {
	t := tending{env: env, goal: model.Actor{GoalID: goalID}}
	var failure error
	for carried := map[string]bool{}; ; {
		due, err := t.advance(ctx, &round)
		if due = slices.DeleteFunc(due, func(p *Period) bool { return carried[p.ID] }); err != nil || len(due) == 0 {
			return round, cmp.Or(failure, err)
		}
		for _, p := range due {
			carried[p.ID], failure = true, cmp.Or(failure, courier.Carry(ctx, env, p.ID, p.wanted))
		}
	}
}

type tending struct {
	env  op.Env
	goal model.Actor
}

// advance takes each step that needs only the store, and lists the Periods whose Letters are due.
func (t tending) advance(ctx context.Context, round *chore.Round) (due []*Period, err error) {
	var lines []string
	var steps bool
	survey := func(tx *store.Tx) error {
		b, err := kernel.Attend(tx, t.goal)
		if err != nil {
			return err
		}
		due, lines, round.Again = nil, nil, 0
		busy := map[courier.Destination]bool{}
		for _, p := range Unfinished(tx, b.Goal.ID) {
			for step := p.step(tx, b); step != nil; step = p.step(tx, b) {
				if steps = true; !tx.Writable {
					return nil
				}
				if line := step(); line != "" {
					lines = append(lines, line)
				}
				periods.Update(tx, p)
			}
			if reason, _ := p.halted(b.Goal); reason != "" || p.Generation != Generated || busy[p.Destination] {
				continue
			}
			l := courier.Read(tx, p.ID)
			if round.Again = model.Earliest(round.Again, l.DueAt); l.Due(tx.Now) {
				due = append(due, p)
			}
			// Reports go in order, but one that is held or late holds no other up.
			busy[p.Destination] = l.Status == courier.Pending && tx.Now < l.PostedAt.Add(late)
		}
		return nil
	}
	if err = t.env.DB.Read(ctx, survey); err == nil && steps {
		err = t.env.DB.Write(ctx, survey)
	}
	if err == nil {
		round.Lines = append(round.Lines, lines...)
	}
	return due, err
}

// step is the next change that is due to the Period, or nil. It gives a line for the person.
func (p *Period) step(tx *store.Tx, b *kernel.Board) func() string {
	if p.describe(tx, b); p.ClosedAt != 0 || tx.Fail(nil) {
		return nil
	}
	halted, _ := p.halted(b.Goal)
	switch {
	case p.Delivery == courier.Delivered, p.Delivery == courier.Sent:
		return func() string {
			p.ClosedAt = tx.Now
			b.Tell("report."+string(p.Delivery), p.ID, p.To)
			return fmt.Sprintf("Report %s of schedule %s was %s to %s.", p.ID, p.Schedule, p.Delivery, p.To)
		}
	case p.Generation == Waiting && halted == "" && !b.Replanning() && (p.TodoID == "" || b.Todo(p.TodoID).Finished()):
		return func() string {
			p.generate(tx, b, true)
			return ""
		}
	case p.NeedsOwner && !p.Told:
		return func() string {
			p.Told = true
			line := fmt.Sprintf("Report %s of schedule %s has not gone out. %s", p.ID, p.Schedule, p.Reason)
			b.Tell("schedule.troubled", p.ID, line)
			return line + "\n" + p.Next
		}
	}
	return nil
}

// generate freezes the body from the frozen sources and the accepted narrative. strict fails it if that was asked for and never came.
func (p *Period) generate(tx *store.Tx, b *kernel.Board, strict bool) {
	fail := func(why string) {
		p.Generation, p.Failure = Failure, why
		b.Tell("report.failed", p.ID, why)
	}
	r, err := p.thaw(tx)
	if err != nil {
		fail(err.Error())
		return
	}
	if p.TodoID != "" {
		if todo := b.Todo(p.TodoID); todo.Status == model.Done {
			turn := b.Narrative(todo)
			r.Narrative = &Narrative{turn.Report.Note, turn.AgentID, turn.ID}
			p.freeze(tx, r)
		} else if strict {
			fail(cmp.Or(todo.Attempt.Objection, "The Todo for its narrative was dropped."))
			return
		}
	}
	body := r.Text()
	if p.Destination.Markdown() {
		body = r.Markdown()
	}
	p.Generation, p.Failure, p.Told = Generated, "", false
	courier.Post(tx, courier.Letter{ID: p.ID, GoalID: p.GoalID, Destination: p.Destination, Title: p.Schedule + " report on " + p.GoalID}, body)
	b.Tell("report.generated", p.ID, p.Schedule)
}

// wanted reports whether the Period may still be sent, as of a transaction that holds its Goal's lock.
func (p *Period) wanted(tx *store.Tx) bool {
	b, err := kernel.Attend(tx, model.Actor{GoalID: p.GoalID})
	if err != nil {
		return false
	}
	reason, _ := periods.Must(tx, `WHERE period_id = $1`, p.ID).halted(b.Goal)
	return reason == ""
}

// Pause keeps a schedule's unfinished Periods as they are, or lets them go on.
func Pause(tx *store.Tx, b *kernel.Board, schedule string, paused bool) {
	for _, p := range Unfinished(tx, b.Goal.ID) {
		if p.Schedule != schedule {
			continue
		}
		if p.Paused = paused; p.TodoID != "" {
			b.Shelve(b.Todo(p.TodoID), paused)
		}
		periods.Update(tx, p)
	}
}

// Retire gives a Period up for good. What it has can still be read.
func (p *Period) Retire(tx *store.Tx, b *kernel.Board) {
	if p.TodoID != "" {
		b.Withdraw(b.Todo(p.TodoID), "Its period is retired.")
	}
	if p.Generation == Generated {
		courier.Withdraw(tx, p.ID)
	}
	p.ClosedAt = tx.Now
	periods.Update(tx, p)
	b.Tell("report.retired", p.ID, p.Schedule)
}
