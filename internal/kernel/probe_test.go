package kernel_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/rule"
)

func (w *world) monitor(expires string) string {
	return w.must(owner, "monitor add", args{"title": "releases", "probe": "git ls-remote", "every": "1h", "expires": expires}).todoID()
}

// watch polls a monitor once an hour, with each output in turn.
func (w *world) watch(outputs ...string) {
	w.Helper()
	for _, text := range outputs {
		w.holds(w.poll(owner, kernel.Reading{Passed: true, Digest: text, Output: text}) == 1, "the monitor is due")
		w.pass(model.Hour)
	}
	w.sound(w.rows())
}

func (w *world) open() []*model.Todo {
	return where(w.rows().todos, func(t *model.Todo) bool { return t.Status == model.Open })
}

func TestEmptyQueueLaunchesNothingForSevenDays(t *testing.T) {
	withGoal(t, nil, func(w *world) {
		before := w.rows()
		for range 7 * 4 {
			w.pass(6 * model.Hour)
			d, turn := w.lease(bob)
			w.holds(turn == nil && d.WakeAt == 0, "there is nothing to wake for", d)
		}
		w.unchanged(before, "idling writes nothing")
	})
}

func TestProbeThatPassesAtPollTwentyGivesOneLaunch(t *testing.T) {
	withGoal(t, nil, func(w *world) {
		w.must(owner, "todo add", args{"title": "work", "until": "test -e ready"})
		var gap model.Duration
		for polls := 1; polls <= 20; polls++ {
			d, turn := w.lease(bob)
			w.holds(turn == nil && d.Action == rule.Wait, "nothing starts before it passes", polls, d)
			next := d.WakeAt.Sub(w.now)
			w.holds((next > gap || next == 10*model.Minute || polls == 1) && next <= 10*model.Minute, "polls back off under a cap", gap, next)
			gap, w.now = next, d.WakeAt-1
			w.holds(w.poll(owner, kernel.Reading{Passed: true}) == 0, "no poll is early")
			w.now++
			w.holds(w.poll(owner, kernel.Reading{Passed: polls == 20}) == 1, "the poll is due at wake_at")
		}
		w.work(model.Return{Tree: "good"})
		w.holds(w.status().Spent.Turns == 1 && w.status().Goal.Status == model.GoalDone, "one Turn did it")
	})
}

func TestProbeOfADeadPollerComesDueAgain(t *testing.T) {
	withGoal(t, nil, func(w *world) {
		w.must(owner, "todo add", args{"title": "work", "until": "true"})
		var lost []*model.Probe
		w.manage(owner, func(b *kernel.Board) { lost = b.TakeProbes(1, false) })
		w.holds(w.poll(owner, kernel.Reading{}) == 0, "one poller has it")
		w.now = w.status().WakeAt
		w.holds(w.poll(owner, kernel.Reading{}) == 1, "another takes it over")
		w.manage(owner, func(b *kernel.Board) { b.RecordPoll(lost[0], kernel.Reading{Passed: true}) })
		w.holds(len(w.open()) == 0, "the late reading is ignored")
	})
}

func TestNextPollsUnlessItFollowsAPreview(t *testing.T) {
	withGoal(t, nil, func(w *world) {
		todo := w.must(owner, "todo add", args{"title": "work", "until": "exit 0"}).todoID()
		token := w.must(ada, "next", args{"dry_run": true}).Token
		w.holds(w.must(ada, "next", args{"expect": token}).Action == rule.Wait, "next does what its preview showed")
		w.take(ada, todo)
	})
}

func TestMonitorsChangeAddsATodoAndFreesWork(t *testing.T) {
	withGoal(t, nil, func(w *world) {
		w.must(owner, "todo add", args{"title": "upgrade", "after": w.monitor("7d")})
		w.watch("v1", "v1", "", "v1") // an empty reading is a timeout
		w.holds(len(w.open()) == 0, "nothing has changed")
		w.watch("v2")
		open := w.open()
		w.holds(len(open) == 2 && strings.Contains(open[1].Body, "> v1") && strings.Contains(open[1].Body, "> v2"), "the change is a Todo", open)
	})
}

func TestMonitorSeesAnyChangeInARealCommand(t *testing.T) {
	withGoal(t, nil, func(w *world) {
		w.must(owner, "monitor add", args{"title": "log", "probe": "cat log", "every": "1h"})
		log, long := filepath.Join(w.env.Dir, "log"), strings.Repeat("line\n", 2000)
		raises := func(change error) bool {
			w.pass(model.Hour)
			w.holds(change == nil && w.must(owner, "poll", nil).Polled == 1, "the probe runs", change)
			open := w.open()
			for _, todo := range open {
				w.must(owner, "todo drop", args{"todo_id": todo.ID})
			}
			return len(open) == 1
		}
		w.holds(!raises(os.WriteFile(log, []byte("a"+long), 0o600)), "the first output is no change")
		w.holds(!raises(nil), "the same output is no change")
		w.holds(raises(os.WriteFile(log, []byte("b"+long), 0o600)), "a change before the part that is kept counts")
		w.holds(raises(os.Remove(log)), "a failure counts")
	})
}

func TestNoisyMonitorKeepsOneTodoWaiting(t *testing.T) {
	withGoal(t, nil, func(w *world) {
		w.monitor("7d")
		for i := range 10 {
			w.watch(fmt.Sprint("v", i))
		}
		open := w.open()
		w.holds(len(open) == 1 && strings.Contains(open[0].Body, "> v9"), "one Todo has the latest", open)
		w.start(bob, model.Work)
		w.watch("later")
		w.holds(len(w.rows().todos) == 3, "a started Todo is not rewritten")
	})
}

func TestDroppingAMonitorsChangesIsNoStall(t *testing.T) {
	withGoal(t, nil, func(w *world) {
		w.must(owner, "todo add", args{"title": "later", "not_before": w.now.Add(model.Day)})
		w.monitor("7d")
		w.watch("v")
		for i := range 3 {
			w.watch(fmt.Sprint("v", i))
			by, todo := w.start(bob, model.Work)
			w.must(by, "todo drop", args{"todo_id": todo})
		}
		w.holds(len(w.open()) == 0, "there is no replan")
	})
}

func TestSixQuietPollsGetOneReplanIfWorkWaits(t *testing.T) {
	withGoal(t, nil, func(w *world) {
		w.must(owner, "todo add", args{"title": "upgrade", "after": w.monitor("7d")})
		w.watch(slices.Repeat([]string{"v1"}, 6)...) // the first has nothing to differ from
		w.holds(len(w.open()) == 0, "five are not enough")
		w.watch("v1")
		w.keep(w.replans(model.CauseQuiet))
		w.watch(slices.Repeat([]string{"v1"}, 12)...)
		w.holds(len(w.open()) == 0, "the choice to wait stands")
	})
}

func TestExpiredMonitorAsksAboutTheWorkThatWaited(t *testing.T) {
	withGoal(t, nil, func(w *world) {
		todo := w.must(owner, "todo add", args{"title": "upgrade", "after": w.monitor("90m")}).todoID()
		expiry := w.now.Add(90 * model.Minute)
		w.watch("v1", "v1")
		w.holds(w.must(owner, "monitor list", nil).Monitors[0].DueAt == expiry, "it wakes for its expiry")
		w.holds(w.poll(owner, kernel.Reading{}) == 0 && len(w.must(owner, "monitor list", nil).Monitors) == 0, "it has ended")
		w.answer("gate approve", w.asks(model.AskQuestion))
		w.take(ada, todo)
	})
}

func TestMonitorOutlivesItsGoalAndReopensIt(t *testing.T) {
	withGoal(t, nil, func(w *world) {
		w.add("work")
		w.monitor("7d")
		w.work(model.Return{Tree: "good"})
		w.watch(slices.Repeat([]string{"v1"}, 8)...)
		w.decides(bob, rule.Stop, 0)
		w.watch("v2")
		w.decides(bob, rule.Work, 0)
		w.must(owner, "goal stop", nil)
		w.holds(w.poll(owner, kernel.Reading{}) == 0, "a stopped Goal polls nothing")
	})
}

func TestAgentsProbeIsHeldWhereNothingConfines(t *testing.T) {
	withGoal(t, nil, func(w *world) {
		takes := func() (n int) {
			w.manage(owner, func(b *kernel.Board) { n = len(b.TakeProbes(9, true)) })
			return n
		}
		w.must(ada, "todo add", args{"title": "work", "until": "./ready"})
		w.monitor("7d")
		w.holds(takes() == 1, "only the owner's runs")
		w.answer("gate approve", args{"gate_id": w.openGates()[0].ID})
		w.holds(takes() == 1, "the approved one runs")

		monitor := w.must(ada, "monitor add", args{"title": "mine", "probe": "./look"}).todoID()
		takes()
		w.answer("gate reject", args{"gate_id": w.openGates()[0].ID})
		withdrawn := where(w.must(owner, "history", args{"events": true}).Events, func(e *kernel.Event) bool { return e.Kind == "gate.withdrawn" })
		w.holds(w.rows().todo(monitor).Finished() && len(withdrawn) == 0, "a rejection ends the monitor, and the Gate once", withdrawn)
	})
}
