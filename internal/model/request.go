package model

import "strings"

// Steward is the Agent of a conversation about all of a project's Goals.
const Steward = "steward"

// Request is work that one Agent was asked for on the side. Once delivered it is also a
// Todo of the same id, which anyone may list and which so says nothing of what was asked.
type Request struct {
	ID      string       `json:"request_id" db:"request_id"`
	GoalID  string       `json:"goal_id" db:"goal_id"`
	AgentID string       `json:"agent_id" db:"agent_id"`
	Sender  string       `json:"sender" db:"sender"`
	Brief   RequestBrief `json:"brief" db:"brief"`

	// Where its answer goes: to a conversation, or to the briefs of a Todo.
	ConversationID string `json:"conversation_id,omitempty" db:"conversation_id"`
	ReplyID        string `json:"-" db:"reply_id"`
	FromGoal       string `json:"-" db:"from_goal"`
	FromTodo       string `json:"-" db:"from_todo"`
	Told           bool   `json:"-" db:"told"` // that conversation's model has had it

	// Each of these is a fact of its own, and implies no other.
	CreatedAt   Time   `json:"created_at" db:"created_at"`
	DeliveredAt Time   `json:"delivered_at" db:"delivered_at"`
	Refusal     string `json:"refusal,omitempty" db:"refusal"` // why it is not delivered
	ReadAt      Time   `json:"read_at" db:"read_at"`
	Stance      Stance `json:"stance,omitempty" db:"stance"`
	StanceNote  string `json:"stance_note,omitempty" db:"stance_note"`
	AnsweredAt  Time   `json:"answered_at" db:"answered_at"`
	Answer      string `json:"answer,omitempty" db:"answer"`
	Proof       Proof  `json:"proof" db:"proof"`
	ClosedAt    Time   `json:"closed_at" db:"closed_at"` // answered, rejected or dropped

	BindingID string      `json:"binding_id,omitempty" db:"binding_id"`
	State     WorkerState `json:"state,omitempty" db:"state"`
	Work      Delegated   `json:"work,omitzero" db:"work"`

	Folded string `json:"-" db:"folded"`
}

// RequestBrief is all that a recipient is told.
type RequestBrief struct {
	Purpose     string   `json:"purpose" required:"true" help:"what is wanted, and why"`
	Context     string   `json:"context,omitempty" help:"what the recipient must know; it sees nothing else"`
	Constraints string   `json:"constraints,omitempty" help:"what it must keep to"`
	Inputs      []string `json:"inputs,omitempty" help:"file, commit or result to start from"`
	Acceptance  string   `json:"acceptance,omitempty" help:"what a good result is"`
	Return      string   `json:"return,omitempty" help:"what to send back"`
}

// Stance is what a recipient means to do about a Request.
type Stance string

// The stances.
const (
	Adopted  Stance = "adopted"
	Deferred Stance = "deferred"
	Declined Stance = "rejected"
)

// WorkerState is where a delegated Request stands.
type WorkerState string

// The states. Only the first three go on by themselves.
const (
	WorkQueued      WorkerState = "queued"
	WorkRunning     WorkerState = "running"
	WorkReturned    WorkerState = "returned" // its model is finished, and is never run again for this result
	WorkAccepted    WorkerState = "accepted"
	WorkFailed      WorkerState = "failed"
	WorkInterrupted WorkerState = "interrupted" // its worker died, so what the model did is unknown
	WorkDropped     WorkerState = "dropped"
)

// Delegated is what the worker on a Request has found.
type Delegated struct {
	Reason    string            `json:"reason,omitempty"` // why it waits, or failed
	Workspace string            `json:"workspace,omitempty"`
	Words     string            `json:"words,omitempty"` // the model's, until they are accepted
	WasRed    *bool             `json:"failed_before,omitempty"`
	Check     *CheckResult      `json:"check,omitempty"`
	Pins      map[string]string `json:"pins,omitempty"`   // what that check executed before the work, with digests
	Stamp     string            `json:"stamp,omitempty"`  // when its outputs had last been written, before the work
	Wanted    []string          `json:"wanted,omitempty"` // the files that it must leave
	Outputs   []Output          `json:"outputs,omitempty"`
}

// Output is a file as it was when its check passed.
type Output struct {
	Path   string `json:"path"`
	SHA256 string `json:"sha256"`
	Bytes  int64  `json:"bytes"`
}

// Steer is the owner's correction to the work on a Todo.
type Steer struct {
	Text     string        `json:"text"`
	At       Time          `json:"at"`
	Delivery SteerDelivery `json:"delivery"`
}

// SteerDelivery is what became of a steer.
type SteerDelivery string

// The deliveries.
const (
	Pending      SteerDelivery = "pending"
	Delivered    SteerDelivery = "delivered"
	NotDelivered SteerDelivery = "not_delivered"
)

// Standing says in a few lines how a Request stands, with at most so much of its answer.
func (r *Request) Standing(most int) string {
	text := "Request " + r.ID + " to " + r.AgentID + " (" + Clip(r.Brief.Purpose, 80) + ") "
	switch {
	case r.AnsweredAt != 0:
		text += "is answered, " + string(r.Proof) + ": " + Shorten(r.Answer, most)
	case r.Refusal != "":
		text += "was not delivered: " + r.Refusal
	case r.Stance == Declined:
		text += "was rejected. " + Shorten(r.StanceNote, most)
	case r.ClosedAt != 0:
		text += "was dropped."
	case r.State != "":
		text += "is " + string(r.State) + ". " + r.Work.Reason
	default:
		text += "is open."
	}
	lines := []string{text}
	for _, output := range r.Work.Outputs {
		lines = append(lines, output.Path+" has SHA-256 "+output.SHA256)
	}
	return strings.Join(lines, "\n  ")
}
