// Package poll runs the probes that Todos wait on and that monitors watch. It uses no model.
package poll

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"sync"

	"yomp/internal/config"
	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/op"
	"yomp/internal/proc"
	"yomp/internal/store"
	"yomp/internal/verify"
)

// batch is how many probes run at once.
const batch = 16

// Result is the result of `poll`.
type Result struct {
	Polled int        `json:"polled"`
	WakeAt model.Time `json:"wake_at"` // when the next is due
}

// Op polls for callers that have no runner.
func Op() op.Op {
	return op.Task(op.Spec{
		Name: "poll", Summary: "Run the probes that are due, and send the notices that are waiting",
		Help:    "A runner does this by itself, and so does next. Call it at should-run's wake_at when nothing else is running.",
		Example: "yomp poll",
	}, func(call *op.Call, _ struct{}) (result Result, err error) {
		if !call.DryRun {
			if result.Polled, err = Due(call.Context, call.Env, call.By, ""); err != nil {
				return result, err
			}
		}
		return op.Commit(call, func(tx *store.Tx) (Result, error) {
			b, err := kernel.Attend(tx, call.By)
			if err == nil {
				result.WakeAt = b.NextPoll()
			}
			return result, err
		})
	})
}

// Due runs, at the root of the user's checkout, a batch of the probes that are
// due. An agent's probe is confined, and so can only read there. All carry
// the caller's mark, if it has one, so that what they start can be found after a crash.
func Due(ctx context.Context, env op.Env, by model.Actor, mark string) (polled int, err error) {
	var due []*model.Probe
	var goal *model.Goal
	err = env.DB.Write(ctx, kernel.Attending(by, func(b *kernel.Board) error {
		goal, due = b.Goal, b.TakeProbes(batch, !verify.Confinable())
		return nil
	}))
	if err != nil || len(due) == 0 {
		return 0, err
	}
	settings, err := config.Resolve(goal.Config, model.Config{})
	if err != nil {
		return 0, err
	}
	failures := make([]error, len(due))
	var running sync.WaitGroup
	for i, probe := range due {
		running.Go(func() {
			check := verify.Check{Command: probe.Command, Dir: env.Dir, Timeout: kernel.ProbeTimeout, Env: []string{proc.MarkVariable + "=" + url.QueryEscape(mark)}}
			if probe.By == model.ByAgent {
				check.Box = verify.NewBounds(env.Dir, env.StoreDir, env.StateDir, settings.AllowWrite).Box()
			}
			reading, err := Read(ctx, check)
			if err == nil {
				err = env.DB.Write(ctx, kernel.Attending(model.Actor{GoalID: goal.ID, AgentID: "probe"}, func(b *kernel.Board) error {
					b.RecordPoll(probe, reading)
					return nil
				}))
			}
			failures[i] = err
		})
	}
	running.Wait()
	return len(due), errors.Join(failures...)
}

// Read runs one probe.
func Read(ctx context.Context, check verify.Check) (kernel.Reading, error) {
	sum, end := sha256.New(), proc.NewTail(2000)
	check.Copies = append(check.Copies, sum, end)
	result, err := check.Run(ctx)
	if err != nil || result.TimedOut {
		return kernel.Reading{}, err
	}
	if result.Failed() {
		fmt.Fprintf(end, "(%s)", result.Ending())
	}
	return kernel.Reading{Passed: result.Passed(), Digest: fmt.Sprintf("%d %x", result.ExitCode, sum.Sum(nil)), Output: end.String()}, nil
}
