package runner

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"yomp/internal/effect"
	"yomp/internal/git"
	"yomp/internal/kernel"
	"yomp/internal/measure"
	"yomp/internal/model"
	"yomp/internal/store"
)

// landing is the Effect of moving the Goal's branch to a checked commit. It holds
// its whole settlement, so that any runner can finish it after a crash.
type landing struct {
	TurnID     string
	Branch     string
	From, To   string
	Settlement kernel.Settlement

	repo  git.Repo
	terms kernel.Terms
}

func landingKey(commit string) string { return "land-" + commit }

var errMoved error = model.Errorf(model.Stale, "The Goal's branch moved.")

// land refuses as stale if the branch is no longer at tip. While the user has it checked out, the work waits.
func (t *turn) land(ctx context.Context, tip, candidate git.Commit, settlement kernel.Settlement) error {
	err := t.movable()
	if reason, checkedOut := errors.AsType[halt](err); checkedOut {
		free := fmt.Sprintf(`test -z "$(git for-each-ref --format='%%(worktreepath)' %s)"`, t.branch)
		return t.live(func(b *kernel.Board) { b.Postpone(string(reason), free) })
	} else if err != nil {
		return err
	}
	if now, err := t.tip(); err != nil || now != tip {
		return cmp.Or(err, errMoved)
	}
	settlement.Landed = candidate.ID
	l := &landing{t.ID, t.branch, tip.ID, candidate.ID, settlement, t.repo, t.terms}
	payload, err := json.Marshal(l)
	if err != nil {
		return err
	}
	e := effect.Effect{Key: landingKey(candidate.ID), GoalID: t.GoalID, Kind: effect.Landing, Subject: t.TodoID, Payload: string(payload)}
	outcome, err := effect.Perform(ctx, t.DB, e, l)
	if model.Is(err, model.Conflict) {
		// This very commit was tried before a crash, and has been proven not to have landed.
		e.Key += "-" + model.NewID()
		outcome, err = effect.Perform(ctx, t.DB, e, l)
	}
	if now, _ := t.repo.Resolve(t.branch); outcome == effect.NotDone && now != tip {
		return errMoved
	}
	return err
}

// movable refuses to move the Goal's branch under a user who has it checked out.
func (r *runner) movable() error {
	var worktree string
	err := r.home.Rearranging(func() (err error) {
		worktree, err = r.repo.CheckedOut(r.branch)
		return err
	})
	if err != nil || worktree == "" || r.home.Holds(worktree) {
		return err
	}
	return halt(fmt.Sprintf("%s is checked out in %s, and yomp does not move it under you. Switch to another branch there.",
		strings.TrimPrefix(r.branch, "refs/heads/"), worktree))
}

// Admit implements effect.Action.
func (l *landing) Admit(tx *store.Tx) error {
	return kernel.Attending(model.Actor{TurnID: l.TurnID}, func(b *kernel.Board) error {
		return cmp.Or(b.Renew(), b.Stand(l.terms), b.Unhindered())
	})(tx)
}

// Act implements effect.Action.
func (l *landing) Act(context.Context) error { return l.repo.Move(l.Branch, l.From, l.To) }

// ReadBack implements effect.Witness.
func (l *landing) ReadBack(context.Context) effect.Outcome {
	commit, err := l.repo.Resolve(l.To)
	landed := false
	if tip, _ := l.repo.Resolve(l.Branch); commit.ID != "" && tip.ID != "" {
		landed, err = l.repo.Contains(tip.ID, commit.ID)
	}
	switch {
	case err != nil || l.To == "":
		return effect.Unknown
	case landed:
		return effect.Done
	}
	return effect.NotDone
}

// Settle implements effect.Witness.
func (l *landing) Settle(tx *store.Tx, outcome effect.Outcome) error {
	if outcome != effect.Done {
		return nil
	}
	return kernel.Attending(model.Actor{TurnID: l.TurnID}, func(b *kernel.Board) error {
		measure.Settle(tx, b, l.Settlement)
		return nil
	})(tx)
}
