// Package kernel keeps Goals, Todos, Gates, Turns and limits, and enforces their
// rules on every write. It runs inside its caller's transaction, starts no
// process and never calls upward.
package kernel

import (
	"fmt"
	"strings"

	"yomp/internal/model"
	"yomp/internal/shelf"
	"yomp/internal/store"
)

var (
	goals  = store.Table[model.Goal]{Name: "goals"}
	todos  = store.Table[model.Todo]{Name: "todos"}
	gates  = store.Table[model.Gate]{Name: "gates"}
	turns  = store.Table[model.Turn]{Name: "turns"}
	events = store.Table[Event]{Name: "events"}
)

// Board is one Goal in one transaction, as of that transaction's time. In a write
// it holds the Goal's lock. Open only one per Goal and transaction.
type Board struct {
	Goal *model.Goal
	Turn *model.Turn // the caller's: the one it named, or else its Agent's live one

	tx       *store.Tx
	by       model.Actor
	lapsed   []*model.Todo // in a read: Todos that time has moved, which only a write can store
	unmarked []mark        // and the spend of their Turns, oldest first
	shelves  map[string]*shelf.Stack

	calibrated bool // the caller is a runner, which has matched the Metric's best to the branch
}

// Open opens the caller's Goal. A write inside a Turn needs that Turn live, and renews it.
func Open(tx *store.Tx, by model.Actor) (*Board, error) {
	b, err := Attend(tx, by)
	if err != nil || !tx.Writable || b.Turn == nil {
		return b, err
	}
	if b.Turn.Kind == model.Review && b.Turn.Live(tx.Now) {
		return nil, model.Errorf(model.Blocked, "A review changes nothing.").Then("Give your verdict and its reasons with done.")
	}
	if b.Turn.Kind == model.KindReport && b.Turn.Live(tx.Now) {
		return nil, model.Errorf(model.Blocked, "A report changes nothing.").Then("Give your narrative as the note of done.")
	}
	return b, b.Renew()
}

// Attend opens the caller's Goal whether or not its Turn is still live.
func Attend(tx *store.Tx, by model.Actor) (*Board, error) {
	err := CheckAgent(by.AgentID)
	if err != nil {
		return nil, err
	}
	if by.TurnID != "" {
		if by.TurnID, by.GoalID, err = find(tx, "Turn", by.TurnID, by.GoalID); err != nil {
			return nil, err
		}
	}
	if by.GoalID == "" {
		if by.GoalID, err = onlyGoal(tx); err != nil {
			return nil, err
		}
	}
	tx.Lock("goal " + by.GoalID)
	b := &Board{tx: tx, by: by, Goal: goals.First(tx, `WHERE goal_id = $1`, by.GoalID)}
	if b.Goal == nil {
		return nil, model.Errorf(model.NotFound, "There is no Goal %q.", by.GoalID).Then("See `yomp goal list`.")
	}
	tx.BeforeCommit(func() { goals.Update(tx, b.Goal) })
	b.catchUp()
	return b, b.identify()
}

// Attending makes the body of a transaction from work on the caller's Board.
func Attending(by model.Actor, work func(*Board) error) func(*store.Tx) error {
	return func(tx *store.Tx) error {
		b, err := Attend(tx, by)
		if err != nil {
			return err
		}
		return work(b)
	}
}

// openFor opens the Goal that a Todo or a Gate belongs to, and completes that id.
func openFor(tx *store.Tx, by model.Actor, noun, prefix string) (b *Board, id string, err error) {
	if id, by.GoalID, err = find(tx, noun, prefix, by.GoalID); err != nil {
		return nil, "", err
	}
	b, err = Open(tx, by)
	return b, id, err
}

func (b *Board) identify() error {
	if b.by.TurnID == "" {
		if !b.by.IsOwner() {
			b.Turn = b.liveTurn(b.by.AgentID)
		}
		return nil
	}
	b.Turn = b.turn(b.by.TurnID)
	if b.by.AgentID != "" && b.by.AgentID != b.Turn.AgentID && !b.by.Unnamed {
		return model.Errorf(model.Conflict, "Turn %s belongs to Agent %s, not to %s.", b.Turn.ID, b.Turn.AgentID, b.by.AgentID).
			Then("Use the id of your own Turn.")
	}
	b.by.AgentID = b.Turn.AgentID
	return nil
}

// AsOwner is the same Goal in the owner's hands, for a transaction that acts for both them and an Agent.
func (b *Board) AsOwner() *Board {
	return &Board{Goal: b.Goal, tx: b.tx, by: model.Actor{GoalID: b.Goal.ID}}
}

// Now is the transaction's time.
func (b *Board) Now() model.Time { return b.tx.Now }

// catchUp applies what time alone has done: leases expire and start times pass.
func (b *Board) catchUp() {
	updated := b.Goal.UpdatedAt
	for _, todo := range b.todos(`WHERE goal_id = $1 AND due_at > 0 AND due_at <= $2 ORDER BY due_at, seq`, b.Goal.ID, b.tx.Now) {
		if todo.TurnID != "" {
			turn := b.turn(todo.TurnID)
			if todo.TurnID = ""; b.tx.Writable {
				b.end(turn, model.Expired, "Its lease ran out.")
			} else {
				b.charge(turn)
			}
			// A periodic review that nobody answers lapses, unless that would leave the Goal to be concluded.
			if todo.Attempt.Cause == model.CausePeriodic && b.Goal.Unfinished() > 1 && !b.Waits(todo) && !b.awaited(todo.ID) {
				b.lapse(todo)
				continue
			}
		}
		if b.tx.Writable {
			b.save(todo)
		} else {
			b.place(todo, todo.Status)
			b.lapsed = append(b.lapsed, todo)
		}
	}
	b.tx.Changes, b.Goal.UpdatedAt = nil, updated // none of this is the caller's doing
}

func (b *Board) lapse(replan *model.Todo) {
	if b.tx.Writable {
		b.finish(replan, model.Superseded, "Nobody answered it.")
		return
	}
	replan.Status, replan.FinishedAt = model.Superseded, b.tx.Now
	b.place(replan, model.Running)
	b.lapsed = append(b.lapsed, replan)
}

func onlyGoal(tx *store.Tx) (string, error) {
	ids := store.Values[string](tx, `SELECT goal_id FROM goals LIMIT 2`)
	if len(ids) > 1 {
		ids = store.Values[string](tx, `SELECT goal_id FROM goals WHERE status = 'active' LIMIT 2`)
	} else if len(ids) == 0 {
		return "", model.Errorf(model.NotFound, "There is no Goal here yet.").
			Then(`Start one with yomp run "OBJECTIVE", or with yomp goal create "OBJECTIVE".`)
	}
	if len(ids) != 1 {
		return "", model.Errorf(model.Invalid, "There are several Goals, and it is not clear which one is meant.").
			Then("Name one with --goal-id; `yomp goal list` shows them.")
	}
	return ids[0], nil
}

// find completes the id of a Todo, Gate or Turn, which must be in goalID if that is given.
func find(tx *store.Tx, noun, prefix, goalID string) (id, itsGoal string, err error) {
	prefix = strings.ToLower(strings.TrimSpace(prefix))
	matches := 0
	if prefix != "" {
		query := fmt.Sprintf(`SELECT %[1]s_id, goal_id FROM %[1]ss WHERE %[1]s_id >= $1 AND %[1]s_id < $2 LIMIT 2`, strings.ToLower(noun))
		tx.Each(query, []any{prefix, prefix + "~"}, []any{&id, &itsGoal}, func() { matches++ })
	}
	switch {
	case matches == 0:
		return "", "", model.Errorf(model.NotFound, "There is no %s %q.", noun, prefix).Then("Check the id against yomp's output.")
	case matches > 1:
		return "", "", model.Errorf(model.Invalid, "Several %ss have ids that start with %q.", noun, prefix).Then("Give more of the id.")
	case goalID != "" && goalID != itsGoal:
		return "", "", model.Errorf(model.NotFound, "%s %s is in Goal %s, not in %s.", noun, id, itsGoal, goalID).Then("Keep to one Goal in one command.")
	}
	return id, itsGoal, nil
}

// Event is one line of a Goal's audit trail. A new one wakes sleepers.
type Event struct {
	GoalID  string     `json:"-" db:"goal_id"`
	Seq     int64      `json:"seq" db:"seq"`
	At      model.Time `json:"at" db:"at"`
	Kind    string     `json:"kind" db:"kind"`
	Subject string     `json:"subject" db:"subject"`
	Actor   string     `json:"actor" db:"actor"`
	Detail  string     `json:"detail,omitempty" db:"detail"`
}

// record notes a change, for the audit trail and for a preview. rev is the
// subject's revision, which it advances, or nil for a subject without one.
func (b *Board) record(kind, subject string, rev *int64, detail string) {
	change := store.Change{GoalID: b.Goal.ID, Kind: kind, Subject: subject, Detail: model.Clip(detail, 200)}
	if rev != nil {
		change.Basis = fmt.Sprint(subject, "@", *rev)
		*rev++
	}
	b.tx.Changes, b.Goal.UpdatedAt = append(b.tx.Changes, change), b.tx.Now
	events.Insert(b.tx, &Event{b.Goal.ID, b.nextSeq(), b.tx.Now, kind, subject, b.by.Name(), change.Detail})
}

// Note records a change that a capability has made to the Goal.
func (b *Board) Note(kind, subject string) { b.record(kind, subject, &b.Goal.Rev, "") }

// Revise records a change to a capability's own row, and advances its revision.
func (b *Board) Revise(kind, subject string, rev *int64) { b.record(kind, subject, rev, "") }

// Tell records news of a capability's own, which spoils no preview of the Goal.
func (b *Board) Tell(kind, subject, detail string) { b.record(kind, subject, nil, detail) }

func (b *Board) nextSeq() int64 {
	b.Goal.Seq++
	return b.Goal.Seq
}

// LastEvent is the number of a Goal's latest event: all that a sleeper needs to poll.
func LastEvent(tx *store.Tx, goalID string) int64 {
	return store.Value[int64](tx, `SELECT seq FROM goals WHERE goal_id = $1`, goalID)
}

// Activity moves with every event in any Goal, since another Goal's Turn can free a write scope.
func Activity(tx *store.Tx) int64 {
	return store.Value[int64](tx, `SELECT CAST(coalesce(sum(seq), 0) AS BIGINT) FROM goals`)
}

func (b *Board) ownerOnly(what string) error {
	if b.by.IsOwner() {
		return nil
	}
	return model.Errorf(model.OwnerOnly, "Only the owner may %s.", what).Then("Leave it as it is, or open a Gate to ask the owner.")
}
