package kernel_test

import (
	"testing"

	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/rule"
)

// spend has a Turn of ten minutes use something up, and returns when it ended.
func (w *world) spend(todo string, usage model.Usage) model.Time {
	turn := w.take(ada, todo)
	w.pass(10 * model.Minute)
	w.manage(turn, func(b *kernel.Board) { b.RecordUsage(usage) })
	w.must(turn, "done", args{"outcome": "progress"})
	return w.now
}

// opensAt expects work to be refused up to a time, and to be offered from then on.
func (w *world) opensAt(todo string, wakeAt model.Time) {
	w.Helper()
	w.decides(bob, rule.Wait, wakeAt)
	w.now = wakeAt - 1
	w.decides(bob, rule.Wait, wakeAt)
	w.refused(model.LimitReached, bob, "next", args{"todo_id": todo})
	w.now = wakeAt
	w.decides(bob, rule.Work, 0)
}

func TestDailyLimitsRollToTheMillisecond(t *testing.T) {
	// Each is reached by three Turns, and by no two.
	for limit, amount := range map[string]any{"daily_turns": 3, "daily_tokens": 300, "daily_usd": 0.3} {
		t.Run(limit, func(t *testing.T) {
			withGoal(t, args{limit: amount, "review_every": 0}, func(w *world) {
				todo, usage := w.add("work"), model.Usage{Tokens: &model.Tokens{Input: 10, CacheRead: 60, CacheWrite: 20, Output: 10}, USD: new(0.1)}
				var ends []model.Time
				for range 3 {
					w.pass(model.Hour)
					ends = append(ends, w.spend(todo, usage))
				}
				for i := range 5 {
					w.opensAt(todo, ends[i].Add(model.Day))
					ends = append(ends, w.spend(todo, usage))
				}
			})
		})
	}
}

func TestWakeAtWaitsForEveryDailyLimit(t *testing.T) {
	withGoal(t, args{"daily_turns": 3, "daily_tokens": 100}, func(w *world) {
		todo := w.add("work")
		w.spend(todo, model.Usage{Tokens: &model.Tokens{Output: 10}})
		second := w.spend(todo, model.Usage{Tokens: &model.Tokens{Output: 50}})
		w.spend(todo, model.Usage{Tokens: &model.Tokens{Output: 50}})
		w.opensAt(todo, second.Add(model.Day))
	})
}

// A caller that only asks should-run never stores the expiry, and must be let in all the same.
func TestExpiredTurnAgesOutFromItsExpiry(t *testing.T) {
	for name, noticed := range map[string]bool{"read": false, "written": true} {
		t.Run(name, func(t *testing.T) {
			withGoal(t, args{"daily_turns": 1}, func(w *world) {
				todo := w.add("work")
				w.take(ada, todo)
				expiry := w.now.Add(kernel.DefaultTTL)
				if w.pass(5 * model.Hour); noticed {
					w.add("more")
				}
				w.opensAt(todo, expiry.Add(model.Day))
				w.take(bob, todo)
			})
		})
	}
}

func TestLiveTurnsCountAgainstTheLimit(t *testing.T) {
	withGoal(t, args{"max_turns": 1}, func(w *world) {
		first, second := w.add("first"), w.add("second")
		turn := w.take(ada, first)
		w.refused(model.LimitReached, bob, "next", args{"todo_id": second})
		w.must(turn, "done", nil)
		w.pass(7 * model.Day)
		w.decides(bob, rule.Stop, 0)
		w.refused(model.OwnerOnly, bob, "goal configure", args{"max_turns": 2})
	})
}

func TestUsageReportedAfterACancelledTurnLeavesNoNegativeCount(t *testing.T) {
	withGoal(t, nil, func(w *world) {
		w.add("work")
		_, turn := w.lease(ada)
		w.manage(model.Actor{TurnID: turn.ID}, func(b *kernel.Board) {
			b.GiveUp("Interrupted.")
			b.RecordUsage(model.Usage{Tokens: &model.Tokens{Output: 5}})
		})
		w.sound(w.rows())
	})
}
