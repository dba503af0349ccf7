package effect

import (
	"context"
	"errors"
	"testing"

	"yomp/internal/model"
	"yomp/internal/store"
	"yomp/internal/testkit"
)

var errCrash = errors.New("the process is gone")

// delivery is an Action that dies at one boundary, once.
type delivery struct {
	crashAt      string
	refusal      error // of Admit
	actErr       error
	lost, hidden bool // the act has no result; the result cannot be seen
	acts         int
}

func (d *delivery) reach(boundary string) {
	if d.crashAt == boundary {
		d.crashAt = ""
		panic(errCrash)
	}
}

func (d *delivery) Admit(*store.Tx) error {
	d.reach("admit")
	return d.refusal
}

func (d *delivery) Act(context.Context) error {
	d.reach("before act")
	d.acts++
	d.reach("after act")
	return d.actErr
}

func (d *delivery) ReadBack(context.Context) Outcome {
	d.reach("read back")
	switch {
	case d.hidden:
		return Unknown
	case d.acts == 0 || d.lost:
		return NotDone
	}
	return Done
}

// Settle adds a row, so that only what commits is counted.
func (d *delivery) Settle(tx *store.Tx, outcome Outcome) error {
	effects.Insert(tx, &Effect{Key: model.NewID(), GoalID: "settled", Outcome: outcome})
	d.reach("settle")
	return nil
}

func performUntilCrash(ctx context.Context, db *store.DB, e Effect, action Action) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = cause.(error)
		}
	}()
	_, err = Perform(ctx, db, e, action)
	return err
}

func TestEffectActsAtMostOnceAndSettlesOnce(t *testing.T) {
	errOther := errors.New("no")
	for name, c := range map[string]struct {
		delivery
		err     error
		unknown int // Effects left for recovery
		acts    int
		outcome Outcome // in the end, which is unknown if it was never attempted
	}{
		"undisturbed":            {delivery{}, nil, 0, 1, Done},
		"not admitted":           {delivery{refusal: errOther}, errOther, 0, 0, Unknown},
		"an error, yet done":     {delivery{actErr: errOther}, nil, 0, 1, Done},
		"an error, and not done": {delivery{actErr: errOther, lost: true}, errOther, 0, 1, NotDone},
		"cannot be read back":    {delivery{hidden: true}, nil, 1, 1, Done},
		"crash in admission":     {delivery{crashAt: "admit"}, errCrash, 0, 0, Unknown},
		"crash before the act":   {delivery{crashAt: "before act"}, errCrash, 1, 0, NotDone},
		"crash after the act":    {delivery{crashAt: "after act"}, errCrash, 1, 1, Done},
		"crash in reading back":  {delivery{crashAt: "read back"}, errCrash, 1, 1, Done},
		"crash in settling":      {delivery{crashAt: "settle"}, errCrash, 1, 1, Done},
	} {
		t.Run(name, func(t *testing.T) {
			testkit.OnBothStores(t, func(t *testing.T, url string) {
				db, ctx := store.Open(t.TempDir(), url), t.Context()
				defer db.Close()
				var unknown, settled []*Effect
				var attempted bool
				e, action := Effect{Key: "send 1", GoalID: "g", Subject: "s"}, c.delivery
				// As a write, it also creates the store, so that the crashes meet the real one.
				look := func() {
					err := db.Write(ctx, func(tx *store.Tx) error {
						unknown, settled, attempted = Unsettled(tx, "g", "s"), effects.All(tx, `WHERE goal_id = 'settled'`), Attempted(tx, e.Key)
						return nil
					})
					if err != nil {
						t.Fatal(err)
					}
				}
				look()

				err := performUntilCrash(ctx, db, e, &action)
				if look(); !errors.Is(err, c.err) || len(unknown) != c.unknown || attempted != (c.outcome != Unknown) || action.acts != c.acts {
					t.Fatalf("got %v, %d unknown, attempted %t, %d acts", err, len(unknown), attempted, action.acts)
				}
				if !attempted {
					return
				}
				action.hidden = false
				if _, err := Perform(ctx, db, e, &action); !model.Is(err, model.Conflict) {
					t.Fatalf("a repeat gave %v, want a conflict", err)
				}
				for range 2 {
					if outcome, err := Resolve(ctx, db, e, &action); outcome != c.outcome || err != nil {
						t.Fatalf("resolved as %q, %v", outcome, err)
					}
				}
				if look(); len(unknown) != 0 || len(settled) != 1 || settled[0].Outcome != c.outcome || action.acts != c.acts {
					t.Fatalf("%d unknown, %d settlements, %d acts", len(unknown), len(settled), action.acts)
				}
			})
		})
	}
}
