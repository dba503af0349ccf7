package kernel

import (
	"cmp"
	"slices"

	"yomp/internal/model"
	"yomp/internal/rule"
	"yomp/internal/store"
)

// How long a lease lasts.
const (
	DefaultTTL = 45 * model.Minute
	maxTTL     = model.Day
)

// Claim asks for a Turn.
type Claim struct {
	TodoID string          `json:"todo_id" help:"take this Todo, not the first in the queue"`
	TTL    *model.Duration `json:"ttl" tool:"-" help:"how long the lease lasts without activity (default 45m, at most 24h)"`

	Host, Slot string // set by a runner
}

// Next decides and, if there is work, leases it as b.Turn. An Agent that holds a
// live Turn gets that Turn again.
func (b *Board) Next(claim Claim) (rule.Decision, error) {
	var unmet model.Unmet
	if ttl := claim.TTL; ttl != nil && (*ttl <= 0 || *ttl > maxTTL) {
		unmet.Add(model.Errorf(model.Invalid, "A lease cannot last %s.", *ttl).Then("Give a --ttl above zero and up to 24h."))
	}
	if b.by.IsOwner() {
		b.Turn = b.liveTurn(b.by.Name())
	}
	if b.Turn != nil {
		b.Turn.TTL = *cmp.Or(claim.TTL, &b.Turn.TTL)
		unmet.Add(b.Renew())
	}
	wanted, err := b.wanted(claim)
	if unmet.Add(err); len(unmet) > 0 {
		return rule.Decision{}, unmet.Err()
	}

	var hosts []string
	if claim.Host != "" {
		hosts = []string{claim.Host}
	}
	decision := b.decide(claim.Host != "", hosts, wanted)
	b.noteLimit(decision)
	switch {
	case !decision.ShouldRun() && wanted != nil:
		return decision, model.Errorf(decision.Code, "Todo %s cannot start now.", wanted.ID).Then("%s", decision.Reason)
	case wanted != nil && wanted.ID != decision.Todo.ID:
		return decision, stillHeld(b.Turn)
	case !decision.ShouldRun(), b.Turn != nil && b.Turn.TodoID == decision.Todo.ID:
		return decision, nil
	case b.Turn != nil:
		b.leave(model.Stuck, "Its Todo waits, and its Agent moved on.")
	}
	b.lease(decision.Todo, claim)
	return decision, nil
}

// noteLimit records, once, that a total limit has ended the work, so that the owner hears of it.
func (b *Board) noteLimit(decision rule.Decision) {
	if decision.Action != rule.Stop || decision.Code != model.LimitReached || b.Goal.Todos.Running > 0 {
		return
	}
	if meter, _ := rule.Reached(b.Meters()); b.Goal.Limited != meter.String() {
		b.Goal.Limited = meter.String()
		b.record("goal.limited", b.Goal.ID, nil, decision.Reason)
	}
}

func stillHeld(turn *model.Turn) error {
	refusal := model.Errorf(model.Conflict, "Agent %s still holds Turn %s, on Todo %s.", turn.AgentID, turn.ID, turn.TodoID)
	if turn.Managed() {
		return refusal.Then("Keep to that Todo. The runner picks the next one.")
	}
	return refusal.Then("End it first, if need be with `yomp done --turn-id %s --outcome progress`.", turn.ID)
}

// wanted is the Todo that a claim names, if the caller may take it.
func (b *Board) wanted(claim Claim) (*model.Todo, error) {
	if claim.TodoID == "" {
		return nil, nil
	}
	todo, err := b.FindTodo(claim.TodoID)
	if err != nil {
		return nil, err
	}
	unmet := b.waitErrors(todo, b.Explain(todo, shortList).WaitingOn)
	if unmet.Add(unfinished(todo)); claim.Host == "" && todo.TurnID == "" {
		unmet.Add(b.runnersOnly(todo))
	}
	switch {
	case todo.TurnID != "" && (b.Turn == nil || b.Turn.ID != todo.TurnID):
		unmet.Add(model.Errorf(model.Conflict, "Agent %s holds Todo %s.", b.turn(todo.TurnID).AgentID, todo.ID).
			Then("Take another Todo, or wait until %s, when its lease ends unless renewed.", todo.DueAt))
	case todo.Attempt.Delegated && claim.Host == "" && todo.TurnID == "":
		unmet.Add(model.Errorf(model.Blocked, "Todo %s is for the worker of a binding.", todo.ID).Then("Take another Todo."))
	case todo.TurnID == "" && todo.Rank < model.RankReplan && todo.Rank != model.RankAside:
		unmet.Add(model.Errorf(model.Blocked, "Todo %s is for a runner, which reviews and lands work.", todo.ID).Then("Take another Todo."))
	}
	if todo.Assignee != "" && todo.Assignee != b.by.Name() {
		unmet.Add(model.Errorf(model.Blocked, "Todo %s is assigned to Agent %s.", todo.ID, todo.Assignee).Then("Take another Todo."))
	}
	if len(todo.WriteScopes) > 0 && !todo.Finished() {
		unmet.Add(overlapError(todo, b.scopeHolders()))
	}
	return todo, unmet.Err()
}

func (b *Board) lease(todo *model.Todo, claim Claim) {
	ttl := *cmp.Or(claim.TTL, new(DefaultTTL))
	b.Turn = &model.Turn{
		ID: model.NewID(), GoalID: b.Goal.ID, TodoID: todo.ID, Kind: todo.Kind, AgentID: b.by.Name(), Host: claim.Host, Slot: claim.Slot,
		Free: todo.Rank == model.RankSubmitted, StartedAt: b.tx.Now, TTL: ttl, ExpiresAt: b.tx.Now.Add(ttl),
	}
	b.Goal.Trouble = ""
	b.record("todo.leased", todo.ID, &todo.Rev, todo.Title)
	b.Turn.Seq, b.Turn.ReadSeq = b.Goal.Seq, b.Goal.Seq
	turns.Insert(b.tx, b.Turn)
	todo.TurnID, todo.DueAt = b.Turn.ID, b.Turn.ExpiresAt
	b.save(todo)
}

// Alive refuses the caller's Turn if it has expired or ended.
func (b *Board) Alive() error {
	turn := b.Turn
	if turn.Live(b.tx.Now) {
		return nil
	}
	cause := "has ended. " + turn.Reason
	if turn.Outcome == "" || turn.Outcome == model.Expired {
		cause = "expired at " + turn.ExpiresAt.String() + "."
	}
	refusal := model.Errorf(model.TurnExpired, "Turn %s %s", turn.ID, cause)
	if turn.Managed() {
		return refusal.Then("Stop here. yomp keeps your work.")
	}
	return refusal.Then("Your files are untouched. Ask for a new Turn with %s.", b.Goal.NextFor(turn.AgentID))
}

// Renew extends the caller's lease, if it is still live.
func (b *Board) Renew() error {
	if err := b.Alive(); err != nil {
		return err
	}
	b.Turn.ExpiresAt = b.tx.Now.Add(b.Turn.TTL)
	turns.Update(b.tx, b.Turn)
	b.tx.Exec(`UPDATE todos SET due_at = $2 WHERE todo_id = $1`, b.Turn.TodoID, b.Turn.ExpiresAt)
	return nil
}

// Admit refuses to launch a Turn that something has come to block since it was leased.
func (b *Board) Admit() error {
	todo := b.Todo(b.Turn.TodoID)
	var unmet model.Unmet
	unmet.Add(b.Unready(todo))
	unmet.Add(b.Unhindered())
	if state := b.resting([]string{b.Turn.Host}); state.Until != 0 {
		unmet.Add(model.Errorf(model.Blocked, "The host rests until %s.", state.Until).Then("Try again then."))
	}
	// Time is left out: a refused Turn gives its own back, and would be leased again for ever.
	meters := slices.DeleteFunc(b.Meters(), func(m model.Meter) bool { return m.Unit == model.UnitTime })
	if meter, over := rule.Overspent(meters); over {
		unmet.Add(model.Errorf(model.Blocked, "Other Turns have used up the limit of %s.", meter).Then("See %s.", b.Goal.Command("quota status")))
	}
	return unmet.Err()
}

// GiveUp ends a runner's Turn, if it is unsettled, with no judgement of its work.
// It is no stall, and costs nothing if no host ran.
func (b *Board) GiveUp(reason string) {
	switch {
	case b.Turn.Commit == "" && b.Turn.Usage == model.Usage{}:
		b.leave(model.Cancelled, reason)
	case b.Todo(b.Turn.TodoID).Attempt.Submission != nil:
		b.leave(model.Submitted, reason)
	default:
		b.leave(model.Interrupted, reason)
	}
}

func (b *Board) leave(outcome model.Outcome, reason string) {
	if b.Turn.Outcome != "" {
		return
	}
	todo := b.Todo(b.Turn.TodoID)
	b.end(b.Turn, outcome, reason)
	todo.TurnID = ""
	b.save(todo)
}

// end settles a Turn and spends it, once. The caller frees its Todo.
func (b *Board) end(turn *model.Turn, outcome model.Outcome, reason string) {
	if turn.Outcome != "" {
		return
	}
	turn.Outcome, turn.Reason, turn.EndedAt = outcome, reason, min(b.tx.Now, turn.ExpiresAt)
	// A failed narrative is its period's to tell. As a setback it would be news for the next one to narrate, for ever.
	turn.Setback = turn.Kind != model.KindReport &&
		(outcome == model.Refused || outcome == model.Expired || outcome == model.Stuck || turn.Report.Verdict == model.Reject)
	turns.Update(b.tx, turn)
	b.charge(turn)
	b.record("turn."+string(outcome), turn.ID, new(turn.Seq), reason)
	b.holdAfter(turn)
}

func (b *Board) turn(id string) *model.Turn {
	if b.Turn != nil && b.Turn.ID == id {
		return b.Turn
	}
	return turns.Must(b.tx, `WHERE turn_id = $1`, id)
}

func (b *Board) liveTurn(agentID string) *model.Turn {
	return turns.First(b.tx, `WHERE goal_id = $1 AND agent_id = $2 AND outcome = '' AND expires_at > $3`, b.Goal.ID, agentID, b.tx.Now)
}

// Busy reports whether an Agent holds a live Turn.
func (b *Board) Busy(agentID string) bool { return b.liveTurn(agentID) != nil }

// Holder is the live Turn on a Todo, or nil.
func (b *Board) Holder(todoID string) *model.Turn {
	if id := b.Todo(todoID).TurnID; id != "" {
		return b.turn(id)
	}
	return nil
}

// AgentOf names a caller, who may have given only a Turn.
func AgentOf(tx *store.Tx, by model.Actor) string {
	if id, _, err := find(tx, "Turn", by.TurnID, ""); err == nil {
		return store.Value[string](tx, `SELECT agent_id FROM turns WHERE turn_id = $1`, id)
	}
	return by.AgentID
}

// TurnsIn lists the unsettled Turns of a runner's slot, in every Goal.
func TurnsIn(tx *store.Tx, slot string) []*model.Turn {
	return turns.All(tx, `WHERE outcome = '' AND slot = $1`, slot)
}

// Tried lists a Todo's latest finished Turns, oldest first.
func (b *Board) Tried(todo *model.Todo, limit int) []*model.Turn {
	return reversed(turns.All(b.tx, `WHERE todo_id = $1 AND outcome <> '' AND outcome <> 'cancelled' ORDER BY seq DESC LIMIT $2`, todo.ID, limit))
}
