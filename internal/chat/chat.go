// Package chat keeps the owner's conversations with a Goal's Agent or with the steward.
// A message is stored before anything answers it, and is handed to a host at most once.
package chat

import (
	"cmp"
	"slices"
	"strings"

	"yomp/internal/model"
	"yomp/internal/shelf"
	"yomp/internal/store"
)

// Conversation is one thread of a host, and what was said in it.
type Conversation struct {
	ID        string       `json:"conversation_id" db:"conversation_id"`
	GoalID    string       `json:"goal_id,omitempty" db:"goal_id"` // empty for the steward's
	AgentID   string       `json:"agent_id" db:"agent_id"`
	Title     string       `json:"title" db:"title"`
	Config    model.Config `json:"-" db:"config"`
	Billing   string       `json:"billing,omitempty" db:"billing"`
	Thread    string       `json:"-" db:"thread"`
	UpdatedAt model.Time   `json:"updated_at" db:"updated_at"`
	Seq       int64        `json:"-" db:"seq"` // moves with every change

	// The reply that is under way is leased, as a Turn is. Its id is the fencing token.
	ReplyID     string     `json:"replying,omitempty" db:"reply_id"`
	Speaker     string     `json:"-" db:"speaker"`
	ExpiresAt   model.Time `json:"-" db:"expires_at"`
	Interrupted bool       `json:"-" db:"interrupted"`
}

// Role says what a Message is.
type Role string

// The roles.
const (
	Person   Role = "person"
	Steering Role = "steer"
	Reply    Role = "reply"
	Proposal Role = "card"
	Report   Role = "report" // a schedule's; its ReplyID is the period
	Answer   Role = "answer" // a Request that has come back; it is read from that Request, and not stored twice
)

// Status is where a Message stands.
type Status string

// The statuses, by role.
const (
	Queued    Status = "queued"
	Sent      Status = "sent"
	Cancelled Status = "cancelled"

	Pending      Status = "pending"
	Sending      Status = "sending"
	Delivered    Status = "delivered"
	NotDelivered Status = "not_delivered"
	Unknown      Status = "unknown"

	Replying    Status = "replying"
	Complete    Status = "complete"
	Interrupted Status = "interrupted"
	Failed      Status = "failed"

	Proposed  Status = "proposed"
	Confirmed Status = "confirmed"
	Dismissed Status = "dismissed"
)

// Message is one entry of a Conversation.
type Message struct {
	ID             string           `json:"message_id" db:"message_id"`
	ConversationID string           `json:"conversation_id" db:"conversation_id"`
	Seq            int64            `json:"seq" db:"seq"`
	Role           Role             `json:"role" db:"role"`
	Status         Status           `json:"status,omitempty" db:"status"`
	At             model.Time       `json:"at" db:"at"`
	Text           string           `json:"text,omitempty" db:"text"`       // of a reply, only once it is complete
	Partial        string           `json:"partial,omitempty" db:"partial"` // what a reply has so far, or had when it was cut off
	Failure        *Failure         `json:"failure,omitempty" db:"failure"`
	Usage          model.Usage      `json:"usage,omitzero" db:"usage"`
	Attachments    []Attachment     `json:"attachments,omitempty" db:"attachments"`
	Card           *Card            `json:"card,omitempty" db:"card"`
	Requests       []*model.Request `json:"requests,omitempty"`               // that a reply sent, or that an answer is to
	ReplyID        string           `json:"reply_id,omitempty" db:"reply_id"` // that answers it, or that it steers or came from

	ClientID string `json:"-" db:"client_id"`
	Told     bool   `json:"-" db:"told"` // the model knows what became of this card, or has had this report
	Folded   string `json:"-" db:"folded"`
}

// Failure is why a reply is not complete.
type Failure struct {
	Class   model.Ending `json:"class"`
	Message string       `json:"message"`
	ResetAt model.Time   `json:"reset_at,omitempty"`
}

var (
	conversations = store.Table[Conversation]{Name: "conversations"}
	messages      = store.Table[Message]{Name: "messages"}
)

// due must match the index messages_due word for word.
const due = `status IN ('queued', 'pending', 'sending', 'replying')`

// room is one Conversation in one transaction. In a write it holds the Conversation's lock.
type room struct {
	*Conversation
	tx *store.Tx
}

// complete finds the one id of a table that starts with prefix.
func complete(tx *store.Tx, noun, prefix string) (string, error) {
	prefix = strings.ToLower(strings.TrimSpace(prefix))
	ids := store.Values[string](tx, `SELECT `+noun+`_id FROM `+noun+`s WHERE `+noun+`_id >= $1 AND `+noun+`_id < $2 LIMIT 2`, prefix, prefix+"~")
	if len(ids) != 1 || prefix == "" {
		return "", model.Errorf(model.NotFound, "There is no one %s %q.", noun, model.Clip(prefix, 40)).Then("See `yomp chat list`, and give more of the id.")
	}
	return ids[0], nil
}

func enter(tx *store.Tx, prefix string) (room, error) {
	id, err := complete(tx, "conversation", prefix)
	if err != nil {
		return room{}, err
	}
	tx.Lock("conversation " + id)
	return room{conversations.Must(tx, `WHERE conversation_id = $1`, id), tx}, nil
}

// enterAt also reads one of the Conversation's messages.
func enterAt(tx *store.Tx, prefix string) (room, *Message, error) {
	id, err := complete(tx, "message", prefix)
	if err != nil {
		return room{}, nil, err
	}
	r, err := enter(tx, store.Value[string](tx, `SELECT conversation_id FROM messages WHERE message_id = $1`, id))
	if err != nil {
		return r, nil, err
	}
	return r, r.message(id), nil
}

func (r room) message(id string) *Message { return messages.Must(r.tx, `WHERE message_id = $1`, id) }

// having lists the messages that still await something, with one such status.
func (r room) having(status Status) []*Message {
	// Given an order, SQLite would take the index that has it, and read the whole Conversation.
	found := messages.All(r.tx, `WHERE conversation_id = $1 AND `+due, r.ID)
	slices.SortFunc(found, func(a, b *Message) int { return cmp.Compare(a.Seq, b.Seq) })
	return slices.DeleteFunc(found, func(m *Message) bool { return m.Status != status })
}

// touch stores the Conversation, and gives the number of this change.
func (r room) touch() int64 {
	r.Seq++
	r.UpdatedAt = r.tx.Now
	conversations.Update(r.tx, r.Conversation)
	return r.Seq
}

func (r room) add(m *Message) *Message {
	m.ID, m.ConversationID, m.Seq, m.At, m.Folded = model.NewID(), r.ID, r.touch(), r.tx.Now, shelf.Fold(m.Text)
	messages.Insert(r.tx, m)
	r.tx.Changes = append(r.tx.Changes, store.Change{Kind: "message." + string(m.Status), Subject: m.ID, Detail: model.Clip(m.Text, 200)})
	return m
}

func (r room) set(m *Message, status Status) {
	r.tx.Changes = append(r.tx.Changes, store.Change{Kind: "message." + string(status), Subject: m.ID, Basis: m.ID + string(m.Status)})
	m.Status, m.Folded = status, shelf.Fold(m.Text)
	messages.Update(r.tx, m)
	r.touch()
}

// Activity moves with every change to any Conversation.
func Activity(tx *store.Tx) int64 {
	return store.Value[int64](tx, `SELECT CAST(coalesce(sum(seq), 0) AS BIGINT) FROM conversations`)
}

// Due lists the Conversations that need a speaker.
func Due(tx *store.Tx) []string {
	return store.Values[string](tx, `SELECT DISTINCT conversation_id FROM messages WHERE `+due)
}
