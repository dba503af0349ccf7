package kernel_test

import (
	"strings"
	"testing"

	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/rule"
)

func (w *world) ask(by model.Actor, todoID string) args {
	w.Helper()
	w.pass(model.Second)
	return args{"gate_id": w.must(by, "gate open", args{"question": "May I?", "blocks": todoID}).Gate.ID}
}

func (w *world) answer(command string, gate args) {
	w.Helper()
	w.pass(model.Second)
	w.must(owner, command, gate)
}

func (w *world) replan() model.Actor {
	w.Helper()
	return w.take(ada, w.decides(ada, rule.Replan, 0).todoID())
}

// submit has a runner return work on the first Todo.
func (w *world) submit() (turn model.Actor, terms kernel.Terms) {
	_, leased := w.lease(bob)
	turn.TurnID = leased.ID
	w.manage(turn, func(b *kernel.Board) {
		b.Return(model.Return{Commit: "commit", Tree: "tree", Changed: true})
		terms = b.Terms(b.Todo(leased.TodoID))
	})
	return turn, terms
}

func (w *world) sendToReview() {
	turn, _ := w.submit()
	w.manage(turn, func(b *kernel.Board) { b.Settle(kernel.Settlement{Ruling: rule.Ruling{Outcome: model.Submitted}}) })
}

func TestApprovalCoversTheTodoAsItRead(t *testing.T) {
	withGoal(t, nil, func(w *world) {
		todo := w.add("drop the table")
		w.answer("gate approve", w.ask(ada, todo))
		w.must(owner, "todo update", args{"todo_id": todo, "priority": "P0"})
		w.decides(ada, rule.Work, 0)

		for _, change := range []args{{"title": "drop all tables"}, {"body": "and views"}, {"check": "true"}, {"write_scope": "db"}} {
			change["todo_id"] = todo
			w.must(owner, "todo update", change)
			w.decides(ada, rule.Ask, 0)
			w.refused(model.Blocked, ada, "next", args{"todo_id": todo})
			w.answer("gate approve", args{"gate_id": w.must(owner, "gate list", nil).Gates[0].ID})
		}
		w.take(ada, todo)
		w.refused(model.Conflict, bob, "next", args{"todo_id": todo})
		w.must(ada, "todo supersede", args{"todo_id": todo, "title": "drop the database"})
		w.decides(ada, rule.Ask, 0)
	})
}

func TestApprovalPreviewGoesStaleWhenTheTodoChanges(t *testing.T) {
	withGoal(t, nil, func(w *world) {
		todo := w.add("drop the table")
		gate := w.ask(ada, todo)["gate_id"]
		token := w.must(owner, "gate approve", args{"gate_id": gate, "dry_run": true}).Token
		w.must(owner, "todo update", args{"todo_id": todo, "title": "drop all tables"})
		w.refused(model.Stale, owner, "gate approve", args{"gate_id": gate, "expect": token})
	})
}

func TestEarlierGateDoesNotUndoARejection(t *testing.T) {
	withGoal(t, nil, func(w *world) {
		todo := w.add("drop the table")
		first, second := w.ask(ada, todo), w.ask(ada, todo)
		w.answer("gate reject", first)
		turn := w.replan()
		w.refused(model.Blocked, turn, "done", nil)
		w.answer("gate approve", second)
		w.must(turn, "next", nil)
		w.refused(model.Blocked, turn, "done", nil)
	})
}

func TestApprovalOfASecondAskingEndsTheReplan(t *testing.T) {
	withGoal(t, nil, func(w *world) {
		todo := w.add("drop the table")
		w.answer("gate reject", w.ask(ada, todo))
		turn := w.replan()
		w.answer("gate approve", w.ask(turn, todo))
		w.must(turn, "next", nil)
		w.must(turn, "done", nil)
		w.take(ada, todo)
	})
}

func TestReplanGoesOnAfterItsOwnQuestionIsRejected(t *testing.T) {
	withGoal(t, nil, func(w *world) {
		todo := w.add("drop the table")
		w.answer("gate reject", w.ask(ada, todo))
		turn := w.replan()
		gate := w.must(turn, "gate open", args{"question": "Rename it, then?"}).Gate.ID
		w.must(turn, "done", args{"outcome": "blocked"})
		w.answer("gate reject", args{"gate_id": gate, "note": "Add a view."})

		w.holds(strings.Contains(w.must(ada, "next", nil).Brief, "Add a view."), "the replan reads the answer")
		successor := w.must(ada, "todo supersede", args{"todo_id": todo, "title": "add a view"}).todoID()
		w.must(ada, "done", nil)
		w.take(ada, successor)
	})
}

func TestAnswerThatTakesWorkBackEndsItsReview(t *testing.T) {
	for _, command := range []string{"gate approve", "gate reject"} {
		t.Run(command, func(t *testing.T) {
			withGoal(t, nil, func(w *world) {
				todo := w.add("work")
				w.sendToReview()
				w.answer(command, w.ask(owner, todo))
				w.sound(w.rows())
			})
		})
	}
}

func TestAnswerDuringTheChecksVoidsTheirTerms(t *testing.T) {
	withGoal(t, nil, func(w *world) {
		todo := w.add("work")
		turn, terms := w.submit()
		w.answer("gate approve", w.ask(owner, todo))
		w.manage(turn, func(b *kernel.Board) { w.holds(model.Is(b.Stand(terms), model.Stale), "the terms are stale") })
	})
}

func TestReviewerIsNotToldToEndItsTurnWithoutAVerdict(t *testing.T) {
	withGoal(t, nil, func(w *world) {
		w.add("work")
		w.sendToReview()
		w.lease(bob)
		_, err := w.call(bob, "next", args{"todo_id": w.add("other")})
		w.holds(model.Is(err, model.Conflict), "an Agent has one Turn", err)
		w.suggestionsWork(bob, model.AsError(err).Next)
	})
}

func TestParentThatSucceedsItsChildIsNotItsOwnParent(t *testing.T) {
	withGoal(t, nil, func(w *world) {
		parent := w.add("whole")
		turn := w.take(ada, parent)
		child := w.must(turn, "todo add", args{"title": "part", "child": true}).todoID()
		w.must(turn, "done", args{"outcome": "progress"})
		w.must(owner, "todo supersede", args{"todo_id": child, "by": parent})
		w.sound(w.rows())
		w.take(ada, parent)
	})
}

func TestOpenGateLaunchesNothingForTwelveHoursAndOnceWhenAnswered(t *testing.T) {
	withGoal(t, args{}, func(w *world) {
		todo := w.add("work")
		turn := w.take(ada, todo)
		gate := w.must(turn, "gate open", args{"question": "May I?"}).Gate
		w.must(turn, "done", args{"outcome": "blocked"})
		launches := func() (n int) {
			for _, worker := range []string{"run1", "run2"} {
				if _, leased := w.lease(model.Actor{AgentID: worker}); leased != nil {
					n++
				}
			}
			return n
		}
		for range 24 {
			if w.pass(30 * model.Minute); launches() != 0 {
				w.Fatal("a Turn was leased while the Gate was open")
			}
		}
		w.must(owner, "gate approve", args{"gate_id": gate.ID})
		if n := launches(); n != 1 {
			w.Fatalf("the answer led to %d launches", n)
		}
	})
}
