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

// Capabilities gives the operations a few at a time, the most used first. A command stops at its own, since each
// that it sets up costs it time and memory.
func Capabilities(yield func([]op.Op) bool) {
	one := func(o func() op.Op) func() []op.Op { return func() []op.Op { return []op.Op{o()} } }
	for _, ops := range []func() []op.Op{
		kernel.Ops, attached.Ops, one(poll.Op), one(capture.Op), func() []op.Op { return runner.Ops(courier.Witness) }, view.Ops,
		delegation.Ops, func() []op.Op { return chat.Ops(Named) }, schedule.Ops, report.Ops, lark.Ops,
		ledger.Ops, explore.Ops, measure.Ops, research.Ops, checkpoint.Ops, one(diagnose.Op),
		func() []op.Op { return config.Ops(config.Targets{Validate: notice.Validate, Redact: notice.Redact}) },
	} {
		some := ops()
		for i, o := range some {
			some[i] = Noticed(o)
		}
		if !yield(some) {
			return
		}
	}
}

// Ops lists every operation.
func Ops() []op.Op { return slices.Concat(slices.Collect(Capabilities)...) }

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
	if known, ok := named.Load(name); ok {
		return known.(op.Op)
	}
	for ops := range Capabilities {
		if i := slices.IndexFunc(ops, func(o op.Op) bool { return o.Name == name }); i >= 0 {
			named.Store(name, ops[i])
			return ops[i]
		}
	}
	panic("there is no operation " + name)
}

var named sync.Map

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
