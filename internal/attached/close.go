package attached

import (
	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/op"
	"yomp/internal/store"
)

type closeInput struct {
	kernel.TodoRef
	Note string `json:"note" help:"what was done"`
}

func closeTodo(call *op.Call, in closeInput) (kernel.OneTodo, error) {
	return retrying(call, func() (kernel.OneTodo, error) {
		var terms kernel.Terms
		err := call.DB.Read(call.Context, func(tx *store.Tx) error {
			b, todo, err := closable(tx, call.By, in.TodoID)
			if err == nil {
				terms = b.Terms(todo)
			}
			return err
		})
		settlement := kernel.Settlement{Report: model.Report{Note: in.Note}}
		if err == nil {
			settlement.GoalCheck, err = checkByHand(call, terms)
		}
		if err != nil {
			return kernel.OneTodo{}, err
		}
		return op.Commit(call, func(tx *store.Tx) (kernel.OneTodo, error) {
			b, todo, err := closable(tx, call.By, in.TodoID)
			if err == nil {
				err = b.Stand(terms)
			}
			if err == nil {
				b.Close(todo, settlement)
			}
			return kernel.OneTodo{Todo: todo}, err
		})
	})
}

func closable(tx *store.Tx, by model.Actor, id string) (*kernel.Board, *model.Todo, error) {
	b, todo, err := kernel.OpenTodo(tx, by, id)
	if err != nil {
		return nil, nil, err
	}
	if todo.Kind == model.Review {
		return nil, nil, model.Errorf(model.Blocked, "A review ends with a verdict, or with the Todo that it is about.").Then("Close Todo %s instead.", todo.Attempt.Subject)
	}
	if todo.Kind == model.KindRequest {
		return nil, nil, model.Errorf(model.Blocked, "A request ends with its recipient's answer.").Then("To give it up, use `yomp todo drop %s`.", todo.ID)
	}
	if todo.Kind == model.KindReport {
		return nil, nil, model.Errorf(model.Blocked, "A report ends with an Agent's narrative.").Then("See %s for the ways to do without one.", b.Goal.Command("report list"))
	}
	return b, todo, b.MayComplete(todo)
}

// checkByHand refuses if the Todo's check fails, and returns the result of the Goal's.
func checkByHand(call *op.Call, terms kernel.Terms) (*model.CheckResult, error) {
	if call.DryRun {
		return &model.CheckResult{Command: terms.Goal.Check}, nil
	}
	files, err := look(call, terms)
	if err != nil {
		return nil, err
	}
	own, goal, err := files.prove(call.By, terms)
	if err == nil && own.Failed() {
		err = refuse(call, terms.Todo.ID, own, "Make it pass and close the Todo again, or change its check with todo update.")
	}
	return goal, err
}
