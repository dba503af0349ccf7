package courier

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"yomp/internal/effect"
	"yomp/internal/model"
	"yomp/internal/op"
	"yomp/internal/rule"
	"yomp/internal/store"
)

const (
	// timeout ends a send well within its hold, after which no sender can still be at work.
	timeout = 30 * model.Second
	hold    = model.Minute

	longestWait = model.Hour
	// patience is how many readbacks may tell nothing before the owner is shown the Letter as held.
	patience = 4
)

// errNotNow is for a part that another process has taken, or that is no longer wanted.
var errNotNow = errors.New("the part is not to be sent now")

// Carry takes a Letter as far as it can go now. Any number of processes may call it at once.
// wanted is asked in the transaction that admits each part.
func Carry(ctx context.Context, env op.Env, id string, wanted func(*store.Tx) bool) error {
	for {
		a, err := prepare(ctx, env, id)
		if err != nil || !a.Due(a.now) {
			return err
		}
		// A send that Ctrl-C cut short would be of unknown outcome.
		steady := context.WithoutCancel(ctx)
		var outcome effect.Outcome
		record := effect.Effect{Key: a.Sending, GoalID: a.GoalID, Kind: effect.Send, Subject: id}
		if a.wanted = wanted; a.Sending != "" {
			outcome, err = effect.Resolve(steady, env.DB, record, a)
		} else {
			a.Sending, a.SendingAt = fmt.Sprintf("send-%s-%d", id, a.Attempts+1), a.now
			record.Key = a.Sending
			outcome, err = effect.Perform(steady, env.DB, record, a)
		}
		if err == nil && outcome == effect.Unknown {
			err = env.DB.Write(steady, a.doubt)
		}
		if errors.Is(err, errNotNow) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// attempt is one try at the next part of a Letter.
type attempt struct {
	part
	outlet outlet
	wanted func(*store.Tx) bool
	found  finding
}

// part is the next one of a Letter, as that stood at a time.
type part struct {
	*Letter
	text string
	now  model.Time
}

// abandoned reports whether the part's sender can no longer be at work.
func (p part) abandoned() bool { return p.now >= p.SendingAt.Add(hold) }

// finding is what a readback showed.
type finding struct {
	outcome effect.Outcome
	read    bool   // the part came back whole, and the same
	final   bool   // looking again will tell no more
	cause   string // of any other outcome than done
	receipt string
	wait    model.Duration // that the destination asked for
}

func prepare(ctx context.Context, env op.Env, id string) (a *attempt, err error) {
	err = env.DB.Read(ctx, func(tx *store.Tx) error {
		if a = (&attempt{part: part{Letter: Read(tx, id), now: tx.Now}}); a.Settled() || a.ID == "" {
			return nil
		}
		body, err := a.Text(tx)
		if err == nil {
			a.text, a.outlet = body[append([]int{0}, a.Ends...)[a.Arrived]:a.Ends[a.Arrived]], a.Destination.open(env)
		}
		return err
	})
	return a, err
}

// Admit implements effect.Action.
func (a *attempt) Admit(tx *store.Tx) error {
	err := errNotNow
	if a.wanted(tx) {
		edit(tx, a.ID, func(l *Letter) {
			if l.Attempts == a.Attempts {
				l.Attempts, l.Sending, l.SendingAt, l.DueAt, err = l.Attempts+1, a.Sending, tx.Now, tx.Now.Add(hold), nil
			}
		})
	}
	return err
}

// Act implements effect.Action.
func (a *attempt) Act(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, timeout.Std())
	defer cancel()
	a.outlet.send(ctx, a.part)
	return nil
}

// ReadBack implements effect.Witness.
func (a *attempt) ReadBack(ctx context.Context) effect.Outcome {
	if a.outlet != nil {
		a.found = a.outlet.readBack(ctx, a.part)
	}
	return a.found.outcome
}

// Settle implements effect.Witness. An outcome that no readback found is the owner's word.
func (a *attempt) Settle(tx *store.Tx, outcome effect.Outcome) error {
	edit(tx, a.ID, func(l *Letter) {
		l.Status, l.Sending, l.Receipt, l.Reason, l.DueAt = Pending, "", "", "", tx.Now
		switch {
		case outcome == effect.Done:
			l.Arrived, l.Setbacks, l.Unread = l.Arrived+1, 0, l.Unread || !a.found.read
		case a.found.outcome == effect.NotDone:
			l.setBack(tx, a.found)
		default:
			l.Resends, l.Setbacks = l.Resends+1, 0
		}
		if l.Arrived == len(l.Ends) && l.Unread {
			l.settle(tx, Sent)
		} else if l.Arrived == len(l.Ends) {
			l.settle(tx, Delivered)
		}
	})
	return nil
}

func (a *attempt) doubt(tx *store.Tx) error {
	edit(tx, a.ID, func(l *Letter) {
		if l.Sending != a.Sending {
			return
		}
		l.Receipt = cmp.Or(a.found.receipt, l.Receipt)
		if l.setBack(tx, a.found); a.found.final {
			l.Status, l.DueAt = Held, 0
		} else if l.Setbacks >= patience && a.abandoned() {
			l.Status = Held
		}
	})
	return nil
}

func (l *Letter) setBack(tx *store.Tx, f finding) {
	l.Setbacks++
	l.Reason, l.DueAt = f.cause, tx.Now.Add(min(max(f.wait, rule.Backoff(l.Setbacks, model.Second, 15*model.Minute)), longestWait))
}

// Witness is how the owner has a part's Effect read back again, or settles it.
func Witness(ctx context.Context, env op.Env, e effect.Effect) (effect.Witness, error) {
	return prepare(ctx, env, e.Subject)
}

// Overrule takes the owner's word for the part that holds a Letter up. If it did not arrive, it is sent again.
func Overrule(tx *store.Tx, l *Letter, outcome effect.Outcome) error {
	return effect.Settle(tx, &effect.Effect{Key: l.Sending, GoalID: l.GoalID}, &attempt{part: part{Letter: l}}, outcome)
}
