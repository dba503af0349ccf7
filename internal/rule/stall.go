package rule

import (
	"fmt"

	"yomp/internal/model"
)

// The most Turns in a row that may go each bad way.
const (
	maxIdle     = 2
	maxCrashes  = 3
	maxFailures = 10
)

// Stall is work that must not go on as it is.
type Stall struct {
	Reason string      // empty if there is no stall
	Replan model.Cause // empty if it goes to the owner
}

// Brake finds a stall after a Turn on a Todo. Each kind gets one replan. If it
// returns, or no plan could help, the owner is asked.
func Brake(streak model.Streak, attempt model.Attempt) Stall {
	once := func(cause model.Cause, tried bool, reason string) Stall {
		if tried {
			return Stall{Reason: reason + " A replan did not help."}
		}
		return Stall{reason, cause}
	}
	switch idle := max(streak.Idle, attempt.Idle); {
	case attempt.SameBlocker:
		return Stall{Reason: "The agent reported the same blocker twice."}
	case streak.Crashes >= maxCrashes:
		return Stall{Reason: fmt.Sprintf("The host ended abnormally in %d Turns in a row.", streak.Crashes)}
	case idle >= maxIdle:
		return once(model.CauseIdle, streak.Replanned || attempt.Replanned == model.CauseIdle, fmt.Sprintf("%d Turns in a row made no progress.", idle))
	case attempt.Failures >= maxFailures:
		return once(model.CauseFailing, attempt.Replanned == model.CauseFailing, fmt.Sprintf("The work of %d Turns in a row was turned down.", attempt.Failures))
	}
	return Stall{}
}

// Backoff is the wait after a number of fruitless tries: first, growing by half each time up to a cap.
func Backoff(tries int64, first, limit model.Duration) model.Duration {
	wait := first
	for ; tries > 1 && wait < limit; tries-- {
		wait += wait / 2
	}
	return min(wait, limit)
}
