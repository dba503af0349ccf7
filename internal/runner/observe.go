package runner

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"yomp/internal/host"
	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/rule"
)

const errReserve = overrun("The rest of the subscription's window is reserved for you.")

// observer follows a running host: it shows what the agent does, counts what it
// spends, and stops it at a timeout or a limit.
type observer struct {
	*launch
	stop             context.CancelCauseFunc
	timeout, silence *time.Timer
	metering         sync.WaitGroup

	since    time.Time
	activity string
	thread   string
	cost     []string
	tally    model.Tally
	resetAt  model.Time // when the reserve that it reached is free again
}

func (l *launch) observe(ctx context.Context, stop context.CancelCauseFunc) *observer {
	after := func(d model.Duration, format string) *time.Timer {
		return time.AfterFunc(d.Std(), func() { stop(overrun(fmt.Sprintf(format, d))) })
	}
	o := &observer{
		launch: l, stop: stop, since: time.Now(),
		timeout: after(*l.settings.TurnTimeout, "The host was stopped at the Turn's timeout of %s."),
		silence: after(*l.settings.SilenceTimeout, "The host was stopped after %s of silence."),
	}
	l.Display.Live(l.number, l.tagged("starting "+l.hostName), o.since)
	// Time passes, and other workers spend, with no event from this host.
	if slices.ContainsFunc(l.meters, func(m model.Meter) bool { return m.Unit != model.UnitTurns }) {
		o.metering.Go(func() {
			for pause(ctx, lookout) {
				o.halt(o.read(o.actor(), withinLimits))
			}
		})
	}
	return o
}

func (o *observer) end() {
	o.stop(nil)
	o.timeout.Stop()
	o.silence.Stop()
	o.metering.Wait()
}

func (o *observer) halt(cause error) {
	if cause != nil {
		o.stop(cause)
	}
}

func withinLimits(b *kernel.Board) error {
	if meter, over := rule.Overspent(b.Meters()); over {
		return overrun(fmt.Sprintf("The host was stopped at the limit of %s.", meter))
	}
	return nil
}

func (o *observer) see(event host.Event) {
	o.silence.Reset(o.settings.SilenceTimeout.Std())
	if event.Thread != "" && event.Thread != o.thread {
		o.thread = event.Thread
		o.halt(o.live(func(b *kernel.Board) { b.RecordThread(event.Thread) }))
	}
	if usage := event.Usage; usage != nil {
		if tally := (model.Tally{Tokens: model.Known(usage.Tokens).Total(), USD: model.Known(usage.USD)}); tally != o.tally {
			o.tally, o.cost = tally, usage.Amounts()
			o.halt(o.spend(*usage))
		}
	}
	if window, reserve := event.Window, float64(*o.settings.Reserve); window != nil && reserve > 0 && window.UsedPercent >= 100-reserve {
		if window.ResetAt.IsZero() {
			o.halt(errReserve) // the kernel backs off instead
		} else if window.ResetAt.After(time.Now()) {
			o.resetAt = model.At(window.ResetAt)
			o.halt(errReserve)
		}
	}
	o.activity = cmp.Or(event.Activity, o.activity, "working")
	o.Display.Live(o.number, o.tagged(strings.Join(append(slices.Clip(o.cost), o.activity), " · ")), o.since)
}

func (o *observer) spend(usage model.Usage) (over error) {
	err := o.write(o.actor(), func(b *kernel.Board) error {
		b.RecordUsage(usage)
		over = withinLimits(b)
		return nil
	})
	return cmp.Or(err, over)
}
