package kernel

import (
	"math"

	"yomp/internal/model"
	"yomp/internal/store"
)

// Waits reports whether a Todo waits on another Todo or on a Gate.
func (b *Board) Waits(todo *model.Todo) bool {
	return store.Value[int](b.tx, `SELECT 1 FROM waits WHERE todo_id = $1 AND pending = 1 LIMIT 1`, todo.ID) == 1
}

func (b *Board) awaited(id string) bool {
	return store.Value[int](b.tx, `SELECT 1 FROM waits WHERE on_id = $1 AND pending = 1 LIMIT 1`, id) == 1
}

// pending lists what a Todo waits on, Gates first. A negative limit is none.
func (b *Board) pending(todoID string, limit int) []model.Wait {
	if limit < 0 {
		limit = math.MaxInt32
	}
	var all []model.Wait
	var wait model.Wait
	b.tx.Each(`SELECT kind, on_id FROM waits WHERE todo_id = $1 AND pending = 1 ORDER BY kind <> 'gate', on_id LIMIT $2`,
		[]any{todoID, limit}, []any{&wait.Kind, &wait.ID}, func() { all = append(all, wait) })
	return all
}

// link stores a wait. The caller places the Todo.
func (b *Board) link(todoID string, on model.Wait, pending bool) {
	flag := 0
	if pending {
		flag = 1
	}
	b.tx.Exec(`INSERT INTO waits (todo_id, on_id, kind, pending) VALUES ($1, $2, $3, $4)
		ON CONFLICT (todo_id, on_id) DO UPDATE SET pending = excluded.pending`, todoID, on.ID, on.Kind, flag)
}

// block makes a stored Todo wait. One that is running stays so, and cannot complete.
func (b *Board) block(todoID string, on model.Wait) {
	b.link(todoID, on, true)
	b.move(model.Open, model.Waiting, b.tx.Exec(`UPDATE todos SET status = 'waiting' WHERE todo_id = $1 AND status = 'open'`, todoID))
}

// release ends every wait on a Todo or a Gate, in two statements however many there are.
func (b *Board) release(id string) {
	if b.tx.Exec(`UPDATE waits SET pending = 0 WHERE on_id = $1 AND pending = 1`, id) == 0 {
		return
	}
	b.move(model.Waiting, model.Open, b.tx.Exec(`UPDATE todos SET status = 'open'
		WHERE todo_id IN (SELECT todo_id FROM waits WHERE on_id = $1) AND status = 'waiting' AND due_at = 0
		AND NOT EXISTS (SELECT 1 FROM waits WHERE waits.todo_id = todos.todo_id AND pending = 1)`, id))
}

// acyclic refuses a Todo that, by way of others, waits on itself.
func (b *Board) acyclic(todo *model.Todo) error {
	loops := store.Value[int](b.tx, `WITH RECURSIVE awaited (id) AS (
			SELECT on_id FROM waits WHERE todo_id = $1 AND pending = 1
			UNION SELECT on_id FROM waits JOIN awaited ON waits.todo_id = awaited.id WHERE pending = 1
		) SELECT 1 FROM awaited WHERE id = $1 LIMIT 1`, todo.ID)
	if loops == 0 {
		return nil
	}
	return model.Errorf(model.Conflict, "That makes a cycle: %q would wait on itself.", model.Clip(todo.Title, 60)).
		Then("Leave out the dependency that closes it. A parent already waits for its children.")
}

// comeAfter links a Todo to those that it follows, or to their successors.
func (b *Board) comeAfter(todo *model.Todo, ids []string) error {
	var unmet model.Unmet
	for _, id := range ids {
		earlier, err := b.FindTodo(id)
		if err != nil {
			unmet.Add(err)
			continue
		}
		for earlier.Successor != "" {
			earlier = b.Todo(earlier.Successor)
		}
		b.link(todo.ID, model.Wait{Kind: model.WaitAfter, ID: earlier.ID}, !earlier.Finished())
	}
	return unmet.Err()
}

// Explain fills in what a Todo comes after and what it still waits on.
func (b *Board) Explain(todo *model.Todo, limit int) *model.Todo {
	todo.After = store.Values[string](b.tx, `SELECT on_id FROM waits WHERE todo_id = $1 AND kind = 'todo' LIMIT $2`, todo.ID, limit)
	if todo.Finished() {
		return todo
	}
	todo.WaitingOn = b.pending(todo.ID, limit)
	for i, wait := range todo.WaitingOn {
		if wait.Kind == model.WaitProbe {
			todo.WaitingOn[i].ID = model.Known(b.probe(todo.ID)).Command
		}
	}
	if todo.NotBefore > b.tx.Now {
		todo.WaitingOn = append(todo.WaitingOn, model.Wait{Kind: model.WaitTime, ID: todo.NotBefore.String()})
	}
	return todo
}

// Unready is nil unless a Todo waits on something.
func (b *Board) Unready(todo *model.Todo) error {
	return b.waitErrors(todo, b.pending(todo.ID, shortList)).Err()
}

// waitErrors says what a Todo waits on, and what ends each wait.
func (b *Board) waitErrors(todo *model.Todo, waits []model.Wait) model.Unmet {
	var unmet model.Unmet
	for _, wait := range waits {
		refusal := model.Errorf(model.Blocked, "Todo %s waits on %s.", todo.ID, wait)
		switch wait.Kind {
		case model.WaitGate:
			unmet.Add(refusal.Then("The owner answers with %s.", b.gate(wait.ID).Answers()))
		case model.WaitProbe:
			unmet.Add(model.Errorf(model.Blocked, "Todo %s waits on its probe.", todo.ID).Then("yomp polls it; `yomp todo list --todo-id %s` shows it.", todo.ID))
		case model.WaitTime:
			unmet.Add(refusal.Then("Try again then."))
		default:
			unmet.Add(refusal.Then("That comes first; `yomp todo list --todo-id %s` shows it.", wait.ID))
		}
	}
	return unmet
}
