package runner

import (
	"context"
	"encoding/json"
	"os"

	"yomp/internal/effect"
	"yomp/internal/git"
	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/notice"
	"yomp/internal/op"
	"yomp/internal/store"
	"yomp/internal/workspace"
)

// witness is how any process reads an Effect back and settles it.
func witness(e effect.Effect, repo git.Repo, home workspace.Home) effect.Witness {
	switch e.Kind {
	case effect.Launch:
		return lostLaunch{home.LogPath(e.Payload)}
	case effect.Landing:
		l := &landing{repo: repo}
		_ = json.Unmarshal([]byte(e.Payload), l) // with no commit to look for, it stays unknown
		return l
	}
	return notice.Witness(e)
}

// lostLaunch is a launch whose runner died. Its log is made just before the host starts.
type lostLaunch struct{ log string }

func (l lostLaunch) ReadBack(context.Context) effect.Outcome {
	if _, err := os.Stat(l.log); err != nil {
		return effect.NotDone
	}
	return effect.Done
}

func (lostLaunch) Settle(*store.Tx, effect.Outcome) error { return nil }

// Effects is the result of the operations on Effects.
type Effects struct {
	Effects []*effect.Effect `json:"effects"`
}

type effectRef struct {
	EffectID string `json:"effect_id" arg:"EFFECT_ID" required:"true" help:"the Effect's id, or the start of it"`
}

// Sends gives the Witness of an Effect that sends a report or a message.
type Sends func(context.Context, op.Env, effect.Effect) (effect.Witness, error)

// effectOps are the operations on unknown Effects.
func (sends Sends) effectOps() []op.Op {
	settle := func(verdict effect.Outcome) func(*op.Call, effectRef) (Effects, error) {
		return func(call *op.Call, in effectRef) (Effects, error) { return sends.settleEffect(call, in, verdict) }
	}
	return []op.Op{
		op.Read(op.Spec{
			Name: "effect list", Summary: "List the launches, landings, notices and sends whose outcome is unknown",
			Help:    "yomp never repeats these by itself. The launches of Turns that are still running are left out.",
			Example: "yomp effect list",
		}, listEffects),
		op.Task(op.Spec{Name: "effect check", OwnerOnly: true, Summary: "Read an unknown Effect back again", Example: "yomp effect check land-3f9a"}, settle(effect.Unknown)),
		op.Task(op.Spec{Name: "effect done", OwnerOnly: true, Summary: "Say that an unknown Effect did happen", Example: "yomp effect done notice-importer-42"}, settle(effect.Done)),
		op.Task(op.Spec{
			Name: "effect abandon", OwnerOnly: true, Summary: "Say that an unknown Effect did not happen",
			Help:    "A notice is then never sent, and a part of a report is sent again. Work whose landing is abandoned is judged afresh.",
			Example: "yomp effect abandon notice-importer-42",
		}, settle(effect.NotDone)),
	}
}

func listEffects(tx *store.Tx, by model.Actor, _ struct{}) (Effects, error) {
	b, err := kernel.Attend(tx, by)
	if err != nil {
		return Effects{}, err
	}
	list := Effects{[]*effect.Effect{}}
	for _, e := range effect.Unsettled(tx, b.Goal.ID, "") {
		if e.Kind != effect.Launch || b.Todo(e.Subject).TurnID != e.Payload {
			list.Effects = append(list.Effects, e)
		}
	}
	return list, nil
}

// settleEffect takes the owner's verdict or, if that is unknown, looks again.
func (sends Sends) settleEffect(call *op.Call, in effectRef, verdict effect.Outcome) (Effects, error) {
	var e *effect.Effect
	inFlight := false
	err := call.DB.Read(call.Context, func(tx *store.Tx) (err error) {
		if e, err = effect.Find(tx, in.EffectID); err != nil || e.Kind != effect.Launch && e.Kind != effect.Landing {
			return err
		}
		b, err := kernel.Attend(tx, model.Actor{GoalID: e.GoalID})
		inFlight = err == nil && b.Todo(e.Subject).TurnID != ""
		return err
	})
	if err != nil {
		return Effects{}, err
	}
	repo, _ := git.Locate(call.Dir)
	w := witness(*e, repo, workspace.Find(repo, call.StateDir))
	if e.Kind == effect.Send {
		if w, err = sends(call.Context, call.Env, *e); err != nil {
			return Effects{}, err
		}
	}
	if verdict == effect.Unknown {
		// While its Turn lives, a runner may yet act, so not finding a thing proves nothing.
		if verdict = w.ReadBack(call.Context); inFlight && (verdict == effect.NotDone || e.Kind == effect.Launch) {
			verdict = effect.Unknown
		}
	}
	return op.Commit(call, func(tx *store.Tx) (Effects, error) {
		err := effect.Settle(tx, e, w, verdict)
		return Effects{[]*effect.Effect{e}}, err
	})
}
