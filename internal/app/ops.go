package app

import (
	"context"
	"encoding/json"
	"os"
	"slices"
	"sync"

	"yomp/internal/attached"
	"yomp/internal/capture"
	"yomp/internal/chat"
	"yomp/internal/checkpoint"
	"yomp/internal/config"
	"yomp/internal/courier"
	"yomp/internal/delegation"
	"yomp/internal/diagnose"
	"yomp/internal/explore"
	"yomp/internal/kernel"
	"yomp/internal/lark"
	"yomp/internal/ledger"
	"yomp/internal/measure"
	"yomp/internal/model"
	"yomp/internal/notice"
	"yomp/internal/op"
	"yomp/internal/poll"
	"yomp/internal/report"
	"yomp/internal/research"
	"yomp/internal/runner"
	"yomp/internal/schedule"
	"yomp/internal/store"
	"yomp/internal/view"
)

// Ops lists every operation.
func Ops() []op.Op {
	all := slices.Concat(kernel.Ops(), attached.Ops(), []op.Op{poll.Op(), capture.Op()}, runner.Ops(courier.Witness), view.Ops(), delegation.Ops(), chat.Ops(Named),
		schedule.Ops(), report.Ops(), lark.Ops(),
		ledger.Ops(), explore.Ops(), measure.Ops(), research.Ops(), checkpoint.Ops(), []op.Op{diagnose.Op()},
		config.Ops(config.Targets{Validate: notice.Validate, Redact: notice.Redact}))
	for i, o := range all {
		all[i] = Noticed(o)
	}
	return all
}

// Ask invokes an operation for a caller in this process. Its input is words by field, as a command line or a form gives them.
func Ask[Out any](ctx context.Context, env op.Env, by model.Actor, name string, words map[string][]string) (*Out, *op.Preview, error) {
	o := Named(name)
	input := map[string]json.RawMessage{}
	for _, field := range o.AllFields() {
		if len(words[field.Name]) > 0 {
			input[field.Name] = field.JSON(words[field.Name])
		}
	}
	text, _ := json.Marshal(input) // its parts are JSON already
	result, err := o.Invoke(ctx, env, by, text)
	if err != nil {
		return nil, nil, err
	}
	return result.Value.(*Out), result.Preview, nil
}

// Named is an operation that is known to exist.
func Named(name string) op.Op {
	listing.Do(func() { listed = Ops() })
	return listed[slices.IndexFunc(listed, func(o op.Op) bool { return o.Name == name })]
}

var (
	listing sync.Once
	listed  []op.Op
)

// Noticed makes a write send the notices that it causes.
func Noticed(o op.Op) op.Op {
	if retries := o.Name == "next" || o.Name == "poll"; o.Writes {
		own := o.After
		o.After = func(call *op.Call) {
			if own != nil {
				own(call)
			}
			sendNotices(call, retries && !call.Replayed())
		}
	}
	return o
}

// sendNotices tells the owner of a Gate, a stop or a finish where no runner will.
// The write stands whatever becomes of that, and a failed send is tried again later.
func sendNotices(call *op.Call, retries bool) {
	by := call.By
	if i := slices.IndexFunc(call.Changes, func(c store.Change) bool { return notice.Announces(c.Kind) }); i >= 0 {
		by = model.Actor{GoalID: call.Changes[i].GoalID}
	} else if !retries {
		return
	}
	if os.Getenv("YOMP_TODO_KIND") != "" {
		return // a runner launched this process
	}
	var goal *model.Goal
	err := call.DB.Read(call.Context, kernel.Attending(by, func(b *kernel.Board) error {
		goal = b.Goal
		return nil
	}))
	if err != nil {
		return
	}
	if settings, _ := config.Resolve(goal.Config, model.Config{}); len(settings.Notify) > 0 {
		_, _, _ = notice.Deliver(call.Context, call.DB, goal.ID, settings.Notify)
	}
}
