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
	todo := b.Todo(b.Turn.TodoID)
	todo.Attempt.Thread, todo.Attempt.Host = thread, b.Turn.Host
	b.save(todo)
}

// RecordLaunch notes what the caller's host spent, and the commit that holds its
// work. changed says that its tree is not the one that the Turn began with.
func (b *Board) RecordLaunch(usage model.Usage, commit, tree string, changed bool) {
	turn := b.Turn
	seen := store.Value[int](b.tx, `SELECT 1 FROM turns WHERE todo_id = $1 AND tree = $2 LIMIT 1`, turn.TodoID, tree) == 1
	turn.Commit, turn.Tree, turn.Advanced = commit, tree, turn.Advanced || changed && !seen
	b.RecordUsage(usage)
}

// Submit stores work whose host has returned, so that no crash can cost another launch.
func (b *Board) Submit(work model.Submission) {
	todo := b.Todo(b.Turn.TodoID)
	todo.Attempt.Submission = &work
	b.save(todo)
}
