package runner

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"yomp/internal/brief"
	"yomp/internal/effect"
	"yomp/internal/git"
	"yomp/internal/host"
	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/store"
	"yomp/internal/workspace"
)

// launch is the Effect of starting a host and keeping what it leaves.
type launch struct {
	*turn
	tenant workspace.Tenant
	tree   brief.Worktree
	brief  string
	meters []model.Meter

	left    model.Return
	halted  error // why it was stopped from outside
	keepErr error
}

// overrun stops a host at a timeout, and overspend at a limit, which is no fault
// of the agent's. Either way its work is still judged.
type (
	overrun   string
	overspend string
)

func (o overrun) Error() string   { return string(o) }
func (o overspend) Error() string { return string(o) }

// launch runs the host on a commit. When it returns, the kernel has all that the launch left.
func (t *turn) launch(ctx context.Context, start, tip git.Commit, tree brief.Worktree) (err error) {
	if tree.Setup, err = t.prepare(ctx, t.slot.Work, start); err != nil {
		return err
	}
	if t.terms.Todo.Attempt.Failure != nil {
		if tree.Ignored, err = t.slot.Work.Ignored(); err != nil {
			return err
		}
	}
	tree.Tools = t.hostName != "command"
	l := &launch{turn: t, tree: tree, tenant: workspace.Tenant{GoalID: t.GoalID, TodoID: t.TodoID, TurnID: t.ID, Start: start, Tip: tip}}
	outcome, err := effect.Perform(ctx, t.DB, effect.Effect{Key: "launch-" + t.ID, GoalID: t.GoalID, Kind: effect.Launch, Subject: t.TodoID, Payload: t.ID}, l)
	if err = cmp.Or(err, l.keepErr); err == nil {
		err = t.slot.Let(nil)
	}
	if err == nil && outcome == effect.NotDone && l.halted == nil {
		return model.Errorf(model.Unavailable, "The host did not start: %s", l.left.Reason).Then("Make sure that it runs by itself in this terminal, then run yomp again.")
	}
	return cmp.Or(err, l.halted)
}

// Admit implements effect.Action. Set-up takes time, in which the Goal may have been stopped or gated.
func (l *launch) Admit(tx *store.Tx) error {
	return kernel.Attending(l.actor(), func(b *kernel.Board) error {
		if err := cmp.Or(b.Renew(), b.Admit()); err != nil {
			return err
		}
		l.brief, l.meters = brief.Write(tx, b, l.tree).Whole(), b.Meters()
		return nil
	})(tx)
}

// Act implements effect.Action.
func (l *launch) Act(ctx context.Context) error {
	l.left.Ending = model.NeverStarted
	if err := l.slot.Let(&l.tenant); err != nil {
		return err
	}
	log, err := l.home.NewLog(l.ID)
	if err != nil {
		return err
	}
	defer log.Close()

	running, stop := context.WithCancelCause(ctx)
	o := l.observe(running, stop)
	result := l.host.Run(running, l.describe(log), o.see)
	cause := context.Cause(running)
	o.end()
	l.left = l.classify(result, cause)
	if o.resetAt != 0 {
		l.left.ResetAt, l.left.Reason = max(l.left.ResetAt, o.resetAt), cmp.Or(l.left.Reason, string(errReserve))
	}

	// From here on, a crash does not cost another launch.
	l.tenant.Returned = &l.left
	if l.keepErr = l.slot.Let(&l.tenant); l.keepErr == nil {
		l.left, l.keepErr = l.keep(l.slot, l.tenant)
	}
	// A host that has run before may be in the middle of updating itself.
	if missing := l.left.Ending == model.NeverStarted && l.left.Void(); missing && l.started {
		l.left.Ending = model.Overloaded
	} else if !missing {
		l.started = true
	}
	return nil
}

var endings = map[host.Class]model.Ending{
	host.NotStarted: model.NeverStarted, host.NoLogin: model.NoLogin, host.UsageLimit: model.UsageLimit,
	host.Overloaded: model.Overloaded, host.ContextFull: model.ContextFull,
	host.Stopped: model.Limited, // by itself, at its share of a dollar limit
}

// classify says how a launch ended, from the host's typed failure and from why it was stopped, if it was.
func (l *launch) classify(result host.Result, cause error) model.Return {
	left := model.Return{Usage: result.Usage, Thread: result.Thread, LastWords: result.Message}
	failure := result.Failure
	_, overspent := errors.AsType[overspend](cause)
	_, overran := errors.AsType[overrun](cause)
	switch {
	case failure == nil:
	case errors.Is(cause, errReserve):
		left.Ending, left.Reason = model.UsageLimit, cause.Error()
	case overspent:
		left.Ending, left.Reason = model.Limited, cause.Error()
	case overran:
		left.Ending, left.Reason = model.Crashed, cause.Error()
	case errors.Is(cause, context.Canceled):
		left.Ending, left.Reason, l.halted = model.Halted, "Interrupted.", cause
	case cause != nil:
		left.Ending, left.Reason, l.halted = model.Halted, cause.Error(), cause
	default:
		left.Ending, left.Reason = cmp.Or(endings[failure.Class], model.Crashed), model.Clip(failure.Message, 400)
		if !failure.ResetAt.IsZero() {
			left.ResetAt = model.At(failure.ResetAt)
		}
	}
	return left
}

func (l *launch) describe(log *workspace.Log) host.Launch {
	own := []string{
		"YOMP_DIR=" + l.StoreDir, "YOMP_GOAL_ID=" + l.GoalID, "YOMP_AGENT_ID=" + l.AgentID,
		"YOMP_TURN_ID=" + l.ID, "YOMP_TODO_ID=" + l.TodoID, "YOMP_TODO_KIND=" + string(l.Kind),
	}
	names := []string{"YOMP_DATABASE_URL", "PGPASSWORD", "PGPASSFILE", "XDG_STATE_HOME"}
	for _, variable := range own {
		name, _, _ := strings.Cut(variable, "=")
		names = append(names, name)
	}
	launch := host.Launch{
		Dir: l.slot.Work.Dir, Brief: l.brief, Model: model.Known(l.settings.Model), ReadOnly: l.Kind != model.Work, Network: *l.settings.Network,
		Writable: l.bounds.Writable, Protected: l.bounds.Protected, Hidden: l.bounds.Hidden,
		Env: append(l.environ(), own...), Mark: l.slot.ID(), Log: log,
		Tools: host.Tools{Command: l.Self, Args: []string{"mcp"}, Env: names},
	}
	if attempt := l.terms.Todo.Attempt; attempt.Host == l.hostName && l.Kind == model.Work {
		launch.Thread = attempt.Thread
	}
	// A host that gives dollars only at its end must hold itself to its share of what is left.
	for _, meter := range l.meters {
		share := max((meter.Limit-meter.Used)/float64(max(l.terms.Goal.Todos.Running, int64(len(l.workers)))), 0.0001)
		if meter.Unit == model.UnitUSD {
			launch.MaxUSD = min(cmp.Or(launch.MaxUSD, share), share)
		}
	}
	return launch
}

// ReadBack implements effect.Witness. A command that changed files did start, whatever its exit status.
func (l *launch) ReadBack(context.Context) effect.Outcome {
	if l.left.Ending == model.NeverStarted && l.left.Void() {
		return effect.NotDone
	}
	return effect.Done
}

// Settle implements effect.Witness. Work that git could not take stays in the slot, for the next run.
func (l *launch) Settle(tx *store.Tx, _ effect.Outcome) error {
	return kernel.Attending(l.actor(), func(b *kernel.Board) error {
		if l.left.Commit == "" {
			b.RecordUsage(l.left.Usage)
		} else {
			b.Return(l.left)
		}
		return nil
	})(tx)
}
