package runner

import (
	"context"
	"time"

	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/store"
)

// heartbeat is how often a runner renews its Turn's lease.
const heartbeat = time.Minute

// watch keeps the lease alive, and cancels the context once the Turn may not go
// on: its Goal was stopped, or its Todo closed or superseded.
func (t *turn) watch(ctx context.Context) (watched context.Context, unwatch func()) {
	watched, cancel := context.WithCancelCause(ctx)
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		var seq int64
		for renewed := time.Now(); ; {
			select {
			case <-watched.Done():
				return
			case <-time.After(poll):
			}
			err := t.DB.Read(ctx, func(tx *store.Tx) error {
				if latest := kernel.LastEvent(tx, t.GoalID); latest != seq {
					seq = latest
					return attending(t.actor(), mayGoOn)(tx)
				}
				return nil
			})
			if err == nil && time.Since(renewed) > heartbeat {
				renewed, err = time.Now(), t.write(t.actor(), (*kernel.Board).Renew)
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
	return b.Alive()
}
