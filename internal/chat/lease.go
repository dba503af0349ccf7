package chat

import (
	"yomp/internal/kernel"
	"yomp/internal/model"
)

// lease is how long a reply stays its speaker's without word from it.
const lease = model.Minute

var orphaned = Failure{Class: model.Orphaned, Message: "yomp ended in the middle of this reply. Your message was not sent again."}

// holds refuses a reply that has ended, or that another speaker has taken for dead.
func (r room) holds(replyID string) error {
	if r.ReplyID != replyID {
		return model.Errorf(model.TurnExpired, "Reply %s has ended.", replyID).Then("Stop here.")
	}
	return nil
}

// claim takes the next queued message for a speaker, and starts its reply. Both are nil if there is none, or
// while another's reply goes on. One whose speaker is dead, or whose lease has run out, is ended first.
func (r room) claim(speaker string, dead func(speaker string) bool, draft func(replyID string) string) (asked, reply *Message) {
	if r.ReplyID != "" {
		if r.tx.Now < r.ExpiresAt && !dead(r.Speaker) {
			return nil, nil
		}
		r.end(r.ReplyID, ending{partial: draft(r.ReplyID), failure: &orphaned})
	}
	queue := r.having(Queued)
	if len(queue) == 0 {
		return nil, nil
	}
	// It takes its place in the conversation only now, after the replies that it waited for.
	asked = queue[0]
	asked.Seq, asked.At = r.touch(), r.tx.Now
	reply = r.add(&Message{Role: Reply, Status: Replying})
	asked.ReplyID, r.ReplyID, r.Speaker, r.ExpiresAt, r.Interrupted = reply.ID, reply.ID, speaker, r.tx.Now.Add(lease), false
	r.set(asked, Sent)
	return asked, reply
}

// ending is how a reply ended. With no failure, it is complete.
type ending struct {
	text, partial string
	usage         model.Usage
	failure       *Failure
}

// end settles a reply as its host ended it, whatever was asked for meanwhile.
func (r room) end(replyID string, e ending) {
	reply, status := r.message(replyID), Failed
	if e.usage != (model.Usage{}) {
		reply.Usage = e.usage
	}
	switch {
	case e.failure == nil:
		status, reply.Text, reply.Partial = Complete, e.text, ""
	case e.failure.Class == model.Halted || e.failure.Class == model.Orphaned:
		status = Interrupted
		fallthrough
	default:
		if reply.Failure = e.failure; e.partial != "" {
			reply.Partial = e.partial
		}
	}
	for _, steer := range r.having(Pending) {
		r.set(steer, NotDelivered)
	}
	for _, steer := range r.having(Sending) {
		r.set(steer, Unknown)
	}
	r.ReplyID, r.Speaker, r.Interrupted = "", "", false
	r.set(reply, status)
}

// news is what has happened that the model has not been told.
type news struct {
	requests []*model.Request
	cards    []*Message
	reports  []*Message // only the latest
}

func (r room) news() news {
	return news{
		kernel.Requests.All(r.tx, `WHERE from_todo = '' AND conversation_id = $1 AND (closed_at > 0 OR state IN ('failed', 'interrupted')) AND told = 0 ORDER BY closed_at`, r.ID),
		messages.All(r.tx, `WHERE conversation_id = $1 AND role = 'card' AND status <> 'proposed' AND told = 0 ORDER BY seq`, r.ID),
		messages.All(r.tx, `WHERE conversation_id = $1 AND role = 'report' AND told = 0 ORDER BY seq DESC LIMIT 1`, r.ID),
	}
}

func (r room) told(n news) {
	for _, request := range n.requests {
		r.tx.Exec(`UPDATE requests SET told = 1 WHERE request_id = $1`, request.ID)
	}
	for _, card := range n.cards {
		r.tx.Exec(`UPDATE messages SET told = 1 WHERE message_id = $1`, card.ID)
	}
	for _, report := range n.reports {
		r.tx.Exec(`UPDATE messages SET told = 1 WHERE conversation_id = $1 AND role = 'report' AND seq <= $2 AND told = 0`, r.ID, report.Seq)
	}
}
