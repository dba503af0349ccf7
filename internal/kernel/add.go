package kernel

import (
	"cmp"
	"strings"

	"yomp/internal/model"
	"yomp/internal/op"
)

// Draft is a Todo as its author writes it.
type Draft struct {
	Title      string         `json:"title" arg:"TITLE" help:"the work, in a line"`
	Body       string         `json:"body" help:"details, and what done looks like"`
	Priority   model.Priority `json:"priority" help:"P0, the most urgent, to P4 (default P2)"`
	After      []string       `json:"after" ids:"true" help:"id of a Todo that must be done first"`
	Check      string         `json:"check" help:"shell command that must pass"`
	WriteScope []string       `json:"write_scope" help:"glob of the paths that it changes"`
	Assignee   string         `json:"assignee" tool:"-" help:"the only Agent that may take it"`
	NotBefore  model.Time     `json:"not_before" tool:"-" help:"earliest start, in RFC 3339"`
	Until      string         `json:"until" tool:"managed" help:"shell command that yomp polls; the Todo waits until it passes"`
	Every      model.Duration `json:"every" tool:"-" help:"time between polls of --until (default: from 1s, backing off to 10m)"`
}

type addInput struct {
	Draft
	Child bool     `json:"child" help:"split it off your Turn's Todo, which then waits for it"`
	File  *op.File `json:"file" tool:"-" help:"JSON Lines file of Todos, added all or none; - is standard input"`
}

// Added is the result of `todo add`: one Todo, or the ids of a file's keys.
type Added struct {
	Todo  *model.Todo       `json:"todo,omitempty"`
	Added int               `json:"added"`
	Keys  map[string]string `json:"keys,omitempty"`
}

func (b *Board) addTodo(in addInput) (Added, error) {
	parent, err := b.parent(in.Child)
	if err != nil {
		return Added{}, err
	}
	var added Added
	if in.File != nil {
		added, err = b.addFile(string(*in.File), in.Draft, parent)
	} else {
		added, err = b.addOne(in.Draft, parent)
	}
	if err != nil || added.Added == 0 {
		return added, err
	}
	if b.movePlan(true); parent == nil {
		return added, nil
	}
	parent.Attempt.Split = true
	b.save(parent)
	return added, b.acyclic(parent)
}

func (b *Board) parent(wanted bool) (*model.Todo, error) {
	switch {
	case !wanted:
		return nil, nil
	case b.Turn == nil || b.Turn.Kind != model.Work:
		return nil, model.Errorf(model.Invalid, "Only a Turn on a work Todo can add a child.").Then("Give that Turn's id, or leave out child.")
	}
	const deepest = 4
	parent := b.Todo(b.Turn.TodoID)
	for depth, above := 0, parent; above.ParentID != ""; above = b.Todo(above.ParentID) {
		if depth++; depth == deepest {
			return nil, model.Errorf(model.Blocked, "Todo %s is already %d splits deep.", parent.ID, deepest).Then("Do it as it is, over several Turns if need be.")
		}
	}
	return parent, nil
}

func (b *Board) addOne(draft Draft, parent *model.Todo) (Added, error) {
	todo, unmet := b.draft(draft)
	if unmet.Add(b.comeAfter(todo, draft.After)); len(unmet) > 0 {
		return Added{}, unmet.Err()
	}
	b.adopt(parent, todo)
	b.add(todo)
	return Added{Todo: b.Explain(todo, shortList), Added: 1}, nil
}

func (b *Board) adopt(parent, child *model.Todo) {
	if parent != nil {
		child.ParentID = parent.ID
		b.link(parent.ID, model.Wait{Kind: model.WaitChild, ID: child.ID}, true)
	}
}

// AddObjective gives a new Goal its one Todo, which carries the Goal's check.
func (b *Board) AddObjective() {
	todo, _ := b.draft(Draft{Title: b.Goal.Objective}) // the objective was checked already
	todo.GoalCheck = true
	b.add(todo)
}

// draft checks a Draft and starts its probe. The caller links what it comes after.
func (b *Board) draft(d Draft) (*model.Todo, model.Unmet) {
	todo := &model.Todo{
		ID: model.NewID(), GoalID: b.Goal.ID, Kind: model.Work, Author: b.by.Source(), CheckBy: b.by.Source(),
		Title: d.Title, Body: d.Body, Priority: cmp.Or(d.Priority, model.DefaultPriority), Assignee: d.Assignee, NotBefore: d.NotBefore,
	}
	var unmet model.Unmet
	var err error
	unmet.Add(checkTitle(d.Title))
	todo.Check, err = cleanCheck(d.Check)
	unmet.Add(err)
	todo.WriteScopes, err = cleanGlobs(d.WriteScope)
	unmet.Add(err)
	unmet.Add(CheckAgent(d.Assignee))
	if d.Until != "" || d.Every != 0 {
		unmet.Add(b.until(todo, d.Until, d.Every))
	}
	return todo, unmet
}

func checkTitle(title string) error {
	if strings.TrimSpace(title) != "" {
		return nil
	}
	return model.Errorf(model.Invalid, "The title is empty.").Then("Say in a line what is to be done.")
}

// CheckAgent refuses a name that no Agent can have. An empty one is nobody's.
func CheckAgent(name string) error {
	if name == "" || validName(name) {
		return nil
	}
	return model.Errorf(model.Invalid, "%q cannot name an Agent.", name).Then("Use up to 64 letters, digits, hyphens and underscores.")
}
