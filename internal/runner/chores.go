package runner

import (
	"context"

	"yomp/internal/chore"
	"yomp/internal/config"
	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/notice"
)

// Chores are what a run does for its Goal besides Turns and notices. The demo has none.
type Chores struct {
	Schedules func(ctx context.Context, goalID string) (chore.Round, error)
	Lark      func(ctx context.Context) (chore.Round, error)
}

// startChores leaves to serve what it does for every Goal anyway. They finish in order, since a late report makes a notice.
func (r *runner) startChores(ctx context.Context) (nudge, finish func()) {
	var loops []chore.Loop
	if r.Schedules != nil && !r.Served {
		loops = append(loops,
			chore.Start(chore.Until(ctx, func() (chore.Round, error) { return r.tendSchedules(ctx) }), r.Display.Line),
			chore.Start(chore.Until(ctx, func() (chore.Round, error) { return r.Lark(ctx) }), r.Display.Line))
	}
	loops = append(loops, chore.Start(func() (chore.Round, error) { return r.notify(ctx) }, r.Display.Line))
	each := func(do func(chore.Loop)) func() {
		return func() {
			for _, loop := range loops {
				do(loop)
			}
		}
	}
	return each(chore.Loop.Nudge), each(chore.Loop.Finish)
}

// fireSchedules comes before the run's first decision, which it may change.
func (r *runner) fireSchedules(ctx context.Context) error {
	if r.Schedules == nil || r.Served {
		return nil
	}
	round, err := r.tendSchedules(ctx)
	for _, line := range round.Lines {
		r.Display.Line(line)
	}
	return err
}

func (r *runner) tendSchedules(ctx context.Context) (chore.Round, error) {
	round, err := r.Schedules(ctx, r.goalID)
	if err == nil {
		r.scheduled.Store(round.Again != 0)
	}
	return round, err
}

func (r *runner) notify(ctx context.Context) (round chore.Round, err error) {
	// People think of notices once a run is under way.
	if targets := r.currentSettings().Notify; len(targets) > 0 {
		// A send that Ctrl-C cut short would be of unknown outcome.
		round.Again, round.Lines, err = notice.Deliver(context.WithoutCancel(ctx), r.DB, r.goalID, targets)
	}
	return round, err
}

// currentSettings are read afresh. Those that the run began with stand in if that fails.
func (r *runner) currentSettings() model.Config {
	settings := r.settings
	err := r.read(r.owner(), func(b *kernel.Board) (err error) {
		settings, err = config.Resolve(b.Goal.Config, model.Config{})
		return err
	})
	if err != nil {
		return r.settings.Config
	}
	return settings.Config
}
