package lark

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"yomp/internal/chat"
	"yomp/internal/courier"
	"yomp/internal/delegation"
	"yomp/internal/lark/im"
	"yomp/internal/lark/login"
	"yomp/internal/model"
	"yomp/internal/op"
	"yomp/internal/store"
)

// overlap is how late Lark may list a message, behind a later one.
const overlap = 2 * model.Minute

// listen hears each new message once.
func (b *Bridge) listen(ctx context.Context, c *Chat, before poll, now model.Time) (poll, error) {
	failed := poll{before.last, now.Add(slow)}
	client, err := login.Client(b.Env.StateDir)
	if err != nil {
		return failed, err
	}
	messages, err := client.List(ctx, c.ID, max(c.BoundAt, c.ReadAt.Add(-overlap), min(before.last, now).Add(-courier.Skew)))
	if limited, ok := errors.AsType[*im.Error](err); ok && limited.Kind == im.Limited {
		return poll{before.last, now.Add(limited.RetryAfter)}, nil
	} else if err != nil {
		return failed, err
	}
	latest := max(c.ReadAt, c.BoundAt)
	for _, m := range messages {
		if latest = max(latest, m.At); c.hasHeard(m.ID) {
			continue
		}
		if err := b.hear(ctx, c.ID, m); err != nil {
			return failed, err
		}
	}
	if now < latest.Add(lively) {
		return poll{now, now.Add(brisk)}, nil
	}
	return poll{now, now.Add(slow)}, nil
}

// hearing is what one message leads to.
type hearing struct {
	*Bridge
	ctx     context.Context
	message im.Message
	reply   string
	awaited []awaited
}

// hear acts under the message's id, so a crash before it is marked as heard cannot act twice.
func (b *Bridge) hear(ctx context.Context, chatID string, m im.Message) error {
	isNew := func(c *Chat) bool { return c != nil && m.At >= c.ReadAt.Add(-overlap) && !c.hasHeard(m.ID) }
	var c *Chat
	var order order
	err := b.Env.DB.Read(ctx, func(tx *store.Tx) error {
		if c = lock(tx, chatID); isNew(c) && m.FromUser && m.SenderID == c.Owner {
			order = c.parse(tx, m.Text)
		}
		return nil
	})
	if err != nil || !isNew(c) {
		return err
	}
	h := hearing{Bridge: b, ctx: ctx, message: m}
	switch listed := slices.IndexFunc(c.Senders, func(s Sender) bool { return s.ID == m.SenderID }); {
	case !m.FromUser || m.Deleted || m.Text == "":
	case m.SenderID == c.Owner:
		err = h.obey(c, order)
	case listed >= 0:
		err = h.pass(c.Senders[listed])
	}
	if refusal := (*model.Error)(nil); errors.As(err, &refusal) && refusal.Code != model.StoreFailed {
		h.reply, err = refusal.Message, nil
	}
	if err != nil {
		return err
	}
	return b.Env.DB.Write(ctx, func(tx *store.Tx) error {
		c := lock(tx, chatID)
		if !isNew(c) {
			return nil
		}
		if c.ReadAt, c.Awaited = max(c.ReadAt, m.At), append(c.Awaited, h.awaited...); h.reply != "" {
			c.say(tx, c.GoalID, "", h.reply)
		}
		c.Heard = slices.DeleteFunc(append(c.Heard, heard{m.ID, m.At}), func(old heard) bool { return old.At < c.ReadAt.Add(-overlap) })
		chats.Update(tx, c)
		return nil
	})
}

// input holds the fields of each operation that a message can lead to.
type input struct {
	OperationID    string      `json:"operation_id"`
	GateID         string      `json:"gate_id,omitempty"`
	MessageID      string      `json:"message_id,omitempty"`
	ConversationID string      `json:"conversation_id,omitempty"`
	Note           string      `json:"note,omitempty"`
	Text           string      `json:"text,omitempty"`
	Requests       []recipient `json:"requests,omitempty"`
}

type recipient struct {
	AgentID string `json:"agent_id"`
	Purpose string `json:"purpose"`
}

func (h *hearing) invoke(name string, by model.Actor, in input) (op.Result, error) {
	in.OperationID = "lark-" + h.message.ID
	text, _ := json.Marshal(in) // it is only strings
	return h.Named(name).Invoke(h.ctx, h.Env, by, text)
}

// obey does what the owner says, and takes all else to the conversation.
func (h *hearing) obey(c *Chat, o order) (err error) {
	if o.answersGate() && o.id == "" && o.plain && !h.message.Aside && h.message.ParentID != "" {
		if o.id, err = h.repliedTo(c); err != nil {
			return err
		}
	}
	switch {
	case o.answersGate() && o.id != "":
		h.reply = "Gate " + o.id + " is " + o.done() + "."
		_, err = h.invoke("gate "+o.verb, model.Actor{GoalID: c.GoalID}, input{GateID: o.id, Note: o.note})
	case o.id != "":
		h.reply = "The proposal " + o.id + " is " + o.done() + "."
		_, err = h.invoke("chat "+o.verb, model.Actor{}, input{MessageID: o.id})
	case o.terse():
		h.reply = "Nothing was " + o.done() + ", since it is not clear what is meant. Give the id that yomp gave, after the word " + o.verb + "."
	default:
		sent, err := h.invoke("chat send", model.Actor{}, input{ConversationID: c.ConversationID, Text: h.message.Text})
		if err == nil {
			h.awaited = []awaited{{MessageID: sent.Value.(*chat.One).Message.ID}}
		}
		return err
	}
	return err
}

// repliedTo is the Gate whose message the owner replied to, if any.
func (h *hearing) repliedTo(c *Chat) (gateID string, err error) {
	client, err := login.Client(h.Env.StateDir)
	if err != nil {
		return "", err
	}
	parent, err := client.Get(h.ctx, h.message.ParentID)
	if refused, ok := errors.AsType[*im.Error](err); ok && refused.Kind == im.Refused {
		return "", nil // or this message would hold up every later one
	}
	letterID := courier.LetterOf(parent)
	if i := slices.IndexFunc(c.Outgoing, func(o outgoing) bool { return o.LetterID == letterID }); i >= 0 {
		return c.Outgoing[i].GateID, nil
	}
	return "", err
}

// pass makes a request to each of a sender's Agents. It carries no rights, and launches nothing.
func (h *hearing) pass(s Sender) error {
	var in input
	for _, agentID := range s.Agents {
		in.Requests = append(in.Requests, recipient{agentID, h.message.Text})
	}
	sent, err := h.invoke("inbox send", model.Actor{GoalID: s.GoalID, AgentID: "lark:" + s.ID}, in)
	if err == nil {
		for _, r := range sent.Value.(*delegation.Listing).Requests {
			h.awaited = append(h.awaited, awaited{RequestID: r.ID})
		}
	}
	return err
}
