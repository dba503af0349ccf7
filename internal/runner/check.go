package runner

import (
	"cmp"
	"context"

	"yomp/internal/git"
	"yomp/internal/model"
	"yomp/internal/verify"
	"yomp/internal/workspace"
)

// check runs a command, confined, on exactly a commit, in the worktree that no agent
// writes. A run remembers each result by its tree. Set-up that fails counts as the check failing.
func (w *worker) check(ctx context.Context, commit git.Commit, command string, timeout model.Duration) (*model.CheckResult, error) {
	if known := w.recall(commit, command); known != nil || command == "" {
		return known, nil
	}
	tree := w.slot.Check
	result, err := w.prepare(ctx, tree, commit)
	if result == nil && err == nil {
		w.doing("checking: " + command)
		result, err = verify.Check{Command: command, Dir: tree.Dir, Tree: commit.Tree, Timeout: timeout, Mark: w.slot.ID(), Box: w.bounds.Box(tree.Dir)}.Run(ctx)
	}
	if err == nil {
		w.note(commit, command, result)
	}
	return result, err
}

func (r *runner) recall(commit git.Commit, command string) *model.CheckResult {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.checked[commit.Tree+command]
}

func (r *runner) note(commit git.Commit, command string, result *model.CheckResult) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.checked) > 1000 {
		clear(r.checked)
	}
	r.checked[commit.Tree+command] = result
}

// prepare makes a worktree hold a commit, set up. The result is nil unless set-up failed.
func (w *worker) prepare(ctx context.Context, tree *workspace.Tree, commit git.Commit) (*model.CheckResult, error) {
	w.doing("preparing a worktree")
	if err := cmp.Or(ctx.Err(), tree.Hold(commit.ID)); err != nil {
		return nil, err
	}
	return tree.SetUp(ctx, commit, w.settings.Setup, w.folder, w.bounds)
}
