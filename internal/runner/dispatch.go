package runner

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"time"

	"yomp/internal/awake"
	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/poll"
	"yomp/internal/rule"
	"yomp/internal/store"
)

const (
	// glance is how often a waiting runner looks for a new event, which costs one small read.
	glance = time.Second
	// sweep is how many glances pass between full looks, which need no event to find work.
	sweep     = 15
	mostPolls = 8
)

// dispatcher hands Turns to idle workers, and sleeps when there are none to hand out.
type dispatcher struct {
	*runner
	idle    []*worker
	ended   chan ending
	polling int // rounds of probes under way; a slow one holds up no other
	polled  bool
	said    string // why it last waited
	release func() // lets the machine sleep again
}

// ending is the end of a worker's Turn or, with no worker, of a round of probes.
type ending struct {
	worker *worker
	err    error
}

// outlook is what a round of claims found.
type outlook struct {
	decision rule.Decision // of a worker that got nothing: the one that wakes first
	activity int64
	now      model.Time
	pollAt   model.Time
	pollDue  bool
	watching bool
	shared   bool // others hold Turns too, and may die
}

func (r *runner) dispatch(ctx context.Context, nudge func()) (err error) {
	leave, err := r.home.Attend(r.goalID)
	if err != nil {
		return err
	}
	defer leave()
	d := &dispatcher{runner: r, idle: slices.Clone(r.workers), ended: make(chan ending)}
	for over := false; err == nil && !over && ctx.Err() == nil; nudge() {
		over, err = d.round(ctx)
	}
	// One worker's trouble does not cut the others' Turns short.
	for d.busy() {
		err = cmp.Or(err, d.receive(<-d.ended))
	}
	return err
}

func (d *dispatcher) busy() bool { return d.polling > 0 || len(d.idle) < len(d.workers) }

func (d *dispatcher) round(ctx context.Context) (over bool, err error) {
	if err := d.recoverOthers(false); err != nil || d.Served && d.outdated() {
		return true, err
	}
	o, err := d.assign(ctx)
	if err != nil {
		return true, err
	}
	// With --no-wait, a probe that is quick to come due again must not keep the run alive.
	if o.pollDue && d.polling < mostPolls && (!d.noWait || !d.polled) {
		d.polling, d.polled = d.polling+1, true
		go func() {
			_, err := poll.Due(ctx, d.Env, d.owner(), probeMark(d.workers[0].slot))
			d.ended <- ending{err: err}
		}()
	}
	if !d.busy() {
		if d.noWait || o.decision.Action == rule.Stop && !o.watching {
			return true, nil
		}
		if err := d.announceWait(o.decision, o.watching); err != nil {
			return true, err
		}
	}
	if d.polling > 0 {
		o.pollAt = o.now.Add(model.Span(glance)) // a quick probe may be due again before a slow one ends
	} else if d.noWait && d.polled {
		o.pollAt = 0
	}
	return false, d.sleep(ctx, o)
}

// assign leases a Turn for each idle worker that can have one.
func (d *dispatcher) assign(ctx context.Context) (o outlook, err error) {
	if err := d.DB.Read(ctx, func(tx *store.Tx) error { o.activity = kernel.Activity(tx); return nil }); err != nil {
		return o, err
	}
	for _, w := range slices.Clone(d.idle) {
		t, decision, err := w.claim()
		switch {
		case err != nil:
			return o, err
		case t != nil:
			d.launch(ctx, t)
		case o.decision.Action == "" || decision.WakeAt != 0 && (o.decision.WakeAt == 0 || decision.WakeAt < o.decision.WakeAt):
			o.decision = decision
		}
	}
	return o, d.read(d.owner(), func(b *kernel.Board) error {
		o.now, o.pollAt, o.pollDue = b.Now(), b.NextPoll(), b.PollDue()
		o.shared = b.Goal.Todos.Running > int64(len(d.workers)-len(d.idle))
		o.watching = d.watches(b.Goal)
		if o.decision.WakeAt <= b.Now() && o.pollDue {
			o.decision.WakeAt = 0 // the poll's own end wakes the run
		}
		return nil
	})
}

// claim leases the next Turn, or takes up the one that this slot's last runner left to be judged.
func (w *worker) claim() (t *turn, decision rule.Decision, err error) {
	err = w.write(w.actor(), func(b *kernel.Board) (err error) {
		if b.Turn != nil && b.Turn.Slot != w.slot.ID() {
			return halt(fmt.Sprintf("Agent %s already holds Turn %s. Give this run another --agent-id.", w.agentID, b.Turn.ID))
		}
		if decision, err = b.Next(kernel.Claim{Host: w.hostName, Slot: w.slot.ID()}); decision.ShouldRun() && err == nil {
			t = &turn{worker: w, Turn: b.Turn, terms: b.Terms(b.Todo(b.Turn.TodoID))}
		} else if b.Turn != nil {
			b.GiveUp("Its runner ended.")
		}
		return err
	})
	return t, decision, err
}

func (d *dispatcher) launch(ctx context.Context, t *turn) {
	if d.release == nil && *d.settings.KeepAwake {
		d.release = awake.Hold()
	}
	d.idle, d.said, d.polled = slices.DeleteFunc(d.idle, func(w *worker) bool { return w == t.worker }), "", false
	go func() { d.ended <- ending{t.worker, t.run(ctx)} }()
}

func (d *dispatcher) receive(e ending) error {
	if e.worker == nil {
		d.polling--
		return e.err
	}
	d.idle = append(d.idle, e.worker)
	slices.SortFunc(d.idle, func(a, b *worker) int { return a.number - b.number }) // the first have the warmest worktrees
	if len(d.idle) == len(d.workers) && d.release != nil {
		d.release()
		d.release = nil
	}
	return e.err
}

// sleep returns when a Turn or a poll ends, at the next event, or when a time
// comes. It asks the store for the time, since a timer stands still while a laptop sleeps.
func (d *dispatcher) sleep(ctx context.Context, o outlook) error {
	wakeAt := model.Earliest(o.decision.WakeAt, o.pollAt)
	for range sweep {
		var left time.Duration
		moved := false
		err := d.DB.Read(ctx, func(tx *store.Tx) error {
			left, moved = glance, kernel.Activity(tx) != o.activity
			if wakeAt != 0 {
				left = min(left, wakeAt.Sub(tx.Now).Std())
			}
			return nil
		})
		if err == nil && o.shared {
			err = d.recoverOthers(false)
		}
		if err != nil || moved || left <= 0 {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case e := <-d.ended:
			return d.receive(e)
		case <-time.After(left):
		}
	}
	return nil
}

// outdated reports whether the settings have changed since the run began.
func (r *runner) outdated() bool { return !reflect.DeepEqual(r.currentSettings(), r.settings.Config) }
