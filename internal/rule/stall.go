package rule

import (
	"fmt"

	"yomp/internal/model"
)

// The most Turns in a row that may go each bad way before the owner is asked.
const (
	maxIdle     = 2
	maxCrashes  = 3
	maxFailures = 10
)

// Stall says why work must not go on by itself, or nothing if it may.
// failures counts the Turns in a row whose work on one Todo was turned down.
func Stall(streak model.Streak, failures int) string {
	switch {
	case streak.Idle >= maxIdle:
		return fmt.Sprintf("%d Turns in a row made no progress.", streak.Idle)
	case streak.Crashes >= maxCrashes:
		return fmt.Sprintf("The host ended abnormally in %d Turns in a row.", streak.Crashes)
	case failures >= maxFailures:
		return fmt.Sprintf("The work of %d Turns in a row was turned down.", failures)
	}
	return ""
}
