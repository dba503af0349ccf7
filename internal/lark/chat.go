// Package lark joins chats in Lark or Feishu to a project. Gates go out to them; the bound owner
// answers those and talks to the steward; and listed senders reach the Agents chosen for them.
package lark

import (
	"slices"

	"yomp/internal/courier"
	"yomp/internal/model"
	"yomp/internal/store"
)

// Chat is a chat that the owner has bound.
type Chat struct {
	ID             string     `json:"chat_id" db:"chat_id"`
	GoalID         string     `json:"goal_id,omitempty" db:"goal_id"` // empty for every Goal
	Owner          string     `json:"owner" db:"owner"`               // an open id
	Senders        []Sender   `json:"senders" db:"senders"`
	ConversationID string     `json:"conversation_id" db:"conversation_id"`
	BoundAt        model.Time `json:"bound_at" db:"bound_at"` // nothing said before is heard
	Unsent         []Unsent   `json:"unsent,omitempty"`

	ReadAt   model.Time `json:"-" db:"read_at"` // the time of the latest message, by Lark's clock
	Heard    []heard    `json:"-" db:"heard"`   // the messages within overlap of that
	Awaited  []awaited  `json:"-" db:"awaited"`
	Outgoing []outgoing `json:"-" db:"outgoing"`
}

// Sender is somebody other than the owner who is heard, and by whom.
type Sender struct {
	ID     string   `json:"sender"`
	GoalID string   `json:"goal_id"`
	Agents []string `json:"agents"`
}

// Unsent is a message of yomp's that is held up.
type Unsent struct {
	Title    string         `json:"title"`
	Status   courier.Status `json:"status"`
	Reason   string         `json:"reason"`
	EffectID string         `json:"effect_id,omitempty"`
}

type heard struct {
	ID string     `json:"id"`
	At model.Time `json:"at"`
}

// awaited is a conversation's message, or a request, whose answer goes to the Chat.
type awaited struct {
	MessageID string `json:"message_id,omitempty"`
	RequestID string `json:"request_id,omitempty"`
}

// outgoing is a Letter that is unsettled, or whose Gate is still open.
type outgoing struct {
	LetterID string `json:"letter_id"`
	GateID   string `json:"gate_id,omitempty"`
}

var chats = store.Table[Chat]{Name: "lark_chats"}

// lock reads a Chat for writing, or nil.
func lock(tx *store.Tx, id string) *Chat {
	tx.Lock("lark " + id)
	return chats.First(tx, `WHERE chat_id = $1`, id)
}

// say posts a Letter to the Chat. The caller saves the Chat.
func (c *Chat) say(tx *store.Tx, goalID, gateID, text string) {
	l := courier.Letter{ID: model.NewID(), GoalID: goalID, Destination: courier.Destination(courier.ToLark + ":" + c.ID), Title: model.Clip(text, 80)}
	courier.Post(tx, l, text)
	c.Outgoing = append(c.Outgoing, outgoing{l.ID, gateID})
}

func (c *Chat) hasHeard(id string) bool {
	return slices.ContainsFunc(c.Heard, func(h heard) bool { return h.ID == id })
}
