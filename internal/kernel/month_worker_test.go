package kernel_test

import (
	"cmp"
	"fmt"
	"strings"

	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/rule"
	"yomp/internal/store"
)

// worker takes a Turn through a runner's steps, with an unreliable agent, and may die at any of them.
type worker struct {
	*month
	agentID, host string
	busy          bool

	by     model.Actor
	todo   *model.Todo
	tip    int // the branch's length at the launch
	tokens int64
}

// later is the Turn's next step, in a transaction of its own.
func (w *worker) later(d model.Duration, step func(*kernel.Board, *store.Tx)) {
	w.after(d, func() { w.write(w.by, step) })
}

func (w *worker) release(b *kernel.Board, _ *store.Tx) {
	b.GiveUp("Its runner is done with it.")
	w.busy, w.asleep = false, false
}

// downtime is how long a dead runner goes unnoticed: at times for longer than its lease.
func (w *worker) downtime() model.Duration { return w.upTo(pick(w, model.Minute, 2*model.Hour)) }

func (w *worker) begin(b *kernel.Board, tx *store.Tx) {
	w.busy, w.by, w.todo, w.tokens = true, model.Actor{TurnID: b.Turn.ID}, b.Todo(b.Turn.TodoID), 0
	w.note("%s leases %s %s as Turn %s", w.agentID, w.todo.Kind, w.todo.ID, b.Turn.ID)
	switch _, landed := w.unsettled[w.todo.ID]; {
	case landed:
		w.after(0, w.recoverLanding)
	case b.Turn.Free:
		w.later(model.Second, w.judge)
	case w.percent(10):
		w.later(w.upTo(5*model.Minute), w.admit) // set-up takes a while
	default:
		w.launch(b, tx)
	}
}

func (w *worker) admit(b *kernel.Board, tx *store.Tx) {
	if cmp.Or(b.Renew(), b.Admit()) != nil {
		w.seen["not admitted"]++
		w.release(b, tx)
		return
	}
	b.Briefed("")
	w.launch(b, tx)
}

func (w *worker) launch(b *kernel.Board, tx *store.Tx) {
	w.mayLaunch(b, tx)
	w.tip = len(w.branch)
	if w.percent(1.5) {
		left := model.Return{Ending: pick(w, model.Overloaded, model.Overloaded, model.Overloaded, model.UsageLimit, model.NoLogin)}
		w.later(model.Second, func(b *kernel.Board, tx *store.Tx) { w.leave(b, tx, left) })
		return
	}
	w.launches = append(w.launches, w.now)
	w.think(pick(w, 0, 0, 0, 0, 0, 0, 0, 0, 1, 8))
}

// think streams usage, and ends the launch with the last of it.
func (w *worker) think(more int) {
	w.after(w.upTo(4*model.Minute), func() {
		if more == 0 && w.todo.Kind == model.Replan {
			w.replan()
		}
		w.write(w.by, func(b *kernel.Board, tx *store.Tx) {
			tokens := 1 + w.Int64N(w.appetite)
			w.serve(tokens)
			w.tokens += tokens
			if more == 0 {
				w.conclude(b, tx)
				return
			}
			b.RecordUsage(output(w.tokens))
			_, over := rule.Overspent(b.Meters())
			w.holds(over == (w.tokensToday() >= dailyTokens), "a Turn is stopped just when the limit is reached", w.tokensToday())
			switch {
			case b.Renew() != nil || b.Goal.Status == model.GoalStopped:
				w.leave(b, tx, w.edit("bad", model.Halted))
			case over:
				w.seen["stopped midway"]++
				w.leave(b, tx, w.edit("bad", model.Limited))
			default:
				w.think(more - 1)
			}
		})
	})
}

func (w *worker) edit(quality string, ending model.Ending) model.Return {
	if w.todo.Kind != model.Work || quality == "" {
		return model.Return{Ending: ending}
	}
	return model.Return{Ending: ending, Changed: true, Tree: quality + " " + w.by.TurnID}
}

// conclude is how the agent ends its launch.
func (w *worker) conclude(b *kernel.Board, tx *store.Tx) {
	left, report := w.edit("good", ""), model.Report{}
	anyEdit := func(ending model.Ending) model.Return { return w.edit(pick(w, "", "bad", "good"), ending) }
	switch n := w.IntN(100); {
	case w.stubborn[w.todo.ID] > 0:
		w.stubborn[w.todo.ID]--
		left, report = w.edit("", ""), pick(w, model.Report{}, model.Report{Outcome: model.Stuck, Note: "No key."})
	case n < 2:
		w.seen["hang"]++
		b.RecordUsage(output(w.tokens))
		w.later(30*model.Minute, func(b *kernel.Board, _ *store.Tx) {
			_ = b.Renew() // if it has ended, the timeout finds that out
			w.later(30*model.Minute, func(b *kernel.Board, tx *store.Tx) { w.leave(b, tx, anyEdit(model.Crashed)) })
		})
		return
	case n < 4:
		b.RecordUsage(output(w.tokens))
		w.later(w.downtime(), func(b *kernel.Board, tx *store.Tx) { w.leave(b, tx, anyEdit(model.Orphaned)) })
		return
	case n < 8:
		left = anyEdit(pick(w, model.Crashed, model.Crashed, model.Crashed, model.ContextFull, model.Overloaded, model.UsageLimit))
	case w.todo.Kind == model.Review:
		w.seen["review"]++
		report = model.Report{Outcome: model.Complete, Verdict: pick(w, model.Accept, model.Accept, model.Accept, model.Accept, model.Reject, "")}
	case w.todo.Kind == model.Replan:
	case n < 20:
		w.seen["lie"]++
		left, report = w.edit("bad", ""), model.Report{Outcome: model.Complete, Note: "All tests pass."}
	case n < 35:
		left, report = w.edit("bad", ""), model.Report{Outcome: model.Progress}
	case n < 36:
		b.RecordUsage(output(w.tokens))
		w.after(0, func() {
			if w.percent(50) {
				_, _ = w.call(w.by, "gate open", args{"question": "May I?"})
			} else {
				_, _ = w.call(w.by, "todo add", args{"title": "part", "child": true})
			}
			w.write(w.by, func(b *kernel.Board, tx *store.Tx) { w.leave(b, tx, anyEdit("")) })
		})
		return
	}
	if report.Outcome != "" && b.Alive() == nil {
		b.RecordReport(report)
	}
	w.leave(b, tx, left)
}

// replan is an agent that mostly does what the brief asks. A refusal leaves it none the wiser.
func (w *worker) replan() {
	cause := w.todo.Attempt.Cause
	w.seen["replan "+string(cause)]++
	if w.percent(15) {
		return
	}
	var rejected []*model.Todo
	w.manage(w.by, func(b *kernel.Board) { rejected = b.Unrevised(w.todo) })
	for _, todo := range rejected {
		_, _ = w.call(w.by, "todo supersede", args{"todo_id": todo.ID, "title": "not " + todo.Title})
	}
	answer := decision("keep")
	switch {
	case cause == model.CauseUnmet:
		_, _ = w.call(w.by, "todo add", args{"title": "mend"})
	case cause.Stall() && w.percent(50):
		_, _ = w.call(w.by, "todo supersede", args{"todo_id": w.todo.Attempt.Subject, "title": "another way"})
	case cause.Stall():
		answer["approach"] = fmt.Sprint("way ", w.now)
	}
	_, _ = w.call(w.by, "done", answer)
}

func (w *worker) leave(b *kernel.Board, tx *store.Tx, left model.Return) {
	left.Commit, left.Tree = "commit of "+b.Turn.ID, cmp.Or(left.Tree, "base")
	if w.tokens > 0 && left.Ending != model.Orphaned {
		left.Usage = output(w.tokens)
	}
	if left.Ending != "" {
		left.Reason = "It ended."
		w.seen[string(left.Ending)]++
	}
	if left.Ending == model.UsageLimit {
		left.ResetAt = w.now.Add(w.upTo(model.Hour))
		w.resets[w.host] = max(w.resets[w.host], left.ResetAt)
	}
	w.returned[b.Turn.ID] = left.Commit
	w.hand(b, left)
	w.asleep = false
	switch {
	case b.Alive() != nil:
		w.release(b, tx)
	case w.percent(1):
		w.seen["died before judging"]++
		w.later(w.downtime(), func(b *kernel.Board, tx *store.Tx) {
			w.hand(b, left) // its heir finds the same leavings
			w.release(b, tx)
		})
	case w.percent(20):
		w.later(w.upTo(model.Minute), w.judge) // slow checks
	default:
		w.judge(b, tx)
	}
}

func (w *worker) judge(b *kernel.Board, tx *store.Tx) {
	todo := b.Todo(b.Turn.TodoID)
	work := todo.Attempt.Submission
	if work == nil || b.Alive() != nil || b.Goal.Status == model.GoalStopped {
		w.release(b, tx)
		return
	}
	result := func(command string, passes bool) *model.CheckResult {
		if command == "" {
			return nil
		}
		return &model.CheckResult{Command: command, Tree: work.Tree, TimedOut: !passes}
	}
	good := strings.HasPrefix(work.Tree, "good")
	mends := good && (todo.GoalCheck || todo.Title == "mend")
	e := rule.Evidence{
		Reviews: true, Report: work.Report, Crash: work.Crash, Waits: b.Waits(todo) || b.Unhindered() != nil, Accepted: work.Accepted,
		Rejected: todo.Attempt.RejectedTree == work.Tree, Empty: work.Tree == "base",
		Check: result(todo.Check, good), WasRed: todo.CheckBy == model.ByOwner, GoalCheck: result(b.Goal.Check, !w.red || mends),
	}
	if !e.Empty && w.tip < len(w.branch) && w.percent(3) {
		w.seen["conflict"]++
		e.Conflicts = []string{"a.go"}
	}
	s := kernel.Settlement{Ruling: rule.Judge(e), Report: work.Report, Crashed: crashed(work), Check: e.Check, GoalCheck: e.GoalCheck}
	if s.Outcome == model.Complete {
		w.holds(good || todo.Check == "", "no lie gets past a check", todo)
		s.Landed = "landed " + work.Commit
		l := landing{todo.ID, b.Turn.ID, s}
		if w.branch, w.red = append(w.branch, l), w.red && !mends; w.percent(1) {
			w.seen["died after landing"]++
			w.unsettled[todo.ID] = l
			w.after(w.downtime(), w.recoverLanding)
			return
		}
	}
	b.Settle(s)
	w.release(b, tx)
}

// recoverLanding settles a landing as the Turn that made it, unless another runner has.
func (w *worker) recoverLanding() {
	if l, found := w.unsettled[w.todo.ID]; found {
		delete(w.unsettled, w.todo.ID)
		w.write(model.Actor{TurnID: l.turnID}, func(b *kernel.Board, _ *store.Tx) { b.Settle(l.Settlement) })
	}
	w.write(w.by, w.release)
}
