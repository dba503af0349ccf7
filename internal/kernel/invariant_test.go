package kernel_test

import (
	"encoding/json"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/op"
	"yomp/internal/rule"
	"yomp/internal/scope"
	"yomp/internal/store"
)

type waitRow struct {
	TodoID  string         `db:"todo_id"`
	OnID    string         `db:"on_id"`
	Kind    model.WaitKind `db:"kind"`
	Pending bool           `db:"pending"`
}

// rows are the stored state, read past the kernel.
type rows struct {
	goals  []*model.Goal
	todos  []*model.Todo
	gates  []*model.Gate
	turns  []*model.Turn
	waits  []*waitRow
	probes []*model.Probe
	others []int64 // the sizes of the tables that only grow
}

func all[T any](tx *store.Tx, table, order string) []*T {
	return (&store.Table[T]{Name: table}).All(tx, "ORDER BY "+order)
}

func (w *world) rows() (r rows) {
	err := w.env.DB.Read(w.Context(), func(tx *store.Tx) error {
		r = rows{
			all[model.Goal](tx, "goals", "goal_id"), all[model.Todo](tx, "todos", "goal_id, seq"), all[model.Gate](tx, "gates", "goal_id, seq"),
			all[model.Turn](tx, "turns", "goal_id, seq"), all[waitRow](tx, "waits", "todo_id, on_id"), all[model.Probe](tx, "probes", "due_at, todo_id"),
			store.Values[int64](tx, `SELECT count(*) FROM events UNION ALL SELECT count(*) FROM spend UNION ALL SELECT count(*) FROM operations`),
		}
		return nil
	})
	if err != nil {
		w.Fatal(err)
	}
	return r
}

func where[T any](list []*T, keep func(*T) bool) []*T {
	return slices.DeleteFunc(slices.Clone(list), func(item *T) bool { return !keep(item) })
}

func (r rows) todo(id string) *model.Todo {
	return where(r.todos, func(t *model.Todo) bool { return t.ID == id })[0]
}

func (r rows) pending(todoID string) []*waitRow {
	return where(r.waits, func(wait *waitRow) bool { return wait.Pending && wait.TodoID == todoID })
}

func (w *world) holds(condition bool, claim string, subjects ...any) {
	w.Helper()
	if !condition {
		text, _ := json.Marshal(subjects)
		w.Fatalf("It is not so that %s: %s", claim, text)
	}
}

// sound checks what must be true of the rows after any write.
func (w *world) sound(r rows) {
	for _, goal := range r.goals {
		w.soundTotals(r, goal)
	}
	for _, todo := range r.todos {
		w.soundTodo(r, todo)
	}
	for _, gate := range r.gates {
		awaited := slices.ContainsFunc(r.waits, func(wait *waitRow) bool { return wait.Pending && wait.OnID == gate.ID })
		w.holds(awaited == (gate.Status == model.GateOpen && gate.Scope == model.ScopeTodos), "just the open Gates on Todos are waited on", gate)
	}
	live := where(r.turns, func(turn *model.Turn) bool { return turn.Live(w.now) })
	for i, a := range live {
		w.holds(r.todo(a.TodoID).TurnID == a.ID, "a live Turn holds its Todo", a)
		for _, b := range live[:i] {
			w.holds(a.AgentID != b.AgentID || a.GoalID != b.GoalID, "an Agent has one live Turn in a Goal", a, b)
			for _, held := range r.todo(a.TodoID).WriteScopes {
				overlaps := slices.ContainsFunc(r.todo(b.TodoID).WriteScopes, func(other string) bool { return scope.Overlap(held, other) })
				w.holds(!overlaps, "live Turns write in different places", a, b)
			}
		}
	}
}

func paid(turn *model.Turn) bool { return !turn.Free && turn.Outcome != model.Cancelled }

func (w *world) soundTotals(r rows, goal *model.Goal) {
	var counts model.Counts
	for _, todo := range where(r.todos, func(t *model.Todo) bool { return t.GoalID == goal.ID }) {
		*counts.Of(todo.Status)++
	}
	w.holds(counts == goal.Todos, "the counts equal the rows", counts, goal.Todos)
	monitors := where(r.todos, func(t *model.Todo) bool { return t.GoalID == goal.ID && t.Kind == model.Monitor && !t.Finished() })
	w.holds(goal.Monitors == int64(len(monitors)), "the monitors are counted", goal.Monitors, monitors)
	w.holds(goal.Status != model.GoalDone || goal.Unfinished() == 0, "a done Goal has nothing left", goal)
	w.holds(goal.Status != model.GoalActive || goal.Unfinished() > 0 || counts.Done == 0, "a Goal with nothing left is done", goal)

	var turns, unmeasured, tokens int64
	var usd float64
	for _, turn := range where(r.turns, func(t *model.Turn) bool { return t.GoalID == goal.ID }) {
		tokens, usd = tokens+model.Known(turn.Usage.Tokens).Total(), model.AddUSD(usd, model.Known(turn.Usage.USD))
		if w.cutOff[turn.ID] {
			unmeasured++
		}
		if turn.Outcome != "" && paid(turn) {
			if turns++; turn.Usage.Tokens == nil {
				unmeasured++
			}
		}
	}
	spent := goal.Spent.Tally()
	w.holds(spent.Turns == turns && spent.Tokens == tokens && spent.USD == usd && goal.Spent.Unmeasured == unmeasured,
		"each Turn is spent once", spent, goal.Spent.Unmeasured, turns, tokens, usd, unmeasured)
}

func (w *world) soundTodo(r rows, todo *model.Todo) {
	waits := r.pending(todo.ID)
	holders := where(r.turns, func(turn *model.Turn) bool { return turn.TodoID == todo.ID && turn.Outcome == "" })
	w.holds(todo.ParentID != todo.ID, "no Todo is its own parent", todo)
	w.holds((todo.Status == model.Done) == (todo.Proof != ""), "just the done Todos have a proof", todo)
	probed := slices.ContainsFunc(r.probes, func(p *model.Probe) bool { return p.TodoID == todo.ID })
	w.holds(probed == slices.ContainsFunc(waits, func(wait *waitRow) bool { return wait.Kind == model.WaitProbe }), "a probe lasts as long as the wait on it", todo)
	w.holds(todo.Kind != model.Monitor || todo.Finished() || probed, "a monitor is only ever polled", todo)
	switch {
	case todo.Finished():
		w.holds(len(waits)+len(holders) == 0 && todo.TurnID == "" && todo.DueAt == 0, "a finished Todo is left alone", todo)
		return
	case len(holders) > 0:
		w.holds(len(holders) == 1 && todo.Status == model.Running && todo.DueAt == holders[0].ExpiresAt, "a held Todo runs until its lease ends", todo)
	case len(waits) > 0 || todo.DueAt != 0:
		w.holds(todo.Status == model.Waiting && (todo.DueAt == 0 || todo.DueAt == todo.NotBefore), "a Todo with a wait is waiting", todo)
	default:
		w.holds(todo.Status == model.Open && todo.NotBefore <= w.now, "a Todo with no wait is open", todo)
	}
	for _, wait := range waits {
		w.holds(wait.Kind == model.WaitGate || wait.Kind == model.WaitProbe || !r.todo(wait.OnID).Finished(), "a wait ends with its cause", wait)
		w.holds(wait.Kind != model.WaitReplan || todo.Kind == model.Work, "a replan is about Todos that an agent can change", todo)
	}
	if todo.Kind == model.Review {
		w.holds(r.todo(todo.Attempt.Subject).Attempt.Submission != nil, "a review has work to judge", todo)
	}
}

// admitted checks a Turn that was just leased against the rules, counting rows afresh.
func (w *world) admitted(r rows, turn *model.Turn) {
	goal := where(r.goals, func(g *model.Goal) bool { return g.ID == turn.GoalID })[0]
	todo := r.todo(turn.TodoID)
	w.holds(goal.Status == model.GoalActive, "only an active Goal starts work", goal)
	w.holds(len(r.pending(todo.ID)) == 0 && todo.NotBefore <= w.now, "a waiting Todo does not start", todo)
	w.holds(todo.Assignee == "" || todo.Assignee == turn.AgentID, "only its assignee takes a Todo", todo)
	w.holds(turn.Managed() || todo.Kind != model.Review && todo.Attempt.Submission == nil, "only a runner reviews and lands", todo)
	for _, gate := range where(r.gates, func(g *model.Gate) bool { return g.GoalID == goal.ID && g.Status == model.GateOpen }) {
		w.holds(gate.Scope != model.ScopeGoal && gate.AgentID != turn.AgentID, "a Gate bars its scope", gate)
	}
	if turn.Free {
		return
	}
	w.holds(goal.Hosts[turn.Host].Until <= w.now, "a resting host does not start", goal)
	replans := where(r.todos, func(t *model.Todo) bool { return t.GoalID == goal.ID && t.Kind == model.Replan && !t.Finished() })
	w.holds(turn.Kind != model.Work || len(replans) == 0, "no work starts during a replan", replans)
	total := where(r.turns, func(t *model.Turn) bool { return t.GoalID == goal.ID && paid(t) })
	today := where(total, func(t *model.Turn) bool { return t.Outcome == "" || w.now.Sub(t.EndedAt) < model.Day })
	limits := goal.Limits
	w.holds(limits.MaxTurns == nil || int64(len(total)) <= *limits.MaxTurns, "max-turns holds", len(total))
	w.holds(limits.DailyTurns == nil || int64(len(today)) <= *limits.DailyTurns, "daily-turns holds", len(today))
	w.holds(limits.MaxTokens == nil || goal.Spent.Tally().Tokens < *limits.MaxTokens, "max-tokens holds", goal)
}

// readsAsWrites checks that a read, which cannot store what time has done, shows it all the same.
func (w *world) readsAsWrites(by model.Actor) {
	var views []string
	var status kernel.Status
	var pollAt model.Time
	view := kernel.Attending(by, func(b *kernel.Board) error {
		status, pollAt = b.Status(), b.NextPoll()
		text, err := json.Marshal([]any{status, b.Meters(), b.List(model.Open, 3), b.List(model.Waiting, 50)})
		views = append(views, string(text))
		return err
	})
	w.holds(w.env.DB.Read(w.Context(), view) == nil && w.env.DB.Preview(w.Context(), view) == nil, "a Goal can be read")
	w.holds(views[0] == views[1], "a read sees what a write would", views[0], views[1])
	w.holds(status.WakeAt == 0 || status.WakeAt > w.now || status.WakeAt == pollAt, "wake_at is in the future, unless a probe is due", status)
	if status.Action == rule.Wait && status.WakeAt == 0 {
		forOthers := status.Todos.Open > 0 || status.Goal.Unfinished() == 0
		w.holds(forOthers || suggestion.MatchString(status.Reason), "a wait names what ends it", status)
	}
	w.suggestionsWork(by, status.Reason)
}

var suggestion = regexp.MustCompile("`yomp ([^`]*)`")

// suggestionsWork tries each command in a text as a dry run, so that all meet the same state.
func (w *world) suggestionsWork(caller model.Actor, text string) {
	for _, match := range suggestion.FindAllStringSubmatch(text, -1) {
		by, o, in := w.parse(caller, match[1])
		if in["help"] != nil {
			continue
		}
		if o.Writes {
			in["dry_run"] = true
		}
		_, err := w.call(by, o.Name, in)
		w.holds(err == nil, "a suggested command is accepted", text, err)
	}
}

// parse reads a suggested command as its addressee would type it: with no Goal or Turn but those that it names.
func (w *world) parse(caller model.Actor, command string) (model.Actor, op.Op, args) {
	words := strings.Fields(command)
	o, known := operation(words[0])
	if !known {
		o, known = operation(words[0] + " " + words[1])
	}
	w.holds(known, "a suggested command exists", command)
	in := args{}
	for words = words[len(strings.Fields(o.Name)):]; len(words) > 0; words = words[1:] {
		name, isFlag := strings.CutPrefix(words[0], "--")
		if !isFlag {
			name = o.Fields()[0].Name
		} else if name != "help" {
			words = words[1:]
		}
		var value any = strings.Trim(words[0], `"`)
		if slices.ContainsFunc(o.Fields(), func(f op.Field) bool { return f.Flag() == name && (f.Type == op.Integer || f.Type == op.Number) }) {
			value = json.Number(words[0])
		}
		in[strings.ReplaceAll(name, "-", "_")] = value
	}
	if o.OwnerOnly || o.Name == "goal configure" {
		return owner, o, in
	}
	return model.Actor{AgentID: caller.AgentID}, o, in
}

func (w *world) unchanged(before rows, claim string) {
	w.Helper()
	w.holds(reflect.DeepEqual(before, w.rows()), claim)
}
