package runner

import (
	"context"
	"time"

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
		if len(r.settings.Notify) == 0 {
			return nil
		}
		// A send that Ctrl-C cut short would be of unknown outcome.
		at, failures, err := notice.Deliver(context.WithoutCancel(ctx), r.DB, r.goalID, r.settings.Notify)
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
