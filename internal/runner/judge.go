package runner

import (
	"cmp"
	"context"
	"fmt"

	"yomp/internal/git"
	"yomp/internal/kernel"
	"yomp/internal/measure"
	"yomp/internal/model"
	"yomp/internal/rule"
	"yomp/internal/store"
	"yomp/internal/verify"
)

// judge settles the Todo's submitted work, if its Turn goes on. It starts over if
// the Goal's branch or the Todo's terms move while the checks run.
func (t *turn) judge(ctx context.Context) error {
	var unlock func()
	for {
		err := t.read(t.actor(), func(b *kernel.Board) error {
			if t.terms = b.Terms(b.Todo(t.TodoID)); t.terms.Todo.Attempt.Submission == nil {
				return model.Errorf(model.Blocked, "The Todo changed during the Turn.")
			}
			return mayGoOn(b)
		})
		if err != nil {
			return err
		}
		// An attempt is compared with the tip, which must therefore stand still.
		if unlock == nil && t.terms.Goal.Metric != nil {
			if unlock, err = t.queueToLand(ctx); err != nil {
				return err
			}
			defer unlock()
			continue
		}
		w := weighing{turn: t, work: *t.terms.Todo.Attempt.Submission}
		if err := w.gather(ctx); model.Is(err, model.Stale) {
			continue
		} else if err != nil {
			return err
		}
		settlement, err := w.settlement()
		if err != nil {
			return err
		}
		switch lands := settlement.Outcome == model.Complete && w.candidate.Tree != w.tip.Tree; {
		case !lands:
			err = t.record(func(tx *store.Tx, b *kernel.Board) error {
				err := cmp.Or(mayGoOn(b), b.Stand(t.terms))
				if err == nil {
					measure.Settle(tx, b, settlement)
				}
				return err
			})
		case unlock == nil:
			// Work that is fit to land queues here, so that no other landing can spoil its second check.
			if unlock, err = t.queueToLand(ctx); err != nil {
				return err
			}
			defer unlock()
			fallthrough
		default:
			err = t.land(ctx, w.tip, w.candidate, settlement)
		}
		if !model.Is(err, model.Stale) {
			return err
		}
	}
}

func (t *turn) queueToLand(ctx context.Context) (unlock func(), err error) {
	t.doing("waiting to land")
	return t.home.Lock(ctx, "landing-"+t.GoalID)
}

func (w *weighing) settlement() (s kernel.Settlement, err error) {
	s = kernel.Settlement{
		Ruling: rule.Judge(w.evidence), Report: w.work.Report, Crashed: w.work.Ending != "" && w.work.Ending != model.ContextFull,
		Check: w.evidence.Check, GoalCheck: w.evidence.GoalCheck, Covers: w.found.Covers, Diff: w.found.Diff,
	}
	s.Report.Note = cmp.Or(s.Report.Note, w.work.LastWords)
	if s.Ask == model.AskPinned && w.evidence.Attempt != nil {
		s.Reason += " A change to a measuring script lands uncompared, as a new baseline."
	}
	s.Measurement, err = w.outcome(s.Ruling)
	return s, err
}

// weighing is the evidence on one piece of work, against one tip of the branch.
type weighing struct {
	*turn
	work      model.Submission
	tip       git.Commit
	candidate git.Commit // the work on top of tip: what is checked, and what lands
	found     verify.Findings
	evidence  rule.Evidence
}

func (w *weighing) gather(ctx context.Context) (err error) {
	todo, e := w.terms.Todo, &w.evidence
	*e = rule.Evidence{
		Reviews: w.terms.Goal.Reviews, Report: w.work.Report, Crash: w.work.Crash, Unlandable: w.work.Unlandable, Waits: w.terms.Waits,
		Accepted: w.work.Accepted, Rejected: todo.Attempt.RejectedTree == w.work.Tree,
	}
	if goal := w.terms.Goal; goal.Metric != nil {
		e.Attempt = &rule.Attempt{OwnCheck: todo.Check != goal.Check, Guarded: goal.Check != "" && goal.CheckBy == model.ByOwner}
		if todo.Attempt.HeldBack >= mostTurns-1 {
			e.Report.Outcome = model.Complete
		}
	}
	if w.tip, err = w.turn.tip(); err != nil {
		return err
	}
	if e.Conflicts, err = w.combine(); err != nil || len(e.Conflicts) > 0 {
		return err
	}
	if err := w.inspect(); err != nil || len(e.Conflicts) > 0 {
		return err
	}
	if err := w.runChecks(ctx); err != nil {
		return err
	}
	return w.contend(ctx)
}

// combine makes the candidate.
func (w *weighing) combine() (conflicts []string, err error) {
	tree := w.work.Tree
	current, err := w.repo.Contains(w.work.Commit, w.tip.ID)
	if err == nil && !current {
		tree, conflicts, err = merge(w.slot.Check, w.tip, git.Commit{ID: w.work.Commit})
	}
	if w.candidate = w.tip; err == nil && tree != w.tip.Tree {
		w.candidate, err = w.repo.Record(tree, w.message(), w.tip.ID)
	}
	return conflicts, err
}

func (w *weighing) message() string {
	todo := w.terms.Todo
	message := model.Clip(todo.Title, 72) + "\n\n"
	if model.Clip(todo.Title, 72) != todo.Title {
		message += todo.Title + "\n\n"
	}
	if note := w.work.Report.Note; note != "" {
		message += note + "\n\n"
	}
	return message + fmt.Sprintf("Yomp-Goal: %s\nYomp-Todo: %s\nYomp-Turn: %s\n", w.GoalID, todo.ID, w.ID)
}

func (w *weighing) inspect() error {
	found, err := verify.Inspect(w.repo, w.tip.Tree, w.candidate.Tree, w.terms)
	e := &w.evidence
	e.Pinned, e.Concerns, e.Conflicts, e.Empty = found.Pinned, found.Concerns, found.Conflicts, w.candidate == w.tip
	w.found = found
	if start := since(w.terms.Todo, w.tip.ID); err == nil && start != w.tip.ID && e.Attempt == nil {
		// No child answers to the parent's check, so none may quietly weaken it.
		var whole verify.Findings
		var base git.Commit
		if base, err = w.repo.Resolve(start); err == nil {
			whole, err = verify.Inspect(w.repo, base.Tree, w.candidate.Tree, w.terms)
		}
		e.Concerns, e.Empty = whole.Concerns, base.Tree == w.candidate.Tree
	}
	if len(found.Strays) > 0 {
		e.Concerns = append(e.Concerns, "writes outside its scopes, in "+model.List(found.Strays, 5))
	}
	return err
}

func (w *weighing) runChecks(ctx context.Context) (err error) {
	todo, goal, e := w.terms.Todo, w.terms.Goal, &w.evidence
	if len(e.Pinned) > 0 {
		return nil // the check itself is in question
	}
	// A failure is never taken from memory: the owner may have mended something outside git.
	before := w.recall(w.tip, todo.Check)
	if w.recall(w.candidate, todo.Check).Failed() {
		w.note(w.candidate, todo.Check, nil)
	}
	if e.Check, err = w.check(ctx, w.candidate, todo.Check, goal.CheckTimeout); err != nil || e.Check.Failed() {
		return err
	}
	if base := model.Known(todo.Attempt.Base); todo.Attempt.Split && base.Check == todo.Check {
		e.WasRed = base.Red
	}
	if todo.CheckBy == model.ByOwner && !e.WasRed {
		if before == nil {
			before, err = w.check(ctx, w.tip, todo.Check, goal.CheckTimeout)
		}
		e.WasRed = before.Failed()
	}
	if err != nil || rule.Judge(*e).Kept() {
		return err
	}
	if e.GoalCheck, err = w.check(ctx, w.candidate, goal.Check, goal.CheckTimeout); err != nil || !e.GoalCheck.Failed() {
		return err
	}
	before, err = w.check(ctx, w.tip, goal.Check, goal.CheckTimeout)
	e.Regresses = before.Passed()
	return err
}
