package delegation

import (
	"cmp"
	"context"
	"errors"
	"os"
	"time"

	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/op"
	"yomp/internal/proc"
	"yomp/internal/rule"
	"yomp/internal/runner"
	"yomp/internal/store"
	"yomp/internal/verify"
	"yomp/internal/workspace"
)

const workerDied = "Its worker ended in the middle of the Turn, so what the agent did is unknown. delegation resume starts it again."

func home(env op.Env) workspace.Home {
	return workspace.FindAt(cmp.Or(env.Origin, env.Dir), env.StateDir)
}

// spawn starts a worker that belongs to no caller: it has a session of its own, and none of their marks.
func spawn(env op.Env, requestID string) {
	self, err := os.Executable()
	if err != nil || home(env).Attended(requestID) {
		return
	}
	cmd := proc.Shielded(self, "delegation", "work", requestID)
	cmd.Dir = cmp.Or(env.Origin, env.Dir) // a caller's own folder may be gone in a moment
	cmd.Env = append(proc.Without(verify.Environ(), proc.MarkVariable), "YOMP_DIR="+env.StoreDir, "YOMP_DATABASE_URL="+env.DatabaseURL)
	if cmd.Start() == nil { // or else the request stays queued, and says so
		go func() { _ = cmd.Wait() }()
	}
}

// orphaned reports whether a Request's worker has died while its model ran.
func orphaned(env op.Env, b *kernel.Board, r *model.Request) bool {
	return r.State == model.WorkRunning && !home(env).Attended(r.ID) && !elsewhere(env, b, r)
}

// elsewhere reports whether another machine holds a Request's Turn.
func elsewhere(env op.Env, b *kernel.Board, r *model.Request) bool {
	turn := b.Holder(r.ID)
	return turn != nil && !home(env).Owns(turn.Slot)
}

// Tend starts a worker on each Request that lacks one and could go on.
func Tend(ctx context.Context, env op.Env) error {
	var due []string
	err := env.DB.Read(ctx, func(tx *store.Tx) error {
		for _, r := range kernel.Requests.All(tx, `WHERE closed_at = 0 AND state IN ('queued', 'running', 'returned')`) {
			b, err := kernel.Attend(tx, model.Actor{GoalID: r.GoalID})
			if err != nil {
				return err
			}
			g, err := findBinding(tx, r.GoalID, r.BindingID)
			if orphaned(env, b, r) || err == nil && r.State == model.WorkQueued && len(g.obstacles(b, r.Sender)) == 0 ||
				err == nil && r.State == model.WorkReturned && len(g.standing(b, r.Sender)) == 0 {
				due = append(due, r.ID)
			}
		}
		return nil
	})
	for _, id := range due {
		spawn(env, id)
	}
	return err
}

// worker takes one Request as far as it can go. The Request's state is all that it remembers, so another can take over at any step.
type worker struct {
	runner.World
	ctx context.Context
	id  string
}

// Work is the life of a worker. It returns at once if the Request has one already.
func Work(ctx context.Context, world runner.World, requestID string) error {
	place, err := workspace.OpenAt(world.Dir, world.StateDir)
	if err != nil {
		return err
	}
	err = world.DB.Read(ctx, func(tx *store.Tx) error {
		_, r, _, err := kernel.OpenRequest(tx, model.Actor{}, requestID)
		requestID = model.Known(r).ID // the lock goes by the whole id
		return err
	})
	if err != nil {
		return err
	}
	leave, got := place.Occupy(requestID)
	defer leave()
	w := worker{world, ctx, requestID}
	for goOn := got; goOn && err == nil && ctx.Err() == nil; {
		goOn, err = w.step()
	}
	if err != nil && ctx.Err() == nil {
		// Nobody reads a worker's output.
		_ = w.change(func(_ *store.Tx, b *kernel.Board, r *model.Request) error { return fail(b, r, err.Error()) })
	}
	return err
}

// errClosed leaves a transaction on a Request that was dropped or answered meanwhile.
var errClosed = errors.New("the request is closed")

func (w worker) change(edit func(*store.Tx, *kernel.Board, *model.Request) error) error {
	err := w.DB.Write(context.Background(), func(tx *store.Tx) error {
		b, r, _, err := kernel.OpenRequest(tx, model.Actor{}, w.id)
		if err == nil && r.ClosedAt != 0 {
			err = errClosed
		}
		if err != nil {
			return err
		}
		return edit(tx, b, r)
	})
	if errors.Is(err, errClosed) {
		return nil
	}
	return err
}

func fail(b *kernel.Board, r *model.Request, reason string) error {
	r.State, r.Work.Reason = model.WorkFailed, reason
	b.Track(r, "failed")
	return nil
}

// job is what a step needs to know.
type job struct {
	*model.Request
	goal    *model.Goal
	binding *Binding
	check   string
}

func (w worker) step() (goOn bool, err error) {
	var j job
	var held, waits string
	err = w.DB.Read(w.ctx, func(tx *store.Tx) error {
		b, r, _, err := kernel.OpenRequest(tx, model.Actor{}, w.id)
		if j.Request = r; err != nil || r.BindingID == "" || elsewhere(w.Env, b, r) {
			j.Request = &model.Request{}
			return err
		}
		if j.binding, err = findBinding(tx, r.GoalID, r.BindingID); err != nil {
			return err
		}
		j.goal = b.Goal
		j.check, _ = j.binding.check(b)
		held, waits = j.hindrance(b)
		return nil
	})
	switch {
	case err != nil:
		return false, err
	case j.State == model.WorkRunning:
		return false, w.change(func(tx *store.Tx, b *kernel.Board, r *model.Request) error { return bury(w.Env, tx, b, r) })
	case j.State != model.WorkQueued && j.State != model.WorkReturned:
		return false, nil
	case held != "" || waits != "":
		if reason := cmp.Or(held, waits); reason != j.Work.Reason {
			err = w.change(func(_ *store.Tx, b *kernel.Board, r *model.Request) error {
				r.Work.Reason = reason
				b.Track(r, "waiting")
				return nil
			})
		}
		if held == "" {
			time.Sleep(500 * time.Millisecond)
		}
		return held == "", err
	case j.State == model.WorkReturned:
		return true, w.judge(j)
	}
	return true, w.launch(j)
}

// hindrance says why a job cannot go on: held until somebody resumes it or serve does, or waiting for what will pass.
func (j job) hindrance(b *kernel.Board) (held, waits string) {
	if err := j.binding.standing(b, j.Sender).Err(); err != nil {
		return err.Error(), ""
	}
	if err := cmp.Or(b.Barred(j.AgentID), b.Unready(b.Todo(j.ID))); err != nil {
		return "", err.Error()
	}
	meter, reached := rule.Reached(b.Meters())
	switch {
	case j.State == model.WorkReturned:
	case reached && !meter.Daily:
		held = rule.LimitReason(b.Goal, meter)
	case reached:
		waits = rule.LimitReason(b.Goal, meter)
	case b.Goal.Hosts[j.binding.Worker.Host].Until > b.Now():
		waits = "Its host rests until " + b.Goal.Hosts[j.binding.Worker.Host].Until.String() + "."
	case b.Busy(j.AgentID):
		waits = "Agent " + j.AgentID + " holds another Turn."
	}
	return held, waits
}

// bury ends what a dead worker left running. Its launch is never repeated unasked.
func bury(env op.Env, tx *store.Tx, b *kernel.Board, r *model.Request) error {
	proc.EndMarked(home(env).Mark(r.ID))
	r.State, r.Work.Reason = model.WorkInterrupted, workerDied
	b.Track(r, "interrupted")
	return runner.Abandon(tx, b, r.ID)
}

func (w worker) launch(j job) error {
	if j.Work.WasRed == nil {
		before, err := w.runCheck(j)
		if err != nil {
			return err
		}
		j.Work.WasRed, j.Work.Check, j.Work.Pins, j.Work.Stamp = new(before.Failed()), before, j.pins(), stamp(j.binding.Worker)
	}
	err := runner.Errand{
		Goal: j.goal, AgentID: j.AgentID, TodoID: j.ID, Dir: j.binding.Worker.Workspace, Config: j.binding.config(),
		Admit: func(tx *store.Tx, b *kernel.Board) error {
			r := b.Request(j.ID)
			g, err := findBinding(tx, r.GoalID, r.BindingID)
			if err != nil || r.State != model.WorkQueued || g.allows(r.Sender) != nil {
				return model.Errorf(model.Blocked, "The request or its binding has changed.")
			}
			r.State, r.Work = model.WorkRunning, model.Delegated{Workspace: j.binding.Worker.Workspace, WasRed: j.Work.WasRed, Check: j.Work.Check, Pins: j.Work.Pins, Stamp: j.Work.Stamp, Wanted: j.binding.Worker.Outputs}
			b.Track(r, "running")
			return nil
		},
		Return: returned,
	}.Run(w.ctx, w.World)
	// Whatever refused the Turn is for the next step to name.
	if err != nil && model.AsError(err).Code.Refusal() {
		time.Sleep(100 * time.Millisecond)
		return nil
	}
	return err
}

// returned takes what a launch left, in the transaction that ends its Turn.
func returned(b *kernel.Board, left model.Return) {
	r := b.Request(b.Turn.TodoID)
	asked := b.Waits(b.Todo(r.ID))
	state, outcome := model.WorkReturned, model.Submitted
	switch reported := b.Turn.Report.Outcome; {
	case left.Ending == model.Halted, left.Ending == model.Limited:
		state, outcome = model.WorkQueued, model.Interrupted
	case left.Ending == model.NeverStarted && left.Void():
		state, outcome = model.WorkFailed, model.Cancelled
	case left.Ending != "":
		state, outcome = model.WorkFailed, model.Refused
	case asked: // it goes on once it has the answer
		state, outcome = model.WorkQueued, model.Stuck
	case reported == model.Progress || reported == model.Stuck:
		state, outcome, left.Reason = model.WorkFailed, reported, "The agent reported "+string(reported)+"."
	}
	report := b.EndErrand(left, outcome)
	if r.ClosedAt == 0 {
		r.State, r.Work.Reason, r.Work.Words = state, left.Reason, cmp.Or(report.Note, left.LastWords)
		b.Track(r, string(state))
	}
}
