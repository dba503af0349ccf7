package kernel

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"yomp/internal/model"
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

func (p page) size() int { return int(min(*cmp.Or(p.Limit, new(int64(longList))), 1<<30)) }

type listInput struct {
	Status  []string `json:"status" enum:"open,waiting,running,done,superseded" help:"only Todos with this status"`
	Summary bool     `json:"summary" help:"at most 8 Todos and 8 open Gates, in short"`
	TodoID  string   `json:"todo_id" help:"read this one Todo whole"`
	page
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
			list.Matched += *b.Goal.Todos.Of(status)
			list.Todos = append(list.Todos, b.List(status, limit-len(list.Todos))...)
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
	if limit <= 0 || *b.Goal.Todos.Of(status) == 0 {
		return nil
	}
	order := `rank, seq`
	if status == model.Done || status == model.Superseded {
		order = `rank DESC, seq DESC`
	}
	list := b.todos(`WHERE goal_id = $1 AND status = $2 AND (due_at = 0 OR due_at > $3) ORDER BY `+order+` LIMIT $4`, b.Goal.ID, status, b.tx.Now, limit)
	for _, todo := range b.lapsed {
		if todo.Status == status {
			list = append(list, todo)
		}
	}
	if order == `rank, seq` {
		slices.SortFunc(list, inQueueOrder)
	}
	list = list[:min(len(list), limit)]
	for i, todo := range list {
		list[i] = b.Explain(new(*todo), shortList)
		list[i].Body = ""
	}
	return list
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

type searchInput struct {
	Query string `json:"query" arg:"QUERY" required:"true" help:"words that must all be in the title or body, in any case"`
	page
}

func (b *Board) searchTodos(in searchInput) (TodoList, error) {
	folder := cases.Fold()
	fold := func(text string) string {
		if !strings.ContainsFunc(text, func(r rune) bool { return r > 0x7f }) {
			return strings.ToLower(text)
		}
		return norm.NFC.String(folder.String(norm.NFKC.String(text)))
	}
	words := strings.Fields(fold(in.Query))
	var ids []string
	var id, text string
	b.tx.Each(`SELECT todo_id, title || ' ' || body FROM todos WHERE goal_id = $1 ORDER BY seq`, []any{b.Goal.ID}, []any{&id, &text}, func() {
		if folded := fold(text); !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(folded, word) }) {
			ids = append(ids, id)
		}
	})
	list := &Listing{Todos: []*model.Todo{}, Matched: int64(len(ids))}
	for _, id := range ids[:min(len(ids), in.size())] {
		todo := b.Explain(b.Todo(id), shortList)
		todo.Body = ""
		list.Todos = append(list.Todos, todo)
	}
	list.Omitted = list.Matched - int64(len(list.Todos))
	return TodoList{Listing: list}, nil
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
