package kernel_test

import (
	"cmp"
	"fmt"

	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/rule"
)

// decision is a whole answer to a replan.
func decision(word string) args {
	return args{"decision": word, "reason": "why", "evidence": "what shows it", "next_probe": "what to try"}
}

// start expects a runner to lease a Todo of a kind.
func (w *world) start(agent model.Actor, kind model.Kind) (by model.Actor, todoID string) {
	w.Helper()
	w.pass(model.Second)
	d, turn := w.lease(agent)
	if turn == nil || turn.Kind != kind {
		w.Fatalf("%s was to start a %s, and got %s: %s", agent.Name(), kind, d.Action, d.Reason)
	}
	return model.Actor{TurnID: turn.ID}, turn.TodoID
}

// end returns a launch and judges its work as a runner does. A tree that starts with "good" passes the check.
func (w *world) end(by model.Actor, left model.Return) {
	left.Commit, left.Changed, left.Tree = "commit", left.Tree != "", cmp.Or(left.Tree, "base")
	if left.Ending != "" {
		left.Reason = "It ended."
	}
	w.manage(by, func(b *kernel.Board) {
		w.hand(b, left)
		if b.Alive() == nil {
			settle(b, &model.CheckResult{Command: b.Goal.Check})
		}
	})
	w.sound(w.rows())
}

func settle(b *kernel.Board, goalCheck *model.CheckResult) {
	todo := b.Todo(b.Turn.TodoID)
	work, check := todo.Attempt.Submission, &model.CheckResult{Command: "make test", Output: "3 tests failed", ExitCode: 1}
	if work.Tree[:4] == "good" {
		check.ExitCode = 0
	}
	ruling := rule.Judge(rule.Evidence{Report: work.Report, Crash: work.Crash, Waits: b.Waits(todo), Check: check, WasRed: true, Empty: work.Tree == "base"})
	b.Settle(kernel.Settlement{Ruling: ruling, Report: work.Report, Crashed: crashed(work), Check: check, GoalCheck: goalCheck})
}

// work plays one managed Turn on a work Todo.
func (w *world) work(left model.Return) (todoID string) {
	w.Helper()
	by, todoID := w.start(bob, model.Work)
	w.end(by, left)
	return todoID
}

// fail plays Turns that each reach a new tree, and fail the check.
func (w *world) fail(turns int) {
	w.Helper()
	for range turns {
		w.work(model.Return{Tree: fmt.Sprint("tree", w.now)})
	}
}

// stall adds a Todo and plays two Turns that change nothing.
func (w *world) stall() string {
	w.Helper()
	todo := w.add("work")
	w.work(model.Return{})
	w.work(model.Return{})
	return todo
}

// replans expects a replan for a cause to come first, and starts it.
func (w *world) replans(cause model.Cause) model.Actor {
	w.Helper()
	by, todoID := w.start(bob, model.Replan)
	got := w.rows().todo(todoID).Attempt.Cause
	w.holds(got == cause, "the replan has its cause", got, cause)
	return by
}

func (w *world) openGates() []*model.Gate { return w.must(owner, "gate list", nil).Gates }

// asks expects all work to wait for one Gate of a kind.
func (w *world) asks(kind model.GateKind) args {
	w.Helper()
	w.decides(owner, rule.Ask, 0)
	gates := w.openGates()
	w.holds(len(gates) == 1 && gates[0].Kind == kind, "the owner is asked once", gates, kind)
	return args{"gate_id": gates[0].ID}
}

func (w *world) status() answer { return w.must(owner, "status", nil) }

func output(tokens int64) model.Usage { return model.Usage{Tokens: &model.Tokens{Output: tokens}} }

func crashed(work *model.Submission) bool {
	return work.Ending != "" && work.Ending != model.ContextFull
}
