// Package effect does things outside the store, so that a crash at any point
// leaves each one proven done, proven not done, or unknown and on record.
package effect

import (
	"cmp"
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

func (o Outcome) String() string { return cmp.Or(string(o), "unknown") }

// MarshalText implements encoding.TextMarshaler.
func (o Outcome) MarshalText() ([]byte, error) { return []byte(o.String()), nil }

// Kind is what an Effect does.
type Kind string

// The kinds of Effect.
const (
	Launch  Kind = "launch"
	Landing Kind = "landing"
	Send    Kind = "send" // of one part of a report or a message
)

// Effect is the record of one outside action.
type Effect struct {
	Key         string     `json:"effect_id" db:"effect_key"` // says what it is for, so that it cannot happen twice
	GoalID      string     `json:"-" db:"goal_id"`
	Kind        Kind       `json:"kind" db:"kind"`
	Subject     string     `json:"subject" db:"subject"`
	Outcome     Outcome    `json:"outcome" db:"outcome"`
	AttemptedAt model.Time `json:"attempted_at" db:"attempted_at"`
	SettledAt   model.Time `json:"settled_at" db:"settled_at"`
	Payload     string     `json:"-" db:"payload"` // what another process needs to read it back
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
	return outcome, db.Write(ctx, func(tx *store.Tx) error { return Settle(tx, &e, action, outcome) })
}

// Settle records a known outcome, unless another process has.
func Settle(tx *store.Tx, e *Effect, witness Witness, outcome Outcome) error {
	if outcome == Unknown || tx.Exec(`UPDATE effects SET outcome = $2, settled_at = $3 WHERE effect_key = $1 AND outcome = ''`, e.Key, outcome, tx.Now) == 0 {
		return nil
	}
	e.Outcome, e.SettledAt = outcome, tx.Now
	tx.Changes = append(tx.Changes, store.Change{GoalID: e.GoalID, Kind: "effect." + string(outcome), Subject: e.Key, Basis: e.Key})
	return witness.Settle(tx, outcome)
}

// Find reads the one unknown Effect whose key starts with prefix.
func Find(tx *store.Tx, prefix string) (*Effect, error) {
	found := effects.All(tx, `WHERE outcome = '' AND substr(effect_key, 1, length($1)) = $1 LIMIT 2`, prefix)
	if len(found) == 1 {
		return found[0], nil
	} else if len(found) == 0 {
		return nil, model.Errorf(model.NotFound, "No Effect %q is of unknown outcome.", prefix).Then("Check the id against effect list.")
	}
	return nil, model.Errorf(model.Invalid, "Several Effects have ids that start with %q.", prefix).Then("Give more of the id.")
}

// Attempted reports whether an Effect is on record.
func Attempted(tx *store.Tx, key string) bool {
	return effects.First(tx, `WHERE effect_key = $1`, key) != nil
}

// Unsettled lists a Goal's unknown Effects: those on a subject, or with none, all.
func Unsettled(tx *store.Tx, goalID, subject string) []*Effect {
	return effects.All(tx, `WHERE goal_id = $1 AND (subject = $2 OR $2 = '') AND outcome = '' ORDER BY attempted_at`, goalID, subject)
}
