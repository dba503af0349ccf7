// Package runner drives hosts Turn after Turn. It prepares a worktree, launches
// the agent, commits what it left, checks that commit and lands what is accepted.
package runner

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"yomp/internal/config"
	"yomp/internal/git"
	"yomp/internal/host"
	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/op"
	"yomp/internal/verify"
	"yomp/internal/workspace"
)

// Order says which Goal to run, and how.
type Order struct {
	Objective *string `json:"objective" arg:"OBJECTIVE" help:"what should be true at the end"`
	kernel.Settings
	model.Config
}

// Input is what `run` takes.
type Input struct {
	Order
	NoWait bool `json:"no_wait" help:"exit with status 3 instead of waiting"`
}

// Display shows a run to the person. Its methods may be called at the same time.
type Display interface {
	// Line says something that stays.
	Line(text string)
	// Live says what a worker has been doing since a time. Empty text says that it has stopped.
	Live(worker int, text string, since time.Time)
}

// World is what a runner works in.
type World struct {
	op.Env
	Cwd     string // the user's working folder
	Self    string // yomp's program, which agents call
	Display Display
	// Served says that nobody gave flags, so the run makes way for a new one when its settings change.
	Served bool
	// Host overrides the choice of host, for the demo.
	Host host.Host
	// Tend, if set, starts the workers that agents have asked for.
	Tend func()
	Chores
}

// Oblige does for a running host what its own tools cannot, since a host may keep its login from them.
func (w World) Oblige() {
	if w.Tend != nil {
		w.Tend()
	}
}

// Result is how a run ended.
type Result struct {
	kernel.Status
	Merge string `json:"merge,omitempty"` // the command that takes the landed work
}

// runner is one run: what its workers share.
type runner struct {
	World
	goalID    string
	repo      git.Repo
	folder    string // where the user stands, from the repository's root
	branch    string // the Goal's ref
	home      workspace.Home
	settings  config.Resolved
	bounds    verify.Bounds
	noWait    bool
	wasDone   bool // the Goal, at the start, so its monitors and schedules are what the run is for
	scheduled atomic.Bool
	workers   []*worker

	mu      sync.Mutex
	checked map[string]*model.CheckResult // by tree and command
	begun   int64                         // Turns, for numbering them
}

// worker does one Turn at a time, as one Agent, in one slot.
type worker struct {
	*runner
	number   int
	agentID  string
	slot     *workspace.Slot
	hostName string
	host     host.Host
	started  bool // its host has run before
}

// halt ends a run short of done, for a reason that is no failure of yomp's.
type halt string

func (h halt) Error() string { return string(h) }

// Run works on a Goal until it is done or cannot go on. Cancelling ctx stops the
// agents and keeps their work.
func Run(ctx context.Context, world World, by model.Actor, in Input) (result Result, err error) {
	r := &runner{World: world, noWait: in.NoWait, checked: map[string]*model.CheckResult{}}
	defer func() { r.leave(result.Goal != nil && result.Goal.Status != model.GoalDone) }()
	ready, err := r.start(ctx, by, in)
	if err != nil {
		if ctx.Err() != nil {
			err = model.Errorf(model.Blocked, "Interrupted before any launch.").Then("Run the same command again.")
		}
		return Result{}, err
	}
	nudge, finish := r.startChores(ctx)
	if ready {
		err = r.dispatch(ctx, nudge)
	}
	if err != nil && ctx.Err() == nil {
		// The store may be what failed, and the person gets the error either way.
		_ = r.write(r.owner(), func(b *kernel.Board) error {
			b.Halted(err)
			return nil
		})
	}
	finish()

	reason, halted := errors.AsType[halt](err)
	if ctx.Err() != nil && (err == nil || errors.Is(err, ctx.Err())) {
		reason, halted = "Interrupted. The work is kept.", true
	}
	if err != nil && !halted {
		return Result{}, err
	}
	return r.result(string(reason))
}

func (r *runner) result(reason string) (result Result, err error) {
	err = r.read(r.owner(), func(b *kernel.Board) error {
		result.Status = b.Status()
		return nil
	})
	if err != nil {
		return result, err
	}
	if reason != "" && result.Goal.Status != model.GoalDone {
		result.Reason = fmt.Sprintf("%s Continue with %s.", reason, result.Goal.Command("run"))
	}
	// The summary stands without it, so a branch that is gone is no error.
	if ahead, _ := r.repo.Ahead(r.branch, "HEAD"); ahead > 0 {
		result.Merge = "git merge " + result.Goal.Branch
	}
	return result, nil
}

// leave frees the slots. Worktrees stay, with what set-up installed, only for a run that will go on.
func (r *runner) leave(goesOn bool) {
	for _, w := range r.workers {
		if w.slot != nil {
			w.slot.Release()
		}
	}
	if goesOn || !r.home.Opened() {
		return
	}
	slots, err := r.home.Vacant()
	for _, slot := range slots {
		err = errors.Join(err, slot.Clear())
		slot.Release()
	}
	if err != nil {
		r.Display.Line("Could not remove a worktree: " + err.Error())
	}
}

// owner reads the Goal as a whole.
func (r *runner) owner() model.Actor { return model.Actor{GoalID: r.goalID} }

func (w *worker) actor() model.Actor { return model.Actor{GoalID: w.goalID, AgentID: w.agentID} }

// The store is used to the end of an interrupted run, so these take no context.

func (r *runner) read(by model.Actor, fn func(*kernel.Board) error) error {
	return r.DB.Read(context.Background(), kernel.Attending(by, fn))
}

func (r *runner) write(by model.Actor, fn func(*kernel.Board) error) error {
	return r.DB.Write(context.Background(), kernel.Attending(by, fn))
}
