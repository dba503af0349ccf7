// Package chore runs background work beside a runner or in serve, so that a slow destination holds nothing else up.
package chore

import (
	"context"
	"time"

	"yomp/internal/model"
)

// Round is what one go at a chore has to say, and when to go again. Zero leaves that to a nudge.
type Round struct {
	Lines []string
	Again model.Time
}

// Loop does one chore, never twice at once.
type Loop struct {
	nudges chan struct{}
	done   chan struct{}
}

// Start does the chore at once, at each nudge and when it asks. Each line is said only once.
// A timer stands still while the machine sleeps, so callers also nudge every few seconds.
func Start(do func() (Round, error), say func(string)) Loop {
	l := Loop{make(chan struct{}, 1), make(chan struct{})}
	said := map[string]bool{}
	once := func() (again <-chan time.Time) {
		round, err := do()
		if err != nil {
			round.Lines = append(round.Lines, err.Error())
		}
		for _, line := range round.Lines {
			if !said[line] {
				say(line)
			}
			said[line] = true
		}
		if round.Again == 0 {
			return nil
		}
		return time.After(max(time.Until(round.Again.Std()), time.Second))
	}
	go func() {
		defer close(l.done)
		for open := true; open; {
			select {
			case _, open = <-l.nudges:
			case <-once():
			}
		}
		once()
	}()
	return l
}

// Nudge says that there may be something new to do.
func (l Loop) Nudge() {
	select {
	case l.nudges <- struct{}{}:
	default:
	}
}

// Finish does what is left, and ends the Loop.
func (l Loop) Finish() {
	close(l.nudges)
	<-l.done
}

// Until makes a chore fall silent once a context has ended.
func Until(ctx context.Context, do func() (Round, error)) func() (Round, error) {
	return func() (Round, error) {
		round, err := do()
		if ctx.Err() != nil {
			round.Again, err = 0, nil
		}
		return round, err
	}
}
