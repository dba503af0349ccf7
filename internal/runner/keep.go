package runner

import (
	"context"
	"fmt"

	"yomp/internal/effect"
	"yomp/internal/git"
	"yomp/internal/model"
	"yomp/internal/store"
	"yomp/internal/workspace"
)

// keep commits what a Turn left in a slot to its Todo's own ref, with any commits
// that the agent made itself as history. It completes the tenant's Return.
func (r *runner) keep(slot *workspace.Slot, tenant workspace.Tenant) (model.Return, error) {
	left, work := *tenant.Returned, tenant.Start
	if slot.Work.Exists() {
		var err error
		if work, left.Unlandable, err = r.commit(slot, tenant); err != nil {
			return left, err
		}
		if work != tenant.Tip {
			err = r.repo.Keep(model.WorkRef(tenant.GoalID, tenant.TodoID), work.ID)
		}
		if err == nil {
			err = r.reclaimBranch(slot, tenant, work)
		}
		if err != nil {
			return left, err
		}
	}
	left.Commit, left.From, left.Tree, left.Changed = work.ID, tenant.Start.Tree, work.Tree, work.Tree != tenant.Start.Tree
	return left, nil
}

// commit also says why some of the work cannot land, if so.
func (r *runner) commit(slot *workspace.Slot, tenant workspace.Tenant) (work git.Commit, unlandable string, err error) {
	snapshot, err := slot.Work.Snapshot(r.bounds.Hidden)
	if err != nil {
		return work, "", err
	}
	head, err := slot.Work.Repo().Resolve("HEAD")
	if err != nil {
		return work, "", err
	}
	parents := []string{tenant.Start.ID}
	if head.ID != "" && head != tenant.Start {
		parents = append(parents, head.ID)
	}
	if snapshot.Whole != "" {
		whole, err := r.repo.Record(snapshot.Whole, "Work of Turn "+tenant.TurnID+", with its submodules as files", tenant.Start.ID)
		if err != nil {
			return work, "", err
		}
		if parents = append(parents, whole.ID); len(snapshot.Edited) > 0 {
			unlandable = fmt.Sprintf("The work edits the submodule %s, and that cannot land here. Those edits are undone, and kept in commit %.12s.", model.List(snapshot.Edited, 5), whole.ID)
		}
		slot.Work.Discard()
	}
	if snapshot.Tree == tenant.Start.Tree && len(parents) == 1 {
		return tenant.Start, "", nil
	}
	work, err = r.repo.Record(snapshot.Tree, "Work of Turn "+tenant.TurnID, parents...)
	return work, unlandable, err
}

// reclaimBranch takes the Goal's branch back if the agent put its own unchecked commits on it.
func (r *runner) reclaimBranch(slot *workspace.Slot, tenant workspace.Tenant, work git.Commit) error {
	branch := "refs/heads/yomp/" + tenant.GoalID
	tip, err := r.repo.Resolve(branch)
	if err != nil || tip.ID == "" || tip == tenant.Tip {
		return err
	}
	own, err := r.repo.Contains(work.ID, tip.ID)
	if err != nil || !own && !slot.Work.Repo().Made(tip.ID) {
		return err
	}
	// Other workers may have landed meanwhile, and that stays.
	newer, err := r.repo.Since(tenant.Tip.ID, tip.ID)
	rightful := tenant.Tip.ID
	if err == nil {
		err = r.DB.Read(context.Background(), func(tx *store.Tx) error {
			for _, commit := range newer {
				if effect.Attempted(tx, landingKey(commit)) {
					rightful = commit
				}
			}
			return nil
		})
	}
	if err != nil || rightful == tip.ID {
		return err
	}
	return r.repo.Move(branch, tip.ID, rightful)
}
