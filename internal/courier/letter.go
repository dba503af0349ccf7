// Package courier gets a text to its destination once and whole. Each part is one Effect, and
// only a complete, matching readback of them all counts as delivered.
package courier

import (
	"yomp/internal/blob"
	"yomp/internal/effect"
	"yomp/internal/model"
	"yomp/internal/store"
)

// Status is where a Letter stands.
type Status string

// The statuses.
const (
	Pending   Status = "pending"
	Held      Status = "held" // a part may or may not have arrived, so nothing more is sent
	Delivered Status = "delivered"
	Sent      Status = "sent" // all of it was accepted, and not all could be read back
	Withdrawn Status = "withdrawn"
)

// Letter is a frozen text on its way to one destination.
type Letter struct {
	ID          string      `db:"letter_id"`
	GoalID      string      `db:"goal_id"`
	Destination Destination `db:"destination"`
	Title       string      `db:"title"`
	Body        string      `db:"body"` // a blob's digest
	Ends        []int       `db:"ends"` // of its parts, in the body
	Status      Status      `db:"status"`
	Reason      string      `db:"reason"` // why it waits
	Arrived     int         `db:"arrived"`
	Unread      bool        `db:"unread"` // some part was taken on somebody's word
	PostedAt    model.Time  `db:"posted_at"`
	SettledAt   model.Time  `db:"settled_at"`
	DueAt       model.Time  `db:"due_at"` // nothing is tried before this; zero leaves it to the owner

	Sending   string     `db:"sending"` // the key of the Effect whose outcome is unknown
	SendingAt model.Time `db:"sending_at"`
	Receipt   string     `db:"receipt"` // what the destination called that part, if it said
	Attempts  int64      `db:"attempts"`
	Setbacks  int64      `db:"setbacks"` // since a part last arrived
	Resends   int64      `db:"resends"`  // that the owner ordered
}

var letters = store.Table[Letter]{Name: "letters"}

// Post freezes a body for the Letter's destination. Carry sends it.
func Post(tx *store.Tx, l Letter, body string) {
	l.Body, l.Status, l.PostedAt, l.DueAt = blob.Put(tx, []byte(body)), Pending, tx.Now, tx.Now
	end := 0
	for _, part := range l.Destination.split(body) {
		end += len(part)
		l.Ends = append(l.Ends, end)
	}
	letters.Insert(tx, &l)
}

// Read reads a Letter that was posted.
func Read(tx *store.Tx, id string) *Letter { return letters.Must(tx, `WHERE letter_id = $1`, id) }

// Text is the frozen body.
func (l *Letter) Text(tx *store.Tx) (string, error) {
	_, body, err := blob.Get(tx, l.Body)
	if err == nil && len(body) != l.Ends[len(l.Ends)-1] {
		err = model.Errorf(model.StoreFailed, "The text of %s is missing from the store.", l.ID).Then("Check the store's disk.")
	}
	return string(body), err
}

// Settled reports whether nothing more will happen to the Letter.
func (l *Letter) Settled() bool { return l.SettledAt != 0 }

// Due reports whether there is something to try. No wait is so long that a clock set back could prolong it.
func (l *Letter) Due(now model.Time) bool {
	return l.DueAt != 0 && (l.DueAt <= now || l.DueAt > now.Add(longestWait))
}

// edit changes a Letter under its lock, unless it is settled.
func edit(tx *store.Tx, id string, change func(*Letter)) {
	tx.Lock("letter " + id)
	if l := Read(tx, id); !l.Settled() {
		change(l)
		letters.Update(tx, l)
	}
}

func (l *Letter) settle(tx *store.Tx, status Status) {
	l.Status, l.SettledAt, l.DueAt, l.Reason = status, tx.Now, 0, ""
}

// Withdraw sends no more of a Letter, and gives up any part that is in doubt.
func Withdraw(tx *store.Tx, id string) {
	if l := Read(tx, id); l.Sending != "" {
		tx.Fail(Overrule(tx, l, effect.NotDone))
	}
	edit(tx, id, func(l *Letter) { l.settle(tx, Withdrawn) })
}

// Hasten ends a Letter's wait for its next try.
func Hasten(tx *store.Tx, id string) {
	edit(tx, id, func(l *Letter) {
		if l.Sending == "" {
			l.DueAt = tx.Now
		}
	})
}
