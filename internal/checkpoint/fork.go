package checkpoint

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"

	"yomp/internal/explore"
	"yomp/internal/git"
	"yomp/internal/kernel"
	"yomp/internal/measure"
	"yomp/internal/model"
	"yomp/internal/op"
	"yomp/internal/store"
)

type forkInput struct {
	Ref
	Model *string `json:"model" help:"another model for the host to use"`
	Todo  *string `json:"todo" help:"title of a further Todo, which goes on in the thread of the last finished one"`
	kernel.Settings
}

// Forked is the result of `checkpoint fork`.
type Forked struct {
	Goal    *model.Goal   `json:"goal"`
	From    string        `json:"forked_from"`
	SHA256  string        `json:"sha256"`
	Commit  string        `json:"commit,omitempty"` // at which its branch starts
	Model   *string       `json:"model"`
	Todos   model.Counts  `json:"todos"`
	Gates   []*model.Gate `json:"gates"` // open
	Threads []Thread      `json:"threads"`
	Notes   []string      `json:"notes,omitempty"`
}

// forking is a fork under way.
type forking struct {
	*checkpoint
	out     Forked
	call    *op.Call
	plan    *kernel.Plan
	records []*explore.Record
	ids     map[string]string // new by old
	undo    []func()
}

func fork(call *op.Call, in forkInput) (out Forked, err error) {
	c, err := open(call.Env, in.Ref)
	if err != nil {
		return out, err
	}
	defer c.folder.Close()
	f := &forking{checkpoint: c, call: call}
	if err := f.load(in); err != nil {
		return out, err
	}
	by := call.By
	err = call.DB.Read(call.Context, func(tx *store.Tx) (err error) {
		by.GoalID, err = kernel.NameFork(tx, by.GoalID, c.GoalID)
		return err
	})
	if err != nil {
		return out, err
	}
	// The Goal comes last, so a crash never leaves one without its branch or its threads.
	defer func() {
		for _, undo := range f.undo {
			if err != nil || call.Replayed() {
				undo()
			}
		}
	}()
	if err = f.furnish(by.GoalID); err != nil {
		return out, err
	}
	return op.Commit(call, func(tx *store.Tx) (Forked, error) {
		b, err := kernel.Fork(tx, by, f.plan, in.Settings, fmt.Sprintf("from %s, checkpoint %s", c.GoalID, c.digest))
		if err != nil {
			return Forked{}, err
		}
		explore.Adopt(tx, b, f.records)
		measure.Inherit(tx, b)
		tx.Changes[0].Basis += c.digest // a preview is of this very checkpoint
		out := f.out
		out.Goal, out.Todos, out.Gates = b.Goal, b.Goal.Todos, b.Status().Gates
		return out, nil
	})
}

// load reads the plan, and makes it the fork's own.
func (f *forking) load(in forkInput) error {
	planText, err := f.read(planName)
	if err != nil {
		return err
	}
	recordsText, err := f.read(exploreName)
	if err != nil {
		return err
	}
	if f.plan, err = decodePlan(planText); err == nil {
		err = json.Unmarshal(recordsText, &f.records)
	}
	if err != nil {
		return model.Errorf(model.Invalid, "The checkpoint's Goal cannot be read: %v.", err).Then("Fork it with the version of yomp that captured it, or a later one.")
	}
	f.ids = f.plan.Rename()
	var further *model.Todo
	if in.Todo != nil {
		if further, err = f.plan.Add(*in.Todo); err != nil {
			return err
		}
	}
	settings := &f.plan.Goal.Config
	if settings.Model = cmp.Or(in.Model, settings.Model); settings.Host == nil && f.Threads != nil {
		settings.Host = []string{f.Threads[0].Host} // only that one can resume the thread
	}
	f.out = Forked{From: f.GoalID, SHA256: f.digest, Model: settings.Model, Threads: f.assignThreads(f.plan, f.ids, further)}
	return nil
}

// furnish makes the branch, the refs of kept work and the copies of the threads. A dry run only looks.
func (f *forking) furnish(goalID string) error {
	if f.Commit != "" {
		if err := f.branch(goalID); err != nil {
			return err
		}
	} else {
		f.out.Notes = append(f.out.Notes, "The checkpoint has no commit, so there is no branch yet, and any declared files stay in its folder.")
	}
	if f.call.DryRun {
		return nil
	}
	paths, err := f.placeThreads(f.out.Threads)
	for _, path := range paths {
		f.undo = append(f.undo, func() { _ = os.Remove(path) })
	}
	return cmp.Or(err, f.call.Context.Err())
}

func (f *forking) branch(goalID string) error {
	repo, inGit := git.Locate(f.call.Dir)
	if !inGit {
		return model.Errorf(model.Unavailable, "%s is not in a git repository, and a fork starts from the checkpoint's commit.", f.call.Dir).Then("Go to a clone of the project.")
	}
	branch := "refs/heads/yomp/" + goalID
	if taken, err := repo.Resolve(branch); err != nil || taken.ID != "" {
		return cmp.Or[error](err, model.Errorf(model.Conflict, "The branch yomp/%s exists already.", goalID).Then("Rename or delete that branch, or choose another --goal-id."))
	}
	if f.call.DryRun {
		return nil
	}
	start, err := f.restoreCommits(repo)
	if err != nil {
		return err
	}
	refs := map[string]string{branch: start.ID}
	for todoID, commit := range f.Work {
		if id := f.ids[todoID]; id != "" {
			refs[model.WorkRef(goalID, id)] = commit
		}
	}
	for _, commit := range f.Attempts {
		refs[model.WorkRef(goalID, "measured-"+commit)] = commit
	}
	if err := repo.CreateRefs(refs); err != nil {
		return err
	}
	f.undo = append(f.undo, func() { _ = repo.DeleteRefs(refs) })
	if f.out.Commit = start.ID; start.ID != f.Commit {
		f.out.Notes = append(f.out.Notes, fmt.Sprintf("The declared files are on the branch, in commit %.12s, so that agents have them. A merge brings them along.", start.ID))
	}
	return nil
}
