package kernel

import (
	"cmp"
	"slices"

	"yomp/internal/model"
	"yomp/internal/store"
)

// Todo reads one of the Goal's Todos by its whole id.
func (b *Board) Todo(id string) *model.Todo {
	for _, todo := range b.lapsed {
		if todo.ID == id {
			return todo
		}
	}
	return b.withCheck(todos.Must(b.tx, `WHERE todo_id = $1`, id))
}

// FindTodo reads one of the Goal's Todos by an id as a caller gave it.
func (b *Board) FindTodo(prefix string) (*model.Todo, error) {
	id, _, err := find(b.tx, "Todo", prefix, b.Goal.ID)
	if err != nil {
		return nil, err
	}
	return b.Todo(id), nil
}

// OpenTodo opens the Goal of a Todo that is still to be done.
func OpenTodo(tx *store.Tx, by model.Actor, prefix string) (*Board, *model.Todo, error) {
	b, id, err := openFor(tx, by, "Todo", prefix)
	if err != nil {
		return nil, nil, err
	}
	todo := b.Todo(id)
	return b, todo, unfinished(todo)
}

func unfinished(todo *model.Todo) error {
	if !todo.Finished() {
		return nil
	}
	return model.Errorf(model.Conflict, "Todo %s is already %s.", todo.ID, todo.Status).Then("Add a new Todo for further work.")
}

func (b *Board) todos(clause string, args ...any) []*model.Todo {
	all := todos.All(b.tx, clause, args...)
	for _, todo := range all {
		b.withCheck(todo)
	}
	return all
}

func (b *Board) withCheck(todo *model.Todo) *model.Todo {
	if todo.GoalCheck && !todo.Finished() {
		todo.Check, todo.CheckBy = b.Goal.Check, b.Goal.CheckBy
	}
	if todo.Check == "" {
		todo.CheckBy = ""
	}
	return todo
}

// stored leaves out a copy of the Goal's check, which would go stale.
func stored(todo *model.Todo) *model.Todo {
	row := *todo
	if row.GoalCheck && !row.Finished() {
		row.Check, row.CheckBy = "", ""
	}
	return &row
}

// chore drafts a Todo of yomp's own.
func (b *Board) chore(kind model.Kind, title, body string) *model.Todo {
	return &model.Todo{ID: model.NewID(), GoalID: b.Goal.ID, Kind: kind, Title: title, Body: body, Priority: "P0", Author: model.ByYomp}
}

// add stores a drafted Todo, whose waits are linked already.
func (b *Board) add(todo *model.Todo) {
	b.insert(todo)
	b.record("todo.added", todo.ID, nil, todo.Title)
}

func (b *Board) insert(todo *model.Todo) {
	if b.Goal.Status == model.GoalDone && !todo.Kind.Aside() {
		b.setStatus(model.GoalActive, "")
	}
	todo.Seq = b.nextSeq()
	b.place(b.withCheck(todo), "")
	b.shelve(todo)
	todos.Insert(b.tx, stored(todo))
}

// save stores a changed Todo.
func (b *Board) save(todo *model.Todo) {
	b.place(todo, store.Value[model.TodoStatus](b.tx, `SELECT status FROM todos WHERE todo_id = $1`, todo.ID))
	todos.Update(b.tx, stored(todo))
}

// place derives a Todo's status and rank, and moves it in the Goal's counts.
func (b *Board) place(todo *model.Todo, was model.TodoStatus) {
	switch {
	case todo.Finished():
		todo.DueAt = 0
	case todo.TurnID != "":
		todo.Status = model.Running // due when its lease ends
	case todo.NotBefore > b.tx.Now:
		todo.Status, todo.DueAt = model.Waiting, todo.NotBefore
	case b.Waits(todo):
		todo.Status, todo.DueAt = model.Waiting, 0
	default:
		todo.Status, todo.DueAt = model.Open, 0
	}
	todo.Rank = rank(todo)
	b.move(was, todo.Status, 1)
}

func (b *Board) move(from, to model.TodoStatus, n int64) {
	if from != "" {
		*b.Goal.Todos.Of(from) -= n
	}
	*b.Goal.Todos.Of(to) += n
}

func rank(todo *model.Todo) model.Rank {
	switch {
	case todo.Finished():
		return 0 // so that finished Todos list in the order of finishing
	case todo.Attempt.Deferred, todo.Attempt.Delegated:
		return model.RankAside
	case todo.Attempt.Submission != nil:
		return model.RankSubmitted
	case todo.Kind == model.Review:
		return model.RankReview
	case todo.Kind == model.Replan:
		return model.RankReplan
	}
	return model.Rank(cmp.Or(todo.Priority, model.DefaultPriority)[1] - '0')
}

// finish ends a Todo for good, frees what waited on it and withdraws what it asked for.
func (b *Board) finish(todo *model.Todo, status model.TodoStatus, detail string) {
	b.vacate(todo, "Its Todo is "+string(status)+".")
	awaited := b.pending(todo.ID, -1)
	b.tx.Exec(`UPDATE waits SET pending = 0 WHERE todo_id = $1`, todo.ID)
	if slices.ContainsFunc(awaited, func(w model.Wait) bool { return w.Kind == model.WaitProbe }) {
		b.setProbe(todo, model.Probe{})
	}
	todo.Status, todo.Attempt.Submission, todo.Attempt.Failure = status, nil, nil
	switch settleSteers(todo, model.NotDelivered); todo.Kind {
	case model.Monitor:
		b.Goal.Monitors--
	case model.KindReport:
		b.Goal.Reports.Close(status)
	case model.KindRequest:
		b.closeRequest(todo)
	}
	b.record("todo."+string(status), todo.ID, &todo.Rev, detail)
	todo.Seq, todo.FinishedAt = b.Goal.Seq, b.tx.Now
	b.save(todo)
	b.release(todo.ID)
	b.dropMoot(awaited)
}

// vacate ends the Turn that holds a Todo, if one does.
func (b *Board) vacate(todo *model.Todo, reason string) {
	if todo.TurnID == "" {
		return
	}
	// A holder that did this itself may still repeat done.
	outcome := model.Replaced
	if b.Turn != nil && b.Turn.ID == todo.TurnID {
		outcome = model.Progress
	}
	b.end(b.turn(todo.TurnID), outcome, reason)
	todo.TurnID = ""
}

// dropMoot withdraws the Gates, reviews and replans that nothing needs any more.
func (b *Board) dropMoot(awaited []model.Wait) {
	for _, wait := range awaited {
		switch wait.Kind {
		case model.WaitGate:
			if gate := b.gate(wait.ID); gate.Status == model.GateOpen && !b.awaited(gate.ID) {
				b.closeGate(gate, model.Withdrawn, "")
			}
		case model.WaitReview:
			if review := b.Todo(wait.ID); !review.Finished() && b.Todo(review.Attempt.Subject).Attempt.Submission == nil {
				b.finish(review, model.Superseded, "The work under review is gone.")
			}
		case model.WaitReplan:
			if replan := b.Todo(wait.ID); !replan.Finished() && replan.TurnID == "" && len(b.Unrevised(replan)) == 0 {
				b.finish(replan, model.Superseded, "The rejected Todo was dealt with.")
			}
		}
	}
}

// checksInForce lists the owner's checks that unfinished work must still pass, and the Goal's.
func (b *Board) checksInForce(todo *model.Todo) []string {
	const most = 256
	var checks []string
	// Stepping from one distinct value to the next costs the same however many Todos share it.
	for last := ""; len(checks) < most; checks = append(checks, last) {
		last = store.Value[string](b.tx, `SELECT check_command FROM todos WHERE goal_id = $1 AND check_command > $2
			AND check_by = 'owner' AND status <> 'done' AND status <> 'superseded' ORDER BY check_command LIMIT 1`, b.Goal.ID, last)
		if last == "" {
			break
		}
	}
	if todo != nil && todo.CheckBy == model.ByOwner {
		checks = union(checks, []string{todo.Check})
	}
	if b.Goal.Check != "" {
		checks = union(checks, []string{b.Goal.Check})
	}
	return checks
}
