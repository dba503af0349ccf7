package kernel_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"yomp/internal/attached"
	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/op"
	"yomp/internal/poll"
	"yomp/internal/rule"
	"yomp/internal/store"
	"yomp/internal/testkit"
)

var operations = slices.Concat(kernel.Ops(), attached.Ops(), []op.Op{poll.Op()})

// args are an operation's input.
type args map[string]any

// The callers of the tests that have one Goal.
var (
	owner = model.Actor{}
	ada   = model.Actor{AgentID: "ada"}
	bob   = model.Actor{AgentID: "bob"}
)

// world is a store whose clock moves only when a test says so.
type world struct {
	*testing.T
	env   op.Env
	now   model.Time
	trace []string

	cutOff map[string]bool // the Turns whose runner died after they had reported tokens
}

func newWorld(t *testing.T, url string) *world {
	w := &world{T: t, cutOff: map[string]bool{}, now: model.At(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC))}
	w.env = op.Env{DB: store.Open(testkit.QuickDir(t), url), Dir: t.TempDir()}
	w.env.DB.Clock = func() time.Time { return w.now.Std() }
	t.Cleanup(func() {
		_ = w.env.DB.Close()
		if t.Failed() {
			t.Log("What led there:\n" + strings.Join(w.trace[max(len(w.trace)-400, 0):], "\n"))
		}
	})
	return w
}

// withGoal runs a test on both databases, each with the one Goal g.
func withGoal(t *testing.T, settings args, test func(w *world)) {
	t.Parallel()
	testkit.OnBothStores(t, func(t *testing.T, url string) {
		w := newWorld(t, url)
		w.must(owner, "goal create", args{"objective": "g"})
		w.must(owner, "goal configure", settings)
		test(w)
	})
}

func (w *world) note(format string, values ...any) {
	w.trace = append(w.trace, w.now.String()+" "+fmt.Sprintf(format, values...))
}

func (w *world) pass(d model.Duration) { w.now = w.now.Add(d) }

// answer holds the fields of any result that the tests read.
type answer struct {
	Action   rule.Action
	Reason   string
	Next     string
	Token    string
	Brief    string
	TurnID   string     `json:"turn_id"`
	WakeAt   model.Time `json:"wake_at"`
	Outcome  model.Outcome
	Replayed bool
	Polled   int
	Todo     *model.Todo
	Gate     *model.Gate
	Gates    []*model.Gate
	Goal     *model.Goal
	Spent    model.Spend
	Today    model.Spend `json:"last_24h"`
	Limits   []kernel.Allowance
	Resting  map[string]model.HostState `json:"resting_hosts"`
	Monitors []*model.Probe
	Turns    []*model.Turn
	Events   []*kernel.Event
	Todos    []*model.Todo `json:"-"`
	Matched  int64
	Keys     map[string]string
	Edges    []kernel.Edge
	Partial  bool
}

func (a answer) todoID() string { return model.Known(a.Todo).ID }

func operation(name string) (op.Op, bool) {
	i := slices.IndexFunc(operations, func(o op.Op) bool { return o.Name == name })
	return operations[max(i, 0)], i >= 0
}

func (w *world) call(by model.Actor, name string, in args) (a answer, err error) {
	w.Helper()
	o, known := operation(name)
	input, err := json.Marshal(in)
	if !known || err != nil {
		w.Fatalf("cannot call %s with %v", name, in)
	}
	result, err := o.Invoke(w.Context(), w.env, by, input)
	text := op.JSON(result, err)
	if o.Writes && in["dry_run"] == nil {
		w.note("%v %s %s → %s", by, name, input, model.Clip(string(text), 170))
	}
	if err := json.Unmarshal(text, &a); err != nil {
		w.Fatalf("%s answered %s: %v", name, text, err)
	}
	// In a status, todos is an object of counts.
	var list struct{ Todos []*model.Todo }
	_ = json.Unmarshal(text, &list)
	a.Todos = list.Todos
	return a, err
}

func (w *world) must(by model.Actor, name string, in args) answer {
	w.Helper()
	a, err := w.call(by, name, in)
	if err != nil {
		w.Fatalf("%s %v by %v: %v", name, in, by, err)
	}
	return a
}

func (w *world) refused(code model.Code, by model.Actor, name string, in args) {
	w.Helper()
	if _, err := w.call(by, name, in); !model.Is(err, code) {
		w.Fatalf("%s %v by %v gave %v, want %s", name, in, by, err, code)
	}
}

func (w *world) add(title string) string {
	w.Helper()
	return w.must(owner, "todo add", args{"title": title}).todoID()
}

// take expects next to lease a Todo, and returns the caller inside that Turn.
func (w *world) take(by model.Actor, todoID string) model.Actor {
	w.Helper()
	a := w.must(by, "next", nil)
	if a.todoID() != todoID {
		w.Fatalf("%s got Todo %q, want %s: %s", by.Name(), a.todoID(), todoID, a.Reason)
	}
	by.TurnID = a.TurnID
	return by
}

// decides expects should-run to give an action and a time to wake.
func (w *world) decides(by model.Actor, action rule.Action, wakeAt model.Time) answer {
	w.Helper()
	a := w.must(by, "quota should-run", nil)
	if a.Action != action || a.WakeAt != wakeAt {
		w.Fatalf("at %s the decision is %s until %s, want %s until %s: %s", w.now, a.Action, a.WakeAt, action, wakeAt, a.Reason)
	}
	return a
}

// manage writes as a runner does.
func (w *world) manage(by model.Actor, fn func(*kernel.Board)) {
	w.Helper()
	if err := w.env.DB.Write(w.Context(), kernel.Attending(by, func(b *kernel.Board) error { fn(b); return nil })); err != nil {
		w.Fatal(err)
	}
}

// hand gives the kernel what a launch left.
func (w *world) hand(b *kernel.Board, r model.Return) {
	w.note("Turn %s returns %q on %s", b.Turn.ID, r.Ending, r.Tree)
	first := b.Turn.Commit == ""
	if b.Return(r); first && r.Ending == model.Orphaned && b.Turn.Usage.Tokens != nil {
		w.cutOff[b.Turn.ID] = true
	}
}

// poll gives every probe that is due the same reading, and counts them.
func (w *world) poll(by model.Actor, reading kernel.Reading) (polled int) {
	w.manage(by, func(b *kernel.Board) {
		for _, probe := range b.TakeProbes(100, false) {
			w.note("the probe of %s reads %+v", probe.TodoID, reading)
			b.RecordPoll(probe, reading)
			polled++
		}
	})
	return polled
}

// lease claims as a runner does. The Turn is nil if there is no work.
func (w *world) lease(by model.Actor) (decision rule.Decision, turn *model.Turn) {
	w.Helper()
	w.manage(by, func(b *kernel.Board) {
		var err error
		if decision, err = b.Next(kernel.Claim{Host: "command", Slot: by.AgentID}); err != nil {
			w.Fatal(err)
		}
		if decision.ShouldRun() {
			turn = b.Turn
		}
	})
	w.note("%v leases: %s %s, Turn %s", by, decision.Action, model.Known(decision.Todo).ID, model.Known(turn).ID)
	return decision, turn
}
