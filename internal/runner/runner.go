// Package runner drives a host Turn after Turn. It prepares a worktree, launches
// the agent, commits what it left, checks that commit and lands what is accepted.
package runner

import (
	"context"
	"errors"
	"fmt"
	"time"

	"yomp/internal/git"
	"yomp/internal/host"
	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/rule"
	"yomp/internal/store"
	"yomp/internal/workspace"
)

// poll is how often a runner looks for a new event, which costs one indexed read.
const poll = 500 * time.Millisecond

// Input is what `run` takes.
type Input struct {
	Objective *string `json:"objective" arg:"OBJECTIVE" help:"what should be true at the end"`
	kernel.Settings
	Host           string          `json:"host" enum:"codex,claude,command" help:"codex, claude or command (default: the first one that is ready)"`
	AgentCommand   string          `json:"agent_cmd" help:"shell command to run as the agent, with the brief on standard input"`
	Model          *string         `json:"model" help:"model for the host to use (default: the host's own choice)"`
	Setup          *string         `json:"setup" help:"shell command that prepares a worktree; \"\" for none (default: from the lockfile)"`
	Network        *bool           `json:"network" help:"open the network where the host's sandbox closes it"`
	TurnTimeout    *model.Duration `json:"turn_timeout" help:"longest Turn (default 60m)"`
	SilenceTimeout *model.Duration `json:"silence_timeout" help:"longest time with no sign of life from the host (default 15m)"`
	NoWait         bool            `json:"no_wait" help:"exit with status 3 instead of waiting"`
}

// Display shows a run to the person.
type Display interface {
	// Line says something that stays.
	Line(text string)
	// Live says what is going on since a time, until the next call of either method.
	Live(text string, since time.Time)
}

// World is what a runner works in.
type World struct {
	DB       *store.DB
	StoreDir string
	StateDir string // for worktrees and logs
	Dir      string // the user's working folder
	Self     string // yomp's program, which agents call
	Display  Display
	// Host overrides the choice of host, for the demo.
	Host host.Host
}

// Result is how a run ended.
type Result struct {
	kernel.Status
	Merge string `json:"merge,omitempty"` // the command that takes the landed work
}

type runner struct {
	World
	by     model.Actor // the runner's Agent in its Goal
	repo   git.Repo
	folder string // where the user stands, from the repository's root
	branch string // the Goal's ref
	home   workspace.Home
	slot   *workspace.Slot

	settings model.Runner
	host     host.Host
	writable []string
	checked  map[string]*model.CheckResult // by tree and command
}

// halt ends a run short of done, for a reason that is no failure of yomp's.
type halt string

func (h halt) Error() string { return string(h) }

// Run works on a Goal until it is done or cannot go on. Cancelling ctx stops the
// agent and keeps its work.
func Run(ctx context.Context, world World, by model.Actor, in Input) (result Result, err error) {
	r := &runner{World: world, checked: map[string]*model.CheckResult{}}
	defer func() { r.leave(result.Goal != nil && result.Goal.Status != model.GoalDone) }()
	ready, err := r.start(ctx, by, in)
	if err != nil {
		if ctx.Err() != nil {
			err = model.Errorf(model.Blocked, "Interrupted before any launch.").Then("Run the same command again.")
		}
		return Result{}, err
	}
	if ready {
		err = r.loop(ctx, in.NoWait)
	}
	reason, halted := errors.AsType[halt](err)
	if ctx.Err() != nil && (err == nil || errors.Is(err, ctx.Err())) {
		reason, halted = "Interrupted. The work is kept.", true
	}
	if err != nil && !halted {
		return Result{}, err
	}
	return r.result(string(reason))
}

func (r *runner) loop(ctx context.Context, noWait bool) error {
	for said := ""; ctx.Err() == nil; {
		if err := r.recoverOthers(); err != nil {
			return err
		}
		var decision rule.Decision
		var t *turn
		var seq int64
		err := r.write(r.by, func(b *kernel.Board) (err error) {
			if b.Turn != nil {
				return halt(fmt.Sprintf("Agent %s already holds Turn %s. Give this run another --agent-id.", r.by.AgentID, b.Turn.ID))
			}
			if decision, err = b.Next(kernel.Claim{Host: r.settings.Host, Slot: r.slot.ID()}); decision.ShouldRun() && err == nil {
				t = r.newTurn(b)
			}
			seq = b.Goal.Seq
			return err
		})
		switch {
		case err != nil:
		case t != nil:
			said, err = "", t.run(ctx)
		case decision.Action == rule.Stop || noWait:
			return nil
		default:
			if decision.Reason != said {
				said, err = decision.Reason, r.announceWait(decision)
			}
			err = errors.Join(err, r.sleep(ctx, seq, decision.WakeAt))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// sleep returns at the Goal's next event, or at wakeAt. It asks the store for the
// time, since a timer stands still while a laptop sleeps.
func (r *runner) sleep(ctx context.Context, seq int64, wakeAt model.Time) error {
	for tick, awake := 1, false; !awake; tick++ {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(poll):
		}
		err := r.DB.Read(ctx, func(tx *store.Tx) error {
			awake = kernel.LastEvent(tx, r.by.GoalID) != seq || wakeAt != 0 && tx.Now >= wakeAt
			return nil
		})
		// A runner that dies leaves no event.
		if err == nil && tick%20 == 0 {
			err = r.recoverOthers()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *runner) result(reason string) (result Result, err error) {
	err = r.read(model.Actor{GoalID: r.by.GoalID}, func(b *kernel.Board) error {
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
	if ahead, _ := r.repo.Ahead("refs/heads/"+result.Goal.Branch, "HEAD"); ahead > 0 {
		result.Merge = "git merge " + result.Goal.Branch
	}
	return result, nil
}

// leave frees the slot. Worktrees stay, with what set-up installed, only for a run that will go on.
func (r *runner) leave(goesOn bool) {
	if r.slot == nil {
		return
	}
	r.slot.Release()
	if goesOn {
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

// The store is used to the end of an interrupted run, so these take no context.

func (r *runner) read(by model.Actor, fn func(*kernel.Board) error) error {
	return r.DB.Read(context.Background(), attending(by, fn))
}

func (r *runner) write(by model.Actor, fn func(*kernel.Board) error) error {
	return r.DB.Write(context.Background(), attending(by, fn))
}

func attending(by model.Actor, fn func(*kernel.Board) error) func(*store.Tx) error {
	return func(tx *store.Tx) error {
		b, err := kernel.Attend(tx, by)
		if err != nil {
			return err
		}
		return fn(b)
	}
}
