package kernel

import (
	"cmp"

	"yomp/internal/model"
	"yomp/internal/store"
)

// RecordFailure keeps a failed check for the next brief. It is all that a refused done changes.
func (b *Board) RecordFailure(todo *model.Todo, failure *model.CheckResult) {
	todo.Attempt.Failure = failure
	b.save(todo)
	if b.Turn != nil {
		b.Turn.Check = failure
		turns.Update(b.tx, b.Turn)
	}
}

// RecordBaseline keeps how things stood before work on the caller's Todo began.
func (b *Board) RecordBaseline(baseline model.Baseline) {
	todo := b.Todo(b.Turn.TodoID)
	if b.Turn.Managed() {
		todo.Attempt.Base = &baseline
	} else {
		todo.Attempt.Before = &baseline
	}
	b.save(todo)
}

// RecordReport keeps what a managed Turn's agent says, for when its host ends.
func (b *Board) RecordReport(report model.Report) {
	b.Turn.Report = report
	turns.Update(b.tx, b.Turn)
	b.record("turn.reported", b.Turn.ID, new(b.Turn.Seq), cmp.Or(string(report.Verdict), string(report.Outcome)))
}

// RecordThread keeps the host's thread, for the next Turn on the same Todo to resume.
func (b *Board) RecordThread(thread string) {
	if b.Turn.Kind != model.Work && b.Turn.Kind != model.KindRequest {
		return
	}
	todo := b.Todo(b.Turn.TodoID)
	todo.Attempt.Thread, todo.Attempt.Host = thread, b.Turn.Host
	b.save(todo)
}

// RecordTree notes where the caller's work stands. It is progress only if the
// Turn changed it, to a tree that the Todo has not had before.
func (b *Board) RecordTree(commit, tree string, changed bool) {
	turn, attempt := b.Turn, b.Todo(b.Turn.TodoID).Attempt
	seen := tree == model.Known(attempt.Base).Tree || tree == model.Known(attempt.Before).Tree ||
		store.Value[int](b.tx, `SELECT 1 FROM turns WHERE todo_id = $1 AND tree = $2 LIMIT 1`, turn.TodoID, tree) == 1
	turn.Commit, turn.Tree, turn.Advanced = commit, tree, turn.Advanced || turn.Kind == model.Work && changed && !seen
	turns.Update(b.tx, turn)
}
