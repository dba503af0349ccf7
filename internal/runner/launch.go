package runner

import (
	"cmp"
	"context"
	"errors"
	"slices"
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
	dir    string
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
	l := &launch{turn: t, dir: t.slot.Work.Dir, tree: tree, tenant: workspace.Tenant{GoalID: t.GoalID, TodoID: t.TodoID, TurnID: t.ID, Start: start, Tip: tip}}
	outcome, err := effect.Perform(ctx, t.DB, l.record(), l)
	if err = cmp.Or(err, l.keepErr); err == nil {
		err = t.slot.Let(nil)
	}
	if err == nil && outcome == effect.NotDone && l.halted == nil {
		return model.Errorf(model.Unavailable, "The host did not start: %s", l.left.Reason).Then("Make sure that it runs by itself in this terminal, then run yomp again.")
	}
	return cmp.Or(err, l.halted)
}

func (l *launch) record() effect.Effect {
	return effect.Effect{Key: "launch-" + l.ID, GoalID: l.GoalID, Kind: effect.Launch, Subject: l.TodoID, Payload: l.ID}
}

// Admit implements effect.Action. Set-up takes time, in which the Goal may have been stopped or gated.
func (l *launch) Admit(tx *store.Tx) error {
	return kernel.Attending(l.actor(), func(b *kernel.Board) error { return l.admit(tx, b) })(tx)
}

func (l *launch) admit(tx *store.Tx, b *kernel.Board) error {
	if err := cmp.Or(b.Renew(), b.Admit(), unhalted(b)); err != nil {
		return err
	}
	l.brief, l.meters, l.left.Ending = brief.Write(tx, b, l.tree).Whole(), b.Meters(), model.NeverStarted
	return nil
}

// converse runs the host to its end.
func (l *launch) converse(ctx context.Context) error {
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
	o.records.end(l.left.Ending)
	if o.resetAt != 0 {
		l.left.ResetAt, l.left.Reason = max(l.left.ResetAt, o.resetAt), cmp.Or(l.left.Reason, string(errReserve))
	}
	return nil
}

// Act implements effect.Action.
func (l *launch) Act(ctx context.Context) error {
	if err := l.slot.Let(&l.tenant); err != nil {
		return err
	}
	if err := l.converse(ctx); err != nil {
		return err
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
		left.Ending, left.Reason = Ending(failure), model.Clip(failure.Message, 400)
		if !failure.ResetAt.IsZero() {
			left.ResetAt = model.At(failure.ResetAt)
		}
	}
	return left
}

// equip gives a launch the worker's settings, bounds and environment, and yomp's tools. own say who calls those.
func (w *worker) equip(launch host.Launch, own []string) host.Launch {
	launch.Model, launch.Network = model.Known(w.settings.Model), *w.settings.Network
	launch.Writable, launch.Protected, launch.Hidden = w.bounds.Writable, w.bounds.Protected, w.bounds.Hidden
	launch.Env = slices.Concat(w.environ(), own, []string{"YOMP_DIR=" + w.StoreDir, "YOMP_ORIGIN=" + cmp.Or(w.Origin, w.Dir)})
	launch.Tools = host.Tools{Command: w.Self, Args: []string{"mcp"}}
	for _, variable := range launch.Env {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "YOMP_") || slices.Contains([]string{"PGPASSWORD", "PGPASSFILE", "XDG_STATE_HOME", "XDG_CONFIG_HOME"}, name) {
			launch.Tools.Env = append(launch.Tools.Env, name)
		}
	}
	return launch
}

func (l *launch) describe(log *workspace.Log) host.Launch {
	writes := l.Kind == model.Work || l.Kind == model.KindRequest
	launch := l.equip(host.Launch{Dir: l.dir, Brief: l.brief, ReadOnly: !writes, Mark: l.Slot, Log: log}, []string{
		"YOMP_GOAL_ID=" + l.GoalID, "YOMP_AGENT_ID=" + l.AgentID, "YOMP_TURN_ID=" + l.ID, "YOMP_TODO_ID=" + l.TodoID, "YOMP_TODO_KIND=" + string(l.Kind),
	})
	if attempt := l.terms.Todo.Attempt; attempt.Host == l.hostName && writes {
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
