package ledger

import (
	"cmp"
	"slices"

	"yomp/internal/capture"
	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/op"
	"yomp/internal/store"
	"yomp/internal/usage"
)

// Turn is the requests that were made under one Turn's briefs.
type Turn struct {
	TurnID string `json:"turn_id"`
	GoalID string `json:"goal_id"`
	TodoID string `json:"todo_id"`
	Title  string `json:"title"`
	usage.Sum
}

// trace adds up a Book by Turn and Goal, or only what is one Goal's.
func trace(call *op.Call, book *usage.Book, goalID string) (Report, error) {
	report := Report{Summary: *book.Summary(nil), GoalID: goalID, Goals: []usage.Group{}, Turns: []Turn{}}
	turns := map[string]Turn{} // by brief
	if len(report.Briefs) > 0 || goalID != "" {
		err := call.DB.Read(call.Context, func(tx *store.Tx) error {
			if goalID != "" && len(kernel.Latest(tx, goalID, 1)) == 0 {
				return model.Errorf(model.NotFound, "There is no Goal %q.", goalID).Then("See `yomp goal list`.")
			}
			for _, brief := range report.Briefs {
				turns[brief.Name] = turnOf(tx, brief.Name)
			}
			return nil
		})
		if err != nil {
			return report, err
		}
	}
	if goalID != "" {
		report.Summary = *book.Summary(func(brief string) bool { return turns[brief].GoalID == goalID })
	} else if report.Unlinked = report.Sum; len(turns) > 0 {
		report.Unlinked = book.Summary(func(brief string) bool { return turns[brief].TurnID == "" }).Sum
	}
	report.group(turns)
	report.Briefs = nil
	return report, nil
}

// turnOf reads a brief's capture. One from another project has no Turn here.
func turnOf(tx *store.Tx, brief string) Turn {
	var captured struct {
		TurnID string `json:"turn_id"`
		Todo   struct {
			ID    string `json:"todo_id"`
			Title string `json:"title"`
		} `json:"todo"`
	}
	if _, err := capture.Get(tx, brief, &captured); err != nil {
		return Turn{} // a failure of the store itself sticks to tx
	}
	goalID := store.Value[string](tx, `SELECT goal_id FROM turns WHERE turn_id = $1`, captured.TurnID)
	if goalID == "" {
		return Turn{}
	}
	return Turn{TurnID: captured.TurnID, GoalID: goalID, TodoID: captured.Todo.ID, Title: captured.Todo.Title}
}

func (r *Report) group(byBrief map[string]Turn) {
	turns, goals := map[string]int{}, map[string]int{}
	for _, brief := range r.Briefs {
		turn := byBrief[brief.Name]
		if turn.TurnID == "" {
			continue
		}
		if _, ok := turns[turn.TurnID]; !ok {
			turns[turn.TurnID], r.Turns = len(r.Turns), append(r.Turns, turn)
		}
		if _, ok := goals[turn.GoalID]; !ok {
			goals[turn.GoalID], r.Goals = len(r.Goals), append(r.Goals, usage.Group{Name: turn.GoalID})
		}
		r.Turns[turns[turn.TurnID]].Add(brief.Sum)
		r.Goals[goals[turn.GoalID]].Add(brief.Sum)
	}
	slices.SortFunc(r.Turns, func(a, b Turn) int { return cmp.Or(a.Costlier(b.Sum), cmp.Compare(a.TurnID, b.TurnID)) })
	slices.SortFunc(r.Goals, func(a, b usage.Group) int { return cmp.Or(a.Costlier(b.Sum), cmp.Compare(a.Name, b.Name)) })
}
