package lark

import (
	"cmp"
	"context"
	"fmt"

	"yomp/internal/chore"
	"yomp/internal/courier"
	"yomp/internal/model"
	"yomp/internal/op"
	"yomp/internal/store"
)

// Lark counts an app's calls, so a Chat is read often only while it is in use.
const (
	lively = 5 * model.Minute
	brisk  = 2 * model.Second
	slow   = 30 * model.Second
)

// Bridge serves a project's Chats for one goroutine. Any number of processes may each have one.
type Bridge struct {
	Env   op.Env
	Named func(string) op.Op

	polls map[string]poll // by Chat
}

// poll is when a Chat was last read whole, and when to read it next.
type poll struct{ last, next model.Time }

// Tend hears what is new and sends what is due. Again is zero if no Chat is bound.
func (b *Bridge) Tend(ctx context.Context) (round chore.Round, err error) {
	var all []*Chat
	var now model.Time
	err = b.Env.DB.Read(ctx, func(tx *store.Tx) error {
		all, now = chats.All(tx, `ORDER BY chat_id`), tx.Now
		return nil
	})
	if b.polls == nil {
		b.polls = map[string]poll{}
	}
	for _, c := range all {
		p := b.polls[c.ID]
		if now >= p.next || now < p.last {
			var trouble error
			if p, trouble = b.listen(ctx, c, p, now); trouble != nil {
				round.Lines = append(round.Lines, fmt.Sprintf("Lark chat %s could not be read. %s", c.ID, courier.Explain(trouble)))
			}
		}
		spoke, failure := b.speak(ctx, c.ID, &round)
		if spoke {
			p.next = min(p.next, now.Add(brisk))
		}
		b.polls[c.ID], round.Again, err = p, model.Earliest(round.Again, p.next), cmp.Or(err, failure)
	}
	return round, err
}
