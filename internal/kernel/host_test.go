package kernel_test

import (
	"fmt"
	"testing"

	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/rule"
)

// rests expects a runner to be told to wait, and returns until when.
func (w *world) rests() model.Time {
	w.Helper()
	d, turn := w.lease(bob)
	w.holds(turn == nil && d.Action == rule.Wait && d.WakeAt > w.now, "the host rests", d)
	return d.WakeAt
}

// Each transaction reads the count from the store, as a restarted runner would.
func TestAgentThatEditsThenCrashesGetsThreeLaunches(t *testing.T) {
	withGoal(t, nil, func(w *world) {
		w.add("work")
		for i := range 3 {
			w.work(model.Return{Ending: model.Orphaned})
			w.work(model.Return{Ending: model.Crashed, Tree: fmt.Sprint("tree", i)})
		}
		w.asks(model.AskStall)
	})
}

func TestOrphanedWorkIsJudgedForFreeAndIsNoStall(t *testing.T) {
	withGoal(t, nil, func(w *world) {
		todo := w.add("work")
		for i := range 4 {
			w.work(model.Return{Ending: model.Orphaned, Tree: fmt.Sprint("tree", i)})
			by, _ := w.start(bob, model.Work)
			w.manage(by, func(b *kernel.Board) { settle(b, nil) })
		}
		w.holds(w.status().Spent.Turns == 4 && w.rows().todo(todo).Attempt.Failures == 0, "only the launches count, and none as a failure")
	})
}

func TestUsageLimitResumesOnceAtItsResetTime(t *testing.T) {
	withGoal(t, nil, func(w *world) {
		todo := w.add("work")
		for _, usage := range []model.Usage{{}, output(10), {}, output(10)} {
			reset := w.now.Add(5 * model.Hour)
			w.work(model.Return{Ending: model.UsageLimit, ResetAt: reset, Usage: usage})
			w.now = reset - 1
			w.holds(w.rests() == reset && w.must(owner, "quota status", nil).Resting["command"].Until == reset, "it wakes at the reset")
			w.now = reset
		}
		r := w.rows()
		w.holds(r.goals[0].Streak == model.Streak{} && r.todo(todo).Attempt.Failures == 0, "no failure is counted", r.goals[0].Streak)
		w.holds(w.status().Spent.Turns == 2, "only the Turns that were served are spent")
		w.start(bob, model.Work)
		_, second := w.lease(ada)
		w.holds(second == nil, "it resumes once")
	})
}

func TestStopDuringAUsageLimitPreventsTheResume(t *testing.T) {
	withGoal(t, nil, func(w *world) {
		w.add("work")
		w.work(model.Return{Ending: model.UsageLimit, ResetAt: w.now.Add(model.Hour)})
		w.must(owner, "goal stop", nil)
		w.pass(model.Day)
		d, turn := w.lease(bob)
		w.holds(turn == nil && d.Action == rule.Stop, "stop wins", d)
	})
}

func TestOverloadBacksOffUnderACapThenAsks(t *testing.T) {
	for name, usage := range map[string]model.Usage{"at once": {}, "after some tokens": output(10)} {
		t.Run(name, func(t *testing.T) {
			withGoal(t, nil, func(w *world) {
				w.add("work")
				var last model.Duration
				for range 29 {
					w.work(model.Return{Ending: model.Overloaded, Usage: usage})
					wait := w.rests().Sub(w.now)
					w.holds(wait > last && wait < 15*model.Minute || wait == 15*model.Minute, "the wait grows to a cap", last, wait)
					last = wait
					w.pass(wait)
				}
				w.work(model.Return{Ending: model.Overloaded, Usage: usage})
				w.answer("gate approve", w.asks(model.AskHost))
				w.work(model.Return{Ending: model.Overloaded})
				w.holds(w.rests().Sub(w.now) < model.Minute, "the answer starts it afresh")
			})
		})
	}
}

func TestLostLoginAsksOnceForAllWorkers(t *testing.T) {
	withGoal(t, nil, func(w *world) {
		w.add("first")
		w.add("second")
		first, _ := w.start(ada, model.Work)
		w.work(model.Return{Ending: model.NoLogin})
		w.end(first, model.Return{Ending: model.NoLogin})
		w.answer("gate approve", w.asks(model.AskHost))
		w.holds(w.status().Spent.Turns == 0, "it cost nothing")
		w.start(bob, model.Work)
	})
}

func TestFullContextDropsTheThread(t *testing.T) {
	withGoal(t, nil, func(w *world) {
		todo := w.add("work")
		w.work(model.Return{Tree: "tree a", Thread: "t1"})
		w.holds(w.rows().todo(todo).Attempt.Thread == "t1", "a thread is kept")
		w.work(model.Return{Tree: "tree b", Thread: "t1", Ending: model.ContextFull})
		w.holds(w.rows().todo(todo).Attempt.Thread == "", "a full one is not")
	})
}

func TestWhatHappensDuringSetUpPreventsTheLaunch(t *testing.T) {
	for name, other := range map[string]model.Return{"a usage limit": {Ending: model.UsageLimit}, "a spent limit": {Usage: output(100)}} {
		t.Run(name, func(t *testing.T) {
			withGoal(t, args{"max_tokens": 100}, func(w *world) {
				w.add("first")
				w.add("second")
				by, _ := w.start(ada, model.Work)
				w.manage(by, func(b *kernel.Board) { w.holds(b.Admit() == nil, "it may launch") })
				w.work(other)
				w.manage(by, func(b *kernel.Board) { w.holds(model.Is(b.Admit(), model.Blocked), "it may not launch") })
			})
		})
	}
}

func TestCommandThatNeverStartedIsNotBlamedForSilence(t *testing.T) {
	withGoal(t, args{"max_tokens": 100}, func(w *world) {
		w.add("work")
		for _, step := range []struct {
			ending model.Ending
			want   model.GoalStatus
		}{{model.NeverStarted, model.GoalActive}, {"", model.GoalStopped}} {
			by, _ := w.start(bob, model.Work)
			w.end(by, model.Return{Ending: step.ending})
			w.manage(by, (*kernel.Board).StopIfUnmetered)
			w.holds(w.status().Goal.Status == step.want, "only a launch that ran must report", step.ending)
		}
	})
}

func TestHeldCommandRunsOnlyAsApproved(t *testing.T) {
	withGoal(t, nil, func(w *world) {
		todo := w.add("work")
		held := func(command string) (held bool) {
			w.manage(owner, func(b *kernel.Board) { held = b.Hold(b.Todo(todo), command) })
			return held
		}
		for range 2 {
			w.holds(held("./a"), "it is held")
		}
		w.answer("gate approve", w.asks(model.AskCommand))
		w.holds(!held("./a") && held("./b"), "the approval is for that command")
		w.answer("gate reject", w.asks(model.AskCommand))
		w.holds(held("./b"), "a rejected one stays held")
	})
}

func TestRunningUnconfinedIsAskedUntilApproved(t *testing.T) {
	withGoal(t, nil, func(w *world) {
		w.add("work")
		ask := func() { w.manage(owner, (*kernel.Board).AskUnconfined) }
		ask()
		ask()
		w.answer("gate reject", w.asks(model.AskUnconfined))
		w.decides(owner, rule.Stop, 0)
		w.must(owner, "goal resume", nil)
		ask()
		w.answer("gate approve", w.asks(model.AskUnconfined))
		ask()
		w.decides(owner, rule.Work, 0)
	})
}
