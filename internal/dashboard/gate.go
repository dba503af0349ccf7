package dashboard

import (
	"cmp"
	"net/url"
	"strings"

	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/view"
)

type gateDetail struct {
	Gate    *model.Gate
	Diff    *diff // if that is what its Detail is
	Blocked []*model.Todo
	Omitted int64
	Turn    *model.Turn // the latest on what it blocks
	Work    *diff       // of that Turn
}

func gatePage(v *visit) error {
	id := v.r.PathValue("id")
	if do := v.Form.Get("do"); do == "approve" || do == "reject" {
		if one, _ := act[kernel.OneGate](v, "gate "+do, url.Values{"gate_id": {id}, "note": {v.Form.Get("note")}}); one != nil {
			back := map[string]string{"home": "/", "goal": v.Goal.URL}
			return v.redirect(cmp.Or(back[v.Form.Get("back")], v.Path()))
		}
	}
	list, err := read[kernel.GateList](v, "gate list", "gate_id", id)
	if err != nil {
		return err
	}
	const shown = 10
	gate := list.Gates[0]
	page := gateDetail{Gate: gate, Omitted: int64(max(len(gate.Blocks)-shown, 0))}
	if gate.Kind == model.AskPinned && strings.Contains(gate.Detail, "diff --git ") {
		page.Diff = showDiff(&view.Diff{Patch: gate.Detail}, "")
	}
	for _, todoID := range gate.Blocks[:min(len(gate.Blocks), shown)] {
		one, err := read[kernel.TodoList](v, "todo list", "todo_id", todoID)
		if err != nil {
			return err
		}
		page.Blocked = append(page.Blocked, one.Todo)
	}
	v.Goal.markOrphanTodos(page.Blocked...)
	if len(gate.Blocks) == 1 && gate.Status == model.GateOpen {
		if err := page.addWork(v, gate.Blocks[0]); err != nil {
			return err
		}
	}
	return v.draw("gate", v.t("Gate")+" "+gate.ID, page)
}

func (page *gateDetail) addWork(v *visit, todoID string) error {
	history, err := read[kernel.History](v, "history", "todo_id", todoID, "limit", "1")
	if err != nil || len(history.Turns) == 0 {
		return err
	}
	v.Goal.markOrphans(history.Turns)
	page.Turn = history.Turns[0]
	one, err := read[view.OneTurn](v, "turn show", "id", page.Turn.ID)
	// The evidence may be all of it already.
	if err == nil && !strings.Contains(page.Gate.Detail, strings.TrimSpace(model.Known(one.Diff).Patch)) {
		page.Work = showDiff(one.Diff, v.Goal.URL+"/turns/"+page.Turn.ID+"/patch")
	}
	return err
}
