package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"yomp/internal/git"
	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/rule"
	"yomp/internal/verify"
	"yomp/internal/workspace"
)

// judge settles submitted work. It starts over if the Goal's branch or the
// Todo's terms move while the checks run. lastWords are the agent's.
func (t *turn) judge(ctx context.Context, work model.Submission, lastWords string) error {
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
		w := weighing{turn: t, work: work}
		if err := w.gather(ctx); err != nil {
			return err
		}
		settlement := kernel.Settlement{
			Ruling: rule.Judge(w.evidence), Report: work.Report, Crashed: work.Crash != "",
			Check: w.evidence.Check, GoalCheck: w.evidence.GoalCheck, Covers: w.found.Covers, Diff: w.found.Diff,
		}
		settlement.Report.Note = cmp.Or(work.Report.Note, model.Shorten(lastWords, 500))
		if settlement.Outcome == model.Complete && w.candidate.Tree != w.tip.Tree {
			err = t.land(ctx, w.tip, w.candidate, settlement)
		} else {
			err = t.write(t.actor(), func(b *kernel.Board) error {
				err := cmp.Or(mayGoOn(b), b.Stand(t.terms))
				if err == nil {
					b.Settle(settlement)
				}
				return err
			})
		}
		if !model.Is(err, model.Stale) {
			return err
		}
	}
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
	if w.tip, err = w.turn.tip(); err != nil {
		return err
	}
	if e.Conflicts, err = w.combine(); err != nil || len(e.Conflicts) > 0 {
		return err
	}
	if err := w.inspect(); err != nil || len(e.Conflicts) > 0 {
		return err
	}
	return w.runChecks(ctx)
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
	if start := since(w.terms.Todo, w.tip.ID); err == nil && start != w.tip.ID {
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
	before := w.checked[w.tip.Tree+todo.Check]
	if key := w.candidate.Tree + todo.Check; w.checked[key].Failed() {
		delete(w.checked, key)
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

// check runs a command on exactly a commit, in the worktree that no agent writes.
// A run remembers each result by its tree. Set-up that fails counts as the check failing.
func (r *runner) check(ctx context.Context, commit git.Commit, command string, timeout model.Duration) (*model.CheckResult, error) {
	key := commit.Tree + command
	if known := r.checked[key]; known != nil || command == "" {
		return known, nil
	}
	result, err := r.prepare(ctx, r.slot.Check, commit.ID)
	if result == nil && err == nil {
		r.Display.Live("checking: "+command, time.Now())
		result, err = verify.Check{Command: command, Dir: r.slot.Check.Dir, Tree: commit.Tree, Timeout: timeout, Mark: r.slot.ID()}.Run(ctx)
	}
	if err == nil {
		if len(r.checked) > 1000 {
			clear(r.checked)
		}
		r.checked[key] = result
	}
	return result, err
}

// prepare makes a worktree hold a commit, set up. The result is nil unless set-up failed.
func (r *runner) prepare(ctx context.Context, tree *workspace.Tree, commit string) (*model.CheckResult, error) {
	r.Display.Live("preparing a worktree", time.Now())
	if err := errors.Join(ctx.Err(), tree.Hold(commit)); err != nil {
		return nil, err
	}
	return tree.SetUp(ctx, commit, r.settings.Setup, r.folder)
}
