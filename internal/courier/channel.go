package courier

import (
	"cmp"
	"context"
	"fmt"

	"yomp/internal/effect"
	"yomp/internal/notice"
)

// channel is a target for notices. None can be asked what it got, so its answer to the send is all that is known.
type channel struct {
	target  string
	outcome effect.Outcome
	cause   string
}

func (c *channel) send(ctx context.Context, p part) {
	title := "yomp: " + p.Title
	if len(p.Ends) > 1 {
		title += fmt.Sprintf(" (%d/%d)", p.Arrived+1, len(p.Ends))
	}
	c.outcome, c.cause = notice.SendReport(ctx, c.target, notice.Notice{
		ID: fmt.Sprintf("%s-%d", p.ID, p.Arrived+1), GoalID: p.GoalID, At: p.PostedAt, Title: title, Text: p.text, Command: "yomp report show " + p.ID,
	})
}

func (c *channel) readBack(context.Context, part) finding {
	if c.outcome == effect.NotDone {
		return finding{outcome: c.outcome, cause: "It did not get through: " + c.cause + "."}
	}
	return finding{outcome: c.outcome, final: true, cause: "It may or may not have arrived: " + cmp.Or(c.cause, "yomp ended in the middle of the send") + "."}
}
