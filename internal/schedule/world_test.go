package schedule_test

import (
	"encoding/json"
	"fmt"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"yomp/internal/app"
	"yomp/internal/chat"
	"yomp/internal/courier"
	"yomp/internal/kernel"
	"yomp/internal/lark"
	"yomp/internal/lark/login"
	"yomp/internal/model"
	"yomp/internal/op"
	"yomp/internal/report"
	"yomp/internal/schedule"
	"yomp/internal/store"
	"yomp/internal/testkit"
	"yomp/internal/testkit/larktest"
)

type args map[string]any

// world is a store and a Lark whose clock moves only when a test says so, and a yomp that can crash.
type world struct {
	*testing.T
	env    op.Env
	clock  atomic.Int64
	lark   *larktest.Server
	bridge *lark.Bridge
	goal   string
	chat   string // in Lark
	goals  int

	background bool // yomp is at work by itself
	fuse       int  // the write of that work in which it crashes
	crashes    int
}

type crash struct{}

func newWorld(t *testing.T, url string) *world {
	w := &world{T: t, lark: larktest.New(t)}
	w.env = op.Env{DB: store.Open(testkit.QuickDir(t), url), Dir: t.TempDir(), StateDir: t.TempDir()}
	w.lark.SetClock(func() time.Time { return w.now().Std() })
	// Each write reads the clock once it has its first lock. A crash in write n leaves all that the ones before it did.
	w.env.DB.Clock = func() time.Time {
		if w.background && w.fuse > 0 && locking() {
			if w.fuse--; w.fuse == 0 {
				panic(crash{})
			}
		}
		return w.now().Std()
	}
	t.Cleanup(func() { _ = w.env.DB.Close() })
	if err := login.Save(w.env.StateDir, w.lark.App()); err != nil {
		t.Fatal(err)
	}
	w.newGoal()
	return w
}

func locking() bool {
	caller, _, _, _ := runtime.Caller(3)
	return strings.HasSuffix(runtime.FuncForPC(caller).Name(), "(*Tx).Lock")
}

func onBothStores(t *testing.T, test func(w *world)) {
	t.Parallel()
	testkit.OnBothStores(t, func(t *testing.T, url string) { test(newWorld(t, url)) })
}

// withEachCrash plays a story once for each write that yomp makes by itself, with a crash in that write, and once with none.
func withEachCrash(t *testing.T, story func(w *world)) {
	onBothStores(t, func(w *world) {
		for step := 1; ; step++ {
			w.fuse = step
			w.Logf("with a crash in write %d", step)
			story(w)
			if w.fuse > 0 && step < 4 {
				w.Fatalf("the story has only %d writes", step-1)
			} else if w.fuse > 0 {
				return
			}
			if w.newGoal(); strings.HasSuffix(w.Name(), "postgres") {
				testkit.Slow(w)
			}
		}
	})
}

// newGoal starts afresh in the same store, on a Sunday noon.
func (w *world) newGoal() {
	w.goals++
	w.goal, w.chat, w.bridge = fmt.Sprint("g", w.goals), fmt.Sprint("oc_", w.goals), &lark.Bridge{Env: w.env, Named: app.Named}
	w.clock.Store(int64(w.at("2030-01-06T12:00:00Z")))
	w.lark.Join(w.chat)
	w.lark.Fault(nil)
	w.lark.Alter(nil)
	w.must("", "goal create", args{"objective": "Port the reader", "review_every": 0})
}

func (w *world) at(text string) (at model.Time) {
	if err := at.UnmarshalText([]byte(text)); err != nil {
		w.Fatal(err)
	}
	return at
}

func (w *world) now() model.Time       { return model.Time(w.clock.Load()) }
func (w *world) pass(d model.Duration) { w.clock.Add(int64(d)) }

// survive runs work as serve would, and starts it again after a crash.
func (w *world) survive(work func() error) {
	w.Helper()
	defer func() {
		if w.background = false; w.fuse == 0 {
			if r := recover(); r == (crash{}) {
				w.crashes++
				w.pass(model.Minute)
				w.bridge = &lark.Bridge{Env: w.env, Named: app.Named}
				w.survive(work)
			} else if r != nil {
				panic(r)
			}
		}
	}()
	w.background = true
	if err := work(); err != nil {
		w.Fatal(err)
	}
}

// tend is what serve does over the next few minutes.
func (w *world) tend() {
	w.Helper()
	for end := w.now().Add(5 * model.Minute); ; {
		var again model.Time
		w.survive(func() error {
			round, err := schedule.Tend(w.Context(), w.env, w.goal)
			again = round.Again
			return err
		})
		if again == 0 || again > end {
			return
		}
		w.clock.Store(int64(max(again, w.now()+1)))
	}
}

// answer holds the fields of any result that the tests read.
type answer struct {
	Action    string
	TurnID    string `json:"turn_id"`
	Brief     string
	Skipped   string
	Markdown  string
	Todo      *model.Todo
	Gate      *model.Gate
	Gates     []*model.Gate
	Goal      *model.Goal
	Spent     model.Spend
	Schedule  *schedule.Schedule
	Schedules []*schedule.Schedule
	Period    *report.Period
	Periods   []*report.Period
	Report    *report.Report
	Messages  []*chat.Message
	Events    []*kernel.Event
	Requests  []*model.Request
	Chats     []*lark.Chat
	Effects   []struct {
		ID string `json:"effect_id"`
	}
	json string
}

func (w *world) call(agent, name string, in args) (a answer, err error) {
	w.Helper()
	input, _ := json.Marshal(in)
	result, err := app.Named(name).Invoke(w.Context(), w.env, model.Actor{GoalID: w.goal, AgentID: agent}, input)
	a.json = string(op.JSON(result, err))
	if err := json.Unmarshal([]byte(a.json), &a); err != nil {
		w.Fatalf("%s answered %s: %v", name, a.json, err)
	}
	return a, err
}

func (w *world) must(agent, name string, in args) answer {
	w.Helper()
	a, err := w.call(agent, name, in)
	if err != nil {
		w.Fatalf("%s %v: %s", name, in, a.json)
	}
	return a
}

func (w *world) refused(code model.Code, agent, name string, in args) string {
	w.Helper()
	a, err := w.call(agent, name, in)
	if !model.Is(err, code) {
		w.Fatalf("%s %v: want %s, got %s", name, in, code, a.json)
	}
	return a.json
}

func (w *world) want(holds bool, format string, values ...any) {
	w.Helper()
	if !holds {
		text, _ := json.Marshal(w.periods())
		w.Fatalf(format+"\nThe periods: %s", append(values, text)...)
	}
}

// finish has an agent do a new Todo, and gives its id.
func (w *world) finish(title string) string {
	w.Helper()
	id := w.must("", "todo add", args{"title": title}).Todo.ID
	w.must("ada", "next", args{"todo_id": id})
	w.must("ada", "done", args{})
	return id
}

// weekly adds a report for Mondays at nine.
func (w *world) weekly(more args) *schedule.Schedule {
	w.Helper()
	more["name"], more["weekly"], more["timezone"] = "weekly", "mon 09:00", "UTC"
	return w.must("", "schedule add", more).Schedule
}

func (w *world) periods() []*report.Period {
	return w.must("", "report list", args{"limit": 1000}).Periods
}

// expect compares the periods, unfinished and latest first, with such as "generated/delivered". It gives the first.
func (w *world) expect(states ...string) *report.Period {
	w.Helper()
	var got []string
	periods := w.periods()
	for _, p := range periods {
		got = append(got, fmt.Sprint(p.Generation, "/", p.Delivery))
	}
	w.want(strings.Join(got, " ") == strings.Join(states, " "), "want the periods %v", states)
	return append(periods, nil)[0]
}

// received lists the texts in a conversation.
func (w *world) received(to string) (texts []string) {
	_, id := courier.Destination(to).Cut()
	for _, m := range w.must("", "chat show", args{"conversation_id": id}).Messages {
		texts = append(texts, m.Text)
	}
	return texts
}

// faultOnce fails the next such call to Lark, and no other.
func (w *world) faultOnce(call larktest.Call, fault larktest.Fault) {
	var used atomic.Bool
	w.lark.Fault(func(c larktest.Call) larktest.Fault {
		if c == call && !used.Swap(true) {
			return fault
		}
		return larktest.None
	})
}
