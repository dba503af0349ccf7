package lark

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"yomp/internal/chat"
	"yomp/internal/chore"
	"yomp/internal/courier"
	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/store"
)

// mostGates is how many of the open Gates a Chat has been sent at any time, so that a flood of them cannot bury it.
const mostGates = 20

// speak posts the Chat's new Gates and answers, and carries its Letters. It reports whether any was due.
func (b *Bridge) speak(ctx context.Context, chatID string, round *chore.Round) (spoke bool, err error) {
	var due []outgoing
	changed := false
	survey := func(tx *store.Tx) error {
		c := lock(tx, chatID)
		if due = nil; c == nil {
			return nil
		}
		for _, step := range c.steps(tx) {
			if changed = true; !tx.Writable {
				return nil
			}
			step()
			chats.Update(tx, c)
		}
		for _, o := range c.Outgoing {
			if courier.Read(tx, o.LetterID).Due(tx.Now) {
				due = append(due, o)
			}
		}
		return nil
	}
	if err = b.Env.DB.Read(ctx, survey); err == nil && changed {
		err = b.Env.DB.Write(ctx, survey)
	}
	if err != nil {
		return false, err
	}
	for _, o := range due {
		err = cmp.Or(err, courier.Carry(ctx, b.Env, o.LetterID, func(*store.Tx) bool { return true }))
	}
	return len(due) > 0, cmp.Or(err, b.Env.DB.Read(ctx, func(tx *store.Tx) error {
		for _, o := range model.Known(lock(tx, chatID)).Outgoing {
			l := courier.Read(tx, o.LetterID)
			if round.Again = model.Earliest(round.Again, l.DueAt); l.Setbacks > 1 || l.Status == courier.Held {
				round.Lines = append(round.Lines, fmt.Sprintf("A message to Lark chat %s is held up. %s See `yomp lark status`.", chatID, l.Reason))
			}
		}
		return nil
	}))
}

// steps lists the changes that are due to the Chat.
func (c *Chat) steps(tx *store.Tx) (steps []func()) {
	open := kernel.OpenGates(tx, c.GoalID, mostGates)
	for _, gate := range open {
		if !slices.ContainsFunc(c.Outgoing, func(o outgoing) bool { return o.GateID == gate.ID }) {
			steps = append(steps, func() { c.say(tx, gate.GoalID, gate.ID, ask(gate)) })
		}
	}
	for _, o := range c.Outgoing {
		l, asks := courier.Read(tx, o.LetterID), store.Value[int](tx, `SELECT 1 FROM gates WHERE gate_id = $1 AND status = 'open'`, o.GateID) == 1
		// Nobody wants a Gate that is answered, or yesterday's reply.
		if !asks && (l.Settled() || o.GateID != "" || tx.Now >= l.PostedAt.Add(model.Day)) {
			steps = append(steps, func() {
				courier.Withdraw(tx, o.LetterID)
				c.Outgoing = slices.DeleteFunc(slices.Clone(c.Outgoing), func(other outgoing) bool { return other == o })
			})
		}
	}
	for _, a := range c.Awaited {
		if text, further := a.answer(tx); text != "" {
			steps = append(steps, func() {
				c.say(tx, c.GoalID, "", text)
				c.Awaited = append(slices.DeleteFunc(slices.Clone(c.Awaited), func(other awaited) bool { return other == a }), further...)
			})
		}
	}
	return steps
}

func ask(gate *model.Gate) string {
	const longest = 20_000
	parts := []string{fmt.Sprintf("Gate %s of %s needs an answer.", gate.ID, gate.GoalID), gate.Question}
	if detail := model.Shorten(gate.Detail, longest); detail != gate.Detail {
		parts = append(parts, detail, "That is only the start. Read it all with: yomp gate list --gate-id "+gate.ID)
	} else if detail != "" {
		parts = append(parts, detail)
	}
	return strings.Join(append(parts, fmt.Sprintf(`Reply to this with "approve" or "reject", or write "approve %s". A note may follow.`, gate.ID)), "\n\n")
}

// answer is empty until there is one. A reply may have sent requests, which are awaited in turn.
func (a awaited) answer(tx *store.Tx) (text string, further []awaited) {
	if a.RequestID != "" {
		if r := kernel.Requests.Must(tx, `WHERE request_id = $1`, a.RequestID); r.ClosedAt != 0 || r.Refusal != "" {
			return r.Standing(20_000), nil
		}
		return "", nil
	}
	outcome := chat.OutcomeOf(tx, a.MessageID)
	if outcome == nil {
		return "", nil
	}
	text = outcome.Text
	for _, m := range outcome.Cards {
		text += strings.TrimRight(fmt.Sprintf("\n\nProposed: %s %s", m.Card.Operation, m.Card.GoalID), " ")
		for _, name := range slices.Sorted(maps.Keys(m.Card.Input)) {
			text += fmt.Sprintf("\n%s: %s", name, m.Card.Input[name])
		}
		text += fmt.Sprintf("\nWrite \"confirm %[1]s\" or \"dismiss %[1]s\".", m.ID)
	}
	for _, id := range outcome.Requests {
		further = append(further, awaited{RequestID: id})
	}
	return text, further
}
