package attached

import (
	"context"
	"fmt"
	"sync"
	"time"

	"yomp/internal/config"
	"yomp/internal/git"
	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/op"
	"yomp/internal/project"
	"yomp/internal/store"
	"yomp/internal/verify"
)

// files are the caller's own, as they stand.
type files struct {
	call    *op.Call
	repo    git.Repo
	tree    string // empty outside git
	timeout model.Duration
	config  model.Config // the Goal's
}

// look snapshots the caller's files if anything depends on them.
func look(call *op.Call, terms kernel.Terms) (f files, err error) {
	f = files{call: call, timeout: terms.Goal.CheckTimeout, config: terms.Goal.Config}
	if guarded(terms) || terms.Todo.Check != "" {
		f.repo, f.tree, err = snapshot(call)
	}
	return f, err
}

// snapshot gives no tree outside git.
func snapshot(call *op.Call) (git.Repo, string, error) {
	repo, inGit := git.Locate(call.Dir)
	if !inGit {
		return repo, "", nil
	}
	stored, err := repo.Snapshot(project.Litter(), verify.Hidden(call.StateDir))
	return repo, stored.Tree, err
}

// escapes reports whether a command would run agents' code with more rights than they have: yomp
// runs it for a caller in another process, or for the owner though an agent wrote it.
func escapes(call *op.Call, author model.Source) bool {
	return call.Remote || author == model.ByAgent && call.By.IsOwner()
}

// check runs a command, and keeps the caller's lease alive meanwhile.
func (f files) check(by model.Actor, command string, author model.Source) (*model.CheckResult, error) {
	if command == "" {
		return nil, nil
	}
	check := verify.Check{Command: command, Dir: f.call.Dir, Tree: f.tree, Timeout: f.timeout}
	if escapes(f.call, author) {
		settings, err := config.Resolve(f.config, model.Config{})
		if err != nil {
			return nil, err
		}
		check.Box = verify.NewBounds(f.call.Dir, f.call.StoreDir, f.call.StateDir, settings.AllowWrite).Box(f.call.Dir)
	}
	ctx, stop := context.WithCancel(f.call.Context)
	var beside sync.WaitGroup
	defer func() { stop(); beside.Wait() }()
	if by.TurnID != "" {
		beside.Go(func() { keepAlive(ctx, f.call.DB, by) })
	}
	if f.call.Progress != nil {
		beside.Go(func() { narrate(ctx, f.call.Progress, command) })
	}
	return check.Run(ctx)
}

// narrate says that a check runs, at once and then every few seconds.
func narrate(ctx context.Context, say func(string), command string) {
	const every = 5 * model.Second
	for ran := model.Duration(0); ; ran += every {
		say(fmt.Sprintf("Checking, %s so far: %s", ran, model.Clip(command, 100)))
		select {
		case <-ctx.Done():
			return
		case <-time.After(every.Std()):
		}
	}
}

// keepAlive renews a lease whenever half of it has gone. If that fails, the
// settlement finds the lease expired, and says so.
func keepAlive(ctx context.Context, db *store.DB, by model.Actor) {
	for transact := db.Read; ; transact = db.Write {
		var left model.Duration
		err := transact(ctx, func(tx *store.Tx) error {
			b, err := kernel.Open(tx, by)
			if err == nil {
				left = b.Turn.ExpiresAt.Sub(tx.Now) - b.Turn.TTL/2
			}
			return err
		})
		if err != nil {
			return
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(left.Std()):
		}
	}
}

// prove runs a Todo's check and then, if that passes and the Todo is the last, the Goal's.
func (f files) prove(by model.Actor, terms kernel.Terms) (own, goal *model.CheckResult, err error) {
	own, err = f.check(by, terms.Todo.Check, terms.Todo.CheckBy)
	switch {
	case err != nil || own.Failed() || !terms.Last:
		return own, nil, err
	case terms.Goal.Check == terms.Todo.Check:
		return own, own, nil
	}
	goal, err = f.check(by, terms.Goal.Check, terms.Goal.CheckBy)
	return own, goal, err
}

// refuse records a failed check, and refuses with the end of its output.
func refuse(call *op.Call, todoID string, failure *model.CheckResult, next string) error {
	err := call.DB.Write(call.Context, func(tx *store.Tx) error {
		b, todo, err := kernel.OpenTodo(tx, call.By, todoID)
		if err == nil {
			b.RecordFailure(todo, failure)
		}
		return err
	})
	if err != nil {
		return err
	}
	return model.Errorf(model.CheckFailed, "The check %s.\n$ %s\n%s", failure.Ending(), failure.Command, failure.Output).Then("%s", next)
}

// retrying repeats a settlement whose terms moved while its checks ran, as when
// another agent finishes and leaves this Todo the last.
func retrying[Out any](call *op.Call, attempt func() (Out, error)) (out Out, err error) {
	for range 3 {
		if out, err = attempt(); !model.Is(err, model.Stale) || call.Expect != "" {
			break
		}
	}
	return out, err
}
