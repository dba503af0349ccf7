package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"yomp/internal/brief"
	"yomp/internal/effect"
	"yomp/internal/git"
	"yomp/internal/host"
	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/rule"
	"yomp/internal/store"
	"yomp/internal/workspace"
)

// launch is the Effect of starting a host and keeping what it leaves.
type launch struct {
	*turn
	tenant workspace.Tenant
	tree   brief.Worktree
	brief  string
	meters []model.Meter

	result      host.Result
	interrupted error // by the person or a rule, not by a timeout
	work        kept
	keepErr     error
	submission  model.Submission
}

// overrun stops a host that has used up its time or a limit. Its work is still judged.
type overrun string

func (o overrun) Error() string { return string(o) }

// launch runs the host on a commit. When it returns, the agent's work is in git and in the store.
func (t *turn) launch(ctx context.Context, start git.Commit, tree brief.Worktree) (l *launch, err error) {
	if tree.Setup, err = t.prepare(ctx, t.slot.Work, start.ID); err != nil {
		return nil, err
	}
	if t.terms.Todo.Attempt.Failure != nil {
		if tree.Ignored, err = t.slot.Work.Ignored(); err != nil {
			return nil, err
		}
	}
	tree.Tools = t.settings.Host != "command"
	l = &launch{turn: t, tree: tree, tenant: workspace.Tenant{GoalID: t.GoalID, TodoID: t.TodoID, TurnID: t.ID, Start: start}}
	if l.tenant.Tip, err = t.tip(); err != nil {
		return nil, err
	}
	outcome, err := effect.Perform(ctx, t.DB, effect.Effect{Key: "launch " + t.ID, GoalID: t.GoalID, Kind: effect.Launch, Subject: t.TodoID, Payload: t.ID}, l)
	if err = cmp.Or(err, l.keepErr); err == nil {
		err = t.slot.Let(nil)
	}
	failure := model.Known(l.result.Failure)
	switch {
	case err != nil:
		return nil, err
	case l.interrupted != nil:
		return nil, l.interrupted
	case outcome == effect.NotDone:
		return nil, model.Errorf(model.Unavailable, "The host did not start: %s", failure.Message).Then("Make sure that it runs by itself in this terminal, then run yomp again.")
	case failure.Class == host.NoLogin:
		return nil, model.Errorf(model.Unavailable, "The host is not logged in: %s", failure.Message).Then("Log in to %s, then run yomp again.", t.settings.Host)
	}
	return l, nil
}

// Admit implements effect.Action. Set-up takes time, in which the Goal may have been stopped or gated.
func (l *launch) Admit(tx *store.Tx) error {
	return attending(l.actor(), func(b *kernel.Board) error {
		if err := cmp.Or(b.Renew(), b.Admit()); err != nil {
			return err
		}
		l.brief, l.meters = brief.For(b, l.tree), b.Meters()
		return nil
	})(tx)
}

// Act implements effect.Action.
func (l *launch) Act(ctx context.Context) error {
	l.result.Failure = &host.Failure{Class: host.NotStarted}
	log, err := l.home.NewLog(l.ID)
	if err != nil {
		return err
	}
	defer log.Close()
	if err := l.slot.Let(&l.tenant); err != nil {
		return err
	}

	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	timeout, why := l.deadline()
	defer time.AfterFunc(timeout.Std(), func() { stop(why) }).Stop()
	silence := time.AfterFunc(l.settings.SilenceTimeout.Std(), func() {
		stop(overrun(fmt.Sprintf("The host was stopped after %s of silence.", l.settings.SilenceTimeout)))
	})
	defer silence.Stop()
	observer := observer{launch: l, since: time.Now(), stop: stop}
	l.Display.Live("starting "+l.settings.Host, observer.since)
	l.result = l.host.Run(running, l.describe(log), func(event host.Event) {
		silence.Reset(l.settings.SilenceTimeout.Std())
		observer.see(event)
	})

	if failure := l.result.Failure; failure != nil {
		cause := context.Cause(running)
		if reason, overran := errors.AsType[overrun](cause); overran {
			failure.Class, failure.Message = host.Stopped, string(reason)
		} else {
			l.interrupted = cause
		}
	}
	l.work, l.keepErr = l.keep(l.slot, l.tenant)
	return nil
}

func (l *launch) deadline() (model.Duration, overrun) {
	for _, meter := range l.meters {
		if left := model.Duration(meter.Limit - meter.Used); meter.Unit == model.UnitTime && left < l.settings.TurnTimeout {
			return left, overrun(fmt.Sprintf("The host was stopped at the limit of %s.", meter))
		}
	}
	return l.settings.TurnTimeout, overrun(fmt.Sprintf("The host was stopped at the Turn's timeout of %s.", l.settings.TurnTimeout))
}

func (l *launch) describe(log *workspace.Log) host.Launch {
	own := []string{
		"YOMP_DIR=" + l.StoreDir, "YOMP_GOAL_ID=" + l.GoalID, "YOMP_AGENT_ID=" + l.AgentID,
		"YOMP_TURN_ID=" + l.ID, "YOMP_TODO_ID=" + l.TodoID, "YOMP_TODO_KIND=" + string(l.Kind),
	}
	names := []string{"YOMP_DATABASE_URL", "PGPASSWORD", "PGPASSFILE"}
	for _, variable := range own {
		name, _, _ := strings.Cut(variable, "=")
		names = append(names, name)
	}
	launch := host.Launch{
		Dir: l.slot.Work.Dir, Brief: l.brief, Model: l.settings.Model, ReadOnly: l.Kind != model.Work, Network: l.settings.Network,
		Writable: l.writable, Env: append(l.environ(), own...), Mark: l.slot.ID(), Log: log,
		Tools: host.Tools{Command: l.Self, Args: []string{"mcp"}, Env: names},
	}
	if attempt := l.terms.Todo.Attempt; attempt.Host == l.settings.Host && l.Kind == model.Work {
		launch.Thread = attempt.Thread
	}
	return launch
}

// ReadBack implements effect.Witness. A command that changed files did start, whatever its exit status.
func (l *launch) ReadBack(context.Context) effect.Outcome {
	unchanged := l.work.ID == "" || l.work.Commit == l.tenant.Start
	if model.Known(l.result.Failure).Class == host.NotStarted && unchanged && l.result.Usage == (model.Usage{}) {
		return effect.NotDone
	}
	return effect.Done
}

// Settle implements effect.Witness.
func (l *launch) Settle(tx *store.Tx, outcome effect.Outcome) error {
	return attending(l.actor(), func(b *kernel.Board) error {
		if outcome == effect.NotDone {
			return nil
		}
		failure := model.Known(l.result.Failure)
		b.RecordLaunch(l.result.Usage, l.work.ID, l.work.Tree, l.work.Tree != l.tenant.Start.Tree)
		l.submission = model.Submission{Commit: l.work.ID, Tree: l.work.Tree, Report: b.Turn.Report, Crash: model.Clip(failure.Message, 400), Unlandable: l.work.unlandable}
		if l.Kind != model.Work || !b.Turn.Live(b.Now()) {
			return nil
		}
		if failure.Class == host.ContextFull {
			l.result.Thread = ""
		}
		b.RecordThread(l.result.Thread)
		if l.interrupted == nil && l.keepErr == nil && failure.Class != host.NoLogin {
			b.Submit(l.submission)
		}
		return nil
	})(tx)
}

// observer follows a running host: it shows what the agent does, and counts what it spends.
type observer struct {
	*launch
	since    time.Time
	stop     context.CancelCauseFunc
	activity string
	thread   string
	cost     []string
	tally    model.Tally
}

func (o *observer) see(event host.Event) {
	var err error
	if event.Thread != "" && event.Thread != o.thread && o.Kind == model.Work {
		o.thread, err = event.Thread, o.live(func(b *kernel.Board) { b.RecordThread(event.Thread) })
	}
	if usage := event.Usage; usage != nil && err == nil {
		if tally := (model.Tally{Tokens: model.Known(usage.Tokens).Total(), USD: model.Known(usage.USD)}); tally != o.tally {
			o.tally, o.cost, err = tally, usage.Amounts(), o.spend(*usage)
		}
	}
	if err != nil {
		o.stop(err)
	}
	o.activity = cmp.Or(event.Activity, o.activity, "working")
	o.Display.Live(strings.Join(append(o.cost, o.activity), " · "), o.since)
}

func (o *observer) spend(usage model.Usage) error {
	var meters []model.Meter
	err := o.write(o.actor(), func(b *kernel.Board) error {
		b.RecordUsage(usage)
		meters = b.Meters()
		return nil
	})
	if meter, over := rule.Overspent(meters); over && err == nil {
		return overrun(fmt.Sprintf("The host was stopped at the limit of %s.", meter))
	}
	return err
}
