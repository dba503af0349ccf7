package courier

import (
	"context"

	"yomp/internal/chat"
	"yomp/internal/effect"
	"yomp/internal/store"
)

// conversation takes a Letter once under its id, so no late sender can make a second message.
type conversation struct {
	db  *store.DB
	id  string
	err error
}

func (c *conversation) send(ctx context.Context, p part) {
	c.err = c.db.Write(ctx, func(tx *store.Tx) error { return chat.Post(tx, c.id, p.ID, p.text) })
}

func (c *conversation) readBack(ctx context.Context, p part) finding {
	var m *chat.Message
	err := c.db.Read(ctx, func(tx *store.Tx) error {
		m = chat.Posted(tx, p.ID)
		return nil
	})
	switch {
	case err != nil:
		return finding{cause: err.Error()}
	case m == nil:
		return unsent(c.err)
	case m.Text != p.text || m.ConversationID != c.id:
		return differs
	}
	return whole
}

var (
	whole   = finding{outcome: effect.Done, read: true}
	differs = finding{final: true, cause: "What arrived is not what was sent."}
)

// unsent is for a part that is proven absent. With no error, its sender ended first.
func unsent(err error) finding {
	if err == nil {
		return finding{outcome: effect.NotDone, cause: "The last send did not arrive."}
	}
	return finding{outcome: effect.NotDone, cause: err.Error()}
}
