package chat

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/op"
	"yomp/internal/shelf"
	"yomp/internal/store"
	"yomp/internal/workspace"
)

// Transcript is the result of `chat show`: a page of a Conversation, oldest first.
type Transcript struct {
	Conversation *Conversation `json:"conversation"`
	Messages     []*Message    `json:"messages"`
	Queue        []*Message    `json:"queue"`
	Earlier      int64         `json:"earlier,omitempty"` // give this as before, for the page before
}

type showInput struct {
	conversationRef
	Before int64  `json:"before" help:"only the messages before this seq"`
	Limit  *int64 `json:"limit" help:"most to show (default 50)"`
}

func limitOf(given *int64) int { return op.Size(given, 50) }

func show(call *op.Call, in showInput) (t Transcript, err error) {
	err = call.DB.Read(call.Context, func(tx *store.Tx) error {
		r, err := enter(tx, in.ConversationID)
		if err == nil {
			t = r.page(in.Before, limitOf(in.Limit))
		}
		return err
	})
	for _, m := range t.Messages {
		if m.Status != Replying {
			continue
		}
		place := workspace.FindAt(call.Dir, call.StateDir)
		if m.Partial = cmp.Or(drafted(place, m.ID), m.Partial); place.Owns(t.Conversation.Speaker) && !place.Attended(t.Conversation.ID) {
			m.Status, m.Failure = Interrupted, &orphaned
		}
	}
	return t, err
}

func (r room) page(before int64, limit int) Transcript {
	t := Transcript{Conversation: r.Conversation, Queue: r.having(Queued)}
	t.Messages = messages.All(r.tx, `WHERE conversation_id = $1 AND seq < $2 AND status <> 'queued' ORDER BY seq DESC LIMIT $3`, r.ID, cmp.Or(before, math.MaxInt64), limit+1)
	from, until := model.Time(1), model.Time(math.MaxInt64)
	if limit == 0 {
		return Transcript{Conversation: r.Conversation, Messages: []*Message{}, Queue: t.Queue}
	}
	if len(t.Messages) > limit {
		t.Messages = t.Messages[:limit]
		t.Earlier, from = t.Messages[limit-1].Seq, t.Messages[limit-1].At
	}
	if before != 0 {
		until = cmp.Or(store.Value[model.Time](r.tx, `SELECT at FROM messages WHERE conversation_id = $1 AND seq >= $2 AND status <> 'queued' ORDER BY seq LIMIT 1`, r.ID, before), until)
	}
	slices.Reverse(t.Messages)
	// Each Request shows under the reply that sent it and, once it has come back, at that time.
	for _, request := range kernel.Requests.All(r.tx, `WHERE from_todo = '' AND conversation_id = $1 AND (closed_at = 0 OR closed_at >= $2) AND created_at <= $3 ORDER BY created_at, agent_id`, r.ID, from, until) {
		if i := slices.IndexFunc(t.Messages, func(m *Message) bool { return m.ID == request.ReplyID }); i >= 0 {
			t.Messages[i].Requests = append(t.Messages[i].Requests, request)
		}
		if at := request.ClosedAt; from <= at && at < until {
			answer := &Message{ID: request.ID, ConversationID: r.ID, Role: Answer, At: at, Text: request.Answer, Requests: []*model.Request{request}}
			later := slices.IndexFunc(t.Messages, func(m *Message) bool { return m.At > at })
			if later < 0 {
				later = len(t.Messages)
			}
			t.Messages = slices.Insert(t.Messages, later, answer)
		}
	}
	return t
}

// List is the result of `chat list`.
type List struct {
	Conversations []*Conversation `json:"conversations"`
}

type listInput struct {
	Limit *int64 `json:"limit" help:"most to show (default 50)"`
}

func list(tx *store.Tx, by model.Actor, in listInput) (List, error) {
	return List{conversations.All(tx, `WHERE goal_id = $1 OR $1 = '' ORDER BY updated_at DESC LIMIT $2`, by.GoalID, limitOf(in.Limit))}, nil
}

// Found is the result of `chat search`, latest first.
type Found struct {
	Messages []*Message       `json:"messages"`
	Requests []*model.Request `json:"requests"`
}

type searchInput struct {
	Query string `json:"query" arg:"QUERY" required:"true" help:"words that must all be there, in any case"`
	listInput
}

func search(tx *store.Tx, _ model.Actor, in searchInput) (Found, error) {
	where, args := []string{`folded <> ''`}, []any{}
	for i, pattern := range shelf.Patterns(in.Query) {
		where, args = append(where, fmt.Sprintf(`folded LIKE $%d ESCAPE '!'`, i+1)), append(args, pattern)
	}
	latest := func(column string) string {
		return fmt.Sprintf(`WHERE %s ORDER BY %s DESC LIMIT %d`, strings.Join(where, " AND "), column, limitOf(in.Limit))
	}
	return Found{messages.All(tx, latest("at"), args...), kernel.Requests.All(tx, latest("created_at"), args...)}, nil
}
