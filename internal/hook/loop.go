package hook

import (
	"encoding/json"
	"fmt"

	"yomp/internal/app"
	"yomp/internal/attached"
	"yomp/internal/brief"
	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/rule"
	"yomp/internal/store"
)

// maxReminders is how often a thread is sent back to a Turn that it left open.
const maxReminders = 3

// step is a brief, or else why there is none.
type step struct{ turnID, brief, why string }

// next is the operation of that name, with its probes, baseline and notices.
func (c call) next(goalID string) (step, error) {
	input, _ := json.Marshal(c.Delivery)
	env := c.Env
	env.Remote = true // a hook runs outside its host's sandbox
	result, err := app.Noticed(attached.Next(c.remember)).Invoke(c.ctx, env, c.actor(goalID), input)
	if err != nil {
		return step{}, err
	}
	switch assignment := result.Value.(*attached.Assignment); {
	case assignment.TurnID != nil:
		return step{turnID: *assignment.TurnID, brief: introduce(*assignment.TurnID, assignment.Brief)}, nil
	case assignment.Action == rule.Stop:
		return step{why: goalID + ": " + assignment.Reason}, nil
	default:
		return step{why: fmt.Sprintf("%s Then type %s to go on.", assignment.Reason, c.command())}, nil
	}
}

func introduce(turnID, brief string) string {
	return fmt.Sprintf("yomp Turn %s. Its commands are also tools, which work in a sandbox. After done, end your reply.\n\n%s", turnID, brief)
}

// stop sends the thread on to its next brief, or lets it go and says why. To stay quick
// it leaves the first record of a new Turn to the first tool call.
func (c call) stop() (Reply, error) {
	var t *thread
	var halt string
	err := c.update(func(b *kernel.Board, now *thread) { t, halt = now, c.brake(b, now) })
	if err != nil {
		return Reply{}, err
	}
	if halt != "" {
		c.rest(t)
		return tell("%s", halt), nil
	}
	switch next, err := c.next(t.GoalID); {
	case err != nil:
		return Reply{}, err
	case next.brief == "":
		c.rest(t)
		return tell("%s", next.why), nil
	case t.Reminders > 0:
		return Reply{Decision: "block", Reason: "You stopped with your Turn still open.\n" + next.brief}, nil
	default:
		return Reply{Decision: "block", Reason: next.brief}, nil
	}
}

// brake says why a thread must not go back to its open Turn, which next would hand it for ever.
func (c call) brake(b *kernel.Board, t *thread) string {
	if b.Turn == nil || b.Turn.ID != t.TurnID {
		t.TurnID, t.Reminders = "", 0
	}
	if b.Turn == nil {
		return ""
	}
	if reason := overspent(b); reason != "" {
		return reason
	}
	if held := b.Decide().Todo; held == nil || held.ID != b.Turn.TodoID {
		t.Reminders = 0
		return "" // something blocks it, and next says what follows
	}
	if t.TurnID, t.Reminders = b.Turn.ID, t.Reminders+1; t.Reminders <= maxReminders {
		return ""
	}
	t.Paused = true
	return fmt.Sprintf("Paused, since the agent stopped %d times without ending Turn %s. Type %s to go on.", t.Reminders, t.TurnID, c.command())
}

// overspent names a limit that ends even an open Turn, if one is reached.
func overspent(b *kernel.Board) string {
	if meter, over := rule.Overspent(b.Meters()); over && b.Goal.Status == model.GoalActive {
		return rule.LimitReason(b.Goal, meter)
	}
	return ""
}

// pause gives the thread back to the person. Their prompt goes through as it is.
func (c call) pause() (reply Reply, err error) {
	err = c.release(func(b *kernel.Board, t *thread) {
		if t.Paused = true; b.Goal.Status != model.GoalDone {
			reply = tell("Goal %s is paused in this thread. Type %s to go on.", t.GoalID, c.command())
		}
	})
	return reply, err
}

// restore tells a thread that may have forgotten everything where it stands.
func (c call) restore(t *thread) (reply Reply, err error) {
	err = c.DB.Write(c.ctx, func(tx *store.Tx) error {
		b, err := kernel.Attend(tx, c.actor(t.GoalID))
		if c.remember(tx, brief.Brief{}); err != nil || b.Goal.Status == model.GoalDone {
			return err
		}
		text := fmt.Sprintf("This thread works on yomp's Goal %s. ", t.GoalID)
		if t.Paused {
			text += fmt.Sprintf("That is paused: do as the person asks, and go back to it only when they type %s. ", c.command())
		}
		switch decision, spent := b.Decide(), overspent(b); {
		case spent != "":
			text += "Do no more on it now. " + spent
		case b.Turn != nil && !decision.ShouldRun() || decision.Action == rule.Stop:
			text += "Do no more on it now. " + decision.Reason
		case b.Turn == nil:
			text += "You hold no Turn; yomp sends the next brief, with the whole Goal, after your reply.\n\n## Goal\n" + model.Shorten(b.Goal.Objective, 2000)
		default:
			text += "You hold " + introduce(b.Turn.ID, attached.Thread(c.remember).Deliver(tx, b, c.Delivery))
		}
		reply = c.bindTo(t.GoalID, c.inform(Reply{}, text))
		return nil
	})
	return reply, err
}
