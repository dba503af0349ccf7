package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"yomp/internal/brief"
	"yomp/internal/effect"
	"yomp/internal/git"
	"yomp/internal/guard"
	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/verify"
	"yomp/internal/workspace"
)

// turn is one lease, from claim to settlement.
type turn struct {
	*worker
	*model.Turn
	terms kernel.Terms
}

func (t *turn) actor() model.Actor { return model.Actor{GoalID: t.GoalID, TurnID: t.ID} }

// live writes as the Turn, if it still may.
func (t *turn) live(fn func(*kernel.Board)) error {
	return t.write(t.actor(), func(b *kernel.Board) error {
		err := b.Renew()
		if err == nil {
			fn(b)
		}
		return err
	})
}

// run does the Turn, and however that goes, ends it with its work kept.
func (t *turn) run(ctx context.Context) error {
	t.sayStart()
	watched, unwatch := t.watch(ctx)
	var err error
	switch t.Kind {
	case model.Work:
		err = t.work(watched)
	case model.Review:
		err = t.review(watched)
	default:
		err = t.reflect(watched)
	}
	unwatch()
	t.doing("")

	reason := "Interrupted."
	if cause := context.Cause(watched); err != nil && ctx.Err() == nil {
		if errors.Is(err, context.Canceled) {
			err = cause
		}
		reason = err.Error()
	}
	// A rule that ends one Turn, such as a stop, is for the next decision to act on.
	if model.Is(err, model.Blocked) || model.Is(err, model.TurnExpired) {
		err = nil
	}
	var ended *model.Turn
	var todo *model.Todo
	err = cmp.Or(err, t.write(t.actor(), func(b *kernel.Board) error {
		b.GiveUp(reason)
		if mayNotReport(t.hostName) {
			b.StopIfUnmetered()
		}
		ended, todo = b.Turn, b.Todo(t.TodoID)
		return nil
	}))
	if ended != nil {
		t.sayOutcome(ended, todo)
	}
	return err
}

func (t *turn) work(ctx context.Context) error {
	switch landing, err := t.resolve(t.GoalID, t.TodoID); {
	case err != nil || landing == effect.Done:
		return err
	case landing == effect.Unknown:
		return halt("It is not known whether the work of Todo " + t.TodoID + " landed. See " + t.terms.Goal.Command("effect list") + ".")
	case t.terms.Todo.Attempt.Submission != nil:
		return t.judge(ctx)
	}
	if held, err := t.held(); err != nil || held {
		return err
	}
	if over, err := t.needless(ctx); err != nil || over {
		return err
	}
	tip, err := t.tip()
	if err != nil {
		return err
	}
	if closed, err := t.measure(ctx, tip); err != nil || closed {
		return err
	}
	var tree brief.Worktree
	start, err := t.resume(tip, &tree)
	if err != nil {
		return err
	}
	tree.Elsewhere = t.elsewhere(tip)
	reader := t.repo.Reader()
	tree.Pins = guard.Pins(reader.Tree(tip.Tree), t.terms.Policy)
	if err := reader.Close(); err != nil {
		return err
	}
	if err := t.launch(ctx, start, tip, tree); err != nil {
		return err
	}
	return t.judge(ctx)
}

// held reports whether the Todo's check must first have the owner's approval:
// an agent wrote it, and nothing here can confine it.
func (t *turn) held() (held bool, err error) {
	if todo := t.terms.Todo; todo.CheckBy != model.ByAgent || verify.Confinable() || t.hostName == "command" {
		return false, nil
	}
	err = t.live(func(b *kernel.Board) {
		if held = b.Hold(t.terms.Todo, t.terms.Todo.Check); held {
			b.GiveUp("Its check waits for the owner's approval.")
		}
	})
	return held, err
}

// measure runs the owner's check before the first launch on a Todo. That ends the Turn
// if the check cannot start, or passes where the Todo exists only to make it pass.
func (t *turn) measure(ctx context.Context, tip git.Commit) (closed bool, err error) {
	todo := t.terms.Todo
	base := model.Baseline{Commit: tip.ID, Tree: tip.Tree}
	if todo.CheckBy == model.ByOwner && todo.Attempt.Base == nil || todo.Attempt.Repair {
		result, err := t.check(ctx, tip, todo.Check, t.terms.Goal.CheckTimeout)
		switch program, _, _ := strings.Cut(todo.Check, " "); {
		case err != nil:
			return false, err
		case todo.Attempt.Repair && !result.Failed():
			return true, t.live(func(b *kernel.Board) { b.CloseRepair(result) })
		case verify.CannotStart(result) && !strings.Contains(program, "/"): // a file of the project's may be the work itself
			t.note(tip, todo.Check, nil) // the owner may install what is missing
			return true, t.live(func(b *kernel.Board) { b.AskAboutCheck(result) })
		}
		base.Check, base.Red = todo.Check, result.Failed() && todo.CheckBy == model.ByOwner
	}
	if todo.Attempt.Base != nil {
		return false, nil
	}
	return false, t.live(func(b *kernel.Board) { b.RecordBaseline(base) })
}

// resume is the commit to start from: the Todo's kept work, with all that has
// landed since merged in. Conflicts are left in it for the agent to resolve.
func (t *turn) resume(tip git.Commit, tree *brief.Worktree) (git.Commit, error) {
	kept, err := t.repo.Resolve(model.WorkRef(t.GoalID, t.TodoID))
	if err != nil || kept.ID == "" {
		return tip, err
	}
	if current, err := t.repo.Contains(kept.ID, tip.ID); current || err != nil {
		return kept, err
	}
	merged, conflicts, err := merge(t.slot.Work, kept, tip)
	if err != nil {
		return kept, err
	}
	tree.Conflicts = conflicts
	return t.repo.Record(merged, "Merge "+t.terms.Goal.Branch, kept.ID, tip.ID)
}

// elsewhere points to the unlanded work of a Todo's predecessor and of its parent.
func (t *turn) elsewhere(tip git.Commit) (pointers []string) {
	for _, related := range []struct{ todoID, advice string }{
		{t.terms.Todo.Attempt.Predecessor, "The Todo that this one succeeds left work that is not in your folder. Take what is still wanted from"},
		{t.terms.Todo.ParentID, "The parent has work of its own, which lands later and is not in your folder. See"},
	} {
		if related.todoID == "" {
			continue
		}
		if work, _ := t.repo.Resolve(model.WorkRef(t.GoalID, related.todoID)); work.ID != "" && work.Tree != tip.Tree {
			pointers = append(pointers, fmt.Sprintf("%s: git diff HEAD...%.12s", related.advice, work.ID))
		}
	}
	return pointers
}

// merge gives the tree of two commits together.
func merge(in *workspace.Tree, ours, theirs git.Commit) (tree string, conflicts []string, err error) {
	if err = in.Hold(ours.ID); err == nil {
		conflicts, err = in.Repo().Merge(theirs.ID)
	}
	if err == nil {
		tree, err = in.Repo().Staged(conflicts)
	}
	return tree, conflicts, err
}

// review has a fresh, read-only thread judge another Turn's work.
func (t *turn) review(ctx context.Context) error {
	var subject *model.Todo
	err := t.read(t.actor(), func(b *kernel.Board) error {
		subject = b.Todo(t.terms.Todo.Attempt.Subject)
		return b.Alive()
	})
	if err != nil {
		return err
	}
	work := subject.Attempt.Submission
	if work == nil {
		return t.live(func(b *kernel.Board) { b.SettleReview(model.Report{}, "") })
	}
	before, err := t.repo.MergeBase(t.branch, work.Commit)
	if err != nil {
		return err
	}
	diff, err := verify.Diff(t.repo, since(subject, before), work.Commit)
	if err != nil {
		return err
	}
	tip, err := t.tip()
	if err != nil {
		return err
	}
	return t.launch(ctx, git.Commit{ID: work.Commit, Tree: work.Tree}, tip, brief.Worktree{Diff: diff})
}

// reflect has a read-only thread replan, or write a report's narrative.
func (t *turn) reflect(ctx context.Context) error {
	tip, err := t.tip()
	if err != nil {
		return err
	}
	return t.launch(ctx, tip, tip, brief.Worktree{})
}

// since is where a Todo's diff starts. A parent's includes its children's.
func since(todo *model.Todo, otherwise string) string {
	if todo.Attempt.Split && todo.Attempt.Base != nil {
		return todo.Attempt.Base.Commit
	}
	return otherwise
}

func (r *runner) tip() (git.Commit, error) {
	tip, err := r.repo.Resolve(r.branch)
	if err == nil && tip.ID == "" {
		err = halt("The Goal's branch was deleted during the run.")
	}
	return tip, err
}
