package kernel_test

import (
	"testing"

	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/rule"
)

func TestDeadHolderFreesItsTodoAndCannotWriteLate(t *testing.T) {
	withGoal(t, nil, func(w *world) {
		todo := w.add("work")
		dead := w.take(ada, todo)
		expiry := w.now.Add(kernel.DefaultTTL)
		w.now = expiry - 1
		w.decides(bob, rule.Wait, expiry)
		w.now = expiry
		w.decides(bob, rule.Work, 0)

		late := func() {
			before := w.rows()
			w.refused(model.TurnExpired, dead, "done", nil)
			w.refused(model.TurnExpired, dead, "next", nil)
			w.refused(model.TurnExpired, dead, "todo add", args{"title": "more"})
			w.refused(model.TurnExpired, dead, "todo update", args{"todo_id": todo, "priority": "P0"})
			w.refused(model.TurnExpired, dead, "gate open", args{"question": "May I?"})
			w.unchanged(before, "a late write changes nothing")
		}
		late()
		heir := w.take(bob, todo)
		late()
		w.must(heir, "done", nil)
		late()
		status := w.must(owner, "status", nil)
		w.holds(status.Goal.Status == model.GoalDone && status.Spent.Turns == 2, "both Turns count", status)
	})
}

func TestActiveHolderIsLeftAloneForThreeLeases(t *testing.T) {
	withGoal(t, nil, func(w *world) {
		todo := w.add("work")
		turn := w.take(ada, todo)
		for i := range 4 {
			w.pass(kernel.DefaultTTL - model.Second)
			w.refused(model.Conflict, bob, "next", args{"todo_id": todo})
			if i%2 == 0 {
				w.holds(w.take(ada, todo) == turn, "next returns the open Turn")
			} else {
				w.must(turn, "gate open", args{"question": "By the way?", "reminder": true})
			}
			w.decides(bob, rule.Wait, w.now.Add(kernel.DefaultTTL))
		}
		w.holds(w.must(turn, "done", nil).Outcome == model.Complete, "the first Turn settles")
		w.holds(w.must(owner, "status", nil).Spent.Turns == 1, "it is the only one")
	})
}

// No event in one Goal tells of a Turn's end in another, so the wait needs a time.
func TestWaitOnAnotherGoalsWriteScopeHasAnEnd(t *testing.T) {
	withGoal(t, nil, func(w *world) {
		first := w.must(owner, "todo add", args{"title": "first", "write_scope": "src"}).todoID()
		w.take(ada, first)
		w.must(owner, "goal create", args{"objective": "h"})
		other := model.Actor{GoalID: "h", AgentID: "bob"}
		second := w.must(other, "todo add", args{"title": "second", "write_scope": "SRC/a.go"}).todoID()
		w.now = w.decides(other, rule.Wait, w.now.Add(kernel.DefaultTTL)).WakeAt
		w.take(other, second)
	})
}
