package git

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// AddWorktree makes an empty, detached worktree, in place of whatever was at root.
func (r Repo) AddWorktree(root, commit string) (Repo, error) {
	if err := r.RemoveWorktree(root); err != nil {
		return Repo{}, err
	}
	// It gets every file, however sparse the user's own checkout is.
	if _, err := r.run("-c", "core.sparseCheckout=false", "worktree", "add", "--force", "--force", "--detach", "--no-checkout", root, commit); err != nil {
		return Repo{}, err
	}
	return r.Worktree(root, follow(filepath.Join(root, ".git"), "gitdir:")), nil
}

// Worktree is another worktree of the same repository.
func (r Repo) Worktree(root, gitDir string) Repo {
	r.Root, r.GitDir = root, gitDir
	return r
}

// RemoveWorktree deletes one of yomp's worktrees and git's record of it, and no other record.
func (r Repo) RemoveWorktree(root string) error {
	if os.RemoveAll(root) != nil {
		// Some tools, Go among them, leave folders that they made read-only.
		_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, _ error) error {
			if entry != nil && entry.IsDir() {
				_ = os.Chmod(path, 0o700)
			}
			return nil
		})
		if err := os.RemoveAll(root); err != nil {
			return err
		}
	}
	_, _ = r.run("worktree", "remove", "--force", "--force", root) // fails if git has no record of it
	return nil
}

// Intact reports whether the worktree and git's record of it still point at each other.
func (r Repo) Intact() bool {
	link := filepath.Join(r.Root, ".git")
	back, err := os.ReadFile(filepath.Join(r.GitDir, "gitdir"))
	return err == nil && follow(link, "gitdir:") == r.GitDir && filepath.Base(filepath.Dir(strings.TrimSpace(string(back)))) == filepath.Base(r.Root)
}

// Reset makes the worktree hold exactly a commit. Untracked files go, but for
// those that keep matches and, unless pristine, those that git ignores.
func (r Repo) Reset(commit string, keep []string, pristine bool) error {
	// Whoever holds the worktree has ended every process that could hold this lock.
	if err := os.Remove(filepath.Join(r.GitDir, "index.lock")); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if _, err := r.run("-c", "core.sparseCheckout=false", "checkout", "--quiet", "--force", "--detach", commit, "--"); err != nil {
		return err
	}
	flags := "-fdq"
	if pristine {
		flags = "-ffdqx"
	}
	_, err := r.run(append([]string{"clean", flags}, excluding(keep)...)...)
	return err
}

// Merge merges a commit into the worktree's files and index, and commits nothing.
// It returns the files that are left with conflicts.
func (r Repo) Merge(commit string) ([]string, error) {
	_, err := r.run("merge", "--quiet", "--no-commit", "--no-ff", "--no-verify-signatures", "--no-autostash", "--allow-unrelated-histories", commit)
	if err == nil {
		return nil, nil
	}
	conflicts, _ := r.list("diff", "--name-only", "-z", "--diff-filter=U")
	if len(conflicts) > 0 {
		return conflicts, nil
	}
	return nil, err
}

// Untracked lists the files that git neither tracks nor ignores, and skip does not match.
func (r Repo) Untracked(skip []string) ([]string, error) {
	return r.list(append([]string{"ls-files", "-z", "--others", "--exclude-standard"}, excluding(skip)...)...)
}

// UntrackedFolders is like Untracked, but names a wholly untracked folder once.
func (r Repo) UntrackedFolders() ([]string, error) {
	return r.list("ls-files", "-z", "--others", "--exclude-standard", "--directory")
}

// Ignored lists the files, and whole folders, that git ignores.
func (r Repo) Ignored() ([]string, error) {
	return r.list("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
}

// Exactly makes ignore patterns that match just these paths.
func Exactly(paths []string) []string {
	literal := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `)
	patterns := make([]string, len(paths))
	for i, path := range paths {
		patterns[i] = "/" + literal.Replace(path)
	}
	return patterns
}

// Unshared lists the user's files that no commit holds as they are now.
func (r Repo) Unshared() (uncommitted, ignored []string, err error) {
	entries, err := r.list("status", "--porcelain", "-z", "--no-renames", "--ignored", "--untracked-files=normal")
	for _, entry := range entries {
		if path := entry[len("XY "):]; entry[0] == '!' {
			ignored = append(ignored, path)
		} else {
			uncommitted = append(uncommitted, path)
		}
	}
	return uncommitted, ignored, err
}

func excluding(patterns []string) []string {
	args := make([]string, len(patterns))
	for i, pattern := range patterns {
		args[i] = "--exclude=" + pattern
	}
	return args
}
