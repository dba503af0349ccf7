package notice

import (
	"context"
	"errors"
	"fmt"
	"time"

	"yomp/internal/effect"
	"yomp/internal/model"
	"yomp/internal/store"
)

// Kind is the kind of a notice's Effect.
const Kind effect.Kind = "notice"

const (
	timeout = 10 * time.Second
	// hold keeps later notices behind a send, and frees them if its process dies.
	hold = 20 * model.Second

	firstRetry   = 5 * model.Second
	longestRetry = 10 * model.Minute
)

var errOvertaken = errors.New("the notice was sent or answered meanwhile")

// attempt is one try at one notice for one target.
type attempt struct {
	courier *courier
	notice  *Notice
	entry   entry
	result
}

// result is what a send proved.
type result struct {
	outcome effect.Outcome
	cause   string // in yomp's own words, since others' may quote the target
}

func (a *attempt) key() string {
	return fmt.Sprintf("notice-%s-%s-%d", a.notice.ID, a.courier.target.digest(), a.entry.Tries+1)
}

// Admit takes the notice off the queue. Only proof that it was not sent puts it back.
func (a *attempt) Admit(tx *store.Tx) (err error) {
	a.courier.edit(tx, func(box *outbox) {
		if box.next(tx) == nil || box.Queue[0] != a.entry {
			err = errOvertaken
			return
		}
		box.Queue, box.Sending, box.DueAt = box.Queue[1:], a.key(), tx.Now.Add(hold)
	})
	return err
}

func (a *attempt) Act(ctx context.Context) error {
	a.result = a.courier.target.send(ctx, a.notice)
	return nil
}

func (t target) send(ctx context.Context, n *Notice) result {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if t.channel == command || t.channel == desktop {
		return run(ctx, t, n)
	}
	return post(ctx, t, n)
}

func (a *attempt) ReadBack(context.Context) effect.Outcome { return a.outcome }

func (a *attempt) Settle(tx *store.Tx, outcome effect.Outcome) error {
	a.courier.edit(tx, func(box *outbox) {
		if box.Sending == a.key() { // or else this process slept through its hold
			box.Sending, box.DueAt = "", 0
		}
		if outcome == effect.NotDone {
			box.requeue(entry{a.entry.Seq, a.entry.Tries + 1})
			box.DueAt = max(box.DueAt, tx.Now.Add(min(firstRetry<<min(a.entry.Tries, 16), longestRetry)))
		}
	})
	return nil
}

// Witness is for a notice's unknown Effect. No target can be asked what it got,
// so only the owner settles it, and either way it is never sent again.
func Witness(effect.Effect) effect.Witness { return witness{} }

type witness struct{}

func (witness) ReadBack(context.Context) effect.Outcome { return effect.Unknown }

// Settle has nothing to do: the notice left its queue with the attempt.
func (witness) Settle(*store.Tx, effect.Outcome) error { return nil }
