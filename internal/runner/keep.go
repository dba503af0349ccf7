package runner

import (
	"context"
	"fmt"
	"os"

	"yomp/internal/effect"
	"yomp/internal/git"
	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/proc"
	"yomp/internal/store"
	"yomp/internal/workspace"
)

// kept is a Turn's work, in git.
type kept struct {
	git.Commit
	unlandable string // why some of it cannot land
}

// keep commits what a Turn left in a slot to its Todo's own ref, with any commits
// that the agent made itself as history.
func (r *runner) keep(slot *workspace.Slot, tenant workspace.Tenant) (work kept, err error) {
	if work.Commit = tenant.Start; !slot.Work.Exists() {
		return work, nil
	}
	snapshot, err := slot.Work.Snapshot()
	if err != nil {
		return kept{}, err
	}
	head, err := slot.Work.Repo().Resolve("HEAD")
	if err != nil {
		return kept{}, err
	}
	parents := []string{tenant.Start.ID}
	if head.ID != "" && head != tenant.Start {
		parents = append(parents, head.ID)
	}
	if snapshot.Whole != "" {
		whole, err := r.repo.Record(snapshot.Whole, "Work of Turn "+tenant.TurnID+", with its submodules as files", tenant.Start.ID)
		if err != nil {
			return kept{}, err
		}
		parents = append(parents, whole.ID)
		if len(snapshot.Edited) > 0 {
			work.unlandable = fmt.Sprintf("The work edits the submodule %s, and that cannot land here. Those edits are undone, and kept in commit %.12s.", model.List(snapshot.Edited, 5), whole.ID)
		}
		slot.Work.Discard()
	}
	if snapshot.Tree != tenant.Start.Tree || len(parents) > 1 {
		if work.Commit, err = r.repo.Record(snapshot.Tree, "Work of Turn "+tenant.TurnID, parents...); err != nil {
			return kept{}, err
		}
	}
	if work.Commit != tenant.Tip {
		if err := r.repo.Keep(workRef(tenant.GoalID, tenant.TodoID), work.ID); err != nil {
			return kept{}, err
		}
	}
	return work, r.reclaimBranch(slot, tenant, work.Commit)
}

// reclaimBranch takes the Goal's branch back if the agent put its own unchecked commits on it.
func (r *runner) reclaimBranch(slot *workspace.Slot, tenant workspace.Tenant, work git.Commit) error {
	branch := "refs/heads/yomp/" + tenant.GoalID
	tip, err := r.repo.Resolve(branch)
	if err != nil || tip.ID == "" || tip == tenant.Tip {
		return err
	}
	own, err := r.repo.Contains(work.ID, tip.ID)
	if own = own || slot.Work.Repo().Made(tip.ID); err == nil && own {
		err = r.DB.Read(context.Background(), func(tx *store.Tx) error {
			own = !effect.Attempted(tx, landingKey(tip.ID))
			return nil
		})
	}
	if err != nil || !own {
		return err
	}
	return r.repo.Move(branch, tip.ID, tenant.Tip.ID)
}

// recoverOthers takes over from every runner on this machine that has died.
func (r *runner) recoverOthers() error {
	slots, err := r.home.Vacant()
	for _, slot := range slots {
		if err == nil {
			err = r.recover(slot)
		}
		slot.Release()
	}
	return err
}

// recover ends what a slot's dead runner left running, keeps its agent's work and
// frees its Todo, without waiting for the lease.
func (r *runner) recover(slot *workspace.Slot) error {
	var orphans []*model.Turn
	err := r.DB.Read(context.Background(), func(tx *store.Tx) error {
		orphans = kernel.TurnsIn(tx, slot.ID())
		return nil
	})
	tenant := slot.Tenant()
	if err != nil || tenant == nil && len(orphans) == 0 {
		return err
	}
	proc.EndMarked(slot.ID())
	if tenant != nil {
		if err := r.salvage(slot, *tenant); err != nil {
			return err
		}
	}
	for _, turn := range orphans {
		_, err := r.resolve(turn.GoalID, turn.TodoID)
		if err == nil {
			err = r.write(model.Actor{TurnID: turn.ID}, func(b *kernel.Board) error {
				b.GiveUp("Its runner ended.")
				return nil
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// salvage keeps a dead runner's work and submits it, so that work which was
// finished costs no second launch.
func (r *runner) salvage(slot *workspace.Slot, tenant workspace.Tenant) error {
	work, err := r.keep(slot, tenant)
	if err != nil {
		return err
	}
	err = r.write(model.Actor{TurnID: tenant.TurnID}, func(b *kernel.Board) error {
		if b.Turn.Commit != "" {
			return nil
		}
		changed := work.Tree != tenant.Start.Tree
		b.RecordLaunch(model.Usage{}, work.ID, work.Tree, changed)
		if changed && b.Turn.Kind == model.Work && b.Turn.Live(b.Now()) {
			b.Submit(model.Submission{Commit: work.ID, Tree: work.Tree, Report: b.Turn.Report, Crash: "The runner ended during the Turn.", Unlandable: work.unlandable})
		}
		return nil
	})
	if err != nil && !model.Is(err, model.NotFound) { // the store may have been replaced
		return err
	}
	return slot.Let(nil)
}

// resolve reads back the Effects on a Todo that a crash left unknown.
func (r *runner) resolve(goalID, todoID string) (landed bool, err error) {
	var unknown []*effect.Effect
	err = r.DB.Read(context.Background(), func(tx *store.Tx) error {
		unknown = effect.Unsettled(tx, goalID, todoID)
		return nil
	})
	for _, e := range unknown {
		var action effect.Witness = lostLaunch{r.home.LogPath(e.Payload)}
		if e.Kind == effect.Landing && err == nil {
			action, err = r.landingOf(e)
		}
		if err != nil {
			return false, err
		}
		var outcome effect.Outcome
		outcome, err = effect.Resolve(context.Background(), r.DB, *e, action)
		landed = landed || e.Kind == effect.Landing && outcome == effect.Done
	}
	return landed, err
}

// lostLaunch is a launch whose runner died. Its log is made just before the host starts.
type lostLaunch struct{ log string }

func (l lostLaunch) ReadBack(context.Context) effect.Outcome {
	if _, err := os.Stat(l.log); err != nil {
		return effect.NotDone
	}
	return effect.Done
}

func (lostLaunch) Settle(*store.Tx, effect.Outcome) error { return nil }
