package attached

import (
	"errors"

	"yomp/internal/brief"
	"yomp/internal/capture"
	"yomp/internal/config"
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
	TurnID    *string     `json:"turn_id"`
	ExpiresAt model.Time  `json:"expires_at,omitempty"`
	Context   capture.Ref `json:"context,omitempty"`
	Brief     string      `json:"brief,omitempty"`
}

type nextInput struct {
	kernel.Claim
	model.Delivery
}

// Thread is a reader that remembers. It is handed each new brief in the transaction
// that wrote it, and returns the one that it had before, or else the zero Brief.
type Thread func(*store.Tx, brief.Brief) (earlier brief.Brief)

// Stranger is the Thread of a caller of whose memory nothing is known.
func Stranger(*store.Tx, brief.Brief) brief.Brief { return brief.Brief{} }

// Deliver writes the brief of b.Turn, as the thread should get it.
func (t Thread) Deliver(tx *store.Tx, b *kernel.Board, flag model.Delivery) string {
	written := brief.Rewrite(tx, b)
	if earlier := t(tx, written); config.Lean(b.Goal.Config, flag) {
		return written.Lean(earlier)
	}
	return written.Whole()
}

func (t Thread) next(call *op.Call, in nextInput) (Assignment, error) {
	// A poll would move what a preview's token stands for.
	assignment, err := t.assign(call, in, !call.DryRun && call.Expect == "")
	if errors.Is(err, errNeedsPoll) {
		if _, err = poll.Due(call.Context, call.Env, call.By, ""); err == nil {
			assignment, err = t.assign(call, in, false)
		}
	}
	return assignment, err
}

// errNeedsPoll leaves a transaction in order to run probes outside it.
var errNeedsPoll = errors.New("a probe is due")

func (t Thread) assign(call *op.Call, in nextInput, mayPoll bool) (Assignment, error) {
	var unmeasured *kernel.Terms
	assignment, err := op.Commit(call, func(tx *store.Tx) (Assignment, error) {
		b, err := kernel.Attend(tx, call.By)
		if err != nil {
			return Assignment{}, err
		}
		if mayPoll && b.Turn == nil && b.PollDue() {
			return Assignment{}, errNeedsPoll
		}
		decision, err := b.Next(in.Claim)
		if err != nil || !decision.ShouldRun() {
			return Assignment{Decision: decision}, err
		}
		if todo := decision.Todo; !b.Turn.Managed() && todo.Kind == model.Work && todo.Attempt.Before == nil {
			unmeasured = new(b.Terms(todo))
		}
		decision.Todo = decision.Todo.Head()
		text := t.Deliver(tx, b, in.Delivery)
		return Assignment{decision, &b.Turn.ID, b.Turn.ExpiresAt, capture.Ref(b.Turn.Context), text}, nil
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
