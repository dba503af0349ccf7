package kernel

import (
	"slices"

	"yomp/internal/model"
	"yomp/internal/rule"
	"yomp/internal/store"
)

// Status is the result of `status` and of `run`.
type Status struct {
	Goal         *model.Goal   `json:"goal"`
	Todos        model.Counts  `json:"todos"`
	Gates        []*model.Gate `json:"gates"`
	GatesOmitted int64         `json:"gates_omitted,omitempty"`
	Spent        model.Spend   `json:"spent"`
	Action       rule.Action   `json:"action"`
	Reason       string        `json:"reason"`
	WakeAt       model.Time    `json:"wake_at"`
	Running      []*model.Todo `json:"running,omitempty"`
	Finished     []*model.Todo `json:"latest_done,omitempty"`
}

// Status sums the Goal up.
func (b *Board) Status() Status {
	decision, open := b.Decide(), b.listGates(model.GateOpen, longList)
	finished := slices.DeleteFunc(b.List(model.Done, 2*shortList), func(todo *model.Todo) bool { return todo.Kind != model.Work })
	return Status{
		Goal: b.Goal, Todos: b.Goal.Todos, Gates: open.Gates, GatesOmitted: open.Omitted, Spent: b.Goal.Spend(),
		Action: decision.Action, Reason: decision.Reason, WakeAt: decision.WakeAt,
		Running: b.List(model.Running, shortList), Finished: reversed(finished[:min(len(finished), shortList)]),
	}
}

func (b *Board) status(struct{}) (Status, error) { return b.Status(), nil }

// ShouldRun is the result of `quota should-run`.
type ShouldRun struct {
	ShouldRun bool `json:"should_run"`
	rule.Decision
}

func (b *Board) shouldRun(struct{}) (ShouldRun, error) {
	decision := b.Decide()
	decision.Todo = decision.Todo.Head()
	return ShouldRun{decision.ShouldRun(), decision}, nil
}

// Recent lists the Goal's latest finished Turns on work, oldest first.
func (b *Board) Recent(limit int) []*model.Turn {
	return reversed(turns.All(b.tx, `WHERE goal_id = $1 AND kind = 'work' AND free = 0 AND outcome NOT IN ('', 'cancelled') ORDER BY seq DESC LIMIT $2`, b.Goal.ID, limit))
}

type historyInput struct {
	TodoID string `json:"todo_id" help:"only the Turns on this Todo"`
	Before string `json:"before" help:"only the Turns before this one"`
	Events bool   `json:"events" help:"also show every change, with who made it"`
	page
}

// History is the result of `history`: the latest Turns, oldest first.
type History struct {
	Turns  []*model.Turn `json:"turns"`
	More   bool          `json:"more"` // there are earlier ones
	Events []*Event      `json:"events,omitempty"`
}

func (b *Board) history(in historyInput) (History, error) {
	column, id := "goal_id", b.Goal.ID
	if in.TodoID != "" {
		todo, err := b.FindTodo(in.TodoID)
		if err != nil {
			return History{}, err
		}
		column, id = "todo_id", todo.ID
	}
	before := b.Goal.Seq + 1
	if in.Before != "" {
		turnID, _, err := find(b.tx, "Turn", in.Before, b.Goal.ID)
		if err != nil {
			return History{}, err
		}
		before = b.turn(turnID).Seq
	}
	latest := turns.All(b.tx, `WHERE `+column+` = $1 AND seq < $3 AND free = 0 AND outcome <> 'cancelled' ORDER BY seq DESC LIMIT $2`, id, in.size()+1, before)
	history := History{Turns: reversed(latest[:min(len(latest), in.size())]), More: len(latest) > in.size()}
	for _, turn := range history.Turns {
		b.Recount(turn)
	}
	if in.Events {
		history.Events = reversed(events.All(b.tx, `WHERE goal_id = $1 ORDER BY seq DESC LIMIT $2`, b.Goal.ID, in.size()))
	}
	return history, nil
}

// Recount fills in what a Turn's row lacks for a reader: its title, its expiry and a proof that came later.
func (b *Board) Recount(turn *model.Turn) *model.Turn {
	var proof model.Proof
	b.tx.Each(`SELECT title, proof FROM todos WHERE todo_id = $1`, []any{turn.TodoID}, []any{&turn.Title, &proof}, func() {})
	turn.Title = model.Clip(turn.Title, 100)
	if turn.Outcome == "" && !turn.Live(b.tx.Now) {
		turn.Outcome, turn.EndedAt = model.Expired, turn.ExpiresAt
	}
	// Work that landed after a review or a Gate got its proof after its Turn ended.
	if proof != "" && turn.Proof == "" && turn.Commit != "" && turn.ID == store.Value[string](b.tx,
		`SELECT turn_id FROM turns WHERE todo_id = $1 AND free = 0 ORDER BY seq DESC LIMIT 1`, turn.TodoID) {
		turn.Proof = proof
	}
	return turn
}

// Live lists the Turns that hold a lease now.
func (b *Board) Live() (live []*model.Turn) {
	for _, todo := range b.List(model.Running, longList) {
		live = append(live, b.Recount(b.turn(todo.TurnID)))
	}
	return live
}

func reversed[T any](list []T) []T {
	slices.Reverse(list)
	return list
}
