package notice

import (
	"slices"

	"yomp/internal/model"
	"yomp/internal/store"
)

// recent is how far back a new target hears of stops, limits and finishes. It
// covers the command that both brings the target and causes the event.
const recent = model.Minute

const (
	// noticed must match the index events_noticed word for word, or reads scan the Goal's history.
	noticed = `SELECT seq FROM events WHERE goal_id = $1 AND kind IN ('gate.opened', 'goal.stopped', 'goal.done', 'goal.limited', 'run.halted', 'schedule.troubled')`

	noticedAfter  = noticed + ` AND seq > $2 ORDER BY seq`
	noticedBefore = noticed + ` AND at < $2 ORDER BY seq DESC LIMIT 1`
	lastNoticed   = `SELECT COALESCE((` + noticed + ` ORDER BY seq DESC LIMIT 1), 0) FROM goals WHERE goal_id = $1`
)

// outbox is what one target has yet to hear of one Goal.
type outbox struct {
	ID      string     `db:"outbox_id"`
	GoalID  string     `db:"goal_id"`
	Seq     int64      `db:"seq"`     // the last event that was queued
	Queue   []entry    `db:"queue"`   // oldest first
	Sending string     `db:"sending"` // the key of the Effect that DueAt waits for
	DueAt   model.Time `db:"due_at"`  // nothing is sent before this
}

// entry is an event whose notice is unsent.
type entry struct {
	Seq   int64 `json:"seq"`
	Tries int   `json:"tries,omitempty"`
}

var outboxes = store.Table[outbox]{Name: "outboxes"}

// lockOutbox reads an outbox for writing, and starts it if the target is new.
func lockOutbox(tx *store.Tx, id, goalID string) *outbox {
	tx.Lock("outbox " + id)
	if box := outboxes.First(tx, `WHERE outbox_id = $1`, id); box != nil {
		return box
	}
	box := &outbox{ID: id, GoalID: goalID}
	box.Seq = store.Value[int64](tx, noticedBefore, goalID, tx.Now.Add(-recent))
	// While a Gate is open, its seq is that of the event that opened it.
	box.push(store.Values[int64](tx, `SELECT seq FROM gates WHERE goal_id = $1 AND status = 'open' AND seq <= $2 ORDER BY seq`, goalID, box.Seq))
	outboxes.Insert(tx, box)
	return box
}

func (box *outbox) push(events []int64) {
	for _, seq := range events {
		box.Queue, box.Seq = append(box.Queue, entry{Seq: seq}), max(box.Seq, seq)
	}
}

// next queues new events and drops answered Gates. It returns the notice at the
// head of the queue, if that is due.
func (box *outbox) next(tx *store.Tx) *Notice {
	if box.DueAt > tx.Now {
		return nil
	}
	box.push(store.Values[int64](tx, noticedAfter, box.GoalID, box.Seq))
	for ; len(box.Queue) > 0; box.Queue = box.Queue[1:] {
		if n := compose(tx, box.GoalID, box.Queue[0].Seq); n != nil {
			return n
		}
	}
	return nil
}

// requeue puts an entry back in its place.
func (box *outbox) requeue(e entry) {
	box.Queue = append(box.Queue, e)
	slices.SortFunc(box.Queue, func(a, b entry) int { return int(a.Seq - b.Seq) })
}

// survey is all that it takes to know what is due.
type survey struct {
	now    model.Time
	exists bool  // the Goal does
	last   int64 // its last event that makes a notice
	boxes  []*outbox
}

func (s *survey) read(tx *store.Tx, goalID string) {
	*s = survey{now: tx.Now, boxes: outboxes.All(tx, `WHERE goal_id = $1`, goalID)}
	tx.Each(lastNoticed, []any{goalID}, []any{&s.last}, func() { s.exists = true })
}

// due reports whether an outbox needs work now, or else when it will. A new
// target does, so that it misses nothing from here on.
func (s *survey) due(id string) (now bool, later model.Time) {
	at := slices.IndexFunc(s.boxes, func(box *outbox) bool { return box.ID == id })
	if at < 0 {
		return s.exists, 0
	}
	switch box := s.boxes[at]; {
	case len(box.Queue) == 0 && box.Seq >= s.last:
		return false, 0
	case box.DueAt > s.now:
		return false, box.DueAt
	}
	return true, 0
}
