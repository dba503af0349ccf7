package schedule_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"yomp/internal/calendar"
	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/rule"
	"yomp/internal/schedule"
	"yomp/internal/store"
	"yomp/internal/testkit"
	"yomp/internal/testkit/larktest"
)

func TestWarsawAndALaptopThatSleeps(t *testing.T) {
	onBothStores(t, func(w *world) {
		w.must("", "schedule add", args{"name": "daily", "daily": "09:30", "timezone": "Europe/Warsaw"})
		at := func(time string, reports int) {
			w.Helper()
			w.clock.Store(int64(w.at(time)))
			if _, err := schedule.Tend(w.Context(), w.env, w.goal); err != nil {
				w.Fatal(err)
			}
			w.want(len(w.periods()) == reports, "at %s, want %d reports", time, reports)
		}
		at("2030-01-07T09:29:59.999+01:00", 0)
		at("2030-01-07T09:30:00+01:00", 1)
		at("2030-01-10T11:00:00+01:00", 2)
		p := w.periods()[0]
		w.want(p.Since == w.at("2030-01-07T09:30:00+01:00") && p.Until == w.at("2030-01-10T09:30:00+01:00"), "three days are not one period")
		// The clock is set back, and passes those times again.
		at("2030-01-07T09:00:00+01:00", 2)
		at("2030-01-10T09:30:00+01:00", 2)
		w.must("", "schedule update", args{"name": "daily", "daily": "9:30"})
		at("2030-01-10T09:31:00+01:00", 2)
		at("2030-01-11T09:30:00+01:00", 3)
	})
}

func TestAFirstDateAndAnExtraReport(t *testing.T) {
	onBothStores(t, func(w *world) {
		s := w.weekly(args{"first": "2030-01-14"})
		w.want(s.DueAt == w.at("2030-01-14T09:00:00Z"), "it is due at %s", s.DueAt)
		w.pass(2 * model.Day)
		w.finish("Stream the reader")
		w.tend()
		w.expect()
		w.must("", "schedule fire", args{"name": "WEEKLY"})
		w.pass(7 * model.Day)
		w.tend()
		got := w.received(s.To)
		w.want(len(got) == 2 && strings.Contains(got[0], "Stream the reader") && strings.Contains(got[1], "Stream the reader"), "the conversation has %q", got)
	})
}

func TestAnUpdateLosesNoTimeThatHasCome(t *testing.T) {
	onBothStores(t, func(w *world) {
		to := w.weekly(args{}).To
		w.finish("Stream the reader")
		w.pass(3 * model.Day)
		w.must("", "schedule update", args{"name": "weekly", "daily": "8"})
		w.tend()
		got := w.received(to)
		w.want(len(got) == 1 && strings.Contains(got[0], "Stream the reader"), "the conversation has %q", got)
	})
}

func TestProcessesThatRaceFireOnce(t *testing.T) {
	onBothStores(t, func(w *world) {
		path := filepath.Join(w.TempDir(), "all.txt")
		w.weekly(args{"to": "lark:" + w.chat})
		w.must("", "schedule add", args{"name": "file", "daily": "9", "to": "file:" + path})
		w.must("", "schedule add", args{"name": "todo", "daily": "9", "todo": "Sweep"})
		for week := 1; week <= 5; week++ {
			w.pass(7 * model.Day)
			var all sync.WaitGroup
			for range 6 {
				all.Go(func() {
					if _, err := schedule.Tend(w.Context(), w.env, w.goal); err != nil {
						w.Error(err)
					}
				})
			}
			all.Wait()
			w.take(model.Work)
			w.must("ada", "done", args{})
			inFile := strings.Count(string(must(os.ReadFile(path))), "Report on")
			w.want(len(w.periods()) == 2*week && len(w.lark.Sent(w.chat)) == week && inFile == week && w.must("", "status", args{}).Action == "stop", "week %d has %d in the file", week, inFile)
		}
	})
}

func TestAYearOfDailyReportsLosesAndRepeatsNone(t *testing.T) {
	onBothStores(t, func(w *world) {
		if strings.HasSuffix(w.Name(), "postgres") {
			testkit.Slow(w)
		}
		random, drawing, lost := rand.New(rand.NewPCG(44, 7)), new(sync.Mutex), 0
		draw := func(n int) int {
			drawing.Lock()
			defer drawing.Unlock()
			return random.IntN(n)
		}
		w.lark.Fault(func(call larktest.Call) larktest.Fault {
			fault := append([]larktest.Fault{larktest.DropResponse, larktest.DropResponse, larktest.DropRequest, larktest.Limit, larktest.Fail500}, make([]larktest.Fault, 11)...)[draw(16)]
			if drawing.Lock(); call == larktest.Send && fault == larktest.DropResponse {
				lost++
			}
			drawing.Unlock()
			return fault
		})
		due := w.must("", "schedule add", args{"name": "daily", "daily": "00:00", "timezone": "America/Santiago", "to": "lark:" + w.chat}).Schedule.DueAt
		for day := range 365 {
			w.finish(fmt.Sprintf("Work of day %03d.", day))
			w.clock.Store(int64(due.Add(model.Duration(draw(3)) * 4 * model.Hour)))
			if w.fuse = draw(8); draw(10) == 0 {
				w.lark.ExpireTokens()
			}
			w.tend()
			due = w.must("", "schedule list", args{}).Schedules[0].DueAt
		}
		w.lark.Fault(nil)
		w.pass(model.Hour)
		w.tend()

		periods, sent := w.periods(), strings.Join(w.lark.Sent(w.chat), "")
		if len(periods) != 365 || len(w.lark.Sent(w.chat)) != 365 || w.crashes < 100 || lost < 20 {
			w.Fatalf("%d periods and %d messages, through %d crashes and %d lost replies", len(periods), len(w.lark.Sent(w.chat)), w.crashes, lost)
		}
		w.Logf("%d crashes and %d lost replies", w.crashes, lost)
		days := map[string]bool{}
		for day, p := range periods {
			days[calendar.Local(p.Until, p.Zone).Format("2006-01-02")] = true
			if p.Delivery != "delivered" || strings.Count(sent, "End of report "+p.ID) != 1 || strings.Count(sent, fmt.Sprintf("Work of day %03d.", day)) != 1 {
				w.Fatalf("period %+v, or the work of day %d, is not there once", p, day)
			}
		}
		w.want(len(days) == 365, "only %d days have a report", len(days))
	})
}

// play settles Turns through the kernel, each on a new Todo.
func (w *world) play(count int, turn func(i int) (title string, outcome model.Outcome, proof model.Proof, usage model.Usage)) {
	err := w.env.DB.Write(w.Context(), func(tx *store.Tx) error {
		b, err := kernel.Open(tx, model.Actor{GoalID: w.goal, AgentID: "past"})
		for i := 0; i < count && err == nil; i++ {
			title, outcome, proof, usage := turn(i)
			todo := must(b.AddScheduled(kernel.Draft{Title: title}, ""))
			if _, err = b.Next(kernel.Claim{TodoID: todo.ID}); err == nil {
				b.RecordUsage(usage)
				b.Settle(kernel.Settlement{Ruling: rule.Ruling{Outcome: outcome, Proof: proof, Reason: "So it went."}})
				b.Turn = nil
			}
		}
		return err
	})
	if err != nil {
		w.Fatal(err)
	}
}

func TestALongChineseReportReachesLarkWhole(t *testing.T) {
	onBothStores(t, func(w *world) {
		w.must("", "goal configure", args{"daily_turns": 1000})
		w.weekly(args{"to": "lark:" + w.chat})
		w.play(300, func(i int) (string, model.Outcome, model.Proof, model.Usage) {
			return fmt.Sprint("第", i, `项<at user_id="all">🙂`, strings.Repeat("把导入器改为流式读取", 25)), model.Complete, model.Claimed, model.Usage{}
		})
		calls, faults := map[larktest.Call]int{}, map[larktest.Fault]int{}
		var counting sync.Mutex
		w.lark.Fault(func(call larktest.Call) larktest.Fault {
			counting.Lock()
			defer counting.Unlock()
			calls[call]++
			fault := []larktest.Fault{larktest.None, larktest.Limit, larktest.DropResponse, larktest.None, larktest.DropResponse}[calls[call]%5]
			faults[fault]++
			return fault
		})
		w.fuse = 9
		w.pass(model.Day)
		w.tend()
		w.tend()
		p, joined := w.expect("generated/delivered"), ""
		for i, part := range w.lark.Sent(w.chat) {
			heading, text, _ := strings.Cut(part, "\n")
			w.want(heading == fmt.Sprintf("yomp #%s (%d/%d)", p.ID, i+1, p.Parts), "message %d is headed %q", i, heading)
			joined += text
		}
		want := w.must("", "report show", args{"period_id": p.ID}).Report.Text()
		w.Logf("%d bytes in %d parts, through %d dropped responses and %d rate limits", len(want), p.Parts, faults[larktest.DropResponse], faults[larktest.Limit])
		w.want(len(want) > 200_000 && joined == want && faults[larktest.Limit] > 2 && faults[larktest.DropResponse] > 2, "%d of %d bytes arrived", len(joined), len(want))
	})
}

func TestAReportsFigures(t *testing.T) {
	onBothStores(t, func(w *world) {
		measured := model.Usage{Tokens: &model.Tokens{Input: 1000}, USD: new(0.5)}
		w.play(1, func(int) (string, model.Outcome, model.Proof, model.Usage) {
			return "Old", model.Complete, model.Checked, model.Usage{}
		})
		w.pass(8 * model.Day)
		w.play(5, func(i int) (string, model.Outcome, model.Proof, model.Usage) {
			if i == 4 {
				return "Broken", model.Refused, "", measured
			}
			return "Needs you\n# <b>Fine</b>\x1b[2J", model.Complete, []model.Proof{model.Checked, model.Checked, model.Reviewed, model.Claimed}[i], measured
		})
		gate := w.must("", "gate open", args{"question": "Ship it?"}).Gate
		one := w.must("", "report", args{"markdown": true, "timezone": "Asia/Shanghai"})
		text := one.Report.Text()
		for _, line := range []string{
			"Report on g1, Mon 7 Jan 2030 20:00 to Mon 14 Jan 2030 20:00 CST", "Landed: 4 Todos (2 checked, 1 reviewed, 1 claimed)", "Failed: 1 Turn",
			"- In all: 5 Turns, 0s, 5,000 tokens, $2.50", "- Per accepted Todo: 1.2 Turns, 1,250 tokens, $0.62", "Needs you",
			"- Gate " + gate.ID + ": Ship it? (yomp gate approve " + gate.ID + ", or reject)",
		} {
			w.want(len(slices.DeleteFunc(strings.Split(text, "\n"), func(l string) bool { return l != line })) == 1, "want the line %q once in\n%s", line, text)
		}
		w.want(!strings.Contains(text, "Old") && strings.Contains(text, "- Broken (open, P2") && !strings.Contains(text, "\x1b"), "got\n%s", text)
		w.want(strings.Contains(one.Markdown, `- Needs you \# \<b\>Fine`), "got\n%s", one.Markdown)

		// Unknown is not zero, and one span's silence says nothing of another's.
		old := w.must("", "report", args{"since": "2030-01-01", "until": "2d"}).Report
		w.want(old.Accepted.Total == 1 && old.Spent.Tokens == nil && old.PerTodo.USD == nil && old.Spent.Unmeasured == 1, "the old span has %+v", old.Spent)
		w.pass(model.Hour)
		w.play(1, func(int) (string, model.Outcome, model.Proof, model.Usage) {
			return "Unpriced", model.Complete, model.Claimed, model.Usage{Tokens: measured.Tokens}
		})
		w.want(w.must("", "report", args{"since": "5m"}).Report.Spent.USD == nil, "dollars that nobody reported count as zero")
		w.refused(model.Invalid, "", "report", args{"since": "last week"})
		w.refused(model.Invalid, "", "report", args{"since": "1d", "until": "2d"})
	})
}

func TestTodosAndRepeats(t *testing.T) {
	onBothStores(t, func(w *world) {
		first := w.must("bob", "todo add", args{"title": "Update the lockfile", "check": "true", "write_scope": []string{"go.*"}, "priority": "P1"}).Todo
		w.refused(model.Conflict, "", "schedule add", args{"name": "deps", "daily": "9", "repeat": first.ID})
		w.must("", "todo close", args{"todo_id": first.ID})
		w.must("", "schedule add", args{"name": "deps", "daily": "9", "repeat": first.ID[:6]})
		for range 3 {
			w.pass(model.Day)
			w.tend()
		}
		status := w.must("", "status", args{})
		again := w.must("", "todo list", args{"todo_id": w.must("", "schedule list", args{}).Schedules[0].TodoID}).Todo
		w.want(strings.Contains(status.json, `"open":1,`) && status.Goal.Status == model.GoalActive, "they piled up: %s", status.json)
		w.want(again.ID != first.ID && again.Check == "true" && again.CheckBy == model.ByAgent && again.Priority == "P1" && slices.Equal(again.WriteScopes, first.WriteScopes), "the repeat is %+v", again)
	})
}

func TestATodoOnlyForWhatHasChanged(t *testing.T) {
	onBothStores(t, func(w *world) {
		w.must("", "schedule add", args{"name": "prs", "preset": "pull-requests", "if_changed": "cat prs"})
		after := func(content string) *schedule.Schedule {
			if err := os.WriteFile(filepath.Join(w.env.Dir, "prs"), []byte(content), 0o600); err != nil {
				w.Fatal(err)
			}
			w.pass(model.Hour)
			w.tend()
			return w.must("", "schedule list", args{}).Schedules[0]
		}
		for range 2 {
			w.pass(model.Hour)
			w.tend()
		}
		w.want(strings.Contains(w.must("", "schedule list", args{}).Schedules[0].Trouble, "prs") && strings.Count(w.must("", "history", args{"events": true}).json, "schedule.troubled") == 1, "its failure is not told once")
		s := after("")
		w.want(s.TodoID == "" && s.Trouble == "", "no output gave %+v", s)
		first := after("12 Fix the reader").TodoID
		w.want(strings.Contains(w.take(model.Work).Brief, "> 12 Fix the reader"), "the brief lacks the output")
		w.must("ada", "todo drop", args{"todo_id": first})
		w.want(after("12 Fix the reader").TodoID == first && after("13 More").TodoID != first, "it does not follow the output")
	})
}

func TestBadSchedulesChangeNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	w.weekly(args{})
	w.refused(model.OwnerOnly, "ada", "schedule add", args{"name": "mine", "daily": "9"})
	w.refused(model.Conflict, "", "schedule add", args{"name": "Weekly", "daily": "9"})
	for _, in := range []args{
		{}, {"daily": "9", "cron": "@daily"}, {"daily": "25:00"}, {"daily": "9", "timezone": "CEST"}, {"daily": "9", "first": "soon"}, {"daily": "9", "name": "../up"},
		{"daily": "9", "to": "mail:me"}, {"daily": "9", "to": "file:"}, {"daily": "9", "to": "lark:nope"}, {"daily": "9", "to": "lark"}, {"daily": "9", "check": "true"},
		{"daily": "9", "todo": "T", "to": "chat"}, {"daily": "9", "todo": "T", "narrative": true}, {"daily": "9", "todo": " "}, {"daily": "9", "assignee": "ada"}, {"preset": "triage", "repeat": "x"},
	} {
		if in["name"] == nil {
			in["name"] = "bad"
		}
		w.refused(model.Invalid, "", "schedule add", in)
	}
	w.want(len(w.must("", "schedule list", args{}).Schedules) == 1 && strings.Count(w.must("", "chat list", args{}).json, "conversation_id") == 1, "something was left")
}
