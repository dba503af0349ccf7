package kernel

import (
	"slices"

	"yomp/internal/model"
	"yomp/internal/op"
	"yomp/internal/store"
)

// OneGate is the result of an operation on a Gate.
type OneGate struct {
	Gate *model.Gate `json:"gate"`
}

type gateInput struct {
	Question    string   `json:"question" arg:"QUESTION" required:"true" help:"what the owner should decide"`
	Blocks      []string `json:"blocks" ids:"true" help:"id of a Todo that waits for the answer (default: your Turn's Todo)"`
	BlocksAgent string   `json:"blocks_agent" tool:"-" help:"Agent that waits for the answer"`
	BlocksGoal  bool     `json:"blocks_goal" help:"all work waits for the answer"`
	Reminder    bool     `json:"reminder" tool:"-" help:"nothing waits for the answer"`
}

func (b *Board) openGate(in gateInput) (OneGate, error) {
	gate := &model.Gate{Kind: model.AskQuestion, Question: in.Question, AgentID: in.BlocksAgent, Scope: model.ScopeNone}
	chosen := slices.DeleteFunc([]bool{len(in.Blocks) > 0, in.BlocksAgent != "", in.BlocksGoal, in.Reminder}, func(given bool) bool { return !given })
	switch {
	case len(chosen) > 1:
		return OneGate{}, model.Errorf(model.Invalid, "A Gate has one scope.").Then("Give only one of --blocks, --blocks-agent, --blocks-goal and --reminder.")
	case in.BlocksGoal:
		gate.Scope = model.ScopeGoal
	case in.BlocksAgent != "":
		gate.Scope = model.ScopeAgent
	case len(chosen) == 0 && b.Turn != nil && b.Turn.Kind == model.Replan:
		// A question can settle a replan, so it blocks what the replan is about.
		if in.Blocks = b.subjects(b.Todo(b.Turn.TodoID)); len(in.Blocks) == 0 {
			gate.Scope = model.ScopeGoal
		}
	case len(chosen) == 0 && b.Turn != nil:
		in.Blocks = []string{b.Turn.TodoID}
	}
	var unmet model.Unmet
	unmet.Add(CheckAgent(in.BlocksAgent))
	for _, id := range in.Blocks {
		todo, err := b.FindTodo(id)
		if unmet.Add(err); err == nil {
			unmet.Add(blockable(todo))
			gate.Blocks = union(gate.Blocks, []string{todo.ID})
		}
	}
	if len(unmet) > 0 {
		return OneGate{}, unmet.Err()
	}
	gate.OpenedBy = b.by.Name()
	b.ask(gate)
	if b.Turn != nil && b.Turn.Kind == model.Replan {
		b.movePlan(gate.Scope != model.ScopeNone)
	}
	return OneGate{gate}, nil
}

// subjects lists the unfinished work that a replan is about.
func (b *Board) subjects(replan *model.Todo) (ids []string) {
	for _, todo := range b.Unrevised(replan) {
		ids = append(ids, todo.ID)
	}
	if id := replan.Attempt.Subject; id != "" && replan.Attempt.Cause.Stall() && !b.Todo(id).Finished() {
		ids = append(ids, id)
	}
	return ids
}

// blockable refuses a review or a report, which could do nothing about a rejection.
func blockable(todo *model.Todo) error {
	if todo.Kind == model.Review && !todo.Finished() {
		return model.Errorf(model.Blocked, "Todo %s is a review, which no Gate blocks.", todo.ID).Then("Block Todo %s, which it is about.", todo.Attempt.Subject)
	}
	if todo.Kind == model.KindReport {
		return model.Errorf(model.Blocked, "Todo %s is a report, which no Gate blocks.", todo.ID).Then("The owner can pause its schedule.")
	}
	return unfinished(todo)
}

// ask opens a drafted Gate.
func (b *Board) ask(gate *model.Gate) {
	gate.ID, gate.GoalID, gate.Status, gate.OpenedAt = model.NewID(), b.Goal.ID, model.GateOpen, b.tx.Now
	if gate.OpenedBy == "" {
		gate.OpenedBy = string(model.ByYomp)
	}
	for _, todoID := range gate.Blocks {
		gate.Scope = model.ScopeTodos
		b.block(todoID, model.Wait{Kind: model.WaitGate, ID: gate.ID})
	}
	b.record("gate.opened", gate.ID, nil, gate.Question)
	gate.Seq = b.Goal.Seq
	gates.Insert(b.tx, gate)
}

type answerInput struct {
	GateID string `json:"gate_id" arg:"GATE_ID" required:"true" help:"the Gate's id, or the start of it"`
	Note   string `json:"note" help:"your answer; the agent reads it in its next brief"`
}

func answerGate(answer model.GateStatus) op.Handler[answerInput, OneGate] {
	return func(tx *store.Tx, by model.Actor, in answerInput) (OneGate, error) {
		b, id, err := openFor(tx, by, "Gate", in.GateID)
		if err != nil {
			return OneGate{}, err
		}
		gate := b.withBlocks(b.gate(id))
		if gate.Status != model.GateOpen {
			return OneGate{}, model.Errorf(model.Conflict, "Gate %s is already %s.", gate.ID, gate.Status).Then("See %s for those still open.", b.Goal.Command("gate list"))
		}
		blocked := b.todos(`WHERE todo_id IN (SELECT todo_id FROM waits WHERE on_id = $1 AND pending = 1) ORDER BY seq`, gate.ID)
		for _, todo := range blocked {
			// The answer is to the Todo as it reads now, so a preview's token must cover that.
			b.record("todo.answered", todo.ID, &todo.Rev, todo.Title)
			if answer == model.Rejected {
				todo.Attempt.Submission, todo.Attempt.Refused = nil, new(todo.Version)
			} else if work := todo.Attempt.Submission; work != nil && (gate.Kind == model.AskNoChange || gate.Kind == model.AskNoVerdict) {
				work.Accepted = model.Claimed
			} else if gate.Kind == model.AskQuestion {
				todo.Attempt.Submission = nil // its agent has yet to read the answer
			}
			b.save(todo)
		}
		if b.closeGate(gate, answer, in.Note); answer == model.Rejected {
			b.rejected(gate, in.Note, blocked)
		}
		b.movePlan(false)
		for _, todo := range blocked {
			b.dropMoot(b.pending(todo.ID, -1))
		}
		return OneGate{gate}, nil
	}
}

func (b *Board) closeGate(gate *model.Gate, status model.GateStatus, note string) {
	gate.Status, gate.Note, gate.AnsweredAt = status, note, b.tx.Now
	b.record("gate."+string(status), gate.ID, new(gate.Seq), note)
	gate.Seq = b.Goal.Seq
	gates.Update(b.tx, gate)
	b.release(gate.ID)
}

func (b *Board) gate(id string) *model.Gate { return gates.Must(b.tx, `WHERE gate_id = $1`, id) }

func (b *Board) withBlocks(gate *model.Gate) *model.Gate {
	gate.Blocks = store.Values[string](b.tx, `SELECT todo_id FROM waits WHERE on_id = $1`, gate.ID)
	return gate
}

// gatesOf lists the Gates, open or answered, that name a Todo.
func (b *Board) gatesOf(todoID string) []*model.Gate {
	return gates.All(b.tx, `WHERE gate_id IN (SELECT on_id FROM waits WHERE todo_id = $1 AND kind = 'gate') ORDER BY seq`, todoID)
}

// barrier is an open Gate on the whole Goal, or on one Agent.
func (b *Board) barrier(agentID string) *model.Gate {
	return gates.First(b.tx, `WHERE goal_id = $1 AND status = 'open' AND scope IN ('goal', 'agent') AND agent_id IN ('', $2)`, b.Goal.ID, agentID)
}

// Answers lists what the owner has said about a Todo, its parent and the Goal at large, oldest first.
func (b *Board) Answers(todo *model.Todo, agentID string) []*model.Gate {
	answers := b.gatesOf(todo.ID)
	if todo.ParentID != "" {
		answers = append(answers, b.gatesOf(todo.ParentID)...)
	}
	answers = append(answers, gates.All(b.tx, `WHERE goal_id = $1 AND status IN ('approved', 'rejected') AND scope IN ('goal', 'agent', 'none')
		AND agent_id IN ('', $2) AND (kind = 'question' OR note <> '') ORDER BY seq DESC LIMIT $3`, b.Goal.ID, agentID, shortList)...)
	answers = slices.DeleteFunc(answers, func(g *model.Gate) bool { return g.Status != model.Approved && g.Status != model.Rejected })
	slices.SortFunc(answers, func(a, b *model.Gate) int { return int(a.Seq - b.Seq) })
	return slices.CompactFunc(answers, func(a, b *model.Gate) bool { return a.ID == b.ID })
}

// OpenGates lists the oldest open Gates of a Goal or, with none, of all.
func OpenGates(tx *store.Tx, goalID string, limit int) []*model.Gate {
	return gates.All(tx, `WHERE goal_id IN (SELECT goal_id FROM goals WHERE goal_id = $1 OR $1 = '') AND status = 'open' ORDER BY opened_at, seq LIMIT $2`, goalID, limit)
}
