package brief

import (
	"slices"

	"yomp/internal/model"
)

// replan goes to a fresh thread, so it holds the whole plan and how it has fared.
func (w *writer) replan() {
	w.task(w.todo, "Your Todo")
	w.labelled("\nThe Goal's check", w.b.Goal.Check)
	rejected := w.b.Unrevised(w.todo)
	w.kept.Related = append(w.kept.Related, rejected...)
	for _, todo := range rejected {
		w.section("Rejected as it stands (" + todo.ID + ")")
		w.text(todo)
	}
	if id := w.todo.Attempt.Subject; id != "" {
		subject := w.related(id)
		w.section("It is about this Todo (" + id + ")")
		w.text(subject)
		w.labelled("Its check", subject.Check)
		w.answers(subject)
		w.tried(subject)
	} else {
		w.answers(w.todo)
		w.turns("The latest Turns", w.b.Recent(4))
	}
	w.tried(w.todo)
	w.plan(rejected)
	w.metric()
	w.explored()
	w.limits()

	w.section("How to end this Turn")
	w.line("Change the plan, not the files.")
	switch cause := w.todo.Attempt.Cause; {
	case len(rejected) > 0:
		w.line("Each rejected Todo must be superseded by one that follows the owner's answer, or put to the owner again.")
	case cause.Stall():
		w.line("Only a real change counts: a Todo added or superseded, a different approach, or a Gate.")
	case cause != model.CauseUnmet:
		w.line("You may keep it as it is.")
	}
	w.line("- To change it: %s; %s; %s.", w.call("todo add", "TITLE"), w.call("todo supersede", "TODO_ID", "TITLE"), w.call("gate open", "QUESTION"))
	w.line("- Then: %s. Add approach or acceptance to revise the Goal's direction.",
		w.call("done", "--decision keep|grow|switch|verify|ask", "--reason TEXT", "--evidence TEXT", "--next-probe TEXT"))
}

func (w *writer) plan(shown []*model.Todo) {
	w.evidence("The plan")
	counts := w.b.Goal.Todos
	for _, status := range []model.TodoStatus{model.Done, model.Running, model.Open, model.Waiting} {
		limit := 10
		if status == model.Done {
			limit = 4
		}
		for _, todo := range w.b.List(status, limit) {
			if todo.Kind != model.Replan && todo.Kind != model.Review && todo.Kind != model.KindReport && !slices.ContainsFunc(shown, func(t *model.Todo) bool { return t.ID == todo.ID }) {
				w.kept.Plan = append(w.kept.Plan, todo)
				w.line("- %s %s: %s", todo.ID, todo.Status, model.Clip(todo.Title, 100))
			}
		}
		if more := *counts.Of(status) - int64(limit); more > 0 {
			w.line("- and %d more %s", more, status)
		}
	}
}
