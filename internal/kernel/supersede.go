package kernel

import (
	"cmp"
	"slices"

	"yomp/internal/model"
	"yomp/internal/store"
)

type supersedeInput struct {
	TodoRef
	Draft
	By string `json:"by" tool:"managed" help:"id of an existing Todo to succeed it, in place of a new one"`
}

// Succession is the result of `todo supersede`.
type Succession struct {
	Todo       *model.Todo `json:"todo"` // the successor
	Superseded string      `json:"superseded"`
}

// supersedeTodo hands a Todo's place to a successor: its dependants, its waits,
// its Gates and the owner's terms.
func supersedeTodo(tx *store.Tx, by model.Actor, in supersedeInput) (Succession, error) {
	b, old, err := OpenTodo(tx, by, in.TodoID)
	if err == nil {
		err = b.editable(old)
	}
	if err != nil {
		return Succession{}, err
	}
	successor, err := b.successor(old, in)
	if err == nil {
		err = b.inherit(successor, old)
	}
	if err != nil {
		return Succession{}, err
	}
	// Reviews and replans are about the old Todo alone, as are yomp's own Gates.
	tx.Exec(`INSERT INTO waits (todo_id, on_id, kind, pending) SELECT $2, on_id, kind, pending FROM waits
		WHERE todo_id = $1 AND on_id <> $2 AND kind IN ('todo', 'child', 'gate') ON CONFLICT DO NOTHING`, old.ID, successor.ID)
	tx.Exec(`INSERT INTO waits (todo_id, on_id, kind, pending) SELECT todo_id, $2, kind, 1 FROM waits
		WHERE on_id = $1 AND todo_id <> $2 AND pending = 1 ON CONFLICT DO NOTHING`, old.ID, successor.ID)
	tx.Exec(`DELETE FROM waits WHERE on_id = $1 AND pending = 1`, old.ID)
	if err := b.acyclic(successor); err != nil {
		return Succession{}, err
	}
	b.revise(successor)
	own := b.Turn != nil && b.Turn.TodoID == old.ID
	old.Successor = successor.ID
	b.finish(old, model.Superseded, "by "+successor.ID)
	if own {
		b.sidestep(b.Todo(successor.ID))
	}
	b.movePlan(true)
	return Succession{b.Explain(b.Todo(successor.ID), shortList), old.ID}, nil
}

func (b *Board) successor(old *model.Todo, in supersedeInput) (*model.Todo, error) {
	if in.By == "" {
		in.Priority = cmp.Or(in.Priority, old.Priority)
		added, err := b.addOne(in.Draft, nil)
		return added.Todo, err
	}
	successor, err := b.FindTodo(in.By)
	switch {
	case err != nil:
		return nil, err
	case in.Title != "" || in.Body != "" || in.Check != "" || len(in.After)+len(in.WriteScope) > 0:
		return nil, model.Errorf(model.Invalid, "Both an existing successor and a new one were given.").Then("Give --by or a title, not both.")
	case successor.ID == old.ID:
		return nil, model.Errorf(model.Conflict, "Todo %s cannot succeed itself.", old.ID).Then("Name another Todo, or give a title for a new one.")
	case successor.TurnID != "":
		return nil, model.Errorf(model.Conflict, "Todo %s is being worked on.", successor.ID).Then("Wait until its Turn ends.")
	}
	b.record("todo.updated", successor.ID, &successor.Rev, "succeeds "+old.ID)
	return successor, cmp.Or(unfinished(successor), b.editable(successor))
}

// inherit carries the owner's terms over. The owner may set new ones; an agent may not.
func (b *Board) inherit(successor, old *model.Todo) error {
	if old.Attempt.Refused != nil && *old.Attempt.Refused == old.Version && successor.Title == old.Title && successor.Body == old.Body && !b.by.IsOwner() {
		return model.Errorf(model.Blocked, "The owner rejected Todo %s, and this successor says the same.", old.ID).Then("Write one that follows the owner's answer.")
	}
	if fixedCheck(old) && successor.Check != "" && successor.Check != old.Check {
		if err := b.ownerOnly("replace the check of Todo " + old.ID); err != nil {
			return model.AsError(err).Then("Leave out the check: the successor inherits it.")
		}
	} else if fixedCheck(old) || old.GoalCheck && successor.Check == "" {
		successor.Check, successor.CheckBy, successor.GoalCheck = old.Check, old.CheckBy, old.GoalCheck
	}
	if !b.by.IsOwner() && old.Author != model.ByAgent {
		if len(old.WriteScopes) > 0 && len(successor.WriteScopes) > 0 && !slices.Equal(old.WriteScopes, successor.WriteScopes) {
			return b.ownerOnly("change the write scopes of Todo " + old.ID)
		}
		successor.Author, successor.Assignee = old.Author, cmp.Or(old.Assignee, successor.Assignee)
		successor.NotBefore = max(successor.NotBefore, old.NotBefore)
	}
	if len(successor.WriteScopes) == 0 {
		successor.WriteScopes = old.WriteScopes
	}
	successor.Assignee, successor.NotBefore = cmp.Or(successor.Assignee, old.Assignee), cmp.Or(successor.NotBefore, old.NotBefore)
	if probe := b.probe(old.ID); probe != nil && probe.By == model.ByOwner && (!b.by.IsOwner() || b.probe(successor.ID) == nil) {
		b.setProbe(successor, *probe)
	}
	if successor.Attempt.Predecessor = old.Attempt.Predecessor; old.Attempt.Base != nil {
		successor.Attempt.Predecessor = old.ID
	}
	if successor.ParentID == "" && successor.ID != old.ParentID {
		successor.ParentID = old.ParentID
	}
	if !b.by.IsOwner() {
		// An agent's rewording does not replace what was asked, nor hide how things stood.
		successor.Replaces = cmp.Or(old.Replaces, old.ID)
		successor.Attempt.Before = cmp.Or(old.Attempt.Before, successor.Attempt.Before)
		successor.Attempt.Base = cmp.Or(old.Attempt.Base, successor.Attempt.Base)
		successor.Attempt.Replanned, successor.Attempt.HeldBack = old.Attempt.Replanned, old.Attempt.HeldBack
		successor.Attempt.Split = successor.Attempt.Split || old.Attempt.Split
	}
	return nil
}

type dropInput struct {
	TodoRef
	Note string `json:"note" help:"why it is not needed"`
}

// dropTodo supersedes a Todo with nothing. Its dependants go ahead without it.
func dropTodo(tx *store.Tx, by model.Actor, in dropInput) (OneTodo, error) {
	b, todo, err := OpenTodo(tx, by, in.TodoID)
	if err != nil {
		return OneTodo{}, err
	}
	var unmet model.Unmet
	if !todo.Kind.Aside() {
		unmet.Add(b.editable(todo))
	}
	if todo.Author != model.ByAgent && !todo.Attempt.Optional || fixedCheck(todo) {
		unmet.Add(b.ownerOnly("drop Todo " + todo.ID))
	}
	if todo.Attempt.Repair && todo.Check != "" && b.Goal.Unfinished() == 1 && b.Goal.Metric == nil {
		unmet.Add(model.Errorf(model.Blocked, "The Goal cannot be done until its check passes.").
			Then("The owner can remove that check with %s.", b.Goal.Command(`goal configure --check ""`)))
	}
	if len(unmet) > 0 {
		return OneTodo{}, unmet.Err()
	}
	own := b.Turn != nil && b.Turn.TodoID == todo.ID && !todo.Attempt.Optional
	if b.finish(todo, model.Superseded, in.Note); own {
		b.sidestep(todo)
	}
	if todo.Kind != model.KindRequest && todo.Kind != model.KindReport {
		b.movePlan(true)
		b.conclude(nil)
	}
	return OneTodo{todo}, nil
}
