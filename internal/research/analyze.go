package research

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"yomp/internal/blob"
	"yomp/internal/config"
	"yomp/internal/host"
	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/op"
	"yomp/internal/proc"
	"yomp/internal/runner"
	"yomp/internal/store"
	"yomp/internal/workspace"
)

type analyzeInput struct {
	PackID       string  `json:"pack_id" arg:"PACK_ID" help:"the pack's id, or the start of it (default: the latest)"`
	Language     string  `json:"language" help:"of the findings (default: your locale's, or else the objective's)"`
	Host         string  `json:"host" enum:"codex,claude,pi,acp,command" help:"codex, claude, pi, acp or command (default: the Goal's)"`
	AgentCommand *string `json:"agent_cmd" help:"the command, for the command and acp hosts"`
	Model        *string `json:"model" help:"model for the host to use"`
	Again        bool    `json:"again" help:"ask the model even if there is a saved result"`
}

func (in analyzeInput) language() string {
	locale, _, _ := strings.Cut(cmp.Or(os.Getenv("LC_ALL"), os.Getenv("LC_MESSAGES"), os.Getenv("LANG")), ".")
	if locale == "C" || locale == "POSIX" {
		locale = ""
	}
	return cmp.Or(model.Clip(in.Language, 60), strings.ReplaceAll(locale, "_", "-"), "the language of the objective")
}

// analyst is one call of `research analyze`.
type analyst struct {
	*op.Call
	goal  *model.Goal
	pack  *Pack
	home  workspace.Home
	shown []Citation // the lines in the prompt

	mu  sync.Mutex // guards Usage while the host runs
	run Analysis
}

func analyze(call *op.Call, in analyzeInput) (OneAnalysis, error) {
	a := &analyst{Call: call}
	err := call.DB.Read(call.Context, func(tx *store.Tx) error {
		b, err := kernel.Attend(tx, call.By)
		if err == nil {
			a.goal = b.Goal
			a.pack, err = findPack(tx, b, in.PackID)
		}
		return err
	})
	if err != nil {
		return OneAnalysis{}, err
	}
	changed := a.pack.check(true)
	settings, err := runner.Choose(call.Context, call.Env, a.goal, model.OneHost(in.Host, in.AgentCommand, in.Model))
	if err != nil {
		return OneAnalysis{}, err
	}
	a.plan(settings, in.language())
	if a.home, err = workspace.OpenAt(call.Dir, call.StateDir); err != nil {
		return OneAnalysis{}, err
	}
	leave, _ := a.home.Occupy(a.run.ID) // nobody else has this id
	defer leave()
	var prompt string
	one, err := op.Commit(call, func(tx *store.Tx) (OneAnalysis, error) {
		b, err := kernel.Attend(tx, model.Actor{GoalID: a.goal.ID})
		if err != nil {
			return OneAnalysis{}, err
		}
		if saved, err := a.saved(tx, in.Again); saved != nil || err != nil {
			return OneAnalysis{saved, a.pack, true}, err
		}
		if len(changed) > 0 {
			return OneAnalysis{}, model.Errorf(model.Stale, "These logs have changed since pack %s froze them: %s.", a.pack.ID, model.List(changed, 5)).
				Then("Restore them, or make a new pack. Saved results can still be read.")
		}
		if prompt, a.shown, err = a.pack.prompt(tx, a.goal.Objective, a.run.Language); err != nil {
			return OneAnalysis{}, err
		}
		a.run.Runner, a.run.StartedAt, a.run.ExpiresAt = a.home.Mark(a.run.ID), tx.Now, tx.Now.Add(lease)
		analyses.Insert(tx, &a.run)
		b.Tell("research.started", a.run.ID, fmt.Sprintf("%s reads %s", a.run.Host, model.Plural(len(prompt), "byte")))
		return OneAnalysis{Analysis: &a.run, Pack: a.pack}, nil
	})
	if err != nil || one.Reused || call.DryRun || call.Replayed() {
		return one, err
	}
	return one, a.settle(a.ask(settings.Config, prompt))
}

// catchUp shows how a replayed Analysis stands now, since its receipt is from before the model was asked.
func catchUp(call *op.Call) {
	if one, ok := call.Value().(*OneAnalysis); ok && call.Replayed() {
		// If the store cannot be read again, the receipt stands.
		_ = call.DB.Read(call.Context, func(tx *store.Tx) error {
			one.Analysis = analyses.Must(tx, `WHERE analysis_id = $1`, one.Analysis.ID).describe(tx, call.Env, one.Pack)
			return nil
		})
	}
}

func (a *analyst) plan(settings config.Resolved, language string) {
	a.run = Analysis{
		ID: model.NewID(), GoalID: a.goal.ID, PackID: a.pack.ID, Method: method, State: Running,
		Host: settings.Host[0], Model: model.Known(settings.Model), Language: language,
	}
	command := ""
	if a.run.Host == "command" || a.run.Host == "acp" {
		command = model.Known(settings.AgentCommand)
	}
	a.run.Key = blob.Digest([]byte(strings.Join([]string{a.pack.Digest, a.goal.Objective, method, a.run.Host, command, a.run.Model, strings.ToLower(language)}, "\x00")))
}

// saved is the result for the same input, method, model and language. It refuses while one is on its way.
func (a *analyst) saved(tx *store.Tx, again bool) (*Analysis, error) {
	for _, earlier := range analyses.All(tx, `WHERE goal_id = $1 AND reuse_key = $2 ORDER BY started_at DESC`, a.goal.ID, a.run.Key) {
		switch earlier.describe(tx, a.Env, a.pack); {
		case earlier.State == Running:
			return nil, model.Errorf(model.Conflict, "Analysis %s is already asking that.", earlier.ID).Then("See %s.", a.goal.Command("research status %s", earlier.ID))
		case earlier.State == Complete && !again:
			return earlier, nil
		}
	}
	return nil, nil
}

var errCancelled = errors.New("it was cancelled")

// ask gives the host no tools and nothing to write, since the record may hold anybody's words.
func (a *analyst) ask(settings model.Config, prompt string) (result host.Result, stopped error) {
	self, err := os.Executable()
	var voice *runner.Voice
	if err == nil {
		voice, err = runner.OpenVoice(a.Context, runner.World{Env: a.Env, Self: self}, a.goal, settings)
	}
	if err != nil {
		failure := model.AsError(err)
		return host.Result{Failure: &host.Failure{Class: host.NotStarted, Message: failure.Message + " " + failure.Next}}, a.Context.Err()
	}
	defer voice.Close()
	if a.Progress != nil {
		a.Progress(fmt.Sprintf("Analysis %s asks %s. Billing: %s", a.run.ID, voice.Name, voice.Billing))
	}
	limited, release := context.WithTimeout(a.Context, voice.Timeout.Std())
	defer release()
	ctx, stop := context.WithCancelCause(limited)
	var attending sync.WaitGroup
	attending.Go(func() { a.attend(ctx, stop) })
	own := []string{"YOMP_GOAL_ID=" + a.goal.ID, "YOMP_AGENT_ID=analyst", "YOMP_REPLY_ID=" + a.run.ID}
	result = voice.Talk(ctx, host.Launch{Brief: prompt, Mark: a.run.Runner}, own, host.Talk{}, func(event host.Event) {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.run.Usage = *cmp.Or(event.Usage, &a.run.Usage)
	})
	stopped = context.Cause(ctx)
	stop(nil)
	attending.Wait()
	proc.EndMarked(a.run.Runner)
	return result, stopped
}

// attend stores the usage as it comes, keeps the lease, and hears a cancel from any process.
func (a *analyst) attend(ctx context.Context, stop context.CancelCauseFunc) {
	for tick := time.Tick(200 * time.Millisecond); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		a.mu.Lock()
		usage := a.run.Usage
		a.mu.Unlock()
		behind := false
		// A store that fails here fails the settlement too, which says so.
		_ = a.DB.Read(ctx, func(tx *store.Tx) error {
			row := analyses.Must(tx, `WHERE analysis_id = $1`, a.run.ID)
			if behind = !slices.Equal(row.Usage.Amounts(), usage.Amounts()) || row.ExpiresAt < tx.Now.Add(lease/2); row.Stopping {
				stop(errCancelled)
			}
			return nil
		})
		if behind {
			_ = a.edit(func(tx *store.Tx, _ *kernel.Board, row *Analysis) {
				row.Usage, row.ExpiresAt = usage, tx.Now.Add(lease)
			})
		}
	}
}

// edit takes no context, since an Analysis that is interrupted must still be recorded.
func (a *analyst) edit(change func(*store.Tx, *kernel.Board, *Analysis)) error {
	return a.DB.Write(context.Background(), func(tx *store.Tx) error {
		b, err := kernel.Attend(tx, model.Actor{GoalID: a.goal.ID})
		if err == nil {
			row := analyses.Must(tx, `WHERE analysis_id = $1`, a.run.ID)
			change(tx, b, row)
			analyses.Update(tx, row)
		}
		return err
	})
}

// settle records how the host ended. An answer that came in time stands, whatever was asked for meanwhile.
func (a *analyst) settle(result host.Result, stopped error) error {
	run, code := &a.run, model.Failed
	run.Usage = cmp.Or(result.Usage, run.Usage)
	switch accepted, faults := a.pack.accept(result.Message, a.shown); {
	case result.Failure != nil && errors.Is(stopped, context.DeadlineExceeded):
		run.State, run.Reason = Failed, "The host was stopped at the timeout."
	case result.Failure != nil && stopped != nil:
		run.State, run.Reason, code = Cancelled, "It was cancelled.", model.Blocked
	case result.Failure != nil:
		run.State, run.Reason = Failed, model.Clip(result.Failure.Message, 600)
	case accepted == nil:
		run.State, run.Reason, run.Answer, code = Refused, "Its answer is refused whole: "+model.List(faults, 5)+".", model.Shorten(result.Message, 200_000), model.CheckFailed
	default:
		run.State, run.Result = Complete, accepted
	}
	err := a.edit(func(tx *store.Tx, b *kernel.Board, row *Analysis) {
		run.EndedAt = tx.Now
		*row = *run.describe(tx, a.Env, a.pack)
		for i, s := range slices.Concat(model.Known(run.Result).Findings, model.Known(run.Result).Next) {
			b.Shelves(statements).Add(fmt.Sprintf("%s/%d", run.ID, i), s.Text)
		}
		b.Tell("research."+string(run.State), run.ID, run.Reason)
	})
	if err != nil || run.State == Complete {
		return err
	}
	return model.Errorf(code, "Analysis %s gave no result. %s", run.ID, run.Reason).Then("Its usage is kept: see %s. Nothing is asked again unless you do.", a.goal.Command("research status %s", run.ID))
}
