package delegation

import (
	"cmp"
	"encoding/json"
	"slices"

	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/store"
)

const (
	mostRecipients = 32
	longestBrief   = 32_000 // bytes
)

type recipient struct {
	GoalID  string `json:"goal_id" help:"its Goal (default: yours)"`
	AgentID string `json:"agent_id" required:"true" help:"the recipient"`
	model.RequestBrief
}

type sendInput struct {
	Requests []recipient `json:"requests" required:"true" help:"one for each recipient, as a JSON object"`
}

// Listing is the result of an operation on several Requests.
type Listing struct {
	Requests []*model.Request `json:"requests"`
	More     bool             `json:"more,omitempty"`
}

// desk is a sender, with each Goal that it addresses opened once.
type desk struct {
	tx     *store.Tx
	by     model.Actor
	own    *kernel.Board // nil for a sender with no one Goal
	boards map[string]*kernel.Board
}

func openDesk(tx *store.Tx, by model.Actor) (*desk, error) {
	tx.Lock("requests") // senders lock Goals in any order
	d := &desk{tx: tx, by: by, boards: map[string]*kernel.Board{}}
	own, err := kernel.Open(tx, by)
	switch {
	case err == nil:
		if d.own, d.boards[own.Goal.ID] = own, own; !by.IsOwner() {
			d.by.AgentID = own.Caller()
		}
	case by.GoalID != "" || by.TurnID != "":
		return nil, err
	}
	return d, nil
}

func (d *desk) board(goalID string) (b *kernel.Board, err error) {
	switch {
	case goalID == "" && d.own != nil:
		return d.own, nil
	case d.boards[goalID] != nil:
		return d.boards[goalID], nil
	}
	b, err = kernel.Attend(d.tx, model.Actor{GoalID: goalID, AgentID: d.by.AgentID})
	d.boards[goalID] = b
	return b, err
}

// draft is a Request that knows where its answer goes.
func (d *desk) draft(b *kernel.Board, agentID string, brief model.RequestBrief) *model.Request {
	r := &model.Request{
		ID: model.NewID(), GoalID: b.Goal.ID, AgentID: agentID, Sender: d.by.Name(), Brief: brief,
		ConversationID: d.by.ConversationID, ReplyID: d.by.ReplyID,
	}
	if d.own != nil {
		r.FromGoal = d.own.Goal.ID
	}
	if d.own != nil && r.ConversationID == "" {
		r.FromTodo = d.own.Asked()
	}
	return r
}

// room refuses recipients that one reply has already addressed, or too many.
func (d *desk) room(pairs []string) (unmet model.Unmet) {
	if d.by.ReplyID != "" {
		pairs = append(store.Values[string](d.tx, `SELECT agent_id || ' in ' || goal_id FROM requests WHERE from_todo = '' AND conversation_id = $1 AND reply_id = $2`, d.by.ConversationID, d.by.ReplyID), pairs...)
	}
	if len(pairs) > mostRecipients {
		unmet.Add(model.Errorf(model.Invalid, "That makes %d recipients, and the most is %d.", len(pairs), mostRecipients).Then("Send the rest later."))
	}
	for i, pair := range pairs {
		if slices.Index(pairs, pair) < i {
			unmet.Add(model.Errorf(model.Invalid, "Agent %s is addressed twice.", pair).Then("Give each recipient one complete brief."))
		}
	}
	return unmet
}

func checkBrief(brief model.RequestBrief) error {
	if text, _ := json.Marshal(brief); len(text) > longestBrief {
		return model.Errorf(model.Invalid, "A brief of %s is too long; the most is 32,000.", model.Plural(len(text), "byte")).Then("Put the rest in a file, and name it as an input.")
	}
	return nil
}

func send(tx *store.Tx, by model.Actor, in sendInput) (Listing, error) {
	d, err := openDesk(tx, by)
	if err != nil {
		return Listing{}, err
	}
	var unmet model.Unmet
	var pairs []string
	if len(in.Requests) == 0 {
		unmet.Add(model.Errorf(model.Invalid, "There is no recipient.").Then("Give at least one request."))
	}
	for _, to := range in.Requests {
		b, err := d.board(to.GoalID)
		if unmet.Add(cmp.Or(err, kernel.CheckAgent(to.AgentID), checkBrief(to.RequestBrief))); err == nil {
			pairs = append(pairs, to.AgentID+" in "+b.Goal.ID)
		}
	}
	if unmet = append(unmet, d.room(pairs)...); len(unmet) > 0 {
		return Listing{}, unmet.Err()
	}
	var sent Listing
	for _, to := range in.Requests {
		b, _ := d.board(to.GoalID)
		r := d.draft(b, to.AgentID, to.RequestBrief)
		deliver(tx, b, r)
		sent.Requests = append(sent.Requests, r)
	}
	return sent, nil
}

// deliver records a refusal as that recipient's outcome, which fails nobody else's.
func deliver(tx *store.Tx, b *kernel.Board, r *model.Request) {
	if r.Refusal = refusal(tx, b, r); r.Refusal != "" {
		b.Track(r, "refused")
	} else {
		b.Deliver(r)
	}
}

// refusal says why a sender may not ask an Agent. Bindings decide for an Agent that has any.
// Otherwise the owner, the steward and the Goal's own Agents may.
func refusal(tx *store.Tx, b *kernel.Board, r *model.Request) string {
	granted := bindings.All(tx, `WHERE goal_id = $1 AND agent_id = $2 ORDER BY binding_id`, r.GoalID, r.AgentID)
	switch {
	case b.Goal.Status == model.GoalStopped:
		return "Its Goal is stopped."
	case slices.ContainsFunc(granted, func(g *Binding) bool { return g.allows(r.Sender) == nil }):
		return ""
	case len(granted) > 0:
		return granted[0].allows(r.Sender).Error()
	case r.Sender == model.Owner, r.Sender == model.Steward && r.ConversationID != "", r.FromGoal == r.GoalID:
		return ""
	}
	return "No binding lets " + r.Sender + " ask an Agent of another Goal."
}

func retry(tx *store.Tx, by model.Actor, in requestRef) (One, error) {
	b, r, err := open(tx, by, in, sender)
	if err == nil && r.DeliveredAt == 0 && r.ClosedAt == 0 {
		deliver(tx, b, r)
	}
	return One{Request: r}, err
}

func withdraw(tx *store.Tx, by model.Actor, in requestRef) (One, error) {
	b, r, err := open(tx, by, in, sender)
	switch {
	case err != nil || r.ClosedAt != 0:
	case r.DeliveredAt != 0:
		err = model.Errorf(model.Conflict, "Request %s is delivered, and so is a Todo.", r.ID).Then("Drop that with %s.", b.Goal.Command("todo drop %s", r.ID))
	default:
		r.ClosedAt = tx.Now
		b.Track(r, "withdrawn")
	}
	return One{Request: r}, err
}
