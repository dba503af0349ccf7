package hook

import (
	"cmp"
	"strings"

	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/pulse"
)

// record adds a content-free record to a Turn of the thread, for `diagnose`.
func (c call) record(turnID string, r pulse.Record) {
	if r.Host, r.Thread = c.host, c.Thread; turnID != "" {
		pulse.Of(c.StoreDir, turnID).Add(r)
	}
}

// witness records a tool call or a failure in the thread's latest Turn. A paused thread's doings are the person's own.
func (c call) witness(t *thread) {
	if t.Paused {
		return
	}
	r := pulse.Record{Kind: pulse.Call, Tool: c.Tool, Arguments: c.Arguments}
	switch {
	case c.Subagent != "": // several may well make the same call
		r = pulse.Record{Kind: pulse.Alive}
	case c.Name == "StopFailure":
		r = pulse.Record{Kind: pulse.Error, Class: cmp.Or(c.Error, "request_failed")}
	}
	var turnID string
	// A store that cannot be read must not hold the tool up.
	_ = c.DB.Read(c.ctx, kernel.Attending(c.actor(t.GoalID), func(b *kernel.Board) error {
		turnID = model.Known(b.LatestTurn()).ID
		return nil
	}))
	c.record(turnID, r)
}

// release is update for a thread that may come to rest by it.
func (c call) release(change func(*kernel.Board, *thread)) error {
	var before thread
	err := c.update(func(b *kernel.Board, t *thread) {
		if before = *t; change != nil {
			change(b, t)
		}
	})
	if err == nil && !before.Paused {
		c.rest(&before)
	}
	return err
}

// rest records that a thread, as it was just charged, works no more.
func (c call) rest(t *thread) {
	turnID, _, _ := strings.Cut(t.Latest, " ")
	c.record(turnID, pulse.Record{Kind: pulse.End})
}
