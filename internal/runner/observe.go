package runner

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"yomp/internal/host"
	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/rule"
	"yomp/internal/workspace"
)

const errReserve = overrun("The rest of the subscription's window is reserved for you.")

// observer follows a running host: it shows what the agent does, counts what it
// spends, and stops it at a timeout or a limit.
type observer struct {
	*launch
	stop    context.CancelCauseFunc
	heard   atomic.Bool // since the last tick
	ticking sync.WaitGroup
	records *recorder

	trail    *workspace.Log // nil if the host's own output is fit to read
	since    time.Time
	activity string
	thread   string
	cost     []string
	tally    model.Tally
	resetAt  model.Time // when the reserve that it reached is free again
}

func (l *launch) observe(ctx context.Context, stop context.CancelCauseFunc) *observer {
	o := &observer{launch: l, stop: stop, since: time.Now(), records: l.startRecords()}
	if l.tree.Tools {
		o.trail, _ = l.home.NewLog(workspace.Trail(l.ID)) // a log is not worth a Turn
	}
	l.Display.Live(l.number, l.tagged("starting "+l.hostName), o.since)
	o.ticking.Go(func() { o.keepTime(ctx) })
	return o
}

// keepTime counts ticks rather than read a clock, so that time spent suspended is no timeout.
func (o *observer) keepTime(ctx context.Context) {
	timeout, silence := *o.settings.TurnTimeout, *o.settings.SilenceTimeout
	tick := max(min(model.Span(lookout), timeout/4, silence/4), 1)
	// Time passes, and other workers spend, with no event from this host.
	metered := slices.ContainsFunc(o.meters, func(m model.Meter) bool { return m.Unit != model.UnitTurns })
	for ran, quiet := tick, tick; pause(ctx, tick.Std()); ran, quiet = ran+tick, quiet+tick {
		if o.records.watch(); o.heard.Swap(false) {
			quiet = 0
		}
		switch {
		case ran >= timeout:
			o.stop(overrun(fmt.Sprintf("The host was stopped at the Turn's timeout of %s.", timeout)))
		case quiet >= silence:
			o.stop(overrun(fmt.Sprintf("The host was stopped after %s of silence.", silence)))
		case metered:
			o.halt(o.read(o.actor(), withinLimits))
		}
	}
}

func (o *observer) end() {
	o.stop(nil)
	if o.ticking.Wait(); o.trail != nil {
		_ = o.trail.Close()
	}
}

func (o *observer) halt(cause error) {
	if cause != nil {
		o.stop(cause)
	}
}

func withinLimits(b *kernel.Board) error {
	if meter, over := rule.Overspent(b.Meters()); over {
		return overspend(fmt.Sprintf("The host was stopped at the limit of %s.", meter))
	}
	return nil
}

func (o *observer) see(event host.Event) {
	o.heard.Store(true)
	o.records.see(event)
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
	if o.trail != nil && event.Activity != "" && event.Activity != o.activity {
		fmt.Fprintln(o.trail, time.Now().Format(time.TimeOnly), "", event.Activity)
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
