package attached

import (
	"cmp"
	"errors"
	"slices"

	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/op"
	"yomp/internal/rule"
	"yomp/internal/store"
	"yomp/internal/verify"
)

// Receipt is the result of `done`.
type Receipt struct {
	TurnID   string        `json:"turn_id"`
	TodoID   string        `json:"todo_id"`
	Outcome  model.Outcome `json:"outcome"`
	Proof    model.Proof   `json:"proof"`
	Reason   string        `json:"reason"`
	Replayed bool          `json:"replayed"`
}

// MarkReplayed implements op.Replayer.
func (r *Receipt) MarkReplayed() { r.Replayed = true }

func receipt(turn *model.Turn) Receipt {
	return Receipt{TurnID: turn.ID, TodoID: turn.TodoID, Outcome: turn.Outcome, Proof: turn.Proof, Reason: turn.Reason}
}

// ending is one call of done.
type ending struct {
	call       *op.Call
	report     model.Report
	terms      *kernel.Terms      // set once it is known that evidence is needed
	settlement *kernel.Settlement // set once it is gathered
	started    model.Time
	tree       string // of the caller's files, if they were looked at
	changed    bool   // as far as is known, the Turn did not begin with that tree
}

// errNeedsEvidence leaves a transaction in order to run checks outside it.
var errNeedsEvidence = errors.New("the work has yet to be checked")

func done(call *op.Call, report model.Report) (Receipt, error) {
	report.Outcome = cmp.Or(report.Outcome, model.Complete)
	return retrying(call, func() (Receipt, error) {
		e := ending{call: call, report: report}
		out, err := op.Commit(call, e.settle)
		if !errors.Is(err, errNeedsEvidence) {
			return out, err
		}
		if err := e.gather(); err != nil {
			return Receipt{}, err
		}
		return op.Commit(call, e.settle)
	})
}

func (e *ending) settle(tx *store.Tx) (Receipt, error) {
	b, err := kernel.Attend(tx, e.call.By)
	if err != nil {
		return Receipt{}, err
	}
	turn := b.Turn
	switch {
	case turn == nil && e.call.By.IsOwner():
		return Receipt{}, model.Errorf(model.Invalid, "No Turn is named.").Then("Give --turn-id, as next printed it.")
	case turn == nil:
		return Receipt{}, model.Errorf(model.TurnExpired, "Agent %s holds no live Turn.", e.call.By.AgentID).
			Then("Give --turn-id to see how one ended, or take a new one with %s.", b.Goal.NextFor(e.call.By.Name()))
	case !slices.Contains([]model.Outcome{"", model.Expired, model.Interrupted, model.Replaced, model.Cancelled}, turn.Outcome):
		first := receipt(turn)
		first.Replayed = true
		return first, nil
	}
	e.call.By.TurnID, e.started = turn.ID, turn.StartedAt
	todo := b.Todo(turn.TodoID)
	if err := cmp.Or(b.Alive(), e.validate(b, todo)); err != nil {
		return Receipt{}, err
	}
	if turn.Managed() {
		b.RecordReport(e.report)
		return Receipt{TurnID: turn.ID, TodoID: todo.ID, Outcome: e.report.Outcome, Reason: "Recorded. yomp judges the work once you end your reply."}, b.Renew()
	}

	settlement := e.settlement
	switch terms := b.Terms(todo); {
	case settlement != nil:
		if err = b.Stand(*e.terms); e.tree != "" {
			b.RecordTree("", e.tree, e.changed)
		}
	case e.report.Outcome == model.Complete && e.unconfinable(b, terms):
		settlement = &kernel.Settlement{Ruling: rule.Ruling{Outcome: model.Stuck, Reason: "Its check waits for the owner's approval."}, Report: e.report}
	case todo.Kind == model.Work && (e.report.Outcome != model.Complete || guarded(terms) || todo.Check != ""),
		e.report.Outcome == model.Complete && terms.Last && b.Goal.Check != "":
		e.terms, err = &terms, errNeedsEvidence
	default:
		settlement = &kernel.Settlement{Ruling: rule.Judge(rule.Evidence{Attached: true, Report: e.report}), Report: e.report}
	}
	if err != nil {
		return Receipt{}, err
	}
	b.Settle(*settlement)
	return receipt(turn), nil
}

// unconfinable reports whether a check that an agent wrote must first have the owner's approval.
func (e *ending) unconfinable(b *kernel.Board, terms kernel.Terms) bool {
	todo, goal := terms.Todo, terms.Goal
	if !e.call.Remote || verify.Confinable() {
		return false
	}
	own := todo.CheckBy == model.ByAgent && b.Hold(todo, todo.Check)
	return terms.Last && goal.CheckBy == model.ByAgent && goal.Check != "" && b.Hold(todo, goal.Check) || own
}

func (e *ending) validate(b *kernel.Board, todo *model.Todo) error {
	switch reviewing := todo.Kind == model.Review; {
	case reviewing && e.report.Verdict == "":
		return model.Errorf(model.Invalid, "A review needs a verdict.").Then("Give the verdict accept or reject, with your reasons in the note.")
	case !reviewing && e.report.Verdict != "":
		return model.Errorf(model.Invalid, "Turn %s is not a review, so it has no verdict.", b.Turn.ID).Then("Leave the verdict out.")
	case todo.Kind != model.Replan && e.report.PlanDecision != model.PlanDecision{}:
		return model.Errorf(model.Invalid, "Turn %s is not a replan, so it has no decision.", b.Turn.ID).Then("Say it in the note.")
	case todo.Kind == model.KindRequest && e.report.Outcome == model.Complete && e.report.Note == "" && !b.Turn.Managed():
		return model.Errorf(model.Invalid, "A request needs an answer.").Then("Give it as the note.")
	case todo.Kind == model.KindReport && e.report.Outcome == model.Complete:
		return b.CheckNarrative(todo, e.report.Note)
	case todo.Kind == model.Replan && e.report.Outcome == model.Complete:
		return cmp.Or(b.MayComplete(todo), b.MayReplan(todo, e.report))
	case todo.Kind == model.Replan:
		e.report.PlanDecision = model.PlanDecision{} // only a replan that completes decides
	case e.report.Outcome == model.Complete && !b.Turn.Managed():
		return b.MayComplete(todo)
	}
	return nil
}

// gather inspects and checks the caller's files, and judges them.
func (e *ending) gather() error {
	terms, todo := *e.terms, e.terms.Todo
	evidence := rule.Evidence{Attached: true, Report: e.report, WasRed: wasRed(todo)}
	var found verify.Findings
	switch {
	case e.report.Outcome != model.Complete:
		// Whether that was progress is for the files to say.
		repo, tree, err := snapshot(e.call)
		if err != nil {
			return err
		}
		e.tree, e.changed = tree, todo.Attempt.Before != nil || tree != repo.HeadSince(e.started.Std())
	case e.call.DryRun:
		evidence.Check = &model.CheckResult{Command: todo.Check}
		evidence.GoalCheck = &model.CheckResult{Command: terms.Goal.Check}
	default:
		files, err := look(e.call, terms)
		if before := model.Known(todo.Attempt.Before).Tree; err == nil && before != "" && files.tree != "" {
			found, err = verify.Inspect(files.repo, before, files.tree, terms)
		}
		if err == nil && len(found.Pinned) == 0 {
			evidence.Check, evidence.GoalCheck, err = files.prove(e.call.By, terms)
		}
		if err != nil {
			return err
		}
	}
	evidence.Pinned, evidence.Concerns = found.Pinned, found.Concerns
	ruling := rule.Judge(evidence)
	if ruling.Failure != nil {
		return refuse(e.call, todo.ID, ruling.Failure, "Turn "+e.call.By.TurnID+" is still open. Fix the cause and call done again, "+
			"or leave it for later with `yomp done --turn-id "+e.call.By.TurnID+" --outcome progress`.")
	}
	e.settlement = &kernel.Settlement{Ruling: ruling, Report: e.report, Check: evidence.Check, GoalCheck: evidence.GoalCheck, Covers: found.Covers, Diff: found.Diff}
	return nil
}

// wasRed reports whether the owner's check failed before the work. A failed done
// counts only if there is no baseline, since an agent can break a green check at will.
func wasRed(todo *model.Todo) bool {
	before := model.Known(todo.Attempt.Before)
	if before.Check == todo.Check {
		return before.Red
	}
	return todo.CheckBy == model.ByOwner && todo.Attempt.Failure != nil && todo.Attempt.Failure.Command == todo.Check
}
