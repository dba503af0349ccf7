package workspace

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"github.com/gofrs/flock"

	"yomp/internal/git"
	"yomp/internal/model"
)

// Slot is a worker's two worktrees. A file lock says that its worker lives.
type Slot struct {
	Number int
	Work   *Tree // the agent's
	Check  *Tree // only checks run here, and no agent writes it

	home  Home
	dir   string
	lock  *flock.Flock
	state state
}

type state struct {
	Tenant      *Tenant
	Work, Check furnishing
}

// Tenant is the Turn whose work may be in a slot and nowhere else.
type Tenant struct {
	GoalID, TodoID, TurnID string
	Start                  git.Commit    // what its worktree began with
	Tip                    git.Commit    // of the Goal's branch, at that time
	Returned               *model.Return // how its host ended, once it has
}

// Acquire takes the first free slot.
func (h Home) Acquire() (*Slot, error) {
	for number := 1; ; number++ {
		if slot, err := h.try(number); slot != nil || err != nil {
			return slot, err
		}
	}
}

// Vacant takes every existing slot that no live worker holds.
func (h Home) Vacant() ([]*Slot, error) {
	entries, err := os.ReadDir(h.dir)
	var slots []*Slot
	for _, entry := range entries {
		if number, bad := strconv.Atoi(entry.Name()); bad == nil && err == nil {
			var slot *Slot
			if slot, err = h.try(number); slot != nil {
				slots = append(slots, slot)
			}
		}
	}
	return slots, err
}

func (h Home) try(number int) (*Slot, error) {
	dir := filepath.Join(h.dir, strconv.Itoa(number))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	s := &Slot{Number: number, home: h, dir: dir, lock: flock.New(filepath.Join(dir, "lock"))}
	if locked, err := s.lock.TryLock(); !locked {
		return nil, err
	}
	text, err := os.ReadFile(s.statePath())
	if err == nil {
		err = json.Unmarshal(text, &s.state)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		s.Release()
		return nil, model.Errorf(model.Failed, "Cannot read %s: %v.", s.statePath(), err).Then("Copy any work that you want from %s, then delete that folder.", dir)
	}
	s.Work = &Tree{slot: s, main: h.repo, Dir: filepath.Join(dir, "work"), furnishing: &s.state.Work}
	s.Check = &Tree{slot: s, main: h.repo, Dir: filepath.Join(dir, "check"), furnishing: &s.state.Check, pristine: true}
	return s, nil
}

// ID names the slot among those of all machines.
func (s *Slot) ID() string {
	machine, _ := os.Hostname()
	return machine + ":" + s.dir
}

// Release frees the slot for another worker.
func (s *Slot) Release() { _ = s.lock.Unlock() }

// Tenant is the slot's Turn, or nil if all its work is safe in git.
func (s *Slot) Tenant() *Tenant { return s.state.Tenant }

// Let records the slot's Turn, or with nil that it has none.
func (s *Slot) Let(tenant *Tenant) error {
	s.state.Tenant = tenant
	return s.save()
}

// Clear removes the worktrees, unless they may hold work.
func (s *Slot) Clear() error {
	if s.state.Tenant != nil || !s.Work.present() && !s.Check.present() {
		return nil
	}
	// Until the end the state says that they are there, so a crash leaves the job to the next run.
	err := s.home.Rearranging(func() error {
		return errors.Join(s.home.repo.RemoveWorktree(s.Work.Dir), s.home.repo.RemoveWorktree(s.Check.Dir))
	})
	s.state = state{}
	return errors.Join(err, s.save())
}

func (s *Slot) statePath() string { return filepath.Join(s.dir, "state.json") }

func (s *Slot) save() error {
	file, err := os.Create(s.statePath() + ".new")
	if err != nil {
		return err
	}
	if err := errors.Join(json.NewEncoder(file).Encode(s.state), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), s.statePath())
}
