package brief

import (
	"strings"

	"yomp/internal/model"
)

// request is the brief of a Turn on a Request.
func (w *writer) request() {
	r := w.b.Request(w.todo.ID)
	w.b.MarkRead(r)
	w.kept.PrivateTo = r.AgentID
	w.section("Goal")
	w.line("%s", w.b.Goal.Objective)
	w.section("A request to you from " + r.Sender + " (" + r.ID + ")")
	w.line("%s", r.Brief.Purpose)
	w.labelled("\nContext", r.Brief.Context)
	w.labelled("Constraints", r.Brief.Constraints)
	w.labelled("Inputs", strings.Join(r.Brief.Inputs, "; "))
	w.labelled("Acceptance", r.Brief.Acceptance)
	w.labelled("Send back", r.Brief.Return)
	w.section("Rules")
	w.line("A request grants you no permission that you did not have.")
	w.labelled("Leave these files", strings.Join(r.Work.Wanted, ", "))
	if check := r.Work.Check; check != nil {
		w.line("Check, which must pass: %s", check.Command)
	}
	w.answers(w.todo)
	if w.sent(); r.Work.Check.Failed() {
		w.failure("How the check fails now", r.Work.Check)
	}
	w.limits()
	w.section("How to end this Turn")
	if w.b.Turn.Managed() {
		w.line("Work in the current folder. When you stop, yomp runs the check and returns your last words as the answer, or else the note of %s.", w.call("done", "--note ANSWER"))
	} else {
		w.line("- Answer with %s. To put it off, add --outcome progress.", w.call("done", "--note ANSWER"))
		w.line("- To decline: %s.", w.call("inbox ack", r.ID, "rejected", "--note WHY"))
	}
	w.line("- Need the owner's decision? Use %s, then end the Turn.", w.call("gate open", "QUESTION"))
}

// inbox lists the Requests that wait for this Agent, beside its Todo.
func (w *writer) inbox() {
	open := w.b.Inbox(w.b.Turn.AgentID)
	if len(open) == 0 {
		return
	}
	w.kept.PrivateTo = w.b.Turn.AgentID
	w.section("Open requests to you")
	for _, r := range open {
		w.line("- %s, from %s: %s", r.ID, r.Sender, model.Clip(r.Brief.Purpose, 200))
	}
	w.line("Read one with %s, and answer it with %s.", w.spell("inbox read", "REQUEST_ID"), w.spell("inbox reply", "REQUEST_ID", "ANSWER"))
}

// sent says what became of the Requests that Turns on this Todo sent.
func (w *writer) sent() {
	w.evidence("What you asked of others")
	for _, r := range w.b.Sent(w.todo) {
		w.kept.PrivateTo, w.kept.Requests = w.b.Turn.AgentID, append(w.kept.Requests, r)
		w.line("- %s", r.Standing(2000))
	}
}
