package git

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Commit is a commit's id with its tree's.
type Commit struct{ ID, Tree string }

// Resolve finds the commit that a name stands for, or the zero Commit.
func (r Repo) Resolve(name string) (Commit, error) {
	output, err := r.pipe(name+"^{commit}\n"+name+"^{tree}\n", "cat-file", "--batch-check=%(objectname)")
	if ids := strings.Fields(output); len(ids) == 2 {
		return Commit{ids[0], ids[1]}, err
	}
	return Commit{}, err
}

// Contains reports whether a commit is in the history of another, or is that one.
func (r Repo) Contains(descendant, commit string) (bool, error) {
	if descendant == commit {
		return true, nil
	}
	missing, err := r.Ahead(commit, descendant)
	return missing == 0 && err == nil, err
}

// Ahead counts the commits of tip that base lacks.
func (r Repo) Ahead(tip, base string) (int, error) {
	output, err := r.run("rev-list", "--count", tip, "^"+base, "--")
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(output)
}

// Since lists the line of commits that leads from one to another, oldest first.
func (r Repo) Since(from, to string) ([]string, error) {
	output, err := r.run("rev-list", "--reverse", "--first-parent", to, "^"+from, "--")
	return strings.Fields(output), err
}

// Move sets a ref only if it still holds from. An empty from means that it must not exist.
func (r Repo) Move(ref, from, to string) error {
	r.unlock(ref)
	_, err := r.run("update-ref", "--no-deref", "-m", "yomp", ref, to, from)
	return err
}

// Keep sets a ref whatever it held. Its log keeps what it held reachable.
func (r Repo) Keep(ref, commit string) error {
	r.unlock(ref)
	_, err := r.run("update-ref", "--create-reflog", "-m", "yomp", ref, commit)
	return err
}

// unlock outwaits a lock on one of yomp's refs. git holds one for milliseconds, so an old one is from a power cut.
func (r Repo) unlock(ref string) {
	const stale = 3 * time.Second
	lock := filepath.Join(r.CommonDir, ref+".lock")
	for waited := time.Duration(0); waited < stale; waited += 50 * time.Millisecond {
		if !exists(lock) {
			return
		}
		time.Sleep(50 * time.Millisecond)
	}
	_ = os.Remove(lock) // if it stays, git says so
}

// HeadSince is the tree that HEAD has had since a time, or empty if HEAD may have moved.
func (r Repo) HeadSince(since time.Time) string {
	if log, err := os.Stat(filepath.Join(r.GitDir, "logs", "HEAD")); err != nil || log.ModTime().After(since) {
		return ""
	}
	head, _ := r.Resolve("HEAD")
	return head.Tree
}

// Made reports whether a commit was made in this worktree.
func (r Repo) Made(commit string) bool {
	log, _ := r.run("log", "--walk-reflogs", "--format=%H %gs", "HEAD", "--") // there may be no log
	return strings.Contains(log, commit+" commit")
}

// CheckedOut is the worktree that has a branch's ref checked out, if one does.
func (r Repo) CheckedOut(ref string) (string, error) {
	return r.run("for-each-ref", "--format=%(worktreepath)", ref)
}

// Identified gives the repository a name to commit under, if the user has set none.
func (r Repo) Identified() Repo {
	for _, role := range []string{"AUTHOR", "COMMITTER"} {
		if _, err := r.run("-c", "user.useConfigOnly=true", "var", "GIT_"+role+"_IDENT"); err != nil {
			r = r.with("GIT_"+role+"_NAME=yomp", "GIT_"+role+"_EMAIL=yomp@localhost")
		}
	}
	return r
}

// Record makes a commit of a tree. It moves no ref.
func (r Repo) Record(tree, message string, parents ...string) (Commit, error) {
	args := []string{"commit-tree", "--no-gpg-sign", tree}
	for _, parent := range slices.Compact(parents) {
		args = append(args, "-p", parent)
	}
	id, err := r.pipe(message, args...)
	return Commit{id, tree}, err
}

// Changed lists the files that differ between two trees.
func (r Repo) Changed(before, after string) ([]string, error) {
	if before == after {
		return nil, nil
	}
	return r.list("diff-tree", "-r", "-z", "--name-only", "--no-renames", before, after)
}

// Diff is the patch between two trees, for all files or for some.
func (r Repo) Diff(before, after string, paths ...string) (string, error) {
	return r.run(append([]string{"diff-tree", "-r", "--stat", "--patch", "--find-renames", before, after, "--"}, paths...)...)
}

// MergeBase is the latest commit that two share.
func (r Repo) MergeBase(a, b string) (string, error) { return r.run("merge-base", a, b) }
