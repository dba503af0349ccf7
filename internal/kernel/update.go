package kernel

import (
	"cmp"
	"slices"

	"yomp/internal/model"
	"yomp/internal/store"
)

// TodoRef names a Todo.
type TodoRef struct {
	TodoID string `json:"todo_id" arg:"TODO_ID" required:"true" help:"the Todo's id, or the start of it"`
}

// OneTodo is the result of an operation on a Todo.
type OneTodo struct {
	Todo *model.Todo `json:"todo"`
}

type updateInput struct {
	TodoRef
	Title      *string        `json:"title" help:"new title"`
	Body       *string        `json:"body" help:"new body"`
	Priority   model.Priority `json:"priority" help:"P0 to P4"`
	After      []string       `json:"after" ids:"true" help:"id of a further Todo to come after"`
	NotAfter   []string       `json:"not_after" ids:"true" help:"id of a Todo to stop waiting on"`
	Check      *string        `json:"check" tool:"-" help:"new check; \"\" for none"`
	WriteScope []string       `json:"write_scope" tool:"-" help:"glob for the new write scopes; \"\" for none"`
	Assignee   *string        `json:"assignee" tool:"-" help:"new assignee; \"\" for anyone"`
	NotBefore  *model.Time    `json:"not_before" tool:"-" help:"new earliest start; \"\" for none"`
	Until      *string        `json:"until" tool:"-" help:"new command to wait on; \"\" for none"`
	Every      model.Duration `json:"every" tool:"-" help:"time between polls of --until"`
}

func updateTodo(tx *store.Tx, by model.Actor, in updateInput) (OneTodo, error) {
	b, todo, err := OpenTodo(tx, by, in.TodoID)
	if err == nil {
		err = b.editable(todo)
	}
	if err != nil {
		return OneTodo{}, err
	}
	old := *todo
	unmet := b.edit(todo, in)
	unmet.Add(b.mayEdit(&old, todo, in))
	if probe := b.probe(todo.ID); in.Until != nil || in.Every != 0 {
		if model.Known(probe).By == model.ByOwner {
			unmet.Add(b.ownerOnly("change what Todo " + todo.ID + " waits for"))
		}
		unmet.Add(b.until(todo, *cmp.Or(in.Until, new(model.Known(probe).Command)), in.Every))
	} else if probe != nil && in.NotBefore != nil {
		b.setProbe(todo, *probe)
	}
	for _, id := range in.NotAfter {
		earlier, err := b.FindTodo(id)
		if unmet.Add(err); err == nil {
			tx.Exec(`DELETE FROM waits WHERE todo_id = $1 AND on_id = $2 AND kind = 'todo'`, todo.ID, earlier.ID)
		}
	}
	if len(in.After) > 0 {
		unmet.Add(b.comeAfter(todo, in.After))
		unmet.Add(b.acyclic(todo))
	}
	rescoped := !slices.Equal(todo.WriteScopes, old.WriteScopes)
	if rescoped && todo.TurnID != "" {
		unmet.Add(overlapError(todo, b.scopeHolders()))
	}
	if len(unmet) > 0 {
		return OneTodo{}, unmet.Err()
	}
	b.record("todo.updated", todo.ID, &todo.Rev, todo.Title)
	b.movePlan(false)
	if rescoped || todo.Title != old.Title || todo.Body != old.Body || todo.Check != old.Check || todo.CheckBy != old.CheckBy {
		b.revise(todo)
	} else {
		b.save(todo)
	}
	return OneTodo{b.Explain(b.Todo(todo.ID), shortList)}, nil
}

// editable refuses yomp's own Todos, and one that another Agent is working on.
func (b *Board) editable(todo *model.Todo) error {
	if !b.by.IsOwner() && todo.TurnID != "" && (b.Turn == nil || b.Turn.ID != todo.TurnID) {
		return model.Errorf(model.Conflict, "Agent %s is working on Todo %s.", b.turn(todo.TurnID).AgentID, todo.ID).Then("Wait until its Turn ends.")
	}
	if todo.Kind == model.Monitor {
		return model.Errorf(model.Blocked, "Todo %s is a monitor, which cannot be changed.", todo.ID).Then("Drop it, and add another.")
	}
	if todo.Kind == model.KindRequest {
		return model.Errorf(model.Blocked, "Todo %s is a request, which cannot be changed.", todo.ID).Then("Send another; the owner can drop this one.")
	}
	if todo.Kind == model.KindReport {
		return model.Errorf(model.Blocked, "Todo %s is a report, which cannot be changed.", todo.ID).Then("See %s.", b.Goal.Command("report list"))
	}
	if todo.Kind != model.Work {
		return model.Errorf(model.Blocked, "Todo %s is a %s, which ends with the Todo that it is about.", todo.ID, todo.Kind).Then("Change that Todo instead.")
	}
	return nil
}

func (b *Board) edit(todo *model.Todo, in updateInput) (unmet model.Unmet) {
	todo.Title, todo.Body = *cmp.Or(in.Title, &todo.Title), *cmp.Or(in.Body, &todo.Body)
	todo.Assignee, todo.NotBefore = *cmp.Or(in.Assignee, &todo.Assignee), *cmp.Or(in.NotBefore, &todo.NotBefore)
	todo.Priority = cmp.Or(in.Priority, todo.Priority)
	unmet.Add(checkTitle(todo.Title))
	unmet.Add(CheckAgent(todo.Assignee))
	if in.Check != nil {
		check, err := cleanCheck(*in.Check)
		if unmet.Add(err); check != todo.Check || b.by.IsOwner() {
			todo.Check, todo.CheckBy, todo.GoalCheck = check, b.by.Source(), false
			b.withCheck(todo)
		}
	}
	if in.WriteScope != nil {
		var err error
		todo.WriteScopes, err = cleanGlobs(without(in.WriteScope, []string{""}))
		unmet.Add(err)
	}
	return unmet
}

// mayEdit keeps agents from weakening what the owner asked for.
func (b *Board) mayEdit(old, todo *model.Todo, in updateInput) error {
	switch {
	case todo.Check != old.Check && fixedCheck(old):
		return b.ownerOnly("change the check of Todo " + old.ID)
	case old.Author == model.ByAgent:
		return nil
	case todo.Title != old.Title || todo.Body != old.Body:
		if !b.by.IsOwner() {
			return model.Errorf(model.OwnerOnly, "Only the owner may reword Todo %s.", old.ID).Then("Supersede it with a Todo that says how you will do it.")
		}
	case len(in.NotAfter) > 0 || todo.NotBefore < old.NotBefore,
		old.Assignee != "" && todo.Assignee != old.Assignee,
		len(old.WriteScopes) > 0 && !slices.Equal(todo.WriteScopes, old.WriteScopes):
		return b.ownerOnly("loosen when, where or by whom Todo " + old.ID + " is done")
	}
	return nil
}

// fixedCheck reports whether a Todo's check is beyond an agent's reach.
func fixedCheck(todo *model.Todo) bool {
	return todo.CheckBy == model.ByOwner || todo.GoalCheck && todo.Check != ""
}

// revise saves a Todo that now asks for something else. What was submitted,
// reviewed or approved for its old text no longer counts.
func (b *Board) revise(todo *model.Todo) {
	b.reshelve(todo)
	todo.Version++
	todo.Attempt.Submission, todo.Attempt.RejectedTree, todo.Attempt.Failures = nil, "", 0
	awaited := b.pending(todo.ID, -1)
	for _, gate := range b.gatesOf(todo.ID) {
		if gate.Status == model.Approved || gate.Status == model.GateOpen && gate.Kind != model.AskQuestion {
			b.tx.Exec(`DELETE FROM waits WHERE todo_id = $1 AND on_id = $2`, todo.ID, gate.ID)
		}
		if gate.Status == model.Approved && gate.Kind == model.AskQuestion {
			b.ask(&model.Gate{Kind: model.AskQuestion, Question: gate.Question, Blocks: []string{todo.ID},
				Detail: "Asked again, because the Todo has changed since Gate " + gate.ID + " was approved."})
		}
	}
	b.save(todo)
	b.dropMoot(awaited)
}
