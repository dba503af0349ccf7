package delegation

import (
	"cmp"
	"os"
	"slices"
	"time"
	"unicode/utf8"

	"yomp/internal/blob"
	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/op"
	"yomp/internal/rule"
	"yomp/internal/runner"
	"yomp/internal/store"
	"yomp/internal/verify"
)

// check is the command that judges a binding's work, as it stands now.
func (g *Binding) check(b *kernel.Board) (string, error) {
	if g.Worker.TodoID == "" {
		return g.Worker.Check, nil
	}
	todo, err := b.FindTodo(g.Worker.TodoID)
	if err != nil || todo.CheckBy != model.ByOwner || todo.Status == model.Superseded {
		return "", model.Errorf(model.Blocked, "Binding %s takes its check from Todo %s, and there is no such Todo with a check of the owner's.", g.ID, g.Worker.TodoID).
			Then("The owner can give it one with delegation grant %s --check CMD.", g.ID)
	}
	return todo.Check, nil
}

// config is how the binding's worker is launched.
func (g *Binding) config() model.Config {
	c := model.Config{Host: []string{g.Worker.Host}, AgentCommand: &g.Worker.AgentCommand, Model: &g.Worker.Model}
	if g.Worker.Timeout != 0 {
		c.TurnTimeout = &g.Worker.Timeout
	}
	return c
}

// standing lists what keeps a binding's worker from being launched, and its results from being accepted.
func (g *Binding) standing(b *kernel.Board, sender string) (unmet model.Unmet) {
	unmet.Add(g.allows(sender))
	if b.Goal.Status == model.GoalStopped {
		unmet.Add(model.Errorf(model.Blocked, "The Goal is stopped: %s", b.Goal.Reason).Then("The owner can resume it with %s.", b.Goal.Command("goal resume")))
	}
	if !slices.Contains([]string{"codex", "claude", "pi", "acp", "command"}, g.Worker.Host) {
		return append(unmet, model.Errorf(model.Blocked, "Binding %s has no host that yomp can launch.", g.ID).Then("Send a request with inbox send, or have the owner grant it a --host."))
	}
	if info, err := os.Stat(g.Worker.Workspace); err != nil || !info.IsDir() {
		unmet.Add(model.Errorf(model.Blocked, "The workspace %s is not a folder.", g.Worker.Workspace).Then("The owner can create it."))
	}
	_, err := g.check(b)
	unmet.Add(err)
	return unmet
}

// obstacles adds the Gates and limits that would refuse a Turn now.
func (g *Binding) obstacles(b *kernel.Board, sender string) model.Unmet {
	unmet := g.standing(b, sender)
	unmet.Add(b.Barred(g.AgentID))
	if meter, reached := rule.Reached(b.Meters()); reached {
		unmet.Add(model.Errorf(model.LimitReached, "The limit of %s is reached.", meter).Then("See %s.", b.Goal.Command("quota status")))
	}
	return unmet
}

// Inspection is the result of `delegation inspect`.
type Inspection struct {
	Binding    *Binding    `json:"binding"`
	Launchable bool        `json:"launchable"`
	Obstacles  model.Unmet `json:"obstacles"`
	Billing    string      `json:"billing,omitempty"`
}

func inspect(call *op.Call, in bindingRef) (found Inspection, err error) {
	var goal *model.Goal
	err = call.DB.Read(call.Context, func(tx *store.Tx) error {
		d, err := openDesk(tx, call.By)
		if err != nil {
			return err
		}
		b, g, err := d.binding(in.BindingID)
		if err == nil && !call.By.IsOwner() && !slices.Contains(g.Requesters, d.by.Name()) {
			g = &Binding{ID: g.ID, GoalID: g.GoalID, AgentID: g.AgentID, Requesters: g.Requesters, Revoked: g.Revoked}
			found.Binding, found.Obstacles = g, model.Unmet{model.AsError(g.allows(d.by.Name()))}
		} else if err == nil {
			goal, found.Binding, found.Obstacles = b.Goal, g, append(model.Unmet{}, g.obstacles(b, d.by.Name())...)
		}
		return err
	})
	if err != nil {
		return found, err
	}
	if len(found.Obstacles) == 0 {
		found.Billing, err = runner.Fit(call.Context, call.Env, goal, found.Binding.config())
		found.Obstacles.Add(err)
	}
	found.Binding, found.Launchable = found.Binding.seenBy(call.By), len(found.Obstacles) == 0
	return found, nil
}

// binding looks in the sender's own Goal first, and then for the only other binding of that name.
func (d *desk) binding(id string) (*kernel.Board, *Binding, error) {
	goalID := ""
	if others := bindings.All(d.tx, `WHERE binding_id = $1`, id); len(others) == 1 {
		goalID = others[0].GoalID
	}
	b, err := d.board(goalID)
	if err != nil {
		return nil, nil, err
	}
	g, err := findBinding(d.tx, b.Goal.ID, id)
	return b, g, err
}

type startInput struct {
	bindingRef
	model.RequestBrief
}

func start(call *op.Call, in startInput) (One, error) {
	return op.Commit(call, func(tx *store.Tx) (One, error) {
		d, err := openDesk(tx, call.By)
		if err != nil {
			return One{}, err
		}
		b, g, err := d.binding(in.BindingID)
		if err != nil {
			return One{}, err
		}
		unmet := append(g.obstacles(b, d.by.Name()), d.room([]string{g.AgentID + " in " + g.GoalID})...)
		if unmet.Add(checkBrief(in.RequestBrief)); len(unmet) > 0 {
			return One{}, unmet.Err()
		}
		r := d.draft(b, g.AgentID, in.RequestBrief)
		r.BindingID, r.State = g.ID, model.WorkQueued
		b.Deliver(r)
		if g.Worker.Host != "command" && !verify.Confinable() {
			b.AskUnconfined()
		}
		return One{Request: r}, nil
	})
}

func resume(call *op.Call, in requestRef) (One, error) {
	return op.Commit(call, func(tx *store.Tx) (One, error) { return requeue(call, tx, in) })
}

func requeue(call *op.Call, tx *store.Tx, in requestRef) (One, error) {
	b, r, err := open(tx, call.By, in, sender)
	if err != nil {
		return One{}, err
	}
	if r.BindingID == "" || r.ClosedAt != 0 {
		return One{}, model.Errorf(model.Conflict, "Request %s has no worker to go on.", r.ID).Then("See `yomp delegation read %s`.", r.ID)
	}
	g, err := findBinding(tx, r.GoalID, r.BindingID)
	if err == nil {
		err = g.standing(b, r.Sender).Err()
	}
	if err == nil && orphaned(call.Env, b, r) && !call.DryRun {
		err = bury(call.Env, tx, b, r)
	}
	if err != nil {
		return One{}, err
	}
	if r.State == model.WorkFailed || r.State == model.WorkInterrupted {
		r.State = model.WorkQueued
	}
	r.Work.Reason, r.Told = "", false // its worker gives the reason again, if it still holds
	b.Track(r, "resumed")
	return One{Request: r}, nil
}

// look reads a Request for one of its parties, and says so if its worker has died.
func look(call *op.Call, ref requestRef, also func(*store.Tx, *model.Request) error) (one One, err error) {
	err = call.DB.Read(call.Context, func(tx *store.Tx) error {
		b, r, err := open(tx, call.By, ref, sender|addressee)
		if one.Request = r; err != nil {
			return err
		}
		return cmp.Or(freshen(call.Env, tx, b, r), also(tx, r))
	})
	return one, err
}

// freshen corrects, for a reader, what no worker is there to record.
func freshen(env op.Env, tx *store.Tx, b *kernel.Board, r *model.Request) error {
	if orphaned(env, b, r) {
		r.State, r.Work.Reason = model.WorkInterrupted, workerDied
	}
	if r.State != model.WorkQueued && r.State != model.WorkReturned || r.Work.Reason == "" || home(env).Attended(r.ID) {
		return nil
	}
	g, err := findBinding(tx, r.GoalID, r.BindingID)
	if err == nil && len(g.obstacles(b, r.Sender)) == 0 {
		r.Work.Reason = "It was held, and can go on now: yomp delegation resume " + r.ID
	}
	return err
}

type waitInput struct {
	requestRef
	Timeout *model.Duration `json:"timeout" help:"longest wait (default 50s)"`
}

func wait(call *op.Call, in waitInput) (One, error) {
	deadline := time.Now().Add(cmp.Or(in.Timeout, new(50*model.Second)).Std())
	for {
		var stuck bool
		one, err := look(call, in.requestRef, func(_ *store.Tx, r *model.Request) error {
			stuck = r.Refusal != "" || r.ClosedAt != 0 || r.Work.Reason != "" && !home(call.Env).Attended(r.ID)
			return nil
		})
		if err != nil || stuck || time.Now().After(deadline) {
			return one, err
		}
		select {
		case <-call.Context.Done():
			return one, nil
		case <-time.After(100 * time.Millisecond):
		}
	}
}

type readInput struct {
	requestRef
	Output string `json:"output" help:"give this file too, as it was accepted"`
}

func readResult(call *op.Call, in readInput) (One, error) {
	var content []byte
	one, err := look(call, in.requestRef, func(tx *store.Tx, r *model.Request) (err error) {
		if in.Output != "" {
			content, err = Output(tx, r, in.Output)
		}
		return err
	})
	if err == nil && !utf8.Valid(content) {
		err = model.Errorf(model.Invalid, "%s is not text.", in.Output).Then("Take it from %s, and compare its SHA-256.", one.Request.Work.Workspace)
	}
	if in.Output != "" {
		one.Output = new(string(content))
	}
	return one, err
}

// Output reads a file of a Request's result, as it was accepted.
func Output(tx *store.Tx, r *model.Request, path string) ([]byte, error) {
	for _, output := range r.Work.Outputs {
		if output.Path != path {
			continue
		}
		if digest, content, err := blob.Get(tx, output.SHA256); digest != "" {
			return content, err
		}
		return nil, model.Errorf(model.NotFound, "%s was too large to keep.", path).Then("Take it from %s, and compare its SHA-256.", r.Work.Workspace)
	}
	return nil, model.Errorf(model.NotFound, "Request %s has no accepted output %q.", r.ID, model.Clip(path, 80)).Then("See `yomp delegation read %s`.", r.ID)
}
