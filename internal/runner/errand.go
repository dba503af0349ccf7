package runner

import (
	"cmp"
	"context"
	"time"

	"yomp/internal/brief"
	"yomp/internal/config"
	"yomp/internal/effect"
	"yomp/internal/git"
	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/op"
	"yomp/internal/store"
	"yomp/internal/verify"
	"yomp/internal/workspace"
)

// Errand is one Turn on one Todo, in a folder that the owner named. It has a managed
// Turn's lease, limits and timeouts, and nothing of it is committed.
type Errand struct {
	Goal            *model.Goal
	AgentID, TodoID string
	Dir             string
	Config          model.Config // laid over the Goal's

	// Admit commits with the launch, and Return with its end.
	Admit  func(*store.Tx, *kernel.Board) error
	Return func(*kernel.Board, model.Return)
}

// lone is a worker outside any run, on the first host of its settings that is ready.
func lone(ctx context.Context, world World, goal, flags model.Config) (w *worker, h probed, err error) {
	world.Display = silent{}
	r := &runner{World: world}
	r.repo, _ = git.Locate(world.Dir)
	if r.settings, err = config.Resolve(remember(goal, flags), model.Config{}); err != nil {
		return nil, h, err
	}
	r.settings.Host = r.settings.Host[:min(len(r.settings.Host), 1)]
	r.home, r.bounds = workspace.Find(r.repo, r.StateDir), verify.NewBounds(r.Dir, r.StoreDir, r.StateDir, r.settings.AllowWrite)
	hosts, err := r.probeHosts(ctx)
	if err != nil {
		return nil, h, err
	}
	w = &worker{runner: r, number: 1, hostName: hosts[0].name, host: r.hostNamed(hosts[0].name)}
	r.workers = []*worker{w}
	return w, hosts[0], nil
}

func fit(ctx context.Context, world World, goal *model.Goal, flags model.Config) (*worker, probed, error) {
	w, h, err := lone(ctx, world, goal.Config, flags)
	if err == nil {
		err = measurable(h, goal.Limits, w.settings).Err()
	}
	return w, h, err
}

// Fit says who a host would bill for an Errand on a Goal, or why it cannot run one. It asks no model anything.
func Fit(ctx context.Context, env op.Env, goal *model.Goal, flags model.Config) (billing string, err error) {
	_, h, err := fit(ctx, World{Env: env}, goal, flags)
	return h.Billing, err
}

// Run returns once the Turn has ended. A refusal means that nothing was launched.
func (e Errand) Run(ctx context.Context, world World) error {
	w, _, err := fit(ctx, world, e.Goal, e.Config)
	if err != nil {
		return err
	}
	w.goalID, w.agentID, w.bounds.Protected = e.Goal.ID, e.AgentID, w.bounds.Box(e.Dir).Protected
	t := &turn{worker: w}
	err = w.write(w.actor(), func(b *kernel.Board) error {
		_, err := b.Next(kernel.Claim{TodoID: e.TodoID, Host: w.hostName, Slot: w.home.Mark(e.TodoID)})
		if err == nil {
			t.Turn, t.terms = b.Turn, b.Terms(b.Todo(e.TodoID))
		}
		return err
	})
	if err != nil {
		return err
	}
	watched, unwatch := t.watch(ctx)
	l := errand{&launch{turn: t, dir: e.Dir, tree: brief.Worktree{Tools: w.hostName != "command"}}, e}
	_, err = effect.Perform(watched, t.DB, l.record(), l)
	unwatch()
	return cmp.Or(err, t.write(t.actor(), func(b *kernel.Board) error {
		if b.GiveUp("It could not be launched."); mayNotReport(w.hostName) {
			b.StopIfUnmetered()
		}
		return nil
	}))
}

// errand is the Effect of an Errand's launch.
type errand struct {
	*launch
	spec Errand
}

// Admit implements effect.Action.
func (e errand) Admit(tx *store.Tx) error {
	return kernel.Attending(e.actor(), func(b *kernel.Board) error { return cmp.Or(e.spec.Admit(tx, b), e.admit(tx, b)) })(tx)
}

// Act implements effect.Action.
func (e errand) Act(ctx context.Context) error { return e.converse(ctx) }

// Settle implements effect.Witness.
func (e errand) Settle(tx *store.Tx, _ effect.Outcome) error {
	return kernel.Attending(e.actor(), func(b *kernel.Board) error {
		e.spec.Return(b, e.left)
		return nil
	})(tx)
}

// Abandon ends the Turn of an Errand whose process has died, and settles its launch as one that happened.
func Abandon(tx *store.Tx, b *kernel.Board, todoID string) error {
	if b.Turn = b.Holder(todoID); b.Turn != nil {
		b.EndErrand(model.Return{Ending: model.Orphaned, Reason: "Its worker ended."}, model.Interrupted)
	}
	for _, e := range effect.Unsettled(tx, b.Goal.ID, todoID) {
		if err := effect.Settle(tx, e, lostLaunch{}, effect.Done); err != nil {
			return err
		}
	}
	return nil
}

// silent is the Display of work that nobody watches.
type silent struct{}

func (silent) Line(string)                 {}
func (silent) Live(int, string, time.Time) {}
