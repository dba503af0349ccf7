package runner

import (
	"cmp"
	"context"
	"os"

	"yomp/internal/config"
	"yomp/internal/git"
	"yomp/internal/host"
	"yomp/internal/model"
	"yomp/internal/op"
	"yomp/internal/workspace"
)

// Voice is a host that is ready to talk, in a copy of the project. Whatever it writes there is thrown away.
type Voice struct {
	Name, Billing string
	Timeout       model.Duration

	worker *worker
	dir    string
}

// OpenVoice readies a Goal's host on that Goal's branch or, with no Goal, the machine's on the user's commit.
func OpenVoice(ctx context.Context, world World, goal *model.Goal, flags model.Config) (*Voice, error) {
	w, h, err := lone(ctx, world, model.Known(goal).Config, flags)
	if err != nil {
		return nil, err
	}
	v := &Voice{Name: h.name, Billing: h.Billing, Timeout: *w.settings.TurnTimeout, worker: w}
	var start git.Commit
	if w.repo.Root != "" {
		if goal != nil {
			start, _ = w.repo.Resolve("refs/heads/" + goal.Branch)
		}
		head, _ := w.repo.Resolve("HEAD")
		start = cmp.Or(start, head)
	}
	if start.ID == "" {
		v.dir, err = os.MkdirTemp("", "yomp-chat-")
		return v, err
	}
	home, err := workspace.Open(w.repo, w.StateDir)
	if err == nil {
		w.slot, err = home.Annex("chat").Acquire()
	}
	if err == nil {
		v.dir, err = w.slot.Work.Dir, w.slot.Work.Hold(start.ID)
	}
	if err != nil {
		v.Close()
	}
	return v, err
}

// Talk has the host answer one message. own are the variables that tell yomp's tools who calls.
func (v *Voice) Talk(ctx context.Context, launch host.Launch, own []string, talk host.Talk, observe func(host.Event)) host.Result {
	talker, able := v.worker.host.(host.Talker)
	if !able {
		return host.Result{Failure: &host.Failure{Class: host.NotStarted, Message: "This host cannot hold a conversation."}}
	}
	launch.Dir, launch.ReadOnly = v.dir, true
	return talker.Talk(ctx, v.worker.equip(launch, own), talk, observe)
}

// Close removes the copy. One that cannot be removed is reused.
func (v *Voice) Close() {
	if slot := v.worker.slot; slot != nil {
		_ = slot.Clear()
		slot.Release()
	} else if v.dir != "" {
		_ = os.RemoveAll(v.dir)
	}
}

// Ending is the kernel's word for a host's failure.
func Ending(failure *host.Failure) model.Ending { return cmp.Or(endings[failure.Class], model.Crashed) }

// Choose gives the settings that a Voice would have, with one host. Only if none is named does it probe for the first that is ready.
func Choose(ctx context.Context, env op.Env, goal *model.Goal, flags model.Config) (config.Resolved, error) {
	settings, err := config.Resolve(remember(goal.Config, flags), model.Config{})
	if err == nil && len(settings.Host) == 0 {
		var h probed
		_, h, err = lone(ctx, World{Env: env}, goal.Config, flags)
		settings.Host = []string{h.name}
	}
	return settings, err
}
