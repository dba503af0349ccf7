package host

import (
	"cmp"
	"slices"
	"time"
)

// Window is a period for which a subscription allows only so much use.
type Window struct {
	UsedPercent float64
	ResetAt     time.Time // zero if the host does not say
}

// WindowUntil makes a Window from a reset time in Unix seconds, where 0 is unknown.
func WindowUntil(usedPercent float64, reset int64) Window {
	if reset <= 0 {
		return Window{UsedPercent: usedPercent}
	}
	return Window{usedPercent, time.Unix(reset, 0)}
}

// Fullest is nil if there are no windows. Of equals, it is the last to reset.
func Fullest(windows []Window) *Window {
	if len(windows) == 0 {
		return nil
	}
	return new(slices.MaxFunc(windows, func(a, b Window) int {
		return cmp.Or(cmp.Compare(a.UsedPercent, b.UsedPercent), a.ResetAt.Compare(b.ResetAt))
	}))
}
