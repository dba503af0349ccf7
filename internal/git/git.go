// Package git runs the git program for yomp: with no hooks, no signing and no
// prompts, and never through the user's index.
package git

import (
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"yomp/internal/confine"
	"yomp/internal/model"
	"yomp/internal/proc"
)

// Repo is one worktree of a repository. git is always told both of its folders,
// so nothing that an agent writes in Root can redirect it.
type Repo struct {
	Root      string
	GitDir    string
	CommonDir string // shared by all worktrees

	env []string
	box *confine.Box // confines git itself, if set
}

// redirecting are the variables that would point a git command at another repository.
var redirecting = []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX", "GIT_NAMESPACE", "GIT_OBJECT_DIRECTORY"}

// Environ is this process's environment, less what ties git to the user's checkout.
func Environ() []string { return proc.Without(os.Environ(), redirecting...) }

func (r Repo) with(env ...string) Repo {
	r.env = slices.Concat(r.env, env)
	return r
}

func (r Repo) command(args ...string) *exec.Cmd {
	args = slices.Concat([]string{
		"git", "--git-dir", r.GitDir, "--work-tree", r.Root, "--no-optional-locks", "--literal-pathspecs", "--no-replace-objects",
		"-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor=false", "-c", "core.splitIndex=false", "-c", "core.quotePath=false",
		"-c", "core.safecrlf=false", "-c", "core.fsync=objects,reference", "-c", "core.fsyncMethod=batch", "-c", "submodule.recurse=false",
		"-c", "rerere.enabled=false", "-c", "gc.auto=0", "-c", "maintenance.auto=false",
	}, args)
	if r.box != nil {
		args = r.box.Wrap(args)
	}
	cmd := proc.Shielded(args[0], args[1:]...)
	cmd.Dir, cmd.Env = r.Root, slices.Concat(Environ(), []string{"GIT_TERMINAL_PROMPT=0"}, r.env)
	return cmd
}

func (r Repo) run(args ...string) (string, error) { return r.pipe("", args...) }

// pipe returns git's output without its last newline.
func (r Repo) pipe(input string, args ...string) (string, error) {
	var output strings.Builder
	if err := r.stream(&output, strings.NewReader(input), args...); err != nil {
		return "", err
	}
	return strings.TrimSuffix(output.String(), "\n"), nil
}

func (r Repo) stream(output io.Writer, input io.Reader, args ...string) error {
	cmd := r.command(args...)
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stdout, cmd.Stderr = input, output, &stderr
	switch err := cmd.Run(); {
	case errors.Is(err, exec.ErrNotFound):
		return model.Errorf(model.Unavailable, "git is not installed, or is not on the PATH.").Then("Install git, and run the command again.")
	case err != nil:
		return model.Errorf(model.Failed, "git %s failed in %s (%v): %s", args[0], r.Root, err, strings.TrimSpace(stderr.String())).
			Then("Put right what git reports, and run the command again. No work was discarded.")
	}
	return nil
}

// list runs a command whose output is paths that end in NUL.
func (r Repo) list(args ...string) ([]string, error) {
	output, err := r.run(args...)
	return strings.FieldsFunc(output, func(c rune) bool { return c == 0 }), err
}

// Init makes a repository of a folder, with its files as the first commit.
func Init(root, message string) (Repo, error) {
	root, err := filepath.EvalSymlinks(root)
	if err != nil {
		return Repo{}, err
	}
	repo := Repo{Root: root, GitDir: filepath.Join(root, ".git"), CommonDir: filepath.Join(root, ".git")}
	if _, err := repo.run("init", "--quiet", "--template=", "--initial-branch=main"); err != nil {
		return Repo{}, err
	}
	if _, err = repo.run("add", "--force", "."); err == nil {
		_, err = repo.Identified().run("commit", "--quiet", "--no-gpg-sign", "--message", message)
	}
	return repo, err
}
