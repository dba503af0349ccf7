package schedule_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"yomp/internal/model"
	"yomp/internal/testkit/larktest"
)

// dueReplan leaves a periodic replan at the head of the queue, and gives a Todo that is done.
func (w *world) dueReplan() string {
	w.must("", "todo add", args{"title": "Later", "priority": "P4"})
	w.must("", "goal configure", args{"review_every": 1})
	done := w.finish("Stream the reader")
	w.must("", "goal configure", args{"review_every": 0})
	return done
}

func (w *world) take(kind model.Kind) answer {
	w.Helper()
	a := w.must("ada", "next", args{})
	w.want(a.Todo != nil && a.Todo.Kind == kind, "want a %s Todo, got %s", kind, a.json)
	return a
}

func TestAReplanComesFirstAndThenThatSamePeriod(t *testing.T) {
	for _, narrative := range []bool{false, true} {
		t.Run(fmt.Sprint("narrative=", narrative), func(t *testing.T) {
			withEachCrash(t, func(w *world) {
				to, done := w.weekly(args{"narrative": narrative}).To, w.dueReplan()
				w.pass(model.Day)
				w.tend()
				first := w.expect("waiting/not_started")
				w.take(model.Replan)
				w.want(w.must("bob", "next", args{}).Action == "wait", "another Agent got work during the replan")
				w.tend()
				w.want(strings.HasPrefix(w.expect("waiting/not_started").Reason, "A replan comes first."), "the reason is not shown")
				if w.must("ada", "done", args{}); narrative {
					w.take(model.KindReport)
					w.must("ada", "done", args{"note": "The reader streams [" + done + "]."})
				}
				w.tend()
				w.tend()
				p, got := w.expect("generated/delivered"), w.received(to)
				w.want(p.ID == first.ID && p.Since == w.at("2029-12-31T09:00:00Z") && p.Until == w.at("2030-01-07T09:00:00Z"), "it is another period")
				w.want(len(got) == 1 && strings.Contains(got[0], "Stream the reader (claimed") && strings.Contains(got[0], "> The reader streams") == narrative, "the conversation has %q", got)
			})
		})
	}
}

func TestAReplanThatWaitsOrIsRefusedKeepsThePeriodAtNoCost(t *testing.T) {
	for name, c := range map[string]struct {
		hinder func(*world) (free func())
		reason string
	}{
		"waits": {func(w *world) func() {
			gate := w.must("", "gate open", args{"question": "Go on?", "blocks_goal": true}).Gate
			return func() { w.must("", "gate approve", args{"gate_id": gate.ID}) }
		}, "waits for the owner"},
		"refused": {func(w *world) func() {
			w.must("", "goal configure", args{"max_turns": 1})
			return func() { w.must("", "goal configure", args{"max_turns": 9}) }
		}, "The limit of 1 Turn is reached"},
	} {
		t.Run(name, func(t *testing.T) {
			withEachCrash(t, func(w *world) {
				to := w.weekly(args{"narrative": true}).To
				w.dueReplan()
				free := c.hinder(w)
				w.pass(model.Day)
				w.tend()
				first := w.expect("waiting/not_started")
				for range 3 {
					w.pass(7 * model.Day)
					w.tend()
					w.want(w.must("ada", "next", args{}).TurnID == "", "a Turn began")
				}
				p := w.expect("waiting/not_started")
				w.want(p.ID == first.ID && p.NeedsOwner && strings.Contains(p.Reason, "A replan comes first") && strings.Contains(p.Reason, c.reason), "the reason is not shown")
				w.want(w.must("", "status", args{}).Spent.Turns == 1 && len(w.received(to)) == 0, "something was spent or sent")
				w.want(strings.Count(w.must("", "history", args{"events": true}).json, "schedule.troubled") == 1, "the owner was not told once")

				free()
				w.take(model.Replan)
				w.must("ada", "done", args{})
				w.take(model.KindReport)
				w.must("ada", "done", args{"note": "A slow week."})
				w.tend()
				// The three weeks that passed are one period, with nothing to narrate.
				w.expect("generated/delivered", "generated/delivered")
				got := w.received(to)
				w.want(len(got) == 2 && strings.Contains(got[0], first.ID) && strings.Contains(got[1], "Mon 7 Jan 2030 09:00 to Mon 28 Jan 2030 09:00"), "the conversation has %q", got)
			})
		})
	}
}

func TestACrashAfterTheModelReturnedNeedsNoOtherCall(t *testing.T) {
	withEachCrash(t, func(w *world) {
		path := filepath.Join(w.TempDir(), "reports.md")
		w.weekly(args{"narrative": true, "to": "file:" + path})
		w.finish("Stream the reader")
		w.pass(model.Day)
		w.tend()
		w.take(model.KindReport)
		w.must("ada", "done", args{"note": "It *streams*."})
		w.tend()
		w.expect("generated/delivered")
		status, text := w.must("", "status", args{}), must(os.ReadFile(path))
		w.want(status.Spent.Turns == 2 && status.Action == "stop" && status.Goal.Status == model.GoalDone, "the Goal stands as %s", status.json)
		w.want(strings.Count(string(text), `> It \*streams\*.`) == 1, "the file has %s", text)
	})
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestALostAcknowledgementSendsNoDuplicate(t *testing.T) {
	for name, fault := range map[string]larktest.Fault{"the answer is lost": larktest.DropResponse, "the request is lost": larktest.DropRequest} {
		t.Run(name, func(t *testing.T) {
			withEachCrash(t, func(w *world) {
				w.weekly(args{"to": "lark:" + w.chat})
				// Lark's own dropping of repeats must not be what saves it.
				var sends atomic.Int64
				w.lark.Fault(func(call larktest.Call) larktest.Fault {
					if call == larktest.Send && sends.Add(1) == 1 {
						return fault
					}
					return larktest.None
				})
				w.pass(model.Day)
				w.tend()
				w.expect("generated/delivered")
				wanted := map[larktest.Fault]int64{larktest.DropResponse: 1, larktest.DropRequest: 2}[fault]
				w.want(len(w.lark.Sent(w.chat)) == 1 && sends.Load() == wanted, "%d sends left %q", sends.Load(), w.lark.Sent(w.chat))
			})
		})
	}
}

func TestAnOutcomeThatCannotBeLearnedIsHeld(t *testing.T) {
	for settle, want := range map[string]struct {
		state string
		sent  int
	}{
		"report confirm": {"sent", 2}, "effect done": {"sent", 2}, "report retire": {"retired", 2},
		"report send": {"delivered", 3}, "effect abandon": {"delivered", 3},
	} {
		t.Run(settle, func(t *testing.T) {
			play := onBothStores
			if settle == "report confirm" {
				play = withEachCrash
			}
			play(t, func(w *world) {
				w.weekly(args{"to": "lark:" + w.chat})
				w.lark.Alter(func(text string) string { return text[:len(text)-30] })
				w.pass(model.Day)
				w.tend()
				held := w.expect("generated/held")
				w.want(held.NeedsOwner && held.Reason == "What arrived is not what was sent.", "it is not shown")

				w.lark.Alter(nil)
				w.pass(7 * model.Day)
				w.tend()
				w.expect("generated/held", "generated/delivered")
				w.want(strings.Contains(w.lark.Sent(w.chat)[1], "Report "+held.ID+" has not gone out"), "the next report does not mention it")

				in := args{"period_id": held.ID}
				if strings.HasPrefix(settle, "effect") {
					in = args{"effect_id": w.must("", "effect list", args{}).Effects[0].ID}
				}
				w.refused(model.OwnerOnly, "ada", settle, in)
				w.must("", settle, in)
				w.tend()
				p := w.must("", "report show", args{"period_id": held.ID}).Period
				w.want(len(w.must("", "effect list", args{}).Effects) == 0, "an Effect is left unknown")
				w.want(string(p.Delivery) == want.state && p.ClosedAt != 0 && len(w.lark.Sent(w.chat)) == want.sent, "Lark has %d messages", len(w.lark.Sent(w.chat)))
			})
		})
	}
}

func TestAChatThatCannotBeReadHoldsALostSendUntilItCan(t *testing.T) {
	withEachCrash(t, func(w *world) {
		w.weekly(args{"to": "lark:" + w.chat})
		w.lark.Fault(func(call larktest.Call) larktest.Fault {
			return map[larktest.Call]larktest.Fault{larktest.Send: larktest.DropResponse, larktest.List: larktest.Forbid}[call]
		})
		w.pass(model.Day)
		w.tend()
		w.pass(2 * model.Hour) // past the window in which Lark drops a repeat
		w.tend()
		w.want(strings.Contains(w.expect("generated/held").Reason, "The app lacks a scope"), "the reason is not shown")
		w.lark.Fault(nil)
		w.pass(model.Hour)
		w.tend()
		w.expect("generated/delivered")
		w.want(len(w.lark.Sent(w.chat)) == 1, "Lark has %q", w.lark.Sent(w.chat))
	})
}

func TestWhatCannotBeReadBackIsOnlySent(t *testing.T) {
	onBothStores(t, func(w *world) {
		var answers atomic.Int64
		hook := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, _ *http.Request) {
			switch answers.Add(1) {
			case 1:
				out.WriteHeader(http.StatusServiceUnavailable)
			case 3:
				panic(http.ErrAbortHandler)
			}
		}))
		defer hook.Close()
		w.weekly(args{"to": hook.URL + "/secret-path"})
		for range 2 {
			w.pass(7 * model.Day)
			w.tend()
		}
		w.expect("generated/held", "generated/sent")
		w.want(answers.Load() == 3, "the hook got %d requests", answers.Load())
		for _, name := range []string{"schedule list", "report list", "report", "effect list"} {
			w.want(!strings.Contains(w.must("", name, args{}).json+w.must("", "history", args{"events": true}).json, "secret-path"), "%s shows the URL", name)
		}

		w.newGoal()
		w.weekly(args{"to": "lark:" + w.chat})
		var reads atomic.Int64
		w.lark.Fault(func(call larktest.Call) larktest.Fault {
			if call != larktest.Get && call != larktest.List {
				return larktest.None
			}
			return []larktest.Fault{larktest.Limit, larktest.Forbid}[min(reads.Add(1)-1, 1)]
		})
		w.pass(model.Day)
		w.tend()
		w.expect("generated/sent")
	})
}

func TestPausedKeepsEverythingAndSendsNothing(t *testing.T) {
	for pause, resume := range map[string]string{"schedule pause": "schedule resume", "goal stop": "goal resume"} {
		t.Run(pause, func(t *testing.T) {
			name := map[string]args{"schedule pause": {"name": "weekly"}, "goal stop": {}}[pause]
			withEachCrash(t, func(w *world) {
				w.weekly(args{"to": "lark:" + w.chat, "narrative": true})
				w.must("", "todo add", args{"title": "Never", "assignee": "nobody"})
				w.lark.Fault(func(larktest.Call) larktest.Fault { return larktest.Limit })
				w.lark.ResetSeconds = 600
				w.pass(model.Day)
				w.tend()
				w.finish("Stream the reader")
				w.pass(7 * model.Day)
				w.tend()
				w.expect("waiting/not_started", "generated/pending")

				w.must("", pause, name)
				w.lark.Fault(nil)
				w.pass(21 * model.Day)
				w.tend()
				p := w.expect("waiting/not_started", "generated/pending")
				w.want(len(w.lark.Sent(w.chat)) == 0 && w.must("ada", "next", args{}).TurnID == "" && strings.Contains(p.Next, resume), "something went on")
				w.refused(model.Blocked, "", "report send", args{"period_id": p.ID})

				w.must("", resume, name)
				w.take(model.KindReport)
				w.must("ada", "done", args{"note": "Back again."})
				w.tend()
				w.expect("generated/delivered", "generated/delivered", "generated/delivered")
				w.want(len(w.lark.Sent(w.chat)) == 3, "Lark has %q", w.lark.Sent(w.chat))
			})
		})
	}
}

func TestAPendingPeriodKeepsItsDestination(t *testing.T) {
	withEachCrash(t, func(w *world) {
		first, folder := w.weekly(args{"narrative": true}).To, w.TempDir()
		w.finish("Stream the reader")
		w.pass(model.Day)
		w.tend()
		w.must("", "schedule update", args{"name": "weekly", "to": "file:" + folder, "narrative": false})
		w.take(model.KindReport)
		w.must("ada", "done", args{"note": "One thing."})
		w.tend()
		w.want(len(w.received(first)) == 1 && len(must(os.ReadDir(folder))) == 0, "it went to the new destination")
		w.pass(7 * model.Day)
		w.tend()
		files := must(os.ReadDir(folder))
		w.want(len(w.received(first)) == 1 && len(files) == 1 && files[0].Name() == w.goal+"-weekly-2030-01-14.md", "the folder has %v", files)
	})
}

func TestAFailedGenerationCanBeRetiredAndNeverReplays(t *testing.T) {
	withEachCrash(t, func(w *world) {
		to := w.weekly(args{"narrative": true}).To
		w.finish("Stream the reader")
		w.pass(model.Day)
		w.tend()
		for range 2 {
			w.take(model.KindReport)
			w.must("ada", "done", args{"outcome": "blocked", "note": "No words."})
			w.tend()
		}
		failed := w.expect("failed/not_started")
		w.want(failed.NeedsOwner && strings.Contains(failed.Reason, "No words.") && w.must("ada", "next", args{}).Action == "stop", "it is not shown, or goes on")
		w.must("", "report retire", args{"period_id": failed.ID})
		w.refused(model.Conflict, "", "report send", args{"period_id": failed.ID})
		w.pass(7 * model.Day)
		w.tend()
		w.want(w.must("ada", "next", args{}).Action == "stop", "the failure is itself to be narrated")
		w.expect("generated/delivered", "failed/retired")
		got := w.received(to)
		w.want(len(got) == 1 && !strings.Contains(got[0], "Stream the reader"), "the conversation has %q", got)
		w.want(w.must("", "report show", args{"period_id": failed.ID}).Report.Accepted.Total == 1, "its sources are gone")
	})
}

func TestTheOwnerCanSendAReportWithoutItsNarrative(t *testing.T) {
	onBothStores(t, func(w *world) {
		to := w.weekly(args{"narrative": true, "assignee": "writer"}).To
		w.finish("Stream the reader")
		w.pass(model.Day)
		w.tend()
		p := w.expect("waiting/not_started")
		w.want(p.Reason == "Its narrative waits for Agent writer." && w.must("ada", "next", args{}).TurnID == "", "another Agent may take it")
		turn := w.must("writer", "next", args{}).TurnID
		w.want(w.must("", "report send", args{"period_id": p.ID}).Period.Delivery == "delivered" && len(w.received(to)) == 1, "it did not go")
		w.refused(model.TurnExpired, "writer", "done", args{"turn_id": turn, "note": "Too late."})
	})
}

func TestANarrativeIsValidated(t *testing.T) {
	onBothStores(t, func(w *world) {
		w.weekly(args{"narrative": true})
		done := w.finish("Use base64json")
		w.pass(model.Day)
		w.tend()
		turn := w.take(model.KindReport)
		w.want(strings.Contains(turn.Brief, "Use base64json (claimed, Todo "+done), "the brief is %s", turn.Brief)
		for _, text := range []string{"", " \n", "See [zzzzzzzzzz].", "Todo q7q7 landed.", "完成了k3x7d2nfra。", "Commit 9fceb02d fixed it.",
			"Todo qwertyuiop landed.", "See [" + done + ", asdfghjklz].", "Commit 12345678.", "[base64json]", strings.Repeat("长", 8001)} {
			w.refused(model.CheckFailed, "ada", "done", args{"note": text})
		}
		w.refused(model.Blocked, "ada", "todo add", args{"title": "More"})
		w.refused(model.Blocked, "", "todo close", args{"todo_id": turn.Todo.ID})
		w.refused(model.OwnerOnly, "bob", "todo drop", args{"todo_id": turn.Todo.ID})
		w.must("ada", "done", args{"note": fmt.Sprintf("Everything we understand: base64json [%s] took Turn 1 of 1234567, and each Todo 200ms. It moved argv[index] to ed25519, as one Turn introduced. See [Turn %s].\nNeeds you", done[:6], turn.TurnID)})
		w.tend()
		w.expect("generated/delivered")
	})
}
