package kernel

import (
	"cmp"
	"slices"

	"yomp/internal/model"
)

// rejected keeps what a Gate blocked from simply running again.
func (b *Board) rejected(gate *model.Gate, note string, blocked []*model.Todo) {
	if gate.Kind.StopsGoal() {
		b.Stop(cmp.Or(note, "The owner rejected Gate "+gate.ID+"."))
		return
	}
	for _, todo := range blocked {
		if todo.Kind == model.Monitor {
			b.finish(todo, model.Superseded, "The owner rejected it.")
		}
	}
	// A replan that asked goes on with the answer, and needs no replan of its own.
	blocked = slices.DeleteFunc(slices.Clone(blocked), func(todo *model.Todo) bool { return todo.Kind != model.Work })
	if gate.Scope == model.ScopeNone || gate.Scope == model.ScopeTodos && len(blocked) == 0 || b.Goal.Status == model.GoalDone {
		return
	}
	body := "The question was: " + gate.Question
	if note != "" {
		body += "\nThe owner said: " + note
	}
	replan := b.replan(model.CauseRejection, "the owner rejected Gate "+gate.ID, body, "")
	for _, todo := range blocked {
		b.block(todo.ID, model.Wait{Kind: model.WaitReplan, ID: replan.ID})
	}
}

// Unrevised lists the rejected Todos that a replan has yet to work around.
func (b *Board) Unrevised(replan *model.Todo) []*model.Todo {
	held := b.todos(`WHERE todo_id IN (SELECT todo_id FROM waits WHERE on_id = $1 AND kind = 'replan' AND pending = 1) ORDER BY seq`, replan.ID)
	return slices.DeleteFunc(held, func(todo *model.Todo) bool {
		return todo.Version != model.Known(todo.Attempt.Refused) || b.askedAgain(todo)
	})
}

// askedAgain reports whether a Gate opened since a Todo's last rejection is open or approved.
func (b *Board) askedAgain(todo *model.Todo) bool {
	asked := b.gatesOf(todo.ID)
	var rejectedAt model.Time
	for _, gate := range asked {
		if gate.Status == model.Rejected {
			rejectedAt = max(rejectedAt, gate.AnsweredAt)
		}
	}
	return slices.ContainsFunc(asked, func(gate *model.Gate) bool {
		return gate.OpenedAt >= rejectedAt && (gate.Status == model.GateOpen || gate.Status == model.Approved)
	})
}

func (b *Board) rejectionError(replan *model.Todo) error {
	var ids []string
	for _, todo := range b.Unrevised(replan) {
		ids = append(ids, todo.ID)
	}
	if len(ids) == 0 {
		return nil
	}
	return model.Errorf(model.Blocked, "The plan still holds what the owner rejected: Todo %s.", model.List(ids, shortList)).
		Then("Supersede it with a Todo that follows the owner's answer, or open a new Gate that blocks it.")
}
