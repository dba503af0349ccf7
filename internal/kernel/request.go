package kernel

import (
	"cmp"
	"strings"

	"yomp/internal/model"
	"yomp/internal/shelf"
	"yomp/internal/store"
)

// Requests holds what request Todos ask and how they were answered, and those that could not be delivered.
var Requests = store.Table[model.Request]{Name: "requests"}

// Request reads one by its whole id.
func (b *Board) Request(id string) *model.Request {
	return Requests.Must(b.tx, `WHERE request_id = $1`, id)
}

// OpenRequest opens the Goal of a Request, which need not be the caller's own. It also says who
// the caller is, and of which Goal if that is known.
func OpenRequest(tx *store.Tx, by model.Actor, prefix string) (b *Board, r *model.Request, caller model.Actor, err error) {
	id, goalID, err := find(tx, "Request", prefix, "")
	if caller.GoalID = by.GoalID; err == nil && by.TurnID != "" {
		if by.TurnID, caller.GoalID, err = find(tx, "Turn", by.TurnID, ""); err == nil && caller.GoalID != goalID {
			by = model.Actor{AgentID: turns.Must(tx, `WHERE turn_id = $1`, by.TurnID).AgentID}
		}
	}
	if by.GoalID = goalID; err == nil {
		b, err = Open(tx, by)
	}
	if err != nil {
		return nil, nil, caller, err
	}
	caller.AgentID = b.Caller()
	return b, b.Request(id), caller, nil
}

// Caller is the Agent that acts, or else "owner".
func (b *Board) Caller() string { return b.by.Name() }

// Track stores a change to a Request. Its event says nothing of what was asked.
func (b *Board) Track(r *model.Request, change string) {
	r.Folded = shelf.Fold(strings.Join([]string{r.AgentID, r.Brief.Purpose, r.Brief.Context, r.Brief.Constraints, r.Brief.Acceptance, r.Brief.Return, r.StanceNote, r.Answer}, " "))
	if r.CreatedAt == 0 {
		r.CreatedAt = b.tx.Now
		Requests.Insert(b.tx, r)
	} else {
		Requests.Update(b.tx, r)
	}
	b.record("request."+change, r.ID, nil, "for "+r.AgentID)
}

// Deliver puts a Request in the queue, for its recipient alone.
func (b *Board) Deliver(r *model.Request) {
	todo := b.chore(model.KindRequest, "Request from "+r.Sender+" to "+r.AgentID, "")
	todo.ID, todo.Assignee, todo.Priority, todo.Attempt.Delegated = r.ID, r.AgentID, "P1", r.BindingID != ""
	b.Goal.Requests.Open()
	b.add(todo)
	r.DeliveredAt, r.Refusal = b.tx.Now, ""
	b.Track(r, "delivered")
}

// Asked notes that the caller's Todo has sent a Request, whose answer its briefs must then look for. It gives that Todo's id.
func (b *Board) Asked() string {
	if b.Turn == nil {
		return ""
	}
	todo := b.Todo(b.Turn.TodoID)
	todo.Attempt.Asked = true
	b.save(todo)
	return todo.ID
}

// MarkRead records the first time that the recipient had the whole Request.
func (b *Board) MarkRead(r *model.Request) {
	if r.ReadAt == 0 {
		r.ReadAt = b.tx.Now
		b.Track(r, "read")
	}
}

// TakeStance records what the recipient means to do. A deferred Request leaves the queue, and a rejected one ends.
func (b *Board) TakeStance(r *model.Request, stance model.Stance, note string) {
	r.Stance, r.StanceNote = stance, note
	b.Track(r, string(stance))
	todo := b.Todo(r.ID)
	if todo.Attempt.Deferred = stance == model.Deferred; stance == model.Declined {
		b.finish(todo, model.Superseded, "Its recipient rejected it.")
	} else {
		b.save(todo)
	}
	*r = *b.Request(r.ID)
}

// Answer closes a Request, and nothing else.
func (b *Board) Answer(r *model.Request, answer string, proof model.Proof) {
	todo := b.Todo(r.ID)
	if todo.TurnID != "" {
		turn := b.turn(todo.TurnID)
		turn.Proof = proof
		b.end(turn, model.Complete, "The request is answered.")
	}
	r.Answer, r.AnsweredAt, r.ClosedAt, r.Proof, todo.Proof = answer, b.tx.Now, b.tx.Now, proof, proof
	b.Track(r, "answered")
	b.finish(todo, model.Done, string(proof))
}

// closeRequest follows a request Todo to its end, however that came.
func (b *Board) closeRequest(todo *model.Todo) {
	b.Goal.Requests.Close(todo.Status)
	if r := b.Request(todo.ID); r.ClosedAt == 0 {
		if r.ClosedAt = b.tx.Now; r.State != "" {
			r.State = model.WorkDropped
		}
		Requests.Update(b.tx, r)
	}
}

// settleRequest ends an attached Turn on a Request. The note is the answer, so it stays out of the Turn, which anyone may read.
func (b *Board) settleRequest(s Settlement) {
	r := b.Request(b.Turn.TodoID)
	if s.Outcome == model.Complete {
		b.Answer(r, s.Report.Note, model.Claimed)
		return
	}
	b.leave(s.Outcome, s.Reason)
	if !b.Waits(b.Todo(r.ID)) { // or else next would hand it straight back
		b.TakeStance(r, model.Deferred, s.Report.Note)
	}
}

// EndErrand ends the Turn of a delegated worker, and gives what its agent reported.
func (b *Board) EndErrand(left model.Return, outcome model.Outcome) model.Report {
	report := b.Turn.Report
	b.Turn.Report.Note = ""
	b.RecordUsage(left.Usage)
	if b.rest(left); left.Thread != "" {
		b.RecordThread(left.Thread)
	}
	b.leave(outcome, cmp.Or(left.Reason, "The worker has returned."))
	return report
}

// Inbox lists the first few Requests that wait for an Agent's own answer.
func (b *Board) Inbox(agentID string) []*model.Request {
	if b.Goal.Requests.Unfinished == 0 {
		return nil
	}
	return Requests.All(b.tx, `WHERE goal_id = $1 AND agent_id = $2 AND closed_at = 0 AND delivered_at > 0 AND binding_id = '' ORDER BY created_at LIMIT $3`, b.Goal.ID, agentID, shortList)
}

// Sent lists the latest Requests that were sent from Turns on a Todo.
func (b *Board) Sent(todo *model.Todo) []*model.Request {
	if !todo.Attempt.Asked {
		return nil
	}
	return reversed(Requests.All(b.tx, `WHERE from_todo = $1 ORDER BY created_at DESC LIMIT 32`, todo.ID))
}
