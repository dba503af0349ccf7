package runner

import (
	"context"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"yomp/internal/config"
	"yomp/internal/git"
	"yomp/internal/kernel"
	"yomp/internal/measure"
	"yomp/internal/model"
	"yomp/internal/notice"
	"yomp/internal/rule"
	"yomp/internal/store"
	"yomp/internal/verify"
	"yomp/internal/workspace"
)

// start makes sure that the run can work before it stores anything, so that bad
// input leaves nothing behind. Only schedules that are due fire regardless. It is not ready if the run would end at once.
func (r *runner) start(ctx context.Context, by model.Actor, in Input) (ready bool, err error) {
	if err := admissible(by, &in.Order); err != nil {
		return false, err
	}
	head, err := r.openRepo()
	if err != nil {
		return false, err
	}
	var terms kernel.Terms
	resting := false
	look := func(tx *store.Tx) error {
		b, _, err := openGoal(tx, by, in.Order)
		if err == nil {
			r.goalID, r.wasDone = b.Goal.ID, r.wasDone || b.Goal.Status == model.GoalDone
			terms, ready = b.Terms(nil), r.worthStarting(b)
			if ready && in.NoWait && by.IsOwner() && onlyWaits(b, in.Config) {
				ready, resting = false, hostsRest(b)
			}
		}
		return err
	}
	if err = r.DB.Preview(ctx, look); err == nil {
		err = r.fireSchedules(ctx)
	}
	if err == nil && r.scheduled.Load() {
		err = r.DB.Preview(ctx, look)
	}
	if err != nil {
		return false, err
	}
	r.branch = "refs/heads/" + terms.Goal.Branch
	if r.settings, err = config.Resolve(remember(terms.Goal.Config, in.Config), model.Config{}); err != nil {
		return false, err
	}
	if r.home, err = workspace.Open(r.repo, r.StateDir); err != nil {
		return false, err
	}
	r.bounds = verify.NewBounds(r.repo.Root, r.StoreDir, r.StateDir, r.settings.AllowWrite)
	var p plan
	if ready = ready || resting && r.rerouted(ctx, terms.Goal); ready {
		p, err = r.preflight(ctx, by, head, terms)
	} else {
		err = r.recoverOthers(true)
	}
	if err != nil {
		return false, err
	}

	err = r.DB.Write(ctx, func(tx *store.Tx) error {
		b, notice, err := openGoal(tx, by, in.Order)
		if err != nil {
			return err
		}
		// The owner may have changed a setting while the check ran.
		if remembered := remember(b.Goal.Config, in.Config); ready {
			r.prepareGoal(b, &p, remembered)
		} else if in.Notify != nil {
			b.SetConfig(remembered, "notify")
		}
		// Another runner may have landed a gain while this one measured.
		if p.baseline != nil && b.Goal.Landed == terms.Goal.Landed {
			measure.Begin(tx, b, p.baseline)
		}
		p.goal, p.meters, p.notice = b.Goal, b.Meters(), notice
		return nil
	})
	if err != nil || !ready {
		return false, err
	}
	r.goalID, r.branch, r.begun = p.goal.ID, "refs/heads/"+p.goal.Branch, p.goal.Spent.Turns
	if err := r.ensureBranch(p.tip); err != nil {
		return false, err
	}
	return true, r.announce(p)
}

func admissible(by model.Actor, in *Order) error {
	var unmet model.Unmet
	if by.TurnID != "" {
		unmet.Add(model.Errorf(model.Blocked, "A run cannot start inside a Turn, where it would escape the Goal's limits.").Then("Add a Todo instead."))
	}
	if in.Objective != nil && strings.TrimSpace(*in.Objective) == "" {
		unmet.Add(model.Errorf(model.Invalid, "The objective is empty.").Then("Say what should be true at the end, or give none to continue a Goal."))
	}
	if in.AgentCommand != nil && in.Host == nil {
		in.Host = []string{"command"}
	} else if in.AgentCommand != nil && !slices.Contains(in.Host, "command") && !slices.Contains(in.Host, "acp") {
		unmet.Add(model.Errorf(model.Invalid, "--agent-cmd is for the command and acp hosts, not for %s.", in.Host[0]).Then("Leave out --host or --agent-cmd."))
	}
	if slices.Contains(in.Host, "command") && slices.Contains(in.Host, "acp") {
		unmet.Add(model.Errorf(model.Invalid, "The command and acp hosts cannot share one --agent-cmd.").Then("Start a runner for each."))
	}
	if !by.IsOwner() && (in.AllowWrite != nil || in.Notify != nil || in.Reserve != nil) {
		unmet.Add(model.Errorf(model.OwnerOnly, "Only the owner may give --allow-write, --notify or --reserve.").Then("Leave them out."))
	}
	unmet.Add(config.Check(&in.Config, notice.Validate))
	return unmet.Err()
}

// worthStarting is false if nothing could be launched or polled. A dead runner's Turn may hide work.
func (r *runner) worthStarting(b *kernel.Board) bool {
	switch action := b.Decide().Action; {
	case b.Goal.Status == model.GoalStopped:
		return false
	case b.Goal.Todos.Running > 0, b.PollDue(), b.Goal.Status == model.GoalDone && (b.Goal.Reporting() || r.watches(b.Goal)):
		return true
	default:
		return action != rule.Stop && (action != rule.Ask || !r.noWait)
	}
}

// watches reports whether the run stays with a Goal that is done, for what may reopen it or fall due.
func (r *runner) watches(goal *model.Goal) bool {
	return r.wasDone && !r.noWait && goal.Status == model.GoalDone && (goal.Monitors > 0 || r.scheduled.Load())
}

// onlyWaits reports whether time must pass before any launch or poll, for a Goal that
// has run with these very settings. Any other start has something to try or to remember.
func onlyWaits(b *kernel.Board, flags model.Config) bool {
	goal, decision := b.Goal, b.Decide()
	tried := goal.Base != "" && goal.Trouble == "" && reflect.DeepEqual(remember(goal.Config, flags), goal.Config)
	// The owner's decision overlooks a ready Todo that is assigned to a worker.
	held := goal.Todos.Open == 0 || decision.Code == model.LimitReached || hostsRest(b)
	return tried && held && decision.Action == rule.Wait && goal.Todos.Running == 0 && !b.PollDue()
}

func hostsRest(b *kernel.Board) bool {
	hosts := b.Goal.Config.Host
	return len(hosts) > 0 && !slices.ContainsFunc(hosts, func(name string) bool { return b.Goal.Hosts[name].Until <= b.Now() })
}

// remember lays a run's flags over the Goal's settings, so that `run` alone continues alike.
func remember(goal, flags model.Config) model.Config {
	if flags.Host != nil && !slices.Equal(flags.Host, goal.Host) && goal.Host != nil {
		goal.Model = nil // a model's name belongs to its host
	}
	return config.Overlay(goal, flags)
}

func (r *runner) prepareGoal(b *kernel.Board, p *plan, remembered model.Config) {
	// A host that was chosen for the Goal stays its host: it never changes billing unasked.
	billing := map[string]string{}
	r.settings.Host = nil
	for _, h := range p.hosts {
		r.settings.Host, billing[h.name] = append(r.settings.Host, h.name), h.Billing
	}
	if len(remembered.Host) == 0 {
		remembered.Host = r.settings.Host
	}
	p.rerouted = b.Prepare(kernel.Preparation{Config: remembered, Billing: billing, Base: p.base, Check: p.inferred})
	// The owner's own command runs unconfined anyway, so there is nothing more to ask about.
	if !verify.Confinable() && r.Host == nil && slices.ContainsFunc(p.hosts, func(h probed) bool { return h.name != "command" }) {
		b.AskUnconfined()
	}
}

// hire makes the workers. An Agent is named after its slot, so that runners on one
// machine never share a Turn, and a new runner takes up where a dead one left off.
func (r *runner) hire(by model.Actor, hosts []probed) error {
	for i := range int(*r.settings.Workers) {
		name := hosts[i%len(hosts)].name
		w := &worker{runner: r, number: i + 1, agentID: "runner", hostName: name, host: r.hostNamed(name)}
		r.workers = append(r.workers, w)
		var err error
		if w.slot, err = r.home.Acquire(); err != nil {
			return err
		}
		suffix := w.slot.Number
		if by.AgentID != "" && !by.Unnamed {
			w.agentID, suffix = by.AgentID, w.number
		}
		if suffix > 1 {
			w.agentID = fmt.Sprint(w.agentID, "-", suffix)
		}
		if err := r.recover(w.slot, w); err != nil {
			return err
		}
	}
	return r.recoverOthers(true)
}

func (r *runner) openRepo() (head git.Commit, err error) {
	repo, found := git.Locate(r.Cwd)
	if !found {
		return head, model.Errorf(model.Unavailable, "%s is not in a git repository, and a run lands its work as commits.", r.Cwd).
			Then("Go to your project's folder, or start a repository here with git init and a first commit.")
	}
	if head, err = repo.Resolve("HEAD"); err == nil && head.ID == "" {
		err = model.Errorf(model.Unavailable, "This repository has no commits, so there is nothing for an agent to start from.").
			Then(`Commit your files first: git add -A && git commit -m "Start"`)
	}
	if err != nil {
		return head, err
	}
	r.repo = repo.Identified()
	folder, err := filepath.Rel(repo.Root, r.Cwd)
	r.folder = filepath.ToSlash(folder)
	return head, err
}

// openGoal continues the Goal that is meant, or creates it.
func openGoal(tx *store.Tx, by model.Actor, in Order) (b *kernel.Board, notice string, err error) {
	objective := model.Known(in.Objective)
	if objective != "" {
		tx.Lock("goals")
		goals := kernel.Goals(tx)
		i := slices.IndexFunc(goals, func(g *model.Goal) bool {
			return g.ID == by.GoalID || by.GoalID == "" && g.Status != model.GoalDone && g.Pursues(objective)
		})
		if i < 0 {
			if b, notice, err = kernel.CreateGoal(tx, by, kernel.NewGoal{Objective: objective, Settings: in.Settings}); err == nil {
				b.AddObjective()
			}
			return b, notice, err
		}
		if by.GoalID = goals[i].ID; !goals[i].Pursues(objective) {
			return nil, "", model.Errorf(model.Conflict, "Goal %s has another objective: %s", by.GoalID, model.Clip(goals[i].Objective, 100)).
				Then("Leave out the objective to continue that Goal, or choose another --goal-id.")
		}
	}
	if b, err = kernel.Attend(tx, by); err != nil {
		return nil, "", err
	}
	if objective != "" && !b.Goal.Planned() {
		b.AddObjective()
	}
	if _, err = b.Configure(in.Settings); err == nil && b.Goal.Metric != nil && !b.Goal.Planned() {
		b.AddObjective() // a measured Goal needs no plan
	}
	return b, "", err
}
