// Package workspace keeps the folders where agents work and checks run. They lie
// outside the user's checkout, and are reused so that dependencies stay installed.
package workspace

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"yomp/internal/git"
	"yomp/internal/model"
)

// Home is one repository's slots and logs.
type Home struct {
	repo  git.Repo
	dir   string
	locks string // shared with its annexes
}

// Open finds a repository's place in the user's state folder. It is not a cache:
// after a crash it holds the only copy of an agent's latest edits.
func Open(repo git.Repo, stateDir string) (Home, error) {
	if stateDir == "" {
		return Home{}, model.Errorf(model.Unavailable, "There is no place for worktrees, since there is no home folder.").Then("Set HOME or XDG_STATE_HOME.")
	}
	dir := Find(repo, stateDir).dir
	err := errors.Join(os.MkdirAll(filepath.Join(dir, "logs"), 0o700), os.MkdirAll(filepath.Join(dir, "present"), 0o700))
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir) // git records worktrees by their real paths
	}
	if err != nil {
		return Home{}, model.Errorf(model.Unavailable, "There is no place for worktrees: %v.", err).Then("Set XDG_STATE_HOME to a folder you can write.")
	}
	return Home{repo, dir, dir}, nil
}

// Find is like Open, and creates nothing.
func Find(repo git.Repo, stateDir string) Home {
	sum := sha256.Sum256([]byte(repo.CommonDir))
	dir := filepath.Join(stateDir, hex.EncodeToString(sum[:5]))
	return Home{repo, dir, dir}
}

// OpenAt is Open for the repository that holds a folder, or for none.
func OpenAt(dir, stateDir string) (Home, error) {
	repo, _ := git.Locate(dir)
	return Open(repo, stateDir)
}

// FindAt is like OpenAt, and creates nothing.
func FindAt(dir, stateDir string) Home {
	repo, _ := git.Locate(dir)
	return Find(repo, stateDir)
}

// Opened is false for the zero Home.
func (h Home) Opened() bool { return h.dir != "" }

// Lock makes the workers of every runner on this machine take turns at something.
func (h Home) Lock(ctx context.Context, name string) (unlock func(), err error) {
	lock := flock.New(filepath.Join(h.locks, name+".lock"))
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return nil, err
	}
	return func() { _ = lock.Unlock() }, nil
}

// TryLock is Lock, without waiting.
func (h Home) TryLock(name string) (unlock func(), got bool) {
	lock := flock.New(filepath.Join(h.locks, name+".lock"))
	got, _ = lock.TryLock()
	return func() { _ = lock.Unlock() }, got
}

// Rearranging runs fn while no other worker adds or removes a worktree. git can fail on one that is half made.
func (h Home) Rearranging(fn func() error) error {
	unlock, err := h.Lock(context.Background(), "worktrees")
	if err != nil {
		return err
	}
	defer unlock()
	return fn()
}

// Owns reports whether a slot's id is of this machine.
func (Home) Owns(slotID string) bool {
	machine, _ := os.Hostname()
	return strings.HasPrefix(slotID, machine+":")
}

// Holds reports whether a worktree is one of yomp's.
func (h Home) Holds(worktree string) bool {
	return filepath.Dir(filepath.Dir(filepath.FromSlash(worktree))) == h.dir
}

// Annex is a Home of its own within this one, whose slots no runner counts or clears.
func (h Home) Annex(name string) Home { return Home{h.repo, filepath.Join(h.dir, name), h.dir} }

// Mark names the processes of one piece of work, among those of all machines.
func (h Home) Mark(name string) string {
	machine, _ := os.Hostname()
	return machine + ":" + filepath.Base(h.dir) + "/" + name
}

// presence is the lock of a Goal's runners, a request's worker or a conversation's speaker.
func (h Home) presence(name string, options ...flock.Option) *flock.Flock {
	return flock.New(filepath.Join(h.dir, "present", name+".lock"), options...)
}

// Occupy is Attend for one process at a time. It waits only as long as somebody's look could take.
func (h Home) Occupy(name string) (leave func(), got bool) {
	ctx, cancel := context.WithTimeout(context.Background(), 100*time.Millisecond)
	defer cancel()
	lock := h.presence(name)
	got, _ = lock.TryLockContext(ctx, 5*time.Millisecond)
	return func() { _ = lock.Unlock() }, got
}

// Attend shows that a runner works on a Goal, until it leaves or dies.
func (h Home) Attend(goalID string) (leave func(), err error) {
	lock := h.presence(goalID)
	return func() { _ = lock.Unlock() }, lock.RLock()
}

// Attended reports whether any runner on this machine works on a Goal.
func (h Home) Attended(goalID string) bool {
	looking.Lock()
	defer looking.Unlock()
	lock := h.presence(goalID, flock.SetFlag(os.O_RDONLY))
	free, err := lock.TryLock()
	_ = lock.Unlock()
	return !free && err == nil
}

// looking keeps one look from taking another for a runner.
var looking sync.Mutex
