package notice

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"yomp/internal/effect"
	"yomp/internal/model"
	"yomp/internal/store"
)

// Deliver sends a Goal's due notices to each target, in order. Any number of
// processes may call it at once. retryAt is when to call again, or 0 if nothing
// waits; failures are lines for the person; err is the store's or the context's.
func Deliver(ctx context.Context, db *store.DB, goalID string, targets []string) (retryAt model.Time, failures []string, err error) {
	var couriers []*courier
	for _, text := range targets {
		t, err := parse(text)
		if err != nil {
			invalid := model.AsError(err)
			failures = append(failures, invalid.Message+" "+invalid.Next)
			continue
		}
		id := goalID + "-" + t.digest()
		if !slices.ContainsFunc(couriers, func(c *courier) bool { return c.outboxID == id }) {
			couriers = append(couriers, &courier{db: db, goalID: goalID, outboxID: id, target: t})
		}
	}
	if len(couriers) == 0 {
		return 0, failures, nil
	}
	state, err := look(ctx, db, goalID)
	if err != nil {
		return 0, failures, err
	}
	var all sync.WaitGroup
	errs := make([]error, len(couriers))
	for i, c := range couriers {
		all.Go(func() { errs[i] = c.drain(ctx, state) })
	}
	all.Wait()
	for _, c := range couriers {
		failures = append(failures, c.failures...)
		if c.retryAt != 0 && (retryAt == 0 || c.retryAt < retryAt) {
			retryAt = c.retryAt
		}
	}
	return retryAt, failures, errors.Join(errs...)
}

func look(ctx context.Context, db *store.DB, goalID string) (*survey, error) {
	state := new(survey)
	return state, db.Read(ctx, func(tx *store.Tx) error {
		state.read(tx, goalID)
		return nil
	})
}

// courier serves one target during one call of Deliver.
type courier struct {
	db               *store.DB
	goalID, outboxID string
	target           target

	retryAt  model.Time
	failures []string
}

// drain looks again after each send, since a process that found the outbox busy
// has left its notice to this one.
func (c *courier) drain(ctx context.Context, state *survey) (err error) {
	for {
		var due bool
		if due, c.retryAt = state.due(c.outboxID); !due {
			return nil
		}
		if err = ctx.Err(); err != nil {
			return err
		}
		if err = c.sendNext(ctx); err != nil {
			return err
		}
		if state, err = look(ctx, c.db, c.goalID); err != nil {
			return err
		}
	}
}

// edit changes the outbox under its lock.
func (c *courier) edit(tx *store.Tx, change func(*outbox)) {
	box := lockOutbox(tx, c.outboxID, c.goalID)
	change(box)
	outboxes.Update(tx, box)
}

func (c *courier) sendNext(ctx context.Context) error {
	var a *attempt
	err := c.db.Write(ctx, func(tx *store.Tx) error {
		a = nil
		c.edit(tx, func(box *outbox) {
			if n := box.next(tx); n != nil {
				a = &attempt{courier: c, notice: n, entry: box.Queue[0]}
			}
		})
		return nil
	})
	if err != nil || a == nil {
		return err
	}
	record := effect.Effect{Key: a.key(), GoalID: c.goalID, Kind: Kind, Subject: a.notice.ID, Payload: string(c.target.channel)}
	outcome, err := effect.Perform(ctx, c.db, record, a)
	switch {
	case errors.Is(err, errOvertaken):
		return nil
	case err != nil:
		return err
	case outcome == effect.NotDone:
		c.failures = append(c.failures, fmt.Sprintf("Notice %s did not reach %s (%s). It will be tried again.", a.notice.ID, c.target.shown, a.cause))
	case outcome == effect.Unknown:
		c.failures = append(c.failures, fmt.Sprintf("Notice %s may not have reached %s (%s). It will not be repeated; see `yomp effect list --goal-id %s`.",
			a.notice.ID, c.target.shown, a.cause, c.goalID))
		return c.db.Write(context.WithoutCancel(ctx), func(tx *store.Tx) error { return a.Settle(tx, effect.Unknown) })
	}
	return nil
}
