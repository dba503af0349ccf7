package delegation

import (
	"fmt"
	"strings"

	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/op"
	"yomp/internal/shelf"
	"yomp/internal/store"
)

// party is a side of a Request.
type party int

const (
	sender party = 1 << iota // the owner always counts as this
	addressee
)

// open tells nobody but the parties that a Request exists.
func open(tx *store.Tx, by model.Actor, ref requestRef, allowed party) (*kernel.Board, *model.Request, error) {
	b, r, caller, err := kernel.OpenRequest(tx, by, ref.RequestID)
	// Two Goals may each have an Agent of one name.
	is := func(agentID, goalID string) bool {
		return caller.AgentID == agentID && (caller.GoalID == "" || goalID == "" || caller.GoalID == goalID || by.ConversationID != "" && by.ConversationID == r.ConversationID)
	}
	switch {
	case err != nil:
		return nil, nil, err
	case allowed&sender != 0 && (by.IsOwner() || is(r.Sender, r.FromGoal)), allowed&addressee != 0 && is(r.AgentID, r.GoalID) && r.DeliveredAt != 0:
		return b, r, nil
	case by.IsOwner():
		return nil, nil, model.Errorf(model.Blocked, "Only Agent %s can do that for request %s.", r.AgentID, r.ID).Then("See `yomp delegation read %s`.", r.ID)
	}
	return nil, nil, model.Errorf(model.NotFound, "Agent %s has no such request as %q.", caller.AgentID, ref.RequestID).Then("See `yomp inbox status --agent-id %s`.", caller.AgentID)
}

// openUnanswered opens a Request that its recipient may still act on.
func openUnanswered(tx *store.Tx, by model.Actor, ref requestRef) (*kernel.Board, *model.Request, error) {
	b, r, err := open(tx, by, ref, addressee)
	switch {
	case err != nil:
	case r.ClosedAt != 0:
		err = model.Errorf(model.Conflict, "Request %s is closed.", r.ID).Then("Send a request of your own if there is more to say.")
	case r.BindingID != "":
		err = model.Errorf(model.Blocked, "Request %s is delegated, so only its check can close it.", r.ID).Then("Its worker does the work and ends its Turn.")
	}
	return b, r, err
}

type statusInput struct {
	All   bool   `json:"all" help:"closed ones too"`
	Query string `json:"query" tool:"-" help:"words that must all be in the brief or the answer; it implies --all"`
	Limit *int64 `json:"limit" tool:"-" help:"most to show, latest first (default 50)"`
}

func status(call *op.Call, in statusInput) (listed Listing, err error) {
	err = call.DB.Read(call.Context, func(tx *store.Tx) error {
		listed, err = visible(tx, call.By, in)
		for _, r := range listed.Requests {
			if r.BindingID == "" || r.ClosedAt != 0 {
				continue
			}
			b, err := kernel.Attend(tx, model.Actor{GoalID: r.GoalID})
			if err == nil {
				err = freshen(call.Env, tx, b, r)
			}
			if err != nil {
				return err
			}
		}
		return err
	})
	return listed, err
}

func visible(tx *store.Tx, by model.Actor, in statusInput) (Listing, error) {
	where, args := []string{"1 = 1"}, []any{}
	match := func(condition string, arg any) {
		args = append(args, arg)
		where = append(where, strings.ReplaceAll(condition, "?", fmt.Sprint("$", len(args))))
	}
	var ofOneGoal bool // two Goals may each have an Agent of one name
	if by.GoalID != "" || by.TurnID != "" {
		b, err := kernel.Attend(tx, by)
		if err != nil {
			return Listing{}, err
		}
		if match("(goal_id = ? OR from_goal = ?)", b.Goal.ID); !by.IsOwner() {
			by.AgentID, ofOneGoal = b.Caller(), true
		}
	}
	if ofOneGoal {
		match("(sender = ? AND from_goal IN ('', $1) OR agent_id = ? AND goal_id = $1 AND delivered_at > 0)", by.AgentID)
	} else if !by.IsOwner() {
		match("(sender = ? OR agent_id = ? AND delivered_at > 0)", by.AgentID)
	}
	if !in.All && in.Query == "" {
		where = append(where, "closed_at = 0")
	}
	for _, pattern := range shelf.Patterns(in.Query) {
		match(`folded LIKE ? ESCAPE '!'`, pattern)
	}
	limit := op.Size(in.Limit, 50)
	found := kernel.Requests.All(tx, fmt.Sprintf("WHERE %s ORDER BY created_at DESC, request_id LIMIT %d", strings.Join(where, " AND "), limit+1), args...)
	for _, r := range found {
		// Only reading it counts as read, so a list gives just the start.
		r.Brief, r.Answer = model.RequestBrief{Purpose: model.Clip(r.Brief.Purpose, 200)}, model.Clip(r.Answer, 200)
		r.Work = model.Delegated{Reason: r.Work.Reason}
	}
	return Listing{found[:min(len(found), limit)], len(found) > limit}, nil
}

func read(tx *store.Tx, by model.Actor, in requestRef) (One, error) {
	b, r, err := open(tx, by, in, addressee|sender)
	if err == nil && b.Caller() == r.AgentID {
		b.MarkRead(r)
	}
	return One{Request: r}, err
}

type ackInput struct {
	requestRef
	Stance model.Stance `json:"stance" arg:"STANCE" required:"true" enum:"adopted,deferred,rejected" help:"adopted, deferred or rejected"`
	Note   string       `json:"note" help:"why"`
}

func acknowledge(tx *store.Tx, by model.Actor, in ackInput) (One, error) {
	b, r, err := openUnanswered(tx, by, in.requestRef)
	if err == nil {
		b.TakeStance(r, in.Stance, in.Note)
	}
	return One{Request: r}, err
}

type replyInput struct {
	requestRef
	Answer string `json:"answer" arg:"ANSWER" required:"true" help:"your whole answer"`
}

func reply(tx *store.Tx, by model.Actor, in replyInput) (One, error) {
	b, r, err := openUnanswered(tx, by, in.requestRef)
	if r != nil && r.Answer == in.Answer && model.Is(err, model.Conflict) {
		return One{Request: r}, nil // a repeat
	}
	if err == nil {
		err = b.MayComplete(b.Todo(r.ID))
	}
	if err == nil {
		b.Answer(r, in.Answer, model.Claimed)
	}
	return One{Request: r}, err
}
