package workspace

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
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
	Made     []string // the paths that set-up left
	Products []string // patterns for what builds leave

	readyFor string // the tree that this run last found it set up for
}

// Repo is the worktree, for git.
func (t *Tree) Repo() git.Repo { return t.main.Worktree(t.Dir, t.GitDir) }

// Hold makes the worktree hold exactly a commit, and what set-up installed.
func (t *Tree) Hold(commit string) error {
	if t.GitDir == "" || !t.Repo().Intact() {
		err := t.slot.home.Rearranging(func() error {
			repo, err := t.main.AddWorktree(t.Dir, commit)
			*t.furnishing = furnishing{GitDir: repo.GitDir}
			return err
		})
		if err = cmp.Or(err, t.slot.save()); err != nil {
			return err
		}
	}
	return t.Repo().Reset(commit, t.notWork(), t.pristine)
}

func (t *Tree) notWork() []string { return slices.Concat(t.Products, git.Exactly(t.Made)) }

// Plan is the set-up for some files. A nil command is inferred for the project at folder.
func Plan(files *git.Tree, command *string, folder string) project.Setup {
	setup := project.InferSetup(files, folder)
	if command != nil {
		setup.Command = *command
	} else if files.ID(".gitmodules") != "" {
		// --init would write to the user's git configuration.
		setup.Command = strings.TrimSuffix("git -c submodule.active=. submodule update --quiet --recursive --force && "+setup.Command, " && ")
	}
	return setup
}

// SetUp runs set-up for the commit that the worktree holds, unless it has run for
// the same lockfiles and submodules. The result is nil unless set-up failed.
func (t *Tree) SetUp(ctx context.Context, commit git.Commit, command *string, folder string, bounds verify.Bounds) (*model.CheckResult, error) {
	if t.readyFor == commit.Tree && t.furnished() {
		return nil, nil
	}
	t.readyFor = ""
	reader := t.main.Reader()
	files := reader.Tree(commit.Tree)
	setup := Plan(files, command, folder)
	if err := reader.Close(); err != nil {
		return nil, err
	}
	sum := sha256.New()
	fmt.Fprintln(sum, files.Submodules)
	for _, input := range setup.Inputs {
		fmt.Fprintln(sum, input, files.ID(input))
	}
	key := fmt.Sprintf("%x %s", sum.Sum(nil), setup.Command)
	if t.Products = setup.Products; setup.Command == "" || key == t.SetupKey && t.furnished() {
		t.readyFor = commit.Tree
		return nil, nil
	}

	t.SetupKey = ""
	if err := t.slot.save(); err != nil {
		return nil, err
	}
	modules := filepath.Join(t.GitDir, "modules") // where git keeps this worktree's submodules
	if len(files.Submodules) > 0 {
		if err := os.MkdirAll(modules, 0o700); err != nil {
			return nil, err
		}
	}
	result, err := verify.Check{Command: setup.Command, Dir: t.Dir, Timeout: setupTimeout, Env: setup.Env, Mark: t.slot.ID(), Box: bounds.Box(t.Dir, modules)}.Run(ctx)
	if err == nil {
		t.Made, err = t.leftovers()
	}
	if err == nil {
		err = t.Hold(commit.ID) // set-up's edits to tracked files are nobody's work
	}
	if err != nil || result.Failed() {
		return result, err
	}
	t.SetupKey = key
	return nil, t.slot.save()
}

// leftovers names single files where it can, so that an agent's file beside them is still work.
func (t *Tree) leftovers() ([]string, error) {
	const mostFiles = 300 // they go on git's command line
	ignored, err := t.Repo().Ignored()
	if err != nil {
		return nil, err
	}
	files, err := t.Repo().Untracked(t.Products)
	if len(files) > mostFiles && err == nil {
		files, err = t.Repo().UntrackedFolders()
	}
	// git also lists a folder that merely holds nothing but ignored files.
	ignored = slices.DeleteFunc(slices.Clone(ignored), func(dir string) bool {
		return slices.ContainsFunc(ignored, func(path string) bool {
			return path != dir && strings.HasSuffix(dir, "/") && strings.HasPrefix(path, dir)
		})
	})
	return append(files, ignored...), err
}

// furnished notices an agent's `git clean` or `rm -rf node_modules`.
func (t *Tree) furnished() bool {
	return !slices.ContainsFunc(t.Made, func(path string) bool {
		_, err := os.Lstat(filepath.Join(t.Dir, path))
		return err != nil
	})
}

// Snapshot stores the worktree's files, without what set-up and tests left.
func (t *Tree) Snapshot(hidden []string) (git.Snapshot, error) {
	return t.Repo().Snapshot(slices.Concat(project.Litter(), t.notWork()), hidden)
}

// Discard makes the next Hold start afresh, for when a reset would not undo what is there.
func (t *Tree) Discard() { t.GitDir = "" }

// Ignored lists what git leaves out of the work, apart from what set-up and tests left.
func (t *Tree) Ignored() ([]string, error) {
	paths, err := t.Repo().Ignored()
	return slices.DeleteFunc(paths, func(path string) bool { return slices.Contains(t.Made, path) || IsLitter(path) }), err
}

func (t *Tree) present() bool {
	_, err := os.Lstat(t.Dir)
	return err == nil || t.GitDir != ""
}

// Exists reports whether there is anything to snapshot.
func (t *Tree) Exists() bool {
	_, dirErr := os.Stat(t.Dir)
	_, gitErr := os.Stat(t.GitDir)
	return dirErr == nil && gitErr == nil
}

// IsLitter reports whether a path, as git lists it, is something that tests leave behind.
func IsLitter(path string) bool {
	return slices.ContainsFunc(project.Litter(), func(litter string) bool { return strings.HasSuffix("/"+path, "/"+litter) })
}
