package kernel

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"yomp/internal/model"
	"yomp/internal/rule"
	"yomp/internal/store"
)

// rejected keeps what a Gate blocked from simply running again.
func (b *Board) rejected(gate *model.Gate, note string, blocked []*model.Todo) {
	if gate.Kind == model.AskStall {
		b.Stop(cmp.Or(note, "The owner chose not to go on after a stall."))
		return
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
	replan := b.chore(model.Replan, "Replan: the owner rejected Gate "+gate.ID, body)
	b.add(replan)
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

func (b *Board) replanError(replan *model.Todo) error {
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

func (b *Board) replanning() bool {
	return store.Value[int](b.tx, `SELECT 1 FROM todos WHERE goal_id = $1 AND status IN ('open', 'waiting', 'running') AND rank = $2 LIMIT 1`,
		b.Goal.ID, model.RankReplan) == 1
}

// brake asks the owner once work on a Todo has stopped going anywhere.
func (b *Board) brake(todo *model.Todo, last *model.Turn) {
	stall := rule.Stall(b.Goal.Streak, todo.Attempt.Failures)
	if stall == "" || b.Goal.Status != model.GoalActive {
		return
	}
	b.Goal.Streak, todo.Attempt.Failures = model.Streak{}, 0
	detail := []string{"The last Turn: " + last.Reason}
	if last.Report.Note != "" {
		detail = append(detail, "The agent said: "+last.Report.Note)
	}
	if failure := todo.Attempt.Failure; failure != nil {
		detail = append(detail, "$ "+failure.Command, failure.Output)
	}
	b.ask(&model.Gate{
		Kind: model.AskStall, Scope: model.ScopeGoal, Detail: strings.Join(detail, "\n"),
		Question: fmt.Sprintf("Work on %q has stalled. %s Go on? Approve with a note to guide the agent, or reject to stop the Goal.", model.Clip(todo.Title, 80), stall),
	})
}
