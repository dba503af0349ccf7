package runner

import (
	"context"

	"yomp/internal/effect"
	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/proc"
	"yomp/internal/store"
	"yomp/internal/workspace"
)

// recoverOthers takes over from every runner on this machine that has died. A
// thorough look also finds the processes of one that died outside any Turn.
func (r *runner) recoverOthers(thorough bool) error {
	slots, err := r.home.Vacant()
	for _, slot := range slots {
		if thorough {
			endProcesses(slot)
		}
		if err == nil {
			err = r.recover(slot, nil)
		}
		slot.Release()
	}
	return err
}

// recover ends what a slot's dead runner left running, and finishes its steps up
// to the judging, without waiting for its lease. The slot's new worker, if it has
// one, goes on with that very Turn; otherwise the work goes back to the queue.
func (r *runner) recover(slot *workspace.Slot, heir *worker) error {
	var orphans []*model.Turn
	err := r.DB.Read(context.Background(), func(tx *store.Tx) error {
		orphans = kernel.TurnsIn(tx, slot.ID())
		return nil
	})
	tenant := slot.Tenant()
	if err != nil || tenant == nil && len(orphans) == 0 && heir == nil {
		return err
	}
	endProcesses(slot)
	if tenant != nil {
		if err := r.salvage(slot, *tenant); err != nil {
			return err
		}
	}
	for _, turn := range orphans {
		_, err := r.resolve(turn.GoalID, turn.TodoID)
		if err == nil {
			err = r.write(model.Actor{TurnID: turn.ID}, func(b *kernel.Board) error {
				inherited := heir != nil && heir.goalID == turn.GoalID && heir.agentID == turn.AgentID
				if !inherited || b.Todo(turn.TodoID).Attempt.Submission == nil {
					b.GiveUp("Its runner ended.")
				}
				return nil
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func probeMark(slot *workspace.Slot) string { return slot.ID() + " probes" }

func endProcesses(slot *workspace.Slot) {
	proc.EndMarked(slot.ID())
	proc.EndMarked(probeMark(slot))
}

// salvage gives the kernel what a dead runner's launch left, unless it has that already.
func (r *runner) salvage(slot *workspace.Slot, tenant workspace.Tenant) error {
	by, taken := model.Actor{TurnID: tenant.TurnID}, false
	err := r.read(by, func(b *kernel.Board) error {
		taken = b.Turn.Commit != ""
		return nil
	})
	known := err == nil
	if !known && !model.Is(err, model.NotFound) { // the store may have been replaced
		return err
	}
	if tenant.Returned == nil {
		tenant.Returned = &model.Return{Ending: model.Orphaned, Reason: "The runner ended during the Turn."}
		if (lostLaunch{r.home.LogPath(tenant.TurnID)}).ReadBack(context.Background()) == effect.NotDone {
			tenant.Returned.Ending = model.NeverStarted
		}
	}
	if !taken {
		left, err := r.keep(slot, tenant)
		if err == nil && known {
			err = r.write(by, func(b *kernel.Board) error {
				b.Return(left)
				return nil
			})
		}
		if err != nil {
			return err
		}
	}
	if _, err := r.resolve(tenant.GoalID, tenant.TodoID); err != nil {
		return err
	}
	return slot.Let(nil)
}

// resolve reads back the Effects on a Todo that a crash left unknown, and reports how its landing stands.
func (r *runner) resolve(goalID, todoID string) (landing effect.Outcome, err error) {
	var unknown []*effect.Effect
	err = r.DB.Read(context.Background(), func(tx *store.Tx) error {
		unknown = effect.Unsettled(tx, goalID, todoID)
		return nil
	})
	landing = effect.NotDone
	for _, e := range unknown {
		outcome := effect.Unknown
		if err == nil {
			outcome, err = effect.Resolve(context.Background(), r.DB, *e, witness(*e, r.repo, r.home))
		}
		if e.Kind == effect.Landing && outcome != effect.NotDone {
			landing = outcome
		}
	}
	return landing, err
}
