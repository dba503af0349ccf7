package runner

import (
	"cmp"
	"context"
	"time"

	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/store"
)

const (
	// heartbeat is how often a worker renews its Turn's lease.
	heartbeat = time.Minute
	// lookout is how often it looks for a reason to stop.
	lookout = 500 * time.Millisecond
)

// pause waits, and reports false if ctx ends first.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// watch keeps the lease alive, and cancels the context once the Turn may not go
// on: its Goal was stopped, or its Todo closed or superseded.
func (t *turn) watch(ctx context.Context) (watched context.Context, unwatch func()) {
	watched, cancel := context.WithCancelCause(ctx)
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		defer t.Oblige()
		var seq int64
		// Round drops the monotonic clock, which stands still while a laptop sleeps.
		for renewed := time.Now().Round(0); pause(watched, lookout); {
			t.Oblige()
			err := t.DB.Read(ctx, func(tx *store.Tx) error {
				if latest := kernel.LastEvent(tx, t.GoalID); latest != seq {
					seq = latest
					return kernel.Attending(t.actor(), mayGoOn)(tx)
				}
				return nil
			})
			if err == nil && time.Since(renewed) > heartbeat {
				renewed, err = time.Now().Round(0), t.write(t.actor(), (*kernel.Board).Renew)
			}
			if err != nil {
				cancel(err)
			}
		}
	}()
	return watched, func() { cancel(nil); <-ended }
}

func mayGoOn(b *kernel.Board) error {
	if b.Goal.Status == model.GoalStopped {
		return model.Errorf(model.Blocked, "The Goal was stopped.")
	}
	return cmp.Or(b.Alive(), unhalted(b))
}

// unhalted refuses a Turn that the owner has steered or interrupted, until its host has ended. From then on its work stands.
func unhalted(b *kernel.Board) error {
	switch {
	case b.Turn.Halt == "" || b.Turn.Commit != "" || b.Turn.Free:
		return nil
	case b.Turn.Halt == model.HaltSteer:
		return model.Errorf(model.Blocked, "The owner sent a correction.")
	}
	return model.Errorf(model.Blocked, "The owner interrupted it.")
}
