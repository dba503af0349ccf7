package runner

import (
	"context"
	"time"

	"yomp/internal/config"
	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/notice"
)

// notifier sends notices beside the run, so that a slow target holds nothing up.
type notifier struct {
	nudges chan struct{}
	done   chan struct{}
}

func (r *runner) notify(ctx context.Context) notifier {
	n := notifier{make(chan struct{}, 1), make(chan struct{})}
	said := map[string]bool{}
	deliver := func() (retry <-chan time.Time) {
		targets := r.currentSettings().Notify // people think of notices once a run is under way
		if len(targets) == 0 {
			return nil
		}
		// A send that Ctrl-C cut short would be of unknown outcome.
		at, failures, err := notice.Deliver(context.WithoutCancel(ctx), r.DB, r.goalID, targets)
		if err != nil {
			failures = append(failures, "Could not send notices: "+err.Error())
		}
		for _, failure := range failures {
			if !said[failure] {
				r.Display.Line(failure)
			}
			said[failure] = true
		}
		if at == 0 {
			return nil
		}
		return time.After(max(time.Until(at.Std()), time.Second))
	}
	go func() {
		defer close(n.done)
		for open := true; open; {
			select {
			case _, open = <-n.nudges:
			case <-deliver():
			}
		}
		deliver()
	}()
	return n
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

// nudge says that there may be something new to send.
func (n notifier) nudge() {
	select {
	case n.nudges <- struct{}{}:
	default:
	}
}

// finish sends what is left.
func (n notifier) finish() {
	close(n.nudges)
	<-n.done
}
