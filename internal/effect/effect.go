// Package effect does things outside the store, so that a crash at any point
// leaves each one proven done, proven not done, or unknown and on record.
package effect

import (
	"context"
	"errors"

	"yomp/internal/model"
	"yomp/internal/store"
)

// Outcome is what is known of an Effect.
type Outcome string

// The outcomes. The zero value is unknown, so nothing is proven by omission.
const (
	Unknown Outcome = ""
	Done    Outcome = "done"
	NotDone Outcome = "not_done"
)

// Kind is what an Effect does.
type Kind string

// The kinds of Effect.
const (
	Launch  Kind = "launch"
	Landing Kind = "landing"
)

// Effect is the record of one outside action.
type Effect struct {
	Key         string     `db:"effect_key"` // says what it is for, so that it cannot happen twice
	GoalID      string     `db:"goal_id"`
	Kind        Kind       `db:"kind"`
	Subject     string     `db:"subject"`
	Outcome     Outcome    `db:"outcome"`
	AttemptedAt model.Time `db:"attempted_at"`
	SettledAt   model.Time `db:"settled_at"`
	Payload     string     `db:"payload"` // what another process needs to read it back
}

var effects = store.Table[Effect]{Name: "effects"}

// Action is how one kind of Effect is carried out.
type Action interface {
	Witness
	// Admit refuses if the reason to act has gone. It commits with the attempt.
	Admit(tx *store.Tx) error
	// Act runs at most once for a key. Its error proves nothing.
	Act(ctx context.Context) error
}

// Witness is the part of an Action that any process can do, also after a crash.
type Witness interface {
	// ReadBack looks at the world. It may say NotDone only if nobody can still act.
	ReadBack(ctx context.Context) Outcome
	// Settle commits with a known outcome.
	Settle(tx *store.Tx, outcome Outcome) error
}

// Perform admits, records the attempt, acts, reads back and settles.
func Perform(ctx context.Context, db *store.DB, e Effect, action Action) (Outcome, error) {
	err := db.Write(ctx, func(tx *store.Tx) error {
		if err := action.Admit(tx); err != nil {
			return err
		}
		if Attempted(tx, e.Key) {
			return model.Errorf(model.Conflict, "The Effect %s was already attempted.", e.Key).Then("It will be read back, not repeated.")
		}
		e.AttemptedAt = tx.Now
		effects.Insert(tx, &e)
		return nil
	})
	if err != nil {
		return NotDone, err
	}
	actErr := action.Act(ctx)
	outcome, err := Resolve(context.WithoutCancel(ctx), db, e, action)
	if outcome == Done {
		return outcome, err
	}
	return outcome, errors.Join(err, actErr)
}

// Resolve reads an attempted Effect back and settles it, if its outcome can be known.
func Resolve(ctx context.Context, db *store.DB, e Effect, action Witness) (Outcome, error) {
	outcome := action.ReadBack(ctx)
	if outcome == Unknown {
		return Unknown, nil
	}
	return outcome, db.Write(ctx, func(tx *store.Tx) error {
		if tx.Exec(`UPDATE effects SET outcome = $2, settled_at = $3 WHERE effect_key = $1 AND outcome = ''`, e.Key, outcome, tx.Now) == 0 {
			return nil // another process settled it
		}
		return action.Settle(tx, outcome)
	})
}

// Attempted reports whether an Effect is on record.
func Attempted(tx *store.Tx, key string) bool {
	return effects.First(tx, `WHERE effect_key = $1`, key) != nil
}

// Unsettled lists the unknown Effects on a subject.
func Unsettled(tx *store.Tx, goalID, subject string) []*Effect {
	return effects.All(tx, `WHERE goal_id = $1 AND subject = $2 AND outcome = '' ORDER BY attempted_at`, goalID, subject)
}
