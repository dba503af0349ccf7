package attached

import (
	"errors"

	"yomp/internal/brief"
	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/op"
	"yomp/internal/poll"
	"yomp/internal/rule"
	"yomp/internal/store"
)

// baselineTimeout keeps next within what a host allows a tool call. A slower
// check can still earn its proof by failing a done.
const baselineTimeout = 45 * model.Second

// Assignment is the result of `next`.
type Assignment struct {
	rule.Decision
	TurnID    *string    `json:"turn_id"`
	ExpiresAt model.Time `json:"expires_at,omitempty"`
	Brief     string     `json:"brief,omitempty"`
}

func next(call *op.Call, claim kernel.Claim) (Assignment, error) {
	// A poll would move what a preview's token stands for.
	assignment, err := assign(call, claim, !call.DryRun && call.Expect == "")
	if errors.Is(err, errNeedsPoll) {
		if _, err = poll.Due(call.Context, call.Env, call.By, ""); err == nil {
			assignment, err = assign(call, claim, false)
		}
	}
	return assignment, err
}

// errNeedsPoll leaves a transaction in order to run probes outside it.
var errNeedsPoll = errors.New("a probe is due")

func assign(call *op.Call, claim kernel.Claim, mayPoll bool) (Assignment, error) {
	var unmeasured *kernel.Terms
	assignment, err := op.Commit(call, func(tx *store.Tx) (Assignment, error) {
		b, err := kernel.Attend(tx, call.By)
		if err != nil {
			return Assignment{}, err
		}
		if mayPoll && b.Turn == nil && b.PollDue() {
			return Assignment{}, errNeedsPoll
		}
		decision, err := b.Next(claim)
		if err != nil || !decision.ShouldRun() {
			return Assignment{Decision: decision}, err
		}
		if todo := decision.Todo; !b.Turn.Managed() && todo.Kind == model.Work && todo.Attempt.Before == nil {
			unmeasured = new(b.Terms(todo))
		}
		decision.Todo = decision.Todo.Head()
		return Assignment{decision, &b.Turn.ID, b.Turn.ExpiresAt, brief.For(b, brief.Worktree{})}, nil
	})
	if err == nil && unmeasured != nil && guarded(*unmeasured) && !call.DryRun {
		err = measure(call, *assignment.TurnID, *unmeasured)
	}
	return assignment, err
}

// guarded reports whether anything could be proven or tampered with.
func guarded(terms kernel.Terms) bool { return len(terms.Policy.Checks)+len(terms.Policy.Protect) > 0 }

// measure records the caller's files, and the owner's check on them, before any work.
func measure(call *op.Call, turnID string, terms kernel.Terms) error {
	by := model.Actor{TurnID: turnID}
	files, err := look(call, terms)
	if err != nil {
		return err
	}
	before := model.Baseline{Tree: files.tree}
	if terms.Todo.CheckBy == model.ByOwner {
		files.timeout = min(files.timeout, baselineTimeout)
		result, err := files.check(by, terms.Todo.Check, model.ByOwner)
		if err != nil {
			return err
		}
		if !result.TimedOut {
			before.Check, before.Red = result.Command, result.Failed()
		}
	}
	return call.DB.Write(call.Context, func(tx *store.Tx) error {
		b, err := kernel.Open(tx, by)
		if err == nil {
			b.RecordBaseline(before)
		}
		return err
	})
}
