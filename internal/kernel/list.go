package kernel

import (
	"cmp"
	"slices"
	"strings"

	"yomp/internal/model"
	"yomp/internal/op"
	"yomp/internal/store"
)

// How much a list shows unless asked for more.
const (
	shortList = 8
	longList  = 50
)

type page struct {
	Limit *int64 `json:"limit" tool:"managed" help:"most to show (default 50)"`
}

func (p page) size() int { return op.Size(p.Limit, longList) }

type window struct {
	page
	Offset int64 `json:"offset" tool:"-" help:"how many to skip first"`
}

type listInput struct {
	Status  []string `json:"status" enum:"open,waiting,running,done,superseded" help:"only Todos with this status"`
	Summary bool     `json:"summary" help:"at most 8 Todos and 8 open Gates, in short"`
	TodoID  string   `json:"todo_id" help:"read this one Todo whole"`
	window
}

// TodoList is the result of `todo list` and `todo search`: many Todos without
// their bodies, or one whole.
type TodoList struct {
	*Listing
	Todo    *model.Todo        `json:"todo,omitempty"`
	Failure *model.CheckResult `json:"last_failure,omitempty"`
	Gates   []*model.Gate      `json:"gates,omitzero"`
}

// Listing is a page of Todos.
type Listing struct {
	Todos        []*model.Todo `json:"todos"`
	Matched      int64         `json:"matched"`
	Omitted      int64         `json:"omitted"`
	GatesMatched *int64        `json:"gates_matched,omitempty"`
	GatesOmitted *int64        `json:"gates_omitted,omitempty"`
	Next         string        `json:"next,omitempty"`
}

func listTodos(tx *store.Tx, by model.Actor, in listInput) (TodoList, error) {
	if in.TodoID != "" {
		return readTodo(tx, by, in)
	}
	b, err := Open(tx, by)
	if err != nil {
		return TodoList{}, err
	}
	limit := in.size()
	if in.Summary {
		limit = min(limit, shortList)
	}
	list := TodoList{Listing: &Listing{Todos: []*model.Todo{}}}
	for _, status := range []model.TodoStatus{model.Running, model.Open, model.Waiting, model.Done, model.Superseded} {
		if len(in.Status) == 0 || slices.Contains(in.Status, string(status)) {
			list.Todos = append(list.Todos, b.ListFrom(status, max(in.Offset-list.Matched, 0), limit-len(list.Todos))...)
			list.Matched += *b.Goal.Todos.Of(status)
		}
	}
	list.Omitted = list.Matched - int64(len(list.Todos))
	if in.Summary {
		b.summarise(&list)
	}
	return list, nil
}

func readTodo(tx *store.Tx, by model.Actor, in listInput) (TodoList, error) {
	if in.Summary {
		return TodoList{}, model.Errorf(model.Invalid, "--summary cannot be combined with --todo-id.").
			Then("Use --summary for an overview, or --todo-id to read one Todo whole.")
	}
	b, id, err := openFor(tx, by, "Todo", in.TodoID)
	if err != nil {
		return TodoList{}, err
	}
	todo := b.Explain(b.Todo(id), 1<<30)
	return TodoList{Todo: todo, Failure: todo.Attempt.Failure, Gates: b.gatesOf(id)}, nil
}

// List reads Todos of one status without their bodies: unfinished ones in queue
// order, finished ones latest first.
func (b *Board) List(status model.TodoStatus, limit int) []*model.Todo {
	return b.ListFrom(status, 0, limit)
}

// ListFrom is List, less its first few.
func (b *Board) ListFrom(status model.TodoStatus, skip int64, limit int) []*model.Todo {
	if limit <= 0 || skip >= *b.Goal.Todos.Of(status) {
		return nil
	}
	finished := status == model.Done || status == model.Superseded
	order, onward, rank, seq := `rank, seq`, `>=`, model.RankAside, int64(0)
	if finished {
		order, onward, rank, seq = `rank DESC, seq DESC`, `<=`, 0, b.Goal.Seq
	}
	// The index alone finds where a page starts, unless time has moved Todos that it has yet to hear of.
	if skip > 0 && len(b.lapsed) == 0 {
		b.tx.Each(`SELECT rank, seq FROM todos WHERE goal_id = $1 AND status = $2 ORDER BY `+order+` LIMIT 1 OFFSET $3`, []any{b.Goal.ID, status, skip}, []any{&rank, &seq}, func() {})
		skip = 0
	}
	list := b.todos(`WHERE goal_id = $1 AND status = $2 AND (rank, seq) `+onward+` ($5, $6) AND (due_at = 0 OR due_at > $3) ORDER BY `+order+` LIMIT $4`,
		b.Goal.ID, status, b.tx.Now, skip+int64(limit), rank, seq)
	for _, todo := range b.lapsed {
		if todo.Status == status {
			list = append(list, todo)
		}
	}
	if !finished {
		slices.SortFunc(list, inQueueOrder)
	}
	list = list[min(len(list), int(skip)):min(len(list), int(skip)+limit)]
	for i, todo := range list {
		list[i] = b.listed(todo)
	}
	return list
}

func (b *Board) listed(todo *model.Todo) *model.Todo {
	todo = b.Explain(new(*todo), shortList)
	todo.Body = ""
	return todo
}

// DoneSince counts the work that was done after a time, among the latest few Todos. It reports whether there may be more.
func (b *Board) DoneSince(since model.Time) (count int64, more bool) {
	const most = 200
	var kind model.Kind
	var at model.Time
	seen := 0
	b.tx.Each(`SELECT kind, finished_at FROM todos WHERE goal_id = $1 AND status = 'done' ORDER BY rank DESC, seq DESC LIMIT $2`,
		[]any{b.Goal.ID, most}, []any{&kind, &at}, func() {
			if seen++; at > since && kind == model.Work {
				count++
			}
		})
	return count, seen == most && at > since
}

func (b *Board) summarise(list *TodoList) {
	for i, todo := range list.Todos {
		list.Todos[i] = todo.Head()
		list.Todos[i].Title, list.Todos[i].WaitingOn = model.Clip(todo.Title, 100), todo.WaitingOn[:min(len(todo.WaitingOn), 2)]
	}
	open := b.listGates(model.GateOpen, shortList)
	for _, gate := range open.Gates {
		gate.Question, gate.Detail, gate.Blocks = model.Clip(gate.Question, 100), "", gate.Blocks[:min(len(gate.Blocks), shortList)]
	}
	list.Gates, list.GatesMatched, list.GatesOmitted = open.Gates, &open.Matched, &open.Omitted
	var ways []string
	if len(list.Todos) > 0 {
		ways = append(ways, "Read a Todo whole with `yomp todo list --todo-id "+list.Todos[0].ID+"`.")
	}
	if len(list.Gates) > 0 {
		ways = append(ways, "Read a Gate whole with `yomp gate list --gate-id "+list.Gates[0].ID+"`.")
	}
	list.Next = strings.Join(ways, " ")
}

type gateListInput struct {
	Status string `json:"status" tool:"-" enum:"open,approved,rejected,withdrawn,all" help:"open (the default), approved, rejected, withdrawn or all"`
	GateID string `json:"gate_id" tool:"-" help:"read this one Gate"`
	page
}

// GateList is the result of `gate list`.
type GateList struct {
	Gates   []*model.Gate `json:"gates"`
	Matched int64         `json:"matched"`
	Omitted int64         `json:"omitted"`
}

func listGates(tx *store.Tx, by model.Actor, in gateListInput) (GateList, error) {
	if in.GateID != "" {
		b, id, err := openFor(tx, by, "Gate", in.GateID)
		if err != nil {
			return GateList{}, err
		}
		return GateList{Gates: []*model.Gate{b.withBlocks(b.gate(id))}, Matched: 1}, nil
	}
	b, err := Open(tx, by)
	if err != nil {
		return GateList{}, err
	}
	return b.listGates(cmp.Or(model.GateStatus(in.Status), model.GateOpen), in.size()), nil
}

func (b *Board) listGates(status model.GateStatus, limit int) GateList {
	where := `WHERE goal_id = $1 AND status = $2`
	if status == "all" {
		where = `WHERE goal_id = $1 AND status <> $2`
	}
	list := GateList{Gates: gates.All(b.tx, where+` ORDER BY seq LIMIT $3`, b.Goal.ID, status, limit)}
	for _, gate := range list.Gates {
		b.withBlocks(gate)
	}
	list.Matched = store.Value[int64](b.tx, `SELECT count(*) FROM gates `+where, b.Goal.ID, status)
	list.Omitted = list.Matched - int64(len(list.Gates))
	return list
}
