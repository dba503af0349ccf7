package kernel_test

import (
	"slices"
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

func TestTokensWithNoPriceTripTheLimitAndLeaveCostUnknown(t *testing.T) {
	withGoal(t, args{"max_tokens": 100}, func(w *world) {
		w.add("work")
		w.work(model.Return{Usage: output(100)})
		w.decides(owner, rule.Stop, 0)
		quota := w.must(owner, "quota status", nil)
		w.holds(quota.Spent.USD == nil && quota.Today.USD == nil && *quota.Today.Tokens == 100, "cost is unknown", quota)
	})
}

func TestRunningTotalsCountOnceAlsoForAFailedTurn(t *testing.T) {
	withGoal(t, nil, func(w *world) {
		w.add("work")
		by, _ := w.start(bob, model.Work)
		for _, total := range []int64{1100, 1100, 1100, 3300} {
			w.manage(by, func(b *kernel.Board) { b.RecordUsage(output(total)) })
		}
		for range 2 {
			w.end(by, model.Return{Ending: model.Crashed, Usage: output(3300)})
		}
		spent := w.status().Spent
		w.holds(spent.Turns == 1 && *spent.Tokens == 3300, "it is spent once", spent)
	})
}

func TestTurnThatStreamedUsageIsNotCancelled(t *testing.T) {
	withGoal(t, nil, func(w *world) {
		w.add("work")
		by, _ := w.start(bob, model.Work)
		w.manage(by, func(b *kernel.Board) { b.RecordUsage(output(10)) })
		w.end(by, model.Return{Ending: model.Overloaded})
		w.holds(w.status().Spent.Turns == 1, "it is spent")
	})
}

func TestDailyTimeStopsLiveTurnsAndRolls(t *testing.T) {
	withGoal(t, args{"daily_time": "30m"}, func(w *world) {
		todo := w.add("work")
		first := w.spend(todo, model.Usage{})
		by := w.take(ada, todo)
		for _, step := range []model.Duration{20*model.Minute - 1, 1} {
			w.pass(step)
			w.manage(by, func(b *kernel.Board) {
				_, over := rule.Overspent(b.Meters())
				w.holds(over == (step == 1), "the live Turn's time counts", b.Meters())
			})
		}
		w.must(by, "done", args{"outcome": "progress"})
		w.opensAt(todo, first.Add(model.Day))
	})
}

func TestQuotaStatusShowsSpentAndLeft(t *testing.T) {
	withGoal(t, args{"max_usd": 1, "max_time": "1h", "daily_turns": 5, "daily_tokens": 100}, func(w *world) {
		todo, usage := w.add("work"), model.Usage{Tokens: &model.Tokens{Output: 30}, USD: new(0.1)}
		w.spend(todo, usage)
		w.pass(model.Day)
		w.spend(todo, usage)
		w.take(ada, todo)
		quota := w.must(owner, "quota status", nil)
		w.holds(quota.Spent.Turns == 2 && quota.Today.Turns == 1 && *quota.Today.USD == 0.1, "today is a part of the total", quota)
		w.holds(slices.Equal(quota.Limits, []kernel.Allowance{
			{Name: "max-usd", Limit: 1, Used: 0.2, Left: 0.8}, {Name: "max-time", Limit: 3600, Used: 1200, Left: 2400},
			{Name: "daily-turns", Limit: 5, Used: 2, Left: 3}, {Name: "daily-tokens", Limit: 100, Used: 30, Left: 70},
		}), "each limit shows what is left", quota.Limits)
	})
}

func TestWhatLiveTurnsWillProbablySpendIsReserved(t *testing.T) {
	withGoal(t, args{"max_tokens": 140}, func(w *world) {
		w.add("first")
		w.add("second")
		w.work(model.Return{Tree: "tree", Usage: output(100)})
		by, _ := w.start(ada, model.Work)
		w.decides(owner, rule.Wait, w.now.Add(kernel.DefaultTTL))
		w.end(by, model.Return{Tree: "good", Usage: output(10)})
		w.decides(owner, rule.Work, 0)
	})
}
