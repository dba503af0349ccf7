package workspace

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"yomp/internal/git"
	"yomp/internal/model"
	"yomp/internal/project"
	"yomp/internal/verify"
)

const setupTimeout = 30 * model.Minute

// Tree is one worktree of a Slot.
type Tree struct {
	Dir string
	*furnishing

	slot     *Slot
	main     git.Repo
	pristine bool
}

// furnishing is what a worktree has beyond its commit.
type furnishing struct {
	GitDir   string
	SetupKey string   // of the command and lockfiles that it was set up for
	Made     []string // patterns for what set-up left
	Products []string // and for what builds leave
}

// Repo is the worktree, for git.
func (t *Tree) Repo() git.Repo { return t.main.Worktree(t.Dir, t.GitDir) }

// Hold makes the worktree hold exactly a commit, and what set-up installed.
func (t *Tree) Hold(commit string) error {
	if t.GitDir == "" || !t.Repo().Intact() {
		repo, err := t.main.AddWorktree(t.Dir, commit)
		if err != nil {
			return err
		}
		*t.furnishing = furnishing{GitDir: repo.GitDir}
		if err := t.slot.save(); err != nil {
			return err
		}
	}
	return t.Repo().Reset(commit, slices.Concat(t.Made, t.Products), t.pristine)
}

// SetUp runs set-up for the commit that the worktree holds, unless it has run for
// the same lockfiles. A nil command is inferred for the project at folder. The
// result is nil unless set-up failed.
func (t *Tree) SetUp(ctx context.Context, commit string, command *string, folder string) (*model.CheckResult, error) {
	reader := t.main.Reader()
	files := reader.Tree(commit)
	setup := project.InferSetup(files, folder)
	if err := reader.Close(); err != nil {
		return nil, err
	}
	if command != nil {
		setup.Command = *command
	}
	sum := sha256.New()
	for _, input := range setup.Inputs {
		fmt.Fprintln(sum, input, files.ID(input))
	}
	key := fmt.Sprintf("%x %s", sum.Sum(nil), setup.Command)
	if t.Products = setup.Products; setup.Command == "" || key == t.SetupKey && t.furnished() {
		return nil, nil
	}

	t.SetupKey = ""
	if err := t.slot.save(); err != nil {
		return nil, err
	}
	result, err := verify.Check{Command: setup.Command, Dir: t.Dir, Timeout: setupTimeout, Env: setup.Env, Mark: t.slot.ID()}.Run(ctx)
	if err == nil {
		t.Made, err = t.Repo().Untracked()
	}
	if err == nil {
		err = t.Hold(commit) // set-up's edits to tracked files are nobody's work
	}
	if err != nil || result.Failed() {
		return result, err
	}
	t.SetupKey = key
	return nil, t.slot.save()
}

// furnished notices an agent's `git clean` or `rm -rf node_modules`.
func (t *Tree) furnished() bool {
	return !slices.ContainsFunc(t.Made, func(pattern string) bool {
		matches, _ := fs.Glob(os.DirFS(t.Dir), strings.Trim(pattern, "/"))
		return len(matches) == 0
	})
}

// Snapshot stores the worktree's files as a git tree, without what set-up and tests left.
func (t *Tree) Snapshot() (string, error) {
	return t.Repo().Snapshot(slices.Concat(project.Litter(), t.Products, t.Made))
}

// Exists reports whether there is anything to snapshot.
func (t *Tree) Exists() bool {
	_, dirErr := os.Stat(t.Dir)
	_, gitErr := os.Stat(t.GitDir)
	return dirErr == nil && gitErr == nil
}
