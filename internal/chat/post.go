package chat

import (
	"cmp"

	"yomp/internal/model"
	"yomp/internal/store"
)

// Start makes an empty Conversation with a Goal's Agent or, with no Goal, the steward. It gives the id.
func Start(tx *store.Tx, goalID, title string) string {
	c := &Conversation{ID: model.NewID(), GoalID: goalID, AgentID: model.Steward, Title: model.Clip(title, 80), UpdatedAt: tx.Now}
	if goalID != "" {
		c.AgentID = usualAgent
	}
	conversations.Insert(tx, c)
	return c.ID
}

// Find completes the id of a Conversation.
func Find(tx *store.Tx, prefix string) (string, error) { return complete(tx, "conversation", prefix) }

// Post puts a report in a Conversation, once. Nothing answers it.
func Post(tx *store.Tx, conversationID, periodID, text string) error {
	r, err := enter(tx, conversationID)
	if err == nil && Posted(tx, periodID) == nil {
		r.add(&Message{Role: Report, Status: Delivered, Text: text, ReplyID: periodID, ClientID: "report " + periodID})
	}
	return err
}

// Posted reads a report's message, or nil.
func Posted(tx *store.Tx, periodID string) *Message {
	return messages.First(tx, `WHERE client_id = $1 AND client_id <> ''`, "report "+periodID)
}

// Outcome is what came of a message.
type Outcome struct {
	Text     string // the reply, or why there is none
	Cards    []*Message
	Requests []string // the ids of those that the reply sent
}

// OutcomeOf is nil until the message's reply has ended.
func OutcomeOf(tx *store.Tx, messageID string) *Outcome {
	asked := messages.Must(tx, `WHERE message_id = $1`, messageID)
	if asked.Status == Cancelled {
		return &Outcome{Text: "Your message was cancelled."}
	}
	reply := messages.First(tx, `WHERE message_id = $1 AND status <> 'replying'`, asked.ReplyID)
	if reply == nil {
		return nil
	}
	o := &Outcome{
		Text:     cmp.Or(reply.Text, "The reply was empty."),
		Cards:    messages.All(tx, `WHERE conversation_id = $1 AND seq > $2 AND reply_id = $3 AND role = 'card' ORDER BY seq`, reply.ConversationID, reply.Seq, reply.ID),
		Requests: store.Values[string](tx, `SELECT request_id FROM requests WHERE from_todo = '' AND conversation_id = $1 AND reply_id = $2`, reply.ConversationID, reply.ID),
	}
	if reply.Failure != nil {
		o.Text = "There is no answer. " + reply.Failure.Message
	}
	return o
}
